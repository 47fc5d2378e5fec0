//! The parts of a call that are judged alone, and which rules decide one of them.

use std::collections::BTreeSet;

use govledger_model::{Mode, Quorum};

use super::{Question, sieve::Sieve};
use crate::{
    Call,
    v1::Ordered,
    v2::{
        Fit, Name, Rule, Rulebook, arguments::mentions_in, pattern::words_in, quorums, shelf::Clues,
        stars::fold,
    },
};

/// So many names are read before the rules are looked up. A call with more meets all that have a resource.
const HELD_NAMES: usize = 64;

enum Subject<'a> {
    Resource(Name),
    /// As written, and folded.
    Command(&'a str, String),
    Mention(Name),
    /// The call itself, if it has no resources and commands.
    Call {
        is_unnamed: bool,
    },
}

impl Subject<'_> {
    fn fit(&self, rule: &Rule) -> Fit {
        match (self, &rule.resource) {
            (Self::Mention(_), None) => Fit::None,
            (_, None) => Fit::Narrow,
            (Self::Resource(name) | Self::Mention(name), Some(pattern)) => pattern.fit(name),
            (Self::Command(written, folded), Some(pattern)) => pattern.fit_text(written, folded),
            (Self::Call { is_unnamed }, Some(_)) => {
                Fit::of(false, || *is_unnamed && !rule.is_for_every_tool())
            }
        }
    }
}

/// `None` if one is a folder, which matches patterns for what it holds.
fn words_of_names<'a>(subjects: &'a [Subject<'_>]) -> Option<BTreeSet<&'a str>> {
    let mut words = BTreeSet::new();
    for subject in subjects {
        match subject {
            Subject::Resource(name) | Subject::Mention(name) if name.is_folder => return None,
            Subject::Resource(name) | Subject::Mention(name) => {
                words.extend(name.spellings().flat_map(words_in))
            }
            Subject::Command(_, folded) => words.extend(words_in(folded)),
            Subject::Call { .. } => {}
        }
    }
    Some(words)
}

/// A resource, a command, a mention or the call itself, with the rules that match it at least widely.
pub(super) struct Part<'a> {
    pub(super) is_mention: bool,
    pub(super) matches: Vec<(&'a Rule, Fit)>,
}

/// What the rules say of one part.
pub(super) struct Finding<'a> {
    pub(super) mode: Mode,
    pub(super) deciders: Vec<&'a Rule>,
    pub(super) is_permitted: bool,
    /// Empty unless it is paused.
    pub(super) quorums: Vec<Quorum>,
}

impl<'a> Part<'a> {
    pub(super) fn all_of(book: &'a Rulebook, question: Question<'_>, call: &Call) -> Vec<Self> {
        let (action, arguments) = (question.action, call.arguments.as_ref());
        let mentions = Vec::from_iter(call.mentions().chain(arguments.into_iter().flat_map(mentions_in)));
        let name_count = call.resources().chain(call.commands()).count() + mentions.len();
        let is_bare = call.resources().chain(call.commands()).next().is_none();
        let mut subjects = (call.resources().map(|it| Subject::Resource(Name::of(it))))
            .chain(call.commands().map(|it| Subject::Command(it, fold(it))))
            .chain(is_bare.then(|| Subject::Call { is_unnamed: call.is_unnamed() }))
            .chain(mentions.into_iter().map(|it| Subject::Mention(Name::of(it))));
        let (folded, first) = (fold(action), Vec::from_iter(subjects.by_ref().take(HELD_NAMES)));
        let clues = Clues {
            folded_action: &folded,
            name_words: &|| words_of_names(&first).filter(|_| name_count < HELD_NAMES),
            is_unnamed: is_bare && call.is_unnamed(),
            arguments,
        };

        let apart_from_resource = |rule: &'a Rule| {
            let conditions = rule.conditions.iter().map(|condition| condition.fit(arguments));
            let fit = Some(rule.action.fit_text(action, &folded)).filter(|fit| *fit != Fit::None)?;
            Some((rule, conditions.fold(fit, Fit::min))).filter(|(_, fit)| *fit != Fit::None)
        };
        let rules = book.candidates(question.agent, &clues);
        let rules: Vec<_> = rules.into_iter().filter_map(apart_from_resource).collect();
        let sieve = Sieve::of(rules.iter().map(|(rule, _)| *rule), name_count);
        let part = |subject: Subject<'_>| {
            let places = match (&sieve, &subject) {
                (Some(sieve), Subject::Resource(name) | Subject::Mention(name)) => {
                    sieve.places_for(&name.wide().folded, Some(name))
                }
                (Some(sieve), Subject::Command(_, folded)) => sieve.places_for(folded, None),
                (None, _) | (_, Subject::Call { .. }) => (0..rules.len()).collect(),
            };
            let matches = places
                .into_iter()
                .map(|place| rules[place])
                .map(|(rule, fit)| (rule, subject.fit(rule).min(fit)));
            Self {
                is_mention: matches!(subject, Subject::Mention(_)),
                matches: matches.filter(|(_, fit)| *fit != Fit::None).collect(),
            }
        };
        first.into_iter().chain(subjects).map(part).collect()
    }

    pub(super) fn narrow_matches(&self) -> impl Iterator<Item = &'a Rule> {
        self.matches.iter().filter(|(_, fit)| *fit == Fit::Narrow).map(|(rule, _)| *rule)
    }

    /// The five steps of "Which rule decides", for a call of this amount or of an unknown one.
    pub(super) fn judge(&self, amount: Option<u64>) -> Finding<'a> {
        let mode_of = |rule: &Rule| rule.mode_for(amount);
        let gives_way = |rule: &Rule| {
            let is_exception =
                |it: &Rule| mode_of(it).order() < mode_of(rule).order() && it.is_narrower_than(rule);
            !rule.is_final() && self.narrow_matches().any(is_exception)
        };
        let mut rest = self.matches.clone();
        rest.retain(|(rule, fit)| (*fit == Fit::Narrow || mode_of(rule) != Mode::Allow) && !gives_way(rule));
        let mode =
            rest.iter().map(|(rule, _)| mode_of(rule)).max_by_key(|it| it.order()).unwrap_or(Mode::Allow);
        rest.retain(|(rule, _)| mode_of(rule) == mode);

        let has_narrower = |rule: &Rule, wanted: fn(&Rule) -> bool| {
            rest.iter().any(|(it, fit)| *fit == Fit::Narrow && wanted(it) && it.is_narrower_than(rule))
        };
        let names_people = |rule: &Rule| quorums::names_people(&quorums::of_rule(rule));
        let strictest = || rest.iter().map(|(rule, _)| *rule);
        Finding {
            mode,
            deciders: strictest()
                .filter(|rule| mode != Mode::Allow || !has_narrower(rule, |_| true))
                .collect(),
            is_permitted: self.is_mention
                || self.narrow_matches().any(|rule| mode_of(rule) != Mode::Deny)
                || self.matches.iter().any(|(rule, _)| rule.own_mode() == Mode::Approval),
            quorums: (strictest().filter(|_| mode == Mode::Approval))
                .filter(|rule| !(quorums::leaves_the_choice(rule) && has_narrower(rule, names_people)))
                .map(quorums::of_rule)
                .collect(),
        }
    }
}
