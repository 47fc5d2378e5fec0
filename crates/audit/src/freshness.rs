//! How recent a witness's word must be.
//!
//! A server that has cut or forked its log can still show what a witness signed before that. Only the dates give it
//! away, and only the auditor knows when the export was taken: the log's own clock is the operator's.

use govledger_log::CLOCK_SKEW_SECONDS;
use govledger_model::{Event, Seq, Timestamp};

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

/// The extremes among the events that a checkpoint leaves out. After a clock reset, they need not be its first and last.
#[derive(Clone, Copy)]
pub(crate) struct Uncovered {
    earliest: (Timestamp, Seq),
    latest: (Timestamp, Seq),
}

impl Uncovered {
    pub(crate) fn with(others: Option<Self>, event: &Event) -> Self {
        let this = (event.at, event.seq);
        let Self { earliest, latest } = others.unwrap_or(Self { earliest: this, latest: this });
        Self { earliest: earliest.min(this), latest: latest.max(this) }
    }
}

impl Freshness {
    pub(crate) fn check(&self, seen: &Coverage, uncovered: Option<Uncovered>) -> Result<(), Finding> {
        let Coverage { witness, cosigned_at, .. } = seen;
        let is_old = |time: &Timestamp| time.plus_seconds(self.max_age_seconds) < self.exported_at;
        let too_old = format!("over {} before {}", span(self.max_age_seconds), self.exported_at);
        let is_future = |time: &Timestamp| *time > self.now.plus_seconds(CLOCK_SKEW_SECONDS);
        let detail = if is_future(cosigned_at) {
            format!(
                "the cosignature of `{witness}` is dated {cosigned_at}, in the future: check its clock and yours"
            )
        } else if is_old(cosigned_at) {
            format!(
                "`{witness}` last cosigned at {cosigned_at}, {too_old}, so later events may be missing. Export \
                 again. For an old export, pass `--exported-at`, or a longer `--max-witness-age`"
            )
        // A witness signs the same checkpoint again on request, so a fork can keep its last shared one fresh.
        } else if let Some((at, seq)) = uncovered.map(|it| it.earliest).filter(|(at, _)| is_old(at)) {
            format!(
                "`{witness}` has not seen event {seq} of {at}, {too_old}, so the log may have forked by then. Ask the \
                 operator why, or pass a longer `--max-witness-age`"
            )
        // Such an event would never grow old.
        } else if let Some((at, seq)) = uncovered.map(|it| it.latest).filter(|(at, _)| is_future(at)) {
            format!(
                "`{witness}` has not seen event {seq}, which is dated {at}, in the future, so the log may have \
                 forked by then. Check your clock, and export again once the witness has cosigned that event"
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
