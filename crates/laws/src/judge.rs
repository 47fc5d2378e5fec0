//! Checks each command of a log against every law.

use std::collections::BTreeSet;

use govledger_model::{ApprovalId, Event, Fact, KeyId, Seq};

use crate::{
    Entry, Law,
    actions::profile,
    case::{Caller, Case},
    laws::{EVENT_LAWS, actor_had_authority, approval_binds, i1, policy_was_followed, within_delegation},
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

type TextLaw = (Law, fn(&Case<'_>) -> bool);

/// The laws that read what a call says, each with whether an erased, redacted or masked text could have mattered.
const TEXT_LAWS: [TextLaw; 3] = [
    (Law::WithinDelegation, within_delegation::misses_text),
    (Law::PolicyWasFollowed, policy_was_followed::misses_text),
    (Law::ApprovalBinds, approval_binds::misses_text),
];

/// Judges one company's log, a command at a time, from its `company.create` on.
#[derive(Default)]
pub struct Laws {
    state: State,
    /// For each of [`TEXT_LAWS`], the events at which it missed a text.
    missed_counts: [u64; TEXT_LAWS.len()],
    /// The approvals whose use, once or as a standing approval, could not be compared with them in full.
    uncompared: BTreeSet<ApprovalId>,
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
            for (count, (_, misses_text)) in self.missed_counts.iter_mut().zip(TEXT_LAWS) {
                *count += u64::from(misses_text(&case));
            }
            if let Fact::ToolCall(call) = &entry.event.fact
                && approval_binds::misses_text(&case)
            {
                let standing = self.state.approvals.standing_of(call).map(|it| it.terms.approval_id);
                self.uncompared.extend(call.approval_id.or(standing));
            }
            let made = case.profile.new_ids(&entry.event);
            actor_had_authority::claim_ids(&mut self.state.ids, &entry.event, made)
                .map_err(Breach::of(Law::ActorHadAuthority, &entry.event))?;
            self.state.learn(entry, &caller);
        }
        self.state.approvals.rejections.forget_until(first.at);
        // I1 may be false between the events of one command, so it is checked once they are all learned.
        match command.iter().rfind(|entry| profile(&entry.event.fact).could_break_i1) {
            Some(Entry { event, .. }) => i1::holds(&self.state, event.at).map_err(Breach::of(Law::I1, event)),
            None => Ok(()),
        }
    }

    /// Whether an erased, redacted or masked text hides if a call made under this approval was the approved one.
    pub fn could_not_compare(&self, approval: ApprovalId) -> bool {
        self.uncompared.contains(&approval)
    }

    /// Whether a key was ever more than pending.
    pub fn has_counted(&self, id: KeyId) -> bool {
        let keys = &self.state.keys;
        keys.live.get(&id).or(keys.ended.get(&id)).is_some_and(|key| !key.is_pending)
    }

    /// How many tool calls, allowed or paused, each law had to judge without a text that could have mattered.
    pub fn missed_text_counts(&self) -> impl Iterator<Item = (Law, u64)> {
        TEXT_LAWS.map(|(law, _)| law).into_iter().zip(self.missed_counts).filter(|(_, count)| *count > 0)
    }
}
