//! How much of a company's memory each principal has caused to be held.
//!
//! Delegations, principals, grants and channels stay for good, also when they have ended, and a task while it is open.

use govledger_model::{Event, Fact, PrincipalId, TaskId};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::State;

/// About what one such thing takes, with its places in the indexes.
const THING_BYTES: u64 = 600;
/// What a pattern takes beside its text.
const PATTERN_BYTES: u64 = 48;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprints(OrdMap<PrincipalId, u64>);

impl State {
    /// The bytes that a principal has caused to be held.
    pub fn footprint(&self, principal: PrincipalId) -> u64 {
        self.footprints.0.get(&principal).copied().unwrap_or_default()
    }
}

/// Counts an event that is about to be applied.
#[expect(clippy::wildcard_enum_match_arm, reason = "all else has a limit of its own, or is not held")]
pub(crate) fn count(state: &mut State, event: &Event) {
    let bytes = match &event.fact {
        fact if fact.is_no_change() => return,
        Fact::DelegationCreate(terms) => {
            let patterns = terms.scopes.iter().chain(terms.resources.iter().flatten());
            THING_BYTES + patterns.map(|pattern| PATTERN_BYTES + pattern.len() as u64).sum::<u64>()
        }
        Fact::AgentCreate(_) | Fact::GrantCreate(_) | Fact::ChannelCreate(_) => THING_BYTES,
        Fact::TaskCreate(task) | Fact::TaskUpdate(task) | Fact::TaskDispatch(task) => {
            let (was_open, is_open) =
                (state.tasks.contains_key(&event.subject_as::<TaskId>()), !task.state.is_terminal());
            if was_open != is_open {
                let held = state.footprints.0.entry(task.created_by).or_default();
                *held = if is_open { *held + THING_BYTES } else { held.saturating_sub(THING_BYTES) };
            }
            return;
        }
        _ => return,
    };
    if let Some(maker) = event.actor.id {
        *state.footprints.0.entry(maker).or_default() += bytes;
    }
}
