//! The policy, which classes tool calls.

mod amounts;
mod calls;
mod changes;
mod conditions;
mod patterns;
mod precedence;
mod reports;

use serde_json::{Value, json};

use crate::harness::{World, with};

fn company() -> World {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]);
    world
}

/// `allowed`, or the code that Scout's call is refused with.
fn verdict(world: &World, call: Value) -> String {
    let reply = world.by("scout").call(call);
    if reply.status == 201 { "allowed".to_owned() } else { reply.is(403).at("tool_denied").string("code") }
}

const ALLOWED: &str = "allowed";
const PAUSED: &str = "approval_required";
const DENIED: &str = "policy_denied";
const NO_RULE: &str = "no_mutation_policy";

/// As in `rule("deny * on /secrets/*")`.
fn rule(words: &str) -> Value {
    let (head, resource) = words.split_once(" on ").map_or((words, None), |(head, on)| (head, Some(on)));
    let (mode, tool) = head.split_once(' ').unwrap();
    json!({"action": format!("tool:{tool}"), "class": "write", "mode": mode, "resource": resource})
}

/// As in `call("Read /secrets/key")`.
fn call(words: &str) -> Value {
    words
        .split_once(' ')
        .map_or(json!({"tool": words}), |(tool, resource)| json!({"tool": tool, "resource": resource}))
}

/// Checks the verdict on Scout's call, and that AuthZEN and `explain` foretell it.
#[track_caller]
fn expect(world: &World, call: Value, expected: &str) {
    let mut properties = call.clone();
    properties
        .as_object_mut()
        .unwrap()
        .retain(|member, _| !["tool", "resource", "note"].contains(&member.as_str()));
    let question = json!({
        "subject": {"type": "agent", "id": "$scout"},
        "action": {"name": format!("tool:{}", call["tool"].as_str().unwrap()), "properties": properties},
        "resource": {"type": "thing", "id": call["resource"].as_str().unwrap_or_default()},
    });
    let answer = world.by("scout").under("").post("/access/v1/evaluation", question).is(200);
    let explained =
        world.by_owner().post("/policies/explain", json!({"agent_id": "$scout", "call": call})).is(200);
    let foretold =
        [&answer["context"]["code"], &explained["refusal"]].map(|code| code.as_str().unwrap_or(ALLOWED));
    assert_eq!(
        (&*verdict(world, call.clone()), foretold),
        (expected, [expected; 2]),
        "{call}: {explained:?}"
    );
}

/// The id of the rule with this name becomes `$name`.
fn name_rules(world: &World) {
    for rule in world.by_owner().get("/policies")["rules"].as_array().unwrap() {
        rule["name"]
            .as_str()
            .inspect(|name| world.name(&name.replace(' ', "-"), rule["id"].as_str().unwrap()));
    }
}

#[test]
fn agents_start_in_shadow() {
    let world = company();
    world.shows("/policies", json!({"revision": 1, "rules": [{"action": "tool:read_*", "class": "read"}]}));
    world
        .by("scout")
        .call(json!({"tool": "read_file"}))
        .is(201)
        .has(json!({"class": "read", "would_deny": null}));
    world.by("scout").call(json!({"tool": "write_file"})).is_refused(403, "no_mutation_policy");
    world.by("scout").call(json!({"tool": "write_file", "class": "read"})).is_invalid("/class", "unknown");
}

#[test]
fn an_owner_sets_it_and_each_change_raises_its_revision() {
    let world = company();
    let policy = json!({"rules": [{"action": "tool:*", "class": "read"}]});
    world.admin("ada").by("ada").put("/policies", policy.clone()).is_forbidden("owner_only");
    world.by_owner().put("/policies", policy.clone()).has(json!({"revision": 2}));
    world.by_owner().put("/policies", policy).is_no_change().has(json!({"revision": 2}));
}

#[test]
fn each_class_has_its_default_and_the_blocked_ones_open_only_as_far_as_approval() {
    let world = company();
    let rule = |terms| with(json!({"action": "tool:act"}), terms);
    let under = |terms| {
        world.policy(json!([rule(terms)]));
        verdict(&world, json!({"tool": "act", "amount": 1}))
    };
    assert_eq!(under(json!({"class": "read"})), "allowed");
    assert_eq!(under(json!({"class": "read", "mode": "deny"})), "policy_denied");
    assert_eq!(under(json!({"class": "write"})), "approval_required");
    assert_eq!(under(json!({"class": "write", "mode": "allow"})), "allowed");
    for class in ["delete", "bulk_update", "payment", "customer_message", "permission_change", "cross_tenant"]
    {
        assert_eq!(under(json!({"class": class})), "policy_denied");
        assert_eq!(
            under(json!({"class": class, "mode": "approval", "approval_above": 5})),
            "approval_required"
        );
        let opened = json!({"rules": [rule(json!({"class": class, "mode": "allow"}))]});
        world.by_owner().put("/policies", opened).is_invalid("/rules/0/mode", "invalid");
    }
}

#[test]
fn above_a_threshold_or_without_an_amount_a_call_needs_approval() {
    let world = company();
    world.policy(json!([{"action": "tool:refund", "class": "write", "approval_above": 50}]));
    assert_eq!(verdict(&world, json!({"tool": "refund", "amount": 50})), "allowed");
    assert_eq!(verdict(&world, json!({"tool": "refund", "amount": 51})), "approval_required");
    assert_eq!(verdict(&world, json!({"tool": "refund"})), "approval_required");
}

#[test]
fn an_observed_agent_is_let_through_only_where_no_rule_matches() {
    let world = company();
    world.model("pilot").delegate("pilot", &["tool:*"]).model("idle");
    let policy = json!({"rules": [{"action": "tool:drop", "class": "delete"}], "observe_agent_ids": ["$scout", "$idle"]});
    world.by_owner().put("/policies", policy).is(200);

    let would_deny = json!({"would_deny": true});
    world
        .by("scout")
        .call(json!({"tool": "edit"}))
        .is(201)
        .has(would_deny.clone())
        .with_receipt(json!({"details": would_deny}));
    world.by("scout").call(json!({"tool": "drop"})).is_refused(403, "policy_denied");
    world.by("pilot").call(json!({"tool": "edit"})).is_refused(403, "no_mutation_policy");
    world.by("idle").call(json!({"tool": "edit"})).is_refused(403, "delegation_required");
}

#[test]
fn reading_it_betrays_no_hidden_agent() {
    let world = company();
    let rule = |agent| json!({"action": "tool:*", "class": "write", "agent_id": agent});
    let general = json!({"action": "tool:read_*", "class": "read"});
    let policy = json!({"rules": [general, rule("$pilot"), rule("$scout")], "observe_agent_ids": ["$scout", "$pilot"]});
    world.model("pilot").by_owner().put("/policies", policy.clone()).is(200);
    let own = json!({"rules": [general, rule("$scout")], "observe_agent_ids": ["$scout"]});
    world.shows("/policies", policy).by("scout").get("/policies").has(own);
}
