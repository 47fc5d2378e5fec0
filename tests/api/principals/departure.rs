//! Deprovisioning: the record that a person has left.

use serde_json::json;

use crate::harness::{World, because, with};

#[test]
fn an_admin_the_person_or_root_may_deprovision_and_a_colleague_may_not() {
    let world = World::new();
    world.admin("ada").person("sam").person("kim").person("robin");
    world.by("robin").post("/agents/$sam/deprovision", because()).is_refused(403, "delegation_required");
    for (caller, name) in [(world.by("ada"), "sam"), (world.by("kim"), "kim"), (world.by_root(), "robin")] {
        let left = caller.post(&format!("/agents/${name}/deprovision"), because()).is(200);
        left.has(json!({"status": "disabled"})).records(&["token.revoke", "agent.deprovision"]);
        world.by(name).get("/me").fails(401, "unauthenticated");
    }
    world.by("ada").post("/agents/$sam/deprovision", because()).is_no_change();
}

#[test]
fn the_last_owner_can_leave_and_their_personal_agents_go_to_the_organization() {
    let world = World::example();
    world.admin("ada").by_owner().post("/agents/$morgan/deprovision", because()).is(200);
    world.by("ada").get("/owners").lists(json!([]));
    let assistant = json!({"billing_mode": "organization", "credential_holder_id": null, "suspended": true});
    world.by("ada").get("/agents/$assistant").has(assistant);
}

#[test]
fn it_lists_the_live_tokens_that_the_person_minted_and_revokes_them_on_request() {
    for (revoke_minted, status) in [(false, 200), (true, 401)] {
        let world = World::new();
        world.admin("ada").model("scout").mint("ada", "scout", "first").mint("first", "scout", "second");
        let body = with(because(), json!({"revoke_minted": revoke_minted}));
        let left = world.by_owner().post("/agents/$ada/deprovision", body);
        left.has(json!({"minted_token_ids": ["$first", "$second"]}));
        world.by("first").get("/me").is(status);
        world.by("second").get("/me").is(status);
        world.by("scout").get("/me").is(200);
    }
}

#[test]
fn the_successor_is_another_active_person() {
    let world = World::new();
    world.person("sam").model("scout").person("gone").has_left("gone");
    for successor in ["$sam", "$scout", "$gone"] {
        let body = with(because(), json!({"successor_id": successor}));
        world.by_owner().post("/agents/$sam/deprovision", body).is_refused(409, "conflict");
    }
}
