//! Fills in what an event repeats from earlier ones, or from its version of the rules, as a ledger would. A member
//! that the test names, even as null, is left alone.

use serde_json::{Value, json};

use super::{Log, Step, id};

const RESTATED: [&str; 10] = [
    "run_id",
    "action_type",
    "class",
    "delegation_chain",
    "policy_revision",
    "rule_ids",
    "counted_by",
    "would_deny",
    "approval_id",
    "standing_approval_id",
];

fn fill(object: &mut Value, members: Value) {
    for (name, value) in members.as_object().unwrap() {
        object.as_object_mut().unwrap().entry(name).or_insert(value.clone());
    }
}

impl Log {
    pub(super) fn complete(&self, actor: &Value, mut step: Step) -> Step {
        let (is_new, subject) = (self.rules_version >= 2, json!(id(&step.subject)));
        let about = |action: &str| self.latest(action, |event| event["subject"] == subject);
        let members = match step.action {
            _ if step.envelope["decision"] == "deny" => json!({}),
            "totp.enrol" if is_new => json!({"unconfirmed": true}),
            "token.step_up" if is_new => {
                let seq =
                    |action| self.latest(action, |event| event["actor"]["id"] == actor["id"])["seq"].as_u64();
                json!({"confirms": seq("totp.enrol") > seq("token.step_up")})
            }
            "transfer.accept" | "transfer.complete" if is_new => {
                let (request, seq) = (&about("transfer.request")["data"], &about("transfer.request")["seq"]);
                json!({"from_owner_id": request["from_owner_id"], "to_owner_id": request["to_owner_id"], "request_seq": seq})
            }
            "task.update" | "task.dispatch" => {
                let old = &about("task.")["data"]["state"];
                json!({"old_state": (*old != step.data["state"]).then_some(old)})
            }
            "action.settle" | "action.correct" => {
                let call = about("tool.call");
                let mut restated = Value::from_iter(RESTATED.map(|name| (name, call["data"][name].clone())));
                let stamp = json!({"agent_id": call["actor"]["id"], "authorized_seq": call["seq"], "authorized_at": call["at"]});
                fill(&mut restated, stamp);
                restated
            }
            "approval.request" => present(actor, &mut step),
            _ => json!({}),
        };
        fill(&mut step.data, members);
        step
    }

    /// The last allowed event whose action begins so, and that is wanted. Null if there is none.
    fn latest(&self, action: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let lines = self.events.iter().rev().filter(|line| line.contains(&format!(r#""action":"{action}"#)));
        let mut events = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.find(|event| event["decision"] == "allow" && is_wanted(event)).unwrap_or_default()
    }
}

/// Completes the presentation from the request, and returns what the request says of the presentation.
fn present(actor: &Value, Step { data, text, .. }: &mut Step) -> Value {
    let Some(text) = text.as_mut().filter(|text| text["presentation"].is_object()) else {
        return json!({"has_resource": true});
    };
    if data["kind"] == "native_action" {
        let subject = json!({"subject": text["presentation"]["resource"]});
        fill(text, subject);
    }
    let shown = &mut text["presentation"];
    let repeated = json!({
        "agent": actor["id"], "action": data["action_type"], "amount": data["amount"], "sent_amount": data["sent_amount"],
        "amount_from_arguments": data["amount_from_arguments"] == true, "expires_at": data["expires_at"],
        "currency": data["amount"].is_number().then_some("USD"),
    });
    fill(shown, repeated);
    let names_any =
        [&shown["resource"], &shown["resources"][0], &shown["commands"][0]].iter().any(|it| !it.is_null());
    json!({"has_resource": names_any})
}
