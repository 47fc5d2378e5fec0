//! Counts of tool calls in ranges of the log. Events never change, so a count holds for good.

use std::collections::HashMap;
use std::ops::AddAssign;

use govledger_model::Seq;

/// A company keeps no more than so many.
const KEPT: usize = 4_096;

/// Tool calls, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// They were authorized.
    pub allowed: u64,
    /// They had to wait for a person.
    pub paused: u64,
    /// They were refused.
    pub refused: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.allowed += other.allowed;
        self.paused += other.paused;
        self.refused += other.refused;
    }
}

/// The log's epoch, since one that was resumed has other events at the same places, and `after < seq <= through`.
type Range = (u64, Seq, Seq);

#[derive(Default)]
pub(crate) struct Tallies(HashMap<Range, Tally>);

impl Tallies {
    pub(crate) fn get(&self, range: Range) -> Option<Tally> {
        self.0.get(&range).copied()
    }

    pub(crate) fn keep(&mut self, range: Range, tally: Tally) {
        if self.0.len() == KEPT {
            self.0.clear();
        }
        self.0.insert(range, tally);
    }
}
