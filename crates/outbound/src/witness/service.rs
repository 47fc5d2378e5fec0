//! A witness: its key, its memory and its routes.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result, ensure};
use axum::{
    Router,
    body::Bytes,
    extract::{self, DefaultBodyLimit, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use govledger_ledger::{read_file, replace_file};
use govledger_log::{AddCheckpoint, Cosigner, SignedCheckpoint, VerifierKey, WitnessKey, WitnessRefusal};
use tokio::{net::TcpListener, sync::Semaphore};

use super::{connections, origin_hash};

const KEY_FILE: &str = "witness.key";
const LOCK_FILE: &str = "witness.lock";
const REQUEST_BYTES: usize = 64 << 10;
const DISK_JOBS: usize = 8;

/// Follows some logs. Its folder holds its key and, per log, the checkpoint that it signed last.
pub struct Witness {
    folder: PathBuf,
    cosigner: Cosigner,
    logs: Vec<VerifierKey>,
    /// The file's lock keeps other processes out, and the mutex other requests: two that start from the same
    /// checkpoint could each get a different successor signed.
    exclusive: Mutex<File>,
    disk_turns: Arc<Semaphore>,
}

impl Witness {
    /// Opens the folder, and on first use makes it and the key.
    pub fn open(folder: &Path, name: &str, logs: Vec<VerifierKey>) -> Result<Self> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK_FILE)));
        let lock = lock.with_context(|| format!("cannot use the folder `{}`", folder.display()))?;
        ensure!(lock.try_lock().is_ok(), "another witness is using `{}`", folder.display());
        let cosigner = Cosigner::new(name, &open_seed(folder)?)?;
        let (exclusive, disk_turns) = (Mutex::new(lock), Arc::new(Semaphore::new(DISK_JOBS)));
        Ok(Self { folder: folder.to_owned(), cosigner, logs, exclusive, disk_turns })
    }

    /// What servers and auditors know this witness by.
    pub fn key(&self) -> &WitnessKey {
        self.cosigner.key()
    }

    /// Serves `POST /add-checkpoint` and `GET /{origin hash}/checkpoint`, until it is dropped.
    pub async fn serve(self, listener: TcpListener) {
        let route = post(add_checkpoint).layer(DefaultBodyLimit::max(REQUEST_BYTES));
        let router = Router::new()
            .route("/add-checkpoint", route)
            .route("/{origin_hash}/checkpoint", get(latest_checkpoint))
            .with_state(Arc::new(self));
        connections::serve(listener, router).await;
    }

    /// A job outlives a caller that hangs up, so it takes a turn first. Otherwise a slow disk would let jobs pile up.
    async fn on_disk<T: Send + 'static>(
        self: Arc<Self>,
        job: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = Arc::clone(&self.disk_turns).acquire_owned().await?;
        tokio::task::spawn_blocking(move || (job(&self), turn).0).await?
    }

    fn cosign(&self, body: &[u8]) -> Result<String> {
        let request = AddCheckpoint::parse(body)?;
        let name = file_name(&request.checkpoint.unverified().origin);
        let _exclusive = self.exclusive.lock().unwrap_or_else(PoisonError::into_inner);

        let latest = read_file(&self.folder.join(&name))?.map(|bytes| SignedCheckpoint::parse(&bytes));
        let latest = latest.transpose().with_context(|| format!("`{name}` is damaged"))?;
        let decision = request.decide(&self.logs, latest.as_ref().map(SignedCheckpoint::unverified));
        if let (Err(refusal), Some(latest)) = (&decision, &latest)
            && contradicts(&request, refusal, latest)
        {
            // The log signed both, so together they may be proof of a fork.
            tracing::warn!(%refusal, request = request.to_string(), cosigned = latest.to_string(), "refused");
        }
        decision?;
        let mut cosigned = request.checkpoint;
        let cosignature = self.cosigner.cosign(&cosigned, UNIX_EPOCH.elapsed()?.as_secs());
        cosigned.add_cosignature(cosignature.as_bytes(), self.key())?;
        replace_file(&self.folder.join(&name), &cosigned.to_string())?;
        Ok(cosignature)
    }

    /// The last checkpoint that it cosigned for a log that it follows, with the log's own signature.
    fn latest(&self, hash: &str) -> Result<Option<Vec<u8>>> {
        let Some(log) = self.logs.iter().find(|log| origin_hash(log.name()) == hash) else { return Ok(None) };
        Ok(read_file(&self.folder.join(file_name(log.name())))?)
    }
}

fn file_name(origin: &str) -> String {
    format!("{}.checkpoint", origin_hash(origin))
}

async fn latest_checkpoint(
    State(witness): State<Arc<Witness>>,
    extract::Path(hash): extract::Path<String>,
) -> Response {
    match witness.on_disk(move |witness| witness.latest(&hash)).await {
        Ok(Some(note)) => ([(CONTENT_TYPE, "text/plain; charset=utf-8")], note).into_response(),
        Ok(None) => StatusCode::NOT_FOUND.into_response(),
        Err(error) => {
            tracing::error!("cannot read a checkpoint: {error:#}");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

/// Whether a refusal may show a fork of the log, and not only a stray request or a log that does not know the
/// witness's size.
fn contradicts(request: &AddCheckpoint, refusal: &WitnessRefusal, latest: &SignedCheckpoint) -> bool {
    let (offered, latest) = (request.checkpoint.unverified(), latest.unverified());
    match refusal {
        WitnessRefusal::Inconsistent | WitnessRefusal::Shortened => true,
        WitnessRefusal::Conflict { .. } => offered.size <= latest.size && offered != latest,
        WitnessRefusal::Malformed | WitnessRefusal::UnknownOrigin | WitnessRefusal::NotSigned => false,
    }
}

async fn add_checkpoint(State(witness): State<Arc<Witness>>, body: Bytes) -> Response {
    let cosigned = witness.on_disk(move |witness| witness.cosign(&body)).await;
    match cosigned.map_err(anyhow::Error::downcast::<WitnessRefusal>) {
        Ok(cosignature) => cosignature.into_response(),
        Err(Ok(refusal)) => {
            let status = StatusCode::from_u16(refusal.status()).unwrap_or(StatusCode::BAD_REQUEST);
            let (content_type, text) = refusal.body();
            (status, [(CONTENT_TYPE, content_type)], text).into_response()
        }
        Err(Err(error)) => {
            tracing::error!("cannot cosign: {error:#}");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

fn open_seed(folder: &Path) -> Result<[u8; 32]> {
    let (path, mut seed) = (folder.join(KEY_FILE), [0; 32]);
    match read_file(&path)? {
        Some(text) => hex::decode_to_slice(text.trim_ascii(), &mut seed)
            .with_context(|| format!("`{}` does not hold 64 hex digits", path.display()))?,
        None => {
            getrandom::fill(&mut seed)?;
            replace_file(&path, &format!("{}\n", hex::encode(seed)))?;
        }
    }
    Ok(seed)
}
