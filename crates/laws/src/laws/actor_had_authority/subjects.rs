//! What no actor has authority for: to overwrite something by reusing its id, to claim that something live
//! has already ended, or to give rights to a principal that cannot hold them.

use govledger_model::{GrantCreated, Kind, Level, Status, SubjectKind, Target};

use crate::{
    Holds,
    actions::{AlreadyEnded, Creates, Precondition},
    case::Case,
    require,
    v1::{Ordered, is_live},
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let profile = &case.profile;
    let reuses_an_id = profile.creates.is_some_and(|new| is_id_in_use(case, new));
    require(!reuses_an_id, "it makes something under an id that is in use")?;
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
            is_present()
        }
        Precondition::CanJoinGroup(person) => {
            require(case.state.principals.is_active_person(person), "only an active person joins a group")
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

fn is_id_in_use(case: &Case<'_>, new: Creates) -> bool {
    let (state, event) = (case.state, case.event);
    match new {
        Creates::Principal => case.subject().is_ok(),
        Creates::Token => state.credentials.tokens.contains_key(&event.subject_as()),
        Creates::Transfer => state.principals.transfers.contains_key(&event.subject_as()),
        Creates::Space => state.access.has(Target::Space(event.subject_as())),
        Creates::Channel => state.access.has(Target::Channel(event.subject_as())),
        Creates::Grant => state.access.grants.contains_key(&event.subject_as()),
        Creates::Delegation => state.delegations.links.contains_key(&event.subject_as()),
        Creates::Approval => state.approvals.open.contains_key(&event.subject_as()),
        Creates::StandingApproval => state.approvals.standing.contains_key(&event.subject_as()),
        Creates::Run => state.runs.open.contains_key(&event.subject_as()),
        Creates::Capability => state.credentials.capabilities.contains_key(&event.subject_as()),
        Creates::Reservation => state.delegations.reservations.contains_key(&event.subject_as()),
    }
}
