//! What holds for every form: it opens on the present value, happens once, and keeps what was typed.

use serde_json::{Value, json};

use super::{browser::Browser, refund, with_scout};
use crate::harness::{World, because, eventually, with};

/// Sends a form as the browser would, and drops the answer.
fn send_unanswered(browser: &Browser<'_>, action: &str) {
    let send = "const form = document.querySelector(`form[data-action=${arguments[0]}]`);
        await fetch(form.getAttribute('action'), {method: 'POST', body: new URLSearchParams(new FormData(form)), redirect: 'manual'})";
    browser.driver.run(send, json!([action])).unwrap();
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_that_is_sent_again_after_a_lost_answer_happens_once_and_says_so() {
    let world = World::new();
    world.person("alex").model("scout").flagged("scout");
    let browser = Browser::of(&world, "morgan");
    browser.open("/agents/$scout").unfold("Lift the flag").fill("Reason", "It is fixed");
    send_unanswered(&browser, "lift");
    world.changes_nothing(|| browser.press("Lift it")).shows("carried out already").lacks("Not done");

    browser.open("/people/$alex").unfold("Give a token");
    send_unanswered(&browser, "token");
    world.changes_nothing(|| browser.press("Make the token")).shows("If you did not get it, make a new one");

    // With other values it is another form.
    browser.open("/people").unfold("Add a person").fill("Name", "Kim");
    send_unanswered(&browser, "add");
    browser.driver.press_keys("berly");
    browser.press("Add them").shows("Morgan added Kimberly");
}

#[test]
#[ignore = "needs Chromium"]
fn going_back_past_a_form_that_came_back_shows_a_page() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", refund(100), "refund");
    world.pass_seconds(600);
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").press("Approve").enter_code("morgan").enter().shows("Morgan approved");
    world.changes_nothing(|| {
        browser.driver.post("/back", json!({}));
        eventually("it has gone back", || browser.run("return location.search") == "");
        browser.comes_to_show("Approved by Morgan");
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_outlasts_its_sign_in() {
    let world = World::new();
    world.admin("sam").model("scout");
    let browser = Browser::of(&world, "sam");
    browser.open("/agents/$scout").unfold("Flag this agent").fill("Reason", "It repeats itself");
    world.pass_seconds(12 * 3_600);
    world.changes_nothing(|| {
        browser
            .press("Flag and suspend")
            .shows("no longer signed in")
            .sign_in("sam")
            .shows("from an earlier sign-in")
    });
    assert_eq!(browser.value("Reason"), "It repeats itself");
    browser.press("Flag and suspend").shows("Sam flagged Scout");
}

#[test]
#[ignore = "needs Chromium"]
fn the_forms_for_a_role_and_an_operator_open_on_the_present_value() {
    let world = World::new();
    world.model("pilot").space("support", &["general"]).operates("$pilot", "/spaces/$support");
    world.owner("kim").principal("noor", json!({"role": "Engineer"}));
    world.set_operator("/channels/$general", with(because(), json!({"mode": "none"}))).is(200);
    let browser = Browser::of(&world, "morgan");
    for (person, role) in [("kim", "owner"), ("noor", "Engineer")] {
        browser.open(&format!("/people/${person}")).unfold("Change the role").press("Change it");
        world.shows(&format!("/agents/${person}"), json!({"role": role}));
    }
    browser.unfold("Correct the name");
    assert_eq!(browser.value("Name"), "Noor");
    browser.fill("Name", "Nour").press("Save the name");
    world.shows("/agents/$noor", json!({"name": "Nour"}));
    browser.open("/access/channels/$general").unfold("Change the operator").fill("Reason", "No change");
    browser.press("Change it").shows("No agent operates here");
    world.shows("/channels/$general", json!({"operator": {"mode": "none"}}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_conflict_returns_the_filled_form_and_then_it_can_be_saved() {
    let world = World::new();
    world.person("alex");
    let browser = Browser::of(&world, "morgan");
    browser.open("/people/$alex").unfold("Change the role").choose("Role", "Admin");
    world.by_owner().patch("/agents/$alex", json!({"role": "Engineer"})).is(200);
    browser.press("Change it").shows("Someone else changed this meanwhile").shows("Engineer");
    assert_eq!(browser.value("Role"), "admin");
    browser.press("Change it");
    world.shows("/agents/$alex", json!({"role": "admin"}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_refused_value_is_marked_with_its_cause() {
    let world = World::new();
    with_scout(world.person("alex"));
    world.paused("scout", refund(100), "refund");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").unfold("Approve calls like this").fill("Last day", &browser.day(3));
    browser.fill("Up to", "12,50").press("Approve");
    assert!(browser.flaw("Up to").starts_with("Write a number such as 1,250.50 USD"));

    browser
        .open("/people/$alex")
        .unfold("Give a token")
        .fill("Last day", &browser.day(800))
        .press("Make the token");
    assert_eq!(browser.flaw("Last day"), "This day is too far ahead.");
    eventually("the field has the focus", || {
        browser.run("return document.activeElement.name") == "expires_at"
    });
    browser.open("/agents/$scout").unfold("Flag this agent").fill("Reason", "x");
    let paste = |text: Value| {
        browser.driver.run("document.querySelector('#flag-reason').value = arguments[0]", json!([text]))
    };
    for (text, cause) in
        [("x".repeat(501), "This has 501 characters"), ("a\u{202e}b".to_owned(), "character U+202E")]
    {
        paste(text.into()).unwrap();
        assert!(browser.press("Flag and suspend").flaw("Reason").contains(cause), "{cause}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_whose_answer_was_lost_is_still_the_same_form_when_it_comes_back() {
    let world = World::new();
    world.admin("sam");
    let browser = Browser::of(&world, "sam");
    browser.open("/people").unfold("Add a person").fill("Name", "Kim");
    send_unanswered(&browser, "add");
    world.pass_seconds(12 * 3_600);
    browser.press("Add them").sign_in("sam").shows("from an earlier sign-in");
    world.changes_nothing(|| browser.press("Add them")).shows("carried out already");
}
