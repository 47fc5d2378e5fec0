//! The `view_*` tables, all read and written by the same code, from their descriptions in the model.

mod actions;
mod writing;

use govledger_model::view::{ACTIONS, Cell, ColumnKind, Row, Table};
use uuid::Uuid;

pub(crate) use self::writing::{ViewRow, inserts};
use crate::value::Columns;
use crate::{Kind, Query, Reader, Result, Value};

/// A chunk of whole rows, copies of text included.
const SCAN_ROWS: usize = 1_024;
const SCAN_BYTES: usize = 2 << 20;

/// What orders a view's rows, and tells them apart: the id, or for a call the sequence of the event that authorized it.
pub fn row_key(row: &Row) -> Uuid {
    let seq = || row.cells.iter().find_map(|cell| if let Cell::Text(seq) = cell { Some(*seq) } else { None });
    if is_of_calls(row.table) { Uuid::from_u128(seq().unwrap_or_default().into()) } else { row.id }
}

fn is_of_calls(table: &Table) -> bool {
    std::ptr::eq(table, &ACTIONS)
}

/// A row exactly as it is stored.
#[derive(Clone, Debug)]
pub struct StoredRow {
    /// Its [`row_key`], unless something else was put in the place of that.
    pub key: Option<Uuid>,
    /// Its id.
    pub id: Value,
    /// Its [`view_columns`].
    pub values: Vec<Value>,
    /// Where a scan goes on.
    place: Value,
}

/// Which rows of a view to read, in order of their [keys](row_key).
#[derive(Clone, Debug)]
pub struct ViewQuery {
    /// The view.
    pub table: &'static Table,
    /// Each of these columns equals its cell. The first must have an index, so put the rarest first.
    pub all_of: Vec<(&'static str, Cell)>,
    /// Only rows that come after this key, in the order asked for.
    pub after: Option<Uuid>,
    /// Highest key first.
    pub descending: bool,
    /// At most so many.
    pub limit: usize,
}

impl ViewQuery {
    /// The first `limit` rows of a view.
    pub fn new(table: &'static Table, limit: usize) -> Self {
        Self { table, all_of: Vec::new(), after: None, descending: false, limit }
    }
}

/// The SQL columns of a view besides its key. A text column is two: the reference, then the copy.
pub fn view_columns(table: &Table) -> Vec<(String, Kind)> {
    let mut columns = Vec::new();
    for column in table.columns {
        if column.kind == ColumnKind::Text {
            columns.push((format!("{}_seq", column.name), Kind::Integer));
        }
        let kind = match column.kind {
            ColumnKind::Id => Kind::Id,
            ColumnKind::Integer => Kind::Integer,
            ColumnKind::Flag => Kind::Flag,
            ColumnKind::Word | ColumnKind::Time | ColumnKind::Json | ColumnKind::Text => Kind::Text,
        };
        columns.push((column.name.to_owned(), kind));
    }
    columns
}

/// What a row's [`view_columns`] hold. `text` gives the copy of a member of an event's text record.
pub fn view_values(row: Row, text: &impl Fn(u64, &str) -> Option<String>) -> impl Iterator<Item = Value> {
    row.table.columns.iter().zip(row.cells).flat_map(|(column, cell)| {
        let copy = if let Cell::Text(seq) = cell { text(seq, column.name) } else { None };
        std::iter::once(cell.into()).chain((column.kind == ColumnKind::Text).then(|| copy.into()))
    })
}

impl From<Cell> for Value {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Id(id) => id.into(),
            Cell::Word(text) | Cell::Json(text) => text.into(),
            Cell::Integer(integer) => integer.into(),
            Cell::Flag(flag) => flag.into(),
            Cell::Time(time) => time.to_string().into(),
            Cell::Text(seq) => seq.into(),
        }
    }
}

/// Reads a cell. Whatever else was put in its place becomes a word, so that it shows as a difference.
fn read_cell(kind: ColumnKind, row: &mut Columns) -> Cell {
    let value = row.value(match kind {
        ColumnKind::Id => Kind::Id,
        ColumnKind::Flag => Kind::Flag,
        _ => Kind::Text,
    });
    match (kind, value) {
        (_, Value::Null) => Cell::Null,
        (ColumnKind::Id, Value::Id(id)) => Cell::Id(id),
        (ColumnKind::Integer, Value::Integer(integer)) => Cell::Integer(integer),
        (ColumnKind::Flag, Value::Flag(flag)) => Cell::Flag(flag),
        (ColumnKind::Time, Value::Text(text)) => text.parse().map_or(Cell::Word(text), Cell::Time),
        (ColumnKind::Json, Value::Text(text)) => Cell::Json(text),
        (ColumnKind::Text, Value::Integer(seq @ 0..)) => Cell::Text(seq.unsigned_abs()),
        (_, other) => Cell::Word(other.to_string()),
    }
}

fn read_row(table: &'static Table, row: &mut Columns) -> Result<Row> {
    let id = row.id()?;
    Ok(Row { table, id, cells: table.columns.iter().map(|column| read_cell(column.kind, row)).collect() })
}

/// Adds a test that no planner uses an index for.
fn and_unindexed(query: Query, column: &str, value: impl Into<Value>) -> Query {
    query.and(&format!("({column} ="), value).then(") IS TRUE")
}

impl Reader {
    /// Rows of a view, with references in place of text.
    pub async fn view_rows(&self, company: Uuid, view: &ViewQuery) -> Result<Vec<Row>> {
        let table = view.table;
        if is_of_calls(table) {
            return self.calls(company, view).await;
        }
        let names = table.columns.iter().map(|column| match column.kind {
            ColumnKind::Text => format!("{}_seq", column.name),
            _ => column.name.to_owned(),
        });
        let names = names.collect::<Vec<_>>().join(", ");
        let query =
            Query::new(format!("SELECT id, {names} FROM {} WHERE company_id = $1", table.name)).bind(company);
        let (beyond, within, direction) =
            if view.descending { ("<", ">=", " DESC") } else { (">", "<=", "") };
        let query = match view.all_of.split_first() {
            None => {
                query.and_some(&format!("id {beyond}"), view.after).then(&format!(" ORDER BY id{direction}"))
            }
            // PostgreSQL walks the key for `column = value` where most rows have one value, also to find a rare one.
            // Only the column's own index gives this order.
            Some(((column, cell), others)) => {
                let after = view.after.unwrap_or(if view.descending { Uuid::max() } else { Uuid::nil() });
                let range = format!(" AND ({column}, id) {beyond} ($2, $3) AND {column} {within} $2");
                let query = query.bind(cell.clone()).bind(after).then(&range);
                let query = others
                    .iter()
                    .fold(query, |query, (column, cell)| and_unindexed(query, column, cell.clone()));
                query.then(&format!(" ORDER BY {column}{direction}, id{direction}"))
            }
        };
        self.all(query.limit(view.limit), |row| read_row(table, row)).await
    }

    /// The next rows of a view, in order. There are none only at its end.
    pub async fn scan_view(
        &self,
        company: Uuid,
        table: &Table,
        after: Option<&StoredRow>,
    ) -> Result<Vec<StoredRow>> {
        let after = after.map(|row| row.place.clone());
        if is_of_calls(table) {
            return self.scan_calls(company, after).await;
        }
        let query =
            select_stored(company, table).and_some("id >", after).then(" ORDER BY id").limit(SCAN_ROWS);
        let large = table.columns.iter().filter(|it| matches!(it.kind, ColumnKind::Text | ColumnKind::Json));
        self.read_stored(table, query.within_bytes(SCAN_BYTES, large.map(|column| column.name))).await
    }

    /// The rows with these keys, in no order.
    pub async fn stored_rows(&self, company: Uuid, table: &Table, keys: &[Uuid]) -> Result<Vec<StoredRow>> {
        if is_of_calls(table) {
            return self.stored_calls(company, keys).await;
        }
        self.read_stored(table, select_stored(company, table).and_among(self.dialect, "id", keys)).await
    }

    async fn read_stored(&self, table: &Table, query: Query) -> Result<Vec<StoredRow>> {
        let columns = view_columns(table);
        let read = |row: &mut Columns| {
            let (id, values) =
                (row.value(Kind::Id), columns.iter().map(|(_, kind)| row.value(*kind)).collect());
            let key = if let Value::Id(id) = id { Some(id) } else { None };
            Ok(StoredRow { key, place: id.clone(), id, values })
        };
        self.all(query, read).await
    }
}

fn select_stored(company: Uuid, table: &Table) -> Query {
    let names = Vec::from_iter(view_columns(table).into_iter().map(|(name, _)| name)).join(", ");
    Query::new(format!("SELECT id, {names} FROM {} WHERE company_id = $1", table.name)).bind(company)
}
