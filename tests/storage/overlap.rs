//! Commands that are decided while the batch before them is still being committed.

use std::{sync::mpsc, thread};

use govledger_store::{Fault, Statement};
use serde_json::json;

use super::rig::*;
use crate::harness::{Database, Reply, World, because, eventually, race};

/// Holds the commit of `first` until `second` is decided, lets it end with `fault`, and gives both statuses.
fn overlap<'a>(
    world: &'a World,
    faults: &Faults,
    fault: Option<Fault>,
    first: impl FnOnce() -> Reply<'a> + Send,
    second: impl FnOnce() -> Reply<'a> + Send,
) -> [u16; 2] {
    let ((held, is_held), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let mut gate = Some((held, released));
    faults.plan(move |statement| {
        let (held, released) = gate.take_if(|_| is_commit(statement))?;
        held.send(()).unwrap();
        tokio::task::block_in_place(|| released.recv().unwrap_err());
        fault
    });
    let overlapped = || world.metric("overlapped_commands_total").unwrap();
    let before = overlapped();
    thread::scope(|scope| {
        let first = scope.spawn(|| first().status);
        is_held.recv().unwrap();
        let second = scope.spawn(|| second().status);
        eventually("the second is decided", || overlapped() > before);
        assert!(!first.is_finished() && !second.is_finished(), "an answer came before the commit");
        drop(release);
        [first.join().unwrap(), second.join().unwrap()]
    })
}

#[test]
fn what_was_decided_on_a_batch_that_fails_is_decided_again() {
    let mut world = scene(Database::new());
    let faults = Faults::restart(&mut world);
    let (world, call) = (&world, || read_file(world.by("scout")));
    let flag = || world.by_owner().post("/agents/$scout/suspension", because());
    let lift = || world.by_owner().post("/agents/$scout/suspension/lift", because());
    call().is(201);

    assert_eq!(overlap(world, &faults, Some(Fault::Before), flag, call), [503, 201]);
    assert_eq!(overlap(world, &faults, Some(Fault::After), flag, call), [201, 423]);
    assert_eq!(overlap(world, &faults, Some(Fault::Before), lift, call), [503, 423]);
    assert_eq!(overlap(world, &faults, None, lift, call), [200, 201]);
    assert_eq!(world.by_owner().get("/actions").items().len(), 3);
    is_sound(&world.database, world);
}

#[test]
fn a_call_is_settled_once_whichever_batches_its_settlements_fall_into() {
    let world = scene(Database::new());
    for _ in 0..30 {
        let path = format!("/actions/{}/settle", read_file(world.by("scout")).is(201).string("id"));
        let settle = |client: usize| {
            thread::sleep(std::time::Duration::from_micros(300 * client as u64));
            world.by("scout").post(&path, json!({"outcome": "succeeded", "amount": client})).status
        };
        assert_eq!(race(8, settle).iter().filter(|status| **status == 200).count(), 1);
    }
    is_sound(&world.database, &world);
}

#[test]
fn one_companys_damaged_log_fails_no_other_that_shares_its_commits() {
    let world = scene(Database::new());
    let others = Vec::from_iter((0..6).map(|_| scene_at(&world.url, &world.database)));
    let (columns, key) = match world.database.is_postgres() {
        true => (world.database.event_columns(), "'$company', 9"),
        false => (world.database.event_columns(), "9"),
    };
    // The third event from here on finds its place taken.
    world.sql(&format!(
        "INSERT INTO events ({columns}) SELECT {key}, at, hash, body, NULL FROM events LIMIT 1"
    ));
    let statuses = race(7, |client| {
        let company = others.get(client).unwrap_or(&world);
        let asks = |_| {
            [
                company.by_owner().post("/tasks", json!({"title": "Plan"})).status,
                may_read_file(company.by("scout")).status,
            ]
        };
        Vec::from_iter((0..20).map(asks))
    });
    assert_eq!(statuses[..6].concat(), [[201, 200]; 120]);
    assert_eq!(statuses[6][2..], [[503, 503]; 18]);
    others.iter().for_each(|other| is_sound(&world.database, other));
}

#[test]
fn the_writer_reads_nothing_for_a_command_that_names_old_or_unknown_work() {
    let mut world = scene(Database::new());
    read_file(world.by("scout")).is(201).named("old");
    let faults = Faults::restart(&mut world);
    world.log_size();
    let (lookups, looked_up) = mpsc::channel();
    faults.plan(move |statement| {
        if matches!(statement, Statement::Query(query) if query.sql.contains("index_pages")) {
            lookups.send(()).unwrap();
        }
        None
    });
    for (action, status) in [("$old", 200), ("$nobody", 404)] {
        world.by("scout").post(&format!("/actions/{action}/settle"), json!({"outcome": "failed"})).is(status);
        assert_eq!(looked_up.try_iter().count(), 1, "{action} is looked up once, before it is queued");
    }
}
