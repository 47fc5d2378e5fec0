//! A report, in words or as JSON.

use anyhow::Result;
use govledger_describe::quantities::money;
use govledger_model::Timestamp;
use govledger_policy_tools::{Example, Group, Kind, Report};
use serde::Serialize;
use serde_json::json;

use crate::{
    commands::policy::directory::Directory,
    output::{self, counted, listed, shortened, to_the_second},
    terminal::{note, say},
};

const PRINTED_GROUPS: usize = 30;

pub(super) struct Printer<'a> {
    pub directory: &'a Directory,
    pub since: Timestamp,
    pub as_json: bool,
    /// Each call is printed as it is found, in place of groups.
    pub lists_all: bool,
}

/// A group or a call, with the name of its agent.
#[derive(Serialize)]
struct Named<'a, T> {
    #[serde(flatten)]
    example: Option<&'a Example>,
    #[serde(flatten)]
    rest: &'a T,
    agent: String,
}

impl Printer<'_> {
    pub(super) fn print(&self, report: &Report) -> Result<()> {
        let groups = if self.lists_all { Vec::new() } else { report.groups() };
        let outside =
            |groups: &[&Group]| report.differing.total - groups.iter().map(|group| group.count).sum::<u64>();
        match (self.as_json, self.lists_all) {
            (true, true) => self.summary(report).iter().for_each(|line| note!("{line}")),
            (true, false) => output::json(&json!({
                "since": Some(self.since).filter(|since| *since != Timestamp::MIN),
                "replayed": report.replayed,
                "not_replayed": report.not_replayed,
                "differing": report.differing,
                "groups": Vec::from_iter(groups.iter().map(|group| {
                    Named { example: None, rest: *group, agent: self.directory.name(group.kind.agent_id) }
                })),
                "ungrouped": outside(&groups),
            }))?,
            (false, _) => {
                let printed = &groups[..groups.len().min(PRINTED_GROUPS)];
                printed.iter().try_for_each(|group| self.print_group(group))?;
                if !self.lists_all && outside(printed) > 0 {
                    say!("And {} in other groups: `--all` lists each.", counted(outside(printed), "call"))?;
                }
                self.summary(report).iter().try_for_each(|line| say!("{line}"))?;
            }
        }
        Ok(())
    }

    pub(super) fn print_call(&self, kind: &Kind, example: &Example) -> Result<()> {
        let agent = self.directory.name(kind.agent_id);
        match self.as_json {
            true => say!("{}", serde_json::to_string(&Named { example: Some(example), rest: kind, agent })?),
            false => say!("{}  {}", self.example(example), self.change(kind)),
        }
    }

    fn print_group(&self, group: &Group) -> Result<()> {
        let Group { kind, count, rejected, last_at, examples } = group;
        say!("{} of {}", counted(count, "call"), self.change(kind))?;
        examples.iter().try_for_each(|example| say!("  {}", self.example(example)))?;
        if *count > examples.len() as u64 {
            say!("  and {} more, until {}", count - examples.len() as u64, to_the_second(*last_at))?;
        }
        if *rejected > 0 {
            say!("  A person rejected {rejected} of them.")?;
        }
        say!()
    }

    fn change(&self, kind: &Kind) -> String {
        let change = kind.in_words(&|quorums| self.directory.approvers(quorums));
        format!("{} by {}: {change}", kind.tool, self.directory.name(kind.agent_id))
    }

    fn example(&self, example: &Example) -> String {
        let mut line = format!("{}  event {}", to_the_second(example.at), example.sequence);
        if !example.resources.is_empty() {
            line += &format!("  {}", shortened(listed(example.resources.iter().map(|name| json!(name)))));
        }
        line.extend(
            example.amount.map(|amount| format!("  amount {}", money(amount, &self.directory.currency))),
        );
        line
    }

    fn summary(&self, report: &Report) -> Vec<String> {
        let since = (self.since != Timestamp::MIN).then(|| format!(" since {}", to_the_second(self.since)));
        let differing = match report.differing.total {
            0 => "none would differ".to_owned(),
            total => format!("{total} would differ ({})", report.differing),
        };
        let calls = counted(report.replayed, "call");
        let mut lines = vec![format!("Replayed {calls}{}: {differing}.", since.unwrap_or_default())];
        lines.extend(
            (report.not_replayed.total() > 0).then(|| format!("Not replayed: {}.", report.not_replayed)),
        );
        lines
    }
}
