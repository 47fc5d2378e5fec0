//! What events become in the store.

use govledger_log::{Hash, Node};
use govledger_model::Seq;
use govledger_model::view::Row;
use govledger_projections::Record;
use govledger_store::{EventRow, NodeRow, Transaction};
use uuid::Uuid;

use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::merkle::node_row;
use crate::read::texts::Texts;
use crate::{Error, Result};

/// Rows that wait to be written together. They must be those of whole commands.
#[derive(Default)]
pub(crate) struct Rows {
    pub(crate) events: Vec<EventRow>,
    /// The texts of these commands, from which the views take their copies.
    pub(crate) texts: Texts,
    /// The events whose text these commands erase.
    pub(crate) erased: Vec<Seq>,
    nodes: Vec<NodeRow>,
    views: Vec<Row>,
    /// The id of the last feed item before these commands.
    previous_feed_id: Option<Uuid>,
}

impl Rows {
    pub(crate) fn add_nodes(&mut self, nodes: Vec<(Node, Hash)>) {
        self.nodes.extend(nodes.into_iter().map(node_row));
    }

    pub(crate) fn add_views(&mut self, records: &[Record], previous_feed_id: Uuid) -> Result<()> {
        self.previous_feed_id.get_or_insert(previous_feed_id);
        self.views
            .extend(records.iter().map(Record::row).collect::<Result<Vec<_>, _>>().map_err(Error::internal)?);
        Ok(())
    }

    pub(crate) async fn write(self, transaction: &Transaction, sealer: FeedSealer<'_>) -> Result<()> {
        let company = sealer.keys.company;
        let seals = sealer.seal(&self.views, self.previous_feed_id.unwrap_or_default());
        transaction.append(company.0, self.events).await?;
        transaction.put_nodes(company.0, self.nodes).await?;
        transaction.put_view_rows(company.0, self.views, |seq, name| self.texts.copy(seq, name)).await?;
        transaction.put_feed_seals(company.0, seals).await?;
        if !self.erased.is_empty() {
            transaction.erase(company.0, &self.erased).await?;
        }
        Ok(())
    }
}
