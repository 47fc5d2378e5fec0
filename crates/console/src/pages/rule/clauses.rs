//! A rule's conditions and limits, as rows of its form. A row whose text fields are blank is none.

use govledger_model::{Beyond, Condition, Limit, Period};
use serde_json::{Number, Value, json};

use super::INTENT;
use crate::{
    fields::flawed,
    pages::{patterns, prelude::*},
};

/// A rule has no more of either.
const MOST_ROWS: usize = 20;

/// One kind of row. Its fields are named like `when-0-argument`.
struct Rows {
    /// The member of the rule.
    member: &'static str,
    /// The text fields first. The last of those gets any flaw that names no other.
    parts: &'static [&'static str],
    text_count: usize,
}

const CONDITIONS: Rows = Rows { member: "when", parts: &["argument", "value", "test"], text_count: 2 };
const LIMITS: Rows = Rows { member: "limits", parts: &["most", "unit", "per", "beyond"], text_count: 1 };

const TESTS: [(&str, &str); 6] = [
    ("equals", "is"),
    ("in", "is one of"),
    ("matches", "matches the pattern"),
    ("at_least", "is at least"),
    ("at_most", "is at most"),
    ("domains", "is at the domains"),
];

impl Rows {
    fn field(&self, row: usize, part: &str) -> String {
        format!("{}-{row}-{part}", self.member)
    }

    fn filled(&self, has: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..MOST_ROWS)
            .filter(|row| self.parts[..self.text_count].iter().any(|part| has(&self.field(*row, part))))
            .collect()
    }

    fn write(&self, fields: Fields, row: usize, values: &[&str]) -> Fields {
        self.parts
            .iter()
            .zip(values)
            .fold(fields, |fields, (part, value)| fields.with(&self.field(row, part), Some(value)))
    }

    /// The item of each filled row: the one from before, if the row is as it was shown.
    fn read<T: Clone>(
        &self,
        fields: &Fields,
        shown: &Fields,
        before: Option<&Vec<T>>,
        item: impl Fn(usize) -> Result<T>,
    ) -> Result<Option<Vec<T>>> {
        let is_untouched = |row| {
            self.parts
                .iter()
                .map(|part| self.field(row, part))
                .all(|name| fields.get(&name) == shown.get(&name))
        };
        let of_row = |row: usize| match before.and_then(|items| items.get(row)).filter(|_| is_untouched(row))
        {
            Some(kept) => Ok(kept.clone()),
            None => item(row),
        };
        let items =
            self.filled(|name| fields.has(name)).into_iter().map(of_row).collect::<Result<Vec<_>>>()?;
        Ok(Some(items).filter(|items| !items.is_empty()))
    }

    /// The rows up to the last filled one, a blank one, and the button that makes room for another.
    fn render(
        &self,
        visit: &Visit,
        form: &Form<'_>,
        asked_for: Option<&str>,
        [noun, purpose, hint]: [&str; 3],
        controls: impl Fn(usize) -> Markup,
    ) -> Markup {
        let filled = self.filled(|name| form.value(name).is_some());
        let count = filled.last().map_or(1, |last| last + 2).min(MOST_ROWS);
        html! {
            details.part id=(self.member) open[!filled.is_empty() || asked_for == Some(self.member)] {
                summary { (words::capitalized(noun)) "s" span.quiet { " · " (purpose) } }
                div {
                    p.hint { (hint) " To remove a " (noun) ", empty its row." }
                    @for row in 0..count {
                        fieldset.clause { legend { (words::capitalized(noun)) " " (row + 1) } (controls(row)) }
                    }
                    @if count < MOST_ROWS {
                        div.buttons {
                            button name=(INTENT) value=(self.member) formnovalidate formaction={ (visit.address()) "#" (self.member) } { "Add another " (noun) }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn conditions(visit: &Visit, form: &Form<'_>, asked_for: Option<&str>) -> Markup {
    let hint = r#"All must hold. Put commas between several values, and quotes around a number that is text, as "7"."#;
    CONDITIONS.render(visit, form, asked_for, ["condition", "only for calls with certain arguments", hint], |row| {
        let field = |part| CONDITIONS.field(row, part);
        html! {
            (form.text(&field("argument"), "Argument")) (form.select(&field("test"), "Test", TESTS)) (form.text(&field("value"), "Value"))
        }
    })
}

pub(super) fn limits(visit: &Visit, form: &Form<'_>, asked_for: Option<&str>) -> Markup {
    let hint = "Each agent has its own count. Periods follow the calendar, in UTC.";
    LIMITS.render(visit, form, asked_for, ["limit", "how often, or how much", hint], |row| {
        let field = |part| LIMITS.field(row, part);
        html! {
            (form.amount(&field("most"), "At most"))
            (form.select(&field("unit"), "Counted in", [("calls", "calls"), ("amount", &*visit.settings.currency)]))
            (form.select(&field("per"), "Per", Period::ALL.iter().map(|per| (per, per))))
            (form.select(&field("beyond"), "Beyond that", [(Beyond::Deny, "Refuse"), (Beyond::Approval, "Ask a person")]))
        }
    })
}

/// Adds a rule's rows to its other fields.
pub(super) fn write(visit: &Visit, rule: &PolicyRule, mut fields: Fields) -> Fields {
    for (row, condition) in rule.when.iter().flatten().enumerate() {
        let Condition { argument, equals, r#in, matches, at_least, at_most, domains } = condition;
        let values = [
            equals.as_ref().map(|value| spelled(std::slice::from_ref(value))),
            r#in.as_deref().map(spelled),
            matches.as_ref().map(Pattern::to_string),
            at_least.as_ref().map(Number::to_string),
            at_most.as_ref().map(Number::to_string),
            domains.as_ref().map(|domains| Vec::from_iter(domains.iter().map(|it| &**it)).join(", ")),
        ];
        if let Some(((test, _), value)) =
            TESTS.iter().zip(values).find_map(|(test, value)| Some((test, value?)))
        {
            fields = CONDITIONS.write(fields, row, &[argument, &value, test]);
        }
    }
    for (row, limit) in rule.limits.iter().flatten().enumerate() {
        let (most, unit) = match limit.calls {
            Some(calls) => (calls.to_string(), "calls"),
            None => (words::decimal(limit.amount.unwrap_or_default(), &visit.settings.currency), "amount"),
        };
        fields = LIMITS.write(
            fields,
            row,
            &[&most, unit, limit.per.as_str(), limit.beyond.unwrap_or(Beyond::Deny).as_str()],
        );
    }
    fields
}

/// Values as a person would type them: without quotes, where that reads back the same.
fn spelled(values: &[Value]) -> String {
    let bare = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let plain = Vec::from_iter(values.iter().map(bare)).join(", ");
    if !plain.contains(govledger_model::is_hidden) && scalars(&plain).as_deref() == Some(values) {
        return plain;
    }
    Vec::from_iter(values.iter().map(Value::to_string)).join(", ")
}

/// Values with commas between them. None if some have quotes and others lack them.
fn scalars(typed: &str) -> Option<Vec<Value>> {
    if typed.contains('"') {
        return serde_json::from_str(&format!("[{typed}]")).ok();
    }
    Some(typed.split(',').map(str::trim).filter(|it| !it.is_empty()).map(scalar).collect())
}

/// A number, `true`, `false` or a text in quotes, and else the text as it is.
fn scalar(typed: &str) -> Value {
    let is_scalar = |value: &Value| value.is_number() || value.is_boolean() || value.is_string();
    serde_json::from_str(typed).ok().filter(is_scalar).unwrap_or_else(|| json!(typed))
}

pub(super) fn read_conditions(
    fields: &Fields,
    shown: &Fields,
    before: Option<&PolicyRule>,
    permits: bool,
) -> Result<Option<Vec<Condition>>> {
    // A pattern that was good enough to stop calls may be too wide to let them through.
    let before = before.filter(|_| !permits || fields.get("mode") == shown.get("mode"));
    CONDITIONS.read(fields, shown, before.and_then(|rule| rule.when.as_ref()), |row| {
        let [argument, value, test] = ["argument", "value", "test"].map(|part| CONDITIONS.field(row, part));
        let required = |name: &str| fields.get(name).ok_or_else(|| flawed(name, Flaw::Required));
        let (mut condition, typed) =
            (Condition::on(patterns::argument(&argument, required(&argument)?)?), required(&value)?);
        let refused = |cause: &str| patterns::refused(&value, format!("`{typed}`: {cause}"));
        let number = || {
            typed
                .parse::<Number>()
                .map_err(|_| refused("write a number as the argument has it, such as 1250 or 0.5."))
        };
        match required(&test)? {
            "equals" => condition.equals = Some(scalar(typed)),
            "in" => {
                condition.r#in =
                    Some(scalars(typed).ok_or_else(|| refused("if one text has quotes, give them to all."))?)
            }
            "matches" => {
                if permits {
                    patterns::require_plain_permit(&value, typed)?;
                }
                condition.matches = Some(patterns::pattern(&value, typed)?);
            }
            "at_least" => condition.at_least = Some(number()?),
            "at_most" => condition.at_most = Some(number()?),
            "domains" => {
                let domains = patterns::listed(fields, &value).map(str::parse).collect::<Result<_, _>>();
                condition.domains = Some(domains.map_err(|flaw| flawed(&value, flaw))?);
            }
            _ => return Err(flawed(&test, Flaw::Invalid)),
        }
        Ok(condition)
    })
}

pub(super) fn read_limits(
    visit: &Visit,
    fields: &Fields,
    shown: &Fields,
    before: Option<&PolicyRule>,
) -> Result<Option<Vec<Limit>>> {
    LIMITS.read(fields, shown, before.and_then(|rule| rule.limits.as_ref()), |row| {
        let [most, unit, per, beyond] = ["most", "unit", "per", "beyond"].map(|part| LIMITS.field(row, part));
        let (calls, amount) = match fields.get(&unit) {
            Some("amount") => (None, visit.amount_in(fields, &most)?),
            _ => (
                fields.optional(&most).map_err(|_| {
                    patterns::refused(&most, "Write a number of calls in digits alone, such as 1000.")
                })?,
                None,
            ),
        };
        Ok(Limit {
            calls,
            amount,
            per: fields.required(&per)?,
            beyond: fields.optional(&beyond)?.filter(|it| *it != Beyond::Deny),
        })
    })
}

/// The problem, with its pointers into `when` and `limits` turned into the names of fields. Blank rows count there, and
/// not in the rule.
pub(super) fn by_rows(problem: &Problem, fields: &Fields) -> Problem {
    let mut problem = problem.clone();
    for error in &mut problem.errors {
        let steps = Vec::from_iter(error.pointer.split('/').skip(1));
        let Some(rows) = [CONDITIONS, LIMITS].into_iter().find(|rows| steps.first() == Some(&rows.member))
        else {
            continue;
        };
        let index = steps.get(1).and_then(|index| index.parse().ok()).unwrap_or(0);
        let part =
            steps.get(2).filter(|part| rows.parts.contains(part)).unwrap_or(&rows.parts[rows.text_count - 1]);
        if let Some(row) = rows.filled(|name| fields.has(name)).get(index) {
            error.pointer = format!("/{}", rows.field(*row, part));
        }
    }
    problem
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_back_as_they_were() {
        for (values, typed) in [
            (json!(["card", 7, true]), "card, 7, true"),
            (json!(["7", "a"]), r#""7", "a""#),
            (json!(["a, b"]), r#""a, b""#),
            (json!([" a", ""]), r#"" a", """#),
            (json!(["a\nb"]), r#""a\nb""#),
        ] {
            assert_eq!(spelled(values.as_array().unwrap()), typed);
            assert_eq!(json!(scalars(typed)), values);
        }
    }
}
