//! A rebuild on PostgreSQL holds its company's head, and does not hold up a flag for that.

use std::{process::Stdio, thread};

use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Database, TOKENS, World, because, eventually};

/// One of its statements takes so long, as on a very large log.
fn delay_first_rebuild(world: &World, seconds: u64) {
    world.sql(&format!(
        "CREATE SEQUENCE attempts; \
         CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS \
             'BEGIN PERFORM pg_sleep({seconds}) WHERE nextval(''attempts'') = 1; RETURN NULL; END'; \
         CREATE TRIGGER slow AFTER DELETE ON snapshots EXECUTE FUNCTION slow()"
    ));
}

fn is_rebuilding(world: &World) -> bool {
    let sql = "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid \
               WHERE datname = current_database() AND relation = 'snapshots'::regclass AND mode = 'RowExclusiveLock'";
    number(&world.database, sql) > 0
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_flag_gets_past_a_rebuild_that_is_frozen() {
    let world = scene(Database::postgres());
    delay_first_rebuild(&world, 2);
    let binary = Binary::new();
    let mut rebuild = binary.command(&["rebuild"]);
    let mut rebuild = rebuild.args(world.database.arguments()).stdout(Stdio::null()).spawn().unwrap();
    eventually("it has begun", || is_rebuilding(&world));
    signal("STOP", rebuild.id());

    let mut statuses = (0..3).map(|_| world.by_owner().post("/agents/$scout/suspension", because()).status);
    let is_flagged = statuses.any(|status| status == 201);
    signal("CONT", rebuild.id());
    assert!(is_flagged && rebuild.wait().unwrap().success());
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rebuild_gives_way_in_the_middle_of_a_statement_to_a_flag_and_to_the_read_before_one() {
    for reads_first in [false, true] {
        let world = scene(Database::postgres());
        world
            .by_owner()
            .post(TOKENS, json!({"principal_id": "$scout", "expires_at": world.in_seconds(60)}))
            .is(201);
        delay_first_rebuild(&world, 600);
        thread::scope(|scope| {
            let rebuild = scope.spawn(|| operate(&world.database, &["rebuild"]).exits(0));
            eventually("it has begun", || is_rebuilding(&world));
            if reads_first {
                world.pass_seconds(60);
                world.by_owner().get("/agents").is(200);
            }
            world.flagged("scout");
            rebuild.join().unwrap();
        });
        assert_eq!(number(&world.database, "SELECT last_value FROM attempts"), 2);
        is_sound(&world.database, &world);
    }
}
