//! Whether a call has the approval that its rules ask for.

use govledger_model::{
    Approval, ApprovalId, Digest, PolicyOutcome, Quorum, Refusal, StandingApprovalId, Unusable,
};
use govledger_policy::{Call, Verdict};

use crate::topics::approvals::{ApprovalRequest, Binding, check_usable, standing};
use crate::{Caller, Keys, Ruled};

pub(super) enum Clearance {
    Unneeded,
    /// An approval clears it. The digest is that of the call's request.
    Approved(ApprovalId, Digest),
    /// A standing approval clears it. The digests are those of the call's resources and bound arguments.
    Standing(StandingApprovalId, Digest, Option<Digest>),
    /// Nobody has been asked yet.
    Lacking,
}

/// Finds what clears a call. A rejection of this call comes first. An approval that the call names must fit it,
/// needed or not. Otherwise it looks for an approval, a standing approval, or one that is still pending.
pub(super) fn find(
    by: &Caller<'_>,
    keys: &Keys,
    call: &Call<'_>,
    verdict: &Verdict<'_>,
    named: Option<&Approval>,
) -> Ruled<Clearance> {
    let is_paused = verdict.outcome == PolicyOutcome::Approval;
    if named.is_none() && !is_paused {
        return Ok(Clearance::Unneeded);
    }
    let ask = ApprovalRequest::of_call(call, verdict.amount)?;
    let bindings = keys.generations().map(|keys| ask.binding(&keys)).collect::<Ruled<Vec<Binding>>>()?;
    let requests = Vec::from_iter(bindings.iter().map(|binding| binding.request));
    if let Some(rejection) = requests.iter().find_map(|it| by.state.approvals.rejection(*it, by.now)) {
        return Err(Refusal::ApprovalRejected(rejection.approval_id));
    }
    let usable = |approval: &Approval| match check_usable(approval, &requests, by.now) {
        Ok(()) | Err(Unusable::Pending) if is_paused && !is_enough(approval, verdict) => {
            Err(Unusable::PolicyChanged)
        }
        usable => usable,
    };
    let pending = |approval: &Approval| {
        Refusal::ApprovalRequired(approval.id, verdict.grounds(call, &by.state.settings().currency))
    };
    if let Some(named) = named {
        return match usable(named) {
            Ok(()) if by.may_be_approver_of(named) => Err(Refusal::SelfApproval),
            Ok(()) => Ok(Clearance::Approved(named.id, named.request_digest)),
            Err(Unusable::Pending) => Err(pending(named)),
            Err(reason) => Err(Refusal::ApprovalNotUsable(reason)),
        };
    }
    let open = |wanted| {
        let mut asked = requests.iter().flat_map(|request| by.state.approvals.of_request(*request));
        asked.find(|it| usable(it) == wanted && !by.may_be_approver_of(it))
    };
    if let Some(approved) = open(Ok(())) {
        return Ok(Clearance::Approved(approved.id, approved.request_digest));
    }
    let covering = keys.generations().zip(&bindings).find_map(|(asked_under, binding)| {
        standing::covering(by, keys, &ask, (&asked_under, binding.subject), verdict)
    });
    match (covering, open(Err(Unusable::Pending))) {
        (Some((standing, approved)), _) => {
            Ok(Clearance::Standing(standing.id, standing.subject_digest, approved.arguments_digest))
        }
        (None, Some(approval)) => Err(pending(approval)),
        (None, None) => Ok(Clearance::Lacking),
    }
}

/// Whether an approval asked for all that the rules which pause its call now ask for. Those can be others than at
/// first without any change of the policy, once a limit has been reached.
fn is_enough(approval: &Approval, verdict: &Verdict<'_>) -> bool {
    let terms = approval.quorums();
    let is_met = |needed: &Quorum| {
        terms.iter().any(|term| {
            (term.group_id, term.accountable_owner) == (needed.group_id, needed.accountable_owner)
                && term.owners_only >= needed.owners_only
                && term.signed >= needed.signed
                && term.count >= needed.count
        })
    };
    verdict.was_foreseen(approval.policy_revision, approval.class) && verdict.quorums.iter().all(is_met)
}
