//! A command answers with its resource, as that is after the command.

use govledger_model::{
    Agent, AgentSetup, AnyResource, Approval, BillingModesSet, Capability, ChannelId, DelegationId,
    EmergencyStop, Enrolment, Erasure, Event, Fact, Finding, GrantId, GroupId, HeartbeatAnswer, KeyId,
    NewCompany, Pattern, PrincipalId, Refusal, ReviewDelivery, Rule, RuleId, Run, RunEvent, Seq, SpaceId,
    Spend, StandingApprovalId, StopLifted, Token, TokenId, TokensRevoked, Transfer, TransferId,
    TransferStatus, Validity,
};
use govledger_projections::{ActionRecord, Record};

use uuid::Uuid;

use crate::engine::changes::Trial;
use crate::engine::draft::Draft;
use crate::engine::resources;
use crate::{Caller, Ruled, Success};

/// Which resource a command answers with.
pub(crate) enum Reply {
    /// The resource is new, so the answer is a 201.
    New(Box<Reply>),
    Company,
    Founding(PrincipalId),
    Settings,
    Policy,
    /// A rule as it is now, or as it was before it was removed.
    Rule(RuleId),
    Agent(PrincipalId),
    AgentSetup {
        delegation: DelegationId,
        token: TokenId,
        rule_ids: Vec<RuleId>,
        rules_left_out: Vec<Finding>,
        scopes_without_rule: Vec<Pattern>,
    },
    /// A principal who has left, with the live tokens that they had minted for others.
    Departed(PrincipalId, Option<Vec<TokenId>>),
    TokensRevoked(PrincipalId),
    Enrolment(PrincipalId),
    Key(KeyId),
    Suspension(PrincipalId),
    EmergencyStop,
    StopLifted(Vec<PrincipalId>),
    Space(SpaceId),
    Channel(ChannelId),
    Group(GroupId),
    Grant(GrantId),
    BillingModes(Vec<PrincipalId>),
    Heartbeat(PrincipalId),
    Delegation(DelegationId),
    StandingApproval(StandingApprovalId),
    /// A transfer, approval, task, run, action or token.
    Work(Uuid),
    /// The record that the command's last event made, such as a cost. State does not hold it.
    Entry,
    Erasure(Vec<Seq>),
}

impl Reply {
    pub(crate) fn work(id: impl Into<Uuid>) -> Self {
        Self::Work(id.into())
    }

    pub(crate) fn created(self) -> Self {
        Self::New(Box::new(self))
    }
}

pub(crate) fn answer(
    by: &Caller<'_>,
    draft: &mut Draft<'_>,
    reply: Reply,
    trial: Option<&Trial>,
) -> Ruled<Success> {
    let created = matches!(reply, Reply::New(_));
    // A rule that names a resource which does not exist has a bug, so its events are not kept.
    let answer = resource(by, draft, reply, trial).ok_or(Refusal::NotFound)?;
    Ok(Success { answer, created, secret: draft.secret.take() })
}

/// The answer to a call or a settlement, which its last event states in full.
pub(crate) fn of_call(reply: &Reply, events: &[Event]) -> Option<Success> {
    let (created, reply) = if let Reply::New(reply) = reply { (true, &**reply) } else { (false, reply) };
    let event =
        events.last().filter(|event| matches!(reply, Reply::Work(id) if event.subject == Some(*id)))?;
    let call = if let Fact::ToolCall(called) = &event.fact {
        ActionRecord::authorized_by(event, called)
    } else if let Fact::ActionSettle(settled) = &event.fact {
        ActionRecord::settled_by(event, settled)
    } else {
        return None;
    };
    Some(Success { answer: call.action.into(), created, secret: None })
}

fn resource(by: &Caller<'_>, draft: &Draft<'_>, reply: Reply, trial: Option<&Trial>) -> Option<AnyResource> {
    let (state, records) = trial.map_or((by.state, &[][..]), |trial| (&trial.state, &trial.records));
    let agent = |id| {
        let with_config = by.state.agents.get(id).is_none_or(|before| by.sees_config(before));
        Some(resources::agent(state, state.agents.get(id)?, with_config, by.now))
    };
    let revoked = || records.iter().filter_map(revoked_token);
    Some(match reply {
        Reply::New(reply) => resource(by, draft, *reply, trial)?,
        Reply::Company => resources::company(state).into(),
        Reply::Founding(owner_id) => {
            let verifier_key = state.company.verifier_key.clone();
            NewCompany { id: state.company.id, owner_id, token: None, verifier_key }.into()
        }
        Reply::Settings => state.settings().clone().into(),
        Reply::Policy => state.policy.to_policy().into(),
        Reply::Rule(id) => {
            let rule = state.policy.rules.get(id).or_else(|| by.state.policy.rules.get(id))?;
            Rule { rule: (**rule).clone(), policy_revision: state.policy.revision }.into()
        }
        Reply::AgentSetup { delegation, token, rule_ids, rules_left_out, scopes_without_rule } => {
            let (delegation, token) =
                (state.delegations.get(delegation)?.clone(), state.tokens.get(token)?.clone());
            AgentSetup {
                agent: agent(token.principal_id)?,
                delegation,
                token,
                rule_ids,
                rules_left_out,
                scopes_without_rule,
            }
            .into()
        }
        Reply::Agent(id) => agent(id)?.into(),
        Reply::Departed(id, minted_token_ids) => {
            let transfer_ids = Some(records.iter().filter_map(opened_transfer).collect());
            let of_others = revoked().filter(|token| token.principal_id != id).map(|token| token.id);
            Agent {
                minted_token_ids,
                revoked_token_ids: Some(of_others.collect()),
                transfer_ids,
                ..agent(id)?
            }
            .into()
        }
        Reply::TokensRevoked(id) => {
            let passkeys = state.active_keys(id).filter(|it| it.key.public_key.passkey.is_some());
            let passkey_ids = passkeys.map(|it| it.key.id).collect();
            TokensRevoked { id, revoked_token_ids: revoked().map(|token| token.id).collect(), passkey_ids }
                .into()
        }
        Reply::Enrolment(id) => Enrolment { id, secret: None, otpauth_uri: None }.into(),
        Reply::Key(id) => state.key(state.keys.get(id)?).into(),
        Reply::Suspension(id) => state.suspension(state.agents.get(id)?).into(),
        Reply::EmergencyStop => {
            EmergencyStop { flagged_agent_ids: state.agents.models().map(|model| model.id).collect() }.into()
        }
        Reply::StopLifted(lifted_agent_ids) => {
            let flagged =
                state.agents.models().filter(|model| model.flag.is_some() && !model.has_flag_of_stop());
            StopLifted { lifted_agent_ids, flagged_agent_ids: flagged.map(|model| model.id).collect() }.into()
        }
        Reply::Space(id) => state.access.space(id)?.clone().into(),
        Reply::Channel(id) => state.access.channel(id)?.clone().into(),
        Reply::Group(id) => state.access.group(id)?.group().into(),
        Reply::Grant(id) => state.access.grant(id)?.clone().into(),
        Reply::BillingModes(changed_agent_ids) => BillingModesSet { changed_agent_ids }.into(),
        Reply::Heartbeat(id) => {
            HeartbeatAnswer { id, presence: resources::presence(state.agents.get(id)?) }.into()
        }
        Reply::Delegation(id) => state.delegations.get(id)?.clone().into(),
        Reply::StandingApproval(id) => state.standing_approvals.get(id)?.clone().into(),
        Reply::Work(id) => match records.iter().rfind(|record| record.work_id() == Some(id)) {
            Some(changed) => of_record(by, changed)?,
            None => of_record(by, &draft.work(id)?)?,
        },
        Reply::Entry => of_record(by, records.last()?)?,
        Reply::Erasure(sequences) => {
            let Record::Erasure(last) = records.last()? else { return None };
            Erasure { sequences, ..Erasure::clone(last) }.into()
        }
    })
}

fn revoked_token(record: &Record) -> Option<&Token> {
    let Record::Token(token) = record else { return None };
    (token.status == Validity::Revoked).then_some(token)
}

fn opened_transfer(record: &Record) -> Option<TransferId> {
    let Record::Transfer(transfer) = record else { return None };
    (transfer.status == TransferStatus::Pending).then_some(transfer.id)
}

/// The answer for a record that may have left the state, such as finished work. All others are answered from
/// state.
fn of_record(by: &Caller<'_>, record: &Record) -> Option<AnyResource> {
    Some(match record {
        Record::Transfer(transfer) => Transfer::clone(transfer).into(),
        Record::Approval(approval) => by.show_approval(Approval::clone(approval)).into(),
        Record::Task(task) => task.task().into(),
        Record::Run(run) => Run::clone(run).into(),
        Record::Action(call) => call.action.clone().into(),
        Record::ReviewDelivery(delivery) => ReviewDelivery::clone(delivery).into(),
        Record::RunEvent(event) => RunEvent::clone(event).into(),
        Record::Capability(capability) => Capability::clone(capability).into(),
        Record::Spend(spend) => Spend::clone(spend).into(),
        Record::Token(token) => Token::clone(token).into(),
        Record::Agent(_)
        | Record::Flag(_)
        | Record::Space(_)
        | Record::Channel(_)
        | Record::Group(_)
        | Record::Grant(_)
        | Record::Delegation(_)
        | Record::StandingApproval(_)
        | Record::Erasure(_)
        | Record::Feed(_) => return None,
    })
}
