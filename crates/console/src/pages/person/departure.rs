//! Recording that a person has left, and who else would lose access by that.

use serde_json::json;

use crate::pages::prelude::*;

pub(super) async fn card(visit: &Visit, person: &Agent) -> Result<Markup> {
    let ending = |body| visit.consequences(Command::Deprovision(person.id, reasoned(body)?));
    let Some(certain) = ending(json!({}))? else { return Ok(html! {}) };
    let wider = match ending(json!({"revoke_minted": true}))?.filter(|wider| *wider != certain) {
        Some(wider) => Some(consequences(visit, "If you tick this", &wider, Some(person.id)).await?),
        None => None,
    };
    let certain = consequences(visit, "Others lose access too", &certain, Some(person.id)).await?;
    let people = visit.choices(&[Among::People]).await?.without(person.id);
    let (owners, form) = (visit.reading.owners(&first(2)).await?.items, visit.form("deprovision"));
    let controls = html! {
        @if matches!(&owners[..], [only] if only.id == person.id) {
            p.notice.bad { strong { "This is the only owner. " } "Every AI agent will be suspended until there is a new one." }
        }
        @if visit.is(person.id) { p.notice.warn { "This is you. You will be signed out, and cannot come back by yourself." } }
        (certain)
        p.hint { "A call that they have approved can still be made. To prevent that, an owner takes the approval back, or flags its agent." }
        (form.picker("successor_id", "Offer their agents to", &people, "The longest-serving admin"))
        @if let Some(wider) = wider {
            (form.checkbox("revoke_minted", "Also revoke the tokens that they gave to others as an owner", "yes")
                .hint("They may have kept copies. Keys that came through those tokens are revoked too."))
            (wider)
        }
        (form.reason())
    };
    let body = html! {
        p.quiet { "Their tokens and keys stop working at once, and their agents are offered to someone else." }
        div.alarming { (form.drawer("Deprovision", controls, danger("Record that they have left"))) }
    };
    Ok(crate::ui::card("When they leave", body))
}
