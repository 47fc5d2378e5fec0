//! Conditions on the arguments of a call.

use std::cmp::Ordering;

use govledger_model::Condition as Written;
use serde_json::{Number, Value};

use super::{
    Fit,
    forms::Name,
    hosts::{Domain, hosts_in},
    pattern::{Pattern, words_in},
    shelf::{Label, Source},
    stars::fold,
};

pub(super) struct Condition {
    argument: String,
    test: Test,
}

enum Test {
    OneOf(Vec<Value>),
    Matches(Pattern),
    /// The value must not compare to the number like this.
    Bound(Number, Ordering),
    Domains(Vec<Domain>),
}

/// How an argument gives the clues that rules are filed under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reading {
    Text,
    Number,
    Words,
    Hosts,
}

impl Reading {
    /// Shows each clue in an argument. `None` if it is doubtful, so that any condition could hold widely.
    pub(super) fn show(
        self,
        arguments: Option<&Value>,
        pointer: &str,
        look_up: &mut impl FnMut(&str),
    ) -> Option<()> {
        for item in items_at(arguments, pointer) {
            match self {
                Self::Text => look_up(&fold(item.as_str()?)),
                Self::Number => look_up(&number_as_clue(item)?),
                Self::Words => {
                    let name = Some(Name::of(item.as_str()?)).filter(|name| !name.is_folder)?;
                    name.spellings().flat_map(words_in).for_each(&mut *look_up);
                }
                Self::Hosts => {
                    for host in hosts_in(item.as_str()?)? {
                        look_up(&host);
                        host.match_indices('.').for_each(|(dot, _)| look_up(&host[dot + 1..]));
                    }
                }
            }
        }
        Some(())
    }
}

impl Condition {
    /// One for each test that it has. A condition that the server accepts has exactly one.
    pub(super) fn all_of(written: &Written) -> impl Iterator<Item = Self> {
        let Written { argument, equals, r#in, matches, at_least, at_most, domains } = written;
        let tests = [
            equals.clone().map(|value| Test::OneOf(vec![value])),
            r#in.clone().map(Test::OneOf),
            matches.as_deref().map(|pattern| Test::Matches(Pattern::of(pattern))),
            at_least.clone().map(|bound| Test::Bound(bound, Ordering::Less)),
            at_most.clone().map(|bound| Test::Bound(bound, Ordering::Greater)),
            domains.as_ref().map(|entries| Test::Domains(entries.iter().map(|it| Domain::of(it)).collect())),
        ];
        tests.into_iter().flatten().map(|test| Self { argument: argument.to_string(), test })
    }

    pub(super) fn fit(&self, arguments: Option<&Value>) -> Fit {
        let items = items_at(arguments, &self.argument);
        let fits: Vec<_> = items.iter().map(|item| self.test.fit(item).unwrap_or(Fit::Wide)).collect();
        Fit::of(fits.iter().min() == Some(&Fit::Narrow), || fits.iter().any(|fit| *fit != Fit::None))
    }

    /// Each of these would do to file its rule under.
    pub(super) fn labels(&self) -> Vec<Label> {
        let label = |reading, clues| (Source::Argument(self.argument.clone(), reading), clues);
        match &self.test {
            Test::OneOf(values) => {
                let texts = values.iter().map(|it| it.as_str().map(fold)).collect::<Option<_>>();
                let numbers = values.iter().map(number_as_clue).collect::<Option<_>>();
                let labels = [(Reading::Text, texts), (Reading::Number, numbers)].into_iter();
                labels.filter_map(|(reading, clues)| Some(label(reading, clues?))).collect()
            }
            Test::Matches(pattern) => {
                pattern.needed_words().map(|word| label(Reading::Words, vec![word.to_owned()])).collect()
            }
            Test::Domains(domains) => {
                vec![label(Reading::Hosts, domains.iter().map(|it| it.host.clone()).collect())]
            }
            Test::Bound(..) => Vec::new(),
        }
    }

    pub(super) fn follows_from(&self, other: &Self) -> bool {
        self.argument == other.argument
            && match (&self.test, &other.test) {
                (test, Test::OneOf(values)) => values.iter().all(|value| test.fit(value) > Some(Fit::None)),
                (Test::Matches(pattern), _) if pattern.written == "*" => true,
                (Test::Bound(bound, beyond), Test::Bound(tighter, side)) => {
                    beyond == side && compare(tighter, bound) != *beyond
                }
                (Test::Matches(pattern), Test::Matches(inner)) => pattern.covers(&Name::of(&inner.written)),
                (Test::Domains(domains), Test::Domains(inner)) => {
                    inner.iter().all(|inner| domains.iter().any(|domain| domain.covers(&inner.host)))
                }
                _ => false,
            }
    }
}

impl Test {
    /// `None` if the item is of another type than the test takes.
    fn fit(&self, item: &Value) -> Option<Fit> {
        match self {
            Self::OneOf(values) => values.iter().filter_map(|value| likeness(value, item)).max(),
            Self::Matches(pattern) => Some(pattern.fit(&Name::of(item.as_str()?))),
            Self::Bound(bound, beyond) => {
                Some(Fit::of(compare(item.as_number()?, bound) != *beyond, || false))
            }
            Self::Domains(domains) => {
                let hosts = hosts_in(item.as_str()?)?;
                let narrowly = hosts.iter().all(|host| domains.iter().any(|domain| domain.permits(host)));
                Some(Fit::of(narrowly, || hosts.iter().any(|host| domains.iter().any(|it| it.covers(host)))))
            }
        }
    }
}

fn items_at<'a>(arguments: Option<&'a Value>, pointer: &str) -> &'a [Value] {
    match arguments.and_then(|arguments| arguments.pointer(pointer)) {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(value) => std::slice::from_ref(value),
    }
}

/// Equal numbers give the same one. The sum turns -0 into 0.
fn number_as_clue(value: &Value) -> Option<String> {
    Some((value.as_f64()? + 0.0).to_string())
}

/// `None` if the two are of different types.
fn likeness(value: &Value, item: &Value) -> Option<Fit> {
    match (value, item) {
        (Value::String(value), Value::String(item)) => {
            Some(Fit::of(value == item, || fold(value) == fold(item)))
        }
        (Value::Number(value), Value::Number(item)) => Some(Fit::of(compare(value, item).is_eq(), || false)),
        (Value::Bool(value), Value::Bool(item)) => Some(Fit::of(value == item, || false)),
        _ => None,
    }
}

/// Two integers are compared exactly, also beyond 2^53.
fn compare(left: &Number, right: &Number) -> Ordering {
    match (left.as_i128(), right.as_i128()) {
        (Some(left), Some(right)) => left.cmp(&right),
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn condition(mut test: Value) -> Condition {
        test["argument"] = json!("/it");
        Condition::all_of(&serde_json::from_value(test).unwrap()).next().unwrap()
    }

    #[test]
    fn what_is_doubtful_holds_widely_and_not_narrowly() {
        let staff = || json!({"domains": ["example.com"]});
        let table = [
            (json!({"equals": 1}), json!(1.0), Fit::Narrow),
            (json!({"equals": 1}), json!("2"), Fit::Wide),
            (json!({"equals": 1}), json!([]), Fit::None),
            (json!({"in": ["a", 1]}), json!("A"), Fit::Wide),
            (json!({"in": ["a", 1]}), json!(["a", 2]), Fit::Wide),
            (json!({"in": ["a", 1]}), json!(2), Fit::None),
            (json!({"at_most": 5}), json!([5, -0.5]), Fit::Narrow),
            (json!({"at_least": 5}), json!(4.5), Fit::None),
            (json!({"at_least": 5}), json!(null), Fit::None),
            (json!({"matches": "docs/*"}), json!("docs/../keys"), Fit::None),
            (staff(), json!("Kim <kim@Example.com.>, mailto:lee@example.com"), Fit::Narrow),
            (staff(), json!("kim@example.com other.test/x"), Fit::Wide),
            (staff(), json!("kim@mail.example.com"), Fit::Wide),
            (staff(), json!("kim%other.test@example.com"), Fit::Wide),
            (staff(), json!("kim"), Fit::Wide),
            (staff(), json!("https://example.com@notexample.com/"), Fit::None),
            (json!({"domains": ["*.example.com"]}), json!("example.com"), Fit::Wide),
        ];
        for (test, value, fit) in table {
            assert_eq!(condition(test.clone()).fit(Some(&json!({"it": value}))), fit, "{test} on {value}");
        }
    }

    #[test]
    fn a_looser_condition_follows_from_a_tighter_one() {
        let pairs = [
            (json!({"in": [1, 2]}), json!({"equals": 2})),
            (json!({"at_most": 5}), json!({"in": [1, 5]})),
            (json!({"at_least": 5}), json!({"at_least": 6})),
            (json!({"matches": "docs/*"}), json!({"matches": "docs/a/*"})),
            (json!({"domains": ["example.com"]}), json!({"domains": ["*.mail.example.com"]})),
        ];
        for (looser, tighter) in pairs.map(|(looser, tighter)| (condition(looser), condition(tighter))) {
            assert!(looser.follows_from(&tighter) && !tighter.follows_from(&looser));
        }
    }
}
