//! The plain words for each action.

use govledger_model::Action;

use crate::quantities::capitalized;

/// What someone does or did. In `object`, `{}` stands for the thing acted on, or else for `noun`.
pub(super) struct Phrase {
    pub(super) verb: &'static str,
    pub(super) past: &'static str,
    pub(super) object: &'static str,
    pub(super) noun: &'static str,
}

/// The things that have no name, and are told of by the event that made them.
const TOKEN: &str = "a token";
const HANDOVER: &str = "a handover";
const GRANT: &str = "a grant";
const DELEGATION: &str = "a delegation";
const REQUEST: &str = "a request";
const STANDING: &str = "a standing approval";
const TASK: &str = "a task";
const RUN: &str = "a run";
const CALL: &str = "a tool call";

/// Whether an event of this action is about something that an earlier event made, and that has no name.
pub(crate) fn is_about_earlier(action: Action) -> bool {
    [TOKEN, HANDOVER, GRANT, DELEGATION, REQUEST, STANDING, TASK, RUN, CALL].contains(&phrase(action).noun)
}

/// What an action is called in a list of all actions, as "Lift the flag on an agent".
pub fn action_in_words(action: Action) -> String {
    let Phrase { verb, object, noun, .. } = phrase(action);
    capitalized(&format!("{verb} {}", object.replace("{}", noun)))
}

#[rustfmt::skip]
pub(super) fn phrase(action: Action) -> Phrase {
    use Action::*;
    let (verb, past, object, noun) = match action {
        CompanyCreate => ("found", "founded", "{}", "the company"),
        SettingsUpdate => ("change", "changed", "the settings", ""),
        AgentCreate => ("add", "added", "{}", "a person or agent"),
        AgentUpdate => ("change", "changed", "{}", "a person or agent"),
        AgentDelete => ("delete", "deleted", "{}", "a person or agent"),
        AgentDeprovision => ("record", "recorded", "the departure of {}", "a person"),
        OwnerAdd => ("make", "made", "{} an owner", "a person"),
        OwnerRecover => ("recover", "recovered", "ownership for {}", "a person"),
        TokenIssue => ("give", "gave", "a token to {}", "someone"),
        TokenRevoke => ("revoke", "revoked", "{}", TOKEN),
        TokenRevokeAll => ("revoke", "revoked", "all tokens of {}", "someone"),
        TokenExpire => ("record", "recorded", "the expiry of {}", TOKEN),
        TokenStepUp => ("confirm", "confirmed", "with an authenticator code", ""),
        TotpEnrol => ("set up", "set up", "an authenticator", ""),
        TotpReset => ("remove", "removed", "the authenticator of {}", "a person"),
        KeyAdd => ("add", "added", "a key", ""),
        KeyVouch => ("vouch", "vouched", "for a key", ""),
        KeyRevoke => ("revoke", "revoked", "a key", ""),
        KeyStepUp => ("confirm", "confirmed", "with a key", ""),
        AgentFlag => ("flag", "flagged", "{}", "an agent"),
        AgentLift => ("lift", "lifted", "the flag on {}", "an agent"),
        AgentFlagAll => ("stop", "stopped", "all AI agents", ""),
        AgentLiftAll => ("end", "ended", "the stop of all AI agents", ""),
        AgentCustodyLapse => ("suspend", "suspended", "{}", "an unattended agent"),
        TransferRequest => ("offer", "offered", "a handover of {}", "an agent"),
        TransferAccept => ("accept", "accepted", "{}", HANDOVER),
        TransferComplete => ("complete", "completed", "{}", HANDOVER),
        TransferReject => ("decline", "declined", "{}", HANDOVER),
        TransferCancel => ("cancel", "cancelled", "{}", HANDOVER),
        TransferExpire => ("record", "recorded", "that nobody answered {}", HANDOVER),
        TransferSupersede => ("overrule", "overruled", "{}", HANDOVER),
        TransferForceAssign => ("reassign", "reassigned", "{}", "an agent"),
        TransferEscalate => ("ask", "asked", "the admins to reassign {}", "an agent"),
        SpaceCreate => ("create", "created", "{}", "a space"),
        SpaceOperatorSet => ("choose", "chose", "the operator of {}", "a space"),
        ChannelCreate => ("create", "created", "a channel", ""),
        ChannelOperatorSet => ("choose", "chose", "the operator of {}", "a channel"),
        GroupCreate => ("create", "created", "{}", "a group"),
        GroupMemberAdd => ("add", "added", "a member to {}", "a group"),
        GroupMemberRemove => ("remove", "removed", "a member from {}", "a group"),
        GroupMemberExpire => ("close", "closed", "an expired membership of {}", "a group"),
        GrantCreate => ("grant", "granted", "access", ""),
        GrantRevoke => ("revoke", "revoked", "{}", GRANT),
        GrantExpire => ("record", "recorded", "the expiry of {}", GRANT),
        AgentBillingModeSet => ("set", "set", "who pays for {}", "an agent"),
        AgentCredentialHolderSet => ("set", "set", "whose subscription runs {}", "an agent"),
        AgentBillingModeSetAll => ("set", "set", "who pays for several agents", ""),
        AgentHeartbeat => ("report", "reported", "the billing of {}", "an agent"),
        DelegationCreate => ("delegate", "delegated", "permissions", ""),
        DelegationRevoke => ("revoke", "revoked", "{}", DELEGATION),
        DelegationExpire => ("record", "recorded", "the expiry of {}", DELEGATION),
        PolicySet => ("change", "changed", "the policy", ""),
        ApprovalRequest => ("ask", "asked", "for an approval", ""),
        ApprovalDecide => ("decide", "decided", "{}", REQUEST),
        ApprovalConsume => ("use", "used", "the approval of {}", REQUEST),
        ApprovalExpire => ("record", "recorded", "the expiry of {}", REQUEST),
        ApprovalWithdraw => ("withdraw", "withdrew", "{}", REQUEST),
        StandingApprovalCreate => ("give", "gave", "a standing approval", ""),
        StandingApprovalRevoke => ("revoke", "revoked", "{}", STANDING),
        StandingApprovalExpire => ("record", "recorded", "the expiry of {}", STANDING),
        TaskCreate => ("create", "created", "{}", "a new task"),
        TaskUpdate => ("change", "changed", "{}", TASK),
        TaskDispatch => ("dispatch", "dispatched", "{}", TASK),
        ReviewDeliver => ("send", "sent", "{} for review", TASK),
        RunStart => ("start", "started", "{}", "a new run"),
        RunEvent => ("report", "reported", "on {}", RUN),
        RunFinish => ("finish", "finished", "{}", RUN),
        CapabilityIssue => ("issue", "issued", "a capability for a run", ""),
        ToolCall => ("call", "called", "a tool", ""),
        ActionSettle => ("report", "reported", "the outcome of {}", CALL),
        ActionCorrect => ("correct", "corrected", "the cost of {}", CALL),
        ActionExpire => ("record", "recorded", "that nobody settled {}", CALL),
        SpendRecord => ("record", "recorded", "a cost", ""),
        ErasureCreate => ("erase", "erased", "text", ""),
        RefusalAggregate => ("count", "counted", "a flood of refusals", ""),
        LogResume => ("resume", "resumed", "the log after a loss", ""),
        LogRotate => ("replace", "replaced", "the master key", ""),
        LogAccept => ("accept", "accepted", "a database without an anchor", ""),
        LogClockReset => ("reset", "reset", "the log's clock", ""),
        LogUpgrade => ("upgrade", "upgraded", "the rules of the log", ""),
    };
    Phrase { verb, past, object, noun }
}
