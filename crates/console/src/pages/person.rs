//! One person: their tokens, their agents, their role, and their departure.

use serde_json::json;

use super::{agent, agents, group, people, prelude::*};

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
    let list =
        agents::list(visit, &theirs.items, Some(person.id), html! { "None that you can see." }).await?;
    let may_manage = visit.is_owner_or_admin() && person.status != Status::Deleted;
    let is_active = person.status == Status::Active;
    let (tokens, departure) = match is_active && (may_manage || visit.is(person.id)) {
        true => (tokens(visit, &person).await?, departure(visit, &person).await?),
        false => Default::default(),
    };
    let (grants, delegations) =
        (group::held_grants(visit, person.id.0).await?, agent::delegations(visit, person.id).await?);
    let body = html! {
        div.columns {
            div {
                (tokens)
                (card("Agents they answer for", html! { (list) (visit.pager("agents", &theirs.next_cursor)) }))
                (delegations)
            }
            div {
                @if may_manage { (role(visit, &person)) }
                (grants) (departure)
                p.links { a href={ "/console/receipts?actor_id=" (person.id) } { "What they did" } span.quiet { "Id " code { (person.id) } } }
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
        "revoke-token" => Command::RevokeToken(fields.required("item")?),
        "revoke-delegation" => Command::RevokeDelegation(fields.required("item")?, fields.body(&["reason"])?),
        "role" => Command::UpdateAgent(id, fields.body(&["role"])?),
        "enable" => Command::UpdateAgent(id, fields.body_with(&[], json!({"status": Status::Active}))?),
        "owner" => Command::AddOwner(
            fields
                .body_with(&["reason"], json!({"user_id": id, "resolve_i1": switch::resolution(fields)}))?,
        ),
        "reset" => Command::ResetTotp(id),
        "deprovision" => {
            let successor = visit.chosen(fields, "successor_id", &[Among::People]).await?;
            let more = json!({"successor_id": successor, "revoke_minted": fields.has("revoke_minted").then_some(true)});
            Command::Deprovision(id, fields.body_with(&["reason"], more)?)
        }
        _ => return no_such_form(),
    })
}

async fn tokens(visit: &Visit, person: &Agent) -> Result<Markup> {
    let filter =
        TokenFilter { principal_id: Some(person.id), status: Some(Validity::Active), ..Default::default() };
    let page = visit.reading.tokens(&visit.paging("tokens", Order::Desc), &filter).await?;
    let names = visit.names(&page).await?;
    let entry = |token: &Token| {
        let (form, is_in_use) =
            (visit.form_for("revoke-token", token.id), token.id == visit.me.credential.id);
        let title = if token.kind == TokenKind::Api { "For their programs" } else { "For signing in" };
        let detail = html! {
            (names.actor(token.original_minter_id)) " gave it " (visit.relative(token.created_at)) " · ends " (visit.relative(token.expires_at))
        };
        let warning = html! { @if is_in_use { p { "You are signed in with this token. Without another, you cannot come back." } } };
        html! {
            (row(title, detail, html! { @if is_in_use { (badge(Tone::Good, "In use here")) } }))
            (form.drawer("Revoke", warning, danger("Revoke this token")))
        }
    };
    let (form, reset) = (visit.form("token"), visit.form("reset"));
    let expiry = html! { (form.date("expires_at", "Last day (optional, UTC)").hint("If blank, 90 days from now. At most a year.")) };
    let lost = html! { p { "Their authenticator stops working, and they can set up a new one." } };
    let body = html! {
        (rows(page.items.iter().map(entry), "They have no token, so they cannot sign in yet."))
        (visit.pager("tokens", &page.next_cursor))
        div.drawers {
            (form.drawer("Give a token", expiry, primary("Make the token")))
            @if visit.is_owner() && !visit.is(person.id) {
                (reset.drawer("They lost their phone", lost, danger("Remove their authenticator")))
            }
        }
    };
    Ok(card("Tokens", body))
}

fn role(visit: &Visit, person: &Agent) -> Markup {
    let rank = people::rank(person);
    let form = visit.form("role").starting_with(Fields::default().with("role", Some(rank.as_str())));
    let (promotion, enabling) = (visit.form("owner"), visit.form("enable"));
    let body = html! {
        @if person.status == Status::Active {
            p.quiet { @for (_, meaning) in people::ROLES.iter().filter(|(it, _)| *it == rank) { (meaning) "." } }
            (form.drawer("Change the role", html! {
                (form.version(person.version))
                (form.select("role", "Role", people::ROLES.into_iter().filter(|(it, _)| *it != Rank::Owner)))
            }, primary("Change it")))
            @if rank != Rank::Owner {
                (promotion.drawer("Make them an owner", html! {
                    (promotion.reason().hint("An owner can do everything, and can trigger every agent."))
                    (promotion.offer_switch())
                }, primary("Make owner")))
            }
        } @else {
            p.quiet { "They cannot sign in or act." }
            (enabling.drawer("They are back", html! { p { "They will need a new token." } (enabling.conflicts()) }, primary("Make them active")))
        }
    };
    card("Role", body)
}

async fn departure(visit: &Visit, person: &Agent) -> Result<Markup> {
    let (form, people) =
        (visit.form("deprovision"), visit.choices(&[Among::People]).await?.without(person.id));
    let owners = visit.reading.owners(&first(2)).await?.items;
    let controls = html! {
        @if matches!(&owners[..], [only] if only.id == person.id) {
            p.notice.bad { strong { "This is the only owner. " } "Every AI agent will be suspended until there is a new one." }
        }
        (form.picker("successor_id", "Offer their agents to", &people, "The longest-serving admin"))
        (form.checkbox("revoke_minted", "Also revoke the tokens that they gave to others as an owner", "yes").hint("They may have kept copies. Those that they gave as an admin end in any case."))
        (form.reason())
    };
    let body = html! {
        p.quiet { "Their tokens stop working at once, and their agents are offered to someone else." }
        div.alarming { (form.drawer("Deprovision", controls, danger("Record that they have left"))) }
    };
    Ok(card("When they leave", body))
}
