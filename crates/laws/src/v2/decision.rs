//! What the policy says of a whole call.

mod parts;
mod sieve;

use govledger_model::{
    CallTool, Mode, Policy, PolicyOutcome, PolicyRule, PrincipalId, Quorum, RuleId, Timestamp,
};

use self::parts::Part;
use super::{Rule, Rulebook, Strain, arguments::amount_in, quorums};
use crate::{Call, v1};

/// Who calls which tool, when, and with what amount.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) agent: PrincipalId,
    pub(crate) action: &'a str,
    pub(crate) sent_amount: Option<u64>,
    pub(crate) now: Timestamp,
}

pub(crate) struct Decision<'a> {
    pub(crate) outcome: PolicyOutcome,
    /// The rules that decide, by id.
    pub(crate) deciders: Vec<&'a Rule>,
    /// The rules that touch the call, by id.
    pub(crate) touching: Vec<&'a Rule>,
    pub(crate) amount: Option<u64>,
    pub(crate) is_permitted: bool,
    /// Empty unless it is paused.
    pub(crate) quorums: Vec<Quorum>,
    /// A limit or a faulty `amount_from` pauses it, which no standing approval covers.
    pub(crate) needs_own_approval: bool,
}

/// What version 2 says of a call, where no limit has counted anything and the agent is not observed.
///
/// Returns the outcome, all the deciding rules in ascending order, the amount, and the quorums as a request
/// for approval would list them.
pub fn outcome_of(
    rules: &[PolicyRule],
    agent: PrincipalId,
    call: &CallTool,
) -> (PolicyOutcome, Vec<RuleId>, Option<u64>, Vec<Quorum>) {
    let book = Rulebook::of(&Policy {
        revision: 1,
        rules: rules.to_vec(),
        observe_agent_ids: Vec::new(),
        partial: false,
    });
    let action = &format!("{}{}", v1::TOOL_PREFIX, call.tool);
    let question = Question { agent, action, sent_amount: call.amount, now: Timestamp::default() };
    let Decision { outcome, deciders, amount, quorums, .. } = Decision::of(&book, question, &call.into());
    (outcome, deciders.iter().map(|rule| rule.id).collect(), amount, quorums::as_listed(&quorums))
}

impl<'a> Decision<'a> {
    pub(crate) fn of(book: &'a Rulebook, question: Question<'_>, call: &Call) -> Self {
        let Question { agent, action, sent_amount, now } = question;
        let parts = Part::all_of(book, question, call);
        let touching = by_id(parts.iter().flat_map(|part| &part.matches).map(|(rule, _)| *rule));

        let argument = |rule: &Rule| call.arguments.as_ref()?.pointer(rule.terms.amount_from.as_deref()?);
        let given = |rule: &Rule| argument(rule).and_then(amount_in);
        let is_faulty = |rule: &Rule| match argument(rule) {
            Some(value) => amount_in(value).is_none(),
            None => rule.terms.amount_from.is_some() && sent_amount.is_none(),
        };
        let amount = touching.iter().filter_map(|rule| given(rule)).chain(sent_amount).max();
        let is_priced =
            |part: &Part<'_>| part.is_mention || part.narrow_matches().any(|it| given(it).is_some());
        let known = amount.filter(|_| sent_amount.is_some() || parts.iter().all(is_priced));

        let findings: Vec<_> = parts.iter().map(|part| part.judge(known)).collect();
        let deciding = |mode| {
            let counts = move |part: &Part<'_>| mode != Mode::Allow || !part.is_mention;
            let found = parts.iter().zip(&findings).filter(move |(part, it)| it.mode == mode && counts(part));
            found.flat_map(|(_, finding)| finding.deciders.iter().copied())
        };
        let strain = |rule: &Rule| book.usage.strain(rule, agent, now, amount, known.is_some());
        let denying = by_id(deciding(Mode::Deny));
        let refusing = by_id(touching.iter().copied().filter(|rule| strain(rule) == Strain::Refuses));
        let strained =
            by_id(touching.iter().copied().filter(|it| is_faulty(it) || strain(it) == Strain::Pauses));
        let mut wary = if call.opaque { book.rules_for(agent, action) } else { Vec::new() };
        wary.retain(|rule| rule.resource.is_some() && rule.mode_for(known) != Mode::Allow);
        let pausing_whole = by_id(wary.into_iter().chain(strained.iter().copied()));
        let pausing = by_id(deciding(Mode::Approval).chain(pausing_whole.iter().copied()));

        let is_permitted = findings.iter().all(|finding| finding.is_permitted);
        let mut quorums = Vec::new();
        let (outcome, deciders) = if !denying.is_empty() {
            (PolicyOutcome::Deny, denying)
        } else if !is_permitted && !book.observes(agent) {
            (PolicyOutcome::NoRule, Vec::new())
        } else if !refusing.is_empty() {
            (PolicyOutcome::LimitExceeded, refusing)
        } else if !pausing.is_empty() {
            quorums.extend(findings.iter().flat_map(|finding| &finding.quorums));
            quorums.extend(pausing_whole.into_iter().map(quorums::of_rule));
            (PolicyOutcome::Approval, pausing)
        } else {
            (PolicyOutcome::Allow, by_id(deciding(Mode::Allow)))
        };
        Self {
            outcome,
            deciders,
            touching,
            amount,
            is_permitted,
            quorums,
            needs_own_approval: !strained.is_empty(),
        }
    }

    /// The pointers to the arguments that hold the call's amount.
    pub(crate) fn amount_pointers(&self) -> impl Iterator<Item = &'a str> {
        self.touching.iter().filter_map(|rule| rule.terms.amount_from.as_deref())
    }
}

fn by_id<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<&'a Rule> {
    let mut rules = Vec::from_iter(rules);
    rules.sort_by_key(|rule| rule.id);
    rules.dedup_by_key(|rule| rule.id);
    rules
}
