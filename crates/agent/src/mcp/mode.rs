//! The confirmation that an MCP tool needs before it changes anything.

use govledger_client::{Call, Client, Error, Method};
use govledger_model::{
    Approval, ApprovalId, BillingMode, ConsumeApproval, Flaw, Problem, Refusal, RiskLevel, TaskId,
};
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    envelope::Failure,
    tools::{Effect, Tool},
};

/// What a mutation needs, beyond the authority of the token.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// The argument confirm=true, which guards against slips and is no person's approval. No tool decides an approval or starts a personal agent
    #[default]
    Strict,
    /// Nothing more, and the model can decide approvals in the name of the token's person; for trusted local automation
    Permissive,
    /// One unused approval of exactly that call, decided by someone else
    Bound,
}

impl Mode {
    pub(super) fn offers(self, tool: &Tool) -> bool {
        match tool.effect {
            Effect::Read | Effect::Work | Effect::Dispatch | Effect::Withdrawal => true,
            Effect::Request => self != Self::Bound,
            Effect::Decision => self == Self::Permissive,
        }
    }

    pub(super) fn instructions(self) -> &'static str {
        match self {
            Self::Strict => {
                "A tool that changes something needs confirm=true. That states your intent; it is not a \
                 person's approval. No tool decides an approval: a person does, in the console or on the \
                 command line."
            }
            Self::Permissive => "Tools that change something take effect at once.",
            Self::Bound => {
                "A tool that changes something first answers approval_required with an approval_id. Wait for \
                 a person's decision with get_approval, then repeat the same call with that approval_id."
            }
        }
    }

    fn guards(self, tool: &Tool) -> bool {
        match tool.effect {
            Effect::Read => false,
            Effect::Withdrawal => self != Self::Bound,
            Effect::Work | Effect::Dispatch | Effect::Request | Effect::Decision => true,
        }
    }

    /// The argument by which this tool passes in this mode, and its schema.
    pub(super) fn argument(self, tool: &Tool) -> Option<(&'static str, Value)> {
        match self {
            _ if !self.guards(tool) => None,
            Self::Strict => Some((
                "confirm",
                json!({ "type": "boolean", "description": "Must be true for the change to be made." }),
            )),
            Self::Permissive => None,
            Self::Bound => Some((
                "approval_id",
                json!({ "type": "string", "description": "The approval of this very call. Leave it out to ask for one." }),
            )),
        }
    }

    pub(super) async fn call(
        self,
        client: &Client,
        tool: &Tool,
        mut arguments: JsonObject,
    ) -> Result<Value, Failure> {
        let is_confirmed = arguments.remove("confirm") == Some(Value::Bool(true));
        let approval = if self == Self::Bound { arguments.remove("approval_id") } else { None };
        let mut call = tool.call(client, arguments.clone())?;
        match self {
            _ if !self.guards(tool) => {}
            Self::Permissive => {}
            Self::Strict if is_confirmed && tool.effect == Effect::Dispatch => {
                call = unless_personal(client, &arguments["id"], call).await?;
            }
            Self::Strict if is_confirmed => {}
            Self::Strict => return Err(approval_required(None, "Repeat the call with confirm=true.")),
            Self::Bound => {
                dry_run(&call).await?;
                let payload = json!({ "tool": tool.name, "arguments": arguments });
                match approval.filter(|id| !id.is_null()) {
                    Some(id) => consume(client, id, payload).await?,
                    None => {
                        let id = request(client, tool, payload).await?;
                        let next = "Once a person has approved it, repeat the call with this approval_id.";
                        return Err(approval_required(Some(id), next));
                    }
                }
            }
        }
        Ok(call.await?.json)
    }
}

/// Refuses to dispatch a personal agent. Its holder sees it and its tasks, and the ledger refuses anyone else. The
/// dispatch is tied to the task's version, so that a parallel call cannot assign another agent in between.
async fn unless_personal(client: &Client, id: &Value, dispatch: Call<Value>) -> Result<Call<Value>, Failure> {
    let id = TaskId::deserialize(id).map_err(|_| Refusal::invalid("/id", Flaw::Invalid).problem())?;
    let Some(task) = if_visible(client.task(id).await)? else { return Ok(dispatch) };
    if let Some(agent) = task.agent_id
        && let Some(agent) = if_visible(client.agent(agent).await)?
        && agent.billing_mode == Some(BillingMode::Personal)
    {
        let next = format!(
            "Only its holder starts a personal agent. Ask them to run `govledger task dispatch {id}`."
        );
        return Err(approval_required(None, &next));
    }
    Ok(dispatch.if_match(task.version))
}

fn if_visible<T>(read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read {
        Err(error) if error.code() == Some("not_found") => Ok(None),
        other => other.map(Some),
    }
}

/// Tries the call as a dry run first, so that no person is asked, and no approval is used up, for a call that the
/// ledger would refuse.
async fn dry_run(call: &Call<Value>) -> Result<(), Failure> {
    match call.clone().dry_run().await {
        // The real request of a suspended agent is refused too, and unlike a dry run it leaves a receipt of the
        // attempt.
        Err(error) if error.code() == Some("agent_suspended") => Ok(()),
        other => Ok(other.map(drop)?),
    }
}

async fn request(client: &Client, tool: &Tool, payload: Value) -> Result<ApprovalId, Failure> {
    let request = json!({
        "action_type": format!("mcp.{}", tool.name),
        "subject": payload["arguments"].get("id").unwrap_or(&payload["tool"]),
        "risk_domain": "mcp",
        "risk_level": RiskLevel::Medium,
        "request_payload": payload,
    });
    Ok(client.call::<Approval>(Method::POST, "/approvals").json(&request).await?.id)
}

/// The ledger refuses unless the approval is this caller's, for this payload, approved, unused and unexpired.
async fn consume(client: &Client, id: Value, request_payload: Value) -> Result<(), Failure> {
    let id =
        serde_json::from_value(id).map_err(|_| Refusal::invalid("/approval_id", Flaw::Invalid).problem())?;
    client.consume_approval(id, &ConsumeApproval { request_payload }).await?;
    Ok(())
}

fn approval_required(approval_id: Option<ApprovalId>, next: &str) -> Failure {
    Problem {
        approval_id,
        ..Problem::new(403, "approval_required", format!("The change was not made. {next}"))
    }
    .into()
}
