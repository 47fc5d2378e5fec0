//! Invariants, checked the slow and obvious way: by looking at everything, and through no index.

use std::collections::BTreeSet;

use govledger_model::*;
use govledger_projections::{Principal, State};

pub(super) fn assert_i1(state: &State) {
    let is_active = |principal: &&Principal| principal.status == Status::Active;
    for agent in state.agents.after(None).filter(is_active) {
        let Billing::Personal { holder } = agent.billing else { continue };
        let people = state.agents.after(None).filter(is_active).filter(|it| it.kind == Kind::Human);
        let triggerers = people.filter(|person| can_trigger(state, person, agent.id)).map(|person| person.id);
        assert_eq!(BTreeSet::from_iter(triggerers), BTreeSet::from([holder]), "I1 at event {}", state.seq);
    }
}

fn can_trigger(state: &State, person: &Principal, agent: PrincipalId) -> bool {
    let (access, now) = (&state.access, state.at);
    let names_them = |grant: &Grant| {
        let mut members =
            access.group(grant.subject_id.into()).into_iter().flat_map(|group| group.members(Timestamp::MIN));
        grant.subject_id == person.id.0
            || members.any(|it| it.user_id == person.id && now.is_before(it.expires_at))
    };
    let operates_space = |id| access.space(id).is_some_and(|space| space.operator.agent_id == Some(agent));
    let operates = |channel: &Channel| match channel.operator.mode {
        OperatorMode::Inherit => operates_space(channel.space_id),
        _ => channel.operator.agent_id == Some(agent),
    };
    let reaches_the_agent = |grant: &Grant| match grant.target() {
        Target::Instance => true,
        Target::Space(id) => {
            operates_space(id) || access.channels_after(None).any(|it| it.space_id == id && operates(it))
        }
        Target::Channel(id) => access.channel(id).is_some_and(operates),
    };
    let mut live =
        access.grants_after(None).filter(|it| it.status == Validity::Active && now.is_before(it.expires_at));
    person.rank == Rank::Owner
        || live.any(|it| it.level == Level::Trigger && names_them(it) && reaches_the_agent(it))
}

pub(super) fn assert_every_agent_is_owned(state: &State) {
    for agent in state.agents.after(None).filter(|principal| principal.kind != Kind::Human) {
        let owner = agent.owner_id.and_then(|id| state.agents.get(id));
        assert_eq!(
            owner.map(|owner| owner.kind),
            Some(Kind::Human),
            "the owner of {} at event {}",
            agent.id,
            state.seq
        );
        let history = state.ownership.history(agent.id);
        assert!(history.windows(2).all(|pair| pair[0].until == Some(pair[1].from)), "{history:?}");
        assert_eq!(
            history.last().map(|last| (Some(last.owner_id), last.until)),
            Some((agent.owner_id, None))
        );
    }
}

/// Besides its own event, a paused call records its approval, and a wrong code is counted.
pub(super) fn assert_refusal_changed_nothing(
    before: &State,
    after: &State,
    events: &[Event],
    refusal: &Refusal,
) {
    let mut expected = before.clone();
    let (refused, others) = events.split_last().unwrap();
    assert_eq!(refused.decision(), Decision::Deny);
    match (refusal, others) {
        (Refusal::ApprovalRequired(id, _), [asked]) => {
            assert_eq!((asked.action(), asked.subject), (Action::ApprovalRequest, Some(id.0)));
            govledger_projections::apply_command(&mut expected, others);
        }
        (Refusal::StepUpFailed, []) => {
            let (old, new) = (&before.authenticators, &after.authenticators);
            assert!(old.people().chain(new.people()).all(|person| old.of(person).eq(new.of(person))));
            expected.authenticators = new.clone();
        }
        _ => assert_eq!(others, []),
    }
    // A rejection, or a settlement, is forgotten at the first event after it has ceased to matter.
    assert!(
        before
            .agents
            .after(None)
            .all(|it| before.reservations.count_of(it.id) == after.reservations.count_of(it.id))
    );
    expected.reservations = after.reservations.clone();
    assert!(expected.approvals.open().eq(after.approvals.open()));
    assert!(expected.standing_approvals.after(None).eq(after.standing_approvals.after(None)));
    (expected.seq, expected.at, expected.approvals) = (after.seq, after.at, after.approvals.clone());
    assert!(expected == *after, "the refusal at event {} changed the state", after.seq);
}
