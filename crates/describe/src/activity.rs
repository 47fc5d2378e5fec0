//! An event as a row of activity.

use std::{cell::RefCell, collections::BTreeSet};

use govledger_model::{
    Action, Activity, ActivityCall, Approver, Currency, Fact, NamedRule, PolicyRule, PrincipalId, ReceiptId,
    Refusal, RuleId, Ruling, Seq,
};
use uuid::Uuid;

use crate::{Description, Entry, Lookup, rule_name};

/// A tool by its own name, without the prefix of its action.
pub fn tool(action_type: &str) -> &str {
    action_type.strip_prefix("tool:").unwrap_or(action_type)
}

/// Notes whom a sentence names.
struct Noting<'a> {
    lookup: &'a dyn Lookup,
    ids: RefCell<BTreeSet<Uuid>>,
}

impl Lookup for Noting<'_> {
    fn name(&self, id: Uuid) -> Option<&str> {
        self.ids.borrow_mut().insert(id);
        self.lookup.name(id)
    }

    fn rule(&self, id: RuleId) -> Option<&PolicyRule> {
        self.lookup.rule(id)
    }

    fn currency(&self, seq: Seq) -> Option<&Currency> {
        self.lookup.currency(seq)
    }

    fn minter(&self, token: Uuid) -> Option<PrincipalId> {
        self.lookup.minter(token)
    }
}

impl Description<'_> {
    /// Its row of activity.
    pub fn activity(&self) -> Activity {
        let (Entry { event, hash, said, .. }, call) = (self.entry, self.call());
        let name = |id| self.lookup.name(id).map(str::to_owned);
        let noting = Noting { lookup: self.lookup, ids: RefCell::default() };
        let sentence = if call.is_some() {
            self.sentence()
        } else {
            Description { lookup: &noting, ..*self }.sentence()
        };
        Activity {
            sequence: event.seq,
            at: event.at,
            sentence,
            action: event.action(),
            decision: event.decision(),
            outcome: event.outcome(),
            deny_reason: if let Fact::Refused(_, it) = &event.fact { Some(it.code.clone()) } else { None },
            reason: said.reason.clone(),
            actor_kind: event.actor.kind,
            actor_id: event.actor.id,
            actor_name: event.actor.id.and_then(|id| name(id.0)),
            subject_id: event.subject,
            subject_name: event.subject.filter(|_| call.is_none()).and_then(name),
            details: call.is_none().then(|| serde_json::to_value(&event.fact).unwrap_or_default()),
            named_ids: noting.ids.into_inner().into_iter().collect(),
            call,
            receipt_id: ReceiptId::of(event),
            receipt_hash: *hash,
            correlation_id: event.correlation_id,
        }
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "no other event tells of a call")]
    fn call(&self) -> Option<ActivityCall> {
        let (entry, event) = (self.entry, &self.entry.event);
        let people = |ruling| self.decisions(ruling).filter_map(|it| self.approver(it, false)).collect();
        Some(match &event.fact {
            Fact::ToolCall(called) => {
                let of_version_1 =
                    called.policy_rule.map(|it| RuleId::of_position(called.policy_revision, it));
                let remembered_by =
                    called.standing_approval_id.and(self.origin()).and_then(|it| self.approver(it, true));
                ActivityCall {
                    class: called.class,
                    rules: self.rules(called.rule_ids.iter().copied().chain(of_version_1)),
                    would_deny: called.would_deny,
                    approval_id: called.approval_id,
                    action_id: Some(event.subject_as()),
                    approvers: remembered_by.map_or_else(|| people(Ruling::Approved), |it| vec![it]),
                    ..self.said_by(event.actor.id?, &called.action_type, called.amount, entry)
                }
            }
            Fact::Refused(Action::ToolCall, refused) => {
                let asked = self.origin().and_then(|it| match &it.event.fact {
                    Fact::ApprovalRequest(asked) => asked.class,
                    _ => None,
                });
                let ruled =
                    || refused.rule_ids.iter().filter_map(|id| Some(self.lookup.rule(*id)?.class)).max();
                let is_rejected = refused.code == Refusal::APPROVAL_REJECTED;
                ActivityCall {
                    class: asked.or_else(ruled),
                    rules: self.rules(refused.rule_ids.iter().copied()),
                    approval_id: refused.approval_id,
                    approvers: if is_rejected { people(Ruling::Rejected) } else { Vec::new() },
                    ..self.said_by(event.actor.id?, refused.action_type.as_ref()?, refused.amount, entry)
                }
            }
            Fact::Refused(Action::RefusalAggregate, _) | Fact::RefusalAggregate(_) => self.counted(
                event.refusal_counts().iter().filter(|it| it.action == Action::ToolCall).cloned().collect(),
            )?,
            Fact::ApprovalRequest(_) => self.requested(entry)?,
            Fact::ApprovalDecide(_) => ActivityCall {
                approvers: vec![self.approver(entry, false)?],
                ..self.requested(self.origin()?)?
            },
            Fact::ActionSettle(it) | Fact::ActionCorrect(it) => ActivityCall {
                class: it.class,
                rules: self.rules(it.rule_ids.iter().copied()),
                would_deny: it.would_deny,
                approval_id: it.approval_id,
                action_id: Some(event.subject_as()),
                overrun: it.overrun,
                previous_amount: it.reserved,
                ..self.said_by(it.agent_id, &it.action_type, it.amount, self.origin().unwrap_or(entry))
            },
            _ => return None,
        })
    }

    fn requested(&self, request: &Entry) -> Option<ActivityCall> {
        let Fact::ApprovalRequest(asked) = &request.event.fact else { return None };
        Some(ActivityCall {
            class: asked.class,
            rules: self.rules(asked.rule_ids.iter().copied()),
            approval_id: Some(request.event.subject_as()),
            ..self.said_by(request.event.actor.id?, &asked.action_type, asked.amount, request)
        })
    }

    /// A call as far as the text of `source` tells of it.
    fn said_by(&self, agent: PrincipalId, action: &str, amount: Option<u64>, source: &Entry) -> ActivityCall {
        let said = source.said.call();
        ActivityCall {
            agent_id: agent,
            agent_name: self.lookup.name(agent.0).map(str::to_owned),
            tool: Some(tool(action).to_owned()),
            resources: said.targets(),
            mentions: said.mentions.clone().unwrap_or_default(),
            opaque: said.opaque == Some(true),
            note: said.note.clone(),
            arguments: said.arguments.clone(),
            amount,
            currency: amount.and_then(|_| self.currency(source).cloned()),
            text_missing: source.is_text_missing(),
            text_truncated: said.truncated.is_some(),
            ..ActivityCall::default()
        }
    }

    /// Counted refusals of tool calls. Rules version 1 counted those of several agents in one event, which is then
    /// no one agent's call.
    fn counted(&self, counts: Vec<govledger_model::RefusalCount>) -> Option<ActivityCall> {
        let first = counts.first()?;
        let agent =
            first.principal_id.filter(|_| counts.iter().all(|it| it.principal_id == first.principal_id))?;
        let shared = first
            .action_type
            .as_deref()
            .filter(|_| counts.iter().all(|it| it.action_type == first.action_type));
        let amount = counts.iter().filter_map(|it| it.amount).reduce(u64::saturating_add);
        let call = ActivityCall {
            tool: shared.map(|it| tool(it).to_owned()),
            ..self.said_by(agent, "", amount, self.entry)
        };
        Some(ActivityCall { counts, ..call })
    }

    fn rules(&self, ids: impl Iterator<Item = RuleId>) -> Vec<NamedRule> {
        ids.map(|id| NamedRule { id, name: self.lookup.rule(id).map(rule_name) }).collect()
    }

    fn approver(&self, decision: &Entry, standing: bool) -> Option<Approver> {
        let (id, key) = (decision.event.actor.id?, decision.event.fact.signature().map(|it| it.key.clone()));
        Some(Approver { id, name: self.lookup.name(id.0).map(str::to_owned), standing, key })
    }
}
