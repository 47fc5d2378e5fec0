//! Handovers, as the two people see them.

use serde_json::json;

use super::{browser::Browser, refund};
use crate::harness::{World, because, with};

/// Scout may wire 50,000, and has made a refund. Morgan offers it to Alex.
fn world() -> World {
    let world = World::new();
    world
        .person("alex")
        .model("scout")
        .policy(json!([{"action": "tool:refund", "class": "write", "mode": "allow"}]));
    let delegation =
        json!({"principal_id": "$scout", "scopes": ["tool:wire", "tool:refund"], "budget": 5_000_000});
    world.by_owner().post("/delegations", with(because(), delegation)).is(201);
    world.by("scout").call(refund(100)).is(201);
    offer(&world);
    world
}

fn offer(world: &World) {
    let body = with(because(), json!({"to_owner_id": "$alex"}));
    world.by_owner().post("/agents/$scout/ownership/transfer", body).is(201).named("offer");
}

#[test]
#[ignore = "needs Chromium"]
fn a_member_sees_an_agents_permissions_before_accepting_it_and_its_calls_afterwards() {
    let world = world();
    let browser = Browser::of(&world, "alex");
    let text =
        browser.press("Morgan hands Scout over to you").shows("of 50,000.00 USD").lacks("order/1042").text();
    assert!(text.find("tool:wire").unwrap() < text.find("Accept").unwrap());
    browser.press("Accept").shows("refund for 1.00 USD order/1042");
    browser.open("").shows("Scout refund for 1.00 USD");
}

#[test]
#[ignore = "needs Chromium"]
fn a_handover_that_comes_to_nothing_is_in_the_history_and_on_the_offerers_overview() {
    let world = world();
    let browser = Browser::of(&world, "alex");
    browser.open("/agents/$scout").fill("Reason (optional)", "No time").press("Decline");
    browser.shows("Alex declined the handover of Scout").shows("Needs attention");
    browser.switch_to("morgan").shows("You still answer for Scout Alex declined to take it over: No time");

    offer(&world);
    browser
        .open("")
        .lacks("declined")
        .open("/agents/$scout")
        .unfold("Cancel the handover")
        .press("Cancel it");
    offer(&world);
    world.pass_seconds(4 * 86_400);
    browser
        .open("")
        .sign_in("morgan")
        .shows("The offer to Alex lapsed unanswered")
        .press("You still answer for Scout");
    browser.shows("lapsed unanswered").shows("The offer to Alex was cancelled").shows("Alex declined");
}
