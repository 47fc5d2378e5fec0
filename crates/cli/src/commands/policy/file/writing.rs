//! A policy as TOML. It is written here, since no library spells out bidi and invisible characters.

use std::fmt::Write;

use anyhow::Result;
use govledger_model::{Policy, PolicyRule, is_hidden};
use serde_json::{Map, Value};

use crate::commands::policy::directory::Directory;

/// The order of keys, in a rule and in the tables inside it. A key that is not here comes last.
#[rustfmt::skip]
const ORDER: [&str; 20] = [
    "name", "action", "class", "mode", "agent", "resource", "when", "final", "amount_from", "approval_above",
    "approvers", "required_authority", "limits", "risk_level",
    "argument", "group", "accountable_owner", "calls", "amount", "per",
];

/// The lines of a whole file.
pub(in crate::commands::policy) fn policy(policy: &Policy, directory: &Directory) -> Result<Vec<String>> {
    let mut lines = vec![
        "# The strictest rule that matches wins, and gives way only to a narrower one. Order never matters."
            .into(),
        "# `govledger policy set` keeps `revision` up to date, and refuses a file that has fallen behind."
            .into(),
        format!("revision = {}", policy.revision),
    ];
    if policy.partial {
        lines.push(
            "# Rules for agents that you do not see may be missing, so this file cannot be set.".into(),
        );
        lines.push("partial = true".into());
    }
    if !policy.observe_agent_ids.is_empty() {
        let agents = policy.observe_agent_ids.iter().map(|agent| directory.agents.spelling(agent.0));
        lines.push(String::new());
        lines.push("# Their calls that no rule permits go on, and are marked.".into());
        lines.push(format!("observe = {}", inline(&agents.collect())));
    }
    for each in &policy.rules {
        lines.extend([String::new(), format!("# {}", directory.words(each))]);
        lines.extend(rule(each, directory)?);
    }
    Ok(lines)
}

/// The lines of one rule. It has no id: the server knows it by its name or content, and a copy is a new rule.
pub(in crate::commands::policy) fn rule(rule: &PolicyRule, directory: &Directory) -> Result<Vec<String>> {
    let bare = PolicyRule { id: None, version: None, agent_id: None, ..rule.clone() };
    let mut members: Map<_, _> = serde_json::from_value(serde_json::to_value(bare)?)?;
    members.extend(rule.agent_id.map(|id| ("agent".to_owned(), directory.agents.spelling(id.0).into())));
    let group = rule.approvers.as_ref().and_then(|approvers| approvers.group_id);
    if let Some((group, approvers)) = group.zip(members.get_mut("approvers").and_then(Value::as_object_mut)) {
        approvers.remove("group_id");
        approvers.insert("group".to_owned(), directory.groups.spelling(group.0).into());
    }
    let mut lines = vec!["[[rules]]".to_owned()];
    for (key, value) in in_order(&members) {
        match value {
            // A line for each, so that a change shows well in a diff.
            Value::Array(items) if items.len() > 1 => {
                lines.push(format!("{key} = ["));
                lines.extend(items.iter().map(|item| format!("  {},", inline(item))));
                lines.push("]".to_owned());
            }
            _ => lines.push(format!("{key} = {}", inline(value))),
        }
    }
    Ok(lines)
}

fn in_order(members: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|(key, _)| ORDER.iter().position(|known| known == key).unwrap_or(ORDER.len()));
    members
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(members) => {
            let pairs =
                in_order(members).into_iter().map(|(key, value)| format!("{key} = {}", inline(value)));
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let code = u32::from(character);
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            _ if !is_hidden(character) => quoted.write_char(character),
            _ if code <= 0xffff => write!(quoted, "\\u{code:04x}"),
            _ => write!(quoted, "\\U{code:08x}"),
        };
    }
    quoted + "\""
}
