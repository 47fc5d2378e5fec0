//! What about a principal needs a person's attention.

use govledger_model::{Kind, Rank, Status, Timestamp, TokenKind, Warning, limits};

use crate::{Principal, State};

impl State {
    /// The warnings that hold for a principal now.
    pub fn warnings(&self, principal: &Principal, now: Timestamp) -> Vec<Warning> {
        let holds = |warning: &Warning| match warning {
            Warning::OwnerInactive => {
                let owner = principal.owner_id.and_then(|id| self.agents.get(id));
                principal.status != Status::Deleted && owner.is_some_and(|owner| !owner.is_active())
            }
            Warning::BillingModeMismatch => {
                let after_seconds = self.settings().mismatch_alert_after_seconds;
                !now.is_before(principal.mismatch_since.map(|at| at.plus_seconds(after_seconds)))
            }
            Warning::TokenExpiring => self.last_token_expires_soon(principal, now),
            Warning::TokenMinterLeft => self.has_token_from_a_leaver(principal),
            Warning::BudgetOverrun => {
                self.delegations.held_by(principal.id).any(|link| link.overrun.is_some())
            }
        };
        Warning::ALL.iter().copied().filter(holds).collect()
    }

    /// A person's api token is no stand-in for their interactive one, so each kind counts by itself. A passkey is one.
    fn last_token_expires_soon(&self, holder: &Principal, now: Timestamp) -> bool {
        let is_needed = |kind: &&TokenKind| **kind == TokenKind::Api || !self.has_passkey(holder.id);
        TokenKind::ALL.iter().filter(is_needed).any(|kind| {
            let held = self.tokens.held_by(holder.id).filter(|it| it.kind == *kind && !it.invitation);
            let last = held.map(|it| it.expires_at).max();
            last.is_some_and(|at| at <= now.plus_seconds(limits::TOKEN_WARNING_SECONDS))
        })
    }

    fn has_token_from_a_leaver(&self, holder: &Principal) -> bool {
        let may_mint = |minter: &Principal| match minter.kind {
            Kind::Human => minter.is_owner() || (minter.is_admin() && holder.rank != Rank::Owner),
            Kind::Model | Kind::Service => minter.is_active(),
        };
        self.tokens.held_by(holder.id).any(|token| {
            let minters = self.tokens.minters(token.id);
            !minters.all().filter(|id| *id != holder.id).filter_map(|id| self.agents.get(id)).all(may_mint)
        })
    }
}
