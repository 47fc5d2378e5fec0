//! The steps that set a scene. The first owner takes them, through the API, and each must succeed.

use serde_json::{Value, json};
use totp_rs::Totp;

use super::{Caller, Company, OWNER, Reply, eventually};

pub(crate) const TOKENS: &str = "/work-packages/principal-tokens";
const STEP_SECONDS: u64 = 30;

/// A body with nothing but a reason.
pub(crate) fn because() -> Value {
    json!({"reason": "As agreed"})
}

/// The body, with these members added or replaced.
pub(crate) fn with(mut body: Value, mut members: Value) -> Value {
    body.as_object_mut().unwrap().append(members.as_object_mut().unwrap());
    body
}

impl Company {
    /// Creates a thing that is shown as `Name`.
    #[track_caller]
    pub(super) fn create(&self, path: &str, name: &str, body: Value) {
        let shown = name[..1].to_uppercase() + &name[1..];
        self.by_owner().post(path, with(body, json!({"name": shown}))).is(201).named(name);
    }

    /// The version of the agent, space, channel or task at this path.
    #[track_caller]
    pub(crate) fn version(&self, path: &str) -> u64 {
        self.by_owner().get(path).is(200).number("version")
    }

    /// Checks that the owner reads all of `expected` at this path.
    #[track_caller]
    pub(crate) fn shows(&self, path: &str, expected: Value) -> &Self {
        self.by_owner().get(path).is(200).has(expected);
        self
    }

    /// Waits until a timer has recorded this action about this subject.
    #[track_caller]
    pub(crate) fn awaits(&self, action: &str, subject: &str) -> &Self {
        let path = format!("/receipts?action={action}&subject_id={subject}");
        eventually(&path, || !self.by_root().get(&path).items().is_empty());
        self
    }

    pub(crate) fn person(&self, name: &str) -> &Self {
        self.principal(name, json!({}))
    }

    pub(crate) fn admin(&self, name: &str) -> &Self {
        self.principal(name, json!({"role": "admin"}))
    }

    pub(crate) fn owner(&self, name: &str) -> &Self {
        self.principal(name, json!({"role": "owner"}))
    }

    pub(crate) fn model(&self, name: &str) -> &Self {
        self.principal(name, json!({"adapter_type": "http"}))
    }

    pub(crate) fn service(&self, name: &str) -> &Self {
        self.principal(name, json!({"kind": "service"}))
    }

    /// Creates a principal, shown as `Name`, with a token whose id is `$name-token`.
    #[track_caller]
    pub(crate) fn principal(&self, name: &str, body: Value) -> &Self {
        self.create("/agents", name, body);
        let token = format!("{name}-token");
        self.mint(OWNER, name, &token).hand_token(name, &self.token(&token));
        self
    }

    /// `minter` mints a token for `holder`, and gives it a name.
    #[track_caller]
    pub(crate) fn mint(&self, minter: &str, holder: &str, name: &str) -> &Self {
        self.by(minter).post(TOKENS, json!({"principal_id": self.id(holder)})).is(201).named(name);
        self
    }

    /// Root records that the person has left.
    #[track_caller]
    pub(crate) fn has_left(&self, name: &str) -> &Self {
        self.by_root().post(&format!("/agents/${name}/deprovision"), because()).is(200);
        self
    }

    /// The agent's call is paused, and its approval gets a name.
    #[track_caller]
    pub(crate) fn paused(&self, agent: &str, call: Value, approval: &str) -> &Self {
        self.name(approval, &self.by(agent).call(call).fails(403, "approval_required").string("approval_id"));
        self
    }

    #[track_caller]
    pub(crate) fn flagged(&self, name: &str) -> &Self {
        self.by_owner().post(&format!("/agents/${name}/suspension"), because()).is(201);
        self
    }

    /// A root delegation without limits, whose id is `$name-delegation`.
    #[track_caller]
    pub(crate) fn delegate(&self, name: &str, scopes: &[&str]) -> &Self {
        let body = json!({"principal_id": self.id(name), "scopes": scopes, "reason": "For its work"});
        self.by_owner().post("/delegations", body).is(201).named(&format!("{name}-delegation"));
        self
    }

    #[track_caller]
    pub(crate) fn policy(&self, rules: Value) -> &Self {
        self.by_owner().put("/policies", json!({"rules": rules})).is(200);
        self
    }

    /// Dispatches a new task, `$run-task`, to the agent, and names the run.
    #[track_caller]
    pub(crate) fn running(&self, agent: &str, run: &str) -> &Self {
        let task = json!({"title": "Sort the inbox", "agent_id": self.id(agent)});
        self.by_owner().post("/tasks", task).is(201).named(&format!("{run}-task"));
        self.by_owner().post(&format!("/tasks/${run}-task/dispatch"), json!({})).is(201).named(run);
        self
    }

    /// Steps up the token with this name. A person who has no authenticator enrols one first.
    #[track_caller]
    pub(crate) fn step_up(&self, name: &str) -> &Self {
        if self.by(name).get("/me").is(200)["totp_enrolled"] != true {
            self.enrol(name);
        }
        self.by(name).post("/me/step-up", json!({"code": self.code(name)})).is(200);
        self
    }

    #[track_caller]
    pub(crate) fn enrol(&self, name: &str) -> &Self {
        let enrolment = self.by(name).send("POST", "/me/totp", Value::Null).is(201);
        let phone = Totp::from_url(enrolment.string("otpauth_uri")).unwrap();
        self.phones.lock().unwrap().insert(enrolment.string("id"), (phone, 0));
        self
    }

    /// A code that this token's holder has not used. If the present one is used, time passes until the next.
    pub(crate) fn code(&self, name: &str) -> String {
        let person = self.person_behind(name);
        let mut phones = self.phones.lock().unwrap();
        let (phone, step) = phones.get_mut(&person).expect("they have an authenticator");
        let present = || self.now().seconds() / STEP_SECONDS;
        *step = present().max(*step + 1);
        match &self.clock {
            Some(clock) => clock.advance_seconds((*step - present()) * STEP_SECONDS),
            None => eventually("the next code is accepted", || *step <= present() + 1),
        }
        phone.generate(*step * STEP_SECONDS).to_string()
    }

    /// Whether a token is fresh from a code of an authenticator that is at hand.
    pub(crate) fn has_stepped_up(&self, name: &str) -> bool {
        let me = self.by(name).get("/me");
        self.clock.is_some()
            && me.status == 200
            && me.text.contains("\"step_up_fresh_until\":\"")
            && self.phones.lock().unwrap().contains_key(&me.string("id"))
    }

    #[track_caller]
    fn person_behind(&self, token_name: &str) -> String {
        self.by(token_name).get("/me").is(200).string("id")
    }

    /// Waits until an approval is pending, and names it.
    #[track_caller]
    pub(crate) fn awaits_approval(&self, name: &str) -> &Self {
        let pending = || self.by_owner().get("/approvals?status=pending").items().pop();
        eventually("an approval is pending", || pending().is_some());
        self.name(name, pending().unwrap()["id"].as_str().unwrap());
        self
    }

    /// The body of a decision, with the envelope of the approval that has this name.
    pub(crate) fn decision(&self, approval: &str, decision: &str) -> Value {
        let approval = self.by_owner().get(&format!("/approvals/${approval}")).is(200);
        let mut body = json!({"decision": decision});
        for member in ["subject_digest", "request_digest", "presentation_digest", "presentation_revision"] {
            body[member] = approval[member].clone();
        }
        body
    }

    #[track_caller]
    pub(crate) fn decide(&self, decider: &str, approval: &str, decision: &str) -> Reply<'_> {
        self.by(decider).post(&format!("/approvals/${approval}/decision"), self.decision(approval, decision))
    }
}

impl<'a> Caller<'a> {
    /// The value of a series of the server that it calls.
    pub(crate) fn metric(self, series: &str) -> Option<u64> {
        let (metrics, series) = (self.under("").get("/metrics").is(200).text, format!("govledger_{series} "));
        metrics.lines().find_map(|line| line.strip_prefix(&series)).map(|value| value.parse().unwrap())
    }

    /// Asks for approval of a native action.
    #[track_caller]
    pub(crate) fn ask(&self, payload: Value) -> Reply<'a> {
        let action = json!({"action_type": "deploy", "subject": {"site": "shop"}, "risk_domain": "release"});
        self.post("/approvals", with(action, json!({"risk_level": "high", "request_payload": payload})))
    }

    /// A tool call in a session.
    #[track_caller]
    pub(crate) fn call(&self, mut call: Value) -> Reply<'a> {
        call["session"] = "session".into();
        self.post("/tool-calls", call)
    }
}
