//! The store, on PostgreSQL if `GOVLEDGER_TEST_POSTGRES_URL` names a server, and on SQLite otherwise.
#![cfg(test)]

mod group_commit;
mod index;
mod schema;

use govledger_model::view::{Cell, Row, SPACES};
use govledger_model::{Actor, Event, Fact, NoData, Timestamp};
use govledger_store::*;
use sqlx::{AssertSqlSafe, Connection as _, PgConnection, SqliteConnection};
use tempfile::TempDir;
use uuid::Uuid;

const COMPANY: Uuid = Uuid::from_u128(7);

/// A new, empty database.
enum Place {
    Sqlite(TempDir),
    Postgres(String),
}

impl Place {
    async fn new() -> Self {
        let Ok(server) = std::env::var("GOVLEDGER_TEST_POSTGRES_URL") else {
            return Self::Sqlite(TempDir::new().unwrap());
        };
        let schema = format!("test_{}", Uuid::now_v7().simple());
        Self::Postgres(server.clone()).run(&format!("CREATE SCHEMA {schema}")).await.unwrap();
        let separator = if server.contains('?') { '&' } else { '?' };
        Self::Postgres(format!("{server}{separator}options=-csearch_path%3D{schema}"))
    }

    fn store(&self) -> Store {
        match self {
            Self::Sqlite(folder) => Store::sqlite(&folder.path().join("ledger.db")).unwrap(),
            Self::Postgres(url) => Store::postgres(url, 4).unwrap(),
        }
    }

    /// The one number that a query gives, unless that is NULL.
    async fn number(&self, sql: &'static str) -> Option<i64> {
        match self {
            Self::Sqlite(folder) => {
                let path = folder.path().join("ledger.db");
                let mut connection = SqliteConnection::connect(path.to_str().unwrap()).await.unwrap();
                sqlx::query_scalar(sql).fetch_one(&mut connection).await.unwrap()
            }
            Self::Postgres(url) => sqlx::query_scalar(sql)
                .fetch_one(&mut PgConnection::connect(url).await.unwrap())
                .await
                .unwrap(),
        }
    }

    /// Runs SQL as the database's administrator would.
    async fn run(&self, sql: &str) -> sqlx::Result<()> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Sqlite(folder) => {
                let path = folder.path().join("ledger.db");
                sql.execute(&mut SqliteConnection::connect(path.to_str().unwrap()).await?).await.map(drop)
            }
            Self::Postgres(url) => sql.execute(&mut PgConnection::connect(url).await?).await.map(drop),
        }
    }
}

fn head(size: u64) -> HeadRow {
    let (hash, root, seal) = (vec![1], vec![2], vec![size as u8]);
    HeadRow { origin: "log".into(), size, hash, root, next_due: (size % 2 == 1).then_some(5), seal }
}

/// An event about the company.
fn event(company: Uuid, seq: u64) -> Event {
    Event {
        company: company.into(),
        id: Uuid::from_u128(seq.into()).into(),
        correlation_id: company.into(),
        end: true,
        seq,
        prev: Default::default(),
        at: Timestamp::from_micros(seq as i64),
        actor: Actor::ROOT,
        subject: Some(company),
        fact: Fact::SpaceCreate(NoData {}),
        text: None,
    }
}

fn add(rows: &mut Rows, event: &Event, text: Option<&[u8]>) {
    let body = event.to_line().unwrap();
    rows.add_event(event.seq, &EventIndex::of(event), &govledger_log::Hash::leaf(&body).0, &body, text);
}

async fn write(store: &Store, rows: &Rows) {
    let transaction = store.begin(Access::Write).await.unwrap();
    transaction.write(rows).await.unwrap();
    transaction.commit().await.unwrap();
}

async fn found(store: &Store, company: Uuid, count: u64) {
    let (transaction, mut rows) = (store.begin(Access::Write).await.unwrap(), Rows::new(company));
    assert!(transaction.create_head(company, head(count)).await.unwrap());
    (1..=count).for_each(|seq| add(&mut rows, &event(company, seq), Some(&[b'x'; 20_000])));
    transaction.write(&rows).await.unwrap();
    transaction.commit().await.unwrap();
}

async fn with_events(count: u64) -> (Place, Store) {
    let place = Place::new().await;
    let store = place.store();
    store.migrate(|_, _| {}).await.unwrap();
    found(&store, COMPANY, count).await;
    (place, store)
}

#[tokio::test]
async fn a_view_keeps_its_copy_of_text_until_that_is_erased() {
    let (_place, store) = with_events(2).await;
    let row = |version| Row {
        table: &SPACES,
        id: COMPANY,
        cells: vec![Cell::Text(1), Cell::Integer(version), Cell::Null],
    };
    for (versions, copy) in [(&[1][..], Some("Support")), (&[2, 3], None)] {
        let mut rows = Rows::new(COMPANY);
        versions.iter().for_each(|version| rows.add_view(row(*version), &|_, _| copy.map(str::to_owned)));
        write(&store, &rows).await;
    }
    let stored = async || store.scan_view(COMPANY, &SPACES, None).await.unwrap().remove(0).values;
    assert_eq!(stored().await[1..3], ["Support".into(), 3_i64.into()]);
    let mut erasure = Rows::new(COMPANY);
    erasure.erased = vec![1];
    write(&store, &erasure).await;
    assert_eq!(stored().await[1], Value::Null);
    let texts = store.chunk(COMPANY, 0, 2, Parts::Text).await.unwrap();
    assert_eq!(texts.iter().map(|line| line.seq).collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn the_database_refuses_to_rewrite_events() {
    let (place, store) = with_events(2).await;
    let last = match store.dialect() {
        Dialect::Sqlite => "REPLACE INTO events (key, at, hash, body) SELECT key, at, hash, body FROM events",
        Dialect::Postgres => "TRUNCATE events",
    };
    for sql in [
        "UPDATE events SET at = 9",
        "UPDATE events SET text = body",
        "UPDATE events SET text = NULL, at = 9",
        "DELETE FROM events",
        last,
    ] {
        let error = place.run(sql).await.unwrap_err().to_string();
        assert!(error.contains("append-only"), "{sql}: {error}");
    }
}

#[tokio::test]
async fn chunks_are_bounded_in_bytes_also_where_those_are_packed() {
    let (_place, store) = with_events(150).await;
    let first = store.chunk(COMPANY, 0, 150, Parts::All).await.unwrap();
    let second = store.chunk(COMPANY, first.len() as u64, 150, Parts::All).await.unwrap();
    assert!(!second.is_empty() && first.len() + second.len() == 150);
    assert_eq!((&first[0].body, first[0].at), (&event(COMPANY, 1).to_line().unwrap(), Some(1)));

    let (mut rows, small) = (Rows::new(COMPANY), event(COMPANY, 1));
    let large = [small.to_line().unwrap(), vec![b' '; 60_000]].concat();
    (151..=250).for_each(|seq| rows.add_event(seq, &EventIndex::of(&small), &[], &large, None));
    write(&store, &rows).await;
    assert_eq!(store.chunk(COMPANY, 150, 250, Parts::Body).await.unwrap().len(), 35);
}

#[tokio::test]
async fn no_sequence_reaches_into_the_next_company() {
    let (_place, store) = with_events(1).await;
    found(&store, Uuid::max(), 3).await;
    assert_eq!(store.chunk(COMPANY, 0, u64::MAX, Parts::Hash).await.unwrap().len(), 1);
    assert_eq!(store.chunk(COMPANY, LAST_SEQ, u64::MAX, Parts::Hash).await.unwrap(), []);
    store.visit(COMPANY, &[LAST_SEQ + 2], Parts::Hash, |line| panic!("{line:?}")).await.unwrap();
}

#[tokio::test]
async fn a_head_moves_only_from_the_expected_one_and_only_on_commit() {
    let (_place, store) = with_events(2).await;
    let abandoned = store.begin(Access::Write).await.unwrap();
    assert!(abandoned.move_head(COMPANY, &head(2), head(4)).await.unwrap());
    drop(abandoned);
    let transaction = store.begin(Access::Write).await.unwrap();
    assert!(!transaction.move_head(COMPANY, &head(4), head(5)).await.unwrap());
    assert!(transaction.move_head(COMPANY, &head(2), head(3)).await.unwrap());
    transaction.commit().await.unwrap();
    assert_eq!(store.head(COMPANY).await.unwrap(), Some(head(3)));
    assert_eq!(store.companies_due(5).await.unwrap(), [COMPANY]);
}

#[tokio::test]
async fn a_lost_reply_to_commit_is_an_error_although_it_took_effect() {
    let (_place, store) = with_events(1).await;
    let store = store
        .with_faults(|statement| matches!(statement, Statement::Script("COMMIT")).then_some(Fault::After));
    let cursor = govledger_store::CursorRow { seq: 4, seal: vec![1] };
    assert!(store.advance_cursor(COMPANY, "webhook", cursor.clone()).await.is_err());
    assert!(store.is_failing());
    assert_eq!(store.cursor(COMPANY, "webhook").await.unwrap(), Some(cursor));
}

#[tokio::test]
async fn a_sqlite_file_has_one_writer_and_any_readers() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("ledger.db");
    let first = Store::sqlite(&path).unwrap();
    first.migrate(|_, _| {}).await.unwrap();
    assert!(matches!(Store::sqlite(&path), Err(Error::InUse(_))));
    Store::sqlite_read_only(&path).unwrap().check_schema().await.unwrap();
    first.close().await;
    assert!(Store::sqlite(&path).is_ok());
}
