//! Reads a stretch of the log in order, while other threads unpack, hash and parse what comes next.
//!
//! Every walk through a log uses it. It holds no transaction of its own, and only a few chunks at a time.

use std::num::NonZero;

use govledger_model::{CompanyId, Seq};
use govledger_store::{Chunk, Parts, Reader};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::integrity::hash_chain::{Link, check_text};
use crate::{Damage, Result};

/// A shorter stretch is sooner read on the caller's thread.
const LEAST_PARALLEL_EVENTS: u64 = 256;
/// More threads than this only wait for the one that takes the events.
const MOST_THREADS: usize = 6;

/// An event that is in its place, has its stored hash, and names its stored text. Nothing says yet that it follows
/// the one before it.
pub(crate) struct StoredEvent {
    pub(crate) link: Link,
    /// Absent unless [`Parts::All`] were asked for.
    pub(crate) text: Option<Vec<u8>>,
    /// The time in its row, likewise.
    pub(crate) at: Option<i64>,
}

/// The events of a chunk.
type Checked = Vec<Result<StoredEvent, Damage>>;

pub(crate) struct StoredEvents {
    chunks: Chunks,
    /// What a task has read ahead, if the stretch is long.
    ahead: Option<mpsc::Receiver<Result<JoinHandle<Checked>>>>,
}

#[derive(Clone)]
struct Chunks {
    reader: Reader,
    company: CompanyId,
    after: Seq,
    through: Seq,
    parts: Parts,
}

impl Chunks {
    /// The work of checking the next chunk.
    async fn next(&mut self) -> Result<Option<impl FnOnce() -> Checked + use<>>> {
        let Self { company, after, through, parts, .. } = *self;
        if after >= through {
            return Ok(None);
        }
        let chunk = self.reader.packed_chunk(company.0, after, through, parts).await?;
        self.after = chunk.last_seq().ok_or(missing(after + 1))?;
        Ok(Some(move || check(company, after, chunk)))
    }

    /// It ends by itself when nobody listens. To abort it could abandon the transaction that it reads in.
    async fn read_ahead(mut self, results: mpsc::Sender<Result<JoinHandle<Checked>>>) {
        while let Ok(place) = results.reserve().await
            && let Some(work) = self.next().await.transpose()
        {
            let has_failed = work.is_err();
            place.send(work.map(tokio::task::spawn_blocking));
            if has_failed {
                return;
            }
        }
    }
}

fn missing(seq: Seq) -> Damage {
    Damage::Broken { seq, check: "is missing" }
}

fn check(company: CompanyId, after: Seq, chunk: Chunk) -> Checked {
    let events = chunk.unpack().zip(after + 1..).map(|(line, seq)| {
        let link = if line.seq == seq { Link::of_row(company, &line)? } else { return Err(missing(seq)) };
        check_text(seq, link.event.text, line.text.as_deref())?;
        Ok(StoredEvent { link, text: line.text, at: line.at })
    });
    events.collect()
}

impl StoredEvents {
    /// The events with `after < seq <= through`.
    pub(crate) fn new(
        reader: &Reader,
        company: CompanyId,
        (after, through): (Seq, Seq),
        parts: Parts,
    ) -> Self {
        let chunks = Chunks { reader: reader.clone(), company, after, through, parts };
        let ahead = (through.saturating_sub(after) >= LEAST_PARALLEL_EVENTS).then(|| {
            let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
            let (results, ahead) = mpsc::channel(threads);
            tokio::spawn(chunks.clone().read_ahead(results));
            ahead
        });
        Self { chunks, ahead }
    }

    /// The next of them. Stop at the first that is damaged.
    pub(crate) async fn next(&mut self) -> Result<Option<Checked>> {
        let Some(ahead) = &mut self.ahead else { return Ok(self.chunks.next().await?.map(|work| work())) };
        match ahead.recv().await {
            Some(work) => Ok(Some(work?.await?)),
            None => Ok(None),
        }
    }
}
