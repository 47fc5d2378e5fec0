//! What users and agents write stays text.

use serde_json::json;

use super::{
    browser::{Browser, PHONE},
    with_scout,
};
use crate::harness::World;

pub(super) const MARKUP: &str =
    r#""></title></option><img class=planted src=x><script class=planted>alert(1)</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn markup_in_names_reasons_and_arguments_is_shown_as_written() {
    let world = World::new();
    with_scout(world.person("alex"));
    for principal in ["/agents/$scout", "/agents/$alex"] {
        world.by_owner().patch(principal, json!({"name": MARKUP})).is(200);
    }
    world.by_owner().post("/spaces", json!({"name": MARKUP})).is(201).named("space");
    world.paused(
        "scout",
        json!({"tool": "send_email", "resource": MARKUP, "arguments": {MARKUP: [MARKUP]}}),
        "call",
    );
    let condition = json!({"argument": "/to", "equals": MARKUP});
    let rule = json!({"name": MARKUP, "action": "tool:post", "class": "read", "when": [condition]});
    world.by_owner().post("/policies/rules", rule).is(201).named("rule");
    let flag =
        world.by_owner().post("/agents/$scout/suspension", json!({"reason": MARKUP})).is(201).receipt_path();

    let browser = Browser::of(&world, "morgan");
    let planted = || browser.run("return document.querySelectorAll('.planted').length");
    browser.resize(PHONE);
    let lists = [
        "",
        "/approvals",
        "/agents",
        "/people",
        "/access",
        "/access/grant",
        "/receipts",
        "/policy",
        "/policy/rules/$rule",
    ];
    for page in lists.into_iter().chain(["/agents/$scout", "/people/$alex", "/access/spaces/$space", &flag]) {
        browser.open(page).shows(MARKUP);
        assert_eq!(planted(), 0, "{page}");
    }
    // As the agent's name, the resource, an argument's name and its value, and the one who is suspended.
    assert_eq!(browser.open("/approvals/$call").text().matches(MARKUP).count(), 5);
    assert_eq!(planted(), 0);
    browser.open("/agents").fill("Name", MARKUP).press("Search");
    assert_eq!((browser.value("Name"), planted()), (MARKUP.to_owned(), json!(0)));
}

#[test]
#[ignore = "needs Chromium"]
fn what_has_no_shape_or_reorders_text_is_shown_as_a_marked_code() {
    let world = World::new();
    with_scout(&world);
    let arguments = json!({
        "file": "report\u{202e}fdp.exe",
        "to\u{200b}": "\u{2066}dana\u{2069}",
        "imitation": "U+202E",
        "count": 1,
        "text": "1",
    });
    world.paused("scout", json!({"tool": "send_email", "arguments": arguments}), "call");
    let browser = Browser::of(&world, "morgan");
    browser
        .open("/approvals/$call")
        .shows("This request holds hidden characters")
        .shows("reportU+202Efdp.exe");
    assert!(!browser.text().contains(['\u{202e}', '\u{200b}', '\u{2066}', '\u{2069}']));
    let all = |selector| {
        browser.run(&format!("return [...document.querySelectorAll('{selector}')].map((it) => it.innerText)"))
    };
    assert_eq!(all("mark"), json!(["U+202E", "U+200B", "U+2066", "U+2069"]));
    assert_eq!(all(".quoted q"), json!(["reportU+202Efdp.exe", "U+202E", "1", "U+2066danaU+2069"]));
}

#[test]
#[ignore = "needs Chromium"]
fn emoji_and_persian_are_ordinary_text() {
    let world = World::new();
    with_scout(&world);
    let (name, thanks) = ("علی\u{200c}رضا", "Thanks ❤\u{fe0f}");
    world.by_owner().patch("/agents/$scout", json!({"name": name})).is(200);
    world.paused("scout", super::email(thanks), "call");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$call").shows(name).shows(thanks).lacks("hidden characters").lacks("U+");
}
