//! Which rules match each part of a call, and which of them give way.

use std::collections::BTreeMap;

use govledger_model::Mode;

use super::call::Call;
use super::rule_set::{RuleSet, distinct};
use crate::matching::Fit;
use crate::matching::name::Name;
use crate::matching::rule::{Rule, own_mode, rule_mode};

/// A resource, command or mention, or the call itself if it has no resource and no command.
pub(super) struct Part<'p> {
    /// In normal form. The call itself has none.
    pub(super) name: Option<String>,
    pub(super) is_mention: bool,
    /// The rules that match it at least widely, oldest first.
    pub(super) matches: Vec<Match<'p>>,
}

#[derive(Clone, Copy)]
pub(super) struct Match<'p> {
    pub(super) rule: &'p Rule,
    pub(super) fit: Fit,
}

/// The parts of a call. A mention that no rule matches is left out.
pub(super) fn parts<'p>(rules: &'p RuleSet, call: &Call<'_>) -> Vec<Part<'p>> {
    let (lookup, arguments) = (rules.index.lookup(Some(call.agent)), call.sent.arguments.as_ref());
    // Conditions can be costly, and many names can lead to one rule.
    let mut known = BTreeMap::new();
    let mut fit_without_resource = |rule: &Rule| {
        let fit = if rule.is_for(call.agent) {
            rule.actions.fit(&call.action, &call.folded_action)
        } else {
            Fit::No
        };
        if fit == Fit::No || rule.tests.is_empty() {
            return fit;
        }
        *known
            .entry(rule.id())
            .or_insert_with(|| rule.tests.iter().map(|test| test.fit(arguments)).fold(fit, Fit::min))
    };
    let of_tool = distinct(
        lookup.by_tool(&call.folded_action, arguments).filter(|rule| fit_without_resource(rule) > Fit::No),
    );

    let mut parts = Vec::with_capacity(call.names.len().max(1));
    if call.names.is_empty() {
        let guards =
            call.is_unnamed().then(|| lookup.guards(&call.folded_action, false)).into_iter().flatten();
        let matches = distinct(of_tool.iter().copied().filter(|rule| rule.resources.is_none()).chain(guards));
        let matches = matches.into_iter().map(|rule| {
            let at_best = if rule.resources.is_none() { Fit::Narrow } else { Fit::Wide };
            Match { rule, fit: fit_without_resource(rule).min(at_best) }
        });
        parts.push(Part {
            name: None,
            is_mention: false,
            matches: matches.filter(|it| it.fit > Fit::No).collect(),
        });
    }
    let mut part = |name: &Name<'_>, is_mention: bool| {
        let below = if name.is_folder() { lookup.below(name) } else { Vec::new() };
        let by_name = (rules.resource_count > 0).then(|| lookup.by_name(name)).into_iter().flatten();
        let matches =
            distinct(of_tool.iter().copied().chain(by_name).chain(below)).into_iter().filter_map(|rule| {
                let fit = Some(fit_without_resource(rule)).filter(|fit| *fit > Fit::No)?;
                let on_name =
                    rule.resources.as_ref().map_or((!is_mention).then_some(fit), |it| Some(it.fit(name)))?;
                (on_name > Fit::No).then_some(Match { rule, fit: fit.min(on_name) })
            });
        Part { name: Some(name.normal().to_owned()), is_mention, matches: matches.collect() }
    };
    parts.extend(call.names.iter().map(|name| part(name, false)));
    if rules.resource_count > 0 {
        let mentions = call.mentions().into_iter().map(|mention| part(&Name::resource(mention), true));
        parts.extend(mentions.filter(|part| !part.matches.is_empty()));
    }
    parts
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
        self.matches.iter().filter(|it| it.fit == Fit::Narrow).map(|it| it.rule)
    }
}
