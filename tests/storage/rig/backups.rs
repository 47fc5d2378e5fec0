//! Backups, and the losses after which one is restored.

use std::fs;

use super::Cluster;
use crate::harness::{Binary, Database, Ran, World};

fn run_postgres(program: &str, arguments: &[&str]) {
    Ran::of(Binary::new().program(Cluster::program(program).to_str().unwrap()).args(arguments)).exits(0);
}

fn backup_path(database: &Database) -> String {
    database.scratch().join("backup").display().to_string()
}

/// Beside the running server.
pub(crate) fn back_up(database: &Database) {
    match &database.url {
        Some(url) => run_postgres("pg_dump", &["--format=custom", "--file", &backup_path(database), url]),
        None => drop(database.sql(&format!("VACUUM INTO '{}'", backup_path(database)))),
    }
}

/// On SQLite, the server must have been stopped.
pub(crate) fn put_back(database: &Database) {
    let (backup, folder) = (backup_path(database), database.data_dir());
    match &database.url {
        Some(url) => {
            run_postgres("pg_restore", &["--clean", "--single-transaction", "--dbname", url, &backup])
        }
        None => {
            ["ledger.db-wal", "ledger.db-shm"].iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
            fs::copy(backup, folder.join("ledger.db")).unwrap();
        }
    }
}

pub(crate) fn restore(world: &mut World) {
    world.stop();
    put_back(&world.database);
    world.start();
}

/// Leaves nothing in the data folder but the master key.
pub(crate) fn lose_folder(database: &Database) {
    let (folder, key) = (database.data_dir(), fs::read(database.data_dir().join("secret.key")).unwrap());
    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("secret.key"), key).unwrap();
}

/// Stops the server, and leaves it only the master key and the backup.
pub(crate) fn lose_disk(world: &mut World) {
    world.stop();
    lose_folder(&world.database);
    put_back(&world.database);
}
