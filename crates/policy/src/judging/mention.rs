//! What one more mention would do to a call, for a caller that has too many names to send them all.

use govledger_model::{Mode, RuleId};

use super::{call::Call, precedence::Standing, search::Search, state::PolicyState};

impl PolicyState {
    /// The rules that would deny or pause the call if it mentioned this name. None if that takes too many steps.
    pub fn rules_against(&self, call: &Call<'_>, mention: &str) -> Option<Vec<(RuleId, Mode)>> {
        let part = Search::new(&self.rules, call).mention(mention)?;
        let against = part.matches.iter().filter_map(|it| match part.standing(*it, call.sent.amount) {
            Standing::Holds(mode) => (mode != Mode::Allow).then(|| (it.rule.id(), mode)),
            Standing::Unmatched | Standing::Yields(_) => None,
        });
        Some(against.collect())
    }
}
