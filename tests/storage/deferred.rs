//! What commits put off: merging the index of events, and indexing idempotency records.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use govledger_store::{Fault, Statement};

use super::rig::*;
use crate::harness::{Database, World, eventually};

fn is_deferred(statement: &Statement) -> bool {
    let is_of_an_index = |sql: &str| {
        ["index_marks", "index_runs", "index_pages", "idempotency_index"].iter().any(|it| sql.contains(it))
    };
    match statement {
        Statement::Query(query) => !query.sql.starts_with("SELECT") && is_of_an_index(&query.sql),
        Statement::Insert(tables) => tables.iter().any(|rows| is_of_an_index(&rows.into)),
        _ => false,
    }
}

/// Each receipt is found by its id, and each command sent again gets its first answer.
#[track_caller]
fn finds_all(world: &World, acknowledged: &[(String, Acknowledged)]) {
    for (name, first) in acknowledged {
        world.by_owner().get(&format!("/receipts/{}", first.receipt["id"].as_str().unwrap())).is(200);
        let again = try_command(world, &world.url, name).unwrap();
        assert!(again.was_replayed && again.receipt == first.receipt, "{name} was carried out again");
    }
    assert_eq!(
        world.by_owner().get("/receipts?decision=allow&limit=1000").items().len() as u64,
        world.log_size()
    );
    is_sound(&world.database, world);
}

#[test]
fn a_crash_between_a_commit_and_its_indexes_loses_no_event_and_no_key() {
    let mut world = scene(Database::new());
    world.config.index_every = 1;
    let mut acknowledged = Vec::new();
    // Each life gets a few statements further into the deferred work than the one before, and is stuck there.
    for life in 0..16 {
        let (faults, seen) = (Faults::restart(&mut world), Arc::new(AtomicUsize::new(0)));
        let (counter, passing) = (Arc::clone(&seen), life * 3);
        faults.plan(move |statement| {
            let has_run_out = is_deferred(statement) && counter.fetch_add(1, Ordering::SeqCst) >= passing;
            has_run_out.then_some([Fault::Before, Fault::After][life % 2])
        });
        while seen.load(Ordering::SeqCst) <= passing {
            let name = format!("{life}-{}", acknowledged.len());
            acknowledged.push((name.clone(), insist(&world, &name, || Some(world.url.clone()))));
        }
        // With the indexes as the crash left them.
        world.config.index_every = u64::MAX;
        world.crash();
        world.start();
        finds_all(&world, &acknowledged[acknowledged.len().saturating_sub(12)..]);
        world.config.index_every = 1;
    }
    world.restart();
    finds_all(&world, &acknowledged);
    let count = |rows: &str| number(&world.database, &format!("SELECT count(*) FROM {rows}"));
    eventually("the next life catches up", || {
        count("index_tail") == 0 && count("index_runs WHERE level > 0") > 0
    });
    assert!(world.database.is_postgres() || count("idempotency_index") > 0);
    finds_all(&world, &acknowledged);
}
