//! Stopping agents, and answering for them.

use serde_json::json;

use super::{browser::Browser, email, refund, with_scout};
use crate::harness::{World, because, with};

#[test]
#[ignore = "needs Chromium"]
fn an_admin_flags_and_only_the_owner_is_offered_to_lift() {
    let world = World::new();
    with_scout(world.admin("sam").model("writer"));
    let browser = Browser::of(&world, "sam");
    browser.press("Agents").fill("Name", "sco").press("Search").lacks("Writer").press("Scout");
    browser.unfold("Flag this agent").fill("Reason", "It repeats its emails").press("Flag and suspend");
    browser.shows("Sam flagged Scout").shows("Suspended: it can take no action");
    world.by("scout").call(email("Again")).fails(423, "agent_suspended");
    browser.open("/agents?show=suspended").shows("Sam flagged it just now: It repeats its emails");

    browser.press("Scout").shows("Only an owner can lift a flag").lacks("Lift the flag");

    browser.switch_to("morgan").press("Scout is suspended");
    browser.unfold("Lift the flag").fill("Reason", "The prompt is fixed").press("Lift it");
    browser.shows("Morgan lifted the flag on Scout").shows("Not suspended");
    world.shows("/agents/$scout/suspension", json!({"suspended": false}));
}

#[test]
#[ignore = "needs Chromium"]
fn an_agent_is_handed_over_accepted_and_reassigned() {
    let world = World::new();
    world.person("alex").person("robin").model("scout");
    let browser = Browser::of(&world, "morgan");
    browser.open("/agents/$scout").unfold("Hand over").choose("To", "Alex");
    browser.fill("Reason", "Alex runs support now").press("Ask them to take over");
    world.shows("/agents/$scout", json!({"owner_id": "$morgan"}));

    browser.switch_to("alex").press("Morgan hands Scout over to you").shows("Alex runs support now");
    browser
        .press("Accept")
        .shows("Alex accepted the handover of Scout")
        .shows("Alex Now Accepted a handover");
    world.shows("/agents/$scout", json!({"owner_id": "$alex"}));

    browser
        .switch_to("morgan")
        .open("/agents/$scout")
        .unfold("Reassign without asking")
        .choose("To", "Robin");
    browser.fill("Reason", "Alex is on leave").press("Reassign").shows("Robin Now Was assigned");
    let holders = json!([{"owner_id": "$morgan"}, {"owner_id": "$alex"}, {"owner_id": "$robin"}]);
    world.by_owner().get("/agents/$scout/ownership/history").lists(holders);
}

#[test]
#[ignore = "needs Chromium"]
fn an_agents_page_shows_its_budget_and_who_pays() {
    let world = World::new();
    world.model("scout").policy(json!([{"action": "tool:refund", "class": "write", "mode": "allow"}]));
    let delegation = json!({"principal_id": "$scout", "scopes": ["tool:refund"], "budget": 50_000});
    world.by_owner().post("/delegations", with(because(), delegation)).is(201);
    world.by("scout").call(refund(12_550)).is(201);
    world.by("scout").post("/agents/me/heartbeat", json!({"reported_billing_mode": "personal"})).is(200);
    let browser = Browser::of(&world, "morgan");
    browser.open("/agents/$scout").shows("125.50 USD of 500.00 USD used");
    browser.shows("As configured The company As it reports A personal subscription Differs");
    browser.unfold("Switch to my subscription").fill("Reason", "A trial").press("Switch");
    browser.shows("The personal subscription of Morgan").shows("Matches");
    browser.unfold("Revoke").fill("Reason", "Done").press("Revoke these permissions").shows("Revoked");
    world.by("scout").call(refund(1)).fails(403, "delegation_required");
}

#[test]
#[ignore = "needs Chromium"]
fn the_emergency_stop_suspends_every_model() {
    let world = World::new();
    world.admin("sam").model("scout").model("writer");
    let browser = Browser::of(&world, "sam");
    browser.unfold("Stop all agents").fill("Reason", "A leaked key").press("Stop 2 agents now");
    browser.shows(" stopped all AI agents").shows("2 Suspended").shows("Writer is suspended");
    world.by_owner().get("/agents?suspended=true").lists(json!([{"id": "$scout"}, {"id": "$writer"}]));
}

#[test]
#[ignore = "needs Chromium"]
fn an_owner_ends_a_stop_and_sees_every_reason_for_the_flag_that_stays() {
    let world = World::new();
    world.admin("sam").model("scout").model("pilot");
    world.by("sam").post("/suspensions", json!({"reason": "An incident"})).is(201);
    world.by("sam").post("/agents/$scout/suspension", json!({"reason": "It leaked the payroll"})).is(200);
    world.pass_seconds(80 * 86_400);
    let browser = Browser::of(&world, "morgan");
    browser.shows("All AI agents were stopped").shows("Token expires soon").unfold("End the stop");
    browser
        .fill("Reason", "It is over")
        .press("Let them work again")
        .lacks("were stopped")
        .lacks("Pilot is suspended");
    browser.press("Scout is suspended").shows("An incident").shows("It leaked the payroll");
}

#[test]
#[ignore = "needs Chromium"]
fn an_agents_page_leads_with_its_calls_and_what_became_of_them() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:send_email", "class": "write"},
        {"action": "tool:refund", "class": "write", "mode": "allow"},
    ]));
    world.by("scout").call(refund(12_550)).is(201);
    world.paused("scout", email("Buy now"), "spam").decide("morgan", "spam", "rejected").is(200);
    world.by("scout").call(json!({"tool": "wipe", "resources": ["/srv/a", "/srv/b"]})).is(403);
    let browser = Browser::of(&world, "morgan");
    assert_eq!(
        browser.open("/agents/$scout").run("return document.querySelector('main h2').innerText"),
        "What it did"
    );
    browser.shows("wipe /srv/a and 1 more · just now No rule of the policy permits this call. Refused");
    browser.shows("send_email dana@example.com · just now Was paused Rejected");
    browser.shows("refund for 125.50 USD order/1042 · just now Allowed");
    browser.press("send_email").shows("Rejected by Morgan");
}
