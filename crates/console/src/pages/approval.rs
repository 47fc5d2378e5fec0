//! One request, in full, and the decision on it.

mod decision;
mod request;

use axum::http::StatusCode;
use serde_json::json;

use super::{approvals, keys, prelude::*};
use crate::{
    failure::{Failure, if_permitted},
    fields::flawed_because,
};

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let approval = visit.reading.approval(visit.id()?).await?;
    let mut rules = Vec::new();
    for id in &approval.rule_ids {
        rules.extend(if_permitted(visit.reading.rule(*id).await)?.map(|it| it.rule));
    }
    let possible = visit
        .reading
        .rules()?
        .possible_approvers(&approval)
        .filter(|_| approval.status == ApprovalStatus::Pending);
    let named = possible.as_ref().map(|(people, _)| &people[..people.len().min(LISTED)]);
    let answers = visit.reading.reasons_given(approval.id.0).await?;
    let mut signers = Vec::new();
    for (by, key) in visit.reading.signers(approval.id).await? {
        signers.push((by, keys::described(visit, &key).await?));
    }
    let people =
        (approval.requested_by, approval.decided_by, &approval.approvers, &approval.approved_by, named);
    let mut names = visit.names(&(people, &rules)).await?;
    let sees_requester = names.has(approval.requested_by.0);
    names.learn(approval.requested_by, &approval.requester_name);
    let obstacle = approvals::obstacle(visit, &approval)?;
    let lead = html! {
        (obstacle.map_or_else(|| approvals::status(approval.status), obstacle_badge))
        (approvals::risk(approval.risk_level))
        @if let Some(class) = approval.class { (badge(Tone::Plain, words::class(class))) }
        @if approval.required_authority.is_some() { (badge(Tone::Plain, "For an owner to decide")) }
    };
    let warning = match obstacle {
        Some(obstacle) => Some(
            html! { strong { "The agent could not use an approval now. " } (obstacle_in_words(obstacle, &names)) },
        ),
        None => later_refusal(visit, &approval).await,
    };
    let next =
        visit.reading.requests_to_approve(2).await?.into_iter().map(|it| it.id).find(|id| *id != approval.id);
    let decision =
        decision::Decision { visit, approval: &approval, names: &names, possible, answers, signers, next };
    let decision = if approval.status == ApprovalStatus::Pending {
        decision.pending(&rules)?
    } else {
        decision.outcome()?
    };
    let body = html! {
        // At the top, since on a phone the buttons are in reach before the rest has been read.
        (region("warning", html! { @if let Some(warning) = warning { p.notice.warn { (warning) } } }))
        div.columns {
            div {
                (region("request", html! { section.card { (request::contents(visit, &approval, &names, sees_requester)) } }))
                (request::paused_by(visit, &approval, &rules, &names))
            }
            div { (region("decision", decision)) }
        }
    };
    Ok(View::new("Request for approval", lead, body).following(Follows::Calls))
}

/// Why the call would be refused if it came again now, for a reader who may ask that.
async fn later_refusal(visit: &Visit, approval: &Approval) -> Option<Markup> {
    let call = approval.presentation.as_ref()?.shown()?.call().filter(|_| approvals::is_open(approval))?;
    let problem = visit.reading.evaluate(approval.requested_by, &call).await.ok()??;
    (problem.code != Refusal::APPROVAL_REQUIRED).then(|| {
        html! { strong { "As things stand, the call would be refused even with an approval. " } (words::problem(&problem)) }
    })
}

/// The digests come from the form, and so from the page that the person read.
pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    if fields.action() == decision::WITHDRAW {
        return Ok(Command::WithdrawApproval(visit.id()?, fields.body(&["reason"])?));
    }
    let is_approval = fields.get("decision") == Some(Ruling::Approved.as_str());
    let approval = visit.reading.approval(visit.id()?).await?;
    // The rules would take the approval, and it would count once the agent is let go again.
    if is_approval
        && approval.status == ApprovalStatus::Pending
        && approvals::obstacle(visit, &approval)?.is_some()
    {
        let detail = "The agent could not use an approval now, so the request can only be rejected.";
        return Err(Failure::new(StatusCode::CONFLICT, "request_unusable", detail));
    }
    let lacks_day = || {
        flawed_because(
            "expires_at",
            Flaw::Required,
            "Give a last day, or empty this part to approve only this call.",
        )
    };
    let remember = match is_approval && decision::STANDING_FIELDS.iter().any(|name| fields.has(name)) {
        true => json!({
            "max_amount": visit.amount_in(fields, "max_amount")?,
            "free_arguments": fields.has("any_arguments").then_some([""]),
            "expires_at": fields.day_end("expires_at")?.ok_or_else(lacks_day)?,
        }),
        false => json!(null),
    };
    let more = json!({"presentation_revision": fields.required::<u32>("presentation_revision")?, "remember": remember});
    let named = ["decision", "reason", "subject_digest", "request_digest", "presentation_digest"];
    Ok(Command::DecideApproval(visit.id()?, fields.body_with(&named, more)?))
}
