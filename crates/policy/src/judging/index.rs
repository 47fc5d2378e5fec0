//! Finds the few rules that can match a call, however many there are.
//!
//! Each rule is filed under something that every call which it matches must have: a word of its action or of its
//! resource, or a value of an argument. Of those it takes the one that the fewest other rules have. A lookup may give
//! rules that do not match, and gives them in no fixed order.

mod arguments;
mod keys;

use std::sync::Arc;

use govledger_model::{PrincipalId, RuleId};
use imbl::OrdMap;
use serde_json::Value;

use self::arguments::Reading;
use self::keys::{Key, Source};
use crate::matching::argument::values;
use crate::matching::name::Name;

use crate::matching::rule::Rule;

/// A rule is filed by a condition only if its best word has so many rules already, since each argument that is
/// used in that way costs every call a lookup.
const CROWDED: usize = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Index {
    buckets: OrdMap<u64, Arc<Vec<Arc<Rule>>>>,
    /// The buckets that hold each rule.
    filed: OrdMap<RuleId, Arc<[u64]>>,
    /// The rules on a resource that a folder can hold, by the text before their first star.
    places: OrdMap<(Arc<str>, RuleId), Arc<Rule>>,
    /// The arguments that rules have been filed by, and how.
    arguments: imbl::OrdSet<(Arc<str>, Reading)>,
    /// Bit `n` is set if a rule has been filed by the first `n` bytes of a word.
    start_lengths: u64,
}

/// The rules in the buckets of some keys: those for every agent, and those for this one.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    index: &'a Index,
    agent: Option<PrincipalId>,
}

impl Index {
    /// Files a rule so that lookups for `agent` find it, or without one, all lookups.
    pub(crate) fn insert(&mut self, rule: &Arc<Rule>, agent: Option<PrincipalId>) {
        let mut keys = self.keys_to_match(rule, agent);
        if let Some(resources) = rule.resources.as_ref().filter(|_| rule.can_restrict()) {
            let words = keys::of_pattern(Source::GuardedTool, tool_of(&rule.actions.folded));
            let wordless =
                if rule.action.is_every_tool() { Source::GuardOfEveryTool } else { Source::GuardedTool };
            keys.push(self.rarest(words, agent).map_or(Key::of(wordless, ""), |(_, key)| key));
            if let Some(place) = place_of(rule) {
                if resources.folded[place.0.len()..].contains('/') {
                    keys.push(Key::of(
                        Source::Ancestor,
                        &place.0[..place.0.rfind('/').map_or(0, |slash| slash + 1)],
                    ));
                }
                self.places.insert(place, Arc::clone(rule));
            }
        }
        self.start_lengths |= keys.iter().fold(0, |lengths, key| lengths | 1 << key.start_length);
        let hashes: Arc<[u64]> = keys.iter().map(|key| key.hash_for(agent)).collect();
        for hash in hashes.iter() {
            Arc::make_mut(self.buckets.entry(*hash).or_default()).push(Arc::clone(rule));
        }
        self.filed.insert(rule.id(), hashes);
    }

    pub(crate) fn remove(&mut self, rule: &Arc<Rule>) {
        for hash in self.filed.remove(&rule.id()).iter().flat_map(|hashes| hashes.iter()) {
            let Some(bucket) = self.buckets.get_mut(hash).map(Arc::make_mut) else { continue };
            bucket.retain(|other| !Arc::ptr_eq(other, rule));
            if bucket.is_empty() {
                self.buckets.remove(hash);
            }
        }
        place_of(rule).map(|place| self.places.remove(&place));
    }

    pub(crate) fn lookup(&self, agent: Option<PrincipalId>) -> Lookup<'_> {
        Lookup { index: self, agent }
    }

    /// Keys of which every call that the rule matches by name has one.
    fn keys_to_match(&mut self, rule: &Rule, agent: Option<PrincipalId>) -> Vec<Key> {
        let mut words = keys::of_pattern(Source::Tool, tool_of(&rule.actions.folded));
        if let Some(resources) = &rule.resources {
            words.splice(..0, keys::of_resource(Source::Resource, resources));
        }
        let wordless = Key::of(Source::Tool, "");
        let (crowd, word) = self.rarest(words, agent).unwrap_or((self.crowd(wordless, agent), wordless));
        let by_value = rule.tests.iter().filter(|_| crowd >= CROWDED).find_map(|test| {
            let (reading, keys) = arguments::of_test(test, |words| Some(self.rarest(words, agent)?.1))?;
            (self.crowd(keys[0], agent) < crowd).then_some((test, reading, keys))
        });
        let Some((test, reading, keys)) = by_value else { return vec![word] };
        self.arguments.insert((test.argument.as_str().into(), reading));
        keys
    }

    fn rarest(&self, keys: Vec<Key>, agent: Option<PrincipalId>) -> Option<(usize, Key)> {
        keys.into_iter()
            .map(|key| (self.crowd(key, agent), key))
            .min_by_key(|(crowd, key)| (*crowd, key.start_length))
    }

    fn crowd(&self, key: Key, agent: Option<PrincipalId>) -> usize {
        self.buckets.get(&key.hash_for(agent)).map_or(0, |bucket| bucket.len())
    }
}

fn tool_of(action: &str) -> &str {
    action.strip_prefix("tool:").unwrap_or_default()
}

fn place_of(rule: &Rule) -> Option<(Arc<str>, RuleId)> {
    let resources = rule.resources.as_ref().filter(|resources| resources.is_anchored())?;
    Some((resources.folded.split('*').next()?.into(), rule.id()))
}

impl<'a> Lookup<'a> {
    /// The rules that are not filed by a resource, and that can match a call of this folded action.
    pub(crate) fn by_tool(
        self,
        action: &str,
        arguments: Option<&Value>,
    ) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let mut keys = self.words(Source::Tool, tool_of(action));
        for (argument, reading) in &self.index.arguments {
            values(arguments, argument)
                .iter()
                .for_each(|value| reading.add_keys(argument, value, self.index.start_lengths, &mut keys));
        }
        self.rules(keys)
    }

    /// The rules that are filed by a resource, and that can match this name.
    pub(crate) fn by_name(self, name: &Name<'_>) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let mut keys = Vec::new();
        keys::add_name(Source::Resource, name, self.index.start_lengths, &mut keys);
        self.rules(keys)
    }

    /// The rules that can restrict something below this folder.
    pub(crate) fn below(self, name: &Name<'_>) -> Vec<&'a Rule> {
        let mut found = Vec::new();
        for form in name.wide().forms.iter().filter(|form| form.had_slash) {
            let folder = if form.slashed == "./" { "" } else { &form.slashed };
            let later = self.index.places.range((Arc::from(folder), RuleId::default())..);
            found.extend(
                later.take_while(|((place, _), _)| place.starts_with(folder)).map(|(_, rule)| &**rule),
            );
            found.extend(self.rules(keys::of_ancestors(folder)));
        }
        found
    }

    /// The rules on a resource that can restrict a call of this folded action.
    pub(crate) fn guards(
        self,
        action: &str,
        of_every_tool: bool,
    ) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let mut keys = self.words(Source::GuardedTool, tool_of(action));
        keys.extend(of_every_tool.then(|| Key::of(Source::GuardOfEveryTool, "")));
        self.rules(keys)
    }

    /// The rules that `rule` can lie within.
    pub(crate) fn around(self, rule: &Rule) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let mut keys = self.words(Source::Tool, tool_of(&rule.actions.folded));
        for test in &rule.tests {
            let Some(example) = test.example() else { continue };
            Reading::ALL.iter().for_each(|reading| {
                reading.add_keys(&test.argument, &example, self.index.start_lengths, &mut keys)
            });
        }
        let by_name = rule.resources.as_ref().map(|it| self.by_name(&Name::resource(&it.written)));
        self.rules(keys).chain(by_name.into_iter().flatten())
    }

    fn words(self, source: Source, text: &str) -> Vec<Key> {
        let mut keys = vec![Key::of(source, "")];
        keys::add_words(source, text, self.index.start_lengths, &mut keys);
        keys
    }

    fn rules(self, mut keys: Vec<Key>) -> impl Iterator<Item = &'a Rule> + use<'a> {
        keys.sort_unstable();
        keys.dedup();
        let hashes = move |key: Key| [Some(key.hash_for(None)), self.agent.map(|it| key.hash_for(Some(it)))];
        let buckets =
            keys.into_iter().flat_map(hashes).filter_map(move |hash| self.index.buckets.get(&hash?));
        buckets.flat_map(|bucket| bucket.iter().map(Arc::as_ref))
    }
}
