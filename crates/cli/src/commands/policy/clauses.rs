//! Conditions and limits, as `policy add` takes them.

use govledger_model::{Beyond, Condition, Limit};
use serde_json::Value;

use crate::arguments::{checked, pointer};

const CONDITION: &str = "write an argument, a test and a value, such as `/to domains example.com`; the tests are \
    equals, in, matches, at_least, at_most and domains";

/// `ARGUMENT TEST VALUE`. Lists have commas between.
pub(super) fn condition(text: &str) -> Result<Condition, &'static str> {
    let (argument, rest) = text.trim().split_once(' ').ok_or(CONDITION)?;
    let (test, value) = rest.trim().split_once(' ').ok_or(CONDITION)?;
    let (mut condition, value) = (Condition::on(pointer(argument)?), value.trim());
    let number = || value.parse().map_err(|_| "its bound is no number");
    match test {
        "equals" => condition.equals = Some(scalar(value)),
        "in" => condition.r#in = Some(list(value)?),
        "matches" => condition.matches = Some(checked(value)?),
        "at_least" => condition.at_least = Some(number()?),
        "at_most" => condition.at_most = Some(number()?),
        "domains" => condition.domains = Some(value.split(',').map(checked).collect::<Result<_, _>>()?),
        _ => return Err(CONDITION),
    }
    Ok(condition)
}

/// JSON if it is that, so that `5` is a number and `"5"` is not; else the text itself.
fn scalar(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// Values with commas between, or a JSON list for values that have commas in them.
fn list(text: &str) -> Result<Vec<Value>, &'static str> {
    match text.starts_with('[') {
        true => serde_json::from_str(text).map_err(|_| "its list is not JSON; or write the values as `a,b`"),
        false => Ok(text.split(',').map(|item| scalar(item.trim())).collect()),
    }
}

pub(super) fn limit_on_calls(text: &str) -> Result<Limit, String> {
    limit_on_amount(text).map(|limit| Limit { calls: limit.amount, amount: None, ..limit })
}

/// `N/PERIOD`, and `:approval` to pause what goes beyond.
pub(super) fn limit_on_amount(text: &str) -> Result<Limit, String> {
    let form = "write a whole number and a period, such as `20/minute` or `50000/month:approval`";
    let (most, rest) = text.split_once('/').ok_or(form)?;
    let (per, beyond) = rest.split_once(':').map_or((rest, None), |(per, beyond)| (per, Some(beyond)));
    Ok(Limit {
        calls: None,
        amount: Some(most.parse().map_err(|_| form)?),
        per: per.parse().map_err(|error| format!("{error}"))?,
        beyond: beyond.map(str::parse::<Beyond>).transpose().map_err(|error| format!("{error}"))?,
    })
}
