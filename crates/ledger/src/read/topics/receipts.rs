//! Receipts: events, read from the log and never from a view.

use govledger_describe::Entry;
use govledger_log::{Checkpoint, Hash, Proof, SignedCheckpoint};
use govledger_model::{
    Event, Fact, Page, Paging, PrincipalId, Receipt, ReceiptFilter, ReceiptId, Seq, TaskId, Timestamp,
    limits,
    view::{Cell, RUNS},
};
use govledger_store::{EventFilter, Line, ViewQuery};

use crate::integrity::anchors::Anchor;
use crate::integrity::hash_chain::parse_event;
use crate::integrity::head::Head;
use crate::read::descriptions::OnChangedText;
use crate::read::paging::Window;
use crate::read::{Reading, visible};
use crate::{Result, read::paging::passes};

/// An entry in a list of receipts.
pub enum ReceiptRow {
    /// Its event has the hash that is stored with it.
    Sound(Receipt),
    /// Its event can be read, and does not.
    Altered(Receipt),
    /// The event at this place cannot be read.
    Unreadable(Seq),
}

impl Reading {
    /// A receipt.
    pub async fn receipt(&self, id: ReceiptId) -> Result<Receipt> {
        visible(self.show_receipts(&[self.receipt_line(id).await?]).await?.pop(), |_| true)
    }

    /// The receipts: all for those who see the log, and their own for anyone else.
    pub async fn receipts(&self, paging: &Paging, filter: &ReceiptFilter) -> Result<Page<Receipt>> {
        self.show_page(self.receipt_lines(paging, filter).await?).await
    }

    /// The same for people, to whom one unreadable event must not close the whole list.
    pub async fn receipt_rows(&self, paging: &Paging, filter: &ReceiptFilter) -> Result<Page<ReceiptRow>> {
        let Page { items: lines, next_cursor } = self.receipt_lines(paging, filter).await?;
        let is_readable = |line: &Line| parse_event(line.seq, &line.body).is_ok();
        let readable = Vec::from_iter(lines.iter().filter(|line| is_readable(line)).cloned());
        let page = self.show_page(Page { items: readable, next_cursor }).await?;
        let (mut receipts, mut items, sees_log) =
            (page.items.into_iter().peekable(), Vec::new(), self.sees_log()?);
        for line in &lines {
            match receipts.next_if(|receipt| receipt.sequence == line.seq) {
                Some(receipt) if line.hash == Hash::leaf(&line.body).0 => {
                    items.push(ReceiptRow::Sound(receipt))
                }
                Some(receipt) => items.push(ReceiptRow::Altered(receipt)),
                None => {
                    items.extend((sees_log && !is_readable(line)).then_some(ReceiptRow::Unreadable(line.seq)))
                }
            }
            if page.next_cursor == Some(line.seq.to_string()) {
                break;
            }
        }
        Ok(Page { items, next_cursor: page.next_cursor })
    }

    async fn receipt_lines(&self, paging: &Paging, filter: &ReceiptFilter) -> Result<Page<Line>> {
        let (window, own) = (Window::<Seq>::new(paging)?, self.only_own()?);
        if own.zip(filter.actor_id).is_some_and(|(own, asked)| own != asked) {
            return Ok(Page { items: Vec::new(), next_cursor: None });
        }
        let mut search = EventFilter {
            descending: window.descending,
            action: filter.action,
            decision: filter.decision,
            outcome: filter.outcome,
            family: filter.family,
            actor_id: own.or(filter.actor_id).map(Into::into),
            subject_id: filter.subject_id,
            correlation_id: filter.correlation_id.map(Into::into),
            ..EventFilter::default()
        };
        let mut lines = Vec::new();
        for range in self.ranges(filter, window).await? {
            (search.after, search.through) = range;
            let limit = window.limit + 1 - lines.len();
            lines.extend(match filter.task_id {
                _ if limit == 0 => break,
                Some(task) => self.trail(task, search.clone(), limit).await?,
                None => self.reader().find(self.company_id().0, &search, limit).await?,
            });
        }
        Ok(window.cut(lines.into_iter().map(|line| (line.seq, line)).collect()).into_whole_page())
    }

    async fn show_page(&self, page: Page<Line>) -> Result<Page<Receipt>> {
        let (mut items, own) = (self.show_receipts(&page.items).await?, self.only_own()?);
        let cut_at =
            items.last().filter(|_| items.len() < page.items.len()).map(|last| last.sequence.to_string());
        // A damaged event is found whoever it names.
        items.retain(|receipt| own.is_none() || receipt.actor_id == own);
        Ok(Page { items, next_cursor: cut_at.or(page.next_cursor) })
    }

    /// The first events that a search finds about a task or one of its runs.
    async fn trail(&self, task: TaskId, mut search: EventFilter, limit: usize) -> Result<Vec<Line>> {
        let (company, only) = (self.company_id().0, search.subject_id);
        let mut runs = ViewQuery {
            all_of: vec![("task_id", Cell::Id(task.0))],
            ..ViewQuery::new(&RUNS, limits::PAGE_ITEMS)
        };
        let (mut subjects, mut lines) = (vec![task.0], Vec::new());
        while !subjects.is_empty() {
            for subject in subjects.into_iter().filter(|subject| passes(only, *subject)) {
                search.subject_id = Some(subject);
                lines.extend(self.reader().find(company, &search, limit).await?);
                lines.sort_by_key(|line| if search.descending { Seq::MAX - line.seq } else { line.seq });
                lines.truncate(limit);
            }
            subjects = self.reader().view_rows(company, &runs).await?.iter().map(|row| row.id).collect();
            runs.after = subjects.last().copied();
        }
        Ok(lines)
    }

    /// The `tlog-proof` that a receipt's event is under a cosigned checkpoint, or else under the latest.
    pub async fn proof(&self, id: ReceiptId) -> Result<String> {
        let (line, head) = (self.receipt_line(id).await?, self.current()?.head());
        let checkpoint = match self.cosigned_over(line.seq, head).await? {
            Some(cosigned) => cosigned,
            None => head.checkpoint(&self.company.keys)?,
        };
        let Checkpoint { size, root, .. } = *checkpoint.unverified();
        let then = Head { size, root, ..head.clone() };
        let path = self.tree(&then).prove(std::slice::from_ref(&line)).await?.concat();
        Ok(Proof { entry: line.body, index: line.seq - 1, path, checkpoint }.to_string())
    }

    /// A cosigned checkpoint of this very log that covers the event. A damaged file of them must not cost the proof.
    async fn cosigned_over(&self, seq: Seq, head: &Head) -> Result<Option<SignedCheckpoint>> {
        let kept = self.company.shared.witnessed.read(self.company_id()).await.unwrap_or_default();
        let kept = kept.filter(|it| it.unverified().origin == head.origin.to_string());
        let Some(cosigned) = kept.best_for(seq.wrapping_sub(1)) else { return Ok(None) };
        let Some(anchor) = Anchor::verified(cosigned, &self.company.keys) else { return Ok(None) };
        Ok(anchor.is_reached_by(self.tree(head)).await?.then(|| cosigned.clone()))
    }

    /// The stored event of a receipt. One that is too damaged to say whose it is shows to those who see the log.
    pub(super) async fn receipt_line(&self, id: ReceiptId) -> Result<Line> {
        let (own, company) = (self.only_own()?, self.company_id().0);
        let filter = EventFilter { id: Some(id.1.0), through: self.last_shown(), ..EventFilter::default() };
        visible(self.reader().find(company, &filter, 1).await?.pop(), |line| match Event::parse(&line.body) {
            Ok(event) => event.family() == id.0 && own.is_none_or(|own| event.actor.id == Some(own)),
            Err(_) => own.is_none(),
        })
    }

    /// The caller, if it sees no receipts but its own.
    fn only_own(&self) -> Result<Option<PrincipalId>> {
        Ok(if self.sees_log()? { None } else { self.viewer()?.id() })
    }

    /// The stretches `after < seq <= through` that a page can come from, in its order.
    async fn ranges(&self, filter: &ReceiptFilter, window: Window<Seq>) -> Result<Vec<(Seq, Seq)>> {
        let mut ranges = self.ranges_between(filter.since, filter.until, self.last_shown()).await?;
        for (after, through) in &mut ranges {
            match window.after {
                Some(cursor) if window.descending => *through = cursor.saturating_sub(1).min(*through),
                cursor => *after = cursor.unwrap_or_default().max(*after),
            }
        }
        if window.descending {
            ranges.reverse();
        }
        Ok(ranges)
    }

    /// Where the first `size` events lie from `since` through `until`, each range as `(after, through)`.
    pub(super) async fn ranges_between(
        &self,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        size: Seq,
    ) -> Result<Vec<(Seq, Seq)>> {
        if since.is_none() && until.is_none() {
            return Ok(vec![(0, size)]);
        }
        let (since, before) = (since.map(Timestamp::micros), until.map(|until| until.micros() + 1));
        Ok(self.reader().timeline(self.company_id().0, size).await?.between(since, before).await?)
    }

    /// Fewer than the lines, if their texts are large.
    async fn show_receipts(&self, lines: &[Line]) -> Result<Vec<Receipt>> {
        let own = self.only_own()?;
        // A refused command, or a cascade, can name what its sender was never shown.
        let sees_earlier = |entry: &Entry, origin: &Entry| {
            own.is_none_or(|own| origin.event.actor.id == Some(own))
                || matches!(
                    entry.event.fact,
                    Fact::ApprovalDecide(_)
                        | Fact::ToolCall(_)
                        | Fact::TransferAccept(_)
                        | Fact::TransferReject(_)
                )
        };
        let receipts = self.describe(lines, OnChangedText::Omit, sees_earlier, |it| it.receipt()).await?;
        Ok(receipts.into_iter().collect::<Result<_, _>>()?)
    }
}
