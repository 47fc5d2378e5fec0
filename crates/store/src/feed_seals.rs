//! The `feed_seals` table: what shows that the rows of `view_feed` are the ledger's, and that none is missing.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Dialect, Insert, Kind, Query, Reader, Result, Transaction, Value};

/// The seal of one row of the feed.
#[derive(Clone, Debug)]
pub struct FeedSealRow {
    /// The row's id.
    pub id: Uuid,
    /// The id of the row before it; nil for the first.
    pub previous_id: Uuid,
    /// The keyed hash of both, and of the row's cells.
    pub seal: Vec<u8>,
}

impl Reader {
    /// The seals from one id through another, in order.
    pub async fn feed_seals(&self, company: Uuid, first: Uuid, last: Uuid) -> Result<Vec<FeedSealRow>> {
        let query = Query::new("SELECT id, previous_id, seal FROM feed_seals WHERE company_id = $1");
        let read = |row: &mut Columns| {
            let (id, previous_id) = (row.packed_id(), row.packed_id());
            Ok(FeedSealRow { id, previous_id, seal: row.bytes() })
        };
        let [company, first, last] = [company, first, last].map(|id| self.dialect.packed_id(id));
        self.all(query.bind(company).and("id >=", first).and("id <=", last).then(" ORDER BY id"), read).await
    }
}

/// Stores the seals of some companies, in place of any that their rows have.
pub(crate) fn insert(dialect: Dialect, seals: &[(Uuid, &FeedSealRow)]) -> Insert {
    let packed = |id| dialect.packed_id(id);
    let row = |&(company, row): &(Uuid, &FeedSealRow)| -> [Value; 4] {
        [packed(company), packed(row.id), packed(row.previous_id), row.seal.clone().into()]
    };
    Insert {
        into: "feed_seals (company_id, id, previous_id, seal)".into(),
        kinds: [Kind::Id, Kind::Id, Kind::Id, Kind::Bytes][..].into(),
        on_conflict:
            "ON CONFLICT (company_id, id) DO UPDATE SET previous_id = excluded.previous_id, seal = excluded.seal".into(),
        values: seals.iter().flat_map(row).collect(),
    }
}

impl Transaction {
    /// Stores seals, in place of any that their rows have.
    pub async fn put_feed_seals(&self, company: Uuid, seals: &[FeedSealRow]) -> Result<()> {
        self.insert(insert(self.dialect, &Vec::from_iter(seals.iter().map(|seal| (company, seal))))).await
    }
}
