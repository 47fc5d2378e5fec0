//! What each action does to who may do what. The permission version, the feed and the check of I1 all go by it.

use govledger_model::{BillingSet, Event, Fact, PrincipalId, Rank, Target};

/// How an event bears on rights. What a variant does not name is the event's subject.
#[derive(Debug, Clone, Copy)]
pub enum RightsChange<'a> {
    None,
    PrincipalCreated(Rank),
    PrincipalUpdated {
        rank_or_status: bool,
    },
    PrincipalLeft,
    OwnerMade,
    /// A space or channel was created.
    TargetCreated(Target),
    OperatorSet(Target),
    MemberAdded(PrincipalId),
    MemberRemoved(PrincipalId),
    GrantMade,
    GrantEnded,
    DelegationChanged,
    BillingSet(&'a BillingSet),
}

/// How this event bears on rights, if it changes anything.
#[rustfmt::skip]
pub fn rights_change(event: &Event) -> RightsChange<'_> {
    match &event.fact {
        Fact::AgentCreate(created) => RightsChange::PrincipalCreated(created.rank),
        Fact::AgentUpdate(updated) => {
            RightsChange::PrincipalUpdated { rank_or_status: updated.rank.is_some() || updated.status.is_some() }
        }
        Fact::AgentDelete(_) | Fact::AgentDeprovision(_) => RightsChange::PrincipalLeft,
        Fact::OwnerAdd(_) | Fact::OwnerRecover(_) => RightsChange::OwnerMade,
        Fact::SpaceCreate(_) => RightsChange::TargetCreated(Target::Space(event.subject_as())),
        Fact::ChannelCreate(_) => RightsChange::TargetCreated(Target::Channel(event.subject_as())),
        Fact::SpaceOperatorSet(_) => RightsChange::OperatorSet(Target::Space(event.subject_as())),
        Fact::ChannelOperatorSet(_) => RightsChange::OperatorSet(Target::Channel(event.subject_as())),
        Fact::GroupMemberAdd(member) => RightsChange::MemberAdded(member.user_id),
        Fact::GroupMemberRemove(left) | Fact::GroupMemberExpire(left) => RightsChange::MemberRemoved(left.user_id),
        Fact::GrantCreate(_) => RightsChange::GrantMade,
        Fact::GrantRevoke(_) | Fact::GrantExpire(_) => RightsChange::GrantEnded,
        Fact::DelegationCreate(_) | Fact::DelegationRevoke(_) | Fact::DelegationExpire(_) => {
            RightsChange::DelegationChanged
        }
        Fact::AgentBillingModeSet(set) | Fact::AgentCredentialHolderSet(set)
        | Fact::AgentBillingModeSetAll(set) => RightsChange::BillingSet(set),
        Fact::CompanyCreate(_) | Fact::SettingsUpdate(_) | Fact::TokenIssue(_) | Fact::TokenRevoke(_)
        | Fact::TokenExpire(_) | Fact::TokenStepUp(_) | Fact::TotpEnrol(_) | Fact::TotpReset(_)
        | Fact::KeyAdd(_) | Fact::KeyVouch(_) | Fact::KeyRevoke(_) | Fact::KeyStepUp(_)
        | Fact::AgentFlag(_) | Fact::AgentLift(_) | Fact::AgentFlagAll(_) | Fact::TransferRequest(_)
        | Fact::TransferAccept(_) | Fact::TransferComplete(_) | Fact::TransferReject(_)
        | Fact::TransferCancel(_) | Fact::TransferExpire(_) | Fact::TransferSupersede(_)
        | Fact::TransferForceAssign(_) | Fact::TransferEscalate(_) | Fact::GroupCreate(_)
        | Fact::AgentHeartbeat(_) | Fact::PolicySet(_) | Fact::ApprovalRequest(_) | Fact::ApprovalDecide(_)
        | Fact::ApprovalConsume(_) | Fact::ApprovalExpire(_) | Fact::StandingApprovalCreate(_)
        | Fact::StandingApprovalRevoke(_) | Fact::StandingApprovalExpire(_) | Fact::TaskCreate(_)
        | Fact::TaskUpdate(_) | Fact::TaskDispatch(_) | Fact::ReviewDeliver(_) | Fact::RunStart(_)
        | Fact::RunEvent(_) | Fact::RunFinish(_) | Fact::CapabilityIssue(_) | Fact::ToolCall(_)
        | Fact::ActionSettle(_) | Fact::ActionExpire(_) | Fact::SpendRecord(_) | Fact::ErasureCreate(_)
        | Fact::RefusalAggregate(_) | Fact::LogResume(_) | Fact::LogRotate(_) | Fact::LogClockReset(_) | Fact::LogUpgrade(_)
        | Fact::ApprovalWithdraw(_) 
        | Fact::TokenRevokeAll(_) | Fact::AgentLiftAll(_) | Fact::AgentCustodyLapse(_) | Fact::ActionCorrect(_)
        | Fact::LogAccept(_) | Fact::Refused(..) => RightsChange::None,
    }
}

/// Whether an event raises the company's `permission_version`.
pub(crate) fn raises_permission_version(event: &Event) -> bool {
    let changes_rights = match rights_change(event) {
        RightsChange::None | RightsChange::TargetCreated(_) | RightsChange::BillingSet(_) => false,
        RightsChange::PrincipalCreated(rank) => rank != Rank::Member,
        RightsChange::PrincipalUpdated { rank_or_status } => rank_or_status,
        RightsChange::PrincipalLeft
        | RightsChange::OwnerMade
        | RightsChange::OperatorSet(_)
        | RightsChange::MemberAdded(_)
        | RightsChange::MemberRemoved(_)
        | RightsChange::GrantMade
        | RightsChange::GrantEnded
        | RightsChange::DelegationChanged => true,
    };
    changes_rights && !event.fact.is_no_change()
}

/// Whether an event may change who sees which spaces and channels, so that the feed must compare the states
/// before and after its command.
pub(crate) fn may_change_access(event: &Event) -> bool {
    raises_permission_version(event) || matches!(rights_change(event), RightsChange::TargetCreated(_))
}
