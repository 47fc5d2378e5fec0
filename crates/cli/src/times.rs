//! Times as people type them. A day is a day in UTC.

use std::{ops::RangeInclusive, time::SystemTime};

use govledger_model::{Period, Timestamp};

const PAST_FORMS: &str = "give a day such as 2030-01-31, `yesterday` or `today`, a time such as 2030-01-31T09:00:00Z, \
    or a span before now such as 90m, 12h or 30d";

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

/// An RFC 3339 time, or a span from now such as `90m`, `12h` or `30d`.
pub(crate) fn later(argument: &str) -> Result<Timestamp, &'static str> {
    let time = span_seconds(argument).map(|seconds| now().plus_seconds(seconds));
    time.or_else(|| argument.parse().ok())
        .ok_or("give a time such as 2030-01-31T09:00:00Z, or a span from now such as 90m, 12h or 30d")
}

/// The start of a day, a time, or a span before now.
pub(crate) fn earlier(argument: &str) -> Result<Timestamp, &'static str> {
    past(argument, now()).map(|stretch| *stretch.start())
}

/// The same, but the last moment of a day.
pub(crate) fn earlier_end(argument: &str) -> Result<Timestamp, &'static str> {
    past(argument, now()).map(|stretch| *stretch.end())
}

fn past(argument: &str, now: Timestamp) -> Result<RangeInclusive<Timestamp>, &'static str> {
    let back = |seconds| Timestamp::from_micros(now.micros() - Timestamp::MIN.plus_seconds(seconds).micros());
    let day = match argument {
        "today" => Some(now),
        "yesterday" => Some(back(86_400)),
        date => format!("{date}T00:00:00Z").parse().ok(),
    };
    let month =
        format!("{argument}-01T00:00:00Z").parse().ok().map(|first: Timestamp| first.period(Period::Month));
    if let Some(whole) = day.map(|day| day.period(Period::Day)).or(month) {
        return Ok(whole.start..=Timestamp::from_micros(whole.end.micros() - 1));
    }
    let time =
        (argument == "now").then_some(now).or(span_seconds(argument).map(back)).or(argument.parse().ok());
    time.map(|time| time..=time).ok_or(PAST_FORMS)
}

pub(crate) fn span_seconds(argument: &str) -> Option<u64> {
    [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400)].iter().find_map(|(unit, seconds)| {
        Some(argument.strip_suffix(*unit)?.parse::<u64>().ok()?.saturating_mul(*seconds))
    })
}

/// The time that a command covers.
#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Between {
    /// From a day or month in UTC (2030-01-31, yesterday, 2030-01), a time, or a span before now (24h, 7d)
    #[arg(long, value_name = "TIME", value_parser = earlier)]
    pub since: Option<Timestamp>,
    /// Likewise; a day or month counts to its end
    #[arg(long, value_name = "TIME", value_parser = earlier_end)]
    pub until: Option<Timestamp>,
}

impl Between {
    /// Otherwise a slip would read as a time in which nothing happened.
    pub(crate) fn checked(self) -> anyhow::Result<Self> {
        match self.since.zip(self.until) {
            Some((since, until)) if since > until => {
                Err(crate::exit::usage("`--since` is later than `--until`"))
            }
            _ => Ok(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_runs_from_its_first_moment_to_its_last() {
        let now = "2030-03-01T00:30:00Z".parse().unwrap();
        let ends = |argument| past(argument, now).map(|it| format!("{} {}", it.start(), it.end()));
        assert_eq!(ends("yesterday").unwrap(), "2030-02-28T00:00:00.000000Z 2030-02-28T23:59:59.999999Z");
        assert_eq!(ends("2030-02").unwrap(), "2030-02-01T00:00:00.000000Z 2030-02-28T23:59:59.999999Z");
        assert_eq!(ends("today"), ends("2030-03-01"));
        assert_eq!(ends("90m"), ends("2030-03-01T00:00:00+01:00"));
        assert_eq!(ends("2030-02-30"), Err(PAST_FORMS));
    }
}
