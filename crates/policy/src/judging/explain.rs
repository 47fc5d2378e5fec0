//! A verdict in words.

use std::cmp::Reverse;

use govledger_describe::quantities::money;
use govledger_model::{Currency, Explanation, Mode, PolicyOutcome, RuleMatch, Timestamp, limits};

use super::call::Call;
use super::precedence::{Match, Part, Standing};
use super::state::PolicyState;
use super::verdict::{Stop, Verdict};
use crate::matching::Fit;
use crate::matching::rule::{Rule, own_mode, rule_mode};
use crate::matching::words::{capitalized, limit_in_words, quoted, rule_label, usage_in_words};

impl PolicyState {
    /// Says which rules match a call, which of them gave way, and why.
    pub fn explain(&self, call: &Call<'_>, now: Timestamp, currency: &Currency) -> Explanation {
        let verdict = &self.judge(call, now);
        let by_name = verdict.parts.iter().flat_map(|part| {
            part.matches.iter().map(move |it| verdict.explain_match(call, part, *it, currency))
        });
        let suspects = verdict.pauses.iter().filter(|(_, stop)| matches!(stop, Stop::Opaque));
        let suspects = suspects.map(|(rule, stop)| RuleMatch {
            rule: rule.source.clone(),
            on: None,
            mode: Mode::Approval,
            gave_way_to: None,
            decides: verdict.outcome == PolicyOutcome::Approval,
            detail: format!("It {}.", verdict.effect(call, rule, stop, currency)),
        });
        Explanation {
            outcome: verdict.outcome,
            detail: verdict.in_words(call, currency),
            rule_ids: verdict.rule_ids(),
            class: verdict.class(),
            amount: verdict.amount,
            would_deny: verdict.would_deny,
            approvers: verdict
                .quorums
                .iter()
                .copied()
                .filter(|_| verdict.outcome == PolicyOutcome::Approval)
                .collect(),
            matches: by_name.chain(suspects).take(limits::LIST_ITEMS).collect(),
            limits: verdict
                .touching
                .iter()
                .flat_map(|rule| self.limits_used(rule, call.agent, now))
                .collect(),
            refusal: None,
        }
    }
}

/// The tool, and the part if it has a name.
fn subject(call: &Call<'_>, part: &Part<'_>) -> String {
    let tool = quoted(&call.sent.tool);
    match &part.name {
        Some(name) if part.is_mention => format!("{tool} where it mentions {}", quoted(name)),
        Some(name) => format!("{tool} on {}", quoted(name)),
        None => tool,
    }
}

impl<'p> Verdict<'p> {
    /// One sentence: which rule did what to which resource.
    pub fn in_words(&self, call: &Call<'_>, currency: &Currency) -> String {
        if self.parts.is_empty() {
            return "The call names too much to be held against every rule that could match it. Split it into smaller calls.".to_owned();
        }
        // Of several rules that pause, the one that asks for most people is the one to know of.
        if let Some((rule, stop)) =
            self.deciding_stops().iter().min_by_key(|(rule, _)| Reverse(rule.quorum().count))
        {
            return format!(
                "{} {}.",
                capitalized(&rule_label(rule)),
                self.effect(call, rule, stop, currency)
            );
        }
        match (self.parts.iter().find(|part| !part.is_permitted()), self.deciders.first()) {
            (Some(part), _) if self.would_deny => {
                format!("No policy rule permits {}, but the agent is observed.", subject(call, part))
            }
            (Some(part), _) => format!("No policy rule permits {}.", subject(call, part)),
            (None, rule) => {
                let label = rule.map_or_else(|| "the policy".to_owned(), |rule| rule_label(rule));
                format!("{} allows {}.", capitalized(&label), quoted(&call.sent.tool))
            }
        }
    }

    fn deciding_stops(&self) -> &[(&'p Rule, Stop)] {
        match self.outcome {
            PolicyOutcome::Deny => &self.denials,
            PolicyOutcome::LimitExceeded => &self.excesses,
            PolicyOutcome::Approval => &self.pauses,
            PolicyOutcome::Allow | PolicyOutcome::NoRule => &[],
        }
    }

    /// What a rule does to the call, without the rule's name.
    fn effect(&self, call: &Call<'_>, rule: &Rule, stop: &Stop, currency: &Currency) -> String {
        let tool = quoted(&call.sent.tool);
        match stop {
            Stop::Mode(index) => {
                let part = &self.parts[*index];
                let verb = if own_mode(rule) == Mode::Deny { "denies" } else { "pauses" };
                let why = match (
                    rule.approval_above.filter(|_| own_mode(rule) == Mode::Allow),
                    self.known_amount,
                ) {
                    _ if part.name.is_none() && rule.resource.is_some() => {
                        ", because the call names no resource".to_owned()
                    }
                    (Some(threshold), Some(amount)) => format!(
                        ", because {} is above {}",
                        money(amount, currency),
                        money(threshold, currency)
                    ),
                    (Some(_), None) => ", because the call has no amount".to_owned(),
                    (None, _) => String::new(),
                };
                format!("{verb} {}{why}", subject(call, part))
            }
            Stop::Opaque => format!("pauses {tool}, because the runtime could not read the call whole"),
            Stop::UnreadableAmount => {
                let argument = quoted(rule.amount_from.as_deref().unwrap_or_default());
                format!("pauses {tool}, because the argument {argument} is missing or no whole number")
            }
            Stop::UnknownAmount => {
                format!("pauses {tool}, because it limits the amount and the call has none")
            }
            Stop::Limit(used) => {
                let limit = limit_in_words(&used.limit, currency);
                let spent = usage_in_words(&used.limit, used.used, currency);
                format!("limits {tool} to {limit}, and {spent} is used until {}", used.resets_at)
            }
        }
    }

    fn explain_match(
        &self,
        call: &Call<'_>,
        part: &Part<'p>,
        matched: Match<'p>,
        currency: &Currency,
    ) -> RuleMatch {
        let (rule, standing) = (matched.rule, part.standing(matched, self.known_amount));
        let is_own = |(own, stop): &&(&Rule, Stop)| match stop {
            Stop::Mode(index) => own.id() == rule.id() && std::ptr::eq(&self.parts[*index], part),
            Stop::Opaque => false,
            Stop::UnreadableAmount | Stop::UnknownAmount | Stop::Limit(_) => own.id() == rule.id(),
        };
        let stop = self.deciding_stops().iter().find(is_own);
        let allows = self.outcome == PolicyOutcome::Allow
            && !part.is_mention
            && matches!(standing, Standing::Holds(_))
            && self.deciders.binary_search_by_key(&rule.id(), |it| it.id()).is_ok();
        let stricter = part.matches.iter().find(|other| {
            matches!((part.standing(**other, self.known_amount), standing), (Standing::Holds(other), Standing::Holds(own)) if other > own)
        });
        let mut detail = match (stop, standing, stricter) {
            (Some((_, stop)), ..) => format!("It {}.", self.effect(call, rule, stop, currency)),
            _ if allows => format!("It allows {}.", subject(call, part)),
            (_, Standing::Unmatched, _) => {
                "It matches only widely. To allow, case, scheme and folders must match exactly.".to_owned()
            }
            (_, Standing::Yields(other), _) => {
                format!("It gives way to {}, which is narrower.", rule_label(other))
            }
            (.., Some(other)) if other.rule.is_final() => {
                format!("{} is stricter, and final.", capitalized(&rule_label(other.rule)))
            }
            (.., Some(other)) => {
                format!("It makes no exception to {}, which is stricter.", rule_label(other.rule))
            }
            _ if self.outcome != PolicyOutcome::Allow => "Something stricter decides the call.".to_owned(),
            _ if part.is_mention => "A mention needs no rule that allows it.".to_owned(),
            _ => "A narrower rule allows it too.".to_owned(),
        };
        if matched.fit == Fit::Wide && part.name.is_some() && matches!(standing, Standing::Holds(_)) {
            detail += " It matches widely, which is enough to deny or pause.";
        }
        RuleMatch {
            rule: rule.source.clone(),
            on: part.name.clone(),
            mode: rule_mode(rule, self.known_amount),
            gave_way_to: if let Standing::Yields(other) = standing { Some(other.id()) } else { None },
            decides: stop.is_some() || allows,
            detail,
        }
    }
}
