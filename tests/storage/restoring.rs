//! Backups, what a restored one has lost, and going on after that.

use std::fs;

use govledger_audit::{Anchor, Options, Verdict, audit_folder};
use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Database, TOKENS, World, because, eventually, with};

#[test]
fn a_backup_that_lacks_nothing_just_works() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    restore(&mut world);
    read_file(world.by("scout")).is(201);
    assert!(world.database.try_sql("DELETE FROM events").is_err(), "the guards are part of a backup");
    is_sound(&world.database, &world);
}

#[test]
fn a_backup_from_before_a_flag_lets_nobody_act() {
    let mut world = scene(Database::new());
    let quiet = world.another_company().token("morgan");
    back_up(&world.database);
    let later = world.another_company().token("morgan");
    world.flagged("scout");
    restore(&mut world);

    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    may_read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    world.by_owner().post("/log/resume", because()).fails(503, "ledger_rolled_back");
    world.with_token(&later).get("/me").fails(503, "ledger_rolled_back");
    world.with_token(&quiet).get("/me").is(200);
    assert_eq!(world.audit_of(world.export().path()).verdict, Verdict::Broken);

    let report = operate(&world.database, &["drift", "--live", "--url", &world.url]).exits(1);
    let report = report.says("do not extend").says("no longer has it").says("no drift");
    assert!(report.stdout.contains(&format!("{}: the log does not verify", world.id("company"))));
    // The only company that can be listed is the wrong one.
    let folder = format!("--data-dir={}", world.database.data_dir().display());
    let resume = ["log", "resume", "--reason=Restored", "--confirm", "--url", &world.url, &folder];
    Binary::new().run(&resume).exits(2).says("--company-id");
    world.with_token(&quiet).get("/me").is(200);
}

#[test]
fn the_anchor_reaches_the_disk_without_a_shutdown() {
    let (binary, database) = (Binary::new(), Database::new());
    let mut served = binary.serve(&database, &[]);
    let company = scene_at(&served.url, &database);
    back_up(&database);
    let checkpoint = company.flagged("scout").checkpoint();
    let anchor = database.data_dir().join("anchors").join(company.id("company"));
    eventually("the anchor is written", || fs::read_to_string(&anchor).is_ok_and(|it| it == checkpoint));
    served.kill();
    put_back(&database);
    let served = binary.serve(&database, &[]);
    read_file(company.by("scout").on(&served.url)).fails(503, "ledger_rolled_back");
}

#[test]
fn a_history_beside_the_anchor_is_refused_however_long_it_is() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    world.flagged("scout").checkpoint();
    world.stop();
    let anchor = world.database.data_dir().join("anchors").join(world.id("company"));
    let flagged = fs::read_to_string(&anchor).unwrap();
    fs::remove_file(&anchor).unwrap();
    put_back(&world.database);
    world.config.snapshot_every = 1;
    world.start();
    world.by_root().post("/log/accept", because()).is(200);
    (0..5).for_each(|_| drop(read_file(world.by("scout")).is(201)));

    for content in [&flagged, "not a checkpoint"] {
        world.stop();
        fs::write(&anchor, content).unwrap();
        world.start();
        read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    }
}

#[test]
fn resuming_flags_every_model_voids_every_token_and_shows_in_every_audit() {
    let mut world = scene(Database::new());
    world.by("scout").ask(json!({})).is(201).named("approval");
    let before = world.checkpoint();
    back_up(&world.database);
    let (lost, lost_size) = (world.flagged("scout").checkpoint(), world.log_size());
    restore(&mut world);

    world.by_root().post("/log/resume?dry_run=true", because()).is(200);
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    let resume =
        |world: &World| world.by_root().idempotency_key("resume").post("/log/resume", because()).is(200).body;
    let resumed = resume(&world);
    assert_ne!(resumed["verifier_key"], world.verifier_key);
    world.restart();
    assert_eq!(resume(&world)["receipt"], resumed["receipt"]);

    ["morgan", "scout"].iter().for_each(|name| drop(world.by(name).get("/me").is(401)));
    let recovery = with(because(), json!({"recover": {"principal_id": "$morgan"}}));
    world.hand_token("morgan", &world.by_root().post(TOKENS, recovery).is(201).string("token"));
    world.shows("/approvals/$approval", json!({"status": "expired"})).mint("morgan", "scout", "scout-again");
    read_file(world.by("scout-again")).fails(423, "agent_suspended");
    world.by_owner().post("/agents/$scout/suspension/lift", because()).is(200);
    read_file(world.by("scout-again")).is(201);

    let entry = world.passes_audit().resumes.remove(0);
    assert_eq!((entry.epoch, entry.abandoned_checkpoint.unwrap().size), (2, lost_size));
    let since = |checkpoint: &str| {
        let since = Some(Anchor::parse(checkpoint.as_bytes()).unwrap());
        let options = Options { since, ..Options::trusting(world.verifier_key.parse().unwrap()) };
        audit_folder(world.export().path(), &options, drop).verdict
    };
    assert_eq!([since(&before), since(&lost)], [Verdict::Verified, Verdict::Broken]);
    is_sound(&world.database, &world);
}

#[test]
fn a_second_loss_gets_an_epoch_of_its_own() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    world.flagged("scout");
    for epoch in [2, 3] {
        restore(&mut world);
        read_file(world.by("scout")).fails(503, "ledger_rolled_back");
        world.by_root().post("/log/resume", because()).is(200);
        assert_eq!(Vec::from_iter(world.passes_audit().resumes.iter().map(|entry| entry.epoch)), [epoch]);
    }
}

#[test]
fn an_earlier_resumptions_key_does_not_stand_in_the_way_of_the_next() {
    let mut world = scene(Database::new());
    let resume =
        |world: &World| world.by_root().idempotency_key("resume").post("/log/resume", because()).is(200).body;
    resume(&world);
    back_up(&world.database);
    world.by_root().post("/log/clock-reset", because()).is(200);
    restore(&mut world);
    resume(&world);
    assert_eq!(world.passes_audit().resumes.len(), 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn running_servers_notice_a_restore_and_follow_a_resumption_by_either() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    back_up(&world.database);
    read_file(world.flagged("scout").by("scout").on(&second.url)).is(423);
    put_back(&world.database);
    for url in [&world.url, &second.url] {
        may_read_file(world.by("scout").on(url)).fails(503, "ledger_rolled_back");
        read_file(world.by("scout").on(url)).fails(503, "ledger_rolled_back");
    }
    world.by_root().on(&second.url).post("/log/resume", because()).is(200);
    eventually("the other server follows", || world.by("scout").get("/me").status == 401);
    is_sound(&world.database, &world);
}
