//! The policy, which classes tool calls.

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
fn the_longest_action_wins_then_the_longest_resource_then_a_named_agent_then_the_strictest() {
    let world = company();
    let rule = |mode, terms| with(json!({"action": "tool:ed*", "class": "write", "mode": mode}), terms);
    for (winner, loser) in [
        (
            rule("allow", json!({"action": "tool:edi*"})),
            rule("deny", json!({"resource": "docs/plan", "agent_id": "$scout"})),
        ),
        (
            rule("allow", json!({"resource": "docs/p*"})),
            rule("deny", json!({"resource": "docs/*", "agent_id": "$scout"})),
        ),
        (rule("allow", json!({"agent_id": "$scout"})), rule("deny", json!({}))),
        (rule("allow", json!({})), rule("deny", json!({"action": "tool:edit", "agent_id": "$morgan"}))),
        (rule("deny", json!({})), rule("allow", json!({}))),
    ] {
        let expected = if winner["mode"] == "allow" { "allowed" } else { "policy_denied" };
        for rules in [json!([winner, loser]), json!([loser, winner])] {
            world.policy(rules.clone());
            assert_eq!(
                verdict(&world, json!({"tool": "edit", "resource": "docs/plan"})),
                expected,
                "{rules}"
            );
        }
    }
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
