//! When a principal is disabled, deleted or deprovisioned.

use govledger_model::{
    AgentDeprovisioned, Cause, Deprovision, Ended, Fact, Forbidden, Kind, NoData, PrincipalId, Rank, Refusal,
    Scope, StandingApproval, Status, TransferEnded, Validity,
};
use govledger_projections::Principal;

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{billing, ownership, principals, tokens};
use crate::{Caller, Ruled, require, topics::minted::Minted};

/// Deletes a principal, and leaves a tombstone. Deleting an owner is reserved.
pub(crate) fn delete(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    let target = by.agent(id)?;
    if target.rank == Rank::Owner {
        by.require_reserved()?;
    }
    by.require_owner_or_admin()?;
    draft.match_version(target.version)?;
    principals::require_present(target)?;
    require_another_owner(by, target)?;
    Minted::AsNonOwner.require_an_owners_token(by, id)?;
    record_cascades(by, draft, target, None, Minted::AsNonOwner);
    if let Some(transfer) = by.state.ownership.transfer_of(id) {
        draft.record(
            transfer.id,
            Fact::TransferCancel(TransferEnded { agent_id: id, cause: Some(Cause::Departure) }),
        );
    }
    draft.record(id, Fact::AgentDelete(NoData {}));
    Ok(Reply::Departed(id, None))
}

/// Records that a person has left. That is a fact, so no invariant refuses it, and it may leave a vacancy.
pub(crate) fn deprovision(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    id: PrincipalId,
    body: &Deprovision,
) -> Ruled {
    let find = |id| by.agent_or_any_for_root(id);
    let (person, successor) = (find(id)?, body.successor_id.map(find).transpose()?);
    let delegation_chain = match person.rank {
        _ if by.is_root() || (by.is(id) && person.kind == Kind::Human) => Vec::new(),
        Rank::Owner => by.require_reserved().map(|()| Vec::new())?,
        Rank::Admin | Rank::Member => by.require_scope(Scope::AgentDeprovision)?,
    };
    let ending = match body.revoke_minted {
        Some(true) => Minted::All,
        Some(false) if !Minted::AsNonOwner.is_empty(by, id) => Minted::Nothing,
        Some(false) | None => Minted::AsNonOwner,
    };
    // Whoever leaves must not be able to keep a way back in, or have a colleague keep it for them.
    require(
        ending != Minted::Nothing || by.is_root() || (by.is_owner() && !by.is(id)),
        Forbidden::OwnerOnly,
    )?;
    if ending == Minted::All && !by.is_root() && ending.reaches_an_owner(by, id) {
        by.require_owner()?;
    }
    draft.match_version(person.version)?;
    let is_fit = successor.is_none_or(|successor| successor.is_active_person() && successor.id != id);
    require(is_fit, Refusal::Conflict("The successor must be another active person."))?;

    record_cascades(by, draft, person, successor, ending);
    let is_theirs =
        |it: &&StandingApproval| it.status == Validity::Active && (it.created_by == id || it.agent_id == id);
    for standing in by.state.standing_approvals.after(None).filter(is_theirs) {
        draft.record(standing.id, Fact::StandingApprovalRevoke(Ended::by(Cause::Departure)));
    }
    billing::release_holder(by, draft, id);
    let no_change = person.status == Status::Deleted || (!person.is_active() && draft.is_empty());
    let left = AgentDeprovisioned {
        successor_id: body.successor_id,
        revoke_minted: ending == Minted::All,
        keep_minted: ending == Minted::Nothing,
        delegation_chain,
        no_change,
    };
    draft.record_reasoned(id, Fact::AgentDeprovision(left));
    Ok(Reply::Departed(id, Some(Minted::All.tokens(by, id).map(|token| token.id).collect())))
}

/// The last owner cannot be demoted, disabled or deleted.
pub(crate) fn require_another_owner(by: &Caller<'_>, leaving: &Principal) -> Ruled<()> {
    require(
        !leaving.is_owner() || by.state.agents.owners().any(|owner| owner.id != leaving.id),
        Refusal::LastOwner,
    )
}

/// Records what every way of leaving brings with it: the principal's tokens end, and so do those of others that they
/// may have kept, and their agents are handed over.
pub(crate) fn record_cascades(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    leaving: &Principal,
    successor: Option<&Principal>,
    ending: Minted,
) {
    tokens::revoke_all(draft, by.state.tokens.held_by(leaving.id), Cause::Departure);
    ending.end(by, draft, leaving.id, Cause::Departure);
    ownership::hand_over(by, draft, leaving.id, successor);
}
