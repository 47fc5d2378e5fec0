//! The policy's patterns, globs, hosts and conditions: parsed, matched, and held against the laws' own matcher.
//!
//! An input is JSON, `[rules, call]`, or three lines: a letter that picks a place, a pattern, and a name.
#![no_main]

use govledger_model::{CallTool, Pattern, PolicyOutcome, PolicyRule, PrincipalId, Resource, Timestamp};
use govledger_policy::{Call, Name, Permit, PolicyState, cover, findings, flaws, rule_in_words};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok((rules, call)) = serde_json::from_str::<(Vec<PolicyRule>, CallTool)>(text) {
        whole_policy(rules, &call);
    } else if let [place, pattern, name] = text.splitn(3, '\n').collect::<Vec<_>>()[..] {
        in_place(place, pattern, name);
    }
});

fn agent() -> PrincipalId {
    PrincipalId::default()
}

fn whole_policy(mut rules: Vec<PolicyRule>, call: &CallTool) {
    rules.retain(|rule| flaws(rule).is_empty());
    for rule in &rules {
        assert_eq!(&serde_json::from_value::<PolicyRule>(json!(rule)).unwrap(), rule);
        assert!(!rule_in_words(rule, &|id| id.to_string(), &Default::default()).is_empty());
    }
    let policy = PolicyState::new(1, &rules, &[]);
    findings(&policy.rules, &Vec::from_iter(policy.rules.iter().map(|rule| rule.id())));
    policy.explain(&Call::new(agent(), call), Timestamp::MIN, &Default::default());
    let forward = outcome(&rules, call);
    rules.reverse();
    assert_eq!(outcome(&rules, call), forward, "the order of rules matters");
}

/// What the policy says, which must be what the laws say.
fn outcome(rules: &[PolicyRule], call: &CallTool) -> PolicyOutcome {
    let policy = PolicyState::new(1, rules, &[]);
    let verdict = policy.judge(&Call::new(agent(), call), Timestamp::MIN);
    let deciders = Vec::from_iter(verdict.deciders.iter().map(|rule| rule.id()));
    let approvers = if verdict.outcome == PolicyOutcome::Approval { verdict.approvers() } else { Vec::new() };
    assert_eq!(
        (verdict.outcome, deciders, verdict.amount, approvers),
        govledger_laws::outcome_of(&policy.to_policy().rules, agent(), call),
        "{}",
        json!([rules, call])
    );
    verdict.outcome
}

/// Tries the pattern in one of the places where a rule can have one, against the name where a call can.
fn in_place(place: &str, pattern: &str, name: &str) {
    let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
    let arguments = json!({ "arguments": { "a": value(name) } });
    let when = |test: &str, operand: Value| json!({ "when": [{ "argument": "/a", test: operand }] });
    let resource = json!({ "resource": pattern });
    let (rule, call) = match place.bytes().next().unwrap_or_default() % 10 {
        0 => (json!({ "action": format!("tool:{pattern}") }), json!({ "tool": name })),
        1 => (resource, json!({ "resource": name })),
        2 => (resource, json!({ "commands": [name] })),
        3 => (resource, json!({ "resources": [], "mentions": [name] })),
        4 => (resource, arguments),
        5 => (when("matches", json!(pattern)), arguments),
        6 => (when("domains", json!([pattern])), arguments),
        7 => (when("equals", value(pattern)), arguments),
        8 => (when("at_most", value(pattern)), arguments),
        _ => return name.split_once('\n').map_or((), |(narrow, name)| covering(pattern, narrow, name)),
    };
    let Some(call) = over::<CallTool>(json!({ "tool": "t" }), &call) else { return };
    let [allowing, denying] = ["allow", "deny"].map(|mode| {
        let rule = over(json!({ "action": "tool:t", "class": "read", "mode": mode }), &rule);
        rule.filter(|rule| flaws(rule).is_empty()).map(|rule| outcome(&[rule], &call))
    });
    if allowing == Some(PolicyOutcome::Allow) && call.mentions.is_none() {
        assert_eq!(denying, Some(PolicyOutcome::Deny), "it permits, and would not deny: {rule}");
    }
}

fn over<T: serde::de::DeserializeOwned>(mut defaults: Value, members: &Value) -> Option<T> {
    defaults.as_object_mut()?.extend(members.as_object()?.clone());
    serde_json::from_value(defaults).ok()
}

/// A delegation may be narrowed to a pattern that is covered, so that must permit nothing new.
fn covering(wide: &str, narrow: &str, name: &str) {
    let (Ok(wide), Ok(narrow)) = (wide.parse::<Pattern>(), narrow.parse::<Pattern>()) else { return };
    let Ok(name) = name.parse::<Resource>() else { return };
    let name = Name::resource(&name);
    if cover(std::slice::from_ref(&wide), &narrow) && Permit::new(&narrow).matches(&name) {
        assert!(Permit::new(&wide).matches(&name), "`{wide}` covers `{narrow}`, and permits less");
    }
}
