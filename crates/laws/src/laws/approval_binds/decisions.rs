//! Who may decide an approval, and when enough people have.

use govledger_model::{ApprovalDecided, Ruling};

use super::open;
use crate::{
    Holds,
    case::Case,
    require,
    state::{Approvers, Request},
    version::Version,
};

pub(super) fn check(case: &Case<'_>, decided: &ApprovalDecided) -> Holds {
    let (caller, request) = (case.caller, open(case, case.event.subject_as())?);
    require(!request.is_approved, "the approval had been decided")?;
    let (version, person) = (case.state.version, caller.actor.id.unwrap_or_default());
    let approvers = Approvers {
        state: case.state,
        requester: request.requester,
        minters: Some(&request.minters),
        now: case.now,
    };
    let is_partial = if request.terms.approvers.is_empty() {
        let may_decide = caller.is_owner_or_admin() && caller.is_interactive();
        require(may_decide, "only an owner or admin decides, on an interactive token")?;
        false
    } else {
        check_approver(case, request, &approvers, decided.decision)?
    };
    require(decided.partial == is_partial, "it misstates whether every quorum was met")?;
    require(!caller.is(request.requester), "the requester decided")?;
    // A requester who minted the decider's token could have kept it, and be deciding their own request. That
    // is tolerated only if the requester is an owner and the token has stepped up, or the decision is signed.
    let is_from_an_owner = request.requester.is_some_and(|id| case.state.principals.owners.contains(&id));
    let has_stepped_up = caller.token.as_ref().is_some_and(|token| token.stepped_up_at.is_some());
    let is_trusted = is_from_an_owner && (has_stepped_up || decided.signature.is_some());
    let mut minters = caller.minters.known_in(version);
    let is_minted_by_requester = minters.any(|minter| Some(minter) == request.requester);
    require(!is_minted_by_requester || is_trusted, "the decider's token came from the requester")?;
    let terms = &request.terms;
    if version == Version::Two {
        let key = decided.signature.as_ref().and_then(|it| case.state.keys.find(&it.key));
        let mut relays =
            caller.minters.relays().iter().chain(key.into_iter().flat_map(|it| it.minters.relays()));
        require(
            relays.all(|relay| *relay == person || case.is_owner(*relay)),
            "the decider's key or token came from an admin",
        )?;
        let counts = !approvers.could_have_asked(person)
            || terms.approvers.iter().any(|quorum| approvers.counts(person, quorum));
        require(
            counts || decided.decision == Ruling::Rejected,
            "the approver minted the credential that asked",
        )?;
        let authenticator = case.state.authenticators.confirmed.get(&person);
        let mut shared = caller.minters.all().intersection(request.minters.all());
        let may_be_alone = shared.any(|minter| {
            *minter != person
                && !case.is_owner(*minter)
                && authenticator.is_none_or(|it| it.untrusted.contains(minter))
                && case.state.keys_of(person).all(|key| key.untrusted.contains(minter))
        });
        require(
            !may_be_alone || caller.is_owner() || decided.decision == Ruling::Rejected,
            "a former owner could have both asked and approved",
        )?;
    }
    let is_what_was_asked = (decided.request_digest, decided.presentation_digest)
        == (terms.request_digest, terms.presentation_digest);
    require(is_what_was_asked, "the decider was shown another request")?;
    require(
        request.presentation_seq.is_some() || decided.decision == Ruling::Rejected,
        "what it approves had been erased",
    )
}

/// Checks the decider of a request that lists its quorums. Returns whether more people must approve.
fn check_approver(
    case: &Case<'_>,
    request: &Request,
    approvers: &Approvers<'_>,
    ruling: Ruling,
) -> Holds<bool> {
    let (caller, quorums) = (case.caller, &request.terms.approvers);

    let (person, rejects) = (caller.actor.id.unwrap_or_default(), ruling == Ruling::Rejected);
    let may_decide = quorums.iter().any(|quorum| approvers.belongs(person, quorum))
        || (rejects && caller.is_owner_or_admin());
    require(may_decide && caller.is_interactive(), "only its approvers decide, on an interactive token")?;
    if rejects {
        return Ok(false);
    }

    let is_again = request.approved_by.contains(&person);
    let people = Vec::from_iter(request.approved_by.iter().copied().chain((!is_again).then_some(person)));
    let is_met = approvers.meet(&people, quorums);
    require(is_met || !is_again, "the decider had approved before")?;
    Ok(!is_met)
}
