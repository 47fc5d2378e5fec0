use govledger_audit::Law::ApprovalBinds as LAW;
use serde_json::json;

use crate::forge::*;

pub(super) fn request() -> Step {
    let data = json!({
        "kind": "tool_call", "action_type": "tool:pay", "class": "payment", "risk_level": "high", "amount": 10,
         "run_id": "$run", "policy_revision": 2, "expires_at": time(200),
        "subject_digest": digest("subject"), "request_digest": digest("request"),
        "presentation_digest": digest("shown"), "presentation_revision": 1, "delegation_chain": ["$tools"],
    });
    step("approval.request", "approval", data).text(json!({"presentation": {"resource": "invoice/1"}}))
}

pub(super) fn with_policy() -> Log {
    let rules = json!([{"action": "tool:pay*", "class": "payment", "mode": "approval"}]);
    Log::acme().stepped_up("sam").stepped_up("alex").by("morgan", policy(rules))
}

pub(super) fn pending() -> Log {
    with_policy().by("scout", [request(), refusal("tool.call", "approval_required")])
}

pub(super) fn payment() -> Step {
    call()
        .with(json!({"action_type": "tool:pay", "class": "payment", "policy_revision": 2, "amount": 10}))
        .on("invoice/1")
}

#[track_caller]
fn cannot_be_used(log: &Log, call: Step, why: &str) {
    log.by("scout", approved(call)).breaks_at(log.size() + 1, LAW, why);
}

#[test]
fn an_approval_is_used_once_in_time_and_after_its_decision() {
    let log = pending().by("sam", decision("approved"));
    cannot_be_used(
        log.at(199).by("scout", approved(payment())).is_lawful(),
        payment().named("again"),
        "used up",
    );
    cannot_be_used(&log.at(200), payment(), "expired");
    cannot_be_used(&pending(), payment(), "nobody had approved");
    cannot_be_used(&pending().by("sam", decision("rejected")), payment(), "rejected");
    log.by("scout", payment().with(json!({"approval_id": "$approval"}))).breaks(LAW, "did not use up");
}

#[test]
fn it_is_for_that_tool_amount_resource_and_policy() {
    let log = pending().by("sam", decision("approved"));
    cannot_be_used(&log, payment().with(json!({"action_type": "tool:payroll"})), "another action");
    cannot_be_used(&log, payment().with(json!({"amount": 11})), "another action");
    cannot_be_used(&log, payment().on("invoice/2"), "another action");
    let changed = log.without_twin().by("morgan", policy(json!([])).with(json!({"revision": 3})));
    cannot_be_used(&changed, payment(), "policy had changed");
}

#[test]
fn an_entitled_person_decides_on_what_was_asked() {
    let log = pending();
    log.by("alex", decision("approved")).breaks(LAW, "only an owner or admin");
    log.by("sam", decision("approved").with(json!({"presentation_digest": digest("other")})))
        .breaks(LAW, "shown another");
    log.by("sam", decision("approved")).by("morgan", decision("rejected")).breaks(LAW, "had been decided");
    let erased = log.by("morgan", erasure(&[log.size() - 1]));
    erased.by("sam", decision("rejected")).is_lawful();
    erased.by("sam", decision("approved")).breaks(LAW, "erased");
}

#[test]
fn nobody_approves_their_own_request_even_through_a_token_that_they_minted() {
    let native = request()
        .with(json!({"kind": "native_action", "class": null, "run_id": null, "delegation_chain": null}));
    let log = (with_policy().by("morgan", person("kim", "admin")).by("morgan", token("kim", Some("morgan"))))
        .by("sam", token("kim", Some("sam")).named("kept"))
        .by("sam", native);
    log.by("kim", decision("approved")).is_lawful();
    log.by("sam", decision("approved")).breaks(LAW, "the requester decided");
    log.using("kim", "kept", decision("approved")).breaks(LAW, "came from the requester");

    let log = log.by("morgan", person("lee", "admin"));
    log.without_twin().by("kim", token("lee", Some("kim"))).by("lee", decision("approved")).is_lawful();
    let relayed = log.using("kim", "kept", token("lee", Some("kim")));
    relayed.by("lee", decision("approved")).breaks(LAW, "came from the requester");
}

#[test]
fn a_request_cannot_understate_what_the_policy_asks() {
    let understated = with_policy().by("scout", request().with(json!({"class": "write"})));
    understated.breaks(govledger_audit::Law::PolicyWasFollowed, "such an approval");
}

#[test]
fn a_standing_approval_covers_the_same_call_at_no_higher_amount() {
    let terms = json!({
        "approval_id": "$approval", "agent_id": "$scout", "action_type": "tool:pay", "subject_digest": digest("subject"),
        "policy_revision": 2, "max_amount": 20, "risk_level": "high", "expires_at": time(DAY),
    });
    let remembering = || [step("standing_approval.create", "standing", terms.clone()), decision("approved")];
    pending().by("sam", remembering()).breaks_at(pending().size() + 1, LAW, "only an owner");

    let log = pending().by("morgan", remembering());
    let covered =
        || payment().with(json!({"standing_approval_id": "$standing", "subject_digest": digest("subject")}));
    log.by("scout", covered()).by("scout", covered().named("again").with(json!({"amount": 20}))).is_lawful();
    log.by("scout", covered().with(json!({"amount": 21}))).breaks(LAW, "does not cover");
    log.by("scout", covered().on("invoice/2")).breaks(LAW, "does not cover");
    log.at(DAY).by("scout", covered()).breaks(LAW, "had ended");
    log.by("sam", bare("standing_approval.revoke", "standing"))
        .by("scout", covered())
        .breaks(LAW, "had ended");
}
