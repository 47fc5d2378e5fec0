//! Reads bodies and queries, which are closed: whatever their schema does not allow is refused.
//!
//! A body is parsed straight into its type, by `strict`. Only if that fails is it read again, by `json`, and held
//! against its schema, by `shape`, to list all its flaws at once. A query is short, and always goes that way.
//!
//! `shape` is no general validator, and one could not replace it: the API promises the index of a repeated
//! item, the difference between a blank, a malformed and an overlong string, and null as an absent member.

mod json;
mod shape;
mod strict;

use std::fmt;

use govledger_model::{Body, FieldError, Flaw, Problem, Refusal, limits::REASON_CHARS};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub(crate) use self::shape::Shape;
use crate::{failure::Failure, schema::Type};

/// `serde_json` takes an object with this member for JSON in a string, which would get past every check.
const PRIVATE_MEMBER: &str = "$serde_json::private::RawValue";

/// Editors on Windows put this before a file's text. RFC 8259 lets a parser skip it.
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Errors stop being listed at this size, so that a small body cannot ask for a huge answer.
const LISTED_ERRORS_BYTES: usize = 256 << 10;

/// Reads a JSON body as the API does, with all its flaws in one problem.
pub fn parse_body<T: Body + DeserializeOwned + ToSchema>(bytes: &[u8]) -> Result<T, Box<Problem>> {
    body(bytes, &Type::of::<T>().shape(), REASON_CHARS).map_err(|failure| failure.problem().clone().into())
}

/// Reads a JSON body of this shape, in which a reason may have so many characters. An empty body is `{}`.
pub(crate) fn body<T: Body + DeserializeOwned>(
    bytes: &[u8],
    shape: &Shape,
    reason_max_chars: usize,
) -> Result<T, Failure> {
    sound_body(bytes, reason_max_chars).ok_or_else(|| {
        explain(json_text(bytes), shape, reason_max_chars)
            .unwrap_or_else(|| Refusal::invalid("", Flaw::Invalid).into())
    })
}

/// The same without saying what is wrong, which costs a second reading.
pub(crate) fn sound_body<T: Body + DeserializeOwned>(bytes: &[u8], reason_max_chars: usize) -> Option<T> {
    strict::parse::<T>(json_text(bytes)).ok().filter(|body| body.is_within_limits(reason_max_chars))
}

fn json_text(bytes: &[u8]) -> &[u8] {
    match bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes) {
        [] => b"{}",
        bytes => bytes,
    }
}

/// Every way in which a body is not of this shape, if there is any.
fn explain(bytes: &[u8], shape: &Shape, reason_max_chars: usize) -> Option<Failure> {
    let mut flaws = Flaws::default();
    match json::read(bytes, &mut flaws) {
        Ok(value) => {
            shape.check(&value, Pointer::Root, reason_max_chars, &mut flaws);
            (!flaws.errors.is_empty()).then(|| flaws.into_failure())
        }
        Err(error) => {
            Some(flaws.into_failure().because(format!("The body cannot be read as JSON: {error}.")))
        }
    }
}

/// A query string that fits its route.
pub(crate) struct Query(pub(crate) Value);

impl Query {
    /// Those of its parameters that `T` has.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        Ok(T::deserialize(&self.0)?)
    }
}

/// Reads a query string of this shape, as an object with a member per parameter.
pub(crate) fn query(text: &str, shape: &Shape) -> Result<Value, Failure> {
    let mut flaws = Flaws::default();
    let mut members = Map::new();
    let pairs: Vec<(String, String)> =
        serde_urlencoded::from_str(text).map_err(|_| Refusal::invalid("", Flaw::Invalid))?;
    for (name, text) in pairs {
        let pointer = Pointer::Member(&Pointer::Root, &name);
        flaws.add_if(members.contains_key(&name), pointer, Flaw::Duplicate);
        flaws.add_if(text.contains('\0'), pointer, Flaw::Invalid);
        let value = shape.parameter(&name, text);
        members.insert(name, value);
    }
    let value = Value::Object(members);
    shape.check(&value, Pointer::Root, usize::MAX, &mut flaws);
    if flaws.errors.is_empty() {
        return Ok(value);
    }
    Err(flaws.into_failure().because("The pointers name parameters of the query."))
}

/// A place in a request. It becomes text only where there is a flaw to report.
#[derive(Clone, Copy)]
enum Pointer<'a> {
    Root,
    Member(&'a Pointer<'a>, &'a str),
    Item(&'a Pointer<'a>, usize),
}

/// As RFC 6901 writes it.
impl fmt::Display for Pointer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Member(parent, name) => {
                write!(formatter, "{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
            }
            Self::Item(parent, index) => write!(formatter, "{parent}/{index}"),
        }
    }
}

/// All that is wrong with a request.
#[derive(Default)]
struct Flaws {
    errors: Vec<FieldError>,
    listed_bytes: usize,
}

impl Flaws {
    fn add(&mut self, pointer: Pointer<'_>, flaw: Flaw) {
        if self.listed_bytes < LISTED_ERRORS_BYTES {
            let error = FieldError::new(pointer.to_string(), flaw);
            self.listed_bytes += error.pointer.len() + r#"{"pointer":"","code":"invalid"},"#.len();
            self.errors.push(error);
        }
    }

    fn add_if(&mut self, is_flawed: bool, pointer: Pointer<'_>, flaw: Flaw) {
        if is_flawed {
            self.add(pointer, flaw);
        }
    }

    /// The reader and the schema may both object to one member, as to a NUL in a name.
    fn into_failure(mut self) -> Failure {
        let mut seen = std::collections::HashSet::new();
        self.errors.retain(|error| seen.insert((error.pointer.clone(), error.code)));
        Refusal::Invalid(self.errors).into()
    }
}

#[cfg(test)]
mod agreement;
#[cfg(test)]
mod tests;
