//! `policy suggest`: a draft of rules for the calls that no rule permits. The agent chose every tool and resource
//! here, so the draft allows only what is plainly harmless, and pauses the rest.

mod guess;
mod reach;

use std::{collections::BTreeMap, slice};

use anyhow::Result;
use govledger_model::{Class, Mode, Name, PolicyOutcome, PolicyRule, PrincipalId, Timestamp, is_hidden};
use govledger_policy::{Call, Rule, RuleSet, first_permitting, flaws, own_mode, rule_label};
use serde_json::json;

use self::reach::Reach;
use super::{
    directory::Directory,
    file::writing,
    history::{
        History, Source,
        calls::{Recorded, aggregated},
    },
};
use crate::{
    options::Options,
    output::{self, counted, listed, shortened, to_the_second},
    terminal::{note, say},
};

const TOOLS: usize = 1_000;
const EXAMPLES: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Suggest {
    agent: String,
    #[command(flatten)]
    source: Source,
}

/// What the calls of one tool had in common.
#[derive(Default)]
struct Evidence {
    calls: u64,
    first_at: Timestamp,
    last_at: Timestamp,
    examples: Vec<String>,
    reach: Reach,
    /// A call had an amount or a command, or was opaque, so it did more than read.
    does_more: bool,
}

impl Suggest {
    pub(super) async fn run(self, options: &Options) -> Result<()> {
        let History { log, since, directory, policy, .. } = self.source.open(options).await?;
        let agent = PrincipalId(directory.agents.find(&self.agent)?);
        let (mut tools, mut left_out) = (BTreeMap::<Name, Evidence>::new(), 0);
        log.walk(since, |event, text| {
            let counts = aggregated(event).filter(|it| it.principal_id == Some(agent));
            left_out += counts.filter(|it| it.code == "no_mutation_policy").map(|it| it.count).sum::<u64>();
            let was = (event.actor.id == Some(agent)).then(|| Recorded::of(event, text)).flatten();
            let Some(was) = was.filter(|was| was.had_no_rule) else { return Ok(()) };
            let Some(sent) = was.call.filter(|it| tools.len() < TOOLS || tools.contains_key(&it.tool)) else {
                left_out += 1;
                return Ok(());
            };
            // A call that a rule has come to permit or deny needs none, and a draft must make no exception to a denial.
            let call = Call::new(agent, &sent);
            let verdict = policy.judge(&call, event.at);
            if verdict.would_deny || verdict.outcome == PolicyOutcome::NoRule {
                tools.entry(sent.tool.clone()).or_default().add(&call, event.at);
            }
            Ok(())
        })
        .await?;
        if left_out > 0 {
            note!(
                "Left out {}: erased, redacted, aggregated, or beyond {TOOLS} tools.",
                counted(left_out, "call")
            );
        }
        if tools.is_empty() {
            note!("There is nothing to suggest: no recorded call of {} lacks a rule.", directory.name(agent));
        }
        match options.json {
            true => {
                output::json(&json!({"items": as_json(&tools, agent, &policy.rules), "left_out": left_out}))
            }
            false => tools
                .iter()
                .try_for_each(|(tool, evidence)| evidence.print(tool, agent, &policy.rules, &directory)),
        }
    }
}

fn as_json(tools: &BTreeMap<Name, Evidence>, agent: PrincipalId, rules: &RuleSet) -> Vec<serde_json::Value> {
    let item = |(tool, evidence): (&Name, &Evidence)| {
        let ((rule, remark), Evidence { calls, first_at, last_at, examples, .. }) =
            (evidence.draft(tool, agent, rules), evidence);
        json!({
            "tool": tool, "rule": rule, "remark": remark,
            "calls": calls, "first_at": first_at, "last_at": last_at, "examples": examples,
        })
    };
    tools.iter().map(item).collect()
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
        for name in call.names.iter().map(|name| shortened(name.normal().to_owned())) {
            if self.examples.len() < EXAMPLES && !self.examples.contains(&name) {
                self.examples.push(name);
            }
        }
    }

    /// The rule, if one can be written, and what its reader should know.
    fn draft(&self, tool: &Name, agent: PrincipalId, rules: &RuleSet) -> (Option<PolicyRule>, String) {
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

    /// The empty line comes first, so that the output can be appended to a file that has no last line break.
    fn print(&self, tool: &Name, agent: PrincipalId, rules: &RuleSet, directory: &Directory) -> Result<()> {
        let (rule, remark) = self.draft(tool, agent, rules);
        let [first, last] = [self.first_at, self.last_at].map(to_the_second);
        say!()?;
        say!("# {} of {} had no rule, from {first} to {last}.", counted(self.calls, "call"), json!(tool))?;
        if !self.examples.is_empty() {
            say!("# For example on {}.", listed(self.examples.iter().map(|name| json!(name))))?;
        }
        say!("# {remark}")?;
        let lines = rule.map(|rule| writing::rule(&rule, directory)).transpose()?;
        lines.iter().flatten().try_for_each(|line| say!("{line}"))
    }
}
