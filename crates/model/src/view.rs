//! The `view_*` tables, which serve lists and SQL users. No decision or receipt trusts them.
//!
//! A row is a resource laid flat: each column is the member of the same name. Every table also has the
//! columns `company_id` and `id`, which are its key. `tables` declares each view, and tests hold the SQL of
//! both databases and the manual's reference against that.

mod columns;
mod tables;

use uuid::Uuid;

pub use self::tables::*;
use crate::{Seq, Timestamp};

/// What a column holds. Any column may be NULL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    Id,
    /// A code or digest.
    Word,
    Integer,
    Flag,
    Time,
    Json,
    /// Free text. Column `k` is two in SQL: `k_seq`, the event whose text record holds it, and `k`, a copy
    /// that erasure sets to NULL. The copy of anything but a string is its JSON.
    Text,
}

/// A column besides the key.
#[derive(Debug, PartialEq, Eq)]
pub struct Column {
    pub name: &'static str,
    pub kind: ColumnKind,
}

/// A view's name and columns.
#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [Column],
}

/// The value of one column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cell {
    Null,
    Id(Uuid),
    Word(String),
    Integer(i64),
    Flag(bool),
    Time(Timestamp),
    Json(String),
    Text(Seq),
}

/// One row, with a cell for each column of its table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub table: &'static Table,
    pub id: Uuid,
    pub cells: Vec<Cell>,
}

/// A resource that has a view.
pub trait Viewed: Sized {
    /// Its view.
    const TABLE: &'static Table;

    /// Lays it flat. Members that have no column are left out.
    fn to_row(&self) -> Result<Row, CellError>;

    /// The resource that a row was made from, with references in place of its text.
    fn from_row(row: Row) -> Result<Self, CellError>;
}

/// A value does not fit its column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a value does not fit the column `{column}` of `{table}`")]
pub struct CellError {
    pub table: &'static str,
    pub column: &'static str,
}
