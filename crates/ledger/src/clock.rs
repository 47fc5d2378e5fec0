//! The one place where time comes from.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use govledger_model::{Problem, Timestamp};

use crate::sync::Guarded;
use crate::{Error, Result};

/// A clock may be set by so much, and be so far behind a log, without being at fault.
pub(crate) const SLACK_SECONDS: u64 = 300;
const MICROS: i64 = 1_000_000;

/// A source of the current time.
pub trait Clock: Send + Sync {
    /// The current time. It may go backwards; the log's time never does.
    fn now(&self) -> Timestamp;

    /// Microseconds since any fixed moment, by a count that setting the clock does not move.
    fn elapsed_micros(&self) -> i64;
}

/// The operating system's clock.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        SystemTime::now().into()
    }

    /// Unlike the standard library's count, it goes on while the machine sleeps.
    fn elapsed_micros(&self) -> i64 {
        static START: LazyLock<boot_time::Instant> = LazyLock::new(boot_time::Instant::now);
        START.elapsed().as_micros() as i64
    }
}

/// A clock that stands still until it is moved. Its clones move with it.
#[derive(Clone, Debug)]
pub struct ManualClock {
    micros: Arc<AtomicI64>,
    /// How far it is off the time that has passed.
    leap_micros: Arc<AtomicI64>,
}

impl ManualClock {
    /// A clock that shows this time.
    pub fn at(now: Timestamp) -> Self {
        Self { micros: Arc::new(now.micros().into()), leap_micros: Arc::default() }
    }

    /// Sets it, forwards or back, as if that were how time had passed.
    pub fn set(&self, now: Timestamp) {
        self.micros.store(now.micros() - self.leap_micros.load(Ordering::SeqCst), Ordering::SeqCst);
    }

    /// Has it show another time though none has passed.
    pub fn leap_seconds(&self, seconds: i64) {
        self.leap_micros.fetch_add(seconds * MICROS, Ordering::SeqCst);
    }

    /// Moves it forwards.
    pub fn advance_seconds(&self, seconds: u64) {
        self.set(self.now().plus_seconds(seconds));
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_micros(self.elapsed_micros() + self.leap_micros.load(Ordering::SeqCst))
    }

    fn elapsed_micros(&self) -> i64 {
        self.micros.load(Ordering::SeqCst)
    }
}

/// A clock that believes a leap only once it has lasted. What expires does so for good, so until then its time goes
/// on as if there had been none.
pub struct SteadyClock {
    source: Arc<dyn Clock>,
    offsets: Guarded<Option<Offsets>>,
}

impl std::fmt::Debug for SteadyClock {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SteadyClock").finish_non_exhaustive()
    }
}

/// Each offset is the source's time less its elapsed count, which only setting the clock changes.
struct Offsets {
    believed: i64,
    /// The offset after a leap, and the elapsed count at which it will be believed.
    doubted: Option<(i64, i64)>,
}

/// What a [`SteadyClock`] shows.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub(crate) now: Timestamp,
    /// How far from that the source is, while a leap is in doubt. Otherwise 0.
    pub(crate) leap_seconds: i64,
}

impl Moment {
    /// Nobody can tell what has expired while a leap is in doubt, so nothing is authorized.
    pub(crate) fn require_certain(self) -> Result<()> {
        if self.leap_seconds == 0 {
            return Ok(());
        }
        let detail = "The server's clock has leapt, so only flags and revocations are taken until it returns or the \
                      new time has lasted. That takes ten minutes at most. Try again shortly.";
        Err(Error::Deferred(Problem::new(503, "clock_fault", detail).into(), 1))
    }
}

/// A second for each hour of the leap. A machine that was paused overnight waits little, and the leap that would
/// end most tokens waits longest.
fn doubt_micros(leap_micros: i64) -> i64 {
    (leap_micros.abs() / 3_600).clamp(5 * MICROS, 600 * MICROS)
}

impl SteadyClock {
    pub(crate) fn new(source: Arc<dyn Clock>) -> Self {
        Self { source, offsets: Guarded::default() }
    }

    /// The time that the ledger goes by.
    pub fn now(&self) -> Timestamp {
        self.read().now
    }

    pub(crate) fn read(&self) -> Moment {
        let mut offsets = self.offsets.lock();
        let (elapsed, shown) = self.read_source();
        let offset = shown.micros() - elapsed;
        let Offsets { believed, doubted } =
            offsets.get_or_insert(Offsets { believed: offset, doubted: None });
        let is_near = |other: i64| offset.abs_diff(other) <= SLACK_SECONDS * MICROS.unsigned_abs();
        let leap_seconds = (offset - *believed) / MICROS;
        if is_near(*believed) {
            if doubted.is_some() {
                tracing::warn!("the clock has returned from its leap, and nothing has expired by it");
            }
        } else {
            let (_, until) = doubted.filter(|(other, _)| is_near(*other)).unwrap_or_else(|| {
                let doubt = doubt_micros(offset - *believed);
                let hold_seconds = doubt / MICROS;
                tracing::error!(
                    leap_seconds,
                    hold_seconds,
                    "the clock has leapt, so timers are held and nothing is authorized"
                );
                (offset, elapsed + doubt)
            });
            if elapsed < until {
                *doubted = Some((offset, until));
                return Moment { now: Timestamp::from_micros(elapsed + *believed), leap_seconds };
            }
            tracing::warn!(leap_seconds, "the clock has kept its new time, which counts from now on");
        }
        (*believed, *doubted) = (offset, None);
        Moment { now: shown, leap_seconds: 0 }
    }

    /// The elapsed count and the time, of one moment: a pause between the two would look like a leap.
    fn read_source(&self) -> (i64, Timestamp) {
        loop {
            let (before, shown) = (self.source.elapsed_micros(), self.source.now());
            if self.source.elapsed_micros().abs_diff(before) < MICROS.unsigned_abs() {
                return (before, shown);
            }
        }
    }
}
