//! Reads runs side by side, a slice of their entries at a time: for a merge, and for a check of the whole index.

use uuid::Uuid;

use super::encoding::{page_entries, tail_entries};
use super::{Entry, select_tail};
use crate::log_table::LogTable;
use crate::value::Columns;
use crate::{Access, Error, Query, Reader, Result, Store};

const SCANNED_PAGES_PER_RUN: u64 = 128;

/// A page of a run.
pub(super) struct Page {
    pub(super) run: u64,
    pub(super) entries: Vec<Entry>,
}

/// The pages of some runs that hold all their entries from one place through another.
pub(super) struct Slice {
    pub(super) pages: Vec<Page>,
    /// The last entry that it covers. A run's last page in the slice may hold later ones too.
    pub(super) end: Entry,
}

/// A row of `index_runs`.
pub(super) struct Run {
    pub(super) number: u64,
    /// How many merges its entries have been through.
    pub(super) level: u64,
    pub(super) target: Option<u64>,
    pub(super) last_entry: Option<Entry>,
}

impl Reader {
    /// A company's runs, oldest first.
    pub(super) async fn runs(&self, company: Uuid) -> Result<Vec<Run>> {
        let sql = "SELECT run, level, target, (SELECT last_entry FROM index_pages WHERE company_id = $1 \
                   AND run = index_runs.run ORDER BY last_entry DESC LIMIT 1) \
                   FROM index_runs WHERE company_id = $1 ORDER BY run";
        let read = |row: &mut Columns| {
            let (number, level, target) = (row.count()?, row.count()?, row.count().ok());
            Ok(Run { number, level, target, last_entry: Entry::of_key(&row.bytes()) })
        };
        self.all(Query::new(sql).bind(company), read).await
    }

    /// The slice after an entry, which takes at most so many pages from each run. Read it in a transaction.
    pub(super) async fn slice(&self, company: Uuid, runs: &[u64], after: Entry, pages: u64) -> Result<Slice> {
        if runs.is_empty() {
            return Ok(Slice { pages: Vec::new(), end: Entry::LAST });
        }
        // A branch for each run leaves a planner no join to get wrong.
        let of_each_run = |select: &str| {
            let branch = |place: usize| select.replace("$run", &format!("${}", place + 4));
            let sql = Vec::from_iter((0..runs.len()).map(branch)).join(" UNION ALL ");
            Query::new(sql).bind(company).bind(after.key())
        };
        let with_runs = |query: Query| runs.iter().fold(query, |query, run| query.bind(*run));
        let ends = of_each_run(
            "SELECT (SELECT last_entry FROM index_pages WHERE company_id = $1 AND run = $run AND last_entry > $2 \
             ORDER BY last_entry LIMIT 1 OFFSET $3)",
        );
        let ends = self.all(with_runs(ends.bind(pages - 1)), |row| Ok(row.optional_bytes())).await?;
        let end = match ends.into_iter().flatten().min() {
            Some(key) => Entry::of_key(&key).ok_or(Error::Malformed("a key of the index"))?,
            None => Entry::LAST,
        };
        let pages = of_each_run(
            "SELECT run, last_entry, entries FROM index_pages WHERE company_id = $1 AND run = $run AND last_entry > $2 \
             AND last_entry <= coalesce((SELECT last_entry FROM index_pages WHERE company_id = $1 AND run = $run \
             AND last_entry >= $3 ORDER BY last_entry LIMIT 1), $3)",
        );
        let read = |row: &mut Columns| Ok((row.count()?, row.bytes(), row.bytes()));
        let mut stored = self.all(with_runs(pages.bind(end.key())), read).await?;
        stored.sort_unstable();
        // A lookup goes by the keys. An entry that they do not lead to is as good as missing, and must count as such.
        let mut previous = None;
        let pages = stored.iter().map(|(run, key, page)| {
            let (last, mut entries) = (Entry::of_key(key), Vec::from_iter(page_entries(page)));
            let before =
                previous.replace((run, last)).filter(|(other, _)| *other == run).and_then(|(_, last)| last);
            let has_its_key = last.is_some() && entries.last() == last.as_ref();
            entries.retain(|entry| has_its_key && Some(*entry) > before);
            Page { run: *run, entries }
        });
        Ok(Slice { pages: pages.collect(), end })
    }

    /// The first rows of the tail, as far as they fit: the last sequence of each, and its entries.
    pub(super) async fn tail(&self, company: Uuid, max_bytes: usize) -> Result<Vec<(u64, Vec<Entry>)>> {
        let tail = LogTable::index_tail(self.dialect);
        let query = Query::new(select_tail(tail) + &tail.order_by(false)).bind(company);
        let read = |row: &mut Columns| {
            let last_seq = row.count()?;
            Ok((last_seq, tail_entries(last_seq, &row.bytes()).collect()))
        };
        self.all(Query { max_bytes, ..query }, read).await
    }
}

/// Reads every entry of a company's index once, while commits and merges go on. It holds no transaction for long.
pub struct IndexScan {
    store: Store,
    company: Uuid,
    after: Entry,
}

impl IndexScan {
    /// From the beginning.
    pub fn new(store: &Store, company: Uuid) -> Self {
        Self { store: store.clone(), company, after: Entry::default() }
    }

    /// The next entries, in no order.
    pub async fn next(&mut self) -> Result<Option<Vec<Entry>>> {
        if self.after == Entry::LAST {
            return Ok(None);
        }
        let moment = self.store.begin(Access::Inspect).await?;
        let runs = Vec::from_iter(moment.runs(self.company).await?.iter().map(|run| run.number));
        let Slice { pages, end } =
            moment.slice(self.company, &runs, self.after, SCANNED_PAGES_PER_RUN).await?;
        let tail = moment.tail(self.company, usize::MAX).await?;
        moment.commit().await?;
        let after = std::mem::replace(&mut self.after, end);
        let lists =
            pages.into_iter().map(|page| page.entries).chain(tail.into_iter().map(|(_, entries)| entries));
        Ok(Some(lists.flatten().filter(|entry| after < *entry && *entry <= end).collect()))
    }
}
