//! Checking a policy, and explaining a call.

use serde_json::json;

use super::{call, company, name_rules, rule};
use crate::harness::{World, because, with};

#[test]
fn a_check_lists_changes_dead_rules_and_exceptions_and_records_nothing() {
    let world = company();
    world.group("finance", &[]).policy(json!([rule("approval mail"), rule("allow old")]));
    let rules = json!([
        rule("deny mail"),
        rule("allow mail on staff/*"),
        with(rule("deny * on /secrets/*"), json!({"final": true})),
        rule("allow Read on /secrets/public/*"),
        rule("allow read_*"),
        with(rule("approval pay on a/*"), json!({"approvers": {"group_id": "$finance"}})),
        rule("allow fetch on https://a.example*"),
        rule("allow list on docs/"),
        rule("approval r* on /prod/*"),
    ]);
    let check = world.by_owner().post("/policies/check", json!({"rules": rules})).is(200).records(&[]);
    let check = check.has(json!({"revision": 2, "findings": [
            {"kind": "exception", "rule": 1, "other": 0},
            {"kind": "dead", "rule": 3, "other": 2},
            {"kind": "overruled", "rule": 4, "other": 8},
            {"kind": "doubtful", "rule": 5},
            {"kind": "doubtful", "rule": 6},
    {"kind": "doubtful", "rule": 7},
        ]}));
    let changes = check["changes"].as_array().unwrap();
    assert!(world.matches(&changes[0], &json!({"before": {"mode": "approval"}, "after": {"mode": "deny"}})));
    assert!(
        world.matches(&changes[1], &json!({"before": null, "after": {"id": null, "resource": "staff/*"}}))
    );
    assert!(world.matches(&changes[9], &json!({"before": {"action": "tool:old"}, "after": null})));

    let flawed = json!({"rules": [rule("deny * on ~/a")]});
    world.by_owner().post("/policies/check", flawed.clone()).is_invalid("/rules/0/resource", "invalid");
    world.by("scout").post("/policies/check", flawed).fails(403, "forbidden");
}

#[test]
fn an_explanation_says_which_rules_match_and_which_gave_way() {
    let world = company();
    let named = |name, words| with(rule(words), json!({"name": name}));
    let mail = with(named("mail", "approval mail"), json!({"limits": [{"calls": 5, "per": "day"}]}));
    world.policy(json!([mail, named("staff", "allow mail on staff/*"), named("other", "deny fax")]));
    name_rules(&world);
    world.by("scout").call(call("mail staff/kim")).is(201);
    let explain = |name, words| {
        world.by(name).post("/policies/explain", json!({"agent_id": "$scout", "call": call(words)}))
    };

    explain("scout", "mail staff/./kim").is(200).records(&[]).has(json!({
        "outcome": "allow",
        "rule_ids": ["$staff"],
        "matches": [
            {"rule": {"id": "$mail"}, "on": "staff/kim", "mode": "approval", "gave_way_to": "$staff", "decides": false},
            {"rule": {"id": "$staff"}, "mode": "allow", "decides": true},
        ],
        "limits": [{"rule_id": "$mail", "used": 1}],
    }));
    explain("morgan", "mail STAFF/kim").has(json!({
        "outcome": "approval",
        "approvers": [{"count": 1}],
        "matches": [{"decides": true}, {"detail": "It matches only widely. To allow, case, scheme and folders must match exactly."}],
    }));
    world.flagged("scout").model("pilot");
    explain("morgan", "mail staff/kim").has(json!({"outcome": "allow", "refusal": "agent_suspended"}));
    explain("pilot", "mail").fails(404, "not_found");
}

#[test]
fn a_check_doubts_what_probably_was_not_meant() {
    let world = company();
    let cap = json!({"limits": [{"calls": 1, "per": "week", "beyond": "approval"}]});
    let mail = with(rule("approval mail"), json!({"approvers": {"accountable_owner": true}}));
    for (rules, words) in [
        (json!([rule("allow WebFetch on *.github.com")]), "`https://*.github.com/*`"),
        (json!([rule("allow get on https://*.github.com*")]), "`https://*.github.com.other.test`"),
        (json!([mail, with(rule("allow mail on news/*"), cap.clone())]), "any owner or admin decides"),
        (json!([with(rule("allow *"), cap)]), "also allows every tool"),
    ] {
        let check = world.by_owner().post("/policies/check", json!({"rules": rules})).is(200);
        let doubts = |it: &serde_json::Value| {
            it["kind"] == "doubtful" && it["detail"].as_str().unwrap().contains(words)
        };
        assert!(check["findings"].as_array().unwrap().iter().any(doubts), "{check:?}");
    }
}

#[test]
fn an_agent_learns_which_tools_it_could_ever_call() {
    let world = World::without_step_up();
    world
        .model("scout")
        .model("clerk")
        .delegate("scout", &["tool:read_*", "tool:mail", "tool:pay", "tool:idle"]);
    world.policy(json!([
        rule("allow read_*"),
        rule("deny read_keys"),
        rule("deny read_logs"),
        rule("allow read_logs on /public/*"),
        with(rule("deny read_vault"), json!({"final": true})),
        rule("allow read_vault on /public/*"),
        rule("deny read_file on /secrets/*"),
        rule("approval mail on staff/*"),
        with(rule("allow pay"), json!({"agent_id": "$clerk"})),
        rule("allow undelegated"),
    ]));
    let asked = json!({"tools": ["read_file", "read_keys", "read_logs", "read_vault", "mail", "pay", "idle", "undelegated"]});
    let can_call = |name, tools| {
        world
            .by(name)
            .post("/policies/callable-tools", asked.clone())
            .is(200)
            .records(&[])
            .has(json!({"tools": tools}));
    };
    can_call("scout", json!(["read_file", "read_logs", "mail"]));
    can_call("clerk", json!([]));
    world.flagged("scout");
    can_call("scout", json!(["read_file", "read_logs", "mail"]));

    let observed = json!({"rules": [rule("deny read_*")], "observe_agent_ids": ["$scout"]});
    world.by_owner().put("/policies", observed).is(200);
    can_call("scout", json!(["mail", "pay", "idle"]));
    world.by_owner().post("/delegations/$scout-delegation/revoke", because()).is(200);
    can_call("scout", json!([]));
}
