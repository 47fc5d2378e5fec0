//! Asks the ledger about one tool call, and waits for a person where it must.

use govledger_client::{Client, Error};
use govledger_model::{ActionId, ApprovalStatus, CallToolInSession};
use tokio_util::sync::CancellationToken;

/// How long a call waits for an approval by default. It ends well within a minute, which is as long as many
/// runtimes wait for a hook or a tool.
pub const DEFAULT_WAIT_SECONDS: u64 = 45;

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
    let question = client.call_tool_in_session(call);
    let refusal = match question.send().await {
        Ok(action) => return Ok(action.id),
        Err(refusal) => refusal,
    };
    let approval = refusal.problem().filter(|problem| problem.code == "approval_required");
    let Some(approval) = approval.and_then(|problem| problem.approval_id) else { return Err(refusal) };

    let decision = client.approval(approval).wait_seconds(wait_seconds);
    let decision = cancelled.run_until_cancelled(decision.send()).await.transpose()?;
    if decision.is_none_or(|approval| approval.value.status == ApprovalStatus::Pending) {
        return Err(refusal);
    }
    // Only the ledger says what a decision amounts to: the agent may have been flagged meanwhile.
    Ok(question.await?.id)
}

/// Tells the model why its call did not go ahead, and what it can do.
pub(crate) fn explain(error: &Error) -> String {
    let Some(problem) = error.problem() else {
        return format!("govledger could not authorize this call, so it is blocked: {error}.");
    };
    let mut text = format!("govledger refused this call: {problem}");
    for flaw in &problem.errors {
        text += &format!("\n{}: {}", flaw.pointer, flaw.code);
    }
    if let Some(id) = problem.approval_id.filter(|_| problem.code == "approval_required") {
        text += &format!("\nOnce a person has approved {id}, repeat the call with exactly the same input.");
    }
    if let Some(receipt) = problem.receipt {
        text += &format!("\nReceipt: {}", receipt.id);
    }
    text
}
