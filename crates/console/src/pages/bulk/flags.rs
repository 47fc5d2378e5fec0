//! Lifting several flags.

use serde_json::json;

use super::MOST;
use crate::{
    pages::{agent, prelude::*},
    posting::Plan,
};

pub(crate) const PATH: &str = "/console/agents/flags";

/// Each costs a touch of the passkey, and all must be given before the first statement expires.
const MOST_SIGNED: usize = 20;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let most = if visit.has_passkey() { MOST_SIGNED } else { MOST };
    let attention = visit.reading.attention(most).await?;
    let (names, form, mut ticks) = (visit.names(&attention.flags).await?, visit.form("lift"), Vec::new());
    for flag in &attention.flags {
        if visit.may(Command::Lift(flag.agent_id, because()?))? {
            let title = html! { strong { (names.of(flag.agent_id)) } };
            ticks.push(form.tick((flag.agent_id.0, flag.id.0), title, agent::flagged(visit, flag, &names)));
        }
    }
    let controls = html! { (form.then("/console/agents")) (form.reason())
    @if visit.has_passkey() { p.hint { "You sign each lift by itself, so your device asks once for each." } } };
    let if_none =
        if attention.flagged == 0 { "No agent is flagged." } else { "Only an owner can lift a flag." };
    let body = super::page(
        &form,
        ticks,
        attention.flagged > most,
        if_none,
        controls,
        primary("Lift the ticked flags"),
    );
    Ok(View::new("Lift flags", "Each ticked agent can work again at once.", body))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Plan> {
    let lift = |(agent, flag): (uuid::Uuid, uuid::Uuid)| {
        Ok((Command::Lift(agent.into(), fields.body_with(&["reason"], json!({"flag_id": flag}))?), None))
    };
    fields.ticked(MOST)?.into_iter().map(lift).collect::<Result<_>>().map(Plan)
}
