//! Narrows the rules that one name of a call must be held against. A call can have a hundred thousand names.

use std::collections::{BTreeMap, BTreeSet};

use crate::v2::{Name, Rule, pattern::words_in};

/// Sorting the rules pays only for a call with more names than this.
const FEW_NAMES: usize = 4;

/// Rules, by their place in a list.
#[derive(Default)]
pub(super) struct Sieve<'a> {
    for_any_name: Vec<usize>,
    by_word: BTreeMap<&'a str, Vec<usize>>,
    for_any_folder: Vec<usize>,
    by_start: BTreeSet<(&'a str, usize)>,
}

impl<'a> Sieve<'a> {
    pub(super) fn of(rules: impl Iterator<Item = &'a Rule>, name_count: usize) -> Option<Self> {
        if name_count <= FEW_NAMES {
            return None;
        }
        let mut sieve = Self::default();
        for (place, rule) in rules.enumerate() {
            let pattern = rule.resource.as_ref();
            let words = pattern.into_iter().flat_map(|pattern| pattern.needed_words());
            match words.min_by_key(|word| sieve.by_word.get(word).map_or(0, Vec::len)) {
                Some(word) => sieve.by_word.entry(word).or_default().push(place),
                None => sieve.for_any_name.push(place),
            }
            match pattern.and_then(|pattern| pattern.anchor()) {
                Some((_, true)) => sieve.for_any_folder.push(place),
                Some((start, false)) => _ = sieve.by_start.insert((start, place)),
                None => {}
            }
        }
        Some(sieve)
    }

    /// The places of the rules that can match a folded command, or a resource.
    pub(super) fn places_for(&self, folded: &str, name: Option<&Name>) -> Vec<usize> {
        let forms = name.iter().flat_map(|name| &name.wide().forms).map(|form| &*form.text);
        let words = forms.clone().chain([folded]).flat_map(words_in);
        let mut places = Vec::from_iter(
            BTreeSet::from_iter(words)
                .into_iter()
                .filter_map(|word| self.by_word.get(word))
                .flatten()
                .copied(),
        );
        if name.is_some_and(|name| name.is_folder) {
            places.extend(&self.for_any_folder);
            for folder in forms.map(|form| if form == "./" { "" } else { form }) {
                let below =
                    self.by_start.range((folder, 0)..).take_while(|(start, _)| start.starts_with(folder));
                places.extend(below.map(|(_, place)| place));
            }
        }
        places.extend(&self.for_any_name);
        places.sort_unstable();
        places.dedup();
        places
    }
}
