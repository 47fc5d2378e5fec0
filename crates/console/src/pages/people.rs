//! The list of people, and adding one.

use serde_json::json;

use super::prelude::*;

/// The field with which the form that adds a person also invites them.
pub(crate) const INVITE: &str = "invite";

pub(super) const ROLES: [(Rank, &str); 3] = [
    (Rank::Member, "Member: only what is granted"),
    (Rank::Admin, "Admin: approves, flags and adds people"),
    (Rank::Owner, "Owner: can do everything"),
];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let query = &visit.query;
    let filter = AgentFilter {
        kind: Some(Kind::Human),
        status: query.optional("status")?,
        q: query.optional("q")?,
        ..Default::default()
    };
    let page = visit.reading.agents(&visit.paging("cursor", Order::Asc), &filter).await?;
    let entry = |person: &Agent| {
        let title = html! {
            (avatar(person.id, person.name.as_ref())) strong { (shown(&person.name)) }
            @if visit.is(person.id) { " (you)" }
        };
        row_to(
            format!("/console/people/{}", person.id),
            title,
            html! { "Added " (visit.relative(person.created_at)) },
            badges(person),
        )
    };
    let (search, form) =
        (visit.query_form(), visit.form("add").starting_with(Fields::default().with(INVITE, Some("yes"))));
    let statuses = [("", "Everyone"), ("active", "Active"), ("disabled", "No longer active")];
    let mut roles = Vec::new();
    for (role, meaning) in ROLES {
        if visit.may(Command::CreateAgent(sample(json!({"name": "?", "role": role}))?))? {
            roles.push((role, meaning));
        }
    }
    let may_add = !roles.is_empty();
    let controls = html! {
        (form.then("/console/people/{id}"))
        (form.text("name", "Name").required())
        (form.select("role", "Role", roles).hint("Only an owner can add admins and owners."))
        (form.checkbox(INVITE, "Make an invitation link", "yes")
            .hint("With it they make a passkey. If they want a token instead, give one on their page."))
        (form.conflicts())
    };
    let body = html! {
        @if may_add { div.narrow { (form.drawer("Add a person", controls, primary("Add them"))) } }
        form.filters role="search" { (search.search("Name")) (search.select("status", "Show", statuses)) (plain("Search")) }
        div.card { (visit.list("cursor", page.items.iter().map(entry), &page.next_cursor, "Nobody matches.")) }
    };
    Ok(View::new(
        "People",
        "Owners and admins oversee the agents. Everyone else has only what they are granted.",
        body,
    ))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    Ok(Command::CreateAgent(fields.body(&["name", "role"])?))
}

pub(super) fn rank(person: &Agent) -> Rank {
    person.role.as_ref().map_or(Rank::Member, |role| Rank::of(&role.to_string()))
}

pub(super) fn badges(person: &Agent) -> Markup {
    html! {
        (super::agent::warnings(person))
        @match person.status {
            Status::Active => {}
            Status::Disabled => (badge(Tone::Warn, "No longer active")),
            Status::Deleted => (badge(Tone::Plain, "Deleted")),
        }
        @match (rank(person), &person.role) {
            (Rank::Member, Some(role)) if role.to_string() != Rank::Member.as_str() => (badge(Tone::Plain, shown(&person.role))),
            (Rank::Member, _) => (badge(Tone::Plain, "Member")),
            (rank, _) => (badge(Tone::Good, words::member(rank.as_str()))),
        }
    }
}
