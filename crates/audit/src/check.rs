//! The names of what an audit checks, and what it says when a check fails.

use std::fmt;

use govledger_laws::Breach;
use serde::{Serialize, Serializer};

use crate::{Law, Verdict};

/// One thing that an audit checks. It serializes as its [name](Check::name).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// The files are there, can be read, and are not empty.
    Input,
    /// A trusted key leads to the checkpoint's key, and the log records that key.
    Key,
    /// The checkpoint's signature is right.
    Signature,
    /// Each line is an event, within the limits.
    Format,
    /// This program knows the log's format, actions and rules.
    Version,
    /// Events are numbered 1, 2, 3 and so on.
    Sequence,
    /// Each event belongs to the checkpoint's company.
    Company,
    /// Each event names the hash of the one before.
    Chain,
    /// Time goes back only at a clock reset.
    Time,
    /// Commands are whole.
    Command,
    /// The events are exactly those of the checkpoint's tree.
    Tree,
    /// Each text record is the one that its event names.
    Text,
    /// The log extends a checkpoint that the auditor held before.
    Since,
    /// A witness cosigned this history.
    Witness,
    /// No decision in the name of a person who signs rests on a break in the chain from the pinned key.
    Trust,
    /// Everything recorded obeyed this law.
    Law(Law),
}

impl Check {
    /// The checks that are not laws.
    pub(crate) const BESIDES_LAWS: [Self; 13] = [
        Self::Key,
        Self::Signature,
        Self::Format,
        Self::Version,
        Self::Sequence,
        Self::Company,
        Self::Chain,
        Self::Time,
        Self::Command,
        Self::Tree,
        Self::Text,
        Self::Since,
        Self::Witness,
    ];

    /// The name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Key => "key",
            Self::Signature => "signature",
            Self::Format => "format",
            Self::Version => "version",
            Self::Sequence => "sequence",
            Self::Company => "company",
            Self::Chain => "chain",
            Self::Time => "time",
            Self::Command => "command",
            Self::Tree => "tree",
            Self::Text => "text",
            Self::Since => "since",
            Self::Witness => "witness",
            Self::Trust => "trust",
            Self::Law(law) => law.name(),
        }
    }

    /// The check failed at this event.
    pub(crate) fn broken_at(self, sequence: u64, detail: impl fmt::Display) -> Finding {
        self.broken(detail).at(sequence)
    }

    /// The check failed, and no one event is to blame.
    pub(crate) fn broken(self, detail: impl fmt::Display) -> Finding {
        Finding {
            verdict: Verdict::Broken,
            check: self,
            sequence: None,
            detail: printable(&detail.to_string()),
        }
    }

    /// The check could not be made.
    pub(crate) fn cannot_verify(self, detail: impl fmt::Display) -> Finding {
        Finding { verdict: Verdict::CannotVerify, ..self.broken(detail) }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Why something is not verified.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Finding {
    /// Broken, or cannot verify.
    pub verdict: Verdict,
    /// The check that failed.
    pub check: Check,
    /// The event to blame, if one is.
    pub sequence: Option<u64>,
    /// The cause, in a sentence that is safe to print on a terminal.
    pub detail: String,
}

impl Finding {
    pub(crate) fn of_breach(breach: Breach) -> Self {
        Check::Law(breach.law).broken_at(breach.seq, breach.detail)
    }

    pub(crate) fn at(self, sequence: u64) -> Self {
        Self { sequence: Some(sequence), ..self }
    }
}

/// A detail may quote a damaged file, so it is cut short and cannot steer a terminal.
fn printable(text: &str) -> String {
    const MAX_CHARS: usize = 600;
    let mut safe = String::new();
    for character in text.chars().take(MAX_CHARS) {
        match character {
            ' '..='~' => safe.push(character),
            _ => safe.extend(character.escape_debug()),
        }
    }
    safe
}
