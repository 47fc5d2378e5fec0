//! The part of migration 4 that SQL cannot do: packing and indexing the events of `old_events`.

use govledger_log::{Frontier, Hash};
use govledger_model::Event;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::events::{CHUNK_BYTES, CHUNK_ROWS};
use crate::index::Term;
use crate::value::Columns;
use crate::{
    Dialect, Error, EventIndex, Kind, LAST_SEQ, Line, Parts, Query, Result, Rows, Transaction, Value,
};

/// The migration that leaves the events in `old_events`.
pub(super) const VERSION: u64 = 4;

/// What one reading of a log has found.
#[derive(Default)]
struct Reading {
    /// Over all that its rows hold.
    digest: Sha256,
    tree: Frontier,
    last_seq: u64,
    has_broken_row: bool,
}

impl Reading {
    fn add(&mut self, line: &Line) {
        let hash = Hash::leaf(&line.body);
        self.tree.append(hash);
        self.last_seq = line.seq;
        self.has_broken_row |= line.seq != self.tree.size() || line.hash != hash.0;
        let text = line.text.as_deref().map_or(Hash::ZERO, Hash::of);
        for part in [&line.seq.to_be_bytes()[..], &hash.0, &Hash::of(&line.hash).0, &text.0] {
            self.digest.update(part);
        }
    }
}

/// Whether SQL has the word `events`, other than as a name that it gives.
fn names_events(sql: &str) -> bool {
    let sql = sql.to_lowercase();
    let words = sql.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
    words.clone().zip(words.skip(1)).any(|(before, word)| word == "events" && before != "as")
}

impl Transaction {
    /// Refuses to go on where the migration would silently drop or break what a user has added to a table.
    pub(super) async fn require_nothing_foreign(&self) -> Result<()> {
        let sql = match self.dialect {
            Dialect::Sqlite => {
                "SELECT name, tbl_name FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL \
                 AND lower(tbl_name) IN ('events', 'view_actions', 'feed_seals', 'idempotency_records') ORDER BY name"
            }
            Dialect::Postgres => {
                "SELECT tgname::text, 'events' FROM pg_trigger WHERE tgrelid = 'events'::regclass AND NOT tgisinternal \
                 UNION SELECT relname::text, 'events' FROM pg_index JOIN pg_class ON oid = indexrelid \
                 WHERE indrelid = 'events'::regclass AND NOT indisprimary ORDER BY 1"
            }
        };
        let earlier = &self.dialect.migrations()[..VERSION as usize - 1];
        let is_ours = |name: &str| {
            let words = earlier.iter().map(|sql| Vec::from_iter(sql.split_whitespace()));
            words
                .into_iter()
                .any(|words| words.windows(2).any(|it| matches!(it[0], "INDEX" | "TRIGGER") && it[1] == name))
        };
        let mut foreign = self.all(Query::new(sql), |row| Ok((row.text(), row.text()))).await?;
        foreign.retain(|(name, _)| !is_ours(name));
        // PostgreSQL knows which views read a table, and its migration asks. SQLite keeps only their SQL.
        if self.dialect == Dialect::Sqlite {
            let sql = "SELECT name, sql FROM sqlite_schema WHERE type = 'view' ORDER BY name";
            let views = self.all(Query::new(sql), |row| Ok((row.text(), row.text()))).await?;
            let readers = views.into_iter().filter(|(_, sql)| names_events(sql));
            foreign.extend(readers.map(|(name, _)| (name, "events".to_owned())));
        }
        let named = Vec::from_iter(
            foreign
                .iter()
                .map(|(name, table)| format!("`{}` on `{}`", name.escape_debug(), table.escape_debug())),
        );
        if named.is_empty() { Ok(()) } else { Err(Error::ForeignObjects(named.join(", "))) }
    }

    /// Moves every log over, and reads it back. `progress` is told how many events have been moved or read back, of
    /// twice their number. Returns the companies whose events did not lead to their head: those are moved as they
    /// are, since they are evidence and must not keep the others from being served.
    pub(super) async fn pack_events(&self, progress: &mut (dyn FnMut(u64, u64) + Send)) -> Result<Vec<Uuid>> {
        let sql = "SELECT company_id, count(*) FROM old_events GROUP BY company_id ORDER BY company_id";
        let logs = self.all(Query::new(sql), |row| Ok((row.value(Kind::Id), row.count()?))).await?;
        let (total, mut done, mut broken) =
            (2 * logs.iter().map(|(_, count)| count).sum::<u64>(), 0, Vec::new());
        let mut advance = |count: usize| {
            done += count as u64;
            progress(done, total);
        };
        for (id, count) in logs {
            let failed =
                |what| Error::NotMigrated { company: id.to_string().escape_debug().to_string(), what };
            let Value::Id(company) = id else { return Err(failed("belong to no company")) };
            let before = self.move_log(company, &mut advance).await?;
            if before.tree.size() != count {
                return Err(failed("include one whose `seq` no event can have"));
            }
            let after = self.read_log(company, &mut advance).await?;
            if after.digest.finalize() != before.digest.finalize() {
                return Err(failed("did not read back as they were"));
            }
            let head = self.head(company).await?;
            if before.has_broken_row || head.is_none_or(|head| head.root != before.tree.root().0) {
                broken.push(company);
            }
        }
        self.script("DROP TABLE old_events").await?;
        Ok(broken)
    }

    async fn move_log(&self, company: Uuid, advance: &mut impl FnMut(usize)) -> Result<Reading> {
        let mut reading = Reading::default();
        loop {
            let sql = "SELECT seq, hash, body, text, at, id FROM old_events WHERE company_id = $1";
            let query = Query::new(sql).bind(company).and("seq >", reading.last_seq).and("seq <=", LAST_SEQ);
            let query =
                query.then(" ORDER BY seq").limit(CHUNK_ROWS).within_bytes(CHUNK_BYTES, ["body", "text"]);
            let lines = self.all(query, |row: &mut Columns| Ok((Line::read(row)?, row.id().ok()))).await?;
            if lines.is_empty() {
                return Ok(reading);
            }
            let mut rows = Rows::new(company);
            for (line, id) in &lines {
                // An event that cannot be read keeps its id, so that its receipt can still be verified.
                let unread = |_| EventIndex::new(line.at.unwrap_or_default(), [id.map(Term::Id)]);
                let index = Event::parse(&line.body).map_or_else(unread, |event| EventIndex::of(&event));
                rows.add_event(line.seq, &index, &line.hash, &line.body, line.text.as_deref());
                reading.add(line);
            }
            self.write(&rows).await?;
            self.merge_index_fully(company).await?;
            advance(lines.len());
        }
    }

    async fn read_log(&self, company: Uuid, advance: &mut impl FnMut(usize)) -> Result<Reading> {
        let mut reading = Reading::default();
        loop {
            let lines = self.chunk(company, reading.last_seq, LAST_SEQ, Parts::All).await?;
            if lines.is_empty() {
                return Ok(reading);
            }
            lines.iter().for_each(|line| reading.add(line));
            advance(lines.len());
        }
    }
}
