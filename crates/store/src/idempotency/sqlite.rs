//! How SQLite finds a record by its id.
//!
//! Ids are random, so an index of the table would cost each record a page of the write-ahead log. Instead the records
//! are appended, the one process that writes the file keeps the latest ids in memory, and it adds them to
//! `idempotency_index` in sorted bulk. After a crash it reads them again from the records beyond the watermark.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;
use uuid::Uuid;

use super::{IdempotencyRow, KINDS, PRUNE_ROWS, REPLACED_AT_ONCE, SELECT};
use crate::value::Columns;
use crate::{Access, Insert, Kind, Query, Reader, Result, Store, Transaction, Value};

const WATERMARK: &str = "idempotency_indexed_through";
/// Few enough that commands do not wait long for the transaction.
const IDS_PER_WRITE: usize = 1_024;
const IDS_PER_READ: usize = 16_384;
/// With 4 MB, the filter is wrong about one new id in 2,000 among a million records, and one in 5 among ten million.
const FILTER_WORDS: usize = 1 << 19;
/// The filter cannot forget, so it is made anew once so many records have been pruned.
const FILTER_PRUNED_RECORDS: usize = 500_000;

/// A Bloom filter over the prefixes of ids, which spares nearly every new key a query.
struct Filter(Vec<u64>);

impl Filter {
    fn place(prefix: i64) -> (usize, u64) {
        let prefix = prefix.cast_unsigned();
        (
            (prefix >> 32) as usize % FILTER_WORDS,
            (0..5).fold(0, |bits, part| bits | 1 << (prefix >> (6 * part) & 63)),
        )
    }

    fn add(&mut self, prefix: i64) {
        let (word, bits) = Self::place(prefix);
        self.0[word] |= bits;
    }

    fn may_have(&self, prefix: i64) -> bool {
        let (word, bits) = Self::place(prefix);
        self.0[word] & bits == bits
    }
}

fn prefix(id: Uuid) -> i64 {
    id.as_u64_pair().0.cast_signed()
}

struct Memory {
    /// The number of each record beyond the watermark. Its commit may have failed.
    unindexed: HashMap<Uuid, u64>,
    last_number: u64,
    /// Of all that `idempotency_index` holds, once that has been read.
    filter: Option<Filter>,
    pruned_count: usize,
}

impl Memory {
    fn may_have(&self, id: Uuid) -> bool {
        self.unindexed.contains_key(&id)
            || self.filter.as_ref().is_none_or(|filter| filter.may_have(prefix(id)))
    }
}

/// It is read from the database when it is first needed.
#[derive(Default)]
pub(crate) struct RecordIndex(OnceCell<Mutex<Memory>>);

fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}

impl RecordIndex {
    async fn memory(&self, reader: &Reader) -> Result<&Mutex<Memory>> {
        let load = async || {
            let mut last_number =
                reader.property(WATERMARK).await?.and_then(|it| it.parse().ok()).unwrap_or(0);
            let mut unindexed = HashMap::new();
            loop {
                let sql = "SELECT number, id FROM idempotency_records WHERE number > $1 ORDER BY number";
                let read = |row: &mut Columns| Ok((row.count()?, row.id().unwrap_or_default()));
                let rows = reader.all(Query::new(sql).bind(last_number).limit(IDS_PER_READ), read).await?;
                let Some(&(last, _)) = rows.last() else { break };
                unindexed.extend(rows.into_iter().map(|(number, id)| (id, number)));
                last_number = last;
            }
            Ok(Mutex::new(Memory { unindexed, last_number, filter: None, pruned_count: 0 }))
        };
        self.0.get_or_try_init(load).await
    }

    pub(super) async fn find(
        &self,
        reader: &Reader,
        company: Uuid,
        ids: &[Uuid],
    ) -> Result<Vec<IdempotencyRow>> {
        let (numbers, prefixes): (Vec<u64>, Vec<Value>) = {
            let memory = lock(self.memory(reader).await?);
            let possible = ids.iter().filter(|id| memory.may_have(**id)).map(|id| prefix(*id).into());
            (ids.iter().filter_map(|id| memory.unindexed.get(id).copied()).collect(), possible.collect())
        };
        if prefixes.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "{SELECT} AND number IN (SELECT value FROM json_each($2) UNION ALL \
             SELECT number FROM idempotency_index WHERE prefix IN (SELECT value FROM json_each($3))) ORDER BY number"
        );
        let query =
            Query::new(sql).bind(company).bind(&numbers[..]).bind(Value::List(Kind::Integer, prefixes));
        let mut records = reader.all(query.brief(), IdempotencyRow::read).await?;
        records.retain(|record| ids.contains(&record.id));
        Ok(records)
    }

    /// Numbers records, which are about to be inserted.
    pub(super) async fn append(
        &self,
        reader: &Reader,
        records: &[(Uuid, &IdempotencyRow)],
    ) -> Result<Insert> {
        let mut values = Vec::new();
        for (company, record) in records {
            let mut memory = lock(self.memory(reader).await?);
            memory.last_number += 1;
            let number = memory.last_number;
            memory.unindexed.insert(record.id, number);
            values.push(number.into());
            values.extend(record.values(*company));
        }
        let into = "idempotency_records (number, company_id, id, expires_at, seal, body)".into();
        let kinds = [&[Kind::Integer][..], &KINDS].concat().into();
        Ok(Insert { into, kinds, on_conflict: "".into(), values })
    }

    /// Reads the filter if it is lacking, and indexes the ids in memory if they are so many. One caller at a time.
    pub(super) async fn keep_up(&self, store: &Store, least_records: usize) -> Result<()> {
        let Some(memory) = self.0.get() else { return Ok(()) };
        let needs_filter = {
            let mut memory = lock(memory);
            let is_outdated = memory.pruned_count >= FILTER_PRUNED_RECORDS;
            memory.pruned_count *= usize::from(!is_outdated);
            is_outdated || memory.filter.is_none()
        };
        if needs_filter {
            let filter = read_filter(store).await?;
            lock(memory).filter = Some(filter);
        }
        let (mut ids, through) = {
            let memory = lock(memory);
            if memory.unindexed.len() < least_records.max(1) {
                return Ok(());
            }
            (Vec::from_iter(memory.unindexed.iter().map(|(id, number)| (*id, *number))), memory.last_number)
        };
        ids.sort_unstable();
        for ids in ids.chunks(IDS_PER_WRITE) {
            let values = ids.iter().flat_map(|&(id, number)| [prefix(id).into(), number.into()]).collect();
            let (into, kinds) = ("idempotency_index (prefix, number)".into(), vec![Kind::Integer; 2].into());
            let transaction = store.begin(Access::Write).await?;
            transaction
                .insert(Insert { into, kinds, on_conflict: "ON CONFLICT DO NOTHING".into(), values })
                .await?;
            transaction.commit().await?;
            let Memory { unindexed, filter, .. } = &mut *lock(memory);
            for (id, number) in ids {
                filter.iter_mut().for_each(|filter| filter.add(prefix(*id)));
                if unindexed.get(id) == Some(number) {
                    unindexed.remove(id);
                }
            }
        }
        store.set_property(WATERMARK, &through.to_string()).await
    }

    pub(super) async fn prune(&self, store: &Store, now: i64) -> Result<()> {
        let expired =
            "SELECT number FROM idempotency_records WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2";
        while store.one(Query::new(expired).bind(now).bind(1_u64), |_| Ok(())).await?.is_some() {
            let memory = self.memory(store).await?;
            let transaction = store.begin(Access::Write).await?;
            let delete =
                format!("DELETE FROM idempotency_records WHERE number IN ({expired}) RETURNING id, number");
            let read = |row: &mut Columns| Ok((row.id().unwrap_or_default(), row.integer()?));
            let pruned = transaction
                .change_returning(Query::new(delete).bind(now).bind(PRUNE_ROWS as u64), read)
                .await?;
            let pairs =
                serde_json::json!(Vec::from_iter(pruned.iter().map(|&(id, number)| (prefix(id), number))));
            let sql = "DELETE FROM idempotency_index \
                       WHERE (prefix, number) IN (SELECT value ->> 0, value ->> 1 FROM json_each($1))";
            transaction.change(Query::new(sql).bind(pairs.to_string())).await?;
            transaction.commit().await?;
            let mut memory = lock(memory);
            memory.pruned_count += pruned.len();
            for (id, number) in pruned {
                if memory.unindexed.get(&id) == Some(&number.cast_unsigned()) {
                    memory.unindexed.remove(&id);
                }
            }
        }
        Ok(())
    }
}

/// Each record keeps its number, and so its side of the watermark.
pub(super) async fn replace(
    transaction: &Transaction,
    renew: impl Fn(Uuid, &IdempotencyRow) -> Option<IdempotencyRow>,
) -> Result<()> {
    let mut after = 0_u64;
    loop {
        let sql = "SELECT number, company_id, id, expires_at, seal, body FROM idempotency_records \
                   WHERE number > $1 ORDER BY number";
        let read = |row: &mut Columns| Ok((row.count()?, row.id()?, IdempotencyRow::read(row)?));
        let records = transaction.all(Query::new(sql).bind(after).limit(REPLACED_AT_ONCE), read).await?;
        let Some(&(last, ..)) = records.last() else { return Ok(()) };
        after = last;
        for (number, company, record) in records {
            let Some(IdempotencyRow { id, seal, body, .. }) = renew(company, &record) else { continue };
            let update = "UPDATE idempotency_records SET id = $1, seal = $2, body = $3 WHERE number = $4";
            transaction.change(Query::new(update).bind(id).bind(seal).bind(body).bind(number)).await?;
            let reindex =
                Query::new("UPDATE idempotency_index SET prefix = $1 WHERE prefix = $2 AND number = $3");
            transaction.change(reindex.bind(prefix(id)).bind(prefix(record.id)).bind(number)).await?;
        }
    }
}

async fn read_filter(reader: &Reader) -> Result<Filter> {
    let (mut filter, mut after) = (Filter(vec![0; FILTER_WORDS]), None);
    loop {
        let query = Query::new("SELECT prefix FROM idempotency_index WHERE TRUE").and_some("prefix >", after);
        let prefixes =
            reader.all(query.then(" ORDER BY prefix").limit(IDS_PER_READ), Columns::integer).await?;
        let Some(&last) = prefixes.last() else { return Ok(filter) };
        prefixes.into_iter().for_each(|prefix| filter.add(prefix));
        after = Some(last);
    }
}
