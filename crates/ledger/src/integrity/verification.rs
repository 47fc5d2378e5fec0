//! Walks a company's whole stored chain afresh, and holds every stored column and the index against the event's own bytes.
//!
//! It builds no state, so it also works on a log that cannot be loaded.

use std::collections::BTreeSet;

use govledger_model::{ChainEvidence, CompanyId, Fact, Seq};
use govledger_projections::State;
use govledger_store::{HeadRow, Parts, Reader, Store};

use crate::auth::keys::Keys;
use crate::integrity::anchors::{Anchor, Anchors};
use crate::integrity::hash_chain::HashChain;
use crate::integrity::head::Head;
use crate::integrity::index_digest::IndexDigest;
use crate::integrity::stored_events::{StoredEvent, StoredEvents};
use crate::{Damage, Error, Result};

/// Where the database and the data folder say that a log ends. They can be read even if the log is damaged.
pub(crate) struct StoredEnds {
    /// The head as it is stored. Sign nothing that rests on it alone.
    row: Option<HeadRow>,
    /// That head, if its seal holds.
    pub(crate) sealed: Option<Head>,
    pub(crate) anchor: Option<Anchor>,
}

impl StoredEnds {
    pub(crate) async fn read(reader: &Reader, anchors: &Anchors, keys: &Keys) -> Result<Self> {
        let anchor = match anchors.read(keys).await {
            Err(Error::Damaged(_)) => None,
            anchor => anchor?,
        };
        let row = reader.head(keys.company.0).await?;
        let sealed = row.as_ref().and_then(|row| Head::unseal(row, keys).ok());
        Ok(Self { row, sealed, anchor })
    }
}

pub(crate) struct Walk {
    /// The checkpoints that the log must pass through: the heads that this server knows, and its anchor.
    checkpoints: Vec<Anchor>,
    /// The last event to check.
    through: Seq,
    expected_head_hash: String,
    hashes: HashChain,
    index: IndexDigest,
    /// The events whose text is gone, and that no erasure has named so far.
    missing_texts: BTreeSet<Seq>,
    first_bad: Option<Seq>,
}

impl Walk {
    /// Checks the log as far as any of its ends reaches. `known` is the head that this server has in memory.
    /// Take it before `ends`, so that a sound stored head is not behind it. The events are read through `reader`, and
    /// the index through one connection of `store`.
    pub(crate) async fn run(
        reader: &Reader,
        store: &Store,
        company: CompanyId,
        known: Option<Head>,
        ends: StoredEnds,
    ) -> Result<Self> {
        let (stored_size, is_sealed) = (ends.row.as_ref().map_or(0, |row| row.size), ends.sealed.is_some());
        let mut walk = Self::new(known, ends);
        let mut events = StoredEvents::new(reader, company, (0, walk.through), Parts::All);
        while walk.first_bad.is_none() {
            walk.first_bad = match events.next().await {
                Ok(Some(chunk)) => chunk.into_iter().try_for_each(|event| walk.check(event)).err(),
                Ok(None) => break,
                Err(Error::Damaged(_)) => Some(walk.hashes.size() + 1),
                Err(error) => return Err(error),
            };
        }
        if walk.first_bad.is_none() {
            let stored = walk.index.of_stored(store, company).await?;
            walk.first_bad = walk.index.clone().first_difference(stored, store, company).await?;
        }
        if !is_sealed || stored_size < walk.through {
            walk.first_bad.get_or_insert(walk.through.min(stored_size.saturating_add(1)).max(1));
        }
        Ok(walk)
    }

    fn new(known: Option<Head>, StoredEnds { row, sealed, anchor }: StoredEnds) -> Self {
        let epoch = sealed.as_ref().map_or(0, |head| head.origin.epoch);
        let checkpoints = known.iter().chain(&sealed).map(Anchor::from).chain(anchor);
        let checkpoints: Vec<_> = checkpoints.filter(|it| it.origin.epoch >= epoch).collect();
        let through = checkpoints.iter().map(|it| it.size).max().or(row.as_ref().map(|row| row.size));
        let expected =
            known.into_iter().chain(sealed).max_by_key(|head| head.size).map(|head| head.hash.to_string());
        Self {
            checkpoints,
            through: through.unwrap_or(0),
            expected_head_hash: expected.or(row.map(|row| hex::encode(row.hash))).unwrap_or_default(),
            hashes: HashChain::default(),
            index: IndexDigest::new(0, through.unwrap_or(0)),
            missing_texts: BTreeSet::new(),
            first_bad: None,
        }
    }

    /// The result. `latest` is the company's state after the walk, which knows of erasures that came meanwhile.
    pub(crate) fn evidence(mut self, latest: Result<&State, &Damage>) -> ChainEvidence {
        match latest {
            Ok(state) => self.missing_texts.retain(|seq| !state.is_erased(*seq)),
            Err(damage) => _ = self.first_bad.get_or_insert(damage.sequence().unwrap_or(self.through)),
        }
        // An erasure may lie beyond the event at which the walk stopped.
        let lost_text = self.missing_texts.first().copied().filter(|_| self.hashes.size() == self.through);
        let first_bad_sequence = self.first_bad.into_iter().chain(lost_text).min();
        ChainEvidence {
            valid: first_bad_sequence.is_none(),
            checked_count: first_bad_sequence.map_or(self.through, |bad| bad.saturating_sub(1)),
            first_bad_sequence,
            expected_head_hash: self.expected_head_hash,
        }
    }

    /// Checks the next event, and fails with the first bad sequence.
    fn check(&mut self, event: Result<StoredEvent, Damage>) -> Result<(), Seq> {
        let seq = self.hashes.size() + 1;
        let StoredEvent { link, text, at } = event.map_err(|_| seq)?;
        if at != Some(link.index.at) {
            return Err(seq);
        }
        self.index.add(seq, &link.index);
        // This event agrees with its stored hash, so if the link fails, the one before it was rewritten.
        self.hashes.append(&link).map_err(|_| (seq - 1).max(1))?;
        if self.checkpoints.iter().any(|it| it.size == seq && it.root != self.hashes.frontier.root()) {
            return Err(seq);
        }
        if link.event.text.is_some() && text.is_none() {
            self.missing_texts.insert(seq);
        }
        if let Fact::ErasureCreate(erased) = &link.event.fact {
            erased.sequences.iter().for_each(|seq| _ = self.missing_texts.remove(seq));
        }
        Ok(())
    }
}
