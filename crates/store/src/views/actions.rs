//! `view_actions`, which gets a row with every tool call.
//!
//! A row is keyed by the event that authorized the call, so it is appended, and the index of events finds it. On
//! SQLite the rows are in the table `actions` with their ids and times packed, and `view_actions` spells those out.

use std::sync::LazyLock;

use govledger_model::view::{ACTIONS, Cell, ColumnKind, Row};
use govledger_model::{Action, Timestamp};
use uuid::Uuid;

use super::writing::{Upsert, ViewRow};
use super::{SCAN_BYTES, SCAN_ROWS, StoredRow, ViewQuery, and_unindexed, read_row, view_columns};
use crate::find::LEAST_CANDIDATES;
use crate::index::{Search, Source, Term};
use crate::log_table::{LAST_SEQ, LogKeys, LogTable};
use crate::value::Columns;
use crate::{Dialect, Kind, Query, Reader, Result, Transaction, Value};

/// One of the [`view_columns`].
struct Column {
    name: String,
    kind: Kind,
    /// Absent for `resource_seq`, which is in the key.
    holds: Option<ColumnKind>,
}

static COLUMNS: LazyLock<Vec<Column>> = LazyLock::new(|| {
    let holds =
        |name: &str| ACTIONS.columns.iter().find(|column| column.name == name).map(|column| column.kind);
    view_columns(&ACTIONS)
        .into_iter()
        .map(|(name, kind)| Column { holds: holds(&name), name, kind })
        .collect()
});

fn stored_columns() -> impl Iterator<Item = &'static Column> {
    COLUMNS.iter().filter(|column| column.holds.is_some())
}

fn names() -> String {
    stored_columns().fold("id".to_owned(), |names, column| names + ", " + &column.name)
}

fn pack(dialect: Dialect, cell: &Cell) -> Value {
    let only_id =
        |json: &str| json.strip_prefix("[\"")?.strip_suffix("\"]").and_then(|id| Uuid::try_parse(id).ok());
    let packed = match cell {
        _ if dialect == Dialect::Postgres => None,
        Cell::Id(id) => Some(dialect.packed_id(*id)),
        Cell::Json(json) => only_id(json).map(|id| dialect.packed_id(id)),
        Cell::Time(time) => Some(time.micros().into()),
        _ => None,
    };
    packed.unwrap_or_else(|| cell.clone().into())
}

/// What `view_actions` shows. Whatever else was put in a column stays as it is, and so shows as a difference.
fn unpack(dialect: Dialect, holds: ColumnKind, kind: Kind, value: Value) -> Value {
    let id = |bytes: &[u8]| Uuid::from_slice(bytes).ok();
    let unpacked = match (holds, &value) {
        _ if dialect == Dialect::Postgres => None,
        (ColumnKind::Id, Value::Bytes(bytes)) => id(bytes).map(Value::Id),
        (ColumnKind::Json, Value::Bytes(bytes)) => id(bytes).map(|id| format!("[\"{id}\"]").into()),
        (ColumnKind::Time, Value::Integer(micros)) => {
            Some(Timestamp::from_micros(*micros).to_string().into())
        }
        (ColumnKind::Id | ColumnKind::Time, Value::Text(text)) => Some(format!("the text {text}").into()),
        _ => None,
    };
    unpacked.unwrap_or_else(|| value.read_as(kind))
}

pub(super) fn upsert(dialect: Dialect) -> &'static Upsert {
    fn of(dialect: Dialect) -> Upsert {
        let table = LogTable::actions(dialect);
        let changing = stored_columns().filter(|column| column.holds != Some(ColumnKind::Text));
        let assignments = changing.fold("id = excluded.id".to_owned(), |all, Column { name, .. }| {
            format!("{all}, {name} = excluded.{name}")
        });
        Upsert {
            into: format!("{} ({}, {})", table.name, table.key_columns(), names()),
            kinds: table
                .key_kinds()
                .iter()
                .copied()
                .chain([Kind::Id])
                .chain(stored_columns().map(|it| it.kind))
                .collect(),
            on_conflict: format!("ON CONFLICT ({}) DO UPDATE SET {assignments}", table.key_columns()),
        }
    }
    static UPSERTS: LazyLock<[Upsert; 2]> = LazyLock::new(|| [Dialect::Sqlite, Dialect::Postgres].map(of));
    dialect.either(&UPSERTS[0], &UPSERTS[1])
}

pub(super) fn push_values(
    dialect: Dialect,
    keys: LogKeys,
    row: &ViewRow,
    values: &mut Vec<Value>,
) -> Result<()> {
    keys.push(seq_of(row.key), values)?;
    values.push(dialect.packed_id(row.id));
    values.extend(row.cells().map(|(cell, copy)| copy.unwrap_or_else(|| pack(dialect, cell))));
    Ok(())
}

fn seq_of(key: Uuid) -> u64 {
    key.as_u128().try_into().unwrap_or(u64::MAX)
}

fn read_stored(dialect: Dialect, row: &mut Columns) -> Result<StoredRow> {
    let seq = row.integer()?;
    let mut next = |holds, kind| unpack(dialect, holds, kind, row.0.next().unwrap_or_default());
    let id = next(ColumnKind::Id, Kind::Id);
    let values = COLUMNS.iter().map(|it| it.holds.map_or(seq.into(), |holds| next(holds, it.kind))).collect();
    Ok(StoredRow { key: u128::try_from(seq).ok().map(Uuid::from_u128), id, values, place: seq.into() })
}

fn without_copy(StoredRow { id, values, .. }: StoredRow) -> Result<Row> {
    let cells = COLUMNS.iter().zip(values).filter(|(column, _)| column.holds != Some(ColumnKind::Text));
    let values = Vec::from_iter([id].into_iter().chain(cells.map(|(_, value)| value)));
    read_row(&ACTIONS, &mut Columns(values.into_iter()))
}

/// What finds the calls that have these cells. It may find more.
fn sources<'a>(all_of: &'a [(&'static str, Cell)]) -> Vec<Source<'a>> {
    let of_test = |(column, cell): &'a (&str, Cell)| match (*column, cell) {
        ("agent_id", Cell::Id(agent)) => {
            vec![Term::Actor(*agent).into(), Term::Action(Action::ToolCall.as_str()).into()]
        }
        ("run_id", Cell::Id(run)) => vec![Term::Run(*run).into()],
        ("action_type", Cell::Word(tool)) => vec![Term::Tool(tool).into()],
        ("class", Cell::Word(class)) => vec![Term::Class(class).into()],
        ("status", Cell::Word(status)) => vec![Source::ActionStatus(status)],
        _ => Vec::new(),
    };
    all_of.iter().flat_map(of_test).collect()
}

impl Reader {
    pub(super) async fn calls(&self, company: Uuid, view: &ViewQuery) -> Result<Vec<Row>> {
        let (table, sources) = (LogTable::actions(self.dialect), sources(&view.all_of));
        let (after, through) = match view.after.map(seq_of) {
            Some(seq) if view.descending => (0, seq.saturating_sub(1)),
            seq => (seq.unwrap_or_default(), LAST_SEQ),
        };
        // A list needs no copy of text, and one can be large.
        let select = table.select(&names().replace(", resource,", ", NULL,"));
        let read = async |query: Query| {
            let query = view
                .all_of
                .iter()
                .fold(query, |query, (column, cell)| and_unindexed(query, column, pack(self.dialect, cell)));
            let query = query.then(&table.order_by(view.descending)).limit(view.limit);
            self.all(query, |row| without_copy(read_stored(self.dialect, row)?)).await
        };
        if sources.is_empty() {
            return read(table.range(&select, company, after, through)).await;
        }
        let (mut search, mut rows) =
            (Search::new(self, company, &sources, (after, through), view.descending), Vec::new());
        'search: while let Some(candidates) = search.next().await? {
            for some in candidates.chunks(view.limit.max(LEAST_CANDIDATES)) {
                rows.extend(read(table.among(&select, company, some)).await?);
                if rows.len() >= view.limit {
                    break 'search;
                }
            }
        }
        rows.truncate(view.limit);
        Ok(rows)
    }

    /// The sequences of the first calls with `after < seq <= through` that have a status.
    pub(crate) async fn calls_with_status(
        &self,
        company: Uuid,
        status: &str,
        (after, through): (u64, u64),
        descending: bool,
        limit: usize,
    ) -> Result<Vec<u64>> {
        let direction = if descending { " DESC" } else { "" };
        let query = match self.dialect {
            Dialect::Sqlite => {
                let table = LogTable::actions(self.dialect);
                let select = format!("SELECT {} FROM actions INDEXED BY actions_by_status", table.seq());
                table
                    .range(&select, company, after, through)
                    .and("status =", status)
                    .then(&table.order_by(descending))
            }
            // Only the index of statuses gives this order.
            Dialect::Postgres => {
                let sql = format!(
                    "SELECT resource_seq FROM view_actions WHERE company_id = $1 AND (status, resource_seq) > ($4, $2) \
                     AND (status, resource_seq) <= ($4, $3) AND status >= $4 AND status <= $4 \
                     ORDER BY status{direction}, resource_seq{direction}"
                );
                Query::new(sql).bind(company).bind(after).bind(through).bind(status)
            }
        };
        self.all(query.limit(limit), Columns::count).await
    }

    pub(super) async fn scan_calls(&self, company: Uuid, after: Option<Value>) -> Result<Vec<StoredRow>> {
        let table = LogTable::actions(self.dialect);
        let query = match after {
            None => table.all(&table.select(&names()), company),
            Some(after) => {
                let through = self.dialect.either(LAST_SEQ, u64::MAX);
                let sql = format!("{} WHERE {}", table.select(&names()), table.within("$2", "$3"));
                Query::new(sql).bind(company).bind(after).bind(through)
            }
        };
        let query = query.then(&table.order_by(false)).limit(SCAN_ROWS);
        self.all(query.within_bytes(SCAN_BYTES, ["resource"]), |row| read_stored(self.dialect, row)).await
    }

    pub(super) async fn stored_calls(&self, company: Uuid, keys: &[Uuid]) -> Result<Vec<StoredRow>> {
        let (table, sequences) =
            (LogTable::actions(self.dialect), Vec::from_iter(keys.iter().copied().map(seq_of)));
        self.all(table.among(&table.select(&names()), company, &sequences), |row| {
            read_stored(self.dialect, row)
        })
        .await
    }
}

/// The statement that made SQLite's `view_actions`, as the database keeps it.
fn sqlite_view() -> &'static str {
    let mut statements =
        govledger_migrations::SQLITE.iter().rev().flat_map(|sql| sql.split(';')).map(str::trim);
    statements.find(|sql| sql.starts_with("CREATE VIEW view_actions ")).unwrap_or_default()
}

impl Reader {
    /// Whether `view_actions` shows SQL users the rows that govledger reads and writes.
    pub async fn has_own_view_of_calls(&self) -> Result<bool> {
        let query = Query::new("SELECT 1 FROM sqlite_schema WHERE name = 'view_actions' AND sql = $1")
            .bind(sqlite_view());
        Ok(self.dialect == Dialect::Postgres || self.one(query, |_| Ok(())).await?.is_some())
    }
}

impl Transaction {
    /// Makes it so.
    pub async fn restore_view_of_calls(&self) -> Result<()> {
        if !self.has_own_view_of_calls().await? {
            let is_table =
                Query::new("SELECT 1 FROM sqlite_schema WHERE name = 'view_actions' AND type = 'table'");
            let is_table = self.one(is_table, |_| Ok(())).await?.is_some();
            self.script(if is_table {
                "DROP TABLE view_actions"
            } else {
                "DROP VIEW IF EXISTS view_actions"
            })
            .await?;
            self.script(sqlite_view()).await?;
        }
        Ok(())
    }
}
