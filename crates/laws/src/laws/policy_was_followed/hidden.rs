//! Calls under version 2 whose text is erased, redacted or masked, where the rules would have read it.
//!
//! Such a call is held to the rules that its event names, and to those that match whatever it said. Each
//! doubt is settled in its favour: if it has an amount, that counts as known.

use govledger_model::{ApprovalRequested, Class, Mode, Quorum, RuleId, ToolCalled};

use super::{
    NOT_ASKED_FOR,
    pauses::{Pause, authority_of, highest_class, highest_risk},
};
use crate::{
    Holds,
    case::Case,
    require,
    v1::Ordered,
    v2::{NAMED_RULES, Question, Rule, Strain, quorums},
};

const MISSTATED: &str = "it misstates the rules that decide it";

pub(super) fn check_call(case: &Case<'_>, question: Question<'_>, call: &ToolCalled) -> Holds {
    let known = Known::of(case, question, call.amount)?;
    let (named, counting) = (known.find(&call.rule_ids)?, known.find(&call.counted_by)?);
    let is_observed = case.state.rulebook.observes(question.agent);
    require(
        if call.would_deny { is_observed } else { !named.is_empty() },
        "no rule matches the call, and it was not merely observed",
    )?;
    let mut always_counting =
        known.rules.iter().filter(|it| it.is_unconditional() && !it.limits().is_empty());
    let are_counted = always_counting.all(|rule| call.counted_by.contains(&rule.id));
    require(
        are_counted && counting.iter().all(|rule| !rule.limits().is_empty()),
        "it misstates the limits that count it",
    )?;
    // An opaque call is paused, and not refused, by a rule that denies some resource.
    let is_approved = call.approval_id.is_some() || call.standing_approval_id.is_some();
    require(!known.denies(&named, is_approved), "the policy denies the call")?;

    let (mut pausing, strained) = (known.pausing(&named), known.strained(&counting)?);
    pausing.extend(&strained);
    if !pausing.is_empty() {
        let quorums = &known.quorums(&pausing);
        Pause { rules: &pausing, quorums, needs_own_approval: !strained.is_empty() }
            .check_approved(case, call)?;
    }
    require(
        is_highest(call.class.map(Class::order), highest_class(&named).map(Class::order), &named),
        MISSTATED,
    )
}

pub(super) fn check_request(case: &Case<'_>, question: Question<'_>, asked: &ApprovalRequested) -> Holds {
    let known = Known::of(case, question, asked.amount)?;
    let named = known.find(&asked.rule_ids)?;
    let rules = &[known.pausing(&[]), named.clone()].concat();
    let pause = Pause { rules, quorums: &known.quorums(rules), needs_own_approval: false };
    let is_as_stated = !named.is_empty()
        && !known.denies(&named, true)
        && is_highest(asked.class.map(Class::order), highest_class(rules).map(Class::order), &named)
        && is_highest(Some(asked.risk_level.order()), highest_risk(rules).map(Ordered::order), &named)
        && is_highest(Some(asked.required_authority.order()), Some(authority_of(rules).order()), &named)
        && pause.is_met_by(&quorums::of_request(asked));
    require(is_as_stated, NOT_ASKED_FOR)
}

/// A full list may leave out the rule that has the highest value.
fn is_highest(stated: Option<u8>, found: Option<u8>, named: &[&Rule]) -> bool {
    stated == found || (stated > found && named.len() == NAMED_RULES)
}

/// What can be known of a call without its text.
struct Known<'a> {
    case: &'a Case<'a>,
    question: Question<'a>,
    amount: Option<u64>,
    /// The rules for its tool and agent.
    rules: Vec<&'a Rule>,
}

impl<'a> Known<'a> {
    fn of(case: &'a Case<'a>, question: Question<'a>, amount: Option<u64>) -> Holds<Self> {
        let rules = case.state.rulebook.rules_for(question.agent, question.action);
        let may_be_read =
            amount > question.sent_amount && rules.iter().any(|it| it.terms.amount_from.is_some());
        require(amount == question.sent_amount || may_be_read, "it misstates its amount")?;
        Ok(Self { case, question, amount, rules })
    }

    fn find(&self, ids: &[RuleId]) -> Holds<Vec<&'a Rule>> {
        require(ids.is_sorted_by(|id, next| id < next), MISSTATED)?;
        ids.iter().map(|id| self.rules.iter().copied().find(|rule| rule.id == *id).ok_or(MISSTATED)).collect()
    }

    fn mode(&self, rule: &Rule) -> Mode {
        rule.mode_for(self.amount)
    }

    /// The rules of this mode that match every call, and to which no rule could be an exception.
    fn inescapable(&self, mode: Mode) -> impl Iterator<Item = &'a Rule> {
        let may_give_way = move |rule: &Rule| {
            let is_exception = |it: &&Rule| self.mode(it).order() < mode.order() && it.is_narrower_than(rule);
            !rule.is_final() && self.rules.iter().any(is_exception)
        };
        self.rules
            .iter()
            .copied()
            .filter(move |it| it.is_unconditional() && self.mode(it) == mode && !may_give_way(it))
    }

    fn denies(&self, named: &[&Rule], may_be_opaque: bool) -> bool {
        let denies =
            |rule: &&Rule| self.mode(rule) == Mode::Deny && !(may_be_opaque && rule.terms.resource.is_some());
        named.iter().any(denies) || self.inescapable(Mode::Deny).next().is_some()
    }

    /// The rules that pause it for certain, limits aside.
    fn pausing(&self, named: &[&'a Rule]) -> Vec<&'a Rule> {
        let named = named.iter().copied().filter(|rule| self.mode(rule) != Mode::Allow);
        named.chain(self.inescapable(Mode::Approval)).collect()
    }

    /// The rules whose limits pause it.
    fn strained(&self, counting: &[&'a Rule]) -> Holds<Vec<&'a Rule>> {
        let (usage, Question { agent, now, .. }) = (&self.case.state.rulebook.usage, self.question);
        let strain = |rule: &Rule| usage.strain(rule, agent, now, self.amount, self.amount.is_some());
        require(counting.iter().all(|rule| strain(rule) != Strain::Refuses), "the call is beyond a limit")?;
        Ok(counting.iter().copied().filter(|rule| strain(rule) == Strain::Pauses).collect())
    }

    /// The quorums of those rules that cannot have left the choice to a narrower one.
    fn quorums(&self, pausing: &[&Rule]) -> Vec<Quorum> {
        let may_leave = |rule: &Rule| {
            let takes_it =
                |it: &&Rule| quorums::names_people(&quorums::of_rule(it)) && it.is_narrower_than(rule);
            quorums::leaves_the_choice(rule) && self.rules.iter().any(takes_it)
        };
        pausing.iter().filter(|rule| !may_leave(rule)).map(|rule| quorums::of_rule(rule)).collect()
    }
}
