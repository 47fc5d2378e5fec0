//! Patterns, one at a time.

use govledger_model::{CallTool, Pattern, PolicyOutcome, PolicyRule, Timestamp};
use govledger_policy::{Call, Name, Permit, PolicyState, cover};
use serde_json::{Value, json};

use crate::generator::{AGENT, Generator};

/// Whether a rule with this pattern allows the resource, and whether one denies it.
fn readings(pattern: &str, resource: &str) -> [bool; 2] {
    let call: CallTool = serde_json::from_value(json!({"tool": "t", "resource": resource})).unwrap();
    [("allow", PolicyOutcome::Allow), ("deny", PolicyOutcome::Deny)].map(|(mode, outcome)| {
        let rule = json!({"action": "tool:t", "class": "read", "mode": mode, "resource": pattern});
        let rule: PolicyRule = serde_json::from_value(rule).unwrap();
        PolicyState::new(1, &[rule], &[]).judge(&Call::new(AGENT, &call), Timestamp::MIN).outcome == outcome
    })
}

#[test]
fn the_table_of_the_manual_is_true() {
    let page = include_str!("../../../docs/reference/patterns-and-conditions.md");
    let rows = page.split("\n## ").next().unwrap().lines().filter(|line| line.starts_with("| `"));
    let rows: Vec<Vec<_>> =
        rows.map(|row| row.split('|').map(|cell| cell.trim().trim_matches('`')).collect()).collect();
    assert!(rows.len() > 10);
    for row in rows {
        assert_eq!(readings(row[1], row[2]), [row[3] == "yes", row[4] == "yes"], "{row:?}");
    }
}

/// A matcher that backtracks would need about 65,000^19 steps for each of these, and never end.
#[test]
fn hostile_patterns_and_names_are_matched() {
    let name = "a".repeat(65_000);
    for pattern in ["*a".repeat(19) + "*b", "**a".repeat(9) + "**b", format!("*{}b*c", "a".repeat(990))] {
        assert_eq!(readings(&pattern, &name), [false, false]);
    }
    assert_eq!(readings(&"*a".repeat(20), &name), [true, true]);
    assert_eq!(readings(&("a/**/".repeat(10) + "b"), &"a/".repeat(32_000)), [false, true]);
}

#[test]
fn a_pattern_covers_only_what_is_no_wider() {
    let covers = |wide: &str, narrow: &str| cover(&[wide.parse().unwrap()], &narrow.parse().unwrap());
    for (wide, narrow) in
        [("tool:*", "tool:read_*"), ("tool:a*", "tool:a"), ("docs/*", "./docs/**/*.md"), ("a/*/b", "a/x*/b")]
    {
        assert!(covers(wide, narrow), "{wide} {narrow}");
    }
    for (wide, narrow) in [
        ("tool:read_*", "tool:*"),
        ("tool:a", "tool:a*"),
        ("docs/*", "docs/../*"),
        ("a/*/b", "a/**/b"),
        ("./*", "/*"),
    ] {
        assert!(!covers(wide, narrow), "{wide} {narrow}");
    }
}

#[test]
fn what_permits_a_name_would_also_deny_it() {
    let (mut generator, mut permitted_count) = (Generator::new(0), 0);
    for _ in 0..20_000 {
        let (Ok(pattern), name) = (generator.pattern().parse::<Pattern>(), generator.name()) else {
            continue;
        };
        if Permit::new(&pattern).matches(&Name::resource(&name)) {
            assert_eq!(readings(&pattern, &name), [true, true], "{pattern} {name}");
            permitted_count += 1;
        }
    }
    assert!(permitted_count > 500, "{permitted_count}");
}

/// What the policy says of a call under one rule, which must be what the laws say.
#[track_caller]
fn agreed(rule: Value, call: Value) -> PolicyOutcome {
    let policy = PolicyState::new(1, &[serde_json::from_value(rule).unwrap()], &[]);
    let call: CallTool = serde_json::from_value(call).unwrap();
    let outcome = policy.judge(&Call::new(AGENT, &call), Timestamp::MIN).outcome;
    assert_eq!(outcome, govledger_laws::outcome_of(&policy.to_policy().rules, AGENT, &call).0, "{call:?}");
    outcome
}

#[test]
fn a_nul_in_an_argument_is_a_character_like_any_other() {
    let rule =
        json!({"action": "tool:t", "class": "read", "when": [{"argument": "/a", "matches": "docs/*.md"}]});
    assert_eq!(agreed(rule, json!({"tool": "t", "arguments": {"a": "docs/\0b.md"}})), PolicyOutcome::Allow);
}

#[test]
fn the_rules_and_the_laws_both_deny_odd_spellings() {
    for (pattern, resource) in [
        ("https://a.example/*", "\u{7f}https://a.example/b"),
        ("https://a.example/b", "https://a.example/b\u{80}"),
        ("https://a.example/b/c", "https://a.example/b/\u{1}"),
        ("https://b.example/*", "https://a b\\@b.example/"),
        ("s3://bucket/*", "s3://bucket%2E/a"),
        ("s3://bucket/*%2A*/a", "s3://bucket/a"),
        ("a/b", ".\\ a/b"),
    ] {
        let rule = json!({"action": "tool:t", "class": "read", "mode": "deny", "resource": pattern});
        let outcome = agreed(rule, json!({"tool": "t", "resource": resource}));
        assert_eq!(outcome, PolicyOutcome::Deny, "{pattern} {resource}");
    }
}
