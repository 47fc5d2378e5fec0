//! Creating and changing principals.

use govledger_model::{
    AgentCreated, AgentUpdated, Cause, CreateAgent, DelegationId, Digest, Fact, FieldDigests, Kind, Label,
    PrincipalId, Rank, Refusal, Scope, Status, TextField, TextRecord, UpdateAgent,
};
use govledger_projections::Principal;

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{departure, promotion};
use crate::{Caller, Keys, Ruled, require, topics::minted::Minted, topics::ownership};

/// The reason for the flag of a model that begins with one.
const CREATED_IN_A_STOP: &str = "It was created during an emergency stop.";

/// Creates a principal. Giving the role owner or admin is reserved. A service with the scope creates models,
/// which belong to the person who answers for the service.
pub(crate) fn create(by: &Caller<'_>, draft: &mut Draft<'_>, body: &CreateAgent) -> Ruled {
    let (creator, _) = by.member()?;
    let (kind, rank) = (body.kind(), body.role.as_deref().map_or(Rank::Member, Rank::of));
    let makes_owner = kind == Kind::Human && rank == Rank::Owner;
    let is_succession = makes_owner && promotion::may_succeed(by);
    let default_owner = creator.owner_id.unwrap_or(creator.id);
    let owner = by.agent(body.owner_id.unwrap_or(default_owner))?;
    if rank != Rank::Member && !is_succession {
        by.require_reserved()?;
    }
    let chain = by.require_scope(Scope::AgentCreate)?;
    if kind != Kind::Model || owner.id != default_owner {
        by.require_owner_or_admin()?;
    }
    if kind == Kind::Human && rank != Rank::Member {
        by.require_step_up()?;
    }
    if let Some(existing) =
        body.external_id.as_ref().and_then(|id| by.with_external_id(draft.context.keys, id))
    {
        return repeat_creation(by, draft, existing, chain);
    }
    require(owner.is_active_person(), Refusal::Conflict("Only an active person can answer for an agent."))?;
    let cause = is_succession.then_some(Cause::Succession);
    let id = record_creation(by, draft, body, Some(owner.id).filter(|_| kind != Kind::Human), cause, chain);
    if is_succession {
        promotion::issue_first_token(by, draft, id);
    }
    Ok(Reply::Agent(id).created())
}

fn repeat_creation(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    existing: &Principal,
    chain: Vec<DelegationId>,
) -> Ruled {
    require(
        by.sees_config(existing),
        Refusal::Conflict("Another principal has this `external_id`. Choose another."),
    )?;
    let repeated = AgentCreated {
        kind: existing.kind,
        rank: existing.rank,
        owner_id: existing.owner_id,
        digests: FieldDigests::new(),
        cause: None,
        delegation_chain: chain,
        no_change: true,
        flag_id: None,
    };
    draft.record(existing.id, Fact::AgentCreate(repeated));
    Ok(Reply::Agent(existing.id))
}

pub(crate) fn record_creation(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    body: &CreateAgent,
    owner_id: Option<PrincipalId>,
    cause: Option<Cause>,
    delegation_chain: Vec<DelegationId>,
) -> PrincipalId {
    let id = draft.new_id();
    let is_stopped = body.kind() == Kind::Model && by.state.company.emergency_stop_at.is_some();
    let text = TextRecord {
        reason: is_stopped.then(|| CREATED_IN_A_STOP.parse().ok()).flatten(),
        name: Some(body.name.clone()),
        role: body.role.clone(),
        adapter_type: body.adapter_type.clone(),
        adapter_config: body.adapter_config.clone(),
        skills: body.skills.clone(),
        external_id: body.external_id.clone(),
        ..TextRecord::default()
    };
    let rank = body.role.as_deref().map_or(Rank::Member, Rank::of);
    let digests = digests_of(draft.context.keys, id, &text);
    let created = AgentCreated {
        kind: body.kind(),
        rank,
        owner_id,
        digests,
        cause,
        delegation_chain,
        no_change: false,
        flag_id: is_stopped.then(|| draft.new_id()),
    };
    draft.record_with(id, Fact::AgentCreate(created), text);
    id
}

/// Changes a principal. Reserved are giving the role owner or admin, an owner's role and status, and a
/// model's adapter.
pub(crate) fn update(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId, body: &UpdateAgent) -> Ruled {
    let target = by.agent(id)?;
    let (mut change, text) = difference(by, draft.context.keys, target, body);
    let is_active_person_after =
        target.kind == Kind::Human && change.status.unwrap_or(target.status) == Status::Active;
    let rank_after = change.rank.unwrap_or(target.rank);
    let is_owner_after = is_active_person_after && rank_after == Rank::Owner;
    let becomes_admin =
        is_active_person_after && rank_after == Rank::Admin && !target.is_admin() && !target.is_owner();
    let is_succession = change.rank.is_some() && is_owner_after && promotion::may_succeed(by);
    let is_promotion = target.kind == Kind::Human
        && (change.rank == Some(Rank::Owner) || (is_owner_after && !target.is_owner()));
    if is_reserved(target, &change) && !is_succession {
        by.require_reserved()?;
    }
    by.require_owner_or_admin()?;
    if is_promotion || becomes_admin {
        by.require_step_up()?;
    }
    draft.match_version(target.version)?;
    require_present(target)?;
    let keeps_kind = match target.kind {
        Kind::Model => body.adapter_type != Some(None),
        Kind::Human | Kind::Service => {
            !matches!(body.adapter_type, Some(Some(_))) && body.adapter_config.is_none()
        }
    };
    require(keeps_kind, Refusal::KindImmutable)?;
    if !is_owner_after {
        departure::require_another_owner(by, target)?;
    }
    if change.status == Some(Status::Disabled) {
        Minted::AsNonOwner.require_an_owners_token(by, id)?;
        // Leaving ends every token of theirs, so a promotion in the same command must not revoke any again.
        departure::record_cascades(by, draft, target, None, Minted::AsNonOwner);
        if is_promotion {
            promotion::end_tainted_factors(by, draft, target);
        }
    } else if is_promotion {
        promotion::revoke_tainted(by, draft, target);
    } else if target.kind == Kind::Human && change.rank == Some(Rank::Member) {
        Minted::ForPeople.require_an_owners_token(by, id)?;
        // With a colleague's token they would still have what they have just lost.
        Minted::ForPeople.end(by, draft, id, Cause::Demotion);
    }
    if change.status == Some(Status::Active) {
        ownership::end_handovers(by, draft, id);
    }
    change.cause = is_succession.then_some(Cause::Succession);
    draft.record_with(id, Fact::AgentUpdate(change), text);
    if is_succession {
        promotion::issue_first_token(by, draft, id);
    }
    Ok(Reply::Agent(id))
}

fn is_reserved(target: &Principal, change: &AgentUpdated) -> bool {
    let changes = |field| change.digests.contains_key(&field);
    change.rank > Some(Rank::Member)
        || (target.rank == Rank::Owner && (change.rank.is_some() || change.status.is_some()))
        || (target.kind == Kind::Model
            && (changes(TextField::AdapterType) || changes(TextField::AdapterConfig)))
}

/// The members that a body would change. Erased text counts as changed, and so does all text for a caller who may
/// not edit it: otherwise a refusal would tell them whether they had guessed it.
fn difference(
    by: &Caller<'_>,
    keys: &Keys,
    target: &Principal,
    body: &UpdateAgent,
) -> (AgentUpdated, TextRecord) {
    let mut text = TextRecord {
        name: body.name.clone(),
        role: body.role.clone(),
        adapter_type: body.adapter_type.clone().flatten(),
        adapter_config: body.adapter_config.clone(),
        skills: body.skills.clone(),
        ..TextRecord::default()
    };
    let rank = body.role.as_deref().map(Rank::of).filter(|rank| *rank != target.rank);
    let mut digests = digests_of(keys, target.id, &text);
    let candidates = Vec::from_iter(keys.generations().map(|keys| digests_of(&keys, target.id, &text)));
    digests.retain(|field, _| {
        let kept =
            target.texts.get(field).filter(|(seq, _)| by.is_owner_or_admin() && !by.state.is_erased(*seq));
        let is_same_rank = *field == TextField::Role && rank.is_none() && target.rank != Rank::Member;
        !kept.is_some_and(|(_, kept)| is_same_rank || candidates.iter().any(|it| it.get(field) == Some(kept)))
    });
    let is_unchanged = |field| !digests.contains_key(&field);
    text.name.take_if(|_| is_unchanged(TextField::Name));
    text.role.take_if(|_| is_unchanged(TextField::Role));
    text.adapter_type.take_if(|_| is_unchanged(TextField::AdapterType));
    text.adapter_config.take_if(|_| is_unchanged(TextField::AdapterConfig));
    text.skills.take_if(|_| is_unchanged(TextField::Skills));
    let status = body.status.filter(|status| *status != target.status);
    let no_change = digests.is_empty() && status.is_none();
    (AgentUpdated { rank, status, digests, cause: None, no_change }, text)
}

fn digests_of(keys: &Keys, id: PrincipalId, text: &TextRecord) -> FieldDigests {
    fn entry(
        keys: &Keys,
        id: PrincipalId,
        field: TextField,
        value: &Option<impl serde::Serialize>,
    ) -> Option<(TextField, Digest)> {
        value.as_ref().map(|value| (field, keys.member(id, field.as_str(), value)))
    }
    let entries = [
        entry(keys, id, TextField::Name, &text.name),
        entry(keys, id, TextField::Role, &text.role),
        entry(keys, id, TextField::AdapterType, &text.adapter_type),
        entry(keys, id, TextField::AdapterConfig, &text.adapter_config),
        entry(keys, id, TextField::Skills, &text.skills),
        text.external_id.as_ref().map(|external_id| (TextField::ExternalId, keys.external_id(external_id))),
    ];
    entries.into_iter().flatten().collect()
}

/// Refuses a deleted principal, which can only be read.
pub(crate) fn require_present(principal: &Principal) -> Ruled<()> {
    require(
        principal.status != Status::Deleted,
        Refusal::Conflict("This principal was deleted. Create a new one."),
    )
}

pub(crate) fn require_active(principal: &Principal) -> Ruled<()> {
    require_present(principal)?;
    require(principal.is_active(), Refusal::Conflict("This principal is disabled. Enable it first."))
}

/// The role of an owner, as text.
pub(crate) fn owner_role() -> Option<Label> {
    Rank::Owner.as_str().parse().ok()
}
