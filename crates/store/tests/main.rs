//! The store, on PostgreSQL if `GOVLEDGER_TEST_POSTGRES_URL` names a server, and on SQLite otherwise.
#![cfg(test)]

mod schema;

use govledger_model::view::{Cell, Row, SPACES};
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

fn event(seq: u64) -> EventRow {
    let index = EventIndex {
        id: Uuid::from_u128(seq.into()),
        at: seq as i64,
        action: "agent.flag".into(),
        decision: if seq.is_multiple_of(50) { "deny" } else { "allow" },
        family: "governance",
        actor_id: None,
        subject_id: Some(COMPANY),
        correlation_id: COMPANY,
    };
    EventRow { seq, index, hash: [0; 32], body: vec![0xff; 20_000], text: Some(b"secret".into()) }
}

async fn with_events(count: u64) -> (Place, Store) {
    let place = Place::new().await;
    let store = place.store();
    store.migrate().await.unwrap();
    let transaction = store.begin(Access::Write).await.unwrap();
    assert!(transaction.create_head(COMPANY, head(count)).await.unwrap());
    transaction.append(COMPANY, (1..=count).map(event).collect()).await.unwrap();
    transaction.commit().await.unwrap();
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
    let transaction = store.begin(Access::Write).await.unwrap();
    transaction.put_view_rows(COMPANY, vec![row(1)], |_, _| Some("Support".into())).await.unwrap();
    transaction.put_view_rows(COMPANY, vec![row(2), row(3)], |_, _| None).await.unwrap();
    let stored = async || transaction.scan_view(COMPANY, &SPACES, None).await.unwrap().remove(0).1;
    assert_eq!(stored().await[1..3], ["Support".into(), 3_i64.into()]);
    transaction.erase(COMPANY, &[1]).await.unwrap();
    assert_eq!(stored().await[1], Value::Null);
    let texts = transaction.chunk(COMPANY, 0, 2, Parts::Text).await.unwrap();
    assert_eq!(texts.iter().map(|line| line.seq).collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn the_database_refuses_to_rewrite_events() {
    let (place, store) = with_events(2).await;
    let last = match store.dialect() {
        Dialect::Sqlite => "REPLACE INTO events SELECT * FROM events",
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
async fn chunks_are_bounded_in_bytes_and_filters_find_their_events() {
    let (_place, store) = with_events(150).await;
    let first = store.chunk(COMPANY, 0, 150, Parts::All).await.unwrap();
    let second = store.chunk(COMPANY, first.len() as u64, 150, Parts::Body).await.unwrap();
    assert!(!second.is_empty() && first.len() + second.len() == 150);
    assert_eq!(first[0].index, event(1).index.values());
    let filter = EventFilter {
        through: 149,
        descending: true,
        decision: Some("deny".into()),
        since: Some(3),
        ..Default::default()
    };
    let denied = store.find(COMPANY, &filter, 10, Parts::Hash).await.unwrap();
    assert_eq!(denied.iter().map(|line| line.seq).collect::<Vec<_>>(), [100, 50]);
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
    first.migrate().await.unwrap();
    assert!(matches!(Store::sqlite(&path), Err(Error::InUse(_))));
    Store::sqlite_read_only(&path).unwrap().check_schema().await.unwrap();
    first.close().await;
    assert!(Store::sqlite(&path).is_ok());
}
