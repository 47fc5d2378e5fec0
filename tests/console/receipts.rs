//! Finding, verifying and proving receipts.

use std::fs;

use serde_json::json;

use super::browser::Browser;
use crate::harness::{Binary, World, because, eventually};

#[test]
#[ignore = "needs Chromium"]
fn a_receipt_verifies_and_gives_its_proof_and_once_damaged_fails() {
    let world = World::new();
    world.admin("sam").model("scout").flagged("scout");
    let sequence = world.by("sam").post("/agents/$scout/suspension/lift", because()).is(403).sequence();
    world.model("writer");
    let browser = Browser::of(&world, "morgan");
    browser.press("Receipts").shows("Morgan flagged Scout").choose("Who", "Sam").choose("Outcome", "Refused");
    browser.press("Filter").lacks("Morgan flagged Scout").press("Sam tried to lift the flag on Scout");
    browser.press("Verify").shows("Verified.").shows("Passed: its content matches its fingerprint");
    browser.shows("Passed: it follows the entry before it").shows("Passed: the whole log is unbroken");
    browser.press("Quick check").shows("Passed: the signed checkpoint covers it");

    browser.unfold("Download the proof");
    let proof = || {
        let mut files = fs::read_dir(browser.driver.downloads()).ok()?.map(|file| file.unwrap().path());
        files.find(|path| path.extension().is_some_and(|it| it == "tlog-proof"))
    };
    eventually("the proof is saved", || proof().is_some());
    let file = proof().unwrap().display().to_string();
    Binary::new().run(&["receipt", "verify", "--proof", &file, "--key", &world.verifier_key]).exits(0);

    world.database.drop_guards();
    let events = world.by_root().get("/log/events").text;
    let forged =
        events.lines().nth(sequence as usize - 1).unwrap().replace(&world.id("sam"), &world.id("morgan"));
    let forged = world.database.literal(forged.as_bytes());
    world.sql(&format!("UPDATE events SET body = {forged} WHERE seq = {sequence}"));
    browser.press("Verify").shows("Not verified.").shows("Failed: its content matches its fingerprint");
    browser
        .shows("Failed: the whole log is unbroken")
        .shows(&format!("The first bad one is number {sequence}"));
    browser.press("Quick check").shows("Failed: the signed checkpoint covers it");
}

#[test]
#[ignore = "needs Chromium"]
fn an_altered_text_fails_the_quick_check_and_an_unreadable_event_fails_only_its_row() {
    let world = World::new();
    world.model("scout").model("writer");
    let flag =
        |agent: &str| world.by_owner().post(&format!("/agents/${agent}/suspension"), because()).is(201);
    let (altered, unreadable) = (flag("scout"), flag("writer").sequence());
    world.person("alex");
    let browser = Browser::of(&world, "morgan");
    browser.open(&altered.receipt_path()).press("Quick check").shows("Verified.");

    world.database.drop_guards();
    let (text, body) =
        ("(SELECT text FROM events WHERE seq = 2 LIMIT 1)", world.database.literal(b"rubbish"));
    world.sql(&format!("UPDATE events SET text = {text} WHERE seq = {}", altered.sequence()));
    browser
        .press("Quick check")
        .shows("Not verified.")
        .shows("Failed: its text is the one that was recorded");
    let quick = world.by_owner().get(&format!("{}/verify?quick=true", altered.receipt_path()));
    quick.is(200).has(json!({"verified": false, "evidence": {"text_matches": false}}));

    world.sql(&format!("UPDATE events SET body = {body} WHERE seq = {unreadable}"));
    browser.open("/receipts").shows(&format!("Entry {unreadable} cannot be read")).shows("Morgan added Alex");
}

#[test]
#[ignore = "needs Chromium"]
fn receipts_are_found_by_someone_who_has_left_and_by_the_readers_own_day() {
    let world = World::new();
    world.admin("sam").model("scout");
    // An hour after midnight in UTC, it is still yesterday in New York.
    world.pass_seconds(86_400 - world.now().seconds() % 86_400 + 3_600);
    world.by("sam").post("/agents/$scout/suspension", because()).is(201);
    world.has_left("sam");
    let browser = Browser::of(&world, "morgan");
    browser.driver.devtools("Emulation.setTimezoneOverride", json!({"timezoneId": "America/New_York"}));
    browser.open("/receipts").lacks("(UTC)").choose("Who", "Sam").press("Filter").shows("Sam flagged Scout");
    browser.fill("From", &browser.day(0)).press("Filter").shows("No receipt matches");
    browser.driver.devtools("Emulation.setTimezoneOverride", json!({"timezoneId": "Europe/Berlin"}));
    browser.press("Filter").shows("Sam flagged Scout");
}
