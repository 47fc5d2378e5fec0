//! Finding, verifying and proving receipts.

use std::fs;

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
