//! Replays a log into a transaction: all that the write path would have stored beside its events.

use govledger_log::Hash;
use govledger_model::{Action, Seq};
use govledger_store::Transaction;

use crate::admin::absent_texts::AbsentTexts;
use crate::auth::keys::Keys;
use crate::integrity::chain::Chain;
use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::hash_chain::check_text;
use crate::integrity::replay::{Replay, Step};
use crate::integrity::stored_events::StoredEvent;
use crate::read::texts::Texts;
use crate::write::rows::{Rows, view_rows};
use crate::{Error, Result};

pub(super) struct Derivation<'a> {
    keys: &'a Keys,
    replay: Replay,
    into: &'a Transaction,
    /// The rows of whole commands, and the texts of the command that is still open.
    rows: Rows,
    open_texts: Texts,
    /// The stored events that lack a text which an erasure can take.
    absent_texts: AbsentTexts,
}

impl<'a> Derivation<'a> {
    pub(super) fn new(keys: &'a Keys, into: &'a Transaction) -> Self {
        let replay = Replay::new(keys.company, Chain::default());
        Self {
            keys,
            replay,
            into,
            rows: Rows::new(keys.company),
            open_texts: Texts::default(),
            absent_texts: AbsentTexts::default(),
        }
    }

    pub(super) fn size(&self) -> Seq {
        self.replay.chain.size()
    }

    /// Takes an event that the database has already.
    pub(super) fn push_stored(&mut self, event: StoredEvent) -> Result<()> {
        if event.link.event.action() != Action::ErasureCreate {
            self.absent_texts.note(&event);
        }
        let step = self.replay.apply(event.link)?;
        self.rows.stored.add_index(step.seq, &step.index);
        self.derive(step, event.text)
    }

    /// Takes an event that is to be stored too.
    pub(super) fn push_new(&mut self, body: &[u8], text: Option<Vec<u8>>) -> Result<()> {
        let step = self.replay.push(body)?;
        check_text(step.seq, step.text, text.as_deref())?;
        self.rows.stored.add_event(step.seq, &step.index, &step.hash.0, body, text.as_deref());
        self.derive(step, text)
    }

    fn derive(&mut self, step: Step, text: Option<Vec<u8>>) -> Result<()> {
        self.open_texts.add(step.seq, step.hash, text);
        self.rows.add_nodes(step.nodes);
        if self.replay.is_between_commands() {
            self.rows.texts.extend(&self.open_texts.end_command(&self.replay.chain.state));
            self.rows.add_views(&step.records, view_rows(&step.records)?, step.previous_feed_id);
        }
        Ok(())
    }

    /// Writes what has been derived since the last call.
    pub(super) async fn write(&mut self) -> Result<()> {
        let rows = std::mem::replace(&mut self.rows, Rows::new(self.keys.company));
        self.into.write(&rows.seal(FeedSealer::new(self.keys, &self.replay.chain))).await?;
        Ok(self.into.merge_index_fully(self.keys.company.0).await?)
    }

    /// The chain, if it has this trusted root. Only then may the transaction be committed.
    pub(super) fn finish(self, root: Hash) -> Result<Chain> {
        let chain = self.replay.finish(root)?;
        let lost = self.absent_texts.lost(|seq| chain.state.is_erased(seq)).next();
        lost.map_or(Ok(chain), |seq| Err(Error::MissingText(seq)))
    }
}
