//! Drift between the log and all that is derived from it, and rebuilding that.

use std::process::Stdio;

use govledger_ledger::Maintenance;
use govledger_model::{Digest, StateDigest};
use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Database, World, because, block_on, eventually};

/// Each difference as `table row field`, with names in place of ids.
fn differences(world: &World, server: Option<StateDigest>) -> Vec<String> {
    let found = drift_of(&world.database, world, server).unwrap().differences;
    found.iter().map(|it| world.abbreviate(&format!("{} {} {}", it.table, it.row, it.field))).collect()
}

/// Long enough to have Merkle hashes, and with a snapshot.
fn grown() -> World {
    let mut world = scene(Database::new());
    world.model("pilot").flagged("pilot").person("kim");
    under_load(
        16,
        |name| try_command(&world, &world.url, &format!("early{name}")),
        |load| load.goes_on_for(256),
    );
    world.config.snapshot_every = 1;
    world.restart();
    world.log_size();
    world.config.snapshot_every = u64::MAX;
    world.restart();
    world
}

#[test]
fn each_kind_is_named_beside_a_server_under_writes_and_a_rebuild_mends_what_is_derived() {
    let mut world = grown();
    let (zeros, snapshot) =
        (world.database.literal(&[0; 32]), number(&world.database, "SELECT size FROM snapshots"));
    let derived = [
        format!("snapshots {snapshot} seal"),
        "merkle_nodes 8/0 hash".to_owned(),
        "view_agents $scout name".to_owned(),
        "view_agents $pilot flag_id".to_owned(),
        "view_tokens $kim-token *".to_owned(),
        "view_groups $nobody *".to_owned(),
    ];
    let send = |name: &str| try_command(&world, &world.url, name);
    under_load(1, send, |load| {
        load.goes_on_for(5);
        assert_eq!(differences(&world, Some(state_digest(world.by_root()))), [""; 0]);
        world.sql(&format!(
            "UPDATE snapshots SET seal = {zeros}; UPDATE merkle_nodes SET hash = {zeros} WHERE level = 8 AND position = 0;
             UPDATE view_agents SET name = 'Other' WHERE id = '$scout';
             UPDATE view_agents SET flag_id = NULL WHERE id = '$pilot';
             DELETE FROM view_tokens WHERE id = '$kim-token';
             INSERT INTO view_groups (company_id, id) VALUES ('$company', '$nobody')"
        ));
        assert_eq!(differences(&world, None), derived);
    });
    operate(&world.database, &["drift"])
        .exits(1)
        .says("view_agents")
        .says(&world.id("pilot"))
        .says("flag_id");
    read_file(world.by("pilot")).fails(423, "agent_suspended");
    world.by("kim").get("/me").is(200);

    world.stop();
    operate(&world.database, &["rebuild"]).exits(0);
    operate(&world.database, &["drift"]).exits(0);
    world.start();
    is_sound(&world.database, &world);
}

#[test]
fn an_events_time_missing_text_and_a_servers_state_are_compared_too() {
    let world = scene(Database::new());
    let server = state_digest(world.by_root());
    world.database.drop_guards();
    world.sql("UPDATE events SET at = 0 WHERE seq = 3; UPDATE events SET text = NULL WHERE seq = 1");
    let found = differences(&world, Some(StateDigest { digest: Digest([0; 32]), ..server }));
    assert_eq!(found[..3], ["events 3 at", "server 6 state_digest", "events 1 text"]);
    assert!(
        differences(&world, Some(StateDigest { sequence: 99, ..server }))
            .contains(&"server 99 sequence".to_owned())
    );
}

#[test]
fn each_column_of_a_call_is_compared_as_sql_users_see_it() {
    let world = scene(Database::new());
    ["first", "second", "third"].iter().for_each(|name| {
        world.by("scout").call(json!({"tool": "read_file", "resource": name})).is(201).named(name);
    });
    let table = if world.database.is_postgres() { "view_actions" } else { "actions" };
    world.sql(&format!(
        "UPDATE {table} SET run_id = agent_id, status = 'failed', resource = 'other' WHERE resource = 'first';
         DELETE FROM {table} WHERE resource = 'second'; UPDATE {table} SET id = run_id WHERE resource = 'third'"
    ));
    let expected = ["$first run_id", "$first resource", "$first status", "$second *", "$third id"];
    assert_eq!(differences(&world, None), expected.map(|it| format!("view_actions {it}")));
}

#[test]
fn on_sqlite_the_definition_of_the_view_of_calls_is_compared_and_rebuilt() {
    let mut world = scene(Database::sqlite());
    read_file(world.by("scout")).is(201);
    world.stop();
    for kind in ["VIEW", "TABLE"] {
        world.sql(&format!("DROP VIEW view_actions; CREATE {kind} view_actions AS SELECT 1 WHERE FALSE"));
        assert_eq!(differences(&world, None), ["view_actions * definition"]);
        operate(&world.database, &["rebuild"]).exits(0);
        assert_eq!(world.sql("SELECT status FROM view_actions"), [["authorized"]]);
    }
}

#[test]
fn what_a_server_changes_meanwhile_is_no_drift_and_its_log_can_be_emptied_all_along() {
    let world = grown();
    let company = world.id("company").parse().unwrap();
    world.by("scout").call(json!({"tool": "read_file", "resource": "old"})).is(201).named("old");
    // This row changes too, and a change keeps its forged copy of the name.
    world.sql("UPDATE view_agents SET name = 'Other' WHERE id = '$pilot'");
    let mut is_first = true;
    let change = || {
        world.by("scout").post("/actions/$old/settle", json!({"outcome": "failed"})).is(200);
        world.by_owner().post("/agents/$pilot/suspension/lift", because()).is(200);
        world.by_owner().post("/erasures", json!({"principal_id": "$scout", "reason": "Asked for"})).is(201);
        world.person("lee");
        if !world.database.is_postgres() {
            assert_eq!(world.sql("PRAGMA wal_checkpoint(TRUNCATE)"), [["0", "0", "0"]]);
        }
    };
    let meanwhile = |_| {
        if std::mem::take(&mut is_first) {
            std::thread::scope(|scope| drop(scope.spawn(change)));
        }
    };
    let drift = block_on(async {
        Maintenance::inspect(&world.database.config()).await?.drift(company, None, meanwhile).await
    });
    let found = drift
        .unwrap()
        .differences
        .into_iter()
        .map(|it| world.abbreviate(&format!("{} {}", it.row, it.field)));
    assert_eq!(Vec::from_iter(found), ["$pilot name"]);
}

#[test]
fn a_log_that_does_not_verify_is_not_rebuilt_from() {
    let mut world = scene(Database::new());
    world.stop();
    world.database.drop_guards();
    world.sql("DELETE FROM events WHERE seq = 3");
    world.changes_nothing(|| operate(&world.database, &["rebuild"]).exits(1).says("event 3 is missing"));
    operate(&world.database, &["drift"]).exits(1).says("event 3 is missing");
}

#[test]
fn a_rebuild_keeps_the_last_copy_of_a_text_until_it_is_erased() {
    let mut world = scene(Database::new());
    world.stop();
    world.sql("UPDATE events SET text = NULL WHERE seq = 1");
    operate(&world.database, &["drift"]).exits(1).says("does not mend `events`");
    world.changes_nothing(|| operate(&world.database, &["rebuild"]).exits(1).says("lacks its text"));
    world.start();
    world.by_owner().post("/erasures", json!({"sequences": [1], "reason": "Lost"})).is(201);
    world.stop();
    operate(&world.database, &["rebuild"]).exits(0);
    operate(&world.database, &["drift"]).exits(0);
}

#[test]
fn a_rebuild_that_is_killed_half_way_changes_nothing() {
    let mut world = scene(Database::new());
    world.flagged("scout");
    world.sql("UPDATE view_agents SET name = 'Other'");
    world.stop();
    // A trigger holds the rebuild up, after it has emptied every view and filled some.
    let (hold, release) = match world.database.is_postgres() {
        true => (
            "CREATE TABLE held AS SELECT 1;
             CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
                 'BEGIN WHILE EXISTS (SELECT FROM held) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END';
             CREATE TRIGGER hold AFTER INSERT ON view_tokens EXECUTE FUNCTION hold()",
            "DELETE FROM held",
        ),
        // It writes until the page cache spills, so that the write-ahead log holds a part of the transaction.
        false => (
            "CREATE TABLE spill (bytes BLOB);
             CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;
             CREATE TRIGGER hold AFTER INSERT ON view_tokens BEGIN
                 INSERT INTO spill VALUES (randomblob(40000000)); SELECT * FROM endless;
             END",
            "DROP TRIGGER hold",
        ),
    };
    let is_held = || {
        match world.database.is_postgres() {
        true => !world.sql("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'").is_empty(),
        false => world.database.data_dir().join("ledger.db-wal").metadata().is_ok_and(|log| log.len() > 1_000_000),
    }
    };
    world.changes_nothing(|| {
        world.sql(hold);
        let binary = Binary::new();
        let mut rebuild = binary.command(&["rebuild"]);
        let mut rebuild = rebuild.args(world.database.arguments()).stdout(Stdio::null()).spawn().unwrap();
        eventually("the rebuild is half-way", || is_held() || rebuild.try_wait().unwrap().is_some());
        rebuild.kill().unwrap();
        assert_eq!(rebuild.wait().unwrap().code(), None);
        world.sql(release);
    });

    operate(&world.database, &["rebuild"]).exits(0);
    world.start();
    world
        .by_owner()
        .post("/agents/$scout/suspension/lift", because())
        .is(200)
        .has(json!({"suspended": false}));
    is_sound(&world.database, &world);
}
