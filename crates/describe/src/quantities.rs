//! Numbers, money, times and lists, as people read them.

use std::{borrow::Cow, fmt::Display};

use govledger_model::{Currency, Timestamp, limits};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// So many items of a list are named.
pub const LISTED_ITEMS: usize = 4;

/// As in "a, b and c", or "a, b, c, d and 7 more".
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut named = Vec::from_iter(items.by_ref().take(LISTED_ITEMS).map(|item| item.to_string()));
    named.extend(
        Some(items.count()).filter(|rest| *rest > 0).map(|rest| format!("{} more", number(rest as u64))),
    );
    match named.pop() {
        Some(last) if !named.is_empty() => format!("{} and {last}", named.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The text, cut with `…` after so many characters.
pub fn shortened(text: &str, most_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The same words with a capital first letter.
pub fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// With its thousands apart.
pub fn number(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1_000), number % 1_000),
    }
}

/// As in "1 agent" and "2 agents".
pub fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

/// The currencies whose minor unit does not have two digits, by ISO 4217.
#[rustfmt::skip]
pub const MINOR_UNIT_DIGITS: [(usize, &[&str]); 3] = [
    (0, &[
        "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF",
        "XOF", "XPF",
    ]),
    (3, &["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"]),
    (4, &["CLF", "UYW"]),
];

fn digits(currency: &Currency) -> usize {
    MINOR_UNIT_DIGITS.iter().find(|(_, codes)| codes.contains(&&**currency)).map_or(2, |(digits, _)| *digits)
}

/// Minor units as a person would type them: `1250.00`.
pub fn decimal(amount: u64, currency: &Currency) -> String {
    with_whole_part(amount, currency, |whole| whole.to_string())
}

/// Minor units as a person would read them: `1,250.00 USD`.
pub fn money(amount: u64, currency: &Currency) -> String {
    format!("{} {currency}", with_whole_part(amount, currency, number))
}

fn with_whole_part(amount: u64, currency: &Currency, write: fn(u64) -> String) -> String {
    match digits(currency) {
        0 => write(amount),
        digits => {
            let unit = 10_u64.pow(digits as u32);
            format!("{}.{:0digits$}", write(amount / unit), amount % unit)
        }
    }
}

/// The reverse of [`decimal`]. It takes no comma, which means thousands to some and decimals to others.
pub fn minor_units(typed: &str, currency: &Currency) -> Option<u64> {
    let ((whole, fraction), digits) = (typed.split_once('.').unwrap_or((typed, "")), digits(currency));
    let all = format!("{whole}{fraction:0<digits$}");
    let is_plain =
        !whole.is_empty() && fraction.len() <= digits && all.bytes().all(|byte| byte.is_ascii_digit());
    all.parse().ok().filter(|amount| is_plain && *amount <= limits::AMOUNT)
}

/// As in `5 Mar 2030`, in UTC.
pub fn date(at: Timestamp) -> String {
    let text = at.to_string();
    let month = text[5..7].parse().map_or("", |month: usize| MONTHS[month - 1]);
    format!("{} {month} {}", text[8..10].trim_start_matches('0'), &text[..4])
}

/// As in `5 Mar 2030, 14:07 UTC`.
pub fn moment(at: Timestamp) -> String {
    format!("{}, {} UTC", date(at), &at.to_string()[11..16])
}

/// A length of time in its two largest units, as in `45 s` or `3 h 20 min`.
pub fn duration(seconds: u64) -> String {
    let parts = [
        (seconds / 86_400, "d"),
        (seconds / 3_600 % 24, "h"),
        (seconds / 60 % 60, "min"),
        (seconds % 60, "s"),
    ];
    let largest = parts.iter().skip_while(|(amount, unit)| *amount == 0 && *unit != "s").take(2);
    let shown = largest.filter(|(amount, _)| *amount > 0 || seconds == 0);
    shown.map(|(amount, unit)| format!("{amount} {unit}")).collect::<Vec<_>>().join(" ")
}

/// As in "3 hours ago" and "in 2 days".
pub fn relative(at: Timestamp, now: Timestamp) -> String {
    let seconds = at.seconds().abs_diff(now.seconds());
    let rounded = |unit: u64, noun| count(((seconds + unit / 2) / unit) as usize, noun);
    let span = match seconds {
        0..60 => return if at > now { "in under a minute" } else { "just now" }.to_owned(),
        60..3_570 => rounded(60, "minute"),
        3_570..172_800 => rounded(3_600, "hour"),
        _ => rounded(86_400, "day"),
    };
    if at > now { format!("in {span}") } else { format!("{span} ago") }
}

/// Of an even count, it is halfway between the two in the middle, rounded down.
pub fn median(sorted: &[u64]) -> Option<u64> {
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[last / 2].midpoint(sorted[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_goes_by_its_currencys_minor_unit() {
        for (currency, shown, typed) in [
            ("USD", "1,200.05 USD", "1200.05"),
            ("JPY", "120,005 JPY", "120005"),
            ("KWD", "120.005 KWD", "120.005"),
        ] {
            let currency = currency.parse().unwrap();
            assert_eq!((&*money(120_005, &currency), &*decimal(120_005, &currency)), (shown, typed));
            assert_eq!(minor_units(typed, &currency), Some(120_005));
        }
    }

    #[test]
    fn a_duration_has_its_two_largest_units() {
        let shown = [0, 59, 60, 3_725, 86_400 + 59, 200_000].map(duration);
        assert_eq!(shown, ["0 s", "59 s", "1 min", "1 h 2 min", "1 d", "2 d 7 h"]);
    }

    #[test]
    fn a_long_list_counts_its_rest() {
        assert_eq!([0, 1, 2, 6].map(|end| listed(0..end)), ["", "0", "0 and 1", "0, 1, 2, 3 and 2 more"]);
    }

    #[test]
    fn an_amount_that_could_be_misread_is_not_taken() {
        assert_eq!(minor_units("7.5", &Currency::default()), Some(750));
        for typed in ["1,200", "1.200", "-1", "+1", ".", "1e3", "1.2.3", "90071992547409.92"] {
            assert_eq!(minor_units(typed, &Currency::default()), None, "{typed}");
        }
    }
}
