//! Replays a log into a transaction: all that the write path would have stored beside its events.

use govledger_log::Hash;
use govledger_model::Seq;
use govledger_store::{EventRow, Line, Parts, Reader, Transaction};

use crate::Result;
use crate::auth::keys::Keys;
use crate::integrity::chain::Chain;
use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::hash_chain::check_text;
use crate::integrity::replay::{Replay, Step};
use crate::write::rows::Rows;

pub(super) struct Derivation<'a> {
    keys: &'a Keys,
    replay: Replay,
    into: &'a Transaction,
    /// The rows of whole commands, and the texts of the command that is still open.
    rows: Rows,
    open_texts: Vec<(Seq, Hash, Option<Vec<u8>>)>,
}

impl<'a> Derivation<'a> {
    pub(super) fn new(keys: &'a Keys, into: &'a Transaction) -> Self {
        let replay = Replay::new(keys.company, Chain::default());
        Self { keys, replay, into, rows: Rows::default(), open_texts: Vec::new() }
    }

    pub(super) fn chain(&self) -> &Chain {
        &self.replay.chain
    }

    pub(super) fn size(&self) -> Seq {
        self.chain().size()
    }

    /// The stored events that come next. There is at least one.
    pub(super) async fn next_lines(&self, reader: &Reader, through: Seq) -> Result<Vec<Line>> {
        let lines = reader.chunk(self.keys.company.0, self.size(), through, Parts::All).await?;
        if lines.is_empty() {
            return Err(self.chain().hashes.next_is_missing().into());
        }
        Ok(lines)
    }

    /// Takes an event that the database has already.
    pub(super) fn push_stored(&mut self, line: &Line) -> Result<Step> {
        let step = self.replay.push_stored(line)?;
        self.derive(step, line.text.clone())
    }

    /// Takes an event that is to be stored too.
    pub(super) fn push_new(&mut self, body: Vec<u8>, text: Option<Vec<u8>>) -> Result<()> {
        let step = self.replay.push(&body)?;
        let Step { seq, index, hash, .. } = self.derive(step, text.clone())?;
        self.rows.events.push(EventRow { seq, index, hash: hash.0, body, text });
        Ok(())
    }

    fn derive(&mut self, mut step: Step, text: Option<Vec<u8>>) -> Result<Step> {
        check_text(step.seq, step.text, text.as_deref())?;
        self.open_texts.push((step.seq, step.hash, text));
        self.rows.add_nodes(std::mem::take(&mut step.nodes));
        if self.replay.is_between_commands() {
            self.rows.add_views(&step.records, step.previous_feed_id)?;
            for record in &step.records {
                if let govledger_projections::Record::Erasure(erasure) = record {
                    self.rows.erased.extend(&erasure.sequences);
                }
            }
            self.open_texts.drain(..).for_each(|(seq, hash, text)| self.rows.texts.add(seq, hash, text));
        }
        Ok(step)
    }

    /// Writes what has been derived since the last call.
    pub(super) async fn write(&mut self) -> Result<()> {
        std::mem::take(&mut self.rows).write(self.into, FeedSealer::new(self.keys, &self.replay.chain)).await
    }

    /// The chain, if it has this trusted root. Only then may the transaction be committed.
    pub(super) fn finish(self, root: Hash) -> Result<Chain> {
        Ok(self.replay.finish(root)?)
    }
}
