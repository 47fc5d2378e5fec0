//! The tools. Each is one route, and its arguments are that route's id and its body or query.

use govledger_client::{Call, Client, Method};
use govledger_model::{
    ApprovalFilter, CreateTask, DecideApproval, DeliverReview, Dispatch, Flaw, Paging, ReceiptFilter,
    ReceiptId, Refusal, RequestApproval, TaskFilter, UpdateTask, VerifyQuery, Wait, WithOptionalReason,
};
use rmcp::model::JsonObject;
use serde_json::Value;
use uuid::Uuid;

use super::{envelope::Failure, schema::of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    Work,
    /// It starts a run. For a personal agent that is the holder's consent, which `confirm` cannot stand for.
    Dispatch,
    /// It asks for an approval. Where approvals bind the tools, the server writes each request itself.
    Request,
    /// It decides in a person's name. The model writes `confirm` itself, so that cannot stand for the person.
    Decision,
    /// It takes back the caller's own request. That only restricts, so no mode asks a person about it.
    Withdrawal,
}

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) effect: Effect,
    method: Method,
    path: &'static str,
    /// The schemas whose members, with `id`, make up the arguments.
    pub(super) inputs: &'static [fn() -> Value],
}

pub(super) static TOOLS: [Tool; 16] = [
    Tool::read("list_tasks", "/tasks", &[of::<Paging>, of::<TaskFilter>], "Lists tasks."),
    Tool::read("get_task", "/tasks/{id}", &[], "Reads a task."),
    Tool::work("create_task", Method::POST, "/tasks", &[of::<CreateTask>], "Creates a task."),
    Tool::work(
        "update_task",
        Method::PATCH,
        "/tasks/{id}",
        &[of::<UpdateTask>],
        "Changes a task or its state.",
    ),
    Tool {
        name: "dispatch_task",
        description: "Starts a run of a task.",
        effect: Effect::Dispatch,
        method: Method::POST,
        path: "/tasks/{id}/dispatch",
        inputs: &[of::<Dispatch>],
    },
    Tool::work(
        "deliver_review",
        Method::POST,
        "/tasks/{id}/review-deliveries",
        &[of::<DeliverReview>],
        "Hands a task's result to a reviewer.",
    ),
    Tool::read("list_approvals", "/approvals", &[of::<Paging>, of::<ApprovalFilter>], "Lists approvals."),
    Tool::read(
        "get_approval",
        "/approvals/{id}",
        &[of::<Wait>],
        "Reads an approval, and can wait for its decision.",
    ),
    Tool::approval(
        "request_approval",
        Effect::Request,
        "/approvals",
        &[of::<RequestApproval>],
        "Asks a person to approve an action.",
    ),
    Tool::approval(
        "decide_approval",
        Effect::Decision,
        "/approvals/{id}/decision",
        &[of::<DecideApproval>],
        "Records the decision of the person whose token this is. Copy the digests from get_approval.",
    ),
    Tool {
        name: "withdraw_approval",
        description: "Takes back a request of your own that you no longer need.",
        effect: Effect::Withdrawal,
        method: Method::POST,
        path: "/approvals/{id}/withdraw",
        inputs: &[of::<WithOptionalReason>],
    },
    Tool::read("list_receipts", "/receipts", &[of::<Paging>, of::<ReceiptFilter>], "Lists receipts."),
    Tool::read("get_receipt", "/receipts/{id}", &[], "Reads a receipt."),
    Tool::read(
        "verify_receipt",
        "/receipts/{id}/verify",
        &[of::<VerifyQuery>],
        "Has the server check a receipt against the log.",
    ),
    Tool::read("verify_task", "/tasks/{id}/verify", &[], "Has the server check a task against its history."),
    Tool::read("verify_run", "/runs/{id}/verify", &[], "Has the server check a run against its history."),
];

type Text = &'static str;
type Inputs = &'static [fn() -> Value];

impl Tool {
    const fn read(name: Text, path: Text, inputs: Inputs, description: Text) -> Self {
        Self { name, description, effect: Effect::Read, method: Method::GET, path, inputs }
    }

    const fn work(name: Text, method: Method, path: Text, inputs: Inputs, description: Text) -> Self {
        Self { name, description, effect: Effect::Work, method, path, inputs }
    }

    const fn approval(name: Text, effect: Effect, path: Text, inputs: Inputs, description: Text) -> Self {
        Self { name, description, effect, method: Method::POST, path, inputs }
    }

    pub(super) fn takes_id(&self) -> bool {
        self.path.contains("{id}")
    }

    /// The request that these arguments stand for. The ledger checks all but the id.
    pub(super) fn call(&self, client: &Client, mut arguments: JsonObject) -> Result<Call<Value>, Failure> {
        let id = if self.takes_id() { take_id(&mut arguments)? } else { String::new() };
        let call = client.call(self.method.clone(), self.path.replace("{id}", &id));
        if self.effect != Effect::Read {
            return Ok(call.json(&arguments));
        }
        arguments.retain(|_, value| !value.is_null());
        Ok(match arguments.get("wait").and_then(Value::as_u64) {
            Some(seconds) => call.filter(&arguments).wait_seconds(seconds),
            None => call.filter(&arguments),
        })
    }
}

/// Anything but an id could lead the request to another route.
fn take_id(arguments: &mut JsonObject) -> Result<String, Failure> {
    match arguments.remove("id") {
        Some(Value::String(id)) if id.parse::<Uuid>().is_ok() || id.parse::<ReceiptId>().is_ok() => Ok(id),
        Some(_) => Err(Refusal::invalid("/id", Flaw::Invalid).problem().into()),
        None => Err(Refusal::invalid("/id", Flaw::Required).problem().into()),
    }
}
