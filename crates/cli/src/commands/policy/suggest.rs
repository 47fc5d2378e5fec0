//! `policy suggest`: a draft of rules for the calls that no rule permits.

use std::collections::BTreeMap;

use anyhow::Result;
use govledger_model::{Name, PrincipalId};
use govledger_policy::RuleSet;
use govledger_policy_tools::{Evidence, Needs, Recorded, aggregated};
use serde_json::json;

use super::{
    directory::Directory,
    file::writing,
    history::{History, Source},
};
use crate::{
    options::Options,
    output::{self, counted, listed, shortened, to_the_second},
    terminal::{note, say},
};

#[derive(clap::Args)]
pub(crate) struct Suggest {
    agent: String,
    #[command(flatten)]
    source: Source,
}

impl Suggest {
    pub(super) async fn run(self, options: &Options) -> Result<()> {
        let History { log, since, directory, policy, .. } = self.source.open(options).await?;
        let agent = PrincipalId(directory.agents.find(&self.agent)?);
        let mut needs = Needs::default();
        log.walk(since, |event, text| {
            let counts = aggregated(event).filter(|it| it.principal_id == Some(agent));
            needs.left_out +=
                counts.filter(|it| it.code == "no_mutation_policy").map(|it| it.count).sum::<u64>();
            let was = (event.actor.id == Some(agent)).then(|| Recorded::of(event, text)).flatten();
            was.into_iter().for_each(|was| needs.add(was, event.at, &policy));
            Ok(())
        })
        .await?;
        let Needs { tools, left_out } = needs;
        if left_out > 0 {
            note!(
                "Left out {}: erased, redacted, aggregated, or beyond {} tools.",
                counted(left_out, "call"),
                Needs::TOOLS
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
                .try_for_each(|(tool, evidence)| print(evidence, tool, agent, &policy.rules, &directory)),
        }
    }
}

fn as_json(tools: &BTreeMap<Name, Evidence>, agent: PrincipalId, rules: &RuleSet) -> Vec<serde_json::Value> {
    let item = |(tool, evidence): (&Name, &Evidence)| {
        let ((rule, remark), Evidence { calls, first_at, last_at, examples, .. }) =
            (evidence.draft(tool, agent, rules), evidence);
        let examples = Vec::from_iter(examples.iter().cloned().map(shortened));
        json!({
            "tool": tool, "rule": rule, "remark": remark,
            "calls": calls, "first_at": first_at, "last_at": last_at, "examples": examples,
        })
    };
    tools.iter().map(item).collect()
}

/// The empty line comes first, so that the output can be appended to a file that has no last line break.
fn print(
    evidence: &Evidence,
    tool: &Name,
    agent: PrincipalId,
    rules: &RuleSet,
    directory: &Directory,
) -> Result<()> {
    let (rule, remark) = evidence.draft(tool, agent, rules);
    let [first, last] = [evidence.first_at, evidence.last_at].map(to_the_second);
    say!()?;
    say!("# {} of {} had no rule, from {first} to {last}.", counted(evidence.calls, "call"), json!(tool))?;
    if !evidence.examples.is_empty() {
        say!(
            "# For example on {}.",
            listed(evidence.examples.iter().map(|name| json!(shortened(name.clone()))))
        )?;
    }
    say!("# {remark}")?;
    let lines = rule.map(|rule| writing::rule(&rule, directory)).transpose()?;
    lines.iter().flatten().try_for_each(|line| say!("{line}"))
}
