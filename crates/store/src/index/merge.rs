//! The work that commits put off: sorting the tail into a run, and merging runs, in steps of a bounded size.

use govledger_model::Event;
use uuid::Uuid;

use super::encoding::pages;
use super::scan::{Run, Slice};
use super::{Entry, SORTED_THROUGH};
use crate::log_table::{LAST_SEQ, LogTable};
use crate::value::Columns;
use crate::{EventIndex, Insert, Kind, Parts, Query, Reader, Result, Rows, Transaction, Value};

/// The tail is usually sorted once it has so many events.
pub const TAIL_EVENTS: u64 = 2_048;
/// So many runs of one level are merged into one of the next.
const FAN_IN: usize = 8;
/// A step keeps SQLite's one writer for a millisecond or two.
const MERGED_PAGES_PER_RUN: u64 = 8;
const SORTED_TAIL_BYTES: usize = 256 << 10;

/// Where a company's index stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MergeStep {
    /// The tail holds only later events than this.
    pub sorted_through: u64,
    /// Whether another step has work to do.
    pub is_due: bool,
}

/// Some runs, and the run that they go into.
struct Merge {
    sources: Vec<u64>,
    /// Absent if the merge has not begun.
    target: Option<u64>,
    level: u64,
}

/// The lowest merge that is under way or can begin. Lower ones are shorter, and keep the runs fewest.
fn next_merge(runs: &[Run]) -> Option<Merge> {
    let numbers =
        |keep: &dyn Fn(&Run) -> bool| Vec::from_iter(runs.iter().filter(|it| keep(it)).map(|it| it.number));
    let is_whole = |run: &Run| run.target.is_none() && !runs.iter().any(|it| it.target == Some(run.number));
    let merges = runs.iter().filter_map(|&Run { level, target, .. }| {
        let sources = match target {
            Some(_) => numbers(&|it| it.target == target),
            None => numbers(&|it| it.level == level && is_whole(it)).get(..FAN_IN)?.to_vec(),
        };
        Some(Merge { sources, target, level: level + 1 })
    });
    merges.min_by_key(|merge| (merge.level, merge.target.is_none()))
}

fn next_number(runs: &[Run]) -> u64 {
    runs.last().map_or(1, |run| run.number + 1)
}

/// The watermark and the tail's last sequence.
fn tail_ends(tail: LogTable) -> String {
    let (rows, newest_first) = (tail.within(SORTED_THROUGH, &LAST_SEQ.to_string()), tail.order_by(true));
    format!("{SORTED_THROUGH}, (SELECT {} FROM index_tail WHERE {rows}{newest_first} LIMIT 1)", tail.seq())
}

impl Reader {
    /// Where the index stands, if its tail is to be sorted once it has so many events.
    pub async fn next_merge_step(&self, company: Uuid, tail_events: u64) -> Result<MergeStep> {
        let (sorted_through, last_seq) = self.tail_ends(company).await?;
        let is_due = last_seq >= sorted_through.saturating_add(tail_events.max(1))
            || next_merge(&self.runs(company).await?).is_some();
        Ok(MergeStep { sorted_through, is_due })
    }

    async fn tail_ends(&self, company: Uuid) -> Result<(u64, u64)> {
        let query =
            Query::new(format!("SELECT {}", tail_ends(LogTable::index_tail(self.dialect)))).bind(company);
        let read = |row: &mut Columns| Ok((row.count()?, row.count().unwrap_or_default()));
        Ok(self.one(query, read).await?.unwrap_or_default())
    }
}

impl Transaction {
    /// Takes one step. Any server may, at any time. Returns whether there was one to take.
    pub async fn merge_index(&self, company: Uuid, tail_events: u64) -> Result<bool> {
        self.lock_index(company).await?;
        let ((sorted_through, last_seq), runs) = (self.tail_ends(company).await?, self.runs(company).await?);
        if last_seq >= sorted_through.saturating_add(tail_events.max(1)) {
            self.sort_tail(company, sorted_through, next_number(&runs)).await?;
        } else if let Some(merge) = next_merge(&runs) {
            self.merge_slice(company, &runs, merge).await?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Takes all steps that are due, for a transaction that writes a whole log.
    pub async fn merge_index_fully(&self, company: Uuid) -> Result<()> {
        while self.merge_index(company, TAIL_EVENTS).await? {}
        Ok(())
    }

    /// Deletes a company's index.
    pub async fn clear_index(&self, company: Uuid) -> Result<()> {
        self.lock_index(company).await?;
        self.change(LogTable::index_tail(self.dialect).all("DELETE FROM index_tail", company)).await?;
        for table in ["index_pages", "index_runs"] {
            self.change(Query::new(format!("DELETE FROM {table} WHERE company_id = $1")).bind(company))
                .await?;
        }
        self.set_watermark(company, 0).await
    }

    /// Readies the index for a log that goes on after `size` events. If it was cut short by hand, and not restored as a
    /// whole, the index still tells of the lost events, and is made anew.
    pub(crate) async fn rewind_index(&self, company: Uuid, size: u64) -> Result<()> {
        let (sorted_through, last_seq) = self.tail_ends(company).await?;
        if sorted_through.max(last_seq) <= size {
            return Ok(());
        }
        self.clear_index(company).await?;
        let mut after = 0;
        while let lines = self.chunk(company, after, size, Parts::Body).await?
            && let Some(last) = lines.last()
        {
            let mut rows = Rows::new(company);
            for line in &lines {
                Event::parse(&line.body)
                    .iter()
                    .for_each(|event| rows.add_index(line.seq, &EventIndex::of(event)));
            }
            self.insert_rows(&rows).await?;
            self.merge_index_fully(company).await?;
            after = last.seq;
        }
        Ok(())
    }

    async fn lock_index(&self, company: Uuid) -> Result<()> {
        let sql = "INSERT INTO index_marks VALUES ($1, 0) \
                   ON CONFLICT (company_id) DO UPDATE SET sorted_through = 0 WHERE FALSE";
        self.change(Query::new(sql).bind(company)).await.map(drop)
    }

    async fn set_watermark(&self, company: Uuid, seq: u64) -> Result<()> {
        let sql = "UPDATE index_marks SET sorted_through = $2 WHERE company_id = $1";
        self.change(Query::new(sql).bind(company).bind(seq)).await.map(drop)
    }

    async fn sort_tail(&self, company: Uuid, sorted_through: u64, run: u64) -> Result<()> {
        let rows = self.tail(company, SORTED_TAIL_BYTES).await?;
        let through = rows.last().map_or(sorted_through, |(last_seq, _)| *last_seq);
        let mut entries = Vec::from_iter(rows.into_iter().flat_map(|(_, entries)| entries));
        entries.sort_unstable();
        self.add_run(company, run, 0).await?;
        self.put_pages(company, [(run, &entries[..])]).await?;
        let tail = LogTable::index_tail(self.dialect);
        self.change(tail.range("DELETE FROM index_tail", company, sorted_through, through)).await?;
        self.set_watermark(company, through).await
    }

    /// Moves the lowest entries of the sources to the end of the target.
    async fn merge_slice(&self, company: Uuid, runs: &[Run], merge: Merge) -> Result<()> {
        let of_sources = |sql: &'static str| Query::new(sql).bind(company);
        let among_sources = |query: Query| query.and_among(self.dialect, "run", &merge.sources[..]);
        let target = merge.target.unwrap_or(next_number(runs));
        if merge.target.is_none() {
            self.add_run(company, target, merge.level).await?;
            let mark = of_sources("UPDATE index_runs SET target = $2 WHERE company_id = $1").bind(target);
            self.change(among_sources(mark)).await?;
        }
        let after =
            runs.iter().find(|run| run.number == target).and_then(|run| run.last_entry).unwrap_or_default();
        let Slice { pages, end } = self.slice(company, &merge.sources, after, MERGED_PAGES_PER_RUN).await?;
        let (mut moved, mut kept) = (Vec::new(), Vec::new());
        for page in &pages {
            let (lower, higher) = page.entries.split_at(page.entries.partition_point(|entry| *entry <= end));
            moved.extend_from_slice(lower);
            kept.extend((!lower.is_empty()).then_some((page.run, higher)));
        }
        // This sort only merges lists that are sorted already.
        moved.sort();
        moved.dedup();
        let delete = of_sources("DELETE FROM index_pages WHERE company_id = $1");
        self.change(among_sources(delete.and("last_entry >", after.key()).and("last_entry <=", end.key())))
            .await?;
        self.put_pages(company, kept.into_iter().chain([(target, &moved[..])])).await?;
        if end == Entry::LAST {
            self.change(among_sources(of_sources("DELETE FROM index_runs WHERE company_id = $1"))).await?;
        }
        Ok(())
    }

    async fn add_run(&self, company: Uuid, run: u64, level: u64) -> Result<()> {
        let sql = "INSERT INTO index_runs (company_id, run, level) VALUES ($1, $2, $3)";
        self.change(Query::new(sql).bind(company).bind(run).bind(level)).await.map(drop)
    }

    /// Stores sorted entries of some runs. A page that ends as a stored one does takes its place.
    async fn put_pages(&self, company: Uuid, runs: impl IntoIterator<Item = (u64, &[Entry])>) -> Result<()> {
        let mut values: Vec<Value> = Vec::new();
        for (run, entries) in runs {
            for (last, page) in pages(entries) {
                values.extend([company.into(), run.into(), last.key().into(), page.into()]);
            }
        }
        self.insert(Insert {
            into: "index_pages (company_id, run, last_entry, entries)".into(),
            kinds: vec![Kind::Id, Kind::Integer, Kind::Bytes, Kind::Bytes].into(),
            on_conflict: "ON CONFLICT (company_id, run, last_entry) DO UPDATE SET entries = excluded.entries"
                .into(),
            values,
        })
        .await
    }
}
