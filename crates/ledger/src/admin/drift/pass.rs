//! The replay of a search for drift, and all that it expects the database to hold.

use govledger_model::Seq;
use govledger_store::{NodeRow, Parts, Reader, Store, Value};

use super::Drift;
use super::rows::ExpectedRows;
use super::views::ViewDigests;
use crate::admin::absent_texts::AbsentTexts;
use crate::auth::keys::Keys;
use crate::integrity::chain::Chain;
use crate::integrity::head::Head;
use crate::integrity::index_digest::IndexDigest;
use crate::integrity::merkle::node_row;
use crate::integrity::replay::Replay;
use crate::integrity::stored_events::{StoredEvent, StoredEvents};
use crate::read::texts::Texts;
use crate::write::rows::view_rows;
use crate::{Damage, Result};

pub(super) struct Pass<'a> {
    pub(super) store: &'a Store,
    pub(super) keys: &'a Keys,
    replay: Replay,
    /// Those of the command that is still open.
    texts: Texts,
    pub(super) views: ViewDigests,
    /// For a second pass, which keeps a few whole rows and no digests of the others.
    pub(super) rows: Option<ExpectedRows>,
    pub(super) index: IndexDigest,
    pub(super) nodes: Vec<NodeRow>,
    pub(super) absent_texts: AbsentTexts,
    /// What is wrong with the rows of the events themselves.
    pub(super) drift: Drift,
}

impl<'a> Pass<'a> {
    /// From the beginning of a log whose index is to be compared up to `size`.
    pub(super) fn new(store: &'a Store, keys: &'a Keys, size: Seq) -> Self {
        Self {
            store,
            keys,
            replay: Replay::new(keys.company, Chain::default()),
            texts: Texts::default(),
            views: ViewDigests::new(),
            rows: None,
            index: IndexDigest::new(0, size),
            nodes: Vec::new(),
            absent_texts: AbsentTexts::default(),
            drift: Drift::default(),
        }
    }

    pub(super) fn chain(&self) -> &Chain {
        &self.replay.chain
    }

    /// Goes on through an event.
    pub(super) async fn read(&mut self, through: Seq, mut progress: impl FnMut(Seq) + Send) -> Result<()> {
        let mut events =
            StoredEvents::new(self.store, self.keys.company, (self.chain().size(), through), Parts::All);
        while let Some(chunk) = events.next().await? {
            chunk.into_iter().try_for_each(|event| self.push(event?))?;
            progress(self.chain().size());
        }
        Ok(())
    }

    /// Nothing that it expects counts before this has passed.
    pub(super) fn require(&self, head: &Head) -> Result<()> {
        Ok(self.replay.require_root(head.root)?)
    }

    /// The head as a reader has it.
    pub(super) async fn head(&self, reader: &Reader) -> Result<Head> {
        Ok(Head::unseal(&reader.head(self.keys.company.0).await?.ok_or(Damage::Unsealed)?, self.keys)?)
    }

    /// Goes on to a head.
    pub(super) async fn reach(&mut self, head: &Head) -> Result<()> {
        self.read(head.size, drop).await?;
        self.require(head)
    }

    fn push(&mut self, event: StoredEvent) -> Result<()> {
        self.absent_texts.note(&event);
        let StoredEvent { link, text, at } = event;
        let step = self.replay.apply(link)?;
        self.drift.compare("events", step.seq, "at", Value::from(step.index.at), at.into());
        self.index.add(step.seq, &step.index);
        self.nodes.extend(step.nodes.into_iter().map(node_row));
        self.texts.add(step.seq, step.hash, text);
        if self.replay.is_between_commands() {
            let texts = self.texts.end_command(&self.replay.chain.state);
            for row in view_rows(&step.records)? {
                match &mut self.rows {
                    Some(rows) => rows.put(row, &texts),
                    None => self.views.put(row, &texts),
                }
            }
        }
        Ok(())
    }
}
