//! The scenes in which the rules say yes and no.

use anyhow::{Context, Result, bail};
use govledger_client::{Call, Error};
use govledger_model::{
    Approval, AuthorizedAction, DecideApproval, Decision, Problem, ReceiptFilter, ReceiptRef, Ruling,
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    cast::{Cast, body},
    fact, scene,
};

pub(super) async fn approve_a_call(cast: &Cast) -> Result<()> {
    scene("A tool call waits for a person")?;
    let (morgan, scout) = (&cast.morgan.client, &cast.scout.client);
    let scopes = json!({"principal_id": cast.scout.id, "scopes": ["tool:read_*", "tool:send_email"], "reason": "For support"});
    morgan.create_delegation(&body(scopes)?).await?;
    let rules =
        json!([{"action": "tool:read_*", "class": "read"}, {"action": "tool:send_email", "class": "write"}]);
    morgan.set_policy(&body(json!({"rules": rules}))?).await?;
    let read = reading(cast)?.await?;
    fact(read.status == 201, "Scout asks to read a file, and is allowed at once.")?;

    let email = json!({"session": "inbox", "tool": "send_email", "resource": "dana@example.com", "arguments": {"subject": "Your refund"}});
    let email = scout.call_tool_in_session(&body(email)?);
    let paused = refused(&email, "approval_required", "Scout asks to send an email, and is paused").await?;
    let approval = morgan.approval(paused.approval_id.context("there is no approval")?).await?;
    morgan.decide_approval(approval.id, &decision(&approval, Ruling::Approved)).await?;
    let sent = email.send().await?;
    fact(
        sent.approval_id == Some(approval.id),
        "Morgan approves that very email. Scout asks again, and is allowed.",
    )?;
    refused(&email, "approval_required", "An approval serves once, so a second copy waits for another")
        .await
        .map(drop)
}

pub(super) fn decision(approval: &Approval, decision: Ruling) -> DecideApproval {
    DecideApproval {
        decision,
        reason: None,
        subject_digest: approval.subject_digest,
        request_digest: approval.request_digest,
        presentation_digest: approval.presentation_digest,
        presentation_revision: approval.presentation_revision,
        remember: None,
        signature: None,
    }
}

/// Gives the receipt of the admin's refused lift.
pub(super) async fn flag_and_lift(cast: &Cast) -> Result<ReceiptRef> {
    scene("An admin can stop an agent, and only an owner can let it go on")?;
    let (scout, lift) = (cast.scout.id, body(json!({"reason": "The prompt is fixed"}))?);
    let flagged = cast.sam.client.flag(scout, &body(json!({"reason": "It repeats its emails"}))?).await?;
    fact(flagged.suspended, "Sam flags Scout.")?;
    refused(&reading(cast)?, "agent_suspended", "Scout's next call is refused").await?;
    let sams_lift = cast.sam.client.lift(scout, &lift);
    let refusal = refused(&sams_lift, "member_reserved_owner_required", "Sam may not lift the flag").await?;
    let receipt = refusal.receipt.context("the refusal has no receipt")?;
    let is_denial = cast.sam.client.receipt(receipt.id).await?.decision == Decision::Deny;
    fact(
        is_denial,
        format_args!("That refusal is event {}, with the receipt {}.", receipt.sequence, receipt.id),
    )?;
    cast.morgan.client.lift(scout, &lift).await?;
    fact(reading(cast)?.await?.status == 201, "Morgan lifts the flag, and Scout works again.")?;
    Ok(receipt)
}

pub(super) async fn transfer_custody(cast: &Cast) -> Result<()> {
    scene("Someone always answers for an agent")?;
    let (morgan, scout) = (&cast.morgan.client, cast.scout.id);
    let offer = json!({"to_owner_id": cast.alex.id, "reason": "Alex runs support now"});
    let transfer = morgan.request_transfer(scout, &body(offer)?).await?;
    let is_morgans = morgan.agent(scout).await?.owner_id == Some(cast.morgan.id);
    fact(is_morgans, "Morgan offers Scout to Alex, and answers for it until Alex accepts.")?;
    cast.alex.client.accept_transfer(scout, transfer.id, &body(json!({}))?).await?;
    let history = morgan.ownership_history(scout).all().await?;
    let is_unbroken = matches!(history.as_slice(), [first, second]
        if (first.owner_id, second.owner_id) == (cast.morgan.id, cast.alex.id) && first.until == Some(second.from));
    fact(is_unbroken, "Alex accepts. Scout's history shows Morgan, then Alex, with no gap.")
}

pub(super) async fn switch_billing(cast: &Cast) -> Result<()> {
    scene("Only its holder can trigger an agent on a personal subscription")?;
    let (morgan, assistant) = (&cast.morgan.client, cast.assistant.id);
    let personal =
        json!({"billing_mode": "personal", "credential_holder_id": cast.morgan.id, "reason": "A trial"});
    morgan.set_billing_mode(assistant, &body(personal)?).await?;
    let space = morgan.create_space(&body(json!({"name": "Research"}))?).await?;
    let operator = body(json!({"mode": "agent", "agent_id": assistant, "reason": "It takes the notes"}))?;
    let operates = morgan.set_space_operator(space.id, space.version, &operator).await?.operator.agent_id;
    fact(
        operates == Some(assistant),
        "Assistant runs on Morgan's own subscription, and operates the space Research.",
    )?;

    let mut grant = json!({
        "subject_kind": "user", "subject_id": cast.sam.id, "target_kind": "space", "target_id": space.id,
        "level": "trigger", "reason": "Sam joins Research",
    });
    refused(
        &morgan.create_grant(&body(grant.clone())?),
        "i1_violation",
        "Morgan cannot let Sam trigger agents there",
    )
    .await?;
    grant["resolve_i1"] = json!({"switch_to_organization": [assistant], "reason": "It is shared now"});
    let correlation_id = morgan.create_grant(&body(grant)?).await?.correlation_id;
    let events =
        morgan.receipts().filter(&ReceiptFilter { correlation_id, ..Default::default() }).all().await?;
    let is_one_command =
        events.iter().map(|event| event.action.as_str()).eq(["agent.billing_mode.set", "grant.create"]);
    fact(
        is_one_command,
        "With `resolve_i1`, one command moves Assistant to the company's billing and makes the grant.",
    )
}

fn reading(cast: &Cast) -> Result<Call<AuthorizedAction>> {
    let call = body(json!({"session": "inbox", "tool": "read_file", "resource": "tickets/1042.txt"}))?;
    Ok(cast.scout.client.call_tool_in_session(&call))
}

/// Sends a call that must be refused with this code, and tells of it.
async fn refused<T: DeserializeOwned>(call: &Call<T>, code: &str, line: &str) -> Result<Problem> {
    match call.send().await {
        Err(Error::Refused { problem, .. }) => {
            fact(problem.code == code, format_args!("{line}: {} {}.", problem.status, problem.code))?;
            Ok(*problem)
        }
        Err(error) => Err(error.into()),
        Ok(_) => bail!("the demo expected `{code}`, and the call was allowed: {line}"),
    }
}
