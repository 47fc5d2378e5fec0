//! A request is taken back.

use serde_json::json;

use super::{approved, is_unusable, naming, paused, refund};
use crate::harness::{OWNER, because};

const WITHDRAW: &str = "/approvals/$approval/withdraw";

#[test]
fn a_withdrawn_approval_can_be_neither_decided_nor_used() {
    for world in [paused(), approved()] {
        world
            .by("scout")
            .post(WITHDRAW, because())
            .is(200)
            .has(json!({"status": "withdrawn"}))
            .announces("ada", &["approval.ended"]);
        world.by_owner().get("/approvals?status=withdrawn").lists(json!([{"id": "$approval"}]));

        is_unusable(world.decide("ada", "approval", "approved"), "withdrawn");
        is_unusable(world.by("scout").call(naming(refund())), "withdrawn");
        is_unusable(world.by("scout").post(WITHDRAW, json!({})), "withdrawn");
        world.paused("scout", refund(), "next");
        assert_ne!(world.id("next"), world.id("approval"));
        world.passes_audit();
    }
}

#[test]
fn a_capability_and_a_suspended_agent_can_withdraw_but_a_rejection_stays() {
    let world = paused();
    world.running("scout", "run").paused("scout", json!({"tool": "send"}), "send").paused(
        "scout",
        json!({"tool": "pay"}),
        "pay",
    );
    world
        .by("scout")
        .post("/runs/$run/capabilities", json!({"scopes": ["tool:refund"]}))
        .is(201)
        .named("sandbox");
    world.by("sandbox").post("/approvals/$send/withdraw", json!({})).is_refused(404, "not_found");
    world.by("sandbox").post(WITHDRAW, json!({})).is(200);

    world.decide("ada", "pay", "rejected").is(200);
    is_unusable(world.by("scout").post("/approvals/$pay/withdraw", json!({})), "rejected");
    world.flagged("scout").by("scout").post("/approvals/$send/withdraw", json!({})).is(200);
    world.passes_audit();
}

#[test]
fn its_approver_or_an_owner_takes_back_an_approval_that_is_not_used() {
    for person in ["ada", OWNER] {
        paused().by(person).post(WITHDRAW, because()).is_forbidden("not_a_party");
        let world = approved();
        world.admin("lee").by("lee").post(WITHDRAW, because()).is_forbidden("not_a_party");
        world.by(person).post(WITHDRAW, because()).is(200).has(json!({"status": "withdrawn"}));
        is_unusable(world.by("scout").call(naming(refund())), "withdrawn");
        world.passes_audit();
    }
}
