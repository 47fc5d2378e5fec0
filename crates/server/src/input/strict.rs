//! Parses JSON straight into a type, and refuses what serde would let pass but the API does not.
//!
//! That is: a repeated member, a NUL, too deep a nesting, too long a list, an integer beyond 63 bits, an id in
//! another spelling than the hyphenated one, a list in place of an object, and an object in place of a word.
//! It says only yes or no. The reasons come from the walk over the schema.

use std::{borrow::Cow, collections::BTreeSet, fmt};

use govledger_model::limits::{BODY_DEPTH, LIST_ITEMS, RULES};
use serde::{
    Deserialize,
    de::{
        DeserializeOwned, DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess,
        Visitor,
    },
};
use uuid::fmt::Hyphenated;

use super::PRIVATE_MEMBER;

/// The members of a body whose lists may be as long as a policy.
const LONG_LISTS: [&str; 2] = ["rules", "observe_agent_ids"];

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    let value =
        T::deserialize(Strict { inner: &mut parser, place: Place { depth: 0, max_items: LIST_ITEMS } })?;
    parser.end().map(|()| value)
}

fn require<E: Error>(holds: bool) -> Result<(), E> {
    if holds { Ok(()) } else { Err(E::custom("the API does not allow this")) }
}

/// A deserializer, or a seed, for the value at a place.
struct Strict<T> {
    inner: T,
    place: Place,
}

#[derive(Clone, Copy)]
struct Place {
    /// How many lists and objects it lies in.
    depth: usize,
    /// How long a list may be here.
    max_items: usize,
}

impl Place {
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, max_items: LIST_ITEMS }
    }
}

/// What the type that is being parsed asked for.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// A caller's own JSON, whose lists and integers have no limits.
    Anything,
    Typed,
    Word,
    Id,
}

macro_rules! forward {
    ($($method:ident($($argument:ty),*) => $inner:ident, $expected:ident;)+) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $argument,)* visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$inner(Checked { visitor, place: self.place, expected: Expected::$expected })
        }
    )+};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Strict<D> {
    type Error = D::Error;

    forward! {
        deserialize_any() => deserialize_any, Anything;
        deserialize_option() => deserialize_option, Typed;
        deserialize_u64() => deserialize_u64, Typed;
        deserialize_seq() => deserialize_seq, Typed;
        deserialize_struct(&'static str, Names) => deserialize_map, Typed;
        deserialize_enum(&'static str, Names) => deserialize_str, Word;
        deserialize_bytes() => deserialize_str, Id;
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string byte_buf unit unit_struct tuple tuple_struct map
        identifier ignored_any
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        visitor.visit_newtype_struct(self)
    }

    /// This makes `Uuid` ask for bytes, which is the only way to tell an id from other strings.
    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Strict<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Strict { inner, place: self.place })
    }
}

/// Checks a value, and passes it on to the type's own visitor.
struct Checked<V> {
    visitor: V,
    place: Place,
    expected: Expected,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Checked<V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(formatter)
    }

    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        self.visitor.visit_unit()
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.visitor.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.visitor.visit_some(Strict { inner, place: self.place })
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<V::Value, E> {
        self.visitor.visit_bool(flag)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<V::Value, E> {
        self.visitor.visit_i64(number)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<V::Value, E> {
        require(self.expected == Expected::Anything || i64::try_from(number).is_ok())?;
        self.visitor.visit_u64(number)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<V::Value, E> {
        self.visitor.visit_f64(number)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<V::Value, E> {
        require(!text.contains('\0'))?;
        match self.expected {
            Expected::Anything | Expected::Typed => self.visitor.visit_str(text),
            Expected::Word => self.visitor.visit_enum(text.into_deserializer()),
            Expected::Id => {
                self.visitor.visit_bytes(text.parse::<Hyphenated>().map_err(E::custom)?.as_uuid().as_bytes())
            }
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        require(self.place.depth < BODY_DEPTH)?;
        let max_count = if self.expected == Expected::Anything { usize::MAX } else { self.place.max_items };
        self.visitor.visit_seq(Items { inner, place: self.place.inside(), count: 0, max_count })
    }

    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        require(self.place.depth < BODY_DEPTH)?;
        self.visitor.visit_map(Members { inner, place: self.place.inside(), seen: BTreeSet::new() })
    }
}

struct Items<A> {
    inner: A,
    place: Place,
    count: usize,
    max_count: usize,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Items<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let item = self.inner.next_element_seed(Strict { inner: seed, place: self.place })?;
        self.count += usize::from(item.is_some());
        require(self.count <= self.max_count).map(|()| item)
    }
}

struct Members<'de, A> {
    inner: A,
    place: Place,
    seen: BTreeSet<Cow<'de, str>>,
}

/// A member's name, which is copied only if it has an escape.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Members<'de, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let Some(Name(name)) = self.inner.next_key()? else { return Ok(None) };
        let key = seed.deserialize(name.as_ref().into_deserializer())?;
        self.place.max_items =
            if self.place.depth == 1 && LONG_LISTS.contains(&&*name) { RULES } else { LIST_ITEMS };
        require(!name.contains('\0') && name != PRIVATE_MEMBER && self.seen.insert(name)).map(|()| Some(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(Strict { inner: seed, place: self.place })
    }
}
