//! What was lawful, and still deserves a question.

use govledger_audit::{Finding, Period, PeriodKind, Report};
use govledger_describe::{
    handle,
    markup::exact,
    quantities::{count, date, duration, listed},
};
use govledger_model::ApprovalStatus;
use maud::{Markup, html};

use super::{
    Page,
    tally::{Events, Notable},
};

/// A person's habit shows after so many decisions.
const HABIT_DECISIONS: usize = 10;
/// Nobody reads a request in less.
const HASTY_SECONDS: u64 = 10;
/// So many events of a finding are quoted under it, so that a printed page has them too.
const QUOTED_EVENTS: usize = 3;

/// How much a finding matters, as the class of its colour.
const GRAVE: &str = "bad";
const NOTABLE: &str = "warn";
const MINOR: &str = "plain";

struct Concern {
    tone: &'static str,
    title: String,
    advice: String,
    events: Events,
    command: String,
}

impl Page<'_> {
    pub(super) fn findings(&self, audit: &Report) -> Result<Markup, Finding> {
        let notable = self.tally.notable.iter().map(|(kind, events)| self.notable(*kind, events));
        let mut concerns =
            Vec::from_iter(notable.chain(self.custody()).chain(self.habits()).chain(self.gaps()));
        concerns.sort_by_key(|it| [GRAVE, NOTABLE, MINOR].iter().position(|tone| *tone == it.tone));
        Ok(html! {
            h2 #findings { "Findings" }
            p { (if concerns.is_empty() { "There are none." } else { "None of these broke a rule. Each deserves a question." }) }
            ul.findings {
                @for Concern { tone, title, advice, events, command } in concerns {
                    li.(tone) {
                        b { (self.listings.link(exact(&title), &title, &events, command)) } " " (exact(&advice))
                        @if events.event_count <= QUOTED_EVENTS as u64 {
                            @for seq in &events.first {
                                p.quiet { (date(self.history.entry(*seq)?.event.at)) ", event " (seq) ": " (exact(&self.history.sentence(*seq)?)) }
                            }
                        }
                    }
                }
                @if audit.decided_on_secret_count > 0 {
                    li.(MINOR) {
                        b { "In the whole log, " (count(audit.decided_on_secret_count as usize, "call")) " turned on a secret. " }
                        "The log holds it masked, so the audit could not judge that part."
                    }
                }
            }
        })
    }

    #[rustfmt::skip]
    fn notable(&self, kind: Notable, events: &Events) -> Concern {
        let (tone, what, advice, action) = match kind {
            Notable::Resume => (GRAVE, "A history was given up after a loss", "Its events are gone. Ask for the record of the incident.", "log.resume"),
            Notable::Accept => (GRAVE, "The operator accepted a database that nothing vouched for", "Events before it may be lost.", "log.accept"),
            Notable::Recovery => (GRAVE, "The operator recovered an owner", "No owner had to agree. Ask who asked for it.", "owner.recover"),
            Notable::Rotation => (NOTABLE, "The master key was replaced", "The log goes on under a new key. Ask why, and get that key from the company.", "log.rotate"),
            Notable::ClockReset => (NOTABLE, "The log's clock was set back", "Times before it were ahead of the true ones.", "log.clock_reset"),
            Notable::Erasure => (NOTABLE, "Text was erased", "The events remain, without their names, reasons or arguments.", "erasure.create"),
            Notable::EmergencyStop => (NOTABLE, "All agents were stopped", "Ask what was learnt.", "agent.flag_all"),
            Notable::StepUpOff => (NOTABLE, "Step-up was off", "A stolen token alone could then approve and change rights.", "settings.update"),
            Notable::Overrun => (NOTABLE, "An agent reported a cost beyond its budget", "Ask whether it was spent.", "action.settle"),
            Notable::Observed => (MINOR, "A call ran that no rule permits", "Its agent was being observed, and not held to the policy.", "tool.call"),
            Notable::Correction => (MINOR, "An owner corrected what a call cost", "Hold it against the invoice.", "action.correct"),
        };
        let title = match events.figure {
            1 => format!("{what}."),
            times => format!("{what}, {}.", count(times as usize, "time")),
        };
        // Step-up may have been off since before the report's time.
        let command = if kind == Notable::StepUpOff { "govledger replay DIR --view settings --at SEQ".to_owned() } else { self.receipts_command(action) };
        Concern { tone, title, advice: advice.to_owned(), events: events.clone(), command }
    }

    /// Agents that had nobody to answer for them, and those that are still suspended.
    fn custody(&self) -> impl Iterator<Item = Concern> {
        let concern = |tone, periods: Vec<&Period>, title: &dyn Fn(String) -> String| {
            let longest = duration(periods.iter().map(|it| it.seconds(self.until)).max()?);
            let mut agents = Vec::from_iter(periods.iter().filter_map(|it| it.agent_id));
            agents.sort_unstable();
            agents.dedup();
            let lasted =
                if periods.iter().any(|it| it.ended.is_none()) { "had by then lasted" } else { "lasted" };
            let up_to = if periods.len() > 1 { "up to " } else { "" };
            Some(Concern {
                tone,
                title: title(listed(agents.into_iter().map(|id| self.label(id)))),
                advice: format!("That {lasted} {up_to}{longest}."),
                events: periods
                    .iter()
                    .flat_map(|it| [Some(it.began), it.ended])
                    .flatten()
                    .map(|(seq, _)| seq)
                    .collect(),
                command: "govledger replay DIR --from 0".to_owned(),
            })
        };
        let those = |passes: fn(&Period) -> bool| Vec::from_iter(self.periods().filter(|it| passes(it)));
        let concerns = [
            concern(GRAVE, those(|it| it.kind == PeriodKind::OversightVacant), &|_| {
                "The company had no owner.".to_owned()
            }),
            concern(GRAVE, those(|it| it.kind == PeriodKind::Unattended && it.ended.is_none()), &|who| {
                format!("Unattended: at the end of this time, nobody answered for {who}.")
            }),
            concern(NOTABLE, those(|it| it.kind == PeriodKind::Unattended && it.ended.is_some()), &|who| {
                format!("Unattended: for a time, nobody answered for {who}.")
            }),
            concern(
                MINOR,
                those(|it| {
                    matches!(it.kind, PeriodKind::Flagged | PeriodKind::EmergencyStop) && it.ended.is_none()
                }),
                &|who| format!("Flagged at the end of this time: {who}."),
            ),
        ];
        concerns.into_iter().flatten()
    }

    /// People who approve everything, or too fast to have read it.
    fn habits(&self) -> impl Iterator<Item = Concern> {
        let approvers = self.company.approvers(|at| self.scope.covers(at)).into_iter();
        approvers.filter(|it| it.approved.len() >= HABIT_DECISIONS).filter_map(|person| {
            let (name, median) = (self.label(person.id), duration(person.median_seconds));
            let title = match (person.rejected.is_empty(), person.median_seconds < HASTY_SECONDS) {
                (true, true) => format!("{name} never refuses, and decides within seconds."),
                (true, false) => format!("{name} never refuses."),
                (false, true) => format!("{name} decides within seconds."),
                (false, false) => return None,
            };
            let (approved, rejected) = (count(person.approved.len(), "approval"), count(person.rejected.len(), "rejection"));
            Some(Concern {
                tone: NOTABLE,
                title,
                advice: format!("{approved} and {rejected}, with a median time of {median}. Ask whether the requests are read."),
                command: self.command(&format!("--approver {} --outcome approved --details", handle(person.id))),
                events: person.approved.into_iter().collect(),
            })
        })
    }

    fn gaps(&self) -> Option<Concern> {
        let events =
            self.requests(|request, status| status == ApprovalStatus::Expired && !request.is_answered());
        (events.figure > 0).then(|| Concern {
            tone: MINOR,
            title: format!("{} expired unanswered.", count(events.figure as usize, "request")),
            advice: "Ask whether approvers hear of them.".to_owned(),
            command: "govledger replay DIR --view approvals".to_owned(),
            events,
        })
    }
}
