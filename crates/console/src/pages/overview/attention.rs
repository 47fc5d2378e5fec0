//! What needs this person now.

use govledger_ledger::Attention;
use govledger_model::TransferFilter;

use crate::{
    fields::DAY_SECONDS,
    pages::{agent, agents, approvals, bulk, keys::Standing, prelude::*},
    passkeys::signing,
};

/// How many of each kind are listed.
pub(super) const FEW: usize = 4;
/// How long a person is told that an offer of theirs came to nothing, and among how many of their latest.
const FAILED_OFFER_SECONDS: u64 = 7 * DAY_SECONDS;
const LATEST_OFFERS: usize = 25;

pub(super) async fn list(visit: &Visit, attention: &Attention) -> Result<Markup> {
    let (pending, failed) = (visit.reading.requests_to_approve(FEW).await?, failed_offers(visit).await?);
    let orphans: Vec<_> = attention.orphans.iter().take(FEW).collect();
    let warned: Vec<_> = attention.warnings.values().map(|(_, first)| first).collect();
    let requesters = Vec::from_iter(pending.iter().map(|it| it.requested_by));
    let names =
        visit.names(&(requesters, &failed, &attention.offers, &attention.flags, &orphans, &warned)).await?;
    let more = |all: usize, address: &str, noun: &str| {
        (all > FEW)
            .then(|| row_to(address, html! { span.quiet { "And " (words::count(all - FEW, noun)) } }, "", ""))
    };

    let mut list = approvals::summaries(visit, &pending).await?;
    list.extend(more(visit.overview.map_or(0, |it| it.to_approve), "/console/approvals", "more request"));
    list.extend(attention.offers.iter().map(|offer| {
        let title = html! {
            (names.avatar(offer.agent_id))
            (names.of(offer.from_owner_id)) " hands " strong { (names.of(offer.agent_id)) } " over to you"
        };
        let detail = html! { @if offer.reason.is_some() { (shown(&offer.reason)) " · " } (visit.relative(offer.initiated_at)) };
        row_to(agent::address(offer.agent_id), title, detail, badge(Tone::Warn, "Handover"))
    }));
    list.extend((attention.offered > 1).then(|| {
        row_to(
            bulk::handovers::PATH,
            html! { "Answer all " (words::count(attention.offered, "handover")) " at once" },
            "",
            "",
        )
    }));
    for offer in &failed {
        let title = html! { (names.avatar(offer.agent_id)) "You still answer for " strong { (names.of(offer.agent_id)) } };
        let how = agent::how_it_failed(visit, offer, &names).await?;
        let detail = html! { (how) @if let Some(at) = offer.resolved_at { " · " (visit.relative(at)) } };
        list.push(row_to(
            agent::address(offer.agent_id),
            title,
            detail,
            badge(Tone::Plain, "Not handed over"),
        ));
    }
    list.extend(attention.flags.iter().map(|flag| {
        let title =
            html! { (names.avatar(flag.agent_id)) strong { (names.of(flag.agent_id)) } " is suspended" };
        row_to(
            agent::address(flag.agent_id),
            title,
            agent::flagged(visit, flag, &names),
            badge(Tone::Bad, "Flagged"),
        )
    }));
    list.extend(more(attention.flagged, "/console/agents?show=suspended", "more flagged agent"));
    list.extend(
        (attention.flagged > 1 && visit.is_owner() && visit.me.company.emergency_stop_at.is_none())
            .then(|| row_to(bulk::flags::PATH, "Lift several flags at once", "", "")),
    );
    list.extend(orphans.iter().map(|(owner, agents)| {
        let title = html! {
            (names.avatar(**owner))
            strong { (names.of(**owner)) } " has left, and still answers for " (words::count(**agents, "agent"))
        };
        let address = format!("/console/people/{owner}");
        row_to(address, title, "Someone else must take over", badge(Tone::Warn, "Unattended"))
    }));
    list.extend(more(attention.orphans.len(), "/console/people?status=disabled", "more such departure"));
    for (warning, (count, first)) in &attention.warnings {
        let (label, next_step) = agent::warning(*warning);
        list.extend(first.iter().map(|id| {
            let title = html! { (names.avatar(*id)) strong { (names.of(*id)) } };
            row_to(agent::address(*id), title, next_step, badge(Tone::Warn, label))
        }));
        list.extend((*count > FEW).then(|| {
            row(
                html! { span.quiet { "And " (words::number((count - FEW) as u64)) " more" } },
                "",
                badge(Tone::Warn, label),
            )
        }));
    }
    list.extend(waiting_keys(visit).await?);
    if visit.is_owner_or_admin() {
        list.extend(first_steps(visit, attention));
    }
    let (others, unusable) =
        visit.overview.map_or((0, 0), |it| (it.pending_approvals - it.to_approve, it.unusable_approvals));
    Ok(html! {
        (rows(list, "Nothing needs you right now."))
        @for (label, count) in [("Waiting for other people", others), ("On hold, or ended", unusable)] {
            @if count > 0 { p.links { a href="/console/approvals" { (label) ": " (words::count(count, "request")) } } }
        }
    })
}

/// The keys that wait for the reader's vouch. Those that do not work without it come first.
async fn waiting_keys(visit: &Visit) -> Result<Vec<Markup>> {
    let (state, mut waiting) = (visit.reading.rules()?.state, Vec::new());
    let is_present = |holder| state.agents.get(holder).is_some_and(|it| it.is_active());
    for record in state.keys.after(None) {
        let holder = record.key.principal_id;
        if (visit.is_owner() || visit.is(holder)) && is_present(holder) {
            let standing = Standing::of(visit, &state.key(record))?;
            // An owner without a key is not asked about keys that work.
            if standing.awaits(visit, holder)
                && (standing != Standing::Unvouched || signing::has_key(&visit.me))
            {
                waiting.push((holder, standing));
            }
        }
    }
    waiting.sort_by_key(|(_, standing)| *standing == Standing::Unvouched);
    let more_count = waiting.split_off(waiting.len().min(FEW)).len();
    let names = visit.names(&Vec::from_iter(waiting.iter().map(|(holder, _)| holder))).await?;
    let entry = |&(holder, standing): &(PrincipalId, Standing)| {
        let title = match visit.is(holder) {
            true => {
                html! { (names.avatar(holder)) strong { "A further key was added in your name. Is it yours?" } }
            }
            false => {
                html! { (names.avatar(holder)) "A key of " strong { (names.of(holder)) } " waits for your vouch" }
            }
        };
        row_to(format!("/console/people/{holder}"), title, standing.meaning(), badge(Tone::Warn, "Key"))
    };
    let more = (more_count > 0)
        .then(|| row(html! { span.quiet { "And " (words::count(more_count, "more key")) } }, "", ""));
    // Whoever is asked for their fingerprint must be able to find it.
    let own =
        visit.me.keys.iter().filter(|key| key.vouched_by.is_none() && !visit.is_owner()).take(1).map(|key| {
            let title = html! { strong { "An owner will ask for your key's fingerprint" } };
            row_to("/console/account", title, crate::ui::fingerprint(&key.fingerprint), "")
        });
    Ok(waiting.iter().map(entry).chain(more).chain(own).collect())
}

fn first_steps(visit: &Visit, attention: &Attention) -> impl Iterator<Item = Markup> {
    let title = |icon: Icon, words: &str| html! { span.avatar { (icon) } strong { (words) } };
    let can_step_up = visit.me.totp_enrolled || signing::has_key(&visit.me);
    let authenticator = (visit.settings.step_up_required && !can_step_up).then(|| {
        let why = "Changes of rights and risky approvals ask for one of them.";
        row_to(
            "/console/account",
            title(Icon::Access, "Set up your authenticator app, or a passkey"),
            why,
            "",
        )
    });
    let agent = (attention.models == 0 && visit.is_owner()).then(|| {
        row_to(
            agents::NEW_PATH,
            title(Icon::Agents, "Add your first AI agent"),
            "Say what it may do, and connect it.",
            "",
        )
    });
    authenticator.into_iter().chain(agent)
}

/// The person's offers that were declined, lapsed or were ended by others, while the agent is still theirs.
async fn failed_offers(visit: &Visit) -> Result<Vec<Transfer>> {
    let filter = TransferFilter { from_owner_id: Some(visit.me.principal.id), ..Default::default() };
    let paging = Paging { order: Some(Order::Desc), ..first(LATEST_OFFERS) };
    let (mut agents, mut failed) = (std::collections::BTreeSet::new(), Vec::new());
    for offer in visit.reading.transfers(&paging, &filter).await?.items {
        let is_recent = offer.resolved_at.is_some_and(|at| visit.now < at.plus_seconds(FAILED_OFFER_SECONDS));
        let is_latest = agents.insert(offer.agent_id);
        let is_theirs = |agent: &Agent| visit.is(agent.owner_id) && agent.status != Status::Deleted;
        if is_latest
            && is_recent
            && agent::has_failed(&offer)
            && !visit.is(offer.resolved_by)
            && failed.len() < FEW
        {
            let agent = crate::failure::if_permitted(visit.reading.agent(offer.agent_id).await)?;
            failed.extend(agent.filter(is_theirs).map(|_| offer));
        }
    }
    Ok(failed)
}
