//! Brings an export into a database that lacks its company.

use std::path::Path;

use govledger_audit::{Options, Progress, Report, Verdict, audit_folder, read_entries};
use govledger_log::{Origin, VerifierKey};
use govledger_model::CompanyId;
use govledger_store::Access;

use super::{Derivation, Maintenance};
use crate::auth::data_folder;
use crate::{Error, Result};

const WRITTEN_AT_ONCE_BYTES: usize = 2 << 20;

impl Maintenance {
    /// Audits an export against `key`, and stores it if that verifies it. Returns the audit's report.
    ///
    /// It is one transaction, so the company is there wholly or not at all. The export must have its texts,
    /// and have been made under this master key, from which its tokens' digests and its seals derive.
    /// Its checkpoint becomes the anchor, if the data folder has none.
    pub async fn import(
        &self,
        export: &Path,
        key: &VerifierKey,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Report> {
        let (path, options) = (export.to_owned(), Options::trusting(key.clone()));
        let report = tokio::task::spawn_blocking(move || audit_folder(&path, &options, drop)).await?;
        let (Verdict::Verified, Some(checkpoint)) = (report.verdict, &report.checkpoint) else {
            return Ok(report);
        };
        let origin: Origin = checkpoint.origin.parse()?;
        let company: CompanyId = origin.company.parse().map_err(|error| Error::file(export, error))?;
        let keys = self.master.for_company(company);
        // The audit has followed the handovers, and only the last key need be of this master key.
        let resumed = report.resumes.iter().map(|it| (it.sequence, &it.verifier_key));
        let latest = resumed.chain(report.rotations.iter().map(|it| (it.sequence, &it.verifier_key))).max();
        let latest = latest.map_or_else(|| Ok(key.clone()), |(_, latest)| latest.parse::<VerifierKey>())?;
        if *keys.signer(&origin)?.verifier_key() != latest {
            return Err(data_folder::foreign_key(&self.config.data_dir, "the export"));
        }
        self.store.claim_key_fingerprint(&self.master.fingerprint()).await?;
        data_folder::check_key(&self.config.data_dir, &self.master, &self.store).await?;
        // An export has no cursors, so in a new database each webhook starts at the present.
        if self.anchors.follow(&self.store).await? {
            self.anchors.state.change(|state| state.cursors.clear())?;
        }

        let transaction = self.store.begin(Access::Maintain).await?;
        if transaction.head(company.0).await?.is_some() {
            return Err(Error::CompanyExists(company));
        }
        // The files are read a second time, so only the audited root can show that they are still the same.
        let (mut derivation, mut unwritten_bytes) = (Derivation::new(&keys, &transaction), 0);
        for entry in read_entries(export).map_err(|finding| Error::file(export, finding))? {
            let (body, text) = entry.map_err(|finding| Error::file(export, finding))?;
            unwritten_bytes += body.len() + text.as_ref().map_or(0, Vec::len);
            derivation.push_new(&body, text)?;
            if unwritten_bytes >= WRITTEN_AT_ONCE_BYTES || derivation.size() == checkpoint.size {
                derivation.write().await?;
                unwritten_bytes = 0;
                progress(Progress { done_count: derivation.size(), total_count: checkpoint.size });
            }
        }
        let tip = derivation.finish(checkpoint.root)?.seal(origin, &keys);
        if !transaction.create_head(company.0, tip.row).await? {
            return Err(Error::CompanyExists(company));
        }
        transaction.commit().await?;
        match self.anchors.replace(&keys, None, (&tip.head).into()).await {
            // An unreadable anchor stays, so that the server reports it.
            Ok(()) | Err(Error::Damaged(_)) => self.anchors.write().await?,
            Err(error) => return Err(error),
        }
        Ok(report)
    }
}
