//! `approval_binds`: each approval was decided by another, entitled human, and used once, in time, for that
//! action.
//!
//! A request's digests are keyed with a secret of the server, so an audit can compare them but not compute
//! them. It therefore compares the tool, the amount and the resource in the clear as well.

use govledger_model::{
    ApprovalConsumed, ApprovalDecided, ApprovalId, ApprovalKind, Event, Fact, Ruling,
    StandingApprovalCreated, StandingApprovalId, ToolCalled,
};

use crate::{Entry, Holds, actions::Approval, case::Case, require, state::Request};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let approvals = &case.state.approvals;
    let Some(step) = case.profile.approval else { return Ok(()) };
    match step {
        Approval::Request(asked) => {
            let latest = case.now.plus_seconds(case.state.settings.approval_ttl_seconds);
            require(asked.expires_at <= latest, "it lasts longer than the company allows")
        }
        Approval::Decide(decided) => check_decision(case, decided),
        Approval::Consume(used) => check_use(case, used),
        Approval::CreateStanding(terms) => check_new_standing(case, terms),
        Approval::ToolCall(call) => {
            let before = case.earlier.last().map(|entry| &entry.event);
            let consumed = before.filter(|event| matches!(event.fact, Fact::ApprovalConsume(_)));
            require(
                call.approval_id == consumed.map(Event::subject_as),
                "it did not use up the approval that it names",
            )?;
            call.standing_approval_id.map_or(Ok(()), |id| check_standing_use(case, id, call))
        }
        Approval::EndStandingOfSubject => {
            let keeps_one = approvals.standing.values().any(|it| it.creator == case.event.subject_as());
            require(!keeps_one, "a standing approval outlives its maker")
        }
        Approval::EndAll => require(
            approvals.open.is_empty() && approvals.standing.is_empty(),
            "an approval survives the loss",
        ),
    }
}

fn open<'a>(case: &Case<'a>, id: ApprovalId) -> Holds<&'a Request> {
    let request =
        case.state.approvals.open.get(&id).ok_or("the approval was used up, rejected, or never asked for")?;
    require(case.now < request.terms.expires_at, "the approval had expired")?;
    Ok(request)
}

fn check_decision(case: &Case<'_>, decided: &ApprovalDecided) -> Holds {
    let (caller, request) = (case.caller, open(case, case.event.subject_as())?);
    require(!request.is_approved, "the approval had been decided")?;
    require(
        caller.is_owner_or_admin() && caller.is_interactive(),
        "only an owner or admin decides, on an interactive token",
    )?;
    require(!caller.is(request.requester), "the requester decided")?;
    // A requester who minted the decider's token could have kept it, and be deciding their own request. That
    // is tolerated only if the requester is an owner and the token has stepped up.
    let is_from_an_owner = request.requester.is_some_and(|id| case.state.principals.owners.contains(&id));
    let is_trusted = is_from_an_owner && caller.token.is_some_and(|token| token.stepped_up_at.is_some());
    let mut minters = case.state.credentials.minters(caller.actor.token_id.unwrap_or_default().into());
    let is_minted_by_requester = minters.any(|minter| Some(minter) == request.requester);
    require(!is_minted_by_requester || is_trusted, "the decider's token came from the requester")?;
    let terms = &request.terms;
    let is_what_was_asked = (decided.request_digest, decided.presentation_digest)
        == (terms.request_digest, terms.presentation_digest);
    require(is_what_was_asked, "the decider was shown another request")?;
    require(
        request.presentation_seq.is_some() || decided.decision == Ruling::Rejected,
        "what it approves had been erased",
    )
}

fn check_use(case: &Case<'_>, used: &ApprovalConsumed) -> Holds {
    let request = open(case, case.event.subject_as())?;
    let terms = &request.terms;
    require(request.is_approved, "nobody had approved it")?;
    require(case.caller.is(request.requester), "the approval is another's")?;
    require(terms.policy_revision == case.state.policy.revision, "the policy had changed since the request")?;
    let is_that_action = match case.later.first() {
        Some(Entry { event: Event { fact: Fact::ToolCall(call), .. }, resource }) => {
            (terms.kind, &terms.action_type, terms.amount)
                == (ApprovalKind::ToolCall, &call.action_type, call.amount)
                && call.request_digest == Some(terms.request_digest)
                && request.resource.may_equal(resource)
        }
        next => next.is_none() && terms.kind == ApprovalKind::NativeAction,
    };
    require(
        is_that_action && used.request_digest == terms.request_digest,
        "the approval is for another action",
    )
}

fn check_new_standing(case: &Case<'_>, standing: &StandingApprovalCreated) -> Holds {
    require(case.caller.is_owner(), "only an owner makes a standing approval")?;
    let approves =
        matches!(&case.main_event.fact, Fact::ApprovalDecide(it) if it.decision == Ruling::Approved);
    require(approves && standing.approval_id == case.main_event.subject_as(), "no approval goes with it")?;
    let Request { terms, requester, .. } = open(case, standing.approval_id)?;
    let can_recur =
        terms.kind == ApprovalKind::ToolCall && terms.has_resource && terms.required_authority.is_none();
    require(can_recur, "such a request must be decided each time")?;
    let is_the_same = *requester == Some(standing.agent_id)
        && (&terms.action_type, terms.subject_digest, terms.policy_revision, terms.risk_level)
            == (
                &standing.action_type,
                standing.subject_digest,
                standing.policy_revision,
                standing.risk_level,
            );
    require(is_the_same, "it covers something else than was approved")
}

fn check_standing_use(case: &Case<'_>, id: StandingApprovalId, call: &ToolCalled) -> Holds {
    let standing = case.state.approvals.standing.get(&id).filter(|it| case.now < it.terms.expires_at);
    let standing = standing.ok_or("the standing approval had ended, or never existed")?;
    require(case.state.principals.owners.contains(&standing.creator), "its maker was no longer an owner")?;
    let terms = &standing.terms;
    let covers = case.caller.is(terms.agent_id)
        && (&terms.action_type, Some(terms.subject_digest), terms.policy_revision)
            == (&call.action_type, call.subject_digest, call.policy_revision)
        && standing.resource.may_equal(case.resource)
        && call.amount.is_some_and(|amount| amount <= terms.max_amount);
    require(covers, "the standing approval does not cover this call")
}
