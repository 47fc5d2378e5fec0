//! `approval_binds`: each approval was decided by another, entitled human, and used once, in time, for that
//! action.
//!
//! A request's digests are keyed with a secret of the server, so an audit can compare them but not compute
//! them. It therefore compares the tool, the amount and what the call says in the clear as well.

mod decisions;
mod standing;

use govledger_model::{ApprovalConsumed, ApprovalId, ApprovalKind, Event, Fact};

use crate::{
    Call, Entry, Holds, actions::Approval, case::Case, require, state::Request, v2::arguments::are_same,
    version::Version,
};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let approvals = &case.state.approvals;
    let Some(step) = case.profile.approval else { return Ok(()) };
    match step {
        Approval::Request(asked) => {
            let latest = case.now.plus_seconds(case.state.settings.approval_ttl_seconds);
            require(asked.expires_at <= latest, "it lasts longer than the company allows")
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
    let is_that_action = match case.later.first() {
        Some(Entry { event: Event { fact: Fact::ToolCall(call), .. }, call: said }) => {
            (terms.kind, &terms.action_type, terms.amount)
                == (ApprovalKind::ToolCall, &call.action_type, call.amount)
                && call.request_digest == Some(terms.request_digest)
                && may_be_same(version, request.call.as_deref(), said.as_deref(), &[])
        }
        next => next.is_none() && terms.kind == ApprovalKind::NativeAction,
    };
    require(
        is_that_action && used.request_digest == terms.request_digest,
        "the approval is for another action",
    )
}

/// A hidden call may equal any other, so that an erasure cannot make a lawful log unlawful.
fn may_be_same(version: Version, approved: Option<&Call>, made: Option<&Call>, free: &[&str]) -> bool {
    approved.zip(made).is_none_or(|(approved, made)| match version {
        Version::One => approved.resource == made.resource,
        Version::Two => {
            approved.has_subject_of(made)
                && are_same(approved.arguments.as_ref(), made.arguments.as_ref(), free)
        }
    })
}

fn check_withdrawal(case: &Case<'_>) -> Holds {
    let Request { terms, requester, .. } = open(case, case.event.subject_as())?;
    require(case.caller.is(*requester), "only the requester withdraws")?;
    let credential = case.caller.actor.token_id.unwrap_or_default();
    let capability = case.state.credentials.capabilities.get(&credential.into());
    require(
        capability.is_none_or(|(it, _)| case.state.version.any_gives(&it.scopes, &terms.action_type)),
        "the approval lies outside the run capability",
    )
}

/// Whether a call could be compared with the approved one only by digests, in version 2.
pub(crate) fn misses_text(case: &Case<'_>) -> bool {
    let Some(Approval::ToolCall(call)) = case.profile.approval else { return false };
    let approvals = &case.state.approvals;
    let mut approved = (approvals.used_by(call).map(|it| &it.call).into_iter())
        .chain(approvals.standing_of(call).map(|it| &it.call));
    case.state.version == Version::Two && approved.any(|approved| approved.is_none() || case.call.is_none())
}
