//! Snapshots and unloading: what leaves memory comes back the same.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use govledger_store::{Statement, Value};
use serde_json::json;

use super::rig::*;
use crate::harness::{Database, World, eventually};

/// A stopped world with some of everything, and a snapshot of all that.
fn snapshotted() -> World {
    let mut world = World::example();
    world.model("scout").delegate("scout", &["tool:*", "approval.request"]).running("scout", "run");
    world.by("scout").ask(json!({})).is(201);
    world.by("scout").call(json!({"tool": "read_file", "amount": 5})).is(201);
    world.flagged("scout");
    world.config.snapshot_every = 1;
    world.restart();
    world.log_size();
    world.stop();
    world.config.snapshot_every = u64::MAX;
    world
}

/// Starts the server, and gives the earliest event after which it reads the log in order to load the company.
fn start_and_watch(world: &mut World) -> i64 {
    let (faults, earliest) = (Faults::restart(world), Arc::new(Mutex::new(i64::MAX)));
    let noted = Arc::clone(&earliest);
    faults.plan(move |statement| {
        if let Statement::Query(query) = statement
            && query.sql.contains("body FROM events")
            && let Some(Value::Integer(after)) = query.values.get(1)
        {
            let mut earliest = noted.lock().unwrap();
            *earliest = earliest.min(*after);
        }
        None
    });
    world.log_size();
    *earliest.lock().unwrap()
}

#[test]
fn a_start_replays_only_what_follows_the_snapshot() {
    let mut world = snapshotted();
    let size = number(&world.database, "SELECT size FROM snapshots");
    world.start();
    world.person("kim");
    assert_eq!(start_and_watch(&mut world), size as i64 - 1);
    assert_eq!(world.log_size(), size + 2);
    is_sound(&world.database, &world);
}

#[test]
fn a_damaged_snapshot_gives_the_state_of_a_full_replay() {
    let mut world = snapshotted();
    world.start();
    let digest = state_digest(world.by_root());
    let stored = stored_snapshot(&world, "body");
    let literal = |bytes: &[u8]| world.database.literal(bytes);
    let of_another = String::from_utf8(zstd::decode_all(&*stored).unwrap())
        .unwrap()
        .replace(&world.id("scout"), &world.id("nobody"));
    let damages = [
        format!("body = {}", literal(&zstd::encode_all(of_another.as_bytes(), 1).unwrap())),
        format!("body = {}", literal(&stored[..stored.len() / 2])),
        format!("body = {}", literal(b"")),
        format!("seal = {}", literal(&[0; 32])),
        "size = size - 1".to_owned(),
        "size = -1".to_owned(),
        "version = version + 1".to_owned(),
    ];
    world.sql("CREATE TABLE kept AS SELECT * FROM snapshots");
    for damage in damages {
        world.sql(&format!(
            "DELETE FROM snapshots; INSERT INTO snapshots SELECT * FROM kept; UPDATE snapshots SET {damage}"
        ));
        assert_eq!(start_and_watch(&mut world), 0, "{damage:.30}");
        assert_eq!(state_digest(world.by_root()), digest, "{damage:.30}");
    }
    read_file(world.by("scout")).fails(423, "agent_suspended");
}

#[test]
fn drift_names_a_rightly_sealed_snapshot_of_another_history() {
    let mut world = snapshotted();
    let anchor = world.database.data_dir().join("anchors").join(world.id("company"));
    let anchored = std::fs::read(&anchor).unwrap();
    back_up(&world.database);
    let mut go_on_with = |name| {
        put_back(&world.database);
        std::fs::write(&anchor, &anchored).unwrap();
        world.config.snapshot_every = 1;
        world.start();
        world.person(name);
        world.restart();
        let size = world.log_size();
        world.stop();
        assert_eq!(number(&world.database, "SELECT size FROM snapshots"), size);
        (size, ["seal", "body"].map(|column| world.database.literal(&stored_snapshot(&world, column))))
    };
    let (size, [seal, body]) = go_on_with("kim");
    assert_eq!(go_on_with("lee").0, size);
    let differences = || {
        let found = drift_of(&world.database, &world, None).unwrap().differences;
        Vec::from_iter(found.iter().map(|it| format!("{} {} {}", it.table, it.row, it.field)))
    };
    assert_eq!(differences(), [""; 0]);
    world.sql(&format!("UPDATE snapshots SET seal = {seal}, body = {body}"));
    assert_eq!(differences(), [format!("snapshots {size} body")]);
}

fn stored_snapshot(world: &World, column: &str) -> Vec<u8> {
    let hex = if world.database.is_postgres() {
        format!("encode({column}, 'hex')")
    } else {
        format!("hex({column})")
    };
    let digits = world.sql(&format!("SELECT {hex} FROM snapshots")).concat().concat();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn an_idle_company_leaves_memory_and_comes_back_the_same() {
    let mut world = scene(Database::new());
    (world.config.unload_after, world.config.snapshot_every) = (Duration::ZERO, 2);
    world.restart();
    for _ in 0..3 {
        world.name(
            "action",
            &world.by("scout").call(json!({"tool": "read_file", "amount": 1})).is(201).string("id"),
        );
        let digest = state_digest(world.by_root());
        eventually("it is unloaded", || world.metric("loaded_companies").unwrap() == 0);
        assert_eq!(state_digest(world.by_root()), digest);
        world.by("scout").post("/actions/$action/settle", json!({"outcome": "succeeded"})).is(200);
    }
    assert!(number(&world.database, "SELECT size FROM snapshots") >= world.log_size() - 2);
    is_sound(&world.database, &world);
}
