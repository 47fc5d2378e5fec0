//! One group: its members, and what being in it grants.

use serde_json::json;

use super::{place, prelude::*};

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let group = visit.reading.group(visit.id()?).await?;
    let members = visit.reading.members(group.id, &visit.paging("members", Order::Asc)).await?;
    let may_add =
        visit.may(Command::AddMember(group.id, sample(json!({"user_id": visit.me.principal.id}))?))?;
    let people = if may_add { Some(visit.choices(&[Among::People]).await?) } else { None };
    let (names, grants) = (visit.names(&members).await?, held_grants(visit, group.id.0).await?);
    let entry = |member: &Member| {
        let form = visit.form_for("remove", member.user_id);
        let obstacle = visit.obstacle_to(member.user_id)?;
        let detail = html! {
            @if let Some(obstacle) = obstacle { (obstacle_in_words(obstacle, &names)) }
            @else if let Some(at) = member.expires_at { "Ends " (visit.relative(at)) }
        };
        let title = html! { (names.avatar(member.user_id)) strong { (names.link(member.user_id)) } };
        let loss = html! { p { "They lose what the group is granted, and no longer approve for it." } };
        Ok(html! {
            (row(title, detail, obstacle.map(obstacle_badge).unwrap_or_default()))
            @if visit.may(Command::RemoveMember(group.id, member.user_id))? { (form.drawer("Remove", loss, danger("Remove from the group"))) }
        })
    };
    let entries: Vec<_> = members.items.iter().map(entry).collect::<Result<_>>()?;
    let form = visit.form("add");
    let list = html! {
        (visit.list("members", entries, &members.next_cursor, "Nobody is in this group."))
        @if let Some(people) = &people {
            (form.drawer("Add a member", html! {
                (form.picker("user_id", "Person", people, "Choose a person").required())
                (form.date("expires_at", "Last day (optional)"))
                (form.offer_switch())
            }, primary("Add them")))
        }
    };
    Ok(View::of(
        &group.name,
        "A group",
        html! { div.columns { div { (card("Members", list)) } div { (grants) } } },
    ))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    Ok(match fields.action() {
        "add" => {
            let body = json!({
                "user_id": visit.chosen(fields, "user_id", &[Among::People]).await?,
                "expires_at": fields.day_end("expires_at")?,
                "resolve_i1": switch::resolution(fields),
            });
            Command::AddMember(visit.id()?, fields.body_with(&[], body)?)
        }
        "remove" => Command::RemoveMember(visit.id()?, fields.required("item")?),
        _ => return no_such_form(),
    })
}

/// The live grants that name a group or a person.
pub(super) async fn held_grants(visit: &Visit, subject: uuid::Uuid) -> Result<Markup> {
    let filter =
        GrantFilter { subject_id: Some(subject), status: Some(Validity::Active), ..Default::default() };
    let page = visit.reading.grants(&visit.paging("grants", Order::Desc), &filter).await?;
    let names = visit.names(&page).await?;
    let obstacle = visit.obstacle_to(subject.into())?;
    let entry = |grant: &Grant| {
        row_to(
            place::address(grant.target()),
            html! { "In " (place::name(grant.target(), &names)) },
            "",
            obstacle.map_or_else(|| place::level(grant.level), obstacle_badge),
        )
    };
    Ok(card(
        "Grants",
        visit.list(
            "grants",
            page.items.iter().map(entry),
            &page.next_cursor,
            if visit.sees_log() { "There are none." } else { "None that you can see." },
        ),
    ))
}
