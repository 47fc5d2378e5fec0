//! An approval depends on the rules that decide its call, and outlives any other change.

use serde_json::{Value, json};

use super::{is_unusable, paused, refund};
use crate::harness::{World, because, with};

fn order(number: u32) -> Value {
    with(refund(), json!({"resource": format!("order/{number}")}))
}

/// `$approval` is approved and remembered as `$standing`, `$pending` waits, and so does the native `$deploy`.
fn open_work() -> World {
    let world = paused();
    let remember = json!({"remember": {"expires_at": world.in_seconds(600)}});
    let decided = world
        .by_owner()
        .post("/approvals/$approval/decision", with(world.decision("approval", "approved"), remember));
    world.name("standing", &decided.string("standing_approval_id"));
    world.paused("scout", order(8), "pending").by("scout").ask(json!({})).is(201).named("deploy");
    world.name("rule", world.by_owner().get("/policies")["rules"][0]["id"].as_str().unwrap());
    world
}

#[test]
fn it_outlives_changes_to_other_rules_and_agents_and_a_new_name() {
    let world = open_work();
    for rule in [
        json!({"action": "tool:mail", "class": "delete"}),
        json!({"action": "tool:refund", "class": "payment", "resource": "order/9"}),
        json!({"action": "tool:refund", "class": "payment", "when": [{"argument": "/to", "equals": "lee"}]}),
    ] {
        world.by_owner().post("/policies/rules", rule).is(201).records(&["policy.set"]);
    }
    world
        .by_owner()
        .put("/policies/rules/$rule", json!({"name": "all", "action": "tool:*", "class": "write"}))
        .records(&["policy.set"]);
    let other = json!({"agent": {"name": "Pilot", "adapter_type": "http"}, "scopes": ["tool:*"], "allow": ["tool:refund"]});
    world.by_owner().post("/agents/setup", with(because(), other)).is(201);

    world.by("scout").call(refund()).is(201).has(json!({"approval_id": "$approval"}));
    world.by("scout").call(refund()).is(201).has(json!({"standing_approval_id": "$standing"}));
    for approval in ["pending", "deploy"] {
        world.decide("ada", approval, "approved").is(200);
    }
    world.by("scout").call(order(8)).is(201).has(json!({"approval_id": "$pending"}));
    world.by("scout").post("/approvals/$deploy/consume", json!({"request_payload": {}})).is(200);
    world.passes_audit();
}

#[test]
fn one_that_a_change_outdates_ends_visibly() {
    let rule = |members| with(json!({"action": "tool:*", "class": "write", "resource": "order/7"}), members);
    for members in [
        json!({"mode": "deny"}),
        json!({"mode": "allow"}),
        json!({"approvers": {"count": 2}}),
        json!({"mode": "allow", "amount_from": "/share"}),
    ] {
        let world = open_work();
        world
            .by_owner()
            .post("/policies/rules", rule(members))
            .records(&["approval.expire", "standing_approval.expire", "policy.set"])
            .announces("scout", &["approval.ended"]);
        let ended = json!({"status": "expired", "expiry_reason": "policy_changed"});
        world
            .shows("/approvals/$approval", ended.clone())
            .shows("/standing-approvals/$standing", ended.clone());
        world.by_owner().get("/approvals?status=expired").lists(json!([ended]));
        world
            .by_owner()
            .get("/approvals?status=pending")
            .lists(json!([{"id": "$pending"}, {"id": "$deploy"}]));
        world.passes_audit();
    }
}

#[test]
fn an_edit_of_its_rule_outdates_it_and_undoing_that_does_not_revive_it() {
    let world = open_work();
    for risk_level in [json!("high"), json!(null)] {
        world
            .by_owner()
            .put(
                "/policies/rules/$rule",
                json!({"action": "tool:*", "class": "write", "risk_level": risk_level}),
            )
            .is(200);
    }
    is_unusable(world.decide("ada", "pending", "approved"), "policy_changed");
    world.paused("scout", refund(), "next");
    world.passes_audit();
}

#[test]
fn one_whose_call_is_erased_ends_with_any_change_for_its_tool() {
    let world = open_work();
    let sequence =
        &world.by_owner().get("/receipts?action=approval.request&subject_id=$pending").items()[0]["sequence"];
    world.by_owner().post("/erasures", with(because(), json!({"sequences": [sequence]}))).is(201);
    world
        .by_owner()
        .post("/policies/rules", json!({"action": "tool:mail", "class": "read"}))
        .records(&["policy.set"]);
    let elsewhere = json!({"action": "tool:refund", "class": "read", "resource": "order/9"});
    world.by_owner().post("/policies/rules", elsewhere).records(&["approval.expire", "policy.set"]);
    world.shows("/approvals/$pending", json!({"status": "expired"})).passes_audit();
}
