//! Checks each command of a log against every law.

use govledger_model::{Event, Seq};

use crate::{
    Entry, Law, Resource,
    actions::profile,
    case::{Caller, Case},
    laws::{EVENT_LAWS, actor_had_authority, i1, policy_was_followed, within_delegation},
    state::State,
};

/// An event that breaks a law.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    pub law: Law,
    pub seq: Seq,
    /// How the event breaks the law. It quotes no text from the log.
    pub detail: String,
}

impl Breach {
    fn of(law: Law, event: &Event) -> impl FnOnce(&str) -> Self {
        move |cause| Self { law, seq: event.seq, detail: format!("`{}`: {cause}", event.action()) }
    }
}

/// Judges one company's log, a command at a time, from its `company.create` on.
#[derive(Default)]
pub struct Laws {
    state: State,
    /// Tool calls whose resource was unknown where a delegation had resource patterns to match.
    unknown_to_delegation_count: u64,
    /// Tool calls whose resource was unknown where the policy had resource patterns to match.
    unknown_to_policy_count: u64,
}

impl Laws {
    /// Judges all the events of the next command. After a breach the state is incomplete, so the verdict on
    /// any later command would mean nothing.
    pub fn judge(&mut self, command: &[Entry]) -> Result<(), Breach> {
        let [Entry { event: first, .. }, ..] = command else { return Ok(()) };
        let caller = Caller::at_start_of(first, &self.state);
        actor_had_authority::check_credential(&self.state, &caller, command)
            .map_err(Breach::of(Law::ActorHadAuthority, first))?;
        for (index, entry) in command.iter().enumerate() {
            let case = Case::new(&self.state, &caller, command, index);
            for (law, check) in EVENT_LAWS {
                check(&case).map_err(Breach::of(law, &entry.event))?;
            }
            if entry.resource == Resource::Unknown {
                self.unknown_to_delegation_count += u64::from(within_delegation::needs_resource(&case));
                self.unknown_to_policy_count += u64::from(policy_was_followed::needs_resource(&case));
            }
            self.state.learn(entry);
        }
        // I1 may be false between the events of one command, so it is checked once they are all learned.
        match command.iter().rfind(|entry| profile(&entry.event.fact).could_break_i1) {
            Some(Entry { event, .. }) => i1::holds(&self.state, event.at).map_err(Breach::of(Law::I1, event)),
            None => Ok(()),
        }
    }

    /// How many tool calls each law had to judge without their resource, where the resource mattered.
    pub fn unknown_resource_counts(&self) -> impl Iterator<Item = (Law, u64)> {
        [
            (Law::WithinDelegation, self.unknown_to_delegation_count),
            (Law::PolicyWasFollowed, self.unknown_to_policy_count),
        ]
        .into_iter()
        .filter(|(_, count)| *count > 0)
    }
}
