//! From a command's events to the bytes that extend a chain. This is the only place that serializes them.

use govledger_log::Hash;
use govledger_model::{
    Action, CompanyId, Decision, Digest, Flaw, Problem, ReceiptId, ReceiptRef, Refusal, Seq, limits,
};
use govledger_projections::Record;
use govledger_rules::Changes;
use govledger_store::EventIndex;

use crate::auth::keys::Entropy;
use crate::integrity::chain::Chain;
use crate::read::texts::Texts;
use crate::write::rows::{Rows, view_rows};
use crate::{Error, Result};

/// One command's events as they would be stored. Nothing has changed yet.
pub(crate) struct Encoded {
    events: Vec<EncodedEvent>,
    kinds: Vec<(Action, Decision)>,
    changes: Changes,
    pub(crate) texts: Texts,
    pub(crate) receipt: ReceiptRef,
}

struct EncodedEvent {
    seq: Seq,
    index: EventIndex,
    hash: Hash,
    body: Vec<u8>,
}

/// A chain with commands on its end that are not committed yet.
pub(crate) struct Extension {
    pub(crate) chain: Chain,
    pub(crate) rows: Rows,
    /// The work that these commands finished, oldest first.
    pub(crate) finished: Vec<(Seq, Record)>,
    /// What each event is, for the metrics.
    pub(crate) kinds: Vec<(Action, Decision)>,
    pub(crate) size_bytes: usize,
    /// Why a command has changed the state and is not among the rows.
    failure: Option<Error>,
}

impl Extension {
    pub(crate) fn of(company: CompanyId, chain: Chain) -> Self {
        Self {
            chain,
            rows: Rows::new(company),
            finished: Vec::new(),
            kinds: Vec::new(),
            size_bytes: 0,
            failure: None,
        }
    }

    /// Nothing of it may be stored or told unless this passes.
    pub(crate) fn require_whole(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Serializes and hashes the next command. It fails if an event or a text is over its limit.
    pub(crate) fn encode(&self, mut changes: Changes, entropy: &mut Entropy) -> Result<Encoded> {
        let (mut rows, mut kinds) = (Vec::with_capacity(changes.events.len()), Vec::new());
        let (mut texts, mut hash, mut receipt) = (Texts::default(), self.chain.hashes.last_hash, None);
        for (event, text) in changes.events.iter_mut().zip(&changes.texts) {
            let text = (!text.is_empty()).then(|| text.to_line(event.seq, entropy.draw())).transpose()?;
            if text.as_ref().is_some_and(|text| text.len() > limits::TEXT_BYTES) {
                let detail = "This command's text takes more than 1 MiB once stored. Send a reference to large content.";
                return Err(Problem::new(413, "payload_too_large", detail).into());
            }
            event.text = text.as_deref().map(|text| Digest(Hash::of(text).0));
            event.prev = Digest(hash.0);
            let body = event.to_line()?;
            if body.len() > limits::EVENT_BYTES {
                let detail =
                    "This command's event would take more than 65,535 bytes. Send fewer or shorter patterns.";
                return Err(Problem {
                    detail: detail.into(),
                    ..Refusal::invalid("", Flaw::TooLong).problem()
                }
                .into());
            }
            hash = Hash::leaf(&body);
            receipt =
                Some(ReceiptRef { id: ReceiptId::of(event), sequence: event.seq, hash: Digest(hash.0) });
            kinds.push((event.action(), event.decision()));
            texts.add(event.seq, hash, text);
            rows.push(EncodedEvent { seq: event.seq, index: EventIndex::of(event), hash, body });
        }
        let receipt = receipt.ok_or_else(|| Error::internal("a command has changes but no event"))?;
        Ok(Encoded { events: rows, kinds, changes, texts, receipt })
    }

    /// Puts a command that was just [encoded](Self::encode) on the end, and returns its texts.
    pub(crate) fn append(&mut self, encoded: Encoded) -> Result<Texts> {
        let Encoded { events, kinds, changes, texts, receipt } = encoded;
        let records = changes.apply(&mut self.chain.state);
        let views = view_rows(&records).inspect_err(|error| self.failure = Some(error.clone()))?;
        self.rows.texts.extend(&texts);
        for EncodedEvent { seq, index, hash, body } in events {
            let text = texts.record(seq);
            self.size_bytes += body.len() + text.map_or(0, <[u8]>::len);
            self.rows.add_nodes(self.chain.hashes.frontier.append(hash));
            self.rows.stored.add_event(seq, &index, &hash.0, &body, text);
        }
        self.rows.add_views(&records, views, self.chain.last_feed_id);
        self.chain.hashes.last_hash = Hash(receipt.hash.0);
        self.chain.end_command(kinds.iter().map(|(action, _)| *action), &records);
        self.kinds.extend(kinds);
        self.finished
            .extend(records.into_iter().filter(Record::is_finished).map(|it| (receipt.sequence, it)));
        Ok(texts)
    }
}
