//! `backup` and `restore`: what they keep, what they refuse, and what a kill leaves.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use super::{formats::Fixture, rig::*};
use crate::harness::{Binary, Database, Ran, World, block_on, eventually, race};

fn folder(database: &Database) -> PathBuf {
    database.scratch().join("backups")
}

fn backs_up(database: &Database, options: &[&str]) -> Ran {
    operate(database, &[&["backup", "--out", folder(database).to_str().unwrap()], options].concat())
}

fn restores(target: &Database, from: &Path, options: &[&str]) -> Ran {
    operate(target, &[&["restore", from.to_str().unwrap()], options].concat())
}

/// What a folder holds that is not hidden, in order.
fn listing(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let visible = entries.filter(|entry| !entry.file_name().to_str().unwrap().starts_with('.'));
    let mut paths = Vec::from_iter(visible.map(|entry| entry.path()));
    paths.sort();
    paths
}

/// An empty database of the same kind, and a new data folder with the master key.
fn new_place(source: &Database) -> Database {
    let target = if source.is_postgres() { Database::postgres() } else { Database::sqlite() };
    share_key(source, &target);
    target
}

/// Stops the server. On PostgreSQL the world moves to an empty database, and the old one is returned.
fn makes_room(world: &mut World) -> Database {
    world.stop();
    let mut other = new_place(&world.database);
    std::mem::swap(&mut other.url, &mut world.database.url);
    world.config.database_url.clone_from(&world.database.url);
    other
}

fn is_empty(database: &Database) -> bool {
    match database.url {
        Some(_) => number(database, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0,
        None => !listing(&database.data_dir()).iter().any(|path| path.ends_with("ledger.db")),
    }
}

/// Every row of every table, but for the database's id.
fn contents(database: &Database) -> Vec<Vec<Vec<String>>> {
    let tables = match database.url {
        Some(_) => "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1",
        None => "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1",
    };
    let rows = |table: Vec<String>| {
        let mut rows = database.sql(&format!("SELECT '{0}', * FROM {0}", table[0]));
        rows.retain(|row| row[..2] != ["properties", "database_id"]);
        rows.sort();
        rows
    };
    database.sql(tables).into_iter().map(rows).collect()
}

fn standings(ran: &Ran) -> Vec<Value> {
    ran.json()["companies"].as_array().unwrap().iter().map(|it| it["standing"].clone()).collect()
}

#[test]
fn backups_beside_a_busy_server_are_whole_private_and_limited_in_number() {
    let world = scene(Database::new());
    let (database, backups) = (&world.database, folder(&world.database));
    backs_up(database, &[]).exits(0).says("sound, with 6 events");
    fs::create_dir(backups.join("backup-1-of-mine")).unwrap();
    let send = |name: &str| try_command(&world, &world.url, name);
    under_load(2, send, |load| {
        load.goes_on_for(5);
        for ran in race(2, |_| backs_up(database, &["--keep=2"])) {
            assert!(ran.code == Some(0) || ran.stderr.contains("another backup is writing"), "{ran:?}");
        }
        backs_up(database, &["--keep=2"]).exits(0).says("Deleted");
    });
    let kept = listing(&backups);
    assert!(kept.len() == 3 && kept[2].ends_with("backup-1-of-mine"), "{kept:?}");

    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let key = fs::read_to_string(database.data_dir().join("secret.key")).unwrap();
    assert_eq!((mode(&backups), mode(&kept[1])), (0o700, 0o700));
    for file in listing(&kept[1]) {
        assert_eq!(mode(&file), 0o600, "{file:?}");
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(key.trim()));
    }
    let target = new_place(database);
    assert_eq!(restores(&target, &backups, &["--json"]).exits(3).json()["path"], json!(kept[1]));
    assert_eq!(drift_of(&target, &world, None).unwrap().differences, []);

    let lock = File::open(backups.join(".govledger-lock")).unwrap();
    lock.lock().unwrap();
    backs_up(database, &["--keep=1"]).exits(1).says("another backup is writing");
    assert_eq!(listing(&backups), kept);
}

#[test]
fn a_killed_backup_leaves_the_last_good_one() {
    let world = scene(Database::new());
    let (database, backups, user) = (&world.database, folder(&world.database), Binary::new());
    backs_up(database, &[]).exits(0);
    let good = listing(&backups);
    // The kernel ends it at its first write beyond 512 bytes.
    let mut limited = user.program("sh");
    limited.args([
        "-c",
        "ulimit -c 0; ulimit -f 1; exec \"$@\"",
        "sh",
        Binary::PATH,
        "backup",
        "--keep=1",
        "--out",
    ]);
    assert_eq!(Ran::of(limited.arg(&backups).args(database.arguments())).code, None);
    assert!(backups.join(".govledger-partial").exists());
    assert_eq!(listing(&backups), good);
    restores(&new_place(database), &backups, &[]).exits(3);

    backs_up(database, &["--keep=1"]).exits(0);
    assert!(!backups.join(".govledger-partial").exists() && !good[0].exists());
}

#[test]
fn a_backup_of_a_damaged_or_emptied_database_displaces_no_good_one() {
    let world = scene(Database::new());
    let (database, backups) = (&world.database, folder(&world.database));
    let into_the_same =
        |other: &Database| operate(other, &["backup", "--keep=1", "--out", backups.to_str().unwrap()]);
    into_the_same(database).exits(0);
    let good = listing(&backups).remove(0);

    let afresh = new_place(database);
    operate(&afresh, &["migrate"]).exits(0);
    into_the_same(&afresh).exits(1).says("missing");
    into_the_same(&scene(Database::sqlite()).database).exits(1).says("another master key");
    database.drop_guards();
    world.sql("DELETE FROM events WHERE seq = 3");
    into_the_same(database).exits(1).says("broken: event 3 is missing");

    let kept = listing(&backups);
    assert!(
        kept.len() == 2 && kept[0] == good && kept[1].to_str().unwrap().ends_with("-unverified"),
        "{kept:?}"
    );
    restores(&new_place(database), &backups, &[]).exits(3).says("is later, but unverified");
    restores(&new_place(database), &kept[1], &[]).exits(1).says("Restored").says("broken: event 3");
}

#[test]
fn nor_does_one_that_has_lost_text_without_an_erasure() {
    let world = scene(Database::new());
    let (database, backups) = (&world.database, folder(&world.database));
    let seq = world.by_owner().post("/tasks", json!({"title": "Task"})).is(201).sequence();
    backs_up(database, &["--keep=1"]).exits(0);
    let good = listing(&backups).remove(0);
    world.sql(&format!("UPDATE events SET text = NULL WHERE seq = {seq}"));
    let loss = format!("lost text: event {seq} lacks its text");
    backs_up(database, &["--keep=1"]).exits(1).says(&loss);
    assert!(good.exists());
    restores(&new_place(database), &listing(&backups)[1], &[]).exits(1).says(&loss).says("also unanchored");

    world.by_owner().post("/erasures", json!({"sequences": [seq], "reason": "It is gone"})).is(201);
    backs_up(database, &["--keep=1"]).exits(0);
    assert!(!good.exists());
}

#[test]
fn nor_does_one_of_an_earlier_schema() {
    let fixture = Fixture::first();
    let database = fixture.released(Database::new());
    let backups = folder(&database);
    for _ in 0..2 {
        backs_up(&database, &["--keep=1"]).exits(0).says("no event was checked");
    }
    assert_eq!(listing(&backups).len(), 2);
    operate(&database, &["migrate"]).exits(0);
    backs_up(&database, &["--keep=2"]).exits(0);
    backs_up(&database, &["--keep=2"]).exits(0);
    let checked = listing(&backups);
    assert_eq!(checked.len(), 2);

    let arguments = ["backup", "--keep=1", "--out", backups.to_str().unwrap()];
    operate(&fixture.released(Database::new()), &arguments).exits(1).says("older than in the last verified");
    database.sql("DELETE FROM schema_versions WHERE version = (SELECT max(version) FROM schema_versions)");
    let cause =
        if database.is_postgres() { "cannot copy `events`" } else { "older than in the last verified" };
    operate(&database, &arguments).exits(1).says(cause);
    let kept = listing(&backups);
    assert!(kept[..2] == checked && kept[2..].iter().all(|it| it.to_str().unwrap().ends_with("-unverified")));
}

#[test]
fn a_later_backup_proves_a_loss_to_a_new_folder_but_never_vouches() {
    let mut world = scene(Database::new());
    let backups = folder(&world.database);
    backs_up(&world.database, &[]).exits(0);
    world.flagged("scout");
    backs_up(&world.database, &[]).exits(0);
    let [earlier, later] = listing(&backups).try_into().unwrap();
    let (_old, root_token) = (makes_room(&mut world), world.root_token.clone());
    lose_folder(&world.database);
    for _ in 0..2 {
        restores(&world.database, &earlier, &[]).exits(1).says("its 6 events do not extend the 7");
    }
    world.start();
    assert_ne!(world.root_token, root_token);
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
    world.by_root().post("/log/accept", json!({"reason": "Surely whole"})).fails(503, "ledger_rolled_back");

    let _short = makes_room(&mut world);
    restores(&world.database, &later, &[]).exits(3).says("unanchored");
    assert!(drift_of(&world.database, &world, None).unwrap().unanchored);

    fs::write(later.join("backup.json"), "torn").unwrap();
    restores(&new_place(&world.database), &earlier, &[]).exits(1).says("move that backup away");
}

#[test]
fn so_does_an_unverified_backup_and_a_later_anchor_of_the_folder_stays() {
    let mut world = scene(Database::new());
    let backups = folder(&world.database);
    backs_up(&world.database, &[]).exits(0);
    world.flagged("scout");
    let _later = world.another_company();
    let _old = makes_room(&mut world);
    restores(&world.database, &backups, &[]).exits(1);
    backs_up(&world.database, &[]).exits(1);
    for from in [&backups, &listing(&backups)[1]] {
        let target = new_place(&world.database);
        assert_eq!(standings(&restores(&target, from, &["--json"]).exits(1)), ["lost_events", "missing"]);
        operate(&target, &["drift"]).exits(1).says("do not extend the 7");
    }

    let mut world = scene(Database::new());
    for name in ["first", "second"] {
        backs_up(&world.database, &[]).exits(0);
        try_command(&world, &world.url, name).unwrap();
    }
    let (size, _old) = (stored_events(&world).len(), makes_room(&mut world));
    let loss = format!("do not extend the {size} that this server has anchored");
    restores(&world.database, &listing(&folder(&world.database))[0], &[]).exits(1).says(&loss);
    operate(&world.database, &["drift"]).exits(1).says(&loss);
}

#[test]
fn a_loss_on_a_fork_stops_the_company_also_where_the_folder_has_anchored_more() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    world.flagged("scout");
    backs_up(&world.database, &[]).exits(0);
    lose_disk(&mut world);
    world.start();
    world.by_root().post("/log/accept", json!({"reason": "Surely whole"})).is(200);
    read_file(world.by("scout")).is(201);
    backs_up(&world.database, &[]).exits(1);
    let [flagged, forked] = listing(&folder(&world.database)).try_into().unwrap();

    let _old = makes_room(&mut world);
    restores(&world.database, &forked, &[]).exits(1).says("do not extend the 7");
    world.start();
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");

    // The other branch lacks events too, as the folder's own anchor still shows.
    let _forked = makes_room(&mut world);
    restores(&world.database, &flagged, &[]).exits(1).says("its 7 events do not extend");
    world.start();
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_restored_database_is_new_to_every_folder_and_costs_an_anchored_one_nothing() {
    let mut world = scene(Database::postgres());
    let (backups, root_token) = (folder(&world.database), world.root_token.clone());
    backs_up(&world.database, &[]).exits(0);
    let _old = makes_room(&mut world);
    let state = |database: &Database| -> Value {
        serde_json::from_slice(&fs::read(database.data_dir().join("state.json")).unwrap()).unwrap()
    };
    // It knows the database, but was away while the company came into it.
    let (away, before) = (beside(&world.database), state(&world.database));
    let known = json!({"database_id": before["database_id"]});
    fs::write(away.data_dir().join("state.json"), known.to_string()).unwrap();
    restores(&world.database, &backups, &[]).exits(0);
    assert!(drift_of(&away, &world, None).unwrap().unanchored);

    fs::remove_file(world.database.data_dir().join("root-token")).unwrap();
    world.start();
    read_file(world.by("scout")).is(201);
    let after = state(&world.database);
    assert_ne!(after["database_id"], before["database_id"]);
    assert_eq!((&world.root_token, &after["seeds"]), (&root_token, &before["seeds"]));
    let joined = Binary::new().serve(&away, &[]);
    read_file(world.by("scout").on(&joined.url)).is(201);
    assert_eq!(away.root_token(), root_token);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_an_administrator_adds_to_a_table_spoils_no_backup() {
    let mut world = scene(Database::postgres());
    world.stop();
    let (source, target) = (&world.database, new_place(&world.database));
    // With a row in each table, a column that the copy overlooks fails the restore.
    let columns = "SELECT table_name::text, string_agg(CASE udt_name WHEN 'uuid' THEN 'gen_random_uuid()' \
                   ELSE quote_literal(1) END, ', ' ORDER BY ordinal_position) FROM information_schema.columns \
                   WHERE table_schema = 'public' AND table_name NOT IN ('heads', 'schema_versions') GROUP BY 1";
    for table in source.sql(columns) {
        source.sql(&format!("INSERT INTO {} VALUES ({})", table[0], table[1]));
    }
    let before = contents(source);
    source.drop_guards();
    source.sql(
        "ALTER TABLE events ADD COLUMN note TEXT; ALTER TABLE view_agents ALTER version TYPE INTEGER; \
         CREATE TABLE archive () INHERITS (events); \
         WITH moved AS (DELETE FROM events WHERE seq < 3 RETURNING *) INSERT INTO archive SELECT * FROM moved",
    );
    backs_up(source, &[]).exits(0);
    restores(&target, &folder(source), &[]).exits(3);
    assert!(contents(&target) == before);
}

#[test]
fn a_restore_keeps_the_anchors_and_the_old_database_and_tells_of_each_company() {
    let mut world = scene(Database::new());
    let backups = folder(&world.database);
    let _unchanged = world.another_company();
    backs_up(&world.database, &[]).exits(0);
    world.flagged("scout");
    let _later = world.another_company();
    restores(&world.database, &backups, &[]).exits(1).says("in use by another govledger process");

    let old = makes_room(&mut world);
    let anchors = |world: &World| {
        Vec::from_iter(
            listing(&world.database.data_dir().join("anchors")).iter().map(|it| fs::read(it).unwrap()),
        )
    };
    let before = anchors(&world);
    let first = restores(&world.database, &backups, &["--json"]).exits(1);
    assert_eq!(standings(&first), ["lost_events", "sound", "missing"]);
    restores(&world.database, &backups, &[]).exits(1).says("already").says("log resume");
    assert_eq!(anchors(&world), before);

    match first.json()["replaced"].as_str() {
        Some(replaced) => {
            _ = fs::copy(Path::new(replaced).join("ledger.db"), old.data_dir().join("ledger.db"))
        }
        None => _ = restores(&old, &backups, &[]).exits(1).says("create an empty one"),
    }
    assert_eq!(number(&old, "SELECT count(*) FROM heads"), 3);
    assert_eq!(number(&old, "SELECT count(*) FROM view_flags"), 1);
    world.start();
    read_file(world.by("scout")).fails(503, "ledger_rolled_back");
}

#[test]
fn a_folder_without_an_anchor_does_not_serve_a_restored_company() {
    // The second folder knows the database, but was away while the company came into it.
    for has_followed in [false, true] {
        let mut world = scene(Database::new());
        let (backups, data_dir) = (folder(&world.database), world.database.data_dir());
        backs_up(&world.database, &[]).exits(0);
        world.flagged("scout");
        let _old = makes_room(&mut world);
        let mut state: Value =
            serde_json::from_slice(&fs::read(data_dir.join("state.json")).unwrap()).unwrap();
        lose_folder(&world.database);
        if has_followed {
            state["companies"] = json!([]);
            fs::write(data_dir.join("state.json"), state.to_string()).unwrap();
        }
        restores(&world.database, &backups, &[]).exits(3).says("unanchored").says("log accept");
        assert!(!data_dir.join("anchors").exists());
        assert!(drift_of(&world.database, &world, None).unwrap().unanchored);
        backs_up(&world.database, &[]).exits(1).says("unanchored");
    }
}

#[test]
fn a_backup_that_is_not_whole_or_does_not_fit_changes_nothing() {
    let world = scene(Database::new());
    let (source, backups) = (&world.database, folder(&world.database));
    backs_up(source, &[]).exits(0);
    world.flagged("scout");
    backs_up(source, &[]).exits(0);
    let ([earlier, later], target) = (listing(&backups).try_into().unwrap(), new_place(source));

    let manifest = |backup: &PathBuf| -> Value {
        serde_json::from_slice(&fs::read(backup.join("backup.json")).unwrap()).unwrap()
    };
    let mut cut_short = manifest(&earlier);
    cut_short["anchors"] = manifest(&later)["anchors"].clone();
    fs::write(earlier.join("backup.json"), cut_short.to_string()).unwrap();
    restores(&target, &earlier, &[]).exits(1).says("does not reach the backup's own anchor");

    let mut of_the_other_kind = Database::sqlite();
    restores(&of_the_other_kind, &later, &[]).exits(1).says("secret.key").says("put your copy there");
    share_key(source, &of_the_other_kind);
    let relay = Relay::new();
    of_the_other_kind.url =
        source.url.is_none().then(|| format!("postgres://127.0.0.1:{}/ledger", relay.port));
    restores(&of_the_other_kind, &later, &[]).exits(1).says("it is a backup of");

    fs::write(listing(&later).pop().unwrap(), "torn").unwrap();
    restores(&target, &backups, &[]).exits(1).says("is missing or has changed");
    fs::write(target.data_dir().join("secret.key"), "0".repeat(64)).unwrap();
    restores(&target, &backups, &[]).exits(1).says("another master key");
    assert!(is_empty(&target));
}

#[test]
fn every_row_comes_back_in_the_schema_that_it_had() {
    let source = Fixture::first().released(Database::new());
    for is_released in [true, false] {
        let target = new_place(&source);
        backs_up(&source, &[]).exits(0);
        let restoration = restores(&target, &folder(&source), &["--json"]).exits(3).json();
        assert_eq!(restoration["needs_migration"], is_released);
        assert!(contents(&target) == contents(&source));
        operate(&source, &["migrate"]).exits(0);
    }
}

#[test]
fn no_server_starts_on_a_half_replaced_sqlite_file_and_the_next_restore_ends_the_work() {
    let mut world = scene(Database::sqlite());
    let (backups, data_dir) = (folder(&world.database), world.database.data_dir());
    backs_up(&world.database, &[]).exits(0);
    world.stop();
    let mut server = Binary::new().serve(&world.database, &[]);
    try_command(&world, &server.url, "only in the write-ahead log").unwrap();
    server.kill();

    // A file in the way stops it between its moves, as a kill could.
    let obstacle = data_dir.join("replacing/ledger.db-wal");
    fs::create_dir_all(&obstacle).unwrap();
    restores(&world.database, &backups, &[]).exits(1).says("replacing");
    assert!(!data_dir.join("ledger.db").exists());
    operate(&world.database, &["serve", "--listen=127.0.0.1:0"]).exits(1).says("a restore was interrupted");

    fs::remove_dir(obstacle).unwrap();
    let (restoration, old) = (restores(&world.database, &backups, &["--json"]).json(), Database::sqlite());
    fs::rename(restoration["replaced"].as_str().unwrap(), old.data_dir()).unwrap();
    let count = |database| number(database, "SELECT count(*) FROM events");
    assert_eq!((count(&world.database), count(&old)), (6, 8));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_killed_restore_leaves_postgresql_empty() {
    let world = scene(Database::postgres());
    let (backups, target, user) = (folder(&world.database), new_place(&world.database), Binary::new());
    backs_up(&world.database, &[]).exits(0);
    // It gets as far as the table of this name, and waits to hear whether that is taken.
    let mut rival = block_on(PgConnection::connect(target.url.as_ref().unwrap())).unwrap();
    block_on(sqlx::raw_sql("BEGIN; CREATE TABLE index_pages ()").execute(&mut rival)).unwrap();
    let mut restore = user.command(&["restore", backups.to_str().unwrap()]);
    let mut restore = restore.args(target.arguments()).stdout(Stdio::null()).spawn().unwrap();
    let sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'govledger'";
    eventually("it waits", || number(&target, &format!("{sessions} AND wait_event_type = 'Lock'")) == 1);
    restore.kill().and_then(|()| restore.wait()).unwrap();
    block_on(rival.close()).unwrap();
    eventually("its session has ended", || number(&target, sessions) == 0);
    assert!(is_empty(&target));
    restores(&target, &backups, &[]).exits(3).says("Restored");
}
