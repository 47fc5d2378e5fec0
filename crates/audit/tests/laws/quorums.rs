//! Who decides an approval in version 2, and who takes one back.

use govledger_audit::Law::{ApprovalBinds as LAW, PolicyWasFollowed, ReservedNeedsOwner};
use serde_json::{Value, json};

use crate::forge::*;

fn member(person: &str) -> Step {
    step("group.member.add", "finance", json!({"user_id": format!("${person}")}))
}

/// `alex` and `robin` are the group `finance`.
fn with_finance(rules: &[Value]) -> Log {
    let log = ruled(rules).by("morgan", bare("group.create", "finance"));
    log.by("morgan", member("alex")).by("morgan", member("robin"))
}

fn two_of_finance() -> Value {
    json!({"group_id": "$finance", "count": 2})
}

fn asking(numbers: &[u128], approvers: Value) -> Step {
    paused_by(numbers, json!({"resource": "order/1"})).with(json!({"approvers": approvers}))
}

fn pending() -> Log {
    with_finance(&[rule(1, "approval", json!({"approvers": two_of_finance()}))])
        .by("scout", asking(&[1], json!([two_of_finance()])))
}

fn partly() -> Step {
    decision("approved").with(json!({"partial": true}))
}

#[test]
fn a_request_lists_the_quorum_of_every_rule_that_pauses_it() {
    let log = with_finance(&[
        rule(1, "approval", json!({"approvers": two_of_finance()})),
        rule(2, "approval", json!({"approvers": {"group_id": "$finance"}})),
        rule(3, "approval", json!({"required_authority": "owner"})),
        rule(4, "approval", json!({})),
    ]);
    let owner = json!({"owners_only": true, "count": 1});
    let ask = |approvers| {
        log.by("scout", asking(&[1, 2, 3, 4], approvers).with(json!({"required_authority": "owner"})))
    };
    let asked = ask(json!([owner, two_of_finance()]));
    asked.by("alex", partly()).by("morgan", partly()).by("robin", decision("approved")).is_lawful();
    asked.by("sam", decision("rejected")).is_lawful();
    asked.by("sam", partly()).breaks(LAW, "only its approvers");
    for too_few in
        [json!([]), json!([two_of_finance()]), json!([owner, {"group_id": "$finance", "count": 1}])]
    {
        ask(too_few).breaks_even_redacted(PolicyWasFollowed, "such an approval");
    }
}

#[test]
fn one_owner_goes_without_saying_and_stays_reserved() {
    let log =
        ruled(&[rule(1, "approval", json!({"required_authority": "owner"})), rule(2, "approval", json!({}))])
            .by("scout", asking(&[1, 2], json!([])).with(json!({"required_authority": "owner"})));
    log.by("morgan", decision("approved")).is_lawful();
    log.by("sam", decision("approved")).breaks(ReservedNeedsOwner, "reserved");
}

#[test]
fn a_rule_that_is_not_final_leaves_the_choice_to_a_narrower_one() {
    let ask = |is_final| {
        let narrower = rule(2, "approval", json!({"resource": "order/*", "approvers": two_of_finance()}));
        with_finance(&[rule(1, "approval", json!({"final": is_final})), narrower])
            .by("scout", asking(&[1, 2], json!([two_of_finance()])))
    };
    ask(false).is_lawful();
    ask(true).breaks_even_redacted(PolicyWasFollowed, "such an approval");
}

#[test]
fn a_quorum_takes_so_many_different_people_who_still_belong() {
    let (log, call) = (pending().by("alex", partly()), || approved(decided_by(&[1]).on("order/1")));
    log.by("robin", decision("approved")).by("scout", call()).is_lawful();
    log.by("scout", call()).breaks_at(log.size() + 1, LAW, "nobody had approved");
    log.by("alex", decision("approved")).breaks(LAW, "approved before");
    pending().by("alex", decision("approved")).breaks(LAW, "every quorum");

    let left = log.by("morgan", step("group.member.remove", "finance", json!({"user_id": "$alex"})));
    for log in [left, log.by("sam", disabling("alex"))] {
        log.by("robin", partly()).is_lawful();
        log.by("robin", decision("approved")).breaks(LAW, "every quorum");
    }
}

#[test]
fn an_owner_may_reject_in_place_of_the_approvers_and_not_approve() {
    pending().by("morgan", decision("rejected")).is_lawful();
    pending().by("alex", decision("rejected")).is_lawful();
    pending().by("morgan", partly()).breaks(LAW, "only its approvers");
    pending().by("hr", decision("rejected")).breaks(LAW, "only its approvers");
    let log = pending().by("alex", api_token("alex", "morgan").named("script"));
    log.using("alex", "script", partly()).breaks(LAW, "interactive");
}

#[test]
fn the_accountable_owner_is_whoever_answers_for_the_agent_at_the_decision() {
    let log = ruled(&[rule(1, "approval", json!({"approvers": {"accountable_owner": true}}))])
        .by("scout", asking(&[1], json!([{"accountable_owner": true, "count": 1}])));
    log.by("morgan", decision("approved")).is_lawful();
    let log = log.by("morgan", offer("scout", "alex")).by("alex", acceptance("scout", "alex"));
    log.by("alex", decision("approved")).is_lawful();
    log.by("morgan", decision("approved")).breaks(LAW, "only its approvers");
}

#[test]
fn an_approval_binds_all_that_the_call_says() {
    let said = || json!({"resources": ["a"], "commands": ["ls"], "arguments": {"n": 1}});
    let log = ruled(&[rule(1, "approval", json!({}))])
        .by("scout", paused_by(&[1], said()))
        .by("sam", decision("approved"));
    let with = |member: &str, value| {
        let mut text = said();
        text[member] = value;
        log.by("scout", approved(decided_by(&[1]).text(text)))
    };
    with("note", json!("Lists")).is_lawful();
    with("arguments", json!({"n": 1.0})).is_lawful();
    let others = json!({"resources": ["a", "b"], "commands": ["rm"], "mentions": ["b"], "opaque": true, "arguments": {"n": 2}});
    for (member, value) in others.as_object().unwrap() {
        with(member, value.clone()).breaks_at(log.size() + 1, LAW, "another action");
    }
}

#[test]
fn an_approver_or_an_owner_withdraws_what_is_approved() {
    let asked = ruled(&[rule(1, "approval", json!({}))]).by("scout", paused_by(&[1], json!({})));
    let withdrawn_by =
        |person| asked.by("sam", decision("approved")).by(person, bare("approval.withdraw", "approval"));
    withdrawn_by("sam").is_lawful();
    withdrawn_by("morgan").is_lawful();
    withdrawn_by("alex").breaks(LAW, "only the requester");
}

#[test]
fn only_the_requester_withdraws_what_is_pending_and_nobody_what_has_ended() {
    let (log, withdrawal) = (pending(), || bare("approval.withdraw", "approval"));
    log.by("sam", flag("scout", "flag")).by("scout", withdrawal()).is_lawful();
    log.by("morgan", withdrawal()).breaks(LAW, "only the requester");
    log.at(1_000).by("scout", withdrawal()).breaks(LAW, "expired");
    log.by("scout", withdrawal()).by("alex", partly()).breaks(LAW, "used up");

    let with_capability = |scope: &str| {
        let terms =
            json!({"run_id": "$run", "agent_id": "$scout", "scopes": [scope], "expires_at": time(60)});
        log.by("scout", step("capability.issue", "key", terms)).using("scout", "key", withdrawal())
    };
    with_capability("tool:*t").is_lawful();
    with_capability("tool:other").breaks(LAW, "outside the run capability");
}

#[test]
fn an_approver_has_a_token_that_no_admin_minted() {
    let minted_by = |minter| {
        pending().by(minter, token("alex", Some(minter)).named("second")).using("alex", "second", partly())
    };
    minted_by("morgan").is_lawful();
    minted_by("sam").breaks(LAW, "came from an admin");
}
