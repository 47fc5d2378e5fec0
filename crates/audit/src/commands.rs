//! Gathers events into whole commands, and checks the order of their times.

use govledger_laws::{Entry, RULES_VERSION};
use govledger_model::{Event, Fact, Timestamp};

use crate::{Check, Finding};

/// A command is held in memory until it ends. The longest ones have an event for each model and token.
const MAX_COMMAND_EVENTS: usize = 500_000;

#[derive(Default)]
pub(crate) struct Commands {
    open: Vec<Entry>,
    last_at: Timestamp,
}

impl Commands {
    /// Takes the next event, and if that ends a command, passes the command on.
    pub(crate) fn push(
        &mut self,
        entry: Entry,
        judge: impl FnOnce(&[Entry]) -> Result<(), Finding>,
    ) -> Result<(), Finding> {
        check_founding_and_version(&entry.event)?;
        self.check_time(&entry.event)?;
        self.check_belonging(&entry.event)?;
        let is_last = entry.event.end;
        self.open.push(entry);
        if is_last {
            judge(&self.open)?;
            self.open.clear();
        }
        Ok(())
    }

    pub(crate) fn finish(&self) -> Result<(), Finding> {
        match self.open.last() {
            Some(last) => {
                Err(Check::Command.broken_at(last.event.seq, "the log ends in the middle of a command"))
            }
            None => Ok(()),
        }
    }

    fn check_time(&mut self, event: &Event) -> Result<(), Finding> {
        let before = std::mem::replace(&mut self.last_at, event.at);
        if let Fact::LogClockReset(reset) = &event.fact {
            if reset.previous_at != before {
                return Err(
                    Check::Time.broken_at(event.seq, format_args!("the time before the reset was {before}"))
                );
            }
        } else if event.at < before {
            return Err(Check::Time
                .broken_at(event.seq, format_args!("time goes back from {before} to {}", event.at)));
        }
        Ok(())
    }

    fn check_belonging(&self, event: &Event) -> Result<(), Finding> {
        let Some(Entry { event: first, .. }) = self.open.first() else { return Ok(()) };
        if (first.correlation_id, first.actor, first.at) != (event.correlation_id, event.actor, event.at) {
            return Err(
                Check::Command.broken_at(event.seq, "another command begins before the last one has ended")
            );
        }
        if self.open.len() >= MAX_COMMAND_EVENTS {
            let detail = format!("a command has more than {MAX_COMMAND_EVENTS} events");
            return Err(Check::Command.cannot_verify(detail).at(event.seq));
        }
        Ok(())
    }
}

/// A log begins with its founding, and follows only versions of the rules that the laws know.
fn check_founding_and_version(event: &Event) -> Result<(), Finding> {
    let unknown = |version| {
        let detail = format!("rules version {version} is unknown to this version of govledger");
        Err(Check::Version.cannot_verify(detail).at(event.seq))
    };
    match (&event.fact, event.seq) {
        (Fact::CompanyCreate(created), 1) if !(1..=RULES_VERSION).contains(&created.rules_version) => {
            unknown(created.rules_version)
        }
        (Fact::LogUpgrade(upgraded), 2..) if upgraded.rules_version > RULES_VERSION => {
            unknown(upgraded.rules_version)
        }
        (Fact::CompanyCreate(_), 1) => Ok(()),
        (Fact::CompanyCreate(_), seq) | (_, seq @ 1) => {
            Err(Check::Format.broken_at(seq, "`company.create` is the first event of a log, and no other"))
        }
        _ => Ok(()),
    }
}
