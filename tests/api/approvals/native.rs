//! Approvals of actions that are no tool calls.

use serde_json::json;

use super::{approved, is_unusable, paused, refund};

#[test]
fn the_requester_consumes_it_once_for_the_approved_payload() {
    let world = paused();
    let payload = json!({"version": 2, "confirm": true});
    let consume = |name, payload| {
        world.by(name).post("/approvals/$deploy/consume", json!({"request_payload": payload}))
    };
    world
        .by("scout")
        .ask(payload.clone())
        .is(201)
        .has(json!({"status": "pending", "subject": {"site": "shop"}}))
        .named("deploy");
    is_unusable(consume("scout", &payload), "pending");
    world.decide("ada", "deploy", "approved").is(200);

    let other = json!({"version": 3, "confirm": true});
    is_unusable(consume("scout", &other), "request_mismatch");
    is_unusable(consume("ada", &payload), "request_mismatch");
    consume("scout", &payload).is(200).has(json!({"status": "consumed"}));
    is_unusable(consume("scout", &payload), "consumed");
}

#[test]
fn a_tool_calls_approval_is_no_native_one() {
    let world = approved();
    let consumed = world
        .by("scout")
        .post("/approvals/$approval/consume", json!({"request_payload": refund()["arguments"]}));
    is_unusable(consumed, "request_mismatch");
}

#[test]
fn the_only_authority_that_can_be_required_is_owner() {
    let world = paused();
    for authority in [json!("admin"), json!("Owner"), json!(["owner"]), json!(null)] {
        world
            .by("scout")
            .ask(json!({"required_authority": authority}))
            .is_refused(403, "approval_authority_unknown");
    }
}
