//! What an operator does to a database directly: migrating, backing up, looking for drift, rebuilding, importing,
//! anchoring, and replacing the master key.

mod absent_texts;
mod anchor;
mod backup;
mod derive;
mod drift;
mod import;
mod migrate;
mod rebuild;
mod rotate;
mod takeover;

use std::collections::BTreeSet;

use govledger_model::CompanyId;
use govledger_store::{HeadRow, Store};

pub use self::anchor::Anchoring;
pub use self::backup::{Backup, Finding, Restoration, Standing, back_up, restore};
use self::derive::Derivation;
pub use self::drift::{Difference, Drift};
pub(crate) use self::migrate::migrate_and_log;
pub use self::migrate::{Migration, migrate};
pub use self::rotate::{RotatedCompany, Rotation, rotate};
pub(crate) use self::takeover::take_over;
use crate::auth::data_folder;
use crate::auth::keys::{Keys, MasterKey};
use crate::integrity::anchors::Anchors;
use crate::integrity::head::Head;
use crate::{Config, Error, Result};

/// A database and its master key, with no server in between.
pub struct Maintenance {
    config: Config,
    store: Store,
    master: MasterKey,
    anchors: Anchors,
}

impl Maintenance {
    /// Opens a database for reading, also beside a running server. It creates nothing.
    pub async fn inspect(config: &Config) -> Result<Self> {
        let (master, store) = (data_folder::read_key(&config.data_dir)?, config.existing_store()?);
        store.check_schema().await?;
        Self::over(config, store, master).await
    }

    /// Opens a database for writing, and makes it if need be. A SQLite file must not have a server on it.
    pub async fn open(config: &Config) -> Result<Self> {
        let (master, store) = (data_folder::read_key(&config.data_dir)?, config.store()?);
        migrate_and_log(&store).await?;
        Self::over(config, store, master).await
    }

    async fn over(config: &Config, store: Store, master: MasterKey) -> Result<Self> {
        data_folder::check_key(&config.data_dir, &master, &store).await?;
        let anchors = Anchors::new(&config.data_dir, master.clone());
        takeover::require_done(&config.data_dir, &master, &anchors)?;
        Ok(Self { config: config.clone(), store, master, anchors })
    }

    /// Lets go of the database.
    pub async fn close(self) {
        self.store.close().await;
    }

    /// The id of every company, in order.
    pub async fn company_ids(&self) -> Result<Vec<CompanyId>> {
        Ok(self.store.companies().await?.into_iter().map(|(company, _)| company.into()).collect())
    }

    /// Those, and the companies that the data folder has anchored but the database has lost.
    pub async fn expected_company_ids(&self) -> Result<Vec<CompanyId>> {
        let ids: BTreeSet<_> =
            self.anchors.companies()?.into_iter().chain(self.company_ids().await?).collect();
        Ok(ids.into_iter().collect())
    }

    fn unseal(&self, company: CompanyId, row: Option<HeadRow>) -> Result<(Keys, Head)> {
        let keys = self.master.for_company(company);
        let head = Head::unseal(&row.ok_or(Error::UnknownCompany(company))?, &keys)?;
        Ok((keys, head))
    }
}
