//! A rebuild on PostgreSQL holds its company's head, and does not hold up a flag for that.

use std::{process::Stdio, thread, time::Duration};

use govledger_ledger::Maintenance;

use super::rig::*;
use crate::harness::{Binary, Database, World, because, block_on, eventually};

fn is_rebuilding(world: &World) -> bool {
    let sql = "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid \
               WHERE datname = current_database() AND relation = 'snapshots'::regclass AND mode = 'RowExclusiveLock'";
    number(&world.database, sql) > 0
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_flag_gets_past_a_rebuild_that_is_frozen() {
    let world = scene(Database::postgres());
    world.sql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END'; \
         CREATE TRIGGER slow AFTER DELETE ON snapshots EXECUTE FUNCTION slow()",
    );
    let binary = Binary::new();
    let mut rebuild = binary.command(&["rebuild"]);
    let mut rebuild = rebuild.args(world.database.arguments()).stderr(Stdio::null()).spawn().unwrap();
    eventually("it has begun", || is_rebuilding(&world));
    signal("STOP", rebuild.id());

    let mut statuses = (0..3).map(|_| world.by_owner().post("/agents/$scout/suspension", because()).status);
    let is_flagged = statuses.any(|status| status == 201);
    signal("CONT", rebuild.id());
    assert!(is_flagged && !rebuild.wait().unwrap().success());
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rebuild_that_is_running_gives_way_to_a_flag_and_begins_again() {
    let world = scene(Database::postgres());
    let asks = || number(&world.database, "SELECT count(*) FROM properties WHERE name LIKE 'head_wanted_%'");
    let (config, company) = (world.database.config(), world.id("company").parse().unwrap());
    let is_asked = std::sync::atomic::AtomicBool::new(false);
    let (size, attempt_count) = thread::scope(|scope| {
        let rebuild = scope.spawn(|| {
            let mut attempt_count = 0;
            let dawdle = |_| {
                attempt_count += 1;
                eventually("a flag waits", || is_asked.load(std::sync::atomic::Ordering::Relaxed));
                thread::sleep(Duration::from_millis(600));
            };
            let size = block_on(async { Maintenance::open(&config).await?.rebuild(company, dawdle).await });
            (size.unwrap(), attempt_count)
        });
        eventually("it has begun", || is_rebuilding(&world));
        let flag = scope.spawn(|| _ = world.flagged("scout"));
        eventually("the server asks for the head", || asks() == 1);
        is_asked.store(true, std::sync::atomic::Ordering::Relaxed);
        flag.join().unwrap();
        rebuild.join().unwrap()
    });
    assert_eq!((size, attempt_count), (world.log_size(), 2));
    is_sound(&world.database, &world);
}
