//! The `events` table: the log itself.

use uuid::Uuid;

use crate::value::Columns;
use crate::{Insert, Kind, Query, Reader, Result, Transaction, Value};

/// A chunk of the log ends at whichever of these it reaches first.
const CHUNK_ROWS: usize = 2048;
const CHUNK_BYTES: usize = 2 << 20;

/// The columns that repeat parts of an event so that it can be found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventIndex {
    /// The event's id.
    pub id: Uuid,
    /// Its time, in microseconds.
    pub at: i64,
    /// Its action.
    pub action: String,
    /// `allow` or `deny`.
    pub decision: &'static str,
    /// Its receipt's family.
    pub family: &'static str,
    /// The principal who acted.
    pub actor_id: Option<Uuid>,
    /// The thing acted on.
    pub subject_id: Option<Uuid>,
    /// Its command.
    pub correlation_id: Uuid,
}

impl EventIndex {
    /// The names of the columns, in the order of [`Self::values`].
    pub const COLUMNS: [&str; 8] =
        ["id", "at", "action", "decision", "family", "actor_id", "subject_id", "correlation_id"];
    const KINDS: [Kind; 8] =
        [Kind::Id, Kind::Integer, Kind::Text, Kind::Text, Kind::Text, Kind::Id, Kind::Id, Kind::Id];

    /// What the columns hold.
    pub fn values(self) -> [Value; 8] {
        [
            self.id.into(),
            self.at.into(),
            self.action.into(),
            self.decision.into(),
            self.family.into(),
            self.actor_id.into(),
            self.subject_id.into(),
            self.correlation_id.into(),
        ]
    }
}

/// An event to append.
#[derive(Clone, Debug)]
pub struct EventRow {
    /// Its place in the log, from 1.
    pub seq: u64,
    /// How to find it.
    pub index: EventIndex,
    /// The hash of `body`.
    pub hash: [u8; 32],
    /// The event.
    pub body: Vec<u8>,
    /// Its text record.
    pub text: Option<Vec<u8>>,
}

/// Which columns of `events` to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// The hash.
    Hash,
    /// The hash and the body.
    Body,
    /// The text, of those events that have one.
    Text,
    /// The hash, the body and the text.
    BodyAndText,
    /// Those and the indexed columns.
    All,
}

impl Parts {
    fn select(self, company: Uuid) -> Query {
        let columns = match self {
            Self::Hash => "hash",
            Self::Body => "hash, body",
            Self::Text => "NULL, NULL, text",
            Self::BodyAndText => "hash, body, text",
            Self::All => {
                "hash, body, text, id, at, action, decision, family, actor_id, subject_id, correlation_id"
            }
        };
        let query =
            Query::new(format!("SELECT seq, {columns} FROM events WHERE company_id = $1")).bind(company);
        if self == Self::Text { query.then(" AND text IS NOT NULL") } else { query }
    }
}

/// An event as it is stored, unchecked. What was not asked for is empty.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its place in the log.
    pub seq: u64,
    /// Its stored hash.
    pub hash: Vec<u8>,
    /// The event.
    pub body: Vec<u8>,
    /// Its text record, unless it has none or that was erased.
    pub text: Option<Vec<u8>>,
    /// The columns of [`EventIndex::COLUMNS`].
    pub index: Vec<Value>,
}

impl Line {
    fn read(row: &mut Columns) -> Result<Self> {
        let (seq, hash, body, text) = (row.count()?, row.bytes(), row.bytes(), row.optional_bytes());
        let index = row.0.by_ref().zip(EventIndex::KINDS).map(|(value, kind)| value.read_as(kind)).collect();
        Ok(Self { seq, hash, body, text, index })
    }
}

/// Which events to find. Every member that is present must match.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// Only sequences above this one.
    pub after: u64,
    /// Only sequences up to this one.
    pub through: u64,
    /// Newest first.
    pub descending: bool,
    /// The event's id.
    pub id: Option<Uuid>,
    /// Its action.
    pub action: Option<String>,
    /// Actions to leave out.
    pub except_actions: &'static [govledger_model::Action],
    /// Its decision.
    pub decision: Option<String>,
    /// Its receipt's family.
    pub family: Option<String>,
    /// The principal who acted.
    pub actor_id: Option<Uuid>,
    /// The thing acted on.
    pub subject_id: Option<Uuid>,
    /// Its command.
    pub correlation_id: Option<Uuid>,
    /// At or after this time, in microseconds.
    pub since: Option<i64>,
    /// Before this time, in microseconds.
    pub before: Option<i64>,
}

impl Reader {
    /// The next chunk of the log: some events with `after < seq <= through`, in order, none skipped.
    /// It is empty only when there are no more.
    pub async fn chunk(&self, company: Uuid, after: u64, through: u64, parts: Parts) -> Result<Vec<Line>> {
        let query = parts.select(company).and("seq >", after).and("seq <=", through);
        let query = query.then(" ORDER BY seq").limit(CHUNK_ROWS);
        self.all(Query { max_bytes: CHUNK_BYTES, ..query }, Line::read).await
    }

    /// Visits the events at these ascending sequences, holding only a chunk of them at a time.
    pub async fn visit(
        &self,
        company: Uuid,
        mut sequences: &[u64],
        parts: Parts,
        mut visit: impl FnMut(Line) + Send,
    ) -> Result<()> {
        while !sequences.is_empty() {
            let query = parts.select(company).and_among(self.dialect, "seq", sequences).then(" ORDER BY seq");
            let lines = self.all(Query { max_bytes: CHUNK_BYTES, ..query }, Line::read).await?;
            let Some(last) = lines.last().map(|line| line.seq) else { break };
            sequences = &sequences[sequences.partition_point(|&seq| seq <= last)..];
            lines.into_iter().for_each(&mut visit);
        }
        Ok(())
    }

    /// The first `limit` events that match.
    pub async fn find(
        &self,
        company: Uuid,
        filter: &EventFilter,
        limit: usize,
        parts: Parts,
    ) -> Result<Vec<Line>> {
        if let Some(id) = filter.id {
            // With a range or an order of sequences in the query, a planner may prefer to walk the log.
            let mut lines = self.all(parts.select(company).and("id =", id), Line::read).await?;
            lines.retain(|line| line.seq <= filter.through);
            return Ok(lines);
        }
        let mut query = parts
            .select(company)
            .and("seq >", filter.after)
            .and("seq <=", filter.through)
            .and_some("action =", filter.action.as_deref())
            .and_some("decision =", filter.decision.as_deref())
            .and_some("family =", filter.family.as_deref())
            .and_some("actor_id =", filter.actor_id)
            .and_some("subject_id =", filter.subject_id)
            .and_some("correlation_id =", filter.correlation_id)
            // `+` keeps the planner off the index of times, whose matches it would have to sort.
            .and_some("+at >=", filter.since)
            .and_some("+at <", filter.before);
        for action in filter.except_actions {
            query = query.and("action <>", action.as_str());
        }
        // A partial index is used only when its condition is spelled out.
        if filter.decision.as_deref() == Some("deny") {
            query = query.then(" AND decision = 'deny'");
        }
        if filter.family.as_deref().is_some_and(|family| family != "governance") {
            query = query.then(" AND family <> 'governance'");
        }
        let order = if filter.descending { " ORDER BY seq DESC" } else { " ORDER BY seq" };
        self.all(query.then(order).limit(limit), Line::read).await
    }

    /// The sequence of the earliest event at or after this time, in microseconds.
    pub async fn first_since(&self, company: Uuid, at: i64) -> Result<Option<u64>> {
        let sql = "SELECT seq FROM events WHERE company_id = $1 AND at >= $2 ORDER BY at, seq LIMIT 1";
        self.one(Query::new(sql).bind(company).bind(at), Columns::count).await
    }
}

impl Transaction {
    /// Appends events.
    pub async fn append(&self, company: Uuid, events: Vec<EventRow>) -> Result<()> {
        let kinds = [&[Kind::Id, Kind::Integer][..], &EventIndex::KINDS, &[Kind::Bytes; 3]].concat();
        let mut values = Vec::with_capacity(events.len() * kinds.len());
        for event in events {
            values.extend([company.into(), event.seq.into()]);
            values.extend(event.index.values());
            values.extend([event.hash.to_vec().into(), event.body.into(), event.text.into()]);
        }
        let into = format!("events (company_id, seq, {}, hash, body, text)", EventIndex::COLUMNS.join(", "));
        self.insert(Insert { into: into.into(), kinds: kinds.into(), on_conflict: "".into(), values }).await
    }

    /// Removes the text of these events, from the log and from every view.
    pub async fn erase(&self, company: Uuid, sequences: &[u64]) -> Result<()> {
        let query = Query::new("UPDATE events SET text = NULL WHERE company_id = $1").bind(company);
        self.change(query.and_among(self.dialect, "seq", sequences)).await?;
        self.erase_from_views(company, sequences).await
    }
}
