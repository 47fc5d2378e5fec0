//! The move from version 1 of the rules to version 2.

use govledger_audit::{
    Check,
    Law::{ActorHadAuthority as LAW, ApprovalBinds, PolicyWasFollowed},
};
use govledger_model::RuleId;
use serde_json::{Value, json};

use super::approval_binds::{payment, pending, request};
use crate::forge::*;

fn outdated(action: &'static str, subject: &str) -> Step {
    bare(action, subject).caused_by("policy_changed")
}

/// A payment of version 1 is approved and remembered.
fn with_approvals() -> Log {
    let terms =
        json!({"action_type": "tool:pay", "risk_level": "high", "max_amount": 10, "arguments_digest": null});
    pending().without_twin().by("morgan", [standing().with(terms), decision("approved")])
}

#[test]
fn only_the_system_upgrades_and_only_forwards() {
    let log = Log::acme_under(1);
    let upgraded = log.by("system", upgrade(2));
    upgraded.is_lawful();
    log.by("morgan", upgrade(2)).breaks(LAW, "lacked");
    log.by("root", upgrade(2)).breaks(LAW, "root has no authority");
    for (log, version) in [(&log, 0), (&log, 1), (&upgraded, 1), (&upgraded, 2), (&Log::acme_under(2), 2)] {
        log.by("system", upgrade(version)).breaks(LAW, "no later version");
    }
    log.at(90 * DAY)
        .by("system", [bare("token.expire", "sam-token"), upgrade(2)])
        .breaks(LAW, "something else");
    assert_cannot_verify(&log.by("system", upgrade(3)).export().audit(), Check::Version);
    assert_cannot_verify(&Log::acme_under(3).export().audit(), Check::Version);
}

#[test]
fn each_event_is_judged_by_the_version_in_force() {
    let rules = json!([
        {"action": "tool:read_file", "class": "read"},
        {"action": "tool:*", "class": "read", "mode": "deny", "resource": "/secrets/*"},
    ]);
    let old = || call().with(json!({"policy_revision": 2}));
    let new = || old().with(json!({"policy_rule": null, "rule_ids": [RuleId::of_position(2, 0)]}));
    let log =
        Log::acme_under(1).by("morgan", policy(rules)).by("scout", old().named("first").on("/secrets/key"));
    let log = log.by("system", upgrade(2));
    log.by("scout", new().on("/docs/a")).is_lawful();
    log.by("scout", new().on("/secrets/key")).breaks(PolicyWasFollowed, "denies");
    for of_version_1 in [old(), policy(json!([])).with(json!({"revision": 3}))] {
        log.by("scout", of_version_1).breaks(LAW, "version 2 of the rules has no such");
    }
}

#[test]
fn an_upgrade_ends_exactly_the_approvals_that_were_outdated() {
    let [once, standing] =
        [outdated("approval.expire", "approval"), outdated("standing_approval.expire", "standing")];
    let current = with_approvals();
    current.by("system", [once.clone(), upgrade(2)]).breaks_at(current.size() + 1, LAW, "not outdated");
    let change = || policy(json!([])).with(json!({"revision": 3}));
    current.by("morgan", [once.clone(), change()]).breaks_at(current.size() + 1, LAW, "does not follow");

    let stale = current.by("morgan", change());
    stale.by("system", [once.clone(), standing.clone(), upgrade(2)]).is_lawful();
    for only in [once, standing] {
        stale.by("system", [only, upgrade(2)]).breaks(LAW, "survives the upgrade");
    }
}

#[test]
fn approvals_carry_over_and_a_standing_one_then_binds_its_arguments() {
    let log = with_approvals().by("system", upgrade(2));
    let call = || payment().with(json!({"policy_rule": null, "rule_ids": [RuleId::of_position(2, 0)]}));
    let again = || covered(call()).named("again").with(json!({"arguments_digest": null}));
    log.by("scout", approved(call())).by("scout", again()).is_lawful();
    log.by("scout", again().text(json!({"resource": "invoice/1", "arguments": {"to": "lee"}})))
        .breaks(ApprovalBinds, "does not cover");
}

#[test]
fn a_log_of_version_1_has_nothing_of_version_2() {
    let with_rule = |member: &str, value: Value| {
        let mut rule = json!({"action": "tool:it", "class": "read"});
        rule[member] = value;
        policy(json!([rule]))
    };
    let capability =
        json!({"run_id": "$run", "agent_id": "$scout", "scopes": ["tool:**"], "expires_at": time(60)});
    let too_new = [
        with_rule("final", json!(true)),
        with_rule("id", json!("$rule")),
        with_rule("limits", json!([{"calls": 1, "per": "day"}])),
        with_rule("resource", json!("*.pem")),
        policy(json!([])).with(json!({"observed": ["$scout"]})),
        put(2, &[]),
        delegation("new", "scout", &["tool:*_file"]),
        delegation("new", "scout", &["tool:*"]).with(json!({"resources": ["docs/**"]})),
        step("capability.issue", "key", capability),
        call().with(json!({"rule_ids": rule_ids(&[1])})),
        call().with(json!({"amount_from_arguments": true})),
        call().text(json!({"resource": "docs/a", "resources": ["/secrets/key"]})),
        invented_settlement().with(json!({"counted_by": rule_ids(&[1])})),
        invented_settlement().with(json!({"overrun": 1})),
        invented_settlement().with(json!({"cleared_overrun": 1})),
        call().with(json!({"decided_on_secret": true})),
        call().text(json!({"note": "Reads"})),
        request().with(json!({"decided_on_secret": true})),
        bare("token.revoke_all", "sam"),
        bare("token.revoke", "sam-token").caused_by("revocation"),
        bare("token.revoke", "sam-token").caused_by("demotion"),
        bare("totp.reset", "sam").caused_by("departure"),
        step("totp.enrol", "morgan", json!({"nonce": digest("nonce"), "unconfirmed": true})),
        step_up("morgan", 30).with(json!({"confirms": true})),
        step("agent.deprovision", "alex", json!({"keep_minted": true})),
        agent("new", "model").with(json!({"flag_id": "$flag"})),
        flag("scout", "flag").caused_by("emergency_stop").with(json!({"no_change": true})),
        lift("scout", "flag").caused_by("stop_lifted"),
        step("agent.lift_all", "", json!({"lifted_count": 0})),
        bare("agent.custody_lapse", "scout"),
        step("transfer.cancel", "offer", json!({"agent_id": "$scout", "cause": "return"})),
        acceptance("scout", "alex").with(json!({"request_seq": 1})),
        bare("log.accept", ""),
        refusal("log.accept", "forbidden"),
        refusal("tool.call", "policy_denied").with(json!({"amount_from_arguments": true})),
        refusal("tool.call", "policy_denied")
            .text(json!({"truncated": {"bytes": 9_000, "sha256": digest("whole")}})),
        request().with(json!({"approvers": [{"count": 2}]})),
        decision("approved").with(json!({"partial": true})),
        standing().with(json!({"max_amount": 1})),
        bare("approval.withdraw", "approval"),
        refusal("tool.call", "policy_denied").with(json!({"rule_ids": rule_ids(&[1])})),
    ];
    let log = Log::acme_under(1);
    for event in too_new {
        log.by("morgan", event).breaks(LAW, "version 1 of the rules has no such");
    }
}

#[test]
fn an_authenticator_that_never_gave_a_code_locks_no_token_afterwards_in_the_laws_or_the_state() {
    let enrolment =
        step("totp.enrol", "sam", json!({"nonce": digest("unused"), "original_minter_id": "$morgan"}));
    let spare = token("sam", Some("morgan")).named("spare").with(json!({"locked": true}));
    let old = Log::acme_under(1).by("sam", enrolment).by("morgan", spare);
    let new = old.by("system", upgrade(2));
    new.using("sam", "spare", flag("scout", "flag")).is_lawful();
    let is_locked = |log: &Log| {
        let mut state = govledger_projections::State::default();
        for line in &log.events {
            govledger_projections::apply_command(
                &mut state,
                &[govledger_model::Event::parse(line.as_bytes()).unwrap()],
            );
        }
        state.tokens.get(id("spare").into()).unwrap().locked
    };
    assert_eq!([&old, &new].map(is_locked), [true, false]);
}
