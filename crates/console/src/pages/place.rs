//! One space or channel: who has which level there and why, its grants, and its operator.

use govledger_ledger::Obstacle;
use serde_json::json;

use super::{access, grant, prelude::*};
use crate::failure::if_permitted;

const OPERATORS: &[Among] = &[Among::Models];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let target = target(visit)?;
    let (name, version, operator, space) = match target {
        Target::Channel(id) => {
            visit.reading.channel(id).await.map(|it| (it.name, it.version, it.operator, Some(it.space_id)))?
        }
        _ => visit.reading.space(visit.id()?).await.map(|it| (it.name, it.version, it.operator, None))?,
    };
    let names = visit.names(&(&operator, space)).await?;
    let (who, operated) =
        (who(visit, target).await?, operated(visit, target, version, &operator, &names).await?);
    let grants = grants(
        visit,
        target,
        if visit.sees_log() { "None was made on this place itself." } else { "None that you can see." },
    )
    .await?;
    let channels = if let Target::Space(id) = target {
        channels(visit, id).await?
    } else {
        html! {}
    };
    let lead = html! {
        span { @if let Some(space) = space { "A channel in " a href=(address(Target::Space(space))) { (names.of(space)) } } @else { "A space" } }
        @if grant::may_grant(visit, target)? {
            a.button.primary href={ (grant::PATH) "?where=" (grant::spell(target)) } { "Grant access" }
        }
    };
    let body = html! { div.columns { div { (who) (card("Grants made here", grants)) } div { (operated) (channels) } } };
    Ok(View::of(&name, lead, body))
}

/// The command of a form in the table of [`grants`].
pub(super) fn revocation(fields: &Fields) -> Result<Command> {
    Ok(Command::RevokeGrant(fields.required("item")?, fields.body(&["reason"])?))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    Ok(match (fields.action(), target(visit)?) {
        ("revoke", _) => revocation(fields)?,
        ("channel", Target::Space(id)) => Command::CreateChannel(id, fields.body(&["name"])?),
        ("operator", target) => {
            let agent = visit.chosen(fields, "agent_id", OPERATORS).await?;
            let mode = agent
                .map_or(fields.optional("otherwise")?.unwrap_or(OperatorMode::None), |_| OperatorMode::Agent);
            let more = json!({"mode": mode, "agent_id": agent, "resolve_i1": switch::resolution(fields)});
            match (target, fields.body_with(&["reason"], more)?) {
                (Target::Channel(id), body) => Command::SetChannelOperator(id, body),
                (_, body) => Command::SetSpaceOperator(visit.id()?, body),
            }
        }
        _ => return no_such_form(),
    })
}

pub(super) fn address(target: Target) -> String {
    match target {
        Target::Instance => "/console/access".to_owned(),
        Target::Space(id) => format!("/console/access/spaces/{id}"),
        Target::Channel(id) => format!("/console/access/channels/{id}"),
    }
}

pub(super) fn name(target: Target, names: &Names) -> Markup {
    target.id().map_or_else(|| html! { "the whole company" }, |id| names.of(id))
}

pub(super) async fn holders(visit: &Visit, target: Target, paging: &Paging) -> Result<Page<Access>> {
    Ok(match target {
        Target::Space(id) => visit.reading.space_access(id, paging).await?,
        Target::Channel(id) => visit.reading.channel_access(id, paging).await?,
        Target::Instance => return Err(Refusal::NotFound.into()),
    })
}

/// The live grants on exactly this target, each with the form `revoke`.
pub(super) async fn grants(visit: &Visit, target: Target, if_none: &str) -> Result<Markup> {
    let filter = GrantFilter {
        target_kind: (target == Target::Instance).then_some(TargetKind::Instance),
        target_id: target.id(),
        status: Some(Validity::Active),
        ..Default::default()
    };
    let page = visit.reading.grants(&visit.paging("grants", Order::Desc), &filter).await?;
    let names = visit.names(&page).await?;
    let entry = |grant: &Grant| {
        let form = visit.form_for("revoke", grant.id);
        // A suspended agent keeps its access, which is not what stops it.
        let obstacle =
            visit.obstacle_to(grant.subject_id.into())?.filter(|it| !matches!(it, Obstacle::Suspended(_)));
        let title = html! { strong { (names.of(grant.subject_id)) } @if grant.subject_kind == SubjectKind::Group { " (group)" } };
        let detail = html! {
            "Granted by " (names.actor(grant.created_by)) " " (visit.relative(grant.created_at))
            @if grant.reason.is_some() { ": " q { (shown(&grant.reason)) } }
            @if let Some(at) = grant.expires_at { " · ends " (visit.relative(at)) }
            @if let Some(obstacle) = obstacle { div.obstacle { (obstacle_in_words(obstacle, &names)) } }
        };
        let aside = html! { @if !grant.capabilities.is_empty() { (badge(Tone::Plain, "Can grant")) } (level(grant.level)) };
        let losers = if grant.subject_kind == SubjectKind::Group { "Its members lose" } else { "They lose" };
        let controls =
            html! { p { (losers) " this access, unless another grant gives it." } (form.reason()) };
        Ok(html! {
            (row(title, detail, obstacle.map_or(aside, obstacle_badge)))
            @if visit.may(Command::RevokeGrant(grant.id, because()?))? { (form.drawer("Revoke", controls, danger("Revoke this grant"))) }
        })
    };
    let entries: Vec<_> = page.items.iter().map(entry).collect::<Result<_>>()?;
    Ok(visit.list("grants", entries, &page.next_cursor, if_none))
}

pub(super) fn level(level: Level) -> Markup {
    badge(if level == Level::Trigger { Tone::Good } else { Tone::Plain }, words::level(level))
}

fn target(visit: &Visit) -> Result<Target> {
    Ok(if visit.path.contains("/channels/") {
        Target::Channel(visit.id()?)
    } else {
        Target::Space(visit.id()?)
    })
}

async fn who(visit: &Visit, target: Target) -> Result<Markup> {
    let (page, mut origins) = (holders(visit, target, &visit.paging("who", Order::Asc)).await?, Vec::new());
    for source in page.items.iter().flat_map(|it| &it.sources).filter(|it| it.kind == SourceKind::Inherited) {
        if let Some(id) = source.grant_id {
            origins.extend(if_permitted(visit.reading.grant(id).await)?.map(|grant| (id, grant.target())));
        }
    }
    let names = visit.names(&(&page, &origins)).await?;
    let why = |source: &Source| {
        let origin = origins.iter().find(|(id, _)| Some(*id) == source.grant_id).map(|(_, origin)| *origin);
        html! {
            @match (source.kind, source.group_id) {
                (SourceKind::Owner, _) => "Owns the company",
                (_, Some(group)) => { "Is in the group " (names.of(group)) ", which has a grant" }
                (_, None) => "Has a grant",
            }
            @match (source.kind, origin) {
                (SourceKind::Owner, _) => {}
                (SourceKind::Inherited, Some(origin)) => { " on " a href=(address(origin)) { (name(origin, &names)) } }
                (SourceKind::Inherited, None) => " higher up",
                _ => " here",
            }
        }
    };
    let entry = |it: &Access| {
        let reasons = html! { @for source in &it.sources { div { (why(source)) } } };
        row(
            html! { (names.avatar(it.principal_id)) strong { (names.link(it.principal_id)) } },
            reasons,
            level(it.level),
        )
    };
    let body = visit.list("who", page.items.iter().map(entry), &page.next_cursor, "Nobody has access.");
    Ok(card("Who has access, and why", body))
}

async fn operated(
    visit: &Visit,
    target: Target,
    version: u64,
    operator: &Operator,
    names: &Names,
) -> Result<Markup> {
    let none = reasoned(json!({"mode": OperatorMode::None}))?;
    let may_change = visit.may(match target {
        Target::Channel(id) => Command::SetChannelOperator(id, none),
        _ => Command::SetSpaceOperator(visit.id()?, none),
    })?;
    let agents = if may_change { Some(visit.choices(OPERATORS).await?) } else { None };
    let current = operator.agent_id.map(|id| id.to_string());
    let without_own = Some(operator.mode).filter(|mode| *mode != OperatorMode::Agent);
    let present = Fields::default().with("agent_id", current.as_deref());
    let form = visit
        .form("operator")
        .starting_with(present.with("otherwise", without_own.map(|mode| mode.as_str())));
    let obstacle = operator.effective_agent_id.map(|agent| visit.obstacle_to(agent)).transpose()?.flatten();
    let otherwise =
        [(OperatorMode::Inherit, "The agent of its space"), (OperatorMode::None, "No agent at all")];
    let body = html! {
        p {
            @if let Some(agent) = operator.effective_agent_id {
                strong { (names.link(agent)) } @if operator.mode == OperatorMode::Inherit { ", as in the rest of its space" }
            } @else {
                span.quiet { "No agent operates here." }
            }
        }
        @if let Some(obstacle) = obstacle { p.notice.warn { "It cannot work. " (obstacle_in_words(obstacle, names)) } }
        @if let Some(agents) = &agents {
            (form.drawer("Change the operator", html! {
                (form.version(version))
                (form.picker("agent_id", "Agent", agents, "None of its own"))
                @if matches!(target, Target::Channel(_)) { (form.select("otherwise", "If it has none of its own", otherwise)) }
                (form.reason())
                (form.offer_switch())
            }, primary("Change it")))
        }
    };
    Ok(card("Operator", body))
}

async fn channels(visit: &Visit, space: SpaceId) -> Result<Markup> {
    let filter = ChannelFilter { space_id: Some(space) };
    let (page, mut list) =
        (visit.reading.channels(&visit.paging("channels", Order::Asc), &filter).await?, Vec::new());
    for channel in &page.items {
        list.push(
            access::summary(visit, Target::Channel(channel.id), &channel.name, &channel.operator).await?,
        );
    }
    let form = visit.form("channel");
    let body = html! {
        (visit.list("channels", list, &page.next_cursor, "This space has none."))
        @if visit.may(Command::CreateChannel(space, sample(json!({"name": "?"}))?))? {
            (form.drawer("New channel", html! { (form.text("name", "Name").required()) }, primary("Create the channel")))
        }
    };
    Ok(card("Channels", body))
}
