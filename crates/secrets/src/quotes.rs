//! Whether a quotation mark opens a string. In `echo "password="; reboot; echo ""` the mark after the name closes
//! one, and what stands between it and the next is a command.

use serde::de::IgnoredAny;

/// What is known of one kind of quotation mark in the text that was read.
#[derive(Clone, Copy, Default)]
struct Marks {
    read: usize,
    is_open: bool,
    /// Languages would disagree on which marks pair up.
    is_ambiguous: bool,
}

pub(crate) struct Quotes<'a> {
    text: &'a str,
    marks: [Marks; 2],
    is_json: Option<bool>,
}

impl<'a> Quotes<'a> {
    pub(crate) fn new(text: &'a str) -> Quotes<'a> {
        Quotes { text, marks: Default::default(), is_json: None }
    }

    /// Whether the whole text is a JSON document, and so no script.
    pub(crate) fn is_json(&mut self) -> bool {
        let text = self.text.trim_start();
        *self.is_json.get_or_insert_with(|| {
            text.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
        })
    }

    /// Whether the mark at `position` opens a string beyond doubt. Each call reads on from the one before.
    pub(crate) fn opens(&mut self, position: usize) -> bool {
        let (bytes, is_json) = (self.text.as_bytes(), self.is_json());
        let mark = bytes[position];
        let marks = &mut self.marks[usize::from(mark == b'"')];
        while marks.read < position {
            match bytes[marks.read] {
                b'\\' if is_json => marks.read += 1,
                b'\\' if bytes[marks.read + 1] == mark => marks.is_ambiguous = true,
                byte if byte == mark => marks.is_open = !marks.is_open,
                b'"' | b'\'' | b'`' | b'\n' if marks.is_open && !is_json => marks.is_ambiguous = true,
                _ => {}
            }
            marks.read += 1;
        }
        marks.read == position && !marks.is_open && !marks.is_ambiguous && (mark == b'"' || !is_json)
    }
}
