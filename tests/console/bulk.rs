//! One form for many agents.

use serde_json::json;

use super::browser::Browser;
use crate::harness::{World, because};

/// Kim has left, and answered for 59 agents, of which the first 12 are flagged. They are offered to Sam.
fn world() -> World {
    let world = World::new();
    world.admin("sam").person("kim").person("alex");
    for number in 0..59 {
        let name = format!("bot-{number}");
        let body = json!({"name": name, "adapter_type": "http", "owner_id": "$kim"});
        world.by_owner().post("/agents", body).is(201).named(&name);
        if number < 12 {
            world.flagged(&name);
        }
    }
    world.has_left("kim");
    world
}

fn count(world: &World, query: &str) -> usize {
    world.by_owner().get(&format!("/agents?kind=model&{query}")).items().len()
}

#[test]
#[ignore = "needs Chromium"]
fn a_leavers_agents_are_reassigned_and_their_flags_lifted_at_once() {
    let world = world();
    let browser = Browser::of(&world, "morgan");
    browser
        .press("Kim has left, and still answers for 59 agents")
        .press("Reassign several at once")
        .tick("bot-58");
    browser.choose("To", "Alex").fill("Reason", "Alex takes over").press("Reassign the ticked");
    browser.shows("and 57 more like it");
    assert_eq!([count(&world, "owner_id=$alex"), count(&world, "owner_id=$kim")], [58, 1]);

    browser.open("").press("Lift several flags at once").fill("Reason", "All is well");
    world.by_owner().post("/agents/$bot-0/suspension/lift", because()).is(200);
    world.flagged("bot-0").flagged("bot-20");
    browser.press("Lift the ticked flags").shows("It was done for 11 of 12").lacks("Not done");
    // Neither of these flags was on the page.
    world.by_owner().get("/agents?suspended=true").lists(json!([{"id": "$bot-0"}, {"id": "$bot-20"}]));
}

#[test]
#[ignore = "needs Chromium"]
fn many_handovers_are_accepted_at_once() {
    let world = world();
    world.delegate("bot-3", &["tool:wire"]);
    let browser = Browser::of(&world, "sam");
    browser.press("Answer all 59 handovers at once").shows("May use tool:wire with no budget");
    browser.press("Accept the ticked").shows("and 58 more like it").lacks("Kim has left");
    assert_eq!(count(&world, "owner_id=$sam"), 59);
}

#[test]
#[ignore = "needs Chromium"]
fn an_agent_that_was_taken_over_meanwhile_is_not_reassigned() {
    let world = World::new();
    world.person("alex").person("robin").model("scout").model("writer");
    let browser = Browser::of(&world, "morgan");
    browser.open("/people/$morgan/agents").choose("To", "Alex").fill("Reason", "Alex takes over");
    let to_robin = json!({"to_owner_id": "$robin", "reason": "Robin knows it"});
    world.by_owner().post("/agents/$writer/ownership/force-assign", to_robin).is(201);
    browser.press("Reassign the ticked").shows("It was done for 1 of 2");
    world
        .shows("/agents/$scout", json!({"owner_id": "$alex"}))
        .shows("/agents/$writer", json!({"owner_id": "$robin"}));
}
