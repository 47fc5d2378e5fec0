//! Removes the text of events, and its copies in the views.

use std::sync::atomic::Ordering;

use govledger_model::view::{ACTIONS, ColumnKind, FLAGS, TABLES, Table};
use govledger_model::{Event, Fact};
use uuid::Uuid;

use crate::database::STATEMENT_TIMEOUT;
use crate::log_table::LogTable;
use crate::{Dialect, Error, Line, Parts, Query, Result, Statement, Store, Transaction, Value};

/// A property that has a new value after each erasure, until SQLite's file has been written anew.
const UNCOMPACTED: &str = "uncompacted_erasure";

/// The rows that can have a copy of the text of some events.
#[derive(Default)]
pub(crate) struct Holders {
    ids: Vec<Uuid>,
    /// Whether any flag can, since one of the events is a stop whose flags came after it.
    has_all_flags: bool,
}

impl Holders {
    pub(crate) fn add(&mut self, line: &Line) {
        let Ok(event) = Event::parse(&line.body) else { return };
        let flag = match &event.fact {
            Fact::AgentFlag(flagged) => Some(flagged.flag_id.0),
            Fact::AgentCreate(created) => created.flag_id.map(Uuid::from),
            _ => None,
        };
        self.ids.extend([Some(event.id.0), event.subject, flag].into_iter().flatten());
        self.has_all_flags |= matches!(&event.fact, Fact::AgentFlagAll(stop) if stop.flags_follow);
    }

    /// Their ids in a view. `None` stands for all of its rows.
    pub(crate) fn in_view(&self, table: &Table) -> Option<&[Uuid]> {
        (!self.has_all_flags || table.name != FLAGS.name).then_some(&self.ids)
    }
}

impl Transaction {
    pub(crate) async fn erase(&self, company: Uuid, sequences: &[u64]) -> Result<()> {
        let (mut sequences, mut holders) = (sequences.to_vec(), Holders::default());
        sequences.sort_unstable();
        if self.dialect == Dialect::Sqlite {
            self.is_scrubbed.store(false, Ordering::SeqCst);
            let note = Query::new("INSERT OR REPLACE INTO properties VALUES ($1, $2)");
            self.change(note.bind(UNCOMPACTED).bind(Uuid::now_v7().to_string())).await?;
        }
        self.visit(company, &sequences, Parts::Body, |line| holders.add(&line)).await?;
        let (events, actions) = (LogTable::events(self.dialect), LogTable::actions(self.dialect));
        self.change(events.among("UPDATE events SET text = NULL", company, &sequences)).await?;
        let of_calls = format!("UPDATE {} SET resource = NULL", actions.name);
        self.change(actions.among(&of_calls, company, &sequences)).await?;
        for table in TABLES.iter().filter(|table| table.name != ACTIONS.name) {
            for column in table.columns.iter().filter(|column| column.kind == ColumnKind::Text) {
                let (view, name) = (table.name, column.name);
                let query = Query::new(format!("UPDATE {view} SET {name} = NULL WHERE company_id = $1"));
                let query = match holders.in_view(table) {
                    Some(ids) => query.bind(company).and_among(self.dialect, "id", ids),
                    None => query.bind(company),
                };
                self.change(query.and_among(self.dialect, &format!("{name}_seq"), &sequences[..])).await?;
            }
        }
        Ok(())
    }
}

/// SQLite's file may hold erased text in the places that rows have left. SQLite overwrites only what is deleted.
pub struct Compaction<'a> {
    store: &'a Store,
    /// The value of [`UNCOMPACTED`] that it settles.
    erasure: String,
}

impl Compaction<'_> {
    /// Writes the file anew, if it has at most this size. No commit is made meanwhile, and a scrub is due afterwards.
    pub async fn run(self, max_bytes: u64) -> Result<()> {
        let Self { store, erasure } = self;
        if store.stored_bytes().await? <= max_bytes {
            store.spill_to_disk().await?;
            store.vacuum().await?;
            store.is_scrubbed.store(false, Ordering::SeqCst);
            let done = Query::new("DELETE FROM properties WHERE name = $1 AND value = $2");
            store.write(done.bind(UNCOMPACTED).bind(erasure)).await?;
        }
        Ok(())
    }
}

impl Store {
    /// The compaction that an erasure has made necessary, if any.
    pub async fn due_compaction(&self) -> Result<Option<Compaction<'_>>> {
        let erasure = if self.is_exclusive() { self.property(UNCOMPACTED).await? } else { None };
        Ok(erasure.map(|erasure| Compaction { store: self, erasure }))
    }

    /// Runs that compaction, whatever the size of the file.
    pub async fn compact(&self) -> Result<()> {
        let Some(due) = self.due_compaction().await? else { return Ok(()) };
        due.run(u64::MAX).await
    }

    /// Whether SQLite's write-ahead log may hold text that was erased.
    pub fn needs_scrub(&self) -> bool {
        self.is_exclusive() && !self.is_scrubbed.load(Ordering::SeqCst)
    }

    /// Removes erased text from SQLite's files, which hold pages as they were until the write-ahead log is emptied.
    /// An open reader prevents that, and is hardly waited for, since every commit would wait too.
    pub async fn scrub(&self) -> Result<()> {
        if self.dialect == Dialect::Postgres {
            return Ok(());
        }
        let sql = "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 3000";
        let (lease, rows) = self.writers.start(Statement::Query(Query::new(sql)), STATEMENT_TIMEOUT).await?;
        let is_done = rows.get(1).and_then(|row| row.first()) == Some(&Value::Integer(0));
        // While it still has the one writer, so that no erasure comes between.
        self.is_scrubbed.store(is_done, Ordering::SeqCst);
        lease.release();
        if is_done {
            Ok(())
        } else {
            Err(Error::Contended("a reader keeps the write-ahead log in use".into()))
        }
    }
}
