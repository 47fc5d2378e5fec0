//! Refuses a rule that would not do what its owner means, and says what to write instead.

mod spellings;

use std::cmp::Ordering;

use govledger_model::{Beyond, Condition, FieldError, Flaw, Mode, PolicyRule, limits};
use serde_json::Value;

use crate::judging::rule_set::size_of_rule;
use crate::matching::Fit;
use crate::matching::argument::Item;
use crate::matching::condition::{Domain, Test, TestKind, compare};
use crate::matching::rule::{own_mode, rule_mode};

/// The conditions of a rule, and its limits. Rules are compared by their conditions, pair by pair.
const CLAUSES: usize = 20;

/// Each flaw of a rule, with a pointer into the rule and a hint.
pub fn flaws(rule: &PolicyRule) -> Vec<FieldError> {
    let mut flaws = Flaws::default();
    if size_of_rule(rule) > limits::RULE_BYTES {
        return vec![
            FieldError::new("", Flaw::TooLong)
                .because("A rule may take 32 KiB. Split its lists over several."),
        ];
    }
    flaws.add("/action", spellings::of_action(&rule.action));
    flaws.add("/resource", rule.resource.as_ref().and_then(|it| spellings::of_resource(it, &rule.action)));
    flaws.add("/amount_from", rule.amount_from.as_ref().and_then(|it| spellings::of_pointer(it)));
    flaws.of_mode(rule);
    flaws.of_approvers(rule);
    flaws.of_limits(rule);
    flaws.of_conditions(rule.when.as_deref().unwrap_or_default());
    flaws.0
}

#[derive(Default)]
struct Flaws(Vec<FieldError>);

impl Flaws {
    fn add(&mut self, pointer: impl Into<String>, hint: Option<String>) {
        self.0.extend(hint.map(|hint| FieldError::new(pointer, Flaw::Invalid).because(hint)));
    }

    fn add_if(&mut self, is_flawed: bool, pointer: impl Into<String>, hint: &str) {
        self.add(pointer, is_flawed.then(|| hint.to_owned()));
    }

    fn of_mode(&mut self, rule: &PolicyRule) {
        let class = rule.class;
        let hint = format!("The class `{class}` opens no further than the mode `approval`.");
        self.add_if(class.is_blocked() && rule.mode == Some(Mode::Allow), "/mode", &hint);

        let for_pauses = [
            ("approvers", rule.approvers.is_some()),
            ("required_authority", rule.required_authority.is_some()),
        ];
        let for_passes = [
            ("approval_above", rule.approval_above.is_some()),
            ("amount_from", rule.amount_from.is_some()),
            ("limits", rule.limits.as_ref().is_some_and(|limits| !limits.is_empty())),
        ];
        let limit_can_pause =
            rule.limits.iter().flatten().any(|it| it.amount.is_some() || it.beyond == Some(Beyond::Approval));
        if own_mode(rule) == Mode::Deny {
            let why = if rule.mode.is_none() {
                format!(", as the class `{class}` does by default")
            } else {
                String::new()
            };
            for (member, is_set) in for_pauses.into_iter().chain(for_passes) {
                let hint = format!(
                    "This rule denies{why}, so `{member}` would do nothing. Give it the mode `approval`, or leave `{member}` out."
                );
                self.add_if(is_set, format!("/{member}"), &hint);
            }
        } else if rule_mode(rule, None) == Mode::Allow && !limit_can_pause && rule.amount_from.is_none() {
            for (member, is_set) in for_pauses {
                let hint = format!(
                    "This rule never pauses, so `{member}` would do nothing. Give it the mode `approval`, or `approval_above`."
                );
                self.add_if(is_set, format!("/{member}"), &hint);
            }
        }
    }

    fn of_approvers(&mut self, rule: &PolicyRule) {
        let Some(approvers) = &rule.approvers else { return };
        let (has_group, has_owner) =
            (approvers.group_id.is_some(), approvers.accountable_owner == Some(true));
        self.add_if(
            (has_group || has_owner) && rule.required_authority.is_some(),
            "/required_authority",
            "`approvers` decide in place of owners. Keep one of the two, or write two rules to need both.",
        );
        self.add_if(
            has_owner && !has_group && approvers.count > Some(1),
            "/approvers/count",
            "An agent has one accountable owner. Name a group too, or leave `count` out.",
        );
        self.add_if(
            !has_owner && !has_group && approvers.count.is_none() && approvers.signed != Some(true),
            "/approvers",
            "It names nobody. Give it `group_id`, `accountable_owner`, `count` or `signed`, or leave it out.",
        );
    }

    fn of_limits(&mut self, rule: &PolicyRule) {
        let limits = rule.limits.as_deref().unwrap_or_default();
        self.add_if(limits.len() > CLAUSES, "/limits", "A rule has at most 20 limits.");
        for (index, limit) in limits.iter().enumerate() {
            let hint = "A limit has either `calls` or `amount`. Write two limits for both.";
            self.add_if(limit.calls.is_some() == limit.amount.is_some(), format!("/limits/{index}"), hint);
        }
    }

    fn of_conditions(&mut self, conditions: &[Condition]) {
        if conditions.len() > CLAUSES {
            return self.add_if(true, "/when", "A rule has at most 20 conditions.");
        }
        let known = self.0.len();
        for (index, condition) in conditions.iter().enumerate() {
            self.of_condition(&format!("/when/{index}"), condition);
        }
        let tests: Vec<_> = conditions.iter().filter(|_| self.0.len() == known).map(Test::new).collect();
        for (index, test) in tests.iter().enumerate() {
            self.add_if(
                tests[..index].iter().any(|other| excludes(test, other) || excludes(other, test)),
                format!("/when/{index}"),
                "No value meets both this and an earlier condition, and all must hold. Use `in`, or a rule for each.",
            );
        }
    }

    fn of_condition(&mut self, pointer: &str, condition: &Condition) {
        let Condition { argument, equals, r#in, matches, at_least, at_most, domains } = condition;
        let tests = [
            equals.is_some(),
            r#in.is_some(),
            matches.is_some(),
            at_least.is_some(),
            at_most.is_some(),
            domains.is_some(),
        ];
        self.add_if(
            tests.into_iter().filter(|is_set| *is_set).count() != 1,
            pointer,
            "A condition has one of `equals`, `in`, `matches`, `at_least`, `at_most` and `domains`. Write two conditions for two tests.",
        );
        self.add(format!("{pointer}/argument"), spellings::of_pointer(argument));
        let is_scalar = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
        let hint = "It takes a string, a number, `true` or `false`. For several, use `in`.";
        self.add_if(!equals.iter().all(is_scalar), format!("{pointer}/equals"), hint);
        let is_list = |values: &Vec<Value>| !values.is_empty() && values.iter().all(is_scalar);
        self.add_if(
            !r#in.iter().all(is_list),
            format!("{pointer}/in"),
            "It takes one or more strings, numbers, `true` or `false`.",
        );
        self.add(
            format!("{pointer}/matches"),
            matches.as_ref().and_then(|it| spellings::of_resource(it, "")),
        );
        self.add_if(
            domains.as_ref().is_some_and(Vec::is_empty),
            format!("{pointer}/domains"),
            "It takes one or more domains.",
        );
        for (index, domain) in domains.iter().flatten().enumerate() {
            let hint = "Write a host alone, as `example.com`, or `*.example.com` for its subdomains.";
            self.add_if(Domain::parse(domain).is_none(), format!("{pointer}/domains/{index}"), hint);
        }
    }
}

/// Whether no single value can pass both, as far as that can be shown.
fn excludes(test: &Test, other: &Test) -> bool {
    test.argument == other.argument
        && match (&test.kind, &other.kind) {
            (TestKind::OneOf(values, _), _) => {
                values.iter().all(|value| other.fit_of(&Item::new(value)) <= Some(Fit::No))
            }
            (TestKind::AtLeast(least), TestKind::AtMost(most)) => {
                compare(least, most) == Some(Ordering::Greater)
            }
            (TestKind::AtLeast(_) | TestKind::AtMost(_), TestKind::Matches(_) | TestKind::Domains(_)) => true,
            (TestKind::AtLeast(_) | TestKind::AtMost(_) | TestKind::Matches(_) | TestKind::Domains(_), _) => {
                false
            }
        }
}
