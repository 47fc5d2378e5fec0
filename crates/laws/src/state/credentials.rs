//! Tokens and run capabilities.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use govledger_model::{
    CapabilityId, CapabilityIssued, Cause, Event, Fingerprint, Pattern, PrincipalId, RunId, Timestamp,
    TokenId, TokenIssued, TokenKind,
};

use super::{Minters, copies::Copies, relation::Relation};
use crate::case::Caller;

#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) holder: PrincipalId,
    pub(crate) kind: TokenKind,
    pub(crate) expires_at: Timestamp,
    pub(crate) minters: Minters,
    pub(crate) is_locked: bool,
    pub(crate) is_invitation: bool,
    pub(crate) stepped_up_at: Option<Timestamp>,
    /// The key for which an invitation last gave a code.
    pub(crate) named_key: Option<Fingerprint>,
}

/// No event ends a run capability, and a clock reset revives one that had expired. So none is forgotten.
pub(crate) struct Capability {
    pub(crate) run_id: RunId,
    pub(crate) expires_at: Timestamp,
    pub(crate) terms: Arc<CapabilityTerms>,
}

/// What the capabilities of many runs have in common. It is stored once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CapabilityTerms {
    pub(crate) agent_id: PrincipalId,
    pub(crate) scopes: Vec<Pattern>,
    /// The token that asked for it.
    pub(crate) asked_with: TokenId,
    pub(crate) minters: Minters,
}

#[derive(Default)]
pub(crate) struct Credentials {
    /// The tokens that no event has ended.
    pub(crate) tokens: HashMap<TokenId, Token>,
    held: Relation<PrincipalId, TokenId>,
    minted: Relation<PrincipalId, TokenId>,
    pub(crate) copies: Copies,
    pub(crate) capabilities: BTreeMap<CapabilityId, Capability>,
    capability_terms: BTreeSet<Arc<CapabilityTerms>>,
}

impl Credentials {
    pub(crate) fn token(&self, id: TokenId) -> Option<&Token> {
        self.tokens.get(&id)
    }

    /// A principal's tokens that no event has ended.
    pub(crate) fn held_by(&self, holder: PrincipalId) -> impl Iterator<Item = (TokenId, &Token)> {
        self.held.of(holder).filter_map(|id| Some((id, self.token(id)?)))
    }

    /// The tokens, not ended, that have a principal among their minters.
    pub(crate) fn minted_by(&self, minter: PrincipalId) -> impl Iterator<Item = &Token> {
        self.minted.of(minter).filter_map(|id| self.token(id))
    }

    pub(super) fn issue_token(&mut self, event: &Event, issued: &TokenIssued, caller: &Caller) {
        let (id, holder) = (event.subject_as(), issued.principal_id);
        let is_own_succession = issued.cause == Some(Cause::Succession) && caller.is(holder);
        let minters =
            if is_own_succession { caller.minters.of_own_succession() } else { caller.minters_for(holder) };
        let token = Token {
            holder,
            kind: issued.kind,
            expires_at: issued.expires_at,
            minters: if issued.kind == TokenKind::Interactive { minters } else { minters.of_api_token() },
            is_locked: issued.locked,
            is_invitation: issued.invitation,
            stepped_up_at: None,
            named_key: None,
        };
        self.copies.add(id, holder, caller.is(holder).then(|| caller.token_id()));
        self.held.add(holder, id);
        token.minters.ever().iter().for_each(|minter| self.minted.add(*minter, id));
        self.tokens.insert(id, token);
    }

    /// The tokens with which a passkey signs in count as its copies.
    pub(super) fn note_key(&mut self, id: uuid::Uuid, holder: PrincipalId) {
        self.copies.add(id.into(), holder, None);
    }

    pub(super) fn end_token(&mut self, id: TokenId) {
        if let Some(token) = self.tokens.remove(&id) {
            self.held.remove(token.holder, id);
            token.minters.ever().iter().for_each(|minter| self.minted.remove(*minter, id));
        }
    }

    pub(super) fn step_up(&mut self, event: &Event, key: Option<&Fingerprint>) {
        if let Some(token) = self.tokens.get_mut(&event.subject_as()) {
            (token.is_locked, token.stepped_up_at) = (false, Some(event.at));
            token.named_key = key.cloned().or(token.named_key.take());
        }
    }

    pub(super) fn unlock(&mut self, id: TokenId) {
        self.tokens.entry(id).and_modify(|token| token.is_locked = false);
    }

    pub(super) fn unlock_tokens_of(&mut self, person: PrincipalId) {
        for id in self.held.of(person) {
            self.tokens.entry(id).and_modify(|token| token.is_locked = false);
        }
    }

    pub(super) fn issue_capability(&mut self, event: &Event, issued: &CapabilityIssued, caller: &Caller) {
        let terms = CapabilityTerms {
            agent_id: issued.agent_id,
            scopes: issued.scopes.clone(),
            asked_with: caller.token_id(),
            minters: caller.minters_for(issued.agent_id),
        };
        let terms = self.capability_terms.get(&terms).cloned().unwrap_or_else(|| Arc::new(terms));
        self.capability_terms.insert(terms.clone());
        let capability = Capability { run_id: issued.run_id, expires_at: issued.expires_at, terms };
        self.capabilities.insert(event.subject_as(), capability);
    }
}
