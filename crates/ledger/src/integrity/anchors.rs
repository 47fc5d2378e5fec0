//! Each company's latest checkpoint, kept outside the database.
//!
//! An old head still has a good seal, so seals cannot show that a backup was restored. An anchor can.
//!
//! A company without an anchor is *unanchored*, and is not served: its database may be any backup. The one
//! exception is a company that came into the database while this folder followed it. Of that one the folder
//! has seen all that there was to see, as it has of a company whose anchor is old.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use govledger_log::{Checkpoint, Hash, Origin, SignedCheckpoint};
use govledger_model::{CompanyId, Seq};
use govledger_store::{Reader, Store, Transaction};

use crate::auth::folder_state::StateFile;
use crate::auth::keys::{Keys, MasterKey, random};
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::sync::Guarded;
use crate::{Damage, Error, Result, files};

const DATABASE_ID: &str = "database_id";

/// A checkpoint that the master key has signed, and that the log must therefore still reach.
#[derive(Clone, Debug, PartialEq)]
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
    /// What a checkpoint says, if one of this company's keys signed it.
    pub(crate) fn verified(signed: &SignedCheckpoint, keys: &Keys) -> Option<Self> {
        let origin = signed.unverified().origin.parse().ok()?;
        let checkpoint = signed.verify(keys.signer(&origin).ok()?.verifier_key()).ok()?;
        Some(Self { origin, size: checkpoint.size, root: checkpoint.root })
    }

    pub(crate) fn is_before(&self, other: &Self) -> bool {
        (self.origin.epoch, self.size) < (other.origin.epoch, other.size)
    }

    /// Whether the stored hashes prove that the log has this history, or a later epoch has given it up.
    pub(crate) async fn is_reached_by(&self, tree: StoredTree<'_>) -> Result<bool> {
        let head = tree.head;
        if self.origin != head.origin {
            return Ok(self.origin.epoch < head.origin.epoch);
        }
        if self.size >= head.size {
            return Ok(*self == head.into());
        }
        tree.extends(self.size, self.root).await
    }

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
    pub(crate) state: StateFile,
    master: MasterKey,
    unwritten: Guarded<HashMap<CompanyId, Anchor>>,
    /// The companies that `state` is known to list.
    listed: Arc<Guarded<BTreeSet<CompanyId>>>,
    writing: tokio::sync::Mutex<()>,
    is_failing: AtomicBool,
}

impl Anchors {
    pub(crate) fn new(data_dir: &Path, master: MasterKey) -> Self {
        Self {
            folder: data_dir.join("anchors"),
            state: StateFile::new(data_dir, &master),
            master,
            unwritten: Guarded::default(),
            listed: Arc::default(),
            writing: Default::default(),
            is_failing: AtomicBool::new(false),
        }
    }

    /// Follows this database from now on, and gives it an id if it has none. Returns whether it is another
    /// than before.
    pub(crate) async fn follow(&self, store: &Store) -> Result<bool> {
        store.claim_property(DATABASE_ID, &hex::encode(random::<16>()?)).await?;
        self.meet(store).await
    }

    /// Makes a restored database new to every folder. One that followed the original may have missed a company.
    pub(crate) async fn estrange(restored: &Transaction) -> Result<()> {
        Ok(restored.set_property(DATABASE_ID, &hex::encode(random::<16>()?)).await?)
    }

    /// Demands an anchor of each company in a database that is new to this folder.
    pub(crate) async fn meet(&self, reader: &Reader) -> Result<bool> {
        let (database_id, known) = (reader.property(DATABASE_ID).await?, self.state.read()?);
        if database_id.is_some() && known.as_ref().is_some_and(|known| known.database_id == database_id) {
            return Ok(false);
        }
        let mut companies = BTreeSet::from_iter(self.companies()?);
        let anchored_count = companies.len();
        // A folder of govledger 0.1.0 has anchors and no state. It has followed its database all along.
        if known.is_some() || companies.is_empty() {
            companies.extend(reader.companies().await?.into_iter().map(|(id, _)| CompanyId::from(id)));
        }
        self.state.change(|state| {
            state.database_id = database_id;
            state.doubts_seeds |= companies.len() > anchored_count;
            state.companies.extend(companies);
        })?;
        Ok(true)
    }

    /// Remembers a committed head. It counts at once, and reaches the disk with the next [`Self::write`].
    /// Only the company's writer may call this.
    pub(crate) fn note(&self, company: CompanyId, anchor: impl Into<Anchor>) {
        self.unwritten.lock().insert(company, anchor.into());
    }

    /// The same for anyone else. It does nothing unless the anchor is still `expected`.
    pub(crate) async fn replace(&self, keys: &Keys, expected: Option<&Anchor>, anchor: Anchor) -> Result<()> {
        let _no_write_meanwhile = self.writing.lock().await;
        if self.read(keys).await?.as_ref() == expected {
            let mut unwritten = self.unwritten.lock();
            if unwritten.get(&keys.company).is_none_or(|noted| Some(noted) == expected) {
                unwritten.insert(keys.company, anchor);
            }
        }
        Ok(())
    }

    /// The anchor, or `None` if the company needs none yet. Otherwise it fails with [`Damage::Unanchored`].
    pub(crate) async fn require(&self, reader: &Reader, keys: &Keys) -> Result<Option<Anchor>> {
        if let Some(anchor) = self.read(keys).await? {
            return Ok(Some(anchor));
        }
        let is_excused = match self.state.read()? {
            Some(state) => {
                !state.companies.contains(&keys.company)
                    && state.database_id.is_some()
                    && state.database_id == reader.property(DATABASE_ID).await?
            }
            None => !self.companies()?.is_empty(),
        };
        // The first anchor may have been written, and listed, since the look above.
        match self.read(keys).await? {
            None if !is_excused => Err(Damage::Unanchored.into()),
            anchor => Ok(anchor),
        }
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
        let verified =
            SignedCheckpoint::parse(&bytes).ok().and_then(|signed| Anchor::verified(&signed, keys));
        let damaged =
            || Damage::RolledBack("its file in `anchors/` is not a checkpoint of this server".into());
        Ok(Some(verified.ok_or_else(damaged)?))
    }

    /// What the company's file says, whichever key signed it. `None` if it is unreadable, or came from a backup.
    pub(crate) fn read_unverified(&self, company: CompanyId) -> Result<Option<Checkpoint>> {
        let bytes = files::read_file(&self.folder.join(company.to_string()))?.unwrap_or_default();
        let borrowed = self.state.read()?.and_then(|mut state| state.borrowed_anchors.remove(&company));
        let signed = SignedCheckpoint::parse(&bytes).ok().filter(|it| Some(it.to_string()) != borrowed);
        Ok(signed.map(|signed| signed.unverified().clone()))
    }

    /// Whether this anchor came from a backup, and so cannot show that nothing came after it.
    pub(crate) fn is_borrowed(&self, keys: &Keys, anchor: &Anchor) -> Result<bool> {
        let borrowed = self.state.read()?.and_then(|mut state| state.borrowed_anchors.remove(&keys.company));
        Ok(borrowed == Some(anchor.checkpoint(keys)?.to_string()))
    }

    /// Records that the company's next anchor is this one from a backup.
    pub(crate) fn borrow(&self, keys: &Keys, anchor: &Anchor) -> Result<()> {
        let checkpoint = anchor.checkpoint(keys)?.to_string();
        self.state.change(|state| {
            state.borrowed_anchors.insert(keys.company, checkpoint);
            // With an anchor for each company, the folder would pass for one that knows the database's secrets.
            state.doubts_seeds = true;
        })
    }

    /// Keeps an anchor of the folder's own that is about to give way to one on another branch.
    pub(crate) fn displace(&self, keys: &Keys, anchor: &Anchor) -> Result<()> {
        let checkpoint = anchor.checkpoint(keys)?.to_string();
        self.state.change(|state| _ = state.displaced_anchors.insert(keys.company, checkpoint))
    }

    pub(crate) fn displaced(&self, keys: &Keys) -> Result<Option<Anchor>> {
        let kept = self.state.read()?.and_then(|mut state| state.displaced_anchors.remove(&keys.company));
        Ok(kept.and_then(|text| Anchor::verified(&SignedCheckpoint::parse(text.as_bytes()).ok()?, keys)))
    }

    /// Removes a borrowed anchor, which leaves the company unanchored.
    pub(crate) fn give_back(&self, company: CompanyId) -> Result<()> {
        files::remove(&self.folder.join(company.to_string()))?;
        files::sync_folder(&self.folder).map_err(|error| Error::file(&self.folder, error))?;
        self.state.change(|state| _ = state.borrowed_anchors.remove(&company))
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
        self.write_some(None).await
    }

    /// The same for one company, whose caller should not wait for the others.
    pub(crate) async fn write_of(&self, company: CompanyId) -> Result<()> {
        self.write_some(Some(company)).await
    }

    async fn write_some(&self, only: Option<CompanyId>) -> Result<()> {
        let _one_at_a_time = self.writing.lock().await;
        let mut moved = self.unwritten.lock().clone();
        moved.retain(|company, _| only.is_none_or(|only| only == *company));
        if moved.is_empty() {
            return Ok(());
        }
        let (folder, master) = (self.folder.clone(), self.master.clone());
        let (state, listed) = (self.state.clone(), Arc::clone(&self.listed));
        let write = move || {
            write_files(&folder, &master, &moved)?;
            // Listed only once it has an anchor, or a crash in between would leave it unanchored.
            let mut listed = listed.lock();
            if moved.keys().any(|company| !listed.contains(company)) {
                state.change(|state| state.companies.extend(moved.keys()))?;
                listed.extend(moved.keys());
            }
            Result::<_>::Ok(moved)
        };
        let written = tokio::task::spawn_blocking(write).await?;
        self.is_failing.store(written.is_err(), Ordering::Relaxed);
        let written = written?;
        self.unwritten.lock().retain(|company, now| written.get(company).is_none_or(|then| then != now));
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
