//! Events of rules version 2 that concern the policy. A rule goes by a number, which orders it as its id does.

use govledger_model::RuleId;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Log, Step, call, digest, merge, step, time};

pub(crate) fn rule_ids(numbers: &[u128]) -> Value {
    json!(Vec::from_iter(numbers.iter().map(|number| Uuid::from_u128(*number))))
}

/// A rule for the tool `it`, of the class `write`, unless `members` say otherwise.
pub(crate) fn rule(number: u128, mode: &str, members: Value) -> Value {
    let mut rule = json!({"id": Uuid::from_u128(number), "version": 1, "action": "tool:it", "class": "write", "mode": mode});
    merge(&mut rule, members);
    rule
}

pub(crate) fn put(revision: u64, rules: &[Value]) -> Step {
    step("policy.set", "", json!({"revision": revision, "put": rules}))
}

/// `acme` in version 2, with only these rules, at revision 2.
pub(crate) fn ruled(rules: &[Value]) -> Log {
    Log::acme_under(2).by("morgan", put(2, rules).with(json!({"removed": [RuleId::of_position(1, 0)]})))
}

/// `scout` calls `it` at revision 2, as these rules decide.
pub(crate) fn decided_by(numbers: &[u128]) -> Step {
    call().with(json!({
        "action_type": "tool:it", "policy_revision": 2, "policy_rule": null, "class": "write", "rule_ids": rule_ids(numbers),
    }))
}

/// The request for approval of that call, which says `said`.
pub(crate) fn paused_by(numbers: &[u128], said: Value) -> Step {
    let data = json!({
        "kind": "tool_call", "action_type": "tool:it", "class": "write", "risk_level": "medium",
        "run_id": "$run", "policy_revision": 2, "expires_at": time(1_000), "rule_ids": rule_ids(numbers),
        "subject_digest": digest("subject"), "request_digest": digest("request"),
        "presentation_digest": digest("shown"), "presentation_revision": 1, "delegation_chain": ["$tools"],
    });
    step("approval.request", "approval", data).text(json!({"presentation": said}))
}

/// The standing approval `standing`, which remembers that request.
pub(crate) fn standing() -> Step {
    let data = json!({
        "approval_id": "$approval", "agent_id": "$scout", "action_type": "tool:it", "subject_digest": digest("subject"),
        "arguments_digest": digest("arguments"), "policy_revision": 2, "risk_level": "medium", "expires_at": time(1_000),
    });
    step("standing_approval.create", "standing", data)
}

/// A call under that standing approval.
pub(crate) fn covered(call: Step) -> Step {
    call.with(json!({
        "standing_approval_id": "$standing", "subject_digest": digest("subject"), "arguments_digest": digest("arguments"),
    }))
}
