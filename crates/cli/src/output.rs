//! Results as JSON, as a table, or as a record with a line per member.

use std::{collections::HashMap, fmt::Display};

use anyhow::Result;
use comfy_table::{Table, presets::NOTHING};
use govledger_model::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{
    options::Options,
    terminal::{printable, say},
};

const CELL_CHARS: usize = 120;

pub(crate) fn json(value: &impl Serialize) -> Result<()> {
    serde_json::to_string_pretty(value)?.lines().try_for_each(|line| say!("{line}"))
}

/// Prints a checkpoint or a proof as the file that it is, or as the one member of a JSON object.
pub(crate) fn document(options: &Options, member: &str, text: &str) -> Result<()> {
    match options.json {
        true => json(&serde_json::json!({ member: text })),
        false => text.lines().try_for_each(|line| say!("{line}")),
    }
}

/// `1 event`, `2 events`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Prints rows in columns, under `header` unless that is empty.
pub(crate) fn grid(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows.into_iter().map(|row| row.into_iter().map(printable)));
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| heading(name)));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().try_for_each(|line| say!("{}", line.trim_end()))
}

/// The same without the columns that no row fills.
pub(crate) fn sparse_grid(header: &[&str], rows: Vec<Vec<String>>) -> Result<()> {
    let filled =
        Vec::from_iter((0..header.len()).filter(|column| rows.iter().any(|row| !row[*column].is_empty())));
    let header = Vec::from_iter(filled.iter().map(|column| header[*column]));
    grid(&header, rows.iter().map(|row| filled.iter().map(|column| row[*column].clone()).collect()))
}

/// `OWNER` for `owner_id`, since a name stands in for the id.
fn heading(member: &str) -> String {
    member.trim_start_matches("presentation/").trim_end_matches("_id").replace(['_', '/'], " ").to_uppercase()
}

/// The names that stand for ids in what is printed for people.
#[derive(Default)]
pub(crate) struct Names(pub HashMap<String, String>);

impl Names {
    /// From resources that have an `id` and a `name`.
    pub(crate) fn of(items: impl IntoIterator<Item = Value>) -> Self {
        let named = |item: Value| Some((item["id"].as_str()?.to_owned(), item["name"].as_str()?.to_owned()));
        Self(items.into_iter().filter_map(named).collect())
    }

    /// The name, or the id where there is none.
    pub(crate) fn name(&self, id: impl ToString) -> String {
        let id = id.to_string();
        self.0.get(&id).cloned().unwrap_or(id)
    }
    /// Prints these members of each item. A column may be a path, such as `operator/mode`.
    pub(crate) fn table(&self, items: &[Value], columns: &[&str]) -> Result<()> {
        let cell = |item: &Value, column: &str| match (column, item.pointer(&format!("/{column}"))) {
            (_, None) => String::new(),
            ("id", Some(Value::String(id))) => id.clone(),
            (_, Some(value)) => shortened(self.cell(value)),
        };
        grid(columns, items.iter().map(|item| columns.iter().map(|column| cell(item, column)).collect()))
    }

    /// Prints every member of a resource, its id and name first.
    pub(crate) fn record(&self, resource: &Value) -> Result<()> {
        let mut rows = Vec::new();
        self.flatten("", resource, &mut rows);
        rows.sort_by_key(|row| {
            ["id", "name", "title"].iter().position(|first| row[0] == *first).unwrap_or(3)
        });
        grid(&[], rows)
    }

    /// The name with its id, since two principals may share a name.
    pub(crate) fn describe(&self, id: impl ToString) -> String {
        let id = id.to_string();
        self.0.get(&id).map_or_else(|| id.clone(), |name| format!("{name} ({id})"))
    }

    fn flatten(&self, path: &str, value: &Value, rows: &mut Vec<Vec<String>>) {
        let shown = match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.flatten(format!("{path}.{name}").trim_start_matches('.'), member, rows);
                }
                return;
            }
            Value::Array(items) if items.is_empty() => return,
            Value::String(id) if path == "id" => id.clone(),
            Value::String(id) if self.0.contains_key(id) => self.describe(id),
            _ => self.cell(value),
        };
        rows.push(vec![path.to_owned(), shown]);
    }

    fn cell(&self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => match text.parse() {
                Ok(time) => to_the_second(time),
                Err(_) => self.0.get(text).unwrap_or(text).clone(),
            },
            Value::Array(items) => listed(items.iter().map(|item| self.cell(item))),
            Value::Object(members) => {
                let pairs = members.iter().map(|(name, member)| format!("{name}={}", self.cell(member)));
                pairs.collect::<Vec<_>>().join(" ")
            }
            other => other.to_string(),
        }
    }
}

/// One long cell would widen every row of a table. `show` and `--json` have all of it.
pub(crate) fn shortened(cell: String) -> String {
    match cell.char_indices().nth(CELL_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell,
    }
}

pub(crate) fn to_the_second(time: Timestamp) -> String {
    format!("{:.19}Z", time.to_string())
}
