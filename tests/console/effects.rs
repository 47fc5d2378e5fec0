//! What is stored as live, and has no effect, is shown with its cause.

use serde_json::json;

use super::{browser::Browser, email, refund, with_scout};
use crate::harness::{World, because, with};

#[test]
#[ignore = "needs Chromium"]
fn a_request_that_could_not_be_used_is_marked_and_not_counted() {
    let world = World::new();
    with_scout(&world);
    for agent in ["flagged", "deleted", "stripped"] {
        world.model(agent).delegate(agent, &["tool:*"]).paused(agent, email("Hello"), &format!("of-{agent}"));
    }
    world.paused("scout", email("Hello"), "live").flagged("flagged");
    world.by_owner().delete("/agents/$deleted").is(200);
    let held = world.by_owner().get("/delegations?principal_id=$stripped").items();
    world
        .by_owner()
        .post(&format!("/delegations/{}/revoke", held[0]["id"].as_str().unwrap()), because())
        .is(200);

    let browser = Browser::of(&world, "morgan");
    browser.shows("Approvals 1").shows("1 Awaiting approval").lacks("Deleted asks").open("/approvals");
    for (request, cause, mark) in [
        ("flagged", "Flagged is suspended.", "On hold"),
        ("deleted", "Deleted has been deleted.", "Ended"),
        ("stripped", "The agent no longer has permission to use this tool.", "On hold"),
    ] {
        browser.open("/approvals").shows(&format!("{cause} {mark}"));
        browser.open(&format!("/approvals/$of-{request}")).shows(cause).lacks("Waiting");
        assert_eq!(browser.run("return document.querySelector('[value=approved]')"), json!(null));
    }
    browser.press("Next request").shows("Scout asks");
}

#[test]
#[ignore = "needs Chromium"]
fn a_permission_that_was_passed_on_ends_with_its_giver_and_the_form_says_so_first() {
    let world = World::new();
    with_scout(world.person("alex").model("writer"));
    let held = json!({"principal_id": "$alex", "scopes": ["tool:*"]});
    world.by_owner().post("/delegations", with(because(), held)).is(201).named("held");
    let passed = json!({"principal_id": "$writer", "parent_id": "$held", "scopes": ["tool:send_email"]});
    world.by("alex").post("/delegations", with(because(), passed)).is(201);
    let (browser, loss) = (Browser::of(&world, "morgan"), "permissions that were passed on to them: Writer.");
    browser.open("/agents/$writer").lacks("Ended");
    browser.open("/people/$alex").unfold("Deprovision").shows(loss).fill("Reason", "Gone");
    browser
        .press("Record that they have left")
        .open("/agents/$writer")
        .shows("Alex is no longer active. Ended");
    world.by("writer").call(email("Hello")).fails(403, "delegation_required");
    browser
        .open("/people/$alex")
        .unfold("They are back")
        .shows("that had ended: Writer.")
        .press("Make them active");
    browser.unfold("Revoke").shows(loss).fill("Reason", "Enough").press("Revoke these permissions");
    browser.open("/agents/$writer").shows("The permission that it was passed on from has ended. Ended");
}

#[test]
#[ignore = "needs Chromium"]
fn a_standing_approval_ends_with_its_makers_rank() {
    let world = World::new();
    with_scout(world.owner("robin"));
    world.paused("scout", refund(100), "refund").step_up("robin");
    let remember = json!({"remember": {"expires_at": world.in_seconds(86_400)}});
    world
        .by("robin")
        .post("/approvals/$refund/decision", with(world.decision("refund", "approved"), remember))
        .is(200);
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals?show=standing").shows("Scout may use refund");
    browser.open("/people/$robin").unfold("Change the role").shows("Left without standing approvals: Scout.");
    browser.choose("Role", "Admin").press("Change it").open("/approvals?show=standing");
    browser.shows("Scout could use refund").shows("Robin gave it, and is no longer an owner").shows("Ended");
    world.by("scout").call(refund(50)).fails(403, "approval_required");
    browser
        .open("/people/$robin")
        .unfold("Make them an owner")
        .shows("standing approvals that had ended: Scout.");
}

#[test]
#[ignore = "needs Chromium"]
fn a_leavers_grant_and_a_suspended_operator_are_marked() {
    let world = World::example();
    world.group("team", &["alex", "robin"]).has_left("alex").flagged("pilot");
    let browser = Browser::of(&world, "morgan");
    browser.open("/access").shows("Its agent cannot work. Pilot is suspended.").lacks("can trigger Pilot");
    browser.shows("Team 1 member");
    browser.open("/people/$alex").shows("Grants In ").lacks("Can trigger").shows("Ended");
}

#[test]
#[ignore = "needs Chromium"]
fn a_request_beyond_the_budget_and_one_that_is_erased_are_marked() {
    let world = World::new();
    world.model("scout").policy(json!([{"action": "tool:*", "class": "write", "approval_above": 500}]));
    let budget = json!({"principal_id": "$scout", "scopes": ["tool:*"], "budget": 1_000});
    world.by_owner().post("/delegations", with(because(), budget)).is(201);
    world.paused("scout", refund(900), "large").by("scout").call(refund(400)).is(201);
    world.paused("scout", refund(550), "erased");
    world.by_owner().post("/erasures", with(because(), json!({"sequences": [world.log_size()]}))).is(201);
    let browser = Browser::of(&world, "morgan");
    browser.shows("Nothing needs you").open("/approvals").shows("left of the agent's budget. On hold");
    browser.shows("What was asked has been erased. Ended");
}
