//! Drafts of rules for the calls that no rule permits. The agent chose every tool and resource here, so a draft allows
//! only what is plainly harmless, and pauses the rest.

mod guess;
mod reach;

use std::{collections::BTreeMap, slice};

use govledger_model::{Class, Mode, Name, PolicyOutcome, PolicyRule, PrincipalId, Timestamp, is_hidden};
use govledger_policy::{Call, PolicyState, Rule, RuleSet, first_permitting, flaws, own_mode, rule_label};

use self::reach::Reach;
use crate::Recorded;

const EXAMPLES: usize = 3;
const EXAMPLE_CHARS: usize = 500;

/// The tools for which one agent lacks a rule.
#[derive(Default)]
pub struct Needs {
    pub tools: BTreeMap<Name, Evidence>,
    /// The calls whose text is missing, and those beyond the most tools.
    pub left_out: u64,
}

/// What the calls of one tool had in common.
#[derive(Default)]
pub struct Evidence {
    pub calls: u64,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    /// Some of the resources and commands.
    pub examples: Vec<String>,
    reach: Reach,
    /// A call had an amount or a command, or was opaque, so it did more than read.
    does_more: bool,
}

impl Needs {
    /// The most tools that it keeps.
    pub const TOOLS: usize = 1_000;

    /// Notes a call if it had no rule, and has none in `policy` either.
    pub fn add(&mut self, was: Recorded, at: Timestamp, policy: &PolicyState) {
        if !was.had_no_rule {
            return;
        }
        let Some(sent) =
            was.call.filter(|it| self.tools.len() < Self::TOOLS || self.tools.contains_key(&it.tool))
        else {
            self.left_out += 1;
            return;
        };
        // A call that a rule has come to permit or deny needs none, and a draft must make no exception to a denial.
        let call = Call::new(was.agent, &sent);
        let verdict = policy.judge(&call, at);
        if verdict.would_deny || verdict.outcome == PolicyOutcome::NoRule {
            self.tools.entry(sent.tool.clone()).or_default().add(&call, at);
        }
    }
}

impl Evidence {
    fn add(&mut self, call: &Call<'_>, at: Timestamp) {
        let sent = call.sent;
        if self.calls == 0 {
            self.first_at = at;
        }
        (self.calls, self.last_at) = (self.calls + 1, at);
        self.does_more |= sent.amount.is_some() || sent.commands.is_some() || sent.opaque == Some(true);
        self.reach.add(sent);
        for name in call.names.iter().map(|name| name.normal().chars().take(EXAMPLE_CHARS).collect()) {
            if self.examples.len() < EXAMPLES && !self.examples.contains(&name) {
                self.examples.push(name);
            }
        }
    }

    /// The rule, if one can be written, and what its reader should know.
    pub fn draft(&self, tool: &Name, agent: PrincipalId, rules: &RuleSet) -> (Option<PolicyRule>, String) {
        let class = guess::class(tool).max(if self.does_more { Class::Write } else { Class::Read });
        let rule = tool.as_tool_action().parse().map(|action| PolicyRule::new(action, class)).ok();
        let Some(wide) = rule.filter(|rule| flaws(rule).is_empty() && !tool.contains(is_hidden)) else {
            return (
                None,
                "No rule is drafted, since the tool's name would not be read as what it is.".to_owned(),
            );
        };
        let narrow = PolicyRule { resource: self.reach.pattern(), ..wide.clone() };
        let rule = if flaws(&narrow).is_empty() { narrow } else { wide };
        let (mode, mut remark) = match class {
            Class::Read if rule.resource.as_ref().is_some_and(|pattern| guess::may_hold_secrets(pattern)) => {
                (
                    Mode::Approval,
                    "It seems to read, in a place that may hold secrets. Check why it looked there."
                        .to_owned(),
                )
            }
            Class::Read if rule.resource.is_some() => {
                (Mode::Allow, "Its name says that it only reads. Check that it does.".to_owned())
            }
            Class::Read => (
                Mode::Approval,
                "It seems to read, but in no one folder or site. Give it a `resource`, and then allow it."
                    .to_owned(),
            ),
            Class::Write => (Mode::Approval, "It may change something, so each call is paused.".to_owned()),
            _ => (Mode::Approval, format!("Its name suggests the class `{class}`, so each call is paused.")),
        };
        let rule = Rule::from((PolicyRule { mode: Some(mode), agent_id: Some(agent), ..rule }, 0));
        let is_overruled = |other: &&Rule| {
            own_mode(other) < mode
                && other.agent_id.is_none_or(|id| id == agent)
                && first_permitting(slice::from_ref(&other.action), &rule.action).is_some()
                && !other.is_narrower_than(&rule)
        };
        if let Some(other) = rules.iter().find(is_overruled) {
            remark += &format!(" It can also pause what {} allows today.", rule_label(other));
        }
        (Some(PolicyRule::clone(&rule)), remark)
    }
}
