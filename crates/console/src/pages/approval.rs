//! One request, in full, and the decision on it.

mod decision;
mod request;

use serde_json::json;

use super::{approvals, prelude::*};
use crate::{failure::if_permitted, fields::flawed};

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let approval = visit.reading.approval(visit.id()?).await?;
    let mut rules = Vec::new();
    for id in &approval.rule_ids {
        rules.extend(if_permitted(visit.reading.rule(*id).await)?.map(|it| it.rule));
    }
    let people = (approval.requested_by, approval.decided_by, &approval.approvers, &approval.approved_by);
    let names = visit.names(&(people, &rules)).await?;
    let lead = html! {
        (approvals::status(approval.status)) (approvals::risk(approval.risk_level))
        @if let Some(class) = approval.class { (badge(Tone::Plain, words::class(class))) }
        @if approval.required_authority.is_some() { (badge(Tone::Plain, "For an owner to decide")) }
    };
    let is_pending = approval.status == ApprovalStatus::Pending;
    let decision = if is_pending {
        decision::pending(visit, &approval, &rules, &names)?
    } else {
        let waiting = ApprovalFilter { status: Some(ApprovalStatus::Pending), ..Default::default() };
        let next = visit.reading.approvals(&first(1), &waiting).await?.items.pop();
        decision::outcome(&approval, next.map(|it| it.id), &names)
    };
    let body = html! {
        div.columns {
            div {
                section.card { (request::contents(visit, &approval, &names)) }
                (request::paused_by(visit, &approval, &rules, &names))
            }
            div.foremost[!is_pending] { (decision) }
        }
    };
    Ok(View::new("Request for approval", lead, body))
}

/// The digests come from the form, and so from the page that the person read.
pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let remember = match fields.has("remember") && fields.get("decision") == Some(Ruling::Approved.as_str()) {
        true => json!({
            "max_amount": visit.amount_in(fields, "max_amount")?,
            "expires_at": fields.day_end("expires_at")?.ok_or_else(|| flawed("expires_at", Flaw::Required))?,
        }),
        false => json!(null),
    };
    let more = json!({"presentation_revision": fields.required::<u32>("presentation_revision")?, "remember": remember});
    let named = ["decision", "reason", "subject_digest", "request_digest", "presentation_digest"];
    Ok(Command::DecideApproval(visit.id()?, fields.body_with(&named, more)?))
}
