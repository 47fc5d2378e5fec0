//! `approvals` and `approval`.

mod decision;
mod presentation;
mod request;
mod table;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use govledger_model::{
    Approval, ApprovalFilter, ApprovalId, ApprovalStatus, PrincipalId, Ruling, StandingApprovalId, Text,
};

use self::{decision::Decision, presentation::Words};
use crate::{
    arguments::{Because, MaybeBecause, one_of},
    exit::{Exit, usage},
    handles::IdOrHandle,
    output,
    session::{Limit, Session},
    terminal::say,
};

#[derive(clap::Args)]
pub(crate) struct List {
    #[arg(long, value_parser = one_of!(ApprovalStatus))]
    status: Option<ApprovalStatus>,
    /// Only this principal's requests
    #[arg(long, value_name = "AGENT")]
    requested_by: Option<String>,
    #[command(flatten)]
    limit: Limit,
    /// Skip so many first
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what is being asked for
    Show {
        /// Its id, or the name of an agent that has just one pending
        approval: String,
    },
    /// Approve exactly the request that is shown
    Approve(Decision),
    /// Reject it
    Reject(Decision),
    /// Approve or reject it
    Decide {
        #[arg(long = "decision", value_name = "DECISION", value_parser = one_of!(Ruling))]
        ruling: Ruling,
        #[command(flatten)]
        decision: Decision,
    },
    /// Take back a request of your own; as its approver or an owner, an approval that is not used yet
    Withdraw {
        /// Its id, or `me` if you have just one pending
        approval: String,
        #[command(flatten)]
        because: MaybeBecause,
    },
    /// List standing approvals
    Standing(Limit),
    /// Revoke a standing approval
    Revoke {
        id: IdOrHandle<StandingApprovalId>,
        #[command(flatten)]
        because: Because,
    },
}

impl List {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let requested_by = match &self.requested_by {
            Some(name) => Some(requester(session, name).await?),
            None => None,
        };
        let filter =
            ApprovalFilter { status: self.status, requested_by, offset: self.offset, ..Default::default() };
        let approvals = session.client.approvals().filter(&filter);
        match session.options.json {
            true => session.list(approvals, self.limit, &[]).await,
            false => table::print(session, approvals, self.limit).await,
        }
    }
}

impl Command {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        match self {
            Self::Show { approval } => {
                let approval = client.approval(find(session, &approval).await?).await?;
                if session.options.json {
                    return output::json(&approval.json);
                }
                let words = Words::about(session, [&approval.value]).await;
                presentation::lines(&approval, &words)?.iter().try_for_each(|line| say!("{line}"))
            }
            Self::Approve(decision) => decision.run(session, Ruling::Approved).await,
            Self::Reject(decision) => decision.run(session, Ruling::Rejected).await,
            Self::Decide { ruling, decision } => decision.run(session, ruling).await,
            Self::Withdraw { approval, because } => {
                let id = find(session, &approval).await?;
                let call = client.withdraw_approval(id, &because.body());
                let sentence = |withdrawn: &Approval| match withdrawn.standing_approval_id {
                    Some(standing) => format!(
                        "Withdrew the request {id}. Its standing approval still covers the call, until \
                         `govledger approval revoke {standing}`."
                    ),
                    None => format!("Withdrew the request {id}."),
                };
                session.change(call, sentence).await
            }
            Self::Standing(limit) => {
                let columns = [
                    "id",
                    "status",
                    "agent_id",
                    "action_type",
                    "max_amount",
                    "free_arguments",
                    "expires_at",
                    "created_by",
                ];
                session.list(client.standing_approvals(), limit, &columns).await
            }
            Self::Revoke { id, because } => {
                let id = id.id(client).await?;
                let call = client.revoke_standing_approval(id, &because.body());
                session.change(call, |_| format!("Revoked the standing approval {id}.")).await
            }
        }
    }
}

/// The approval with this id, or the only pending one of this agent.
async fn find(session: &Session<'_>, id_or_agent: &str) -> Result<ApprovalId> {
    if let Ok(given) = id_or_agent.parse::<IdOrHandle<ApprovalId>>()
        && let Some(id) = given.find(&session.client).await?
    {
        return Ok(id);
    }
    let requested_by = Some(requester(session, id_or_agent).await?);
    let filter = ApprovalFilter { status: Some(ApprovalStatus::Pending), requested_by, ..Default::default() };
    match session.client.approvals().filter(&filter).limit(2).await?.items.as_slice() {
        [] => bail!("{id_or_agent} has no pending approval"),
        [only] => Ok(only.id),
        _ => Err(usage(format_args!(
            "{id_or_agent} has several pending; give an id from `govledger approvals`"
        ))),
    }
}

/// The principal of this name. An approver may see no more of an agent than the name on its requests.
async fn requester(session: &Session<'_>, name: &str) -> Result<PrincipalId> {
    let unseen = match session.principal(name).await {
        Err(error) if !error.is::<Exit>() && !error.is::<govledger_client::Error>() => error,
        found => return found,
    };
    let (wanted, mut approvals) = (name.trim().to_lowercase(), session.client.approvals().all().await?);
    approvals.retain(|it| {
        it.requester_name.as_ref().and_then(Text::shown).is_some_and(|it| it.to_lowercase() == wanted)
    });
    let requesters = BTreeSet::from_iter(approvals.iter().map(|approval| approval.requested_by));
    match requesters.first() {
        None => Err(unseen),
        Some(only) if requesters.len() == 1 => Ok(*only),
        Some(_) => Err(usage(format_args!(
            "several agents are named `{name}`; give an id from `govledger approvals`"
        ))),
    }
}
