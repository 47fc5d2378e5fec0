//! What events become in the store.

use govledger_log::{Hash, Node};
use govledger_model::CompanyId;
use govledger_model::view::Row;
use govledger_projections::Record;
use uuid::Uuid;

use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::merkle::node_row;
use crate::read::texts::Texts;
use crate::{Error, Result};

/// The row of each record.
pub(crate) fn view_rows(records: &[Record]) -> Result<Vec<Row>> {
    records.iter().map(Record::row).collect::<Result<_, _>>().map_err(Error::internal)
}

/// Rows that wait to be written together. They must be those of whole commands.
pub(crate) struct Rows {
    pub(crate) stored: govledger_store::Rows,
    /// The texts of these commands, and of the stop whose flags they are, from which the views take their copies.
    pub(crate) texts: Texts,
    /// The feed's rows, which are still to be sealed.
    feed: Vec<Row>,
    /// The id of the last feed item before these commands.
    previous_feed_id: Option<Uuid>,
}

impl Rows {
    pub(crate) fn new(company: CompanyId) -> Self {
        let stored = govledger_store::Rows::new(company.0);
        Self { stored, texts: Texts::default(), feed: Vec::new(), previous_feed_id: None }
    }

    pub(crate) fn add_nodes(&mut self, nodes: Vec<(Node, Hash)>) {
        self.stored.nodes.extend(nodes.into_iter().map(node_row));
    }

    /// Adds the [`view_rows`] of a command, after its events and texts.
    pub(crate) fn add_views(&mut self, records: &[Record], rows: Vec<Row>, previous_feed_id: Uuid) {
        self.previous_feed_id.get_or_insert(previous_feed_id);
        for (record, row) in records.iter().zip(rows) {
            if let Record::Feed(_) = record {
                self.feed.push(row.clone());
            } else if let Record::Erasure(erasure) = record {
                self.stored.erased.extend(&erasure.sequences);
            }
            self.stored.add_view(row, &|seq, name| self.texts.copy(seq, name));
        }
    }

    pub(crate) fn seal(mut self, sealer: FeedSealer<'_>) -> govledger_store::Rows {
        self.stored.feed_seals = sealer.seal(&self.feed, self.previous_feed_id.unwrap_or_default());
        self.stored
    }
}
