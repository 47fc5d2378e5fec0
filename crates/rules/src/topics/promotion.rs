//! Becoming an owner: by an owner's choice, by succession, or by recovery.

use govledger_model::{
    AddOwner, Cause, CreateAgent, Ended, Fact, IssueToken, Kind, Label, OwnerAdded, OwnerRecovered,
    PrincipalId, Recover, Refusal, TextField, TextRecord, Token, TokenIssued, limits,
};
use govledger_projections::{KeyRecord, Minters, Principal};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{billing, keys, principals, tokens};
use crate::{Caller, Ruled, Supplied, require, topics::ownership};

/// During a vacancy an admin may make one owner. No other reserved action opens.
pub(crate) fn may_succeed(by: &Caller<'_>) -> bool {
    by.is_admin() && by.state.is_vacant()
}

/// Makes a person an owner. Reserved, but for succession.
pub(crate) fn add_owner(by: &Caller<'_>, draft: &mut Draft<'_>, body: &AddOwner) -> Ruled {
    let person = by.agent(body.user_id)?;
    let is_succession = may_succeed(by);
    if !is_succession {
        by.require_reserved()?;
    }
    by.require_step_up()?;
    require(person.is_active_person(), Refusal::Conflict("Only an active person can become an owner."))?;
    require(!person.is_owner(), Refusal::Conflict("This person is an owner already."))?;
    revoke_tainted(by, draft, person);
    billing::resolve_i1(by, draft, body.resolve_i1.as_ref())?;
    let added = OwnerAdded { old_rank: person.rank, cause: is_succession.then_some(Cause::Succession) };
    draft.record_with(person.id, Fact::OwnerAdd(added), role_and_reason(draft));
    if is_succession {
        issue_first_token(by, draft, person.id);
    }
    Ok(Reply::Agent(person.id).created())
}

/// Root gives a person a token as an owner, and ends their TOTP and keys. While an owner or admin can still act,
/// root must say that it means to.
pub(crate) fn recover(by: &Caller<'_>, draft: &mut Draft<'_>, whom: &Recover, body: &IssueToken) -> Ruled {
    let person = match &whom.name {
        Some(name) => namesake(by, draft, name)?,
        None => whom.principal_id.map(|id| by.agent_or_any_for_root(id)).transpose()?,
    };
    let revoke_existing = body.revoke_existing.unwrap_or(false);
    let mut in_charge = by.state.agents.owners().chain(by.state.agents.admins());
    let is_needed = in_charge.all(|person| !tokens::can_act(by, person.id));
    require(is_needed || revoke_existing, Refusal::RecoveryNotNeeded)?;
    let id = match (person, &whom.name) {
        (Some(person), _) => {
            require(person.kind == Kind::Human, Refusal::Conflict("Only a person can become an owner."))?;
            principals::require_present(person)?;
            let is_void = |token: &&Token| {
                revoke_existing || is_tainted(by, person, &by.state.tokens.minters(token.id))
            };
            tokens::revoke_all(draft, by.state.tokens.held_by(person.id).filter(is_void), Cause::Recovery);
            keys::revoke_all(draft, by.state.keys.held_by(person.id), Cause::Recovery);
            ownership::end_handovers(by, draft, person.id);
            if by.state.authenticators.of(person.id).next().is_some() {
                draft.record(person.id, Fact::TotpReset(Ended::by(Cause::Recovery)));
            }
            person.id
        }
        (None, name) => {
            let person = CreateAgent::named(name.clone().ok_or(Refusal::NotFound)?);
            principals::record_creation(by, draft, &person, None, Some(Cause::Recovery), Vec::new())
        }
    };
    draft.record_with(id, Fact::OwnerRecover(OwnerRecovered { revoke_existing }), role_and_reason(draft));
    let first = tokens::first_token(by, id, Cause::Recovery);
    let token =
        tokens::mint(draft, TokenIssued { expires_at: body.expires_at.unwrap_or(first.expires_at), ..first });
    Ok(Reply::work(token).created())
}

/// The owner whom a name means. A second person of that name would leave the first one's stolen tokens alive. And anyone
/// can be given a name, so it is not enough to make an owner of someone.
fn namesake<'a>(by: &Caller<'a>, draft: &Draft<'_>, name: &Label) -> Ruled<Option<&'a Principal>> {
    let supplied = if let Some(Supplied::Namesakes(people)) = draft.supplied() { &people[..] } else { &[] };
    let has_it = |person: &&Principal| {
        let is_exact =
            |digest| draft.context.keys.is_member(digest, person.id.0, TextField::Name.as_str(), name);
        let own = person.texts.get(&TextField::Name).filter(|(seq, _)| !by.state.is_erased(*seq));
        supplied.contains(&person.id) || own.is_some_and(|(_, digest)| is_exact(*digest))
    };
    match by.state.agents.people().filter(has_it).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [owner] if owner.is_owner() => Ok(Some(owner)),
        ref people => Err(Refusal::NameTaken(
            people.iter().map(|person| person.id).take(limits::PAGE_DEFAULT_ITEMS).collect(),
        )),
    }
}

/// Whoever mints a token may keep it. So a new owner loses each token, key and TOTP secret that came from someone who
/// is not an owner. One who names themselves keeps those that they did it with: whoever has these is the owner anyway.
pub(crate) fn revoke_tainted(by: &Caller<'_>, draft: &mut Draft<'_>, person: &Principal) {
    let held = by.state.tokens.held_by(person.id).filter(|token| by.actor().token_id != Some(token.id.0));
    tokens::revoke_all(
        draft,
        held.filter(|it| is_tainted(by, person, &by.state.tokens.minters(it.id))),
        Cause::Promotion,
    );
    end_tainted_factors(by, draft, person);
}

/// The same for the keys and the authenticator alone.
pub(crate) fn end_tainted_factors(by: &Caller<'_>, draft: &mut Draft<'_>, person: &Principal) {
    let is_lost = |key: &&KeyRecord| !by.is(person.id) && is_tainted(by, person, &key.minters);
    keys::revoke_all(draft, by.state.keys.held_by(person.id).filter(is_lost), Cause::Promotion);
    if loses_totp(by, person) {
        draft.record(person.id, Fact::TotpReset(Ended::by(Cause::Promotion)));
    }
}

fn loses_totp(by: &Caller<'_>, person: &Principal) -> bool {
    !by.is(person.id)
        && by.state.authenticators.of(person.id).any(|totp| is_tainted(by, person, &totp.minters))
}

fn is_tainted(by: &Caller<'_>, person: &Principal, minters: &Minters) -> bool {
    minters
        .all()
        .filter_map(|id| by.state.agents.get(id))
        .any(|minter| minter.id != person.id && !minter.is_owner())
}

/// Whoever becomes owner by succession gets a token in the answer, since no owner is left who could mint one.
pub(crate) fn issue_first_token(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) {
    let keeps_totp = by.state.authenticators.confirmed(id).is_some()
        && by.state.agents.get(id).is_some_and(|person| !loses_totp(by, person));
    let first = tokens::first_token(by, id, Cause::Succession);
    let locked = (keeps_totp || draft.staged().has_key(id)) && !by.is(id);
    tokens::mint(draft, TokenIssued { locked, ..first });
}

fn role_and_reason(draft: &Draft<'_>) -> TextRecord {
    TextRecord { role: principals::owner_role(), ..TextRecord::reason(draft.reason()) }
}
