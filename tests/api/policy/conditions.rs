//! Conditions on a call's arguments.

use serde_json::{Value, json};

use super::{ALLOWED, DENIED, NO_RULE, PAUSED, company, expect, rule};
use crate::harness::with;

/// Each row has a value, whether the test allows a call with it, and whether it denies one.
#[track_caller]
fn holds(test: Value, rows: &[(Value, bool, bool)]) {
    let (world, when) = (company(), json!({"when": [with(json!({"argument": "/a/0/b"}), test)]}));
    world.policy(json!([
        with(rule("allow open"), when.clone()),
        rule("allow shut"),
        with(rule("deny shut"), when)
    ]));
    let absent =
        [(json!(null), false, false), (json!([]), false, false), (json!({"nested": 1}), false, true)];
    for (value, allows, denies) in rows.iter().chain(&absent) {
        let arguments = json!({"a": [{"b": value}]});
        expect(
            &world,
            json!({"tool": "open", "arguments": arguments}),
            if *allows { ALLOWED } else { NO_RULE },
        );
        expect(
            &world,
            json!({"tool": "shut", "arguments": arguments}),
            if *denies { DENIED } else { ALLOWED },
        );
    }
    expect(&world, json!({"tool": "open"}), NO_RULE);
    expect(&world, json!({"tool": "shut", "arguments": {}}), ALLOWED);
    world.passes_audit();
}

#[test]
fn equals_and_in_take_values_of_their_own_type() {
    holds(
        json!({"equals": "prod"}),
        &[
            (json!("prod"), true, true),
            (json!("PROD "), false, true),
            (json!("test"), false, false),
            (json!(1), false, true),
        ],
    );
    holds(
        json!({"equals": true}),
        &[(json!(true), true, true), (json!(false), false, false), (json!("false"), false, true)],
    );
    holds(
        json!({"in": [1, 2]}),
        &[
            (json!(2.0), true, true),
            (json!(3), false, false),
            (json!("3"), false, true),
            (json!([1, 2]), true, true),
            (json!([1, 3]), false, true),
            (json!([3, 4]), false, false),
        ],
    );
}

#[test]
fn matches_reads_its_value_as_a_resource() {
    holds(
        json!({"matches": "docs/*"}),
        &[
            (json!("docs/a"), true, true),
            (json!("Docs/a"), false, true),
            (json!("docs/../keys"), false, false),
            (json!(7), false, true),
        ],
    );
}

#[test]
fn bounds_include_their_ends() {
    holds(
        json!({"at_least": 10}),
        &[(json!(10), true, true), (json!(9.5), false, false), (json!("9"), false, true)],
    );
    holds(
        json!({"at_most": 0.5}),
        &[(json!(0.5), true, true), (json!(-3), true, true), (json!(1), false, false)],
    );
}

#[test]
fn domains_looks_at_every_address_and_url_in_the_value() {
    holds(
        json!({"domains": ["example.com", "*.partner.test"]}),
        &[
            (json!("kim@example.com"), true, true),
            (json!("Kim Lee <kim@EXAMPLE.com.>; lee@eu.partner.test"), true, true),
            (json!(["kim@example.com", "https://example.com/hook"]), true, true),
            (json!("kim@example.com, lee@other.test"), false, true),
            (json!(["kim@example.com", "lee@other.test"]), false, true),
            (json!("kim@example.com\nBcc: lee@other.test"), false, true),
            (json!("\"kim@example.com\" <lee@other.test>"), false, true),
            (json!("lee%other.test@example.com"), false, true),
            (json!("kim@mail.example.com"), false, true),
            (json!("kim@example.com.other.test"), false, false),
            (json!("kim@notexample.com"), false, false),
            (json!("https://example.com@other.test/"), false, false),
            (json!("https://example.com/map(1)?at=52.5,13.4"), true, true),
            (json!("https://example.com/a, https://eu.partner.test"), true, true),
            (json!("https://example.com/a,https://other.test/"), false, true),
            (json!("https://example.com\t%2eother%2etest/"), false, true),
            (json!("https://exam\tple.com/"), false, true),
            (json!("kim"), false, true),
        ],
    );
}

#[test]
fn all_conditions_must_hold_and_a_tighter_one_makes_an_exception() {
    let world = company();
    let above = |least: u32| json!({"argument": "/rows", "at_least": least});
    let in_test = json!({"argument": "/database", "equals": "test"});
    world.policy(json!([
        rule("allow update"),
        with(rule("deny update"), json!({"when": [above(100)]})),
        with(rule("approval update"), json!({"when": [above(500), in_test]})),
    ]));
    for (rows, database, expected) in
        [(99, "prod", ALLOWED), (500, "prod", DENIED), (100, "test", DENIED), (500, "test", PAUSED)]
    {
        expect(
            &world,
            json!({"tool": "update", "arguments": {"rows": rows, "database": database}}),
            expected,
        );
    }
    world.passes_audit();
}
