//! What a report mentions of a lawful log.

use govledger_audit::ErasureEntry;
use serde_json::json;

use crate::{
    forge::*,
    laws::settlements::{overrunning, reserved},
};

fn kinds(erasure: &ErasureEntry) -> Vec<String> {
    erasure
        .erased
        .iter()
        .map(|it| format!("{} {} {} of {}", it.count, it.decision, it.action, it.actor))
        .collect()
}

#[test]
fn an_erasure_says_whose_events_of_what_kind_and_who_erased() {
    let log = (Log::acme().by("scout", call().on("a")).by("scout", call().named("next").on("b")))
        .by("scout", refusal("tool.call", "policy_denied").on("c"))
        .by("morgan", flag("pilot", "flag"))
        .by("scout", call().named("textless"));
    let erased = Vec::from_iter(log.size() - 4..=log.size());
    let log = erased.iter().fold(log.by("morgan", erasure(&erased)), |log, seq| log.without_text(*seq));
    let report = log.is_lawful().export().audit();
    assert_eq!(report.erasures[0].erased_by.to_string(), "morgan");
    assert_eq!(
        kinds(&report.erasures[0]),
        ["1 allow agent.flag of morgan", "2 allow tool.call of scout", "1 deny tool.call of scout"]
    );
    assert_eq!(
        json!(report)["erasures"][0]["erased"][1]["actor"],
        json!({"kind": "principal", "id": id("scout"), "name": "scout"})
    );

    let redacted = log.export().redacted().audit();
    assert_eq!(kinds(&redacted.erasures[0])[1], format!("2 allow tool.call of {}", id("scout")));
}

#[test]
fn a_name_that_is_erased_later_gives_way_to_the_id() {
    let log = Log::acme()
        .by("morgan", erasure(&[]))
        .by("morgan", bare("agent.update", "morgan").setting(json!({"name": "Mo"})));
    let eraser = |log: &Log| log.is_lawful().export().audit().erasures[0].erased_by.to_string();
    assert_eq!(eraser(&log), "Mo");
    let erased = log.by("morgan", erasure(&[log.size()]));
    for log in [erased.without_text(log.size()), erased] {
        assert_eq!(eraser(&log), id("morgan").to_string());
    }
}

#[test]
fn an_erasure_of_many_kinds_lists_ten_and_counts_the_rest() {
    let (before, actions) = (Log::acme(), ["agent.flag", "agent.lift", "grant.create", "token.issue"]);
    let refusals =
        ["sam", "alex", "robin"].into_iter().flat_map(|actor| actions.map(|action| (actor, action)));
    let log = refusals.fold(before.clone(), |log, (actor, action)| {
        log.by(actor, refusal(action, "forbidden").text(json!({"reason": "No"})))
    });
    let report = log.by("morgan", erasure(&Vec::from_iter(before.size() + 1..=log.size()))).export().audit();
    assert_eq!((report.erasures[0].erased.len(), report.erasures[0].unlisted_count), (10, 2));
}

#[test]
fn overruns_corrections_and_acceptances_are_listed() {
    let call_sequence = reserved().size();
    let log = (reserved().by("pilot", overrunning(10, 990)))
        .by("morgan", correction(10, 7).with(json!({"cleared_overrun": 990})))
        .by("root", bare("log.accept", ""));
    let party = |name| json!({"kind": "principal", "id": id(name), "name": name});
    let report = json!(log.is_lawful().export().audit());
    let overrun =
        json!({"sequence": call_sequence + 1, "at": time(0), "agent": party("pilot"), "amount": 990});
    let corrected = json!({
        "sequence": call_sequence + 2, "at": time(0), "corrected_by": party("morgan"), "call_sequence": call_sequence,
        "old_amount": 10, "cleared_overrun": 990, "amount": 7,
    });
    assert_eq!(report["overruns"], json!({"count": 1, "first": [overrun]}));
    assert_eq!(report["corrections"], json!({"count": 1, "first": [corrected]}));
    assert_eq!(report["accepts"], json!([{"sequence": log.size(), "at": time(0)}]));

    let many = (0..100).fold(log, |log, _| log.by("morgan", correction(7, 7))).export().audit().corrections;
    assert_eq!((many.count, many.first.len()), (101, 100));
}
