//! The `anchor_requests` table, through which a new server gets its anchors from the running ones.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Access, Insert, Kind, Query, Reader, Result, Store, Value};

const SELECT: &str = "SELECT company_id, id, seal, body FROM anchor_requests";

/// A request for a company's anchor, and the answer once there is one.
#[derive(Clone, Debug, Default)]
pub struct AnchorRequestRow {
    /// Whose anchor is wanted.
    pub company: Uuid,
    /// The random number of the server that asks.
    pub id: Uuid,
    /// The keyed hash of the rest.
    pub seal: Vec<u8>,
    /// The answer, or nothing.
    pub body: Vec<u8>,
}

impl AnchorRequestRow {
    fn read(row: &mut Columns) -> Result<Self> {
        Ok(Self { company: row.id()?, id: row.id()?, seal: row.bytes(), body: row.bytes() })
    }
}

impl Reader {
    /// The requests of one server.
    pub async fn anchor_requests(&self, id: Uuid) -> Result<Vec<AnchorRequestRow>> {
        self.all(Query::new(SELECT).then(" WHERE id = $1").bind(id), AnchorRequestRow::read).await
    }

    /// The requests of all servers that nobody has answered.
    pub async fn open_anchor_requests(&self) -> Result<Vec<AnchorRequestRow>> {
        self.all(Query::new(SELECT).then(" WHERE length(body) = 0"), AnchorRequestRow::read).await
    }
}

impl Store {
    /// Stores requests or their answers.
    pub async fn put_anchor_requests(&self, mut rows: Vec<AnchorRequestRow>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        // Servers that answer at once would deadlock if they locked the rows in different orders.
        rows.sort_by_key(|row| (row.company, row.id));
        let row = |row: AnchorRequestRow| -> [Value; 4] {
            [row.company.into(), row.id.into(), row.seal.into(), row.body.into()]
        };
        let insert = Insert {
            into: "anchor_requests (company_id, id, seal, body)".into(),
            kinds: vec![Kind::Id, Kind::Id, Kind::Bytes, Kind::Bytes].into(),
            on_conflict:
                "ON CONFLICT (company_id, id) DO UPDATE SET seal = excluded.seal, body = excluded.body".into(),
            values: rows.into_iter().flat_map(row).collect(),
        };
        let transaction = self.begin(Access::Write).await?;
        transaction.insert(insert).await?;
        transaction.commit().await
    }

    /// Deletes every request. A server that still waits asks again.
    pub async fn clear_anchor_requests(&self) -> Result<()> {
        self.write(Query::new("DELETE FROM anchor_requests")).await.map(drop)
    }
}
