//! Deciding requests.

use serde_json::json;

use super::{
    browser::{Browser, ENTER, PHONE},
    email, refund, with_scout,
};
use crate::harness::{World, with};

#[test]
#[ignore = "needs Chromium"]
fn an_admin_on_a_phone_approves_one_paused_call_and_rejects_another() {
    let world = World::new();
    with_scout(world.admin("sam"));
    world.paused("scout", email("Your refund"), "wanted").paused("scout", email("Buy now"), "unwanted");
    let browser = Browser::of(&world, "sam");
    browser.resize(PHONE).open("/approvals/$wanted");
    browser.shows("dana@example.com").shows("subject Your refund");
    browser
        .fill("Reason (optional)", "She asked for it")
        .press("Approve")
        .shows("Sam approved Scout's send_email");
    let decided = json!({"status": "approved", "decided_by": "$sam", "reason": "She asked for it"});
    world.shows("/approvals/$wanted", decided).by("scout").call(email("Your refund")).is(201);

    browser.press("Next request").shows("Buy now");
    // Enter in the field must not choose for the person.
    browser.fill("Reason (optional)", &format!("Spam{ENTER}")).press("Reject").shows("Rejected by Sam");
    world.by("scout").call(email("Buy now")).fails(403, "approval_rejected");
    browser.open("/approvals").shows("No request is waiting");
}

#[test]
#[ignore = "needs Chromium"]
fn a_decision_holds_only_for_what_its_page_showed() {
    let world = World::new();
    with_scout(world.admin("sam"));
    world.paused("scout", email("Harmless"), "shown").paused("scout", email("Harmful"), "other");
    let browser = Browser::of(&world, "morgan");
    let misdirect = "document.querySelector('main form').action = '/console/approvals/$other'";
    browser.open("/approvals/$shown").run(&world.expand(misdirect));
    browser.press("Approve").shows("not the one that the page showed");
    world.shows("/approvals/$other", json!({"status": "pending"}));

    browser.open("/approvals/$shown").fill("Reason (optional)", "Fine");
    world.decide("sam", "shown", "rejected").is(200);
    browser.press("Approve").shows("It is decided already").shows("Rejected by Sam");
}

#[test]
#[ignore = "needs Chromium"]
fn a_payment_asks_for_a_code_and_can_become_a_standing_approval() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", refund(125_000), "refund");
    world.pass_seconds(600);
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").shows("1,250.00 USD").unfold("Approve calls like this for a while");
    browser.shows("Scout may then use refund on order/1042 any number of times").fill("Up to", "2,000.00");
    world.changes_nothing(|| browser.press("Approve"));
    assert!(browser.flaw("Last day").starts_with("Give a last day, or empty this part"));
    browser.fill("Last day", &browser.day(3)).press("Approve");
    browser.shows("Confirm that it is you").enter_code("morgan").enter().shows("Approved by Morgan");
    world.by("scout").call(refund(200_000)).is(201);

    browser
        .open("/approvals")
        .press("Standing")
        .shows("Scout may use refund on order/1042 up to 2,000.00 USD a call");
    browser.unfold("Revoke").fill("Reason", "Enough").press("Revoke this approval");
    world.by("scout").call(refund(200_000)).fails(403, "approval_required");
}

#[test]
#[ignore = "needs Chromium"]
fn a_request_shows_all_that_the_call_said_and_the_rule_that_paused_it() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]);
    world.policy(json!([{"name": "shell", "action": "tool:Bash", "class": "write"}]));
    let call = json!({
        "tool": "Bash", "resources": ["/srv/a", "/srv/b"], "commands": ["make", "git push"],
        "mentions": ["/srv/link"], "opaque": true, "note": "Only <b>tidies</b> up\u{202e}",
    });
    world.paused("scout", call, "call");
    let browser = Browser::of(&world, "morgan");
    browser.resize(PHONE).open("/approvals").shows("/srv/a and 3 more").press("Scout asks to use Bash");
    browser.shows(
        "On each of these /srv/a /srv/b Running these commands make git push It may also reach /srv/link",
    );
    browser.shows("could not read this call whole").shows("This request holds hidden characters");
    browser.shows("own words, which nothing has checked Only <b>tidies</b> upU+202E");
    browser.shows("Paused by shell Bash Changes data").shows("Who must approve an owner or admin");
}

#[test]
#[ignore = "needs Chromium"]
fn a_request_that_has_ended_says_why() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", email("Outdated"), "outdated").paused("scout", email("Unwanted"), "unwanted");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$unwanted").fill("Reason (optional)", "Fine");
    world.by("scout").post("/approvals/$unwanted/withdraw", json!({})).is(200);
    browser.press("Approve").shows("The request was withdrawn").shows("taken back before it was used");

    browser.open("/approvals/$outdated").fill("Reason (optional)", "Fine");
    let limited = json!({"action": "tool:search", "class": "read", "limits": [{"calls": 0, "per": "day"}]});
    world.policy(json!([limited])).by("scout").call(json!({"tool": "search"})).fails(403, "limit_exceeded");
    browser.press("Approve").shows("because its rules have changed").shows("the agent must ask again");
    browser.shows("1 rule that you cannot see");
    browser.open("/receipts").shows("Scout withdrew its ").shows("it would pass a limit");
}

#[test]
#[ignore = "needs Chromium"]
fn a_standing_approval_needs_no_amount_binds_the_arguments_and_ends_only_with_its_rule() {
    let world = World::new();
    with_scout(&world);
    let call = |subject| with(email(subject), json!({"resource": null}));
    world.paused("scout", call("Report"), "report");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$report").unfold("Approve calls like this for a while");
    browser.shows("with these same arguments.").lacks("Up to");
    browser.fill("Last day", &browser.day(3)).press("Approve");

    world.by_owner().post("/policies/rules", json!({"action": "tool:wipe", "class": "delete"})).is(201);
    for _ in 0..2 {
        world.by("scout").call(call("Report")).is(201);
    }
    world.by("scout").call(call("Other")).fails(403, "approval_required");
    browser
        .open("/approvals?show=standing")
        .shows("Scout may use send_email")
        .shows("with the same arguments");

    world.policy(json!([]));
    browser.open("/approvals?show=standing").shows("There are none").press("Show those that have expired");
    browser.shows("Scout could use send_email").shows("ended because its rules changed");
}

#[test]
#[ignore = "needs Chromium"]
fn a_payment_is_rejected_without_a_code_even_after_the_form_has_asked_for_one() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", refund(100), "refund");
    world.pass_seconds(600);
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").press("Approve").shows("Confirm that it is you");
    browser.fill("Code from your authenticator app", "12").press("Reject").shows("Rejected by Morgan");
}

#[test]
#[ignore = "needs Chromium"]
fn an_admin_is_led_past_a_request_that_only_an_owner_can_decide() {
    let world = World::new();
    world.admin("sam").model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:send_email", "class": "write"},
        {"action": "tool:refund", "class": "write", "required_authority": "owner"},
    ]));
    world.paused("scout", email("First"), "first").paused("scout", refund(100), "refund");
    world.paused("scout", email("Last"), "last");
    let browser = Browser::of(&world, "sam");
    browser.shows("Approvals 2").shows("Waiting for other people: 1 request").lacks("asks to use refund");
    browser.open("/approvals").shows("For an owner to decide").press("asks to use refund");
    browser
        .shows("Who may decide Morgan")
        .lacks("Reject")
        .press("Next request")
        .shows("Last")
        .press("Approve");
    browser.press("Next request").shows("First").press("Approve").lacks("Next request");
}

#[test]
#[ignore = "needs Chromium"]
fn a_later_page_that_has_emptied_gives_way_to_the_first() {
    let world = World::new();
    with_scout(&world);
    for number in 0..26 {
        world.paused("scout", email(&format!("Number {number}")), &format!("call-{number}"));
    }
    let browser = Browser::of(&world, "morgan");
    let second_page = browser.open("/approvals").press("Next page").run("return location.href");
    browser.press("Scout asks").shows("Number 0").press("Reject");
    browser.visit(second_page.as_str().unwrap()).shows("Approvals 25").lacks("No request is waiting");
    assert_eq!(browser.run("return document.querySelectorAll('.rows > li').length"), 25);
}

#[test]
#[ignore = "needs Chromium"]
fn on_a_phone_approving_stopping_and_flagging_are_within_reach() {
    let world = World::new();
    with_scout(&world);
    for number in 0..5 {
        world.paused("scout", email(&"Long words. ".repeat(200 + number)), "call");
    }
    let browser = Browser::of(&world, "morgan");
    for (page, control) in
        [("", "Stop all agents"), ("/approvals/$call", "Approve"), ("/agents/$scout", "Flag this agent")]
    {
        assert!(browser.resize(PHONE).open(page).has_in_reach(control), "{control}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_standing_approval_can_leave_the_arguments_free() {
    let world = World::new();
    with_scout(&world);
    world.paused("scout", email("Monday"), "call");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$call").unfold("Approve calls like this").tick("Also with any other arguments");
    browser
        .fill("Last day", &browser.day(3))
        .press("Approve")
        .press("A standing approval")
        .shows("with any arguments");
    world.by("scout").call(email("Tuesday")).is(201);
    world.by("scout").call(with(email("Tuesday"), json!({"resource": "kim@example.com"}))).is(403);
}

#[test]
#[ignore = "needs Chromium"]
fn an_approval_is_taken_back_before_it_is_used() {
    let world = World::without_step_up();
    with_scout(&world);
    world.paused("scout", refund(100), "refund");
    let browser = Browser::of(&world, "morgan");
    browser.open("/approvals/$refund").press("Approve").open("/approvals/$refund").unfold("Take it back");
    browser.press("Withdraw the approval").shows("taken back before it was used").lacks("Take it back");
    world.by("scout").call(refund(100)).fails(403, "approval_required");
}
