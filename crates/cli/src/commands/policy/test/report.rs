//! The calls that differ, in groups, so that many stay readable.

mod printing;

use std::collections::BTreeMap;

use anyhow::Result;
use govledger_model::{Event, PolicyOutcome, PrincipalId, Quorum, Seq, Timestamp};
use govledger_policy::{Call, Verdict, rule_label};
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::commands::policy::{directory::Directory, history::calls::Recorded};

/// Agents choose their tools' names, so there is no end to the groups that they could make.
const KEPT_GROUPS: usize = 1_000;
const EXAMPLES: usize = 3;

pub(super) type GroupIndex = usize;

/// In the order of printing: what would newly go ahead is the most urgent to see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    Looser,
    Stricter,
    OtherApprovers,
}

pub(super) struct Difference<'a> {
    pub event: &'a Event,
    pub was: &'a Recorded,
    pub call: &'a Call<'a>,
    pub verdict: &'a Verdict<'a>,
    pub direction: Direction,
    /// The policy in force would give the same, so the file is not the cause.
    pub is_so_already: bool,
}

/// What the calls of a group have in common.
#[skip_serializing_none]
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kind {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    already_in_force: bool,
    direction: Direction,
    agent_id: PrincipalId,
    agent: String,
    tool: String,
    was: PolicyOutcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    was_approvers: Vec<Quorum>,
    would_be: PolicyOutcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    would_be_approvers: Vec<Quorum>,
    /// The rules that would decide, in words.
    rules: Vec<String>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Example {
    sequence: Seq,
    at: Timestamp,
    /// Its resources and commands.
    resources: Vec<String>,
    amount: Option<u64>,
    detail: String,
}

#[derive(Serialize)]
struct Group {
    #[serde(flatten)]
    kind: Kind,
    count: u64,
    /// Those that a person rejected.
    rejected: u64,
    last_at: Timestamp,
    examples: Vec<Example>,
}

#[derive(Default, Serialize)]
pub(super) struct Differing {
    pub total: u64,
    looser: u64,
    stricter: u64,
    other_approvers: u64,
}

#[derive(Default, Serialize)]
pub(super) struct NotReplayed {
    pub text_missing: u64,
    pub amount_missing: u64,
    pub aggregated: u64,
}

pub(super) struct Report<'a> {
    directory: &'a Directory,
    since: Timestamp,
    as_json: bool,
    lists_all: bool,
    groups: Vec<Group>,
    indexes: BTreeMap<Kind, GroupIndex>,
    pub replayed: u64,
    pub differing: Differing,
    pub not_replayed: NotReplayed,
}

impl<'a> Report<'a> {
    pub(super) fn new(directory: &'a Directory, since: Timestamp, as_json: bool, lists_all: bool) -> Self {
        let (groups, indexes, replayed, differing, not_replayed) = Default::default();
        Self { directory, since, as_json, lists_all, groups, indexes, replayed, differing, not_replayed }
    }

    /// Prints the call at once, or else gives the group that it has joined.
    pub(super) fn add(&mut self, difference: &Difference<'_>) -> Result<Option<GroupIndex>> {
        self.differing.total += 1;
        *match difference.direction {
            Direction::Looser => &mut self.differing.looser,
            Direction::Stricter => &mut self.differing.stricter,
            Direction::OtherApprovers => &mut self.differing.other_approvers,
        } += 1;
        let (kind, at) = (difference.kind(self.directory), difference.event.at);
        if self.lists_all {
            return self.print_call(&kind, &difference.example()).map(|()| None);
        }
        let index = match self.indexes.get(&kind) {
            Some(index) => *index,
            None if self.groups.len() == KEPT_GROUPS => return Ok(None),
            None => {
                self.indexes.insert(kind.clone(), self.groups.len());
                self.groups.push(Group { kind, count: 0, rejected: 0, last_at: at, examples: Vec::new() });
                self.groups.len() - 1
            }
        };
        let group = &mut self.groups[index];
        (group.count, group.last_at) = (group.count + 1, at);
        if group.examples.len() < EXAMPLES {
            group.examples.push(difference.example());
        }
        Ok(Some(index))
    }

    pub(super) fn count_rejection(&mut self, group: GroupIndex) {
        self.groups[group].rejected += 1;
    }
}

impl Difference<'_> {
    fn kind(&self, directory: &Directory) -> Kind {
        let is_paused = self.verdict.outcome == PolicyOutcome::Approval;
        Kind {
            already_in_force: self.is_so_already,
            direction: self.direction,
            agent_id: self.was.agent,
            agent: directory.name(self.was.agent),
            tool: self.call.sent.tool.to_string(),
            was: self.was.outcome,
            was_approvers: self.was.quorums.clone(),
            would_be: self.verdict.outcome,
            would_be_approvers: if is_paused { self.verdict.quorums.clone() } else { Vec::new() },
            rules: self.verdict.deciders.iter().take(EXAMPLES).map(|rule| rule_label(rule)).collect(),
        }
    }

    fn example(&self) -> Example {
        let sent = self.call.sent;
        let names =
            sent.resource.iter().chain([&sent.resources, &sent.commands].into_iter().flatten().flatten());
        Example {
            sequence: self.event.seq,
            at: self.event.at,
            resources: names.map(ToString::to_string).collect(),
            amount: self.verdict.amount,
            detail: self.verdict.in_words(self.call),
        }
    }
}

impl NotReplayed {
    pub(super) fn total(&self) -> u64 {
        self.text_missing + self.amount_missing + self.aggregated
    }
}
