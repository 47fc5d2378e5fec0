//! What each action means to an audit, apart from the laws.

use govledger_model::{
    ActionSettled, ClockReset, CompanyCreated, Erased, Fact, LogResumed, LogRotated, PrincipalId,
};

/// Why an audit must take note of an event.
pub(crate) enum Significance<'a> {
    /// The event records the first signing key and the version of the rules.
    Founding(&'a CompanyCreated),
    /// The event changes the signing key. Every report lists it.
    Resume(&'a LogResumed),
    /// The same, with no loss.
    Rotate(&'a LogRotated),
    /// Events may have been lost before this one. Every report lists it.
    Accept,
    /// The event lets time go back. Every report lists it.
    ClockReset(&'a ClockReset),
    /// The event accounts for missing text. Every report lists it.
    Erasure(&'a Erased),
    /// An agent spent this much beyond a budget of its chain.
    Overrun {
        agent_id: PrincipalId,
        amount: u64,
    },
    /// An owner changed what a call counts for.
    Correction(&'a ActionSettled),
    /// The laws cannot see all that decided this call.
    DecidedOnSecret,
    None,
}

/// The match is exhaustive, so that a new action does not compile until someone has decided about it.
#[rustfmt::skip]
pub(crate) fn significance(fact: &Fact) -> Significance<'_> {
    match fact {
        Fact::CompanyCreate(created) => Significance::Founding(created),
        Fact::LogResume(resumed) => Significance::Resume(resumed),
        Fact::LogRotate(rotated) => Significance::Rotate(rotated),
        Fact::LogClockReset(reset) => Significance::ClockReset(reset),
        Fact::ErasureCreate(erased) => Significance::Erasure(erased),
        Fact::LogAccept(_) => Significance::Accept,
        &Fact::ActionSettle(ActionSettled { agent_id, overrun: Some(amount @ 1..), .. }) => {
            Significance::Overrun { agent_id, amount }
        }
        Fact::ActionCorrect(corrected) => Significance::Correction(corrected),
        Fact::ToolCall(call) if call.decided_on_secret => Significance::DecidedOnSecret,
        Fact::ApprovalRequest(asked) if asked.decided_on_secret => Significance::DecidedOnSecret,

        Fact::AgentCreate(_) | Fact::AgentUpdate(_) | Fact::OwnerAdd(_) | Fact::OwnerRecover(_)
        | Fact::AgentFlag(_) | Fact::TransferRequest(_) | Fact::TransferForceAssign(_)
        | Fact::SpaceCreate(_) | Fact::ChannelCreate(_) | Fact::GroupCreate(_) | Fact::GrantCreate(_)
        | Fact::DelegationCreate(_)
        | Fact::SettingsUpdate(_) | Fact::AgentDelete(_) | Fact::AgentDeprovision(_) | Fact::TokenIssue(_)
        | Fact::TokenRevoke(_) | Fact::TokenExpire(_) | Fact::TokenStepUp(_) | Fact::TotpEnrol(_)
        | Fact::KeyAdd(_) | Fact::KeyVouch(_) | Fact::KeyRevoke(_) | Fact::KeyStepUp(_)
        | Fact::TotpReset(_) | Fact::AgentLift(_) | Fact::AgentFlagAll(_) | Fact::TransferAccept(_)
        | Fact::TransferComplete(_) | Fact::TransferReject(_) | Fact::TransferCancel(_)
        | Fact::TransferExpire(_) | Fact::TransferSupersede(_) | Fact::TransferEscalate(_)
        | Fact::SpaceOperatorSet(_) | Fact::ChannelOperatorSet(_) | Fact::GroupMemberAdd(_)
        | Fact::GroupMemberRemove(_) | Fact::GroupMemberExpire(_) | Fact::GrantRevoke(_)
        | Fact::GrantExpire(_) | Fact::AgentBillingModeSet(_) | Fact::AgentCredentialHolderSet(_)
        | Fact::AgentBillingModeSetAll(_) | Fact::AgentHeartbeat(_) | Fact::DelegationRevoke(_)
        | Fact::DelegationExpire(_) | Fact::PolicySet(_) | Fact::ApprovalRequest(_) | Fact::ApprovalDecide(_)
        | Fact::ApprovalConsume(_) | Fact::ApprovalExpire(_) | Fact::StandingApprovalCreate(_)
        | Fact::StandingApprovalRevoke(_) | Fact::StandingApprovalExpire(_) | Fact::TaskCreate(_)
        | Fact::TaskUpdate(_) | Fact::TaskDispatch(_) | Fact::ReviewDeliver(_) | Fact::RunStart(_)
        | Fact::RunEvent(_) | Fact::RunFinish(_) | Fact::CapabilityIssue(_) | Fact::ToolCall(_)
        | Fact::ActionSettle(_) | Fact::ActionExpire(_) | Fact::SpendRecord(_) | Fact::RefusalAggregate(_)
        | Fact::ApprovalWithdraw(_) | Fact::LogUpgrade(_) | Fact::TokenRevokeAll(_) | Fact::AgentLiftAll(_)
        | Fact::AgentCustodyLapse(_) | Fact::Refused(..)
        => Significance::None,
    }
}
