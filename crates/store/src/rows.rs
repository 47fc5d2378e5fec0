//! All that some commands add to one company's tables, made ready before a transaction begins.

use govledger_model::view::Row;
use uuid::Uuid;

use crate::erasure::Holders;
use crate::index::push_tail;
use crate::log_table::{LogKeys, LogTable};
use crate::packing::{Packer, pack_text};
use crate::views::{self, ViewRow};
use crate::{
    EventIndex, FeedSealRow, IdempotencyRow, Insert, Kind, Line, NodeRow, Reader, Result, Transaction,
    feed_seals, nodes,
};

/// Rows that wait to be written together.
pub struct Rows {
    pub(crate) company: Uuid,
    packer: Packer,
    /// Packed.
    events: Vec<Line>,
    tail: Vec<(u64, Vec<u8>)>,
    pub(crate) views: Vec<ViewRow>,
    /// The Merkle nodes that the events complete.
    pub nodes: Vec<NodeRow>,
    /// The seals of the feed's new rows.
    pub feed_seals: Vec<FeedSealRow>,
    /// Answers that may be asked for again. They take the place of any expired ones with the same ids.
    pub answers: Vec<IdempotencyRow>,
    /// The events whose text is removed, from the log and from every view.
    pub erased: Vec<u64>,
    /// Whether the events go on from a log that may once have been longer.
    pub follows_a_loss: bool,
}

impl Rows {
    /// None yet.
    pub fn new(company: Uuid) -> Self {
        Self {
            company,
            packer: Packer::new(company),
            events: Vec::new(),
            tail: Vec::new(),
            views: Vec::new(),
            nodes: Vec::new(),
            feed_seals: Vec::new(),
            answers: Vec::new(),
            erased: Vec::new(),
            follows_a_loss: false,
        }
    }

    /// Adds the next event, and indexes it.
    pub fn add_event(&mut self, seq: u64, index: &EventIndex, hash: &[u8], body: &[u8], text: Option<&[u8]>) {
        let (body, text) = (self.packer.pack(body), text.map(|text| pack_text(seq, text)));
        self.events.push(Line { seq, hash: hash.to_vec(), body, text, at: Some(index.at) });
        self.add_index(seq, index);
    }

    /// Indexes an event that the database has already.
    pub fn add_index(&mut self, seq: u64, index: &EventIndex) {
        push_tail(&mut self.tail, seq, index);
    }

    /// Adds a row of a view. Of several with one key, the last counts. `text` gives the copy of a member of an
    /// event's text record; it is not needed for a reference that the stored row already has.
    pub fn add_view(&mut self, row: Row, text: &impl Fn(u64, &str) -> Option<String>) {
        let row = ViewRow::new(row, text);
        debug_assert!(
            row.sources().all(|seq| self.erasure_finds(&row, seq)),
            "an erasure would miss a copy in {}",
            row.id
        );
        self.views.push(row);
    }

    fn erasure_finds(&self, row: &ViewRow, seq: u64) -> bool {
        let Ok(place) = self.events.binary_search_by_key(&seq, |line| line.seq) else { return true };
        let mut holders = Holders::default();
        holders.add(&self.events[place].clone().unpacked(&self.packer));
        holders.in_view(row.table).is_none_or(|ids| ids.contains(&row.id))
    }

    /// The events that were added.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Line> {
        self.events.iter().map(|line| line.clone().unpacked(&self.packer))
    }

    /// Whether writing them takes nothing but inserts.
    pub(crate) fn only_inserts(&self) -> bool {
        self.erased.is_empty() && !self.follows_a_loss
    }

    /// About how much there is to write.
    pub(crate) fn size_bytes(&self) -> usize {
        self.events.iter().map(|line| line.body.len() + line.text.as_ref().map_or(0, Vec::len)).sum()
    }
}

impl Transaction {
    /// Writes rows. The caller moves or creates the head.
    pub async fn write(&self, rows: &Rows) -> Result<()> {
        if let Some(first) = rows.events.first().filter(|_| rows.follows_a_loss) {
            self.rewind_index(rows.company, first.seq - 1).await?;
        }
        self.insert_rows(rows).await?;
        if rows.erased.is_empty() { Ok(()) } else { self.erase(rows.company, &rows.erased).await }
    }

    pub(crate) async fn insert_rows(&self, rows: &Rows) -> Result<()> {
        self.insert_all(self.inserts(&[(self.log_keys(rows.company).await?, rows)]).await?).await
    }
}

impl Reader {
    /// The rows of distinct companies, as one insert for each table that gets any.
    pub(crate) async fn inserts(&self, all: &[(LogKeys, &Rows)]) -> Result<Vec<Insert>> {
        let (events, tail) = (LogTable::events(self.dialect), LogTable::index_tail(self.dialect));
        let (mut event_values, mut tail_values) = (Vec::new(), Vec::new());
        for (keys, rows) in all {
            for line in &rows.events {
                keys.push(line.seq, &mut event_values)?;
                let Line { at, hash, body, text, .. } = line.clone();
                event_values.extend([at.into(), hash.into(), body.into(), text.into()]);
            }
            for (last_seq, terms) in &rows.tail {
                keys.push(*last_seq, &mut tail_values)?;
                tail_values.push(terms.clone().into());
            }
        }
        let mut tables = vec![
            Insert {
                into: format!("events ({}, at, hash, body, text)", events.key_columns()).into(),
                kinds: [events.key_kinds(), &[Kind::Integer], &[Kind::Bytes; 3]].concat().into(),
                on_conflict: "".into(),
                values: event_values,
            },
            Insert {
                into: format!("index_tail ({}, terms)", tail.key_columns()).into(),
                kinds: [tail.key_kinds(), &[Kind::Bytes]].concat().into(),
                on_conflict: format!(
                    "ON CONFLICT ({}) DO UPDATE SET terms = excluded.terms",
                    tail.key_columns()
                )
                .into(),
                values: tail_values,
            },
            nodes::insert(&of_each(all, |rows| &rows.nodes)),
            feed_seals::insert(self.dialect, &of_each(all, |rows| &rows.feed_seals)),
            self.insert_of_idempotency_records(&of_each(all, |rows| &rows.answers)).await?,
        ];
        tables.extend(views::inserts(self.dialect, all)?);
        tables.retain(|rows| !rows.values.is_empty());
        Ok(tables)
    }
}

/// The rows of one table, each with its company.
fn of_each<'a, T>(all: &[(LogKeys, &'a Rows)], table: fn(&Rows) -> &Vec<T>) -> Vec<(Uuid, &'a T)> {
    all.iter().flat_map(|(_, rows)| table(rows).iter().map(|row| (rows.company, row))).collect()
}
