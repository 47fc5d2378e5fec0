//! Granting access: first what it would do, and only then the grant.
//!
//! The query string describes the grant, so the form that confirms it grants what the page previewed.

use govledger_ledger::Language;
use serde_json::{Value, json};

use super::{place, prelude::*};
use crate::{failure::if_permitted, fields::flawed};

pub(super) const PATH: &str = "/console/access/grant";
const SUBJECTS: &[Among] = &[Among::People, Among::Groups, Among::Models, Among::Services];
/// How many of those who would gain are named.
const EFFECTS: usize = 20;

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let preview = match visit.query.has("who") && !visit.query.has("edit") {
        true => Some(preview(visit).await),
        false => None,
    };
    let (title, body) = match preview {
        Some(Ok(preview)) => ("Check this grant", preview),
        Some(Err(failure)) => ("Grant access", describe(visit, Some(&failure.0)).await?),
        None => ("Grant access", describe(visit, None).await?),
    };
    Ok(View::new(title, "Nothing changes until you confirm.", html! { div.narrow { (body) } }))
}

pub(crate) async fn act(visit: &Visit, fields: &Fields) -> Result<Command> {
    let mut body = described(visit).await?;
    body["resolve_i1"] = switch::resolution(fields);
    Ok(Command::CreateGrant(fields.body_with(&["reason"], body)?))
}

/// Whether the reader could grant anything at all there.
pub(super) fn may_grant(visit: &Visit, target: Target) -> Result<bool> {
    let (kind, subject) = (spell(target), visit.me.principal.id);
    let least = json!({
        "subject_kind": SubjectKind::User, "subject_id": subject, "level": Level::Read,
        "target_kind": kind.split(':').next(), "target_id": target.id(),
    });
    visit.may(Command::CreateGrant(reasoned(least)?))
}

/// A target as the value of the field `where`.
pub(super) fn spell(target: Target) -> String {
    match target {
        Target::Instance => TargetKind::Instance.to_string(),
        Target::Space(id) => format!("{}:{id}", TargetKind::Space),
        Target::Channel(id) => format!("{}:{id}", TargetKind::Channel),
    }
}

/// The grant's body, less its reason.
async fn described(visit: &Visit) -> Result<Value> {
    let query = &visit.query;
    let subject = visit.chosen(query, "who", SUBJECTS).await?.ok_or_else(|| flawed("who", Flaw::Required))?;
    let subject_kind = match if_permitted(visit.reading.agent(subject.into()).await)? {
        Some(principal) if principal.kind == Kind::Human => SubjectKind::User,
        Some(_) => SubjectKind::Agent,
        None => SubjectKind::Group,
    };
    let mut target = query.get("where").unwrap_or_default().splitn(2, ':');
    Ok(json!({
        "subject_kind": subject_kind,
        "subject_id": subject,
        "target_kind": target.next(),
        "target_id": target.next(),
        "level": query.get("level"),
        "capabilities": query.has("manage").then_some([GrantCapability::Manage]),
        "expires_at": query.day_end("expires_at")?,
    }))
}

async fn describe(visit: &Visit, problem: Option<&Problem>) -> Result<Markup> {
    let (subjects, all) = (visit.choices(SUBJECTS).await?, first(limits::PAGE_ITEMS));
    let spaces = visit.reading.spaces(&all).await?.items;
    let channels = visit.reading.channels(&all, &ChannelFilter::default()).await?.items;
    let is_everywhere = may_grant(visit, Target::Instance)?;
    let text = |name: &Option<Text>| name.as_ref().map_or_else(|| "(erased)".to_owned(), Text::to_string);
    let mut places: Vec<_> =
        spaces.iter().map(|space| (Target::Space(space.id), text(&space.name))).collect();
    places.extend(channels.iter().map(|channel| {
        let space =
            spaces.iter().find(|space| space.id == channel.space_id).map(|space| text(&space.name) + " › ");
        (Target::Channel(channel.id), space.unwrap_or_default() + &text(&channel.name))
    }));
    places.retain(|(target, _)| is_everywhere || may_grant(visit, *target).is_ok_and(|may| may));
    if places.is_empty() && !is_everywhere && !visit.query.has("where") {
        return Ok(
            html! { div.card { p { "Only an owner can grant access, or someone who has been allowed to in a place." } } },
        );
    }
    let mut places = Vec::from_iter(places.into_iter().map(|(target, name)| (spell(target), name)));
    places.sort_by_cached_key(|(_, name)| name.to_lowercase());
    // A place beyond the end of these lists is reached from its own page.
    let asked = visit
        .query
        .get("where")
        .filter(|asked| asked.contains(':') && places.iter().all(|(it, _)| it != asked));
    places.extend(asked.map(|asked| (asked.to_owned(), "The place that you came from".to_owned())));
    places.insert(0, (String::new(), "Choose a place".to_owned()));
    places.extend(is_everywhere.then(|| (spell(Target::Instance), "The whole company".to_owned())));
    let levels = [
        (Level::Read, "Read"),
        (Level::Write, "Read and write"),
        (Level::Trigger, "Read, write and trigger its agent"),
    ];
    let form = visit.query_form().flawed_by(problem);
    Ok(html! {
        form.card {
            (form.picker("who", "Who", &subjects, "Choose someone").required().standing_for("subject_id"))
            (form.select("where", "Where", places).required().hint("A grant on a space also covers its channels."))
            (form.select("level", "What they may do", levels).hint("An agent can at most write."))
            (form.checkbox("manage", "They may also grant access there, up to their own level", "yes"))
            (form.date("expires_at", "Last day (optional)"))
            @if let Some(problem) = problem { (refusal(problem)) }
            div.buttons { (primary("Preview")) }
        }
    })
}

async fn preview(visit: &Visit) -> Result<Markup> {
    let mut body = described(visit).await?;
    body["reason"] = "Preview".into();
    let grant: CreateGrant = Fields::default().body_with(&[], body)?;
    let preview = visit.reading.preview_grant(&grant, Language::English).await?;
    let (conflicts, target) =
        (&preview.invariant_violations, Target::new(grant.target_kind, grant.target_id));
    let named = &preview.effects[..preview.effects.len().min(EFFECTS)];
    let unnamed_count = preview.effect_count - named.len();
    let names = visit.names(&(&grant, named, conflicts)).await?;
    let effect = |effect: &Effect| {
        let before = effect
            .old_level
            .map_or_else(|| "Has no access so far".to_owned(), |old| format!("{} so far", words::level(old)));
        row(html! { strong { (names.of(effect.principal_id)) } }, before, place::level(effect.new_level))
    };
    let form = visit.form("grant");
    let controls = html! {
        (form.then(&place::address(target)))
        @if !conflicts.is_empty() {
            (form.hidden(switch::FIELD, switch::ids(conflicts)))
            div.notice.warn {
                p { strong { "This grant conflicts with a personal subscription." } }
                (switch::explain(conflicts, &names))
                p { "You can switch to company billing and grant in one step. The company then pays." }
            }
        }
        (form.reason())
    };
    let buttons = html! {
        (primary(if conflicts.is_empty() { "Grant" } else { "Switch and grant" }))
        a.button href=(visit.address_with("edit", Some("yes"))) { "Change the grant" }
    };
    Ok(html! {
        section.card {
            h2.request { (names.of(grant.subject_id)) " may " (grant.level) " in " (place::name(target, &names)) }
            p.quiet {
                @if grant.capabilities.is_some() { "They may also grant access there. " }
                @if let Some(at) = grant.expires_at { "It ends " (moment(at)) "." } @else { "It lasts until it is revoked." }
            }
            h3 { "Who gains" }
            (rows(named.iter().map(effect), "Nobody's level changes."))
            @if unnamed_count > 0 { p.quiet { "And " (words::number(unnamed_count as u64)) " more." } }
        }
        (card("Confirm", form.render(controls, buttons)))
    })
}
