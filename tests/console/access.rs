//! Who can trigger what, and the guided switch.

use serde_json::json;

use super::browser::Browser;
use crate::harness::World;

#[test]
#[ignore = "needs Chromium"]
fn a_conflicting_grant_is_previewed_and_made_with_the_switch_after_a_step_up() {
    let world = World::example();
    world.pass_seconds(600);
    let browser = Browser::of(&world, "morgan");
    browser.press("Access").shows("Morgan and Alex can trigger Pilot").press("Grant access");
    browser.choose("Who", "Sam").choose("Where", "Research › Notes");
    browser.choose("What they may do", "Read, write and trigger");
    world.changes_nothing(|| browser.press("Preview"));
    browser
        .shows("Assistant runs on the personal subscription of Morgan")
        .shows("After this change, Sam could");

    browser.fill("Reason", "Sam joins Research").press("Switch and grant").shows("Confirm that it is you");
    browser
        .fill("Code from your authenticator app", "000000")
        .press("Switch and grant")
        .shows("That code is wrong");
    assert_eq!(browser.value("Reason"), "Sam joins Research");
    world.shows("/agents/$assistant", json!({"billing_mode": "personal"}));

    browser.enter_code("morgan").press("Switch and grant").shows("Morgan granted Sam trigger access");
    browser.shows("Sam Has a grant here Can trigger").shows("Morgan Owns the company");
    world.shows("/agents/$assistant", json!({"billing_mode": "organization"}));
    let last = world.by_owner().get("/receipts?order=desc&limit=2").lists(json!([
        {"action": "grant.create", "details": {"reason": "Sam joins Research"}},
        {"action": "agent.billing_mode.set", "subject_id": "$assistant"},
    ]));
    assert_eq!(last.items()[0]["correlation_id"], last.items()[1]["correlation_id"]);

    browser.unfold("Revoke").fill("Reason", "Sam has moved on").press("Revoke this grant");
    world.shows("/channels/$notes/access", json!({"items": [{"principal_id": "$morgan"}]}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_space_gets_a_group_and_an_operator_whose_conflict_is_resolved() {
    let world = World::example();
    let browser = Browser::of(&world, "morgan");
    browser.open("/access").unfold("New space").fill("Name", "Sales").press("Create the space");
    browser.unfold("New group").fill("Name", "Sellers").press("Create the group").press("Sellers");
    browser.unfold("Add a member").choose("Person", "Robin").press("Add them");
    browser.open("/access").press("Sales").press("Grant access").choose("Who", "Sellers");
    browser
        .choose("What they may do", "Read, write and trigger")
        .press("Preview")
        .shows("Robin Has no access");
    browser.fill("Reason", "They sell").press("Grant").shows("Robin Is in the group Sellers");

    browser.unfold("Change the operator").choose("Agent", "Assistant").fill("Reason", "It knows the prices");
    browser.press("Change it").shows("After this change, Robin could");
    browser.tick("Switch to company billing in the same step").press("Change it").shows("Operator Assistant");
    world.shows("/agents/$assistant", json!({"billing_mode": "organization"}));
    browser.unfold("New channel").fill("Name", "Leads").press("Create the channel").press("Leads");
    browser.shows("Is in the group Sellers, which has a grant on Sales");
}

#[test]
#[ignore = "needs Chromium"]
fn a_tick_to_switch_one_agent_does_not_outlast_the_choice_of_another() {
    let world = World::example();
    world.model("scribe").made_personal("scribe");
    let (browser, tick) = (Browser::of(&world, "morgan"), "Switch to company billing in the same step");
    browser.open("/access/spaces/$support").unfold("Change the operator").choose("Agent", "Assistant");
    browser.fill("Reason", "It knows more").press("Change it").shows("The company then pays for Assistant.");
    browser
        .tick(tick)
        .choose("Agent", "Scribe")
        .press("Change it")
        .shows("The company then pays for Scribe.");
    browser.tick(tick).press("Change it").shows("Operator Scribe");
    world.shows("/agents/$assistant", json!({"billing_mode": "personal"}));
    world.shows("/agents/$scribe", json!({"billing_mode": "organization"}));
}
