//! Events, each in the form that the rules would give it, until a test changes a member.

use govledger_log::{Hash, Signer};
use serde_json::{Value, json};

use super::{merge, resolved, time};

pub(crate) const DAY: u64 = 86_400;

#[derive(Clone)]
pub(crate) struct Step {
    pub(super) action: &'static str,
    pub(super) subject: String,
    pub(super) data: Value,
    pub(super) text: Option<Value>,
    pub(super) envelope: Value,
}

impl Step {
    /// With these members in its data. Null removes one.
    pub(crate) fn with(mut self, members: Value) -> Self {
        merge(&mut self.data, members);
        self
    }

    pub(crate) fn caused_by(self, cause: &str) -> Self {
        self.with(json!({"cause": cause}))
    }

    pub(crate) fn doing(self, action: &'static str) -> Self {
        Self { action, ..self }
    }

    pub(crate) fn named(self, subject: &str) -> Self {
        Self { subject: subject.to_owned(), ..self }
    }

    pub(crate) fn text(self, text: Value) -> Self {
        Self { text: Some(text), ..self }
    }

    /// With this text of a principal, and a digest of each of its members.
    pub(crate) fn setting(self, text: Value) -> Self {
        let digests =
            Value::from_iter(text.as_object().unwrap().keys().map(|name| (name, json!(digest(name)))));
        self.with(json!({"digests": digests})).text(text)
    }

    pub(crate) fn on(self, resource: &str) -> Self {
        self.text(json!({"resource": resource}))
    }

    /// With these members in place of the event's own.
    pub(crate) fn enveloped(self, envelope: Value) -> Self {
        Self { envelope, ..self }
    }
}

impl IntoIterator for Step {
    type Item = Self;
    type IntoIter = std::iter::Once<Self>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

pub(crate) fn step(action: &'static str, subject: &str, data: Value) -> Step {
    Step { action, subject: subject.to_owned(), data, text: None, envelope: json!({}) }
}

pub(crate) fn bare(action: &'static str, subject: &str) -> Step {
    step(action, subject, json!({}))
}

pub(crate) fn digest(of: &str) -> Hash {
    Hash::of(of.as_bytes())
}

fn of(name: &str) -> String {
    format!("${name}")
}

pub(crate) fn refusal(action: &'static str, code: &str) -> Step {
    let data = json!({"code": code, "refusal": "company_mutation_refused"});
    step(action, "", data).enveloped(json!({"decision": "deny"}))
}

pub(crate) fn person(name: &str, rank: &str) -> Step {
    let text = resolved(json!({"name": name, "role": (rank != "member").then_some(rank)}));
    step("agent.create", name, json!({"kind": "human", "rank": rank})).setting(text)
}

pub(crate) fn agent(name: &str, kind: &str) -> Step {
    person(name, "member").with(json!({"kind": kind, "owner_id": "$morgan"}))
}

pub(crate) fn token(holder: &str, minter: Option<&str>) -> Step {
    let data = json!({
        "principal_id": of(holder), "kind": "interactive", "token_hash": digest(holder),
        "expires_at": time(90 * DAY), "original_minter_id": minter.map(of),
    });
    step("token.issue", &format!("{holder}-token"), data)
}

pub(crate) fn api_token(holder: &str, minter: &str) -> Step {
    token(holder, Some(minter)).with(json!({"kind": "api"}))
}

pub(crate) fn step_up(name: &str, code_of: u64) -> Step {
    step("token.step_up", &format!("{name}-token"), json!({"step": time(code_of).seconds() / 30}))
}

/// The loss of a principal's token as they leave.
pub(crate) fn revocation(holder: &str) -> Step {
    bare("token.revoke", &format!("{holder}-token")).caused_by("departure")
}

pub(crate) fn disabling(name: &str) -> [Step; 2] {
    [revocation(name), step("agent.update", name, json!({"status": "disabled"}))]
}

/// The only owner leaves, with nobody named to take the agents.
pub(crate) fn morgan_leaves() -> Vec<Step> {
    let escalations = ["scout", "pilot", "hr"].map(|agent| bare("transfer.escalate", agent));
    [&[revocation("morgan")], &escalations[..], &[bare("agent.deprovision", "morgan")]].concat()
}

pub(crate) fn flag(agent: &str, name: &str) -> Step {
    step("agent.flag", agent, json!({"flag_id": of(name)})).text(json!({"reason": "It loops"}))
}

pub(crate) fn lift(agent: &str, name: &str) -> Step {
    step("agent.lift", agent, json!({"flag_id": of(name)}))
}

/// The transfer `offer`, made at the founding.
pub(crate) fn offer(agent: &str, to: &str) -> Step {
    let data = json!({"agent_id": of(agent), "from_owner_id": "$morgan", "to_owner_id": of(to), "expires_at": time(3 * DAY)});
    step("transfer.request", "offer", data)
}

pub(crate) fn acceptance(agent: &str, to: &str) -> Step {
    step("transfer.accept", "offer", json!({"agent_id": of(agent), "to_owner_id": of(to), "effective": true}))
}

/// A grant to a person, on a space.
pub(crate) fn grant(name: &str, subject: &str, level: &str, space: &str) -> Step {
    let data = json!({
        "subject_kind": "user", "subject_id": of(subject), "target_kind": "space", "target_id": of(space), "level": level,
    });
    step("grant.create", name, data)
}

pub(crate) fn operator(space: &str, agent: &str) -> Step {
    step("space.operator.set", space, json!({"mode": "agent", "agent_id": of(agent)}))
}

pub(crate) fn billing(agent: &str, old: Option<&str>, new: Option<&str>) -> Step {
    let mode = |holder: Option<&str>| if holder.is_some() { "personal" } else { "organization" };
    let data = json!({
        "old_billing_mode": mode(old), "new_billing_mode": mode(new),
        "old_credential_holder_id": old.map(of), "credential_holder_id": new.map(of),
    });
    step("agent.billing_mode.set", agent, data)
}

pub(crate) fn delegation(name: &str, holder: &str, scopes: &[&str]) -> Step {
    step("delegation.create", name, json!({"principal_id": of(holder), "scopes": scopes}))
}

/// The second revision.
pub(crate) fn policy(rules: Value) -> Step {
    step("policy.set", "", json!({"revision": 2, "rules": rules}))
}

/// An event that leaves the task of `agent` in this state.
pub(crate) fn task(action: &'static str, agent: &str, state: &str) -> Step {
    let task = json!({
        "state": state, "agent_id": of(agent), "priority": 0, "title": {"digest": digest("title")}, "version": 2,
        "aggregate_versions": {"state": 2, "metadata": 1, "context": 1, "operational": 1, "run_snapshot": 1},
        "terminal_generation": 1, "created_by": "$morgan", "created_at": time(0),
    });
    step(action, &format!("{agent}-task"), task)
}

pub(crate) fn dispatch(agent: &str, run: &str) -> [Step; 2] {
    let started =
        json!({"agent_id": of(agent), "task_id": format!("${agent}-task"), "billing_mode": "organization"});
    [task("task.dispatch", agent, "in_progress"), step("run.start", run, started)]
}

/// The run that a session's first call opens.
pub(crate) fn session(agent: &str, run: &str) -> Step {
    let started = json!({
        "agent_id": of(agent), "session_digest": digest(run), "idle_seconds": 1_800, "billing_mode": "organization",
    });
    step("run.start", run, started)
}

pub(crate) fn capability(name: &str, agent: &str, run: &str) -> Step {
    let terms =
        json!({"run_id": of(run), "agent_id": of(agent), "scopes": ["tool:*"], "expires_at": time(60)});
    step("capability.issue", name, terms)
}

/// `scout` reads a file, as the first policy allows.
pub(crate) fn call() -> Step {
    let data = json!({
        "run_id": "$run", "action_type": "tool:read_file", "delegation_chain": ["$tools"], "scope": "tool:*",
        "policy_revision": 1, "policy_rule": 0, "class": "read",
    });
    step("tool.call", "action", data)
}

/// It restates the call `action`.
pub(crate) fn settlement(reserved: u64, amount: u64) -> Step {
    step("action.settle", "action", json!({"outcome": "succeeded", "amount": amount, "reserved": reserved}))
}

pub(crate) fn correction(before: u64, amount: u64) -> Step {
    settlement(before, amount).doing("action.correct")
}

/// The settlement of a call of `scout` that the log need not have.
pub(crate) fn invented_settlement() -> Step {
    settlement(0, 5).with(json!({
        "agent_id": "$scout", "run_id": "$run", "action_type": "tool:read_file", "class": "read",
        "delegation_chain": ["$tools"], "policy_revision": 1, "authorized_seq": 1, "authorized_at": time(0),
    }))
}

pub(crate) fn settings(changes: Value) -> Step {
    let mut settings = json!(govledger_model::Settings::default());
    merge(&mut settings, changes);
    step("settings.update", "acme", json!({"settings": settings}))
}

pub(crate) fn update(name: &str, change: Value) -> Step {
    step("agent.update", name, change)
}

pub(crate) fn upgrade(rules_version: u32) -> Step {
    step("log.upgrade", "", json!({"rules_version": rules_version}))
}

pub(crate) fn decision(decision: &str) -> Step {
    let data = json!({"decision": decision, "request_digest": digest("request"), "presentation_digest": digest("shown")});
    step("approval.decide", "approval", data)
}

pub(crate) fn approved(call: Step) -> [Step; 2] {
    let request = json!({"request_digest": digest("request")});
    [
        step("approval.consume", "approval", request.clone()),
        call.with(request).with(json!({"approval_id": "$approval"})),
    ]
}

pub(crate) fn erasure(sequences: &[u64]) -> Step {
    step("erasure.create", "", json!({"sequences": sequences}))
}

/// All that resuming the log of `acme` must bring, and then the resumption.
pub(crate) fn resumption(old: &Signer, new: &Signer) -> Vec<Step> {
    let flags = ["scout", "pilot"].map(|model| flag(model, &format!("{model}-flag")));
    let tokens = ["morgan", "sam", "alex", "robin", "scout", "pilot", "hr"].map(revocation);
    let (key, handover) = (new.verifier_key(), old.hand_over(new.verifier_key()).unwrap());
    let resumed =
        step("log.resume", "", json!({"epoch": 2, "verifier_key": key.to_string(), "handover": handover}));
    flags.into_iter().chain(tokens).map(|step| step.caused_by("resumption")).chain(resumed).collect()
}
