//! Who may decide, and on what.

use serde_json::json;

use super::{is_unusable, paused, refund};
use crate::harness::{TOKENS, race, with};

const DECISION: &str = "/approvals/$approval/decision";

#[test]
fn a_human_owner_or_admin_decides_on_an_interactive_token() {
    let world = paused();
    world.person("auditor").delegate("auditor", &["*"]);
    world.by("ada").post(TOKENS, json!({"principal_id": "$ada", "kind": "api"})).is(201).named("script");
    world.decide("scout", "approval", "approved").is_refused(403, "self_approval");
    world.decide("auditor", "approval", "approved").is_forbidden("owner_or_admin_only");
    world.decide("script", "approval", "approved").is_forbidden("interactive_token_required");
    world.decide("ada", "approval", "approved").is(200).records(&["approval.decide"]);
}

#[test]
fn a_class_that_defaults_to_deny_takes_step_up() {
    let world = paused();
    world.policy(json!([{"action": "tool:*", "class": "payment", "mode": "approval"}])).paused(
        "scout",
        refund(),
        "payment",
    );
    world.decide("ada", "payment", "approved").is_refused(401, "step_up_required");
    world.step_up("ada").decide("ada", "payment", "approved").is(200);
}

#[test]
fn a_decision_must_repeat_all_four_values_of_the_envelope() {
    let world = paused();
    let (body, other) = (world.decision("approval", "approved"), json!("0".repeat(64)));
    for (member, value) in [
        ("subject_digest", &other),
        ("request_digest", &other),
        ("presentation_digest", &other),
        ("presentation_revision", &json!(2)),
    ] {
        world
            .by("ada")
            .post(DECISION, with(body.clone(), json!({member: value})))
            .is_refused(409, "approval_digest_mismatch");
        let mut partial = body.clone();
        partial.as_object_mut().unwrap().remove(member);
        world.by("ada").post(DECISION, partial).is_invalid(&format!("/{member}"), "required");
    }
}

#[test]
fn of_two_decisions_at_once_one_stands() {
    let world = paused();
    let mut replies =
        race(2, |at| world.decide(["ada", "morgan"][at], "approval", ["approved", "rejected"][at]));
    replies.sort_by_key(|reply| reply.status);
    is_unusable(replies.pop().unwrap(), "already_decided");
    world.shows("/approvals/$approval", json!({"status": replies[0]["status"]}));
}

#[test]
fn an_admin_cannot_approve_its_own_request_through_any_token_that_it_minted() {
    let world = paused();
    world
        .admin("bea")
        .mint("ada", "ada", "second")
        .mint("ada", "bea", "kept")
        .step_up("kept")
        .mint("kept", "bea", "derived");
    world.by("ada").ask(json!({})).is(201).named("own");
    for token in ["ada", "second", "kept", "derived"] {
        world
            .decide(token, "own", "approved")
            .is_refused(403, "self_approval")
            .at("native_action_approval_decision_refused");
    }
    world.decide("bea", "own", "approved").is(200);
}

#[test]
fn a_token_that_the_requesting_owner_minted_must_have_stepped_up() {
    let world = paused();
    world.by_owner().patch("/settings", json!({"step_up_required": false})).is(200);
    world.by_owner().ask(json!({})).is(201).named("own");
    world.decide("morgan", "own", "approved").is_refused(403, "self_approval");
    world.decide("ada", "own", "approved").is_refused(403, "self_approval");
    world.step_up("ada").decide("ada", "own", "approved").is(200);
    world.passes_audit();
}

#[test]
fn nor_through_a_token_that_was_minted_with_such_a_token() {
    let mut world = paused();
    world.admin("bea").admin("cem").mint("ada", "bea", "kept").mint("kept", "cem", "relayed");
    world.mint("relayed", "cem", "derived").mint("bea", "cem", "from-bea");
    world.by("ada").ask(json!({})).is(201).named("own");
    world.restart();
    for token in ["relayed", "derived"] {
        world.decide(token, "own", "approved").is_refused(403, "self_approval");
    }
    world.decide("from-bea", "own", "approved").is_forbidden("token_from_admin");
    world.decide("cem", "own", "approved").is(200);
    world.passes_audit();
}
