//! A data folder without anchors: after a restore it serves nothing, and otherwise it raises no alarm.

use std::fs;

use govledger_ledger::Config;
use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Company, Database, Ran, Server, World, because, eventually};

const UNANCHORED: &str = "ledger_unanchored";

fn anchor(database: &Database, saved: &str) -> Ran {
    let path = database.scratch().join("saved");
    fs::write(&path, saved).unwrap();
    operate(database, &["log", "anchor", path.to_str().unwrap(), "--confirm"])
}

fn anchor_of(folder: &Database, company: &Company) -> Option<String> {
    fs::read_to_string(folder.data_dir().join("anchors").join(company.id("company"))).ok()
}

/// A backup, a flag after it, and then a new folder.
fn flag_lost(database: Database) -> World {
    let mut world = scene(database);
    back_up(&world.database);
    world.flagged("scout");
    lose_disk(&mut world);
    world
}

#[test]
fn a_backup_in_a_new_folder_lets_nobody_act_until_it_is_accepted_on_the_record() {
    let mut world = flag_lost(Database::new());
    operate(&world.database, &["drift"]).exits(3).says("unanchored").says("log anchor");
    world.start();
    world.restart();
    read_file(world.by("scout")).fails(503, UNANCHORED);
    may_read_file(world.by("scout")).fails(503, UNANCHORED);
    world.by_owner().post("/log/accept", because()).fails(503, UNANCHORED);
    world.by_root().get("/log/checkpoint").fails(503, UNANCHORED);
    world.by_root().post("/log/accept?dry_run=true", because()).is(200);
    read_file(world.by("scout")).fails(503, UNANCHORED);
    assert_eq!(world.metric("damaged_companies").unwrap(), 1);
    let report =
        operate(&world.database, &["drift", "--live", "--json", "--url", &world.url]).exits(3).json();
    assert_eq!(report["companies"][0]["unanchored"], true);

    let (folder, company) = (&world.database.arguments()[0], world.id("company"));
    let accept = ["log", "accept", "--reason=Nothing was lost", "--confirm", "--url", &world.url];
    Binary::new().run(&[&accept[..], &[folder, "--company-id", &company]].concat()).exits(0);
    world.crash();
    world.start();
    read_file(world.by("scout")).is(201);
    assert_eq!(world.by_root().get("/receipts?action=log.accept").items().len(), 1);
    is_sound(&world.database, &world);
}

#[test]
fn an_unanchored_company_can_be_resumed() {
    let mut world = flag_lost(Database::new());
    world.start();
    world.by_root().post("/log/resume", because()).is(200);
    read_file(world.by("scout")).is(401);
    assert_eq!(world.passes_audit().resumes.len(), 1);
    operate(&world.database, &["drift"]).exits(0);
}

#[test]
fn only_a_checkpoint_at_the_end_of_the_log_anchors_it_and_only_its_own_company() {
    let mut world = scene(Database::new());
    let (stale, other) = (world.checkpoint(), world.another_company().token("morgan"));
    let receipt = read_file(world.by("scout")).is(201).receipt_path();
    let proof = world.by_owner().get(&format!("{receipt}/proof")).is(200).text;
    back_up(&world.database);
    lose_disk(&mut world);

    let database = &world.database;
    anchor(database, &stale).exits(1).says("the checkpoint is stale");
    anchor(database, &scene(Database::sqlite()).checkpoint()).exits(1).says("another master key");
    anchor(database, &stale.replacen("\n6\n", "\n99\n", 1)).exits(1).says("another master key");
    anchor(database, "nonsense").says("neither a checkpoint nor a proof");
    operate(database, &["log", "anchor", "saved"]).exits(2).says("--confirm");
    assert_eq!(anchor_of(database, &world), None);
    anchor(database, &proof).exits(0).says("the log ends there");
    anchor(database, &stale).exits(1).says("is not unanchored");

    world.start();
    read_file(world.by("scout")).is(201);
    world.with_token(&other).get("/me").fails(503, UNANCHORED);
}

#[test]
fn a_checkpoint_beyond_the_backup_proves_the_loss_which_then_cannot_be_accepted() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    let (export, lost_size) = (world.flagged("scout").export(), world.log_size());
    lose_disk(&mut world);
    world.start();
    read_file(world.by("scout")).fails(503, UNANCHORED);

    let give = ["log", "anchor", export.path().to_str().unwrap(), "--confirm"];
    operate(&world.database, &give).exits(1).says("the log lacks some of them");
    world.by_root().post("/log/accept", because()).fails(503, "ledger_rolled_back");
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    world.by_root().post("/log/resume", because()).is(200);
    assert_eq!(world.passes_audit().resumes.remove(0).abandoned_checkpoint.unwrap().size, lost_size);
}

#[test]
fn a_server_that_started_on_an_empty_database_first_does_not_trust_the_backup() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    world.flagged("scout");
    world.stop();
    lose_folder(&world.database);
    if world.database.is_postgres() {
        world.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    }
    world.start();
    restore(&mut world);
    read_file(world.by("scout")).fails(503, UNANCHORED);
}

#[test]
fn a_crash_between_founding_and_the_first_anchor_raises_no_alarm() {
    let mut world = World::without_step_up();
    world.stop();
    // The folder is put back as it was before the founding, except for the database.
    let state = world.database.data_dir().join("state.json");
    let before = fs::read(&state).unwrap();
    world.start();
    let company = world.another_company();
    world.stop();
    fs::write(state, before).unwrap();
    fs::remove_file(world.database.data_dir().join("anchors").join(company.id("company"))).unwrap();

    operate(&world.database, &["drift"]).exits(0);
    world.start();
    company.by_owner().on(&world.url).get("/me").is(200);
}

#[test]
fn a_flag_is_anchored_before_it_is_answered() {
    let world = scene(Database::new());
    for name in ["first", "second", "third"] {
        let anchored = anchor_of(&world.database, world.model(name).flagged(name));
        assert_eq!(anchored, Some(world.checkpoint()));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_joins_gets_every_anchor_and_needs_the_others_no_more() {
    let mut world = scene(Database::postgres());
    let (second, folder) = second_server(&world);
    assert_eq!(anchor_of(&folder, &world), Some(world.checkpoint()));
    second.stop();
    let later = world.another_company();
    world.stop();

    operate(&folder, &["drift"]).exits(0);
    let second = Server::start(Config { clock: world.config.clock.clone(), ..folder.config() });
    read_file(world.by("scout").on(&second.url)).is(201);
    later.by_owner().on(&second.url).get("/me").is(200);
    world.by_root().on(&second.url).get("/log/checkpoint").is(200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_gets_no_requests_still_notices_a_restore() {
    let mut world = scene(Database::postgres());
    let [(idle, idle_folder), (used, used_folder)] = [(); 2].map(|()| second_server(&world));
    read_file(world.by("scout").on(&used.url)).is(201);
    back_up(&world.database);
    let flagged = Some(world.flagged("scout").checkpoint());
    eventually("both have anchored the flag", || {
        [&idle_folder, &used_folder].iter().all(|folder| anchor_of(folder, &world) == flagged)
    });
    lose_disk(&mut world);
    world.start();
    for url in [&idle.url, &used.url, &world.url] {
        read_file(world.by("scout").on(url)).fails(503, "ledger_rolled_back");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn new_folders_cannot_vouch_for_each_other_nor_can_an_old_answer_and_all_follow_an_acceptance() {
    let mut world = scene(Database::postgres());
    let (earlier, _its_folder) = second_server(&world);
    earlier.stop();
    world.sql("CREATE TABLE answers AS SELECT * FROM anchor_requests");
    assert_eq!(number(&world.database, "SELECT count(*) FROM answers WHERE length(body) > 0"), 1);
    back_up(&world.database);
    lose_disk(&mut world);
    world.start();
    let (second, _folder) = second_server(&world);

    world.sql("UPDATE anchor_requests SET (seal, body) = (SELECT seal, body FROM answers)");
    let open = "SELECT count(*) FROM anchor_requests WHERE length(body) = 0";
    eventually("both ask again", || number(&world.database, open) == 2);
    for url in [&world.url, &second.url] {
        read_file(world.by("scout").on(url)).fails(503, UNANCHORED);
    }
    world.by_root().post("/log/accept", because()).is(200);
    eventually("the other follows", || read_file(world.by("scout").on(&second.url)).status == 201);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_promoted_standby_raises_no_alarm_in_an_old_folder_or_a_new_one() {
    let (primary, database) = Cluster::with_database();
    let (world, link) = (scene(database), Relay::new());
    world.flagged("scout");
    let standby = primary.standby(&link);
    primary.crash();
    standby.promote();
    primary.front.lead_to(Some(standby.port));

    eventually("the server reconnects", || world.by("scout").get("/me").status == 200);
    let (second, _folder) = second_server(&world);
    world.by_owner().on(&second.url).get("/agents/$scout/suspension").is(200).has(json!({"suspended": true}));
}
