//! Counts the events of a report's time, in memory that does not grow with the number of calls.

use std::collections::{BTreeMap, HashMap, VecDeque};

use govledger_describe::is_change;
use govledger_model::{
    Action, CompanyCreated, Currency, Decision, Event, EventOutcome, Fact, Period, PrincipalId, Seq,
    SettingsUpdated, Timestamp,
};

/// So many events of a figure are kept.
pub(super) const SAMPLE_EVENTS: usize = 50;
/// So many changes are listed.
const LISTED_CHANGES: usize = 300;
/// So many tools are counted apart. An agent can name a new one in each call.
const TOOLS: usize = 10_000;

/// A figure, with the first of the events behind it.
#[derive(Clone, Default)]
pub(super) struct Events {
    /// More than `event_count` if one event counts many refusals.
    pub(super) figure: u64,
    pub(super) event_count: u64,
    pub(super) first: Vec<Seq>,
}

impl Events {
    fn add(&mut self, seq: Seq, weight: u64) {
        self.figure = self.figure.saturating_add(weight);
        if self.first.last() != Some(&seq) {
            self.event_count += 1;
            self.first.extend((self.first.len() < SAMPLE_EVENTS).then_some(seq));
        }
    }

    /// Adds the events of a later time.
    pub(super) fn append(&mut self, later: &Self) {
        (self.figure, self.event_count) =
            (self.figure.saturating_add(later.figure), self.event_count + later.event_count);
        self.first.extend(later.first.iter().take(SAMPLE_EVENTS - self.first.len()));
    }
}

impl FromIterator<Seq> for Events {
    fn from_iter<I: IntoIterator<Item = Seq>>(sequences: I) -> Self {
        let (mut sorted, mut events) = (Vec::from_iter(sequences), Self::default());
        sorted.sort_unstable();
        sorted.into_iter().for_each(|seq| events.add(seq, 1));
        events
    }
}

/// The outcomes that the ledger gives a call, in the order of a [`Calls`].
pub(super) const OUTCOMES: [EventOutcome; 3] =
    [EventOutcome::Allowed, EventOutcome::Paused, EventOutcome::Refused];

/// Calls, by their outcome.
pub(super) type Calls = [Events; 3];

fn index_of(outcome: EventOutcome) -> usize {
    OUTCOMES.iter().position(|it| *it == outcome).unwrap_or_default()
}

pub(super) fn total(calls: &Calls) -> u64 {
    calls.iter().fold(0, |sum, it| sum.saturating_add(it.figure))
}

/// What an agent's calls cost.
#[derive(Default)]
pub(super) struct Spending {
    /// The allowed calls with an amount. The figure is its sum.
    pub(super) asked: Events,
    /// The settlements and corrections that changed an amount, and by how much in all.
    pub(super) changes: Events,
    pub(super) change: i128,
}

/// What is lawful, and what a reader should hear of all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Notable {
    Resume,
    Accept,
    Recovery,
    Rotation,
    ClockReset,
    Erasure,
    EmergencyStop,
    StepUpOff,
    Overrun,
    Observed,
    Correction,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) event_count: u64,
    pub(super) calls: Calls,
    pub(super) by_agent: HashMap<PrincipalId, Calls>,
    pub(super) amounts: HashMap<PrincipalId, BTreeMap<Currency, Spending>>,
    /// Under the start of the day.
    pub(super) by_day: BTreeMap<Timestamp, Calls>,
    pub(super) by_tool: HashMap<String, Calls>,
    pub(super) refused_commands: Events,
    pub(super) notable: BTreeMap<Notable, Events>,
    pub(super) change_count: u64,
    /// The latest ones.
    pub(super) changes: VecDeque<Seq>,
    /// What was done to tokens and authenticators, which would bury the other changes.
    pub(super) credentials: Events,
    currency: Currency,
    /// The event since which step-up is off, and the last such event that is among the findings.
    step_up_off_since: Option<Seq>,
    step_up_noted: Seq,
}

impl Tally {
    /// Takes each event of the log, and counts it if it is of the report's time.
    pub(super) fn observe(&mut self, event: &Event, is_counted: bool) {
        if let Fact::CompanyCreate(CompanyCreated { settings, .. })
        | Fact::SettingsUpdate(SettingsUpdated { settings, .. }) = &event.fact
        {
            self.currency = settings.currency.clone();
            self.step_up_off_since =
                self.step_up_off_since.or(Some(event.seq)).filter(|_| !settings.step_up_required);
        }
        if !is_counted {
            return;
        }
        if let Some(seq) =
            self.step_up_off_since.filter(|seq| std::mem::replace(&mut self.step_up_noted, *seq) != *seq)
        {
            self.notable.entry(Notable::StepUpOff).or_default().add(seq, 1);
        }
        self.event_count += 1;
        let outcome = index_of(event.outcome());
        let counts = event.refusal_counts();
        if let Fact::ToolCall(call) = &event.fact {
            self.count_call(event, event.actor.id, Some(&call.action_type), outcome, 1);
            if let (Some(agent), Some(amount)) = (event.actor.id, call.amount) {
                self.spending(agent).asked.add(event.seq, amount);
            }
        } else if let Fact::ActionSettle(it) | Fact::ActionCorrect(it) = &event.fact {
            let change = i128::from(it.amount.unwrap_or(0)) - i128::from(it.reserved.unwrap_or(0));
            if change != 0 {
                let spending = self.spending(it.agent_id);
                spending.changes.add(event.seq, 1);
                spending.change += change;
            }
        } else if let Fact::Refused(Action::ToolCall, refused) = &event.fact {
            self.count_call(event, event.actor.id, refused.action_type.as_ref(), outcome, 1);
        } else if event.decision() == Decision::Deny && counts.is_empty() {
            self.refused_commands.add(event.seq, 1);
        }
        for counted in counts {
            if counted.action == Action::ToolCall {
                let (agent, action) = (counted.principal_id, counted.action_type.as_ref());
                self.count_call(event, agent, action, index_of(counted.outcome()), counted.count);
            } else {
                self.refused_commands.add(event.seq, counted.count);
            }
        }
        if let Some(kind) = notable(&event.fact) {
            self.notable.entry(kind).or_default().add(event.seq, 1);
        }
        if is_change(event) {
            self.count_change(event);
        }
    }

    fn spending(&mut self, agent: PrincipalId) -> &mut Spending {
        self.amounts.entry(agent).or_default().entry(self.currency.clone()).or_default()
    }

    fn count_change(&mut self, event: &Event) {
        use Action::{
            AgentCustodyLapse, AgentFlag, AgentLift, TokenExpire, TokenIssue, TokenRevoke, TotpEnrol,
            TotpReset,
        };
        if [TokenIssue, TokenRevoke, TokenExpire, TotpEnrol, TotpReset].contains(&event.action()) {
            self.credentials.add(event.seq, 1);
        // Suspensions have their own section.
        } else if ![AgentFlag, AgentLift, AgentCustodyLapse].contains(&event.action()) {
            self.change_count += 1;
            self.changes.push_back(event.seq);
            self.changes.drain(..self.changes.len().saturating_sub(LISTED_CHANGES));
        }
    }

    fn count_call(
        &mut self,
        event: &Event,
        agent: Option<PrincipalId>,
        action: Option<&String>,
        outcome: usize,
        weight: u64,
    ) {
        if let Some(action) =
            action.filter(|it| self.by_tool.len() < TOOLS && !self.by_tool.contains_key(*it))
        {
            self.by_tool.insert(action.clone(), Calls::default());
        }
        let tallies = [
            Some(&mut self.calls),
            Some(self.by_day.entry(event.at.period(Period::Day).start).or_default()),
            agent.map(|agent| self.by_agent.entry(agent).or_default()),
            action.and_then(|action| self.by_tool.get_mut(action)),
        ];
        tallies.into_iter().flatten().for_each(|calls| calls[outcome].add(event.seq, weight));
    }
}

#[expect(clippy::wildcard_enum_match_arm, reason = "every change is listed in any case")]
fn notable(fact: &Fact) -> Option<Notable> {
    Some(match fact {
        Fact::LogResume(_) => Notable::Resume,
        Fact::LogRotate(_) => Notable::Rotation,
        Fact::LogAccept(_) => Notable::Accept,
        Fact::OwnerRecover(_) => Notable::Recovery,
        Fact::LogClockReset(_) => Notable::ClockReset,
        Fact::ErasureCreate(_) => Notable::Erasure,
        Fact::AgentFlagAll(it) if !it.no_change => Notable::EmergencyStop,
        Fact::ActionSettle(it) if it.overrun > Some(0) => Notable::Overrun,
        Fact::ToolCall(it) if it.would_deny => Notable::Observed,
        Fact::ActionCorrect(_) => Notable::Correction,
        _ => return None,
    })
}
