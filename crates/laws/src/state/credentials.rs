//! Tokens, run capabilities and authenticators.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    CapabilityId, CapabilityIssued, Event, PrincipalId, Timestamp, TokenId, TokenIssued, TokenKind,
};

use super::relation::Relation;
use crate::v1;

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub(crate) holder: PrincipalId,
    pub(crate) kind: TokenKind,
    pub(crate) expires_at: Timestamp,
    /// The original minter, who saw the token's secret and may have kept a copy. Absent for root.
    pub(crate) minter: Option<PrincipalId>,
    pub(crate) is_locked: bool,
    pub(crate) stepped_up_at: Option<Timestamp>,
}

#[derive(Default)]
pub(crate) struct Authenticator {
    /// The minters of the token that enrolled it. Any of them could have enrolled, and so hold the secret.
    pub(crate) minters: Vec<PrincipalId>,
    /// The TOTP time steps whose codes were used, and are recent enough to be replayed.
    pub(crate) used_steps: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Credentials {
    pub(crate) tokens: BTreeMap<TokenId, Token>,
    held: Relation<PrincipalId, TokenId>,
    /// For an interactive token, the non-owners who minted it or a token that led to it. Each could have kept
    /// a copy, and so could be the one who uses it.
    earlier_minters: BTreeMap<TokenId, BTreeSet<PrincipalId>>,
    pub(crate) authenticators: BTreeMap<PrincipalId, Authenticator>,
    /// Until when each recent wrong code counts against its person.
    pub(crate) wrong_codes: BTreeMap<PrincipalId, Vec<Timestamp>>,
    /// Each run capability, with the token that asked for it.
    pub(crate) capabilities: BTreeMap<CapabilityId, (CapabilityIssued, TokenId)>,
    capabilities_by_expiry: BTreeSet<(Timestamp, CapabilityId)>,
    /// No event ends a capability, so expired ones are simply forgotten. This is the latest expiry among
    /// them: a clock that is reset to before it brings some of them back.
    pub(crate) forgotten_until: Timestamp,
}

impl Credentials {
    pub(crate) fn token(&self, id: TokenId) -> Option<&Token> {
        self.tokens.get(&id)
    }

    /// A principal's tokens that no event has ended.
    pub(crate) fn held_by(&self, holder: PrincipalId) -> impl Iterator<Item = TokenId> {
        self.held.of(holder)
    }

    /// Everyone who minted a token, or one that led to it, and so may have kept a copy.
    pub(crate) fn minters(&self, id: TokenId) -> impl Iterator<Item = PrincipalId> {
        self.minters_below_owner(id).chain(self.token(id).and_then(|token| token.minter))
    }

    /// Those of them who were no owner then.
    pub(crate) fn minters_below_owner(&self, id: TokenId) -> impl Iterator<Item = PrincipalId> {
        self.earlier_minters.get(&id).into_iter().flatten().copied()
    }

    pub(super) fn issue_token(
        &mut self,
        event: &Event,
        issued: &TokenIssued,
        owners: &BTreeSet<PrincipalId>,
    ) {
        let (id, actor) = (event.subject_as(), event.actor.id.unwrap_or_default());
        let is_own = actor == issued.principal_id;
        if issued.kind == TokenKind::Interactive && (is_own || !owners.contains(&actor)) {
            let inherited = self.earlier_minters.get(&token_used(event)).into_iter().flatten().copied();
            let minters = inherited.chain(event.actor.id.filter(|_| !is_own)).collect();
            self.earlier_minters.insert(id, minters);
        }
        let token = Token {
            holder: issued.principal_id,
            kind: issued.kind,
            expires_at: issued.expires_at,
            minter: issued.original_minter_id,
            is_locked: issued.locked,
            stepped_up_at: None,
        };
        self.held.add(token.holder, id);
        self.tokens.insert(id, token);
    }

    pub(super) fn end_token(&mut self, id: TokenId) {
        self.earlier_minters.remove(&id);
        if let Some(token) = self.tokens.remove(&id) {
            self.held.remove(token.holder, id);
        }
    }

    pub(super) fn step_up(&mut self, event: &Event, step: u64) {
        if let Some(token) = self.tokens.get_mut(&event.subject_as()) {
            (token.is_locked, token.stepped_up_at) = (false, Some(event.at));
        }
        let person = event.actor.id.unwrap_or_default();
        let used_steps = &mut self.authenticators.entry(person).or_default().used_steps;
        used_steps.retain(|used| used.abs_diff(step) <= 2 * v1::TOTP_DRIFT_STEPS);
        used_steps.push(step);
    }

    pub(super) fn enrol(&mut self, event: &Event) {
        let minters = self.minters(token_used(event)).collect();
        self.authenticators.insert(event.subject_as(), Authenticator { minters, used_steps: Vec::new() });
    }

    pub(super) fn count_wrong_code(&mut self, event: &Event) {
        let counted = self.wrong_codes.entry(event.actor.id.unwrap_or_default()).or_default();
        counted.drain(..counted.len().saturating_sub(v1::WRONG_CODES - 1));
        counted.push(event.at.plus_seconds(v1::WRONG_CODES_WINDOW_SECONDS));
    }

    /// After a clock reset, used and wrong TOTP codes would lie in the future and lock people out.
    pub(super) fn forget_codes(&mut self) {
        self.wrong_codes.clear();
        self.authenticators.values_mut().for_each(|authenticator| authenticator.used_steps.clear());
    }

    pub(super) fn issue_capability(&mut self, event: &Event, issued: &CapabilityIssued) {
        self.forget_capabilities(event.at);
        self.capabilities.insert(event.subject_as(), (issued.clone(), token_used(event)));
        self.capabilities_by_expiry.insert((issued.expires_at, event.subject_as()));
    }

    fn forget_capabilities(&mut self, now: Timestamp) {
        while let Some(&(expires_at, id)) = self.capabilities_by_expiry.first().filter(|first| first.0 <= now)
        {
            self.capabilities_by_expiry.pop_first();
            self.capabilities.remove(&id);
            self.forgotten_until = self.forgotten_until.max(expires_at);
        }
    }
}

/// The actor's token. For root and the system it is the nil id, which names no token.
fn token_used(event: &Event) -> TokenId {
    TokenId(event.actor.token_id.unwrap_or_default())
}
