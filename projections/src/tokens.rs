//! Tokens, TOTP enrolments and wrong codes.

use std::{collections::BTreeSet, sync::Arc};

use govledger_model::{
    Digest, Event, PrincipalId, SteppedUp, Timestamp, Token, TokenId, TokenIssued, TokenKind, TotpEnrolled,
    Validity, limits,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{
    Record, State, Timer,
    feed::Changes,
    index::{self, Index},
};

/// How many used steps to remember: more than can be valid at once.
const USED_STEPS: usize = 4;

/// A person's authenticator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Totp {
    /// With the master key, it gives the secret.
    pub nonce: Digest,
    /// The [minters](Tokens::minters) of the token that enrolled it.
    // Snapshots and state digests hold it under this name.
    #[serde(rename = "keepers")]
    pub minters: BTreeSet<PrincipalId>,
    /// The latest steps whose codes were used.
    pub used_steps: Vec<u64>,
}

/// Every token, and what step-up needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    all: OrdMap<TokenId, Arc<Token>>,
    by_hash: OrdMap<Digest, TokenId>,
    held: Index<PrincipalId, TokenId>,
    minted: Index<PrincipalId, TokenId>,
    /// For a person's token: who minted it, who minted the token that they used, and so on, short of an owner.
    relays: OrdMap<TokenId, BTreeSet<PrincipalId>>,
    totp: OrdMap<PrincipalId, Totp>,
    wrong_codes: OrdMap<PrincipalId, Vec<Timestamp>>,
}

impl Tokens {
    /// The token with this id, live or not.
    pub fn get(&self, id: TokenId) -> Option<&Token> {
        self.all.get(&id).map(Arc::as_ref)
    }

    /// The tokens after `id`, oldest first.
    pub fn after(&self, id: Option<TokenId>) -> impl DoubleEndedIterator<Item = &Token> {
        index::after(&self.all, id)
    }

    /// The token with this hash, live or not.
    pub fn with_hash(&self, hash: Digest) -> Option<&Token> {
        self.get(*self.by_hash.get(&hash)?)
    }

    /// A principal's tokens that no event has ended.
    pub fn held_by(&self, principal: PrincipalId) -> impl Iterator<Item = &Token> {
        self.held.get(principal).filter_map(|id| self.get(id))
    }

    /// The tokens that no event has ended, and whose original minter is this principal.
    pub fn minted_by(&self, principal: PrincipalId) -> impl Iterator<Item = &Token> {
        self.minted.get(principal).filter_map(|id| self.get(id))
    }

    /// Everyone who may have a copy of a token: its original minter, and any admin who could have acted in that
    /// minter's name. A token that an owner minted has only that owner.
    pub fn minters(&self, token: &Token) -> impl Iterator<Item = PrincipalId> {
        self.relays(token).chain(token.original_minter_id)
    }

    /// Those of its minters who were no owner when they minted.
    pub fn relays(&self, token: &Token) -> impl Iterator<Item = PrincipalId> {
        self.relays.get(&token.id).into_iter().flatten().copied()
    }

    /// A person's authenticator.
    pub fn totp(&self, person: PrincipalId) -> Option<&Totp> {
        self.totp.get(&person)
    }

    /// The times of a person's latest wrong codes, oldest first, at most [`limits::WRONG_CODES`].
    pub fn wrong_codes(&self, person: PrincipalId) -> &[Timestamp] {
        self.wrong_codes.get(&person).map_or(&[], Vec::as_slice)
    }
}

pub(crate) fn issue(state: &mut State, event: &Event, issued: &TokenIssued, out: &mut Changes<'_>) {
    let token = Arc::new(Token {
        id: event.subject_as(),
        principal_id: issued.principal_id,
        kind: issued.kind,
        status: Validity::Active,
        created_at: event.at,
        expires_at: issued.expires_at,
        original_minter_id: issued.original_minter_id,
        locked: issued.locked,
        stepped_up_at: None,
        token: None,
    });
    if let Some(relays) = relays(state, event, issued).filter(|relays| !relays.is_empty()) {
        state.tokens.relays.insert(token.id, relays);
    }
    state.tokens.all.insert(token.id, token.clone());
    state.tokens.by_hash.insert(issued.token_hash, token.id);
    reindex(state, token, out);
}

fn relays(state: &State, event: &Event, issued: &TokenIssued) -> Option<BTreeSet<PrincipalId>> {
    let minter = state.agents.get(event.actor.id?).filter(|_| issued.kind == TokenKind::Interactive)?;
    let mut relays = state.tokens.relays.get(&TokenId(event.actor.token_id?)).cloned().unwrap_or_default();
    if minter.id == issued.principal_id {
        return Some(relays);
    }
    relays.insert(minter.id);
    (!minter.is_owner()).then_some(relays)
}

pub(crate) fn end(state: &mut State, event: &Event, status: Validity, out: &mut Changes<'_>) {
    if let Some(token) =
        index::change(&mut state.tokens.all, event.subject_as(), |token| token.status = status)
    {
        reindex(state, token, out);
    }
}

fn reindex(state: &mut State, token: Arc<Token>, out: &mut Changes<'_>) {
    let is_live = token.status == Validity::Active;
    state.tokens.held.set(token.principal_id, token.id, is_live);
    if let Some(minter) = token.original_minter_id {
        state.tokens.minted.set(minter, token.id, is_live);
    }
    state.timers.set(token.expires_at, Timer::Token(token.id), is_live);
    out.record(Record::Token(token));
}

pub(crate) fn step_up(state: &mut State, event: &Event, stepped: &SteppedUp, out: &mut Changes<'_>) {
    let freshen = |token: &mut Token| (token.locked, token.stepped_up_at) = (false, Some(event.at));
    let Some(token) = index::change(&mut state.tokens.all, event.subject_as(), freshen) else { return };
    if let Some(totp) = state.tokens.totp.get_mut(&token.principal_id) {
        push_keeping(&mut totp.used_steps, stepped.step, USED_STEPS);
    }
    out.record(Record::Token(token));
}

pub(crate) fn enrol(state: &mut State, event: &Event, enrolled: &TotpEnrolled) {
    let relays = event.actor.token_id.and_then(|used| state.tokens.relays.get(&TokenId(used)));
    let totp = Totp {
        nonce: enrolled.nonce,
        minters: relays.into_iter().flatten().copied().chain(enrolled.original_minter_id).collect(),
        used_steps: Vec::new(),
    };
    state.tokens.totp.insert(event.subject_as(), totp);
}

pub(crate) fn reset_totp(state: &mut State, event: &Event) {
    state.tokens.totp.remove(&event.subject_as::<PrincipalId>());
}

pub(crate) fn count_wrong_code(state: &mut State, event: &Event) {
    if let Some(person) = event.actor.id {
        push_keeping(state.tokens.wrong_codes.entry(person).or_default(), event.at, limits::WRONG_CODES);
    }
}

fn push_keeping<T>(latest: &mut Vec<T>, item: T, most: usize) {
    latest.push(item);
    latest.drain(..latest.len().saturating_sub(most));
}
