//! The `heads` table: where each company's log ends. Its row is also the company's lock.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Append, Dialect, Query, Reader, Result, Transaction, Value};

const SELECT: &str = "SELECT origin, size, hash, root, next_due, seal FROM heads WHERE company_id = $1";
const MOVE: &str = "UPDATE heads SET origin = $2, size = $3, hash = $4, root = $5, next_due = $6, seal = $7 \
                    WHERE company_id = $1 AND size = $8 AND hash = $9 AND seal = $10";

/// A head as it is stored. It means nothing until its seal has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadRow {
    /// The origin of the log's checkpoints.
    pub origin: String,
    /// The number of events.
    pub size: u64,
    /// The hash of the last event.
    pub hash: Vec<u8>,
    /// The Merkle root.
    pub root: Vec<u8>,
    /// When the next timer is due, in microseconds.
    pub next_due: Option<i64>,
    /// The keyed hash of the rest.
    pub seal: Vec<u8>,
}

impl HeadRow {
    fn read(row: &mut Columns) -> Result<Self> {
        Ok(Self {
            origin: row.text(),
            size: row.count().unwrap_or_default(),
            hash: row.bytes(),
            root: row.bytes(),
            next_due: row.optional_integer(),
            seal: row.bytes(),
        })
    }

    fn bound(self, query: Query, company: Uuid) -> Query {
        let query = query.bind(company).bind(self.origin).bind(self.size);
        query.bind(self.hash).bind(self.root).bind(self.next_due).bind(self.seal)
    }

    fn bound_after(self, expected: &Self, query: Query, company: Uuid) -> Query {
        self.bound(query, company).bind(expected.size).bind(expected.hash.clone()).bind(expected.seal.clone())
    }
}

impl Reader {
    /// A company's head.
    pub async fn head(&self, company: Uuid) -> Result<Option<HeadRow>> {
        self.one(Query::new(SELECT).bind(company).brief(), HeadRow::read).await
    }

    /// Every company and the size of its log, in order of id.
    pub async fn companies(&self) -> Result<Vec<(Uuid, u64)>> {
        let query = Query::new("SELECT company_id, size FROM heads ORDER BY company_id");
        self.all(query, |row| Ok((row.id()?, row.count().unwrap_or_default()))).await
    }

    /// The companies with a timer that is due at this time, in microseconds.
    pub async fn companies_due(&self, now: i64) -> Result<Vec<Uuid>> {
        let query = Query::new("SELECT company_id FROM heads WHERE next_due <= $1 ORDER BY next_due");
        self.all(query.bind(now), Columns::id).await
    }
}

impl Transaction {
    /// A company's head, which nobody else can move until this transaction ends.
    pub async fn lock_head(&self, company: Uuid) -> Result<Option<HeadRow>> {
        let query = Query::new(SELECT).bind(company);
        match self.dialect {
            // A writing transaction already has the whole file.
            Dialect::Sqlite => self.one(query, HeadRow::read).await,
            Dialect::Postgres => self.one(query.then(" FOR UPDATE"), HeadRow::read).await,
        }
    }

    /// Creates a company's head. False if it has one.
    pub async fn create_head(&self, company: Uuid, head: HeadRow) -> Result<bool> {
        let sql = "INSERT INTO heads (company_id, origin, size, hash, root, next_due, seal) \
                   VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING 1";
        Ok(self.change(head.bound(Query::new(sql), company)).await? == 1)
    }

    /// Moves and locks a company's head. False, and nothing changes, if it is not the expected one.
    pub async fn move_head(&self, company: Uuid, expected: &HeadRow, head: HeadRow) -> Result<bool> {
        Ok(self.change(head.bound_after(expected, Query::new(MOVE), company).then(" RETURNING 1")).await?
            == 1)
    }
}

/// The update that moves the head of each append whose expected one is still there. On PostgreSQL there is one append.
pub(crate) fn move_all(dialect: Dialect, appends: &[Append]) -> Query {
    let bind = |query, it: &Append| it.head.clone().bound_after(&it.expected, query, it.rows.company);
    if dialect == Dialect::Postgres {
        return appends.iter().fold(Query::new(MOVE), bind);
    }
    // Like an insert, it is padded to a power of two.
    let count = appends.len().next_power_of_two();
    let sql = format!(
        "UPDATE OR ROLLBACK heads SET origin = column2, size = column3, hash = column4, root = column5, \
         next_due = column6, seal = column7 FROM (VALUES {}) \
         WHERE company_id = column1 AND +size = column8 AND +hash = column9 AND +seal = column10",
        vec!["(?,?,?,?,?,?,?,?,?,?)"; count].join(",")
    );
    let mut query = appends.iter().fold(Query::new(sql), bind);
    query.values.resize(count * 10, Value::Null);
    query
}
