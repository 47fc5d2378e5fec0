//! Sealed, versioned caches of a chain, as compressed JSON. One that cannot be used costs only a replay.

use std::io::BufWriter;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use govledger_model::{Digest, Seq, StateDigest};
use govledger_projections::State;
use govledger_store::{Reader, SnapshotRow};
use serde::Serialize;

use crate::auth::keys::Keys;
use crate::integrity::chain::Chain;
use crate::{Error, Result};

const VERSION: u64 = State::VERSION as u64;
const COMPRESSION_LEVEL: i32 = 1;
const BUFFER_BYTES: usize = 1 << 16;

/// Serializes the whole state, so keep it off the threads that serve.
pub(crate) fn seal(chain: &Chain, keys: &Keys) -> Result<SnapshotRow> {
    let compress = || {
        let encoder = zstd::Encoder::new(Vec::new(), COMPRESSION_LEVEL)?;
        let mut json = BufWriter::with_capacity(BUFFER_BYTES, encoder);
        serde_json::to_writer(&mut json, chain)?;
        json.into_inner()?.finish()
    };
    let body = compress().map_err(Error::internal)?;
    let mut row = SnapshotRow { size: chain.size(), version: VERSION, seal: Vec::new(), body };
    row.seal = seal_of(&row, keys).as_bytes().to_vec();
    Ok(row)
}

pub(crate) fn is_of_this_version(row: &SnapshotRow) -> bool {
    row.version == VERSION
}

/// The chain in a snapshot, unless that is damaged or outdated.
pub(crate) fn unseal(row: &SnapshotRow, keys: &Keys) -> Option<Chain> {
    if !is_of_this_version(row) || seal_of(row, keys) != *row.seal {
        return None;
    }
    serde_json::from_slice(&zstd::decode_all(&*row.body).ok()?).ok()
}

/// What is known of a company's latest snapshot.
#[derive(Default)]
pub(crate) struct Latest {
    pub(crate) size: Seq,
    /// Its stored size, set by the task that writes it.
    pub(crate) bytes: Arc<AtomicU64>,
}

pub(crate) async fn read(reader: &Reader, keys: &Keys) -> Result<Option<(Chain, Latest)>> {
    let Some(row) = reader.snapshot(keys.company.0).await?.filter(is_of_this_version) else {
        return Ok(None);
    };
    let latest = Latest { size: row.size, bytes: Arc::new((row.body.len() as u64).into()) };
    let (company, keys) = (keys.company, keys.clone());
    let chain = tokio::task::spawn_blocking(move || unseal(&row, &keys)).await?;
    if chain.is_none() {
        tracing::warn!(%company, "the snapshot is damaged, so the log is replayed");
    }
    Ok(chain.map(|chain| (chain, latest)))
}

fn seal_of(row: &SnapshotRow, keys: &Keys) -> blake3::Hash {
    keys.seal("snapshot", &[&row.version.to_be_bytes(), &row.size.to_be_bytes(), &row.body])
}

/// A digest of a state. Equal states have equal digests, on any server and after any replay.
pub(crate) async fn digest(state: State) -> Result<StateDigest> {
    Ok(StateDigest { sequence: state.seq, digest: digest_of_json(state).await? })
}

/// The [`stored_digest`] that a snapshot of this chain has.
pub(crate) async fn expected_digest(chain: Chain) -> Result<Digest> {
    digest_of_json(chain).await
}

/// A digest of what a snapshot holds, unless that is damaged. Unlike [`unseal`], it builds no second state.
pub(crate) async fn stored_digest(row: SnapshotRow, keys: Keys) -> Result<Option<Digest>> {
    let work = move || {
        let mut hasher = blake3::Hasher::new();
        (seal_of(&row, &keys) == *row.seal && zstd::stream::copy_decode(&*row.body, &mut hasher).is_ok())
            .then(|| Digest(hasher.finalize().into()))
    };
    Ok(tokio::task::spawn_blocking(work).await?)
}

async fn digest_of_json(value: impl Serialize + Send + 'static) -> Result<Digest> {
    let work = move || {
        let mut hasher = BufWriter::with_capacity(BUFFER_BYTES, blake3::Hasher::new());
        serde_json::to_writer(&mut hasher, &value)?;
        Ok(Digest(hasher.into_inner().map_err(Error::internal)?.finalize().into()))
    };
    tokio::task::spawn_blocking(work).await?
}
