//! Each company's latest checkpoint, kept outside the database.
//!
//! An old head still has a good seal, so seals cannot show that a backup was restored. An anchor can.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use govledger_log::{Hash, Origin, SignedCheckpoint};
use govledger_model::{CompanyId, Seq};

use crate::auth::keys::{Keys, MasterKey};
use crate::integrity::head::Head;
use crate::sync::Guarded;
use crate::{Damage, Error, Result, files};

/// A checkpoint that this server signed, and that the log must therefore still reach.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    pub(crate) origin: Origin,
    pub(crate) size: Seq,
    pub(crate) root: Hash,
}

impl From<&Head> for Anchor {
    fn from(head: &Head) -> Self {
        Self { origin: head.origin.clone(), size: head.size, root: head.root }
    }
}

impl Anchor {
    /// The damage of a log whose head does not extend this anchor.
    pub(crate) fn missed_by(&self, head: &Head) -> Damage {
        let (size, anchored) = (head.size, self.size);
        Damage::RolledBack(format!(
            "its {size} events do not extend the {anchored} that this server has anchored"
        ))
    }

    pub(crate) fn checkpoint(&self, keys: &Keys) -> Result<SignedCheckpoint> {
        Ok(keys.signer(&self.origin)?.sign(self.size, self.root)?)
    }
}

pub(crate) struct Anchors {
    folder: PathBuf,
    master: MasterKey,
    unwritten: Guarded<HashMap<CompanyId, Anchor>>,
    writing: tokio::sync::Mutex<()>,
    is_failing: AtomicBool,
}

impl Anchors {
    pub(crate) fn new(data_dir: &Path, master: MasterKey) -> Self {
        Self {
            folder: data_dir.join("anchors"),
            master,
            unwritten: Guarded::default(),
            writing: Default::default(),
            is_failing: AtomicBool::new(false),
        }
    }

    /// Remembers a committed head. It counts at once, and reaches the disk with the next [`Self::write`].
    pub(crate) fn note(&self, company: CompanyId, head: &Head) {
        self.unwritten.lock().insert(company, head.into());
    }

    pub(crate) async fn read(&self, keys: &Keys) -> Result<Option<Anchor>> {
        if let Some(anchor) = self.unwritten.lock().get(&keys.company) {
            return Ok(Some(anchor.clone()));
        }
        let path = self.folder.join(keys.company.to_string());
        let bytes = match tokio::fs::read(&path).await {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Error::file(&path, error)),
        };
        let verified = || {
            let signed = SignedCheckpoint::parse(&bytes).ok()?;
            let origin = signed.unverified().origin.parse().ok()?;
            let checkpoint = signed.verify(keys.signer(&origin).ok()?.verifier_key()).ok()?;
            Some(Anchor { origin, size: checkpoint.size, root: checkpoint.root })
        };
        let damaged =
            || Damage::RolledBack("its file in `anchors/` is not a checkpoint of this server".into());
        Ok(Some(verified().ok_or_else(damaged)?))
    }

    /// The companies that have an anchor on the disk.
    pub(crate) fn companies(&self) -> Result<Vec<CompanyId>> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<Result<Vec<_>, _>>),
        };
        let entries = entries.map_err(|error| Error::file(&self.folder, error))?;
        Ok(entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
    }

    /// Whether the latest write failed, so that a rollback of newer events would go unnoticed after a restart.
    pub(crate) fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }

    /// Writes the anchors that have moved. Those that fail are tried again the next time.
    pub(crate) async fn write(&self) -> Result<()> {
        let _one_at_a_time = self.writing.lock().await;
        let moved = self.unwritten.lock().clone();
        if moved.is_empty() {
            return Ok(());
        }
        let (folder, master) = (self.folder.clone(), self.master.clone());
        let written =
            tokio::task::spawn_blocking(move || write_files(&folder, &master, &moved).map(|()| moved))
                .await?;
        self.is_failing.store(written.is_err(), Ordering::Relaxed);
        let written = written?;
        self.unwritten
            .lock()
            .retain(|company, now| written.get(company).is_none_or(|then| then.root != now.root));
        Ok(())
    }
}

fn write_files(folder: &Path, master: &MasterKey, anchors: &HashMap<CompanyId, Anchor>) -> Result<()> {
    files::make_folder(folder)?;
    for (&company, anchor) in anchors {
        let (path, checkpoint) =
            (folder.join(company.to_string()), anchor.checkpoint(&master.for_company(company))?);
        let staged = files::stage(folder, &checkpoint.to_string());
        staged.and_then(|file| Ok(file.persist(&path)?)).map_err(|error| Error::file(&path, error))?;
    }
    files::sync_folder(folder).map_err(|error| Error::file(folder, error))
}
