//! Refusals that no law asks for, because the sender has the authority or only reads.

use serde_json::json;

use crate::harness::{TOKENS, World, because, grant, operator, with};

const LARGEST: u64 = (1 << 53) - 1;

#[test]
fn a_deleted_or_disabled_principal_is_given_nothing() {
    let world = World::without_step_up();
    world.model("gone").model("scout").person("sam").space("support", &[]).running("scout", "run");
    world.by_owner().delete("/agents/$gone").is(200);
    world.by_owner().delete("/agents/$gone").is_refused(409, "conflict");
    world.set_operator("/spaces/$support", operator("$gone")).is_refused(409, "conflict");
    let minted = world.by_owner().post(TOKENS, json!({"principal_id": "$gone"})).is_refused(409, "conflict");
    assert!(minted.string("detail").contains("deleted"));
    world.by_owner().patch("/agents/$sam", json!({"status": "disabled"})).is(200);
    let review = json!({"reviewer_id": "$sam"});
    world.by_owner().post("/tasks/$run-task/review-deliveries", review).is_refused(409, "conflict");
}

#[test]
fn seeing_an_agent_gives_neither_its_history_nor_its_rules() {
    let world = World::without_step_up();
    world.model("scout").person("sam").space("support", &["general"]);
    world
        .operates("$scout", "/channels/$general")
        .granted("reads", grant("user $sam", "read", "channel $general"));
    world.by("sam").get("/agents/$scout").is(200);
    world.by("sam").get("/agents/$scout/ownership/history").fails(403, "forbidden");
    let asked = json!({"agent_id": "$scout", "call": {"tool": "pay"}});
    world.by("sam").post("/policies/explain", asked).fails(403, "forbidden");
}

#[test]
fn an_external_id_does_not_show_another_creators_agent() {
    let world = World::new();
    world.service("hr").delegate("hr", &["agent.create"]);
    let clerk = json!({"name": "Clerk", "adapter_type": "http", "external_id": "c-1"});
    world.by_owner().post("/agents", clerk.clone()).is(201);
    world.by("hr").post("/agents", clerk).is_refused(409, "conflict");
}

#[test]
fn what_is_unknown_or_hidden_is_not_found() {
    let world = World::without_step_up();
    world.model("scout").person("sam").space("support", &["general", "hidden"]).running("scout", "run");
    world
        .operates("$scout", "/channels/$general")
        .granted("triggers", grant("user $sam", "trigger", "channel $general"));
    let dispatch = json!({"channel_id": "$hidden"});
    world.by("sam").post("/tasks/$run-task/dispatch", dispatch).is_refused(404, "not_found");
    world
        .by_owner()
        .post("/spend", json!({"amount": 1, "agent_id": "$support"}))
        .is_refused(404, "not_found");
}

#[test]
fn a_capability_cannot_revoke_its_agents_tokens_nor_a_member_set_an_agent_up() {
    let world = World::new();
    world.model("scout").person("sam").delegate("scout", &["tool:*"]).running("scout", "run");
    world
        .by_owner()
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]}))
        .is(201)
        .named("capability");
    world.by("capability").post("/agents/$scout/tokens/revoke", json!({})).is_forbidden("outside_capability");
    let setup = json!({"agent": {"name": "Clerk", "adapter_type": "http"}, "scopes": ["tool:*"]});
    world.by("sam").post("/agents/setup", with(because(), setup)).is_forbidden("owner_only");
}

#[test]
fn a_rule_cannot_choose_its_id() {
    let world = World::new();
    let rule = json!({"action": "tool:pay", "class": "write"});
    world.by_owner().post("/policies/rules", rule.clone()).is(201).named("rule");
    let chosen = with(rule, json!({"id": "$morgan"}));
    world.by_owner().post("/policies/rules", chosen.clone()).is_invalid("/id", "invalid");
    world.by_owner().if_match(1).put("/policies/rules/$rule", chosen).is_invalid("/id", "invalid");
}

#[test]
fn an_approval_binds_no_number_that_a_digest_cannot_tell_from_the_next() {
    let (world, inexact) = (World::new(), json!({"sums": [LARGEST + 2]}));
    world.model("scout").delegate("scout", &["approval.request"]);
    let scout = world.by("scout");
    scout.ask(inexact.clone()).is_invalid("/request_payload/sums/0", "inexact_number");
    let terms = json!({"action_type": "deploy", "risk_domain": "release", "risk_level": "high", "request_payload": {}});
    scout
        .post("/approvals", with(terms, json!({"subject": inexact})))
        .is_invalid("/subject/sums/0", "inexact_number");
    scout.ask(json!({})).is(201).named("asked");
    let consumed = scout.post("/approvals/$asked/consume", json!({"request_payload": inexact}));
    consumed.is_invalid("/request_payload/sums/0", "inexact_number");
}

#[test]
fn a_settlement_cannot_carry_a_delegations_total_past_the_largest_amount() {
    let world = World::new();
    world
        .model("scout")
        .delegate("scout", &["tool:*"])
        .policy(json!([{"action": "tool:*", "class": "read"}]));
    for name in ["first", "second"] {
        world.by("scout").call(json!({"tool": "pay", "amount": 1})).is(201).named(name);
    }
    let settled = json!({"outcome": "succeeded", "amount": LARGEST});
    world.by_owner().post("/actions/$first/settle", settled).is_refused(409, "limit_reached");
}
