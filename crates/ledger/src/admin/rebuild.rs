//! Makes everything that derives from a log again.

use std::time::Duration;

use govledger_audit::Progress;
use govledger_model::{CompanyId, Seq};
use govledger_store::{Access, Parts, Reader, Transaction};
use tokio_util::sync::CancellationToken;

use super::{Derivation, Maintenance};
use crate::auth::keys::Keys;
use crate::integrity::chain::Chain;
use crate::integrity::head::Head;
use crate::integrity::stored_events::StoredEvents;
use crate::{Error, Result};

const ATTEMPTS: u32 = 3;
/// Long enough for the command that it gave way to.
const PAUSE: Duration = Duration::from_secs(2);
const WATCH_PERIOD: Duration = Duration::from_millis(250);

impl Maintenance {
    /// Makes a company's views, index and Merkle hashes again from its log, drops its snapshot, and returns the number
    /// of events. It is one transaction: killed half-way, or on a log that does not verify, it changes nothing.
    ///
    /// The company takes no command meanwhile, so it gives way to a flag or a revocation, and begins again.
    pub async fn rebuild(
        &self,
        company: CompanyId,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Seq> {
        for _ in 0..ATTEMPTS {
            if let Some(size) = self.try_rebuild(company, &mut progress).await? {
                return Ok(size);
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err(Error::GaveWay(company))
    }

    /// `None` if it gave way.
    async fn try_rebuild(
        &self,
        company: CompanyId,
        progress: &mut (impl FnMut(Progress) + Send),
    ) -> Result<Option<Seq>> {
        let transaction = self.store.begin(Access::Maintain).await?;
        let backend = transaction.end_if_frozen().await?;
        let asked = transaction.latest_ask_for_head(company.0).await?;
        let (keys, head) = self.unseal(company, transaction.lock_head(company.0).await?)?;
        let finished = CancellationToken::new();
        let alive = tokio::spawn(stay_alive(transaction.clone(), finished.clone()));
        let finished = finished.drop_guard();
        let is_asked_again =
            async || Ok::<_, Error>(self.store.latest_ask_for_head(company.0).await? != asked);
        let watch = async {
            while !is_asked_again().await? {
                tokio::time::sleep(WATCH_PERIOD).await;
            }
            // To hang up would not end a long statement, nor free its locks.
            Ok(self.store.end_backend(backend).await?)
        };
        tokio::select! {
            biased;
            ended = watch => return ended.map(|()| None),
            derived = derive(&transaction, &keys, &head, progress) => match derived {
                Err(Error::Store(_)) if is_asked_again().await? => return Ok(None),
                derived => drop(derived?),
            },
        }
        drop(finished);
        alive.await??;
        transaction.commit().await?;
        Ok(Some(head.size))
    }
}

/// Tells the database that this process is not frozen, however long the replay of one command takes.
async fn stay_alive(transaction: Reader, finished: CancellationToken) -> Result<()> {
    while finished.run_until_cancelled(tokio::time::sleep(WATCH_PERIOD)).await.is_some() {
        transaction.key_fingerprint().await?;
    }
    Ok(())
}

/// Writes all that derives from the log under these keys, and returns its chain if that has the root of the head.
pub(super) async fn derive(
    transaction: &Transaction,
    keys: &Keys,
    head: &Head,
    progress: &mut (impl FnMut(Progress) + Send),
) -> Result<Chain> {
    let company = keys.company;
    transaction.clear_views(company.0).await?;
    transaction.restore_view_of_calls().await?;
    transaction.clear_index(company.0).await?;
    transaction.clear_nodes(company.0).await?;
    transaction.clear_snapshot(company.0).await?;
    let mut derivation = Derivation::new(keys, transaction);
    let mut events = StoredEvents::new(transaction, company, (0, head.size), Parts::All);
    while let Some(chunk) = events.next().await? {
        chunk.into_iter().try_for_each(|event| derivation.push_stored(event?))?;
        derivation.write().await?;
        progress(Progress { done_count: derivation.size(), total_count: head.size });
    }
    derivation.finish(head.root)
}
