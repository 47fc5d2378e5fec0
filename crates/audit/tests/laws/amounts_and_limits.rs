//! Amounts that rules read from the arguments, and the limits that count calls and amounts.

use govledger_audit::Law::{PolicyWasFollowed as LAW, WithinDelegation};
use serde_json::{Value, json};

use crate::forge::*;

fn read_from(cents: Value, amount: Option<u64>) -> Step {
    let stated = json!({"amount": amount, "amount_from_arguments": amount.is_some()});
    decided_by(&[1]).with(stated).text(json!({"arguments": {"cents": cents}}))
}

#[test]
fn the_amount_is_the_larger_of_the_sent_one_and_the_argument() {
    let log = ruled(&[rule(1, "allow", json!({"amount_from": "/cents", "approval_above": 50}))]);
    log.by("scout", read_from(json!(50.0), Some(50)).with(json!({"sent_amount": 1}))).is_lawful();
    log.by("scout", read_from(json!(1), None).with(json!({"amount": 50}))).is_lawful();
    log.by("scout", decided_by(&[1]).with(json!({"amount": 50}))).is_lawful();
    log.by("scout", read_from(json!(40), None).with(json!({"amount": 1})))
        .breaks(LAW, "misstates its amount");
    log.by("scout", read_from(json!(1), Some(1)).with(json!({"sent_amount": 40})))
        .breaks_even_redacted(LAW, "its amount");
    log.by("scout", read_from(json!(51), Some(51))).breaks_even_redacted(LAW, "required an approval");
    for faulty in [json!("5"), json!(-5), json!(0.5), json!(1_u64 << 53)] {
        log.by("scout", read_from(faulty, None).with(json!({"amount": 5})))
            .breaks(LAW, "required an approval");
    }
}

#[test]
fn adding_a_resource_does_not_slip_a_call_under_a_threshold() {
    let log = ruled(&[
        rule(1, "allow", json!({"resource": "order/*", "amount_from": "/cents"})),
        rule(2, "allow", json!({"resource": "wire/*", "approval_above": 50})),
    ]);
    let both =
        || decided_by(&[1, 2]).text(json!({"resources": ["order/1", "wire/1"], "arguments": {"cents": 1}}));
    log.by("scout", both().with(json!({"amount": 1}))).is_lawful();
    log.by("scout", both().with(json!({"amount": 1, "amount_from_arguments": true})))
        .breaks(LAW, "required an approval");
}

fn limited(limit: Value) -> Value {
    rule(1, "allow", json!({"limits": [limit]}))
}

fn counted(action: &str, amount: Option<u64>) -> Step {
    decided_by(&[1]).named(action).with(json!({"counted_by": rule_ids(&[1]), "amount": amount}))
}

#[test]
fn a_limit_counts_each_agents_calls_in_the_calendar_period() {
    let log = ruled(&[limited(json!({"calls": 2, "per": "minute"}))]).at(59);
    log.by("scout", decided_by(&[1])).breaks_even_redacted(LAW, "limits that count it");
    let log = log.by("scout", counted("first", None)).by("scout", counted("second", None));
    log.by("scout", counted("third", None)).breaks_even_redacted(LAW, "beyond a limit");
    log.at(60).by("scout", counted("third", None)).is_lawful();
    log.by("morgan", delegation("own", "pilot", &["tool:*"]))
        .by("morgan", dispatch("pilot", "other"))
        .by("pilot", counted("third", None).with(json!({"run_id": "$other", "delegation_chain": ["$own"]})))
        .is_lawful();
}

#[test]
fn a_count_survives_an_edit_and_ends_with_its_rule() {
    let log =
        ruled(&[limited(json!({"calls": 1, "per": "minute"}))]).by("scout", counted("first", None)).at(60);
    let (mut daily, again) = (limited(json!({"calls": 1, "per": "day"})), counted("again", None));
    log.by("morgan", put(3, &[]).with(json!({"removed": rule_ids(&[1])})))
        .by("morgan", put(4, &[daily.clone()]))
        .by("scout", again.clone().with(json!({"policy_revision": 4})))
        .is_lawful();
    daily["version"] = json!(2);
    log.by("morgan", put(3, &[daily]))
        .by("scout", again.with(json!({"policy_revision": 3})))
        .breaks(LAW, "beyond a limit");
}

#[test]
fn a_rule_counts_a_call_even_where_it_gives_way() {
    let wide = rule(1, "approval", json!({"limits": [{"calls": 1, "per": "day"}]}));
    let log = ruled(&[wide, rule(2, "allow", json!({"resource": "docs/*"}))]);
    let call = |action| counted(action, None).with(json!({"rule_ids": rule_ids(&[2])})).on("docs/a");
    log.by("scout", call("first").with(json!({"counted_by": null})))
        .breaks_even_redacted(LAW, "limits that count it");
    log.by("scout", call("first"))
        .is_lawful()
        .by("scout", call("second"))
        .breaks_even_redacted(LAW, "beyond a limit");
}

#[test]
fn a_settlement_corrects_the_amount_of_the_period_that_its_call_fell_in() {
    let log =
        ruled(&[limited(json!({"amount": 30, "per": "minute"}))]).by("scout", counted("action", Some(30)));
    let settled =
        || settlement(30, 10).with(json!({"rule_ids": rule_ids(&[1]), "counted_by": rule_ids(&[1])}));
    log.by("sam", settled()).by("scout", counted("next", Some(20))).is_lawful();
    log.by("sam", settled()).by("scout", counted("next", Some(21))).breaks(LAW, "beyond a limit");
    log.by("sam", settled().with(json!({"counted_by": null}))).breaks(WithinDelegation, "no such call");
    let later = log.at(60).by("scout", counted("next", Some(30))).by("sam", settled());
    later.by("scout", counted("last", Some(1))).breaks(LAW, "beyond a limit");
}

#[test]
fn a_limit_may_pause_and_then_no_standing_approval_is_enough() {
    let log = ruled(&[limited(json!({"amount": 30, "per": "day", "beyond": "approval"}))]);
    log.by("scout", counted("action", None)).breaks(LAW, "required an approval");
    log.by("scout", counted("action", Some(31))).breaks(LAW, "required an approval");
    let log = (log.by("scout", paused_by(&[1], json!({})).with(json!({"amount": 31}))))
        .by("morgan", [standing().with(json!({"max_amount": 31})), decision("approved")]);
    log.by("scout", approved(counted("action", Some(31)))).is_lawful();
    log.by("scout", covered(counted("action", Some(31)))).breaks(LAW, "more than a standing approval");
}

#[test]
fn the_currency_stays_while_amounts_are_in_force() {
    let to_yen = || settings(json!({"currency": "JPY"}));
    let breaks = |log: Log| {
        log.by("morgan", to_yen()).breaks(govledger_audit::Law::ActorHadAuthority, "changes the currency")
    };
    let unbudgeted = |members: Value| {
        let log = ruled(&[rule(1, "approval", members)]).by("morgan", bare("delegation.revoke", "tools"));
        log.by("morgan", delegation("free", "scout", &["tool:*"]))
    };
    let plain = unbudgeted(json!({"limits": [{"calls": 5, "per": "day"}]}));
    plain.by("morgan", to_yen()).is_lawful();
    breaks(ruled(&[]));
    breaks(unbudgeted(json!({"approval_above": 9_000})));
    breaks(unbudgeted(json!({"limits": [{"amount": 9_000, "per": "day"}]})));

    let request = paused_by(&[1], json!({})).with(json!({"amount": 9_000, "delegation_chain": ["$free"]}));
    let asked = unbudgeted(json!({})).by("scout", request);
    breaks(asked.clone());
    asked.by("morgan", decision("rejected")).by("morgan", to_yen()).is_lawful();
    let remembered =
        asked.by("morgan", [standing().with(json!({"max_amount": 9_000})), decision("approved")]);
    breaks(remembered.by("scout", bare("approval.withdraw", "approval")));

    ruled(&[]).by("morgan", settings(json!({"approval_ttl_seconds": 600}))).is_lawful();
    Log::acme_under(1).by("morgan", to_yen()).is_lawful();
}
