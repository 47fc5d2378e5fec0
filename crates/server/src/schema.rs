//! The JSON Schemas of the model's types, made as exact as the API is.
//!
//! A request's schema is published, and also explains each refusal of a request.

mod events;
mod openapi;
mod operation;

use std::{borrow::Cow, collections::BTreeMap};

use govledger_model::{Schemas, check_format, limits::LIST_ITEMS};
use serde_json::{Value, json};
use utoipa::ToSchema;

pub use self::{events::event_schema, openapi::openapi};
use crate::input::Shape;

const REFERENCE_PREFIX: &str = "#/components/schemas/";

/// A type that has a schema, which is made only when it is needed.
#[derive(Clone, Copy)]
pub(crate) struct Type(fn(&mut Schemas) -> Cow<'static, str>);

impl Type {
    pub(crate) fn of<T: ToSchema>() -> Self {
        Self(|schemas| {
            schemas.push((T::name().into_owned(), T::schema()));
            T::schemas(schemas);
            T::name()
        })
    }

    /// The check of a request of this type.
    pub(crate) fn shape(self) -> Shape {
        let mut catalog = Catalog::new(Side::Request);
        Shape::new(&catalog.add(self.0), &catalog)
    }
}

/// Which way a value travels.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    /// Null counts as absent, and lists and integers have limits.
    Request,
    /// An absent value is left out, and is never null. Events are written in the same way.
    Answer,
}

/// Named schemas that refer to each other.
pub(crate) struct Catalog {
    side: Side,
    schemas: BTreeMap<String, Value>,
}

impl Catalog {
    fn new(side: Side) -> Self {
        Self { side, schemas: BTreeMap::new() }
    }

    /// Takes in a type with all that it uses, and returns a reference to it.
    fn add(&mut self, describe: impl FnOnce(&mut Schemas) -> Cow<'static, str>) -> Value {
        let mut schemas = Schemas::new();
        let name = describe(&mut schemas);
        for (name, schema) in schemas {
            self.schemas.entry(name).or_insert_with(|| tightened(json!(schema), self.side));
        }
        reference(&name)
    }

    /// The schema that `schema` stands for, through references and "null or".
    pub(crate) fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let named =
            schema["$ref"].as_str().and_then(|path| self.schemas.get(path.strip_prefix(REFERENCE_PREFIX)?));
        named.or_else(|| besides_null(schema)).map_or(schema, |inner| self.resolve(inner))
    }
}

/// A schema's `type`, besides null.
pub(crate) fn type_of(schema: &Value) -> Option<&str> {
    match &schema["type"] {
        Value::Array(types) => types.iter().filter_map(Value::as_str).find(|name| *name != "null"),
        single => single.as_str(),
    }
}

/// Each member of an object's schema: its name, its schema, and whether it is required.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&str, &Value, bool)> {
    let is_required =
        |name: &str| object["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
    let properties = object["properties"].as_object().into_iter().flatten();
    properties.map(move |(name, schema)| (name.as_str(), schema, is_required(name)))
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("{REFERENCE_PREFIX}{name}")})
}

/// The other choice of a schema that says "null or".
fn besides_null(schema: &Value) -> Option<&Value> {
    match schema["oneOf"].as_array()?.as_slice() {
        [null, other] | [other, null] if null["type"] == "null" => Some(other),
        _ => None,
    }
}

/// The same schema, in which null is not a value.
fn without_null(schema: &Value) -> Value {
    let mut strict = besides_null(schema).unwrap_or(schema).clone();
    if let Some(name) = type_of(schema) {
        strict["type"] = name.into();
    }
    if let Some(description) = schema.get("description") {
        strict["description"] = description.clone();
    }
    strict
}

/// Adds to a derived schema what holds for all values on one side.
fn tightened(mut schema: Value, side: Side) -> Value {
    match (side, type_of(&schema)) {
        (Side::Request, Some("array")) => limit_list(&mut schema),
        (Side::Request, Some("integer")) => limit_integer(&mut schema),
        (_, Some("string"))
            if schema["format"].as_str().is_some_and(|format| check_format(format, "").is_err()) =>
        {
            schema["minLength"] = 1.into();
        }
        _ => {}
    }
    if side == Side::Answer {
        schema = without_null(&schema);
    }
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => members.values_mut().collect(),
            ("oneOf" | "allOf", Value::Array(choices)) => choices.iter_mut().collect(),
            ("items" | "additionalProperties", inner @ Value::Object(_)) => vec![inner],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|inner| *inner = tightened(inner.take(), side));
    }
    schema
}

fn limit_list(list: &mut Value) {
    if list.get("maxItems").is_none() {
        list["maxItems"] = LIST_ITEMS.into();
    }
    if list["items"]["$ref"].as_str().is_some_and(|name| name.ends_with("Id")) {
        list["uniqueItems"] = true.into();
    }
}

fn limit_integer(integer: &mut Value) {
    let limits =
        if integer["format"] == "int32" { [i32::MIN, i32::MAX].map(i64::from) } else { [i64::MIN, i64::MAX] };
    for (keyword, limit) in ["minimum", "maximum"].into_iter().zip(limits) {
        if integer.get(keyword).is_none() {
            integer[keyword] = limit.into();
        }
    }
}

/// Points every reference inside `value` at the path that `path_of` gives for its name.
fn repoint(value: &mut Value, path_of: &impl Fn(&str) -> String) {
    if let Some(name) = value["$ref"].as_str().and_then(|path| path.strip_prefix(REFERENCE_PREFIX)) {
        value["$ref"] = path_of(name).into();
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(|member| repoint(member, path_of)),
        Value::Array(items) => items.iter_mut().for_each(|item| repoint(item, path_of)),
        _ => {}
    }
}
