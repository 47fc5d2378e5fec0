//! `govledger rotate`: the old master key opens nothing afterwards, and all else goes on.

mod digests;
mod kills;

use std::{fs, path::PathBuf};

use govledger_ledger::SessionKind;
use serde_json::{Value, json};

use super::rig::*;
use crate::harness::{Binary, Database, OWNER, Ran, Server, World, because, block_on, with};

const ROTATE: [&str; 2] = ["rotate", "--confirm"];

fn rotate(database: &Database) -> Ran {
    operate(database, &ROTATE)
}

/// Stops the server for it, and gives what it prints as JSON.
fn rotated(world: &mut World) -> Value {
    world.stop();
    let outcome = operate(&world.database, &["rotate", "--confirm", "--json", "--reason=It leaked"]).exits(0);
    world.start();
    outcome.json()
}

fn key_file(database: &Database) -> PathBuf {
    database.data_dir().join("secret.key")
}

fn key_of(database: &Database) -> String {
    fs::read_to_string(key_file(database)).unwrap()
}

fn serve(database: &Database) -> Ran {
    operate(database, &["serve", "--listen=127.0.0.1:0"])
}

fn payment(resource: &str) -> Value {
    json!({"tool": "refund", "resource": resource, "amount": 9_000})
}

#[test]
fn the_old_key_opens_nothing_tokens_work_and_an_old_checkpoint_verifies_under_the_first_key() {
    let mut world = scene(Database::new());
    let other = world.another_company();
    let receipt = read_file(world.by("scout")).is(201).receipt_path();
    let old_proof = world.by_owner().get(&format!("{receipt}/proof")).is(200).text;
    let (old_key, old_root_token) = (key_of(&world.database), world.root_token.clone());
    let (auditor, company) = (Binary::new(), world.id("company"));
    let export = |world: &World, how: &str| {
        let url = ["--url", &world.url, "--token", &world.root_token, "--company-id", &company];
        auditor.run(&[&["export", how, "export"][..], &url].concat()).exits(0);
    };
    export(&world, "--out");
    fs::copy(auditor.home().join("export/checkpoint"), auditor.home().join("before")).unwrap();

    let outcome = rotated(&mut world);
    let new_key = outcome["companies"][0]["verifier_key"].as_str().unwrap();
    assert_eq!(world.by_root().get("").is(200).string("verifier_key"), new_key);
    assert_eq!(fs::read_to_string(outcome["retired_key_file"].as_str().unwrap()).unwrap(), old_key);
    assert!(!key_of(&world.database).contains(old_key.trim()));
    read_file(world.by("scout")).is(201);
    other.by_owner().on(&world.url).get("/me").is(200);
    world.with_token(&old_root_token).in_company().get("/log/checkpoint").is(401);
    assert!(!world.by_owner().get("/events").is(200).items().is_empty());
    is_sound(&world.database, &world);

    export(&world, "--update");
    for key in [&*world.verifier_key, new_key] {
        let audit = auditor.run(&["audit", "export", "--key", key, "--since", "before"]);
        assert!(!audit.exits(0).says("replaced the master key").says(new_key).stdout.contains("gave up"));
    }
    auditor
        .run(&["activity", "--all", "--json", "--export=export"])
        .exits(0)
        .says("replaced the master key")
        .says("It leaked");
    auditor.run(&["report", "export", "--key", new_key, "--out=report.html"]).exits(0);
    let report = fs::read_to_string(auditor.home().join("report.html")).unwrap();
    assert!(report.contains("The master key was replaced") && !report.contains("was given up"));
    let new_proof = world.by_owner().get(&format!("{receipt}/proof")).is(200).text;
    auditor.run_with_input(&["receipt", "verify", "--proof=-", "--key", new_key], &new_proof).exits(0);
    world.proved(&old_proof);

    world.stop();
    let (new_master, database) = (key_of(&world.database), &world.database);
    fs::write(key_file(database), &old_key).unwrap();
    serve(database).exits(1).says("another master key");
    rotate(database).exits(1).says("another master key");
    operate(database, &["drift"]).exits(3).says("another master key");
    // Without its second line, the new key would find nobody by their external id.
    fs::write(key_file(database), new_master.lines().next().unwrap()).unwrap();
    serve(database).exits(1).says("another master key");
    fs::write(key_file(database), &new_master).unwrap();
    fs::write(database.data_dir().join("root-token"), old_root_token).unwrap();
    serve(database).exits(1).says("has retired this root token");
}

#[test]
fn work_that_is_open_goes_on_and_a_retry_is_not_carried_out_again() {
    let mut world = scene(Database::new());
    world.principal("sam", json!({"external_id": "hr-7"}));
    let refunds = json!({"action": "tool:refund", "class": "write", "mode": "approval"});
    world.policy(json!([{"action": "tool:read_*", "class": "read"}, refunds]));
    world.paused("scout", payment("a"), "approved").decide(OWNER, "approved", "approved").is(200);
    world.paused("scout", payment("b"), "pending").paused("scout", payment("c"), "remembered");
    let remember = json!({"remember": {"expires_at": world.in_seconds(3_600)}});
    let decision = with(world.decision("remembered", "approved"), remember);
    world.by_owner().post("/approvals/$remembered/decision", decision).is(200);
    world.by("scout").call(payment("c")).is(201);
    // More than are sealed anew at once.
    let keys = Vec::from_iter((0..300).map(|number| format!("call-{number}")));
    let call = |world: &World, key: &str| read_file(world.by("scout").idempotency_key(key)).is(201).body;
    let answers = Vec::from_iter(keys.iter().map(|key| call(&world, key)));

    // The second rotation must pass on what the first has inherited.
    rotated(&mut world);
    rotated(&mut world);
    let size = world.log_size();
    // The old key's thief could have planted any of these answers.
    for (key, answer) in keys.iter().zip(&answers) {
        let void = read_file(world.by("scout").idempotency_key(key)).fails(409, "idempotency_answer_void");
        assert!(void.string("detail").contains(answer["receipt"]["id"].as_str().unwrap()));
    }
    assert_eq!(world.log_size(), size);
    assert_eq!(call(&world, "later"), call(&world, "later"));
    read_file(world.by("scout")).is(201).has(json!({"run_id": answers[0]["run_id"]}));
    world.by("scout").call(payment("a")).is(201).has(json!({"approval_id": "$approved"}));
    world.decide(OWNER, "pending", "approved").is(200);
    world.by("scout").call(payment("b")).is(201);
    world.by("scout").call(payment("c")).is(201);
    world.by_owner().patch("/agents/$sam", json!({"name": "Sam"})).is_no_change();
    world.by_owner().get("/agents?external_id=hr-7").lists(json!([{"id": "$sam"}]));
    world.has_left("sam");
    world.another_company().by_owner().get("/me").is(200);
    assert_eq!(world.passes_audit().rotations.len(), 2);
    is_sound(&world.database, &world);
}

#[test]
fn what_the_old_key_could_forge_is_void_and_nobody_is_locked_out() {
    let mut world = World::new();
    world.person("sam").person("kim").step_up("sam").step_up("kim").model("scout");
    world.delegate("scout", &["tool:*"]).running("scout", "run");
    world.mint(OWNER, "sam", "spare").mint(OWNER, "kim", "only");
    world.by_owner().delete(&format!("{}/$kim-token", crate::harness::TOKENS)).is(200);
    let issue = |world: &World| {
        world
            .by("scout")
            .post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]}))
            .is(201)
            .named("capability");
    };
    let authorize = |world: &World| {
        world.by("capability").post("/run-capabilities/authorize", json!({"tool": "read_file"})).status
    };
    issue(&world);
    assert_eq!(authorize(&world), 201);
    let bearer = world.ledger().identify(&world.token(OWNER), None).unwrap();
    let session = block_on(world.ledger().begin_session(&bearer, SessionKind::Cookie)).unwrap();

    world.stop();
    rotate(&world.database).exits(0).says("govledger totp enrol").says("root-token").says("webhooks/");
    world.start();
    assert!(block_on(world.ledger().identify_session(&session.secret, SessionKind::Cookie)).is_err());
    assert_eq!(authorize(&world), 401);
    issue(&world);
    assert_eq!(authorize(&world), 201);
    world.by_owner().post("/me/step-up", json!({"code": world.code(OWNER)})).fails(409, "totp_not_enrolled");
    world.by("spare").send("POST", "/me/totp", Value::Null).fails(401, "step_up_required");
    world.step_up(OWNER).step_up("sam").step_up("spare").step_up("only");
    assert_eq!(world.by_root().get("/receipts?action=totp.reset").items().len(), 3);
    is_sound(&world.database, &world);
}

#[test]
fn it_changes_nothing_beside_a_server_or_without_confirmation() {
    let mut world = scene(Database::new());
    let (key, size) = (key_of(&world.database), world.log_size());
    rotate(&world.database).exits(1).says("in use by another govledger process");
    world.stop();
    operate(&world.database, &["rotate"]).exits(2).says("--confirm");
    operate(&world.database, &["rotate", "--confirm", "--dry-run"]).exits(2);
    world.start();
    assert_eq!((key_of(&world.database), world.log_size()), (key, size));
}

/// The first company is sound, so the rotation has begun by the time that it meets the second.
#[test]
fn a_log_that_is_broken_rolled_back_or_unanchored_is_never_signed_anew() {
    for (damage, words) in [("broken", "is missing"), ("rolled back", "do not extend"), ("lost", "no anchor")]
    {
        let mut world = scene(Database::new());
        world.pass_seconds(1);
        let other = world.another_company();
        back_up(&world.database);
        other.person("sam");
        world.stop();
        let (database, id) = (&world.database, other.id("company"));
        match damage {
            "broken" => {
                database.drop_guards();
                database.sql("DELETE FROM events WHERE seq = 2 AND at = (SELECT max(at) FROM events)");
            }
            "rolled back" => put_back(database),
            _ => fs::remove_file(database.data_dir().join("anchors").join(&id)).unwrap(),
        }
        let stored = || (key_of(database), database.sql("SELECT * FROM heads ORDER BY company_id"));
        let before = stored();
        rotate(database).exits(1).says("the key was not replaced").says(&id).says(words);
        assert_eq!(stored(), before);
        world.start();
        read_file(world.by("scout")).is(201);
        is_sound(&world.database, &world);
    }
}

#[test]
fn earlier_backups_and_exports_need_the_old_key_and_later_ones_load_under_the_new() {
    let mut world = scene(Database::new());
    let backups = world.database.scratch().join("backups").display().to_string();
    let back_up =
        |world: &World| operate(&world.database, &["backup", "--json", "--out", &backups]).exits(0).json();
    let (old_backup, old_export) = (back_up(&world), world.export());
    rotated(&mut world);
    assert_eq!(back_up(&world)["verified"], true);
    let export = world.export();
    world.stop();

    let fresh = Database::new();
    share_key(&world.database, &fresh);
    operate(&fresh, &["restore", old_backup["path"].as_str().unwrap()]).exits(1).says("secret.key.retired-");
    let import = |export: &tempfile::TempDir| {
        operate(&fresh, &["import", export.path().to_str().unwrap(), "--key", &world.verifier_key])
    };
    import(&old_export).exits(1).says("another master key");
    import(&export).exits(0);
    let server = Server::start(fresh.config());
    read_file(world.by("scout").on(&server.url)).is(201);

    let restored = Database::new();
    share_key(&world.database, &restored);
    operate(&restored, &["restore", &backups]).exits(3).says("unanchored");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_server_needs_only_the_new_key_and_loses_its_old_root_token() {
    let mut world = scene(Database::postgres());
    let (second, folder) = second_server(&world);
    read_file(world.by("scout").on(&second.url)).is(201);
    world.stop();
    rotate(&world.database).exits(1).says("stop every server");
    second.stop();
    let old_root_token = folder.root_token();
    rotate(&world.database).exits(0);

    serve(&folder).exits(1).says("another master key");
    share_key(&world.database, &folder);
    operate(&folder, &["drift"]).exits(3).says("start the folder's server once");
    let second = Server::start(folder.config());
    read_file(world.by("scout").on(&second.url)).is(201);
    assert_eq!(folder.root_token(), world.database.root_token());
    world.with_token(&old_root_token).on(&second.url).in_company().get("/log/checkpoint").is(401);
    operate(&folder, &["drift"]).exits(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rotation_does_not_hide_a_loss_that_only_another_server_has_seen() {
    let mut world = scene(Database::postgres());
    let (second, folder) = second_server(&world);
    world.stop();
    back_up(&world.database);
    world.by_owner().on(&second.url).post("/agents/$scout/suspension", because()).is(201);
    second.stop();
    put_back(&world.database);
    rotate(&world.database).exits(0);
    share_key(&world.database, &folder);
    let second = Server::start(folder.config());
    read_file(world.by("scout").on(&second.url)).fails(503, "ledger_rolled_back");
}

#[test]
fn a_person_is_told_that_their_pin_is_old_and_pins_the_new_key_without_their_token() {
    let mut world = scene(Database::new());
    let person = Binary::new();
    let login =
        person.run(&["login", "--json", "--url", &world.url, "--token", &world.token(OWNER)]).exits(0).json();
    let (profile, old_url) = (login["profile"].as_str().unwrap(), world.url.clone());
    let new_key = rotated(&mut world)["companies"][0]["verifier_key"].as_str().unwrap().to_owned();
    // The server has come back on another port.
    fs::write(profile, fs::read_to_string(profile).unwrap().replace(&old_url, &world.url)).unwrap();

    person.run(&["log", "key"]).exits(0).says(&world.verifier_key).says(&format!("login --key {new_key}"));
    person.run_with_input(&["login", "--key", &new_key], "").exits(0);
    let printed = person.run(&["log", "key"]).exits(0);
    assert_eq!((printed.stdout.trim(), printed.stderr.trim()), (&*new_key, ""));
}

#[test]
fn a_cursor_beyond_the_log_is_not_carried_over() {
    let mut world = scene(Database::new());
    let (company, size) = (world.id("company").parse().unwrap(), world.log_size());
    for (name, seq) in [("honest", size), ("silenced", size + 1_000)] {
        block_on(world.ledger().cursors(name).advance(company, seq)).unwrap();
    }
    rotated(&mut world);
    assert_eq!(
        ["honest", "silenced"].map(|name| block_on(world.ledger().cursors(name).get(company)).unwrap()),
        [size, 0]
    );
}
