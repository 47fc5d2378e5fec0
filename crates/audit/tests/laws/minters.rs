//! Whoever minted a credential may have kept it. What follows from that for approvals, from version 2 on.

use govledger_audit::Law::{ActorHadAuthority, ApprovalBinds as LAW, StepUpWasFresh};
use serde_json::{Value, json};

use crate::forge::*;

/// `kim` is a second admin, and `scout` has the token `borrowed` from `sam`.
fn company(approvers: Value) -> Log {
    ruled(&[rule(1, "approval", resolved(json!({"approvers": approvers})))])
        .by("morgan", person("kim", "admin"))
        .by("morgan", token("kim", Some("morgan")))
        .by("sam", api_token("scout", "sam").named("borrowed"))
}

fn asking() -> Step {
    paused_by(&[1], json!({}))
}

#[test]
fn a_deciders_token_came_through_no_admin() {
    let log =
        company(json!(null)).by("scout", asking()).by("sam", token("kim", Some("sam")).named("relayed"));
    let log = log.using("kim", "relayed", token("kim", Some("sam")).named("copy"));
    for (token, ruling) in [("relayed", "approved"), ("relayed", "rejected"), ("copy", "approved")] {
        log.using("kim", token, decision(ruling)).breaks(LAW, "came from an admin");
        let promoted = log.by("morgan", step("owner.add", "sam", json!({"old_rank": "admin"})));
        promoted.using("kim", token, decision(ruling)).is_lawful();
    }
}

#[test]
fn an_admin_does_not_approve_what_was_asked_with_their_credential() {
    let log = company(json!(null))
        .using("scout", "borrowed", api_token("scout", "sam").named("copy"))
        .using("scout", "borrowed", capability("own-key", "scout", "run"))
        .by("sam", capability("given-key", "scout", "run"));
    log.by("scout", asking())
        .by("sam", decision("approved"))
        .by("scout", approved(decided_by(&[1])))
        .is_lawful();
    for credential in ["borrowed", "copy", "own-key", "given-key"] {
        let asked = log.using("scout", credential, asking());
        asked.by("sam", decision("approved")).breaks(LAW, "minted the credential that asked");
        asked.by("sam", decision("rejected")).is_lawful();
        asked.by("kim", decision("approved")).is_lawful();
    }
}

#[test]
fn version_1_let_them_and_its_tokens_keep_their_minters() {
    let log = super::approval_binds::with_policy()
        .without_twin()
        .by("sam", api_token("scout", "sam").named("borrowed"));
    let asked = log.using("scout", "borrowed", super::approval_binds::request());
    asked.by("sam", decision("approved")).is_lawful();
    asked
        .by("system", upgrade(2))
        .by("sam", decision("approved"))
        .breaks(LAW, "minted the credential that asked");
}

#[test]
fn they_count_only_as_the_accountable_owner() {
    let forced = json!({"agent_id": "$scout", "from_owner_id": "$morgan", "to_owner_id": "$sam"});
    let (accountable, anyone) = (json!({"accountable_owner": true, "count": 1}), json!({"count": 1}));
    let log = company(json!({"accountable_owner": true}))
        .by("sam", step("transfer.force_assign", "forced", forced));
    let asked = log.using("scout", "borrowed", asking().with(json!({"approvers": [accountable]})));
    asked.by("sam", decision("approved")).is_lawful();

    let terms = json!({"approvers": [anyone, accountable], "policy_revision": 3});
    let log = log.by("morgan", put(3, &[rule(2, "approval", json!({}))]));
    let asked = log.using("scout", "borrowed", paused_by(&[1, 2], json!({})).with(terms));
    asked.by("sam", decision("approved")).breaks(LAW, "every quorum");
    asked
        .by("sam", decision("approved").with(json!({"partial": true})))
        .by("kim", decision("approved"))
        .is_lawful();
}

#[test]
fn an_approver_does_not_mint_the_credential_that_uses_the_approval() {
    let using_borrowed = |approver| {
        let log = company(json!(null)).by("scout", asking()).by(approver, decision("approved"));
        log.using("scout", "borrowed", approved(decided_by(&[1])))
    };
    using_borrowed("kim").is_lawful();
    let log = using_borrowed("sam");
    log.breaks_at(log.size() - 1, LAW, "one of its approvers");
}

#[test]
fn a_code_tells_an_approver_from_the_former_owner_who_minted_both_tokens() {
    let asked =
        (company(json!(null)).stepped_up("sam").by("morgan", person("dana", "owner"))).by("scout", asking());
    asked.at(300).by("sam", decision("approved")).is_lawful();
    let log = asked.by("morgan", update("morgan", json!({"rank": "admin"})));
    log.at(299).by("sam", decision("approved")).is_lawful();
    log.at(300).by("sam", decision("approved")).breaks(StepUpWasFresh, "too long ago");
    log.at(300).by("sam", decision("rejected")).is_lawful();
    for kim in [log.at(300), log.at(300).stepped_up("kim")] {
        kim.by("kim", decision("approved")).breaks(LAW, "a former owner could have both");
        kim.by("kim", decision("rejected")).is_lawful();
    }
}

#[test]
fn only_an_interactive_token_mints_for_another_person() {
    let scripted = |version, minted: Step| {
        let log = Log::acme_under(version).by("sam", api_token("sam", "morgan").named("script"));
        log.using("sam", "script", minted.named("new"))
    };
    scripted(2, api_token("scout", "sam")).is_lawful();
    scripted(1, token("alex", Some("sam"))).is_lawful();
    scripted(2, token("alex", Some("sam"))).breaks(ActorHadAuthority, "only an interactive token");
}
