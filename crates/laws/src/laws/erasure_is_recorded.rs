//! `erasure_is_recorded`: text is missing only where an erasure says so.

use std::collections::BTreeSet;

use govledger_model::{Fact, Seq};

use crate::{Breach, Holds, Law, case::Case, require, version::Version};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let Fact::ErasureCreate(erased) = &case.event.fact else { return Ok(()) };
    require(
        erased.sequences.iter().all(|seq| *seq < case.event.seq),
        "it lists an event that had not happened",
    )?;
    // Its reason is all that says why text is missing.
    let lists_an_erasure = erased.sequences.iter().any(|seq| case.state.erasures.contains(seq));
    require(!lists_an_erasure || case.state.version == Version::One, "it erases the reason of an erasure")
}

/// The events whose text is missing, and which no erasure has listed so far.
#[derive(Default)]
pub struct MissingTexts(BTreeSet<Seq>);

impl MissingTexts {
    /// Notes that an event names a text record which is not there.
    pub fn insert(&mut self, seq: Seq) {
        self.0.insert(seq);
    }

    /// Accounts for the missing texts that an erasure lists, and returns how many those were. Call it in the
    /// order of the log, so that an erasure covers only events that came before it.
    pub fn mark_erased(&mut self, erased: &[Seq]) -> u64 {
        erased.iter().map(|seq| u64::from(self.0.remove(seq))).sum()
    }

    /// Checks, at the end of the log, that some erasure listed every missing text.
    pub fn finish(&self) -> Result<(), Breach> {
        let Some(&seq) = self.0.first() else { return Ok(()) };
        let detail = "its text is missing, and no erasure lists it".to_owned();
        Err(Breach { law: Law::ErasureIsRecorded, seq, detail })
    }
}
