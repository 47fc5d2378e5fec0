//! The OCSF class, activity and severity of each action.

use govledger_model::{self as model, Action, Activity, EventOutcome};

/// The classes in use, by their `class_uid`.
#[derive(Clone, Copy)]
pub(super) enum Class {
    AccountChange = 3001,
    Authentication = 3002,
    EntityManagement = 3004,
    GroupManagement = 3006,
    ApiActivity = 6003,
}

impl Class {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::AccountChange => "Account Change",
            Self::Authentication => "Authentication",
            Self::EntityManagement => "Entity Management",
            Self::GroupManagement => "Group Management",
            Self::ApiActivity => "API Activity",
        }
    }
}

/// The `activity_id` for which a class has no word. The caption is then the action.
const OTHER: u32 = 99;

/// The class, the `activity_id` and its caption.
#[rustfmt::skip]
pub(super) fn of(activity: &Activity) -> (Class, u32, &'static str) {
    use {Action::*, Class::*};
    let other = |class| (class, OTHER, activity.action.as_str());
    match activity.action {
        ToolCall => match activity.call.as_ref().and_then(|call| call.class) {
            Some(model::Class::Read) => (ApiActivity, 2, "Read"),
            Some(model::Class::Write | model::Class::BulkUpdate) => (ApiActivity, 3, "Update"),
            Some(model::Class::Delete) => (ApiActivity, 4, "Delete"),
            _ => other(ApiActivity),
        },
        ApprovalDecide | ActionSettle | ActionCorrect | RefusalAggregate => other(ApiActivity),

        AgentCreate => (AccountChange, 1, "Create"),
        AgentDeprovision => (AccountChange, 5, "Disable"),
        AgentDelete => (AccountChange, 6, "Delete"),
        AgentFlag | AgentCustodyLapse => (AccountChange, 9, "Lock"),
        TotpEnrol | KeyAdd => (AccountChange, 10, "MFA Factor Enable"),
        TotpReset | KeyRevoke => (AccountChange, 11, "MFA Factor Disable"),
        AgentLift => (AccountChange, 12, "Unlock"),
        AgentUpdate | OwnerAdd | OwnerRecover | TokenRevokeAll | AgentBillingModeSet | AgentCredentialHolderSet
        => other(AccountChange),
        KeyVouch => other(AccountChange),
        TokenStepUp | KeyStepUp => other(Authentication),

        GroupMemberAdd => (GroupManagement, 3, "Add User"),
        GroupMemberRemove | GroupMemberExpire => (GroupManagement, 4, "Remove User"),
        GroupCreate => (GroupManagement, 6, "Create"),

        CompanyCreate | TokenIssue | TransferRequest | SpaceCreate | ChannelCreate | GrantCreate | DelegationCreate
        | ApprovalRequest | StandingApprovalCreate | TaskCreate | RunStart | CapabilityIssue | SpendRecord
        => (EntityManagement, 1, "Create"),
        SettingsUpdate | TransferAccept | TransferComplete | TransferForceAssign | TransferEscalate
        | SpaceOperatorSet | ChannelOperatorSet | AgentBillingModeSetAll | AgentHeartbeat | PolicySet
        | ApprovalConsume | TaskUpdate | TaskDispatch | ReviewDeliver | RunEvent | LogAccept | LogClockReset
        | LogRotate | LogUpgrade => (EntityManagement, 3, "Update"),
        ErasureCreate => (EntityManagement, 4, "Delete"),
        TokenRevoke | TokenExpire | TransferReject | TransferCancel | TransferExpire | TransferSupersede
        | GrantRevoke | GrantExpire | DelegationRevoke | DelegationExpire | ApprovalExpire | ApprovalWithdraw
        | StandingApprovalRevoke | StandingApprovalExpire | RunFinish | ActionExpire
        => (EntityManagement, 11, "Deactivate"),
        AgentFlagAll => (EntityManagement, 12, "Suspend"),
        AgentLiftAll | LogResume => (EntityManagement, 13, "Resume"),
    }
}

/// The `severity_id`: 1 is informational, 2 low, 3 medium and 4 high.
pub(super) fn severity(activity: &Activity) -> u8 {
    use Action::*;
    match activity.outcome {
        EventOutcome::Refused | EventOutcome::Rejected => 2,
        _ if [OwnerRecover, AgentFlagAll, LogResume, LogRotate, LogAccept, LogClockReset]
            .contains(&activity.action) =>
        {
            4
        }
        _ if [AgentFlag, AgentCustodyLapse, OwnerAdd, PolicySet, SettingsUpdate, ErasureCreate]
            .contains(&activity.action) =>
        {
            3
        }
        EventOutcome::Allowed
        | EventOutcome::Paused
        | EventOutcome::Approved
        | EventOutcome::Settled
        | EventOutcome::Failed
        | EventOutcome::Corrected => 1,
    }
}
