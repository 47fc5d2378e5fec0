//! What a policy makes of one call.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::{
    Authority, Beyond, Class, Currency, Grounds, LimitUse, Mode, PolicyOutcome, Quorum, RiskLevel, RuleId,
    Timestamp, limits,
};
use serde_json::Value;

use super::call::Call;
use super::precedence::{Match, Part, Standing};
use super::rule_set::distinct;
use super::search::Search;
use super::state::PolicyState;
use crate::matching::Fit;
use crate::matching::rule::{Rule, rule_mode};

/// Why a rule stops or pauses a call.
#[derive(Clone)]
pub(super) enum Stop {
    /// By its mode, on the part with this index.
    Mode(usize),
    Opaque,
    /// Its `amount_from` gives no amount.
    UnreadableAmount,
    /// It has a limit on the amount, which is unknown.
    UnknownAmount,
    Limit(LimitUse),
}

/// A policy's answer to a call.
pub struct Verdict<'p> {
    pub outcome: PolicyOutcome,
    /// The rules that decided, oldest first.
    pub deciders: Vec<&'p Rule>,
    /// As it was sent, or as `amount_from` gives it.
    pub amount: Option<u64>,
    /// No rule permits some part of it, and the agent is observed.
    pub would_deny: bool,
    /// Who must approve it, with the default spelled out. Empty if no rule pauses it.
    pub quorums: Vec<Quorum>,
    /// The work that it took. Beyond [`STEPS_PER_CALL`](crate::STEPS_PER_CALL), the call is denied by no rule.
    pub steps: usize,
    /// Each rule that matches some part at least widely, oldest first.
    pub(super) touching: Vec<&'p Rule>,
    pub(super) parts: Vec<Part<'p>>,
    /// The amount that thresholds go by.
    pub(super) known_amount: Option<u64>,
    pub(super) denials: Vec<(&'p Rule, Stop)>,
    pub(super) excesses: Vec<(&'p Rule, Stop)>,
    pub(super) pauses: Vec<(&'p Rule, Stop)>,
}

impl PolicyState {
    /// Judges a call. The cost follows the rules that can match it, and not the size of the policy.
    pub fn judge(&self, call: &Call<'_>, now: Timestamp) -> Verdict<'_> {
        let mut search = Search::new(&self.rules, call);
        let parts = search.parts().unwrap_or_default();
        let mut verdict = Verdict {
            outcome: PolicyOutcome::Deny,
            steps: search.steps,
            deciders: Vec::new(),
            amount: call.sent.amount,
            would_deny: false,
            quorums: Vec::new(),
            touching: distinct(parts.iter().flat_map(|part| &part.matches).map(|it| it.rule)),
            parts,
            known_amount: None,
            denials: Vec::new(),
            excesses: Vec::new(),
            pauses: Vec::new(),
        };
        if verdict.parts.is_empty() {
            return verdict;
        }
        verdict.read_amount(call);
        verdict.weigh_parts();
        if call.sent.opaque == Some(true) {
            let guards = self.rules.index.lookup(Some(call.agent)).guards(&call.folded_action, true);
            verdict.suspect(call, guards);
        }
        verdict.apply_limits(|rule| self.limits_used(rule, call.agent, now));
        verdict.conclude(self.is_observed(call.agent));
        verdict
    }
}

/// A whole number that can be an amount. `40.0` is one.
fn as_amount(value: &Value) -> Option<u64> {
    let whole =
        value.as_f64().filter(|float| float.fract() == 0.0 && *float >= 0.0).map(|float| float as u64);
    value.as_u64().or(whole).filter(|amount| *amount <= limits::AMOUNT)
}

impl<'p> Verdict<'p> {
    fn read_amount(&mut self, call: &Call<'_>) {
        let argument = |rule: &Rule| call.sent.arguments.as_ref()?.pointer(rule.amount_from.as_ref()?);
        for rule in self.touching.iter().filter(|rule| rule.amount_from.is_some()) {
            match argument(rule).map(as_amount) {
                Some(amount @ Some(_)) => self.amount = self.amount.max(amount),
                None if call.sent.amount.is_some() => {}
                Some(None) | None => self.pauses.push((rule, Stop::UnreadableAmount)),
            }
        }
        let has_amount = |part: &Part<'_>| {
            part.is_mention || part.narrowly().any(|it| argument(it).and_then(as_amount).is_some())
        };
        self.known_amount =
            self.amount.filter(|_| call.sent.amount.is_some() || self.parts.iter().all(has_amount));
    }

    fn weigh_parts(&mut self) {
        for (index, part) in self.parts.iter().enumerate() {
            for matched in &part.matches {
                match part.standing(*matched, self.known_amount) {
                    Standing::Holds(Mode::Deny) => self.denials.push((matched.rule, Stop::Mode(index))),
                    Standing::Holds(Mode::Approval) => self.pauses.push((matched.rule, Stop::Mode(index))),
                    Standing::Holds(Mode::Allow) | Standing::Yields(_) | Standing::Unmatched => {}
                }
            }
        }
    }

    /// An opaque call may reach any resource, so each rule that would stop one pauses it.
    fn suspect(&mut self, call: &Call<'_>, guards: impl Iterator<Item = &'p Rule>) {
        let may_stop = |rule: &&Rule| {
            rule.is_for(call.agent)
                && rule_mode(rule, self.known_amount) != Mode::Allow
                && rule.actions.fit(&call.action, &call.folded_action) > Fit::No
        };
        let suspects = distinct(guards.filter(may_stop));
        self.pauses.extend(suspects.into_iter().map(|rule| (rule, Stop::Opaque)));
    }

    fn apply_limits<Uses: Iterator<Item = LimitUse>>(&mut self, uses_of: impl Fn(&'p Rule) -> Uses) {
        for (rule, used) in self.touching.iter().flat_map(|rule| uses_of(rule).map(move |used| (*rule, used)))
        {
            let (most, more) = match used.limit.calls {
                Some(calls) => (calls, 1),
                None => (used.limit.amount.unwrap_or_default(), self.amount.unwrap_or_default()),
            };
            if used.limit.calls.is_none() && self.known_amount.is_none() {
                self.pauses.push((rule, Stop::UnknownAmount));
            }
            if used.used.saturating_add(more) > most {
                let list = if used.limit.beyond == Some(Beyond::Approval) {
                    &mut self.pauses
                } else {
                    &mut self.excesses
                };
                list.push((rule, Stop::Limit(used)));
            }
        }
    }

    fn conclude(&mut self, is_observed: bool) {
        let is_permitted = self.parts.iter().all(Part::is_permitted);
        let rules_of = |stops: &[(&'p Rule, Stop)]| distinct(stops.iter().map(|(rule, _)| *rule));
        (self.outcome, self.deciders) = if !self.denials.is_empty() {
            (PolicyOutcome::Deny, rules_of(&self.denials))
        } else if !is_permitted && !is_observed {
            (PolicyOutcome::NoRule, Vec::new())
        } else if !self.excesses.is_empty() {
            (PolicyOutcome::LimitExceeded, rules_of(&self.excesses))
        } else if !self.pauses.is_empty() {
            (PolicyOutcome::Approval, rules_of(&self.pauses))
        } else {
            (PolicyOutcome::Allow, self.narrowest_allowing())
        };
        self.would_deny = !is_permitted && self.outcome < PolicyOutcome::NoRule;
        self.quorums = self.needed_quorums();
    }

    fn narrowest_allowing(&self) -> Vec<&'p Rule> {
        let of_part = |part: &Part<'p>| {
            let allowing: Vec<_> =
                part.narrowly().filter(|it| rule_mode(it, self.known_amount) == Mode::Allow).collect();
            let is_narrowest =
                |rule: &&Rule| !allowing.iter().any(|it| it.id() != rule.id() && it.is_narrower_than(rule));
            Vec::from_iter(allowing.iter().copied().filter(is_narrowest))
        };
        distinct(self.parts.iter().filter(|part| !part.is_mention).flat_map(of_part))
    }

    fn needed_quorums(&self) -> Vec<Quorum> {
        let is_left_to_another = |rule: &Rule, stop: &Stop| {
            let Stop::Mode(index) = stop else { return false };
            let part = &self.parts[*index];
            part.narrowly().any(|other| {
                rule.leaves_approvers_to(other)
                    && matches!(
                        part.standing(Match { rule: other, fit: Fit::Narrow }, self.known_amount),
                        Standing::Holds(Mode::Approval)
                    )
            })
        };
        let mut counts = BTreeMap::new();
        for (rule, _) in self.pauses.iter().filter(|(rule, stop)| !is_left_to_another(rule, stop)) {
            let count = counts.entry(Quorum { count: 1, ..rule.quorum() }).or_default();
            *count = rule.quorum().count.max(*count);
        }
        // An owner is an owner or admin too.
        if counts.contains_key(&Quorum::of_one(Some(Authority::Owner)))
            && counts.get(&Quorum::of_one(None)) == Some(&1)
        {
            counts.remove(&Quorum::of_one(None));
        }
        counts.into_iter().map(|(people, count)| Quorum { count, ..people }).collect()
    }

    /// The deciding rules that an answer or an event names.
    pub fn rule_ids(&self) -> Vec<RuleId> {
        self.deciders.iter().take(limits::NAMED_RULES).map(|rule| rule.id()).collect()
    }

    /// The highest class among the deciding rules.
    pub fn class(&self) -> Option<Class> {
        self.deciders.iter().map(|rule| rule.class).max()
    }

    /// The highest risk among them.
    pub fn risk_level(&self) -> RiskLevel {
        self.deciders.iter().map(|rule| rule.risk()).max().unwrap_or(RiskLevel::Low)
    }

    /// To whom one of them reserves the decision.
    pub fn required_authority(&self) -> Option<Authority> {
        self.deciders.iter().find_map(|rule| rule.required_authority)
    }

    /// The quorums as an approval lists them: none, if one owner or admin decides, or one owner.
    pub fn approvers(&self) -> Vec<Quorum> {
        if self.quorums == [Quorum::of_one(self.required_authority())] {
            Vec::new()
        } else {
            self.quorums.clone()
        }
    }

    /// The rules whose limits count the call, if it goes ahead.
    pub fn counted_by(&self) -> Vec<RuleId> {
        self.touching.iter().filter(|rule| !rule.limits().is_empty()).map(|rule| rule.id()).collect()
    }

    /// The arguments that rules read the amount from.
    pub fn amount_arguments(&self) -> impl Iterator<Item = &'p str> + '_ {
        self.touching.iter().filter_map(|rule| rule.source.amount_from.as_deref())
    }

    /// When the last of the limits that refuse the call begins anew.
    pub fn resets_at(&self) -> Option<Timestamp> {
        let end = |(_, stop): &(_, Stop)| {
            if let Stop::Limit(used) = stop { Some(used.resets_at) } else { None }
        };
        self.excesses.iter().filter_map(end).max()
    }

    /// Whether a limit or `amount_from` pauses the call, which no standing approval may override.
    pub fn needs_own_approval(&self) -> bool {
        self.pauses.iter().any(|(_, stop)| !matches!(stop, Stop::Mode(_) | Stop::Opaque))
    }

    /// Whether a decision on a call of this class, asked for at this revision, had all the deciding rules in view: none
    /// has been added or edited since, and none needs a step-up that the decision did not.
    pub fn was_foreseen(&self, revision: u64, class: Option<Class>) -> bool {
        self.deciders.iter().all(|rule| rule.since_revision <= revision)
            && self.class().is_some_and(Class::is_blocked) <= class.is_some_and(Class::is_blocked)
    }

    /// Whether the same rules, unedited, come to the same end in both.
    pub fn rests_on_the_same_as(&self, other: &Verdict<'_>) -> bool {
        let rules = |verdict: &Verdict<'_>| {
            let pausing = verdict.pauses.iter().map(|(rule, _)| *rule);
            let rules = distinct(verdict.deciders.iter().copied().chain(pausing));
            Vec::from_iter(rules.into_iter().map(|rule| (rule.id(), rule.since_revision)))
        };
        (self.outcome, self.amount, &self.quorums) == (other.outcome, other.amount, &other.quorums)
            && rules(self) == rules(other)
            && BTreeSet::from_iter(self.amount_arguments()) == other.amount_arguments().collect()
    }

    /// The rules that stop the call, with a sentence about the first.
    pub fn grounds(&self, call: &Call<'_>, currency: &Currency) -> Grounds {
        Grounds { rule_ids: self.rule_ids(), words: self.in_words(call, currency) }
    }
}
