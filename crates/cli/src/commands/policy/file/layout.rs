//! Where things stand in the text of a policy file.

use std::{collections::HashMap, ops::Range};

use anyhow::Result;
use serde_json::value::RawValue;
use toml::de::DeTable;

pub(super) struct Layout {
    pub is_json: bool,
    /// Where the text begins, after any byte order mark. The other offsets count from there.
    start: usize,
    line_ends: Vec<usize>,
    /// By JSON Pointer: the top members, each rule, and each member of a rule.
    spans: HashMap<String, Range<usize>>,
}

impl Layout {
    fn new(text: &str, start: usize, is_json: bool) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { is_json, start, line_ends, spans: HashMap::new() }
    }

    pub(super) fn of_toml(text: &str, start: usize) -> Result<Self> {
        let mut layout = Self::new(text, start, false);
        for (key, value) in DeTable::parse(text)?.get_ref() {
            let key = key.get_ref();
            layout.spans.insert(format!("/{key}"), value.span());
            for (index, item) in value.get_ref().as_array().into_iter().flatten().enumerate() {
                layout.spans.insert(format!("/{key}/{index}"), item.span());
                for (member, _) in item.get_ref().as_table().into_iter().flatten() {
                    layout.spans.insert(format!("/{key}/{index}/{}", member.get_ref()), member.span());
                }
            }
        }
        Ok(layout)
    }

    pub(super) fn of_json(text: &str, start: usize) -> Result<Self> {
        type Members<'a> = HashMap<String, &'a RawValue>;
        let mut layout = Self::new(text, start, true);
        // A raw value is a slice of the text.
        let mut add = |pointer: String, value: &RawValue| {
            let offset = value.get().as_ptr().addr() - text.as_ptr().addr();
            layout.spans.insert(pointer, offset..offset + value.get().len());
        };
        for (key, value) in serde_json::from_str::<Members>(text)? {
            add(format!("/{key}"), value);
            let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
            for (index, item) in items.into_iter().enumerate() {
                add(format!("/{key}/{index}"), item);
                for (member, value) in serde_json::from_str::<Members>(item.get()).unwrap_or_default() {
                    add(format!("/{key}/{index}/{member}"), value);
                }
            }
        }
        Ok(layout)
    }

    /// The line of what a pointer names, or of the nearest thing around it.
    pub(super) fn line(&self, pointer: &str) -> Option<usize> {
        match self.spans.get(pointer) {
            Some(span) => Some(self.line_ends.partition_point(|end| *end < span.start) + 1),
            None => self.line(pointer.rsplit_once('/')?.0),
        }
    }

    /// The saved text with this revision, in place of the one that it has or at its top.
    pub(super) fn with_revision(&self, saved: &str, revision: u64) -> String {
        let newline = if saved.contains("\r\n") { "\r\n" } else { "\n" };
        let (span, new) = match (self.spans.get("/revision"), saved[self.start..].find('{')) {
            (Some(span), _) => (span.clone(), revision.to_string()),
            (None, Some(brace)) if self.is_json => {
                (brace + 1..brace + 1, format!("\"revision\": {revision},"))
            }
            (None, _) => (0..0, format!("revision = {revision}{newline}{newline}")),
        };
        [&saved[..self.start + span.start], &new, &saved[self.start + span.end..]].concat()
    }
}
