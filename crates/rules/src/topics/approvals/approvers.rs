//! Who may decide an approval, and when enough people have.

use govledger_model::{Approval, Authority, Forbidden, PrincipalId, Quorum, Refusal, Ruling, TokenKind};
use govledger_projections::Principal;

use crate::{Caller, require};

impl Caller<'_> {
    /// Refuses a caller who may not give this answer to an approval. Step-up and the approval's state come after.
    pub fn require_decider(&self, approval: &Approval, ruling: Ruling) -> Result<(), Refusal> {
        let requester = approval.requested_by;
        if approval.approvers.is_empty() && approval.required_authority == Some(Authority::Owner) {
            self.require_reserved()?;
        }
        require(!self.is(requester), Refusal::SelfApproval)?;
        if approval.approvers.is_empty() {
            self.require_owner_or_admin()?;
        } else {
            let may_reject = ruling == Ruling::Rejected && self.is_owner_or_admin();
            require(may_reject || self.is_among(&approval.approvers, requester), Forbidden::NotAnApprover)?;
        }
        let (_, token) = self.member()?;
        require(token.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;

        // Otherwise one admin could mint a token for each approver, and meet the quorum alone.
        let needs_own_token = ruling == Ruling::Approved && !approval.approvers.is_empty();
        require(
            !needs_own_token || self.state.tokens.relays(token).all(|minter| self.is(minter)),
            Forbidden::TokenFromAdmin,
        )?;

        // A requester who minted the decider's token may have kept it, and could approve themselves. Owners mint most
        // tokens, so where the requester is an owner, a step-up with that token lifts the refusal.
        let by_an_owner = self.state.agents.get(requester).is_some_and(Principal::is_owner);
        let is_cleared = by_an_owner && token.stepped_up_at.is_some();
        let may_be_kept = self.state.tokens.minters(token).any(|minter| minter == requester);
        require(!may_be_kept || is_cleared, Refusal::SelfApproval)
    }

    /// Whether the caller belongs to any of the quorums on a request of this agent.
    pub(crate) fn is_among(&self, quorums: &[Quorum], requester: PrincipalId) -> bool {
        self.id().is_some_and(|caller| quorums.iter().any(|quorum| self.belongs(caller, quorum, requester)))
    }

    /// Whether these different people meet every quorum, as things stand now.
    pub(crate) fn meet_quorums(
        &self,
        people: &[PrincipalId],
        quorums: &[Quorum],
        requester: PrincipalId,
    ) -> bool {
        quorums.iter().all(|quorum| {
            people.iter().filter(|person| self.belongs(**person, quorum, requester)).count()
                >= quorum.count as usize
        })
    }

    fn belongs(&self, id: PrincipalId, quorum: &Quorum, requester: PrincipalId) -> bool {
        let Some(person) = self.state.agents.get(id).filter(|it| it.is_active_person()) else { return false };
        if !quorum.names_people() {
            return person.is_owner() || (person.is_admin() && !quorum.owners_only);
        }
        self.state.access.groups_of(id, self.now).any(|group| Some(group) == quorum.group_id)
            || (quorum.accountable_owner
                && self.state.agents.get(requester).is_some_and(|it| it.owner_id == Some(id)))
    }
}
