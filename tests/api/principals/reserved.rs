//! The actions that belong to active human owners alone.

use serde_json::{Value, json};

use crate::harness::{TOKENS, World, because, with};

/// `scout` is a model with the role owner and every scope, so that it sees everything and is refused for what
/// it is. It has asked for `$native` and `$call`, which require an owner.
fn company() -> World {
    let world = World::new();
    world.admin("ada").person("sam").owner("olga").owner("retired").model("rogue").flagged("rogue");
    world.by_owner().patch("/agents/$retired", json!({"status": "disabled"})).is(200);
    world.principal("scout", json!({"adapter_type": "http", "role": "owner"})).delegate("scout", &["*"]);
    world.policy(json!([{"action": "tool:*", "class": "write", "required_authority": "owner"}]));
    world.by("scout").ask(json!({"required_authority": "owner"})).is(201).named("native");
    world.paused("scout", json!({"tool": "send"}), "call");
    world
}

#[track_caller]
fn is_reserved(world: &World, method: &str, path: &str, body: Value, refusal: &str) {
    let send = |name| world.by(name).send(method, path, body.clone());
    let receipt = |actor| json!({"refusal": refusal, "actor_id": actor});
    world.changes_nothing(|| {
        send("ada").is_refused(403, "member_reserved_owner_required").with_receipt(receipt("$ada"));
        send("scout").is_forbidden("owner_only").with_receipt(receipt("$scout"));
    });
    send("morgan")
        .with_receipt(json!({"decision": "allow", "actor_id": "$morgan", "details": {"no_change": null}}));
}

#[test]
fn giving_the_role_owner_or_admin() {
    let world = company();
    for role in ["admin", "owner"] {
        is_reserved(
            &world,
            "POST",
            "/agents",
            json!({"name": "Kim", "role": role}),
            "company_agent_create_refused",
        );
        is_reserved(&world, "PATCH", "/agents/$sam", json!({"role": role}), "company_agent_update_refused");
    }
    let padded = json!({"name": "Kim", "role": " admin "});
    is_reserved(&world, "POST", "/agents", padded, "company_agent_create_refused");
    is_reserved(
        &world,
        "POST",
        "/owners",
        with(because(), json!({"user_id": "$ada"})),
        "company_agent_update_refused",
    );
}

#[test]
fn changing_an_owners_role_or_status() {
    let world = company();
    for (path, change) in [
        ("/agents/$olga", json!({"status": "disabled"})),
        ("/agents/$olga", json!({"role": "clerk"})),
        ("/agents/$retired", json!({"status": "active"})),
    ] {
        is_reserved(&world, "PATCH", path, change, "company_agent_update_refused");
    }
    is_reserved(&world, "POST", "/agents/$retired/deprovision", because(), "company_agent_update_refused");
}

#[test]
fn deleting_an_owner() {
    let world = company();
    for path in ["/agents/$olga", "/agents/$retired"] {
        is_reserved(&world, "DELETE", path, Value::Null, "company_agent_delete_refused");
    }
}

#[test]
fn changing_a_models_adapter_but_not_its_skills() {
    let world = company();
    for change in [json!({"adapter_type": "shell"}), json!({"adapter_config": {"model": "large"}})] {
        is_reserved(&world, "PATCH", "/agents/$rogue", change, "company_agent_update_refused");
    }
    world.by("ada").patch("/agents/$rogue", json!({"skills": ["sql"], "adapter_type": "shell"})).is(200);
}

#[test]
fn granting_a_root_delegation() {
    let body = with(because(), json!({"principal_id": "$sam", "scopes": ["task.write"]}));
    is_reserved(&company(), "POST", "/delegations", body, "delegation_grant_refused");
}

#[test]
fn issuing_another_owners_token() {
    is_reserved(
        &company(),
        "POST",
        TOKENS,
        json!({"principal_id": "$olga"}),
        "principal_token_issue_refused",
    );
}

#[test]
fn lifting_a_flag() {
    is_reserved(
        &company(),
        "POST",
        "/agents/$rogue/suspension/lift",
        because(),
        "company_agent_update_refused",
    );
}

#[test]
fn deciding_an_approval_that_requires_an_owner() {
    let world = company();
    for (approval, refusal) in [
        ("call", "tool_call_approval_decision_refused"),
        ("native", "native_action_approval_decision_refused"),
    ] {
        let path = format!("/approvals/${approval}/decision");
        is_reserved(&world, "POST", &path, world.decision(approval, "approved"), refusal);
    }
}
