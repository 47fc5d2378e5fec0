//! Masks credentials in text and JSON. Nothing here reads a clock or does I/O.
//!
//! Start with [`Masker`]. An agent writes the text and an approver reads it, so where a mask could cover either the
//! rest of a secret or something that runs, the text stays visible.
//!
//! | Module | Holds |
//! |---|---|
//! | `json` | the walk through a JSON value |
//! | `mask` | the form of a mask |
//! | `scan` | the one pass over a text |
//! | `assignments` | a credential's name and its value in text: `.env`, YAML, options, query strings |
//! | `pem`, `urls`, `shapes` | secrets that are known by their form |
//! | `quotes` | whether a quotation mark opens a string |
//! | `values` | how much of a named value is the secret |
//! | `names` | which names are those of credentials |

mod assignments;
mod json;
mod mask;
mod names;
mod pem;
mod quotes;
mod scan;
mod shapes;
mod urls;
mod values;

use serde_json::Value;

/// Replaces each secret with `[masked KIND, N chars, HEX]`. Different inputs give different outputs, short of a
/// collision of the 64-bit keyed digest. Time is linear in the input.
#[derive(Clone)]
pub struct Masker {
    key: [u8; 32],
}

impl Masker {
    /// Whoever has `key` can test guesses of a secret against its mask.
    pub fn new(key: [u8; 32]) -> Masker {
        Masker { key }
    }

    /// The text with its secrets masked, or `None` if it has none.
    pub fn text(&self, text: &str) -> Option<String> {
        mask::replace(&self.key, text, scan::Scan::new(text, None))
    }

    /// The value with its secrets masked, or `None` if it has none. Objects and lists keep their structure.
    pub fn json(&self, value: &Value) -> Option<Value> {
        json::masked(self, value, None)
    }
}
