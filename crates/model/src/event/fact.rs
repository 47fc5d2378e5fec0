//! Every action that a log can hold, with the `data` that it records.
//!
//! A command's own event is its last, after those of its cascades, unless a cascade needs what the
//! command makes: a new principal or owner comes before its token, and a dispatch before its run.

use std::borrow::Cow;

use serde::Serialize;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

use crate::{
    ActionSettled, AgentCreated, AgentDeprovisioned, AgentFlagged, AgentUpdated, AllFlagged, AllLifted,
    ApprovalConsumed, ApprovalDecided, ApprovalRequested, BillingSet, CapabilityIssued, ChannelCreated,
    ClockReset, CompanyCreated, Decision, DelegationCreated, Ended, Erased, Family, FlagLifted,
    ForceAssigned, GrantCreated, Heartbeat, KeyAdded, KeyRevoked, KeyVouched, LogResumed, LogRotated,
    LogUpgraded, Member, MemberRemoved, NoData, OperatorSet, OwnerAdded, OwnerRecovered, PolicySet,
    RefusalsAggregated, Refused, ReviewDelivered, RunEventRecorded, RunFinished, RunStarted, SettingsUpdated,
    Signature, SpendRecorded, StandingApprovalCreated, SteppedUp, SteppedUpByKey, TaskChanged, TokenIssued,
    ToolCalled, TotpEnrolled, TransferAccepted, TransferCompleted, TransferEnded, TransferRequested, words,
};

/// Named schemas, as OpenAPI's components hold them.
pub type Schemas = Vec<(String, RefOr<Schema>)>;

macro_rules! facts {
    ($($(#[$doc:meta])* $variant:ident($data:ty) = $action:tt,)+) => {
        words! {
            /// What an event did, or what was refused.
            Action { $($(#[$doc])* $variant = $action,)+ }
        }

        /// An event's action with its `data`. It serializes as the data alone.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Fact {
            $($(#[$doc])* $variant($data),)+
            /// The action was refused. Subject: what the command named, which need not exist.
            Refused(Action, Refused),
        }

        impl Fact {
            /// What was done, or refused.
            pub fn action(&self) -> Action {
                match self {
                    $(Self::$variant(_) => Action::$variant,)+
                    Self::Refused(action, _) => *action,
                }
            }

            pub(crate) fn parse(action: Action, decision: Decision, data: &str) -> serde_json::Result<Self> {
                match (decision, action) {
                    (Decision::Deny, _) => serde_json::from_str(data).map(|data| Self::Refused(action, data)),
                    $((Decision::Allow, Action::$variant) => serde_json::from_str(data).map(Self::$variant),)+
                }
            }
        }

        impl Serialize for Fact {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(data) => data.serialize(serializer),)+
                    Self::Refused(_, data) => data.serialize(serializer),
                }
            }
        }

        impl Action {
            /// Adds the schema of this action's data, and all that it uses, and returns its name.
            pub fn data_schema(self, schemas: &mut Schemas) -> Cow<'static, str> {
                match self {
                    $(Self::$variant => {
                        schemas.push((<$data>::name().into_owned(), <$data>::schema()));
                        <$data as ToSchema>::schemas(schemas);
                        <$data>::name()
                    })+
                }
            }
        }
    };
}

facts! {
    /// The first event. Subject: the company.
    CompanyCreate(CompanyCreated) = "company.create",
    SettingsUpdate(SettingsUpdated) = "settings.update",

    /// Subject: the principal, as for every `agent.*`, `owner.*` and `totp.*` action that names one.
    AgentCreate(AgentCreated) = "agent.create",
    AgentUpdate(AgentUpdated) = "agent.update",
    AgentDelete(NoData) = "agent.delete",
    AgentDeprovision(AgentDeprovisioned) = "agent.deprovision",
    OwnerAdd(OwnerAdded) = "owner.add",
    /// Root made the subject an active owner.
    OwnerRecover(OwnerRecovered) = "owner.recover",

    /// Subject: the token, as for every `token.*` action.
    TokenIssue(TokenIssued) = "token.issue",
    TokenRevoke(Ended) = "token.revoke",
    /// It follows a `token.revoke` for each token that its subject, a principal, held.
    TokenRevokeAll(NoData) = "token.revoke_all",
    TokenExpire(NoData) = "token.expire",
    /// Refused with the code `step_up_failed`, it counts as a wrong code.
    TokenStepUp(SteppedUp) = "token.step_up",
    TotpEnrol(TotpEnrolled) = "totp.enrol",
    TotpReset(Ended) = "totp.reset",

    /// Subject: the key, here and for the next two.
    KeyAdd(KeyAdded) = "key.add",
    KeyVouch(KeyVouched) = "key.vouch",
    KeyRevoke(KeyRevoked) = "key.revoke",
    /// Subject: the token.
    KeyStepUp(SteppedUpByKey) = "key.step_up",

    AgentFlag(AgentFlagged) = "agent.flag",
    AgentLift(FlagLifted) = "agent.lift",
    /// The emergency stop. It follows an `agent.flag` for each model.
    AgentFlagAll(AllFlagged) = "agent.flag_all",
    /// The end of the emergency stop. It follows an `agent.lift` for each flag that only the stop had raised.
    AgentLiftAll(AllLifted) = "agent.lift_all",
    /// The person who answers for the model has left, and the transfer window has passed.
    AgentCustodyLapse(NoData) = "agent.custody_lapse",

    /// Subject: the transfer, as for every `transfer.*` action but `transfer.escalate`.
    TransferRequest(TransferRequested) = "transfer.request",
    TransferAccept(TransferAccepted) = "transfer.accept",
    /// An accepted transfer reached its `effective_at`, and the owner changed.
    TransferComplete(TransferCompleted) = "transfer.complete",
    TransferReject(TransferEnded) = "transfer.reject",
    TransferCancel(TransferEnded) = "transfer.cancel",
    /// Nobody answered in time, which escalates.
    TransferExpire(TransferEnded) = "transfer.expire",
    /// The force-assignment that follows closed this transfer.
    TransferSupersede(TransferEnded) = "transfer.supersede",
    TransferForceAssign(ForceAssigned) = "transfer.force_assign",
    /// The agent's owner has left and no transfer is open. Subject: the agent.
    TransferEscalate(NoData) = "transfer.escalate",

    /// Subject: the space, channel, group or grant, here and below.
    SpaceCreate(NoData) = "space.create",
    SpaceOperatorSet(OperatorSet) = "space.operator.set",
    ChannelCreate(ChannelCreated) = "channel.create",
    ChannelOperatorSet(OperatorSet) = "channel.operator.set",
    GroupCreate(NoData) = "group.create",
    GroupMemberAdd(Member) = "group.member.add",
    GroupMemberRemove(MemberRemoved) = "group.member.remove",
    GroupMemberExpire(MemberRemoved) = "group.member.expire",
    GrantCreate(GrantCreated) = "grant.create",
    GrantRevoke(Ended) = "grant.revoke",
    GrantExpire(NoData) = "grant.expire",

    AgentBillingModeSet(BillingSet) = "agent.billing_mode.set",
    AgentCredentialHolderSet(BillingSet) = "agent.credential_holder.set",
    /// No subject: the data lists the agents.
    AgentBillingModeSetAll(BillingSet) = "agent.billing_mode.set_all",
    /// The adapter's report changed. The data is the whole new report.
    AgentHeartbeat(Heartbeat) = "agent.heartbeat",

    /// Subject: the delegation, as for every `delegation.*` action.
    DelegationCreate(DelegationCreated) = "delegation.create",
    DelegationRevoke(Ended) = "delegation.revoke",
    DelegationExpire(NoData) = "delegation.expire",
    /// It follows the expiry of each approval that it outdates.
    PolicySet(PolicySet) = "policy.set",

    /// Subject: the approval, as for every `approval.*` action. For a tool call, its refusal follows.
    ApprovalRequest(ApprovalRequested) = "approval.request",
    ApprovalDecide(ApprovalDecided) = "approval.decide",
    /// For a tool call, the call follows.
    ApprovalConsume(ApprovalConsumed) = "approval.consume",
    ApprovalExpire(Ended) = "approval.expire",
    ApprovalWithdraw(NoData) = "approval.withdraw",
    /// The decision that it remembers follows. Subject: the standing approval, here and below.
    StandingApprovalCreate(StandingApprovalCreated) = "standing_approval.create",
    StandingApprovalRevoke(Ended) = "standing_approval.revoke",
    StandingApprovalExpire(Ended) = "standing_approval.expire",

    /// Subject: the task, as for every `task.*` action.
    TaskCreate(TaskChanged) = "task.create",
    TaskUpdate(TaskChanged) = "task.update",
    /// The `run.start` follows.
    TaskDispatch(TaskChanged) = "task.dispatch",
    /// Subject: the task.
    ReviewDeliver(ReviewDelivered) = "review.deliver",

    /// Follows a dispatch, or precedes a session's first call. Subject: the run, as for every `run.*` action.
    RunStart(RunStarted) = "run.start",
    RunEvent(RunEventRecorded) = "run.event",
    RunFinish(RunFinished) = "run.finish",
    /// Subject: the capability.
    CapabilityIssue(CapabilityIssued) = "capability.issue",
    /// A tool call was authorized. Subject: the action that it became.
    ToolCall(ToolCalled) = "tool.call",
    /// Subject: the action, here and below.
    ActionSettle(ActionSettled) = "action.settle",
    ActionCorrect(ActionSettled) = "action.correct",
    /// Nobody settled in time, so the reservation stands.
    ActionExpire(NoData) = "action.expire",
    /// Subject: the run, else the agent, if the entry names one.
    SpendRecord(SpendRecorded) = "spend.record",

    ErasureCreate(Erased) = "erasure.create",
    /// Refusals that came too fast to record singly. From rules version 2 on it is itself a refusal, of their sender.
    RefusalAggregate(RefusalsAggregated) = "refusal.aggregate",
    /// The last event of its command, which is the first to be signed with the next epoch's key.
    LogResume(LogResumed) = "log.resume",
    /// The same for a new master key. It follows the removal of every authenticator.
    LogRotate(LogRotated) = "log.rotate",
    /// Root accepted a database for which the server had no anchor, so events may have been lost unseen.
    LogAccept(NoData) = "log.accept",
    /// The only event whose time may lie before that of the event before it.
    LogClockReset(ClockReset) = "log.clock_reset",
    /// It follows the expiry of the approvals that the old version had outdated.
    LogUpgrade(LogUpgraded) = "log.upgrade",
}

impl Fact {
    /// The signature that its actor made for it.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other data has the member")]
    pub fn signature(&self) -> Option<&Signature> {
        match self {
            Self::ApprovalDecide(it) => it.signature.as_deref(),
            Self::AgentLift(it) => it.signature.as_deref(),
            Self::AgentLiftAll(it) => it.signature.as_deref(),
            Self::TokenIssue(it) => it.signature.as_deref(),
            Self::KeyAdd(it) => Some(&it.signature),
            Self::KeyVouch(it) => Some(&it.signature),
            Self::KeyRevoke(it) => it.signature.as_deref(),
            Self::KeyStepUp(it) => Some(&it.signature),
            _ => None,
        }
    }

    /// The family of its receipt.
    #[rustfmt::skip]
    pub fn family(&self) -> Family {
        match self {
            Self::RunFinish(_) => Family::Terminal,
            Self::TaskUpdate(task) if task.is_outcome() => Family::Terminal,
            Self::RunEvent(_) => Family::RunEvent,
            Self::SpendRecord(_) => Family::Spend,
            Self::ReviewDeliver(_) => Family::ReviewDelivery,
            Self::CompanyCreate(_) | Self::SettingsUpdate(_) | Self::AgentCreate(_) | Self::AgentUpdate(_)
            | Self::AgentDelete(_) | Self::AgentDeprovision(_) | Self::OwnerAdd(_) | Self::OwnerRecover(_)
            | Self::TokenIssue(_) | Self::TokenRevoke(_) | Self::TokenExpire(_) | Self::TokenStepUp(_)
            | Self::TotpEnrol(_) | Self::TotpReset(_) | Self::AgentFlag(_) | Self::AgentLift(_)
            | Self::KeyAdd(_) | Self::KeyVouch(_) | Self::KeyRevoke(_) | Self::KeyStepUp(_)
            | Self::AgentFlagAll(_) | Self::TransferRequest(_) | Self::TransferAccept(_)
            | Self::TransferComplete(_) | Self::TransferReject(_) | Self::TransferCancel(_)
            | Self::TransferExpire(_) | Self::TransferSupersede(_) | Self::TransferForceAssign(_)
            | Self::TransferEscalate(_) | Self::SpaceCreate(_) | Self::SpaceOperatorSet(_)
            | Self::ChannelCreate(_) | Self::ChannelOperatorSet(_) | Self::GroupCreate(_)
            | Self::GroupMemberAdd(_) | Self::GroupMemberRemove(_) | Self::GroupMemberExpire(_)
            | Self::GrantCreate(_) | Self::GrantRevoke(_) | Self::GrantExpire(_)
            | Self::AgentBillingModeSet(_) | Self::AgentCredentialHolderSet(_)
            | Self::AgentBillingModeSetAll(_) | Self::AgentHeartbeat(_) | Self::DelegationCreate(_)
            | Self::DelegationRevoke(_) | Self::DelegationExpire(_) | Self::PolicySet(_)
            | Self::ApprovalRequest(_) | Self::ApprovalDecide(_) | Self::ApprovalConsume(_)
            | Self::ApprovalExpire(_) | Self::StandingApprovalCreate(_) | Self::StandingApprovalRevoke(_)
            | Self::StandingApprovalExpire(_) | Self::TaskCreate(_) | Self::TaskUpdate(_)
            | Self::TaskDispatch(_) | Self::RunStart(_) | Self::CapabilityIssue(_) | Self::ToolCall(_)
            | Self::ActionSettle(_) | Self::ActionExpire(_) | Self::ErasureCreate(_)
            | Self::RefusalAggregate(_) | Self::LogResume(_) | Self::LogRotate(_) | Self::LogClockReset(_)
            | Self::LogUpgrade(_) | Self::ApprovalWithdraw(_)
            | Self::TokenRevokeAll(_) | Self::AgentLiftAll(_) | Self::AgentCustodyLapse(_) | Self::ActionCorrect(_)
            | Self::LogAccept(_)
            | Self::Refused(..) => Family::Governance,
        }
    }

    /// Whether it records a command that asked for what was already so, and therefore changes no state.
    #[rustfmt::skip]
    pub fn is_no_change(&self) -> bool {
        match self {
            Self::SettingsUpdate(data) => data.no_change,
            Self::AgentCreate(data) => data.no_change,
            Self::AgentUpdate(data) => data.no_change,
            Self::AgentDeprovision(data) => data.no_change,
            Self::SpaceOperatorSet(data) | Self::ChannelOperatorSet(data) => data.no_change,
            Self::GroupMemberRemove(data) => data.no_change,
            Self::AgentBillingModeSet(data) | Self::AgentCredentialHolderSet(data)
            | Self::AgentBillingModeSetAll(data) => data.no_change,
            Self::PolicySet(data) => data.no_change,
            Self::TaskUpdate(data) => data.no_change,
            Self::TokenRevoke(data) | Self::TotpReset(data) | Self::GrantRevoke(data)
            | Self::DelegationRevoke(data) | Self::StandingApprovalRevoke(data) => data.no_change,
            Self::CompanyCreate(_) | Self::AgentDelete(_) | Self::OwnerAdd(_) | Self::OwnerRecover(_)
            | Self::TokenIssue(_) | Self::TokenExpire(_) | Self::TokenStepUp(_) | Self::TotpEnrol(_)
            | Self::KeyAdd(_) | Self::KeyVouch(_) | Self::KeyRevoke(_) | Self::KeyStepUp(_)
            | Self::AgentLift(_) | Self::AgentFlagAll(_) | Self::TransferRequest(_)
            | Self::TransferAccept(_) | Self::TransferComplete(_) | Self::TransferReject(_)
            | Self::TransferCancel(_) | Self::TransferExpire(_) | Self::TransferSupersede(_)
            | Self::TransferForceAssign(_) | Self::TransferEscalate(_) | Self::SpaceCreate(_)
            | Self::ChannelCreate(_) | Self::GroupCreate(_) | Self::GroupMemberAdd(_)
            | Self::GroupMemberExpire(_) | Self::GrantCreate(_) | Self::GrantExpire(_)
            | Self::AgentHeartbeat(_) | Self::DelegationCreate(_) | Self::DelegationExpire(_)
            | Self::ApprovalRequest(_) | Self::ApprovalDecide(_) | Self::ApprovalConsume(_)
            | Self::ApprovalExpire(_) | Self::StandingApprovalCreate(_) | Self::StandingApprovalExpire(_)
            | Self::TaskCreate(_) | Self::TaskDispatch(_) | Self::ReviewDeliver(_) | Self::RunStart(_)
            | Self::RunEvent(_) | Self::RunFinish(_) | Self::CapabilityIssue(_) | Self::ToolCall(_)
            | Self::ActionSettle(_) | Self::ActionExpire(_) | Self::SpendRecord(_) | Self::ErasureCreate(_)
            | Self::RefusalAggregate(_) | Self::LogResume(_) | Self::LogRotate(_) | Self::LogClockReset(_)
            | Self::LogUpgrade(_) | Self::ApprovalWithdraw(_)
            | Self::TokenRevokeAll(_) | Self::AgentLiftAll(_) | Self::AgentCustodyLapse(_) | Self::ActionCorrect(_)
            | Self::LogAccept(_) | Self::AgentFlag(_) | Self::Refused(..) => false,
        }
    }
}
