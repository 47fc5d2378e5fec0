//! What only PostgreSQL has: TLS, roles, several migrators, and transactions that lose to others.

mod connections;

use std::thread;

use govledger_store::POSTGRES_RUNTIME_ROLE;
use reqwest::Url;
use serde_json::json;
use sqlx::{Connection, PgConnection};
use uuid::Uuid;

use super::rig::*;
use crate::harness::{Database, World, block_on, eventually, race};

/// Runs this PL/pgSQL for each event that is appended. A deferred trigger runs as a part of COMMIT.
fn on_append(world: &World, timing: &str, statements: &str) {
    world.database.sql(&format!(
        "CREATE OR REPLACE FUNCTION on_append() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statements}; RETURN NULL; END $$;
         DROP TRIGGER IF EXISTS on_append ON events; DROP SEQUENCE IF EXISTS tries; CREATE SEQUENCE tries;
         CREATE CONSTRAINT TRIGGER on_append AFTER INSERT ON events DEFERRABLE INITIALLY {timing}
         FOR EACH ROW EXECUTE FUNCTION on_append()"
    ));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_serialization_failure_or_a_deadlock_is_retried_until_a_deadline() {
    let world = scene(Database::postgres());
    let create = || world.by_owner().post("/tasks", json!({"title": "Plan"}));
    for (code, timing) in [("40001", "IMMEDIATE"), ("40001", "DEFERRED"), ("40P01", "IMMEDIATE")] {
        on_append(&world, timing, &format!("IF nextval('tries') <= 3 THEN RAISE SQLSTATE '{code}'; END IF"));
        create().is(201).records(&["task.create"]);
        assert_eq!(number(&world.database, "SELECT last_value FROM tries"), 4);
    }
    on_append(&world, "IMMEDIATE", "RAISE SQLSTATE '40001'");
    assert_eq!(create().fails(503, "unavailable").records(&[]).header("retry-after"), Some("1"));
    world.sql("DROP TRIGGER on_append ON events");
    create().is(201);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_slow_commit_whose_connection_is_cut_is_not_made_a_second_time() {
    let mut database = Database::postgres();
    let relay = Relay::before(&mut database);
    let world = scene(database);
    // Longer than the wait for the head's lock, and shorter than the deadline of retries.
    on_append(&world, "DEFERRED", "IF nextval('tries') = 1 THEN PERFORM pg_sleep(4); END IF");
    let committing =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    let created = thread::scope(|scope| {
        let creating = scope.spawn(|| world.by_owner().post("/tasks", json!({"title": "Once"})));
        eventually("it is committing", || creating.is_finished() || number(&world.database, committing) == 1);
        relay.cut();
        creating.join().unwrap()
    });
    read_file(world.by("scout")).is(201);
    created.records(&["task.create"]);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_number_of_migrations_can_run_at_once() {
    for _ in 0..3 {
        let database = Database::postgres();
        race(4, |_| operate(&database, &["migrate"]).exits(0));
        assert_eq!(database.sql("SELECT count(*) = max(version) FROM schema_versions"), [["t"]]);
        read_file(scene(database).by("scout")).is(201);
    }
}

#[test]
fn a_schema_of_a_later_release_is_refused() {
    let mut world = scene(Database::new());
    world.stop();
    world.sql("INSERT INTO schema_versions VALUES (99)");
    operate(&world.database, &["serve", "--listen=127.0.0.1:0"]).exits(1).says("upgrade govledger");
    operate(&world.database, &["migrate"]).exits(1).says("upgrade govledger");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_runtime_role_can_serve_and_erase_but_not_rewrite() {
    let mut database = Database::postgres();
    operate(&database, &["migrate"]).exits(0);
    let login = format!("runtime_{}", Uuid::now_v7().simple());
    database.sql(POSTGRES_RUNTIME_ROLE);
    database.sql(&format!("CREATE ROLE {login} LOGIN PASSWORD '{login}' IN ROLE govledger_runtime"));
    let mut url = Url::parse(database.url.as_ref().unwrap()).unwrap();
    url.set_username(&login).and(url.set_password(Some(&login))).unwrap();
    // The role exists now, and that alone gives it nothing in another database.
    let other = Database::postgres();
    operate(&other, &["migrate"]).exits(0);
    assert_eq!(other.sql("SELECT has_table_privilege('govledger_runtime', 'heads', 'SELECT')"), [["f"]]);
    database.sql("REVOKE ALL ON index_tail FROM govledger_runtime");
    let owner = database.url.replace(url.to_string());
    operate(&database, &["serve", "--listen=127.0.0.1:0"])
        .exits(1)
        .says("index_tail")
        .says("govledger migrate");
    database.url = owner;
    race(3, |_| operate(&database, &["migrate"]).exits(0).says("has its rights"));
    database.url = Some(url.into());

    let mut world = scene(database);
    world.config.snapshot_every = 1;
    world.restart();
    try_command(&world, &world.url, "keyed").unwrap();
    world.by("scout").post("/agents/me/heartbeat", json!({})).is(200);
    world.by_owner().post("/erasures", json!({"principal_id": "$scout", "reason": "Asked for"})).is(201);
    world.restart();
    assert_eq!(
        world.sql("SELECT (SELECT count(*) FROM snapshots), (SELECT count(*) FROM heartbeats)"),
        [["1", "1"]]
    );
    operate(&world.database, &["rebuild"]).exits(0);

    for attempt in [
        "UPDATE events SET body = body",
        "DELETE FROM events",
        "TRUNCATE events",
        "DROP TABLE events",
        "DROP TRIGGER events_refuse_update ON events",
        "ALTER TABLE events DISABLE TRIGGER USER",
        "SET session_replication_role = replica",
        "DELETE FROM heads",
    ] {
        let refusal = world.database.try_sql(attempt).expect_err(attempt);
        assert_eq!(refusal.as_database_error().unwrap().code().unwrap(), "42501", "{attempt}: {refusal}");
    }
    assert!(
        world
            .database
            .try_sql("UPDATE events SET text = body")
            .unwrap_err()
            .to_string()
            .contains("append-only")
    );
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_is_given_up_behind_a_locked_table_does_not_wait_on_in_the_server() {
    let world = scene(Database::postgres());
    let mut locker = block_on(PgConnection::connect(world.database.url.as_ref().unwrap())).unwrap();
    block_on(sqlx::raw_sql("BEGIN; LOCK TABLE view_tasks IN SHARE MODE").execute(&mut locker)).unwrap();
    let failed = world.by_owner().post("/tasks", json!({"title": "Plan"})).fails(503, "unavailable");
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    assert_eq!(number(&world.database, waiting), 0);
    may_read_file(world.by("scout")).is(200);
    block_on(locker.close()).unwrap();
    failed.records(&[]);
}
