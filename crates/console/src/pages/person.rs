//! One person: their keys and tokens, their agents, their role, and their departure.

mod departure;
mod role;
mod tokens;

use serde_json::json;

use super::{agent, agents, group, keys, people, prelude::*};

/// How many of their agents one page lists.
const AGENTS: usize = 10;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let person = visit.reading.agent(visit.id()?).await?;
    if person.kind != Kind::Human {
        return Err(Refusal::NotFound.into());
    }
    let filter = AgentFilter { owner_id: Some(person.id), ..Default::default() };
    let paging = Paging { limit: Some(AGENTS), ..visit.paging("agents", Order::Asc) };
    let theirs = visit.reading.agents(&paging, &filter).await?;
    let entries = agents::entries(visit, &theirs.items, Some(person.id)).await?;
    let list = html! {
        (visit.list("agents", entries, &theirs.next_cursor, if visit.sees_log() { "None." } else { "None that you can see." }))
        @if visit.is_owner_or_admin() && theirs.items.len() > 1 {
            div.buttons { a.button href={ (visit.path) "/agents" } { "Reassign several at once" } }
        }
    };
    let (keys, tokens, departure) =
        match person.status == Status::Active && (visit.sees_log() || visit.is(person.id)) {
            true => (
                key_card(visit, &person).await?,
                tokens::card(visit, &person).await?,
                departure::card(visit, &person).await?,
            ),
            false => Default::default(),
        };
    let role = role::card(visit, &person).await?;
    let (grants, delegations) =
        (group::held_grants(visit, person.id.0).await?, agent::delegations(visit, person.id).await?);
    let body = html! {
        div.columns {
            div {
                (keys) (tokens)
                (card("Agents they answer for", list))
                (delegations)
            }
            div {
                (role) (grants) (departure) (renaming(visit, &person)?) (erasure(visit)?)
                p.links {
                    @if visit.sees_log() || visit.is(person.id) { a href={ "/console/receipts?actor_id=" (person.id) } { "What they did" } }
                    @if visit.sees_log() { a href={ "/console/receipts?subject_id=" (person.id) } { "What was done to them" } }
                    span.quiet { "Id " code { (person.id) } } }
            }
        }
    };
    Ok(View::of(&person.name, people::badges(&person), body))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let id = visit.id()?;
    Ok(match fields.action() {
        "token" => Command::IssueToken(
            fields
                .body_with(&[], json!({"principal_id": id, "expires_at": fields.day_end("expires_at")?}))?,
        ),
        "invite" => Command::Invite(id),
        "revoke-token" => Command::RevokeToken(fields.required("item")?),
        "revoke-delegation" => Command::RevokeDelegation(fields.required("item")?, fields.body(&["reason"])?),
        "role" => Command::UpdateAgent(id, fields.body(&["role"])?),
        "rename" => Command::UpdateAgent(id, fields.body(&["name"])?),
        "enable" => Command::UpdateAgent(id, fields.body_with(&[], json!({"status": Status::Active}))?),
        "owner" => Command::AddOwner(
            fields
                .body_with(&["reason"], json!({"user_id": id, "resolve_i1": switch::resolution(fields)}))?,
        ),
        "erase" => {
            fields.required::<String>("for_good")?;
            Command::Erase(fields.body_with(&["reason"], json!({"principal_id": id}))?)
        }
        "reset" => Command::ResetTotp(id),
        "deprovision" => {
            let successor = visit.chosen(fields, "successor_id", &[Among::People]).await?;
            let more = json!({"successor_id": successor, "revoke_minted": fields.has("revoke_minted").then_some(true)});
            Command::Deprovision(id, fields.body_with(&["reason"], more)?)
        }
        _ => return keys::act(fields),
    })
}

async fn key_card(visit: &Visit, person: &Agent) -> Result<Markup> {
    let has_key = visit.reading.rules()?.state.has_key(person.id);
    let about = html! {
        p { "With the link they make a passkey on their own device. It works once." }
        @if has_key { p { "They have a key, so the new one will wait until they confirm it with that. If the old one is lost, revoke it before you make the link." } }
    };
    let body = html! {
        (keys::list(visit, person.id).await?)
        @if visit.is(person.id) {
            p.links { a href="/console/account" { "Add a passkey on your account's page" } }
        }
        @if visit.may(Command::Invite(person.id))? {
            @let title = if visit.is(person.id) { "Add another device" } else { "Invite them" };
            (visit.form("invite").drawer(title, about, primary("Make the link")))
        }
    };
    Ok(card("Keys", body))
}

fn renaming(visit: &Visit, person: &Agent) -> Result<Markup> {
    let present = person.name.as_ref().map(Text::to_string);
    let form = visit.form("rename").starting_with(Fields::default().with("name", present.as_deref()));
    Ok(html! {
        @if visit.may(Command::UpdateAgent(person.id, sample(json!({"name": "?"}))?))? {
            (form.drawer("Correct the name", html! { (form.version(person.version)) (form.text("name", "Name").required()) }, primary("Save the name")))
        }
    })
}

fn erasure(visit: &Visit) -> Result<Markup> {
    // The search for a person's events is long, and who may erase does not depend on it.
    let may_erase = visit.may(Command::Erase(reasoned(json!({"sequences": [1]}))?))?;
    let form = visit.form("erase");
    let controls = html! {
        p {
            "This removes their name, and all text of the events by or about them. Ids, times, actions and amounts stay, "
            "and the log still verifies. Backups and earlier exports keep the text."
        }
        (form.reason().hint("It can never be erased, so name no person in it."))
        (form.checkbox("for_good", "I know that this cannot be undone", "yes").required())
    };
    Ok(
        html! { @if may_erase { div.alarming { (form.drawer("Erase their personal data", controls, danger("Erase it"))) } } },
    )
}
