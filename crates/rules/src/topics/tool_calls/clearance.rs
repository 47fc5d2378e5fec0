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
    let Binding { subject, request } = ask.binding(keys)?;
    if let Some(rejection) = by.state.approvals.rejection(request, by.now) {
        return Err(Refusal::ApprovalRejected(rejection.approval_id));
    }
    let usable = |approval: &Approval| match check_usable(approval, request, by.now) {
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
            Ok(()) => Ok(Clearance::Approved(named.id, request)),
            Err(Unusable::Pending) => Err(pending(named)),
            Err(reason) => Err(Refusal::ApprovalNotUsable(reason)),
        };
    }
    let open = |wanted| {
        by.state.approvals.of_request(request).find(|it| usable(it) == wanted && !by.may_be_approver_of(it))
    };
    if let Some(approved) = open(Ok(())) {
        return Ok(Clearance::Approved(approved.id, request));
    }
    match (standing::covering(by, keys, &ask, subject, verdict), open(Err(Unusable::Pending))) {
        (Some((standing, approved)), _) => {
            Ok(Clearance::Standing(standing.id, subject, approved.arguments_digest))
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
