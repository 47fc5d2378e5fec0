//! What became of the commands, so that it shows if a kind of them is starved.

use std::{collections::BTreeMap, fmt};

use govledger_model::{Action, Cause, Command, Decision, Event, Fact, Problem, Quorum};
use serde_json::Value;

use super::generator::Move;

/// Whether a fact is of one case.
type Case = (&'static str, fn(&Fact) -> bool);

/// What the count of an action does not show.
const CASES: &[Case] = &[
    ("a call decided on a secret", |it| matches!(it, Fact::ToolCall(call) if call.decided_on_secret)),
    ("another currency", |it| matches!(it, Fact::SettingsUpdate(new) if &*new.settings.currency != "USD")),
    ("an overrun", |it| matches!(it, Fact::ActionSettle(settled) if settled.overrun.is_some())),
    (
        "a corrected overrun",
        |it| matches!(it, Fact::ActionCorrect(corrected) if corrected.cleared_overrun.is_some()),
    ),
    ("a model created in a stop", |it| matches!(it, Fact::AgentCreate(created) if created.flag_id.is_some())),
    ("a further reason for a flag", |it| matches!(it, Fact::AgentFlag(flagged) if flagged.no_change)),
    ("a revoked copy", |it| matches!(it, Fact::TokenRevoke(end) if end.cause == Some(Cause::Revocation))),
    ("a demoted minter", |it| matches!(it, Fact::TokenRevoke(end) if end.cause == Some(Cause::Demotion))),
    (
        "a leaver's authenticator for another",
        |it| matches!(it, Fact::TotpReset(end) if end.cause == Some(Cause::Departure)),
    ),
    ("minted tokens kept", |it| matches!(it, Fact::AgentDeprovision(left) if left.keep_minted)),
    ("a return", |it| matches!(it, Fact::TransferCancel(end) if end.cause == Some(Cause::Return))),
    ("a call that a limit counts", |it| matches!(it, Fact::ToolCall(call) if !call.counted_by.is_empty())),
    ("an amount from the arguments", |it| matches!(it, Fact::ToolCall(call) if call.amount_from_arguments)),
    ("a call that several rules allow", |it| matches!(it, Fact::ToolCall(call) if call.rule_ids.len() > 1)),
    ("a call under an approval", |it| matches!(it, Fact::ToolCall(call) if call.approval_id.is_some())),
    (
        "a call under a standing one",
        |it| matches!(it, Fact::ToolCall(call) if call.standing_approval_id.is_some()),
    ),
    (
        "named approvers",
        |it| matches!(it, Fact::ApprovalRequest(asked) if asked.approvers.iter().any(Quorum::names_people)),
    ),
    ("a signed approval", |it| matches!(it, Fact::ApprovalDecide(decided) if decided.signature.is_some())),
    ("a signed lift", |it| matches!(it, Fact::AgentLift(lifted) if lifted.signature.is_some())),
    ("a pending key", |it| matches!(it, Fact::KeyAdd(added) if added.pending)),
    ("a used invitation", |it| matches!(it, Fact::TokenRevoke(end) if end.cause == Some(Cause::Enrolment))),
    ("a partial approval", |it| matches!(it, Fact::ApprovalDecide(decided) if decided.partial)),
    (
        "free arguments",
        |it| matches!(it, Fact::StandingApprovalCreate(made) if !made.free_arguments.is_empty()),
    ),
    (
        "an outdated approval",
        |it| matches!(it, Fact::ApprovalExpire(end) if end.cause == Some(Cause::PolicyChanged)),
    ),
    (
        "an outdated standing one",
        |it| matches!(it, Fact::StandingApprovalExpire(end) if end.cause == Some(Cause::PolicyChanged)),
    ),
];

/// The commands that share their action with another.
const COMMANDS: [&str; 4] = ["AddRule", "SetRule", "RemoveRule", "SetUpAgent"];
const KEPT_CURRENCY: &str = "a currency kept by amounts";
const REFUSALS: [&str; 9] = [
    "signature_required",
    "signature_invalid",
    "policy_denied",
    "no_mutation_policy",
    "limit_exceeded",
    "approval_rejected",
    "self_approval",
    "token_from_admin",
    "token_expired",
];

#[derive(Default)]
pub(super) struct Tally {
    /// Allowed, refused, and neither: a dry run that passed, or a command that the ledger could not take.
    commands: BTreeMap<Action, [u64; 3]>,
    /// The allowed events, which include cascades and timers.
    events: BTreeMap<Action, u64>,
    refusals: BTreeMap<String, u64>,
    cases: BTreeMap<&'static str, u64>,
    mishaps: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub(super) fn count(&mut self, sent: &Move, answer: &Result<Value, Problem>) {
        let column = match answer {
            Ok(_) if !sent.submission.dry_run => 0,
            Err(problem) if problem.status < 500 => 1,
            _ => 2,
        };
        self.commands.entry(sent.submission.command.action()).or_default()[column] += 1;
        let sharing = match sent.submission.command {
            Command::AddRule(_) => Some(COMMANDS[0]),
            Command::SetRule(..) => Some(COMMANDS[1]),
            Command::RemoveRule(_) => Some(COMMANDS[2]),
            Command::SetUpAgent(_) => Some(COMMANDS[3]),
            _ => None,
        };
        if let Some(command) = sharing.filter(|_| column == 0) {
            *self.cases.entry(command).or_default() += 1;
        }
        if let Err(problem) = answer {
            if matches!(sent.submission.command, Command::UpdateSettings(_)) && problem.code == "conflict" {
                *self.cases.entry(KEPT_CURRENCY).or_default() += 1;
            }
            let reason = problem.reason.clone().filter(|_| problem.status != 409);
            *self.refusals.entry(reason.unwrap_or(problem.code.clone())).or_default() += 1;
        }
    }

    pub(super) fn count_events(&mut self, events: &[Event]) {
        for event in events
            .iter()
            .filter(|it| it.decision() == Decision::Allow || it.action() == Action::RefusalAggregate)
        {
            *self.events.entry(event.action()).or_default() += 1;
            for (case, _) in CASES.iter().filter(|(_, holds)| holds(&event.fact)) {
                *self.cases.entry(case).or_default() += 1;
            }
        }
    }

    pub(super) fn count_mishap(&mut self, what: &'static str) {
        *self.mishaps.entry(what).or_default() += 1;
    }

    /// The actions that were never recorded, or were commands and never refused.
    pub(super) fn starved(&self) -> Vec<Action> {
        let is_fed = |action: &Action| {
            self.events.contains_key(action) && self.commands.get(action).is_none_or(|counts| counts[1] > 0)
        };
        Action::ALL.iter().copied().filter(|action| !is_fed(action)).collect()
    }

    /// The cases, commands and refusals that never came about.
    pub(super) fn unseen(&self) -> Vec<&'static str> {
        let all = CASES.iter().map(|(case, _)| *case).chain(COMMANDS).chain(REFUSALS).chain([KEPT_CURRENCY]);
        all.filter(|it| !self.cases.contains_key(it) && !self.refusals.contains_key(*it)).collect()
    }

    pub(super) fn allowed_percent(&self, action: Action) -> u64 {
        let counts = self.commands[&action];
        100 * counts[0] / counts.iter().sum::<u64>()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "| Action | Allowed | Refused | Neither | Events |\n|---|--:|--:|--:|--:|")?;
        for action in Action::ALL {
            let counts = self.commands.get(action).map(|counts| counts.map(|count| count.to_string()));
            let events = self.events.get(action).unwrap_or(&0);
            writeln!(out, "| `{action}` | {} | {events} |", counts.unwrap_or_default().join(" | "))?;
        }
        let [allowed, refused, neither] =
            [0, 1, 2].map(|column| self.commands.values().map(|it| it[column]).sum::<u64>());
        writeln!(out, "| all | {allowed} | {refused} | {neither} | {} |", self.events.values().sum::<u64>())?;
        writeln!(out, "\nproblems: {:?}\ncases: {:?}\nmishaps: {:?}", self.refusals, self.cases, self.mishaps)
    }
}
