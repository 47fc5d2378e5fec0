//! The `cursors` table: how far each named follower of a log has come, and which server has its turn.

use std::ops::Range;

use uuid::Uuid;

use crate::value::Columns;
use crate::{Query, Reader, Result, Store, Transaction};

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

impl Transaction {
    /// Gives each cursor of a company the seal that `reseal` returns for it, if any.
    pub async fn reseal_cursors(
        &self,
        company: Uuid,
        reseal: impl Fn(&str, &CursorRow) -> Option<Vec<u8>>,
    ) -> Result<()> {
        let query = Query::new("SELECT name, seq, seal FROM cursors WHERE company_id = $1").bind(company);
        let read = |row: &mut Columns| {
            Ok((row.text(), CursorRow { seq: row.count().unwrap_or_default(), seal: row.bytes() }))
        };
        for (name, cursor) in self.all(query, read).await? {
            if let Some(seal) = reseal(&name, &cursor) {
                self.change(CursorRow { seal, ..cursor }.put(company, &name)).await?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// Moves a cursor forward. One that is already further stays where it is.
    pub async fn advance_cursor(&self, company: Uuid, name: &str, cursor: CursorRow) -> Result<()> {
        self.write(cursor.put(company, name).then(" WHERE cursors.seq < excluded.seq")).await.map(drop)
    }

    /// Uses a row as a lease, whose `seq` is the time at which it ends. It is taken unless it ends within `held`. Of
    /// several callers, on any servers, at most one gets true.
    pub async fn take_lease(&self, company: Uuid, name: &str, until: u64, held: Range<u64>) -> Result<bool> {
        let put = CursorRow { seq: until, seal: Vec::new() }.put(company, name);
        let query = put.then(" WHERE cursors.seq < $5 OR cursors.seq >= $6 RETURNING 1");
        Ok(self.write(query.bind(held.start).bind(held.end)).await? == 1)
    }

    /// Gives a lease another end, unless someone else has taken it since.
    pub async fn move_lease(&self, company: Uuid, name: &str, from: u64, to: u64) -> Result<()> {
        let query =
            Query::new("UPDATE cursors SET seq = $4 WHERE company_id = $1 AND name = $2 AND seq = $3");
        self.write(query.bind(company).bind(name).bind(from).bind(to)).await.map(drop)
    }

    /// Sets a cursor, wherever it is.
    pub async fn set_cursor(&self, company: Uuid, name: &str, cursor: CursorRow) -> Result<()> {
        self.write(cursor.put(company, name)).await.map(drop)
    }
}
