//! A rejected call stays refused until its approval would have expired, in either version.

use govledger_audit::Law::ApprovalBinds as LAW;
use serde_json::json;

use super::approval_binds::{payment, pending, request};
use crate::forge::*;

const REJECTED: &str = "had been rejected";

fn again() -> Step {
    request().named("again").with(json!({"expires_at": time(1_000)}))
}

#[test]
fn it_is_not_asked_for_again() {
    let log = pending().by("sam", decision("rejected"));
    log.at(199).by("scout", again()).breaks_even_redacted(LAW, REJECTED);
    log.at(200).by("scout", again()).is_lawful();
    let with_other_digest = || again().with(json!({"request_digest": digest("other")}));
    log.by("scout", with_other_digest()).breaks(LAW, REJECTED);
    log.by("scout", with_other_digest().with(json!({"amount": 9}))).is_lawful();
    let other_arguments = json!({"presentation": {"resource": "invoice/1", "arguments": {}}});
    log.by("scout", with_other_digest().text(other_arguments)).is_lawful();
}

#[test]
fn a_clock_reset_does_not_bring_it_back() {
    let log = pending().by("sam", decision("rejected")).at(200).by("sam", flag("pilot", "flag"));
    log.at(10)
        .by("root", step("log.clock_reset", "", json!({"previous_at": time(200)})))
        .by("scout", again())
        .is_lawful();
}

#[test]
fn no_other_approval_or_standing_approval_gets_round_it() {
    let terms =
        json!({"action_type": "tool:pay", "risk_level": "high", "max_amount": 10, "arguments_digest": null});
    let remembered =
        pending().by("scout", again()).by("morgan", [standing().with(terms), decision("approved")]);
    let log = remembered.by("sam", decision("rejected").named("again"));
    let standing_use = || covered(payment()).with(json!({"arguments_digest": null}));
    remembered.by("scout", approved(payment())).by("scout", standing_use().named("next")).is_lawful();
    log.by("scout", approved(payment())).breaks_even_redacted(LAW, REJECTED);
    log.by("scout", standing_use()).breaks(LAW, REJECTED);
    log.by("scout", standing_use().with(json!({"amount": 9}))).is_lawful();
}

#[test]
fn it_does_not_bind_a_call_that_needs_no_approval_any_more() {
    let allowing = policy(json!([{"action": "tool:pay", "class": "read"}])).with(json!({"revision": 3}));
    let log = pending().by("sam", decision("rejected")).by("morgan", allowing);
    log.by("scout", payment().with(json!({"class": "read", "policy_revision": 3}))).is_lawful();
}
