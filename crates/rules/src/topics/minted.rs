//! What becomes of the credentials that someone minted for others, once that someone may no longer have them.

use govledger_model::{Cause, Ended, Fact, KeyStatus, Kind, PrincipalId, Refusal, Token};
use govledger_projections::{KeyRecord, Minters};

use crate::engine::draft::Draft;
use crate::topics::{keys, tokens};
use crate::{Caller, Ruled, require};

/// Some of the credentials of others that a principal may have kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Minted {
    Nothing,
    /// Those of people, minted as a non-owner.
    ForPeople,
    /// All that were minted as a non-owner. An owner's are most of a company's, and cannot all end unasked.
    AsNonOwner,
    All,
}

impl Minted {
    fn covers(self, minter: PrincipalId, minters: &Minters) -> bool {
        match self {
            Self::Nothing => false,
            Self::ForPeople | Self::AsNonOwner => minters.non_owners().any(|other| other == minter),
            Self::All => minters.with_earlier_owners().any(|other| other == minter),
        }
    }

    /// The live tokens among them.
    pub(crate) fn tokens<'a>(self, by: &Caller<'a>, minter: PrincipalId) -> impl Iterator<Item = &'a Token> {
        let (state, now) = (by.state, by.now);
        state.tokens.minted_by(minter).filter(move |token| {
            let is_a_persons = state.agents.get(token.principal_id).is_some_and(|it| it.kind == Kind::Human);
            now < token.expires_at
                && (is_a_persons || self != Self::ForPeople)
                && self.covers(minter, &state.tokens.minters(token.id))
        })
    }

    /// The people who have an authenticator among them.
    fn enrolled<'a>(self, by: &Caller<'a>, minter: PrincipalId) -> impl Iterator<Item = PrincipalId> {
        let authenticators = &by.state.authenticators;
        authenticators.people().filter(move |person| {
            *person != minter && authenticators.of(*person).any(|totp| self.covers(minter, &totp.minters))
        })
    }

    /// The keys among them. Those that came through a non-owner need no event: they lapse.
    fn keys<'a>(self, by: &Caller<'a>, minter: PrincipalId) -> impl Iterator<Item = &'a KeyRecord> {
        let all = (self == Self::All).then(|| by.state.keys.after(None)).into_iter().flatten();
        all.filter(move |it| {
            it.key.status != KeyStatus::Revoked
                && it.key.principal_id != minter
                && self.covers(minter, &it.minters)
        })
    }

    pub(crate) fn is_empty(self, by: &Caller<'_>, minter: PrincipalId) -> bool {
        self.tokens(by, minter).next().is_none() && self.enrolled(by, minter).next().is_none()
    }

    /// Whether an owner would lose a token, an authenticator or a key.
    pub(crate) fn reaches_an_owner(self, by: &Caller<'_>, minter: PrincipalId) -> bool {
        let holders = self.tokens(by, minter).map(|token| token.principal_id);
        let of_keys = self.keys(by, minter).map(|it| it.key.principal_id);
        holders.chain(self.enrolled(by, minter)).chain(of_keys).any(|holder| by.is_an_owner(holder))
    }

    /// Refuses to end the last token that any owner has, as when an owner demotes the admin who named them.
    pub(crate) fn require_an_owners_token(self, by: &Caller<'_>, minter: PrincipalId) -> Ruled<()> {
        let mut held = by
            .state
            .agents
            .owners()
            .flat_map(|owner| tokens::live(by, owner.id))
            .filter(|it| !it.invitation)
            .peekable();
        let ends = |token: &Token| {
            token.principal_id != minter && self.covers(minter, &by.state.tokens.minters(token.id))
        };
        require(
            held.peek().is_none() || !held.all(ends),
            Refusal::Conflict(
                "Every owner's token came from this person, and would end. First have the operator run `govledger token recover` for an owner.",
            ),
        )
    }

    /// Revokes the tokens and keys, and resets the authenticators.
    pub(crate) fn end(self, by: &Caller<'_>, draft: &mut Draft<'_>, minter: PrincipalId, cause: Cause) {
        tokens::revoke_all(draft, self.tokens(by, minter), cause);
        keys::revoke_all(draft, self.keys(by, minter), cause);
        for person in self.enrolled(by, minter) {
            draft.record(person, Fact::TotpReset(Ended::by(cause)));
        }
    }
}
