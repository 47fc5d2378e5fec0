//! Keeps a writer at the stored head of its log, whichever server moved that, and publishes it to readers.

use std::sync::Arc;
use std::time::Duration;

use govledger_store::{HeadRow, Reader};
use tokio::time::Instant;

use crate::integrity::anchors::Anchor;
use crate::integrity::chain::Tip;
use crate::integrity::replay::Step;
use crate::integrity::{loading, snapshot};
use crate::read::finished_work::RecentWork;
use crate::read::loaded::LoadedCompany;
use crate::write::batch::QueuedCommand;
use crate::{Damage, Error, Result};

/// A damaged log is looked at again after this, or after ten times as long as the last look took.
const LEAST_RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Follower {
    pub(crate) company: Arc<LoadedCompany>,
    status: LogStatus,
    pub(crate) snapshot: snapshot::Latest,
    /// Whether another server had appended before the last batch, so that to decide with no lock would be in vain.
    pub(crate) has_rival: bool,
}

enum LogStatus {
    Unloaded,
    Sound(Arc<Tip>),
    Damaged { damage: Damage, loss: Option<Loss>, retry_at: Instant },
}

/// A log that verifies but has lost events, or may have, so that root may resume it.
#[derive(Clone)]
pub(crate) struct Loss {
    pub(crate) tip: Arc<Tip>,
    /// Absent if the anchor's file is missing or unreadable.
    pub(crate) anchor: Option<Anchor>,
}

impl Follower {
    pub(crate) fn new(company: Arc<LoadedCompany>) -> Self {
        company.shared.metrics.loaded_companies.inc();
        Self { company, status: LogStatus::Unloaded, snapshot: snapshot::Latest::default(), has_rival: false }
    }

    /// The latest commit that it knows.
    pub(crate) fn tip(&self) -> Result<Arc<Tip>> {
        match &self.status {
            LogStatus::Sound(tip) => Ok(Arc::clone(tip)),
            LogStatus::Damaged { damage, .. } => Err(damage.clone().into()),
            LogStatus::Unloaded => Err(Error::internal("the company is not loaded")),
        }
    }

    /// The loss that this command would end. One that is only possible may be accepted; a known one may not.
    pub(crate) fn loss_ended_by(&self, queued: &QueuedCommand) -> Option<&Loss> {
        let LogStatus::Damaged { loss, damage, .. } = &self.status else { return None };
        loss.as_ref().filter(|_| queued.resumes() || (queued.accepts() && *damage == Damage::Unanchored))
    }

    /// Holds the log to the checkpoints that witnesses have shown. Each becomes the anchor, unless the log is
    /// known to lack a later one. If the log reaches it after all, the anchor moves on to the head again.
    pub(crate) async fn take_witnessed(&mut self) -> Result<()> {
        let shown = std::mem::take(&mut *self.company.unreached_witnessed.lock());
        for witnessed in shown {
            let company = Arc::clone(&self.company);
            self.refresh().await?;
            let is_news = match &self.status {
                LogStatus::Sound(_) => true,
                // An old checkpoint that the events do reach must not anchor them, whatever the stored hashes say.
                LogStatus::Damaged { loss: Some(loss), .. } => {
                    let (store, row) = (&company.shared.store, loss.tip.row.clone());
                    loss.anchor.as_ref().is_none_or(|anchor| anchor.is_before(&witnessed))
                        && !Box::pin(loading::load(store, &company.keys, row, Some(&witnessed)))
                            .await?
                            .reaches_anchor
                }
                LogStatus::Damaged { loss: None, .. } | LogStatus::Unloaded => false,
            };
            if is_news {
                company.shared.anchors.note(company.id(), witnessed);
                // If the reload fails, the old tip must not be served, or anchored, again.
                self.set_status(LogStatus::Unloaded);
                self.reload(&company.shared.store).await?;
                company.shared.anchors.write_of(company.id()).await?;
            }
        }
        Ok(())
    }

    /// Whether readers have been told of its tip.
    pub(crate) fn is_published(&self) -> bool {
        self.company.published.borrow().is_some()
    }

    /// Sends readers to the writer, until it has seen the stored head again.
    pub(crate) fn mark_stale(&self) {
        self.company.published.send_if_modified(|tip| tip.take().is_some());
    }

    /// Reads the stored head, and follows it.
    pub(crate) async fn refresh(&mut self) -> Result<()> {
        if let LogStatus::Damaged { damage, retry_at, .. } = &self.status
            && Instant::now() < *retry_at
        {
            // An anchor that the operator has just given counts at once, above all against `log accept`.
            let anchors = &self.company.shared.anchors;
            if *damage != Damage::Unanchored || matches!(anchors.read(&self.company.keys).await, Ok(None)) {
                return Ok(());
            }
        }
        // Not the company's share of the pool, which its readers may have used up.
        let store = self.company.shared.store.clone();
        let row = store.head(self.company.id().0).await?;
        self.follow(&store, row).await
    }

    /// Goes to this stored head. Damage is no error here: it shows in [`Self::tip`].
    pub(crate) async fn follow(&mut self, reader: &Reader, row: Option<HeadRow>) -> Result<()> {
        match (&self.status, &row) {
            (LogStatus::Sound(tip), Some(row)) if tip.row == *row => {
                self.company.published.send_if_modified(|known| known.replace(Arc::clone(tip)).is_none());
                return Ok(());
            }
            (LogStatus::Sound(tip), Some(row)) => {
                let mut finished = RecentWork::default();
                let note =
                    |step: Step| finished.add(step.records.into_iter().map(|record| (step.seq, record)));
                match loading::catch_up(reader, &self.company.keys, tip, row.clone(), note).await {
                    Ok(tip) => {
                        self.company.recent.lock().append(finished);
                        self.advance(tip.into());
                        return Ok(());
                    }
                    // Only a look at the whole log can tell a forgery from a loss, or from a resumption.
                    Err(Error::Damaged(_)) => self.mark_stale(),
                    Err(error) => return Err(error),
                }
            }
            _ => {}
        }
        self.reload(reader).await
    }

    /// Takes a committed tip as the latest.
    pub(crate) fn advance(&mut self, tip: Arc<Tip>) {
        self.company.shared.anchors.note(self.company.id(), &tip.head);
        self.set_status(LogStatus::Sound(tip));
    }

    /// Verifies the log afresh.
    pub(crate) async fn reload(&mut self, reader: &Reader) -> Result<()> {
        let began = Instant::now();
        let (damage, loss) = match Box::pin(self.load(reader)).await {
            Ok(None) => return Ok(()),
            Ok(Some((damage, loss))) => (damage, Some(loss)),
            Err(Error::Damaged(damage)) => (damage, None),
            Err(error) => return Err(error),
        };
        if !matches!(&self.status, LogStatus::Damaged { damage: known, .. } if *known == damage) {
            tracing::error!(company = %self.company.id(), %damage, "the log does not verify, so nothing is decided");
        }
        let retry_at = Instant::now() + LEAST_RETRY.max(began.elapsed() * 10);
        self.set_status(LogStatus::Damaged { damage, loss, retry_at });
        Ok(())
    }

    /// Loads and publishes the stored log. If that verifies but has lost anchored events, or has no anchor, it
    /// returns the loss.
    async fn load(&mut self, reader: &Reader) -> Result<Option<(Damage, Loss)>> {
        let company = Arc::clone(&self.company);
        // The anchor is read first, so that it cannot be ahead of a sound head.
        let (anchor, unusable) = match company.shared.anchors.require(reader, &company.keys).await {
            Err(Error::Damaged(damage)) => (None, Some(damage)),
            anchor => (anchor?, None),
        };
        let row = reader.head(company.id().0).await?;
        let row = row.ok_or_else(|| Damage::RolledBack("the database no longer has it".into()))?;
        let verified = loading::load(reader, &company.keys, row, anchor.as_ref()).await?;
        let tip = Arc::new(verified.tip);
        self.snapshot = verified.snapshot;
        *company.recent.lock() = RecentWork::after(tip.head.size);
        let passed = anchor.as_ref().filter(|_| !verified.reaches_anchor);
        if let Some(damage) = unusable.or_else(|| passed.map(|anchor| anchor.missed_by(&tip.head))) {
            return Ok(Some((damage, Loss { tip, anchor })));
        }
        if anchor.is_some_and(|anchor| anchor.root == tip.head.root) {
            self.set_status(LogStatus::Sound(tip));
        } else {
            self.advance(tip);
        }
        Ok(None)
    }

    fn set_status(&mut self, status: LogStatus) {
        let weight = |status: &LogStatus| i64::from(matches!(status, LogStatus::Damaged { .. }));
        self.company.shared.metrics.damaged_companies.inc_by(weight(&status) - weight(&self.status));
        match &status {
            LogStatus::Sound(tip) => drop(self.company.published.send_replace(Some(Arc::clone(tip)))),
            LogStatus::Unloaded | LogStatus::Damaged { .. } => self.mark_stale(),
        }
        self.status = status;
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.set_status(LogStatus::Unloaded);
        self.company.shared.metrics.loaded_companies.dec();
    }
}
