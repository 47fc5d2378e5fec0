//! JSON that is passed on as it was written, and the check that the ledger reads it as the server will.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{
    Number, Value,
    value::{RawValue, to_raw_value},
};

/// An object whose members keep their bytes. So no number is rounded, and a string that was cut inside a character
/// does not make the rest unreadable. Of a repeated member it keeps the last.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Object(BTreeMap<String, Box<RawValue>>);

impl Object {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// A member, unless it is null.
    pub(crate) fn raw(&self, name: &str) -> Option<&RawValue> {
        self.0.get(name).map(AsRef::as_ref).filter(|value| value.get() != "null")
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.get(name)
    }

    /// A member that is an object, or else an empty one.
    pub(crate) fn object(&self, name: &str) -> Self {
        self.get(name).unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        self.0.extend(to_raw_value(value).ok().map(|value| (name.to_owned(), value)));
    }

    pub(crate) fn with(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.set(name, value);
        self
    }

    /// Changes a member that is an object, if there is one.
    pub(crate) fn edit(&mut self, name: &str, change: impl FnOnce(&mut Self)) {
        if let Some(mut member) = self.get::<Self>(name) {
            change(&mut member);
            self.set(name, &member);
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    /// The object on one line. In JSON a line break can only be white space.
    pub(crate) fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default().replace(['\n', '\r'], " ")
    }
}

/// The value of a JSON text that every parser reads alike, and that the ledger can hold without loss.
pub(crate) fn exact(text: &str) -> Result<Value> {
    let value = serde_json::from_str(text).context(
        "its input cannot be read exactly, as when a text is cut inside a character such as an emoji",
    )?;
    let (mut rest, mut members) = (text, 0);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            '-' | '0'..='9' => {
                let length = rest.find(|it| !matches!(it, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
                let written = &rest[..length.unwrap_or(rest.len())];
                ensure!(
                    is_exact(written),
                    "the number {written:.40} has more digits than can be judged; round it, or send it as a string"
                );
                written.len()
            }
            _ => {
                members += usize::from(first == ':');
                first.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    ensure!(members == member_count(&value), "its input has a member twice; send each once");
    Ok(value)
}

/// The length of the string that `text` begins with, quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    end.map_or(text.len(), |end| end + 2)
}

fn member_count(value: &Value) -> usize {
    match value {
        Value::Object(members) => members.len() + members.values().map(member_count).sum::<usize>(),
        Value::Array(items) => items.iter().map(member_count).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => 0,
    }
}

/// Whether a number is the same after it has been parsed and written again.
fn is_exact(written: &str) -> bool {
    let again = written.parse::<Number>().ok().and_then(|number| decimal(&number.to_string()));
    again.is_some() && again == decimal(written)
}

/// A number's significant digits, and the power of ten of the last.
fn decimal(written: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let digits = digits.trim_start_matches(['-', '0']);
    let significant = digits.trim_end_matches('0');
    let shift = (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    let power = if significant.is_empty() { 0 } else { exponent.parse::<i64>().ok()?.checked_add(shift)? };
    Some((significant.to_owned(), power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_exact_if_no_digit_is_lost() {
        for number in ["0", "-0.0", "1200.0", "12e2", "0.1", "1E-7", "18446744073709551615", "1e20", "-2.50"]
        {
            assert!(exact(&format!("[{number}]")).is_ok(), "{number}");
        }
        for number in
            ["20000000000000000001", "-9223372036854775809", "5000.0000000000000001", "1e-999", "1e999"]
        {
            assert!(exact(&format!(r#"{{"a":[{number}]}}"#)).is_err(), "{number}");
        }
    }

    #[test]
    fn what_stands_in_a_string_is_neither_a_member_nor_a_number() {
        assert!(exact(r#"{"a\\":"\":20000000000000000001","é":[true,false,{"b":1}]}"#).is_ok());
        assert!(exact(r#"{"a":[{"b":1,"\u0062":2}]}"#).is_err());
    }
}
