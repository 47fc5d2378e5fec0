//! Files a rule by one of its conditions.

use serde_json::Value;

use super::keys::{self, Key, Source};
use crate::matching::argument::Item;
use crate::matching::condition::{Test, TestKind};
use crate::matching::name::Name;

/// What a condition looks at in a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    Text,
    Number,
    Name,
    Hosts,
}

/// The keys of a condition, if it can have any. `rarest` chooses among the words of a pattern.
pub(super) fn of_test(
    test: &Test,
    rarest: impl FnOnce(Vec<Key>) -> Option<Key>,
) -> Option<(Reading, Vec<Key>)> {
    let (reading, mut keys) = match &test.kind {
        TestKind::OneOf(values, _) => {
            let reading = if values.first()?.is_string() { Reading::Text } else { Reading::Number };
            let keys = values.iter().map(|value| reading.keys_of(&Item::new(value), 0)?.pop());
            (reading, keys.collect::<Option<_>>()?)
        }
        TestKind::Matches(pattern) => {
            (Reading::Name, vec![rarest(keys::of_resource(Source::ArgumentWord, pattern))?])
        }
        TestKind::Domains(domains) => {
            (Reading::Hosts, domains.iter().filter_map(|it| of_domains(&it.host).last()).collect())
        }
        TestKind::AtLeast(_) | TestKind::AtMost(_) => return None,
    };
    keys.push(reading.unusual(&test.argument));
    Some((reading, keys))
}

impl Reading {
    pub(super) const ALL: [Self; 4] = [Self::Text, Self::Number, Self::Name, Self::Hosts];

    /// Adds the keys of the conditions that one value of an argument can hold for.
    pub(super) fn add_keys(self, argument: &str, value: &Value, start_lengths: u64, keys: &mut Vec<Key>) {
        let item = Item::new(value);
        let own = self.keys_of(&item, start_lengths);
        // A folder can hold a match of a pattern without having its words.
        let is_unusual = own.is_none() || (self == Self::Name && item.name().is_some_and(Name::is_folder));
        keys.extend(own.into_iter().flatten().chain(is_unusual.then(|| self.unusual(argument))));
    }

    /// None for a value of the wrong type.
    fn keys_of(self, item: &Item<'_>, start_lengths: u64) -> Option<Vec<Key>> {
        let mut keys = Vec::new();
        match self {
            Self::Text => keys.push(Key::of(Source::Value, item.folded()?)),
            // Adding zero makes one number of 0 and -0.
            Self::Number => {
                keys.push(Key::of(Source::Value, "").and(&(item.value.as_f64()? + 0.0).to_le_bytes()))
            }
            Self::Name => keys::add_name(Source::ArgumentWord, item.name()?, start_lengths, &mut keys),
            Self::Hosts => keys.extend(item.hosts()?.iter().flat_map(|host| of_domains(host))),
        }
        Some(keys)
    }

    fn unusual(self, argument: &str) -> Key {
        Key::of(Source::Unusual, argument).and(&[self as u8])
    }
}

/// The keys of each domain that a host lies in, from the top down to the host itself.
fn of_domains(host: &str) -> impl Iterator<Item = Key> + '_ {
    host.rsplit('.').scan(Key::of(Source::Host, ""), |key, label| {
        *key = key.and(label.as_bytes()).and(b".");
        Some(*key)
    })
}
