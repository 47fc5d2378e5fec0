//! The walk through a JSON value. It copies only once it has found something to mask.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::{
    Masker,
    mask::{mask, replace},
    names::Credential,
    scan::Scan,
    values,
};

/// Members that hold the secret of a credential that is an object. Others, such as `name`, describe it.
const CONTENTS: [&str; 8] = ["value", "data", "text", "plain", "old", "new", "current", "default"];

/// `named` is the credential that `value` is the value of.
pub(crate) fn masked(masker: &Masker, value: &Value, named: Option<Credential>) -> Option<Value> {
    match value {
        Value::Null | Value::Bool(_) => None,
        // A kind of its own keeps `1234` apart from `"1234"`.
        Value::Number(number) => named
            .filter(|credential| credential.is_certain)
            .map(|_| mask(&masker.key, "number", &number.to_string()).into()),
        Value::String(text) => {
            let secret = named.and_then(|credential| values::of_member(text, credential));
            replace(&masker.key, text, Scan::new(text, secret)).map(Value::String)
        }
        Value::Array(items) => list(masker, items, named).map(Value::Array),
        Value::Object(members) => object(masker, members, named).map(Value::Object),
    }
}

fn list(masker: &Masker, items: &[Value], named: Option<Credential>) -> Option<Vec<Value>> {
    let (mut changes, mut option) = (Vec::new(), None);
    for (index, item) in items.iter().enumerate() {
        let is_option = item.as_str().is_some_and(|word| word.starts_with('-'));
        changes
            .extend(masked(masker, item, option.filter(|_| !is_option).or(named)).map(|item| (index, item)));
        // A command as a list of words: `["--password", "x"]`.
        let name = item.as_str().and_then(|word| word.strip_prefix("--")).filter(|name| !name.contains('='));
        option = name.and_then(Credential::of_option);
    }
    let mut changes = changes.into_iter().peekable();
    changes.peek()?;
    let copy = |(index, item): (usize, &Value)| {
        changes.next_if(|(changed, _)| *changed == index).map_or_else(|| item.clone(), |(_, item)| item)
    };
    Some(items.iter().enumerate().map(copy).collect())
}

fn object(
    masker: &Masker,
    members: &Map<String, Value>,
    named: Option<Credential>,
) -> Option<Map<String, Value>> {
    // A variable or a header as a pair: `{"name": "DB_PASSWORD", "value": "x"}`. A payee and a sum are none.
    let paired = |value: &Value| {
        value.as_str().filter(|text| text.parse::<f64>().is_err())?;
        let names = ["name", "key"].iter().filter_map(|label| members.get(*label)?.as_str());
        names.filter(|name| !name.contains(' ')).find_map(Credential::named)
    };
    let mut changes = Vec::new();
    for (name, value) in members {
        let credential = Credential::named(name)
            .or_else(|| named.filter(|_| CONTENTS.contains(&name.as_str())))
            .or_else(|| (name == "value").then(|| paired(value))?);
        let (new_name, new_value) = (masker.text(name), masked(masker, value, credential));
        if new_name.is_some() || new_value.is_some() {
            changes.push((
                name,
                new_name.unwrap_or_else(|| name.clone()),
                new_value.unwrap_or_else(|| value.clone()),
            ));
        }
    }
    if changes.is_empty() {
        return None;
    }
    // All old names go first: one of them may be a lookalike of another's mask.
    let changed = BTreeSet::from_iter(changes.iter().map(|(name, ..)| *name));
    let unchanged = members.iter().filter(|(name, _)| !changed.contains(name));
    let mut copy: Map<_, _> = unchanged.map(|(name, value)| (name.clone(), value.clone())).collect();
    copy.extend(changes.into_iter().map(|(_, name, value)| (name, value)));
    Some(copy)
}
