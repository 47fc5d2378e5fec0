//! A rotation that is killed loses neither key, and is finished by the next.

use std::{fs, path::Path, process::Stdio, thread, time::Duration};

use super::{ROTATE, key_file, key_of, rotate, serve};
use crate::{
    harness::{Binary, Database, World},
    storage::rig::*,
};

const NEXT: &str = "secret.key.next";

/// Every key in the folder.
fn keys_in(database: &Database) -> Vec<String> {
    let paths = fs::read_dir(database.data_dir()).unwrap().map(|entry| entry.unwrap().path());
    let is_key = |path: &Path| path.file_name().unwrap().to_str().unwrap().starts_with("secret.key");
    paths.filter(|path| is_key(path)).map(|path| fs::read_to_string(path).unwrap()).collect()
}

#[track_caller]
fn goes_on_without(world: &mut World, old_key: &str) {
    let old_root_token = world.root_token.clone();
    assert!(key_of(&world.database) != old_key && keys_in(&world.database).iter().any(|key| key == old_key));
    world.start();
    read_file(world.by("scout")).is(201);
    world.with_token(&old_root_token).in_company().get("/log/checkpoint").is(401);
    is_sound(&world.database, world);
}

/// Killed after ever longer times until one run gets through, and then at the sight of each step in the folder.
#[test]
fn it_can_be_killed_at_any_moment() {
    let mut world = scene(Database::new());
    let folder = world.database.data_dir();
    let mut kill = |has_waited: &dyn Fn(&str) -> bool| {
        world.stop();
        let (old_key, binary) = (key_of(&world.database), Binary::new());
        let mut command = binary.command(&ROTATE);
        let mut child = command.args(world.database.arguments()).stdout(Stdio::null()).spawn().unwrap();
        while !has_waited(&old_key) && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        let got_through = child.wait().unwrap().success();
        if folder.join(NEXT).exists() {
            serve(&world.database).exits(1).says("govledger rotate --confirm");
        }
        if !got_through {
            rotate(&world.database).exits(0);
        }
        goes_on_without(&mut world, &old_key);
        got_through
    };
    let mut wait = Duration::from_millis(5);
    while !kill(&|_| {
        thread::sleep(wait);
        true
    }) {
        wait = wait * 3 / 2;
        assert!(wait < Duration::from_secs(60), "no run gets through");
    }
    kill(&|_| folder.join(NEXT).exists());
    kill(&|old_key| fs::read_to_string(folder.join("secret.key")).unwrap() != old_key);
    kill(&|_| !folder.join("root-token").exists());
}

/// The moments that are too short to hit for certain, made by putting back what a whole run has changed.
#[test]
fn each_step_is_finished_by_the_next_run_or_by_the_server() {
    for step in ["staged", "committed", "copied by hand", "installed", "installed and served"] {
        let mut world = scene(Database::new());
        world.stop();
        let (database, folder) = (&world.database, world.database.data_dir());
        let anchor = format!("anchors/{}", world.id("company"));
        let before =
            ["root-token", "state.json", &anchor].map(|name| (name, fs::read(folder.join(name)).unwrap()));
        let old_key = key_of(database);
        back_up(database);
        rotate(database).exits(0);
        let new_key = key_of(database);
        before.iter().for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
        if !step.starts_with("installed") {
            fs::write(folder.join(NEXT), &new_key).unwrap();
            if step != "copied by hand" {
                fs::write(key_file(database), &old_key).unwrap();
            }
            if step == "staged" {
                put_back(database);
            }
            serve(database).exits(1).says("a rotation was interrupted");
        }
        if step != "installed and served" {
            let outcome = operate(database, &["rotate", "--confirm", "--json"]).exits(0).json();
            assert_eq!(outcome["is_new"], step == "staged", "{step}");
        }
        assert!(keys_in(database).contains(&new_key), "{step}");
        goes_on_without(&mut world, &old_key);
        assert_eq!(world.passes_audit().rotations.len(), 1, "{step}");
    }
}
