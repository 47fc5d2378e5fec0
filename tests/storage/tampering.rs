//! An administrator changes what is stored. The guards refuse, and without them verification tells.

use std::sync::atomic::{AtomicUsize, Ordering};

use govledger_audit::{Anchor, Options, Verdict, audit_folder, verify_proof};
use govledger_log::{Frontier, Hash};
use serde_json::json;

use super::rig::*;
use crate::harness::{Database, World, race};

/// The event that gets changed: the creation of Scout, which has text. Only this company began so early.
const AT: &str = "WHERE seq = 4 AND at = (SELECT min(at) FROM events)";

/// A world without guards, and the path of a later receipt. `kept` holds its events as they were.
fn unguarded() -> (World, String) {
    let world = scene(Database::new());
    let receipt = read_file(world.by("scout")).is(201).receipt_path();
    world.pass_seconds(1);
    world.another_company().model("pilot");
    world.database.drop_guards();
    world.sql("CREATE TABLE kept AS SELECT * FROM events");
    (world, receipt)
}

fn put_back(world: &World) {
    let columns = world.database.event_columns();
    world.sql(&format!("DELETE FROM events; INSERT INTO events ({columns}) SELECT {columns} FROM kept"));
}

#[track_caller]
fn is_broken_at(world: &World, receipt: &str, seq: u64, after: &str) {
    let verification = world.by_root().get(&format!("{receipt}/verify")).is(200);
    let expected = json!({"verified": false, "evidence": {"company_chain": {"valid": false, "first_bad_sequence": seq}}});
    assert!(world.matches(&verification.body, &expected), "after {after}: {verification:?}");
}

#[test]
fn the_database_refuses_all_but_appending_and_erasing() {
    let world = scene(Database::new());
    let other = world.database.literal(b"{}");
    let (columns, key) =
        (world.database.event_columns(), world.database.event_columns().split(", at").next().unwrap());
    let mut attempts = vec![
        format!("UPDATE events SET body = {other} {AT}"),
        format!("UPDATE events SET text = {other} {AT}"),
        format!("UPDATE events SET text = NULL, hash = {other} {AT}"),
        format!("UPDATE events SET text = NULL, at = 0 {AT}"),
        format!("UPDATE events SET text = NULL, {} {AT}", world.database.seq_set_to(99)),
        format!("DELETE FROM events {AT}"),
        "DELETE FROM events".to_owned(),
        format!(
            "INSERT INTO events ({columns}) SELECT {columns} FROM events {AT} ON CONFLICT ({key}) DO UPDATE SET body = {other}"
        ),
    ];
    attempts.push(match world.database.is_postgres() {
        true => "TRUNCATE events".to_owned(),
        false => format!("REPLACE INTO events ({columns}) SELECT {columns} FROM events {AT}"),
    });
    for attempt in attempts {
        let refusal = world.database.try_sql(&world.expand(&attempt)).expect_err(&attempt);
        assert!(refusal.to_string().contains("append-only"), "{attempt}: {refusal}");
    }
    is_sound(&world.database, &world);
}

#[test]
fn a_change_to_any_stored_column_is_found_at_its_event() {
    let (world, receipt) = unguarded();
    let literal = |bytes: &[u8]| world.database.literal(bytes);
    let body = stored_events(&world)[3].replace("\"model\"", "\"human\"");
    let (hash, body) = (literal(&Hash::leaf(body.as_bytes()).0), literal(body.as_bytes()));
    let changes = [
        world.database.seq_set_to(99),
        "at = at + 1".to_owned(),
        "text = NULL".to_owned(),
        "body = substr(body, 1, length(body) - 1)".to_owned(),
        format!("hash = {hash}"),
        format!("body = {body}"),
        format!("body = {body}, hash = {hash}"),
        format!("body = {}", literal(b"\xff")),
        format!("text = {}", literal(br#"{"seq":4,"salt":"00","name":"Other"}"#)),
    ];
    for change in changes {
        world.sql(&format!("UPDATE events SET {change} {AT}"));
        is_broken_at(&world, &receipt, 4, &change);
        put_back(&world);
        world.shows(&format!("{receipt}/verify"), json!({"verified": true}));
    }
}

#[test]
fn an_index_that_hides_or_invents_an_event_is_found_at_it_and_rebuilt() {
    let key = if Database::new().is_postgres() { "seq" } else { "key" };
    let of_scout = |world: &World| world.by_owner().get("/receipts?subject_id=$scout").items().len();
    let copied = format!(
        "UPDATE index_tail SET terms = (SELECT terms FROM index_tail WHERE {key} = 4) WHERE {key} = 5"
    );
    for (change, seq, found_count) in
        [(format!("DELETE FROM index_tail WHERE {key} = 4"), 4, 0), (copied, 5, 1)]
    {
        let mut world = scene(Database::new());
        let receipt = read_file(world.by("scout")).is(201).receipt_path();
        world.sql(&change);
        assert_eq!(of_scout(&world), found_count);
        is_broken_at(&world, &receipt, seq, &change);
        let differences = drift_of(&world.database, &world, None).unwrap().differences;
        assert_eq!(
            Vec::from_iter(differences.iter().map(|it| format!("{} {}", it.table, it.row))),
            [format!("index {seq}")]
        );
        world.stop();
        operate(&world.database, &["rebuild"]).exits(0);
        world.start();
        assert_eq!(of_scout(&world), 1);
        is_sound(&world.database, &world);
    }
}

#[test]
fn a_swapped_foreign_or_missing_event_stops_its_company_alone() {
    let (mut world, receipt) = unguarded();
    let other = world.another_company().token("morgan");
    world.sql("DROP TABLE kept; CREATE TABLE kept AS SELECT * FROM events");
    let own = "at = (SELECT min(at) FROM events)";
    let moved = |from, to| {
        format!("UPDATE events SET {} WHERE {own} AND seq = {from};", world.database.seq_set_to(to))
    };
    let theirs = world.with_token(&other).get("/log/events").is(200).text.lines().next().unwrap().to_owned();
    let [hash, body] =
        [&Hash::leaf(theirs.as_bytes()).0, theirs.as_bytes()].map(|it| world.database.literal(it));
    let foreign = format!("UPDATE events SET hash = {hash}, body = {body} {AT}");
    let deleted = format!("DELETE FROM events {AT};");
    for change in [moved(4, 99) + &moved(5, 4) + &moved(99, 5), foreign, deleted] {
        world.sql(&change);
        is_broken_at(&world, &receipt, 4, &change);
        world.restart();
        assert!(
            read_file(world.by("scout")).fails(503, "ledger_broken").string("detail").contains("event 4 ")
        );
        world.with_token(&other).get("/me").is(200);
        assert_eq!(world.metric("damaged_companies").unwrap(), 1);
        is_broken_at(&world, &receipt, 4, &change);
        let report = world.audit_of(world.export().path());
        assert_eq!((report.verdict, report.first_bad_sequence), (Verdict::Broken, Some(4)), "{change}");
        put_back(&world);
        world.restart();
        world.by("scout").get("/me").is(200);
    }
}

#[test]
fn a_change_to_any_column_of_the_head_breaks_its_seal() {
    let mut world = scene(Database::new());
    let zeros = world.database.literal(&[0; 32]);
    let bytes = ["hash", "root", "seal"].map(|column| format!("{column} = {zeros}"));
    let others = ["origin = origin || '1'", "size = size - 1", "size = -1", "next_due = NULL"];
    world.sql("CREATE TABLE kept AS SELECT * FROM heads");
    for change in others.map(str::to_owned).into_iter().chain(bytes) {
        world.sql(&format!("UPDATE heads SET {change}"));
        world.restart();
        read_file(world.by("scout")).fails(503, "ledger_broken");
        world.sql("DELETE FROM heads; INSERT INTO heads SELECT * FROM kept");
        world.restart();
        world.by("scout").get("/me").is(200);
    }
}

#[test]
fn deleting_the_last_ten_events_fails_against_the_seal_the_anchor_and_a_receipt() {
    let mut world = scene(Database::new());
    let first = read_file(world.by("scout")).is(201).receipt_path();
    let kept = stored_events(&world);
    world.sql("CREATE TABLE kept AS SELECT * FROM heads");
    let last = (0..10).map(|_| read_file(world.by("scout")).is(201).receipt_path()).last().unwrap();
    let proof = world.by_owner().get(&format!("{last}/proof")).is(200).text;
    world.stop();
    world.database.drop_guards();
    world.sql(&format!("DELETE FROM events WHERE seq > {}", kept.len()));

    // The head as anyone can compute it.
    let (mut tree, hash) = (Frontier::default(), Hash::leaf(kept.last().unwrap().as_bytes()));
    kept.iter().for_each(|event| drop(tree.append(Hash::leaf(event.as_bytes()))));
    let [hash, root] = [hash, tree.root()].map(|hash| world.database.literal(&hash.0));
    world.sql(&format!("UPDATE heads SET size = {}, hash = {hash}, root = {root}", kept.len()));
    world.start();
    read_file(world.by("scout")).fails(503, "ledger_broken");
    is_broken_at(&world, &first, kept.len() as u64 + 1, "a computed head");

    // The head as it once was, with its true seal.
    world.sql("DELETE FROM heads; INSERT INTO heads SELECT * FROM kept");
    world.restart();
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    is_broken_at(&world, &first, kept.len() as u64 + 1, "an old head");

    // With the anchors gone too, the server will not guess, and only someone who kept a receipt can tell.
    world.stop();
    std::fs::remove_dir_all(world.database.data_dir().join("anchors")).unwrap();
    world.start();
    read_file(world.by("scout")).fails(503, "ledger_unanchored");
    world.by_root().post("/log/accept", crate::harness::because()).is(200);
    world.passes_audit();
    let since = Some(Anchor::parse(proof.as_bytes()).unwrap());
    let options = Options { since, ..Options::trusting(world.verifier_key.parse().unwrap()) };
    assert_eq!(audit_folder(world.export().path(), &options, drop).verdict, Verdict::Broken);
}

/// A long log would make each walk slow, so the thousand rounds are spread over ten companies.
#[test]
fn a_thousand_checks_under_heavy_writes_raise_no_alarm() {
    let world = scene(Database::new());
    for _ in 0..10 {
        let company = scene_at(&world.url, &world.database);
        let (key, rounds) = (company.verifier_key.parse().unwrap(), AtomicUsize::new(0));
        let check = |_| {
            while let round @ ..100 = rounds.fetch_add(1, Ordering::Relaxed) {
                let receipt = read_file(company.by("scout")).is(201).receipt_path();
                let proof = company.by_owner().get(&format!("{receipt}/proof")).is(200).text;
                assert_eq!(verify_proof(proof.as_bytes(), Some(&key)).report.verdict, Verdict::Verified);
                company
                    .shows(&format!("{receipt}/verify?quick={}", round % 4 != 0), json!({"verified": true}));
                if round % 20 == 0 {
                    company.passes_audit();
                }
            }
        };
        let written =
            under_load(4, |name| try_command(&company, &company.url, name), |_| drop(race(10, check)));
        assert!(!written.is_empty());
    }
}
