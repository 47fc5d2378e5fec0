//! Moments in time, to the microsecond.

use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};
use utoipa::ToSchema;

use crate::{Flaw, values::deserialize_parsed, words};

const MICROS_PER_SECOND: i64 = 1_000_000;

words! {
    /// A calendar period in UTC. A week begins on Monday.
    Period {
        Minute = "minute",
        Hour = "hour",
        Day = "day",
        Week = "week",
        Month = "month",
    }
}

/// A moment, read as RFC 3339 with any offset and written in UTC with microseconds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The start of 1970.
    pub const MIN: Self = Self(0);
    /// The last moment that RFC 3339 can write.
    pub const MAX: Self = Self(253_402_300_799_999_999);

    /// The moment so many microseconds after 1970, held within the years 1970 to 9999.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(0, Self::MAX.0))
    }

    /// Microseconds since 1970.
    pub fn micros(self) -> i64 {
        self.0
    }

    /// Whole seconds since 1970.
    pub fn seconds(self) -> u64 {
        (self.0 / MICROS_PER_SECOND).unsigned_abs()
    }

    /// Whether a thing with this expiry is still valid at this moment. It is invalid from its expiry on.
    pub fn is_before(self, expires_at: impl Into<Option<Self>>) -> bool {
        expires_at.into().is_none_or(|expires_at| self < expires_at)
    }

    /// The calendar period in UTC that holds this moment: its start, and the start of the next.
    pub fn period(self, per: Period) -> Range<Self> {
        const DAY: i64 = 86_400;
        let (seconds, day) = (self.0 / MICROS_PER_SECOND, self.0 / MICROS_PER_SECOND / DAY * DAY);
        let date = (OffsetDateTime::UNIX_EPOCH + time::Duration::seconds(seconds)).date();
        let (start, length) = match per {
            Period::Minute => (seconds / 60 * 60, 60),
            Period::Hour => (seconds / 3_600 * 3_600, 3_600),
            Period::Day => (day, DAY),
            Period::Week => (day - i64::from(date.weekday().number_days_from_monday()) * DAY, 7 * DAY),
            Period::Month => {
                (day - i64::from(date.day() - 1) * DAY, i64::from(date.month().length(date.year())) * DAY)
            }
        };
        Self::from_micros(start * MICROS_PER_SECOND)..Self::from_micros((start + length) * MICROS_PER_SECOND)
    }

    /// This moment, some seconds later.
    pub fn plus_seconds(self, seconds: u64) -> Self {
        Self::from_micros(self.0.saturating_add_unsigned(seconds.saturating_mul(MICROS_PER_SECOND as u64)))
    }
}

impl From<OffsetDateTime> for Timestamp {
    fn from(time: OffsetDateTime) -> Self {
        Self::from_micros(time.unix_timestamp() * MICROS_PER_SECOND + i64::from(time.microsecond()))
    }
}

impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        OffsetDateTime::from(time).into()
    }
}

impl FromStr for Timestamp {
    type Err = Flaw;

    fn from_str(text: &str) -> Result<Self, Flaw> {
        OffsetDateTime::parse(text, &Rfc3339).map(Self::from).map_err(|_| Flaw::Invalid)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = OffsetDateTime::from_unix_timestamp(self.0 / MICROS_PER_SECOND).map_err(|_| fmt::Error)?;
        let (year, month, day) = time.to_calendar_date();
        let (hour, minute, second) = time.to_hms();
        // Every tool call writes several, and `write!` takes far longer to pad.
        let mut text = *b"0000-00-00T00:00:00.000000Z";
        let parts = [u8::from(month), day, hour, minute, second].map(i64::from);
        let numbers = [i64::from(year)].into_iter().chain(parts).chain([self.0 % MICROS_PER_SECOND]);
        for (digits, mut number) in text.split_mut(|byte| *byte != b'0').zip(numbers) {
            for digit in digits.iter_mut().rev() {
                (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
            }
        }
        formatter.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_parsed(deserializer, "an RFC 3339 time")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_offset_is_written_as_utc_microseconds() {
        let time: Timestamp = "2030-01-01T01:30:00.123456789+02:00".parse().unwrap();
        assert_eq!(time.to_string(), "2029-12-31T23:30:00.123456Z");
        assert_eq!(time.to_string().parse(), Ok(time));
    }

    #[test]
    fn periods_follow_the_calendar() {
        let time: Timestamp = "2028-02-29T13:45:30Z".parse().unwrap();
        let ends =
            |per| [time.period(per).start, time.period(per).end].map(|it| it.to_string()[..16].to_owned());
        assert_eq!(ends(Period::Minute), ["2028-02-29T13:45", "2028-02-29T13:46"]);
        assert_eq!(ends(Period::Hour), ["2028-02-29T13:00", "2028-02-29T14:00"]);
        assert_eq!(ends(Period::Day), ["2028-02-29T00:00", "2028-03-01T00:00"]);
        assert_eq!(ends(Period::Week), ["2028-02-28T00:00", "2028-03-06T00:00"]);
        assert_eq!(ends(Period::Month), ["2028-02-01T00:00", "2028-03-01T00:00"]);
    }

    #[test]
    fn sums_stop_at_the_last_writable_moment() {
        assert_eq!(Timestamp::default().plus_seconds(u64::MAX).to_string(), "9999-12-31T23:59:59.999999Z");
    }
}
