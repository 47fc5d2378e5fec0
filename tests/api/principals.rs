//! People, models and services.

mod departure;
mod promotion;
mod reserved;
mod setup;

use serde_json::json;

use crate::harness::{TOKENS, World, because, race};

#[test]
fn a_principals_kind_follows_from_its_adapter_and_is_fixed_for_life() {
    let world = World::new();
    let owner = world.person("sam").model("scout").service("cron").by_owner();
    world.shows(
        "/agents/$sam",
        json!({"kind": "human", "status": "active", "owner_id": null, "billing_mode": null}),
    );
    world.shows(
        "/agents/$scout",
        json!({"kind": "model", "owner_id": "$morgan", "billing_mode": "organization"}),
    );
    world.shows("/agents/$cron", json!({"kind": "service", "owner_id": "$morgan"}));

    owner.post("/agents", json!({"name": "X", "kind": "model"})).is_invalid("/adapter_type", "required");
    owner
        .post("/agents", json!({"name": "X", "kind": "human", "adapter_type": "http"}))
        .is_invalid("/adapter_type", "invalid");
    owner.patch("/agents/$sam", json!({"adapter_type": "http"})).is_refused(409, "kind_immutable");
    owner.patch("/agents/$cron", json!({"adapter_type": "http"})).is_refused(409, "kind_immutable");
    owner.patch("/agents/$scout", json!({"adapter_type": null})).is_refused(409, "kind_immutable");
}

#[test]
fn the_roles_owner_and_admin_empower_only_a_human() {
    let world = World::new();
    world.principal("boss", json!({"role": "owner", "adapter_type": "http"}));
    world
        .principal("cron", json!({"role": "admin", "kind": "service"}))
        .principal("sam", json!({"role": "Owner"}));
    for name in ["boss", "cron", "sam"] {
        world.by(name).post("/spaces", json!({"name": "Mine"})).is_forbidden("owner_only");
        world.by(name).post("/suspensions", because()).is_forbidden("owner_or_admin_only");
    }
    world.by_owner().get("/owners").lists(json!([{"id": "$morgan"}]));
    world.by_owner().patch("/agents/$morgan", json!({"role": "retired"})).is_refused(409, "last_owner");
}

#[test]
fn owners_and_admins_manage_principals_and_members_do_not() {
    let world = World::new();
    let (ada, sam) = (world.admin("ada").by("ada"), world.person("sam").by("sam"));
    sam.post("/agents", json!({"name": "Kim"})).is_refused(403, "delegation_required");
    sam.patch("/agents/$sam", json!({"name": "Samuel"})).is_forbidden("owner_or_admin_only");
    sam.delete("/agents/$ada").is_forbidden("owner_or_admin_only");

    let model = json!({"name": "Scout", "adapter_type": "http", "adapter_config": {"größe": 1.5}});
    ada.post("/agents", model.clone()).is(201).has(model).has(json!({"owner_id": "$ada"})).named("scout");
    let change = json!({"name": "Ranger", "role": "researcher", "skills": ["maps"]});
    ada.patch("/agents/$scout", change.clone()).is(200).has(change);
    ada.get("/agents?q=ANGE&kind=model").lists(json!([{"id": "$scout", "adapter_config": {"größe": 1.5}}]));
    ada.get("/agents?q=%25").lists(json!([]));
}

#[test]
fn a_repeated_external_id_returns_the_same_principal() {
    let world = World::new();
    world.principal("sam", json!({"external_id": "hr-7"}));
    let repeat = world.by_owner().post("/agents", json!({"name": "Other", "external_id": "hr-7"}));
    repeat.is_no_change().has(json!({"id": "$sam", "name": "Sam"}));
    world.by_owner().get("/agents?external_id=hr-7").lists(json!([{"id": "$sam"}]));
}

#[test]
fn disabling_revokes_tokens_for_good() {
    let world = World::new();
    let set = |status| world.by_owner().patch("/agents/$sam", json!({"status": status}));
    world.person("sam");
    set("disabled").is(200).records(&["token.revoke", "agent.update"]);
    world.by_owner().post(TOKENS, json!({"principal_id": "$sam"})).is_refused(409, "conflict");
    set("active").is(200);
    world.by("sam").get("/me").fails(401, "unauthenticated");
    set("deleted").is_invalid("/status", "invalid");
}

#[test]
fn deleting_leaves_a_tombstone_that_can_only_be_read() {
    let world = World::new();
    let owner = world.model("scout").by_owner();
    owner.delete("/agents/$scout").is(200).has(json!({"status": "deleted"}));
    world.by("scout").get("/me").fails(401, "unauthenticated");
    owner.get("/agents?kind=model").lists(json!([]));
    owner.get("/agents?status=deleted").lists(json!([{"id": "$scout", "name": "Scout"}]));
    owner.patch("/agents/$scout", json!({"status": "active"})).is_refused(409, "conflict");
    owner.post("/agents/$scout/suspension", because()).is_refused(409, "conflict");
}

#[test]
fn the_last_owner_stays() {
    let world = World::new();
    let owner = world.owner("olga").by_owner();
    owner.patch("/agents/$olga", json!({"status": "disabled"})).is(200);
    world.changes_nothing(|| {
        owner.patch("/agents/$morgan", json!({"role": "admin"})).is_refused(409, "last_owner");
        owner.patch("/agents/$morgan", json!({"status": "disabled"})).is_refused(409, "last_owner");
        owner.delete("/agents/$morgan").is_refused(409, "last_owner");
    });
}

#[test]
fn when_two_owners_demote_each_other_at_once_one_remains() {
    let world = World::without_step_up();
    let (names, paths) = (["morgan", "olga"], ["/agents/$olga", "/agents/$morgan"]);
    world.owner("olga");
    for _ in 0..10 {
        let statuses = race(2, |at| world.by(names[at]).patch(paths[at], json!({"role": "admin"})).status);
        let winner = statuses.iter().position(|status| *status == 200).unwrap();
        assert_eq!(statuses[1 - winner], 403);
        world.by(names[winner]).get("/owners").lists(json!([{"id": world.id(names[winner])}]));
        world.by(names[winner]).patch(paths[winner], json!({"role": "owner"})).is(200);
    }
}
