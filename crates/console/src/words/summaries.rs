//! Receipts as sentences.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use govledger_model::{Action, Decision, Receipt};
use maud::{Markup, html};
use uuid::Uuid;

use crate::ui::{Names, exact};

/// What an action is called in a list of all actions.
pub(crate) fn action(action: Action) -> String {
    let Phrase(verb, _, object, unnamed) = phrase(action);
    super::member([verb, object, unnamed].join(" ").split_whitespace().collect::<Vec<_>>().join(" ").as_str())
}

/// What its actor did, as in "lifted the flag on Scout" or "tried to lift the flag on Scout".
pub(crate) fn summary(receipt: &Receipt, names: &Names) -> Markup {
    let (Phrase(verb, past, object, unnamed), details) = (phrase(receipt.action), &receipt.details);
    let ids = ["agent_id", "principal_id", "subject_id"]
        .map(|member| details[member].as_str()?.parse::<Uuid>().ok());
    let about = ids.into_iter().chain([receipt.subject_id]).flatten().find(|id| names.has(*id));
    let tool = details["action_type"]
        .as_str()
        .filter(|_| matches!(receipt.action, Action::ToolCall | Action::ApprovalRequest));
    if let (Decision::Deny, Some(counts)) = (receipt.decision, details["counts"].as_array()) {
        return html! {
            "was refused again and again:"
            @for (index, it) in counts.iter().enumerate() {
                @let what = it["action_type"].as_str().or(it["action"].as_str()).unwrap_or_default();
                (if index == 0 { " " } else { ", " }) code { (exact(super::tool(what))) } " " (it["count"].to_string()) " times"
            }
        };
    }
    html! {
        @match (receipt.decision, details["decision"].as_str()) {
            (Decision::Deny, _) => { "tried to " (verb) }
            (Decision::Allow, ruling) => (ruling.unwrap_or(past)),
        }
        @if !object.is_empty() { " " (object) }
        @if let Some(tool) = tool {
            " " code { (exact(super::tool(tool))) }
        } @else if !unnamed.is_empty() {
            " " @if let Some(about) = about { strong { (names.of(about)) } } @else { (unnamed) }
        }
    }
}

/// A verb, its past, its object, and what ends it where the thing acted on has no name.
struct Phrase(&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
fn phrase(action: Action) -> Phrase {
    use Action::*;
    match action {
        CompanyCreate => Phrase("create", "created", "the company", ""),
        SettingsUpdate => Phrase("change", "changed", "the settings", ""),
        AgentCreate => Phrase("add", "added", "", "a person or agent"),
        AgentUpdate => Phrase("change", "changed", "", "a person or agent"),
        AgentDelete => Phrase("delete", "deleted", "", "a person or agent"),
        AgentDeprovision => Phrase("record", "recorded", "the departure of", "a person"),
        OwnerAdd => Phrase("make", "made", "an owner of", "a person"),
        OwnerRecover => Phrase("recover", "recovered", "ownership for", "a person"),
        TokenIssue => Phrase("give", "gave", "a token to", "someone"),
        TokenRevoke => Phrase("revoke", "revoked", "a token", ""),
        TokenRevokeAll => Phrase("revoke", "revoked", "all tokens of", "someone"),
        TokenExpire => Phrase("expire", "expired", "a token", ""),
        TokenStepUp => Phrase("confirm", "confirmed", "with an authenticator code", ""),
        TotpEnrol => Phrase("set up", "set up", "an authenticator", ""),
        TotpReset => Phrase("remove", "removed", "the authenticator of", "a person"),
        AgentFlag => Phrase("flag", "flagged", "", "an agent"),
        AgentLift => Phrase("lift", "lifted", "the flag on", "an agent"),
        AgentFlagAll => Phrase("stop", "stopped", "all AI agents", ""),
        AgentLiftAll => Phrase("end", "ended", "the stop of all AI agents", ""),
        AgentCustodyLapse => Phrase("suspend", "suspended", "the unattended", "agent"),
        TransferRequest => Phrase("offer", "offered", "a handover of", "an agent"),
        TransferAccept => Phrase("accept", "accepted", "the handover of", "an agent"),
        TransferComplete => Phrase("complete", "completed", "the handover of", "an agent"),
        TransferReject => Phrase("decline", "declined", "the handover of", "an agent"),
        TransferCancel => Phrase("cancel", "cancelled", "the handover of", "an agent"),
        TransferExpire => Phrase("expire", "expired", "the handover of", "an agent"),
        TransferSupersede => Phrase("overrule", "overruled", "the handover of", "an agent"),
        TransferForceAssign => Phrase("reassign", "reassigned", "", "an agent"),
        TransferEscalate => Phrase("ask", "asked", "the admins to reassign", "an agent"),
        SpaceCreate => Phrase("create", "created", "", "a space"),
        SpaceOperatorSet => Phrase("choose", "chose", "a space's operator", ""),
        ChannelCreate => Phrase("create", "created", "a channel", ""),
        ChannelOperatorSet => Phrase("choose", "chose", "a channel's operator", ""),
        GroupCreate => Phrase("create", "created", "", "a group"),
        GroupMemberAdd => Phrase("add", "added", "a member to", "a group"),
        GroupMemberRemove => Phrase("remove", "removed", "a member from", "a group"),
        GroupMemberExpire => Phrase("expire", "expired", "a membership of", "a group"),
        GrantCreate => Phrase("grant", "granted", "access to", "someone"),
        GrantRevoke => Phrase("revoke", "revoked", "a grant", ""),
        GrantExpire => Phrase("expire", "expired", "a grant", ""),
        AgentBillingModeSet => Phrase("set", "set", "who pays for", "an agent"),
        AgentCredentialHolderSet => Phrase("set", "set", "whose subscription runs", "an agent"),
        AgentBillingModeSetAll => Phrase("set", "set", "who pays for several agents", ""),
        AgentHeartbeat => Phrase("report", "reported", "its billing", ""),
        DelegationCreate => Phrase("delegate", "delegated", "permissions to", "someone"),
        DelegationRevoke => Phrase("revoke", "revoked", "a delegation", ""),
        DelegationExpire => Phrase("expire", "expired", "a delegation", ""),
        PolicySet => Phrase("change", "changed", "the policy", ""),
        ApprovalRequest => Phrase("ask", "asked", "for approval of", "an action"),
        ApprovalDecide => Phrase("decide", "decided", "a request", ""),
        ApprovalConsume => Phrase("use", "used", "an approval", ""),
        ApprovalExpire => Phrase("expire", "expired", "a request", ""),
        ApprovalWithdraw => Phrase("withdraw", "withdrew", "a request", ""),
        StandingApprovalCreate => Phrase("give", "gave", "a standing approval to", "an agent"),
        StandingApprovalRevoke => Phrase("revoke", "revoked", "a standing approval", ""),
        StandingApprovalExpire => Phrase("expire", "expired", "a standing approval", ""),
        TaskCreate => Phrase("create", "created", "a task", ""),
        TaskUpdate => Phrase("change", "changed", "a task", ""),
        TaskDispatch => Phrase("dispatch", "dispatched", "a task", ""),
        ReviewDeliver => Phrase("send", "sent", "a task for review", ""),
        RunStart => Phrase("start", "started", "a run", ""),
        RunEvent => Phrase("report", "reported", "on a run", ""),
        RunFinish => Phrase("finish", "finished", "a run", ""),
        CapabilityIssue => Phrase("issue", "issued", "a capability for a run", ""),
        ToolCall => Phrase("use", "used", "", "a tool"),
        ActionSettle => Phrase("report", "reported", "the outcome of a tool call", ""),
        ActionCorrect => Phrase("correct", "corrected", "the cost of a tool call", ""),
        ActionExpire => Phrase("close", "closed", "an unsettled tool call", ""),
        SpendRecord => Phrase("record", "recorded", "a cost", ""),
        ErasureCreate => Phrase("erase", "erased", "text", ""),
        RefusalAggregate => Phrase("count", "counted", "a flood of refusals", ""),
        LogResume => Phrase("resume", "resumed", "the log after a loss", ""),
        LogAccept => Phrase("accept", "accepted", "a database without an anchor", ""),
        LogClockReset => Phrase("reset", "reset", "the log's clock", ""),
        LogUpgrade => Phrase("upgrade", "upgraded", "the rules of the log", ""),
    }
}
