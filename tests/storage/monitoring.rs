//! What an operator's alerts and load balancer are told.

use std::{fs, time::Duration};

use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Company, Database, Served, TOKENS, World, eventually};

#[track_caller]
fn measures(company: &Company, expected: &[(&str, u64)]) {
    let holds = |(name, value): &(&str, u64)| company.metric(name).unwrap() == *value;
    eventually(&format!("the metrics are {expected:?}"), || expected.iter().all(holds));
}

#[test]
fn the_gauges_cover_every_company_also_when_none_is_in_memory() {
    let mut world = scene(Database::new());
    world.by("scout").ask(json!({"order": 1})).is(201).named("first");
    world.pass_seconds(100);
    world.by("scout").ask(json!({"order": 2})).is(201);
    let other = world.another_company();
    let pilot = other.by_owner().post("/agents", json!({"name": "Pilot", "adapter_type": "http"})).is(201);
    let mint = |days: u64| json!({"principal_id": pilot.string("id"), "expires_at": other.in_seconds(days * 86_400)});
    let (soon, later) = (mint(13), mint(15));
    other.step_up("morgan").by_owner().post(TOKENS, soon).is(201);
    world.config.unload_after = Duration::ZERO;
    world.restart();

    let waiting =
        [("pending_approvals", 2), ("oldest_pending_approval_seconds", 100), ("expiring_tokens", 1)];
    measures(
        &world,
        &[&waiting[..], &[("loaded_companies", 0), ("held_timers", 0), ("stale_gauges", 0)]].concat(),
    );
    assert!(world.metric("stored_bytes").unwrap() > 100_000);
    assert!(world.metric("free_bytes").unwrap() > 16 << 20);

    world.decide("morgan", "first", "approved").is(200);
    other.by_owner().on(&world.url).post(TOKENS, later).is(201);
    measures(
        &world,
        &[("pending_approvals", 1), ("oldest_pending_approval_seconds", 0), ("expiring_tokens", 0)],
    );
}

#[test]
fn a_token_that_has_expired_still_counts_until_it_is_replaced_or_given_up() {
    const DAY_SECONDS: u64 = 86_400;
    let world = scene(Database::new());
    let mint = |holder: &str, days: u64| {
        let token =
            json!({"principal_id": world.id(holder), "expires_at": world.in_seconds(days * DAY_SECONDS)});
        world.by_owner().post(TOKENS, token).is(201);
    };
    for name in ["replaced", "deleted", "forgotten"] {
        world.by_owner().post("/agents", json!({"name": name, "adapter_type": "http"})).is(201).named(name);
        mint(name, 1);
    }
    measures(&world, &[("expiring_tokens", 3)]);
    world.pass_seconds(DAY_SECONDS + 1);
    let expired = "SELECT count(*) FROM view_tokens WHERE status = 'expired'";
    eventually("they have expired", || number(&world.database, expired) == 3);
    // The approval shows that the gauges are from after that.
    world.by("scout").ask(json!({})).is(201);
    measures(&world, &[("expiring_tokens", 3), ("pending_approvals", 1)]);

    mint("replaced", 60);
    assert!(world.by_owner().delete("/agents/$deleted").status < 300);
    measures(&world, &[("expiring_tokens", 1)]);
    world.pass_seconds(14 * DAY_SECONDS);
    measures(&world, &[("expiring_tokens", 0)]);
}

/// The data folder is a file system of its own, which only the server's namespace has.
#[test]
#[ignore = "needs user namespaces"]
#[cfg(target_os = "linux")]
fn it_is_not_ready_for_as_long_as_its_disk_is_full() {
    let (binary, database) = (Binary::new(), Database::sqlite());
    fs::create_dir_all(database.data_dir()).unwrap();
    let script = r#"mount -t tmpfs -o size=40m,mode=700 disk "$1" && exec "$0" serve --listen=127.0.0.1:0 --data-dir "$1""#;
    let mut command = binary.program("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, Binary::PATH]).arg(database.data_dir());
    let served = Served::spawn(command);
    let inside = |name: &str| format!("/proc/{}/root{}/{name}", served.pid(), database.data_dir().display());
    let root_token = fs::read_to_string(inside("root-token")).unwrap();
    let company = Company::found(&served.url, root_token.trim(), without_step_up(), None);
    company.model("scout").delegate("scout", &["tool:*"]);
    assert_eq!(readiness(&company), 200);

    fs::write(inside("ballast"), vec![1; 40 << 20]).unwrap_err();
    // Some commits still fit in the space that the write-ahead log already has.
    for round in 0..20 {
        try_command(&company, &company.url, &round.to_string());
        assert_eq!(readiness(&company), 503);
    }
    fs::remove_file(inside("ballast")).unwrap();

    eventually("it is ready again", || readiness(&company) == 200);
    read_file(company.by("scout")).is(201);
}

#[test]
fn a_quiet_company_that_has_lost_events_is_counted_unasked_and_not_passed_off_as_none() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    world.flagged("scout");
    restore(&mut world);

    measures(&world, &[("damaged_companies", 1)]);
    world.with_token(&world.root_token).get("/company/companies").fails(503, "ledger_rolled_back");
    operate(&world.database, &["drift"]).exits(1).says("See \"Lost events\"");
}

#[test]
fn the_list_of_companies_names_a_damaged_one_beside_the_sound_ones() {
    let mut world = scene(Database::new());
    let sound = world.another_company().id("company");
    let list = |world: &World, options: &[&str]| {
        let folder = format!("--data-dir={}", world.database.data_dir().display());
        Binary::new().run(&[&["companies", "--url", &world.url, &folder], options].concat())
    };
    list(&world, &[]).exits(0);
    back_up(&world.database);
    world.flagged("scout");
    restore(&mut world);

    let page = world.with_token(&world.root_token).get("/company/companies").is(200);
    page.has(
        json!({"items": [{"id": sound}], "damaged": [{"id": "$company", "code": "ledger_rolled_back"}]}),
    );
    list(&world, &[]).exits(1).says(&sound).says(&world.id("company")).says("ledger_rolled_back");
    assert_eq!(list(&world, &["--json"]).exits(1).json()["damaged"][0]["id"], world.id("company"));
}
