//! The feed: what changed, in order, for those who may see it.

use std::thread;

use serde_json::json;

use crate::harness::{World, because, grant, operator};

#[test]
fn an_item_says_what_changed_and_goes_to_those_who_see_the_thing() {
    let world = World::example();
    let after = world.log_size();
    let change = world.by_owner().patch("/agents/$pilot", json!({"status": "disabled"}));

    world.by("alex").get(&format!("/events?after={after}")).lists(json!([{
        "sequence": change.sequence(), "type": "agent.updated", "correlation_id": change.header("correlation-id"),
        "resource": {"kind": "agent", "id": "$pilot", "version": change["version"]}, "payload": {"status": "disabled"},
    }]));
    change.announces("sam", &[]).announces("writer", &[]);
}

#[test]
fn each_kind_of_change_has_its_type() {
    let world = World::example();
    let owner = world.group("team", &[]).by_owner();
    owner.patch("/agents/$sam", json!({"name": "Samuel"})).announces("robin", &["user.updated"]);
    owner
        .post("/groups/$team/members", json!({"user_id": "$sam"}))
        .announces("sam", &["group.changed"])
        .announces("alex", &[]);
    world.set_operator("/spaces/$marketing", operator("$pilot")).announces("sam", &["space.updated"]);
    world.set_operator("/channels/$general", operator("$writer")).announces("alex", &["channel.updated"]);

    world.delegate("pilot", &["approval.request"]);
    let asked = world.by("pilot").ask(json!({})).named("approval");
    asked.announces("morgan", &["approval.requested"]).announces("alex", &[]);
    world.decide("morgan", "approval", "rejected").announces("pilot", &["approval.decided"]);
}

#[test]
fn access_changed_comes_last_and_only_to_those_whose_visible_targets_changed() {
    let world = World::example();
    let owner = world.group("team", &["alex", "robin"]).by_owner();
    let granted = owner.post("/grants", grant("group $team", "read", "space $support")).named("grant");
    let granted = granted.announces("robin", &["grant.changed", "access.changed"]);
    granted
        .announces("alex", &["grant.changed"])
        .announces("morgan", &["grant.changed"])
        .announces("sam", &[]);
    owner.post("/grants/$grant/revoke", because()).announces("robin", &["grant.changed", "access.changed"]);
}

#[test]
fn a_vacancy_suspends_and_a_new_owner_resumes_every_model() {
    let world = World::without_step_up();
    world.admin("ada").principal("scout", json!({"adapter_type": "http", "owner_id": "$ada"}));
    let left = world.by_root().post("/agents/$morgan/deprovision", because());
    left.announces("scout", &["user.updated", "agent.suspended"]);
    let heir = world.by("ada").post("/agents", json!({"name": "Kim", "role": "owner"}));
    heir.announces("scout", &["user.updated", "agent.resumed"]);
}

#[test]
fn a_page_never_splits_a_command() {
    let world = World::example();
    let after = world.log_size();
    world.by_owner().post("/suspensions", because()).is(201);
    world.by_owner().post("/agents/$pilot/suspension/lift", because()).is(200);

    let suspended = json!({"type": "agent.suspended"});
    let page = world
        .by_owner()
        .get(&format!("/events?after={after}&limit=1"))
        .lists(json!([suspended, suspended, suspended]));
    let next = world.by_owner().get(&format!("/events?cursor={}", page.string("next_cursor")));
    next.lists(json!([{"type": "agent.resumed"}]));
}

#[test]
fn a_long_poll_ends_with_the_first_change_that_the_caller_may_see_or_with_nothing() {
    let world = World::example();
    let poll = |after, seconds| world.by("pilot").get(&format!("/events?after={after}&wait={seconds}"));
    let after = world.log_size();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| poll(after, 60));
        poll(after, 1).lists(json!([]));
        world.flagged("writer").flagged("pilot");
        waiting.join().unwrap().lists(json!([{"type": "agent.suspended", "resource": {"id": "$pilot"}}]));
    });
}

#[test]
fn a_long_poll_ends_when_its_token_is_revoked() {
    let world = World::example();
    let poll = |seconds| world.by("sam").get(&format!("/events?after={}&wait={seconds}", world.log_size()));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| poll(60));
        poll(1).lists(json!([]));
        world.has_left("sam");
        waiting.join().unwrap().fails(401, "unauthenticated");
    });
}
