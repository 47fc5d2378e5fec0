//! A model for which nobody answers is suspended.

use serde_json::json;

use super::SUSPENSION;
use crate::harness::{Reply, World, because, with};

const WINDOW_SECONDS: u64 = 259_200;

/// Sam, who answered for Scout and for the service Cron, has just left.
fn left() -> World {
    let world = World::without_step_up();
    world.admin("ada").person("sam");
    world
        .principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}))
        .delegate("scout", &["tool:*"]);
    world.principal("cron", json!({"kind": "service", "owner_id": "$sam"})).has_left("sam");
    world
}

fn read(world: &World) -> Reply<'_> {
    world.by("scout").call(json!({"tool": "read_file"}))
}

#[test]
fn it_is_suspended_when_the_window_has_passed_until_someone_answers_for_it() {
    let mut world = left();
    world.pass_seconds(WINDOW_SECONDS - 1);
    read(&world).is(201);
    world.restart();
    world.pass_seconds(1);
    read(&world).is_refused(423, "agent_suspended").has(json!({"reason_code": "custody_vacant"}));
    let feed = world.by("ada").get("/events?limit=1000").items();
    let suspended = json!({"type": "agent.suspended", "resource": {"id": "$scout"}, "payload": {"reason_code": "custody_vacant"}});
    assert_eq!(feed.iter().filter(|item| world.matches(item, &suspended)).count(), 1);
    world.shows("/agents/$cron", json!({"suspended": false, "warnings": ["owner_inactive"]}));

    world
        .flagged("scout")
        .shows(SUSPENSION, json!({"reason_codes": ["agent_malfunction_flagged", "custody_vacant"]}));
    world.by_owner().post(super::LIFT, because()).has(json!({"suspended": true})).announces("ada", &[]);
    let assign = world
        .by("ada")
        .post("/agents/$scout/ownership/force-assign", with(because(), json!({"to_owner_id": "$ada"})));
    assign.announces("ada", &["agent.updated", "agent.resumed", "transfer.resolved"]);
    read(&world).is(201);
    world.passes_audit();
}

#[test]
fn a_rejected_offer_does_not_stop_the_clock_and_an_accepted_one_does() {
    for (answer, status) in [("reject", 423), ("accept", 201)] {
        let world = left();
        let offer = world.by("ada").get("/agents/$scout").string("transfer_id");
        world
            .by("ada")
            .post(&format!("/agents/$scout/ownership/transfer/{offer}/{answer}"), because())
            .is(200);
        world.pass_seconds(WINDOW_SECONDS);
        read(&world).is(status);
        world.passes_audit();
    }
}

#[test]
fn when_the_person_comes_back_the_offers_and_the_suspension_end() {
    let world = left();
    let come_back = || world.by("ada").patch("/agents/$sam", json!({"status": "active"})).is(200);
    come_back().records(&["transfer.cancel", "transfer.cancel", "agent.update"]);
    world.shows("/transfers?status=pending", json!({"items": []}));
    world.pass_seconds(WINDOW_SECONDS);
    read(&world).is(201);

    world.has_left("sam");
    world.pass_seconds(WINDOW_SECONDS);
    read(&world).is(423);
    come_back();
    read(&world).is(201);
    world.passes_audit();
}

#[test]
fn a_transfer_that_takes_effect_before_the_lapse_prevents_it_though_both_come_due_at_once() {
    let world = World::without_step_up();
    world
        .person("sam")
        .person("robin")
        .principal("scout", json!({"adapter_type": "http", "owner_id": "$sam"}));
    let offer = with(because(), json!({"to_owner_id": "$robin", "effective_at": world.in_seconds(3_600)}));
    world.by("sam").post("/agents/$scout/ownership/transfer", offer).is(201).named("transfer");
    world.by("robin").post("/agents/$scout/ownership/transfer/$transfer/accept", json!({})).is(200);
    world.has_left("sam");
    world.pass_seconds(WINDOW_SECONDS);
    world.shows("/agents/$scout", json!({"owner_id": "$robin", "suspended": false})).passes_audit();
}
