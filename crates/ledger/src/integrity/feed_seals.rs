//! Seals on the rows of `view_feed`.
//!
//! Other systems act on the feed, and a row cannot be checked against its event alone: it also depends on the
//! state. So each is sealed, with the id of the row before it. The chain knows the id of the last.
//! A seal also covers the latest restart before its row, so that rows of a lost history cannot be put back.

use govledger_model::view::{FEED, Row};
use govledger_projections::Record;
use govledger_store::{FeedSealRow, Reader, Value};
use uuid::Uuid;

use crate::auth::keys::Keys;
use crate::integrity::chain::{Chain, Restart};
use crate::integrity::merkle::StoredTree;
use crate::integrity::replay::{Replay, Step};
use crate::{Error, Result};

/// Makes and checks the seals of one log's feed.
#[derive(Clone, Copy)]
pub(crate) struct FeedSealer<'a> {
    pub(crate) keys: &'a Keys,
    restarts: &'a [Restart],
}

impl<'a> FeedSealer<'a> {
    /// For the rows up to the end of this chain.
    pub(crate) fn new(keys: &'a Keys, chain: &'a Chain) -> Self {
        Self { keys, restarts: &chain.restarts }
    }

    /// The seals of those rows that are the feed's. They are of whole commands, and follow the row `previous_id`.
    pub(crate) fn seal(self, rows: &[Row], mut previous_id: Uuid) -> Vec<FeedSealRow> {
        let mut rows = Vec::from_iter(rows.iter().filter(|row| row.table.name == FEED.name));
        rows.sort_by_key(|row| row.id);
        let link = |row: &Row| {
            let previous_id = std::mem::replace(&mut previous_id, row.id);
            FeedSealRow { id: row.id, previous_id, seal: self.seal_of(row, previous_id).as_bytes().to_vec() }
        };
        rows.into_iter().map(link).collect()
    }

    /// For each of these ascending rows, the id of the one that belongs before it. `None` if any lacks its seal.
    pub(crate) async fn unseal(self, reader: &Reader, rows: &[Row]) -> Result<Option<Vec<Uuid>>> {
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return Ok(Some(Vec::new())) };
        let seals = reader.feed_seals(self.keys.company.0, first.id, last.id).await?;
        let previous_id = |row: &Row| {
            let stored = &seals[seals.binary_search_by_key(&row.id, |seal| seal.id).ok()?];
            (self.seal_of(row, stored.previous_id) == *stored.seal).then_some(stored.previous_id)
        };
        Ok(rows.iter().map(previous_id).collect())
    }

    /// Every seal, from a replay of the log. None is returned unless that leads to the sealed root.
    pub(crate) async fn derive(self, tree: StoredTree<'_>) -> Result<Vec<FeedSealRow>> {
        let (mut replay, mut seals, mut misfit) =
            (Replay::new(tree.company, Chain::default()), Vec::new(), None);
        let add = |step: Step| {
            let items = step.records.iter().filter(|record| matches!(record, Record::Feed(_)));
            match items.map(Record::row).collect::<Result<Vec<_>, _>>() {
                Ok(rows) => seals.extend(self.seal(&rows, step.previous_feed_id)),
                Err(error) => misfit = Some(error),
            }
        };
        replay.read(tree.reader, tree.head.size, add).await?;
        replay.finish(tree.head.root)?;
        misfit.map_or(Ok(seals), |error| Err(Error::internal(error)))
    }

    fn seal_of(self, row: &Row, previous_id: Uuid) -> blake3::Hash {
        let restart = self.restarts.iter().rfind(|restart| restart.first_seq <= row.id.as_u64_pair().0);
        let place: [&[u8]; 3] =
            [row.id.as_bytes(), previous_id.as_bytes(), restart.map_or(&[][..], |it| &it.hash.0)];
        let cells = Vec::from_iter(row.cells.iter().map(|cell| Value::from(cell.clone()).to_string()));
        self.keys.seal("feed", &Vec::from_iter(place.into_iter().chain(cells.iter().map(String::as_bytes))))
    }
}
