//! Invariant I1: the people who can trigger an active personal agent are exactly its credential holder.
//!
//! It is checked on the result of every command that changes rights. Only the agents that the command's events
//! can have affected are looked at, and for each only the grants where it operates, so unrelated grants cost nothing.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    Event, Grant, I1Conflict, I1Conflicts, Kind, Level, PrincipalId, Rank, Target, Timestamp, limits,
};
use govledger_projections::{Principal, RightsChange, State, rights_change};

/// Whether these events cannot have a bearing on I1.
pub(crate) fn is_untouched_by(events: &[Event]) -> bool {
    events.iter().all(|event| matches!(rights_change(event), RightsChange::None))
}

/// The agents for which I1 fails in the state that these events have led to.
pub(crate) fn conflicts(state: &State, events: &[Event], now: Timestamp) -> I1Conflicts {
    let mut conflicts = I1Conflicts::default();
    if state.agents.personal().next().is_none() {
        return conflicts;
    }
    let suspects: BTreeSet<_> = events.iter().flat_map(|event| affected(state, event)).collect();
    let is_switch = events.iter().any(|event| switched_to_personal(event).is_some());
    // Many agents are reached through the same few grants, each of which may name thousands.
    let mut extra_people = BTreeMap::new();
    for agent in suspects.into_iter().filter_map(|id| state.agents.get(id)) {
        let Some(holder) = agent.billing.holder() else { continue };
        let targets = state.trigger_targets(agent.id);
        let others = || state.triggerers_on(&targets, now).filter(|person| *person != holder);
        let holder_is_owner = state.agents.get(holder).is_some_and(Principal::is_owner);
        let fails = if agent.is_active() {
            !holder_is_owner || others().next().is_some()
        } else {
            is_switch && !holder_is_owner
        };
        conflicts.count += usize::from(fails);
        if fails && conflicts.listed.len() < limits::LISTED_ITEMS {
            let (first, count) = extra_people.entry((holder, targets.clone())).or_insert_with(|| {
                let all = BTreeSet::from_iter(others());
                (Vec::from_iter(all.iter().copied().take(limits::CONFLICT_PEOPLE)), all.len())
            });
            conflicts.listed.push(I1Conflict {
                agent_id: agent.id,
                credential_holder_id: holder,
                principal_ids: first.clone(),
                principal_count: Some(*count).filter(|count| *count > first.len()),
                organization_ready: agent.is_organization_ready(),
            });
        }
    }
    conflicts
}

/// The agents whose triggerers or holder an event may have changed for the worse.
fn affected(state: &State, event: &Event) -> Vec<PrincipalId> {
    let triggers = |grant: &&Grant| grant.level == Level::Trigger;
    let is_person =
        || state.agents.get(event.subject_as()).is_some_and(|subject| subject.kind == Kind::Human);
    match rights_change(event) {
        RightsChange::GrantMade => {
            let grant = state.access.grant(event.subject_as()).filter(triggers);
            grant.map(|grant| operators(state, grant.target())).unwrap_or_default()
        }
        RightsChange::MemberAdded(_) => {
            let grants = state.access.grants_of(event.subject_as()).filter(triggers);
            grants.flat_map(|grant| operators(state, grant.target())).collect()
        }
        RightsChange::OperatorSet(target) => operators(state, target),
        RightsChange::PrincipalCreated(Rank::Owner) | RightsChange::OwnerMade => {
            operators(state, Target::Instance)
        }
        RightsChange::PrincipalUpdated { rank_or_status: true } if is_person() => {
            operators(state, Target::Instance)
        }
        RightsChange::PrincipalUpdated { rank_or_status: true } => vec![event.subject_as()],
        RightsChange::BillingSet(_) => switched_to_personal(event).unwrap_or_default(),
        RightsChange::None
        | RightsChange::PrincipalCreated(Rank::Member | Rank::Admin)
        | RightsChange::PrincipalUpdated { rank_or_status: false }
        | RightsChange::PrincipalLeft
        | RightsChange::TargetCreated(_)
        | RightsChange::MemberRemoved(_)
        | RightsChange::GrantEnded
        | RightsChange::DelegationChanged => Vec::new(),
    }
}

fn switched_to_personal(event: &Event) -> Option<Vec<PrincipalId>> {
    let RightsChange::BillingSet(set) = rights_change(event) else { return None };
    let agents = event.subject.map(PrincipalId).into_iter().chain(set.agent_ids.iter().copied());
    set.credential_holder_id.map(|_| agents.collect())
}

/// The agents that `trigger` on a target reaches. On the instance that is every one, and only the personal
/// ones matter.
fn operators(state: &State, target: Target) -> Vec<PrincipalId> {
    let access = &state.access;
    match target {
        Target::Instance => state.agents.personal().map(|agent| agent.id).collect(),
        Target::Space(id) => {
            let channels = access.channels_of(id).map(|channel| &channel.operator);
            channels
                .chain(access.space(id).map(|space| &space.operator))
                .filter_map(|it| it.effective_agent_id)
                .collect()
        }
        Target::Channel(id) => {
            Vec::from_iter(access.channel(id).and_then(|it| it.operator.effective_agent_id))
        }
    }
}
