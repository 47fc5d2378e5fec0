//! Who may decide an approval, and when enough people have.

use govledger_model::{
    Approval, ApprovalStatus, Authority, Forbidden, PrincipalId, Quorum, Refusal, Ruling, TokenKind,
};
use govledger_projections::{Minters, Principal};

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
        let (decider, token) = self.member()?;
        require(token.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;

        let minters = self.minters();
        // A requester who minted the decider's token may have kept it, and could approve themselves. Owners mint most
        // tokens, so where the requester is an owner, a step-up with that token lifts the refusal, or a signature.
        let is_cleared = self.is_an_owner(requester) && (token.stepped_up_at.is_some() || self.has_key());
        require(!minters.contains(requester) || is_cleared, Refusal::SelfApproval)?;
        // Otherwise an admin could decide in a colleague's name, and meet any quorum alone.
        self.require_no_admin_among(&minters)?;
        let counts = || approval.quorums().iter().any(|quorum| self.counts(decider.id, quorum, approval));
        require(ruling == Ruling::Rejected || counts(), Refusal::SelfApproval)?;
        // An authenticator that a former owner could have enrolled since shows no second person.
        let totp = self.state.authenticators.confirmed(decider.id);
        let of_keys = self.state.active_keys(decider.id).map(|key| &key.untrusted_minters);
        let untrusted = Vec::from_iter(totp.map(|totp| &totp.untrusted_minters).into_iter().chain(of_keys));
        let can_prove_presence = self
            .shared_minters(approval)
            .iter()
            .all(|minter| untrusted.iter().any(|it| !it.contains(minter)));
        require(
            ruling == Ruling::Rejected || decider.is_owner() || can_prove_presence,
            Forbidden::TokenFromFormerOwner,
        )
    }

    /// Refuses a token or a key that an admin may hold.
    pub(crate) fn require_no_admin_among(&self, minters: &Minters) -> Result<(), Refusal> {
        require(
            minters.non_owners().all(|minter| self.is(minter) || self.is_an_owner(minter)),
            Forbidden::TokenFromAdmin,
        )
    }

    /// Whether the requester minted the caller's token, and it has never stepped up.
    pub(crate) fn may_be_requester_of(&self, approval: &Approval) -> bool {
        self.minters().contains(approval.requested_by)
            && self.member().is_ok_and(|(_, it)| it.stepped_up_at.is_none())
    }

    /// Whether a pending request waits for the caller's own approval, and could then be used.
    pub fn is_to_approve(&self, approval: &Approval) -> bool {
        let is_news =
            |id| !approval.approved_by.contains(&id) || self.are_enough_for(approval, &approval.approved_by);
        approval.status_at(self.now) == ApprovalStatus::Pending
            && self.require_decider(approval, Ruling::Approved).is_ok()
            && self.id().is_some_and(is_news)
            && self.obstacle_to_request(approval).is_none()
    }

    /// The people whose approval would count, and whether all of them together are enough. None for a caller who may
    /// not learn the members of the groups that it names.
    pub fn possible_approvers(&self, approval: &Approval) -> Option<(Vec<PrincipalId>, bool)> {
        let quorums = approval.quorums();
        let mut groups = quorums.iter().filter_map(|quorum| self.state.access.group(quorum.group_id?));
        groups.all(|group| self.sees_group(group)).then_some(())?;
        let counts = |id: &PrincipalId| {
            *id != approval.requested_by && quorums.iter().any(|quorum| self.counts(*id, quorum, approval))
        };
        let people = Vec::from_iter(self.state.agents.people().map(|person| person.id).filter(counts));
        let are_enough = self.are_enough_for(approval, &people);
        Some((people, are_enough))
    }

    /// Whether only a code or a signature can show that a second person is there.
    pub(crate) fn must_prove_presence(&self, approval: &Approval) -> bool {
        self.id().is_some_and(|id| self.state.can_step_up(id)) && !self.shared_minters(approval).is_empty()
    }

    /// The former owners who may have kept both the caller's token and the credential that asked.
    fn shared_minters(&self, approval: &Approval) -> Vec<PrincipalId> {
        let of_request = self.state.approvals.minters(approval.id);
        (self.minters().all())
            .filter(|minter| of_request.contains(*minter) && !self.is(*minter) && !self.is_an_owner(*minter))
            .collect()
    }

    /// Whether the caller may be one of the people who approved, with a token that they minted for the requester.
    pub(crate) fn may_be_approver_of(&self, approval: &Approval) -> bool {
        let (own, of_request) = (self.minters(), self.state.approvals.minters(approval.id));
        let mut approvers = approval.approved_by.iter().copied().chain(approval.decided_by);
        self.is(approval.requested_by)
            && approvers.any(|person| {
                own.contains(person) && !of_request.contains(person) && !self.is_an_owner(person)
            })
    }

    /// Whether the caller belongs to any of the quorums on a request of this agent.
    pub(crate) fn is_among(&self, quorums: &[Quorum], requester: PrincipalId) -> bool {
        self.id().is_some_and(|caller| quorums.iter().any(|quorum| self.belongs(caller, quorum, requester)))
    }

    /// Whether these different people meet every quorum of an approval, as things stand now.
    pub(crate) fn are_enough_for(&self, approval: &Approval, people: &[PrincipalId]) -> bool {
        approval.quorums().iter().all(|quorum| {
            people.iter().filter(|person| self.counts(**person, quorum, approval)).count()
                >= quorum.count as usize
        })
    }

    /// Whether one owner meets every quorum on a request of this agent, with no need to sign for each call.
    pub(crate) fn is_enough_alone(
        &self,
        owner: PrincipalId,
        quorums: &[Quorum],
        requester: PrincipalId,
    ) -> bool {
        quorums
            .iter()
            .all(|quorum| quorum.count <= 1 && !quorum.signed && self.belongs(owner, quorum, requester))
    }

    /// Someone who may have asked is no second person. They count only as an owner, who could change the rule, or where
    /// the rule trusts whoever answers for the agent.
    fn counts(&self, id: PrincipalId, quorum: &Quorum, approval: &Approval) -> bool {
        let requester = approval.requested_by;
        let may_have_asked = self.state.approvals.minters(approval.id).contains(id) && !self.is_an_owner(id);
        self.belongs(id, quorum, requester)
            && (!may_have_asked || self.is_named_as_accountable(id, quorum, requester))
    }

    fn is_named_as_accountable(&self, id: PrincipalId, quorum: &Quorum, requester: PrincipalId) -> bool {
        quorum.accountable_owner && self.state.agents.get(requester).is_some_and(|it| it.owner_id == Some(id))
    }

    pub(crate) fn is_an_owner(&self, id: PrincipalId) -> bool {
        self.state.agents.get(id).is_some_and(Principal::is_owner)
    }

    fn belongs(&self, id: PrincipalId, quorum: &Quorum, requester: PrincipalId) -> bool {
        let Some(person) = self.state.agents.get(id).filter(|it| it.is_active_person()) else { return false };
        if !quorum.names_people() {
            return person.is_owner() || (person.is_admin() && !quorum.owners_only);
        }
        self.state.access.groups_of(id, self.now).any(|group| Some(group) == quorum.group_id)
            || self.is_named_as_accountable(id, quorum, requester)
    }
}
