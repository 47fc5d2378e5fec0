//! Whether a call has the approval that its rule asks for.

use govledger_model::{
    Approval, ApprovalId, CallTool, Digest, Mode, PrincipalId, Refusal, StandingApproval, StandingApprovalId,
    Unusable,
};
use govledger_projections::Principal;

use crate::engine::caller::is_live;
use crate::topics::approvals::{ApprovalRequest, Binding, check_usable};
use crate::topics::policy::Classification;
use crate::{Caller, Keys, Ruled};

pub(super) enum Clearance {
    Unneeded,
    /// An approval clears it. The digest is that of the call's request.
    Approved(ApprovalId, Digest),
    /// A standing approval clears it. The digest is that of the call's resource.
    Standing(StandingApprovalId, Digest),
    /// Nobody has been asked yet.
    Lacking(Classification),
}

/// Finds what clears a call. A rejection of this call comes first. An approval that the call names must fit it,
/// needed or not. Otherwise it looks for an approval, a standing approval, or one that is still pending.
pub(super) fn find(
    by: &Caller<'_>,
    keys: &Keys,
    agent: PrincipalId,
    action: &str,
    call: &CallTool,
    rule: Option<Classification>,
    named: Option<&Approval>,
) -> Ruled<Clearance> {
    let (state, now) = (by.state, by.now);
    let binding = || ApprovalRequest::of_call(agent, action, call)?.binding(keys);
    let require_unrejected = |request| match state.approvals.rejection(request, now) {
        Some(rejection) => Err(Refusal::ApprovalRejected(rejection.approval_id)),
        None => Ok(()),
    };
    if let Some(named) = named {
        let request = binding()?.request;
        require_unrejected(request)?;
        return match check_usable(state, named, request, now) {
            Ok(()) => Ok(Clearance::Approved(named.id, request)),
            Err(Unusable::Pending) => Err(Refusal::ApprovalRequired(named.id)),

            Err(reason) => Err(Refusal::ApprovalNotUsable(reason)),
        };
    }
    let Some(rule) = rule.filter(|rule| rule.mode == Mode::Approval) else { return Ok(Clearance::Unneeded) };
    let Binding { subject, request } = binding()?;
    require_unrejected(request)?;
    let open = |wanted| {
        state.approvals.of_request(request).find(|it| check_usable(state, it, request, now) == wanted)
    };
    if let Some(approved) = open(Ok(())) {
        return Ok(Clearance::Approved(approved.id, request));
    }
    let covers = |standing: &&StandingApproval| {
        is_live(standing.status, standing.expires_at, now)
            && (&*standing.action_type, standing.subject_digest, standing.policy_revision)
                == (action, subject, state.policy.revision)
            && call.amount.is_some_and(|amount| amount <= standing.max_amount)
            && rule.risk_level <= standing.risk_level
            && rule.required_authority.is_none()
            && state.agents.get(standing.created_by).is_some_and(Principal::is_owner)
    };
    match (state.approvals.standing_for(agent).find(covers), open(Err(Unusable::Pending))) {
        (Some(standing), _) => Ok(Clearance::Standing(standing.id, subject)),
        (None, Some(pending)) => Err(Refusal::ApprovalRequired(pending.id)),
        (None, None) => Ok(Clearance::Lacking(rule)),
    }
}
