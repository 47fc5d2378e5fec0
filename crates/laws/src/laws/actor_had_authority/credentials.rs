//! Credentials: the one used was live, a new token is no stronger than its minter may make it, and none
//! survives its holder's departure or the resumption of the log.

use govledger_model::{
    Action, Actor, ActorKind, Cause, Fact, Kind, Signature, TokenId, TokenIssued, TokenKind,
};

use crate::{
    Entry, Holds,
    actions::{CapabilityUse, Credential, profile},
    case::{Caller, Case},
    require,
    state::{Capability, State},
    v1, v2,
    version::Version,
};

/// Checks the token or capability that a command used. That happens once, before its first event, because a
/// command may revoke its own credential.
pub(crate) fn check_credential(state: &State, caller: &Caller, command: &[Entry]) -> Holds {
    let Some(first) = command.first().map(|entry| &entry.event) else { return Ok(()) };
    if caller.actor == Actor::ROOT || caller.actor == Actor::SYSTEM {
        return Ok(());
    }
    let mut facts = command.iter().map(|entry| &entry.event.fact);
    let principal = caller.principal.filter(|_| caller.actor.kind == ActorKind::Principal);
    let Some(used) = caller.actor.token_id else {
        // The ledger counts refusals in their sender's name, who may have left since.
        let only_counts = facts.all(|fact| matches!(fact, Fact::Refused(Action::RefusalAggregate, _)));
        return require(only_counts && principal.is_some(), "the actor is unknown, or used no token");
    };
    require(principal.is_some_and(|it| it.is_active()), "the actor was not an active principal")?;
    if let Some(key) = state.keys.live.get(&used.into()) {
        let signs_in = |fact: &Fact| {
            let is_by_it =
                |signature: &Signature| signature.key == key.fingerprint && signature.webauthn.is_some();
            matches!(fact, Fact::TokenIssue(it) if it.signature.as_deref().is_some_and(is_by_it))
        };
        return require(
            command.len() == 1 && signs_in(&first.fact),
            "a key is a credential only to sign in with",
        );
    }
    if let Some(token) = &caller.token {
        require(!token.is_invitation || facts.all(is_part_of_enrolling), "an invitation only enrols a key")?;
        return require(
            caller.is(token.holder) && first.at < token.expires_at,
            "the token had expired, or is another's",
        );
    }
    let Some(capability) = state.credentials.capabilities.get(&used.into()) else {
        // A capability may have been issued in a history that was lost before the log was resumed. The ledger
        // refuses it, and records the refusal under the agent's name.
        let may_be_lost =
            !caller.is_a(Kind::Human) && state.credentials.copies.holder_of(used.into()).is_none();
        return require(
            may_be_lost && facts.all(|fact| matches!(fact, Fact::Refused(..))),
            "the token was revoked, or never issued",
        );
    };
    let is_live = caller.is(capability.terms.agent_id) && first.at < capability.expires_at;
    require(is_live, "the capability had expired, or is another's")?;
    let backing = state.credentials.token(capability.terms.asked_with);
    require(
        backing.is_some_and(|token| first.at < token.expires_at),
        "the token that asked for the capability had ended",
    )?;
    require(facts.all(|fact| is_within(state, capability, fact)), "it lies outside the run capability")
}

fn is_part_of_enrolling(fact: &Fact) -> bool {
    matches!(fact, Fact::KeyAdd(_) | Fact::KeyStepUp(_) | Fact::TokenStepUp(_) | Fact::Refused(..))
        || ends_invitation(fact)
}

fn ends_invitation(fact: &Fact) -> bool {
    matches!(fact, Fact::TokenRevoke(it) if it.cause == Some(Cause::Enrolment) && !it.no_change)
}

fn is_within(state: &State, capability: &Capability, fact: &Fact) -> bool {
    profile(fact).capability.is_some_and(|CapabilityUse { run, tool }| {
        run.is_none_or(|run| run == capability.run_id)
            && tool.is_none_or(|tool| state.version.any_gives(&capability.terms.scopes, tool))
    })
}

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (credentials, event) = (&case.state.credentials, case.event);
    if let Some(leaving) = case.departing() {
        require(credentials.held_by(leaving).next().is_none(), "a principal who leaves keeps a token")?;
    }
    match case.profile.credential {
        Some(Credential::Mint(issued)) => check_minting(case, issued),
        Some(Credential::Enrol(enrolled)) => require(
            enrolled.original_minter_id == case.caller.minters.original(),
            "it hides who minted the token used",
        ),
        Some(Credential::RevokeCopies) if case.state.version == Version::Two => {
            let (copies, revoked) = (&credentials.copies, event.subject_as());
            let held = credentials.held_by(copies.holder_of(revoked).unwrap_or_default());
            let mut live =
                held.filter(|(id, token)| case.now < token.expires_at && *id != case.caller.token_id());
            require(!live.any(|(id, _)| copies.is_copy(id, revoked)), "a copy of the token survives")
        }
        Some(Credential::AddKey) => {
            let is_invited = case.caller.token.as_ref().is_some_and(|token| token.is_invitation);
            require(
                !is_invited || case.later.iter().any(|it| ends_invitation(&it.event.fact)),
                "the invitation survives",
            )
        }
        Some(Credential::RevokeHeld) => {
            require(credentials.held_by(event.subject_as()).next().is_none(), "a token of theirs survives")
        }
        Some(Credential::RevokeAll) => {
            let has_capability = case.state.runs.open.values().any(|run| run.has_capability);
            require(
                credentials.tokens.is_empty() && case.state.keys.live.is_empty() && !has_capability,
                "a credential survives the loss",
            )
        }
        Some(Credential::VoidAuthenticators { unlocked }) => check_rotation(case, unlocked),
        Some(Credential::RevokeCopies) | None => Ok(()),
    }
}

fn check_rotation(case: &Case<'_>, unlocked: &[TokenId]) -> Holds {
    let State { authenticators, credentials, .. } = case.state;
    require(
        authenticators.confirmed.is_empty() && authenticators.unconfirmed.is_empty(),
        "an authenticator survives the key that it derives from",
    )?;
    unlocked.iter().try_for_each(|id| {
        let token = credentials.token(*id).filter(|it| it.is_locked && it.kind == TokenKind::Interactive);
        let holder = token.ok_or("it unlocks what is no locked token of a person")?.holder;
        let mut held = credentials.held_by(holder);
        require(
            !case.state.has_key(holder)
                && !held.any(|(_, other)| {
                    other.kind == TokenKind::Interactive && !other.is_locked && !other.is_invitation
                }),
            "it unlocks a token whose holder has another way in",
        )
    })
}

fn check_minting(case: &Case<'_>, issued: &TokenIssued) -> Holds {
    let (caller, holder) = (case.caller, case.principal(issued.principal_id)?);
    let is_interactive = issued.kind == TokenKind::Interactive;
    require(issued.expires_at <= case.now.plus_seconds(v1::TOKEN_SECONDS), "it lasts more than 365 days")?;
    require(holder.kind == Kind::Human || !is_interactive, "only a person has an interactive token")?;
    let lasts_at_most = |seconds| issued.expires_at <= case.now.plus_seconds(seconds);
    require(
        !issued.invitation || (is_interactive && lasts_at_most(v2::INVITATION_SECONDS)),
        "an invitation is a person's, for at most 7 days",
    )?;
    if issued.signature.is_some() {
        let is_own =
            caller.token.is_none() && caller.is(holder.id) && is_interactive && issued.cause.is_none();
        require(
            is_own && lasts_at_most(v2::SIGN_IN_SECONDS),
            "a passkey gets its holder a token for 12 hours",
        )?;
        return require(
            issued.original_minter_id == caller.minters.original(),
            "it hides whom the passkey came through",
        );
    }
    match caller.token.as_ref().filter(|_| caller.is(holder.id)) {
        Some(used) => {
            require(
                issued.original_minter_id == used.minters.original(),
                "it hides who minted the token used",
            )?;
            let is_no_stronger =
                if is_interactive { caller.is_interactive() } else { issued.expires_at <= used.expires_at };
            require(
                is_no_stronger || issued.cause.is_some(),
                "it is stronger than the token used, or outlives it",
            )
        }
        None => {
            require(issued.original_minter_id == caller.actor.id, "it hides who minted it")?;
            let is_for_a_person = holder.kind == Kind::Human;
            require(!is_for_a_person || is_interactive, "a person's api token is minted by that person")?;
            let is_attended =
                caller.is_interactive() || caller.is_root() || case.state.version == Version::One;
            require(!is_for_a_person || is_attended, "only an interactive token mints for another person")
        }
    }
}
