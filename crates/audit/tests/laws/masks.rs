//! Calls whose stored text has masks in place of secrets.

use govledger_audit::Law::{ApprovalBinds, PolicyWasFollowed as LAW};
use govledger_model::RuleId;
use serde_json::{Value, json};

use super::{
    approval_binds::{payment, request, with_policy},
    hidden_texts::gaps,
    rotations::{reset, rotated, rotation},
};
use crate::forge::*;

/// The mask of a secret of so many characters.
fn mask(length: usize, digit: char) -> String {
    format!("[masked api_key, {length} chars, {}]", digit.to_string().repeat(16))
}

#[test]
fn a_call_that_a_secret_decided_is_judged_like_an_erased_one_and_counted() {
    let log = ruled(&[
        rule(1, "allow", json!({"resource": "key/sk-*"})),
        rule(2, "deny", json!({"resource": "x"})),
    ]);
    let (secret, on_secret) = (format!("key/{}", mask(20, 'a')), json!({"decided_on_secret": true}));
    let call = |numbers| decided_by(numbers).with(on_secret.clone());
    log.by("scout", decided_by(&[1]).on(&secret)).breaks(LAW, "no rule matches");
    let report = log.by("scout", call(&[1]).on(&secret)).is_lawful().export().audit();
    assert_eq!((report.decided_on_secret_count, gaps(&report)), (1, vec![(LAW, 1)]));
    log.by("scout", call(&[2]).on(&secret)).breaks(LAW, "denies");
    log.by("scout", call(&[1])).breaks_even_redacted(LAW, "has no mask");
    for no_mask in ["x", "[masked api_key, 20 chars, abc]", "[masked Key, 2 chars, aaaaaaaaaaaaaaaa]"] {
        log.by("scout", call(&[1]).on(no_mask)).breaks(LAW, "has no mask");
    }
}

#[test]
fn an_approved_call_is_compared_as_stored_unless_one_side_has_more_masks() {
    let making = |shown: Value, made: Value| {
        ruled(&[rule(1, "approval", json!({}))])
            .by("scout", paused_by(&[1], json!({"arguments": shown})))
            .by("sam", decision("approved"))
            .by("scout", approved(decided_by(&[1]).text(json!({"arguments": made}))))
    };
    let (a, b) = (mask(4, 'a'), mask(4, 'b'));
    assert_eq!(gaps(&making(json!([a]), json!([a])).export().audit()), []);
    for (left, right) in [
        (json!("kéy=1234;"), json!(format!("kéy={a};"))),
        (json!(1234), json!(a)),
        (json!({"1234": 1}), json!({&a: 1})),
        (json!(format!("{a} 5678")), json!(format!("{a} {b}"))),
    ] {
        for log in [making(left.clone(), right.clone()), making(right, left)] {
            assert_eq!(gaps(&log.export().audit()), [(ApprovalBinds, 1)]);
        }
    }
    for (shown, made) in [
        (json!(a), json!(b)),
        (json!("12345"), json!(a)),
        (json!("kim 1234"), json!(format!("lee {a}"))),
        (json!(1234), json!("1234")),
        (json!({"1234": 1}), json!({&a: 2})),
        (json!(format!("{a} 5678")), json!(format!("{b} {b}"))),
    ] {
        let log = making(shown, made);
        log.breaks_at(log.size() - 1, ApprovalBinds, "another action");
    }
}

#[test]
fn only_across_a_rotation_may_two_masks_of_one_length_stand_for_the_same_secret() {
    let log = ruled(&[rule(1, "approval", json!({}))]);
    let rotate = |log: &Log| rotated(log, "root", [reset("morgan"), rotation(&log.signer)]);
    let approve = |log: &Log| {
        log.by("scout", paused_by(&[1], json!({"arguments": mask(4, 'a')}))).by("sam", decision("approved"))
    };
    let make =
        |log: Log, made: String| log.by("scout", approved(decided_by(&[1]).text(json!({"arguments": made}))));
    assert_eq!(gaps(&make(rotate(&approve(&log)), mask(4, 'b')).export().audit()), [(ApprovalBinds, 1)]);
    for log in [make(rotate(&approve(&log)), mask(5, 'b')), make(approve(&rotate(&log)), mask(4, 'b'))] {
        log.breaks_at(log.size() - 1, ApprovalBinds, "another action");
    }
}

#[test]
fn version_1_masked_nothing() {
    let saying = |text: &str| json!({"resource": "invoice/1", "arguments": [text]});
    let approving = |text| {
        with_policy()
            .without_twin()
            .by("scout", request().text(json!({"presentation": saying(text)})))
            .by("sam", decision("approved"))
    };
    let (log, lookalike) = (approving("1234"), mask(4, 'a'));
    log.by("scout", approved(payment().text(saying(&lookalike)))).breaks_at(
        log.size() + 1,
        ApprovalBinds,
        "another action",
    );

    let call = || payment().with(json!({"policy_rule": null, "rule_ids": [RuleId::of_position(2, 0)]}));
    for text in ["1234", &lookalike] {
        let upgraded = approving(text).by("system", upgrade(2));
        upgraded.by("scout", approved(call().text(saying(&mask(text.len(), 'b'))))).is_lawful();
    }
}
