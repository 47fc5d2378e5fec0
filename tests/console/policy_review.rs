//! Finding out what the policy does: which rule decides, trying a call, previews, and observed agents.

use serde_json::json;

use super::{
    browser::{Browser, PHONE},
    policy::marked,
    refund,
};
use crate::harness::{World, because, race};

#[test]
#[ignore = "needs Chromium"]
fn of_two_rules_for_one_tool_the_page_says_which_decides() {
    let world = World::new();
    world
        .model("scout")
        .delegate("scout", &["tool:*"])
        .policy(json!([{"name": "ask", "action": "tool:refund", "class": "write"}]));
    let browser = Browser::of(&world, "morgan");
    browser
        .open("/policy/rule")
        .fill("Name", "free")
        .fill("Tool", "refund")
        .choose("What it does", "Changes data");
    browser.choose("When an agent calls it", "It goes ahead");
    let dead = r#"Does nothing The rule "free" has no effect: the rule "ask" is stricter"#;
    world.changes_nothing(|| browser.press("Preview")).shows(dead);
    browser
        .press("Save the rule")
        .shows(dead)
        .shows("Needs approval Decides It decides in place of a rule that does nothing");
    world.by("scout").call(refund(1)).fails(403, "approval_required");
    browser.press("See the rule that decides").shows("Decides");
    assert_eq!(browser.value("Name"), "ask");

    let above = |name: &str, amount: u64| json!({"name": name, "action": "tool:refund", "class": "write", "approval_above": amount});
    world.policy(json!([above("low", 5_000), above("high", 9_000)]));
    browser.open("/policy").shows(r#"The rule "high" has no effect: the rule "low" matches the same calls, and asks from a lower amount"#);
    browser.lacks(r#""low" has no effect"#);
    world.by("scout").call(refund(7_000)).fails(403, "approval_required");
}

#[test]
#[ignore = "needs Chromium"]
fn trying_a_call_says_what_would_happen_and_records_nothing() {
    let world = World::new();
    world
        .person("alex")
        .model("idle")
        .principal("scout", json!({"adapter_type": "http", "owner_id": "$alex"}));
    world.delegate("scout", &["tool:*"]).policy(json!([{
        "name": "refunds", "action": "tool:refund", "class": "write", "amount_from": "/cents", "approval_above": 5_000,
        "limits": [{"amount": 10_000, "per": "month"}],
    }]));
    world.by("scout").call(refund(2_000)).is(201);
    let browser = Browser::of(&world, "morgan");
    world.changes_nothing(|| {
        browser
            .resize(PHONE)
            .press("Policy")
            .press("Try a call")
            .choose("Agent", "Scout")
            .fill("Tool", "refund");
        browser
            .fill("Amount", "10")
            .press("Try it")
            .shows("It would go ahead")
            .shows("20.00 USD of 100.00 USD per month used");
        browser.fill("Arguments", r#"{"cents": 6000}"#).press("Try it").shows("It would wait for a person");
        browser.shows("because 60.00 USD is above 50.00 USD").shows("Must approve: an owner or admin");
        browser
            .fill("Amount", "90")
            .press("Try it")
            .shows("It would be refused")
            .shows("100.00 USD per month, and 20.00 USD is used");
        browser.choose("Agent", "Idle").press("Try it").shows("It would be refused. This needs a permission");
        browser.fill("Arguments", "cents: 1").press("Try it").shows("This is not JSON");
        assert_eq!(marked(&browser), json!(["arguments"]));
        browser.fill("Tool", "send email").press("Try it").shows("with no space");
        assert_eq!(marked(&browser), json!(["tool"]));
    });

    // A member tries the calls of their own agents, and is offered no form that would be refused.
    browser.switch_to("alex").open("/policy/try").lacks("Idle").fill("Tool", "wipe").press("Try it");
    browser.shows("No policy rule permits wipe").open("/policy").lacks("Add a rule").press("refunds");
    browser.shows("Scout: 20.00 USD of").shows("Only an owner can change the policy").lacks("Save the rule");
    browser.open("/agents/new").shows("Only an owner").lacks("Add the agent");
    browser.open("/agents/$scout/setup").shows("Connect it").lacks("Give a").lacks("Renew").lacks("Revoke");
}

#[test]
#[ignore = "needs Chromium"]
fn before_a_change_the_page_says_which_of_last_weeks_calls_it_would_have_changed() {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]);
    let rule = json!({"name": "refunds", "action": "tool:refund", "class": "write", "mode": "allow"});
    world.by_owner().post("/policies/rules", rule).is(201).named("rule");
    world.by("scout").call(refund(9_900)).is(201);
    world.pass_seconds(8 * 86_400);
    for amount in [1_000, 6_000, 7_000] {
        world.by("scout").call(refund(amount)).is(201);
    }
    world.by("scout").call(json!({"tool": "fax"})).is(403);
    world.by_owner().post("/policies/rules", json!({"action": "tool:fax", "class": "read"})).is(201);

    let browser = Browser::of(&world, "morgan");
    world.changes_nothing(|| {
        browser.resize(PHONE).open("/policy/rules/$rule").press("Preview").shows("saving changes nothing");
        browser.shows("Of 4 calls, none would").fill("Ask above", "50").press("Preview");
        browser.shows("Of 4 calls, 2 would have ended otherwise").shows("2 calls of refund by Scout");
        browser
            .shows("Allowed → paused for an owner or admin")
            .shows("order/1042 · 60.00 USD")
            .lacks("99.00 USD");
        browser.shows("already give 1 call another end").lacks("only a part").lacks("Not done");
        browser.fill("Only on", "~/a").press("Preview").shows("The server knows no home folder");
        assert_eq!(marked(&browser), json!(["resource"]));
        browser
            .press("Remove this rule")
            .shows("Of 4 calls, 3 would")
            .shows("Allowed → refused for lack of a rule");
    });
    browser.press("Remove it").shows(r#"removed "refunds""#);
}

#[test]
#[ignore = "needs Chromium"]
fn a_preview_says_so_when_it_covers_only_a_part() {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]);
    world.by("scout").call(json!({"tool": "read_file"})).is(201);
    race(4, |racer| {
        for number in racer * 50..(racer + 1) * 50 {
            world
                .by_owner()
                .post("/agents", json!({"name": format!("Bot {number}"), "adapter_type": "http"}))
                .is(201);
        }
    });
    while world.log_size() < 20_100 {
        world.by_owner().post("/suspensions", because()).is(201);
        world.by_owner().post("/suspensions/lift", because()).is(200);
    }
    let browser = Browser::of(&world, "morgan");
    browser.open("/policy").press("read_*").press("Remove this rule");
    browser.shows("This covers only a part of the log: the calls since").shows("There is no call to judge");
}

#[test]
#[ignore = "needs Chromium"]
fn an_observed_agents_needs_are_listed_by_tool_until_each_has_a_rule() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).model("pilot").delegate("pilot", &["tool:*"]);
    let browser = Browser::of(&world, "morgan");
    for name in ["Pilot", "Scout"] {
        browser.open("/policy").unfold("Observe an agent").choose("Agent", name).press("Observe it");
        browser.shows(&format!("began to observe {name}"));
    }
    browser.lacks("Observe an agent");
    let call =
        |agent, tool: &str, resource: &str| world.by(agent).call(json!({"tool": tool, "resource": resource}));
    for (tool, resource) in
        [("get_page", "wiki/a"), ("get_page", "wiki/b"), ("refund", "order/1"), ("read_file", "a")]
    {
        call("scout", tool, resource).is(201);
    }
    call("pilot", "fax", "b").is(201);

    browser
        .resize(PHONE)
        .open("/policy/observed/$scout")
        .shows("get_page 2 calls")
        .shows("for example on wiki/a, wiki/b");
    browser.shows("refund 1 call").lacks("read_file").lacks("fax").press("Write a rule for get_page");
    let filled = ["Tool", "What it does", "When an agent calls it", "Only for", "Only on"]
        .map(|label| browser.value(label));
    assert_eq!(filled, ["get_page", "read", "allow", &world.id("scout"), "wiki/*"]);
    browser.press("Save the rule").shows("What Scout needs").shows("refund 1 call").lacks("get_page 2 calls");

    browser
        .unfold("Stop observing")
        .press("Enforce the policy")
        .shows("stopped observing Scout")
        .shows("It is not observed");
    call("scout", "get_page", "wiki/c").is(201);
    call("scout", "refund", "order/2").fails(403, "no_mutation_policy");
    browser.press("Observe it").open("/policy").press("What it needs").shows("Tools without a rule");
    call("scout", "refund", "order/2").is(201);
}

#[test]
#[ignore = "needs Chromium"]
fn a_preview_lays_to_an_edit_just_what_differs_from_the_policy_in_force() {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]);
    let add = |name: &str, rule| _ = world.by_owner().post("/policies/rules", rule).is(201).named(name);
    add("all", json!({"action": "tool:*", "class": "read"}));
    for tool in ["search", "search", "search", "wire"] {
        world.by("scout").call(json!({"tool": tool})).is(201);
    }
    add("limit", json!({"action": "tool:search", "class": "read", "limits": [{"calls": 1, "per": "month"}]}));
    add("ban", json!({"action": "tool:wire", "class": "read", "mode": "deny"}));
    let browser = Browser::of(&world, "morgan");
    browser.open("/policy/rules/$all").press("Preview").shows("Of 4 calls, none would");
    browser.open("/policy/rules/$ban").press("Remove this rule").shows("Of 4 calls, 1 would");
    browser.shows("Denied → allowed").shows("Looser");

    world.by_owner().patch("/settings", json!({"currency": "JPY"})).is(200);
    browser
        .open("/policy/rules/$all")
        .press("Preview")
        .shows("only a part")
        .shows("There is no call to judge");
}
