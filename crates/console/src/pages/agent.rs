//! One agent: whether it may work, who answers for it, what it may do, and who pays.

mod billing;
mod custody;
mod delegations;

use axum::response::{IntoResponse, Redirect};
use govledger_model::FlagReason;
use serde_json::json;

pub(super) use self::{
    custody::{has_failed, how_it_failed},
    delegations::{brief, card as delegations},
};
use super::{agent_setup, calls, prelude::*};

/// How many of its calls one page lists.
const CALLS: usize = 10;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let agent = visit.reading.agent(visit.id()?).await?;
    if agent.kind == Kind::Human {
        return Ok(View::Other(Redirect::to(&format!("/console/people/{}", agent.id)).into_response()));
    }
    let suspension = visit.reading.suspension(agent.id).await?;
    let names = visit.names(&(&agent, &suspension)).await?;
    let (custody, delegations) = (custody::card(visit, &agent).await?, delegations(visit, agent.id).await?);
    let calls = match visit.reading.rules()?.sees_calls_of(agent.id) {
        true => card("What it did", calls::list(visit, Some(agent.id), CALLS).await?),
        false => html! {},
    };
    let is_model = agent.kind == Kind::Model;
    let standing = match is_model && agent.status != Status::Deleted {
        true => standing(visit, &agent, &suspension, &names)?,
        false => html! {},
    };
    let billing = if is_model {
        billing::card(visit, &agent, &names)?
    } else {
        html! {}
    };
    let (calls, custody) = (region("calls", calls), region("custody", custody));
    let body = html! {
        div.columns {
            div {
                // Whoever is asked to take it over reads what it may do, and then answers.
                @if agent.transfer_id.is_none() { (calls) }
                (region("permissions", delegations)) (custody)
                @if agent.transfer_id.is_some() { (calls) }
            }
            div { (region("standing", standing)) (region("billing", billing)) (about(visit, &agent)) }
        }
    };
    let may_set_up = visit.may(Command::IssueToken(sample(json!({"principal_id": agent.id}))?))?;
    let lead = html! {
        span { (if is_model { "AI agent" } else { "Service" }) } (badges(&agent))
        @if may_set_up { a.button href=(agent_setup::address(agent.id)) { "Permissions and tokens" } }
    };
    Ok(View::of(&agent.name, lead, body).following(Follows::Calls))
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
            // Today has begun already, and means no wait.
            let (start, end) = (fields.day_start("effective_at")?, fields.day_end("effective_at")?);
            let is_today = start <= Some(visit.now) && Some(visit.now) < end;
            body["effective_at"] = json!(start.filter(|_| !is_today));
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
            ("Token expires soon", "Its last token ends within 14 days. Give a new one")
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

fn standing(visit: &Visit, agent: &Agent, suspension: &Suspension, names: &Names) -> Result<Markup> {
    let may_flag = visit.may(Command::Flag(agent.id, because()?))?;
    let may_lift = visit.may(Command::Lift(agent.id, because()?))?;
    let (flagging, lifting) = (visit.form("flag"), visit.form("lift"));
    let is_disabled = agent.status == Status::Disabled;
    Ok(html! {
        section.card.foremost.alarm[suspension.suspended].brief[may_flag && !suspension.suspended && !is_disabled] {
            @if suspension.suspended {
                h2 { "Suspended: it can take no action" }
                (why_suspended(visit, suspension, names))
            } @else if is_disabled {
                h2 { "Disabled: it can take no action" }
            } @else {
                h2 { "Not suspended" }
                @if may_flag { p.quiet { "If it misbehaves, flag it. That stops it at once, until an owner lifts the flag." } }
            }
            @if let Some(flag) = &suspension.flag {
                @if may_lift {
                    (lifting.drawer("Lift the flag", html! { (lifting.hidden("flag_id", flag.id)) (lifting.reason()) }, primary("Lift it")))
                } @else {
                    p.hint { "Only an owner can lift a flag." }
                }
                @if may_flag { (flagging.drawer("Add a reason", html! { (flagging.reason()) }, plain("Add it"))) }
            } @else if may_flag {
                div.alarming { (flagging.drawer("Flag this agent", html! { (flagging.reason()) }, danger("Flag and suspend"))) }
            }
        }
    })
}

fn about(visit: &Visit, agent: &Agent) -> Markup {
    let body = html! {
        dl.facts.stacked {
            @if agent.role.is_some() { (fact("Role", shown(&agent.role))) }
            @if agent.adapter_type.is_some() { (fact("Adapter", shown(&agent.adapter_type))) }
            @if let Some(skills) = agent.skills.as_ref().and_then(Text::shown) { (fact("Skills", exact(&skills.join(", ")))) }
            // Most agents send no heartbeat, and are not offline for that.
            @if let Some(presence) = agent.presence.as_ref().filter(|it| it.reported_billing_mode.is_some()) {
                (fact("By its heartbeat", words::member(presence.state.as_str())))
            }
            (fact("Added", moment(agent.created_at)))
            (fact("Id", html! { code { (agent.id) } }))
        }
        @if visit.sees_log() {
            p.links {
                a href={ "/console/receipts?actor_id=" (agent.id) } { "All its receipts" }
                a href={ "/console/receipts?subject_id=" (agent.id) } { "What was done to it" }
            }
        }
    };
    card("About", body)
}
