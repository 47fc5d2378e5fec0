//! How far each receiver has come, under a seal, so that the database cannot make one skip a delivery.
//!
//! A cursor that is changed or deleted goes back to the start of the log: deliveries come at least once.

use govledger_model::{CompanyId, Seq};
use govledger_store::{CursorRow, Store, Transaction};

use crate::Result;
use crate::auth::folder_state::StateFile;
use crate::auth::keys::{Keys, MasterKey};

/// The cursors of one named follower of the logs, one for each company.
pub struct Cursors<'a> {
    pub(crate) store: &'a Store,
    pub(crate) master: &'a MasterKey,
    pub(crate) folder: &'a StateFile,
    pub(crate) name: &'a str,
}

impl Cursors<'_> {
    /// The name of a cursor that holds a time, and no sequence, ends so.
    pub const OF_TIME: &'static str = " tokens";

    /// Starts a new follower at the present, in the companies that it wants. Any other keeps its place.
    pub async fn open(&self, is_wanted: impl Fn(CompanyId) -> bool) -> Result<()> {
        if self.folder.read()?.is_some_and(|state| state.cursors.contains(self.name)) {
            return Ok(());
        }
        // The cursor of the nil company, written last, tells other servers that the follower is not new.
        let nil = CompanyId::default();
        let mark = self.store.cursor(nil.0, self.name).await?;
        if !mark.as_ref().is_some_and(|mark| self.is_sealed(nil, mark)) {
            for (company, size) in
                self.store.companies().await?.into_iter().filter(|it| is_wanted(it.0.into()))
            {
                let stored = self.store.cursor(company, self.name).await?;
                // govledger 0.1.0 sealed no cursor, so its places are taken as they stand, once.
                let seq = stored.map_or(if mark.is_some() { 0 } else { size }, |stored| stored.seq.min(size));
                self.store.set_cursor(company, self.name, self.sealed(company.into(), seq)).await?;
            }
            self.store.set_cursor(nil.0, self.name, self.sealed(nil, 0)).await?;
        }
        self.folder.change(|state| _ = state.cursors.insert(self.name.to_owned()))
    }

    /// The last sequence that the follower has dealt with.
    pub async fn get(&self, company: CompanyId) -> Result<Seq> {
        match self.store.cursor(company.0, self.name).await? {
            None => Ok(0),
            Some(stored) if self.is_sealed(company, &stored) => Ok(stored.seq),
            Some(_) => {
                tracing::error!(%company, "the cursor of `{}` was changed, so it starts over", self.name);
                self.reset(company).await.map(|()| 0)
            }
        }
    }

    /// The same for an onlooker, who leaves a changed cursor for the follower to mend.
    pub async fn peek(&self, company: CompanyId) -> Result<Seq> {
        let stored = self.store.cursor(company.0, self.name).await?;
        Ok(stored.filter(|stored| self.is_sealed(company, stored)).map_or(0, |stored| stored.seq))
    }

    /// Moves a cursor forward. One that another server has moved further stays where it is.
    pub async fn advance(&self, company: CompanyId, seq: Seq) -> Result<()> {
        Ok(self.store.advance_cursor(company.0, self.name, self.sealed(company, seq)).await?)
    }

    /// Moves a cursor back to the start.
    pub async fn reset(&self, company: CompanyId) -> Result<()> {
        Ok(self.store.set_cursor(company.0, self.name, self.sealed(company, 0)).await?)
    }

    fn seal(&self, company: CompanyId, seq: Seq) -> blake3::Hash {
        seal_of(self.name, seq, &self.master.for_company(company))
    }

    fn sealed(&self, company: CompanyId, seq: Seq) -> CursorRow {
        CursorRow { seq, seal: self.seal(company, seq).as_bytes().to_vec() }
    }

    fn is_sealed(&self, company: CompanyId, stored: &CursorRow) -> bool {
        self.seal(company, stored.seq) == *stored.seal
    }
}

/// Puts a company's cursors that the old key has sealed under the new one. One beyond the log would silence its
/// receiver, so it starts over.
pub(crate) async fn reseal(transaction: &Transaction, old: &Keys, new: &Keys) -> Result<()> {
    let size = transaction.head(old.company.0).await?.map_or(0, |head| head.size);
    let reseal = |name: &str, row: &CursorRow| {
        let is_within = row.seq <= size || name.ends_with(Cursors::OF_TIME);
        (is_within && seal_of(name, row.seq, old) == *row.seal)
            .then(|| seal_of(name, row.seq, new).as_bytes().to_vec())
    };
    Ok(transaction.reseal_cursors(old.company.0, reseal).await?)
}

fn seal_of(name: &str, seq: Seq, keys: &Keys) -> blake3::Hash {
    keys.seal("cursor", &[name.as_bytes(), &seq.to_be_bytes()])
}
