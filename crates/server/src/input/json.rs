//! Reads a refused body as plain JSON, and notes each place that two parsers, or two databases, could read
//! differently.

use std::fmt;

use govledger_model::{Flaw, limits::BODY_DEPTH};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Flaws, PRIVATE_MEMBER, Pointer};

/// Reads `bytes`, noting repeated members and NULs. Bad syntax, a lone surrogate or too deep a nesting is
/// noted too, and ends the reading.
pub(super) fn read(bytes: &[u8], flaws: &mut Flaws) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    let mut findings = Findings { flaws, has_failed: false };
    let value =
        Noting { findings: &mut findings, pointer: Pointer::Root, depth: 0 }.deserialize(&mut parser)?;
    parser.end().inspect_err(|_| flaws.add(Pointer::Root, Flaw::Invalid))?;
    Ok(value)
}

struct Findings<'a> {
    flaws: &'a mut Flaws,
    /// An error passes through every enclosing value, and belongs to the innermost.
    has_failed: bool,
}

/// Reads the value at `pointer`, which lies inside `depth` lists and objects.
struct Noting<'a, 'b> {
    findings: &'a mut Findings<'b>,
    pointer: Pointer<'a>,
    depth: usize,
}

impl Noting<'_, '_> {
    fn inner_depth<E: de::Error>(&self) -> Result<usize, E> {
        if self.depth == BODY_DEPTH {
            return Err(E::custom(format_args!("it nests more than {BODY_DEPTH} deep")));
        }
        Ok(self.depth + 1)
    }
}

impl<'de> DeserializeSeed<'de> for Noting<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        let Self { findings, pointer, depth } = self;
        let value = parser.deserialize_any(Noting { findings, pointer, depth });
        findings.flaws.add_if(value.is_err() && !findings.has_failed, pointer, Flaw::Invalid);
        findings.has_failed |= value.is_err();
        value
    }
}

impl<'de> Visitor<'de> for Noting<'_, '_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        self.findings.flaws.add_if(text.contains('\0'), self.pointer, Flaw::Invalid);
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        let mut items = Vec::new();
        loop {
            let pointer = Pointer::Item(&self.pointer, items.len());
            match list.next_element_seed(Noting { findings: self.findings, pointer, depth })? {
                Some(item) => items.push(item),
                None => return Ok(Value::Array(items)),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        let mut members = Map::new();
        while let Some(name) = object.next_key::<String>()? {
            let pointer = Pointer::Member(&self.pointer, &name);
            self.findings.flaws.add_if(name.contains('\0') || name == PRIVATE_MEMBER, pointer, Flaw::Invalid);
            self.findings.flaws.add_if(members.contains_key(&name), pointer, Flaw::Duplicate);
            let value = object.next_value_seed(Noting { findings: self.findings, pointer, depth })?;
            members.insert(name, value);
        }
        Ok(members.into())
    }
}
