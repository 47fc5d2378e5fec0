//! Replaces the master key.
//!
//! The database changes in one transaction, for all companies. The new key reaches the disk before that commits, and
//! takes the old one's place afterwards. So whenever this is killed, the folder has the key that the database needs,
//! and the database's fingerprint says which one that is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use govledger_audit::Progress;
use govledger_log::Origin;
use govledger_model::{CompanyId, LogRotated, Reason, Seq};
use govledger_store::{Access, Reader, Store, Transaction};
use serde::Serialize;

use super::{rebuild, takeover};
use crate::auth::data_folder::{self, KEY_FILE, NEXT_KEY_FILE};
use crate::auth::keys::MasterKey;
use crate::auth::seeds::Seeds;
use crate::integrity::anchors::Anchors;
use crate::integrity::chain::Tip;
use crate::integrity::feed_seals::FeedSealer;
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::integrity::{cursors, loading};
use crate::write::batch::Batch;
use crate::write::idempotency;
use crate::{Config, Damage, Error, Result, files};

/// What [`rotate`] has left.
#[derive(Clone, Debug, Serialize)]
pub struct Rotation {
    /// False if it only finished a rotation that had been committed before.
    pub is_new: bool,
    /// The file of the new key.
    pub key_file: PathBuf,
    /// The file of the old key, which earlier backups need, if this folder has it.
    pub retired_key_file: Option<PathBuf>,
    /// Each company, in its new epoch.
    pub companies: Vec<RotatedCompany>,
}

/// A company after a rotation.
#[derive(Clone, Debug, Serialize)]
pub struct RotatedCompany {
    /// Which one.
    pub company_id: CompanyId,
    /// The size of its log.
    pub sequence: Seq,
    /// The key that signs its checkpoints from now on.
    pub verifier_key: String,
}

/// Replaces the master key, or finishes a rotation that was interrupted. No server may be running. If any company does
/// not verify, nothing changes.
pub async fn rotate(
    config: &Config,
    reason: Option<&Reason>,
    progress: impl FnMut(Progress) + Send,
) -> Result<Rotation> {
    let old = data_folder::read_key_file(&config.data_dir.join(KEY_FILE))?;
    // With one connection, any other is a server's.
    let config = &Config { pool_size: 1, ..config.clone() };
    // Looking first keeps a wrong path from becoming a new database.
    config.existing_store()?.close().await;
    let store = config.store()?;
    let anchors = Anchors::new(&config.data_dir, old.clone());
    let rotation = Run { config, store: &store, old, anchors, reason, progress }.run().await;
    store.close().await;
    rotation
}

struct Run<'a, P> {
    config: &'a Config,
    store: &'a Store,
    old: MasterKey,
    /// Under the old key.
    anchors: Anchors,
    reason: Option<&'a Reason>,
    progress: P,
}

impl<P: FnMut(Progress) + Send> Run<'_, P> {
    async fn run(mut self) -> Result<Rotation> {
        let folder = &*self.config.data_dir;
        self.require_no_server(self.store).await?;
        self.store.check_schema().await?;
        let transaction = self.store.begin(Access::Maintain).await?;
        // This also waits for the commit of a run that was killed.
        let fingerprint = transaction.lock_key_fingerprint().await?;
        let fingerprint =
            fingerprint.ok_or_else(|| Error::file(folder, "no server has used its database yet"))?;
        // One may have started before the lock.
        self.require_no_server(&transaction).await?;

        let next_file = folder.join(NEXT_KEY_FILE);
        let staged = next_file.exists().then(|| data_folder::read_key_file(&next_file)).transpose()?;
        let (new, is_new) = match staged {
            Some(staged) if staged.fingerprint() == fingerprint => (staged, false),
            _ if self.old.fingerprint() != fingerprint => {
                return Err(data_folder::other_key(folder, &self.old, &fingerprint, "the database"));
            }
            None if takeover::is_due(&self.old, &self.anchors)? => (self.old.clone(), false),
            staged => {
                // It was never committed here, but the run may have been given another database.
                if let Some(unused) = staged {
                    let aside = folder.join(format!("{KEY_FILE}.unused-{:.8}", unused.fingerprint()));
                    files::rename(&next_file, &aside)?;
                }
                let new = self.rotate_database(&transaction).await?;
                files::replace_file(&next_file, &format!("{}\n", new.to_text()))?;
                (new, true)
            }
        };
        transaction.commit().await?;
        self.install(&new).await?;
        let retired = new.predecessor().map(|old| data_folder::retired_key_file(folder, old));
        Ok(Rotation {
            is_new,
            key_file: folder.join(KEY_FILE),
            retired_key_file: retired.filter(|path| path.exists()),
            companies: companies(self.store, &new).await?,
        })
    }

    /// On SQLite, the lock on the file has shown that.
    async fn require_no_server(&self, reader: &Reader) -> Result<()> {
        if self.store.is_exclusive() { Ok(()) } else { Ok(reader.require_no_server().await?) }
    }

    /// Puts all that the database holds under a new key, and returns that.
    async fn rotate_database(&mut self, transaction: &Transaction) -> Result<MasterKey> {
        let mut companies = BTreeSet::from_iter(self.anchors.companies()?);
        companies.extend(transaction.companies().await?.into_iter().map(|(id, _)| CompanyId::from(id)));
        // The nil company has the stored answers of foundings, and the marks of cursors.
        let holders = Vec::from_iter(companies.iter().copied().chain([CompanyId::default()]));
        let root_token = data_folder::read_root_token(&self.config.data_dir)?;
        let new = self.old.successor(&holders, root_token.as_deref())?;
        for company in companies {
            self.hand_over(transaction, company, &new).await.map_err(|error| {
                let is_of_the_log = matches!(error, Error::Damaged(_) | Error::MissingText(_));
                if is_of_the_log { Error::NotRotated(company, error.into()) } else { error }
            })?;
        }
        for company in holders {
            cursors::reseal(transaction, &self.old.for_company(company), &new.for_company(company)).await?;
        }
        idempotency::void(transaction, &self.old, &new, self.config.clock.now()).await?;
        Seeds::renew_all(transaction).await?;
        transaction.set_key_fingerprint(&new.fingerprint()).await?;
        Ok(new)
    }

    /// Verifies a log from its first event, and appends the handover. Whoever had the old key could seal a snapshot or
    /// a row of the feed, so those are not carried over: all that derives from the log is made again.
    async fn hand_over(
        &mut self,
        transaction: &Transaction,
        company: CompanyId,
        new: &MasterKey,
    ) -> Result<()> {
        let (old_keys, keys) = (self.old.for_company(company), new.for_company(company));
        let anchor = self.anchors.require(transaction, &old_keys).await?;
        let row = transaction.lock_head(company.0).await?;
        let row = row.ok_or_else(|| Damage::RolledBack("the database no longer has it".into()))?;
        let head = Head::unseal(&row, &old_keys)?;
        loading::check_nothing_follows(transaction, &old_keys, &row).await?;
        let chain = rebuild::derive(transaction, &keys, &head, &mut self.progress).await?;
        let tree = StoredTree { reader: transaction, company, head: &head };
        // A later epoch excuses no loss here: the key's thief could have resumed the log.
        if let Some(anchor) = anchor
            && !takeover::has_history(tree, anchor.size, anchor.root).await?
        {
            return Err(anchor.missed_by(&head).into());
        }

        let origin = chain.origin()?;
        let epoch = origin.epoch + 1;
        let next = keys.signer(&Origin { epoch, ..origin.clone() })?;
        let rotated = LogRotated {
            epoch,
            verifier_key: next.verifier_key().to_string(),
            handover: old_keys.signer(&origin)?.hand_over(next.verifier_key())?,
            unlocked_token_ids: Vec::new(),
        };
        let mut batch = Batch::new(chain.clone(), &keys, self.config.clock.now())?;
        // The flags that a large stop still owes copy its reason into their view.
        if let Some(stop) = chain.state.unfinished_stop() {
            batch.extension.rows.texts.extend(&tree.texts(&[stop], |seq| chain.state.is_erased(seq)).await?);
        }
        batch.rotate(rotated, self.reason)?;
        batch.extension.require_whole()?;
        let tip = Tip { chain, head, row: row.clone() }.followed_by(batch.extension.chain, &keys)?;
        if !transaction.move_head(company.0, &row, tip.row).await? {
            return Err(Error::internal("a locked head has moved"));
        }
        Ok(transaction.write(&batch.extension.rows.seal(FeedSealer::new(&keys, &tip.chain))).await?)
    }

    /// Makes the key that the database has committed to the folder's own.
    async fn install(&self, new: &MasterKey) -> Result<()> {
        let folder: &Path = &self.config.data_dir;
        if self.old.fingerprint() == new.fingerprint() {
            // It is in place already, as it has to be put by hand where `secret.key` is mounted.
            files::remove(&folder.join(NEXT_KEY_FILE))?;
        } else {
            let retired = data_folder::retired_key_file(folder, &self.old.fingerprint());
            files::replace_file(&retired, &format!("{}\n", self.old.to_text()))?;
            files::rename(&folder.join(NEXT_KEY_FILE), &folder.join(KEY_FILE))?;
        }
        let anchors = Anchors::new(folder, new.clone());
        takeover::take_over(folder, self.store, new, &anchors).await?;
        let seeds = Seeds { store: self.store, folder: &anchors.state };
        data_folder::open_root_token(folder, new, &seeds).await.map(drop)
    }
}

async fn companies(store: &Store, master: &MasterKey) -> Result<Vec<RotatedCompany>> {
    let mut companies = Vec::new();
    for (company, _) in store.companies().await? {
        let keys = master.for_company(company.into());
        let head =
            Head::unseal(&store.head(company).await?.ok_or(Error::UnknownCompany(keys.company))?, &keys)?;
        let verifier_key = keys.signer(&head.origin)?.verifier_key().to_string();
        companies.push(RotatedCompany { company_id: keys.company, sequence: head.size, verifier_key });
    }
    Ok(companies)
}
