//! `actor_had_authority`: a principal was active, with a live token and the needed role, grant or scope, when
//! its command began; root and the system did only what is theirs.
//!
//! An event that names a delegation chain takes its authority from the chain. This law accepts the claim, and
//! `within_delegation` checks the chain.

mod cascades;
mod credentials;
mod recalls;
mod subjects;
mod texts;
mod timers;
mod upgrades;
mod vocabulary;
mod work;

use govledger_model::{
    ActorKind, Fact, GrantCapability, GrantCreated, Kind, Level, PrincipalId, Rank, RunId, SubjectKind,
    Target, TaskChanged,
};

pub(crate) use self::{credentials::check_credential, subjects::claim_ids};
use crate::{
    Holds,
    actions::{Delegation, Who},
    case::Case,
    require,
    v1::Ordered,
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    vocabulary::check(case)?;
    texts::check(case)?;
    if case.caller.actor.kind == ActorKind::System {
        return timers::check(case);
    }
    match cascades::follows_from_main_event(case) {
        Some(follows) => require(follows, "it does not follow from the action of its command")?,
        None if case.caller.is_root() => {
            let root_may = case.profile.root_since.is_some_and(|since| since <= case.state.version);
            require(root_may, "root has no authority for this")?;
        }
        None => require(is_entitled(case)?, "the actor lacked the role, grant or scope for this")?,
    }
    subjects::check(case)?;
    case.profile.work.map_or(Ok(()), |step| work::check(case, step))?;
    credentials::check(case)?;
    recalls::check(case)
}

/// Whether the caller, a principal, is among those who may take the action.
fn is_entitled(case: &Case<'_>) -> Holds<bool> {
    let (caller, state, event) = (case.caller, case.state, case.event);
    let is_scoped =
        caller.is_owner_or_admin() || matches!(case.profile.delegation, Delegation::Scope(_, [_, ..]));
    let transfer = || state.principals.transfers.get(&event.subject_as());
    Ok(match case.profile.who {
        Who::Nobody => false,
        Who::Anyone | Who::NamedByAnotherLaw => true,
        Who::Owner => caller.is_owner(),
        Who::OwnerOrAdmin => caller.is_owner_or_admin(),
        Who::Scoped => is_scoped,
        Who::Model => caller.is_a(Kind::Model),

        Who::CreatorOf(new) => {
            let is_own_model =
                new.kind == Kind::Model && new.owner_id == caller.principal.and_then(|it| it.custodian);
            caller.is_owner_or_admin() || (is_scoped && (is_own_model || new.no_change))
        }
        Who::SubjectPersonOrScoped => {
            (caller.is(case.subject()?.id) && caller.is_a(Kind::Human)) || is_scoped
        }
        Who::SubjectCustodianOrScoped => caller.is(case.subject()?.custodian) || is_scoped,
        Who::SubjectAgent => caller.is(case.subject()?.id) && !caller.is_a(Kind::Human),
        Who::SubjectOnInteractiveToken => caller.is(case.subject()?.id) && caller.is_interactive(),
        Who::OnInteractiveToken => caller.is_interactive(),
        Who::KeyHolderOrOwner(holder) => (caller.is(holder) || caller.is_owner()) && caller.is_interactive(),
        Who::MinterFor(holder) => {
            let holder = case.principal(holder)?;
            let is_own_model = holder.kind == Kind::Model && caller.is(holder.creator);
            caller.is(holder.id) || caller.is_owner_or_admin() || (is_own_model && is_scoped)
        }
        Who::TokenHolderOrSuperior => {
            let holder = state.credentials.copies.holder_of(event.subject_as());
            may_revoke_tokens_of(case, holder.ok_or("the token was never issued")?)?
        }
        Who::SubjectOrSuperior => may_revoke_tokens_of(case, event.subject_as())?,

        Who::CustodianOf(agent) => caller.is(case.principal(agent)?.custodian),
        // A transfer that is not open is reported by `always_owned`.
        Who::TransferRecipient => transfer().is_none_or(|transfer| caller.is(transfer.terms.to_owner_id)),
        Who::TransferInitiator => transfer().is_none_or(|transfer| caller.is(transfer.initiator)),

        Who::OwnerOrManagerOf(space) => caller.is_owner() || manages(case, Target::Space(space)),
        Who::GrantorOf(grant) => may_grant(case, grant),
        Who::GrantorOfSubject { no_change } => {
            state.access.grants.get(&event.subject_as()).map_or(no_change, |grant| may_grant(case, grant))
        }
        Who::ChainHolderOrAdmin { no_change } => match state.delegations.links.get(&event.subject_as()) {
            Some(link) => caller.is_owner_or_admin() || link.holders.iter().any(|holder| caller.is(*holder)),
            None => no_change,
        },

        Who::TriggererOrScoped(task) => is_scoped || may_trigger(case, task),
        Who::AgentOfRun(run) => caller.is(agent_of(case, run)?),
        Who::AgentOfSubjectRunOrScoped => caller.is(agent_of(case, event.subject_as())?) || is_scoped,
        Who::CapabilityAgentOrAdmin(issued) => {
            agent_of(case, issued.run_id)? == issued.agent_id
                && (caller.is(issued.agent_id) || caller.is_owner_or_admin())
        }
        Who::AgentOrAdmin(agent) => caller.is(agent) || caller.is_owner_or_admin(),
        Who::ToolCallerOrScoped => matches!(case.main_event.fact, Fact::ToolCall(_)) || is_scoped,
    })
}

fn may_revoke_tokens_of(case: &Case<'_>, holder: PrincipalId) -> Holds<bool> {
    let (caller, holder) = (case.caller, case.principal(holder)?);
    Ok(caller.is(holder.id)
        || caller.is_owner()
        || (caller.is_owner_or_admin() && holder.rank != Rank::Owner))
}

fn agent_of(case: &Case<'_>, run: RunId) -> Holds<PrincipalId> {
    case.state.runs.open.get(&run).map(|run| run.agent).ok_or("its run is not open")
}

fn grants_on<'a>(case: &Case<'a>, target: Target) -> impl Iterator<Item = &'a GrantCreated> {
    case.state.access.effective_grants(case.caller.actor.id.unwrap_or_default(), target, case.now)
}

fn manages(case: &Case<'_>, target: Target) -> bool {
    target != Target::Instance
        && grants_on(case, target).any(|it| it.capabilities.contains(&GrantCapability::Manage))
}

/// An owner may create or revoke any grant. A manager may do so for people and groups, up to their own level.
fn may_grant(case: &Case<'_>, grant: &GrantCreated) -> bool {
    let target = Target::new(grant.target_kind, grant.target_id);
    case.caller.is_owner()
        || (grant.subject_kind != SubjectKind::Agent
            && manages(case, target)
            && grants_on(case, target).any(|own| own.level.order() >= grant.level.order()))
}

fn may_trigger(case: &Case<'_>, task: &TaskChanged) -> bool {
    task.channel_id.map(Target::Channel).is_some_and(|channel| {
        case.state.access.operator_of(channel) == task.agent_id
            && grants_on(case, channel).any(|grant| grant.level == Level::Trigger)
    })
}
