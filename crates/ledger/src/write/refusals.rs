//! The limit on refusals that are recorded singly, so that a caller in a loop cannot fill the log.

use govledger_model::{Action, PrincipalId, RefusalCount, RefusalsAggregated, Timestamp};
use imbl::OrdMap;

const WINDOW_SECONDS: u64 = 60;
const PER_PRINCIPAL: u32 = 60;
const PER_COMPANY: u32 = 6_000;
/// So many counts fit in one event.
const COUNTS_PER_EVENT: usize = 300;

/// A minute that begins with its first refusal.
#[derive(Clone, Copy, Default)]
struct Window {
    ends_at: Timestamp,
    recorded: u32,
}

impl Window {
    fn at(self, now: Timestamp) -> Self {
        let fresh = Self { ends_at: now.plus_seconds(WINDOW_SECONDS), recorded: 0 };
        // A window that ends later than a new one would is from before a clock reset.
        if now < self.ends_at && self.ends_at <= fresh.ends_at { self } else { fresh }
    }
}

/// One server's refusals in one company. Cloning is O(1), so a batch that fails can leave no trace.
#[derive(Clone, Default)]
pub(crate) struct RefusalLimiter {
    company: Window,
    callers: OrdMap<Option<PrincipalId>, Window>,
    counted: OrdMap<(Option<PrincipalId>, Action, &'static str), u64>,
    due_at: Option<Timestamp>,
}

impl RefusalLimiter {
    /// Whether this refusal gets an event of its own. If not, it is counted.
    pub(crate) fn admit(
        &mut self,
        caller: Option<PrincipalId>,
        action: Action,
        code: &'static str,
        now: Timestamp,
    ) -> bool {
        let own = self.callers.entry(caller).or_default();
        (*own, self.company) = (own.at(now), self.company.at(now));
        if own.recorded < PER_PRINCIPAL && self.company.recorded < PER_COMPANY {
            own.recorded += 1;
            self.company.recorded += 1;
            return true;
        }
        *self.counted.entry((caller, action, code)).or_default() += 1;
        self.due_at.get_or_insert(own.ends_at);
        false
    }

    /// When the counts must be recorded, if there are any.
    pub(crate) fn due_at(&self) -> Option<Timestamp> {
        self.due_at
    }

    /// Ends the wait for more counts. Returns whether there are any.
    pub(crate) fn make_due(&mut self) -> bool {
        self.due_at = self.due_at.and(Some(Timestamp::MIN));
        self.due_at.is_some()
    }

    /// Takes the counts, as the data of events.
    pub(crate) fn take_counts(&mut self) -> Vec<RefusalsAggregated> {
        self.due_at = None;
        let count = |((principal_id, action, code), count): ((_, _, &str), _)| RefusalCount {
            principal_id,
            action,
            code: code.to_owned(),
            count,
        };
        let counts: Vec<_> = std::mem::take(&mut self.counted).into_iter().map(count).collect();
        counts.chunks(COUNTS_PER_EVENT).map(|counts| RefusalsAggregated { counts: counts.to_vec() }).collect()
    }
}
