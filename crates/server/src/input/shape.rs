//! A request's published schema, compiled into a check that finds all flaws at once.

use std::{collections::HashSet, ops::RangeInclusive};

use govledger_model::{Flaw, check_format, has_at_most};
use serde_json::{Map, Number, Value};

use super::{Flaws, Pointer};
use crate::schema::{self, Catalog};

/// What a value must be.
pub(crate) enum Shape {
    Any,
    Flag,
    Integer(RangeInclusive<i128>),
    Number,
    Word(Vec<Value>),
    Text { format: String, max_chars: usize },
    List { item: Box<Shape>, min_items: usize, max_items: usize, is_unique: bool },
    Object { members: Vec<Member>, is_closed: bool },
}

/// A member that an object may have.
pub(crate) struct Member {
    pub(super) name: String,
    pub(super) shape: Shape,
    is_required: bool,
}

impl Shape {
    /// Compiles `schema`, whose references point into `catalog`.
    pub(crate) fn new(schema: &Value, catalog: &Catalog) -> Self {
        let schema = catalog.resolve(schema);
        let count = |keyword: &str| schema[keyword].as_u64().and_then(|count| usize::try_from(count).ok());
        let bound = |keyword: &str| schema[keyword].as_number().and_then(Number::as_i128);
        match (schema::type_of(schema), schema["enum"].as_array()) {
            (_, Some(words)) => Self::Word(words.clone()),
            (Some("boolean"), _) => Self::Flag,
            (Some("integer"), _) => {
                Self::Integer(bound("minimum").unwrap_or(i128::MIN)..=bound("maximum").unwrap_or(i128::MAX))
            }
            (Some("number"), _) => Self::Number,
            (Some("string"), _) => Self::Text {
                format: schema["format"].as_str().unwrap_or_default().to_owned(),
                max_chars: count("maxLength").unwrap_or(usize::MAX),
            },
            (Some("array"), _) => Self::List {
                item: Box::new(Self::new(&schema["items"], catalog)),
                min_items: count("minItems").unwrap_or(0),
                max_items: count("maxItems").unwrap_or(usize::MAX),
                is_unique: schema["uniqueItems"] == true,
            },
            (Some("object"), _) => Self::Object {
                members: Member::all(schema, catalog),
                is_closed: schema["additionalProperties"] == false,
            },
            _ => Self::Any,
        }
    }

    /// One closed object with the members of all these.
    pub(crate) fn merged(objects: impl Iterator<Item = Self>) -> Self {
        let members = objects.flat_map(|object| match object {
            Self::Object { members, .. } => members,
            _ => Vec::new(),
        });
        Self::Object { members: members.collect(), is_closed: true }
    }

    /// A query parameter's text as the type that this object gives it. What is no such value stays text.
    pub(super) fn parameter(&self, name: &str, text: String) -> Value {
        let Self::Object { members, .. } = self else { return text.into() };
        let typed = match members.iter().find(|member| member.name == name).map(|member| &member.shape) {
            Some(Self::Flag) => text.parse().ok().map(Value::Bool),
            Some(Self::Integer(_)) => text.parse().ok().map(Value::Number),
            _ => None,
        };
        typed.unwrap_or(Value::String(text))
    }

    /// Notes each flaw of `value`, which stands at `pointer`.
    pub(super) fn check(
        &self,
        value: &Value,
        pointer: Pointer<'_>,
        reason_max_chars: usize,
        flaws: &mut Flaws,
    ) {
        let verdict = match (self, value) {
            (Self::Any, _) | (Self::Flag, Value::Bool(_)) | (Self::Number, Value::Number(_)) => Ok(()),
            (Self::Word(words), _) if words.contains(value) => Ok(()),
            (Self::Integer(range), Value::Number(number)) => check_integer(number, range),
            (Self::Text { format, max_chars }, Value::String(text)) => {
                check_format(format, text).and_then(|()| {
                    let max_chars = if format == "reason" { reason_max_chars } else { *max_chars };
                    check_length(if format.is_empty() { text } else { text.trim() }, max_chars)
                })
            }
            (Self::List { min_items, .. }, Value::Array(items)) if items.len() < *min_items => {
                Err(Flaw::Required)
            }
            (Self::List { max_items, .. }, Value::Array(items)) if items.len() > *max_items => {
                Err(Flaw::TooLong)
            }
            (Self::List { item, is_unique, .. }, Value::Array(items)) => {
                return check_items(items, item, *is_unique, pointer, reason_max_chars, flaws);
            }
            (Self::Object { members, is_closed }, Value::Object(object)) => {
                return check_members(object, members, *is_closed, pointer, reason_max_chars, flaws);
            }
            _ => Err(Flaw::Invalid),
        };
        if let Err(flaw) = verdict {
            flaws.add(pointer, flaw);
        }
    }
}

impl Member {
    fn all(object: &Value, catalog: &Catalog) -> Vec<Self> {
        let member = |(name, schema, is_required): (&str, _, _)| Self {
            name: name.to_owned(),
            shape: Shape::new(schema, catalog),
            is_required,
        };
        schema::members(object).map(member).collect()
    }
}

fn check_integer(number: &Number, range: &RangeInclusive<i128>) -> Result<(), Flaw> {
    // An integer beyond 64 bits arrives as a float.
    let is_huge = number.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64);
    match number.as_i128() {
        Some(integer) if range.contains(&integer) => Ok(()),
        None if !is_huge => Err(Flaw::Invalid),
        _ => Err(Flaw::OutOfRange),
    }
}

fn check_length(text: &str, max_chars: usize) -> Result<(), Flaw> {
    if has_at_most(max_chars, text) { Ok(()) } else { Err(Flaw::TooLong) }
}

fn check_items(
    items: &[Value],
    shape: &Shape,
    is_unique: bool,
    list: Pointer<'_>,
    reason_max_chars: usize,
    flaws: &mut Flaws,
) {
    let mut seen = HashSet::new();
    for (index, item) in items.iter().enumerate() {
        let pointer = Pointer::Item(&list, index);
        shape.check(item, pointer, reason_max_chars, flaws);
        // Only lists of ids are unique, and an id may have any letter case.
        let id = item.as_str().filter(|_| is_unique).map(str::to_ascii_lowercase);
        flaws.add_if(id.is_some_and(|id| !seen.insert(id)), pointer, Flaw::Duplicate);
    }
}

fn check_members(
    object: &Map<String, Value>,
    members: &[Member],
    is_closed: bool,
    parent: Pointer<'_>,
    reason_max_chars: usize,
    flaws: &mut Flaws,
) {
    for member in members {
        let pointer = Pointer::Member(&parent, &member.name);
        match object.get(&member.name) {
            None | Some(Value::Null) => flaws.add_if(member.is_required, pointer, Flaw::Required),
            Some(value) => member.shape.check(value, pointer, reason_max_chars, flaws),
        }
    }
    for name in object.keys().filter(|name| is_closed && !members.iter().any(|member| member.name == **name))
    {
        flaws.add(Pointer::Member(&parent, name), Flaw::Unknown);
    }
}
