//! What version 2 records of refusals, and of a database without an anchor.

use govledger_audit::Law::ActorHadAuthority as LAW;
use serde_json::json;

use crate::forge::*;

fn counted(code: &str, whose: Option<&str>) -> Step {
    let count = json!({"principal_id": whose, "action": "tool.call", "code": code, "count": 90});
    refusal("refusal.aggregate", code).with(json!({"counts": [count]}))
}

#[test]
fn refusals_are_counted_in_their_senders_name_without_a_token() {
    let (log, of_scout) = (Log::acme_under(2), || counted("policy_denied", Some("$scout")));
    log.using("scout", "", of_scout()).by("root", counted("forbidden", None)).is_lawful();
    log.by("sam", disabling("scout")).using("scout", "", of_scout()).is_lawful();
    log.using("pilot", "", of_scout()).breaks(LAW, "of another");
    log.using("invented", "", counted("forbidden", None)).breaks(LAW, "unknown");
    log.by("scout", of_scout()).breaks(LAW, "only the ledger counts");
    log.by("scout", of_scout().doing("tool.call")).breaks(LAW, "exactly a");
    log.using("scout", "", refusal("tool.call", "policy_denied")).breaks(LAW, "used no token");
    Log::acme_under(1).using("scout", "", of_scout()).breaks(LAW, "version 1 of the rules has no such");
}

#[test]
fn a_count_is_no_wrong_code() {
    let log = (0..5).fold(Log::acme_under(2), |log, _| {
        log.using("morgan", "", counted("step_up_failed", Some("$morgan")))
    });
    log.by("morgan", step_up("morgan", 30)).is_lawful();
}

#[test]
fn the_system_counted_them_only_in_version_1() {
    let counts = || {
        step(
            "refusal.aggregate",
            "",
            json!({"counts": [{"action": "tool.call", "code": "forbidden", "count": 9}]}),
        )
    };
    Log::acme_under(1).by("system", counts()).is_lawful();
    Log::acme_under(2).by("system", counts()).breaks(LAW, "version 2 of the rules has no such");
}

#[test]
fn a_refusal_keeps_only_a_part_of_a_large_call() {
    let keeping = |version, bytes| {
        let text = json!({"resource": "a".repeat(4_000), "arguments": "b".repeat(bytes)});
        Log::acme_under(version).by("scout", refusal("tool.call", "policy_denied").text(text))
    };
    keeping(2, 4_000).is_lawful();
    keeping(1, 5_000).is_lawful();
    keeping(2, 5_000).breaks(LAW, "more of the call");
}

#[test]
fn only_root_accepts_a_database() {
    let (log, accept) = (Log::acme_under(2), || bare("log.accept", ""));
    log.by("root", accept()).is_lawful();
    log.by("morgan", accept()).breaks(LAW, "lacked");
    log.by("system", accept()).breaks(LAW, "system has no authority");
}
