//! Settlements, overruns and corrections.

use govledger_audit::Law::{ActorHadAuthority, PolicyWasFollowed, WithinDelegation as LAW};
use serde_json::json;

use crate::forge::*;

#[test]
fn a_settlement_names_a_call_that_there_was_and_settles_it_once() {
    Log::acme().by("scout", invented_settlement()).breaks_even_redacted(LAW, "no such call");
    for reserved in [0, 5] {
        let log = Log::acme().by("scout", call().with(json!({"amount": reserved})));
        let settled = log.by("scout", settlement(reserved, 5));
        settled.is_lawful().by("scout", settlement(reserved, 5)).breaks(LAW, "no such call");
        settled.by("scout", settlement(5, 5)).breaks(LAW, "no such call");
        let elsewhere =
            invented_settlement().with(json!({"reserved": reserved, "authorized_seq": log.size()}));
        log.by("scout", elsewhere.named("invented")).breaks(LAW, "no such call");
    }
}

#[test]
fn it_restates_all_of_the_call() {
    let log = Log::acme().by("scout", call());
    for other in [
        json!({"agent_id": "$pilot"}),
        json!({"run_id": "$other"}),
        json!({"action_type": "tool:read_mail"}),
        json!({"class": "write"}),
        json!({"delegation_chain": []}),
        json!({"policy_revision": 2}),
        json!({"would_deny": true}),
        json!({"approval_id": "$approval"}),
        json!({"standing_approval_id": "$standing"}),
        json!({"authorized_seq": 2}),
        json!({"authorized_at": time(1)}),
    ] {
        log.at(1).by("sam", settlement(0, 5).with(other)).breaks(LAW, "no such call");
    }
}

fn spending(amount: u64) -> Step {
    decided_by(&[1]).with(json!({"amount": amount, "counted_by": rule_ids(&[1])}))
}

/// `pilot` has reserved 4 of the 10 that `scout` carved for it. A limit allows each agent 1,000 a day.
pub(crate) fn reserved() -> Log {
    ruled(&[rule(1, "allow", json!({"limits": [{"amount": 1_000, "per": "day"}]}))])
        .by(
            "scout",
            delegation("part", "pilot", &["tool:*"]).with(json!({"parent_id": "$tools", "budget": 10})),
        )
        .by("morgan", dispatch("pilot", "second"))
        .by("pilot", pilots(4))
}

fn pilots(amount: u64) -> Step {
    spending(amount).with(json!({"run_id": "$second", "delegation_chain": ["$tools", "$part"]}))
}

pub(crate) fn overrunning(amount: u64, overrun: u64) -> Step {
    settlement(4, amount).with(json!({"overrun": overrun, "reported_amount": amount + overrun}))
}

#[test]
fn an_agent_raises_only_as_far_as_its_own_link_has_room() {
    for log in [reserved(), reserved().by("sam", bare("delegation.revoke", "part"))] {
        log.by("pilot", settlement(4, 10)).is_lawful();
        log.by("pilot", overrunning(10, 990)).by("scout", spending(90).named("next")).is_lawful();
        log.by("pilot", settlement(4, 11)).breaks(LAW, "more than was left");
        log.by("pilot", overrunning(9, 991)).breaks(LAW, "misstates the overrun");
        log.by("pilot", overrunning(10, 990).with(json!({"overrun": 1})))
            .breaks(LAW, "misstates the overrun");
        log.by("pilot", overrunning(10, 990).with(json!({"overrun": null})))
            .breaks(LAW, "misstates the overrun");
        log.by("sam", settlement(4, 1_000)).is_lawful();
        log.by("sam", overrunning(10, 990)).breaks(LAW, "only the agent's own");
    }
    Log::acme_under(1).by("scout", call()).by("scout", settlement(0, 1_000)).is_lawful();
}

#[test]
fn nor_further_than_a_link_above_has() {
    let log = reserved().by("scout", spending(94).named("next"));
    log.by("pilot", overrunning(6, 4)).is_lawful();
    log.by("pilot", settlement(4, 7)).breaks(LAW, "more than was left");
}

#[test]
fn a_link_that_has_ended_has_its_room_only_once() {
    let log = reserved().by("pilot", pilots(0).named("other")).by("sam", bare("delegation.revoke", "part"));
    let log = log.by("pilot", settlement(0, 6).named("other"));
    log.by("pilot", overrunning(4, 6)).is_lawful();
    log.by("pilot", settlement(4, 10)).breaks(LAW, "more than was left");
}

#[test]
fn a_limit_counts_an_overrun_until_it_is_corrected() {
    let log =
        reserved().by("pilot", overrunning(10, 990)).by("morgan", delegation("more", "pilot", &["tool:*"]));
    let next = |amount| pilots(amount).named("next").with(json!({"delegation_chain": ["$more"]}));
    log.by("pilot", next(1)).breaks(PolicyWasFollowed, "beyond a limit");
    let corrected = log.by("morgan", correction(10, 7).with(json!({"cleared_overrun": 990})));
    corrected.by("pilot", next(993)).is_lawful();
    corrected.by("pilot", next(994)).breaks(PolicyWasFollowed, "beyond a limit");
    corrected.by("pilot", pilots(3).named("next")).is_lawful();
    corrected.by("pilot", pilots(4).named("next")).breaks(LAW, "budget");
}

#[test]
fn an_owner_corrects_what_last_counted_for_90_days() {
    let open = reserved()
        .by("morgan", token("morgan", None).named("long").with(json!({"expires_at": time(365 * DAY)})));
    open.by("morgan", correction(4, 1)).breaks(LAW, "no such call");
    open.at(DAY).by("system", bare("action.expire", "action")).by("morgan", correction(4, 1)).is_lawful();

    let log = open.by("pilot", overrunning(10, 990));
    let first = || correction(10, 1).with(json!({"cleared_overrun": 990}));
    log.by("morgan", first()).by("morgan", correction(1, 2)).is_lawful();
    log.by("morgan", first()).by("morgan", first()).breaks(LAW, "no such call");
    log.by("morgan", correction(10, 1)).breaks(LAW, "no such call");
    log.by("morgan", first().with(json!({"overrun": 5}))).breaks(LAW, "no overrun");
    log.by("sam", first()).breaks(ActorHadAuthority, "lacked");
    log.at(90 * DAY - 1).using("morgan", "long", first()).is_lawful();
    log.at(90 * DAY).using("morgan", "long", first()).breaks(LAW, "too late");
}
