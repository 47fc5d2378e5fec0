//! The index by which events are found: a log-structured merge tree, kept in four small tables.
//!
//! An *entry* says that the event at a sequence has a *term*, such as its actor or its id. An index of the database
//! would make each commit write to pages all over the file. Here a commit appends one row to the *tail*. Later the tail
//! is sorted into a *run*, and runs are merged into ever larger ones, so a log of n events has O(log n) of them.
//!
//! Each entry is in exactly one place at every commit, and a lookup reads the runs and the tail in one statement. So
//! an answer is never stale, and a merge can be killed at any point. Whatever a lookup yields is only a candidate.

mod encoding;
mod merge;
mod scan;
mod search;
mod terms;

pub(crate) use self::encoding::push_tail;
pub use self::merge::{MergeStep, TAIL_EVENTS};
pub use self::scan::IndexScan;
pub(crate) use self::search::{Search, Source};
pub use self::terms::{Entry, EventIndex};
pub(crate) use self::terms::{Term, is_change};
use crate::log_table::{LAST_SEQ, LogTable};

/// The watermark of the company `$1`, below which the tail has no rows. PostgreSQL would step over the deleted ones.
const SORTED_THROUGH: &str = "coalesce((SELECT sorted_through FROM index_marks WHERE company_id = $1), 0)";

/// A query for the last sequence and the terms of each row in the tail of the company `$1`.
fn select_tail(tail: LogTable) -> String {
    format!("{} WHERE {}", tail.select("terms"), tail.within(SORTED_THROUGH, &LAST_SEQ.to_string()))
}
