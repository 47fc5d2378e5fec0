//! What a search for drift tells.

use govledger_model::Seq;
use serde::Serialize;

/// So many differences are listed. All are counted.
pub(super) const LISTED: usize = 1_000;
const SHOWN_CHARS: usize = 200;
/// The field of a difference that concerns a whole row.
pub(super) const WHOLE_ROW: &str = "*";

/// What a search for drift found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Drift {
    /// The event as of which everything was compared.
    pub sequence: Seq,
    /// The digest of the replayed state at that event, in hex.
    pub state_digest: String,
    /// Whether the data folder lacks the anchor that would show events to be missing after that one.
    pub unanchored: bool,
    /// How many differences there are. Beyond the first thousand rows, a row counts as one.
    pub difference_count: u64,
    /// The first thousand of them.
    pub differences: Vec<Difference>,
}

/// One value that is not what the log says. The values come from the database: escape them for display.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The table, or `server` for a running server's state.
    pub table: String,
    /// The row's key.
    pub row: String,
    /// The column, or `*` for a row that is missing or should not be there.
    pub field: String,
    /// What the replay gives.
    pub expected: String,
    /// What is there.
    pub found: String,
}

impl Drift {
    pub(super) fn compare<T: PartialEq + ToString>(
        &mut self,
        table: &str,
        row: impl ToString,
        field: &str,
        expected: T,
        found: T,
    ) {
        if expected == found {
            return;
        }
        self.difference_count += 1;
        if self.differences.len() < LISTED {
            let shown = |value: T| value.to_string().chars().take(SHOWN_CHARS).collect();
            let (table, row, field) = (table.to_owned(), row.to_string(), field.to_owned());
            self.differences.push(Difference {
                table,
                row,
                field,
                expected: shown(expected),
                found: shown(found),
            });
        }
    }
}
