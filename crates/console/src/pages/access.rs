//! Access: the spaces and channels, who can trigger the agent of each, and the groups.

use serde_json::json;

use super::{grant, place, prelude::*};
use crate::failure::if_permitted;

/// How many of a space's channels are listed under it, and how many of a place's people are looked at.
const CHANNELS: usize = 10;
const HOLDERS: usize = 200;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let (places, everywhere) = (places(visit).await?, everywhere(visit).await?);
    let (personal, groups) = (personal(visit).await?, groups(visit).await?);
    let lead = html! {
        span { "Agents operate in spaces and their channels. Whoever can trigger there can set that agent to work." }
        @if grant::may_grant(visit, Target::Instance)? { a.button.primary href=(grant::PATH) { "Grant access" } }
    };
    let body = html! { div.columns { div { (places) (everywhere) } div { (personal) (groups) } } };
    Ok(View::new("Access", lead, body))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    Ok(match fields.action() {
        "space" => Command::CreateSpace(fields.body(&["name"])?),
        "group" => Command::CreateGroup(fields.body(&["name"])?),
        "revoke" => place::revocation(fields)?,
        _ => return no_such_form(),
    })
}

async fn places(visit: &Visit) -> Result<Markup> {
    let (spaces, mut list) = (visit.reading.spaces(&visit.paging("spaces", Order::Asc)).await?, Vec::new());
    for space in &spaces.items {
        list.push(summary(visit, Target::Space(space.id), &space.name, &space.operator).await?);
        let channels =
            visit.reading.channels(&first(CHANNELS), &ChannelFilter { space_id: Some(space.id) }).await?;
        for channel in &channels.items {
            let row = summary(visit, Target::Channel(channel.id), &channel.name, &channel.operator).await?;
            list.push(html! { div.nested { (row) } });
        }
        list.extend(channels.next_cursor.map(|_| {
            html! { div.nested { (row_to(place::address(Target::Space(space.id)), "All its channels", "", "")) } }
        }));
    }
    // Someone may have a channel without its space.
    if !visit.sees_log() {
        let channels =
            visit.reading.channels(&first(limits::PAGE_DEFAULT_ITEMS), &ChannelFilter::default()).await?;
        for channel in channels.items {
            if crate::failure::if_permitted(visit.reading.space(channel.space_id).await)?.is_none() {
                list.push(
                    summary(visit, Target::Channel(channel.id), &channel.name, &channel.operator).await?,
                );
            }
        }
    }
    let form = visit.form("space");
    let body = html! {
        (visit.list("spaces", list, &spaces.next_cursor, "There are no spaces yet that you can see."))
        @if visit.may(Command::CreateSpace(sample(json!({"name": "?"}))?))? { (form.drawer("New space", html! { (form.text("name", "Name").required()) }, primary("Create the space"))) }
    };
    Ok(card("Spaces and channels", body))
}

/// A space or channel as one row, with all who can start its agent.
pub(super) async fn summary(
    visit: &Visit,
    target: Target,
    name: &Option<Text>,
    operator: &Operator,
) -> Result<Markup> {
    let starters = match operator.effective_agent_id {
        Some(agent) => if_permitted(visit.reading.starters(agent, &first(HOLDERS)).await)?,
        None => None,
    };
    let people = Vec::from_iter(starters.iter().flat_map(|page| &page.items).map(|it| it.principal_id));
    let names = visit.names(&(operator, &people)).await?;
    let detail = html! {
        @match (operator.effective_agent_id, &starters) {
            (None, _) => "No agent operates here",
            (Some(agent), None) => { (names.of(agent)) " operates here" }
            (Some(agent), Some(_)) if people.is_empty() => { "Nobody can trigger " (names.of(agent)) }
            (Some(agent), Some(page)) => {
                (names.list(&people)) @if page.next_cursor.is_some() { ", and others," } " can trigger " strong { (names.of(agent)) }
            }
        }
    };
    let obstacle = operator.effective_agent_id.map(|agent| visit.obstacle_to(agent)).transpose()?.flatten();
    let detail = obstacle
        .map_or(detail, |obstacle| html! { "Its agent cannot work. " (obstacle_in_words(obstacle, &names)) });
    Ok(row_to(
        place::address(target),
        html! { strong { (shown(name)) } },
        detail,
        obstacle.map(obstacle_badge).unwrap_or_default(),
    ))
}

async fn everywhere(visit: &Visit) -> Result<Markup> {
    let if_none = match visit.sees_log() {
        true => "No grant covers the whole company. Owners need none: they can do everything.",
        false => "None that you can see.",
    };
    Ok(card("Grants on the whole company", place::grants(visit, Target::Instance, if_none).await?))
}

async fn personal(visit: &Visit) -> Result<Markup> {
    let page = visit.reading.i1(&visit.paging("personal", Order::Asc)).await?;
    let names = visit.names(&page).await?;
    let entry = |it: &I1Entry| {
        let detail = html! { "Paid by " (names.of(it.credential_holder_id)) " · triggered by " (names.list(&it.triggerers)) };
        row_to(super::agent::address(it.agent_id), html! { strong { (names.of(it.agent_id)) } }, detail, "")
    };
    let body = html! {
        p.quiet { "An agent on someone's own subscription may be triggered by that person alone." }
        (rows(page.items.iter().map(entry), if visit.sees_log() { "No agent runs on one." } else { "None that you can see." }))
        (visit.pager("personal", &page.next_cursor))
    };
    Ok(card("Personal subscriptions", body))
}

async fn groups(visit: &Visit) -> Result<Markup> {
    let page = visit.reading.groups(&visit.paging("groups", Order::Asc), &GroupFilter::default()).await?;
    let state = visit.reading.rules()?.state;
    let is_present = |member: &&Member| state.agents.get(member.user_id).is_some_and(|it| it.is_active());
    let entry = |group: &Group| {
        let present = state.access.group(group.id).map(|it| it.members(visit.now).filter(is_present).count());
        let members = words::count(present.unwrap_or_default(), "member");
        row_to(
            format!("/console/access/groups/{}", group.id),
            html! { strong { (shown(&group.name)) } },
            members,
            "",
        )
    };
    let form = visit.form("group");
    let body = html! {
        (rows(page.items.iter().map(entry), "There are no groups yet that you can see."))
        (visit.pager("groups", &page.next_cursor))
        @if visit.may(Command::CreateGroup(sample(json!({"name": "?"}))?))? { (form.drawer("New group", html! { (form.text("name", "Name").required()) }, primary("Create the group"))) }
    };
    Ok(card("Groups", body))
}
