//! How recent a witness's word must be.
//!
//! A server that has cut or forked its log can still show what a witness signed before that. Only the dates give it
//! away, and only the auditor knows when the export was taken: the log's own clock is the operator's.

use govledger_log::CLOCK_SKEW_SECONDS;
use govledger_model::Timestamp;

use crate::{Check, Coverage, Finding};

/// The bounds on the date of a cosignature.
#[derive(Debug, Clone, Copy)]
pub struct Freshness {
    /// The present, by the auditor's clock.
    pub now: Timestamp,
    /// When the export was taken.
    pub exported_at: Timestamp,
    /// How long before that a witness must have seen the whole log.
    pub max_age_seconds: u64,
}

impl Freshness {
    /// `uncovered_at` is the time of the first event that the cosignature does not cover.
    pub(crate) fn check(&self, seen: &Coverage, uncovered_at: Option<Timestamp>) -> Result<(), Finding> {
        let Coverage { witness, up_to_sequence, cosigned_at, .. } = seen;
        let is_old = |time: &Timestamp| time.plus_seconds(self.max_age_seconds) < self.exported_at;
        let too_old = format!("over {} before {}", span(self.max_age_seconds), self.exported_at);
        let detail = if *cosigned_at > self.now.plus_seconds(CLOCK_SKEW_SECONDS) {
            format!(
                "the cosignature of `{witness}` is dated {cosigned_at}, in the future: check its clock and yours"
            )
        } else if is_old(cosigned_at) {
            format!(
                "`{witness}` last cosigned at {cosigned_at}, {too_old}, so later events may be missing. Export \
                 again. For an old export, pass `--exported-at`, or a longer `--max-witness-age`"
            )
        // A witness signs the same checkpoint again on request, so a fork can keep its last shared one fresh.
        } else if let Some(at) = uncovered_at.filter(is_old) {
            format!(
                "`{witness}` has not seen event {} of {at}, {too_old}, so the log may have forked there. Ask the \
                 operator why, or pass a longer `--max-witness-age`",
                up_to_sequence + 1
            )
        } else {
            return Ok(());
        };
        Err(Check::Witness.cannot_verify(detail))
    }
}

/// As the option takes it, in the largest unit that fits.
fn span(seconds: u64) -> String {
    let units = [(86_400, 'd'), (3_600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap_or((1, 's'));
    format!("{}{unit}", seconds / size)
}
