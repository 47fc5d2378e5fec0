//! What is read from the arguments of a call, conditions aside.

use serde_json::Value;

use super::{
    masks::{Comparison, has_mask},
    names::{after_drive, as_url},
};
use crate::v1;

/// The strings, at any depth, that are one URL or one absolute path.
pub(super) fn mentions_in(value: &Value) -> Vec<&str> {
    mentions_under(None, value)
}

fn mentions_under<'a>(member: Option<&str>, value: &'a Value) -> Vec<&'a str> {
    match value {
        Value::String(text) => Vec::from_iter(Some(text.trim()).filter(|text| is_mention(member, text))),
        Value::Array(items) => items.iter().flat_map(|item| mentions_under(member, item)).collect(),
        Value::Object(members) => {
            members.iter().flat_map(|(name, it)| mentions_under(Some(name), it)).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// Whether a member takes a lone slash as a character.
fn is_for_text(member: &str) -> bool {
    let mut word: String =
        member.chars().filter(|it| !"_-".contains(*it)).map(|it| it.to_ascii_lowercase()).collect();
    if word.ends_with('s') {
        word.pop();
    }
    let whole = "char character content delim label newstring oldstring operator replacement sep suffix symbol text title";
    whole.split(' ').any(|it| it == word) || ["delimiter", "separator"].iter().any(|it| word.ends_with(it))
}

fn is_mention(member: Option<&str>, text: &str) -> bool {
    if ["/", "//"].contains(&text) && member.is_some_and(is_for_text) {
        return false;
    }
    let is_path = text.starts_with('/')
        || text.starts_with("~/")
        || after_drive(text).is_some_and(|rest| rest.starts_with(['/', '\\']));
    let reads_as_comment = matches!(text.chars().find(|it| *it != '/'), Some(' ' | '*'))
        && text.contains(' ')
        && !text.contains("..");
    as_url(text).is_some() || (is_path && !reads_as_comment && !text.contains(char::is_control))
}

/// The value as an amount, if it is a whole number in range.
pub(super) fn amount_in(value: &Value) -> Option<u64> {
    let whole = || value.as_f64().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as u64);
    value.as_u64().or_else(whole).filter(|amount| *amount <= v1::AMOUNT)
}

/// Whether two calls have the same arguments, apart from those that the `free` pointers name.
pub(crate) fn are_same(
    approved: Option<&Value>,
    made: Option<&Value>,
    free: &[&str],
    comparison: Comparison,
) -> bool {
    let [approved, made] = [approved, made].map(|arguments| {
        let mut rest = arguments.cloned().unwrap_or_default();
        free.iter().for_each(|pointer| remove(&mut rest, pointer));
        // A call whose only arguments are free ones may as well have none.
        if rest.as_object().is_some_and(|members| members.is_empty()) { Value::Null } else { rest }
    });
    are_equal(&approved, &made, comparison)
}

fn remove(arguments: &mut Value, pointer: &str) {
    if let Some((parent, name)) = pointer.rsplit_once('/')
        && let Some(Value::Object(members)) = arguments.pointer_mut(parent)
    {
        members.remove(&name.replace("~1", "/").replace("~0", "~"));
    } else if let Some(item) = arguments.pointer_mut(pointer) {
        *item = Value::Null;
    }
}

/// Numbers are compared by value, as the digests over RFC 8785 JSON do.
fn are_equal(approved: &Value, made: &Value, comparison: Comparison) -> bool {
    let (are_alike, are_equal) =
        (|left, right| comparison.are_alike(left, right), |left, right| are_equal(left, right, comparison));
    match (approved, made) {
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::String(left), Value::String(right)) => are_alike(left, right),
        // A number that is a secret is stored as a mask.
        (Value::Number(left), Value::String(right)) => {
            has_mask(right) && comparison.are_alike(&left.to_string(), right)
        }
        (Value::String(left), Value::Number(right)) => {
            has_mask(left) && comparison.are_alike(left, &right.to_string())
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| are_equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            // A name can hold a secret too. Each such member is paired with one of the other side's.
            let mut unpaired = Vec::from_iter(right.iter().filter(|(name, _)| !left.contains_key(*name)));
            left.len() == right.len()
                && left.iter().all(|(name, value)| match right.get(name) {
                    Some(other) => are_equal(value, other),
                    None => (unpaired.iter())
                        .position(|(other_name, other)| {
                            are_alike(name, other_name) && are_equal(value, other)
                        })
                        .map(|index| unpaired.swap_remove(index))
                        .is_some(),
                })
        }
        _ => approved == made,
    }
}
