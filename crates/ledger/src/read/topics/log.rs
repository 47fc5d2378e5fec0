//! The parts of an export. Root gets them from a damaged company too, as they are stored.

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use govledger_log::{Cosigned, SignedCheckpoint};
use govledger_model::{
    ConsistencyProof, ConsistencyQuery, Digest, Flaw, LogRange, Refusal, Seq, StateDigest,
};
use govledger_store::{Line, Parts};

use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::integrity::snapshot;
use crate::read::Reading;
use crate::{Damage, Result};

/// About what a stream holds while its receiver is slow.
const STREAM_BYTES: usize = 4 << 20;

impl Reading {
    /// The latest checkpoint, signed. For a log that has lost events, that is the one that it no longer reaches.
    pub async fn checkpoint(&self) -> Result<String> {
        self.require_log_reader()?;
        let keys = &self.company.keys;
        let checkpoint = match &self.current {
            Ok(current) => current.head().checkpoint(keys),
            // The operator could take it for a saved one, and anchor the backup with its own checkpoint.
            Err(Damage::Unanchored) => Err(Damage::Unanchored.into()),
            Err(damage) => {
                let ends = self.company.stored_ends().await?;
                // A head that has forked from the anchor is a second history, which this origin must never sign.
                match (ends.sealed.filter(|_| !matches!(damage, Damage::RolledBack(_))), ends.anchor) {
                    (Some(head), _) => head.checkpoint(keys),
                    (None, Some(anchor)) => anchor.checkpoint(keys),
                    (None, None) => Err(damage.clone().into()),
                }
            }
        };
        Ok(checkpoint?.to_string())
    }

    /// The latest checkpoint of this epoch that witnesses have cosigned for this server, if there is one.
    pub async fn witnessed(&self) -> Result<Option<SignedCheckpoint>> {
        Ok(self.cosigned().await?.latest().cloned())
    }

    /// That one, and the earlier ones that hold the latest cosignature of a witness that is behind.
    pub async fn cosigned(&self) -> Result<Cosigned> {
        self.require_log_reader()?;
        let origin = self.current.as_ref().ok().map(|current| current.head().origin.to_string());
        let kept = self.company.shared.witnessed.read(self.company_id()).await?;
        Ok(kept.filter(|kept| origin.as_ref().is_none_or(|origin| *origin == kept.unverified().origin)))
    }

    /// The stored events, a line each.
    pub async fn log_events(&self, range: &LogRange) -> Result<BoxStream<'static, Result<Bytes>>> {
        self.lines(range, Parts::Body, |line| Some(line.body))
    }

    /// The text records that have not been erased, a line each.
    pub async fn log_texts(&self, range: &LogRange) -> Result<BoxStream<'static, Result<Bytes>>> {
        let state = self.state().ok().cloned();
        self.lines(range, Parts::Text, move |line| {
            line.text.filter(|_| !state.as_ref().is_some_and(|it| it.is_erased(line.seq)))
        })
    }

    /// The proof that the log at one size extends the log at another.
    pub async fn consistency(&self, sizes: &ConsistencyQuery) -> Result<ConsistencyProof> {
        self.require_log_reader()?;
        let head = self.sealed_head().await?;
        let (from, to) = (sizes.from, sizes.to.unwrap_or(head.size));
        if from > to || to > head.size {
            return Err(Refusal::invalid(if from > to { "/from" } else { "/to" }, Flaw::OutOfRange).into());
        }
        let path = self.tree(&head).consistency(from, to).await?;
        Ok(ConsistencyProof { from, to, hashes: path.into_iter().map(|hash| Digest(hash.0)).collect() })
    }

    /// A digest of the state that this server decides by.
    pub async fn state_digest(&self) -> Result<StateDigest> {
        self.require_log_reader()?;
        let state = self.state()?.clone();
        let latest = async {
            snapshot::digest(self.company.latest().map_or(state, |tip| tip.chain.state.clone())).await
        };
        self.company.digests.join(latest).await
    }

    /// Owners, admins, holders of `ledger.read` and root see every receipt, and the log.
    pub(super) fn sees_log(&self) -> Result<bool> {
        Ok(self.bearer.is_root() || self.viewer()?.sees_log())
    }

    pub(super) fn require_log_reader(&self) -> Result<()> {
        if self.sees_log()? { Ok(()) } else { Err(Refusal::DelegationRequired.into()) }
    }

    /// The head that proofs lead to.
    pub(super) async fn sealed_head(&self) -> Result<Head> {
        match &self.current {
            Ok(current) => Ok(current.head().clone()),
            Err(damage) => Ok(self.company.stored_ends().await?.sealed.ok_or_else(|| damage.clone())?),
        }
    }

    pub(super) fn tree<'a>(&'a self, head: &'a Head) -> StoredTree<'a> {
        StoredTree { reader: self.reader(), company: self.company_id(), head }
    }

    /// The last event to show: of a damaged log, whatever is there.
    pub(in crate::read) fn last_shown(&self) -> Seq {
        self.current.as_ref().map_or(Seq::MAX, |current| current.head().size)
    }

    /// Reads a chunk when the last has been taken, so a stalled receiver holds no connection and little memory.
    fn lines(
        &self,
        range: &LogRange,
        parts: Parts,
        pick: impl Fn(Line) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Result<BoxStream<'static, Result<Bytes>>> {
        self.require_log_reader()?;
        let through = range.size.unwrap_or(self.last_shown());
        if through > self.last_shown() {
            return Err(Refusal::invalid("/size", Flaw::OutOfRange).into());
        }
        let room = self.company.shared.quotas.answers.try_take(self.holder(), STREAM_BYTES)?;
        let start = (range.after.unwrap_or_default(), self.reader().clone(), pick, room);
        let company = self.company_id().0;
        let chunks = stream::try_unfold(start, move |(after, reader, pick, room)| async move {
            let lines = reader.chunk(company, after, through, parts).await?;
            let Some(last) = lines.last().map(|line| line.seq) else { return Ok(None) };
            let mut chunk = Vec::new();
            for line in lines.into_iter().filter_map(&pick) {
                chunk.extend_from_slice(&line);
                chunk.push(b'\n');
            }
            Ok(Some((Bytes::from(chunk), (last, reader, pick, room))))
        });
        Ok(chunks.boxed())
    }
}
