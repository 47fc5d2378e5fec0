//! What each agent has used of each rule's limits.

use std::collections::BTreeMap;

use govledger_model::{ActionSettled, Beyond, Limit, Period, PrincipalId, RuleId, Timestamp, ToolCalled};

use super::rule::Rule;

const PERIODS: [Period; 5] = [Period::Minute, Period::Hour, Period::Day, Period::Week, Period::Month];

#[derive(Clone, Copy, Default)]
struct Count {
    /// In seconds since 1970. The first week began before that.
    start: i64,
    calls: u64,
    amount: u64,
}

/// What the limits of a rule do to a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strain {
    Within,
    Pauses,
    Refuses,
}

/// Every period is counted, whatever the limits are, because an edit may change their `per`.
#[derive(Default)]
pub(crate) struct Usage(BTreeMap<RuleId, BTreeMap<PrincipalId, [Count; 5]>>);

impl Usage {
    /// `amount` is what the call is known to cost at least, and `is_known` says that this is all.
    pub(crate) fn strain(
        &self,
        rule: &Rule,
        agent: PrincipalId,
        now: Timestamp,
        amount: Option<u64>,
        is_known: bool,
    ) -> Strain {
        let counts = self.0.get(&rule.id).and_then(|agents| agents.get(&agent));
        let strain = |limit: &Limit| {
            let mut counts = counts.into_iter().flatten().zip(PERIODS);
            let present = counts.find(|(count, per)| *per == limit.per && count.start == start_of(*per, now));
            let used = present.map(|(count, _)| *count).unwrap_or_default();
            let is_passed = limit.calls.is_some_and(|most| used.calls >= most)
                || limit
                    .amount
                    .zip(amount)
                    .is_some_and(|(most, more)| used.amount.saturating_add(more) > most);
            match is_passed {
                true if limit.beyond == Some(Beyond::Approval) => Strain::Pauses,
                true => Strain::Refuses,
                false if limit.amount.is_some() && !is_known => Strain::Pauses,
                false => Strain::Within,
            }
        };
        rule.limits().iter().map(strain).max().unwrap_or(Strain::Within)
    }

    pub(crate) fn count(&mut self, agent: PrincipalId, now: Timestamp, call: &ToolCalled) {
        for rule in &call.counted_by {
            let counts = self.0.entry(*rule).or_default().entry(agent).or_default();
            for (count, start) in counts.iter_mut().zip(PERIODS.map(|per| start_of(per, now))) {
                let old = if count.start == start { *count } else { Count::default() };
                let amount = old.amount.saturating_add(call.amount.unwrap_or(0));
                *count = Count { start, calls: old.calls + 1, amount };
            }
        }
    }

    pub(crate) fn settle(&mut self, settled: &ActionSettled) {
        // A limit counts what was spent, whether or not a budget had room for it.
        let sum = |amount: Option<u64>, overrun: Option<u64>| {
            amount.unwrap_or(0).saturating_add(overrun.unwrap_or(0))
        };
        let (refund, cost) =
            (sum(settled.reserved, settled.cleared_overrun), sum(settled.amount, settled.overrun));
        for rule in &settled.counted_by {
            let counts = self.0.get_mut(rule).and_then(|agents| agents.get_mut(&settled.agent_id));
            for (count, per) in counts.into_iter().flatten().zip(PERIODS) {
                if count.start == start_of(per, settled.authorized_at) {
                    count.amount = count.amount.saturating_sub(refund).saturating_add(cost);
                }
            }
        }
    }

    /// For a change of the currency.
    pub(crate) fn forget_amounts(&mut self) {
        self.0.values_mut().flat_map(BTreeMap::values_mut).flatten().for_each(|count| count.amount = 0);
    }

    pub(super) fn forget(&mut self, rule: RuleId) {
        self.0.remove(&rule);
    }
}

/// The start of the calendar period in UTC that holds a moment.
fn start_of(per: Period, moment: Timestamp) -> i64 {
    const DAY: i64 = 86_400;
    let seconds = moment.micros() / 1_000_000;
    let day = seconds / DAY;
    match per {
        Period::Minute => seconds - seconds % 60,
        Period::Hour => seconds - seconds % 3_600,
        Period::Day => day * DAY,
        // 1970 began on a Thursday.
        Period::Week => (day - (day + 3) % 7) * DAY,
        Period::Month => (day - days_into_month(day)) * DAY,
    }
}

/// Howard Hinnant's `civil_from_days`, which counts in eras of 400 years and begins each year in March.
fn days_into_month(day: i64) -> i64 {
    let of_era = (day + 719_468) % 146_097;
    let year = (of_era - of_era / 1_460 + of_era / 36_524 - of_era / 146_096) / 365;
    let of_year = of_era - (365 * year + year / 4 - year / 100);
    let month = (5 * of_year + 2) / 153;
    of_year - (153 * month + 2) / 5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_the_calendar() {
        let starts = [
            ("2028-02-29T13:45:30Z", Period::Minute, "2028-02-29T13:45:00Z"),
            ("2028-02-29T13:45:30Z", Period::Hour, "2028-02-29T13:00:00Z"),
            ("2028-02-29T13:45:30Z", Period::Day, "2028-02-29T00:00:00Z"),
            ("2028-03-05T23:59:59Z", Period::Week, "2028-02-28T00:00:00Z"),
            ("2028-02-29T13:45:30Z", Period::Month, "2028-02-01T00:00:00Z"),
            ("2100-03-01T00:00:00Z", Period::Month, "2100-03-01T00:00:00Z"),
            ("2030-12-31T23:59:59Z", Period::Month, "2030-12-01T00:00:00Z"),
        ];
        for (moment, per, start) in starts {
            let found = Timestamp::from_micros(start_of(per, moment.parse().unwrap()) * 1_000_000);
            assert_eq!(Ok(found), start.parse());
        }
    }
}
