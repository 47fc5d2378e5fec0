//! A rule's tests of a call's arguments.

use std::{cmp::Ordering, mem::discriminant};

use govledger_model::Condition;
use serde_json::{Number, Value};

use super::Fit;
use super::argument::Item;
use super::hosts::{is_subdomain, normal_host};
use super::normal::fold;
use super::pattern::ResourcePattern;

/// A condition, prepared for many calls.
#[derive(Debug)]
pub(crate) struct Test {
    pub(crate) argument: String,
    pub(crate) kind: TestKind,
}

#[derive(Debug)]
pub(crate) enum TestKind {
    /// The values, and those of them that are strings, folded.
    OneOf(Vec<Value>, Vec<String>),
    Matches(Box<ResourcePattern>),
    AtLeast(Number),
    AtMost(Number),
    Domains(Vec<Domain>),
}

#[derive(Debug)]
pub(crate) struct Domain {
    pub(crate) host: String,
    is_for_subdomains: bool,
}

impl Domain {
    pub(crate) fn parse(entry: &str) -> Option<Self> {
        let below = entry.strip_prefix("*.");
        let host = normal_host(below.unwrap_or(entry))
            .filter(|host| !host.contains('*') && !host.starts_with('.'))?;
        Some(Self { host, is_for_subdomains: below.is_some() })
    }

    fn admits(&self, host: &str) -> bool {
        if self.is_for_subdomains { is_subdomain(host, &self.host) } else { host == self.host }
    }

    fn catches(&self, host: &str) -> bool {
        host == self.host || is_subdomain(host, &self.host)
    }
}

/// Compares integers exactly, and other numbers as floats.
pub(crate) fn compare(left: &Number, right: &Number) -> Option<Ordering> {
    match (left.as_i128(), right.as_i128()) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => left.as_f64().partial_cmp(&right.as_f64()),
    }
}

impl Test {
    pub(crate) fn new(condition: &Condition) -> Self {
        let Condition { argument, equals, r#in, matches, at_least, at_most, domains } = condition;
        let kind = (matches.as_ref().map(|pattern| TestKind::Matches(ResourcePattern::new(pattern).into())))
            .or_else(|| at_least.clone().map(TestKind::AtLeast))
            .or_else(|| at_most.clone().map(TestKind::AtMost))
            .or_else(|| {
                Some(TestKind::Domains(domains.as_ref()?.iter().filter_map(|it| Domain::parse(it)).collect()))
            })
            .unwrap_or_else(|| {
                let values: Vec<_> = equals.iter().chain(r#in.iter().flatten()).cloned().collect();
                let folded = values.iter().filter_map(Value::as_str).map(fold).collect();
                TestKind::OneOf(values, folded)
            });
        Self { argument: argument.to_string(), kind }
    }

    /// Narrowly each item must hold, and widely one. An item of the wrong type counts against the caller.
    pub(crate) fn fit(&self, items: &[Item<'_>]) -> Fit {
        let fits = items.iter().map(|item| self.fit_of(item).unwrap_or(Fit::Wide));
        fits.reduce(|so_far, fit| if so_far == fit { fit } else { Fit::Wide }).unwrap_or(Fit::No)
    }

    /// A value that every condition which follows from this one holds for.
    pub(crate) fn example(&self) -> Option<Value> {
        match &self.kind {
            TestKind::OneOf(values, _) => values.first().cloned(),
            TestKind::Matches(pattern) => Some(pattern.written.as_str().into()),
            TestKind::Domains(domains) => domains.first().map(|domain| format!("@{}", domain.host).into()),
            TestKind::AtLeast(_) | TestKind::AtMost(_) => None,
        }
    }

    /// How many values or domains it compares each item with.
    pub(crate) fn operand_count(&self) -> usize {
        match &self.kind {
            TestKind::OneOf(values, _) => values.len(),
            TestKind::Domains(domains) => domains.len(),
            TestKind::Matches(_) | TestKind::AtLeast(_) | TestKind::AtMost(_) => 1,
        }
    }

    /// None if the item has the wrong type.
    pub(crate) fn fit_of(&self, prepared: &Item<'_>) -> Option<Fit> {
        let item = prepared.value;
        let is_within =
            |bound, outside| Some(Fit::of(compare(item.as_number()?, bound)? != outside, || false));
        match &self.kind {
            TestKind::OneOf(values, folded) => {
                values.iter().find(|value| discriminant(*value) == discriminant(item))?;
                let equals = |value: &Value| match value.as_number().zip(item.as_number()) {
                    Some((value, item)) => compare(value, item) == Some(Ordering::Equal),
                    None => value == item,
                };
                Some(Fit::of(values.iter().any(equals), || {
                    prepared.folded().is_some_and(|it| folded.contains(it))
                }))
            }
            TestKind::Matches(pattern) => Some(pattern.fit(prepared.name()?)),
            TestKind::AtLeast(bound) => is_within(bound, Ordering::Less),
            TestKind::AtMost(bound) => is_within(bound, Ordering::Greater),
            TestKind::Domains(domains) => {
                let hosts = prepared.hosts()?;
                Some(Fit::of(
                    hosts.iter().all(|host| domains.iter().any(|domain| domain.admits(host))),
                    || hosts.iter().any(|host| domains.iter().any(|domain| domain.catches(host))),
                ))
            }
        }
    }

    /// Whether this holds widely wherever `other` holds, as far as that can be shown.
    pub(crate) fn follows_from(&self, other: &Self) -> bool {
        self.argument == other.argument
            && match (&self.kind, &other.kind) {
                (_, TestKind::OneOf(values, _)) => {
                    values.iter().all(|value| self.fit_of(&Item::new(value)) > Some(Fit::No))
                }
                // It holds for any argument that is there.
                (TestKind::Matches(wide), _) if wide.written == "*" => true,
                (TestKind::Matches(wide), TestKind::Matches(narrow)) => wide.covers(narrow),
                (TestKind::AtLeast(wide), TestKind::AtLeast(narrow)) => {
                    compare(narrow, wide) != Some(Ordering::Less)
                }
                (TestKind::AtMost(wide), TestKind::AtMost(narrow)) => {
                    compare(narrow, wide) != Some(Ordering::Greater)
                }
                (TestKind::Domains(wide), TestKind::Domains(narrow)) => {
                    narrow.iter().all(|narrow| wide.iter().any(|wide| wide.catches(&narrow.host)))
                }
                (
                    _,
                    TestKind::Matches(_) | TestKind::AtLeast(_) | TestKind::AtMost(_) | TestKind::Domains(_),
                ) => false,
            }
    }
}
