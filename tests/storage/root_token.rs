//! A root token that was replaced never comes back.

use std::fs;

use super::rig::*;
use crate::harness::{Database, World};

const CHOSEN: &str = "a-token-that-the-operator-has-chosen";

fn lose_file(world: &mut World) {
    world.stop();
    fs::remove_file(world.database.data_dir().join("root-token")).unwrap();
    world.start();
}

/// Returns the old one.
fn replace(world: &mut World) -> String {
    let old = world.root_token.clone();
    fs::write(world.database.data_dir().join("root-token"), CHOSEN).unwrap();
    world.restart();
    old
}

#[track_caller]
fn refuses(world: &World, url: &str, old: &str) {
    world.with_token(old).on(url).get("/log/checkpoint").fails(401, "unauthenticated");
}

#[test]
fn a_lost_file_brings_back_only_a_token_that_was_never_replaced() {
    let mut world = scene(Database::new());
    let first = world.root_token.clone();
    lose_file(&mut world);
    assert_eq!(world.root_token, first);

    world.sql("CREATE TABLE kept AS SELECT * FROM properties");
    replace(&mut world);
    world.sql("DELETE FROM properties; INSERT INTO properties SELECT * FROM kept");
    lose_file(&mut world);
    refuses(&world, &world.url, &first);
    world.checkpoint();
}

#[test]
fn nor_does_a_backup_from_before_the_replacement() {
    let mut world = scene(Database::new());
    back_up(&world.database);
    let old = replace(&mut world);
    lose_disk(&mut world);
    world.start();
    refuses(&world, &world.url, &old);
}

#[test]
fn nor_does_a_database_that_only_pretends_to_take_a_new_seed() {
    let mut world = scene(Database::sqlite());
    world.sql("CREATE TRIGGER deaf BEFORE UPDATE ON properties BEGIN SELECT raise(IGNORE); END");
    back_up(&world.database);
    let old = replace(&mut world);
    lose_disk(&mut world);
    world.start();
    refuses(&world, &world.url, &old);
}

#[test]
fn nor_does_an_import_into_a_new_folder() {
    let mut world = scene(Database::sqlite());
    let (old, export) = (replace(&mut world), world.export());
    world.stop();
    lose_folder(&world.database);
    operate(&world.database, &["import", export.path().to_str().unwrap(), "--key", &world.verifier_key])
        .exits(0);
    world.start();
    refuses(&world, &world.url, &old);
    read_file(world.by("scout")).is(201);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nor_does_a_server_that_joins_whatever_the_database_says() {
    let mut world = scene(Database::postgres());
    world.sql("CREATE TABLE kept AS SELECT * FROM properties");
    let old = replace(&mut world);
    world.sql("DELETE FROM properties; INSERT INTO properties SELECT * FROM kept");
    let (second, _folder) = second_server(&world);
    refuses(&world, &second.url, &old);
}
