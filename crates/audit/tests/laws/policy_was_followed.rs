use govledger_audit::Law::PolicyWasFollowed as LAW;
use serde_json::json;

use crate::forge::*;

fn under(rules: serde_json::Value) -> Log {
    Log::acme().by("morgan", policy(rules))
}

fn under_version_1(rules: serde_json::Value) -> Log {
    Log::acme_under(1).by("morgan", policy(rules))
}

fn classed(tool: &str, rule: usize, class: &str) -> Step {
    call().with(json!({"action_type": tool, "policy_revision": 2, "policy_rule": rule, "class": class}))
}

#[test]
fn a_call_that_no_rule_matches_is_only_for_an_observed_agent() {
    let unmatched =
        || classed("tool:send", 0, "").with(json!({"policy_rule": null, "class": null, "would_deny": true}));
    let observing =
        |agent| Log::acme().by("morgan", policy(json!([])).with(json!({"observe_agent_ids": [agent]})));
    observing("$scout").by("scout", unmatched()).is_lawful();
    observing("$pilot").by("scout", unmatched()).breaks(LAW, "no rule matches");
}

#[test]
fn the_policy_in_force_counts_and_not_an_earlier_one() {
    let log = under(json!([{"action": "tool:read_*", "class": "read"}]));
    log.by("scout", call().with(json!({"policy_revision": 2}))).is_lawful();
    log.by("scout", call()).breaks(LAW, "another revision");
    log.by("morgan", policy(json!([]))).breaks(LAW, "not the next");
}

#[test]
fn in_version_1_the_most_specific_rule_wins_whichever_the_call_names() {
    let open = json!({"action": "tool:r*", "class": "read"});
    let denials = [
        json!({"action": "tool:read*", "class": "delete"}),
        json!({"action": "tool:r*", "class": "read", "mode": "deny", "resource": "secrets/*"}),
        json!({"action": "tool:r*", "class": "read", "mode": "deny", "agent_id": "$scout"}),
        json!({"action": "tool:r*", "class": "read", "mode": "deny"}),
    ];
    let exact = json!({"action": "tool:read_file", "class": "write", "mode": "allow"});
    for denial in denials {
        under_version_1(json!([open, denial]))
            .by("scout", classed("tool:read_file", 0, "read").on("secrets/a"))
            .breaks(LAW, "denies");
        let log = under_version_1(json!([open, denial, exact]));
        log.by("scout", classed("tool:read_file", 2, "write").on("secrets/a")).is_lawful();
        log.by("scout", classed("tool:read_file", 0, "read").on("secrets/a")).breaks(LAW, "misstates");
    }
}

#[test]
fn a_rule_that_asks_for_an_approval_gets_one() {
    let log = under(json!([
        {"action": "tool:order", "class": "write", "approval_above": 10},
        {"action": "tool:edit", "class": "write"},
        {"action": "tool:pay", "class": "payment", "mode": "allow"},
    ]));
    let order = |amount: Option<u64>| classed("tool:order", 0, "write").with(json!({"amount": amount}));
    log.by("scout", order(Some(10))).is_lawful();
    for call in
        [order(Some(11)), order(None), classed("tool:edit", 1, "write"), classed("tool:pay", 2, "payment")]
    {
        log.by("scout", call).breaks(LAW, "required an approval");
    }
}

#[test]
fn without_its_resource_a_call_is_still_held_to_the_rule_that_it_names() {
    let log = under(json!([
        {"action": "tool:*", "class": "read", "resource": "docs/*"},
        {"action": "tool:read_mail", "class": "read", "mode": "deny"},
    ]));
    log.by("scout", classed("tool:read_file", 0, "read").on("docs/a")).is_lawful();
    let denied = log.by("scout", classed("tool:read_mail", 0, "read").on("docs/a"));
    assert_broken(&denied.export().redacted().audit(), govledger_audit::Check::Law(LAW), denied.size());
}
