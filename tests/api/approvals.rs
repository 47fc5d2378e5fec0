//! Approvals of tool calls: paused, decided, and used once.

mod approvers;
mod deciding;
mod native;
mod outdating;
mod second_person;
mod standing;
mod withdrawal;

use std::thread;

use serde_json::{Value, json};

use crate::harness::{Reply, World, race, with};

fn refund() -> Value {
    json!({"tool": "refund", "resource": "order/7", "arguments": {"to": "kim", "share": 0.5}, "amount": 40})
}

fn naming(call: Value) -> Value {
    with(call, json!({"approval_id": "$approval"}))
}

/// Scout's refund waits for `$approval`.
fn paused() -> World {
    let world = World::new();
    world.admin("ada").model("scout").delegate("scout", &["tool:*", "approval.request"]);
    world.policy(json!([{"action": "tool:*", "class": "write"}])).paused("scout", refund(), "approval");
    world
}

fn approved() -> World {
    let world = paused();
    world.decide("ada", "approval", "approved").is(200);
    world
}

#[track_caller]
fn is_unusable(reply: Reply<'_>, reason: &str) {
    reply.is_refused(409, "approval_not_usable").has(json!({"reason": reason}));
}

#[test]
fn a_paused_call_records_its_approval_and_shows_what_is_asked() {
    let world = paused();
    let other = world.by("scout").call(json!({"tool": "send"}));
    other
        .records(&["approval.request", "tool.call"])
        .with_receipt(json!({"decision": "deny", "refusal": "tool_denied"}));

    for call in [refund(), naming(refund())] {
        world
            .by("scout")
            .call(call)
            .is_refused(403, "approval_required")
            .has(json!({"approval_id": "$approval"}));
    }
    world.by("scout").get("/approvals/$approval").has(json!({
        "status": "pending", "requested_by": "$scout", "decided_by": null,
        "presentation": {"agent": "$scout", "action": "tool:refund", "resource": "order/7",
            "arguments": refund()["arguments"], "amount": 40, "expires_at": world.in_seconds(86_400)},
        "decision_contract": {"verification_supported": true},
    }));
    world.by_owner().get("/approvals?status=pending&offset=1").lists(json!([{"action_type": "tool:send"}]));
    world.person("sam").by("sam").get("/approvals/$approval").fails(404, "not_found");
}

#[test]
fn the_same_call_consumes_its_approval_once_with_or_without_the_id() {
    for call in [refund(), naming(refund())] {
        let mut world = approved();
        world.by("scout").call(call).is(201).has(json!({"approval_id": "$approval"}));
        world.shows(
            "/approvals/$approval",
            json!({"status": "consumed", "decided_by": "$ada", "decided_at": world.now()}),
        );

        world.restart();
        is_unusable(world.by("scout").call(naming(refund())), "consumed");
        world.paused("scout", refund(), "next");
        assert_ne!(world.id("next"), world.id("approval"));
    }
}

#[test]
fn the_order_and_spelling_of_arguments_do_not_matter() {
    let world = approved();
    let body = r#"{"amount": 40, "arguments": {"share": 5e-1, "to": "\u006bim"}, "resource": "order/7",
        "tool": "refund", "session": "another"}"#;
    world.by("scout").send_bytes("POST", "/tool-calls", body.into()).is(201);
}

#[test]
fn of_fifty_concurrent_uses_one_wins() {
    let world = approved();
    let statuses = race(50, |runner| {
        world.by("scout").call(if runner % 2 == 0 { refund() } else { naming(refund()) }).status
    });
    assert_eq!(statuses.iter().filter(|status| **status == 201).count(), 1, "{statuses:?}");
    world.passes_audit();
}

#[test]
fn it_authorizes_no_other_call_requester_or_policy() {
    let world = approved();
    for change in [
        json!({"tool": "charge"}),
        json!({"resource": "order/8"}),
        json!({"arguments": {"to": "sam", "share": 0.5}}),
        json!({"amount": 39}),
    ] {
        is_unusable(world.by("scout").call(naming(with(refund(), change.clone()))), "request_mismatch");
        world.paused("scout", with(refund(), change), "other");
    }
    let pilot = world.model("pilot").delegate("pilot", &["tool:*", "ledger.read"]).by("pilot");
    is_unusable(pilot.call(naming(refund())), "request_mismatch");

    world.policy(json!([{"action": "tool:refund", "class": "write"}]));
    is_unusable(world.by("scout").call(naming(refund())), "policy_changed");
    world.paused("scout", refund(), "other");
}

#[test]
fn it_is_expired_at_once_after_a_stop_past_its_expiry() {
    let mut world = approved();
    world.paused("scout", json!({"tool": "send"}), "pending");
    world.stop();
    world.pass_seconds(86_400);
    world.start();

    is_unusable(world.by("scout").call(naming(refund())), "expired");
    is_unusable(world.decide("ada", "pending", "approved"), "expired");
    world.by_owner().get("/approvals?status=expired").lists(json!([{"id": "$approval"}, {"id": "$pending"}]));
}

#[test]
fn a_rejection_binds_until_the_approval_would_have_expired() {
    let mut world = paused();
    world.decide("ada", "approval", "rejected").has(json!({"status": "rejected"}));
    world.policy(json!([{"action": "tool:refund", "class": "write"}]));
    world.pass_seconds(86_399);
    world.restart();
    for call in [refund(), naming(refund())] {
        world.by("scout").call(call).is_refused(403, "approval_rejected");
    }
    world.pass_seconds(1);
    world.paused("scout", refund(), "next");
}

#[test]
fn a_caller_waits_for_the_decision_by_long_poll() {
    let world = paused();
    let wait = |seconds| world.by("scout").get(&format!("/approvals/$approval?wait={seconds}"));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| wait(60));
        wait(1).has(json!({"status": "pending"}));
        world.decide("ada", "approval", "approved").is(200);
        waiting.join().unwrap().has(json!({"status": "approved"}));
    });
}

#[test]
fn an_integer_that_the_digest_could_not_tell_from_the_next_is_refused() {
    let world = paused();
    let inexact = json!({"account": (1_u64 << 53) + 1});
    let call = world.by("scout").call(json!({"tool": "refund", "arguments": inexact}));
    assert!(call.is_invalid("/arguments/account", "inexact_number").string("detail").contains("string"));
    world.by("scout").ask(inexact).is_invalid("/request_payload/account", "inexact_number");
}

#[test]
fn a_rejected_call_is_told_the_persons_reason_until_that_is_erased() {
    let world = paused();
    let rejection = with(world.decision("approval", "rejected"), json!({"reason": "Wrong account"}));
    let sequence = world.by("ada").post("/approvals/$approval/decision", rejection).is(200).sequence();
    let told = world.by("scout").call(refund()).is_refused(403, "approval_rejected");
    assert!(told.has(json!({"decision_reason": "Wrong account"})).string("detail").contains("Wrong account"));

    let question = json!({
        "subject": {"type": "agent", "id": "$scout"},
        "action": {"name": "tool:refund", "properties": {"arguments": refund()["arguments"], "amount": 40}},
        "resource": {"type": "order", "id": "order/7"},
    });
    world
        .by("scout")
        .under("")
        .post("/access/v1/evaluation", question)
        .has(json!({"context": {"decision_reason": "Wrong account"}}));

    world.by_owner().post("/erasures", json!({"sequences": [sequence], "reason": "On request"})).is(201);
    world
        .by("scout")
        .call(refund())
        .is_refused(403, "approval_rejected")
        .has(json!({"decision_reason": null}));
}

#[test]
fn naming_an_approval_does_not_get_past_a_rejection_of_the_same_call() {
    let world = paused();
    let limit = json!([{"calls": 1, "per": "day", "beyond": "approval"}]);
    let second = json!({"action": "tool:*", "class": "read", "limits": limit, "approvers": {"count": 2}});
    world.by_owner().post("/policies/rules", second).is(201);
    world.by_owner().post("/policies/rules", json!({"action": "tool:look", "class": "read"})).is(201);
    world.paused("scout", refund(), "earlier").by("scout").call(json!({"tool": "look"})).is(201);

    // The limit now pauses the call too, and asks for more than the first request did.
    world.decide("ada", "earlier", "approved").is(200);
    is_unusable(world.by("scout").call(with(refund(), json!({"approval_id": "$earlier"}))), "policy_changed");
    world.paused("scout", refund(), "later").decide("morgan", "later", "rejected").is(200);
    for call in [refund(), with(refund(), json!({"approval_id": "$earlier"}))] {
        world
            .by("scout")
            .call(call)
            .is_refused(403, "approval_rejected")
            .has(json!({"approval_id": "$later"}));
    }
    world.passes_audit();
}
