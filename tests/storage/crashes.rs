//! The real binary under load, while processes are killed. What was acknowledged is there exactly once.

use std::{thread, time::Duration};

use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Database, eventually};

const CLIENTS: usize = 32;

#[test]
fn after_sigkill_under_64_writers_every_receipt_is_there_and_verifies() {
    let (binary, database) = (Binary::new(), Database::new());
    let mut served = binary.serve(&database, &[]);
    let (mut company, mut acknowledged) = (scene_at(&served.url, &database), Vec::new());
    for round in 0..3 {
        let send = |name: &str| try_command(&company, &company.url, &format!("{round}-{name}"));
        acknowledged.extend(under_load(64, send, |load| {
            load.goes_on_for(750);
            served.kill();
        }));
        served = binary.serve(&database, &[]);
        company.url.clone_from(&served.url);
    }
    holds_once(&company, &acknowledged);
    eventually("the index has a run", || number(&database, "SELECT count(*) FROM index_runs") > 0);
    let last = acknowledged.iter().max_by_key(|it| it.receipt["sequence"].as_u64()).unwrap();
    company.shows(
        &format!("/receipts/{}/verify", last.receipt["id"].as_str().unwrap()),
        json!({"verified": true}),
    );
    is_sound(&database, &company);
}

#[test]
fn sigterm_under_load_answers_all_that_it_carries_out() {
    let (binary, database) = (Binary::new(), Database::new());
    let mut served = binary.serve(&database, &[]);
    let mut company = scene_at(&served.url, &database);
    let send = |name: &str| try_command(&company, &company.url, name);
    let acknowledged = under_load(CLIENTS, send, |load| {
        load.goes_on_for(200);
        assert_eq!(served.terminate(), Some(0));
    });
    let anchor =
        std::fs::read_to_string(database.data_dir().join("anchors").join(company.id("company"))).unwrap();
    served = binary.serve(&database, &[]);
    company.url.clone_from(&served.url);
    assert_eq!(company.checkpoint(), anchor);
    holds_exactly(&company, &acknowledged);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_command_that_meets_a_dead_connection_and_a_moved_head_is_decided_again() {
    let (cluster, database) = Cluster::with_database();
    let world = scene(database);
    let (second, _folder) = second_server(&world);
    for _ in 0..5 {
        // The second of these finds no rival, so the next is appended without a look at the head.
        (0..2).for_each(|_| drop(read_file(world.by("scout")).is(201)));
        read_file(world.by("scout").on(&second.url)).is(201);
        cluster.front.cut();
        let before = number(&world.database, "SELECT count(*) FROM events");
        read_file(world.by("scout")).is(201);
        assert_eq!(number(&world.database, "SELECT count(*) FROM events"), before + 1);
    }
}

/// A primary, its standby and the link between the two.
struct Pair {
    primary: Cluster,
    standby: Cluster,
    link: Relay,
}

impl Pair {
    /// `state` is `sync` or `async`.
    fn start(state: &str) -> (Self, Database) {
        let ((primary, database), link) = (Cluster::with_database(), Relay::new());
        let standby = primary.standby(&link);
        if state == "sync" {
            database.sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
            database.sql("SELECT pg_reload_conf()");
        }
        eventually("the standby follows", || {
            database.sql("SELECT sync_state FROM pg_stat_replication") == [[state]]
        });
        (Self { primary, standby, link }, database)
    }

    fn cut_link(&self) {
        self.link.lead_to(None);
        self.link.cut();
    }

    fn fail_over(&self) {
        self.primary.crash();
        self.standby.promote();
        self.primary.front.lead_to(Some(self.standby.port));
    }
}

const AWAITING_STANDBY: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failover_to_a_synchronous_standby_loses_and_repeats_nothing() {
    let (pair, database) = Pair::start("sync");
    let fleet = Fleet::on(database);
    let acknowledged = under_load(
        CLIENTS,
        |name| fleet.send(name),
        |load| {
            load.goes_on_for(200);
            // The worst moment: the primary has a commit that the standby will never get.
            pair.cut_link();
            eventually("a commit waits", || {
                !fleet.folders[0].sql(&format!("SELECT 1 {AWAITING_STANDBY}")).is_empty()
            });
            thread::sleep(Duration::from_millis(300));
            pair.fail_over();
            load.goes_on_for(200);
        },
    );
    fleet.holds(&acknowledged);
}

/// PostgreSQL shows a commit to other sessions once its own has been ended, whether or not the standby has it.
#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_the_standby_lacks_is_acknowledged_neither_at_first_nor_by_a_replay() {
    let (pair, database) = Pair::start("sync");
    let world = scene(database);
    let (second, _folder) = second_server(&world);
    pair.cut_link();
    for url in [&world.url, &second.url] {
        thread::scope(|scope| {
            let sending = scope.spawn(|| try_command(&world, url, "unreplicated"));
            eventually("it gives up", || {
                world.sql(&format!("SELECT pg_terminate_backend(pid) {AWAITING_STANDBY}"));
                sending.is_finished()
            });
            assert!(sending.join().unwrap().is_none());
        });
        assert_eq!(number(&world.database, "SELECT count(*) FROM idempotency_records"), 1);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failover_to_an_asynchronous_standby_loses_receipts_and_stops_the_company() {
    let (pair, database) = Pair::start("async");
    let world = scene(database);
    let has_all = "SELECT flush_lsn >= pg_current_wal_flush_lsn() FROM pg_stat_replication";
    eventually("the standby has the company", || world.sql(has_all) == [["t"]]);
    pair.cut_link();
    world.flagged("scout");
    pair.fail_over();
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
}
