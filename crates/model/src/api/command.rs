//! Every command, as its route's ids and its body.

use serde::Serialize;
use uuid::Uuid;

use crate::{
    Action, ActionId, AddKey, AddMember, AddOwner, ApprovalId, CallTool, ChannelId, ConsumeApproval,
    CorrectSettlement, CreateAgent, CreateCompany, CreateDelegation, CreateGrant, CreateTask, DecideApproval,
    DelegationId, DeliverReview, Deprovision, Dispatch, Erase, FieldError, FinishRun, Flaw, FlawCheck,
    ForceAssign, GrantId, GroupId, Heartbeat, IssueCapability, IssueToken, KeyId, Label, Lift, LiftAll,
    Named, Operation, OperatorMode, PolicyRule, PrincipalId, Reason, RecordRunEvent, RecordSpend,
    RequestApproval, RequestTransfer, RevokeKey, RuleId, RunId, Senders, SetAllBillingModes, SetBillingMode,
    SetCredentialHolder, SetOperator, SetPolicy, SetUpAgent, Settings, Settle, Signature, SpaceId,
    StandingApprovalId, StepUp, TaskId, Timestamp, TokenId, TransferId, UpdateAgent, UpdateSettings,
    UpdateTask, WithOptionalReason, WithReason, WithSignature,
};

/// A request to change something. Each variant has its row in the table of [`operations`].
///
/// Idempotency records hold a digest of its JSON. A variant that is renamed or reshaped makes a retry that spans
/// the upgrade look like another request.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Command {
    CreateCompany(CreateCompany),
    UpdateSettings(UpdateSettings),

    CreateAgent(CreateAgent),
    SetUpAgent(SetUpAgent),
    UpdateAgent(PrincipalId, UpdateAgent),
    DeleteAgent(PrincipalId),
    Deprovision(PrincipalId, Deprovision),
    AddOwner(AddOwner),

    IssueToken(IssueToken),
    RevokeToken(TokenId),
    RevokeAllTokens(PrincipalId, WithOptionalReason),
    EnrolTotp,
    StepUp(StepUp),
    ResetTotp(PrincipalId),

    Invite(PrincipalId),
    AddKey(AddKey),
    VouchForKey(KeyId, WithSignature),
    RevokeKey(KeyId, RevokeKey),
    StepUpByKey(WithSignature),

    Flag(PrincipalId, WithReason),
    Lift(PrincipalId, Lift),
    FlagAll(WithReason),
    LiftAll(LiftAll),

    RequestTransfer(PrincipalId, RequestTransfer),
    AcceptTransfer(PrincipalId, TransferId, WithOptionalReason),
    RejectTransfer(PrincipalId, TransferId, WithOptionalReason),
    CancelTransfer(PrincipalId, TransferId, WithOptionalReason),
    ForceAssign(PrincipalId, ForceAssign),

    CreateSpace(Named),
    CreateChannel(SpaceId, Named),
    SetSpaceOperator(SpaceId, SetOperator),
    SetChannelOperator(ChannelId, SetOperator),
    CreateGroup(Named),
    AddMember(GroupId, AddMember),
    RemoveMember(GroupId, PrincipalId),
    CreateGrant(CreateGrant),
    RevokeGrant(GrantId, WithReason),

    SetBillingMode(PrincipalId, SetBillingMode),
    SetCredentialHolder(PrincipalId, SetCredentialHolder),
    SetAllBillingModes(SetAllBillingModes),
    Heartbeat(Heartbeat),

    CreateDelegation(CreateDelegation),
    RevokeDelegation(DelegationId, WithReason),
    SetPolicy(SetPolicy),
    AddRule(PolicyRule),
    SetRule(RuleId, PolicyRule),
    RemoveRule(RuleId),

    RequestApproval(RequestApproval),
    DecideApproval(ApprovalId, DecideApproval),
    ConsumeApproval(ApprovalId, ConsumeApproval),
    WithdrawApproval(ApprovalId, WithOptionalReason),
    RevokeStandingApproval(StandingApprovalId, WithReason),

    CreateTask(CreateTask),
    UpdateTask(TaskId, UpdateTask),
    Dispatch(TaskId, Dispatch),
    DeliverReview(TaskId, DeliverReview),

    RecordRunEvent(RunId, RecordRunEvent),
    FinishRun(RunId, FinishRun),
    IssueCapability(RunId, IssueCapability),
    RecordSpend(RecordSpend),

    CallTool(Within, CallTool),
    Settle(ActionId, Settle),
    CorrectSettlement(ActionId, CorrectSettlement),

    Erase(Erase),
    ResumeLog(WithReason),
    AcceptLog(WithReason),
    ResetClock(WithOptionalReason),
}

/// How a tool call names its run.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Within {
    Run(RunId),
    Session(Label),
    /// The run of the capability that is the credential.
    Capability,
}

impl Command {
    /// Its row of the table.
    pub fn operation(&self) -> &'static Operation {
        self.row().operation
    }

    /// The action that it records, or whose refusal it records.
    pub fn action(&self) -> Action {
        if self.is_recovery() { Action::OwnerRecover } else { self.row().action }
    }

    /// The kinds of credential that may send it.
    pub fn senders(&self) -> Senders {
        if self.is_recovery() { Senders::Root } else { self.operation().senders }
    }

    /// The recovery of an owner shares its route with the minting of a token, and is an action of its own.
    fn is_recovery(&self) -> bool {
        matches!(self, Self::IssueToken(IssueToken { recover: Some(_), .. }))
    }

    /// The thing that its path or its body names.
    pub fn subject(&self) -> Option<Uuid> {
        let row = self.row();
        row.subject.or_else(|| row.body?.subject())
    }

    /// The transfers, approvals, tasks, runs and actions that it names. One that is not in memory may be
    /// finished, and must then be rebuilt from its events before the command is decided.
    pub fn names_work(&self) -> impl Iterator<Item = Uuid> + use<> {
        let approval = if let Self::CallTool(_, call) = self { call.approval_id } else { None };
        self.subject().filter(|_| self.operation().names_work).into_iter().chain(approval.map(Uuid::from))
    }

    /// The reason that the caller gave.
    pub fn reason(&self) -> Option<&Reason> {
        self.row().body?.reason()
    }

    /// The place for its sender's signature, if it may have one and need not.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other body has such a member")]
    pub fn signature_mut(&mut self) -> Option<&mut Option<Box<Signature>>> {
        match self {
            Self::DecideApproval(_, body) => Some(&mut body.signature),
            Self::Lift(_, body) => Some(&mut body.signature),
            Self::LiftAll(body) => Some(&mut body.signature),
            Self::RevokeKey(_, body) => Some(&mut body.signature),
            _ => None,
        }
    }

    /// Every flaw that the schema of its body cannot express.
    pub fn flaws(&self, now: Timestamp, settings: &Settings) -> Vec<FieldError> {
        let mut check = FlawCheck::new(now, settings);
        let Some(body) = self.row().body else { return Vec::new() };
        check.reasons(body);
        if let Self::SetSpaceOperator(_, body) = self {
            // A space has nothing above it to inherit from.
            check.flaw_if(body.mode == OperatorMode::Inherit, "/mode", Flaw::Invalid);
        }
        body.check(&mut check);
        check.into_errors()
    }
}
