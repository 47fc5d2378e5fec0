//! Erased text is gone from the storage itself.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use serde_json::json;

use super::rig::*;
use crate::harness::{Database, World, eventually, race};

const MARKER: &str = "Zanzibar";

fn tables_with_marker(world: &World) -> Vec<String> {
    let tables = world.sql(match world.database.is_postgres() {
        true => "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'",
        false => "SELECT name FROM sqlite_schema WHERE type = 'table'",
    });
    let digits: String = MARKER.bytes().map(|byte| format!("{byte:02x}")).collect();
    let holds = |text: &str| text.contains(MARKER) || text.contains(&digits);
    let mut places = tables.concat();
    places.retain(|table| holds(&world.sql(&format!("SELECT * FROM {table}")).concat().concat()));
    places
}

/// Another process reads the files: closing one here would release the locks of this process's server.
fn count_in_files(world: &World) -> usize {
    let grep = Command::new("grep").args(["-raoh", MARKER]).arg(world.database.data_dir()).output();
    String::from_utf8(grep.unwrap().stdout).unwrap().lines().count()
}

#[test]
fn erased_text_is_in_no_table_and_soon_in_no_file() {
    let mut world = scene(Database::new());
    world.config.snapshot_every = 50;
    world.restart();
    // Enough rows, of enough sizes, that pages split and rows move and overflow.
    let create = |client: usize| {
        let create = |round: usize| {
            let (title, context) = (MARKER.repeat(1 + round % 20), MARKER.repeat(round * client * 10));
            let owner = world.by_owner().idempotency_key(&format!("{client}-{round}"));
            let task = owner.post("/tasks", json!({"title": title, "context": context})).is(201);
            world
                .by_owner()
                .patch(&format!("/tasks/{}", task.string("id")), json!({"state": "blocked"}))
                .is(200);
            [task.sequence(), world.by_owner().post("/agents", json!({"name": title})).is(201).sequence()]
        };
        (0..25).flat_map(create).collect::<Vec<_>>()
    };
    let sequences = race(6, create).concat();
    assert_eq!(tables_with_marker(&world).len(), 3);
    assert!(world.database.is_postgres() || count_in_files(&world) > 1_000);

    world.by_owner().post("/erasures", json!({"sequences": sequences, "reason": "Asked for"})).is(201);

    assert_eq!(tables_with_marker(&world), [""; 0]);
    assert!(!fs::read_to_string(world.export().path().join("texts.jsonl")).unwrap().contains(MARKER));
    eventually("no file has it", || count_in_files(&world) == 0);
    is_sound(&world.database, &world);
}

#[test]
fn a_scrub_that_a_reader_prevents_is_done_once_it_has_gone_also_after_a_crash() {
    for crashes in [false, true] {
        let mut world = scene(Database::sqlite());
        let task = world.by_owner().post("/tasks", json!({"title": "Task", "context": MARKER.repeat(2_000)}));
        let mut reader = Command::new("python3");
        let script = "import sqlite3, sys; it = sqlite3.connect(sys.argv[1]); it.execute('BEGIN'); \
                      print(it.execute('SELECT count(*) FROM events').fetchone(), flush=True); input()";
        reader.args(["-c", script]).arg(world.database.data_dir().join("ledger.db"));
        let mut reader = reader.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(reader.stdout.take().unwrap()).lines().next().unwrap().unwrap();

        world
            .by_owner()
            .post("/erasures", json!({"sequences": [task.sequence()], "reason": "Asked for"}))
            .is(201);
        world.flagged("scout");
        assert!(count_in_files(&world) > 1_000);
        assert_eq!(world.metric("unscrubbed_erasures").unwrap(), 1);
        if crashes {
            world.crash();
            world.start();
        }
        writeln!(reader.stdin.take().unwrap()).unwrap();
        assert!(reader.wait().unwrap().success());

        eventually("it is scrubbed", || world.metric("unscrubbed_erasures").unwrap() == 0);
        assert_eq!(count_in_files(&world), 0);
    }
}

#[test]
fn text_that_is_put_back_is_not_shown_and_is_drift() {
    let world = scene(Database::new());
    world.sql("CREATE TABLE kept AS SELECT text FROM events WHERE seq = 4");
    world.by_owner().post("/erasures", json!({"sequences": [4], "reason": "Asked for"})).is(201);
    world.database.drop_guards();
    world.sql("UPDATE events SET text = (SELECT text FROM kept) WHERE seq = 4");

    world.shows("/agents/$scout", json!({"name": null}));
    assert!(!world.by_owner().get("/log/texts").is(200).text.contains("Scout"));
    let differences = drift_of(&world.database, &world, None).unwrap().differences;
    assert_eq!(
        Vec::from_iter(differences.iter().map(|it| [&it.table, &it.row, &it.field])),
        [["events", "4", "text"]]
    );
}

#[test]
fn erasing_a_person_finds_their_texts_whatever_the_indexes_and_views_say() {
    let world = scene(Database::new());
    world.principal("zed", json!({"kind": "human", "name": MARKER}));
    let offer = json!({"to_owner_id": "$zed", "reason": format!("{MARKER} knows it best")});
    let transfer = world.by_owner().post("/agents/$scout/ownership/transfer", offer).is(201).string("id");
    world
        .by("zed")
        .post(&format!("/agents/$scout/ownership/transfer/{transfer}/reject"), json!({"reason": MARKER}))
        .is(200);
    world.sql("DELETE FROM index_tail; DELETE FROM view_transfers");

    world.by_owner().post("/erasures", json!({"principal_id": "$zed", "reason": "Asked for"})).is(201);
    assert_eq!(tables_with_marker(&world), [""; 0]);
    world.shows("/agents/$scout", json!({"name": "Scout"}));
}

#[test]
fn a_person_is_not_recorded_as_erased_while_an_event_is_hidden() {
    let world = scene(Database::new());
    world.database.drop_guards();
    world.sql(&format!("UPDATE events SET {} WHERE seq = 4", world.database.seq_set_to(-4)));
    let erasure = json!({"principal_id": "$scout", "reason": "Asked for"});
    world.by_owner().post("/erasures", erasure).fails(503, "ledger_broken");
}

#[test]
fn the_flag_of_a_model_that_was_made_during_a_stop_loses_its_copy_too() {
    let world = scene(Database::new());
    world.by_owner().post("/suspensions", crate::harness::because()).is(201);
    let created = world.by_owner().post("/agents", json!({"name": "Late", "adapter_type": "http"})).is(201);
    let lacking = || number(&world.database, "SELECT count(*) FROM view_flags WHERE reason IS NULL");
    assert_eq!(lacking(), 0);
    world
        .by_owner()
        .post("/erasures", json!({"sequences": [created.sequence()], "reason": "Asked for"}))
        .is(201);
    assert_eq!(lacking(), 1);
    is_sound(&world.database, &world);
}

#[test]
fn erasing_any_copy_of_a_paused_call_takes_them_all_and_no_other_call() {
    for (named, decision) in [
        (0, "approved"),
        (1, "approved"),
        (2, "approved"),
        (3, "approved"),
        (3, "rejected"),
        (0, "withdrawn"),
    ] {
        let world = scene(Database::new());
        world.policy(json!([{"action": "tool:pay", "class": "write", "mode": "approval"}]));
        let pay = |whom: &str| json!({"tool": "pay", "resource": whom, "arguments": {"to": whom}});
        let send = || world.by("scout").call(pay(MARKER));
        world.paused("scout", pay(MARKER), "payment");
        let mut copies = vec![world.log_size() - 1, world.log_size()];
        send().fails(403, "approval_required");
        copies.push(world.log_size());
        world.paused("scout", pay("Oslo"), "other");
        if decision == "withdrawn" {
            world.by("scout").post("/approvals/$payment/withdraw", json!({})).is(200);
            let retry = crate::harness::with(pay(MARKER), json!({"approval_id": "$payment"}));
            world.by("scout").call(retry).fails(409, "approval_not_usable");
        } else {
            world.decide("morgan", "payment", decision).is(200);
            send().is(if decision == "approved" { 201 } else { 403 });
        }
        copies.push(world.log_size());

        let erasure = json!({"sequences": [copies[named]], "reason": "Asked for"});
        for (path, sequences) in [
            ("/erasures?dry_run=true", &copies[..]),
            ("/erasures", &copies[..]),
            ("/erasures", &copies[named..=named]),
        ] {
            assert_eq!(world.by_owner().post(path, erasure.clone())["sequences"], json!(sequences));
        }
        assert_eq!(tables_with_marker(&world), [""; 0]);
        let texts = world.by_owner().get("/log/texts").is(200).text;
        assert!(!texts.contains(MARKER) && texts.contains("Oslo"));
        is_sound(&world.database, &world);
    }
}
