//! The limit on refusals that are recorded singly, so that a caller in a loop cannot fill the log.

use govledger_model::{Action, Event, Fact, PrincipalId, RefusalCount, Timestamp, limits};
use imbl::OrdMap;

const WINDOW_SECONDS: u64 = 60;
const PER_PRINCIPAL: u32 = 60;
const PER_COMPANY: u32 = 6_000;
/// So many counts fit in one event, whatever their tools are called.
const COUNTS_PER_EVENT: usize = 50;
/// A caller chooses the names of its tools. Beyond so many counts, further tools share one.
const COUNTS_PER_PRINCIPAL: usize = 500;

/// What is counted together: the action, the code and the tool.
type Kind = (Action, String, Option<String>);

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
    counted: OrdMap<Option<PrincipalId>, OrdMap<Kind, RefusalCount>>,
    due_at: Option<Timestamp>,
}

impl RefusalLimiter {
    /// Whether this refusal gets an event of its own. If not, it is counted.
    pub(crate) fn admit(&mut self, event: &Event, now: Timestamp) -> bool {
        let (Fact::Refused(action, refused), caller) = (&event.fact, event.actor.id) else { return true };
        let own = self.callers.entry(caller).or_default();
        (*own, self.company) = (own.at(now), self.company.at(now));
        if own.recorded < PER_PRINCIPAL && self.company.recorded < PER_COMPANY {
            own.recorded += 1;
            self.company.recorded += 1;
            return true;
        }
        let counts = self.counted.entry(caller).or_default();
        let mut kind = (*action, refused.code.clone(), refused.action_type.clone());
        if counts.len() >= COUNTS_PER_PRINCIPAL && !counts.contains_key(&kind) {
            kind.2 = None;
        }
        let (action, code, action_type) = kind.clone();
        let counted = counts.entry(kind).or_insert(RefusalCount {
            principal_id: caller,
            action,
            code,
            count: 0,
            action_type,
            amount: None,
        });
        counted.count += 1;
        if let Some(amount) = refused.amount {
            counted.amount = Some(counted.amount.unwrap_or(0).saturating_add(amount).min(limits::AMOUNT));
        }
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

    /// Takes the counts, in lists that are each of one caller and fit in an event.
    pub(crate) fn take_counts(&mut self) -> Vec<Vec<RefusalCount>> {
        self.due_at = None;
        let of_caller = |counts: OrdMap<Kind, RefusalCount>| {
            Vec::from_iter(
                Vec::from_iter(counts.values().cloned()).chunks(COUNTS_PER_EVENT).map(<[_]>::to_vec),
            )
        };
        std::mem::take(&mut self.counted).into_iter().flat_map(|(_, counts)| of_caller(counts)).collect()
    }
}
