//! Answering several handovers.

use super::MOST;
use crate::{
    pages::{agent, prelude::*},
    posting::Plan,
    router::HOME,
};

pub(crate) const PATH: &str = "/console/agents/handovers";
/// How many of an agent's permissions its row shows.
const PERMISSIONS: usize = 5;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let attention = visit.reading.attention(MOST).await?;
    let (names, form, mut ticks) = (visit.names(&attention.offers).await?, visit.form("answer"), Vec::new());
    for offer in &attention.offers {
        let filter = DelegationFilter {
            principal_id: Some(offer.agent_id),
            status: Some(Validity::Active),
            ..Default::default()
        };
        let held = visit.reading.delegations(&first(PERMISSIONS), &filter).await?;
        let detail = html! {
            @for delegation in &held.items { div { "May use " (agent::brief(visit, delegation)) } }
            @if held.items.is_empty() { div { "Nothing has been delegated to it." } }
            @if held.next_cursor.is_some() { div { "It has more permissions." } }
            "From " (names.of(offer.from_owner_id)) " · " a href=(agent::address(offer.agent_id)) { "Its page" }
        };
        ticks.push(form.tick(
            (offer.agent_id.0, offer.id.0),
            html! { strong { (names.of(offer.agent_id)) } },
            detail,
        ));
    }
    let controls =
        html! { (form.then(HOME)) (form.no_default("answer")) (form.text("reason", "Reason (optional)")) };
    let buttons = html! {
        button.primary name="answer" value="accept" { "Accept the ticked" }
        button name="answer" value="decline" { "Decline the ticked" }
    };
    let body =
        super::page(&form, ticks, attention.offered > MOST, "No agent is offered to you.", controls, buttons);
    Ok(View::new("Handovers", "You then answer for each agent that you accept.", body))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Plan> {
    let answer = |(agent, offer): (uuid::Uuid, uuid::Uuid)| match fields.get("answer") {
        Some("accept") => Ok(Command::AcceptTransfer(agent.into(), offer.into(), fields.body(&["reason"])?)),
        Some("decline") => Ok(Command::RejectTransfer(agent.into(), offer.into(), fields.body(&["reason"])?)),
        _ => no_such_form(),
    };
    fields.ticked(MOST)?.into_iter().map(|row| Ok((answer(row)?, None))).collect::<Result<_>>().map(Plan)
}
