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

/// Every row of every table.
fn contents(database: &Database) -> Vec<Vec<Vec<String>>> {
    let tables = match database.url {
        Some(_) => "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1",
        None => "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1",
    };
    let rows = |table: Vec<String>| {
        let mut rows = database.sql(&format!("SELECT '{0}', * FROM {0}", table[0]));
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
    let source = Fixture::all().next().unwrap().released(Database::new());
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
