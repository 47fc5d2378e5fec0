//! An agent with its rules, delegation and token, in one command.

use serde_json::{Value, json};

use crate::harness::{World, because, race, with};

fn setup(name: &str, members: Value) -> Value {
    let agent = json!({"name": name, "adapter_type": "http", "external_id": name});
    with(with(because(), json!({"agent": agent, "scopes": ["tool:*"]})), members)
}

#[test]
fn the_agent_can_work_at_once_and_its_rules_keep_their_class() {
    let world = World::new();
    world.policy(json!([{"action": "tool:wire", "class": "payment"}, {"action": "tool:refund", "class": "write", "approval_above": 50}, {"action": "tool:refund", "class": "write", "approval_above": 900}]));
    let body = setup("Scout", json!({"allow": ["tool:edit", "tool:refund"], "ask": ["tool:wire"]}));
    let made = world.by_owner().post("/agents/setup", body).is(201);
    let made = made.records(&["agent.create", "policy.set", "delegation.create", "token.issue"]);
    world.hand_token(
        "scout",
        made.has(json!({"agent": {"name": "Scout"}, "scopes_without_rule": ["tool:*"]}))["token"]["token"]
            .as_str()
            .unwrap(),
    );

    world.by("scout").call(json!({"tool": "edit"})).is(201);
    world.paused("scout", json!({"tool": "refund", "amount": 51}), "refund");
    world
        .paused("scout", json!({"tool": "wire"}), "wire")
        .shows("/approvals/$wire", json!({"class": "payment"}));

    let again = world
        .by_owner()
        .post("/agents/setup", setup("Scout", json!({"ask": ["tool:edit"], "observe": true})))
        .is(200);
    world.shows(
        &format!("/policies/rules/{}", again["rule_ids"][0].as_str().unwrap()),
        json!({"version": 2, "mode": "approval"}),
    );
    world.by("scout").call(json!({"tool": "other"})).is(201).has(json!({"would_deny": true}));
    world.passes_audit();
}

#[test]
fn a_step_that_fails_leaves_nothing() {
    let world = World::new();
    world.admin("ada").policy(json!([{"action": "tool:wire", "class": "payment"}]));
    world.changes_nothing(|| {
        let by_owner = |members| world.by_owner().post("/agents/setup", setup("Scout", members));
        by_owner(json!({"allow": ["tool:edit", "tool:wire"]})).is_invalid("/allow/1", "invalid");
        by_owner(json!({"allow": ["tool:edit"], "scopes": ["agent.flag"]})).is_refused(409, "conflict");
        world
            .by("ada")
            .post("/agents/setup", setup("Scout", json!({})))
            .is_refused(403, "member_reserved_owner_required");
        world.pass_seconds(301);
        by_owner(json!({"ask": ["tool:wire"]})).is_refused(401, "step_up_required");
    });
    world.shows("/policies", json!({"revision": 2}));
}

#[test]
fn many_at_once_all_get_their_rules() {
    let world = World::new();
    let tools = json!({"allow": ["tool:edit", "tool:list"], "ask": ["tool:mail", "tool:pay"]});
    race(60, |index| {
        for round in 0..3 {
            let made = world
                .by_owner()
                .post("/agents/setup", setup(&format!("Agent {index}.{round}"), tools.clone()))
                .is(201);
            world.with_token(made["token"]["token"].as_str().unwrap()).call(json!({"tool": "edit"})).is(201);
        }
    });
    assert_eq!(world.by_owner().get("/policies")["rules"].as_array().unwrap().len(), 1 + 180 * 4);
    world.passes_audit();
}
