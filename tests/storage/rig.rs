//! What these tests add to the harness: things that fail, clients that retry, and an administrator's tools.

mod backups;
mod cluster;
mod faults;
mod fleet;
mod load;
mod relay;

use std::{fs, sync::Arc};

use govledger_ledger::{Config, Drift, Maintenance};
use govledger_model::StateDigest;
use serde_json::{Value, json};

pub(super) use self::{
    backups::{back_up, lose_disk, lose_folder, put_back, restore},
    cluster::Cluster,
    faults::{Faults, is_commit, moves_head},
    fleet::{Fleet, limit},
    load::{Acknowledged, holds_exactly, holds_once, insist, try_command, under_load},
    relay::Relay,
};
pub(super) use crate::harness::signal;
use crate::harness::{Binary, Caller, Company, Database, Ran, Reply, Server, World, block_on};

pub(super) fn without_step_up() -> Value {
    json!({"step_up_required": false})
}

/// A company whose model, Scout, may read.
pub(super) fn scene(database: Database) -> World {
    let world = World::on(database, without_step_up());
    hire_scout(&world);
    world
}

/// The same, on a server that is running already.
pub(super) fn scene_at(url: &str, database: &Database) -> Company {
    let company = Company::found(url, &database.root_token(), without_step_up(), None);
    hire_scout(&company);
    company
}

fn hire_scout(company: &Company) {
    company.model("scout").delegate("scout", &["tool:*", "approval.request"]);
}

/// A tool call that a new company's policy allows.
#[track_caller]
pub(super) fn read_file(caller: Caller<'_>) -> Reply<'_> {
    caller.call(json!({"tool": "read_file"}))
}

/// The same as an AuthZEN question about Scout, which records nothing.
#[track_caller]
pub(super) fn may_read_file(caller: Caller<'_>) -> Reply<'_> {
    let (subject, resource) = (json!({"type": "agent", "id": "$scout"}), json!({"type": "file", "id": "a"}));
    let question = json!({"subject": subject, "action": {"name": "tool:read_file"}, "resource": resource});
    caller.under("/access/v1").post("/evaluation", question)
}

pub(super) fn readiness(company: &Company) -> u16 {
    company.without_token().under("").get("/readyz").status
}

/// The items of each page of a list, as the owner gets them. The path must have a query.
pub(super) fn all_pages(company: &Company, path: &str) -> Vec<Vec<Value>> {
    let (mut pages, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = company.by_owner().get(&format!("{path}{cursor}")).is(200);
        pages.push(page.items());
        let Some(next) = page["next_cursor"].as_str() else { return pages };
        cursor = format!("&cursor={next}");
    }
}

/// The one number that a query gives.
#[track_caller]
pub(super) fn number(database: &Database, sql: &str) -> u64 {
    database.sql(sql)[0][0].parse().unwrap()
}

/// The stored events, oldest first.
pub(super) fn stored_events(company: &Company) -> Vec<String> {
    company.by_root().get("/log/events").is(200).text.lines().map(str::to_owned).collect()
}

/// Gives `to` the master key of `from`, and nothing else.
pub(super) fn share_key(from: &Database, to: &Database) {
    fs::create_dir_all(to.data_dir()).unwrap();
    fs::copy(from.data_dir().join("secret.key"), to.data_dir().join("secret.key")).unwrap();
}

/// A further server's own folder, with the same master key and the same PostgreSQL database.
pub(super) fn beside(database: &Database) -> Database {
    let mut other = Database::sqlite();
    share_key(database, &other);
    other.url.clone_from(&database.url);
    other
}

/// A second server on the world's database and clock, and its folder.
pub(super) fn second_server(world: &World) -> (Server, Database) {
    let folder = beside(&world.database);
    (Server::start(Config { clock: Arc::new(world.clock.clone()), ..folder.config() }), folder)
}

/// Runs a command of the binary on this database.
pub(super) fn operate(database: &Database, arguments: &[&str]) -> Ran {
    Ran::of(Binary::new().command(arguments).args(database.arguments()))
}

pub(super) fn drift_of(
    database: &Database,
    company: &Company,
    server: Option<StateDigest>,
) -> govledger_ledger::Result<Drift> {
    block_on(async {
        let maintenance = Maintenance::inspect(&database.config()).await?;
        let drift = maintenance.drift(company.id("company").parse().unwrap(), server, drop).await;
        maintenance.close().await;
        drift
    })
}

pub(super) fn state_digest(caller: Caller<'_>) -> StateDigest {
    serde_json::from_value(caller.get("/log/state-digest").is(200).body).unwrap()
}

/// The log passes its audit, and neither the database nor the running server differs from a replay of it.
#[track_caller]
pub(super) fn is_sound(database: &Database, company: &Company) {
    company.passes_audit();
    let drift = drift_of(database, company, Some(state_digest(company.by_root()))).unwrap();
    assert_eq!(drift.differences, []);
}
