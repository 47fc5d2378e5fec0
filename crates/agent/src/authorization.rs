//! Asks the ledger about one tool call, and waits for a person where it must.

use std::time::{Duration, Instant};

use govledger_client::{Client, Error};
use govledger_model::{
    ActionId, Approval, ApprovalId, ApprovalStatus, AuthorizedAction, CallToolInSession, Problem,
};
use tokio_util::sync::CancellationToken;

/// How long a call waits for an approval by default. It ends well within a minute, which is as long as many
/// runtimes wait for a hook or a tool.
pub const DEFAULT_WAIT_SECONDS: u64 = 45;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// Asks the ledger to authorize a call, and returns the id of the action. Any error means that the tool must not
/// run.
///
/// `cancelled` ends only the wait. A question that is on its way is seen through, so that the caller learns
/// of an action that it has to settle.
pub(crate) async fn authorize(
    client: &Client,
    call: &CallToolInSession,
    wait_seconds: u64,
    cancelled: &CancellationToken,
) -> Result<ActionId, Error> {
    Ok(authorize_action(client, call, wait_seconds, cancelled, |_| ()).await?.id)
}

/// Like [`authorize`], but returns the whole action, and tells `on_pause` of each approval that the call waits for.
pub(crate) async fn authorize_action(
    client: &Client,
    call: &CallToolInSession,
    wait_seconds: u64,
    cancelled: &CancellationToken,
    on_pause: impl Fn(ApprovalId),
) -> Result<AuthorizedAction, Error> {
    let deadline = Instant::now() + Duration::from_secs(wait_seconds);
    loop {
        let refusal = match client.call_tool_in_session(call).await {
            Ok(action) => return Ok(action.value),
            Err(refusal) => refusal,
        };
        let approval = refusal.problem().filter(|problem| problem.code == "approval_required");
        let Some(id) = approval.and_then(|problem| problem.approval_id) else { return Err(refusal) };
        on_pause(id);

        let decision = cancelled.run_until_cancelled(decided(client, id, deadline)).await.transpose()?;
        let Some(approval) = decision else { return Err(refusal) };
        let approval_id = match approval.status {
            ApprovalStatus::Pending => return Err(refusal),
            // The new rules may allow the call, deny it, or ask other people.
            ApprovalStatus::Expired if approval.expiry_reason.is_some() => continue,
            // A call that names it is refused. One that did not would put a new request before people.
            ApprovalStatus::Expired | ApprovalStatus::Withdrawn => Some(id),
            ApprovalStatus::Approved | ApprovalStatus::Rejected | ApprovalStatus::Consumed => None,
        };
        // Only the ledger says what a decision amounts to: the agent may have been flagged meanwhile.
        return Ok(client
            .call_tool_in_session(&CallToolInSession { approval_id, ..call.clone() })
            .await?
            .value);
    }
}

/// The approval once it is decided, or as it is at the deadline. The wait outlasts a restart of the server.
async fn decided(client: &Client, id: ApprovalId, deadline: Instant) -> Result<Approval, Error> {
    loop {
        let left = || deadline.saturating_duration_since(Instant::now());
        let answer = client.approval(id).wait_seconds(left().as_secs()).await.map(|it| it.value);
        let may_change = match &answer {
            Ok(approval) => approval.status == ApprovalStatus::Pending,
            Err(error) => is_passing(error),
        };
        if !may_change || left() < 2 * RETRY_PAUSE {
            return answer;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

/// Whether the same request may succeed later.
pub(crate) fn is_passing(error: &Error) -> bool {
    error.problem().is_none_or(|problem| matches!(problem.status, 429 | 500..))
}

/// Tells the model why its call did not go ahead, and what it can do.
pub(crate) fn explain(error: &Error) -> String {
    match error.problem() {
        Some(problem) => explain_problem(problem),
        None => format!("govledger could not authorize this call, so it is blocked: {error}."),
    }
}

fn explain_problem(problem: &Problem) -> String {
    let mut text = format!("govledger refused this call: {problem}");
    for flaw in &problem.errors {
        text += &format!("\n{}: {}", flaw.pointer, flaw.code);
        text.extend(flaw.hint.as_ref().map(|hint| format!(". {hint}")));
    }
    text.extend(problem.reason.as_ref().map(|reason| format!("\nreason: {reason}")));
    if problem.code == "approval_not_usable" {
        text += "\nIf the call is still wanted, repeat it: that asks a person anew.";
    }
    if let Some(id) = problem.approval_id.filter(|_| problem.code == "approval_required") {
        text += &format!("\nOnce a person has approved {id}, repeat the call with exactly the same input.");
    }
    if let Some(receipt) = problem.receipt {
        text += &format!("\nReceipt: {}", receipt.id);
    }
    text
}

#[cfg(test)]
mod tests {
    use govledger_model::{FieldError, Flaw, Refusal};

    use super::*;

    #[test]
    fn a_flaw_comes_with_its_hint() {
        let flaw = FieldError::new("/arguments/id", Flaw::InexactNumber).because("Send it as a string.");
        let text = explain_problem(&Refusal::Invalid(vec![flaw]).problem());
        assert!(text.ends_with("\n/arguments/id: inexact_number. Send it as a string."), "{text}");
    }
}
