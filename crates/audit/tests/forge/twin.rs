//! Says in rules version 2 what a test writes in version 1.

use govledger_model::RuleId;
use serde_json::{Value, json};

use super::{Log, Step, digest};

#[derive(Clone)]
pub(super) struct Twin {
    pub(super) log: Log,
    /// The ids of the rules in force, in the order of version 1.
    rule_ids: Vec<RuleId>,
}

impl Twin {
    pub(super) fn of(log: Log) -> Self {
        Self { log, rule_ids: vec![RuleId::of_position(1, 0)] }
    }

    pub(super) fn append(&mut self, now: u64, envelope: Value, step: Step) {
        let data = &step.data;
        let members = match step.action {
            "policy.set" => self.change(data),
            "tool.call" if data["code"].is_null() => {
                let winner = data["policy_rule"].as_u64().and_then(|index| self.rule_ids.get(index as usize));
                let arguments = data["standing_approval_id"].is_string().then(|| digest("arguments"));
                json!({"policy_rule": null, "rule_ids": Vec::from_iter(winner), "arguments_digest": arguments})
            }

            "approval.request" if data["kind"] == "tool_call" => json!({"rule_ids": self.rule_ids}),
            "standing_approval.create" => json!({"arguments_digest": digest("arguments")}),
            _ => json!({}),
        };
        self.log.now = now;
        self.log.append(envelope, step.with(members));
    }

    fn change(&mut self, data: &Value) -> Value {
        let mut put = data["rules"].as_array().unwrap().clone();
        let ids = (0..put.len()).map(|index| RuleId::of_position(data["revision"].as_u64().unwrap(), index));
        let removed = std::mem::replace(&mut self.rule_ids, ids.collect());
        for (rule, id) in put.iter_mut().zip(&self.rule_ids) {
            (rule["id"], rule["version"]) = (json!(id), json!(1));
        }
        json!({"rules": null, "observe_agent_ids": null, "put": put, "removed": removed, "observed": data["observe_agent_ids"]})
    }
}

impl Log {
    /// For what holds only in version 2. Later events must be written in that version.
    pub(crate) fn only_twin(&self) -> Self {
        Self { now: self.now, ..self.twin.as_ref().unwrap().log.clone() }
    }

    /// For what holds only in version 1.
    pub(crate) fn without_twin(&self) -> Self {
        Self { twin: None, ..self.clone() }
    }
}
