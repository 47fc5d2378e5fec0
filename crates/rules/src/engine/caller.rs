//! Who is calling, and the guards that rules are made of.

use std::sync::OnceLock;

use govledger_model::{
    Actor, CapabilityClaims, DelegationId, Forbidden, PrincipalId, Refusal, Scope, Signature, Statement,
    Timestamp, Token, TokenKind, Validity,
};
use govledger_projections::{KeyRecord, Minters, Principal, State};

use crate::engine::signatures;
use crate::topics::chains;
use crate::{Credential, Ruled, require};

/// The holder of a live credential, at one moment.
pub struct Caller<'a> {
    pub state: &'a State,
    pub now: Timestamp,
    identity: Identity<'a>,
    /// Whether it counts as stepped up, whatever its token says.
    assumed_step_up: Option<bool>,
    /// Whether it holds `ledger.read`. It is cached, because a list asks once for each item.
    reads_ledger: OnceLock<bool>,
}

#[derive(Clone, Copy)]
enum Identity<'a> {
    Root,
    Token(&'a Principal, &'a Token),
    Capability(&'a Principal, &'a CapabilityClaims),
    Passkey(&'a Principal, &'a KeyRecord, &'a Signature),
}

impl<'a> Caller<'a> {
    /// Authenticates. There is no default identity.
    pub fn new(state: &'a State, credential: &'a Credential, now: Timestamp) -> Result<Self, Refusal> {
        let identity = identify(state, credential, now).ok_or_else(|| why_unknown(state, credential, now))?;
        Ok(Self { state, now, identity, assumed_step_up: None, reads_ledger: OnceLock::new() })
    }

    pub(crate) fn dry_run(self, is_dry_run: bool) -> Self {
        Self { assumed_step_up: is_dry_run.then_some(true), ..self }
    }

    pub(crate) fn without_step_up(self) -> Self {
        Self { assumed_step_up: Some(false), ..self }
    }

    /// The same caller, in the state that its command has reached so far.
    pub(crate) fn within<'b>(&'b self, state: &'b State) -> Caller<'b> {
        Caller { state, reads_ledger: OnceLock::new(), ..*self }
    }

    /// The principal, unless this is root.
    pub fn principal(&self) -> Option<&'a Principal> {
        match self.identity {
            Identity::Root => None,
            Identity::Token(principal, _)
            | Identity::Capability(principal, _)
            | Identity::Passkey(principal, ..) => Some(principal),
        }
    }

    /// The principal's id, unless this is root.
    pub fn id(&self) -> Option<PrincipalId> {
        self.principal().map(|principal| principal.id)
    }

    /// The caller, as its events name it.
    pub fn actor(&self) -> Actor {
        match self.identity {
            Identity::Root => Actor::ROOT,
            Identity::Token(principal, token) => Actor::principal(principal.id, token.id),
            Identity::Capability(principal, claims) => Actor::principal(principal.id, claims.jti),
            Identity::Passkey(principal, record, _) => Actor::principal(principal.id, record.key.id),
        }
    }

    /// Whether this is the root token.
    pub fn is_root(&self) -> bool {
        matches!(self.identity, Identity::Root)
    }

    /// The claims of the run capability, if that is the credential.
    pub fn capability(&self) -> Option<&'a CapabilityClaims> {
        if let Identity::Capability(_, claims) = self.identity { Some(claims) } else { None }
    }

    /// The key and the signature, if a passkey is signing in.
    pub(crate) fn passkey(&self) -> Option<(&'a KeyRecord, &'a Signature)> {
        if let Identity::Passkey(_, key, signature) = self.identity { Some((key, signature)) } else { None }
    }

    pub(crate) fn is_invited(&self) -> bool {
        self.member().is_ok_and(|(_, token)| token.invitation)
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.assumed_step_up == Some(true)
    }

    /// Refuses a credential that may not read: a run capability, an invitation, or a token that must step up first.
    pub fn require_reader(&self) -> Result<(), Refusal> {
        require(self.passkey().is_none(), Refusal::Unauthenticated)?;
        require(!self.is_invited(), Forbidden::InvitationOnly)?;
        require(self.capability().is_none(), Forbidden::OutsideCapability)?;
        require(!self.is_locked(), Refusal::StepUpRequired)
    }

    /// The principal and its token.
    pub(crate) fn member(&self) -> Ruled<(&'a Principal, &'a Token)> {
        match self.identity {
            Identity::Token(principal, token) => Ok((principal, token)),
            Identity::Root => Err(Forbidden::RootNotAllowed.into()),
            Identity::Capability(..) => Err(Forbidden::OutsideCapability.into()),
            Identity::Passkey(..) => Err(Refusal::Unauthenticated),
        }
    }

    pub(crate) fn is(&self, principal: impl Into<Option<PrincipalId>>) -> bool {
        self.id().is_some() && self.id() == principal.into()
    }

    pub(crate) fn is_owner(&self) -> bool {
        self.principal().is_some_and(Principal::is_owner)
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.principal().is_some_and(Principal::is_admin)
    }

    pub(crate) fn is_owner_or_admin(&self) -> bool {
        self.is_owner() || self.is_admin()
    }

    /// Who else may have its credential.
    pub(crate) fn minters(&self) -> Minters {
        self.state.minters_of(self.actor())
    }

    pub(crate) fn is_locked(&self) -> bool {
        self.state.settings().step_up_required && self.member().is_ok_and(|(_, token)| token.locked)
    }

    pub(crate) fn reads_ledger(&self) -> bool {
        *self.reads_ledger.get_or_init(|| self.holds(Scope::LedgerRead))
    }

    /// Whether a live delegation gives it this scope.
    pub(crate) fn holds(&self, scope: Scope) -> bool {
        self.chain_for(scope).is_ok()
    }

    fn chain_for(&self, scope: Scope) -> Ruled<Vec<DelegationId>> {
        chains::for_scope(self.state, self.member()?.0, scope, self.now)
    }

    /// Owners and admins need no delegation, and anyone else one with this scope. Returns its chain.
    pub(crate) fn require_scope(&self, scope: Scope) -> Ruled<Vec<DelegationId>> {
        if self.is_owner_or_admin() { Ok(Vec::new()) } else { self.chain_for(scope) }
    }

    pub(crate) fn require_owner(&self) -> Ruled<()> {
        require(self.is_owner(), Forbidden::OwnerOnly)
    }

    pub(crate) fn require_owner_or_admin(&self) -> Ruled<()> {
        require(self.is_owner_or_admin(), Forbidden::OwnerOrAdminOnly)
    }

    /// A reserved action belongs to owners alone, and an admin is told so in a code of its own.
    pub(crate) fn require_reserved(&self) -> Ruled<()> {
        require(!self.is_admin(), Refusal::OwnerRequired)?;
        self.require_owner()
    }

    pub(crate) fn require_step_up(&self) -> Ruled<()> {
        if !self.needs_step_up() {
            return Ok(());
        }
        require(self.member()?.1.kind == TokenKind::Interactive, Forbidden::StepUpNotPossible)?;
        require(self.assumed_step_up.is_none() && self.fresh_until().is_some(), Refusal::StepUpRequired)
    }

    /// Whether the actions that ask for step-up ask it of this caller.
    pub(crate) fn needs_step_up(&self) -> bool {
        !self.is_root() && !self.is_dry_run() && self.state.settings().step_up_required
    }

    /// Until when its token counts as stepped up, if it does now.
    pub(crate) fn fresh_until(&self) -> Option<Timestamp> {
        // A step-up that lies in the future is from before a clock reset, and does not count.
        let stepped_up_at = self.member().ok()?.1.stepped_up_at.filter(|at| *at <= self.now)?;
        Some(stepped_up_at.plus_seconds(self.state.settings().step_up_max_age_seconds))
            .filter(|end| self.now < *end)
    }
}

fn identify<'a>(state: &'a State, credential: &'a Credential, now: Timestamp) -> Option<Identity<'a>> {
    let active = |id| state.agents.get(id).filter(|principal| principal.is_active());
    let live = |token: &&Token| is_live(token.status, token.expires_at, now);
    match credential {
        Credential::Root => Some(Identity::Root),
        Credential::Token(hash) => {
            let token = state.tokens.with_hash(*hash).filter(live)?;
            Some(Identity::Token(active(token.principal_id)?, token))
        }
        Credential::Passkey(signature) => {
            // An SSH key may be enrolled in several companies, and a sign-in names none.
            let record =
                state.keys.with_fingerprint(&signature.key).filter(|_| signature.webauthn.is_some())?;
            signatures::check_with(state, record, signature, Statement::sign_in(), now).ok()?;
            Some(Identity::Passkey(active(record.key.principal_id)?, record, signature))
        }
        Credential::Capability(claims) => {
            // A capability ends with the token that issued it. Otherwise whoever had a token for a moment could
            // outlast its revocation.
            state.tokens.get(claims.token_id).filter(live)?;
            // After its run has ended, a capability authorizes nothing, but can still settle what it has
            // authorized.
            let is_known =
                state.runs.get(claims.run_id).is_none() || state.runs.capability(claims.jti).is_some();
            (is_known && now.seconds() < claims.exp)
                .then_some(Identity::Capability(active(claims.sub)?, claims))
        }
    }
}

/// Only a token's holder can learn from this that it has expired. A revoked one, which a thief may hold, learns nothing.
fn why_unknown(state: &State, credential: &Credential, now: Timestamp) -> Refusal {
    let Credential::Token(hash) = credential else { return Refusal::Unauthenticated };
    state
        .tokens
        .expiry_of(*hash)
        .filter(|at| *at <= now)
        .map_or(Refusal::Unauthenticated, Refusal::TokenExpired)
}

/// Expiry is checked at use. Timers only record it.
pub(crate) fn is_live(status: Validity, expires_at: impl Into<Option<Timestamp>>, now: Timestamp) -> bool {
    status == Validity::Active && now.is_before(expires_at)
}
