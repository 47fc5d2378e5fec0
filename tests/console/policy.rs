//! Reading and changing the policy.

use serde_json::{Value, json};

use super::{
    browser::{BACKSPACE, Browser, PHONE},
    refund,
};
use crate::harness::{World, with};

/// The names of the fields that are marked as flawed.
pub(super) fn marked(browser: &Browser<'_>) -> Value {
    browser.run("return [...document.querySelectorAll('[aria-invalid]')].map((it) => it.name)")
}

#[test]
#[ignore = "needs Chromium"]
fn an_owner_adds_edits_and_removes_a_rule() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]);
    let browser = Browser::of(&world, "morgan");
    browser.press("Policy").shows("read_* Reads data Allowed").press("Add a rule").fill("Tool", "refund");
    browser.choose("What it does", "Changes data").choose("When an agent calls it", "It goes ahead");
    browser.fill("Ask above", "much").press("Save the rule");
    assert_eq!(marked(&browser), json!(["approval_above"]));
    browser.fill("Ask above", "100").press("Save the rule").shows("Approval above 100.00 USD");
    world.by("scout").call(refund(10_000)).is(201);
    world.by("scout").call(refund(10_001)).fails(403, "approval_required");

    browser.press("refund").choose("When an agent calls it", "It is refused").press("Save the rule");
    browser.shows("`approval_above` would do nothing").fill("Ask above", BACKSPACE).press("Save the rule");
    world.by("scout").call(refund(1)).fails(403, "policy_denied");
    world.pass_seconds(600);
    browser.press("refund").press("Remove this rule").press("Remove it").shows("Confirm that it is you");
    browser.enter_code("morgan").enter().shows("Morgan changed the policy");
    world.by("scout").call(refund(1)).fails(403, "no_mutation_policy");
    browser.unfold("Observe an agent").choose("Agent", "Scout").press("Observe it");
    world.by("scout").call(refund(1)).is(201);
}

#[test]
#[ignore = "needs Chromium"]
fn two_owners_edit_different_rules_and_both_are_saved() {
    let world = World::new();
    world.owner("robin");
    for tool in ["refund", "fax"] {
        let rule = json!({"action": format!("tool:{tool}"), "class": "write"});
        world.by_owner().post("/policies/rules", rule).is(201).named(tool);
    }
    let (morgan, robin) = (Browser::of(&world, "morgan"), Browser::of(&world, "robin"));
    morgan.open("/policy/rules/$refund").fill("Name", "refunds");
    robin
        .open("/policy/rules/$fax")
        .fill("Name", "faxes")
        .press("Save the rule")
        .shows("Robin changed the policy");
    morgan.press("Save the rule").shows("Morgan changed the policy");
    world.shows("/policies", json!({"rules": [{}, {"name": "refunds"}, {"name": "faxes"}]}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_conflict_returns_the_filled_form_and_shows_what_the_other_saved() {
    let world = World::new();
    let rule = json!({"action": "tool:refund", "class": "write"});
    world.by_owner().post("/policies/rules", rule.clone()).is(201).named("rule");
    let browser = Browser::of(&world, "morgan");
    browser.open("/policy/rules/$rule").fill("Name", "refunds");
    world.by_owner().put("/policies/rules/$rule", with(rule, json!({"amount_from": "/cents"}))).is(200);

    // Neither a preview nor a typing error counts as having seen the change.
    browser.press("Preview").fill("Only on", "a/***").press("Save the rule").fill("Only on", "order/*");
    world.changes_nothing(|| browser.press("Save the rule")).shows("Someone else changed this meanwhile");
    browser.shows(
        "Saving again replaces it with what your form says. refund Changes data · the amount is /cents",
    );
    assert_eq!([browser.value("Name"), browser.value("Only on")], ["refunds", "order/*"]);
    browser.press("Save the rule").shows("Morgan changed the policy");
    world.shows(
        "/policies/rules/$rule",
        json!({"name": "refunds", "resource": "order/*", "amount_from": null}),
    );

    browser.open("/policy/rules/$rule").fill("Name", "returns");
    world.by_owner().delete("/policies/rules/$rule").is(200);
    world.changes_nothing(|| browser.press("Save the rule")).shows("Someone else removed this rule");
    browser.press("Save the rule");
    world.shows("/policies", json!({"rules": [{}, {"name": "returns", "resource": "order/*"}]}));
}

#[test]
#[ignore = "needs Chromium"]
fn conditions_limits_and_approvers_are_set_in_the_form() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).person("kim").group("finance", &["morgan", "kim"]);
    let browser = Browser::of(&world, "morgan");
    browser.resize(PHONE).open("/policy/rule").fill("Tool", "refund").choose("What it does", "Changes data");
    browser
        .choose("When an agent calls it", "It goes ahead")
        .fill("Ask above", "50")
        .fill("The amount is in", "cents");
    browser.unfold("Conditions").fill("Argument", "to").choose("Test", "is one of").fill("Value", "card, 7");
    world.changes_nothing(|| browser.press("Add another condition")).lacks("Not done");
    let fill = |name: &str, text: &str| {
        browser.run(&format!("document.querySelector('[name={name}]').focus()"));
        browser.driver.press_keys(text);
    };
    fill("when-1-argument", "mail");
    browser.choose("Test", "is at the domains").fill("Value", "kim@a.example");
    browser.unfold("Limits").fill("At most", "100").choose("Counted in", "USD").choose("Per", "month");
    browser
        .choose("Beyond that", "Ask a person")
        .unfold("Approvers")
        .choose("Members of the group", "Finance");
    browser.choose("How many must approve", "2").press("Save the rule").shows("Write a host alone");
    assert_eq!(marked(&browser), json!(["when-1-value"]));
    fill("when-1-value", &format!("\u{e010}{}a.example", BACKSPACE.repeat(13)));
    browser.enter().shows("Nothing of 100.00 USD per month is used").press("refund").shows("Edit a rule");
    let rule = json!({
        "amount_from": "/cents", "approval_above": 5_000, "approvers": {"group_id": "$finance", "count": 2},
        "when": [{"argument": "/to", "in": ["card", 7]}, {"argument": "/mail", "domains": ["a.example"]}],
        "limits": [{"amount": 10_000, "per": "month", "beyond": "approval"}],
    });
    world.shows("/policies", json!({"rules": [{}, rule]}));

    let arguments = json!({"to": "card", "mail": "kim@a.example", "cents": 3_000});
    world.by("scout").call(json!({"tool": "refund", "arguments": arguments})).is(201);
    browser.open("/policy").shows("Scout: 30.00 USD of 100.00 USD per month used");

    // A flaw keeps its row when the rows before it are emptied.
    browser.press("refund").fill("Argument", BACKSPACE).fill("Value", BACKSPACE).fill("Argument", "a.b");
    browser.press("Save the rule").shows("Write `/a/b`");
    assert_eq!(marked(&browser), json!(["when-1-argument"]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_pattern_that_cannot_mean_what_was_typed_is_marked_with_its_cause() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]);
    let browser = Browser::of(&world, "morgan");
    let is_refused = |button: &str, field: &str, cause: &str| {
        world.changes_nothing(|| browser.press(button)).shows(cause);
        assert_eq!(marked(&browser), json!([field]));
    };
    browser.open("/policy/rule").fill("Tool", "send email").choose("What it does", "Reads data");
    browser.choose("When an agent calls it", "It goes ahead");
    is_refused("Save the rule", "tool", "a tool's name has no space");
    browser.fill("Tool", "*.txt");
    is_refused("Preview", "tool", "names files");
    browser.fill("Tool", "open").fill("Only on", "*.txt");
    is_refused("Save the rule", "resource", "would permit no file in a folder");
    browser
        .fill("Only on", "./*.txt")
        .unfold("Conditions")
        .fill("Argument", "file")
        .choose("Test", "matches")
        .fill("Value", "*.txt");
    is_refused("Save the rule", "when-0-value", "would permit no file in a folder");

    // Both spellings that it offers do what it says.
    browser.fill("Value", "**/*.txt").press("Save the rule");
    let open = |resource: &str| {
        world
            .by("scout")
            .call(json!({"tool": "open", "resource": resource, "arguments": {"file": "a/b/c.txt"}}))
    };
    open("a.txt").is(201);
    open("docs/a.txt").fails(403, "no_mutation_policy");

    browser.open("/agents/new").fill("Name", "Clerk").fill("Tools that need", "fax, send email");
    is_refused("Add the agent", "ask", "a tool's name has no space");
    browser.fill("Tools that need", "fax").unfold("Bounds").fill("Only on", "docs/*, *.txt");
    is_refused("Add the agent", "resources", "would permit no file in a folder");
    browser
        .open("/agents/$scout/setup")
        .unfold("Give a further permission")
        .fill("Tools", "*.txt")
        .fill("Reason", "Work");
    is_refused("Give the permission", "scopes", "names files");
    browser.fill("Tools", "open").fill("Only on", "~/notes/*");
    is_refused("Give the permission", "resources", "The server knows no home folder");
}

#[test]
#[ignore = "needs Chromium"]
fn editing_the_rule_of_a_disabled_agent_does_not_open_it_to_all() {
    let world = World::new();
    world.model("scout").policy(json!([{"action": "tool:refund", "class": "read", "agent_id": "$scout"}]));
    world.by_owner().patch("/agents/$scout", json!({"status": "disabled"})).is(200);
    let browser = Browser::of(&world, "morgan");
    browser.press("Policy").press("refund").fill("Only on", "order/*").press("Save the rule");
    world.shows("/policies", json!({"rules": [{"agent_id": "$scout", "resource": "order/*"}]}));
}

#[test]
#[ignore = "needs Chromium"]
fn every_member_of_a_rule_is_shown_and_outlives_an_edit() {
    let world = World::new();
    world.model("scout").delegate("scout", &["tool:*"]).group("finance", &["morgan"]);
    let rule = json!({
        "action": "tool:refund", "class": "write", "agent_id": "$scout", "resource": "order/*", "final": true,
        "amount_from": "/cents", "approval_above": 5_000, "risk_level": "high",
        "approvers": {"group_id": "$finance", "count": 2},
        "limits": [{"amount": 50_000, "per": "month", "beyond": "approval"}, {"calls": 20, "per": "minute"}],
        "when": [
            {"argument": "/to", "equals": "card"}, {"argument": "/try", "in": [1, 2]},
            {"argument": "/file", "matches": "docs/*"}, {"argument": "/age", "at_least": 3},
            {"argument": "/age", "at_most": 9}, {"argument": "/mail", "domains": ["a.example", "b.example"]},
        ],
    });
    world.by_owner().post("/policies/rules", rule.clone()).is(201).named("rule");
    let arguments = json!({"to": "card", "try": 1, "file": "docs/a", "age": 5, "mail": "kim@a.example"});
    world.paused("scout", with(refund(9_000), json!({"arguments": arguments})), "refund");

    let browser = Browser::of(&world, "morgan");
    browser.resize(PHONE).open("/policy").shows("The strictest rule that matches a call wins").shows(
        "refund Changes data · only for Scout · only on order/* · only if /to is card · only if /try is 1 or 2 \
         · only if /file matches docs/* · only if /age is at least 3 · only if /age is at most 9 \
         · only if /mail is at a.example or b.example · the amount is /cents \
         · approval beyond 500.00 USD per month · at most 20 calls per minute · decided by 2 members of Finance \
         High risk Final Approval above 50.00 USD",
    );
    browser.press("refund").fill("Name", "refunds").press("Save the rule").shows("refunds refund");
    world.shows("/policies/rules/$rule", with(rule, json!({"name": "refunds", "version": 2, "mode": null})));
    world.shows("/approvals/$refund", json!({"status": "pending"}));
    browser.press("refunds").tick("Final").press("Save the rule");
    world.shows("/policies/rules/$rule", json!({"final": null, "amount_from": "/cents"}));
}

#[test]
#[ignore = "needs Chromium"]
fn a_refused_rule_says_what_to_write_instead() {
    let world = World::new();
    let limited = json!({"action": "tool:search", "class": "read", "limits": [{"calls": 5, "per": "day"}]});
    world.by_owner().post("/policies/rules", limited).is(201).named("limited");
    let browser = Browser::of(&world, "morgan");
    browser.open("/policy/rule").fill("Name", "no keys").fill("Tool", "Read(./.env)");
    browser.choose("What it does", "Reads data").choose("When an agent calls it", "It is refused");
    browser
        .fill("Only on", "~/.ssh/*")
        .tick("Final")
        .press("Save the rule")
        .shows("**/.ssh/*")
        .shows("tool:Read");
    assert_eq!(marked(&browser), json!(["tool", "resource"]));
    browser.fill("Tool", "Read").fill("Only on", "**/.ssh/*").press("Save the rule");
    browser.shows("no keys Read Reads data · only on **/.ssh/* Final Forbidden");

    browser.open("/policy/rules/$limited").choose("When an agent calls it", "It is refused");
    world.changes_nothing(|| browser.press("Save the rule")).shows("`limits` would do nothing");
    assert_eq!(marked(&browser), json!(["limits-0-most"]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_largest_policy_has_pages_and_can_be_searched_and_edited() {
    let world = World::new();
    let rules = (0..20_000).map(|number| json!({"action": format!("tool:job_{number}_x"), "class": "read"}));
    world.model("scout").policy(rules.collect());
    let browser = Browser::of(&world, "morgan");
    browser.open("/policy").shows("20,000 rules").shows("job_19975_x").lacks("job_19974_x");
    browser.press("Next page").shows("job_19974_x").lacks("job_19975_x");
    browser.fill("Name, tool or target", "JOB_77_").press("Search").shows("1 rule,").press("job_77_x");
    browser.choose("When an agent calls it", "It is refused").press("Save the rule");
    browser.unfold("Observe an agent").choose("Agent", "Scout").press("Observe it").shows("Stop observing");
    browser.open("/policy?q=job_77_").shows("job_77_x Reads data Forbidden");
}
