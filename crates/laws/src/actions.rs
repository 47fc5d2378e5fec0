//! The table of actions: for each, what the laws must check.
//!
//! The match is exhaustive, so a new action does not compile until it has a row. A row names who may act, and
//! each column of [`Profile`] in which the action is special. Go through all the columns when you add one.
//!
//! The model's table of operations says similar things for the rules. It is not used here, because a mistake
//! in it would then pass the audit.

mod columns;

use govledger_model::{Action, ApprovalKind, Cause, Fact, Kind, Level, Rank, Status};

pub(crate) use self::columns::{
    AlreadyEnded, Approval, CapabilityUse, Cascade, Credential, Custody, Delegation, Effect, Flag, Owners,
    PersonalAgent, Policy, Precondition, Profile, Reserved, Signed, StepUp, Succession, Suspension, Timer,
    Who, Work,
};
use crate::{v1::Scope, version::Version};

/// An action that only `who` may take, and that is special in no other way.
fn by(who: Who<'_>) -> Profile<'_> {
    Profile { who, ..Profile::default() }
}

/// The row of an event's action.
pub(crate) fn profile(fact: &Fact) -> Profile<'_> {
    match fact {
        // The company
        Fact::CompanyCreate(created) => Profile {
            creates: true,
            precondition: Some(Precondition::ValidSettings { settings: &created.settings, no_change: false }),
            root_since: Some(Version::One),
            ..by(Who::Nobody)
        },
        Fact::SettingsUpdate(updated) => Profile {
            precondition: Some(Precondition::ValidSettings {
                settings: &updated.settings,
                no_change: updated.no_change,
            }),
            step_up: StepUp::Needed,
            ..by(Who::Owner)
        },

        // Principals
        Fact::AgentCreate(new) => Profile {
            // In a succession this is the main event, and the token that follows is the cascade.
            cascade: Cascade::of(new.cause.filter(|it| *it != Cause::Succession), Effect::CreatePrincipal),
            creates: !new.no_change,
            new_flag: new.flag_id,
            precondition: Some(Precondition::ValidPrincipal(new)),
            step_up: if !new.no_change && (new.kind, new.rank) == (Kind::Human, Rank::Admin) {
                StepUp::NeededSinceTwo
            } else {
                StepUp::IfPromotion
            },
            suspension: Some(Suspension::Birth(new)),
            flag: new.flag_id.map(|_| Flag::RaiseAtBirth(new.kind)),
            reserved: Reserved::IfPrivilegedPrincipal(new),
            succession: Succession::of(new.cause, new.no_change),
            owners: (!new.no_change && (new.kind, new.rank) == (Kind::Human, Rank::Owner))
                .then_some(Owners::Add),
            custody: (!new.no_change).then_some(Custody::Begin(new)),
            could_break_i1: new.rank == Rank::Owner,
            delegation: Delegation::Scope(Scope::AgentCreate, &new.delegation_chain),
            ..by(Who::CreatorOf(new))
        },
        Fact::AgentUpdate(change) => Profile {
            precondition: Some(Precondition::Updatable(change)),
            step_up: StepUp::IfUpdateMakesAdmin(change),
            reserved: Reserved::IfPrivilegedUpdate(change),
            succession: Succession::of(change.cause, change.no_change),
            owners: Some(Owners::Update(change)),
            is_departure: change.status == Some(Status::Disabled) && !change.no_change,
            could_break_i1: change.rank.is_some() || change.status.is_some(),
            ..by(Who::OwnerOrAdmin)
        },
        Fact::AgentDelete(_) => Profile {
            precondition: Some(Precondition::SubjectNotDeleted),
            reserved: Reserved::IfSubjectIsOwner,
            owners: Some(Owners::Remove),
            is_departure: true,
            could_break_i1: true,
            ..by(Who::OwnerOrAdmin)
        },
        // Deprovisioning records that someone has left, so it alone may remove the last owner.
        Fact::AgentDeprovision(left) => Profile {
            root_since: Some(Version::One),
            already_ended: left.no_change.then_some(AlreadyEnded::Principal),
            precondition: (!left.no_change).then_some(Precondition::SubjectNotDeleted),

            reserved: Reserved::IfSubjectIsAnotherOwner,
            is_departure: true,
            could_break_i1: true,
            delegation: Delegation::Scope(Scope::AgentDeprovision, &left.delegation_chain),
            approval: Some(Approval::EndStandingOfSubject),
            ..by(Who::SubjectPersonOrScoped)
        },
        Fact::OwnerAdd(added) => Profile {
            precondition: Some(Precondition::CanBecomeOwner(added.old_rank)),
            reserved: Reserved::Always,
            succession: Succession::of(added.cause, false),
            owners: Some(Owners::Add),
            could_break_i1: true,
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::OwnerRecover(_) => Profile {
            root_since: Some(Version::One),
            precondition: Some(Precondition::SubjectNotDeleted),
            owners: Some(Owners::Add),
            could_break_i1: true,
            ..by(Who::Nobody)
        },

        // Tokens and step-up
        Fact::TokenIssue(issued) => Profile {
            cascade: Cascade::of(issued.cause, Effect::IssueToken(issued.principal_id)),
            follows_main_event: issued.cause.is_some(),
            creates: true,
            precondition: Some(Precondition::Active(issued.principal_id)),
            credential: Some(Credential::Mint(issued)),
            signed: issued.signature.as_ref().map(|_| Signed::SignIn),
            step_up: StepUp::LocksTokenOfAnother(issued),
            reserved: Reserved::IfTokenOfAnotherOwner(issued),
            delegation: Delegation::Scope(Scope::TokenIssue, &issued.delegation_chain),
            ..by(Who::MinterFor(issued.principal_id))
        },
        Fact::TokenRevoke(ended) => Profile {
            cascade: Cascade::of(ended.cause, Effect::RevokeToken),
            follows_main_event: ended.cause == Some(Cause::Enrolment),
            step_up: if ended.cause == Some(Cause::Enrolment) { StepUp::Exempt } else { StepUp::IfPromotion },
            already_ended: ended.no_change.then_some(AlreadyEnded::Token),
            credential: ended.cause.is_none().then_some(Credential::RevokeCopies),
            ..by(Who::TokenHolderOrSuperior)
        },
        Fact::TokenRevokeAll(_) => {
            Profile { credential: Some(Credential::RevokeHeld), ..by(Who::SubjectOrSuperior) }
        }
        Fact::TokenExpire(_) => Profile { timer: Some(Timer::Token), ..by(Who::Nobody) },
        Fact::TokenStepUp(stepped) => {
            Profile { step_up: StepUp::Code(stepped), ..by(Who::NamedByAnotherLaw) }
        }
        Fact::TotpEnrol(enrolled) => Profile {
            credential: Some(Credential::Enrol(enrolled)),
            step_up: StepUp::IfSubjectHasAuthenticator,
            ..by(Who::SubjectOnInteractiveToken)
        },
        Fact::TotpReset(ended) => Profile {
            cascade: Cascade::of(ended.cause, Effect::ResetTotp),
            already_ended: ended.no_change.then_some(AlreadyEnded::Authenticator),
            step_up: if ended.cause.is_some() { StepUp::IfPromotion } else { StepUp::Needed },
            ..by(Who::Owner)
        },

        // Keys
        Fact::KeyAdd(added) => Profile {
            creates: true,
            credential: Some(Credential::AddKey),
            signed: Some(Signed::Enrolment(added)),
            step_up: StepUp::IfFirstKey { pending: added.pending },
            ..by(Who::OnInteractiveToken)
        },
        Fact::KeyVouch(vouched) => Profile {
            signed: Some(Signed::Vouch(vouched.principal_id)),
            ..by(Who::KeyHolderOrOwner(vouched.principal_id))
        },
        Fact::KeyRevoke(revoked) if revoked.cause.is_some() => Profile {
            cascade: Cascade::of(revoked.cause, Effect::RevokeKey(revoked.principal_id)),
            signed: Some(Signed::Never),
            ..by(Who::Nobody)
        },
        Fact::KeyRevoke(revoked) => Profile {
            credential: Some(Credential::RevokeCopies),
            signed: Some(Signed::Revocation(revoked.principal_id)),
            step_up: StepUp::IfUnsignedRevocation(revoked.principal_id),
            ..by(Who::KeyHolderOrOwner(revoked.principal_id))
        },
        Fact::KeyStepUp(_) => {
            Profile { signed: Some(Signed::StepUp), step_up: StepUp::Key, ..by(Who::OnInteractiveToken) }
        }

        // Suspension
        Fact::AgentFlag(flagged) => Profile {
            root_since: Some(Version::Two),
            cascade: Cascade::of(flagged.cause, Effect::Flag),
            new_flag: (!flagged.no_change).then_some(flagged.flag_id),
            flag: Some(Flag::Raise(flagged)),
            timer: (flagged.cause == Some(Cause::EmergencyStop)).then_some(Timer::OwedFlag),
            delegation: Delegation::Scope(Scope::AgentFlag, &flagged.delegation_chain),
            ..by(Who::SubjectCustodianOrScoped)
        },
        Fact::AgentLift(lifted) => Profile {
            cascade: Cascade::of(lifted.cause, Effect::Lift),
            signed: Some(if lifted.cause.is_some() { Signed::Never } else { Signed::Lift(lifted.flag_id) }),
            reserved: Reserved::UnlessOwed,
            flag: Some(Flag::Lift(lifted)),
            timer: (lifted.cause == Some(Cause::StopLifted)).then_some(Timer::OwedLift),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::AgentFlagAll(stop) => Profile {
            root_since: Some(Version::Two),
            suspension: Some(match stop.flags_follow {
                true => Suspension::OweEveryModel(stop),
                false => Suspension::FlagEveryModel { flagged_count: Some(stop.flagged_count) },
            }),
            ..by(Who::OwnerOrAdmin)
        },
        Fact::AgentLiftAll(ended) => Profile {
            reserved: Reserved::Always,
            signed: Some(Signed::EndOfStop),
            flag: Some(Flag::LiftAll(ended)),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::AgentCustodyLapse(_) => Profile { timer: Some(Timer::CustodyLapse), ..by(Who::Nobody) },

        // Transfers of ownership
        Fact::TransferRequest(terms) => Profile {
            cascade: Cascade::of(terms.cause, Effect::RequestTransfer(terms)),
            creates: true,
            custody: Some(Custody::Request(terms)),
            ..by(Who::CustodianOf(terms.agent_id))
        },
        Fact::TransferAccept(accepted) => {
            Profile { custody: Some(Custody::Accept(accepted)), ..by(Who::NamedByAnotherLaw) }
        }
        Fact::TransferComplete(ended) => Profile {
            timer: Some(Timer::CheckedByAnotherLaw),
            custody: Some(Custody::Complete(ended)),
            ..by(Who::Nobody)
        },
        Fact::TransferReject(ended) => {
            Profile { custody: Some(Custody::Reject(ended.agent_id)), ..by(Who::TransferRecipient) }
        }
        Fact::TransferCancel(ended) => Profile {
            cascade: Cascade::of(ended.cause, Effect::CancelTransfer),
            custody: Some(Custody::Cancel(ended.agent_id)),
            ..by(Who::TransferInitiator)
        },
        Fact::TransferExpire(ended) => Profile {
            timer: Some(Timer::CheckedByAnotherLaw),
            custody: Some(Custody::Expire(ended.agent_id)),
            ..by(Who::Nobody)
        },
        Fact::TransferSupersede(ended) => Profile {
            cascade: Some(Cascade::Supersede(ended.agent_id)),
            custody: Some(Custody::Supersede(ended.agent_id)),
            ..by(Who::Nobody)
        },
        Fact::TransferForceAssign(forced) => {
            Profile { creates: true, custody: Some(Custody::ForceAssign(forced)), ..by(Who::OwnerOrAdmin) }
        }
        Fact::TransferEscalate(_) => Profile { cascade: Some(Cascade::Escalate), ..by(Who::Nobody) },

        // Spaces, channels, groups and grants
        Fact::SpaceCreate(_) => Profile { creates: true, ..by(Who::Owner) },
        Fact::ChannelCreate(created) => {
            Profile { creates: true, ..by(Who::OwnerOrManagerOf(created.space_id)) }
        }
        Fact::SpaceOperatorSet(set) | Fact::ChannelOperatorSet(set) => Profile {
            precondition: set.agent_id.map(Precondition::CanOperate),
            step_up: StepUp::Needed,
            could_break_i1: true,
            ..by(Who::Owner)
        },
        Fact::GroupCreate(_) => Profile { creates: true, ..by(Who::Owner) },
        Fact::GroupMemberAdd(member) => Profile {
            precondition: Some(Precondition::CanJoinGroup(member.user_id)),
            step_up: StepUp::Needed,
            could_break_i1: true,
            ..by(Who::Owner)
        },
        Fact::GroupMemberRemove(member) => Profile {
            already_ended: member.no_change.then_some(AlreadyEnded::Membership(member.user_id)),
            step_up: StepUp::Needed,
            ..by(Who::Owner)
        },
        Fact::GroupMemberExpire(member) => {
            Profile { timer: Some(Timer::Membership(member.user_id)), ..by(Who::Nobody) }
        }
        Fact::GrantCreate(grant) => Profile {
            creates: true,
            precondition: Some(Precondition::ValidGrant(grant)),
            step_up: StepUp::Needed,
            could_break_i1: grant.level == Level::Trigger,
            ..by(Who::GrantorOf(grant))
        },
        Fact::GrantRevoke(ended) => Profile {
            already_ended: ended.no_change.then_some(AlreadyEnded::Grant),
            step_up: StepUp::Needed,
            ..by(Who::GrantorOfSubject { no_change: ended.no_change })
        },
        Fact::GrantExpire(_) => Profile { timer: Some(Timer::Grant), ..by(Who::Nobody) },

        // Billing and presence
        Fact::AgentBillingModeSet(set) => Profile {
            cascade: Cascade::of(set.cause, Effect::SetBilling(set)),
            step_up: if set.cause == Some(Cause::Departure) { StepUp::IfPromotion } else { StepUp::Needed },
            could_break_i1: set.credential_holder_id.is_some(),
            personal_agent: Some(PersonalAgent::SetHolder(set)),
            ..by(Who::Owner)
        },
        Fact::AgentCredentialHolderSet(set) => Profile {
            step_up: StepUp::Needed,
            could_break_i1: true,
            personal_agent: Some(PersonalAgent::ChangeHolder(set)),
            ..by(Who::Owner)
        },
        Fact::AgentBillingModeSetAll(set) => Profile {
            step_up: StepUp::Needed,
            could_break_i1: set.credential_holder_id.is_some(),
            personal_agent: Some(PersonalAgent::SetHolder(set)),
            ..by(Who::Owner)
        },
        Fact::AgentHeartbeat(_) => Profile { allowed_while_suspended: true, ..by(Who::SubjectAgent) },

        // Delegations and the policy
        Fact::DelegationCreate(terms) => Profile {
            creates: true,
            precondition: Some(Precondition::Active(terms.principal_id)),
            reserved: if terms.parent_id.is_none() { Reserved::Always } else { Reserved::Never },
            delegation: terms.parent_id.map_or(Delegation::None, |parent| Delegation::Carve(parent, terms)),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::DelegationRevoke(ended) => Profile {
            already_ended: ended.no_change.then_some(AlreadyEnded::Delegation),
            ..by(Who::ChainHolderOrAdmin { no_change: ended.no_change })
        },
        Fact::DelegationExpire(_) => Profile { timer: Some(Timer::Delegation), ..by(Who::Nobody) },
        Fact::PolicySet(set) => Profile {
            step_up: StepUp::IfPolicyIsLoosened(set),
            policy: Some(Policy::Set(set)),
            ..by(Who::Owner)
        },

        // Approvals
        Fact::ApprovalRequest(asked) => {
            let request = Profile {
                creates: true,
                policy: Some(Policy::RequestApproval(asked)),
                approval: Some(Approval::Request(asked)),
                ..by(Who::Scoped)
            };
            match asked.kind {
                ApprovalKind::NativeAction => Profile {
                    delegation: Delegation::Scope(Scope::ApprovalRequest, &asked.delegation_chain),
                    ..request
                },
                ApprovalKind::ToolCall => Profile {
                    who: asked.run_id.map_or(Who::Model, Who::AgentOfRun),
                    capability: asked.run_id.map(|run| CapabilityUse::tool(run, &asked.action_type)),
                    personal_agent: Some(PersonalAgent::Call(asked.run_id)),
                    delegation: Delegation::PausedToolCall(asked),
                    decided_on_secret: asked.decided_on_secret,
                    ..request
                },
            }
        }
        Fact::ApprovalDecide(decided) => Profile {
            signed: Some(Signed::Decision(decided)),
            step_up: StepUp::IfDecisionIsGrave(decided),
            reserved: Reserved::IfRequestNeedsOwner,
            approval: Some(Approval::Decide(decided)),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::ApprovalConsume(used) => Profile {
            capability: used.delegation_chain.is_empty().then_some(CapabilityUse::ANY_RUN),
            delegation: Delegation::Scope(Scope::ApprovalRequest, &used.delegation_chain),
            approval: Some(Approval::Consume(used)),
            ..by(Who::ToolCallerOrScoped)
        },
        Fact::ApprovalExpire(ended) => Profile {
            timer: Some(Timer::Approval),
            cascade: Cascade::of(ended.cause, Effect::ExpireApproval),
            ..by(Who::Nobody)
        },
        Fact::ApprovalWithdraw(_) => Profile {
            capability: Some(CapabilityUse::ANY_RUN),
            allowed_while_suspended: true,
            approval: Some(Approval::Withdraw),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::StandingApprovalCreate(terms) => Profile {
            creates: true,
            approval: Some(Approval::CreateStanding(terms)),
            ..by(Who::NamedByAnotherLaw)
        },
        Fact::StandingApprovalRevoke(ended) => Profile {
            cascade: Cascade::of(ended.cause, Effect::RevokeStandingApproval),
            already_ended: ended.no_change.then_some(AlreadyEnded::StandingApproval),
            ..by(Who::OwnerOrAdmin)
        },
        Fact::StandingApprovalExpire(ended) => Profile {
            timer: Some(Timer::StandingApproval),
            cascade: Cascade::of(ended.cause, Effect::ExpireStandingApproval),
            ..by(Who::Nobody)
        },

        // Tasks
        Fact::TaskCreate(task) => Profile {
            creates: true,
            work: Some(Work::CreateTask(task)),
            delegation: Delegation::Scope(Scope::TaskWrite, &task.delegation_chain),
            ..by(Who::Scoped)
        },
        Fact::TaskUpdate(task) => Profile {
            work: Some(Work::UpdateTask(task)),
            delegation: Delegation::Scope(Scope::TaskWrite, &task.delegation_chain),
            ..by(Who::Scoped)
        },
        Fact::TaskDispatch(task) => Profile {
            work: Some(Work::Dispatch(task)),
            suspension: task.agent_id.map(Suspension::Dispatch),
            personal_agent: task.agent_id.map(PersonalAgent::Dispatch),
            delegation: Delegation::Scope(Scope::RunWrite, &task.delegation_chain),
            ..by(Who::TriggererOrScoped(task))
        },
        Fact::ReviewDeliver(review) => Profile {
            work: Some(Work::Review(review.reviewer_id)),
            delegation: Delegation::Scope(Scope::TaskWrite, &review.delegation_chain),
            ..by(Who::Scoped)
        },

        // Runs and tool calls
        Fact::RunStart(started) => Profile {
            cascade: Some(Cascade::StartRun(started)),
            follows_main_event: true,
            creates: true,
            precondition: Some(Precondition::Active(started.agent_id)),
            personal_agent: Some(PersonalAgent::StartRun(started)),
            ..by(Who::Nobody)
        },
        Fact::RunEvent(recorded) => Profile {
            delegation: Delegation::Scope(Scope::RunWrite, &recorded.delegation_chain),
            ..by(Who::AgentOfSubjectRunOrScoped)
        },
        Fact::RunFinish(finished) => Profile {
            timer: Some(Timer::IdleRun),
            cascade: Cascade::of(finished.cause, Effect::FinishRun),
            delegation: Delegation::Scope(Scope::RunWrite, &finished.delegation_chain),
            ..by(Who::AgentOfSubjectRunOrScoped)
        },
        Fact::CapabilityIssue(issued) => Profile {
            creates: true,
            delegation: Delegation::Capability(issued),
            ..by(Who::CapabilityAgentOrAdmin(issued))
        },
        Fact::ToolCall(call) => Profile {
            capability: Some(CapabilityUse::tool(call.run_id, &call.action_type)),
            creates: true,
            personal_agent: Some(PersonalAgent::Call(Some(call.run_id))),
            delegation: Delegation::ToolCall(call),
            policy: Some(Policy::ToolCall(call)),
            approval: Some(Approval::ToolCall(call)),
            decided_on_secret: call.decided_on_secret,
            ..by(Who::AgentOfRun(call.run_id))
        },
        Fact::ActionSettle(settled) => Profile {
            capability: Some(CapabilityUse::run(settled.run_id)),
            allowed_while_suspended: true,
            delegation: Delegation::Settlement(settled),
            ..by(Who::AgentOrAdmin(settled.agent_id))
        },
        Fact::ActionCorrect(corrected) => {
            Profile { delegation: Delegation::Correction(corrected), ..by(Who::Owner) }
        }
        Fact::ActionExpire(_) => Profile { timer: Some(Timer::Reservation), ..by(Who::Nobody) },
        Fact::SpendRecord(spend) => Profile {
            work: Some(Work::Spend(spend)),
            delegation: Delegation::Scope(Scope::SpendRecord, &spend.delegation_chain),
            ..by(Who::Scoped)
        },

        // The log
        Fact::ErasureCreate(_) => Profile { step_up: StepUp::Needed, ..by(Who::Owner) },
        Fact::RefusalAggregate(_) => Profile { timer: Some(Timer::AnyTime), ..by(Who::Nobody) },
        Fact::LogResume(_) => Profile {
            root_since: Some(Version::One),
            credential: Some(Credential::RevokeAll),
            suspension: Some(Suspension::FlagEveryModel { flagged_count: None }),
            approval: Some(Approval::EndAll),
            ..by(Who::Nobody)
        },
        Fact::LogRotate(rotated) => Profile {
            root_since: Some(Version::Two),
            credential: Some(Credential::VoidAuthenticators { unlocked: &rotated.unlocked_token_ids }),
            ..by(Who::Nobody)
        },
        Fact::LogAccept(_) => Profile { root_since: Some(Version::Two), ..by(Who::Nobody) },
        // Setting the clock back can revive a grant or a membership that had run out.
        Fact::LogClockReset(_) => {
            Profile { root_since: Some(Version::One), could_break_i1: true, ..by(Who::Nobody) }
        }
        Fact::LogUpgrade(upgraded) => {
            Profile { timer: Some(Timer::Upgrade(upgraded.rules_version)), ..by(Who::Nobody) }
        }
        Fact::Refused(action, refused) => Profile {
            precondition: Some(Precondition::ValidRefusal {
                is_aggregate: *action == Action::RefusalAggregate,
                refused,
            }),
            root_since: Some(Version::One),
            capability: Some(CapabilityUse::ANY_RUN),
            step_up: StepUp::Exempt,
            allowed_while_suspended: true,
            ..by(Who::Anyone)
        },
    }
}
