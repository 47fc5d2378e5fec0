//! A standing approval remembers what an owner could approve alone, and covers only calls like that one.

use govledger_model::{ApprovalKind, Fact, Ruling, StandingApprovalCreated, StandingApprovalId, ToolCalled};

use super::{comparison, may_be_same, open};
use crate::{
    Holds,
    case::Case,
    require,
    state::{Approvers, Request, Standing},
    version::Version,
};

pub(super) fn check_new(case: &Case<'_>, standing: &StandingApprovalCreated) -> Holds {
    require(case.caller.is_owner(), "only an owner makes a standing approval")?;
    let approves =
        matches!(&case.main_event.fact, Fact::ApprovalDecide(it) if it.decision == Ruling::Approved);
    require(approves && standing.approval_id == case.main_event.subject_as(), "no approval goes with it")?;
    let Request { terms, requester, .. } = open(case, standing.approval_id)?;
    let (fits_version, last_revision) = match case.state.version {
        Version::One => (terms.has_resource, terms.policy_revision),
        // An approval outlives the changes that do not concern it, so it holds for the revisions since too.
        Version::Two => {
            let approvers =
                Approvers { state: case.state, requester: *requester, minters: None, now: case.now };
            let is_enough = approvers.meet(case.caller.actor.id.as_slice(), &terms.approvers);
            (is_enough && !terms.approvers.iter().any(|it| it.signed), case.state.policy.revision)
        }
    };
    let can_recur =
        fits_version && terms.kind == ApprovalKind::ToolCall && terms.required_authority.is_none();
    require(can_recur, "such a request must be decided each time")?;
    let is_the_same = *requester == Some(standing.agent_id)
        && (terms.policy_revision..=last_revision).contains(&standing.policy_revision)
        && (&terms.action_type, terms.subject_digest, terms.risk_level)
            == (&standing.action_type, standing.subject_digest, standing.risk_level);
    require(is_the_same, "it covers something else than was approved")
}

pub(super) fn check_use(case: &Case<'_>, id: StandingApprovalId, call: &ToolCalled) -> Holds {
    let standing = case.state.approvals.standing.get(&id).filter(|it| case.now < it.terms.expires_at);
    let standing = standing.ok_or("the standing approval had ended, or never existed")?;
    require(case.state.principals.owners.contains(&standing.creator), "its maker was no longer an owner")?;
    let (terms, version) = (&standing.terms, case.state.version);
    let covers_amount = match call.amount {
        Some(amount) => terms.max_amount.is_some_and(|most| amount <= most),
        None => version == Version::Two && standing.approved.amount.is_none(),
    };
    let covers = case.caller.is(terms.agent_id)
        && (&terms.action_type, Some(terms.subject_digest), terms.arguments_digest)
            == (&call.action_type, call.subject_digest, call.arguments_digest)
        && (version == Version::Two || terms.policy_revision == call.policy_revision)
        && may_be_same(
            standing.call.as_deref(),
            case.stored_call(),
            &free_arguments(case, standing),
            comparison(case, standing.version, standing.predates_rotation),
        )
        && covers_amount;
    require(covers, "the standing approval does not cover this call")?;
    let mut pausing = case.decision.iter().flat_map(|decision| &decision.deciders);
    let is_foreseen =
        pausing.all(|rule| rule.is_unconditional() || standing.approved.rule_ids.contains(&rule.id));
    require(
        is_foreseen || terms.arguments_digest.is_none(),
        "a rule pauses the call that did not pause the approved one",
    )
}

/// Version 1 binds no arguments. One that was made under it frees none from version 2 on.
pub(super) fn free_arguments<'a>(case: &Case<'a>, standing: &'a Standing) -> Vec<&'a str> {
    if case.state.version == Version::One {
        return vec![""];
    }
    if standing.terms.arguments_digest.is_none() {
        return Vec::new();
    }
    let freed = standing.terms.free_arguments.iter().chain(&standing.amount_pointers).map(String::as_str);
    let Standing { terms, .. } = standing;
    match &case.decision {
        Some(decision) => freed.chain(decision.amount_pointers()).collect(),
        None => {
            freed.chain(case.state.rulebook.amount_pointers_for(terms.agent_id, &terms.action_type)).collect()
        }
    }
}
