//! The tables whose rows belong to one event each, and how each database keys them.
//!
//! On PostgreSQL the key is the company and the sequence. On SQLite it is one integer, the row's own: the `base`
//! that the table `logs` gives the company, plus the sequence.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use uuid::Uuid;

use crate::value::Columns;
use crate::{Dialect, Error, Kind, Query, Result, Store, Transaction, Value};

/// The greatest sequence that a log can have. A greater one would be a key of the next company.
pub const LAST_SEQ: u64 = (1 << 40) - 1;

const BASE: &str = "(SELECT base FROM logs WHERE company_id = $1)";

/// One such table on one database. In all its SQL, `$1` is the company.
#[derive(Clone, Copy)]
pub(crate) struct LogTable {
    dialect: Dialect,
    pub(crate) name: &'static str,
    /// The column that orders a company's rows.
    pub(crate) order: &'static str,
}

impl LogTable {
    pub(crate) fn events(dialect: Dialect) -> Self {
        Self::new(dialect, "events", "seq")
    }

    pub(crate) fn index_tail(dialect: Dialect) -> Self {
        Self::new(dialect, "index_tail", "seq")
    }

    pub(crate) fn actions(dialect: Dialect) -> Self {
        Self::new(dialect, dialect.either("actions", "view_actions"), "resource_seq")
    }

    fn new(dialect: Dialect, name: &'static str, seq: &'static str) -> Self {
        Self { dialect, name, order: dialect.either("key", seq) }
    }

    /// A row's sequence.
    pub(crate) fn seq(self) -> &'static str {
        self.dialect.either("key & 0xffffffffff", self.order)
    }

    /// The test that a row's sequence is this expression.
    pub(crate) fn at(self, seq: &str) -> String {
        match self.dialect {
            Dialect::Sqlite => format!("key = {BASE} + {seq}"),
            Dialect::Postgres => format!("company_id = $1 AND {} = {seq}", self.order),
        }
    }

    /// The test that it is above one expression and at most another, neither of which exceeds [`LAST_SEQ`].
    pub(crate) fn within(self, after: &str, through: &str) -> String {
        match self.dialect {
            Dialect::Sqlite => format!("key > {BASE} + {after} AND key <= {BASE} + {through}"),
            Dialect::Postgres => {
                format!("company_id = $1 AND {0} > {after} AND {0} <= {through}", self.order)
            }
        }
    }

    /// `<statement> WHERE`, for all of a company's rows.
    pub(crate) fn all(self, statement: &str, company: Uuid) -> Query {
        let test = match self.dialect {
            Dialect::Sqlite => self.within("-1", "0xffffffffff"),
            Dialect::Postgres => "company_id = $1".to_owned(),
        };
        Query::new(format!("{statement} WHERE {test}")).bind(company)
    }

    /// The same for the rows with `after < seq <= through`.
    pub(crate) fn range(self, statement: &str, company: Uuid, after: u64, through: u64) -> Query {
        let query = Query::new(format!("{statement} WHERE {}", self.within("$2", "$3"))).bind(company);
        query.bind(after.min(LAST_SEQ)).bind(through.min(LAST_SEQ))
    }

    /// The same for the rows at these sequences.
    pub(crate) fn among(self, statement: &str, company: Uuid, sequences: &[u64]) -> Query {
        let test = match self.dialect {
            Dialect::Sqlite => format!("key IN (SELECT {BASE} + value FROM json_each($2))"),
            Dialect::Postgres => format!("company_id = $1 AND {} = ANY($2)", self.order),
        };
        let sequences = Vec::from_iter(sequences.iter().copied().filter(|seq| *seq <= LAST_SEQ));
        Query::new(format!("{statement} WHERE {test}")).bind(company).bind(&sequences[..])
    }

    /// The beginning of a query for each row's sequence and these columns.
    pub(crate) fn select(self, columns: &str) -> String {
        format!("SELECT {}, {columns} FROM {}", self.seq(), self.name)
    }

    /// The clause that puts rows in the order of their events.
    pub(crate) fn order_by(self, descending: bool) -> String {
        format!(" ORDER BY {}{}", self.order, if descending { " DESC" } else { "" })
    }

    /// The columns of the key.
    pub(crate) fn key_columns(self) -> String {
        format!("{}{}", self.dialect.either("", "company_id, "), self.order)
    }

    pub(crate) fn key_kinds(self) -> &'static [Kind] {
        self.dialect.either(&[Kind::Integer][..], &[Kind::Id, Kind::Integer])
    }
}

/// Makes the keys of one company's rows.
#[derive(Clone, Copy)]
pub(crate) enum LogKeys {
    Base(u64),
    Company(Uuid),
}

impl LogKeys {
    /// Adds the values of [`LogTable::key_columns`].
    pub(crate) fn push(self, seq: u64, values: &mut Vec<Value>) -> Result<()> {
        match self {
            _ if seq > LAST_SEQ => return Err(Error::Rejected(format!("a log cannot have an event {seq}"))),
            Self::Base(base) => values.push((base + seq).into()),
            Self::Company(company) => values.extend([company.into(), seq.into()]),
        }
        Ok(())
    }
}

/// The bases that have been read. One that is committed never changes.
pub(crate) type LogBases = Mutex<HashMap<Uuid, u64>>;

impl Store {
    /// A company's keys, if it takes no query to tell.
    pub(crate) fn known_log_keys(&self, company: Uuid) -> Option<LogKeys> {
        match self.dialect {
            Dialect::Sqlite => self.log_bases().get(&company).copied().map(LogKeys::Base),
            Dialect::Postgres => Some(LogKeys::Company(company)),
        }
    }

    /// Reads them, if the company has a log.
    pub(crate) async fn learn_log_keys(&self, company: Uuid) -> Result<()> {
        if self.known_log_keys(company).is_none() {
            let query = Query::new("SELECT base FROM logs WHERE company_id = $1").bind(company);
            let base = self.one(query, Columns::count).await?;
            self.log_bases().extend(base.map(|base| (company, base)));
        }
        Ok(())
    }

    fn log_bases(&self) -> MutexGuard<'_, HashMap<Uuid, u64>> {
        self.log_bases.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transaction {
    /// A company's keys. On SQLite, a company that has none yet gets the next base.
    pub(crate) async fn log_keys(&self, company: Uuid) -> Result<LogKeys> {
        if self.dialect == Dialect::Postgres {
            return Ok(LogKeys::Company(company));
        }
        let sql = "INSERT INTO logs VALUES ($1, coalesce((SELECT max(base) FROM logs) + (1 << 40), 0)) \
                   ON CONFLICT (company_id) DO UPDATE SET company_id = company_id RETURNING base";
        let base = self.one(Query::new(sql).bind(company), Columns::count).await?;
        base.map(LogKeys::Base).ok_or(Error::Malformed("a count"))
    }
}
