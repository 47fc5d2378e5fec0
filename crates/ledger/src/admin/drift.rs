//! Drift: any difference between a replay of the log and what is live.
//!
//! The replay goes into a scratch database, by the code that writes the real one, and the two are then read
//! side by side. Memory therefore does not grow with the log.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use govledger_audit::Progress;
use govledger_model::view::{TABLES, Table};
use govledger_model::{CompanyId, Seq, StateDigest};
use govledger_store::{Access, EventIndex, Line, Reader, Store, Value, view_columns};
use serde::Serialize;

use super::{Derivation, Maintenance};
use crate::integrity::chain::Chain;
use crate::integrity::replay::Step;
use crate::integrity::{loading, snapshot};
use crate::{Damage, Error, Result, files};

/// So many differences are listed. All are counted.
const LISTED: usize = 1_000;
const SHOWN_CHARS: usize = 200;
/// The field of a difference that concerns a whole row.
const WHOLE_ROW: &str = "*";

/// What a search for drift found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Drift {
    /// The event as of which everything was compared.
    pub sequence: Seq,
    /// The digest of the replayed state at that event, in hex.
    pub state_digest: String,
    /// Whether the data folder lacks the anchor that would show events to be missing after that one.
    pub unanchored: bool,
    /// How many differences there are.
    pub difference_count: u64,
    /// The first thousand of them.
    pub differences: Vec<Difference>,
}

/// One value that is not what the log says. The values come from the database: escape them for display.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The table, or `server` for a running server's state.
    pub table: String,
    /// The row's key.
    pub row: String,
    /// The column, or `*` for a row that is missing or should not be there.
    pub field: String,
    /// What the replay gives.
    pub expected: String,
    /// What is there.
    pub found: String,
}

impl Drift {
    fn compare<T: PartialEq + ToString>(
        &mut self,
        table: &str,
        row: impl ToString,
        field: &str,
        expected: T,
        found: T,
    ) {
        if expected == found {
            return;
        }
        self.difference_count += 1;
        if self.differences.len() < LISTED {
            let shown = |value: T| value.to_string().chars().take(SHOWN_CHARS).collect();
            let (table, row, field) = (table.to_owned(), row.to_string(), field.to_owned());
            self.differences.push(Difference {
                table,
                row,
                field,
                expected: shown(expected),
                found: shown(found),
            });
        }
    }

    fn compare_columns(&mut self, step: Step, line: Line) {
        for ((name, expected), found) in
            EventIndex::COLUMNS.into_iter().zip(step.index.values()).zip(line.index)
        {
            self.compare("events", line.seq, name, expected, found);
        }
    }

    async fn compare_snapshot(&mut self, replayed: &Chain, stored: &Chain) -> Result<()> {
        let (expected, found) =
            (snapshot::digest(replayed.state.clone()).await?, snapshot::digest(stored.state.clone()).await?);
        self.compare("snapshots", stored.size(), "body", expected.digest, found.digest);
        self.compare(
            "snapshots",
            stored.size(),
            "body",
            replayed.hashes.frontier.root(),
            stored.hashes.frontier.root(),
        );
        Ok(())
    }

    async fn compare_nodes(&mut self, company: CompanyId, replayed: &Reader, live: &Reader) -> Result<()> {
        let read = async |reader: &Reader| -> Result<BTreeMap<_, _>> {
            let nodes = reader.all_nodes(company.0).await?.into_iter();
            Ok(nodes.map(|node| ((node.level, node.position), Value::Bytes(node.hash))).collect())
        };
        let (mut expected, mut found) = (read(replayed).await?, read(live).await?);
        for key @ (level, position) in expected.keys().chain(found.keys()).copied().collect::<BTreeSet<_>>() {
            let (expected, found) =
                (expected.remove(&key).unwrap_or_default(), found.remove(&key).unwrap_or_default());
            self.compare("merkle_nodes", format_args!("{level}/{position}"), "hash", expected, found);
        }
        Ok(())
    }

    async fn compare_view(&mut self, mut replayed: Scan<'_>, mut live: Scan<'_>) -> Result<()> {
        let (table, columns) = (live.table.name, view_columns(live.table));
        loop {
            let order = match (replayed.peek().await?, live.peek().await?) {
                (None, None) => return Ok(()),
                (Some(expected), Some(found)) => expected.cmp(&found),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            match (replayed.rows.pop_front_if(|_| order.is_le()), live.rows.pop_front_if(|_| order.is_ge())) {
                (Some((id, expected)), Some((_, found))) => {
                    for (((name, _), expected), found) in columns.iter().zip(expected).zip(found) {
                        self.compare(table, &id, name, expected, found);
                    }
                }
                (Some((id, _)), None) => self.compare(table, id, WHOLE_ROW, "a row", "no row"),
                (None, Some((id, _))) => self.compare(table, id, WHOLE_ROW, "no row", "a row"),
                (None, None) => return Ok(()),
            }
        }
    }
}

/// A view's rows, in order of id.
struct Scan<'a> {
    reader: &'a Reader,
    company: CompanyId,
    table: &'static Table,
    after: Option<Value>,
    rows: VecDeque<(Value, Vec<Value>)>,
    has_ended: bool,
}

impl<'a> Scan<'a> {
    fn new(reader: &'a Reader, company: CompanyId, table: &'static Table) -> Self {
        Self { reader, company, table, after: None, rows: VecDeque::new(), has_ended: false }
    }

    /// The next row's id, as text, which is also how ids sort.
    async fn peek(&mut self) -> Result<Option<String>> {
        if self.rows.is_empty() && !self.has_ended {
            self.rows = self.reader.scan_view(self.company.0, self.table, self.after.take()).await?.into();
            self.after = self.rows.back().map(|(id, _)| id.clone());
            self.has_ended = self.rows.is_empty();
        }
        Ok(self.rows.front().map(|(id, _)| id.to_string()))
    }
}

impl Maintenance {
    /// Compares a company's views, indexed columns, Merkle hashes and snapshot with a replay, as of one moment
    /// and without holding up a server. `server` is a digest that a server gave before this call.
    ///
    /// A log that does not verify, or does not reach its anchor, is an [`Error::Damaged`].
    pub async fn drift(
        &self,
        company: CompanyId,
        server: Option<StateDigest>,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Drift> {
        // The anchor is read first, so that it cannot be ahead of a sound head.
        let (anchor, unanchored) =
            match self.anchors.require(&self.store, &self.master.for_company(company)).await {
                Err(Error::Damaged(Damage::Unanchored)) => (None, true),
                anchor => (anchor?, false),
            };
        let live = self.store.begin(Access::Inspect).await?;
        let row = live.head(company.0).await?;
        if row.is_none() && anchor.is_some() {
            return Err(Damage::RolledBack("the database no longer has it".into()).into());
        }
        let (keys, head) = self.unseal(company, row)?;
        loading::check_nothing_follows(&live, &keys, &head.seal(&keys)).await?;
        let mut unreached = anchor.filter(|anchor| anchor.origin.epoch >= head.origin.epoch);
        // The replayed views hold names and reasons.
        let folder = files::make_temporary_folder()?;
        let scratch = Store::sqlite_scratch(&folder.path().join("replay.db"));
        scratch.migrate().await?;
        let replayed = scratch.begin(Access::Maintain).await?;

        let mut drift = Drift { sequence: head.size, unanchored, ..Drift::default() };
        let stored = live.snapshot(company.0).await?.filter(snapshot::is_of_this_version);
        let snapshot = stored
            .as_ref()
            .and_then(|row| snapshot::unseal(row, &keys))
            .filter(|chain| chain.size() <= head.size);
        if let (Some(row), None) = (stored, &snapshot) {
            drift.compare("snapshots", row.size, "seal", "a seal over a part of this log", "another");
        }
        let (mut derivation, mut lacking_text) = (Derivation::new(&keys, &replayed), Vec::new());
        while derivation.size() < head.size {
            for line in derivation.next_lines(&live, head.size).await? {
                let step = derivation.push_stored(&line)?;
                lacking_text.extend(step.text.filter(|_| line.text.is_none()).map(|_| line.seq));
                drift.compare_columns(step, line);
                let tree = &derivation.chain().hashes.frontier;
                unreached.take_if(|anchor| anchor.size == tree.size() && anchor.root == tree.root());
                if let Some(snapshot) =
                    snapshot.as_ref().filter(|snapshot| snapshot.size() == derivation.size())
                {
                    drift.compare_snapshot(derivation.chain(), snapshot).await?;
                }
                if let Some(server) = server.as_ref().filter(|server| server.sequence == derivation.size()) {
                    let expected = snapshot::digest(derivation.chain().state.clone()).await?;
                    drift.compare("server", server.sequence, "state_digest", expected.digest, server.digest);
                }
            }
            derivation.write().await?;
            progress(Progress { done_count: derivation.size(), total_count: head.size });
        }
        let state = derivation.finish(head.root)?.state;
        if let Some(anchor) = unreached {
            return Err(anchor.missed_by(&head).into());
        }

        if let Some(server) = server {
            drift.compare(
                "server",
                server.sequence,
                "sequence",
                server.sequence.min(head.size),
                server.sequence,
            );
        }
        for seq in lacking_text.iter().filter(|seq| !state.is_erased(**seq)) {
            drift.compare("events", seq, "text", "its text record", "NULL");
        }
        let revived: Vec<_> = state.erased().filter(|seq| lacking_text.binary_search(seq).is_err()).collect();
        let report = |line: Line| drift.compare("events", line.seq, "text", "NULL", "erased text");
        live.visit(company.0, &revived, govledger_store::Parts::Text, report).await?;
        drift.compare_nodes(company, &replayed, &live).await?;
        for table in TABLES {
            drift
                .compare_view(Scan::new(&replayed, company, table), Scan::new(&live, company, table))
                .await?;
        }
        drift.state_digest = snapshot::digest(state).await?.digest.to_string();
        live.commit().await?;
        Ok(drift)
    }
}
