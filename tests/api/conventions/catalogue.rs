//! A company that has one of everything, and a good request for every command.

use serde_json::{Value, json};

use crate::harness::{Caller, Reply, TOKENS, World, because, grant, operator, personal, with};

pub(crate) struct Command<'a> {
    pub(super) by: Caller<'a>,
    pub(super) method: &'static str,
    pub(super) path: &'static str,
    pub(super) body: Value,
}

impl<'a> Command<'a> {
    #[track_caller]
    pub(super) fn send_by(&self, caller: Caller<'a>) -> Reply<'a> {
        caller.send(self.method, self.path, self.body.clone())
    }

    #[track_caller]
    pub(crate) fn succeeds(&self) -> Reply<'a> {
        let reply = self.send_by(self.by.clone());
        assert!(reply.status < 300, "{reply:?}");
        reply
    }

    /// Whether it is one of the root token's.
    pub(super) fn is_for_root(&self) -> bool {
        self.path.starts_with("/log/")
    }
}

pub(crate) fn furnished() -> World {
    let world = World::new();
    let owner = world.by_owner();
    world.person("sam").person("robin").person("leaver").model("scout").model("rogue").flagged("rogue");
    world.model("own").made_personal("own").space("support", &["general"]).group("team", &["robin"]);
    world.granted("grant", grant("user $sam", "read", "space $support")).delegate("robin", &["task.write"]);
    for agent in ["taken", "declined", "withdrawn"] {
        let offer = with(because(), json!({"to_owner_id": "$sam"}));
        let path = format!("/agents/${agent}/ownership/transfer");
        world.model(agent).by_owner().post(&path, offer).is(201).named(&format!("{agent}-transfer"));
    }
    world.delegate("scout", &["tool:*", "approval.request"]).running("scout", "run");
    world.policy(
        json!([{"action": "tool:read_*", "class": "read"}, {"action": "tool:pay", "class": "write"}]),
    );
    owner.post("/policies/rules", json!({"action": "tool:fax", "class": "write"})).is(201).named("rule");
    let scout = world.by("scout");
    scout.call(json!({"tool": "read_file", "amount": 1})).is(201).named("action");
    scout.post("/runs/$run/capabilities", json!({"scopes": ["tool:*"]})).is(201).named("capability");
    scout.ask(json!({})).is(201).named("approved");
    world.decide("morgan", "approved", "approved").is(200);
    scout.ask(json!({"version": 2})).is(201).named("pending");
    scout.ask(json!({"version": 3})).is(201).named("needless");
    world.paused("scout", json!({"tool": "pay", "resource": "rent", "amount": 5}), "payment");
    let remember = json!({"remember": {"expires_at": world.in_seconds(600)}});
    let remembered =
        owner.post("/approvals/$payment/decision", with(world.decision("payment", "approved"), remember));
    world.person("kai").has_key("kai", "laptop").has_key("kai", "phone");
    world.name("standing", &remembered.string("standing_approval_id"));
    world
}

/// They succeed in this order.
#[rustfmt::skip]
pub(crate) fn commands(world: &World) -> Vec<Command<'_>> {
    let (owner, sam, scout) = (world.by_owner(), world.by("sam"), world.by("scout"));
    let (first_version, capability, root) = (owner.clone().if_match(1), world.by("capability"), world.by_root());
    let (none, reason, named) = (|| Value::Null, |members| with(because(), members), || json!({"name": "New"}));
    let call = || json!({"tool": "read_file", "resource": "notes", "arguments": {"path": ["a"]}});
    let (kai, laptop) = (world.by("kai"), ("kai", "laptop"));
    let table = [
        (&owner, "PATCH", "/settings", json!({"presence_timeout_seconds": 120})),
        (&owner, "POST", "/me/step-up", json!({"code": world.code("morgan")})),
        (&sam, "POST", "/me/totp", none()),
        (&owner, "DELETE", "/agents/$sam/totp", none()),
        (&owner, "POST", "/agents/$sam/invitation", none()),
        (&kai, "POST", "/keys", world.enrolment("kai", "desk")),
        (&kai, "POST", "/keys/$phone/vouch", world.about_key("key.vouch", laptop, ("kai", "phone"))),
        (&kai, "POST", "/me/step-up/key", world.signed("kai", "phone", json!({"action": "key.step_up", "subject": "$kai-token"}))),
        (&kai, "POST", "/keys/$phone/revoke", reason(world.about_key("key.revoke", laptop, ("kai", "phone")))),
        (&owner, "POST", TOKENS, json!({"principal_id": "$sam", "kind": "interactive"})),
        (&owner, "DELETE", "/work-packages/principal-tokens/$leaver-token", none()),
        (&owner, "POST", "/agents/$leaver/tokens/revoke", because()),
        (&owner, "POST", "/agents", json!({"name": "New", "role": "clerk", "adapter_type": "http",
            "adapter_config": {"url": "x"}, "skills": ["sql"], "external_id": "hr-1"})),
        (&owner, "POST", "/agents/setup", reason(json!({"agent": {"name": "Ready", "adapter_type": "http"}, "scopes": ["tool:*"], "ask": ["tool:fax"]}))),
        (&owner, "PATCH", "/agents/$scout", json!({"name": "Ranger", "skills": ["maps"]})),
        (&owner, "POST", "/agents/$leaver/deprovision", because()),
        (&owner, "DELETE", "/agents/$leaver", none()),
        (&owner, "POST", "/agents/$rogue/suspension/lift", because()),
        (&owner, "POST", "/agents/$rogue/suspension", because()),
        (&sam, "POST", "/agents/$taken/ownership/transfer/$taken-transfer/accept", because()),
        (&sam, "POST", "/agents/$declined/ownership/transfer/$declined-transfer/reject", because()),
        (&owner, "POST", "/agents/$withdrawn/ownership/transfer/$withdrawn-transfer/cancel", because()),
        (&owner, "POST", "/agents/$declined/ownership/transfer", reason(json!({"to_owner_id": "$robin"}))),
        (&owner, "POST", "/agents/$withdrawn/ownership/force-assign", reason(json!({"to_owner_id": "$sam"}))),
        (&owner, "POST", "/spaces", named()),
        (&owner, "POST", "/spaces/$support/channels", named()),
        (&first_version, "PUT", "/channels/$general/operator", operator("$scout")),
        (&first_version, "PUT", "/spaces/$support/operator", operator("$scout")),
        (&owner, "POST", "/groups", named()),
        (&owner, "POST", "/groups/$team/members", json!({"user_id": "$sam"})),
        (&owner, "DELETE", "/groups/$team/members/$robin", none()),
        (&owner, "POST", "/grants", grant("group $team", "write", "channel $general")),
        (&owner, "POST", "/grants/$grant/revoke", because()),
        (&owner, "PUT", "/agents/$rogue/billing-mode", personal()),
        (&owner, "PUT", "/agents/$own/credential-holder", reason(json!({"credential_holder_id": "$morgan"}))),
        (&owner, "PUT", "/instance/agent-billing-mode", reason(json!({"billing_mode": "organization"}))),
        (&scout, "POST", "/agents/me/heartbeat", json!({"reported_billing_mode": "organization"})),
        (&owner, "POST", "/owners", reason(json!({"user_id": "$robin"}))),
        (&owner, "POST", "/delegations", reason(json!({"principal_id": "$sam", "scopes": ["tool:*"], "resources": ["a*"]}))),
        (&owner, "POST", "/delegations/$robin-delegation/revoke", because()),
        (&scout, "POST", "/approvals", json!({"action_type": "deploy", "subject": "shop", "risk_domain": "release",
            "risk_level": "low", "request_payload": {"note": "x"}})),
        (&owner, "POST", "/approvals/$pending/decision", reason(world.decision("pending", "approved"))),
        (&scout, "POST", "/approvals/$approved/consume", json!({"request_payload": {}})),
        (&scout, "POST", "/approvals/$needless/withdraw", because()),
        (&owner, "POST", "/standing-approvals/$standing/revoke", because()),
        (&owner, "POST", "/policies/rules", json!({"name": "Mail", "action": "tool:mail", "class": "write", "when": [{"argument": "/to", "domains": ["example.com"]}]})),
        (&owner, "PUT", "/policies/rules/$rule", json!({"action": "tool:fax", "class": "write", "limits": [{"calls": 5, "per": "day"}]})),
        (&owner, "DELETE", "/policies/rules/$rule", none()),
        (&owner, "PUT", "/policies", json!({"rules": [{"action": "tool:*", "class": "read", "resource": "*"}]})),
        (&owner, "POST", "/tasks", json!({"title": "Plan", "context": {"goal": "x"}})),
        (&owner, "PATCH", "/tasks/$run-task", json!({"title": "Plan again"})),
        (&owner, "POST", "/tasks/$run-task/dispatch", json!({"channel_id": "$general"})),
        (&owner, "POST", "/tasks/$run-task/review-deliveries", json!({"reviewer_id": "$sam", "summary": "Done"})),
        (&scout, "POST", "/runs/$run/tool-calls", call()),
        (&scout, "POST", "/tool-calls", with(call(), json!({"session": "desk"}))),
        (&scout, "POST", "/runs/$run/capabilities", json!({"scopes": ["tool:read_*"]})),
        (&capability, "POST", "/run-capabilities/authorize", call()),
        (&scout, "POST", "/actions/$action/settle", json!({"outcome": "succeeded"})),
        (&owner, "POST", "/actions/$action/correct", reason(json!({"amount": 2}))),
        (&scout, "POST", "/runs/$run/events", json!({"type": "note", "payload": {"text": "x"}})),
        (&scout, "POST", "/runs/$run/finish", json!({"status": "success"})),
        (&owner, "POST", "/spend", json!({"amount": 7, "run_id": "$run"})),
        (&owner, "POST", "/erasures", reason(json!({"principal_id": "$leaver"}))),
        (&owner, "POST", "/suspensions", because()),
        (&owner, "POST", "/suspensions/lift", because()),
        (&root, "POST", "/log/accept", because()),
        (&root, "POST", "/log/clock-reset", because()),
        (&root, "POST", "/log/resume", because()),
    ];
    table.map(|(by, method, path, body)| Command { by: by.clone(), method, path, body }).into()
}
