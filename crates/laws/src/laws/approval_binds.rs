//! `approval_binds`: each approval was decided by another, entitled human, and used once, in time, for that
//! action. A rejected call stayed refused.
//!
//! A request's digests are keyed with a secret of the server, so an audit can compare them but not compute
//! them. It therefore compares the tool, the amount and what the call says in the clear as well.

mod decisions;
mod presentations;
mod standing;

use govledger_model::{ApprovalConsumed, ApprovalId, ApprovalKind, Digest, Event, Fact, PrincipalId};

use crate::{
    Call, Entry, Holds,
    actions::Approval,
    case::Case,
    require,
    state::{Attempt, Request},
    v2::{arguments::are_same, masks::Comparison},
    version::Version,
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let approvals = &case.state.approvals;
    let Some(step) = case.profile.approval else { return Ok(()) };
    match step {
        Approval::Request(asked) => {
            let latest = case.now.plus_seconds(case.state.settings.approval_ttl_seconds);
            require(asked.expires_at <= latest, "it lasts longer than the company allows")?;
            presentations::check(case, asked)?;
            match asked.kind {
                ApprovalKind::ToolCall => {
                    check_unrejected(case, &asked.action_type, asked.amount, Some(asked.request_digest))
                }
                ApprovalKind::NativeAction => Ok(()),
            }
        }
        Approval::Decide(decided) => decisions::check(case, decided),
        Approval::Consume(used) => check_use(case, used),
        Approval::Withdraw => check_withdrawal(case),
        Approval::CreateStanding(terms) => standing::check_new(case, terms),
        Approval::ToolCall(call) => {
            let before = case.earlier.last().map(|entry| &entry.event);
            let consumed = before.filter(|event| matches!(event.fact, Fact::ApprovalConsume(_)));
            require(
                call.approval_id == consumed.map(Event::subject_as),
                "it did not use up the approval that it names",
            )?;
            // A rejection does not bind a call that the policy has since come to allow by itself.
            if call.approval_id.is_some() || call.standing_approval_id.is_some() {
                check_unrejected(case, &call.action_type, call.amount, call.request_digest)?;
            }
            call.standing_approval_id.map_or(Ok(()), |id| standing::check_use(case, id, call))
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

fn check_unrejected(
    case: &Case<'_>,
    action: &str,
    amount: Option<u64>,
    request_digest: Option<Digest>,
) -> Holds {
    let attempt =
        Attempt { agent: case.caller.actor.id, action, amount, request_digest, call: case.stored_call() };
    require(!case.state.approvals.rejections.bind(&attempt, case.now), "that call had been rejected")
}

fn open<'a>(case: &Case<'a>, id: ApprovalId) -> Holds<&'a Request> {
    let request =
        case.state.approvals.open.get(&id).ok_or("the approval was used up, rejected, or never asked for")?;
    require(case.now < request.terms.expires_at, "the approval had expired")?;
    Ok(request)
}

fn check_use(case: &Case<'_>, used: &ApprovalConsumed) -> Holds {
    let (request, version) = (open(case, case.event.subject_as())?, case.state.version);
    let terms = &request.terms;
    require(request.is_approved, "nobody had approved it")?;
    require(case.caller.is(request.requester), "the approval is another's")?;
    // In version 2, `policy_was_followed` asks of the call whether its approval is still enough.
    let is_current = version == Version::Two || terms.policy_revision == case.state.policy.revision;
    require(is_current, "the policy had changed since the request")?;
    // Someone who approves, and then mints the credential that uses the approval, has approved for themself.
    let is_new_minter = |approver: &PrincipalId| {
        case.caller.minters.all().contains(approver)
            && !request.minters.all().contains(approver)
            && !case.is_owner(*approver)
    };
    require(
        version == Version::One || !request.approved_by.iter().any(is_new_minter),
        "it is used with a credential that came from one of its approvers",
    )?;
    let is_that_action = match case.later.first() {
        Some(Entry { event: Event { fact: Fact::ToolCall(call), .. }, text, .. }) => {
            (terms.kind, &terms.action_type, terms.amount)
                == (ApprovalKind::ToolCall, &call.action_type, call.amount)
                && call.request_digest == Some(terms.request_digest)
                && may_be_same(
                    request.call.as_deref(),
                    text.as_ref().map(|it| &*it.call),
                    &[],
                    comparison(case, request.version, request.predates_rotation),
                )
        }
        next => next.is_none() && terms.kind == ApprovalKind::NativeAction,
    };
    require(
        is_that_action && used.request_digest == terms.request_digest,
        "the approval is for another action",
    )
}

/// A hidden call may equal any other, so that an erasure cannot make a lawful log unlawful.
fn may_be_same(approved: Option<&Call>, made: Option<&Call>, free: &[&str], comparison: Comparison) -> bool {
    approved.zip(made).is_none_or(|(approved, made)| {
        approved.has_subject_of(made, comparison)
            && are_same(approved.arguments.as_ref(), made.arguments.as_ref(), free, comparison)
    })
}

/// How a call that is made now is compared with one that was asked for under that version.
fn comparison(case: &Case<'_>, asked_under: Version, predates_rotation: bool) -> Comparison {
    match (asked_under, case.state.version) {
        (_, Version::One) => Comparison::AsStored,
        (Version::One, Version::Two) => Comparison::AgainstUnmasked,
        (Version::Two, Version::Two) if predates_rotation => Comparison::AcrossRotation,
        (Version::Two, Version::Two) => Comparison::ThroughMasks,
    }
}

fn check_withdrawal(case: &Case<'_>) -> Holds {
    let Request { terms, requester, approved_by, is_approved, .. } = open(case, case.event.subject_as())?;
    let is_overseer = case.caller.is_owner() || approved_by.iter().any(|id| case.caller.is(*id));
    require(
        case.caller.is(*requester) || (*is_approved && is_overseer),
        "only the requester withdraws, or once it is approved an approver or an owner",
    )?;
    let credential = case.caller.actor.token_id.unwrap_or_default();
    let capability = case.state.credentials.capabilities.get(&credential.into());
    require(
        capability.is_none_or(|it| case.state.version.any_gives(&it.terms.scopes, &terms.action_type)),
        "the approval lies outside the run capability",
    )
}

/// Whether a call could be compared with the approved one only by digests, in whole or in a masked part.
pub(crate) fn misses_text(case: &Case<'_>) -> bool {
    let Some(Approval::ToolCall(call)) = case.profile.approval else { return false };
    let (approvals, made) = (&case.state.approvals, case.stored_call());
    let once = approvals.used_by(call).map(|it| (it.call.as_deref(), Vec::new()));
    let standing =
        approvals.standing_of(call).map(|it| (it.call.as_deref(), standing::free_arguments(case, it)));
    once.into_iter().chain(standing).any(|(approved, free)| {
        approved.is_none() || made.is_none() || !may_be_same(approved, made, &free, Comparison::AsStored)
    })
}
