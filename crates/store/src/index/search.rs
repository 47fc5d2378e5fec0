//! Finds the sequences that have several terms, by reading a window of each and intersecting those.

use std::ops::Range;

use uuid::Uuid;

use super::encoding::{page_entries, tail_entries, term_bytes};
use super::{Entry, Term, select_tail};
use crate::log_table::{LAST_SEQ, LogTable};
use crate::value::Columns;
use crate::{Query, Reader, Result};

/// So few candidates are sooner checked one by one than against another term.
const FEW: usize = 32;
const STATUS_WINDOW_ROWS: usize = 512;

/// One condition on an event.
pub(crate) enum Source<'a> {
    /// It has at least one of these terms.
    AnyOf(Vec<Term<'a>>),
    /// It authorized a call that now has this status. That changes, so the view has an index of its own for it.
    ActionStatus(&'a str),
}

impl<'a> From<Term<'a>> for Source<'a> {
    fn from(term: Term<'a>) -> Self {
        Self::AnyOf(vec![term])
    }
}

/// Every sequence of a range that meets one condition, ascending.
struct Window {
    range: Range<u64>,
    sequences: Vec<u64>,
}

impl Window {
    fn tidy(mut self) -> Self {
        self.sequences.retain(|seq| self.range.contains(seq));
        self.sequences.sort_unstable();
        self.sequences.dedup();
        self
    }

    fn rules_out(&self, seq: u64) -> bool {
        self.range.contains(&seq) && self.sequences.binary_search(&seq).is_err()
    }
}

/// A search through a range of sequences, from one of its ends.
pub(crate) struct Search<'a> {
    reader: &'a Reader,
    company: Uuid,
    /// At least one, the rarest first.
    sources: &'a [Source<'a>],
    /// What is left to search.
    range: Range<u64>,
    descending: bool,
}

impl<'a> Search<'a> {
    /// Through `after < seq <= through`.
    pub(crate) fn new(
        reader: &'a Reader,
        company: Uuid,
        sources: &'a [Source<'a>],
        (after, through): (u64, u64),
        descending: bool,
    ) -> Self {
        Self {
            reader,
            company,
            sources,
            range: after.min(LAST_SEQ) + 1..through.min(LAST_SEQ) + 1,
            descending,
        }
    }

    /// The next candidates, in the order of the search. They may be none although more follow.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<u64>>> {
        if self.range.is_empty() {
            return Ok(None);
        }
        let mut windows = Vec::new();
        for source in self.sources {
            let window = self.window(source).await?.tidy();
            let is_enough = window.range == self.range && window.sequences.len() <= FEW;
            windows.push(window);
            if is_enough {
                break;
            }
        }
        let Some(widest) = windows.iter().max_by_key(|it| it.range.end - it.range.start) else {
            return Ok(None);
        };
        let mut found = widest.sequences.clone();
        found.retain(|seq| !windows.iter().any(|window| window.rules_out(*seq)));
        if self.descending {
            found.reverse();
            self.range.end = widest.range.start;
        } else {
            self.range.start = widest.range.end;
        }
        Ok(Some(found))
    }

    async fn window(&self, source: &Source<'_>) -> Result<Window> {
        let mut window = Window { range: self.range.clone(), sequences: Vec::new() };
        match source {
            Source::AnyOf(terms) => {
                for term in terms {
                    self.read_term(term.hash(), &mut window).await?;
                }
            }
            Source::ActionStatus(status) => self.read_status(status, &mut window).await?,
        }
        Ok(window)
    }

    /// Ends a window at this sequence, beyond which it may lack some. It always keeps the first of its range.
    fn cut(&self, window: &mut Window, seq: u64) {
        match self.descending {
            _ if !window.range.contains(&seq) => {}
            true => window.range.start = seq,
            false => window.range.end = seq + 1,
        }
    }

    /// Reads the page of each run that holds the place where the search stands, and the tail.
    async fn read_term(&self, term: u64, window: &mut Window) -> Result<()> {
        let place = Entry { term, seq: if self.descending { self.range.end - 1 } else { self.range.start } };
        let page = |test: &str, order: &str| {
            format!(
                "SELECT CAST(NULL AS BIGINT), (SELECT entries FROM index_pages WHERE company_id = $1 \
                 AND run = index_runs.run AND last_entry {test} $2 ORDER BY last_entry {order} LIMIT 1) \
                 FROM index_runs WHERE company_id = $1 UNION ALL "
            )
        };
        let sql = format!(
            "{}{}{} AND {} > 0",
            page(">=", "ASC"),
            if self.descending { page("<", "DESC") } else { String::new() },
            select_tail(LogTable::index_tail(self.reader.dialect)),
            self.reader.dialect.either("instr(terms, $3)", "position($3 IN terms)"),
        );
        let query = Query::new(sql).bind(self.company).bind(place.key()).bind(term_bytes(term).to_vec());
        let read = |row: &mut Columns| Ok((row.optional_integer(), row.bytes()));
        for (last_seq, bytes) in self.reader.all(query, read).await? {
            let entries = match last_seq {
                Some(last_seq) => Vec::from_iter(tail_entries(last_seq.unsigned_abs(), &bytes)),
                None => Vec::from_iter(page_entries(&bytes)),
            };
            // If the term reaches a page's far edge, it may go on in a page that was not read.
            let edge = match self.descending {
                true => entries.first().filter(|_| entries.last() < Some(&place)),
                false => entries.last(),
            };
            if let Some(edge) = edge.filter(|edge| last_seq.is_none() && edge.term == term) {
                self.cut(window, edge.seq);
            }
            window.sequences.extend(entries.iter().filter(|entry| entry.term == term).map(|entry| entry.seq));
        }
        Ok(())
    }

    async fn read_status(&self, status: &str, window: &mut Window) -> Result<()> {
        let range = (self.range.start - 1, self.range.end - 1);
        window.sequences = self
            .reader
            .calls_with_status(self.company, status, range, self.descending, STATUS_WINDOW_ROWS)
            .await?;
        if let Some(&last) = window.sequences.get(STATUS_WINDOW_ROWS - 1) {
            self.cut(window, last);
        }
        Ok(())
    }
}
