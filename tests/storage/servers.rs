//! Two servers that share nothing but the database and the master key.

use std::{thread, time::Duration};

use serde_json::json;

use super::rig::*;
use crate::harness::{Database, TOKENS, because, eventually, race};

#[test]
#[ignore = "needs PostgreSQL"]
fn thirty_two_clients_on_two_servers_write_one_chain() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    let urls = [&world.url, &second.url];
    let write = |client: usize| {
        Vec::from_iter(
            (0..25).map(|round| try_command(&world, urls[client % 2], &format!("{client}-{round}")).unwrap()),
        )
    };
    let acknowledged = Vec::from_iter(race(32, write).into_iter().flatten());

    holds_exactly(&world, &acknowledged);
    assert!(urls.iter().all(|url| world.without_token().on(url).metric("head_conflicts_total").unwrap() > 0));
    assert_eq!(state_digest(world.by_root()), state_digest(world.by_root().on(&second.url)));
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_one_server_revokes_the_other_refuses_at_once_a_thousand_times() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    race(10, |client| {
        let (here, there) =
            if client % 2 == 0 { (&world.url, &second.url) } else { (&second.url, &world.url) };
        for round in 0..100 {
            let minted = world.by_owner().on(here).post(TOKENS, json!({"principal_id": "$scout"})).is(201);
            let scout = world.with_token(&minted.string("token")).on(there);
            let ask = || match round % 3 {
                0 => read_file(scout.clone()).status,
                1 => may_read_file(scout.clone()).status,
                _ => {
                    scout
                        .post("/tool-calls?dry_run=true", json!({"tool": "read_file", "session": "s"}))
                        .status
                }
            };
            assert!(ask() < 300);
            world.by_owner().on(here).delete(&format!("{TOKENS}/{}", minted.string("id"))).is(200);
            assert_eq!(ask(), 401);
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_key_an_approval_and_a_budget_are_spent_once_across_servers() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    let urls = [&world.url, &second.url];

    let acknowledged = race(50, |index| try_command(&world, urls[index % 2], "once").unwrap());
    assert_eq!(holds_once(&world, &acknowledged), 1);

    world.by("scout").ask(json!({})).is(201).named("approval");
    world.decide("morgan", "approval", "approved").is(200);
    let consume = |index: usize| {
        world
            .by("scout")
            .on(urls[index % 2])
            .post("/approvals/$approval/consume", json!({"request_payload": {}}))
    };
    assert_eq!(race(50, consume).iter().filter(|reply| reply.status == 200).count(), 1);

    let terms =
        json!({"principal_id": "$pilot", "scopes": ["tool:*"], "budget": 250, "reason": "For its work"});
    world.model("pilot").by_owner().post("/delegations", terms).is(201);
    let spend =
        |index: usize| world.by("pilot").on(urls[index % 2]).call(json!({"tool": "read_file", "amount": 10}));
    assert_eq!(race(100, spend).iter().filter(|reply| reply.status == 201).count(), 25);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_hundred_calls_on_two_servers_against_a_limit_of_25_give_25() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    let urls = [&world.url, &second.url];
    world.policy(
        json!([{"action": "tool:ping", "class": "read", "limits": [{"calls": 25, "per": "minute"}]}]),
    );
    let ping = |index: usize| {
        world
            .by("scout")
            .on(urls[index % 2])
            .post("/tool-calls", json!({"tool": "ping", "session": format!("{index}")}))
    };
    let (allowed, refused): (Vec<_>, Vec<_>) =
        race(100, ping).into_iter().partition(|reply| reply.status == 201);
    assert_eq!(allowed.len(), 25);
    assert!(refused.iter().all(|reply| reply["code"] == "limit_exceeded"), "{refused:?}");
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replay_on_a_server_that_has_not_seen_the_flag_is_refused() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    let call = || read_file(world.by("scout").on(&second.url).idempotency_key("read"));
    call().is(201);
    world.flagged("scout");
    call().fails(423, "agent_suspended");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_long_poll_on_one_server_gets_the_others_events() {
    let world = scene(Database::postgres());
    let (second, _folder) = second_server(&world);
    let poll = format!("/events?wait=50&after={}", world.log_size());
    thread::scope(|scope| {
        let polling = scope.spawn(|| world.by_owner().on(&second.url).get(&poll).items());
        eventually("it is polling", || {
            world.without_token().on(&second.url).metric("loaded_companies").unwrap() == 1
        });
        thread::sleep(Duration::from_millis(300));
        let flag = world.by_owner().post("/agents/$scout/suspension", because()).is(201).sequence();
        let items = polling.join().unwrap();
        assert!(
            items.iter().any(|item| item["type"] == "agent.suspended" && item["sequence"] == flag),
            "{items:?}"
        );
    });
}

#[test]
fn a_sqlite_file_takes_only_one_server() {
    let world = scene(Database::sqlite());
    operate(&world.database, &["serve", "--listen=127.0.0.1:0"])
        .exits(1)
        .says("in use by another govledger process");
    operate(&world.database, &["rebuild"]).exits(1).says("in use by another govledger process");
    read_file(world.by("scout")).is(201);
}
