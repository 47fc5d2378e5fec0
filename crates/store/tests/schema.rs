//! Migrations, and the views as the model declares them.

use govledger_model::view::{ACTIONS, Cell, ColumnKind, Row, TABLES};
use govledger_store::{Error, Kind, Rows, ViewQuery, view_columns};
use sha2::{Digest, Sha256};
use sqlx::{Connection as _, PgConnection, SqliteConnection};
use uuid::Uuid;

use crate::{COMPANY, Place, with_events, write};

#[tokio::test]
async fn migrations_can_race_and_a_newer_schema_is_refused() {
    let place = Place::new().await;
    let store = place.store();
    let (first, second) = tokio::join!(store.migrate(|_, _| {}), store.migrate(|_, _| {}));
    assert_eq!(first.unwrap(), second.unwrap());
    place.run("INSERT INTO schema_versions VALUES (99)").await.unwrap();
    assert!(matches!(store.migrate(|_, _| {}).await, Err(Error::NewerSchema { found: 99, .. })));
}

#[test]
fn a_released_migration_never_changes() {
    let released = [
        (govledger_migrations::SQLITE[0], "8fff8ca049053f61934ca1c38e769b6c26490eb968194a262fafae06a347d69c"),
        (govledger_migrations::SQLITE[1], "51a6dcac223a41cce7b75702dd29daba1f5006224793dadb5aa55d586d476370"),
        (
            govledger_migrations::POSTGRES[0],
            "a8c9eb143ed4069bd82174b5285f2a1bea096ceff08131e6d93b691a77d91a35",
        ),
        (
            govledger_migrations::POSTGRES[1],
            "f4c4b848fd6673c3c2d856fc58dc8042c261297c80dd3ef39f578489ff716903",
        ),
    ];
    for (sql, checksum) in released {
        assert_eq!(hex::encode(Sha256::digest(sql)), checksum);
    }
}

#[tokio::test]
async fn a_database_whose_migration_had_another_text_is_refused() {
    let (place, store) = with_events(1).await;
    place.run("UPDATE properties SET value = 'ab12' WHERE name = 'migration_2_sha256'").await.unwrap();
    assert!(matches!(store.check_schema().await, Err(Error::ChangedMigration { version: 2 })));
    assert!(matches!(store.migrate(|_, _| {}).await, Err(Error::ChangedMigration { version: 2 })));
}

#[tokio::test]
async fn a_database_from_before_checksums_opens_and_gains_them() {
    let (place, store) = with_events(1).await;
    place.run("DELETE FROM properties WHERE name LIKE 'migration%'").await.unwrap();
    store.check_schema().await.unwrap();
    store.migrate(|_, _| {}).await.unwrap();
    place.run("UPDATE properties SET value = 'ab12' WHERE name = 'migration_1_sha256'").await.unwrap();
    assert!(matches!(store.check_schema().await, Err(Error::ChangedMigration { version: 1 })));
}

#[tokio::test]
async fn the_database_has_exactly_the_declared_views_and_columns() {
    let (place, _store) = with_events(1).await;
    let mut found: Vec<(String, String, String)> = match &place {
        Place::Sqlite(folder) => {
            let sql = "SELECT views.name, columns.name, iif(columns.type = 'INT', 'INTEGER', columns.type) \
                       FROM sqlite_schema views, pragma_table_info(views.name) columns \
                       WHERE views.type IN ('table', 'view') AND views.name LIKE 'view%'";
            let mut connection =
                SqliteConnection::connect(folder.path().join("ledger.db").to_str().unwrap()).await.unwrap();
            sqlx::query_as(sql).fetch_all(&mut connection).await.unwrap()
        }
        Place::Postgres(url) => {
            let sql = "SELECT table_name::text, column_name::text, upper(data_type) FROM information_schema.columns \
                       WHERE table_schema = current_schema() AND table_name LIKE 'view%'";
            sqlx::query_as(sql).fetch_all(&mut PgConnection::connect(url).await.unwrap()).await.unwrap()
        }
    };
    let sql_type = |kind| match (kind, &place) {
        (Kind::Id, Place::Postgres(_)) => "UUID",
        (Kind::Integer, Place::Postgres(_)) => "BIGINT",
        (Kind::Flag, Place::Postgres(_)) => "BOOLEAN",
        (Kind::Integer | Kind::Flag, Place::Sqlite(_)) => "INTEGER",
        _ => "TEXT",
    };
    let mut declared = Vec::new();
    for table in TABLES {
        let key = ["company_id", "id"].map(|name| (name.to_owned(), Kind::Id));
        let columns = key.into_iter().chain(view_columns(table));
        declared.extend(columns.map(|(name, kind)| (table.name.to_owned(), name, sql_type(kind).to_owned())));
    }
    found.sort();
    declared.sort();
    assert_eq!(found, declared);
}

#[tokio::test]
async fn every_view_holds_what_the_model_describes() {
    let (_place, store) = with_events(1).await;
    for &table in TABLES {
        let cells = table.columns.iter().map(|column| match column.kind {
            ColumnKind::Id => Cell::Id(COMPANY),
            ColumnKind::Word => Cell::Word("007".into()),
            ColumnKind::Integer => Cell::Integer(1 << 40),
            ColumnKind::Flag => Cell::Flag(true),
            ColumnKind::Time => Cell::Time(Default::default()),
            ColumnKind::Json => Cell::Json("[1]".into()),
            ColumnKind::Text => Cell::Text(1),
        });
        let full = Row { table, id: Uuid::from_u128(1), cells: cells.collect() };
        let mut empty = Row { table, id: Uuid::from_u128(2), cells: vec![Cell::Null; table.columns.len()] };
        // A call is keyed by the event of its text.
        for (cell, column) in empty.cells.iter_mut().zip(table.columns) {
            if table == &ACTIONS && column.kind == ColumnKind::Text {
                *cell = Cell::Text(2);
            }
        }
        let mut rows = Rows::new(COMPANY);
        [&full, &empty].into_iter().for_each(|row| rows.add_view(row.clone(), &|_, _| None));
        write(&store, &rows).await;
        assert_eq!(store.view_rows(COMPANY, &ViewQuery::new(table, 9)).await.unwrap(), [full, empty]);
    }
}
