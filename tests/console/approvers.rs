//! Requests whose rules name who decides them.

use serde_json::{Value, json};

use super::{browser::Browser, email, refund};
use crate::harness::World;

const REMEMBER: &str = "Approve calls like this";

/// Scout's refunds need two of Alex, Kim and Morgan. Sam is an admin.
fn world() -> World {
    let world = World::new();
    world.person("alex").person("kim").admin("sam").group("finance", &["alex", "kim", "morgan"]);
    world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:send_email", "class": "write"},
        {"name": "refunds", "action": "tool:refund", "class": "write", "approvers": {"group_id": "$finance", "count": 2}},
    ]));
    world.paused("scout", refund(100), "refund");
    world
}

fn buttons(browser: &Browser<'_>) -> Value {
    browser.run("return [...document.querySelectorAll('button.large')].filter((it) => it.checkVisibility()).map((it) => it.innerText)")
}

#[test]
#[ignore = "needs Chromium"]
fn plain_members_find_their_requests_and_decide_them_together() {
    let world = world();
    world.paused("scout", email("Not theirs"), "email").paused("scout", refund(200), "other");
    let browser = Browser::of(&world, "alex");
    browser
        .lacks("send_email")
        .press("Scout asks to use refund for 1.00 USD")
        .shows("Scout asks to use refund");
    browser.shows("Who must approve 2 members of Finance").shows("Paused by refunds");
    browser
        .fill("Reason (optional)", "It matches the order")
        .press("Approve")
        .shows("Alex approved Scout's refund");
    browser.shows("You have approved. It waits until more people have").shows("Who has approved Alex");
    assert_eq!(buttons(&browser), json!([]));
    assert_eq!(buttons(browser.unfold("Change your mind")), json!(["Reject"]));
    browser.open("/approvals").shows("You approved");
    world.by("scout").call(refund(100)).fails(403, "approval_required");

    browser
        .switch_to("kim")
        .open("/approvals/$refund")
        .shows("Alex: It matches the order")
        .press("Approve")
        .shows("Approved by Alex and Kim");
    world.by("scout").call(refund(100)).is(201);
    browser.press("Next request").shows("2.00 USD").press("Reject").shows("Rejected by Kim");
    browser.open("/approvals?show=all").shows("Scout asked to use refund").lacks("send_email");
}

#[test]
#[ignore = "needs Chromium"]
fn an_admin_who_is_not_named_can_only_reject() {
    let world = world();
    let browser = Browser::of(&world, "sam");
    browser.open("/approvals/$refund").shows("you are not among them. You can reject it.");
    assert_eq!(buttons(&browser), json!(["Reject"]));
    browser.press("Reject").shows("Rejected by Sam");
}

#[test]
#[ignore = "needs Chromium"]
fn remembering_is_offered_only_where_it_would_cover_the_call() {
    let world = world();
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").lacks(REMEMBER);
    assert_eq!(buttons(&browser), json!(["Approve", "Reject"]));

    world.group("legal", &["kim"]).policy(json!([
        {"action": "tool:refund", "class": "write", "approvers": {"group_id": "$finance"}},
        {"action": "tool:refund", "class": "write", "approval_above": 500, "approvers": {"group_id": "$legal"}},
        {"action": "tool:send_email", "class": "read", "limits": [{"calls": 0, "per": "day", "beyond": "approval"}]},
    ]));
    world.paused("scout", refund(100), "small").paused("scout", refund(900), "large");
    world.paused("scout", email("One too many"), "limited");
    browser.open("/approvals/$small").shows(REMEMBER);
    browser
        .open("/approvals/$large")
        .shows("a member of Finance, and also a member of Legal")
        .lacks(REMEMBER);
    browser.open("/approvals/$limited").shows("approval beyond 0 calls per day").lacks(REMEMBER);
}

#[test]
#[ignore = "needs Chromium"]
fn an_approver_who_does_not_see_the_agent_learns_of_its_flag_and_cannot_approve() {
    let world = world();
    let browser = Browser::of(&world, "alex");
    browser.open("/approvals/$refund").fill("Reason (optional)", "Fine");
    world.flagged("scout");
    browser.comes_to_show("Scout is suspended");
    world.changes_nothing(|| browser.press("Approve")).shows("can only be rejected");
    browser.open("").shows("On hold, or ended: 1 request");
}
