//! Files rules under a clue that a call must have to match them, so that a call meets few of a large policy.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::RuleId;
use serde_json::Value;

use super::{Rule, conditions::Reading, pattern::words_in};

/// Where in a call a clue is looked for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Action,
    Names {
        /// Such rules do not catch a call that keeps its resource to itself.
        is_for_every_tool: bool,
    },
    Argument(String, Reading),
}

/// A rule matches no call that has none of these clues there.
pub(super) type Label = (Source, Vec<String>);

/// What a call offers to find its rules by.
pub(super) struct Clues<'a> {
    pub(super) folded_action: &'a str,
    /// Gives `None` if its names can match a pattern without having its words.
    pub(super) name_words: &'a dyn Fn() -> Option<BTreeSet<&'a str>>,
    pub(super) is_unnamed: bool,
    pub(super) arguments: Option<&'a Value>,
}

impl Clues<'_> {
    /// Shows each clue from that source. `None` if any rule that is filed there could match.
    fn show(&self, source: &Source, mut look_up: impl FnMut(&str)) -> Option<()> {
        match source {
            Source::Action => words_in(self.folded_action).for_each(look_up),
            Source::Names { is_for_every_tool: false } if self.is_unnamed => return None,
            Source::Names { .. } => (self.name_words)()?.into_iter().for_each(look_up),
            Source::Argument(pointer, reading) => reading.show(self.arguments, pointer, &mut look_up)?,
        }
        Some(())
    }
}

#[derive(Default)]
pub(super) struct Shelf {
    labels: BTreeMap<RuleId, Option<Label>>,
    unlabelled: BTreeSet<RuleId>,
    drawers: BTreeMap<Source, BTreeMap<String, BTreeSet<RuleId>>>,
}

impl Shelf {
    pub(super) fn all(&self) -> impl Iterator<Item = RuleId> {
        self.labels.keys().copied()
    }

    /// Adds all the rules that match the call, and maybe others, some more than once.
    pub(super) fn find(&self, clues: &Clues<'_>, found: &mut Vec<RuleId>) {
        found.extend(&self.unlabelled);
        for (source, drawer) in &self.drawers {
            let mut hits = BTreeMap::new();
            match clues.show(source, |clue| hits.extend(drawer.get_key_value(clue))) {
                Some(()) => found.extend(hits.into_values().flatten()),
                None => found.extend(drawer.values().flatten()),
            }
        }
    }

    /// Of the labels that would do, it takes the one that the fewest rules share.
    pub(super) fn put(&mut self, rule: &Rule) {
        let crowd = |(source, clues): &Label| -> usize {
            let filed = clues.iter().filter_map(|clue| self.drawers.get(source)?.get(clue));
            filed.map(BTreeSet::len).sum()
        };
        let label = labels_for(rule).filter(|(_, clues)| !clues.is_empty()).min_by_key(crowd);
        match &label {
            Some((source, clues)) => {
                let drawer = self.drawers.entry(source.clone()).or_default();
                for clue in clues {
                    drawer.entry(clue.clone()).or_default().insert(rule.id);
                }
            }
            None => _ = self.unlabelled.insert(rule.id),
        }
        self.labels.insert(rule.id, label);
    }

    pub(super) fn take(&mut self, id: RuleId) {
        self.unlabelled.remove(&id);
        let Some((source, clues)) = self.labels.remove(&id).flatten() else { return };
        let Some(drawer) = self.drawers.get_mut(&source) else { return };
        for clue in clues {
            if drawer.get_mut(&clue).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                drawer.remove(&clue);
            }
        }
        if drawer.is_empty() {
            self.drawers.remove(&source);
        }
    }
}

fn labels_for(rule: &Rule) -> impl Iterator<Item = Label> {
    let names = Source::Names { is_for_every_tool: rule.is_for_every_tool() };
    let of_names = rule.resource.iter().flat_map(|pattern| pattern.needed_words());
    // A plain action has a shelf of its own, where its words tell nothing.
    let of_action = rule.action.needed_words().filter(|_| rule.action.folded.contains('*'));
    (of_names.map(move |word| (names.clone(), vec![word.to_owned()])))
        .chain(rule.conditions.iter().flat_map(|condition| condition.labels()))
        .chain(of_action.map(|word| (Source::Action, vec![word.to_owned()])))
}
