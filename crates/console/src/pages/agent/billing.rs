//! Who pays for a model: as configured, and as the model itself reports.

use serde_json::json;

use crate::pages::prelude::*;

pub(super) fn card(visit: &Visit, agent: &Agent, names: &Names) -> Result<Markup> {
    let presence = agent.presence.as_ref();
    let configured = html! {
        @match agent.credential_holder_id {
            Some(holder) => { "The personal subscription of " (names.link(holder)) }
            None => "The company",
        }
        @if let Some(at) = agent.billing_mode_changed_at {
            p.hint { (names.actor(agent.billing_mode_changed_by)) " set this " (visit.relative(at)) "." }
        }
    };
    let reported = html! {
        @match presence.and_then(|presence| presence.reported_billing_mode) {
            Some(BillingMode::Organization) => "The company ",
            Some(BillingMode::Personal) => "A personal subscription ",
            None => span.quiet { "It has not reported yet" },
        }
        @match presence.and_then(|presence| presence.billing_mode_matches) {
            Some(true) => (badge(Tone::Good, "Matches")),
            Some(false) => (badge(Tone::Warn, "Differs")),
            None => {}
        }
    };
    let body = html! {
        dl.facts.stacked { (fact("As configured", configured)) (fact("As it reports", reported)) }
        (switch(visit, agent)?)
    };
    Ok(crate::ui::card("Who pays", body))
}

/// A holder must be the only owner, so the one subscription to offer is the caller's.
fn switch(visit: &Visit, agent: &Agent) -> Result<Markup> {
    let form = visit.form("billing");
    let (title, mode, hint) = match agent.credential_holder_id {
        Some(_) => (
            "Switch to company billing",
            BillingMode::Organization,
            "The company then pays for what it uses.",
        ),
        None => (
            "Switch to my subscription",
            BillingMode::Personal,
            "This works only if nobody but you can trigger it.",
        ),
    };
    let holder = (mode == BillingMode::Personal).then_some(visit.me.principal.id);
    let body = reasoned(json!({"billing_mode": mode, "credential_holder_id": holder}))?;
    if !visit.may(Command::SetBillingMode(agent.id, body))? {
        return Ok(html! {});
    }
    let controls = html! {
        (form.hidden("billing_mode", mode))
        @if let Some(holder) = holder { (form.hidden("credential_holder_id", holder)) }
        (form.reason().hint(hint))
        (form.conflicts())
    };
    Ok(form.drawer(title, controls, primary("Switch")))
}
