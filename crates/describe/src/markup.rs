//! Users' text, shown so that it cannot pass for anything else.
//!
//! Markup is escaped by the template. What is left are characters that have no shape or that reorder their
//! neighbours: each is replaced by a marked code, and the text is isolated from the direction around it.

use govledger_model::{Text, hidden_characters};
use maud::{Markup, html};
use serde_json::Value;

/// Any text.
pub fn exact(text: &str) -> Markup {
    let mut start = 0;
    html! {
        bdi dir="ltr" {
            @for (offset, hidden) in hidden_characters(text) {
                (text[std::mem::replace(&mut start, offset + hidden.len_utf8())..offset])
                @match hidden {
                    '\n' => { mark.break title="Line break" { "↵" } br; }
                    _ => mark title="A character that would not show" { (format!("U+{:04X}", u32::from(hidden))) },
                }
            }
            (text[start..])
        }
    }
}

/// A member that may have been erased.
pub fn shown(text: &Option<Text>) -> Markup {
    match text {
        Some(text) => exact(&text.to_string()),
        None => html! { i.quiet { "erased" } },
    }
}

/// All of a value. Strings are quoted, so that `"1"` is not `1`, and spaces at their ends show.
pub fn exact_json(value: &Value) -> Markup {
    html! {
        @match value {
            Value::String(text) => q.string { (exact(text)) },
            Value::Object(members) if !members.is_empty() => dl.json {
                @for (name, member) in members {
                    div { dt { (exact(name)) } dd { (exact_json(member)) } }
                }
            },
            Value::Array(items) if !items.is_empty() => ol.json {
                @for item in items { li { (exact_json(item)) } }
            },
            other => span.literal { (other) },
        }
    }
}

/// Whether anything but line breaks and tabs is marked when the value is shown.
pub fn hides_characters(value: &Value) -> bool {
    let hides = |text: &str| hidden_characters(text).any(|(_, hidden)| !matches!(hidden, '\n' | '\t'));
    match value {
        Value::String(text) => hides(text),
        Value::Array(items) => items.iter().any(hides_characters),
        Value::Object(members) => {
            members.iter().any(|(name, member)| hides(name) || hides_characters(member))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_no_shape_is_marked_and_never_sent() {
        for hidden in
            ['\u{202e}', '\u{2066}', '\u{200b}', '\u{a0}', '\u{feff}', '\u{3164}', '\u{e0041}', '\r', '\0']
        {
            let markup = exact(&format!("a{hidden}{hidden}b")).0;
            assert_eq!(
                markup.matches(&format!(">U+{:04X}</mark>", u32::from(hidden))).count(),
                2,
                "{markup}"
            );
            assert!(!markup.contains(hidden));
        }
    }

    #[test]
    fn the_worlds_scripts_are_left_alone() {
        let text = "Zoe\u{308} हिन्दी น้ำ שלום 東京 🙂 a\\b";
        assert_eq!(exact(text).0, format!("<bdi dir=\"ltr\">{text}</bdi>"));
    }
}
