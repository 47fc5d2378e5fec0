//! The kinds of column that a view can declare, and how a member of a resource goes into each and comes back.

use std::{fmt::Display, str::FromStr};

use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{Cell, ColumnKind};
use crate::Timestamp;

/// A kind of column that can hold a `T`. Both directions give `None` for a value that does not fit.
pub(super) trait Holds<T> {
    const KIND: ColumnKind;

    fn encode(member: &T) -> Option<Cell>;

    fn decode(cell: Cell) -> Option<T>;
}

/// The [`ColumnKind`] of a column, given the member that it holds.
pub(super) const fn kind<Column: Holds<T>, Resource, T>(_member: fn(&Resource) -> &T) -> ColumnKind {
    Column::KIND
}

pub(super) struct Id;

impl<T: Copy + Into<Uuid> + From<Uuid>> Holds<T> for Id {
    const KIND: ColumnKind = ColumnKind::Id;

    fn encode(id: &T) -> Option<Cell> {
        Some(Cell::Id((*id).into()))
    }

    fn decode(cell: Cell) -> Option<T> {
        if let Cell::Id(id) = cell { Some(id.into()) } else { None }
    }
}

pub(super) struct Word;

impl<T: Display + FromStr> Holds<T> for Word {
    const KIND: ColumnKind = ColumnKind::Word;

    fn encode(word: &T) -> Option<Cell> {
        Some(Cell::Word(word.to_string()))
    }

    fn decode(cell: Cell) -> Option<T> {
        if let Cell::Word(word) = cell { word.parse().ok() } else { None }
    }
}

pub(super) struct Integer;

impl<T: Copy + TryInto<i64> + TryFrom<i64>> Holds<T> for Integer {
    const KIND: ColumnKind = ColumnKind::Integer;

    fn encode(integer: &T) -> Option<Cell> {
        (*integer).try_into().ok().map(Cell::Integer)
    }

    fn decode(cell: Cell) -> Option<T> {
        if let Cell::Integer(integer) = cell { integer.try_into().ok() } else { None }
    }
}

pub(super) struct TrueOrFalse;

impl Holds<bool> for TrueOrFalse {
    const KIND: ColumnKind = ColumnKind::Flag;

    fn encode(flag: &bool) -> Option<Cell> {
        Some(Cell::Flag(*flag))
    }

    fn decode(cell: Cell) -> Option<bool> {
        if let Cell::Flag(flag) = cell { Some(flag) } else { None }
    }
}

/// For a flag that the API leaves out unless it is set.
pub(super) struct TrueOrNull;

impl Holds<bool> for TrueOrNull {
    const KIND: ColumnKind = ColumnKind::Flag;

    fn encode(flag: &bool) -> Option<Cell> {
        Some(if *flag { Cell::Flag(true) } else { Cell::Null })
    }

    fn decode(cell: Cell) -> Option<bool> {
        if cell == Cell::Null { Some(false) } else { TrueOrFalse::decode(cell) }
    }
}

pub(super) struct Time;

impl Holds<Timestamp> for Time {
    const KIND: ColumnKind = ColumnKind::Time;

    fn encode(time: &Timestamp) -> Option<Cell> {
        Some(Cell::Time(*time))
    }

    fn decode(cell: Cell) -> Option<Timestamp> {
        if let Cell::Time(time) = cell { Some(time) } else { None }
    }
}

pub(super) struct Json;

impl<T: Serialize + DeserializeOwned> Holds<T> for Json {
    const KIND: ColumnKind = ColumnKind::Json;

    fn encode(member: &T) -> Option<Cell> {
        // `drift` compares the stored text, whose members are sorted by name. `Value` sorts them.
        let json = serde_json::to_string(member).ok()?;
        Some(Cell::Json(if json.contains('{') {
            serde_json::to_value(member).ok()?.to_string()
        } else {
            json
        }))
    }

    fn decode(cell: Cell) -> Option<T> {
        if let Cell::Json(json) = cell { serde_json::from_str(&json).ok() } else { None }
    }
}

/// For a list that the API leaves out if it is empty.
pub(super) struct JsonOrNull;

impl<T: Serialize + DeserializeOwned> Holds<Vec<T>> for JsonOrNull {
    const KIND: ColumnKind = ColumnKind::Json;

    fn encode(list: &Vec<T>) -> Option<Cell> {
        if list.is_empty() { Some(Cell::Null) } else { Json::encode(list) }
    }

    fn decode(cell: Cell) -> Option<Vec<T>> {
        if cell == Cell::Null { Some(Vec::new()) } else { Json::decode(cell) }
    }
}

/// Holds the reference only. The store adds the copy of the text.
pub(super) struct Text;

impl<T> Holds<crate::Text<T>> for Text {
    const KIND: ColumnKind = ColumnKind::Text;

    fn encode(text: &crate::Text<T>) -> Option<Cell> {
        text.seq().map(Cell::Text)
    }

    fn decode(cell: Cell) -> Option<crate::Text<T>> {
        if let Cell::Text(seq) = cell { Some(crate::Text::at(seq)) } else { None }
    }
}

/// A column that is NULL where its member is absent.
impl<T, Column: Holds<T>> Holds<Option<T>> for Option<Column> {
    const KIND: ColumnKind = Column::KIND;

    fn encode(member: &Option<T>) -> Option<Cell> {
        member.as_ref().map_or(Some(Cell::Null), Column::encode)
    }

    fn decode(cell: Cell) -> Option<Option<T>> {
        if cell == Cell::Null { Some(None) } else { Column::decode(cell).map(Some) }
    }
}
