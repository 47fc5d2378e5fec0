//! From a command's events to the bytes that extend a chain. This is the only place that serializes them.

use govledger_log::Hash;
use govledger_model::{
    Action, Decision, Digest, Fact, Flaw, Problem, ReceiptId, ReceiptRef, Refusal, Seq, limits,
};
use govledger_projections::{Record, State};
use govledger_rules::Changes;
use govledger_store::EventRow;

use crate::auth::keys::Entropy;
use crate::integrity::chain::Chain;
use crate::integrity::hash_chain::index_of;
use crate::read::texts::Texts;
use crate::write::rows::Rows;
use crate::{Error, Result};

/// One command's events as they would be stored. Nothing has changed yet.
pub(crate) struct Encoded {
    events: Vec<EventRow>,
    kinds: Vec<(Action, Decision)>,
    erased: Vec<Seq>,
    state: State,
    records: Vec<Record>,
    pub(crate) texts: Texts,
    pub(crate) receipt: ReceiptRef,
}

/// A chain with commands on its end that are not committed yet.
#[derive(Default)]
pub(crate) struct Extension {
    pub(crate) chain: Chain,
    pub(crate) rows: Rows,
    /// The work that these commands finished, oldest first.
    pub(crate) finished: Vec<(Seq, Record)>,
    /// What each event is, for the metrics.
    pub(crate) kinds: Vec<(Action, Decision)>,
    pub(crate) size_bytes: usize,
}

impl Extension {
    pub(crate) fn of(chain: Chain) -> Self {
        Self { chain, ..Self::default() }
    }

    /// Serializes and hashes the next command. It fails if an event or a text is over its limit.
    pub(crate) fn encode(&self, changes: Changes, entropy: &mut Entropy) -> Result<Encoded> {
        let Changes { events, texts: text_records, state, records } = changes;
        let (mut rows, mut kinds, mut erased) = (Vec::with_capacity(events.len()), Vec::new(), Vec::new());
        let (mut texts, mut hash, mut receipt) = (Texts::default(), self.chain.hashes.last_hash, None);
        for (mut event, text) in events.into_iter().zip(text_records) {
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
                Some(ReceiptRef { id: ReceiptId::of(&event), sequence: event.seq, hash: Digest(hash.0) });
            if let Fact::ErasureCreate(erasure) = &event.fact {
                erased.extend(&erasure.sequences);
            }
            kinds.push((event.action(), event.decision()));
            texts.add(event.seq, hash, text.clone());
            rows.push(EventRow { seq: event.seq, index: index_of(&event), hash: hash.0, body, text });
        }
        let receipt = receipt.ok_or_else(|| Error::internal("a command has changes but no event"))?;
        Ok(Encoded { events: rows, kinds, erased, state, records, texts, receipt })
    }

    /// Puts a command that was just [encoded](Self::encode) on the end, and returns its texts.
    pub(crate) fn append(&mut self, encoded: Encoded) -> Result<Texts> {
        let Encoded { events, kinds, erased, state, records, texts, receipt } = encoded;
        self.rows.add_views(&records, self.chain.last_feed_id)?;
        for event in events {
            self.size_bytes += event.body.len() + event.text.as_ref().map_or(0, Vec::len);
            self.rows.add_nodes(self.chain.hashes.frontier.append(Hash(event.hash)));
            self.rows.events.push(event);
        }
        (self.chain.state, self.chain.hashes.last_hash) = (state, Hash(receipt.hash.0));
        self.rows.texts.extend(&texts);
        self.rows.erased.extend(erased);
        self.chain.end_command(kinds.iter().map(|(action, _)| *action), &records);
        self.kinds.extend(kinds);
        self.finished
            .extend(records.into_iter().filter(Record::is_finished).map(|it| (receipt.sequence, it)));
        Ok(texts)
    }
}
