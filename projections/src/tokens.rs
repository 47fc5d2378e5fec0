//! Tokens, with their minters and their copies.

use std::sync::Arc;

use govledger_model::{
    Cause, Digest, Event, Fingerprint, PrincipalId, Timestamp, Token, TokenId, TokenIssued, Validity,
};
use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use crate::feed::Changes;
use crate::index::{self, Index};
use crate::{Minters, Record, State, Timer};

/// So many of a principal's expired tokens are remembered, to tell their holder why they are refused.
const EXPIRED_PER_HOLDER: usize = 16;

/// The tokens that no event has ended. One that ends leaves memory, like finished work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    all: OrdMap<TokenId, Arc<Token>>,
    by_hash: OrdMap<Digest, TokenId>,
    hashes: OrdMap<TokenId, Digest>,
    held: Index<PrincipalId, TokenId>,
    minted: Index<PrincipalId, TokenId>,
    minters: OrdMap<TokenId, Minters>,
    /// Each token, and a copy that its holder has minted with it. A link stays while it leads to a token that is here.
    copies: OrdSet<(TokenId, TokenId)>,
    /// The same links, from the copy.
    originals: OrdMap<TokenId, TokenId>,
    expiries: OrdMap<Digest, Timestamp>,
    /// The keys of `expiries` for each holder, oldest first.
    expired: OrdMap<PrincipalId, Vec<Digest>>,
    named_keys: OrdMap<TokenId, Fingerprint>,
}

impl Tokens {
    /// The token with this id.
    pub fn get(&self, id: TokenId) -> Option<&Token> {
        self.all.get(&id).map(Arc::as_ref)
    }

    pub(crate) fn record(&self, id: TokenId) -> Option<Record> {
        self.all.get(&id).cloned().map(Record::Token)
    }

    /// The tokens after `id`, oldest first.
    pub fn after(&self, id: Option<TokenId>) -> impl DoubleEndedIterator<Item = &Token> {
        index::after(&self.all, id)
    }

    /// The token with this hash.
    pub fn with_hash(&self, hash: Digest) -> Option<&Token> {
        self.get(*self.by_hash.get(&hash)?)
    }

    /// When the token with this hash expires or has lately expired, unless it was revoked.
    pub fn expiry_of(&self, hash: Digest) -> Option<Timestamp> {
        self.with_hash(hash).map(|token| token.expires_at).or_else(|| self.expiries.get(&hash).copied())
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

    /// The key for which an invitation last gave a code.
    pub fn key_named_by(&self, invitation: TokenId) -> Option<&Fingerprint> {
        self.named_keys.get(&invitation)
    }

    /// The copies of a token, their copies and so on. The token itself and those in between may have ended.
    pub fn copies_of(&self, id: TokenId) -> impl Iterator<Item = &Token> {
        let mut unvisited: Vec<_> = self.direct_copies(id).collect();
        let copies = std::iter::from_fn(move || {
            let copy = unvisited.pop()?;
            unvisited.extend(self.direct_copies(copy));
            Some(copy)
        });
        copies.filter_map(|copy| self.get(copy))
    }

    fn direct_copies(&self, id: TokenId) -> impl Iterator<Item = TokenId> {
        let links = self.copies.range((id, TokenId::default())..);
        links.take_while(move |(original, _)| *original == id).map(|(_, copy)| *copy)
    }

    fn forget(&mut self, token: &Token) {
        self.all.remove(&token.id);
        self.minters.remove(&token.id);
        self.named_keys.remove(&token.id);
        if let Some(hash) = self.hashes.remove(&token.id) {
            self.by_hash.remove(&hash);
            if token.status == Validity::Expired {
                self.remember_expiry(hash, token);
            }
        }
        let mut id = token.id;
        while !self.all.contains_key(&id)
            && self.direct_copies(id).next().is_none()
            && let Some(original) = self.originals.remove(&id)
        {
            self.copies.remove(&(original, id));
            id = original;
        }
    }

    fn remember_expiry(&mut self, hash: Digest, token: &Token) {
        let own = self.expired.entry(token.principal_id).or_default();
        own.push(hash);
        self.expiries.insert(hash, token.expires_at);
        if own.len() > EXPIRED_PER_HOLDER {
            self.expiries.remove(&own.remove(0));
        }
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
        invitation: issued.invitation,
        sign_in: issued.signature.is_some(),
        stepped_up_at: None,
        token: None,
    });
    let mut minters = state.minters_of_new(event.actor, token.principal_id);
    if issued.cause == Some(Cause::Succession) && event.actor.id == Some(token.principal_id) {
        minters.supersede_owners();
    }
    state.tokens.minters.insert(token.id, minters);
    if let Some(original) = token.minted_with.filter(|_| event.actor.id == Some(token.principal_id)) {
        state.tokens.copies.insert((original, token.id));
        state.tokens.originals.insert(token.id, original);
    }
    state.tokens.all.insert(token.id, token.clone());
    state.tokens.by_hash.insert(issued.token_hash, token.id);
    state.tokens.hashes.insert(token.id, issued.token_hash);
    reindex(state, token, out);
}

pub(crate) fn end(state: &mut State, event: &Event, status: Validity, out: &mut Changes<'_>) {
    let id = event.subject_as();
    if let Some(token) = index::change(&mut state.tokens.all, id, |token| token.status = status) {
        reindex(state, token.clone(), out);
        state.tokens.forget(&token);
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

pub(crate) fn step_up(state: &mut State, event: &Event, key: Option<&Fingerprint>, out: &mut Changes<'_>) {
    state.tokens.named_keys.extend(key.map(|key| (event.subject_as::<TokenId>(), key.clone())));
    let freshen = |token: &mut Token| (token.locked, token.stepped_up_at) = (false, Some(event.at));
    if let Some(token) = index::change(&mut state.tokens.all, event.subject_as(), freshen) {
        out.record(Record::Token(token));
    }
}

pub(crate) fn unlock(state: &mut State, id: TokenId, out: &mut Changes<'_>) {
    if let Some(token) = index::change(&mut state.tokens.all, id, |token: &mut Token| token.locked = false) {
        out.record(Record::Token(token));
    }
}
