//! The `events` table: the log itself.

use uuid::Uuid;

use crate::log_table::LogTable;
use crate::packing::{Packer, content_bytes, unpack_text};
use crate::value::Columns;
use crate::{Query, Reader, Result};

/// A chunk of the log ends at whichever of these it reaches first.
pub(crate) const CHUNK_ROWS: usize = 2048;
pub(crate) const CHUNK_BYTES: usize = 2 << 20;

/// Which columns of `events` to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// The hash.
    Hash,
    /// The hash and the body.
    Body,
    /// The text, of those events that have one.
    Text,
    /// The hash, the body, the text and the time.
    All,
}

impl Parts {
    fn columns(self) -> &'static str {
        match self {
            Self::Hash => "hash",
            Self::Body => "hash, body",
            Self::Text => "NULL, NULL, text",
            Self::All => "hash, body, text, at",
        }
    }

    fn large_columns(self) -> &'static [&'static str] {
        match self {
            Self::Hash => &[],
            Self::Body => &["body"],
            Self::Text => &["text"],
            Self::All => &["body", "text"],
        }
    }
}

/// An event as it is stored, unchecked. What was not asked for is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its place in the log.
    pub seq: u64,
    /// Its stored hash.
    pub hash: Vec<u8>,
    /// The event.
    pub body: Vec<u8>,
    /// Its text record, unless it has none or that was erased.
    pub text: Option<Vec<u8>>,
    /// The time by which it is found, in microseconds.
    pub at: Option<i64>,
}

impl Line {
    pub(crate) fn read(row: &mut Columns) -> Result<Self> {
        let (seq, hash, body, text) = (row.count()?, row.bytes(), row.bytes(), row.optional_bytes());
        Ok(Self { seq, hash, body, text, at: row.optional_integer() })
    }

    pub(crate) fn unpacked(self, packer: &Packer) -> Self {
        let text = self.text.map(|text| unpack_text(self.seq, text));
        Self { body: packer.unpack(self.body), text, ..self }
    }
}

/// Events in order, still packed, so that another thread can do the unpacking.
pub struct Chunk {
    packer: Packer,
    lines: Vec<Line>,
}

impl Chunk {
    /// The sequence of its last event. A chunk is empty only when there are no more.
    pub fn last_seq(&self) -> Option<u64> {
        self.lines.last().map(|line| line.seq)
    }

    /// Its events.
    pub fn unpack(self) -> impl Iterator<Item = Line> {
        self.lines.into_iter().map(move |line| line.unpacked(&self.packer))
    }
}

impl Reader {
    /// The next chunk of the log: some events with `after < seq <= through`, in order, none skipped.
    /// It is empty only when there are no more.
    pub async fn chunk(&self, company: Uuid, after: u64, through: u64, parts: Parts) -> Result<Vec<Line>> {
        Ok(self.packed_chunk(company, after, through, parts).await?.unpack().collect())
    }

    /// The same before it is unpacked.
    pub async fn packed_chunk(&self, company: Uuid, after: u64, through: u64, parts: Parts) -> Result<Chunk> {
        let events = LogTable::events(self.dialect);
        self.read_chunk(
            company,
            events.range(&events.select(parts.columns()), company, after, through),
            parts,
        )
        .await
    }

    /// Visits the events at these ascending sequences, holding only a chunk of them at a time.
    pub async fn visit(
        &self,
        company: Uuid,
        mut sequences: &[u64],
        parts: Parts,
        mut visit: impl FnMut(Line) + Send,
    ) -> Result<()> {
        while !sequences.is_empty() {
            self.chunk_among(company, &mut sequences, parts).await?.unpack().for_each(&mut visit);
        }
        Ok(())
    }

    /// A chunk of the events at the first of these ascending sequences, which it takes off their front.
    pub async fn chunk_among(&self, company: Uuid, sequences: &mut &[u64], parts: Parts) -> Result<Chunk> {
        let (events, asked) = (LogTable::events(self.dialect), &sequences[..sequences.len().min(CHUNK_ROWS)]);
        let query = events.among(&events.select(parts.columns()), company, asked);
        let chunk = self.read_chunk(company, query, parts).await?;
        let done_count =
            chunk.last_seq().map_or(asked.len(), |last| asked.partition_point(|&seq| seq <= last));
        *sequences = &sequences[done_count..];
        Ok(chunk)
    }

    async fn read_chunk(&self, company: Uuid, query: Query, parts: Parts) -> Result<Chunk> {
        let query = query.then(if parts == Parts::Text { " AND text IS NOT NULL" } else { "" });
        let query = query.then(&LogTable::events(self.dialect).order_by(false)).limit(CHUNK_ROWS);
        let mut lines = self
            .all(query.within_bytes(CHUNK_BYTES, parts.large_columns().iter().copied()), Line::read)
            .await?;
        // What was small enough to read may be far too large once it is unpacked.
        let mut unpacked_bytes = 0;
        lines.retain(|line| {
            let has_room = unpacked_bytes <= CHUNK_BYTES;
            unpacked_bytes += content_bytes(&line.body).unwrap_or_default();
            has_room
        });
        Ok(Chunk { packer: Packer::new(company), lines })
    }
}
