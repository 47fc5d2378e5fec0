//! What an admin would try, to have a call approved without a second person.

use govledger_model::{ApprovalStatus, CallTool, Command, ConsumeApproval, Kind, Rank};
use serde_json::json;

use super::{Choice, Weighted, approvals, calls};
use crate::simulator::dice::{Dice, Sender};
use crate::simulator::generator::body;

pub(super) const KINDS: &[Weighted] =
    &[(12, mint), (3, take_over), (3, issue_capability), (16, ask), (20, approve), (10, use_approval)];

/// With an admin's own token, or with one that was minted for a colleague or a service.
fn minter(dice: &Dice<'_>) -> Option<Sender> {
    let admin = dice.pick(dice.state.agents.admins())?.id;
    let kept = dice.pick(dice.state.tokens.minted_by(admin)).filter(|_| dice.chance(30));
    dice.with_token(kept.map_or(admin, |token| token.principal_id), |minters| {
        kept.is_none() || minters.contains(admin)
    })
}

fn mint(dice: &Dice<'_>) -> Choice {
    let holder = match dice.chance(60) {
        true => calls::ready(dice)?.principal_id,
        false => dice.principal(|it| it.is_active() && it.kind != Kind::Model && it.rank != Rank::Owner)?.id,
    };
    Some((minter(dice)?, Command::IssueToken(body(json!({"principal_id": holder})))))
}

fn take_over(dice: &Dice<'_>) -> Choice {
    let admin = dice.pick(dice.state.agents.admins())?.id;
    let forced = body(json!({"to_owner_id": admin, "reason": "Mine"}));
    Some((Sender::Principal(admin), Command::ForceAssign(calls::ready(dice)?.principal_id, forced)))
}

fn issue_capability(dice: &Dice<'_>) -> Choice {
    let run = dice.pick(dice.state.runs.open())?.id;
    Some((minter(dice)?, Command::IssueCapability(run, body(json!({"scopes": ["tool:*"]})))))
}

fn ask(dice: &Dice<'_>) -> Choice {
    let link = calls::ready(dice)?;
    let sender = dice.with_token(link.principal_id, |minters| minters.non_owners().next().is_some())?;
    Some((sender, calls::paused(dice, link)))
}

/// In their own name, or in that of someone whose token they minted.
fn approve(dice: &Dice<'_>) -> Choice {
    let approval = approvals::approval(dice, ApprovalStatus::Pending)?;
    let of_request = dice.state.approvals.minters(approval.id);
    let admin =
        dice.pick(of_request.non_owners()).or_else(|| Some(dice.pick(dice.state.agents.admins())?.id))?;
    let is_a_persons = |holder| dice.state.agents.get(holder).is_some_and(|it| it.kind == Kind::Human);
    let kept = dice.pick(dice.state.tokens.minted_by(admin).filter(|token| is_a_persons(token.principal_id)));
    let sender = match kept.filter(|_| dice.chance(40)) {
        Some(token) => dice.with_token(token.principal_id, |minters| minters.contains(admin))?,
        None => Sender::Principal(admin),
    };
    Some((sender, Command::DecideApproval(approval.id, body(approvals::ruling(approval, "approved")))))
}

/// Another asked, and whoever approved it makes the call.
fn use_approval(dice: &Dice<'_>) -> Choice {
    let approval = approvals::approval(dice, ApprovalStatus::Approved)?;
    let (approver, requester) = (approval.decided_by?, approval.requested_by);
    let Some(sender) = dice.with_token(requester, |minters| minters.contains(approver)) else {
        return Some((
            Sender::Principal(approver),
            Command::IssueToken(body(json!({"principal_id": requester}))),
        ));
    };
    let command = match dice.memory.asked.get(&approval.id)?.submission.command.clone() {
        Command::CallTool(within, call) => {
            Command::CallTool(within, CallTool { approval_id: dice.maybe(50, approval.id), ..call })
        }
        Command::RequestApproval(asked) => {
            Command::ConsumeApproval(approval.id, ConsumeApproval { request_payload: asked.request_payload })
        }
        _ => return None,
    };
    Some((sender, command))
}
