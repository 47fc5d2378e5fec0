//! The checkpoints that between them hold each witness's latest cosignature.

use std::{cmp::Reverse, collections::HashSet, fmt};

use crate::{Error, SignedCheckpoint, lines};

/// Only witnesses that stopped at different sizes need one each.
const MOST_CHECKPOINTS: usize = 32;

/// Cosigned checkpoints, largest first. It prints as their signed notes, with a blank line between two.
///
/// A cosignature holds for one checkpoint only, so that of a witness that is down stays on an earlier one than the
/// others'. Nothing here checks a signature.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cosigned(Vec<SignedCheckpoint>);

impl Cosigned {
    /// Reads one note or several.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let malformed = Error::Malformed("list of checkpoints");
        let text = lines::normalize(bytes).ok_or(malformed.clone())?;
        let parts: Vec<_> = text.splitn(2 * MOST_CHECKPOINTS + 1, "\n\n").collect();
        if parts.len() % 2 == 1 {
            return Err(malformed);
        }
        parts.chunks(2).map(|note| SignedCheckpoint::parse(note.join("\n\n").as_bytes())).collect()
    }

    /// Each of them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &SignedCheckpoint> {
        self.0.iter()
    }

    /// The largest.
    pub fn latest(&self) -> Option<&SignedCheckpoint> {
        self.0.first()
    }

    /// Those that pass.
    pub fn filter(self, keeps: impl FnMut(&SignedCheckpoint) -> bool) -> Self {
        self.0.into_iter().filter(keeps).collect()
    }

    /// Adds a checkpoint, whose cosignatures replace those that the same witnesses gave it before. Any checkpoint
    /// goes whose witnesses have all signed a larger one.
    pub fn add(&mut self, new: SignedCheckpoint) {
        match self.0.iter_mut().find(|old| old.body() == new.body()) {
            Some(old) => new.cosignatures().for_each(|line| old.set_signature(line.clone())),
            None => self.0.insert(0, new),
        }
        self.0.sort_by_key(|checkpoint| Reverse(checkpoint.unverified().size));
        let mut witnesses = HashSet::new();
        self.0.retain(|checkpoint| {
            let known_count = witnesses.len();
            witnesses.extend(checkpoint.cosignatures().map(|line| (line.name().to_owned(), line.id())));
            witnesses.len() > known_count
        });
        self.0.truncate(MOST_CHECKPOINTS);
    }

    /// Of those that cover the entry, the one with the most cosignatures, and of equals the largest.
    pub fn best_for(&self, index: u64) -> Option<&SignedCheckpoint> {
        let covering = self.iter().filter(|checkpoint| index < checkpoint.unverified().size);
        covering.max_by_key(|checkpoint| (checkpoint.cosignatures().count(), checkpoint.unverified().size))
    }
}

impl FromIterator<SignedCheckpoint> for Cosigned {
    fn from_iter<I: IntoIterator<Item = SignedCheckpoint>>(checkpoints: I) -> Self {
        Self(checkpoints.into_iter().collect())
    }
}

impl fmt::Display for Cosigned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.iter().map(ToString::to_string)).join("\n"))
    }
}
