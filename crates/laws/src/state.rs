//! What the laws remember of a company: its authority and its open work. What has ended is forgotten, so that
//! memory does not grow with the length of the log.

mod access;
mod approvals;
mod approvers;
mod credentials;
mod delegations;
mod principals;
mod relation;
mod runs;

use govledger_model::{Fact, Policy, PolicySet, Rank, Ruling, Status, Target};

pub(crate) use self::{
    approvals::{Request, Standing},
    approvers::Approvers,
    credentials::Token,
    delegations::Link,
    principals::{OpenTransfer, Principal},
};
use crate::{Entry, v1, v2::Rulebook, version::Version};

/// The settings that the laws need. They come from the log alone, never from the model's defaults.
#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) step_up_required: bool,
    pub(crate) step_up_max_age_seconds: u64,
    pub(crate) transfer_window_seconds: u64,
    pub(crate) approval_ttl_seconds: u64,
}

impl From<&govledger_model::Settings> for Settings {
    fn from(recorded: &govledger_model::Settings) -> Self {
        Self {
            step_up_required: recorded.step_up_required,
            step_up_max_age_seconds: recorded.step_up_max_age_seconds,
            transfer_window_seconds: recorded.transfer_window_seconds,
            approval_ttl_seconds: recorded.approval_ttl_seconds,
        }
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) settings: Settings,
    pub(crate) version: Version,
    /// From version 2 on, this has only the revision, and the rest is in `rulebook`.
    pub(crate) policy: Policy,
    pub(crate) rulebook: Rulebook,
    pub(crate) principals: principals::Principals,
    pub(crate) credentials: credentials::Credentials,
    pub(crate) access: access::Access,
    pub(crate) delegations: delegations::Delegations,
    pub(crate) approvals: approvals::Approvals,
    pub(crate) runs: runs::Runs,
}

impl State {
    /// Applies an event that the laws have accepted. The match is exhaustive, so no action is overlooked.
    pub(crate) fn learn(&mut self, Entry { event, call }: &Entry) {
        let Self {
            settings,
            version,
            policy,
            rulebook,
            principals,
            credentials,
            access,
            delegations,
            approvals,
            runs,
        } = self;
        // The subject, which each arm converts to the type of id that its action gives it.
        let id = event.subject.unwrap_or_default();
        match &event.fact {
            Fact::CompanyCreate(created) => {
                *settings = (&created.settings).into();
                *policy = Policy {
                    revision: 1,
                    rules: created.policy_rules.clone(),
                    observe_agent_ids: Vec::new(),
                    partial: false,
                };
                self.adopt(created.rules_version);
            }
            Fact::LogUpgrade(upgraded) => self.adopt(upgraded.rules_version),
            Fact::SettingsUpdate(updated) if !updated.no_change => *settings = (&updated.settings).into(),
            Fact::PolicySet(set) if !set.no_change && *version == Version::Two => {
                policy.revision = set.revision;
                rulebook.change(set);
            }
            Fact::PolicySet(set) if !set.no_change => {
                let PolicySet { revision, rules, observe_agent_ids, .. } = set.clone();
                *policy =
                    Policy { revision, rules: rules.unwrap_or_default(), observe_agent_ids, partial: false };
            }

            Fact::AgentCreate(new) if !new.no_change => principals.create(event, new),
            Fact::AgentUpdate(change) if !change.no_change => {
                principals.change(id.into(), |it| *it = it.after(change));
            }
            Fact::AgentDelete(_) => principals.change(id.into(), |it| it.status = Status::Deleted),
            Fact::AgentDeprovision(left) if !left.no_change => {
                principals.change(id.into(), |it| it.status = Status::Disabled);
            }
            Fact::OwnerAdd(_) => principals.change(id.into(), |it| it.rank = Rank::Owner),
            Fact::OwnerRecover(_) => {
                principals.change(id.into(), |it| (it.rank, it.status) = (Rank::Owner, Status::Active));
            }
            Fact::AgentFlag(flag) if !flag.no_change => {
                principals.change(id.into(), |it| it.flag = Some(flag.flag_id));
            }
            Fact::AgentLift(_) => principals.change(id.into(), |it| it.flag = None),
            Fact::AgentBillingModeSet(set)
            | Fact::AgentCredentialHolderSet(set)
            | Fact::AgentBillingModeSetAll(set)
                if !set.no_change =>
            {
                for agent in set.agent_ids.iter().chain([&id.into()]) {
                    principals.change(*agent, |it| it.holder = set.credential_holder_id);
                }
            }

            Fact::TransferRequest(terms) => principals.open_transfer(event, terms),
            Fact::TransferAccept(accepted) if !accepted.effective => principals.accept_transfer(id.into()),
            Fact::TransferAccept(_) | Fact::TransferComplete(_) => principals.complete_transfer(id.into()),
            Fact::TransferReject(_)
            | Fact::TransferCancel(_)
            | Fact::TransferExpire(_)
            | Fact::TransferSupersede(_) => principals.close_transfer(id.into()),
            Fact::TransferForceAssign(forced) => {
                principals.change(forced.agent_id, |agent| agent.custodian = Some(forced.to_owner_id));
            }

            Fact::TokenIssue(issued) => credentials.issue_token(event, issued, &principals.owners),
            Fact::TokenRevoke(ended) if !ended.no_change => credentials.end_token(id.into()),
            Fact::TokenExpire(_) => credentials.end_token(id.into()),
            Fact::TokenStepUp(stepped) => credentials.step_up(event, stepped.step),
            Fact::TotpEnrol(_) => credentials.enrol(event),
            Fact::TotpReset(ended) if !ended.no_change => drop(credentials.authenticators.remove(&id.into())),
            Fact::Refused(_, refused) => {
                if refused.code == v1::WRONG_CODE_REFUSAL {
                    credentials.count_wrong_code(event);
                }
            }
            Fact::LogClockReset(_) => credentials.forget_codes(),

            Fact::SpaceCreate(_) => access.create(Target::Space(id.into()), Target::Instance),
            Fact::ChannelCreate(created) => {
                access.create(Target::Channel(id.into()), Target::Space(created.space_id));
            }
            Fact::SpaceOperatorSet(set) if !set.no_change => {
                access.set_operator(Target::Space(id.into()), set)
            }
            Fact::ChannelOperatorSet(set) if !set.no_change => {
                access.set_operator(Target::Channel(id.into()), set);
            }
            Fact::GroupMemberAdd(member) => access.add_member(id.into(), member),
            Fact::GroupMemberRemove(left) if !left.no_change => access.remove_member(id.into(), left.user_id),
            Fact::GroupMemberExpire(left) => access.remove_member(id.into(), left.user_id),
            Fact::GrantCreate(grant) => access.add_grant(id.into(), grant),
            Fact::GrantRevoke(ended) if !ended.no_change => access.end_grant(id.into()),
            Fact::GrantExpire(_) => access.end_grant(id.into()),

            Fact::DelegationCreate(terms) => delegations.create(id.into(), terms),
            Fact::DelegationRevoke(ended) if !ended.no_change => delegations.end(id.into()),
            Fact::DelegationExpire(_) => delegations.end(id.into()),

            Fact::ApprovalRequest(terms) => approvals.request(event, terms, call.clone()),
            Fact::ApprovalDecide(decided) if decided.decision == Ruling::Approved => {
                approvals.approve(event, decided.partial)
            }
            Fact::ApprovalConsume(_) => approvals.consume(id.into()),
            Fact::ApprovalDecide(_) | Fact::ApprovalWithdraw(_) | Fact::ApprovalExpire(_) => {
                approvals.open.remove(&id.into());
            }
            Fact::StandingApprovalCreate(terms) => approvals.create_standing(event, terms, rulebook),
            Fact::StandingApprovalRevoke(ended) if !ended.no_change => {
                drop(approvals.standing.remove(&id.into()))
            }
            Fact::StandingApprovalExpire(_) => drop(approvals.standing.remove(&id.into())),
            Fact::ErasureCreate(erased) => approvals.erase(&erased.sequences),

            Fact::RunStart(started) => runs.start(event, started),
            Fact::RunFinish(_) => drop(runs.open.remove(&id.into())),
            Fact::CapabilityIssue(issued) => {
                credentials.issue_capability(event, issued);
                runs.open.entry(issued.run_id).and_modify(|run| run.has_capability = true);
            }
            Fact::ToolCall(call) => {
                delegations.reserve(event, call);
                rulebook.usage.count(event.actor.id.unwrap_or_default(), event.at, call);
                runs.open.entry(call.run_id).and_modify(|run| run.last_call_at = event.at);
            }
            Fact::ActionSettle(settled) => {
                delegations.settle(id.into(), settled);
                rulebook.usage.settle(settled);
            }
            Fact::ActionExpire(_) => drop(delegations.reservations.remove(&id.into())),

            // These events say `no_change`, and so change nothing, whatever else they say.
            Fact::SettingsUpdate(_)
            | Fact::PolicySet(_)
            | Fact::AgentCreate(_)
            | Fact::AgentUpdate(_)
            | Fact::AgentDeprovision(_)
            | Fact::AgentFlag(_)
            | Fact::AgentBillingModeSet(_)
            | Fact::AgentCredentialHolderSet(_)
            | Fact::AgentBillingModeSetAll(_)
            | Fact::TokenRevoke(_)
            | Fact::TotpReset(_)
            | Fact::SpaceOperatorSet(_)
            | Fact::ChannelOperatorSet(_)
            | Fact::GroupMemberRemove(_)
            | Fact::GrantRevoke(_)
            | Fact::DelegationRevoke(_)
            | Fact::StandingApprovalRevoke(_) => {}

            // What these change, their cascades have recorded.
            Fact::AgentFlagAll(_) | Fact::LogResume(_) => {}

            Fact::TokenRevokeAll(_)
            | Fact::AgentLiftAll(_)
            | Fact::AgentCustodyLapse(_)
            | Fact::ActionCorrect(_)
            | Fact::LogAccept(_) => {}
            // No law depends on these afterwards.
            Fact::TransferEscalate(_)
            | Fact::GroupCreate(_)
            | Fact::AgentHeartbeat(_)
            | Fact::TaskCreate(_)
            | Fact::TaskUpdate(_)
            | Fact::TaskDispatch(_)
            | Fact::ReviewDeliver(_)
            | Fact::RunEvent(_)
            | Fact::SpendRecord(_)
            | Fact::RefusalAggregate(_) => {}
        }
    }

    /// Moves to a version of the rules. The policy carries over.
    fn adopt(&mut self, rules_version: u32) {
        self.version = Version::numbered(rules_version).unwrap_or_default();
        if self.version == Version::Two {
            self.rulebook = Rulebook::of(&self.policy);
            self.policy = Policy { revision: self.policy.revision, ..Policy::default() };
        }
    }
}
