//! What recorded calls say about the policy. Each question reads a bounded part of the log, and says which.

use std::time::{Duration, Instant};

use govledger_model::{Action, Decision, Event, Fact, Name, PolicyRule, PrincipalId, Seq, Timestamp};
use govledger_policy_tools::{Backtest, Evidence, Needs, Recorded, Report};
use govledger_rules::{RuleEdit, Trial};
use govledger_store::{EventFilter, Parts};

use crate::Result;
use crate::integrity::hash_chain::{check_hash, check_text, parse_event};
use crate::read::Reading;
use crate::sync::aside;

/// A preview reads so many of the latest events.
const PREVIEWED_EVENTS: u64 = 20_000;
/// So many of an agent's latest calls are searched for those that had no rule.
const OBSERVED_CALLS: usize = 2_000;
/// Either stops once it has read so much, or has taken so long.
const MOST_BYTES: usize = 32 << 20;
const MOST_TIME: Duration = Duration::from_secs(10);

/// What an edit of a rule would lead to, and would have changed.
pub struct EditPreview {
    pub trial: Trial,
    pub report: Report,
    /// The time of the first event that was read, if earlier ones bear on the answer too.
    pub only_from: Option<Timestamp>,
    /// The time of the first event that was not read, if it stopped before the end.
    pub only_until: Option<Timestamp>,
}

/// The calls of an agent that went ahead only because it was observed, and that still have no rule.
pub struct ObservedCalls {
    pub suggestions: Vec<Suggestion>,
    /// The calls that cannot be judged anew, as their text is erased or masked.
    pub left_out: u64,
    /// The time of the oldest call that was read, if there are older ones.
    pub only_from: Option<Timestamp>,
    /// The time of the first call that was not read, if it stopped before the end.
    pub only_until: Option<Timestamp>,
}

/// A draft of a rule for the calls of one tool.
pub struct Suggestion {
    pub tool: Name,
    pub evidence: Evidence,
    pub rule: Option<PolicyRule>,
    pub remark: String,
}

impl Reading {
    /// Judges the calls since a time anew, as if a rule had been edited before them.
    pub async fn preview_edit(&self, edit: &RuleEdit, since: Timestamp) -> Result<EditPreview> {
        let (_turn, size, state) = (self.turn_to_read().await?, self.sequence(), self.state()?);
        let trial = aside(|| Ok::<_, crate::Error>(self.member()?.try_edit(edit)?))?;
        let (upgraded_at, currency) = (self.upgraded_at().await?, &state.settings().currency);
        let fresh = || {
            Backtest::new(
                trial.policy.clone(),
                Some(state.policy.clone()),
                since,
                upgraded_at,
                currency.clone(),
            )
            .reporting_reversals()
        };
        let mut backtest = fresh();
        let ranges = self.ranges_between(Some(backtest.begins_at()), None, size).await?;
        let wanted_after = ranges.first().map_or(size, |(after, _)| *after);
        let after = wanted_after.max(size.saturating_sub(PREVIEWED_EVENTS));
        let (mut first_at, mut is_cut, mut running) =
            (None, after > wanted_after, self.currency_at(after.max(1)).await?);
        let step = |event: &Event, text: Option<&[u8]>| {
            // Earlier amounts are of another currency.
            if let Fact::SettingsUpdate(updated) = &event.fact
                && running.replace(updated.settings.currency.clone()) != running
            {
                (backtest, first_at, is_cut) = (fresh(), None, true);
            }
            first_at.get_or_insert(event.at);
            backtest.step(event, text);
        };
        let only_until = self.walk(&Vec::from_iter(after + 1..=size), step).await?;
        let only_from = first_at.filter(|_| is_cut);
        Ok(EditPreview { trial, report: backtest.report, only_from, only_until })
    }

    /// The rules that an observed agent needs, as its latest calls show them.
    pub async fn observed_calls(&self, agent: PrincipalId) -> Result<ObservedCalls> {
        self.member()?;
        self.require_log_reader()?;
        let (_turn, policy) = (self.turn_to_read().await?, &self.state()?.policy);
        let filter =
            EventFilter { actor_id: Some(agent.0), descending: true, ..self.allowed(Action::ToolCall) };
        let lines = self.reader().find(self.company_id().0, &filter, OBSERVED_CALLS + 1).await?;
        let (is_cut, mut first_at, mut sequences) = (lines.len() > OBSERVED_CALLS, None, Vec::new());
        for line in lines.into_iter().take(OBSERVED_CALLS).rev() {
            let event = parse_event(line.seq, &line.body)?;
            first_at.get_or_insert(event.at);
            sequences
                .extend(matches!(event.fact, Fact::ToolCall(call) if call.would_deny).then_some(line.seq));
        }
        let mut needs = Needs::default();
        let note = |event: &Event, text: Option<&[u8]>| {
            Recorded::of(event, text).into_iter().for_each(|was| needs.add(was, event.at, policy));
        };
        let only_until = self.walk(&sequences, note).await?;
        let suggest = |(tool, evidence): (Name, Evidence)| {
            let (rule, remark) = evidence.draft(&tool, agent, &policy.rules);
            Suggestion { tool, evidence, rule, remark }
        };
        let suggestions = aside(|| needs.tools.into_iter().map(suggest).collect());
        Ok(ObservedCalls {
            suggestions,
            left_out: needs.left_out,
            only_from: first_at.filter(|_| is_cut),
            only_until,
        })
    }

    fn allowed(&self, action: Action) -> EventFilter {
        EventFilter {
            action: Some(action),
            decision: Some(Decision::Allow),
            through: self.sequence(),
            ..EventFilter::default()
        }
    }

    /// The first event of rules version 2.
    async fn upgraded_at(&self) -> Result<Seq> {
        if self.state()?.company.rules_version == 1 {
            return Ok(Seq::MAX);
        }
        let upgrades = self.reader().find(self.company_id().0, &self.allowed(Action::LogUpgrade), 1).await?;
        Ok(upgrades.first().map_or(0, |line| line.seq))
    }

    /// Passes on the events at these ascending sequences, each with its text unless that is erased. If a bound stops
    /// it, it gives the time of the first event that it left out.
    async fn walk(
        &self,
        mut unread: &[Seq],
        mut visit: impl FnMut(&Event, Option<&[u8]>),
    ) -> Result<Option<Timestamp>> {
        let (state, deadline, mut read_bytes) = (self.state()?, Instant::now() + MOST_TIME, 0);
        while !unread.is_empty() {
            let chunk = self.reader().chunk_among(self.company_id().0, &mut unread, Parts::All).await?;
            let stopped_at = aside(|| -> Result<_> {
                for line in chunk.unpack() {
                    check_hash(&line)?;
                    let event = parse_event(line.seq, &line.body)?;
                    if read_bytes > MOST_BYTES || deadline < Instant::now() {
                        return Ok(Some(event.at));
                    }
                    let text = line.text.as_deref().filter(|_| !state.is_erased(line.seq));
                    check_text(line.seq, event.text, text)?;
                    read_bytes += line.body.len() + text.map_or(0, <[u8]>::len);
                    visit(&event, text);
                }
                Ok(None)
            })?;
            if stopped_at.is_some() {
                return Ok(stopped_at);
            }
        }
        Ok(None)
    }
}
