//! Invariant I1: the people who can trigger an active personal agent are exactly its credential holder.

mod guided;
mod preview;

use serde_json::{Value, json};

use crate::harness::{Reply, TOKENS, World, because, grant, personal, with};

fn sam_on_notes() -> Value {
    grant("user $sam", "trigger", "channel $notes")
}

/// A violation for exactly this agent and these extra people, in the answer and in the receipt.
#[track_caller]
fn violates<'a>(reply: Reply<'a>, agent: &str, people: &[&str]) -> Reply<'a> {
    let conflicts = json!([{"agent_id": agent, "credential_holder_id": "$morgan", "principal_ids": people}]);
    let reply = reply.is_refused(409, "i1_violation").has(json!({"conflicts": conflicts}));
    assert!(reply.string("hint").contains("resolve_i1"));
    reply.with_receipt(json!({"details": {"violations": conflicts}}))
}

#[test]
fn the_view_lists_each_personal_agent_with_its_targets_and_triggerers() {
    let world = World::example();
    world.granted("harmless", grant("user $sam", "write", "instance"));
    let targets = json!([{"kind": "space", "id": "$research"}, {"kind": "channel", "id": "$notes"}]);
    let entry = json!({"agent_id": "$assistant", "targets": targets, "triggerers": ["$morgan"]});
    world.by_owner().get("/invariants/i1").lists(json!([entry]));
    world.by("robin").get("/invariants/i1").lists(json!([]));
}

#[test]
fn no_route_makes_a_second_owner() {
    let world = World::example();
    violates(world.by_owner().patch("/agents/$alex", json!({"role": "owner"})), "$assistant", &["$alex"]);
    world.by_owner().post("/agents", json!({"name": "Kim", "role": "owner"})).is_refused(409, "i1_violation");
    let recover = with(because(), json!({"recover": {"principal_id": "$sam"}, "revoke_existing": true}));
    violates(world.by_root().post(TOKENS, recover), "$assistant", &["$sam"]);
    world.by("sam").get("/me").is(200);
}

#[test]
fn enabling_a_person_or_an_agent_is_checked() {
    for path in ["/agents/$sam", "/agents/$assistant"] {
        let world = World::example();
        let set = |status| world.by_owner().patch(path, json!({"status": status}));
        set("disabled").is(200);
        world.granted("dormant", sam_on_notes());
        violates(set("active"), "$assistant", &["$sam"]);
    }
}

#[test]
fn a_channel_that_returns_to_a_personal_operator_is_checked() {
    let world = World::example();
    world.operates("$writer", "/channels/$notes").granted("grant", sam_on_notes());
    let inherit = world.set_operator("/channels/$notes", with(because(), json!({"mode": "inherit"})));
    violates(inherit, "$assistant", &["$sam"]);
}

#[test]
fn the_holder_must_be_the_only_owner() {
    let world = World::example();
    let (owner, sam) = (world.model("scout").by_owner(), json!({"credential_holder_id": "$sam"}));
    let conflicts = json!({"conflicts": [{"credential_holder_id": "$sam", "principal_ids": ["$morgan"]}]});
    for refused in [
        owner.put("/agents/$scout/billing-mode", with(personal(), sam.clone())),
        owner.put("/agents/$assistant/credential-holder", with(because(), sam)),
    ] {
        refused.is_refused(409, "i1_violation").has(conflicts.clone());
    }
}

#[test]
fn setting_all_to_personal_is_all_or_nothing() {
    let world = World::example();
    let set_all = |body| world.by_owner().put("/instance/agent-billing-mode", body);
    set_all(with(because(), json!({"billing_mode": "organization"}))).is(200);
    let both = with(personal(), json!({"agent_ids": ["$assistant", "$pilot"]}));
    violates(world.changes_nothing(|| set_all(both)), "$pilot", &["$alex"]);
}
