//! The log's time, a clock at fault, and timers.

use std::time::Duration;

use govledger_model::Timestamp;
use serde_json::{Value, json};

use super::rig::*;
use crate::harness::{Database, TOKENS, World, because, eventually, race};

fn times(world: &World) -> Vec<String> {
    let time =
        |line: &String| serde_json::from_str::<Value>(line).unwrap()["at"].as_str().unwrap().to_owned();
    stored_events(world).iter().map(time).collect()
}

fn set_back(world: &World, seconds: i64) {
    world.clock.set(Timestamp::from_micros(world.now().micros() - seconds * 1_000_000));
}

#[test]
fn times_never_decrease_whatever_the_clock_does() {
    let mut world = scene(Database::new());
    let second = &world.in_seconds(10).to_string()[..19];
    world.clock.set(format!("{second}.123456789Z").parse().unwrap());
    read_file(world.by("scout")).is(201);
    read_file(world.by("scout")).is(201);
    set_back(&world, 200);
    read_file(world.by("scout")).is(201);
    world.restart();
    let last = read_file(world.by("scout")).is(201).receipt_path();

    let times = times(&world);
    assert!(times.is_sorted());
    assert_eq!(times[times.len() - 4..], vec![format!("{second}.123456Z"); 4]);
    world.shows(&format!("{last}/verify"), json!({"verified": true}));
    is_sound(&world.database, &world);
}

#[test]
fn a_clock_far_behind_stops_all_but_restrictions_until_root_resets_the_logs_time() {
    let mut world = scene(Database::new());
    world.model("pilot");
    world.pass_seconds(86_400);
    read_file(world.by("scout")).is(201);
    set_back(&world, 300);
    read_file(world.by("scout")).is(201);
    set_back(&world, 86_100);
    world.restart();

    read_file(world.by("scout")).fails(503, "clock_fault").records(&[]);
    may_read_file(world.by("scout")).fails(503, "clock_fault");
    world.flagged("pilot").by_owner().delete(&format!("{TOKENS}/$pilot-token")).is(200);
    world.by_owner().post("/agents/$pilot/suspension/lift", because()).fails(503, "clock_fault");
    world.by_owner().post("/log/clock-reset", because()).is_forbidden("root_only");
    let reset = world.by_root().post("/log/clock-reset", because()).is(200).sequence();
    world.restart();

    read_file(world.by("scout")).is(201).with_receipt(json!({"at": world.now()}));
    assert_eq!(Vec::from_iter(world.passes_audit().clock_resets.iter().map(|entry| entry.sequence)), [reset]);
    is_sound(&world.database, &world);
}

const HUNDRED_DAYS: i64 = 100 * 86_400;

#[test]
fn a_leap_of_the_clock_holds_the_timers_and_its_return_has_cost_nothing() {
    for leap in [HUNDRED_DAYS, -HUNDRED_DAYS] {
        let world = scene(Database::new());
        let call = || read_file(world.by("scout").idempotency_key("before"));
        world.model("pilot").by("scout").ask(json!({})).is(201).named("approval");
        let first = call().is(201).sequence();
        let code = world.enrol("morgan").code("morgan");
        let began = world.now();

        world.clock.leap_seconds(leap);
        world.pass_seconds(2);
        world.by_owner().post("/me/step-up", json!({"code": code})).is(200);
        assert_eq!(read_file(world.by("scout")).fails(503, "clock_fault").header("retry-after"), Some("1"));
        may_read_file(world.by("scout")).fails(503, "clock_fault");
        world.by_root().post("/log/clock-reset", because()).fails(503, "clock_fault");
        assert_eq!(readiness(&world), 200);
        // Three tokens, the approval and the session.
        assert_eq!(world.metric("held_timers").unwrap(), if leap > 0 { 5 } else { 0 });
        let flag = world.by_owner().post("/agents/$pilot/suspension", because()).is(201);
        flag.records(&["agent.flag"]).with_receipt(json!({"at": began.plus_seconds(2)}));
        world.clock.leap_seconds(-leap);

        assert_eq!(call().is(201).sequence(), first);
        read_file(world.by("scout")).is(201).records(&["tool.call"]);
        world.shows("/approvals/$approval", json!({"status": "pending"}));
        is_sound(&world.database, &world);
    }
}

#[test]
fn a_leap_that_lasts_is_believed_and_a_short_one_sooner() {
    let world = scene(Database::new());
    for (leap, doubt_seconds, status) in [(300, 0, 201), (12 * 3_600, 12, 201), (HUNDRED_DAYS, 600, 401)] {
        world.clock.leap_seconds(leap);
        if doubt_seconds > 0 {
            read_file(world.by("scout")).fails(503, "clock_fault");
            world.pass_seconds(doubt_seconds - 1);
            read_file(world.by("scout")).fails(503, "clock_fault");
            world.pass_seconds(1);
        }
        read_file(world.by("scout")).is(status);
    }
    awaits_expiries(&world, 2);
}

/// Mints a token that expires in a minute.
fn set_timer(world: &World) {
    world
        .by_owner()
        .post(TOKENS, json!({"principal_id": "$scout", "expires_at": world.in_seconds(60)}))
        .is(201);
}

/// Asks the database, because a request would itself make the server look at its timers.
fn awaits_expiries(world: &World, count: u64) {
    let recorded = || number(&world.database, "SELECT count(*) FROM view_tokens WHERE status = 'expired'");
    eventually("the timer is recorded", || recorded() >= count);
    assert_eq!(recorded(), count);
}

#[test]
fn a_timer_is_recorded_unasked_when_idle_after_a_crash_and_when_unloaded() {
    let mut world = scene(Database::new());
    set_timer(&world);
    world.pass_seconds(60);
    awaits_expiries(&world, 1);

    set_timer(&world);
    world.crash();
    world.pass_seconds(60);
    world.config.unload_after = Duration::ZERO;
    world.start();
    awaits_expiries(&world, 2);

    set_timer(&world);
    eventually("it is unloaded", || world.metric("loaded_companies").unwrap() == 0);
    world.pass_seconds(60);
    awaits_expiries(&world, 3);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_servers_record_each_timer_once() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    for round in 1..=10 {
        (0..3).for_each(|_| set_timer(&world));
        world.by_owner().on(&second.url).get("/me").is(200);
        world.pass_seconds(60);
        race(2, |index| world.by_owner().on([&world.url, &second.url][index]).get("/me").is(200));
        awaits_expiries(&world, round * 3);
    }
    is_sound(&world.database, &world);
}
