//! The history that a fixture holds: every action, over three epochs, and then work that is still open.

use std::{collections::BTreeSet, env, fs, process::Command};

use govledger_model::Action;
use serde_json::{Value, json};

use super::{DUMP, Fixture, Held, LATER, People, copy, receipts};
use crate::{
    api::conventions::catalogue,
    harness::{Company, Database, OWNER, Reply, TOKENS, World, because, block_on, grant, with},
};

const WRITE: &str = "GOVLEDGER_WRITE_FIXTURE";
const DAY_SECONDS: u64 = 86_400;
/// With fewer events, the database would hold no Merkle hash.
const LEAST_EVENTS: u64 = 256;

pub(super) fn clerk() -> Value {
    json!({"name": "Clerk", "adapter_type": "http", "external_id": "hr-clerk"})
}

pub(super) fn payment(resource: &str) -> Value {
    json!({"tool": "pay", "resource": resource, "amount": 5, "arguments": {"zweck": "Büro 📎", "anteil": 0.5}})
}

pub(super) fn keyed_task(company: &Company) -> Reply<'_> {
    company.by_owner().idempotency_key("once").post("/tasks", json!({"title": "Close the books"}))
}

/// Every command, of which the last starts the second epoch. Gives a proof from the first.
fn every_command(world: &World) -> String {
    let proof = proof_of(world, world.by("sam").post("/spaces", json!({"name": "Mine"})).is(403));
    catalogue::commands(world).iter().for_each(|command| drop(command.succeeds()));
    world.hand_token("voided", &world.token(OWNER));
    let recover = with(because(), json!({"recover": {"principal_id": "$morgan"}}));
    world.hand_token(OWNER, &world.by_root().post(TOKENS, recover).is(201).string("token"));
    world.step_up(OWNER);
    proof
}

/// What no single command of the catalogue records: cascades, and all that timers do.
fn every_consequence(world: &World) {
    let (owner, soon) = (world.by_owner(), json!({"expires_at": world.in_seconds(3_600)}));
    let expiring = |body| with(body, soon.clone());
    let offer = |agent: &str, to: &str| {
        let body = with(because(), json!({"to_owner_id": to, "effective_at": soon["expires_at"]}));
        world
            .model(agent)
            .by_owner()
            .post(&format!("/agents/${agent}/ownership/transfer"), body)
            .is(201)
            .named("offer");
    };
    world.person("kim").person("lee").principal("clerk", clerk()).delegate("clerk", &["tool:*"]);
    world.policy(
        json!([{"action": "tool:read_*", "class": "read"}, {"action": "tool:pay", "class": "write"}]),
    );

    offer("moved", "$kim");
    world.by("kim").post("/agents/$moved/ownership/transfer/$offer/accept", because()).is(200);
    offer("ignored", "$kim");
    offer("forced", "$kim");
    owner.post("/agents/$forced/ownership/force-assign", with(because(), json!({"to_owner_id": "$lee"})));
    owner.post("/agents/$lee/deprovision", with(because(), json!({"successor_id": "$kim"}))).is(200);
    let handover = owner.get("/agents/$forced").string("transfer_id");
    world.by("kim").post(&format!("/agents/$forced/ownership/transfer/{handover}/reject"), because()).is(200);

    owner.post(TOKENS, expiring(json!({"principal_id": "$kim"}))).is(201);
    owner.post("/groups/$team/members", expiring(json!({"user_id": "$kim"}))).is(201);
    world.granted("brief", expiring(grant("user $kim", "read", "space $support")));
    owner
        .post(
            "/delegations",
            expiring(with(because(), json!({"principal_id": "$kim", "scopes": ["task.write"]}))),
        )
        .is(201);
    world.paused("clerk", payment("power"), "remembered").paused("clerk", payment("water"), "forgotten");
    let remember = with(world.decision("remembered", "approved"), json!({"remember": soon}));
    owner.post("/approvals/$remembered/decision", remember).is(200);
    world.by("clerk").call(payment("power")).is(201);
    for _ in 0..=60 {
        world.by("kim").post("/spaces", json!({"name": "Mine"})).is(403);
    }
    world.pass_seconds(4 * DAY_SECONDS);
    world.step_up(OWNER);
}

/// Leaves credentials, approvals and a session that a later version must honour.
fn open_work(world: &World) {
    world.mint(OWNER, "scout", "scout-token").hand_token("scout", &world.token("scout-token"));
    world.running("clerk", "run");
    for _ in 0..10 {
        world.by("clerk").post("/runs/$run/tool-calls", json!({"tool": "read_file", "amount": 1})).is(201);
    }
    world
        .by("clerk")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:read_*"]}))
        .is(201)
        .named("capability");
    world.name("session", &world.by("clerk").call(json!({"tool": "read_file"})).is(201).string("run_id"));
    world.paused("clerk", payment("rent"), "approved").paused("clerk", payment("wages"), "pending");
    world.decide(OWNER, "approved", "approved").is(200);

    let (laptop, phone) = (("signer", "laptop-of-signer"), ("signer", "phone-of-signer"));
    world.admin("signer").has_key("signer", laptop.1).has_key("signer", phone.1).vouch(laptop, phone).is(200);
    for key in [laptop, phone] {
        world.paused("clerk", payment(key.1), "signed").approve_with(key, "signed").is(200);
    }
    world.paused("clerk", payment("taxes"), "to-sign");
}

fn proof_of(company: &Company, reply: Reply<'_>) -> String {
    company.by_root().get(&format!("{}/proof", reply.receipt_path())).is(200).text
}

fn named<const N: usize>(
    names: [&str; N],
    value: impl Fn(&str) -> String,
) -> impl Iterator<Item = (String, String)> {
    names.into_iter().map(move |name| (name.to_owned(), value(name)))
}

/// The database as plain statements, without the lines that only `psql` understands.
fn dump(url: &str) -> String {
    let program = format!("{}/pg_dump", env::var("GOVLEDGER_TEST_POSTGRES_BIN").unwrap());
    let dumped = Command::new(program)
        .args(["--rows-per-insert=100", "--no-owner", "--no-privileges", url])
        .output()
        .unwrap();
    assert!(dumped.status.success(), "{dumped:?}");
    String::from_utf8(dumped.stdout)
        .unwrap()
        .split_inclusive('\n')
        .filter(|line| !line.starts_with('\\'))
        .collect()
}

/// With `GOVLEDGER_WRITE_FIXTURE` set, it also saves that history as the fixture of this release and database.
#[test]
fn the_history_has_every_action() {
    let mut world = catalogue::furnished();
    let first_proof = every_command(&world);
    every_consequence(&world);
    world.stop();
    block_on(govledger_ledger::rotate(&world.config, None, drop)).unwrap();
    world.start();
    world.step_up(OWNER);
    // A snapshot is left here, so that a later start has both that and events after it.
    world.config.snapshot_every = 1;
    world.restart();
    world.by_owner().get("/me").is(200);
    world.config.snapshot_every = u64::MAX;
    world.restart();
    open_work(&world);
    let otpauth_uri = world.by_owner().send("POST", "/me/totp", Value::Null).is(201).string("otpauth_uri");
    let (keyed_answer, last_proof) = (keyed_task(&world).is(201).body, proof_of(&world, keyed_task(&world)));

    let mut allowed = world.by_root().get("/receipts?limit=1000&decision=allow").items();
    allowed.extend(world.by_root().get("/receipts?action=refusal.aggregate").items());
    let recorded: BTreeSet<_> = allowed.iter().map(|receipt| receipt["action"].to_string()).collect();
    // Only a company of an earlier release has an upgrade. `upgrade.rs` makes one from its fixture.
    let missing: Vec<_> = Action::ALL
        .iter()
        .filter(|action| **action != Action::LogUpgrade)
        .filter(|action| !recorded.contains(&json!(action).to_string()))
        .collect();
    assert!(missing.is_empty(), "add these to the history: {missing:?}");
    assert!(world.log_size() > LEAST_EVENTS, "{} events", world.log_size());
    world.passes_audit();

    let ids = [
        "company",
        OWNER,
        "scout",
        "clerk",
        "clerk-token",
        "session",
        "approved",
        "pending",
        "signer",
        "to-sign",
    ];
    let held = Held {
        people: People {
            made_at: world.in_seconds(60),
            first_key: world.verifier_key.clone(),
            ids: named(ids, |name| world.id(name)).collect(),
            tokens: named([OWNER, "scout", "clerk", "capability", "voided", "signer"], |name| {
                world.token(name)
            })
            .collect(),
        },
        last_key: world.by_root().get("").is(200).string("verifier_key"),
        otpauth_uri,
        keyed_answer,
        receipts: receipts(&world),
    };
    let export = world.export();
    world.stop();
    assert_eq!(world.sql("SELECT count(*) FROM snapshots"), [["1"]]);

    if env::var_os(WRITE).is_some() {
        let folder = Fixture::folder_of(&format!("{}/{}", LATER[LATER.len() - 1], Database::kind()));
        fs::remove_dir_all(&folder).ok();
        world.sql("VACUUM");
        copy(&world.database.data_dir(), &folder.join("data"));
        fs::remove_file(folder.join("data/ledger.lock")).ok();
        fs::remove_file(folder.join("data/.gitignore")).unwrap();
        if let Some(url) = &world.database.url {
            fs::write(folder.join(DUMP), dump(url)).unwrap();
        }
        copy(export.path(), &folder.join("export"));
        fs::write(folder.join("first-epoch.proof"), first_proof).unwrap();
        fs::write(folder.join("last-epoch.proof"), last_proof).unwrap();
        fs::write(folder.join("held.json"), format!("{:#}\n", json!(held))).unwrap();
    }
}
