//! Commands about approvals: asking, deciding, using and ending them.

use govledger_model::*;
use govledger_projections::Principal;
use serde_json::{Value, json};

use super::{
    Choice, Dice, Sender, Weighted, because, body,
    calls::{amount, arguments},
};

pub(super) const KINDS: &[Weighted] =
    &[(14, request_approval), (90, decide), (80, repeat_request), (8, withdraw), (5, revoke_standing)];

fn request_approval(dice: &Dice<'_>) -> Choice {
    let payload = dice.one([
        json!({"n": 1}),
        json!({"n": 2}),
        json!({"required_authority": dice.one(["owner", "owner", "board"])}),
    ]);
    let request = json!({
        "action_type": "publish", "subject": "report", "risk_domain": "press", "risk_level": dice.pick(RiskLevel::ALL),
        "request_payload": payload, "expires_at": dice.maybe(30, dice.expiry()),
    });
    Some((dice.holder_of(Scope::ApprovalRequest)?, Command::RequestApproval(body(request))))
}

/// One of the latest that stand so, or now and then one that stands anyhow.
pub(super) fn approval<'a>(dice: &Dice<'a>, status: ApprovalStatus) -> Option<&'a Approval> {
    let open = dice.state.approvals.open().rev().filter(|approval| approval.status == status).take(4);
    if dice.chance(85) { dice.pick(open) } else { dice.pick(&dice.memory.approvals.0) }
}

fn decide(dice: &Dice<'_>) -> Choice {
    let approval = approval(dice, ApprovalStatus::Pending)?;
    let free_arguments = dice.maybe(50, dice.one([vec![""], vec!["/page"], vec!["/page", "/to/0", "/path"]]));
    let remember =
        json!({"max_amount": amount(dice), "free_arguments": free_arguments, "expires_at": dice.expiry()});
    let decider = approver(dice, approval).filter(|_| dice.chance(80));
    let is_owner = decider.and_then(|id| dice.state.agents.get(id)).is_none_or(Principal::is_owner);
    let mut decision = ruling(approval, if dice.chance(80) { "approved" } else { "rejected" });
    decision["remember"] = json!(dice.maybe(if is_owner { 35 } else { 5 }, remember));
    decision["presentation_digest"] = json!(dice.maybe(95, approval.presentation_digest).unwrap_or_default());
    let sender = decider.map(Sender::Principal).or_else(|| dice.owner_or_admin())?;
    Some((sender, Command::DecideApproval(approval.id, body(decision))))
}

pub(super) fn ruling(approval: &Approval, decision: &str) -> Value {
    json!({
        "decision": decision, "subject_digest": approval.subject_digest, "request_digest": approval.request_digest,
        "presentation_digest": approval.presentation_digest, "presentation_revision": approval.presentation_revision,
    })
}

/// Someone whom one of its quorums names, and who has usually not approved yet.
fn approver(dice: &Dice<'_>, approval: &Approval) -> Option<PrincipalId> {
    let (quorum, agents) = (dice.pick(&approval.approvers)?, &dice.state.agents);
    let group = quorum.group_id.and_then(|id| dice.state.access.group(id));
    let members =
        group.into_iter().flat_map(|group| group.members(Timestamp::MIN)).map(|member| member.user_id);
    let accountable = agents.get(approval.requested_by)?.owner_id.filter(|_| quorum.accountable_owner);
    let by_rank = agents.owners().chain(agents.admins()).filter(|_| !quorum.names_people()).map(|it| it.id);
    dice.mostly(members.chain(accountable).chain(by_rank), |person| !approval.approved_by.contains(person))
}

fn withdraw(dice: &Dice<'_>) -> Choice {
    let approval = approval(dice, dice.one([ApprovalStatus::Pending, ApprovalStatus::Approved]))?;
    let as_it_asked = dice.memory.asked.get(&approval.id).and_then(|asked| asked.secret.clone());
    let requester = approval.requested_by;
    let sender = as_it_asked.map_or(Sender::Principal(requester), |secret| Sender::Secret(requester, secret));
    let sender = if dice.chance(30) { Sender::Principal(dice.person()?) } else { sender };
    Some((sender, Command::WithdrawApproval(approval.id, because())))
}

/// Comes back for what was decided, or for nearly that.
fn repeat_request(dice: &Dice<'_>) -> Choice {
    let standing = dice
        .mostly(dice.state.standing_approvals.after(None).rev().take(3), |it| it.status == Validity::Active)
        .filter(|_| dice.chance(40));
    let rejected = dice.memory.approvals.0.iter().filter(|it| it.status == ApprovalStatus::Rejected);
    let id = (standing.map(|it| it.approval_id))
        .or_else(|| dice.pick(rejected).filter(|_| dice.chance(15)).map(|it| it.id))
        .or_else(|| Some(approval(dice, ApprovalStatus::Approved)?.id))?;
    let asked = dice.memory.asked.get(&id)?;
    let command = match asked.submission.command.clone() {
        Command::CallTool(within, mut call) => {
            call.approval_id = dice.maybe(if standing.is_some() { 5 } else { 40 }, id);
            match dice.below(14) {
                0 | 1 => call.amount = amount(dice),
                2 => call.resource = "docs/b".parse().ok(),
                3 | 4 => call.arguments = Some(arguments(dice)),
                5 => call.note = "Once more".parse().ok(),
                6 => call.mentions = dice.maybe(50, body(json!(["docs/b"]))),
                _ => {}
            }
            Command::CallTool(within, call)
        }
        Command::RequestApproval(request) => {
            let request_payload = dice.maybe(85, request.request_payload).unwrap_or(json!({"n": 3}));
            Command::ConsumeApproval(id, ConsumeApproval { request_payload })
        }
        _ => return None,
    };
    Some((Sender::Secret(asked.actor?, asked.secret.clone()?), command))
}

fn revoke_standing(dice: &Dice<'_>) -> Choice {
    let standing = dice.pick(dice.state.standing_approvals.after(None))?;
    Some((dice.owner_or_admin()?, Command::RevokeStandingApproval(standing.id, because())))
}
