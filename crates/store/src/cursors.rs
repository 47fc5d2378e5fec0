//! The `cursors` table: how far each named follower of a log has come.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Query, Reader, Result, Store};

/// A cursor as it is stored. It means nothing until its seal has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CursorRow {
    /// The last sequence that the follower has dealt with.
    pub seq: u64,
    /// The keyed hash of the name and the sequence. govledger 0.1.0 left it empty.
    pub seal: Vec<u8>,
}

const PUT: &str = "INSERT INTO cursors (company_id, name, seq, seal) VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (company_id, name) DO UPDATE SET seq = excluded.seq, seal = excluded.seal";

impl CursorRow {
    fn put(self, company: Uuid, name: &str) -> Query {
        Query::new(PUT).bind(company).bind(name).bind(self.seq).bind(self.seal)
    }
}

impl Reader {
    /// The follower's cursor, if it ever stored one.
    pub async fn cursor(&self, company: Uuid, name: &str) -> Result<Option<CursorRow>> {
        let query = Query::new("SELECT seq, seal FROM cursors WHERE company_id = $1 AND name = $2");
        let read =
            |row: &mut Columns| Ok(CursorRow { seq: row.count().unwrap_or_default(), seal: row.bytes() });
        self.one(query.bind(company).bind(name), read).await
    }
}

impl Store {
    /// Moves a cursor forward. One that is already further stays where it is.
    pub async fn advance_cursor(&self, company: Uuid, name: &str, cursor: CursorRow) -> Result<()> {
        self.write(cursor.put(company, name).then(" WHERE cursors.seq < excluded.seq")).await.map(drop)
    }

    /// Sets a cursor, wherever it is.
    pub async fn set_cursor(&self, company: Uuid, name: &str, cursor: CursorRow) -> Result<()> {
        self.write(cursor.put(company, name)).await.map(drop)
    }
}
