//! A report, in words or as JSON.

use std::{cmp::Reverse, fmt};

use anyhow::Result;
use govledger_model::{PolicyOutcome, Quorum, Timestamp};
use serde::Serialize;
use serde_json::json;

use super::{Differing, Example, Group, Kind, NotReplayed, Report};
use crate::{
    output::{self, counted, listed, shortened, to_the_second},
    terminal::{note, say},
};

const PRINTED_GROUPS: usize = 30;

impl Report<'_> {
    pub(in crate::commands::policy::test) fn print(&mut self) -> Result<()> {
        self.groups
            .sort_by_key(|group| (group.kind.already_in_force, group.kind.direction, Reverse(group.count)));
        match (self.as_json, self.lists_all) {
            (true, true) => self.summary().iter().for_each(|line| note!("{line}")),
            (true, false) => output::json(&json!({
                "since": Some(self.since).filter(|since| *since != Timestamp::MIN),
                "replayed": self.replayed,
                "not_replayed": self.not_replayed,
                "differing": self.differing,
                "groups": self.groups,
                "ungrouped": self.outside(&self.groups),
            }))?,
            (false, _) => {
                let printed = &self.groups[..self.groups.len().min(PRINTED_GROUPS)];
                printed.iter().try_for_each(|group| self.print_group(group))?;
                if !self.lists_all && self.outside(printed) > 0 {
                    say!(
                        "And {} in other groups: `--all` lists each.",
                        counted(self.outside(printed), "call")
                    )?;
                }
                self.summary().iter().try_for_each(|line| say!("{line}"))?;
            }
        }
        Ok(())
    }

    pub(super) fn print_call(&self, kind: &Kind, example: &Example) -> Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            example: &'a Example,
            #[serde(flatten)]
            kind: &'a Kind,
        }
        match self.as_json {
            true => say!("{}", serde_json::to_string(&Line { example, kind })?),
            false => say!("{example}  {} by {}: {}", kind.tool, kind.agent, self.change(kind)),
        }
    }

    /// The differing calls that are in none of these groups.
    fn outside(&self, groups: &[Group]) -> u64 {
        self.differing.total - groups.iter().map(|group| group.count).sum::<u64>()
    }

    fn print_group(&self, group: &Group) -> Result<()> {
        let Group { kind, count, rejected, last_at, examples } = group;
        say!("{} of {} by {}: {}", counted(count, "call"), kind.tool, kind.agent, self.change(kind))?;
        examples.iter().try_for_each(|example| say!("  {example}"))?;
        if *count > examples.len() as u64 {
            say!("  and {} more, until {}", count - examples.len() as u64, to_the_second(*last_at))?;
        }
        if *rejected > 0 {
            say!("  A person rejected {rejected} of them.")?;
        }
        say!()
    }

    fn change(&self, kind: &Kind) -> String {
        let words = |outcome, approvers: &[Quorum]| match outcome {
            PolicyOutcome::Allow => "allowed".to_owned(),
            PolicyOutcome::Approval if approvers.is_empty() => "approved".to_owned(),
            PolicyOutcome::Approval => format!("paused for {}", self.directory.approvers(approvers)),
            PolicyOutcome::LimitExceeded => "refused at a limit".to_owned(),
            PolicyOutcome::NoRule => "refused for lack of a rule".to_owned(),
            PolicyOutcome::Deny => "denied".to_owned(),
        };
        let why = match kind.rules.as_slice() {
            [] if kind.would_be == PolicyOutcome::Allow => ", as the agent is observed".to_owned(),
            [] => String::new(),
            rules => format!(", by {}", rules.join(" and ")),
        };
        let already = if kind.already_in_force { " (already so under the policy in force)" } else { "" };
        format!(
            "{} → {}{why}{already}",
            words(kind.was, &kind.was_approvers),
            words(kind.would_be, &kind.would_be_approvers)
        )
    }

    fn summary(&self) -> Vec<String> {
        let Differing { total, looser, stricter, other_approvers } = self.differing;
        let since = (self.since != Timestamp::MIN).then(|| format!(" since {}", to_the_second(self.since)));
        let parts = [(looser, "looser"), (stricter, "stricter"), (other_approvers, "with other approvers")];
        let differing = match total {
            0 => "none would differ".to_owned(),
            _ => format!("{total} would differ ({})", above_zero(&parts)),
        };
        let calls = counted(self.replayed, "call");
        let mut lines = vec![format!("Replayed {calls}{}: {differing}.", since.unwrap_or_default())];
        lines
            .extend((self.not_replayed.total() > 0).then(|| format!("Not replayed: {}.", self.not_replayed)));
        lines
    }
}

fn above_zero(counts: &[(u64, &str)]) -> String {
    listed(counts.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}")))
}

impl fmt::Display for Example {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}  event {}", to_the_second(self.at), self.sequence)?;
        if !self.resources.is_empty() {
            write!(formatter, "  {}", shortened(listed(self.resources.iter().map(|name| json!(name)))))?;
        }
        self.amount.iter().try_for_each(|amount| write!(formatter, "  amount {amount}"))
    }
}

impl fmt::Display for NotReplayed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&above_zero(&[
            (self.text_missing, "whose text is erased, redacted, masked or cut short"),
            (self.amount_missing, "refused under rules version 1, which recorded no amount"),
            (self.aggregated, "refused too fast to be recorded singly"),
        ]))
    }
}
