//! Tokens, with their minters and their copies.

use std::sync::Arc;

use govledger_model::{Cause, Digest, Event, PrincipalId, Token, TokenId, TokenIssued, Validity};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::feed::Changes;
use crate::index::{self, Index};
use crate::{Minters, Record, State, Timer};

/// Every token.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    all: OrdMap<TokenId, Arc<Token>>,
    by_hash: OrdMap<Digest, TokenId>,
    held: Index<PrincipalId, TokenId>,
    minted: Index<PrincipalId, TokenId>,
    /// Of the tokens that no event has ended.
    minters: OrdMap<TokenId, Minters>,
    /// What the holder of each token has minted for itself with it.
    copies: Index<TokenId, TokenId>,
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

    /// The tokens of others that no event has ended, and that have this principal among their minters.
    pub fn minted_by(&self, principal: PrincipalId) -> impl Iterator<Item = &Token> {
        self.minted
            .get(principal)
            .filter_map(|id| self.get(id))
            .filter(move |it| it.principal_id != principal)
    }

    /// The minters of a token that no event has ended.
    pub fn minters(&self, id: TokenId) -> Minters {
        self.minters.get(&id).cloned().unwrap_or_default()
    }

    /// The copies of a token, their copies and so on, live or not.
    pub fn copies_of(&self, id: TokenId) -> impl Iterator<Item = &Token> {
        let mut unvisited: Vec<_> = self.copies.get(id).collect();
        std::iter::from_fn(move || {
            let copy = unvisited.pop()?;
            unvisited.extend(self.copies.get(copy));
            self.get(copy)
        })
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
        minted_with: event.actor.token_id.map(TokenId),
        locked: issued.locked,
        stepped_up_at: None,
        token: None,
    });
    let mut minters = state.minters_of_new(event.actor, token.principal_id);
    if issued.cause == Some(Cause::Succession) && event.actor.id == Some(token.principal_id) {
        minters.supersede_owners();
    }
    state.tokens.minters.insert(token.id, minters);
    if let Some(original) = token.minted_with.filter(|_| event.actor.id == Some(token.principal_id)) {
        state.tokens.copies.set(original, token.id, true);
    }
    state.tokens.all.insert(token.id, token.clone());
    state.tokens.by_hash.insert(issued.token_hash, token.id);
    reindex(state, token, out);
}

pub(crate) fn end(state: &mut State, event: &Event, status: Validity, out: &mut Changes<'_>) {
    let id = event.subject_as();
    if let Some(token) = index::change(&mut state.tokens.all, id, |token| token.status = status) {
        reindex(state, token, out);
        state.tokens.minters.remove(&id);
    }
}

fn reindex(state: &mut State, token: Arc<Token>, out: &mut Changes<'_>) {
    let is_live = token.status == Validity::Active;
    state.tokens.held.set(token.principal_id, token.id, is_live);
    for minter in state.tokens.minters(token.id).with_earlier_owners() {
        state.tokens.minted.set(minter, token.id, is_live);
    }
    state.timers.set(token.expires_at, Timer::Token(token.id), is_live);
    out.record(Record::Token(token));
}

pub(crate) fn step_up(state: &mut State, event: &Event, out: &mut Changes<'_>) {
    let freshen = |token: &mut Token| (token.locked, token.stepped_up_at) = (false, Some(event.at));
    if let Some(token) = index::change(&mut state.tokens.all, event.subject_as(), freshen) {
        out.record(Record::Token(token));
    }
}
