//! What an audit says of people's signatures, in the words that the report and the command line share.

use govledger_audit::{Check, DecisionEntry, Report, Unproven};
use govledger_describe::quantities::number;

/// The decisions of an audit, by whose word they rest on.
pub struct Signers<'a>(&'a Report);

impl<'a> Signers<'a> {
    /// None if no key is pinned and nobody has signed a decision, or if the log failed before that was looked at.
    pub fn of(audit: &'a Report) -> Option<Self> {
        let is_any_signed = audit.unsigned_decisions.iter().any(|it| it.key.is_some());
        (is_any_signed || !audit.pinned_keys.is_empty()).then_some(Self(audit))
    }

    /// How many approvals and lifts there are of each kind.
    pub fn summary(&self) -> String {
        let (trusted, rest) = (&self.0.signed_decisions, &self.0.unsigned_decisions);
        let count = |count: usize| number(count as u64);
        if self.0.pinned_keys.is_empty() {
            let (signed, all) = (count(rest.iter().filter(|it| it.key.is_some()).count()), count(rest.len()));
            return format!(
                "{signed} of {all} signed, and all on the server's word: `--trust` pins an owner's key"
            );
        }
        let doubted = match self.doubted().len() {
            0 => String::new(),
            doubted => format!(" ({} of these doubted)", count(doubted)),
        };
        let hidden = match trusted.iter().filter(|it| it.use_not_compared).count() {
            0 => String::new(),
            hidden => format!(
                " (for {}, hidden text leaves open whether the call made had the approved arguments)",
                count(hidden)
            ),
        };
        format!(
            "{} leading to a pinned key{hidden}, {} on the server's word{doubted}",
            count(trusted.len()),
            count(rest.len())
        )
    }

    /// Those that follow a break. Those after the anchor, which decide the verdict, come first.
    pub fn doubted(&self) -> Vec<&'a DecisionEntry> {
        let settled = self.0.anchor.as_ref().map_or(0, |anchor| anchor.size);
        let all = self.0.unsigned_decisions.iter();
        let mut doubted = Vec::from_iter(all.filter(|it| it.reason.is_some_and(Unproven::follows_a_break)));
        doubted.sort_by_key(|it| it.sequence <= settled);
        doubted
    }

    /// What to do, if the check `trust` has failed.
    pub fn advice(&self) -> &'static [&'static str] {
        // A finding about a decision ends the count at that event. One about a pinned key names no event.
        let is_about_a_decision =
            self.0.checkpoint.as_ref().is_some_and(|log| self.0.checked_count < log.size);
        match self.0.check {
            Some(Check::Trust) if is_about_a_decision => &[
                "Ask each person named, by a way that you trust, whether the key and the decisions are theirs.",
                "If the key is genuine, have an owner vouch for it, in the console or by `govledger key vouch FINGERPRINT`, and export again. That covers its past decisions too.",
                "Otherwise treat it as a forgery, and keep the export: it is the evidence.",
                "Once a matter is settled, `audit --since` or `report --checkpoint` with a later checkpoint leaves it behind.",
            ],
            Some(Check::Trust) => &[
                "Ask the owner, by a way that you trust, whether they enrolled that key in this company before the export.",
                "If they did, the log was rewritten: treat it as a forgery, and keep the export. It is the evidence.",
            ],
            _ => &[],
        }
    }
}
