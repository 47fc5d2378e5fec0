//! The emergency stop lasts until it is lifted, and a flag keeps all its reasons.

use serde_json::json;

use super::{SUSPENSION, at_work};
use crate::harness::because;

const END: &str = "/suspensions/lift";

#[test]
fn a_stop_covers_new_models_until_an_owner_lifts_it() {
    let world = at_work();
    world.service("hr").delegate("hr", &["agent.create"]);
    let create = || world.by("hr").post("/agents", json!({"name": "Clerk", "adapter_type": "http"})).is(201);
    world.by_owner().post(END, because()).is_refused(409, "stop_not_open");
    world.by("ada").post("/suspensions", because()).is(201);
    world.shows("/me", json!({"company": {"emergency_stop_at": world.now()}}));
    create().has(json!({"suspended": true})).named("clerk");
    let setup = json!({"agent": {"name": "Buyer", "adapter_type": "http"}, "scopes": ["tool:*"], "reason": "Its job"});
    let setup = world.by_owner().post("/agents/setup", setup).has(json!({"agent": {"suspended": true}}))["agent"]["id"].clone();
    world.shows(
        "/agents/$clerk/suspension",
        json!({"flag": {"reason": "It was created during an emergency stop."}}),
    );

    world.by("ada").post(END, because()).is_refused(403, "member_reserved_owner_required");
    let lifted = json!({"lifted_agent_ids": ["$scout", "$clerk", setup], "flagged_agent_ids": []});
    world.by_owner().post(END, because()).is(200).has(lifted);
    create().has(json!({"suspended": false}));
    world.shows("/me", json!({"company": {"emergency_stop_at": null}})).passes_audit();
}

#[test]
fn a_flag_with_a_reason_of_its_own_outlives_the_stop_and_shows_every_reason() {
    let world = at_work();
    world.model("before").model("pilot").flagged("before");
    world.by("ada").post("/suspensions", json!({"reason": "An incident"})).is(201);
    world.by("ada").post(SUSPENSION, json!({"reason": "It leaked the payroll"})).is(200);
    let ended = world.by_owner().post(END, because());
    ended.has(json!({"lifted_agent_ids": ["$pilot"], "flagged_agent_ids": ["$scout", "$before"]}));
    let reasons = json!([
        {"reason": "An incident", "flagged_by": "$ada", "emergency_stop": true},
        {"reason": "It leaked the payroll", "flagged_by": "$ada", "emergency_stop": null},
    ]);
    world.shows(SUSPENSION, json!({"suspended": true, "flag": {"reasons": reasons}}));
    world.shows("/flags?agent_id=$scout", json!({"items": [{"reasons": reasons}]})).passes_audit();
}

#[test]
fn a_flagger_in_a_loop_cannot_push_out_anothers_reason() {
    let world = at_work();
    world.by_owner().post(SUSPENSION, json!({"reason": "It leaked the payroll"})).is(201);
    for count in 0..102 {
        world.by("ada").post(SUSPENSION, json!({"reason": format!("Slow {count}")})).is(200);
    }
    let suspension = world.by_owner().get(SUSPENSION);
    let reasons =
        Vec::from_iter(suspension["flag"]["reasons"].as_array().unwrap().iter().map(|it| &it["reason"]));
    assert_eq!(reasons[..3], ["It leaked the payroll", "Slow 0", "Slow 3"]);
    assert_eq!(reasons[100..], ["Slow 101"]);
}
