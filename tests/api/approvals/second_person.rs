//! An approval is a second person's, whatever tokens the first has minted.

use serde_json::{Value, json};

use crate::harness::{TOKENS, World, because, with};

fn pay() -> Value {
    json!({"tool": "pay", "amount": 50})
}

/// Scout's payments wait for these approvers. `kept` is a token of Scout's that the admin Ada has minted.
fn scene(approvers: Value) -> World {
    let world = World::without_step_up();
    world.admin("ada").admin("ben").model("scout").delegate("scout", &["tool:*", "approval.request"]);
    world.group("finance", &["ada", "ben"]).mint("ada", "scout", "kept");
    let mut rule = json!({"action": "tool:pay", "class": "write", "approvers": approvers});
    rule.as_object_mut().unwrap().retain(|_, member| !member.is_null());
    world.policy(json!([rule]));
    world
}

#[test]
fn an_admin_cannot_approve_what_was_asked_with_a_token_that_they_minted() {
    for approvers in [
        Value::Null,
        json!({"group_id": "$finance"}),
        json!({"accountable_owner": true, "group_id": "$finance"}),
    ] {
        let world = scene(approvers);
        world.mint("kept", "scout", "copy").paused("copy", pay(), "asked");
        world.decide("ada", "asked", "approved").is_refused(403, "self_approval");
        world.decide("ben", "asked", "approved").is(200);
        world.by("kept").call(pay()).is(201);
        world.paused("kept", pay(), "again").decide("ada", "again", "rejected").is(200);
        world.passes_audit();
    }
}

#[test]
fn nor_by_way_of_a_service_a_capability_or_a_native_action() {
    let world = scene(Value::Null);
    world.service("hr").delegate("hr", &["agent.create", "token.issue"]).mint("ada", "hr", "hr-kept");
    world
        .by("hr-kept")
        .post("/agents", json!({"name": "Clerk", "adapter_type": "http"}))
        .is(201)
        .named("clerk");
    world.delegate("clerk", &["tool:*"]).mint("hr-kept", "clerk", "clerk-kept").paused(
        "clerk-kept",
        pay(),
        "relayed",
    );
    world.running("scout", "run");
    world
        .by("ada")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]}))
        .is(201)
        .named("capability");
    let paused = world.by("capability").post("/run-capabilities/authorize", pay());
    world.name("capable", &paused.string("approval_id"));
    world.by("kept").ask(json!({"site": "shop"})).is(201).named("native");
    for approval in ["relayed", "capable", "native"] {
        world.decide("ada", approval, "approved").is_refused(403, "self_approval");
    }
}

#[test]
fn the_accountable_owner_whom_the_rule_names_may_but_counts_for_no_other_rule() {
    let world = scene(json!({"accountable_owner": true}));
    let assign = with(because(), json!({"to_owner_id": "$ada"}));
    world.by_owner().post("/agents/$scout/ownership/force-assign", assign).is(201);
    world
        .paused("kept", pay(), "asked")
        .decide("ada", "asked", "approved")
        .has(json!({"status": "approved"}));
    world.by("kept").call(pay()).is(201);

    let rule = json!({"action": "tool:p*", "class": "write", "approvers": {"group_id": "$finance"}});
    world.by_owner().post("/policies/rules", rule).is(201);
    world.paused("kept", pay(), "both").decide("ada", "both", "approved").has(json!({"status": "pending"}));
    world.decide("ben", "both", "approved").has(json!({"status": "approved"}));
    world.passes_audit();
}

#[test]
fn whoever_approved_the_agents_own_request_cannot_use_it_with_a_token_that_they_minted() {
    let world = scene(Value::Null);
    world.paused("scout", pay(), "asked").decide("ada", "asked", "approved").is(200);
    world.by("kept").call(with(pay(), json!({"approval_id": "$asked"}))).is_refused(403, "self_approval");
    world.paused("kept", pay(), "anew");
    assert_ne!(world.id("anew"), world.id("asked"));
    world.by("scout").call(pay()).is(201).has(json!({"approval_id": "$asked"}));

    world.by("scout").ask(json!({"n": 1})).is(201).named("native");
    world.decide("ada", "native", "approved").is(200);
    let consume =
        |name| world.by(name).post("/approvals/$native/consume", json!({"request_payload": {"n": 1}}));
    consume("kept").is_refused(403, "self_approval");
    consume("scout").is(200);
    world.passes_audit();
}

#[test]
fn an_admin_cannot_decide_in_a_colleagues_name_and_receipts_show_who_minted() {
    let world = scene(Value::Null);
    world.mint("ada", "ben", "as-ben").step_up("as-ben").paused("scout", pay(), "asked");
    for decision in ["approved", "rejected"] {
        let refused = world.decide("as-ben", "asked", decision).is_forbidden("token_from_admin");
        refused.with_receipt(json!({"actor_id": "$ben", "token_minter_id": "$ada"}));
    }
    world.decide("ben", "asked", "approved").is(200).with_receipt(json!({"token_minter_id": "$morgan"}));
}

#[test]
fn nor_with_the_token_of_an_owner_whom_they_named_or_with_what_that_mints() {
    let world = scene(Value::Null);
    world.paused("scout", pay(), "asked");
    let decision = world.decision("asked", "approved");
    let decide = |name| world.by(name).post("/approvals/$asked/decision", decision.clone());
    world
        .has_left("morgan")
        .by("ada")
        .post("/agents", json!({"name": "Kim", "role": "owner"}))
        .is(201)
        .named("kim");
    world.mint("kim", "ben", "laundered");
    for name in ["kim", "laundered"] {
        decide(name).is_forbidden("token_from_admin");
    }
    let recover = with(because(), json!({"recover": {"name": "Kim"}, "revoke_existing": true}));
    world.by_root().post(TOKENS, recover).is(201).named("recovered");
    decide("recovered").is(200);
    world.passes_audit();
}

#[test]
fn a_former_owner_cannot_approve_either_and_a_token_from_them_needs_a_code() {
    let world = World::new();
    world
        .owner("olga")
        .admin("ada")
        .model("scout")
        .delegate("scout", &["tool:*"])
        .step_up("ada")
        .step_up("olga");
    world.policy(json!([{"action": "tool:pay", "class": "write"}]));
    world.by("olga").patch("/agents/$morgan", json!({"role": "admin"})).is(200);
    world.pass_seconds(300);
    world
        .paused("scout", pay(), "asked")
        .decide("morgan", "asked", "approved")
        .is_refused(403, "self_approval");
    world.decide("ada", "asked", "approved").is_refused(401, "step_up_required");
    world.step_up("ada").decide("ada", "asked", "approved").is(200);
    world.passes_audit();
}

#[test]
fn nor_in_the_name_of_someone_for_whom_they_could_enrol_an_authenticator() {
    let world = scene(Value::Null);
    world.owner("olga").by("olga").patch("/agents/$morgan", json!({"role": "analyst"})).is(200);
    world.paused("scout", pay(), "asked");
    world.decide("ben", "asked", "approved").is_forbidden("token_from_former_owner");
    world.step_up("ben").decide("ben", "asked", "approved").is_forbidden("token_from_former_owner");
    world.mint("olga", "ada", "new").decide("new", "asked", "approved").is(200);
    world.passes_audit();
}

#[test]
fn a_programs_token_cannot_mint_one_that_approves() {
    let world = scene(Value::Null);
    world.by_owner().post(TOKENS, json!({"principal_id": "$morgan", "kind": "api"})).is(201).named("script");
    world
        .by("script")
        .post(TOKENS, json!({"principal_id": "$ben"}))
        .is_forbidden("interactive_token_required");
    world.mint("script", "scout", "rotated");
}
