//! The text records of events: fetched from the store, and checked against the digests that the events hold.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use govledger_log::Hash;
use govledger_model::Seq;
use govledger_projections::State;
use govledger_store::Parts;
use serde::Deserializer;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Result;
use crate::integrity::hash_chain::{check_hash, check_text, parse_event};
use crate::integrity::merkle::StoredTree;

/// A smaller record is not worth taking apart.
const TRIMMED_BYTES: usize = 4 << 10;

/// The text records and hashes of some events.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    events: BTreeMap<Seq, (Hash, Option<Bytes>)>,
}

impl Texts {
    pub(crate) fn add(&mut self, seq: Seq, hash: Hash, record: Option<Vec<u8>>) {
        self.events.insert(seq, (hash, record.map(Bytes::from)));
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.events.extend(more.events.iter().map(|(seq, event)| (*seq, event.clone())));
    }

    /// Takes the texts of a command that has led to this state. That of a large stop stays, for the flags that follow.
    pub(crate) fn end_command(&mut self, state: &State) -> Self {
        let ended = std::mem::take(self);
        self.events
            .extend(state.unfinished_stop().and_then(|seq| Some((seq, ended.events.get(&seq)?.clone()))));
        ended
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.events.values().filter_map(|(_, record)| record.as_ref()).map(Bytes::len).sum()
    }

    /// Lets go of large members that nobody asks for, such as the configuration beside a name.
    pub(super) fn keep_members(&mut self, names: &BTreeSet<&str>) {
        let trimmed = |record: &[u8]| {
            let mut members: BTreeMap<&str, &RawValue> = serde_json::from_slice(record).ok()?;
            members.retain(|name, _| names.contains(name));
            serde_json::to_vec(&members).ok()
        };
        for record in self.events.values_mut().filter_map(|(_, record)| record.as_mut()) {
            if let Some(less) = (record.len() > TRIMMED_BYTES).then(|| trimmed(record)).flatten() {
                *record = less.into();
            }
        }
    }

    /// An event's text record, as it is stored.
    pub(crate) fn record(&self, seq: Seq) -> Option<&[u8]> {
        self.events.get(&seq)?.1.as_deref()
    }

    fn raw_member(&self, seq: Seq, name: &str) -> Option<&RawValue> {
        serde_json::Deserializer::from_slice(self.record(seq)?).deserialize_map(Member(name)).ok()?
    }

    /// One member of an event's text record.
    pub(crate) fn member<T: DeserializeOwned>(&self, seq: Seq, name: &str) -> Option<T> {
        serde_json::from_str(self.raw_member(seq, name)?.get()).ok()
    }

    /// That member as a view holds it: a string as it is, less the NUL that PostgreSQL refuses; else its JSON.
    pub(crate) fn copy(&self, seq: Seq, name: &str) -> Option<String> {
        let json = self.raw_member(seq, name)?.get();
        Some(
            serde_json::from_str::<String>(json)
                .map_or_else(|_| json.to_owned(), |text| text.replace('\0', "\u{fffd}")),
        )
    }

    /// The hash of an event, if that event is here.
    pub(super) fn hash(&self, seq: Seq) -> Option<Hash> {
        self.events.get(&seq).map(|(hash, _)| *hash)
    }
}

/// Picks the member of this name out of a JSON object, and keeps nothing else.
struct Member<'a>(&'a str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a text record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(name) = members.next_key::<&str>()? {
            if name == self.0 {
                found = Some(members.next_value()?);
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

impl StoredTree<'_> {
    /// The texts of the events at these ascending sequences, each checked against its event. Erased ones are
    /// left out, even if the store has them back.
    pub(crate) async fn texts(self, sequences: &[Seq], is_erased: impl Fn(Seq) -> bool) -> Result<Texts> {
        let (mut texts, mut unread) = (Texts::default(), self.committed(sequences));
        while !unread.is_empty() {
            texts.extend(&self.next_texts(&mut unread, &is_erased).await?);
        }
        Ok(texts)
    }

    /// Those of these ascending sequences that the tree has.
    pub(super) fn committed(self, sequences: &[Seq]) -> &[Seq] {
        &sequences[..sequences.partition_point(|&seq| seq <= self.head.size)]
    }

    /// A chunk of such texts, whose sequences it takes off the front of `unread`.
    pub(super) async fn next_texts(
        self,
        unread: &mut &[Seq],
        is_erased: impl Fn(Seq) -> bool,
    ) -> Result<Texts> {
        let (mut texts, mut presented) = (Texts::default(), Vec::new());
        for mut line in self.reader.chunk_among(self.company.0, unread, Parts::All).await?.unpack() {
            let record = line.text.take().filter(|_| !is_erased(line.seq));
            let hash = check_hash(&line)?;
            if record.is_some() {
                check_text(line.seq, parse_event(line.seq, &line.body)?.text, record.as_deref())?;
            }
            texts.add(line.seq, hash, record);
            if texts.raw_member(line.seq, "presentation").is_some() {
                presented.push(line);
            }
        }
        // People decide by a presentation, so rewriting its event along with it must not go unnoticed.
        self.prove(&presented).await?;
        Ok(texts)
    }
}
