//! Pages that keep themselves up to date.

use serde_json::json;

use super::{browser::Browser, email, refund, with_scout};
use crate::harness::{World, eventually};

const HELD: &str = "Something here has changed";

fn title(browser: &Browser<'_>) -> String {
    browser.run("return document.title").as_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs Chromium"]
fn a_request_appears_on_open_pages_with_the_badge_and_the_title_and_goes_again() {
    let world = World::new();
    with_scout(&world);
    let browser = Browser::of(&world, "morgan");
    for (page, name, if_none) in
        [("", "Overview", "Nothing needs you"), ("/approvals", "Approvals", "No request is waiting")]
    {
        browser.open(page).shows(if_none);
        world.paused("scout", email(name), "call");
        browser.comes_to_show("Scout asks to use send_email").shows("Approvals 1");
        assert_eq!(title(&browser), format!("(1) {name} · govledger"));
        world.decide("morgan", "call", "rejected").is(200);
        browser.comes_to_show(if_none);
        assert_eq!(title(&browser), format!("{name} · govledger"));
    }
    browser.open("/policy");
    world.paused("scout", refund(1), "call");
    browser.comes_to_show("Approvals 1");
}

#[test]
#[ignore = "needs Chromium"]
fn calls_and_flags_appear_on_an_agents_page() {
    let world = World::new();
    world
        .model("scout")
        .delegate("scout", &["tool:*"])
        .policy(json!([{"action": "tool:search", "class": "read"}]));
    let browser = Browser::of(&world, "morgan");
    browser.open("/agents/$scout").shows("It has made no call yet");
    world.by("scout").call(json!({"tool": "search", "resource": "prices"})).is(201);
    browser.comes_to_show("search prices");
    world.flagged("scout");
    browser.comes_to_show("Suspended: it can take no action");
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_moves_under_the_pointer() {
    let world = World::new();
    with_scout(world.admin("sam"));
    world.paused("scout", email("Earlier"), "earlier");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals").point_at("Scout asks to use send_email");
    world.paused("scout", refund(1), "later");
    browser.comes_to_show(HELD).shows("Approvals 2").lacks("asks to use refund");
    browser.point_away().comes_to_show("asks to use refund").lacks(HELD);

    browser.open("/approvals/$earlier").point_at("Approve");
    world.decide("sam", "earlier", "rejected").is(200);
    browser.comes_to_show(HELD).shows("Your decision").point_away().comes_to_show("Rejected by Sam");
}

#[test]
#[ignore = "needs Chromium"]
fn typing_is_kept_while_the_rest_of_the_page_changes() {
    let world = World::new();
    with_scout(&world);
    let browser = Browser::of(&world, "morgan");
    browser.unfold("Stop all agents").fill("Reason", "A leaked ke");
    world.model("writer").paused("scout", email("Meanwhile"), "call");
    browser.comes_to_show("Scout asks to use send_email").shows(HELD).driver.press_keys("y");
    assert_eq!(browser.value("Reason"), "A leaked key");
}

#[test]
#[ignore = "needs Chromium"]
fn a_tab_in_the_background_counts_in_its_title_and_leaves_the_connections_free() {
    let world = World::new();
    with_scout(&world);
    let browser = Browser::of(&world, "morgan");
    let hide = "Object.defineProperty(document, 'hidden', {value: true});
        document.dispatchEvent(new Event('visibilitychange'));
        const plain = fetch; window.asked = [];
        window.fetch = (url, options) => (asked.push(options), plain(url, options))";
    browser.run(hide);
    world.paused("scout", email("Unseen"), "call");
    eventually("the title counts it", || title(&browser).starts_with("(1) "));
    assert_eq!(browser.run("return asked.length > 0 && asked.every((it) => !it.headers['Govledger-After'] && it.cache === 'no-store')"), true);
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_that_can_no_longer_follow_says_so() {
    let world = World::new();
    world.admin("sam");
    let browser = Browser::of(&world, "sam");
    let block = |urls| browser.driver.devtools("Network.setBlockedURLs", json!({"urls": urls}));
    browser.driver.devtools("Network.enable", json!({}));
    block(json!(["*"]));
    world.model("scout");
    browser.comes_to_show("The server does not answer");
    world.model("writer");
    block(json!([]));
    browser.comes_to_show("2 AI agents").lacks("does not answer");
    world.has_left("sam");
    browser.comes_to_show("You are signed out");
}

#[test]
#[ignore = "needs Chromium"]
fn without_the_script_a_request_is_decided_and_days_are_in_utc() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", email("Plain"), "call");
    let browser = Browser::new(&world);
    browser.driver.devtools("Network.enable", json!({}));
    browser.driver.devtools("Network.setBlockedURLs", json!({"urls": ["*console.js*"]}));
    browser.open("").sign_in("morgan").press("Scout asks").shows(" UTC");
    browser.unfold("Approve calls like this").fill("Last day (UTC)", &browser.day(0));
    browser.press("Approve").shows("Approved by Morgan");
    let midnight = world.in_seconds(86_400).to_string()[..10].to_owned() + "T00:00:00.000000Z";
    world.by_owner().get("/standing-approvals").lists(json!([{"expires_at": midnight}]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_that_came_back_stays_while_the_count_goes_on_until_someone_else_signs_in() {
    let world = World::new();
    with_scout(world.admin("sam"));
    world.paused("scout", refund(1), "refund");
    world.pass_seconds(600);
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").press("Approve");
    world.paused("scout", refund(2), "other");
    browser.comes_to_show("Approvals 2").shows("Confirm that it is you").lacks("out of date");

    let sign_in = "await fetch('/console/sign-in', {method: 'POST', body: new URLSearchParams({secret: arguments[0]})})";
    browser.driver.run(sign_in, json!([world.token("sam")])).unwrap();
    world.paused("scout", refund(3), "third");
    eventually("the page notices", || {
        world.model("another");
        browser.text().contains("Someone else has signed in here")
    });
}
