//! Writes the rows of the views.

use std::collections::HashMap;
use std::sync::LazyLock;

use govledger_model::view::{Cell, ColumnKind, Row, TABLES, Table};
use uuid::Uuid;

use super::{actions, is_of_calls, row_key, view_columns};
use crate::log_table::{LogKeys, LogTable};
use crate::{Dialect, Error, Insert, Kind, Query, Result, Rows, Transaction, Value};

/// A row with its copies of text.
pub(crate) struct ViewRow {
    pub(crate) table: &'static Table,
    pub(super) key: Uuid,
    pub(crate) id: Uuid,
    cells: Vec<Cell>,
    /// One for each text column.
    copies: Vec<Option<String>>,
}

impl ViewRow {
    pub(crate) fn new(row: Row, text: &impl Fn(u64, &str) -> Option<String>) -> Self {
        let texts =
            row.table.columns.iter().zip(&row.cells).filter(|(column, _)| column.kind == ColumnKind::Text);
        let copies = texts
            .map(|(column, cell)| if let Cell::Text(seq) = cell { text(*seq, column.name) } else { None });
        Self { copies: copies.collect(), table: row.table, key: row_key(&row), id: row.id, cells: row.cells }
    }

    /// The events whose text it has a copy of.
    pub(crate) fn sources(&self) -> impl Iterator<Item = u64> {
        self.cells().filter_map(|cell| {
            if let (Cell::Text(seq), Some(Value::Text(_))) = cell { Some(*seq) } else { None }
        })
    }

    /// Each cell, and for one of text its copy.
    pub(super) fn cells(&self) -> impl Iterator<Item = (&Cell, Option<Value>)> {
        let mut copies = self.copies.iter();
        self.table.columns.iter().zip(&self.cells).map(move |(column, cell)| {
            (cell, (column.kind == ColumnKind::Text).then(|| copies.next().cloned().flatten().into()))
        })
    }
}

/// The parts of a view's upsert, which are put together once.
pub(super) struct Upsert {
    pub(super) into: String,
    pub(super) kinds: Vec<Kind>,
    pub(super) on_conflict: String,
}

static UPSERTS: LazyLock<HashMap<&str, Upsert>> =
    LazyLock::new(|| TABLES.iter().map(|table| (table.name, Upsert::of(table))).collect());

impl Upsert {
    fn of(table: &Table) -> Self {
        let (names, kinds): (Vec<_>, Vec<_>) = view_columns(table).into_iter().unzip();
        let view = table.name;
        let assignments = table.columns.iter().map(|column| match (column.name, column.kind) {
            (name, ColumnKind::Text) => format!(
                "{name}_seq = excluded.{name}_seq, {name} = \
                 CASE WHEN {view}.{name}_seq = excluded.{name}_seq THEN {view}.{name} ELSE excluded.{name} END"
            ),
            (name, _) => format!("{name} = excluded.{name}"),
        });
        Self {
            into: format!("{view} (company_id, id, {})", names.join(", ")),
            kinds: [vec![Kind::Id; 2], kinds].concat(),
            on_conflict: format!(
                "ON CONFLICT (company_id, id) DO UPDATE SET {}",
                assignments.collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

/// Writes the rows of distinct companies, with one insert for each view.
pub(crate) fn inserts(dialect: Dialect, all: &[(LogKeys, &Rows)]) -> Result<Vec<Insert>> {
    let rows =
        all.iter().flat_map(|&(keys, rows)| rows.views.iter().map(move |row| (row, keys, rows.company)));
    // One statement may change a row only once, so keep the last version of each.
    let mut rows = Vec::from_iter(rows.rev());
    let place = |&(row, _, company): &(&ViewRow, LogKeys, Uuid)| {
        (row.table.name, company.as_u128(), row.key.as_u128())
    };
    rows.sort_by_key(place);
    rows.dedup_by_key(|row| place(row));
    let insert = |rows: &[(&ViewRow, LogKeys, Uuid)]| {
        let table = rows[0].0.table;
        let Upsert { into, kinds, on_conflict } = match is_of_calls(table) {
            true => actions::upsert(dialect),
            false => {
                UPSERTS.get(table.name).ok_or_else(|| Error::Failed(format!("no view `{}`", table.name)))?
            }
        };
        let mut values = Vec::with_capacity(rows.len() * kinds.len());
        for &(row, keys, company) in rows {
            if is_of_calls(table) {
                actions::push_values(dialect, keys, row, &mut values)?;
            } else {
                values.extend([company.into(), row.id.into()]);
                values.extend(
                    row.cells().flat_map(|(cell, copy)| [cell.clone().into()].into_iter().chain(copy)),
                );
            }
        }
        Ok(Insert { into: into.into(), kinds: kinds.into(), on_conflict: on_conflict.into(), values })
    };
    rows.chunk_by(|one, other| one.0.table.name == other.0.table.name).map(insert).collect()
}

impl Transaction {
    /// Deletes a company's rows from every view.
    pub async fn clear_views(&self, company: Uuid) -> Result<()> {
        let actions = LogTable::actions(self.dialect);
        for table in TABLES {
            self.change(match is_of_calls(table) {
                true => actions.all(&format!("DELETE FROM {}", actions.name), company),
                false => {
                    Query::new(format!("DELETE FROM {} WHERE company_id = $1", table.name)).bind(company)
                }
            })
            .await?;
        }
        Ok(())
    }
}
