//! Drift: any difference between a replay of the log and what is live.
//!
//! One pass replays the log while others read the views and the index, and each side keeps only digests. Rows are
//! looked at only where those differ. No transaction is held for long, so a server's write-ahead log does not grow:
//! instead, the replay catches up with what the server has changed meanwhile.

mod pass;
mod report;
mod rows;
mod views;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::OptionFuture;
use govledger_audit::Progress;
use govledger_model::view::ACTIONS;
use govledger_model::{CompanyId, Digest, Seq, StateDigest};
use govledger_store::{Access, Line, NodeRow, Parts, Value};
use tokio_util::task::AbortOnDropHandle;

use self::pass::Pass;
use self::report::WHOLE_ROW;
pub use self::report::{Difference, Drift};
use super::Maintenance;
use crate::integrity::{loading, snapshot};
use crate::{Damage, Error, Result};

fn beside<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(tokio::spawn(work))
}

impl Drift {
    fn compare_nodes(&mut self, expected: Vec<NodeRow>, found: Vec<NodeRow>) {
        let by_place = |nodes: Vec<NodeRow>| {
            BTreeMap::from_iter(
                nodes.into_iter().map(|node| ((node.level, node.position), Value::Bytes(node.hash))),
            )
        };
        let (mut expected, mut found) = (by_place(expected), by_place(found));
        for key @ (level, position) in expected.keys().chain(found.keys()).copied().collect::<BTreeSet<_>>() {
            let (expected, found) =
                (expected.remove(&key).unwrap_or_default(), found.remove(&key).unwrap_or_default());
            self.compare("merkle_nodes", format_args!("{level}/{position}"), "hash", expected, found);
        }
    }

    fn compare_snapshot(&mut self, size: Seq, expected: Option<Digest>, found: Option<Digest>) {
        match expected.zip(found) {
            Some((expected, found)) => self.compare("snapshots", size, "body", expected, found),
            None => self.compare("snapshots", size, "seal", "a seal over a part of this log", "another"),
        }
    }
}

impl Maintenance {
    /// Compares a company's views, index, Merkle hashes and snapshot with a replay, without holding up a server.
    /// `server` is a digest that a server gave before this call.
    ///
    /// A log that does not verify, or does not reach its anchor, is an [`Error::Damaged`].
    pub async fn drift(
        &self,
        company: CompanyId,
        server: Option<StateDigest>,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Drift> {
        // The anchor is read first, so that it cannot be ahead of a sound head.
        let store = &self.store;
        let (anchor, unanchored) = match self.anchors.require(store, &self.master.for_company(company)).await
        {
            Err(Error::Damaged(Damage::Unanchored)) => (None, true),
            anchor => (anchor?, false),
        };
        let moment = store.begin(Access::Inspect).await?;
        let row = moment.head(company.0).await?;
        if row.is_none() && anchor.is_some() {
            return Err(Damage::RolledBack("the database no longer has it".into()).into());
        }
        let (keys, head) = self.unseal(company, row)?;
        loading::check_nothing_follows(&moment, &keys, &head.seal(&keys)).await?;
        let nodes = moment.all_nodes(company.0).await?;
        let snapshot = moment.snapshot(company.0).await?.filter(snapshot::is_of_this_version);
        moment.commit().await?;

        let mut pass = Pass::new(store, &keys, head.size);
        let anchor = anchor.filter(|anchor| anchor.origin.epoch >= head.origin.epoch);
        let snapshot = snapshot.map(|row| (row.size, beside(snapshot::stored_digest(row, keys.clone()))));
        let (views, index) =
            (beside(pass.views.of_stored(store, company)), beside(pass.index.of_stored(store, company)));
        let (anchored_at, snapshot_at, server_at) = (
            anchor.as_ref().map(|it| it.size),
            snapshot.as_ref().map(|it| it.0),
            server.as_ref().map(|it| it.sequence),
        );
        let stops =
            BTreeSet::from_iter([anchored_at, snapshot_at, server_at, Some(head.size)].into_iter().flatten());
        let (mut anchored_root, mut expected_snapshot, mut digests) = (None, None, Vec::new());
        for &stop in stops.range(..=head.size) {
            pass.read(stop, |done_count| progress(Progress { done_count, total_count: head.size })).await?;
            let chain = pass.chain();
            if anchored_at == Some(stop) {
                anchored_root = Some(chain.hashes.frontier.root());
            }
            if snapshot_at == Some(stop) {
                expected_snapshot = Some(beside(snapshot::expected_digest(chain.clone())));
            }
            if server_at == Some(stop) || stop == head.size {
                digests.push((stop, beside(snapshot::digest(chain.state.clone()))));
            }
        }
        pass.require(&head)?;
        if let Some(anchor) = anchor.filter(|anchor| anchored_root != Some(anchor.root)) {
            return Err(anchor.missed_by(&head).into());
        }
        let mut at = BTreeMap::new();
        for (stop, digest) in digests {
            at.insert(stop, digest.await??.digest);
        }

        let state_digest = at.get(&head.size).map(Digest::to_string).unwrap_or_default();
        let mut drift =
            Drift { sequence: head.size, state_digest, unanchored, ..std::mem::take(&mut pass.drift) };
        if let Some((size, found)) = snapshot {
            let expected = OptionFuture::from(expected_snapshot).await.transpose()?.transpose()?;
            drift.compare_snapshot(size, expected, found.await??);
        }
        if let Some(StateDigest { sequence, digest }) = server {
            match at.get(&sequence) {
                Some(expected) => drift.compare("server", sequence, "state_digest", *expected, digest),
                None => drift.compare("server", sequence, "sequence", head.size, sequence),
            }
        }
        drift.compare_nodes(std::mem::take(&mut pass.nodes), nodes);
        if let Some(seq) = pass.index.clone().first_difference(index.await??, store, company).await? {
            drift.compare(
                "index",
                seq,
                WHOLE_ROW,
                "this event's terms",
                "others, and maybe for later events too",
            );
        }
        if !store.has_own_view_of_calls().await? {
            drift.compare(ACTIONS.name, WHOLE_ROW, "definition", "govledger's", "another");
        }
        let (found, absent_texts) = (views.await??, std::mem::take(&mut pass.absent_texts));
        let revived = Vec::from_iter(pass.chain().state.erased().filter(|seq| !absent_texts.contains(*seq)));
        let report = |line: Line| drift.compare("events", line.seq, "text", "NULL", "erased text");
        store.visit(company.0, &revived, Parts::Text, report).await?;
        let suspects = pass.views.differences(found, &pass.chain().state, &mut drift);
        pass.reach(&pass.head(store).await?).await?;
        for seq in absent_texts.lost(|seq| pass.chain().state.is_erased(seq)) {
            drift.compare("events", seq, "text", "its text record", "NULL");
        }
        rows::compare(suspects, pass, &mut drift).await?;
        Ok(drift)
    }
}
