//! Brings a backup back. It writes no anchor that the result reaches, so a server judges that as it would any other
//! database.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use govledger_audit::Progress;
use govledger_model::{CompanyId, Timestamp};
use govledger_store::{Dialect, Reader, SQLITE_COPY, Store};
use serde::Serialize;

use super::examine::{Expected, Finding, Standing, examine, latest};
use super::manifest::{Manifest, not_whole};
use super::series;
use super::sqlite_file::Staged;
use crate::admin::takeover;
use crate::auth::data_folder;
use crate::auth::keys::{Keys, MasterKey};
use crate::integrity::anchors::{Anchor, Anchors};
use crate::{Config, Damage, Error, Result};

/// What [`restore`] has left.
#[derive(Clone, Debug, Serialize)]
pub struct Restoration {
    /// The backup's own folder.
    pub path: PathBuf,
    /// When it was made.
    pub created_at: Timestamp,
    /// Later backups in the same folder, which are unverified.
    pub passed_over: Vec<PathBuf>,
    /// Whether the schema is an earlier release's, as it was in the backup.
    pub needs_migration: bool,
    /// False if the database held this backup already.
    pub changed: bool,
    /// The folder that has the SQLite database whose place it took.
    pub replaced: Option<PathBuf>,
    /// Each company, by the anchors of the data folder, of this backup and of later ones.
    pub companies: Vec<Finding>,
}

/// Restores a backup, or the latest verified one in a folder. On SQLite it sets the old database aside, and on
/// PostgreSQL it needs an empty one. A backup that is not whole changes nothing.
pub async fn restore(
    config: &Config,
    from: &Path,
    progress: impl FnMut(Progress) + Send,
) -> Result<Restoration> {
    let (path, passed_over) = series::choose(from)?;
    let manifest = Manifest::read(&path)?;
    let key_file = config.data_dir.join(data_folder::KEY_FILE);
    if !key_file.exists() {
        return Err(Error::file(
            &key_file,
            "there is no such file, and no backup has it; put your copy there",
        ));
    }
    let master = data_folder::read_key(&config.data_dir)?;
    if manifest.key_fingerprint != master.fingerprint() {
        return Err(data_folder::other_key(
            &config.data_dir,
            &master,
            &manifest.key_fingerprint,
            "the backup",
        ));
    }
    let dialect = if config.database_url.is_some() { Dialect::Postgres } else { Dialect::Sqlite };
    manifest.check_files(&path, dialect)?;
    let anchors = Anchors::new(&config.data_dir, master.clone());
    takeover::require_done(&config.data_dir, &master, &anchors)?;
    let mut run = Run {
        of_backup: manifest.verified_anchors(&path, &master)?,
        of_later: anchors_after(&path, &master)?,
        anchors,
        restoration: Restoration {
            path,
            created_at: manifest.created_at,
            passed_over,
            needs_migration: manifest.schema_version < dialect.schema_version(),
            changed: false,
            replaced: None,
            companies: Vec::new(),
        },
        manifest,
        master,
        progress,
    };
    match &config.database_url {
        None => run.on_sqlite(config).await?,
        Some(url) => {
            let store = Store::postgres(url, 1)?;
            let outcome = run.on_postgres(&store).await;
            store.close().await;
            outcome?;
        }
    }
    Ok(run.restoration)
}

/// What the later backups of the same ledger know of each company.
fn anchors_after(backup: &Path, master: &MasterKey) -> Result<BTreeMap<CompanyId, Vec<Anchor>>> {
    let mut anchors = BTreeMap::<_, Vec<_>>::new();
    for later in series::after(backup)? {
        let cause = "this later backup may prove that events are lost, but its `backup.json` cannot be read. \
                     Nothing was restored; upgrade govledger, or move that backup away";
        let manifest = Manifest::read(&later).map_err(|_| Error::file(&later, cause))?;
        if manifest.key_fingerprint == master.fingerprint() {
            for (company, anchor) in manifest.verified_anchors(&later, master)? {
                anchors.entry(company).or_default().push(anchor);
            }
        }
    }
    Ok(anchors)
}

struct Run<P> {
    manifest: Manifest,
    master: MasterKey,
    /// The data folder's.
    anchors: Anchors,
    of_backup: BTreeMap<CompanyId, Anchor>,
    of_later: BTreeMap<CompanyId, Vec<Anchor>>,
    progress: P,
    restoration: Restoration,
}

impl<P: FnMut(Progress) + Send> Run<P> {
    async fn on_sqlite(&mut self, config: &Config) -> Result<()> {
        let staged = Staged::new(&config.data_dir, &self.restoration.path.join(SQLITE_COPY))?;
        let copy = Store::sqlite_read_only(&staged.path)?;
        let admitted = self.admit(&copy).await;
        copy.close().await;
        admitted?;
        if !staged.is_installed()? {
            self.restoration.replaced = staged.install(config.clock.now())?;
            self.restoration.changed = true;
        }
        Ok(())
    }

    async fn on_postgres(&mut self, store: &Store) -> Result<()> {
        store.require_no_server().await?;
        if store.schema_version().await? == 0 {
            let transaction = store.copy_from(&self.restoration.path, self.manifest.schema_version).await?;
            Anchors::estrange(&transaction).await?;
            self.admit(&transaction).await?;
            self.restoration.changed = true;
            return Ok(transaction.commit().await?);
        }
        if self.is_held_by(store).await? {
            self.admit(store).await
        } else {
            Err(govledger_store::Error::NotEmpty.into())
        }
    }

    /// Whether a database has the backup's logs, unharmed, and no others.
    async fn is_held_by(&mut self, reader: &Reader) -> Result<bool> {
        if reader.schema_version().await? != self.manifest.schema_version
            || reader.companies().await?.len() != self.of_backup.len()
        {
            return Ok(false);
        }
        for (company, anchor) in &self.of_backup {
            let (keys, nothing) =
                (self.master.for_company(*company), Expected { own: Ok(None), of_backups: Vec::new() });
            if examine(reader, &keys, &nothing, &mut self.progress).await?.end.as_ref() != Some(anchor) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Checks the restored data before any server can see it, and has the data folder demand an anchor of each company.
    async fn admit(&mut self, reader: &Reader) -> Result<()> {
        let stored =
            BTreeSet::from_iter(reader.companies().await?.into_iter().map(|(id, _)| CompanyId::from(id)));
        let mut companies = stored.clone();
        companies.extend(
            self.anchors.companies()?.iter().chain(self.of_backup.keys()).chain(self.of_later.keys()),
        );
        let mut changes = Vec::new();
        for company in companies {
            let keys = self.master.for_company(company);
            let (finding, change) = self.judge(reader, &keys).await?;
            self.restoration.companies.push(finding);
            changes.extend(change.map(|change| (keys, change)));
        }
        // A folder serves a company without an anchor if that came into the database while it followed. A backup of
        // SQLite has the same database id, but the folder may have missed the company, and a later flag with it.
        self.anchors.state.change(|state| state.companies.extend(stored))?;
        for (keys, change) in changes {
            match change {
                AnchorChange::Advance(anchor) => self.anchors.note(keys.company, anchor),
                AnchorChange::Borrow { anchor, displaced } => {
                    displaced.map(|own| self.anchors.displace(&keys, &own)).transpose()?;
                    self.anchors.borrow(&keys, &anchor)?;
                    self.anchors.note(keys.company, anchor);
                }
                AnchorChange::GiveBack => self.anchors.give_back(keys.company)?,
            }
        }
        self.anchors.write().await
    }

    /// Holds a company's log against all anchors, and changes nothing.
    async fn judge(&mut self, reader: &Reader, keys: &Keys) -> Result<(Finding, Option<AnchorChange>)> {
        let company = keys.company;
        let own = self.anchors.read(keys).await.and_then(|own| Ok(Some(own.ok_or(Damage::Unanchored)?)));
        let of_backup = self.of_backup.get(&company);
        let of_backups = of_backup.into_iter().chain(self.of_later.get(&company).into_iter().flatten());
        let expected =
            Expected::new(own, of_backups.cloned().chain(self.anchors.displaced(keys)?).collect())?;
        let examined = examine(reader, keys, &expected, &mut self.progress).await?;
        let (mut finding, own) = (examined.finding, expected.own());
        let is_broken = finding.standing == Standing::Broken;
        // An unverified backup is restored as it is. It may be all that there is for the other companies.
        if self.manifest.verified && (is_broken || of_backup.is_some_and(|it| examined.missed.contains(it))) {
            let cause = format!("the log of {company} does not reach the backup's own anchor");
            return Err(not_whole(&self.restoration.path, cause));
        }
        let is_borrowed = own.map_or(Ok(false), |own| self.anchors.is_borrowed(keys, own))?;
        // Nothing says where a broken log ends, and once mended it could reach the anchor.
        let Some(missed) = latest(&examined.missed).filter(|_| !is_broken).cloned() else {
            if !(is_borrowed && examined.reaches_own) {
                return Ok((finding, None));
            }
            finding.anchored_sequence = None;
            if finding.standing == Standing::Sound {
                finding.standing = Standing::Unanchored;
            }
            return Ok((finding, Some(AnchorChange::GiveBack)));
        };
        let is_news = own.is_none_or(|own| own.is_before(&missed));
        if let Some(size) = finding.sequence.filter(|_| is_news || examined.reaches_own) {
            let detail =
                format!("its {size} events do not extend the {} that a backup has anchored", missed.size);
            (finding.standing, finding.detail) = (Standing::LostEvents, Some(detail));
        }
        // The folder's anchor is later, but on the log's own branch, so it would not keep the company from being served.
        let is_on_a_fork = examined.reaches_own && !is_news;
        if !is_on_a_fork && own.is_some_and(|own| missed == *own || missed.is_before(own)) {
            return Ok((finding, None));
        }
        finding.anchored_sequence = Some(missed.size);
        let change = if own.is_none() || is_borrowed || is_on_a_fork {
            AnchorChange::Borrow { anchor: missed, displaced: own.filter(|_| is_on_a_fork).cloned() }
        } else {
            AnchorChange::Advance(missed)
        };
        Ok((finding, Some(change)))
    }
}

/// What becomes of a company's anchor in the data folder.
enum AnchorChange {
    /// The folder's own gives way to a backup's, which the log does not reach.
    Advance(Anchor),
    /// The same where the folder has none of its own, or one on another branch, whose events this one cannot vouch for.
    Borrow { anchor: Anchor, displaced: Option<Anchor> },
    /// The log reaches a borrowed anchor, which must not vouch for it.
    GiveBack,
}
