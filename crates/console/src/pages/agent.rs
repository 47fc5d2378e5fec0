//! One agent: whether it may work, who answers for it, what it may do, and who pays.

mod billing;
mod custody;
mod delegations;

use axum::response::{IntoResponse, Redirect};
use govledger_model::FlagReason;
use serde_json::json;

use super::prelude::*;

pub(super) use self::delegations::card as delegations;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let agent = visit.reading.agent(visit.id()?).await?;
    if agent.kind == Kind::Human {
        return Ok(View::Other(Redirect::to(&format!("/console/people/{}", agent.id)).into_response()));
    }
    let suspension = visit.reading.suspension(agent.id).await?;
    let names = visit.names(&(&agent, &suspension)).await?;
    let (custody, delegations) = (custody::card(visit, &agent).await?, delegations(visit, agent.id).await?);
    let is_model = agent.kind == Kind::Model;
    let body = html! {
        div.columns {
            div {
                @if is_model && agent.status != Status::Deleted { (standing(visit, &agent, &suspension, &names)) }
                (custody) (delegations)
            }
            div { @if is_model { (billing::card(visit, &agent, &names)) } (about(&agent)) }
        }
    };
    let lead = html! { span { (if is_model { "AI agent" } else { "Service" }) } (badges(&agent)) };
    Ok(View::of(&agent.name, lead, body))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let id = visit.id()?;
    let to = async || {
        Ok::<_, crate::failure::Failure>(
            json!({"to_owner_id": visit.chosen(fields, "to_owner_id", &[Among::People]).await?}),
        )
    };
    Ok(match (fields.action(), fields.get("answer")) {
        ("flag", _) => Command::Flag(id, fields.body(&["reason"])?),
        ("lift", _) => Command::Lift(id, fields.body(&["reason", "flag_id"])?),
        ("transfer", _) => {
            let mut body = to().await?;
            body["effective_at"] = json!(fields.day_start("effective_at")?);
            Command::RequestTransfer(id, fields.body_with(&["reason"], body)?)
        }
        ("reassign", _) => Command::ForceAssign(id, fields.body_with(&["reason"], to().await?)?),
        ("answer", Some("accept")) => {
            Command::AcceptTransfer(id, fields.required("item")?, fields.body(&["reason"])?)
        }
        ("answer", Some("decline")) => {
            Command::RejectTransfer(id, fields.required("item")?, fields.body(&["reason"])?)
        }
        ("cancel", _) => Command::CancelTransfer(id, fields.required("item")?, fields.body(&["reason"])?),
        ("billing", _) => {
            Command::SetBillingMode(id, fields.body(&["billing_mode", "credential_holder_id", "reason"])?)
        }
        ("revoke-delegation", _) => {
            Command::RevokeDelegation(fields.required("item")?, fields.body(&["reason"])?)
        }
        _ => return no_such_form(),
    })
}

pub(super) fn address(id: PrincipalId) -> String {
    format!("/console/agents/{id}")
}

pub(super) fn badges(agent: &Agent) -> Markup {
    html! {
        @if agent.billing_mode == Some(BillingMode::Personal) { (badge(Tone::Plain, "Personal subscription")) }
        (warnings(agent))
        @match agent.status {
            Status::Active if agent.suspended => (badge(Tone::Bad, "Suspended")),
            Status::Active => (badge(Tone::Good, "Active")),
            status => (badge(Tone::Plain, words::member(status.as_str()))),
        }
    }
}

pub(super) fn warnings(principal: &Agent) -> Markup {
    html! { @for it in &principal.warnings { (badge(Tone::Warn, warning(*it).0)) } }
}

/// A warning's label, and what to do about it.
pub(super) fn warning(warning: Warning) -> (&'static str, &'static str) {
    match warning {
        Warning::OwnerInactive => ("Unattended", "Someone else must take over"),
        Warning::BillingModeMismatch => ("Billing differs", "Its adapter reports other billing than is set"),
        Warning::TokenExpiring => {
            ("Token expires soon", "Give a new token within 14 days, with “govledger token renew”")
        }
        Warning::TokenMinterLeft => (
            "Token to replace",
            "Someone who has left or stepped down may have kept a token. Give a new one, and revoke the old",
        ),
        Warning::BudgetOverrun => (
            "Over budget",
            "It reported more than was left. An owner settles that with “govledger action correct”",
        ),
    }
}

/// The latest reason for a flag.
pub(super) fn flagged(visit: &Visit, flag: &Flag, names: &Names) -> Markup {
    html! {
        @if let Some(latest) = flag.reasons.last() { (reason(visit, latest, names)) }
        @if flag.reasons.len() > 1 { " · " (words::count(flag.reasons.len() - 1, "earlier reason")) }
    }
}

fn reason(visit: &Visit, reason: &FlagReason, names: &Names) -> Markup {
    html! {
        (names.actor(reason.flagged_by)) (if reason.emergency_stop { " stopped it " } else { " flagged it " })
        (visit.relative(reason.flagged_at))
        @if reason.reason.is_some() { ": " q { (shown(&reason.reason)) } }
    }
}

pub(super) fn why_suspended(visit: &Visit, suspension: &Suspension, names: &Names) -> Markup {
    html! {
        @if suspension.reason_codes.contains(&SuspensionReason::OversightVacant) {
            p { "The company has no owner to oversee it." }
        }
        @for it in suspension.flag.iter().flat_map(|flag| &flag.reasons) { p { (reason(visit, it, names)) } }
        @if suspension.reason_codes.contains(&SuspensionReason::CustodyVacant) {
            p { "The person who answered for it has left, and nobody has taken over." }
        }
    }
}

fn standing(visit: &Visit, agent: &Agent, suspension: &Suspension, names: &Names) -> Markup {
    let may_flag = visit.is_owner_or_admin() || visit.is(agent.owner_id);
    html! {
        section.card.alarm[suspension.suspended] {
            @if suspension.suspended {
                h2 { "Suspended: it can take no action" }
                (why_suspended(visit, suspension, names))
            } @else {
                h2 { "Not suspended" }
                p.quiet { "If it misbehaves, flag it. That stops it at once, until an owner lifts the flag." }
            }
            @if let Some(flag) = suspension.flag.as_ref().filter(|_| may_flag) {
                @let form = visit.form("lift");
                @let controls = html! { (form.hidden("flag_id", flag.id)) (form.reason().hint("Only an owner can lift a flag.")) };
                (form.drawer("Lift the flag", controls, primary("Lift it")))
                @let another = visit.form("flag");
                (another.drawer("Add a reason", html! { (another.reason()) }, plain("Add it")))
            } @else if may_flag {
                @let form = visit.form("flag");
                div.alarming { (form.drawer("Flag this agent", html! { (form.reason()) }, danger("Flag and suspend"))) }
            }
        }
    }
}

fn about(agent: &Agent) -> Markup {
    let body = html! {
        dl.facts.stacked {
            @if agent.role.is_some() { (fact("Role", shown(&agent.role))) }
            @if agent.adapter_type.is_some() { (fact("Adapter", shown(&agent.adapter_type))) }
            @if let Some(skills) = agent.skills.as_ref().and_then(Text::shown) { (fact("Skills", exact(&skills.join(", ")))) }
            @if let Some(presence) = &agent.presence { (fact("Connection", words::member(presence.state.as_str()))) }
            (fact("Added", moment(agent.created_at)))
            (fact("Id", html! { code { (agent.id) } }))
        }
        p.links {
            a href={ "/console/receipts?actor_id=" (agent.id) } { "What it did" }
            a href={ "/console/receipts?subject_id=" (agent.id) } { "What was done to it" }
        }
    };
    card("About", body)
}
