//! While the store cannot record, nothing is authorized. Afterwards the same process goes on.

use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Company, Database, Served, because, eventually, race};

/// `allowed` is the idempotency key of a call that was allowed before.
#[track_caller]
fn authorizes_nothing(company: &Company, allowed: &str) {
    race(20, |_| {
        assert_eq!(read_file(company.by("scout")).fails(503, "unavailable").header("retry-after"), Some("1"))
    });
    may_read_file(company.by("scout")).fails(503, "unavailable");
    read_file(company.by("scout").idempotency_key(allowed)).fails(503, "unavailable");
    company.by_owner().post("/agents/$scout/suspension", because()).fails(503, "unavailable");
    assert_eq!(readiness(company), 503);
    company.without_token().under("").get("/healthz").is(200);
}

/// With no command to show it the way.
#[track_caller]
fn recovers(company: &Company) {
    eventually("it answers questions", || may_read_file(company.by("scout")).status == 200);
    assert_eq!(readiness(company), 200);
    read_file(company.by("scout")).is(201);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn with_the_database_down() {
    let (mut cluster, database) = Cluster::with_database();
    let served = Binary::new().serve(&database, &[]);
    let company = scene_at(&served.url, &database);
    read_file(company.by("scout").idempotency_key("before")).is(201);
    let size = company.log_size();

    cluster.crash();
    assert_eq!(readiness(&company), 503);
    company.by_owner().get("/me").fails(503, "unavailable");
    authorizes_nothing(&company, "before");
    cluster.start();

    recovers(&company);
    assert_eq!(company.log_size(), size + 1);
    is_sound(&database, &company);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn with_a_database_that_falls_silent() {
    let mut database = Database::postgres();
    let relay = Relay::before(&mut database);
    let world = scene(database);
    race(20, |_| read_file(world.by("scout").idempotency_key("before")).is(201));
    race(20, |_| world.by_owner().get("/receipts").is(200));

    relay.set_silent(true);
    race(40, |index| [read_file, may_read_file][index % 2](world.by("scout")).fails(503, "unavailable"));
    // From now on a caller does not wait for a connection of its own.
    let made_count = relay.made_count();
    race(40, |_| assert_eq!(readiness(&world), 503));
    assert!(relay.made_count() < made_count + 10);
    relay.set_silent(false);

    recovers(&world);
    is_sound(&world.database, &world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_that_has_not_heard_of_a_flag_is_not_asked() {
    let ((primary, database), link) = (Cluster::with_database(), Relay::new());
    let world = scene(database);
    let standby = primary.standby(&link);
    let (second, _folder) = second_server(&world);
    may_read_file(world.by("scout").on(&second.url)).is(200).has(json!({"decision": true}));
    link.lead_to(None);
    link.cut();
    world.flagged("scout");

    primary.front.lead_to(Some(standby.port));
    primary.front.cut();
    may_read_file(world.by("scout").on(&second.url)).fails(503, "unavailable");
    assert_eq!(readiness(&world), 503);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn idle_connections_that_were_cut_cost_no_request() {
    let mut database = Database::postgres();
    let relay = Relay::before(&mut database);
    let world = scene(database);
    for _ in 0..3 {
        race(10, |_| world.by_owner().get("/receipts").is(200));
        relay.cut();
        read_file(world.by("scout")).is(201);
    }
}

/// A limit on the size of the process's files stands in for the disk: it needs no privilege, and can be lifted.
#[test]
#[cfg(target_os = "linux")]
fn with_a_full_disk_under_sqlite() {
    let (binary, database) = (Binary::new(), Database::sqlite());
    // A full disk sends no signal. The server's own log goes through a pipe, as to a journal.
    let script = r#"trap '' XFSZ; exec "$0" serve --listen=127.0.0.1:0 "$@" 2> >(cat)"#;
    let mut command = binary.program("bash");
    command.args(["-c", script, Binary::PATH]).args(database.arguments());
    let mut served = Served::spawn(command);
    let pid = served.pid();
    let limit_files = |bytes: &str| limit(pid, &format!("--fsize={bytes}:")).exits(0);
    let company = scene_at(&served.url, &database);
    read_file(company.by("scout").idempotency_key("before")).is(201);

    // The disk fills in the middle of some commit, and then has no room at all.
    let used = database.data_dir().join("ledger.db-wal").metadata().unwrap().len();
    limit_files(&(used + 500_001).to_string());
    let write = |client| {
        Vec::from_iter(
            (0..500).map_while(|round| try_command(&company, &company.url, &format!("{client}-{round}"))),
        )
    };
    let acknowledged = Vec::from_iter(race(8, write).into_iter().flatten());
    assert!((1..4_000).contains(&acknowledged.len()));
    limit_files("0");
    authorizes_nothing(&company, "before");
    company.shows("/agents/$scout", json!({"name": "Scout"}));
    limit_files("unlimited");

    recovers(&company);
    holds_exactly(&company, &acknowledged);
    is_sound(&database, &company);
    assert_eq!(served.terminate(), Some(0));
    assert_eq!(database.sql("PRAGMA integrity_check"), [["ok"]]);
}

#[test]
fn a_server_that_cannot_write_its_anchors_is_not_ready() {
    let world = scene(Database::new());
    let (anchors, aside) =
        (world.database.data_dir().join("anchors"), world.database.scratch().join("aside"));
    eventually("it has an anchor", || anchors.join(world.id("company")).exists());
    eventually("a file is in the folder's place", || {
        std::fs::remove_dir_all(&aside).unwrap_or_default();
        std::fs::rename(&anchors, &aside).and_then(|()| std::fs::write(&anchors, "")).is_ok()
    });
    read_file(world.by("scout")).is(201);
    eventually("it says so", || readiness(&world) == 503);

    std::fs::remove_file(&anchors).unwrap();
    std::fs::rename(&aside, &anchors).unwrap();
    eventually("it is ready again", || readiness(&world) == 200);
}
