//! `govledger mcp --wrap`, between the official client and a server on the official SDK.

use std::fs;

use serde_json::{Value, json};

use super::Official;
use crate::harness::{OWNER, World, eventually, in_checkout, python};

struct Shop {
    client: Official,
    world: World,
}

impl Shop {
    fn open(negotiation: &str, options: &[&str]) -> Self {
        let world = World::without_step_up();
        world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
            {"action": "tool:read_*", "class": "read"},
            {"action": "tool:read_invoice", "resource": "secret*", "class": "read", "mode": "deny"},
            {"action": "tool:refund", "class": "write", "mode": "allow", "approval_above": 5_000},
        ]));
        let (python, server) = (python(), in_checkout("tests/agents/mcp/shop.py"));
        let journal = world.database.scratch().join("journal");
        let gateway = ["--wrap", "--resource=read_invoice=invoice", "--amount=refund=cents"];
        let arguments = [&gateway, options, &["--", &python, &server, journal.to_str().unwrap()]].concat();
        Self { client: Official::negotiating(negotiation, &world, "scout", &arguments), world }
    }

    /// What the wrapped server has done.
    fn journal(&self) -> Vec<String> {
        let journal = fs::read_to_string(self.world.database.scratch().join("journal"));
        journal.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    #[track_caller]
    fn has_actions(&self, actions: Value) {
        let listed = || self.world.by_owner().get("/actions");
        eventually("every action is settled", || {
            listed().items().iter().all(|action| action["status"] != "authorized")
        });
        listed().lists(actions);
    }

    fn starts_refund(&mut self, cents: u64, approval: &str) {
        self.client.start("refund", json!({"invoice": "7", "cents": cents}));
        self.world.awaits_approval(approval);
    }
}

#[track_caller]
fn is_blocked(result: Value, why: &str) {
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    assert!(result["isError"] == true && text.starts_with("govledger") && text.contains(why), "{result}");
}

#[test]
#[ignore = "needs Python"]
fn after_a_flag_the_wrapped_server_gets_no_further_call() {
    for negotiation in ["auto", "legacy"] {
        let mut shop = Shop::open(negotiation, &[]);
        assert_eq!(shop.client.tools(), ["read_invoice", "read_token", "refund", "drop_invoices"]);
        assert_eq!(shop.client.call("read_invoice", json!({"invoice": "7"}))["content"][0]["text"], "read 7");

        shop.world.flagged("scout");
        is_blocked(shop.client.call("read_invoice", json!({"invoice": "8"})), "agent_suspended");
        is_blocked(shop.client.call("refund", json!({"invoice": "7", "cents": 1})), "agent_suspended");
        let read = shop.client.ask(json!(["read_resource", "shop://prices"]));
        assert!(read["protocol_error"].as_str().unwrap().contains("agent_suspended"), "{read}");
        assert_eq!(shop.journal(), ["read 7"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn each_call_is_judged_by_its_tool_and_resource_and_settled_with_its_outcome() {
    let mut shop = Shop::open("auto", &[]);
    shop.client.call("refund", json!({"invoice": "7", "cents": 5_000}));
    assert_eq!(shop.client.call("read_invoice", json!({"invoice": "missing"}))["isError"], true);
    assert_eq!(shop.client.call("read_token", json!({}))["content"][0]["text"], "none");
    is_blocked(shop.client.call("read_invoice", json!({"invoice": "secret-1"})), "policy_denied");
    is_blocked(shop.client.call("read_invoice", json!({})), "`invoice` must be text");
    is_blocked(shop.client.call("refund", json!({"invoice": "7", "cents": -1})), "whole amount");
    is_blocked(shop.client.call("drop_invoices", json!({})), "no_mutation_policy");
    shop.has_actions(json!([
        {"action_type": "tool:refund", "amount": 5_000, "status": "succeeded"},
        {"action_type": "tool:read_invoice", "resource": "missing", "status": "failed"},
        {"action_type": "tool:read_token", "status": "succeeded"},
    ]));

    shop.world.stop();
    is_blocked(shop.client.call("read_invoice", json!({"invoice": "7"})), "could not authorize");
    assert_eq!(shop.journal(), ["refunded 5000 on 7", "looked in vain"]);
}

#[test]
#[ignore = "needs Python"]
fn a_call_waits_for_its_approval() {
    let mut shop = Shop::open("auto", &[]);
    shop.starts_refund(6_000, "first");
    assert!(shop.journal().is_empty());
    shop.world.decide(OWNER, "first", "approved").is(200);
    assert_eq!(shop.client.result()["content"][0]["text"], "refunded 6000 on 7");

    shop.starts_refund(6_000, "again");
    shop.world.decide(OWNER, "again", "rejected").is(200);
    is_blocked(shop.client.result(), "approval_rejected");

    shop.starts_refund(7_000, "overtaken");
    shop.world.flagged("scout").decide(OWNER, "overtaken", "approved").is(200);
    is_blocked(shop.client.result(), "agent_suspended");

    assert_eq!(shop.journal(), ["refunded 6000 on 7"]);
    shop.has_actions(json!([{"approval_id": "$first", "status": "succeeded"}]));
    shop.world.passes_audit();
}

#[test]
#[ignore = "needs Python"]
fn a_call_that_outwaits_the_gateway_can_be_repeated() {
    let mut shop = Shop::open("auto", &["--wait=0"]);
    shop.starts_refund(6_000, "refund");
    is_blocked(shop.client.result(), &shop.world.id("refund"));
    shop.world.decide(OWNER, "refund", "approved").is(200);
    shop.client.call("refund", json!({"cents": 6_000, "invoice": "7"}));
    assert_eq!(shop.journal(), ["refunded 6000 on 7"]);
}
