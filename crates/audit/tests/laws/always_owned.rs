use govledger_audit::Law::AlwaysOwned as LAW;
use serde_json::json;

use crate::forge::*;

fn forced(from: &str, to: &str) -> Step {
    step(
        "transfer.force_assign",
        "forced",
        json!({"agent_id": "$scout", "from_owner_id": from, "to_owner_id": to}),
    )
}

fn ended(action: &'static str) -> Step {
    step(action, "offer", json!({"agent_id": "$scout"}))
}

#[test]
fn an_active_person_answers_for_every_new_agent() {
    let (log, new) = (Log::acme(), |owner| agent("new", "model").with(json!({"owner_id": owner})));
    log.by("sam", new(Some("$alex"))).is_lawful();
    log.by("sam", new(None)).breaks(LAW, "no active person");
    log.by("sam", new(Some("$scout"))).breaks(LAW, "no active person");
}

#[test]
fn a_deleted_agent_changes_hands_no_more() {
    let log = Log::acme();
    log.by("sam", forced("$morgan", "$alex")).is_lawful();
    log.by("morgan", [revocation("scout"), bare("agent.delete", "scout")])
        .by("sam", forced("$morgan", "$alex"))
        .breaks(LAW, "was deleted");
}

#[test]
fn only_the_recipient_accepts_and_only_while_it_is_pending() {
    let (log, accept) = (Log::acme().by("morgan", offer("scout", "alex")), || acceptance("scout", "alex"));
    log.by("alex", accept()).by("alex", flag("scout", "flag")).is_lawful();
    log.by("morgan", accept()).breaks(LAW, "only the recipient");
    log.at(3 * DAY).by("alex", accept()).breaks(LAW, "no longer pending");
    log.by("morgan", offer("scout", "robin").named("second")).breaks(LAW, "in flight");
    let overruled = log.by("sam", [ended("transfer.supersede"), forced("$morgan", "$robin")]);
    overruled.is_lawful().by("alex", accept()).breaks(LAW, "not in flight");
}

#[test]
fn a_deferred_transfer_completes_when_it_is_both_accepted_and_due() {
    let log = Log::acme().by("morgan", offer("scout", "alex").with(json!({"effective_at": time(60)})));
    log.by("alex", acceptance("scout", "alex")).breaks(LAW, "time agreed");
    log.at(60).by("system", ended("transfer.complete")).breaks(LAW, "not accepted");
    let accepted = log.by("alex", acceptance("scout", "alex").with(json!({"effective": false})));
    accepted.at(60).by("system", ended("transfer.complete")).is_lawful();
    accepted.at(59).by("system", ended("transfer.complete")).breaks(LAW, "not due");
}

#[test]
fn custody_has_no_gap() {
    let log = Log::acme();
    log.by("sam", forced("$morgan", "$alex")).is_lawful();
    log.by("sam", forced("$robin", "$alex")).breaks(LAW, "not from the person");
    log.by("sam", forced("$morgan", "$pilot")).breaks(LAW, "not another active person");
}

#[test]
fn a_person_who_leaves_hands_their_agents_over() {
    let log = Log::acme().by("sam", forced("$morgan", "$alex"));
    let handover = offer("scout", "sam").with(json!({"from_owner_id": "$alex"})).caused_by("departure");
    log.by("morgan", handover.into_iter().chain(disabling("alex"))).is_lawful();
    log.by("morgan", disabling("alex")).breaks(LAW, "neither offered");
    log.by("morgan", offer("pilot", "robin")).by("morgan", disabling("robin")).breaks(LAW, "stays in flight");
}

#[test]
fn from_version_2_on_a_transfer_takes_effect_with_its_true_parties_and_request() {
    let log = Log::acme_under(2).by("morgan", offer("scout", "alex").with(json!({"effective_at": time(60)})));
    let accept = || acceptance("scout", "alex").with(json!({"effective": false}));
    let accepted = log.by("alex", accept()).at(60);
    accepted.by("system", ended("transfer.complete")).is_lawful();
    for wrong in [json!({"from_owner_id": "$sam"}), json!({"request_seq": 2})] {
        log.by("alex", accept().with(wrong.clone())).breaks(LAW, "misstates");
        accepted.by("system", ended("transfer.complete").with(wrong)).breaks(LAW, "misstates");
    }
    accepted
        .by("system", ended("transfer.complete").with(json!({"to_owner_id": "$sam"})))
        .breaks(LAW, "misstates");
    log.by("alex", accept().with(json!({"request_seq": null})))
        .breaks(govledger_audit::Law::ActorHadAuthority, "no such event");
}
