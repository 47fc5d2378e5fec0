//! A database of schema 2 moves to the present layout whole, or not at all.

use std::process::Stdio;

use serde_json::json;

use super::{formats::Fixture, rig::*};
use crate::harness::{Binary, Database, eventually};

const ACTIONS: &str = "SELECT company_id, id, agent_id, run_id, action_type, resource_seq, resource, class, status, amount, \
                       delegation_chain, policy_revision, would_deny, approval_id, standing_approval_id, authorized_at, \
                       settled_at FROM view_actions ORDER BY id";

/// The first fixture, on the database that this run of the tests is for, as its release left it.
fn released() -> (Fixture, Database) {
    let fixture = Fixture::first();
    let database = fixture.released(Database::new());
    (fixture, database)
}

#[test]
fn it_shows_progress_and_leaves_every_view_as_sql_users_knew_it() {
    let (_, database) = released();
    let before = database.sql(ACTIONS);
    database.sql("CREATE VIEW own_report AS SELECT action_type, amount FROM view_actions");
    let ran = operate(&database, &["migrate", "--json"]).exits(0);
    assert_eq!(ran.json(), json!({"version": 4, "broken_companies": []}));
    assert!(ran.stderr.contains("50%") && ran.stderr.contains("100%"), "{}", ran.stderr);
    assert!(before.len() > 5 && database.sql(ACTIONS) == before);
    assert_eq!(database.sql("SELECT * FROM own_report").len(), before.len());
    operate(&database, &["drift"]).exits(0);
    assert_eq!(operate(&database, &["migrate"]).exits(0).stderr, "");
}

#[test]
fn a_view_on_the_old_events_is_named_before_the_work() {
    let (_, database) = released();
    database.sql("CREATE VIEW own_count AS SELECT count(*) AS events FROM view_actions");
    database.sql("CREATE VIEW own_events AS SELECT seq FROM events");
    let ran = operate(&database, &["migrate"]).exits(1).says("own_events");
    assert!(!ran.stderr.contains('%'), "{}", ran.stderr);
    database.sql("DROP VIEW own_events");
    operate(&database, &["migrate"]).exits(0);
}

#[test]
fn an_index_or_a_trigger_that_would_be_lost_is_named_before_the_work() {
    let (_, database) = released();
    let (table, make, drop) = match database.is_postgres() {
        true => (
            "events",
            "BEFORE UPDATE ON events FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
            "DROP TRIGGER own_copy ON events",
        ),
        false => {
            ("view_actions", "AFTER INSERT ON view_actions BEGIN SELECT 1; END", "DROP TRIGGER own_copy")
        }
    };
    database.sql(&format!("CREATE INDEX own_search ON {table} (id); CREATE TRIGGER own_copy {make}"));
    let named = format!("not govledger's: `own_copy` on `{table}`, `own_search` on `{table}`. ");
    operate(&database, &["migrate"]).exits(1).says(&named);
    assert_eq!(number(&database, "SELECT max(version) FROM schema_versions"), 2);
    database.sql(&format!("DROP INDEX own_search; {drop}"));
    operate(&database, &["migrate"]).exits(0);
}

#[test]
fn a_kill_after_the_events_have_moved_changes_nothing() {
    let (_, database) = released();
    let before = database.sql("SELECT * FROM events ORDER BY seq");
    // Its last step is to record its checksum.
    let (hold, release) = match database.is_postgres() {
        true => (
            "CREATE TABLE held AS SELECT 1;
             CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
                 'BEGIN WHILE EXISTS (SELECT FROM held) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END';
             CREATE TRIGGER hold AFTER INSERT ON properties FOR EACH ROW WHEN (NEW.name LIKE 'migration_4%') EXECUTE FUNCTION hold()",
            "DELETE FROM held",
        ),
        false => (
            "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;
             CREATE TRIGGER hold AFTER INSERT ON properties WHEN NEW.name LIKE 'migration_4%' BEGIN SELECT * FROM endless; END",
            "DROP TRIGGER hold",
        ),
    };
    database.sql(hold);
    let (binary, told) = (Binary::new(), database.scratch().join("told"));
    let mut migrate = binary.command(&["migrate"]);
    migrate.args(database.arguments()).stdout(Stdio::null()).stderr(std::fs::File::create(&told).unwrap());
    let mut migrate = migrate.spawn().unwrap();
    eventually("the events have moved", || std::fs::read_to_string(&told).unwrap().contains("100%"));
    migrate.kill().unwrap();
    assert_eq!(migrate.wait().unwrap().code(), None);
    database.sql(release);

    assert_eq!(number(&database, "SELECT max(version) FROM schema_versions"), 2);
    assert!(database.sql("SELECT * FROM events ORDER BY seq") == before);
    operate(&database, &["migrate"]).exits(0);
    operate(&database, &["drift"]).exits(0);
}

#[test]
fn a_log_that_was_broken_before_is_named_and_carried_over_as_it_was() {
    let (fixture, database) = released();
    let receipt = database.sql("SELECT family || ':' || id FROM events WHERE seq = 9").remove(0).remove(0);
    database.drop_guards();
    database.sql(&format!("UPDATE events SET body = {} WHERE seq = 9", database.literal(b"no event")));
    operate(&database, &["migrate"]).exits(0).says("did not verify before the migration");
    operate(&database, &["drift"]).exits(1).says("event 9 ");

    let (_server, company, _) = fixture.serve(&database);
    assert_eq!(stored_events(&company)[8], "no event");
    let verification = company.by_root().get(&format!("/receipts/{receipt}/verify")).is(200);
    verification.has(json!({"verified": false, "evidence": {"company_chain": {"first_bad_sequence": 9}}}));
}

#[test]
fn a_row_that_cannot_be_carried_over_stops_it() {
    let (_, database) = released();
    database.drop_guards();
    database.sql("UPDATE events SET seq = -9 WHERE seq = 9");
    operate(&database, &["migrate"]).exits(1).says("left as it was");
    assert_eq!(number(&database, "SELECT max(version) FROM schema_versions"), 2);
}
