//! Credentials: the one used was live, a new token is no stronger than its minter may make it, and none
//! survives its holder's departure or the resumption of the log.

use govledger_model::{Actor, ActorKind, CapabilityIssued, Fact, Kind, TokenIssued, TokenKind};

use crate::{
    Entry, Holds,
    actions::{CapabilityUse, Credential, profile},
    case::{Caller, Case},
    require,
    state::State,
    v1,
};

/// Checks the token or capability that a command used. That happens once, before its first event, because a
/// command may revoke its own credential.
pub(crate) fn check_credential(state: &State, caller: &Caller, command: &[Entry]) -> Holds {
    let Some(first) = command.first().map(|entry| &entry.event) else { return Ok(()) };
    if caller.actor == Actor::ROOT || caller.actor == Actor::SYSTEM {
        return Ok(());
    }
    let is_active =
        caller.actor.kind == ActorKind::Principal && caller.principal.is_some_and(|it| it.is_active());
    require(is_active, "the actor was not an active principal")?;
    if let Some(token) = caller.token {
        return require(
            caller.is(token.holder) && first.at < token.expires_at,
            "the token had expired, or is another's",
        );
    }
    let mut facts = command.iter().map(|entry| &entry.event.fact);
    match caller.actor.token_id.and_then(|id| state.credentials.capabilities.get(&id.into())) {
        Some((capability, asked_with)) => {
            let is_live = caller.is(capability.agent_id) && first.at < capability.expires_at;
            require(is_live, "the capability had expired, or is another's")?;
            let is_backed =
                state.credentials.token(*asked_with).is_some_and(|token| first.at < token.expires_at);
            require(is_backed, "the token that asked for the capability had ended")?;
            require(
                facts.all(|fact| is_within(state, capability, fact)),
                "it lies outside the run capability",
            )
        }
        // A capability may have been issued in a history that was lost before the log was resumed. The ledger
        // refuses it, and records the refusal under the agent's name.
        None if facts.clone().all(|fact| matches!(fact, Fact::Refused(..))) && !caller.is_a(Kind::Human) => {
            Ok(())
        }
        // A clock reset revives expired capabilities, which the laws have forgotten. All that can still be
        // checked is that a tool call belongs to a run that had a capability.
        None if first.at < state.credentials.forgotten_until && !caller.is_a(Kind::Human) => {
            let may_be_revived = |fact: &Fact| match profile(fact).capability {
                Some(CapabilityUse { run: Some(run), tool: Some(_) }) => {
                    state.runs.open.get(&run).is_some_and(|run| run.has_capability)
                }
                other => other.is_some(),
            };
            require(facts.all(may_be_revived), "the token was revoked, or never issued")
        }
        None => Err("the token was revoked, or never issued"),
    }
}

fn is_within(state: &State, capability: &CapabilityIssued, fact: &Fact) -> bool {
    profile(fact).capability.is_some_and(|CapabilityUse { run, tool }| {
        run.is_none_or(|run| run == capability.run_id)
            && tool.is_none_or(|tool| state.version.any_gives(&capability.scopes, tool))
    })
}

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (credentials, event) = (&case.state.credentials, case.event);
    if let Some(leaving) = case.departing() {
        require(credentials.held_by(leaving).next().is_none(), "a principal who leaves keeps a token")?;
    }
    match case.profile.credential {
        Some(Credential::Mint(issued)) => check_minting(case, issued),
        Some(Credential::Enrol(enrolled)) => {
            require(enrolled.original_minter_id == case.caller.minter(), "it hides who minted the token used")
        }
        Some(Credential::RevokeMinted) => {
            let mut live = credentials.tokens.values().filter(|token| case.now < token.expires_at);
            require(
                live.all(|token| token.minter != Some(event.subject_as())),
                "a token that they minted survives",
            )
        }
        Some(Credential::RevokeAll) => {
            let has_capability = case.state.runs.open.values().any(|run| run.has_capability);
            require(credentials.tokens.is_empty() && !has_capability, "a credential survives the loss")
        }
        None => Ok(()),
    }
}

fn check_minting(case: &Case<'_>, issued: &TokenIssued) -> Holds {
    let (caller, holder) = (case.caller, case.principal(issued.principal_id)?);
    let is_interactive = issued.kind == TokenKind::Interactive;
    require(issued.expires_at <= case.now.plus_seconds(v1::TOKEN_SECONDS), "it lasts more than 365 days")?;
    require(holder.kind == Kind::Human || !is_interactive, "only a person has an interactive token")?;
    match caller.token.filter(|_| caller.is(holder.id)) {
        Some(used) => {
            require(issued.original_minter_id == used.minter, "it hides who minted the token used")?;
            let is_no_stronger =
                if is_interactive { caller.is_interactive() } else { issued.expires_at <= used.expires_at };
            require(
                is_no_stronger || issued.cause.is_some(),
                "it is stronger than the token used, or outlives it",
            )
        }
        None => {
            require(issued.original_minter_id == caller.actor.id, "it hides who minted it")?;
            require(
                holder.kind != Kind::Human || is_interactive,
                "a person's api token is minted by that person",
            )
        }
    }
}
