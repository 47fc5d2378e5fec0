//! The `idempotency_records` table: answers that may be asked for again.

mod sqlite;

use uuid::Uuid;

pub(crate) use self::sqlite::RecordIndex;
use crate::value::Columns;
use crate::{Dialect, Insert, Kind, Query, Reader, Result, Store, Transaction, Value};

/// Pruning deletes at most this many records at once, so that it never holds up an append for long.
const PRUNE_ROWS: usize = 1000;
const REPLACED_AT_ONCE: usize = 256;

const SELECT: &str = "SELECT id, expires_at, seal, body FROM idempotency_records WHERE company_id = $1";
const INTO: &str = "idempotency_records (company_id, id, expires_at, seal, body)";
const KINDS: [Kind; 5] = [Kind::Id, Kind::Id, Kind::Integer, Kind::Bytes, Kind::Bytes];
const REPLACE: &str = "ON CONFLICT (company_id, id) DO UPDATE \
                       SET expires_at = excluded.expires_at, seal = excluded.seal, body = excluded.body";

/// A record as it is stored. It means nothing until its seal has been checked.
#[derive(Clone, Debug)]
pub struct IdempotencyRow {
    /// A digest of the caller and their key.
    pub id: Uuid,
    /// When it stops counting, in microseconds.
    pub expires_at: i64,
    /// The keyed hash of the rest.
    pub seal: Vec<u8>,
    /// The request's digest and its answer.
    pub body: Vec<u8>,
}

impl IdempotencyRow {
    fn read(row: &mut Columns) -> Result<Self> {
        let (id, expires_at) = (row.id()?, row.optional_integer().unwrap_or_default());
        Ok(Self { id, expires_at, seal: row.bytes(), body: row.bytes() })
    }

    fn values(&self, company: Uuid) -> [Value; 5] {
        [
            company.into(),
            self.id.into(),
            self.expires_at.into(),
            self.seal.clone().into(),
            self.body.clone().into(),
        ]
    }
}

impl Reader {
    /// The records with these ids. Of several with one id, the latest is last.
    pub async fn idempotency_records(&self, company: Uuid, ids: &[Uuid]) -> Result<Vec<IdempotencyRow>> {
        if self.dialect == Dialect::Sqlite {
            return self.records.find(self, company, ids).await;
        }
        let query = Query::new(SELECT).bind(company).and_among(self.dialect, "id", ids);
        self.all(query.brief(), IdempotencyRow::read).await
    }

    pub(crate) async fn insert_of_idempotency_records(
        &self,
        records: &[(Uuid, &IdempotencyRow)],
    ) -> Result<Insert> {
        if self.dialect == Dialect::Sqlite {
            return self.records.append(self, records).await;
        }
        let values = records.iter().flat_map(|(company, record)| record.values(*company)).collect();
        Ok(Insert { into: INTO.into(), kinds: KINDS[..].into(), on_conflict: REPLACE.into(), values })
    }
}

impl Transaction {
    /// Replaces each record of each company with the one that `renew` returns for it, which may have another id.
    /// `renew` may meet its own results, and must leave those alone.
    pub async fn replace_idempotency_records(
        &self,
        renew: impl Fn(Uuid, &IdempotencyRow) -> Option<IdempotencyRow>,
    ) -> Result<()> {
        if self.dialect == Dialect::Sqlite {
            return sqlite::replace(self, renew).await;
        }
        for company in self.companies().await?.into_iter().map(|(company, _)| company).chain([Uuid::nil()]) {
            let mut after = None;
            loop {
                let page = Query::new(SELECT).bind(company).and_some("id >", after).then(" ORDER BY id");
                let records = self.all(page.limit(REPLACED_AT_ONCE), IdempotencyRow::read).await?;
                let Some(last) = records.last() else { break };
                after = Some(last.id);
                let (ids, renewed): (Vec<_>, Vec<_>) =
                    records.iter().filter_map(|record| Some((record.id, renew(company, record)?))).unzip();
                let delete =
                    Query::new("DELETE FROM idempotency_records WHERE company_id = $1").bind(company);
                self.change(delete.and_among(self.dialect, "id", &ids[..]).then(" RETURNING 1")).await?;
                let rows = Vec::from_iter(renewed.iter().map(|record| (company, record)));
                self.insert(self.insert_of_idempotency_records(&rows).await?).await?;
            }
        }
        Ok(())
    }

    /// Stores a record where no head's lock guards it. False if one with its id is still live at `now`.
    pub async fn claim_idempotency_record(
        &self,
        company: Uuid,
        record: IdempotencyRow,
        now: i64,
    ) -> Result<bool> {
        if self.dialect == Dialect::Sqlite {
            let is_free =
                self.idempotency_records(company, &[record.id]).await?.iter().all(|it| it.expires_at <= now);
            self.insert(
                self.insert_of_idempotency_records(is_free.then_some((company, &record)).as_slice()).await?,
            )
            .await?;
            return Ok(is_free);
        }
        let sql = format!(
            "INSERT INTO {INTO} VALUES ($1, $2, $3, $4, $5) {REPLACE} WHERE idempotency_records.expires_at <= $6 RETURNING 1"
        );
        let query = record.values(company).into_iter().fold(Query::new(sql), Query::bind);
        Ok(self.change(query.bind(now)).await? == 1)
    }
}

impl Store {
    /// Does the work that appending records has put off, once there are so many of them.
    pub async fn index_idempotency_records(&self, least_records: usize) -> Result<()> {
        if self.dialect == Dialect::Sqlite { self.records.keep_up(self, least_records).await } else { Ok(()) }
    }

    /// Deletes the records that have expired at this time, in microseconds.
    pub async fn prune_idempotency_records(&self, now: i64) -> Result<()> {
        if self.dialect == Dialect::Sqlite {
            return self.records.prune(self, now).await;
        }
        // The records of founding a company are kept under the nil id.
        for company in self.companies().await?.into_iter().map(|(company, _)| company).chain([Uuid::nil()]) {
            let expired = "FROM idempotency_records WHERE company_id = $1 AND expires_at <= $2";
            let any =
                Query::new(format!("SELECT 1 {expired} ORDER BY expires_at LIMIT 1")).bind(company).bind(now);
            if self.one(any, |_| Ok(())).await?.is_some() {
                let sql = format!(
                    "DELETE FROM idempotency_records WHERE company_id = $1 AND (expires_at <= $2) IS TRUE \
                     AND id = ANY(ARRAY(SELECT id {expired} ORDER BY expires_at LIMIT $3)) RETURNING 1"
                );
                let prune = || Query::new(sql.clone()).bind(company).bind(now).bind(PRUNE_ROWS as u64);
                while self.write(prune()).await? == PRUNE_ROWS {}
            }
        }
        Ok(())
    }
}
