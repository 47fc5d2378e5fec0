//! Credentials in what callers send are masked before they are stored, and still count in every decision.

use serde_json::{Value, json};

use crate::harness::{World, because, with};

const PASSWORD: &str = "tr0ub4dor-and-3";

fn key() -> String {
    ["ghp", "_", &"aB3dE6gH9".repeat(4)].concat()
}

fn write(password: &str) -> Value {
    let content = format!("GITHUB={}\nDB_PASSWORD={password}\nDEBUG=1", key());
    json!({"tool": "write", "resource": "/app/.env", "arguments": {"content": content, "password": password}})
}

fn scene(rules: Value) -> World {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*", "approval.request"]).policy(rules);
    world
}

#[track_caller]
fn holds_no_secret(world: &World) {
    let paths = ["/log/events", "/log/texts", "/receipts", "/approvals", "/actions", "/agents", "/tasks"];
    let shown = paths.map(|path| world.by_owner().get(path).is(200).text).concat();
    let stored = world
        .sql("SELECT * FROM idempotency_records; SELECT * FROM view_actions; SELECT * FROM view_approvals")
        .concat()
        .concat();
    for secret in [PASSWORD, &key()] {
        assert!(!shown.contains(secret) && !stored.contains(secret), "{secret}");
    }
    assert!(shown.contains("[masked "));
    world.passes_audit();
}

#[test]
fn a_call_is_stored_masked_whether_it_is_allowed_paused_or_refused() {
    for (mode, status) in [("allow", 201), ("approval", 403), ("deny", 403)] {
        let world = scene(json!([{"action": "tool:write", "class": "write", "mode": mode}]));
        let url = format!("postgres://app:{PASSWORD}@db/app");
        let more = json!({"resources": [url], "commands": [format!("login {}", key())], "mentions": [url], "note": key()});
        let answer = world.by("scout").idempotency_key("once").call(with(write(PASSWORD), more)).is(status);
        assert!(!answer.text.contains(PASSWORD), "{answer:?}");
        holds_no_secret(&world);
    }
}

#[test]
fn so_is_all_other_free_text() {
    let world = scene(json!([]));
    let secret = json!({"api_key": PASSWORD});
    world
        .running("scout", "run")
        .by("scout")
        .post("/runs/$run/events", json!({"type": "log", "payload": secret}))
        .is(201);
    world.by("scout").ask(secret.clone()).is(201).named("native");
    world.decide("morgan", "native", "approved").is(200);
    world.by("scout").post("/approvals/$native/consume", json!({"request_payload": secret})).is(200);
    world.by_owner().post("/tasks", json!({"title": key(), "context": secret})).is(201);
    world.by_owner().patch("/agents/$scout", json!({"adapter_config": secret})).is(200);
    world
        .by_owner()
        .post("/agents/$scout/suspension", json!({"reason": format!("It posted {}", key())}))
        .is(201);
    holds_no_secret(&world);
}

#[test]
fn the_approver_sees_all_but_the_secret_and_the_approval_binds_the_real_one() {
    let world = scene(json!([{"action": "tool:write", "class": "write"}]));
    world.paused("scout", write(PASSWORD), "asked");
    let shown = world.by_owner().get("/approvals/$asked")["presentation"]["arguments"].clone();
    let content = shown["content"].as_str().unwrap();
    assert!(
        content.starts_with("GITHUB=[masked github_token, 40 chars, ") && content.ends_with("]\nDEBUG=1"),
        "{content}"
    );
    let remember = json!({"remember": {"expires_at": world.in_seconds(600)}});
    world
        .by_owner()
        .post("/approvals/$asked/decision", with(world.decision("asked", "approved"), remember))
        .is(200);

    for other in [write("tr0ub4dor-and-4"), with(write(PASSWORD), json!({"arguments": shown}))] {
        world.by("scout").call(other).fails(403, "approval_required");
    }
    world.by("scout").call(write(PASSWORD)).is(201).has(json!({"approval_id": "$asked"}));
    assert!(world.by("scout").call(write(PASSWORD)).is(201)["standing_approval_id"].is_string());
    holds_no_secret(&world);
}

#[test]
fn a_mask_hides_nothing_from_a_rule_and_the_event_says_where_it_would_have() {
    let when = |pattern| json!([{"argument": "/password", "matches": pattern}]);
    let world = scene(json!([
        {"action": "tool:write", "class": "write", "mode": "allow", "when": when("tr0ub4dor*")},
        {"action": "tool:write", "class": "write", "mode": "deny", "when": when("*-4")},
    ]));
    world.by("scout").call(write("tr0ub4dor-and-4")).is_refused(403, "policy_denied");
    world
        .by("scout")
        .call(write(PASSWORD))
        .is(201)
        .with_receipt(json!({"details": {"decided_on_secret": true}}));
    holds_no_secret(&world);
}

#[test]
fn masks_that_do_not_fit_refuse_a_call_and_never_a_flag() {
    let world = scene(json!([{"action": "tool:write", "class": "write"}]));
    let many = "PASSWORD=hunter22 ".repeat(200);
    world.by("scout").call(json!({"tool": "write", "note": many})).is_invalid("", "too_long");
    world.by_owner().patch("/settings", json!({"reason_max_chars": 4_000})).is(200);
    let flagged =
        world.by_owner().post("/agents/$scout/suspension", with(because(), json!({"reason": many}))).is(201);
    assert!(!flagged.text.contains("hunter22") && flagged.text.contains("[masked password"));
}
