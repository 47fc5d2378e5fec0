//! Many companies on one small pool.

use std::{thread, time::Duration};

use serde_json::json;
use sqlx::{Connection, PgConnection};

use super::rig::*;
use crate::harness::{Database, block_on, eventually, race};

#[test]
#[ignore = "needs PostgreSQL"]
fn one_server_handles_a_thousand_companies_on_ten_connections() {
    let mut database = Database::postgres();
    let relay = Relay::before(&mut database);
    let mut world = scene(database);
    let found = |_| {
        let body = json!({"name": "Other", "owner": {"name": "Kim"}});
        world
            .with_token(&world.root_token)
            .under("")
            .post("/api/company/companies", body)
            .is(201)
            .string("token")
    };
    let tokens = race(50, |_| Vec::from_iter((0..20).map(found)));
    race(50, |client| {
        for token in &tokens[client] {
            assert_eq!(
                world.with_token(token).post("/tasks", json!({"title": "Plan"})).is(201).sequence(),
                4
            );
        }
    });
    assert_eq!(world.metric("loaded_companies").unwrap(), 1_001);
    assert!(relay.made_count() <= 10, "{} connections", relay.made_count());

    world.config.unload_after = Duration::ZERO;
    world.restart();
    race(50, |client| {
        for token in &tokens[client] {
            world.with_token(token).get("/tasks").lists(json!([{"title": "Plan"}]));
        }
    });
    eventually("all are unloaded", || world.metric("loaded_companies").unwrap() == 0);
    assert!(relay.made_count() <= 20, "{} connections", relay.made_count());
    assert_eq!(std::fs::read_dir(world.database.data_dir().join("anchors")).unwrap().count(), 1_001);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_command_needs_two_connections_at_once() {
    let mut world = scene(Database::postgres());
    world.config.pool_size = 1;
    world.restart();
    let (second, _folder) = second_server(&world);
    let send =
        |client: usize| try_command(&world, [&world.url, &second.url][client % 2], &(client / 4).to_string());
    assert_eq!(holds_once(&world, &race(80, |client| send(client).unwrap())), 20);
    world.by_owner().post("/erasures", json!({"principal_id": "$scout", "reason": "Asked for"})).is(201);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_company_whose_reads_are_stuck_leaves_connections_for_the_others_and_for_its_own_flag() {
    let world = scene(Database::postgres());
    let other = scene_at(&world.url, &world.database);
    let mut locker = block_on(PgConnection::connect(world.database.url.as_ref().unwrap())).unwrap();
    block_on(sqlx::raw_sql("BEGIN; LOCK TABLE view_spend").execute(&mut locker)).unwrap();
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

    thread::scope(|scope| {
        let flood = scope.spawn(|| race(40, |_| world.by_owner().get("/spend").status));
        eventually("its reads are stuck", || number(&world.database, waiting) >= 5);
        race(10, |_| {
            other.shows(&read_file(other.by("scout")).is(201).receipt_path(), json!({"decision": "allow"}))
        });
        world.flagged("scout");
        assert_eq!(number(&world.database, waiting), 5);
        block_on(locker.close()).unwrap();
        assert_eq!(flood.join().unwrap(), [200; 40]);
    });
}
