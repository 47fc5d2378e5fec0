//! A multimap: each key has a set of values.

use std::{
    collections::{BTreeSet, HashMap},
    hash::Hash,
};

pub(super) struct Relation<K, V>(HashMap<K, BTreeSet<V>>);

impl<K, V> Default for Relation<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V: Ord + Copy> Relation<K, V> {
    pub(super) fn add(&mut self, key: K, value: V) {
        self.0.entry(key).or_default().insert(value);
    }

    pub(super) fn remove(&mut self, key: K, value: V) {
        if self.0.get_mut(&key).is_some_and(|values| values.remove(&value) && values.is_empty()) {
            self.0.remove(&key);
        }
    }

    pub(super) fn of(&self, key: K) -> impl Iterator<Item = V> {
        self.0.get(&key).into_iter().flatten().copied()
    }
}
