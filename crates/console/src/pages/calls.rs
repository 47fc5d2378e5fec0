//! What agents have done: each call with its tool, resource, amount and outcome.

use govledger_describe::quantities::shortened;
use govledger_ledger::{LatestCall, Sequel};
use govledger_model::{ActionStatus, EventOutcome};

use super::{approvals, prelude::*};

/// The newest calls of one agent, or of all that the reader sees.
pub(super) async fn list(visit: &Visit, agent: Option<PrincipalId>, limit: usize) -> Result<Markup> {
    let paging = Paging { limit: Some(limit), ..visit.paging("calls", Order::Desc) };
    let page = visit.reading.latest_calls(agent, &paging).await?;
    let entries = page.items.iter().map(|call| entry(visit, call, agent.is_none()));
    Ok(match agent {
        Some(_) => visit.list("calls", entries, &page.next_cursor, "It has made no call yet."),
        None if visit.sees_log() => rows(entries, "No agent has made a call yet."),
        None => html! {
            (rows(entries, "None that you can see."))
            p.hint { "Of the agents that you answer for, the newest " (LatestCall::OWN_AGENTS) " at most." }
        },
    })
}

fn entry(visit: &Visit, LatestCall { activity, sequel }: &LatestCall, names_agent: bool) -> Markup {
    let Some(call) = &activity.call else {
        return row(exact(&activity.sentence), visit.relative(activity.at), "");
    };
    let amount =
        call.amount.map(|it| words::money(it, call.currency.as_ref().unwrap_or(&visit.settings.currency)));
    let title = html! {
        @if names_agent {
            (avatar(call.agent_id, call.agent_name.as_ref()))
            strong { (exact(call.agent_name.as_deref().unwrap_or("Name erased"))) } " "
        }
        code { (exact(call.tool.as_deref().unwrap_or_default())) }
        @if let Some(amount) = amount { " for " strong.amount { (amount) } }
    };
    let detail = html! {
        @if let Some(first) = call.resources.first() {
            (exact(&shortened(&first.replace('\n', " "), approvals::RESOURCE_CHARS)))
            @if call.resources.len() > 1 { " and " (call.resources.len() - 1) " more" }
            " · "
        } @else if call.text_missing {
            "Its text is erased or altered · "
        }
        (visit.relative(activity.at))
        @if let Some(code) = activity.deny_reason.as_deref().filter(|_| activity.outcome == EventOutcome::Refused) {
            div { (words::refused_because(code, None).map_or_else(|| words::member(code), str::to_owned)) }
        }
        @if call.would_deny { div { "No rule permits it. It went through because the agent is observed." } }
    };
    let outcome = html! {
        @match sequel {
            Some(Sequel::Request(ApprovalStatus::Pending)) => (badge(Tone::Warn, "Paused")),
            Some(Sequel::Request(status)) => { (badge(Tone::Plain, "Was paused")) (approvals::status(*status)) }
            Some(Sequel::Action(ActionStatus::Failed)) => (badge(Tone::Warn, "Allowed, and failed")),
            _ if activity.outcome == EventOutcome::Allowed => (badge(Tone::Good, "Allowed")),
            _ if activity.outcome == EventOutcome::Paused => (badge(Tone::Warn, "Paused")),
            _ => (badge(Tone::Bad, "Refused")),
        }
    };
    match call.approval_id.filter(|_| activity.outcome == EventOutcome::Paused || !visit.sees_log()) {
        Some(id) => row_to(approvals::address(id), title, detail, outcome),
        None if visit.sees_log() => {
            row_to(format!("/console/receipts/{}", activity.receipt_id), title, detail, outcome)
        }
        None => row(title, detail, outcome),
    }
}
