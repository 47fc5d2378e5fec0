//! What a standing approval covers in version 2.

use govledger_audit::Law::{ApprovalBinds as LAW, PolicyWasFollowed};
use serde_json::{Value, json};

use crate::forge::*;

const TOO_LITTLE: &str = "more than a standing approval";

fn remembered(log: Log, request: Step, terms: Value) -> Log {
    log.by("scout", request).by("morgan", [standing().with(terms), decision("approved")])
}

fn with_arguments(numbers: &[u128], arguments: Value) -> Step {
    covered(decided_by(numbers)).text(json!({"arguments": arguments}))
}

#[test]
fn only_the_free_arguments_may_differ() {
    let freeing = |pointers: Value| {
        let request = paused_by(&[1], json!({"arguments": {"to": "kim", "a/b": 1, "list": [1, 2]}}));
        remembered(ruled(&[rule(1, "approval", json!({}))]), request, json!({"free_arguments": pointers}))
    };
    let log = freeing(json!(["/a~1b", "/list/0"]));
    let call = || with_arguments(&[1], json!({"to": "kim", "list": [7, 2.0]}));
    log.by("scout", call()).is_lawful();
    freeing(json!([""])).by("scout", with_arguments(&[1], json!("any"))).is_lawful();
    for other in [
        with_arguments(&[1], json!({"to": "lee", "list": [1, 2]})),
        with_arguments(&[1], json!({"to": "kim", "list": [2]})),
        with_arguments(&[1], json!({"to": "kim", "list": [1, 2], "cc": "lee"})),
        call().with(json!({"arguments_digest": digest("other")})),
        call().with(json!({"amount": 1})),
    ] {
        log.by("scout", other).breaks(LAW, "does not cover");
    }
}

#[test]
fn the_argument_that_holds_the_amount_is_free_up_to_the_maximum() {
    let amount = |cents: u64| json!({"amount": cents, "amount_from_arguments": true});
    let request = paused_by(&[1], json!({"arguments": {"cents": 10}})).with(amount(10));
    let log = remembered(
        ruled(&[rule(1, "approval", json!({"amount_from": "/cents"}))]),
        request,
        json!({"max_amount": 20}),
    );
    let costing = |cents| with_arguments(&[1], json!({"cents": cents})).with(amount(cents));
    log.by("scout", costing(20)).is_lawful();
    log.by("scout", costing(21)).breaks(LAW, "does not cover");
    log.by("scout", with_arguments(&[1], json!({"cents": "many"})).with(json!({"amount": 1})))
        .breaks(PolicyWasFollowed, TOO_LITTLE);
}

#[test]
fn a_call_without_an_amount_is_covered_only_if_the_approved_one_had_none() {
    let approving = |amount: Option<u64>| {
        let request = paused_by(&[1], json!({})).with(json!({"amount": amount}));
        remembered(ruled(&[rule(1, "approval", json!({}))]), request, json!({"max_amount": 10}))
            .by("scout", covered(decided_by(&[1])))
    };
    approving(None).is_lawful();
    approving(Some(10)).breaks(LAW, "does not cover");
}

#[test]
fn free_arguments_reach_no_rule_that_asks_for_more() {
    let meeting = |mut members: Value| {
        let class = members.get("class").cloned().unwrap_or(json!("write"));
        members["when"] = json!([{"argument": "/all", "equals": true}]);
        let log = ruled(&[rule(1, "approval", json!({})), rule(2, "approval", members)]);
        remembered(log, paused_by(&[1], json!({})), json!({"free_arguments": ["/all"]}))
            .by("scout", with_arguments(&[1, 2], json!({"all": true})).with(json!({"class": class})))
    };
    meeting(json!({"approvers": {"accountable_owner": true}})).breaks(LAW, "did not pause the approved one");
    for more in [
        json!({"risk_level": "high"}),
        json!({"class": "delete", "risk_level": "low"}),
        json!({"required_authority": "owner"}),
        json!({"approvers": {"count": 2}}),
        json!({"approvers": {"group_id": "$finance"}}),
    ] {
        meeting(more).breaks_even_redacted(PolicyWasFollowed, TOO_LITTLE);
    }
}

#[test]
fn its_maker_alone_meets_every_quorum() {
    let log = ruled(&[rule(1, "approval", json!({"approvers": {"count": 2}}))])
        .by("scout", paused_by(&[1], json!({})).with(json!({"approvers": [{"count": 2}]})))
        .by("sam", decision("approved").with(json!({"partial": true})));
    log.by("morgan", decision("approved")).is_lawful();
    log.by("morgan", [standing(), decision("approved")]).breaks_at(log.size() + 1, LAW, "decided each time");
}
