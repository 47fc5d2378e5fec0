//! What an event is found by. The terms and their hashes are part of the schema.

use govledger_model::{Action, Decision, Event, Fact};
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(super) const TERM_BYTES: usize = 6;
pub(super) const SEQ_BYTES: usize = 5;
const MOST_TERMS: usize = 10;

/// A value that events have.
#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    Id(Uuid),
    Correlation(Uuid),
    Actor(Uuid),
    Action(&'a str),
    Decision(&'a str),
    Family(&'a str),
    /// The subject of an event that [changes it](is_change).
    Changed(Uuid),
    /// The subject of any other.
    Named(Uuid),
    /// The run of an authorized call.
    Run(Uuid),
    /// Its `action_type`.
    Tool(&'a str),
    /// Its class.
    Class(&'a str),
}

impl Term<'_> {
    /// Its 48 bits. Two terms can have the same.
    pub(super) fn hash(&self) -> u64 {
        let (seed, bytes): (u64, &[u8]) = match self {
            Self::Id(id) => (1, id.as_bytes()),
            Self::Correlation(id) => (2, id.as_bytes()),
            Self::Actor(id) => (3, id.as_bytes()),
            Self::Action(word) => (4, word.as_bytes()),
            Self::Decision(word) => (5, word.as_bytes()),
            Self::Family(word) => (6, word.as_bytes()),
            Self::Changed(id) => (7, id.as_bytes()),
            Self::Named(id) => (8, id.as_bytes()),
            Self::Run(id) => (9, id.as_bytes()),
            Self::Tool(word) => (10, word.as_bytes()),
            Self::Class(word) => (11, word.as_bytes()),
        };
        // Seeds that differ in few bits would let a short value of one kind collide with its neighbour of another.
        xxh3_64_with_seed(bytes, seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> (64 - 8 * TERM_BYTES)
    }
}

/// Whether an event changes its subject. A task or run can have any number of those that do not.
pub(crate) fn is_change(event: &Event) -> bool {
    event.decision() == Decision::Allow
        && !matches!(event.action(), Action::RunEvent | Action::SpendRecord | Action::ReviewDeliver)
}

/// That the event at `seq` has a term. Entries are sorted by term, and then by sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    /// The term's hash.
    pub term: u64,
    /// The event.
    pub seq: u64,
}

/// All that one event is found by. No hash of the log covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventIndex {
    /// Its time, in microseconds.
    pub at: i64,
    hashes: [u64; MOST_TERMS],
    count: usize,
}

impl EventIndex {
    /// What an event should be found by.
    pub fn of(event: &Event) -> Self {
        let call = if let Fact::ToolCall(call) = &event.fact { Some(call) } else { None };
        Self::new(
            event.at.micros(),
            [
                Some(Term::Id(event.id.0)),
                Some(Term::Correlation(event.correlation_id.0)),
                event.actor.id.map(|actor| Term::Actor(actor.0)),
                Some(Term::Action(event.action().as_str())),
                Some(Term::Decision(event.decision().as_str())),
                Some(Term::Family(event.family().as_str())),
                event.subject.map(if is_change(event) { Term::Changed } else { Term::Named }),
                call.map(|call| Term::Run(call.run_id.0)),
                call.map(|call| Term::Tool(&call.action_type)),
                call.and_then(|call| call.class).map(|class| Term::Class(class.as_str())),
            ],
        )
    }

    pub(crate) fn new<const N: usize>(at: i64, terms: [Option<Term<'_>>; N]) -> Self {
        const { assert!(N <= MOST_TERMS) };
        let mut index = Self { at, hashes: [0; MOST_TERMS], count: 0 };
        for hash in terms.iter().flatten().map(Term::hash) {
            if !index.hashes().contains(&hash) {
                index.hashes[index.count] = hash;
                index.count += 1;
            }
        }
        index
    }

    /// Its entries, if it is that of the event at `seq`.
    pub fn entries(&self, seq: u64) -> impl Iterator<Item = Entry> {
        self.hashes().iter().map(move |&term| Entry { term, seq })
    }

    pub(super) fn hashes(&self) -> &[u64] {
        &self.hashes[..self.count]
    }
}
