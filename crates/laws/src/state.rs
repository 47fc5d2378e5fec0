//! What the laws remember of a company: its authority and its open work. Of what has ended they keep only what a
//! later event could name or reuse, in a few dozen bytes each.

mod access;
mod approvals;
mod approvers;
mod authenticators;
mod calls;
mod copies;
mod credentials;
mod delegations;
mod ids;
mod keys;
mod minters;
mod principals;
mod rejections;
mod relation;
mod runs;

use std::collections::BTreeSet;

use govledger_model::{
    Action, Fact, Kind, Policy, PolicySet, Rank, Ruling, Seq, Settings, Status, Target, Timestamp,
};

pub(crate) use self::{
    approvals::{Request, Standing},
    approvers::Approvers,
    calls::Stage,
    credentials::{Capability, Token},
    delegations::Link,
    ids::Ids,
    keys::Key,
    minters::Minters,
    principals::{OpenTransfer, Principal},
    rejections::Attempt,
    runs::Task,
};
use crate::{Entry, case::Caller, v1, v2::Rulebook, version::Version};

#[derive(Default)]
pub(crate) struct State {
    /// The first event states them all, so no default of the model is ever used.
    pub(crate) settings: Settings,
    pub(crate) version: Version,
    /// The name of the present epoch's key.
    pub(crate) origin: String,
    /// From version 2 on, this has only the revision, and the rest is in `rulebook`.
    pub(crate) policy: Policy,
    pub(crate) rulebook: Rulebook,
    pub(crate) principals: principals::Principals,
    pub(crate) credentials: credentials::Credentials,
    pub(crate) authenticators: authenticators::Authenticators,
    pub(crate) keys: keys::Keys,
    pub(crate) access: access::Access,
    pub(crate) delegations: delegations::Delegations,
    pub(crate) approvals: approvals::Approvals,
    pub(crate) runs: runs::Runs,
    pub(crate) calls: calls::Calls,
    pub(crate) erasures: BTreeSet<Seq>,
    pub(crate) ids: Ids,
}

impl State {
    /// A model is suspended while it is flagged, while the company has no owner, and from version 2 on once
    /// nobody has answered for it for a whole transfer window.
    pub(crate) fn is_suspended(&self, principal: &Principal, now: Timestamp) -> bool {
        let principals = &self.principals;
        let is_vacant =
            || self.version == Version::Two && principals.lapsed_custody(principal, now).is_some();
        principal.kind == Kind::Model
            && (principal.flag.is_some() || principals.owners.is_empty() || is_vacant())
    }

    /// Applies an event that the laws have accepted. The match is exhaustive, so no action is overlooked.
    pub(crate) fn learn(&mut self, Entry { event, hash, text }: &Entry, caller: &Caller) {
        let Self {
            settings,
            version,
            origin,
            policy,
            rulebook,
            principals,
            credentials,
            authenticators,
            keys,
            access,
            delegations,
            approvals,
            runs,
            calls,
            erasures,
            ids: _,
        } = self;
        // The subject, which each arm converts to the type of id that its action gives it.
        let id = event.subject.unwrap_or_default();
        if let Some(signature) = event.fact.signature() {
            keys.use_signature(event, signature);
        }
        let name_of = |verifier_key: &str| verifier_key.split('+').next().unwrap_or_default().to_owned();
        match &event.fact {
            Fact::CompanyCreate(created) => {
                *origin = name_of(&created.verifier_key);
                *settings = created.settings.clone();
                *policy = Policy {
                    revision: 1,
                    rules: created.policy_rules.clone(),
                    observe_agent_ids: Vec::new(),
                    partial: false,
                };
                self.adopt(created.rules_version);
            }
            Fact::LogResume(resumed) => *origin = name_of(&resumed.verifier_key),
            Fact::LogUpgrade(upgraded) => self.adopt(upgraded.rules_version),
            Fact::SettingsUpdate(updated) if !updated.no_change => {
                if updated.settings.currency != settings.currency {
                    rulebook.usage.forget_amounts();
                }
                *settings = updated.settings.clone();
            }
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
                principals.change_standing(event, settings, |it| *it = it.after(change));
            }
            Fact::AgentDelete(_) => {
                principals.change_standing(event, settings, |it| it.status = Status::Deleted)
            }
            Fact::AgentDeprovision(left) if !left.no_change => {
                principals.change_standing(event, settings, |it| it.status = Status::Disabled);
            }
            Fact::OwnerAdd(_) => principals.change(id.into(), |it| it.rank = Rank::Owner),
            Fact::OwnerRecover(_) => {
                principals.change_standing(event, settings, |it| {
                    (it.rank, it.status) = (Rank::Owner, Status::Active)
                });
            }
            Fact::AgentFlag(flagged) => principals.flag(id.into(), flagged),
            Fact::AgentLift(_) => {
                principals.change(id.into(), |it| it.flag = None);
                principals.owed.lifts.remove(&id.into());
                // Version 1 had no action that ends a stop, so its first lift stands for one.
                principals.is_stopped &= *version != Version::One;
            }
            Fact::AgentFlagAll(stop) => principals.stop(stop.flags_follow, event.at),
            Fact::AgentLiftAll(end) => principals.end_stop(end.lifts_follow),
            Fact::AgentCustodyLapse(_) => principals.note_lapse(event),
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

            Fact::TokenIssue(issued) => credentials.issue_token(event, issued, caller),
            Fact::TokenRevoke(ended) if !ended.no_change => credentials.end_token(id.into()),
            Fact::TokenExpire(_) => credentials.end_token(id.into()),
            Fact::TokenStepUp(stepped) => {
                credentials.step_up(event, stepped.key.as_ref());
                authenticators.use_code(event.actor.id.unwrap_or_default(), stepped);
            }
            Fact::TotpEnrol(enrolled) => {
                authenticators.enrol(id.into(), &caller.minters, &principals.owners, enrolled.unconfirmed)
            }
            Fact::LogRotate(rotated) => {
                *origin = name_of(&rotated.verifier_key);
                approvals.note_rotation();
                rotated.unlocked_token_ids.iter().for_each(|id| credentials.unlock(*id))
            }
            Fact::TotpReset(ended) if !ended.no_change => authenticators.reset(id.into()),
            Fact::Refused(action, refused) => {
                if *action == Action::TokenStepUp && refused.code == v1::WRONG_CODE_REFUSAL {
                    authenticators.count_wrong_code(event);
                }
            }
            Fact::LogClockReset(_) => authenticators.forget_codes(),

            Fact::KeyAdd(added) => {
                keys.add(event, added, &caller.minters, &principals.owners);
                credentials.note_key(id, event.actor.id.unwrap_or_default());
            }
            Fact::KeyVouch(vouched) => keys.vouch(id.into(), vouched, &principals.owners),
            Fact::KeyRevoke(revoked) => keys.end(id.into(), revoked.cause.is_some()),
            Fact::KeyStepUp(_) => credentials.step_up(event, None),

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
            Fact::GroupCreate(_) => drop(access.group_ids.insert(id.into())),
            Fact::GroupMemberAdd(member) => access.add_member(id.into(), member),
            Fact::GroupMemberRemove(left) if !left.no_change => access.remove_member(id.into(), left.user_id),
            Fact::GroupMemberExpire(left) => access.remove_member(id.into(), left.user_id),
            Fact::GrantCreate(grant) => access.add_grant(id.into(), grant),
            Fact::GrantRevoke(ended) if !ended.no_change => access.end_grant(id.into()),
            Fact::GrantExpire(_) => access.end_grant(id.into()),

            Fact::DelegationCreate(terms) => delegations.create(id.into(), terms),
            Fact::DelegationRevoke(ended) if !ended.no_change => delegations.end(id.into()),
            Fact::DelegationExpire(_) => delegations.end(id.into()),

            Fact::ApprovalRequest(terms) => {
                let call = text.as_ref().map(|text| text.call.clone());
                approvals.request((event, *hash), terms, call, caller, *version);
            }
            Fact::ApprovalDecide(decided) if decided.decision == Ruling::Approved => {
                approvals.approve(event, decided.partial)
            }
            Fact::ApprovalConsume(_) => approvals.consume(id.into()),
            Fact::ApprovalDecide(_) => approvals.reject(id.into()),
            Fact::ApprovalWithdraw(_) | Fact::ApprovalExpire(_) => {
                approvals.open.remove(&id.into());
            }
            Fact::StandingApprovalCreate(terms) => approvals.create_standing(event, terms, rulebook),
            Fact::StandingApprovalRevoke(ended) if !ended.no_change => {
                drop(approvals.standing.remove(&id.into()))
            }
            Fact::StandingApprovalExpire(_) => drop(approvals.standing.remove(&id.into())),
            Fact::ErasureCreate(erased) => {
                approvals.erase(&erased.sequences);
                erasures.insert(event.seq);
            }

            Fact::TaskCreate(task) | Fact::TaskUpdate(task) | Fact::TaskDispatch(task) => {
                runs.put_task(id.into(), task)
            }
            Fact::RunStart(started) => runs.start(event, started),
            Fact::RunFinish(_) => runs.finish(id.into()),
            Fact::CapabilityIssue(issued) => {
                credentials.issue_capability(event, issued, caller);
                runs.open.entry(issued.run_id).and_modify(|run| run.has_capability = true);
            }
            Fact::ToolCall(call) => {
                calls.open(event, call);
                delegations.charge(&call.delegation_chain, None, call.amount);
                rulebook.usage.count(event.actor.id.unwrap_or_default(), event.at, call);
                runs.open.entry(call.run_id).and_modify(|run| run.last_call_at = event.at);
            }
            Fact::ActionSettle(settled) | Fact::ActionCorrect(settled) => {
                calls.settle(id.into(), settled);
                delegations.charge(&settled.delegation_chain, settled.reserved, settled.amount);
                rulebook.usage.settle(settled);
            }
            Fact::ActionExpire(_) => calls.expire(id.into()),

            // These events say `no_change`, and so change nothing, whatever else they say.
            Fact::SettingsUpdate(_)
            | Fact::PolicySet(_)
            | Fact::AgentCreate(_)
            | Fact::AgentUpdate(_)
            | Fact::AgentDeprovision(_)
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
            Fact::TokenRevokeAll(_) => {}

            // No law depends on these afterwards.
            Fact::TransferEscalate(_)
            | Fact::AgentHeartbeat(_)
            | Fact::ReviewDeliver(_)
            | Fact::RunEvent(_)
            | Fact::SpendRecord(_)
            | Fact::RefusalAggregate(_)
            | Fact::LogAccept(_) => {}
        }
    }

    /// Moves to a version of the rules. The policy carries over.
    fn adopt(&mut self, rules_version: u32) {
        self.version = Version::numbered(rules_version).unwrap_or_default();
        if self.version == Version::Two {
            self.rulebook = Rulebook::of(&self.policy);
            self.policy = Policy { revision: self.policy.revision, ..Policy::default() };
            // A stop of version 1 did not hold new models.
            let runs = self.principals.all().any(|it| it.is_present_model() && it.flag.is_none());
            self.principals.is_stopped &= !runs;
            self.authenticators.unconfirm_unused();
            // An unconfirmed authenticator locks no token.
            self.authenticators
                .unconfirmed
                .keys()
                .for_each(|person| self.credentials.unlock_tokens_of(*person));
        }
    }
}
