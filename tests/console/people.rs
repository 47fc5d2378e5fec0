//! People, from their first token to their departure.

use serde_json::json;

use super::browser::Browser;
use crate::harness::World;

#[test]
#[ignore = "needs Chromium"]
fn a_person_is_added_given_a_token_and_deprovisioned() {
    let world = World::new();
    world.admin("sam");
    let browser = Browser::of(&world, "sam");
    browser.press("People").unfold("Add a person").lacks("Admin: approves");
    browser.fill("Name", "Kim").press("Add them").shows("Sam added Kim");
    browser.press("Open their page").shows("An invitation, not used yet");
    browser.unfold("Give a token").press("Make the token");
    world.hand_token("kim", &browser.value("The new token"));
    world.by("kim").get("/me").is(200).has(json!({"name": "Kim"})).named("kim");
    world.principal("scout", json!({"adapter_type": "http", "owner_id": "$kim"}));

    browser.open("/people/$kim").unfold("Deprovision").choose("Offer their agents to", "Morgan");
    browser.fill("Reason", "Moved abroad").press("Record that they have left").shows("No longer active");
    world.by("kim").get("/me").is(401);
    browser.switch_to("morgan").shows("Kim has left, and still answers for 1 agent");
    browser.shows("Kim hands Scout over to you");
}

#[test]
#[ignore = "needs Chromium"]
fn a_vacancy_is_announced_on_every_page_until_an_admin_names_an_owner() {
    let world = World::new();
    world.admin("sam").person("alex").model("scout").enrol("sam").has_left("morgan");
    let (browser, banner) = (Browser::of(&world, "sam"), "This company has no owner");
    browser.shows(banner).open("/agents").shows(banner).shows("The company has no owner to oversee it");
    browser.press("open a person and make them the owner").press("Alex").unfold("Make them an owner");
    browser.fill("Reason", "The board chose Alex").press("Make owner").enter_code("sam").press("Make owner");
    world.hand_token("alex", &browser.lacks(banner).value("The new token"));
    world.by("alex").get("/agents/$scout/suspension").is(200).has(json!({"suspended": false}));
}

#[test]
#[ignore = "needs Chromium"]
fn an_admin_who_names_themselves_is_the_owner_and_stays_signed_in() {
    let world = World::new();
    world.admin("sam").step_up("sam").has_left("morgan");
    let browser = Browser::of(&world, "sam");
    browser
        .open("/people/$sam")
        .unfold("Make them an owner")
        .fill("Reason", "Nobody else is left")
        .press("Make owner");
    world.hand_token("new", &browser.lacks("nothing was changed").value("The new token"));
    world.by("new").get("/me").has(json!({"role": "owner"}));
    browser.open("/account").shows("Owner").shows("Set up");
}

#[test]
#[ignore = "needs Chromium"]
fn a_sole_owner_who_leaves_the_page_of_a_new_authenticator_can_begin_again() {
    let world = World::on(crate::harness::Database::new(), json!({}));
    let browser = Browser::of(&world, "morgan");
    for _ in 0..2 {
        browser.open("/account").press("Set up an authenticator").shows("Scan this");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_departure_and_a_promotion_first_list_who_loses_access() {
    let world = World::new();
    world.owner("robin").admin("sam").step_up("robin");
    for (minter, name, body) in [
        ("robin", "scout", json!({"name": "Scout", "adapter_type": "http"})),
        ("sam", "kim", json!({"name": "Kim"})),
    ] {
        world.by_owner().post("/agents", body).is(201).named(name);
        world.mint(minter, name, &format!("of-{name}"));
    }
    let browser = Browser::of(&world, "morgan");
    let locked_out = |name: &str| format!("Locked out until they get a new token: {name}.");
    browser.open("/people/$kim").unfold("Make them an owner").shows(&locked_out("Kim"));
    browser
        .open("/people/$sam")
        .unfold("Deprovision")
        .shows(&format!("Others lose access too {}", locked_out("Kim")));
    browser
        .lacks("Also revoke")
        .unfold("Change the role")
        .shows(&format!("If they become a member {}", locked_out("Kim")));

    browser.open("/people/$robin").unfold("Deprovision").lacks("Others lose access too");
    browser.shows(&format!("If you tick this {}", locked_out("Scout"))).tick("Also revoke");
    browser.fill("Reason", "Moved abroad").press("Record that they have left");
    world.by("of-scout").get("/me").is(401);
    world.by("of-kim").get("/me").is(200);
}

#[test]
#[ignore = "needs Chromium"]
fn whoever_records_their_own_departure_is_told_that_it_was_done() {
    let world = World::new();
    world.person("alex");
    let browser = Browser::of(&world, "alex");
    browser.open("/people/$alex").unfold("Deprovision").shows("This is you").fill("Reason", "Goodbye");
    browser.press("Record that they have left").shows("You are signed out Done. Alex");
    world.shows("/agents/$alex", json!({"status": "disabled"}));
}
