//! The few types that columns have, the same on both databases.

use std::fmt;

use uuid::Uuid;

use crate::{Error, Result};

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `UUID`, or hyphenated `TEXT` on SQLite.
    Id,
    /// A signed 64-bit integer.
    Integer,
    /// `BOOLEAN`, or 0 and 1 on SQLite.
    Flag,
    /// UTF-8 text.
    Text,
    /// `BYTEA` or `BLOB`.
    Bytes,
}

/// A parameter of a statement, or a column of its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    /// SQL's NULL.
    #[default]
    Null,
    /// See [`Kind::Id`].
    Id(Uuid),
    /// See [`Kind::Integer`].
    Integer(i64),
    /// See [`Kind::Flag`].
    Flag(bool),
    /// See [`Kind::Text`].
    Text(String),
    /// See [`Kind::Bytes`].
    Bytes(Vec<u8>),
    /// Ids or integers to test membership in. Only ever a parameter.
    List(Kind, Vec<Value>),
}

impl Value {
    /// The length of bytes or text.
    pub(crate) fn size_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// Restores the types that SQLite does not have. A value that is not of this kind stays as it is.
    pub(crate) fn read_as(self, kind: Kind) -> Self {
        match (kind, self) {
            (Kind::Id, Self::Text(text)) => match Uuid::try_parse(&text) {
                Ok(id) if id.hyphenated().encode_lower(&mut Uuid::encode_buffer()) == &text => Self::Id(id),
                _ => Self::Text(text),
            },
            (Kind::Flag, Self::Integer(flag @ (0 | 1))) => Self::Flag(flag == 1),
            (Kind::Bytes, Self::Text(text)) => Self::Bytes(text.into_bytes()),
            (_, value) => value,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Id(id) => id.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::List(_, values) => write!(f, "{} values", values.len()),
        }
    }
}

macro_rules! value_from {
    ($($type:ty: $value:ident => $made:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $made
            }
        }
    )*};
}

value_from! {
    Uuid: id => Self::Id(id);
    i64: integer => Self::Integer(integer);
    // No count reaches 2^63, so a bound beyond it means the same as the largest one.
    u64: count => Self::Integer(i64::try_from(count).unwrap_or(i64::MAX));
    bool: flag => Self::Flag(flag);
    String: text => Self::Text(text);
    &str: text => Self::Text(text.to_owned());
    Vec<u8>: bytes => Self::Bytes(bytes);
    &[u64]: counts => Self::List(Kind::Integer, counts.iter().map(|&count| count.into()).collect());
    &[Uuid]: ids => Self::List(Kind::Id, ids.iter().map(|&id| id.into()).collect());
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// One row of a result, taken apart from left to right.
pub(crate) struct Columns(pub(crate) std::vec::IntoIter<Value>);

impl Columns {
    pub(crate) fn value(&mut self, kind: Kind) -> Value {
        self.0.next().unwrap_or_default().read_as(kind)
    }

    pub(crate) fn id(&mut self) -> Result<Uuid> {
        match self.value(Kind::Id) {
            Value::Id(id) => Ok(id),
            _ => Err(Error::Malformed("an id")),
        }
    }

    /// What [`Dialect::packed_id`](crate::Dialect::packed_id) stored. Nil, which names nothing, for anything else.
    pub(crate) fn packed_id(&mut self) -> Uuid {
        match self.0.next() {
            Some(Value::Id(id)) => id,
            Some(Value::Bytes(bytes)) => Uuid::from_slice(&bytes).unwrap_or_default(),
            _ => Uuid::nil(),
        }
    }

    pub(crate) fn optional_integer(&mut self) -> Option<i64> {
        match self.value(Kind::Integer) {
            Value::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    pub(crate) fn integer(&mut self) -> Result<i64> {
        self.optional_integer().ok_or(Error::Malformed("an integer"))
    }

    pub(crate) fn count(&mut self) -> Result<u64> {
        u64::try_from(self.integer()?).map_err(|_| Error::Malformed("a count"))
    }

    pub(crate) fn text(&mut self) -> String {
        self.value(Kind::Text).to_string()
    }

    /// Never fails: whatever was put in place of hashed or sealed bytes is for the ledger to find wrong.
    pub(crate) fn optional_bytes(&mut self) -> Option<Vec<u8>> {
        match self.value(Kind::Bytes) {
            Value::Null => None,
            Value::Bytes(bytes) => Some(bytes),
            other => Some(other.to_string().into_bytes()),
        }
    }

    pub(crate) fn bytes(&mut self) -> Vec<u8> {
        self.optional_bytes().unwrap_or_default()
    }
}
