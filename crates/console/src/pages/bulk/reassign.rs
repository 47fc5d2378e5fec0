//! Giving several of one person's agents to another.

use serde_json::json;

use super::MOST;
use crate::{
    pages::{agent, prelude::*},
    posting::Plan,
};

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let person = visit.reading.agent(visit.id()?).await?;
    let filter = AgentFilter { owner_id: Some(person.id), ..Default::default() };
    let theirs = visit.reading.agents(&first(MOST), &filter).await?;
    let people = visit.choices(&[Among::People]).await?.without(person.id);
    let (form, mut ticks) = (visit.form("reassign"), Vec::new());
    for (it, to) in theirs.items.iter().zip(people.any().iter().cycle()) {
        if visit.may(Command::ForceAssign(it.id, reasoned(json!({"to_owner_id": to}))?))? {
            ticks.push(form.tick(
                (it.id.0, it.version),
                html! { strong { (shown(&it.name)) } },
                agent::badges(it),
            ));
        }
    }
    let controls = html! {
        (form.then(&format!("/console/people/{}", person.id)))
        (form.picker("to_owner_id", "To", &people, "Choose a person").required().hint("This takes effect at once."))
        (form.reason())
    };
    let if_none = "There is no agent of theirs that you could give to someone else.";
    let body = super::page(
        &form,
        ticks,
        theirs.next_cursor.is_some(),
        if_none,
        controls,
        primary("Reassign the ticked"),
    );
    Ok(View::new("Reassign agents", html! { span { (shown(&person.name)) " answers for these now." } }, body))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Plan> {
    let to = json!({"to_owner_id": visit.chosen(fields, "to_owner_id", &[Among::People]).await?});
    // By its version, an agent that someone else has taken over meanwhile stays with them.
    let assign = |(agent, version): (uuid::Uuid, u64)| {
        Ok((Command::ForceAssign(agent.into(), fields.body_with(&["reason"], to.clone())?), Some(version)))
    };
    fields.ticked(MOST)?.into_iter().map(assign).collect::<Result<_>>().map(Plan)
}
