//! What rules are filed under. A key is a hash, and two that collide only make a lookup give more rules.

use govledger_model::PrincipalId;

use crate::matching::name::Name;
use crate::matching::normal::fold;
use crate::matching::pattern::ResourcePattern;

/// The longest beginning of a word that can be a key, in bytes.
const START_BYTES: usize = 63;

/// Where a key's text comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Tool,
    Resource,
    /// The tool of a rule that restricts a resource.
    GuardedTool,
    GuardOfEveryTool,
    /// The folder above a pattern's first star.
    Ancestor,
    /// The value of an argument, a word of it, or a host in it.
    Value,
    ArgumentWord,
    Host,
    /// An argument that a condition holds for, whatever its operands are.
    Unusual,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    hash: u64,
    /// If it is only the beginning of a word, its length; else 0.
    pub(super) start_length: usize,
}

impl Key {
    pub(super) fn of(source: Source, text: &str) -> Self {
        Self { hash: 0xcbf2_9ce4_8422_2325, start_length: 0 }.and(&[source as u8]).and(text.as_bytes())
    }

    /// FNV-1a, which lets each beginning of a text be hashed in one pass.
    pub(super) fn and(self, bytes: &[u8]) -> Self {
        let hash = bytes
            .iter()
            .fold(self.hash, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
        Self { hash, ..self }
    }

    fn start(source: Source, word: &str, length: usize) -> Self {
        Self { start_length: length, ..Self::of(source, "*").and(&word.as_bytes()[..length]) }
    }

    pub(super) fn hash_for(self, agent: Option<PrincipalId>) -> u64 {
        agent.map_or(self, |agent| self.and(agent.0.as_bytes())).hash
    }
}

fn separates(character: char) -> bool {
    character.is_ascii() && !character.is_ascii_alphanumeric()
}

/// The words that every match of a folded pattern has, whole or as the beginning of a word.
pub(super) fn of_pattern(source: Source, pattern: &str) -> Vec<Key> {
    let key = |piece: &str| match piece.split_once('*') {
        None => (!piece.is_empty()).then(|| Key::of(source, piece)),
        Some((start, _)) => {
            (!start.is_empty()).then(|| Key::start(source, start, start.len().min(START_BYTES)))
        }
    };
    pattern.split(|character| character != '*' && separates(character)).filter_map(key).collect()
}

/// The same for a pattern of resources. A command meets it as it is written, so only the words of both spellings count.
pub(super) fn of_resource(source: Source, pattern: &ResourcePattern) -> Vec<Key> {
    let (mut keys, as_written) =
        (of_pattern(source, &pattern.folded), of_pattern(source, &fold(&pattern.written)));
    keys.retain(|key| as_written.contains(key));
    keys
}

/// Adds the words of each form of a name.
pub(super) fn add_name(source: Source, name: &Name<'_>, start_lengths: u64, keys: &mut Vec<Key>) {
    let wide = name.wide();
    for text in wide.forms.iter().map(|form| &form.slashed).chain(&wide.command) {
        add_words(source, text, start_lengths, keys);
    }
}

/// Adds the words of a folded name, and their beginnings of each length whose bit is set in `start_lengths`.
pub(super) fn add_words(source: Source, name: &str, start_lengths: u64, keys: &mut Vec<Key>) {
    for word in name.split(separates).filter(|word| !word.is_empty()) {
        let lengths = (1..=word.len().min(START_BYTES)).filter(|length| start_lengths >> length & 1 == 1);
        keys.push(Key::of(source, word));
        keys.extend(lengths.map(|length| Key::start(source, word, length)));
    }
}

/// The folder itself, and each that holds it.
pub(super) fn of_ancestors(folder: &str) -> Vec<Key> {
    let mut key = Key::of(Source::Ancestor, "");
    let mut keys = vec![key];
    for segment in folder.split_inclusive('/') {
        key = key.and(segment.as_bytes());
        keys.push(key);
    }
    keys
}
