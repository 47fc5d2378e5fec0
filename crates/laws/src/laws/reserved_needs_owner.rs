//! `reserved_needs_owner`: reserved actions came from an active human owner, succession, or root where the
//! rules say so.

use govledger_model::{ActorKind, Cause, Fact, Kind, Rank, TextField};

use crate::{
    Holds,
    actions::{Owners, Reserved},
    case::Case,
    require,
    text::Member,
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    if case.profile.succession.is_some() {
        check_succession(case)?;
    } else if is_reserved(case) {
        require(
            case.caller.is_owner(),
            "the action is reserved, and the actor was not an active human owner",
        )?;
    }
    if case.earlier.is_empty()
        && matches!(&case.main_event.fact, Fact::OwnerRecover(it) if !it.revoke_existing)
    {
        check_recovery_was_needed(case)?;
    }
    if case.is_promotion() {
        check_new_owner(case)?;
    }
    require(!removes_the_last_owner(case), "it demotes, disables or deletes the last owner")
}

/// An action on an owner is reserved if its target has that rank at all, even when disabled or not human.
fn is_reserved(case: &Case<'_>) -> bool {
    let has_owner_rank = |id| case.principal(id).is_ok_and(|target| target.rank == Rank::Owner);
    let (caller, subject) = (case.caller, case.event.subject_as());
    match case.profile.reserved {
        Reserved::Never => false,
        Reserved::Always => true,
        Reserved::UnlessOwed => {
            caller.actor.kind != ActorKind::System || !case.state.principals.owed.lifts.contains(&subject)
        }
        Reserved::IfPrivilegedPrincipal(new) => {
            new.rank != Rank::Member
                && !new.no_change
                && !(caller.is_root() && new.cause == Some(Cause::Founding))
        }
        Reserved::IfPrivilegedUpdate(change) => {
            let sets = |field, member| {
                change.digests.contains_key(&field) || case.text.is_some_and(|text| text.members.has(member))
            };
            change.rank.is_some_and(|rank| rank != Rank::Member)
                || (has_owner_rank(subject) && (change.rank.is_some() || change.status.is_some()))
                || sets(TextField::AdapterType, Member::AdapterType)
                || sets(TextField::AdapterConfig, Member::AdapterConfig)
        }
        Reserved::IfSubjectIsOwner => has_owner_rank(subject),
        Reserved::IfSubjectIsAnotherOwner => {
            has_owner_rank(subject) && !caller.is_root() && !(caller.is(subject) && caller.is_a(Kind::Human))
        }
        Reserved::IfTokenOfAnotherOwner(issued) => {
            has_owner_rank(issued.principal_id) && !caller.is(issued.principal_id) && issued.cause.is_none()
        }
        Reserved::IfRequestNeedsOwner => (case.state.approvals.open.get(&case.event.subject_as()))
            .is_some_and(|request| {
                request.terms.required_authority.is_some() && request.terms.approvers.is_empty()
            }),
    }
}

/// While a company has no owner, an admin may make one human an owner. Every other reserved action stays
/// closed to admins.
fn check_succession(case: &Case<'_>) -> Holds {
    let is_open = case.caller.is_owner_or_admin() && case.state.principals.owners.is_empty();
    require(is_open && case.is_promotion(), "succession is an admin's naming of one owner during a vacancy")
}

fn check_recovery_was_needed(case: &Case<'_>) -> Holds {
    let mut live = case
        .state
        .credentials
        .tokens
        .values()
        .filter(|token| case.now < token.expires_at && !token.is_invitation);
    let is_needed =
        live.all(|token| case.principal(token.holder).is_ok_and(|it| it.effective_rank() == Rank::Member));
    require(is_needed, "an owner or admin still had a live token")?;
    let mut passkeys =
        case.state.keys.live.values().filter(|key| key.public.passkey.is_some() && case.state.counts(key));
    require(
        passkeys.all(|key| case.principal(key.holder).is_ok_and(|it| !it.is_owner_or_admin())),
        "an owner or admin still had a passkey",
    )
}

/// Whoever mints a token may keep it, so a new owner keeps no credential that came from another non-owner.
fn check_new_owner(case: &Case<'_>) -> Holds {
    let Ok(person) = case.subject() else { return Ok(()) };
    let (credentials, owners) = (&case.state.credentials, &case.state.principals.owners);
    require(person.kind == Kind::Human, "only a person becomes an owner")?;
    let authenticators = || case.state.authenticators.of(person.id);
    if let Fact::OwnerRecover(recovered) = &case.event.fact {
        let keeps_tokens = recovered.revoke_existing && credentials.held_by(person.id).next().is_some();
        require(
            authenticators().next().is_none()
                && case.state.keys.held_by(person.id).next().is_none()
                && !keeps_tokens,
            "a recovered owner keeps a credential that was lost",
        )?;
    }
    let stays_signed_in = case.is_own_succession();
    let tokens =
        credentials.held_by(person.id).filter(|(id, _)| !stays_signed_in || *id != case.caller.token_id());
    let mut minters = (tokens.map(|(_, token)| &token.minters))
        .chain(authenticators().filter(|_| !stays_signed_in).map(|it| &it.minters))
        .chain(case.state.keys.held_by(person.id).filter(|_| !stays_signed_in).map(|it| &it.minters))
        .flat_map(|minters| minters.known_in(case.state.version));
    let is_trusted = minters.all(|minter| minter == person.id || owners.contains(&minter));
    require(is_trusted, "the new owner keeps a credential that someone who is no owner minted")
}

fn removes_the_last_owner(case: &Case<'_>) -> bool {
    let owners = &case.state.principals.owners;
    let removes = match case.profile.owners {
        Some(Owners::Remove) => true,
        Some(Owners::Update(change)) => {
            case.subject().is_ok_and(|old| old.after(change).effective_rank() != Rank::Owner)
        }
        Some(Owners::Add) | None => false,
    };
    removes && owners.len() == 1 && owners.contains(&case.event.subject_as())
}
