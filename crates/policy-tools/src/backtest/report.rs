//! The calls that differ, in groups, so that many stay readable.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use govledger_model::{Currency, Event, PolicyOutcome, PrincipalId, Quorum, Seq, Timestamp};
use govledger_policy::{Call, Verdict, rule_label};
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::recorded::Recorded;

/// Agents choose their tools' names, so there is no end to the groups that they could make.
const KEPT_GROUPS: usize = 1_000;
const EXAMPLES: usize = 3;

pub(super) type GroupIndex = usize;

/// In the order of showing: what would newly go ahead is the most urgent to see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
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
    pub currency: &'a Currency,
}

/// What the calls of a group have in common.
#[skip_serializing_none]
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Kind {
    /// The policy in force would give the same, so the tested one is not the cause.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub already_in_force: bool,
    pub direction: Direction,
    pub agent_id: PrincipalId,
    pub tool: String,
    pub was: PolicyOutcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub was_approvers: Vec<Quorum>,
    pub would_be: PolicyOutcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub would_be_approvers: Vec<Quorum>,
    /// The rules that would decide, in words.
    pub rules: Vec<String>,
}

/// One call that differs.
#[skip_serializing_none]
#[derive(Clone, Serialize)]
pub struct Example {
    pub sequence: Seq,
    pub at: Timestamp,
    /// Its resources and commands.
    pub resources: Vec<String>,
    pub amount: Option<u64>,
    pub detail: String,
}

/// The calls that differ in the same way.
#[derive(Serialize)]
pub struct Group {
    #[serde(flatten)]
    pub kind: Kind,
    pub count: u64,
    /// Those that a person rejected.
    pub rejected: u64,
    pub last_at: Timestamp,
    pub examples: Vec<Example>,
}

/// How many calls differ.
#[derive(Default, Serialize)]
pub struct Differing {
    pub total: u64,
    pub looser: u64,
    pub stricter: u64,
    pub other_approvers: u64,
}

/// How many calls the log says too little of.
#[derive(Default, Serialize)]
pub struct NotReplayed {
    pub text_missing: u64,
    pub amount_missing: u64,
    pub aggregated: u64,
}

/// What a backtest has found.
#[derive(Default)]
pub struct Report {
    groups: Vec<Group>,
    indexes: BTreeMap<Kind, GroupIndex>,
    /// The call of the event at hand, if it differs.
    pub(super) latest: Option<(Kind, Example)>,
    pub replayed: u64,
    pub differing: Differing,
    /// Those of `differing` that the policy in force would judge the same.
    pub already_in_force: u64,
    pub not_replayed: NotReplayed,
}

impl Report {
    /// At most 1,000, the most urgent first.
    pub fn groups(&self) -> Vec<&Group> {
        let mut groups = Vec::from_iter(&self.groups);
        groups.sort_by_key(|group| (group.kind.already_in_force, group.kind.direction, Reverse(group.count)));
        groups
    }

    /// Gives the group that the call has joined.
    pub(super) fn add(&mut self, difference: &Difference<'_>) -> Option<GroupIndex> {
        self.differing.total += 1;
        self.already_in_force += u64::from(difference.is_so_already);
        *match difference.direction {
            Direction::Looser => &mut self.differing.looser,
            Direction::Stricter => &mut self.differing.stricter,
            Direction::OtherApprovers => &mut self.differing.other_approvers,
        } += 1;
        let (kind, example) = &*self.latest.insert((difference.kind(), difference.example()));
        let (at, next) = (example.at, self.groups.len());
        let index = match self.indexes.get(kind) {
            Some(index) => *index,
            None if next == KEPT_GROUPS => return None,
            None => {
                self.indexes.insert(kind.clone(), next);
                self.groups.push(Group {
                    kind: kind.clone(),
                    count: 0,
                    rejected: 0,
                    last_at: at,
                    examples: Vec::new(),
                });
                next
            }
        };
        let group = &mut self.groups[index];
        (group.count, group.last_at) = (group.count + 1, at);
        if group.examples.len() < EXAMPLES {
            group.examples.push(example.clone());
        }
        Some(index)
    }

    pub(super) fn count_rejection(&mut self, group: GroupIndex) {
        self.groups[group].rejected += 1;
    }
}

impl Kind {
    /// As "allowed → denied, by the rule …". `approvers` says who decides.
    pub fn in_words(&self, approvers: &dyn Fn(&[Quorum]) -> String) -> String {
        let words = |outcome, quorums: &[Quorum]| match outcome {
            PolicyOutcome::Allow => "allowed".to_owned(),
            PolicyOutcome::Approval if quorums.is_empty() => "approved".to_owned(),
            PolicyOutcome::Approval => format!("paused for {}", approvers(quorums)),
            PolicyOutcome::LimitExceeded => "refused at a limit".to_owned(),
            PolicyOutcome::NoRule => "refused for lack of a rule".to_owned(),
            PolicyOutcome::Deny => "denied".to_owned(),
        };
        let why = match self.rules.as_slice() {
            [] if self.would_be == PolicyOutcome::Allow => ", as the agent is observed".to_owned(),
            [] => String::new(),
            rules => format!(", by {}", rules.join(" and ")),
        };
        let already = if self.already_in_force { " (already so under the policy in force)" } else { "" };
        format!(
            "{} → {}{why}{already}",
            words(self.was, &self.was_approvers),
            words(self.would_be, &self.would_be_approvers)
        )
    }
}

impl Difference<'_> {
    fn kind(&self) -> Kind {
        let is_paused = self.verdict.outcome == PolicyOutcome::Approval;
        Kind {
            already_in_force: self.is_so_already,
            direction: self.direction,
            agent_id: self.was.agent,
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
            detail: self.verdict.in_words(self.call, self.currency),
        }
    }
}

impl NotReplayed {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.text_missing + self.amount_missing + self.aggregated
    }
}

impl fmt::Display for Differing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.looser, "looser"),
            (self.stricter, "stricter"),
            (self.other_approvers, "with other approvers"),
        ];
        formatter.write_str(&above_zero(&parts))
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

fn above_zero(counts: &[(u64, &str)]) -> String {
    let parts =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}"));
    Vec::from_iter(parts).join(", ")
}
