//! What no actor has authority for: to give out an id twice, to claim that something live has already ended, to
//! pass a bound, or to give rights to a principal that cannot hold them, or has them already.

use govledger_model::{
    Event, FieldDigests, GrantCreated, Kind, Level, Rank, Refused, Status, SubjectKind, Target, TextField,
};
use uuid::Uuid;

use crate::{
    Holds,
    actions::{AlreadyEnded, Precondition},
    case::Case,
    require,
    state::Ids,
    v1::{Ordered, are_in_bounds, is_live},
    version::Version,
};

/// Takes the event's own id and those that it gives out. No id ever names two things, of whatever kinds.
pub(crate) fn claim_ids(ids: &mut Ids, event: &Event, given_out: [Option<Uuid>; 2]) -> Holds {
    let are_new = given_out.into_iter().flatten().all(|id| ids.insert(id));
    require(are_new, "it makes something under an id that is in use")?;
    require(ids.insert(event.id.into()), "its own id is in use")
}

pub(super) fn check(case: &Case<'_>) -> Holds {
    let profile = &case.profile;
    let is_false_claim = profile.already_ended.is_some_and(|ended| is_still_live(case, ended));
    require(!is_false_claim, "it says that nothing was left to end, and that is false")?;
    profile.precondition.map_or(Ok(()), |precondition| check_precondition(case, precondition))
}

fn check_precondition(case: &Case<'_>, precondition: Precondition<'_>) -> Holds {
    let is_present = || require(case.subject()?.status != Status::Deleted, "the principal was deleted");
    match precondition {
        Precondition::SubjectNotDeleted => is_present(),
        Precondition::Updatable(change) => {
            require(change.status != Some(Status::Deleted), "only `agent.delete` deletes")?;
            check_adapter(case.subject()?.kind, &change.digests)?;
            is_present()
        }
        Precondition::ValidPrincipal(new) if new.no_change => {
            let old = case.subject()?;
            require(
                (old.kind, old.rank, old.custodian) == (new.kind, new.rank, new.owner_id),
                "it misstates the principal that existed",
            )
        }
        Precondition::ValidPrincipal(new) => check_adapter(new.kind, &new.digests),
        Precondition::CanBecomeOwner(old_rank) => {
            let person = case.subject()?;
            require(person.is_active_person(), "only an active person is added as an owner")?;
            require(person.rank != Rank::Owner, "the person was an owner already")?;
            require(person.rank == old_rank, "it misstates the rank before")
        }
        Precondition::ValidSettings { settings, no_change } => {
            require(are_in_bounds(settings), "a setting is out of its bounds")?;
            let is_new_currency =
                case.state.version == Version::Two && settings.currency != case.state.settings.currency;
            require(
                !is_new_currency || !has_amounts(case),
                "it changes the currency while amounts are in force",
            )?;
            require(
                !no_change || *settings == case.state.settings,
                "it says that nothing changed, and states other settings",
            )
        }
        Precondition::ValidRefusal { is_aggregate, refused } => check_counts(case, is_aggregate, refused),
        Precondition::CanJoinGroup(person) => {
            let (access, group) = (&case.state.access, case.event.subject_as());
            require(access.group_ids.contains(&group), "the group does not exist")?;
            require(case.state.principals.is_active_person(person), "only an active person joins a group")?;
            require(!access.is_member(group, person, case.now), "the person was in the group already")
        }
        Precondition::CanOperate(agent) => {
            let operator = case.principal(agent)?;
            let is_fit = operator.kind != Kind::Human && operator.status != Status::Deleted;
            require(is_fit, "the operator is a person, or was deleted")
        }
        Precondition::ValidGrant(grant) => check_grant(case, grant),
        Precondition::Active(id) => {
            require(case.principal(id)?.is_active(), "it empowers a principal that is not active")
        }
    }
}

fn check_adapter(kind: Kind, digests: &FieldDigests) -> Holds {
    let has_adapter =
        [TextField::AdapterType, TextField::AdapterConfig].iter().any(|it| digests.contains_key(it));
    require(kind == Kind::Model || !has_adapter, "only a model has an adapter")
}

fn check_counts(case: &Case<'_>, is_aggregate: bool, refused: &Refused) -> Holds {
    let actor = case.caller.actor;
    require(is_aggregate != refused.counts.is_empty(), "exactly a `refusal.aggregate` counts refusals")?;
    require(
        !is_aggregate || actor.token_id.is_none(),
        "only the ledger counts refusals, so no token asks for that",
    )?;
    let are_own = refused.counts.iter().all(|it| it.principal_id.is_none() || it.principal_id == actor.id);
    require(are_own, "it counts the refusals of another")
}

fn check_grant(case: &Case<'_>, grant: &GrantCreated) -> Holds {
    require(
        case.state.access.has(Target::new(grant.target_kind, grant.target_id)),
        "its target does not exist",
    )?;
    let is_agent = case.principal(grant.subject_id.into()).is_ok_and(|subject| subject.kind != Kind::Human);
    require(is_agent == (grant.subject_kind == SubjectKind::Agent), "its subject is of another kind")?;
    let is_at_most_write = grant.level.order() <= Level::Write.order() && grant.capabilities.is_empty();
    require(!is_agent || is_at_most_write, "an agent gets `write` at most")
}

/// A revocation with `no_change` ends nothing. If its subject is still live, a reader of the log would
/// believe that a right had ended which can in fact still be used.
fn is_still_live(case: &Case<'_>, ended: AlreadyEnded) -> bool {
    let (state, event, now) = (case.state, case.event, case.now);
    match ended {
        AlreadyEnded::Principal => case.subject().is_ok_and(|leaving| leaving.is_active()),
        AlreadyEnded::Token => {
            state.credentials.token(event.subject_as()).is_some_and(|token| now < token.expires_at)
        }
        AlreadyEnded::Authenticator => state.authenticators.of(event.subject_as()).next().is_some(),
        AlreadyEnded::Grant => {
            state.access.grants.get(&event.subject_as()).is_some_and(|grant| is_live(now, grant.expires_at))
        }
        AlreadyEnded::Membership(person) => {
            state.principals.is_active_person(person)
                && state.access.is_member(event.subject_as(), person, now)
        }
        AlreadyEnded::Delegation => {
            let link = state.delegations.links.get(&event.subject_as());
            link.is_some_and(|link| is_live(now, link.terms.expires_at))
        }
        AlreadyEnded::StandingApproval => {
            state.approvals.standing.get(&event.subject_as()).is_some_and(|it| now < it.terms.expires_at)
        }
    }
}

/// Whether a rule, a delegation or an approval holds an amount, which another currency would give another worth.
fn has_amounts(case: &Case<'_>) -> bool {
    let (state, now) = (case.state, case.now);
    state
        .rulebook
        .all()
        .any(|it| it.terms.approval_above.is_some() || it.limits().iter().any(|it| it.amount.is_some()))
        || state
            .delegations
            .links
            .values()
            .any(|it| it.terms.budget.is_some() && is_live(now, it.terms.expires_at))
        || state
            .approvals
            .standing
            .values()
            .any(|it| it.terms.max_amount.is_some() && now < it.terms.expires_at)
        || state.approvals.open.values().any(|it| it.terms.amount.is_some() && now < it.terms.expires_at)
}
