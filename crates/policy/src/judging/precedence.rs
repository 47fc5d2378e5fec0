//! Which of the rules that match a part of a call give way.

use govledger_model::Mode;

use crate::matching::Fit;

use crate::matching::rule::{Rule, own_mode, rule_mode};

/// A resource, command or mention, or the call itself if it has no resource and no command.
pub(super) struct Part<'p> {
    /// In normal form. The call itself has none.
    pub(super) name: Option<String>,
    pub(super) is_mention: bool,
    /// The rules that match it at least widely, oldest first.
    pub(super) matches: Vec<Match<'p>>,
    /// Those of them that match narrowly.
    narrow: Vec<&'p Rule>,
}

#[derive(Clone, Copy)]
pub(super) struct Match<'p> {
    pub(super) rule: &'p Rule,
    pub(super) fit: Fit,
}

/// Where a matching rule stands among the others.
#[derive(Clone, Copy)]
pub(super) enum Standing<'p> {
    /// It would allow, and matches only widely.
    Unmatched,
    /// It gives way to this narrower and milder rule.
    Yields(&'p Rule),
    Holds(Mode),
}

impl<'p> Part<'p> {
    pub(super) fn new(name: Option<&str>, is_mention: bool, matches: Vec<Match<'p>>) -> Self {
        let narrow = matches.iter().filter(|it| it.fit == Fit::Narrow).map(|it| it.rule).collect();
        Self { name: name.map(str::to_owned), is_mention, matches, narrow }
    }

    /// Where a rule stands, for a call of this amount.
    pub(super) fn standing(&self, Match { rule, fit }: Match<'p>, amount: Option<u64>) -> Standing<'p> {
        match rule_mode(rule, amount) {
            Mode::Allow if fit < Fit::Narrow => Standing::Unmatched,
            Mode::Allow => Standing::Holds(Mode::Allow),
            mode @ (Mode::Approval | Mode::Deny) if rule.is_final() => Standing::Holds(mode),
            mode @ (Mode::Approval | Mode::Deny) => (self.narrowly())
                .find(|other| rule_mode(other, amount) < mode && other.is_narrower_than(rule))
                .map_or(Standing::Holds(mode), Standing::Yields),
        }
    }

    /// Whether a rule lets it through, if only with an approval. A mention needs none that does.
    pub(super) fn is_permitted(&self) -> bool {
        let permits = |it: &Match<'_>| match own_mode(it.rule) {
            Mode::Allow => it.fit == Fit::Narrow,
            Mode::Approval => true,
            Mode::Deny => false,
        };
        self.is_mention || self.matches.iter().any(permits)
    }

    /// The rules that match it narrowly.
    pub(super) fn narrowly(&self) -> impl Iterator<Item = &'p Rule> + '_ {
        self.narrow.iter().copied()
    }
}
