//! Input past a limit is refused, and input at the limit is not.

use serde_json::json;
use uuid::Uuid;

use crate::harness::{TOKENS, World, because, race, with};

#[test]
fn a_body_has_at_most_a_mebibyte() {
    let world = World::new();
    let create =
        |bytes| world.by_owner().post("/tasks", json!({"title": "Big", "context": "x".repeat(bytes)}));
    create(1 << 20).fails(413, "payload_too_large").records(&[]);
    create((1 << 20) - 200).is(201);
    world.passes_audit();
}

#[test]
fn text_that_grows_past_a_mebibyte_when_it_is_stored_is_refused() {
    let world = World::new();
    let body = format!(r#"{{"title": "Big", "context": [{}1]}}"#, "1e9,".repeat(200_000));
    world.by_owner().send_bytes("POST", "/tasks", body.into()).fails(413, "payload_too_large").records(&[]);
}

#[test]
fn a_body_nests_at_most_32_deep() {
    let world = World::new();
    let create = |depth: usize| {
        let body =
            format!(r#"{{"title": "Deep", "context": {}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
        world.by_owner().send_bytes("POST", "/tasks", body.into())
    };
    create(32).is(201);
    create(33).fails(400, "validation_failed");
    create(100_000).fails(400, "validation_failed");
}

#[test]
fn a_list_has_at_most_a_thousand_ids() {
    let world = World::new();
    let switch = |count| {
        let ids: Vec<_> = (0..count).map(|_| Uuid::now_v7()).collect();
        let body = with(because(), json!({"billing_mode": "organization", "agent_ids": ids}));
        world.by_owner().put("/instance/agent-billing-mode", body)
    };
    switch(1_001).is_invalid("/agent_ids", "too_long");
    switch(1_000).is_refused(404, "not_found");
}

#[test]
fn an_event_that_would_not_fit_on_its_line_is_refused() {
    let world = World::new();
    let terms = json!({"principal_id": "$morgan", "scopes": vec![format!("tool:{}", "x".repeat(100)); 1_000], "reason": "For its work"});
    world.by_owner().post("/delegations", terms).fails(400, "validation_failed").records(&[]);
    world.by_owner().get("/delegations").lists(json!([]));
}

#[test]
fn a_principal_has_at_most_a_thousand_live_tokens() {
    let world = World::new();
    let mint = || world.by_owner().post(TOKENS, json!({"principal_id": "$scout"}));
    world.model("scout");
    race(9, |_| (0..111).for_each(|_| drop(mint().is(201))));
    mint().is_refused(409, "limit_reached");
    world.by_owner().delete("/work-packages/principal-tokens/$scout-token").is(200);
    mint().is(201);
}

#[test]
fn an_agent_has_at_most_a_thousand_open_approvals_and_a_run_as_many_capabilities() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*", "approval.request"]).running("scout", "run");
    let ask = |number: usize| world.by("scout").ask(json!({"number": number}));
    let issue = || world.by_owner().post("/runs/$run/capabilities", json!({"scopes": ["tool:read"]}));
    race(10, |racer| (0..100).for_each(|round| drop((ask(racer * 100 + round).is(201), issue().is(201)))));
    ask(1_000).is_refused(409, "limit_reached");
    issue().is_refused(409, "limit_reached");
}

#[test]
fn an_agent_has_at_most_ten_thousand_open_runs_and_unsettled_calls() {
    let world = World::new();
    world
        .model("scout")
        .delegate("scout", &["tool:*"])
        .policy(json!([{"action": "tool:*", "class": "read"}]));
    let call = |session: usize, amount: u64| {
        world
            .by("scout")
            .post("/tool-calls", json!({"tool": "pay", "amount": amount, "session": session.to_string()}))
    };
    race(20, |racer| (0..500).for_each(|round| drop(call(racer * 500 + round, 1).is(201))));
    call(10_000, 0).is_refused(409, "limit_reached");
    call(0, 1).is_refused(409, "limit_reached");
    call(0, 0).is(201);
}

#[test]
fn refusals_past_sixty_a_minute_are_counted_in_one_event() {
    let world = World::new();
    world.person("sam").person("robin");
    let attempt = |name| world.by(name).post("/spaces", json!({"name": "Mine"}));
    for _ in 0..60 {
        attempt("sam").is_forbidden("owner_only");
    }
    for _ in 0..5 {
        attempt("sam").fails(403, "forbidden").has(json!({"reason": "owner_only"})).records(&[]);
    }
    attempt("robin").is_forbidden("owner_only");

    world.pass_seconds(60);
    attempt("sam").is_forbidden("owner_only");
    let counts = json!([{"principal_id": "$sam", "action": "space.create", "code": "forbidden", "count": 5}]);
    world
        .by_owner()
        .get("/receipts?action=refusal.aggregate")
        .lists(json!([{"details": {"counts": counts}}]));
}

#[test]
fn wrong_codes_lock_step_up_even_when_refusals_are_only_counted() {
    let world = World::new();
    let sam = world.person("sam").enrol("sam").by("sam");
    for _ in 0..60 {
        sam.post("/spaces", json!({"name": "Mine"})).is(403);
    }
    for _ in 0..5 {
        sam.post("/me/step-up", json!({"code": "wrong"})).is_refused(401, "step_up_failed");
    }
    sam.post("/me/step-up", json!({"code": world.code("sam")})).is(429);
}
