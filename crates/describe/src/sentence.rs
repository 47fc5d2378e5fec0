//! One sentence for each event: who did what, to what, and why.

mod calls;
mod causes;
mod changes;
mod things;
mod verbs;

use govledger_model::{Action, ActorKind, Cause, Fact, Refused, Ruling, Timestamp};

pub(crate) use self::verbs::is_about_earlier;
use self::verbs::{Phrase, phrase};
pub use self::{things::right_in_words, verbs::action_in_words};
use crate::{
    Description,
    quantities::{count, listed, moment, shortened},
};

/// So much of a reason is quoted. The receipt has all of it.
const REASON_CHARS: usize = 500;

impl Description<'_> {
    /// What happened, on one line unless the users' text in it has more.
    pub fn sentence(&self) -> String {
        let (event, mut sentence) = (&self.entry.event, self.statement());
        if event.fact.is_no_change() {
            sentence += ", which changed nothing";
        }
        sentence.extend(causes::of(&event.fact).map(|cause| format!(", {cause}")));
        let is_decision =
            matches!(event.action(), Action::ApprovalDecide | Action::AgentLift | Action::AgentLiftAll);
        if let Some(signature) = event.fact.signature().filter(|_| is_decision) {
            sentence += if signature.webauthn.is_some() {
                ", signed with a passkey"
            } else {
                ", signed with an SSH key"
            };
        }
        match &self.entry.said.reason {
            Some(reason) if matches!(event.fact, Fact::Refused(..)) => {
                format!("{sentence} (the reason given: {})", shortened(reason, REASON_CHARS))
            }
            Some(reason) => format!("{sentence}: {}", shortened(reason, REASON_CHARS)),
            None => sentence,
        }
    }

    fn actor(&self) -> String {
        let actor = self.entry.event.actor;
        match (actor.id, actor.kind) {
            (Some(id), _) => self.name(id),
            (None, ActorKind::Root) => "The operator".to_owned(),
            (None, ActorKind::Principal | ActorKind::System) => "The ledger".to_owned(),
        }
    }

    fn statement(&self) -> String {
        let (event, actor) = (&self.entry.event, self.actor());
        let Phrase { verb, past, object, noun } = phrase(event.action());
        let thing = || self.subject_in_words().unwrap_or_else(|| noun.to_owned());
        let object =
            || if object.contains("{}") { object.replace("{}", &thing()) } else { object.to_owned() };
        let plain = || format!("{actor} {past} {}", object());
        let until =
            |end: Option<Timestamp>| end.map(|end| format!(" until {}", moment(end))).unwrap_or_default();
        match &event.fact {
            Fact::Refused(Action::RefusalAggregate, Refused { counts, .. }) => self.flood(counts),
            Fact::RefusalAggregate(it) => self.flood(&it.counts),
            Fact::Refused(Action::ToolCall, it) => self.refused_call(&actor, it),
            Fact::Refused(_, it) => {
                format!("{actor} tried to {verb} {}, and was refused: {}", object(), causes::of_refusal(it))
            }

            Fact::SettingsUpdate(it) if !it.settings.step_up_required => {
                format!("{}, with step-up off", plain())
            }
            Fact::AgentCreate(it) => {
                let owner = it.owner_id.map(|id| format!(", for which {} answers", self.name(id)));
                format!(
                    "{actor} added {} as {}{}",
                    thing(),
                    things::kind(it.kind, it.rank),
                    owner.unwrap_or_default()
                )
            }
            Fact::AgentUpdate(it) => format!("{actor} {}", self.update(it, &thing())),
            Fact::AgentDeprovision(it) => {
                let successor = it.successor_id.map(|id| format!(", with {} as successor", self.name(id)));
                plain() + &successor.unwrap_or_default()
            }
            Fact::TokenIssue(it) if it.signature.is_some() => format!("{actor} signed in with a passkey"),
            Fact::TokenIssue(it) if it.invitation => {
                format!(
                    "{actor} invited {} to add a key{}",
                    self.name(it.principal_id),
                    until(Some(it.expires_at))
                )
            }
            Fact::KeyAdd(it) => {
                let kind = if it.public_key.passkey.is_some() { "a passkey" } else { "an SSH key" };
                format!(
                    "{actor} added {kind}{}",
                    if it.pending { ", which waits to be confirmed" } else { "" }
                )
            }
            Fact::KeyVouch(it) if event.actor.id == Some(it.principal_id) => {
                format!("{actor} confirmed a key of their own")
            }
            Fact::KeyRevoke(it) if event.actor.id == Some(it.principal_id) => {
                format!("{actor} revoked a key of their own")
            }
            Fact::KeyVouch(it) => format!("{actor} vouched for a key of {}", self.name(it.principal_id)),
            Fact::KeyRevoke(it) => format!("{actor} revoked a key of {}", self.name(it.principal_id)),
            Fact::TokenIssue(it) => {
                format!(
                    "{actor} gave a token to {}{}",
                    self.name(it.principal_id),
                    until(Some(it.expires_at))
                )
            }
            Fact::AgentFlag(it) if it.no_change => {
                format!("{actor} added a reason to the flag on {}", thing())
            }
            Fact::AgentCustodyLapse(_) => format!("{actor} suspended {}, for which nobody answers", thing()),

            Fact::TransferRequest(it) => {
                format!("{actor} offered {} to {}", self.name(it.agent_id), self.name(it.to_owner_id))
            }
            Fact::TransferAccept(it) if it.effective => {
                format!("{actor} accepted the handover of {}, and now answers for it", self.name(it.agent_id))
            }
            Fact::TransferAccept(it) => {
                format!(
                    "{actor} accepted the handover of {}, which takes effect later",
                    self.name(it.agent_id)
                )
            }
            Fact::TransferForceAssign(it) => {
                let [agent, from, to] =
                    [it.agent_id, it.from_owner_id, it.to_owner_id].map(|id| self.name(id));
                format!("{actor} reassigned {agent} from {from} to {to}")
            }

            Fact::SpaceOperatorSet(it) | Fact::ChannelOperatorSet(it) => {
                format!("{actor} {}", self.operator(it, &thing()))
            }
            Fact::ChannelCreate(it) => {
                format!("{actor} created the channel {} in {}", thing(), self.name(it.space_id))
            }
            Fact::SpaceCreate(_) => format!("{actor} created the space {}", thing()),
            Fact::GroupCreate(_) => format!("{actor} created the group {}", thing()),
            Fact::GroupMemberAdd(it) => {
                format!("{actor} added {} to {}{}", self.name(it.user_id), thing(), until(it.expires_at))
            }
            Fact::GroupMemberRemove(it) => {
                format!("{actor} removed {} from {}", self.name(it.user_id), thing())
            }
            Fact::GroupMemberExpire(it) => {
                format!("{actor} closed {}'s expired membership of {}", self.name(it.user_id), thing())
            }
            Fact::GrantCreate(it) => {
                format!(
                    "{actor} granted {} {}{}",
                    self.name(it.subject_id),
                    self.access(it),
                    until(it.expires_at)
                )
            }
            Fact::AgentBillingModeSet(it) | Fact::AgentCredentialHolderSet(it) => {
                format!("{actor} put {} on {}", thing(), self.billing(it))
            }
            Fact::AgentBillingModeSetAll(it) => {
                format!(
                    "{actor} put {} on {}",
                    listed(it.agent_ids.iter().map(|id| self.name(*id))),
                    self.billing(it)
                )
            }
            Fact::DelegationCreate(it) => {
                let resources = it.resources.as_ref().map(|patterns| format!(" on {}", listed(patterns)));
                let budget =
                    it.budget.map(|budget| format!(", with a budget of {}", self.money(budget, self.entry)));
                format!(
                    "{actor} delegated {}{} to {}{}{}",
                    things::scopes(&it.scopes),
                    resources.unwrap_or_default(),
                    self.name(it.principal_id),
                    until(it.expires_at),
                    budget.unwrap_or_default()
                )
            }
            Fact::PolicySet(it) => plain() + &self.policy_changes(it),

            Fact::ApprovalRequest(it) => format!(
                "{actor} asked for approval of {}",
                self.call_in(&it.action_type, it.amount, self.entry)
            ),
            Fact::ApprovalDecide(it) => {
                format!(
                    "{actor} {} {}{}",
                    it.decision,
                    thing(),
                    if it.partial { ", as one of several who must" } else { "" }
                )
            }
            Fact::StandingApprovalCreate(it) => {
                let most = it.max_amount.map(|most| format!(" up to {}", self.money(most, self.entry)));
                format!("{actor} gave {}{}{}", thing(), most.unwrap_or_default(), until(Some(it.expires_at)))
            }

            Fact::TaskUpdate(it) if it.old_state.is_some() => {
                format!("{actor} set {} to {}", thing(), it.state.as_str().replace('_', " "))
            }
            Fact::TaskDispatch(it) => {
                plain() + &it.agent_id.map(|id| format!(" to {}", self.name(id))).unwrap_or_default()
            }
            Fact::ReviewDeliver(it) => {
                format!("{actor} sent {} to {} for review", thing(), self.name(it.reviewer_id))
            }
            Fact::RunStart(it) if it.task_id.is_none() => format!("{actor} opened a session"),
            Fact::RunEvent(_) => match &self.entry.said.r#type {
                Some(kind) => format!("{actor} reported \"{kind}\" in {}", thing()),
                None => plain(),
            },
            Fact::RunFinish(it) if it.cause == Some(Cause::Idle) => {
                format!("{actor} closed {}", thing())
            }
            Fact::RunFinish(it) => format!("{actor} closed {} as {}", thing(), it.status),
            Fact::CapabilityIssue(it) => {
                format!(
                    "{actor} issued a capability of {} to a run of {}",
                    things::scopes(&it.scopes),
                    self.name(it.agent_id)
                )
            }
            Fact::ToolCall(it) => {
                let approvers = listed(self.deciders(Ruling::Approved).map(|id| self.name(id)));
                let remembered_by = self.origin().and_then(|it| it.event.actor.id);
                let basis = match (it.approval_id, it.standing_approval_id, remembered_by) {
                    (Some(_), ..) if !approvers.is_empty() => format!(", as approved by {approvers}"),
                    (Some(_), ..) => ", as approved".to_owned(),
                    (_, Some(_), Some(id)) => format!(", under a standing approval from {}", self.name(id)),
                    (_, Some(_), None) => ", under a standing approval".to_owned(),
                    _ if it.would_deny => ", only because it is observed: no rule permits that".to_owned(),
                    _ => String::new(),
                };
                format!("{actor} was allowed {}{basis}", self.call_in(&it.action_type, it.amount, self.entry))
            }
            Fact::ActionSettle(it) => format!("{actor} reported that {}", self.settlement(it)),
            Fact::ActionCorrect(it) => {
                let [old, new] = [it.reserved, it.amount]
                    .map(|it| self.money(it.unwrap_or(0), self.origin().unwrap_or(self.entry)));
                format!("{actor} corrected the cost of {} from {old} to {new}", self.settled_call(it))
            }
            Fact::SpendRecord(it) => {
                let agent = it.agent_id.map(|id| format!(" for {}", self.name(id))).unwrap_or_default();
                format!("{actor} recorded a cost of {}{agent}", self.money(it.amount, self.entry))
            }

            Fact::ErasureCreate(it) => {
                let person = it.principal_id.map(|id| format!(" by or about {}", self.name(id)));
                format!(
                    "{actor} erased the text of {}{}",
                    count(it.sequences.len(), "event"),
                    person.unwrap_or_default()
                )
            }
            Fact::LogClockReset(it) => {
                format!("{actor} set the log's clock back from {}", moment(it.previous_at))
            }
            Fact::LogUpgrade(it) => format!("{actor} moved the log to rules version {}", it.rules_version),

            Fact::CompanyCreate(_)
            | Fact::SettingsUpdate(_)
            | Fact::AgentDelete(_)
            | Fact::OwnerAdd(_)
            | Fact::OwnerRecover(_)
            | Fact::TokenRevoke(_)
            | Fact::TokenRevokeAll(_)
            | Fact::TokenExpire(_)
            | Fact::TokenStepUp(_)
            | Fact::KeyStepUp(_)
            | Fact::TotpEnrol(_)
            | Fact::TotpReset(_)
            | Fact::AgentFlag(_)
            | Fact::AgentLift(_)
            | Fact::AgentFlagAll(_)
            | Fact::AgentLiftAll(_)
            | Fact::TransferComplete(_)
            | Fact::TransferReject(_)
            | Fact::TransferCancel(_)
            | Fact::TransferExpire(_)
            | Fact::TransferSupersede(_)
            | Fact::TransferEscalate(_)
            | Fact::GrantRevoke(_)
            | Fact::GrantExpire(_)
            | Fact::AgentHeartbeat(_)
            | Fact::DelegationRevoke(_)
            | Fact::DelegationExpire(_)
            | Fact::ApprovalConsume(_)
            | Fact::ApprovalExpire(_)
            | Fact::ApprovalWithdraw(_)
            | Fact::StandingApprovalRevoke(_)
            | Fact::StandingApprovalExpire(_)
            | Fact::TaskCreate(_)
            | Fact::TaskUpdate(_)
            | Fact::RunStart(_)
            | Fact::ActionExpire(_)
            | Fact::LogResume(_)
            | Fact::LogRotate(_)
            | Fact::LogAccept(_) => plain(),
        }
    }
}
