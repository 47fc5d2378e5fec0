//! A text record says nothing that its event does not.
//!
//! The laws judge an event by its data. Text that said something else, such as a role or an adapter that the
//! data leaves out, would be believed by a reader of the log. `approval_binds` checks presentations.

use govledger_model::{Action, ApprovalKind, Fact, FieldDigests, Rank, TextField};

use crate::{
    Holds, Text,
    case::Case,
    require,
    text::{Member, Members},
    v2,
    version::Version,
};

const OF_A_CALL: [Member; 7] = [
    Member::Resource,
    Member::Resources,
    Member::Commands,
    Member::Mentions,
    Member::Opaque,
    Member::Note,
    Member::Arguments,
];

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (Some(text), fact) = (case.text, &case.event.fact) else { return Ok(()) };
    require(text.members.is_within(possible_members(fact)), "its text has a member that the event does not")?;
    if let Fact::AgentCreate(new) = fact {
        check_digests(text, &new.digests)?;
        let is_role_true = text.role.as_deref().map_or(Rank::Member, rank_of) == new.rank;
        require(is_role_true || new.no_change, "its text gives another role")?;
    } else if let Fact::AgentUpdate(change) = fact {
        check_digests(text, &change.digests)?;
        check_role(text, case.subject()?.after(change).rank)?;
    } else if matches!(fact, Fact::OwnerAdd(_) | Fact::OwnerRecover(_)) {
        check_role(text, Rank::Owner)?;
    } else if matches!(fact, Fact::Refused(Action::ToolCall, _)) && case.state.version == Version::Two {
        require(
            text.bytes <= v2::REFUSAL_RECORD_BYTES,
            "its text keeps more of the call than a refusal may",
        )?;
    }
    Ok(())
}

fn check_digests(text: &Text, digests: &FieldDigests) -> Holds {
    require(digested(digests).all(|member| text.members.has(member)), "its text lacks a member that it sets")
}

fn check_role(text: &Text, rank: Rank) -> Holds {
    require(text.role.as_deref().is_none_or(|role| rank_of(role) == rank), "its text gives another role")
}

fn rank_of(role: &str) -> Rank {
    match role {
        "owner" => Rank::Owner,
        "admin" => Rank::Admin,
        _ => Rank::Member,
    }
}

fn digested(digests: &FieldDigests) -> impl Iterator<Item = Member> {
    digests.keys().map(|field| match field {
        TextField::Name => Member::Name,
        TextField::Role => Member::Role,
        TextField::AdapterType => Member::AdapterType,
        TextField::AdapterConfig => Member::AdapterConfig,
        TextField::Skills => Member::Skills,
        TextField::ExternalId => Member::ExternalId,
    })
}

/// The members that the text of an event may have. A reason is the actor's own word, so any event may give one.
#[rustfmt::skip]
fn possible_members(fact: &Fact) -> Members {
    let plain = Members::default().with([Member::Seq, Member::Salt, Member::Reason]);
    match fact {
        Fact::CompanyCreate(_) | Fact::SpaceCreate(_) | Fact::ChannelCreate(_) | Fact::GroupCreate(_)
        | Fact::KeyAdd(_) => {
            plain.with([Member::Name])
        }
        Fact::AgentCreate(new) => plain.with(digested(&new.digests)),
        Fact::AgentUpdate(change) => plain.with(digested(&change.digests)),
        Fact::OwnerAdd(_) | Fact::OwnerRecover(_) => plain.with([Member::Role]),
        Fact::ApprovalRequest(asked) => match asked.kind {
            ApprovalKind::ToolCall => plain.with([Member::Presentation]),
            ApprovalKind::NativeAction => plain.with([Member::Presentation, Member::Subject, Member::RiskDomain]),
        },
        // A value that stands in an earlier record names that record's event.
        Fact::TaskCreate(task) | Fact::TaskUpdate(task) => plain
            .with(task.title.seq.is_none().then_some(Member::Title))
            .with(task.context.as_ref().filter(|it| it.seq.is_none()).map(|_| Member::Context)),
        Fact::ReviewDeliver(_) => plain.with([Member::Summary]),
        Fact::RunStart(started) => plain.with(started.session_digest.map(|_| Member::Session)),
        Fact::RunEvent(_) => plain.with([Member::Type, Member::Payload]),
        Fact::ToolCall(_) => plain.with(OF_A_CALL),
        Fact::Refused(Action::ToolCall, _) => plain.with(OF_A_CALL).with([Member::Truncated]),

        Fact::SettingsUpdate(_) | Fact::AgentDelete(_) | Fact::AgentDeprovision(_) | Fact::TokenIssue(_)
        | Fact::TokenRevoke(_) | Fact::TokenRevokeAll(_) | Fact::TokenExpire(_) | Fact::TokenStepUp(_)
        | Fact::TotpEnrol(_) | Fact::TotpReset(_) | Fact::AgentFlag(_) | Fact::AgentLift(_)
        | Fact::KeyVouch(_) | Fact::KeyRevoke(_) | Fact::KeyStepUp(_)
        | Fact::AgentFlagAll(_) | Fact::AgentLiftAll(_) | Fact::AgentCustodyLapse(_)
        | Fact::TransferRequest(_) | Fact::TransferAccept(_) | Fact::TransferComplete(_)
        | Fact::TransferReject(_) | Fact::TransferCancel(_) | Fact::TransferExpire(_)
        | Fact::TransferSupersede(_) | Fact::TransferForceAssign(_) | Fact::TransferEscalate(_)
        | Fact::SpaceOperatorSet(_) | Fact::ChannelOperatorSet(_) | Fact::GroupMemberAdd(_)
        | Fact::GroupMemberRemove(_) | Fact::GroupMemberExpire(_) | Fact::GrantCreate(_)
        | Fact::GrantRevoke(_) | Fact::GrantExpire(_) | Fact::AgentBillingModeSet(_)
        | Fact::AgentCredentialHolderSet(_) | Fact::AgentBillingModeSetAll(_) | Fact::AgentHeartbeat(_)
        | Fact::DelegationCreate(_) | Fact::DelegationRevoke(_) | Fact::DelegationExpire(_)
        | Fact::PolicySet(_) | Fact::ApprovalDecide(_) | Fact::ApprovalConsume(_) | Fact::ApprovalExpire(_)
        | Fact::ApprovalWithdraw(_) | Fact::StandingApprovalCreate(_) | Fact::StandingApprovalRevoke(_)
        | Fact::StandingApprovalExpire(_) | Fact::TaskDispatch(_) | Fact::RunFinish(_)
        | Fact::CapabilityIssue(_) | Fact::ActionSettle(_) | Fact::ActionCorrect(_) | Fact::ActionExpire(_)
        | Fact::SpendRecord(_) | Fact::ErasureCreate(_) | Fact::RefusalAggregate(_) | Fact::LogResume(_)
        | Fact::LogRotate(_)
        | Fact::LogAccept(_) | Fact::LogClockReset(_) | Fact::LogUpgrade(_) | Fact::Refused(..)
        => plain,
    }
}
