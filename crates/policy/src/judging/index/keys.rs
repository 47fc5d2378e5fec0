//! What rules are filed under. A key is a hash, and two that collide only make a lookup give more rules.

use govledger_model::PrincipalId;
use serde_json::Value;

use crate::matching::normal::fold;

/// The longest beginning of a word that can be a key, in bytes.
const START_BYTES: usize = 63;

/// What a key's text is a part of.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Tool,
    Resource,
    /// The tool of a rule that restricts a resource.
    GuardedTool,
    GuardOfEveryTool,
    /// The folder above a pattern's first star.
    Ancestor,
    Text,
    Number,
    /// An argument that is no string, or no number.
    NoText,
    NoNumber,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    hash: u64,
    /// If it is only the beginning of a word, its length; else 0.
    pub(super) start_length: usize,
}

impl Key {
    pub(super) fn of(part: Part, text: &str) -> Self {
        Self { hash: 0xcbf2_9ce4_8422_2325, start_length: 0 }.and(&[part as u8]).and(text.as_bytes())
    }

    /// FNV-1a, which lets each beginning of a text be hashed in one pass.
    fn and(self, bytes: &[u8]) -> Self {
        let hash = bytes
            .iter()
            .fold(self.hash, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
        Self { hash, ..self }
    }

    fn start(part: Part, word: &str, length: usize) -> Self {
        Self { start_length: length, ..Self::of(part, "*").and(&word.as_bytes()[..length]) }
    }

    pub(super) fn hash_for(self, agent: Option<PrincipalId>) -> u64 {
        agent.map_or(self, |agent| self.and(agent.0.as_bytes())).hash
    }
}

fn separates(character: char) -> bool {
    character.is_ascii() && !character.is_ascii_alphanumeric()
}

/// The words that every match of a folded pattern has, whole or as the beginning of a word. With another spelling,
/// those that both have.
pub(super) fn of_pattern(part: Part, pattern: &str, other_spelling: Option<&str>) -> Vec<Key> {
    let key = |piece: &str| match piece.split_once('*') {
        None => (!piece.is_empty()).then(|| Key::of(part, piece)),
        Some((start, _)) => {
            (!start.is_empty()).then(|| Key::start(part, start, start.len().min(START_BYTES)))
        }
    };
    let others = other_spelling.map(|other| of_pattern(part, other, None));
    let keys = pattern.split(|character| character != '*' && separates(character)).filter_map(key);
    keys.filter(|key| others.as_ref().is_none_or(|others| others.contains(key))).collect()
}

/// Adds the words of a folded name, and their beginnings of each length whose bit is set in `start_lengths`.
pub(super) fn add_words(part: Part, name: &str, start_lengths: u64, keys: &mut Vec<Key>) {
    for word in name.split(separates).filter(|word| !word.is_empty()) {
        let lengths = (1..=word.len().min(START_BYTES)).filter(|length| start_lengths >> length & 1 == 1);
        keys.push(Key::of(part, word));
        keys.extend(lengths.map(|length| Key::start(part, word, length)));
    }
}

/// The folder itself, and each that holds it.
pub(super) fn of_ancestors(folder: &str) -> Vec<Key> {
    let mut key = Key::of(Part::Ancestor, "");
    let mut keys = vec![key];
    for segment in folder.split_inclusive('/') {
        key = key.and(segment.as_bytes());
        keys.push(key);
    }
    keys
}

fn of_value(argument: &str, value: &Value) -> Option<Key> {
    let text = value.as_str().map(|text| Key::of(Part::Text, argument).and(fold(text).as_bytes()));
    // Adding zero makes one number of 0 and -0.
    text.or_else(|| Some(Key::of(Part::Number, argument).and(&(value.as_f64()? + 0.0).to_le_bytes())))
}

/// The keys of a condition that lists only strings, or only numbers: its values, and then the wrong types.
pub(super) fn of_condition(argument: &str, values: &[Value]) -> Option<Vec<Key>> {
    let is_text = values.first()?.is_string();
    let keys = values.iter().map(|value| of_value(argument, value).filter(|_| value.is_string() == is_text));
    keys.chain([Some(Key::of(if is_text { Part::NoText } else { Part::NoNumber }, argument))]).collect()
}

/// The keys of the conditions that one item of an argument can hold for.
pub(super) fn of_item(argument: &str, item: &Value) -> impl Iterator<Item = Key> + use<> {
    let no_text = (!item.is_string()).then(|| Key::of(Part::NoText, argument));
    let no_number = (!item.is_number()).then(|| Key::of(Part::NoNumber, argument));
    [of_value(argument, item), no_text, no_number].into_iter().flatten()
}
