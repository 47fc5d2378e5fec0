//! A model whose accountable owner has left, from version 2 on.

use govledger_audit::Law::{ActorHadAuthority, AlwaysOwned, SuspendedNeverActs as LAW};
use serde_json::json;

use crate::forge::*;

const WINDOW: u64 = 3 * DAY;

fn forced(name: &str, from: &str, to: &str) -> Step {
    step(
        "transfer.force_assign",
        name,
        json!({"agent_id": "$scout", "from_owner_id": from, "to_owner_id": to}),
    )
}

/// `alex` answers for `scout`, and leaves.
fn vacant(version: u32, handover: Step) -> Log {
    let log = Log::acme_under(version).by("sam", forced("first", "$morgan", "$alex"));
    log.by("morgan", handover.into_iter().chain(disabling("alex")))
}

fn escalation() -> Step {
    bare("transfer.escalate", "scout")
}

fn acts(log: &Log) -> Log {
    log.by("scout", bare("run.event", "run"))
}

fn comeback() -> Step {
    update("alex", json!({"status": "active"}))
}

#[test]
fn it_is_suspended_once_the_window_of_that_time_has_passed() {
    acts(&vacant(1, escalation()).at(WINDOW)).is_lawful();
    for log in [vacant(2, escalation()), vacant(1, escalation()).by("system", upgrade(2))] {
        let log = log.by("morgan", settings(json!({"transfer_window_seconds": 10 * WINDOW})));
        acts(&log.at(WINDOW - 1)).is_lawful();
        let log = log.at(WINDOW);
        acts(&log).breaks(LAW, "actor was suspended");
        log.by("morgan", dispatch("scout", "second")).breaks_at(log.size() + 1, LAW, "agent was suspended");
        acts(&log.by("morgan", [escalation(), bare("agent.delete", "alex")]))
            .breaks(LAW, "actor was suspended");
        acts(&log.by("morgan", comeback())).is_lawful();
        acts(&log.by("sam", forced("second", "$alex", "$robin"))).is_lawful();
    }
}

#[test]
fn the_system_records_each_lapse_once_when_it_is_due() {
    let (log, lapse) = (vacant(2, escalation()), |model| bare("agent.custody_lapse", model));
    log.at(WINDOW - 1).by("system", lapse("scout")).breaks(ActorHadAuthority, "not due");
    log.at(WINDOW).by("system", lapse("pilot")).breaks(ActorHadAuthority, "not due");
    log.at(WINDOW).by("morgan", lapse("scout")).breaks(ActorHadAuthority, "lacked");
    let lapsed = log.at(WINDOW).by("system", lapse("scout"));
    lapsed.by("system", lapse("scout")).breaks(ActorHadAuthority, "had been recorded");
    let left_again = lapsed
        .by("morgan", comeback())
        .by("morgan", [escalation(), update("alex", json!({"status": "disabled"}))]);
    left_again.at(2 * WINDOW).by("system", lapse("scout")).is_lawful();
}

#[test]
fn a_return_ends_the_offers_that_the_leaving_opened() {
    let handover = || offer("scout", "sam").with(json!({"from_owner_id": "$alex"})).caused_by("departure");
    let cancellation = || step("transfer.cancel", "offer", json!({"agent_id": "$scout", "cause": "return"}));
    vacant(1, handover()).by("morgan", comeback()).is_lawful();
    let log = vacant(2, handover());
    for (actor, main) in
        [("morgan", comeback()), ("root", step("owner.recover", "alex", json!({"revoke_existing": true})))]
    {
        log.by(actor, [cancellation(), main.clone()]).is_lawful();
        log.by(actor, main).breaks(AlwaysOwned, "stays in flight");
    }
    let by_choice = Log::acme_under(2).by("morgan", offer("scout", "sam")).by("morgan", disabling("alex"));
    by_choice.by("morgan", [cancellation(), comeback()]).breaks_at(
        by_choice.size() + 1,
        ActorHadAuthority,
        "does not follow",
    );
}
