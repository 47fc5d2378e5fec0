//! Standing approvals: an owner's approval of later calls like one that they were shown.

use std::cell::LazyCell;

use govledger_model::{
    Approval, ApprovalKind, Digest, Ended, Fact, Quorum, Refusal, Remember, StandingApproval,
    StandingApprovalCreated, StandingApprovalId, Text, Unusable, Validity,
};
use govledger_policy::{Call, Rule, Verdict};
use govledger_projections::ApprovedCall;
use serde_json::Value;

use super::envelope::ApprovalRequest;
use crate::engine::answers::Reply;
use crate::engine::caller::is_live;
use crate::engine::draft::Draft;
use crate::engine::visibility::visible;
use crate::{Caller, Keys, Ruled};

/// Makes a standing approval, unless the request is of a kind that must be decided each time.
pub(super) fn remember(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    approval: &Approval,
    remember: &Remember,
) -> Ruled<Option<StandingApprovalId>> {
    let (agent_id, maker) = (approval.requested_by, by.member()?.0.id);
    let is_enough =
        approval.required_authority.is_none() && by.is_enough_alone(maker, &approval.quorums(), agent_id);
    if approval.kind != ApprovalKind::ToolCall || !is_enough {
        return Ok(None);
    }
    let sent = draft.presented_call(approval.presentation.as_ref().and_then(Text::seq));
    let sent = sent.ok_or(Refusal::ApprovalNotUsable(Unusable::Erased))?;
    let verdict = by.state.policy.judge(&Call::new(agent_id, &sent), by.now);
    let free_arguments = remember.free_arguments.clone().unwrap_or_default();
    let created = StandingApprovalCreated {
        approval_id: approval.id,
        agent_id,
        action_type: approval.action_type.clone(),
        subject_digest: approval.subject_digest,
        policy_revision: approval.policy_revision,
        max_amount: remember.max_amount.or(approval.amount),
        arguments_digest: Some(bound_arguments(
            draft.context.keys,
            sent.arguments.as_ref(),
            &free_arguments,
            &verdict,
        )?),
        free_arguments,
        risk_level: approval.risk_level,
        expires_at: remember.expires_at,
    };
    let id = draft.new_id();
    draft.record(id, Fact::StandingApprovalCreate(created));
    Ok(Some(id))
}

/// An owner or admin ends a standing approval.
pub(crate) fn revoke(by: &Caller<'_>, draft: &mut Draft<'_>, id: StandingApprovalId) -> Ruled {
    let standing =
        visible(by.state.standing_approvals.get(id), |standing| by.sees_standing_approval(standing))?;
    by.require_owner_or_admin()?;
    let no_change = standing.status != Validity::Active;
    draft.record_reasoned(id, Fact::StandingApprovalRevoke(Ended { cause: None, no_change }));
    Ok(Reply::StandingApproval(id))
}

/// Whether a standing approval is live, and its maker is still an owner who meets these quorums alone.
pub(crate) fn is_upheld(by: &Caller<'_>, standing: &StandingApproval, quorums: &[Quorum]) -> bool {
    let stored = by.state.standing_approvals.get(standing.id);
    stored.is_some_and(|it| is_live(it.status, it.expires_at, by.now))
        && by.is_an_owner(standing.created_by)
        && by.is_enough_alone(standing.created_by, quorums, standing.agent_id)
}

/// The standing approval that covers a paused call, among those that were asked for under these keys, which give its
/// resources the digest `subject`.
pub(crate) fn covering<'a>(
    by: &Caller<'a>,
    keys: &Keys,
    ask: &ApprovalRequest<'_>,
    (asked_under, subject): (&Keys, Digest),
    verdict: &Verdict<'_>,
) -> Option<(&'a StandingApproval, &'a ApprovedCall)> {
    let is_for_it = |(standing, approved): &(&StandingApproval, &ApprovedCall)| {
        (&*standing.action_type, standing.subject_digest) == (ask.action, subject)
            && ask.amount.map_or(approved.amount.is_none(), |amount| Some(amount) <= standing.max_amount)
    };
    let is_enough = |(standing, approved): &(&StandingApproval, &ApprovedCall)| {
        // A freed argument must not carry the call under a rule that the maker never saw. A rule on the amount alone is
        // what `max_amount` is for.
        let is_known = |rule: &&Rule| {
            approved.rule_ids.contains(&rule.id()) || (rule.resource.is_none() && rule.when.is_none())
        };
        verdict.was_foreseen(standing.policy_revision, approved.class)
            && (approved.arguments_digest.is_none() || verdict.deciders.iter().all(is_known))
            && verdict.risk_level() <= standing.risk_level
            && is_upheld(by, standing, &verdict.quorums)
    };
    // The approved arguments were read from the stored text, where a digest stands for each secret.
    let masked = LazyCell::new(|| asked_under.masker(ask.requester).json(ask.arguments?));
    let has_its_arguments = |(standing, approved): &(&StandingApproval, &ApprovedCall)| match approved
        .arguments_digest
    {
        // It may have been decided after a rotation.
        Some(digest) => keys.generations().any(|keys| {
            let arguments = (*masked).as_ref().or(ask.arguments);
            bound_arguments(&keys, arguments, &standing.free_arguments, verdict) == Ok(digest)
        }),
        None => {
            ApprovalRequest { amount: approved.amount, ..ask.clone() }.request_digest(asked_under, subject)
                == Ok(approved.request_digest)
        }
    };
    let can_stand = verdict.required_authority().is_none() && !verdict.needs_own_approval();
    let live = by.state.standing_approvals.live_for(ask.requester).filter(|_| can_stand);
    live.filter(is_for_it).filter(is_enough).find(has_its_arguments)
}

/// The digest of the arguments, less those that are free and those that hold the amount.
fn bound_arguments(
    keys: &Keys,
    arguments: Option<&Value>,
    free: &[String],
    verdict: &Verdict<'_>,
) -> Ruled<Digest> {
    let mut bound = arguments.cloned().unwrap_or_default();
    for pointer in free.iter().map(String::as_str).chain(verdict.amount_arguments()) {
        let parent = pointer
            .rsplit_once('/')
            .and_then(|(parent, name)| Some((bound.pointer_mut(parent)?.as_object_mut()?, name)));
        match parent {
            Some((members, name)) => _ = members.remove(&name.replace("~1", "/").replace("~0", "~")),
            // An item of a list keeps its place, so that the others keep theirs.
            None => _ = bound.pointer_mut(pointer).map(Value::take),
        }
    }
    keys.envelope("approval arguments", &bound)
}
