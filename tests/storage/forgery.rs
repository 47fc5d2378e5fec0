//! Events that no server of this release wrote, with every hash in order.

use std::fs;

use govledger_log::{Frontier, Hash};
use govledger_model::Event;
use serde_json::{Value, json};
use uuid::Uuid;

use super::rig::*;
use crate::harness::{Database, World, because};

/// An event that follows the log, and the head that it would lead to.
struct Forgery {
    seq: u64,
    line: String,
    hash: Hash,
    root: Hash,
}

impl Forgery {
    /// Flags Scout, and copies an earlier lift so that it fits the open flag. `edit` may change it further.
    fn lift(world: &World, edit: Value) -> Self {
        let flag =
            || world.by_owner().post("/agents/$scout/suspension", because()).is(201)["flag"]["id"].clone();
        let first = flag();
        let lift = world.by_owner().post("/agents/$scout/suspension/lift", because()).is(200).sequence();
        let (second, events) = (flag(), stored_events(world));
        let mut tree = Frontier::default();
        let prev = events
            .iter()
            .map(|event| Hash::leaf(event.as_bytes()))
            .inspect(|hash| drop(tree.append(*hash)))
            .last();

        let copy = events[lift as usize - 1].replace(first.as_str().unwrap(), second.as_str().unwrap());
        let (mut event, seq) = (Event::parse(copy.as_bytes()).unwrap(), tree.size() + 1);
        (event.seq, event.prev.0, event.id, event.text) = (seq, prev.unwrap().0, Uuid::now_v7().into(), None);
        let mut line = String::from_utf8(event.to_line().unwrap()).unwrap();
        for (old, new) in edit.as_object().unwrap() {
            line = line.replace(old, new.as_str().unwrap());
        }
        let hash = Hash::leaf(line.as_bytes());
        tree.append(hash);
        Self { seq, line, hash, root: tree.root() }
    }

    fn insert(&self, world: &World) {
        let [hash, body] = [&self.hash.0, self.line.as_bytes()].map(|bytes| world.database.literal(bytes));
        let key = if world.database.is_postgres() { "company_id, seq + 1" } else { "key + 1" };
        let (columns, last) = (world.database.event_columns(), self.seq - 1);
        world.sql(&format!("INSERT INTO events ({columns}) SELECT {key}, at, {hash}, {body}, NULL FROM events WHERE seq = {last}"));
    }

    /// Stores the event and its head at once, with a seal under this master key.
    fn commit(&self, world: &World, master: &[u8]) {
        let company: Uuid = world.id("company").parse().unwrap();
        let head = world.sql("SELECT origin, next_due FROM heads").concat();
        let (size, next_due) = (self.seq.to_be_bytes(), head[1].parse::<i64>().unwrap().to_be_bytes());
        let key = blake3::derive_key("govledger v1 seals", &[master, company.as_bytes()].concat());
        let mut seal = blake3::Hasher::new_keyed(&key);
        for part in [b"head", head[0].as_bytes(), &size, &self.hash.0, &self.root.0, &next_due] {
            seal.update(&(part.len() as u64).to_be_bytes()).update(part);
        }
        let [hash, root, seal] =
            [self.hash.0, self.root.0, seal.finalize().into()].map(|it| world.database.literal(&it));
        self.insert(world);
        world.sql(&format!(
            "UPDATE heads SET size = {}, hash = {hash}, root = {root}, seal = {seal}",
            self.seq
        ));
    }
}

fn master_key(world: &World) -> Vec<u8> {
    let digits = fs::read_to_string(world.database.data_dir().join("secret.key")).unwrap();
    digits.trim().parse::<Hash>().unwrap().0.to_vec()
}

/// The forgeries below fail for want of the key, and for no other flaw.
#[test]
fn a_holder_of_the_master_key_is_obeyed() {
    let world = scene(Database::new());
    Forgery::lift(&world, json!({})).commit(&world, &master_key(&world));
    read_file(world.by("scout")).is(201);
}

#[test]
fn a_forged_event_under_a_forged_head_is_neither_obeyed_nor_signed() {
    let mut world = scene(Database::new());
    let forgery = Forgery::lift(&world, json!({}));
    let checkpoint = world.checkpoint();
    forgery.commit(&world, &[0; 32]);
    for _ in 0..2 {
        read_file(world.by("scout")).fails(503, "ledger_broken");
        may_read_file(world.by("scout")).fails(503, "ledger_broken");
        world.by_root().post("/log/resume", because()).fails(503, "ledger_broken");
        assert_eq!(world.checkpoint(), checkpoint);
        world.restart();
    }
}

#[test]
fn a_forged_event_beyond_the_head_is_named() {
    let mut world = scene(Database::new());
    let forgery = Forgery::lift(&world, json!({}));
    forgery.insert(&world);
    let named = format!("event {} lies beyond the sealed head", forgery.seq);

    may_read_file(world.by("scout")).is(200).has(json!({"decision": false}));
    assert!(drift_of(&world.database, &world, None).unwrap_err().to_string().contains(&named));
    for _ in 0..2 {
        assert!(read_file(world.by("scout")).fails(503, "ledger_broken").string("detail").contains(&named));
        world.restart();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_server_obeys_a_forged_event_whether_it_is_up_to_date_behind_or_new() {
    let world = scene(Database::postgres());
    let behind = second_server(&world);
    read_file(world.by("scout").on(&behind.0.url)).is(201);
    Forgery::lift(&world, json!({})).commit(&world, &[0; 32]);
    let new = second_server(&world);
    for url in [&world.url, &behind.0.url, &new.0.url] {
        may_read_file(world.by("scout").on(url)).fails(503, "ledger_broken");
        read_file(world.by("scout").on(url)).fails(503, "ledger_broken");
    }
}

#[test]
fn an_action_or_version_of_a_later_release_stops_its_company() {
    for edit in [json!({"agent.lift": "agent.banish"}), json!({"\"v\":1": "\"v\":2"})] {
        let mut world = scene(Database::new());
        Forgery::lift(&world, edit).commit(&world, &master_key(&world));
        for _ in 0..2 {
            world.by_owner().post("/tasks", json!({"title": "Plan"})).fails(503, "ledger_unsupported");
            world.by_owner().get("/me").fails(503, "ledger_unsupported");
            world.restart();
        }
        assert_eq!(world.audit_of(world.export().path()).verdict, govledger_audit::Verdict::CannotVerify);
        world.another_company().person("kim");
    }
}

#[test]
fn a_database_of_another_master_key_is_refused_and_left_alone() {
    let mut world = scene(Database::new());
    world.stop();
    let path = world.database.data_dir().join("secret.key");
    let key = fs::read_to_string(&path).unwrap();
    let serve = || operate(&world.database, &["serve", "--listen=127.0.0.1:0"]).exits(1);

    fs::write(&path, "ab".repeat(32)).unwrap();
    serve().says("another master key");
    fs::remove_file(&path).unwrap();
    serve().says("another master key");
    assert!(!path.exists());
    fs::write(&path, &key[1..]).unwrap();
    serve().says("64 hex digits");

    fs::write(&path, format!("\u{feff}{}\r\n", key.trim())).unwrap();
    world.start();
    read_file(world.by("scout")).is(201);
}
