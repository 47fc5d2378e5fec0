//! `govledger mcp --wrap`, between the official client and a server on the official SDK.

use std::fs;

use serde_json::json;

use super::{Front, Gateway, has_actions, has_no_result, is_blocked};
use crate::harness::{Binary, OWNER, Served, World, eventually, in_checkout, python};

const KEY: &str = "Authorization: Bearer shop-key";

struct Shop {
    client: Gateway,
    remote: Option<Served>,
    world: World,
}

/// The shop over HTTP. Port 0 is a free one.
fn remote(world: &World, port: &str) -> Served {
    let mut command = Binary::new().python("tests/agents/mcp/shop.py");
    command.current_dir(world.database.scratch()).args(["journal", port]);
    Served::spawn(command)
}

impl Shop {
    fn open(negotiation: &str, options: &[&str]) -> Self {
        Self::behind(Front::Stdio, None, negotiation, options)
    }

    /// With `headers`, the shop is a remote server.
    fn behind(front: Front, headers: Option<&str>, negotiation: &str, options: &[&str]) -> Self {
        let world = World::without_step_up();
        world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
            {"action": "tool:read_*", "class": "read"},
            {"action": "tool:read_invoice", "resource": "secret*", "class": "read", "mode": "deny"},
            {"action": "tool:refund", "class": "write", "mode": "allow", "approval_above": 5_000},
            {"action": "tool:pay", "class": "write"},
        ]));
        let scratch = |name| world.database.scratch().join(name).to_str().unwrap().to_owned();
        let remote = headers.map(|_| remote(&world, "0"));
        let server = match &remote {
            Some(remote) => {
                fs::write(scratch("headers"), headers.unwrap()).unwrap();
                ["--url".into(), format!("{}/mcp", remote.url), "--headers".into(), scratch("headers")]
            }
            None => ["--".into(), python(), in_checkout("tests/agents/mcp/shop.py"), scratch("journal")],
        };
        let named = ["--resource=read_invoice=invoice", "--amount=refund=cents", "--amount=pay=cents"];
        let arguments = [&named, options, &server.each_ref().map(String::as_str)].concat();
        let answer = [("MCP_ANSWER", r#"{"name": "Kim"}"#)];
        Self { client: Gateway::start(&world, front, negotiation, &answer, &arguments), remote, world }
    }

    fn headers_seen(&self) -> String {
        fs::read_to_string(self.world.database.scratch().join("journal.headers")).unwrap()
    }

    /// What the wrapped server has done.
    fn journal(&self) -> Vec<String> {
        let journal = fs::read_to_string(self.world.database.scratch().join("journal"));
        journal.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn starts_refund(&mut self, cents: u64, approval: &str) {
        self.client.start("refund", json!({"invoice": "7", "cents": cents}));
        self.world.awaits_approval(approval);
    }
}

#[test]
#[ignore = "needs Python"]
fn after_a_flag_the_wrapped_server_gets_no_further_call() {
    for negotiation in ["auto", "legacy"] {
        let mut shop = Shop::open(negotiation, &[]);
        assert_eq!(shop.client.tools(), ["read_invoice", "read_token", "refund", "pay", "read_news"]);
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
    has_actions(
        &shop.world,
        json!([
            {"action_type": "tool:refund", "amount": 5_000, "status": "succeeded"},
            {"action_type": "tool:read_invoice", "resource": "missing", "status": "failed"},
            {"action_type": "tool:read_token", "status": "succeeded"},
        ]),
    );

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
    has_actions(&shop.world, json!([{"approval_id": "$first", "status": "succeeded"}]));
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

/// An approval, a question of the server's, a budget and a subscription, in each version of the protocol.
fn does_business(front: Front, headers: Option<&str>) {
    for (negotiation, version) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
        let mut shop = Shop::behind(front, headers, negotiation, &[]);
        assert_eq!(shop.client.ask(json!(["version"])), version);
        assert!(!shop.client.tools().contains(&"drop_invoices".to_owned()));
        is_blocked(shop.client.call("drop_invoices", json!({})), "no_mutation_policy");
        shop.client.call("refund", json!({"invoice": "Zoë 7", "cents": 1200.0}));

        shop.client.start("pay", json!({"cents": 300}));
        shop.world.awaits_approval("pay").decide(OWNER, "pay", "approved").is(200);
        assert_eq!(shop.client.result()["content"][0]["text"], "paid 300 to Kim");
        assert_eq!(shop.journal(), ["refunded 1200 on Zoë 7", "paid 300 to Kim"]);
        let actions = has_actions(
            &shop.world,
            json!([
                {"amount": 1_200, "status": "succeeded"},
                {"amount": 300, "status": "succeeded", "approval_id": "$pay"},
            ]),
        );
        shop.world.shows("/delegations/$scout-delegation", json!({"budget_used": 1_500}));
        shop.world.by_owner().get("/approvals").lists(json!([{"id": "$pay"}]));
        let events =
            shop.world.by_owner().get(&format!("/runs/{}/events", actions[1]["run_id"].as_str().unwrap()));
        let events =
            events.lists(json!([{"type": "mcp.input", "payload": {"action_ids": [actions[1]["id"]]}}]));
        let payload = &events.items()[0]["payload"];
        assert!(payload["questions"].to_string().contains("Who gets it?"), "{payload}");
        assert!(payload["answers"].to_string().contains("Kim"), "{payload}");

        if negotiation == "auto" {
            assert_eq!(shop.client.ask(json!(["call_tool_and_listen", "read_news", {}])), "ToolsListChanged");
        }
        if headers.is_some() {
            assert!(!shop.headers_seen().contains(&shop.world.token("scout")));
        }
        shop.world.passes_audit();
    }
}

#[test]
#[ignore = "needs Python"]
fn a_client_on_standard_input_does_business_with_a_process() {
    does_business(Front::Stdio, None);
}

#[test]
#[ignore = "needs Python"]
fn a_client_on_standard_input_does_business_with_a_remote_server() {
    does_business(Front::Stdio, Some(KEY));
}

#[test]
#[ignore = "needs Python"]
fn a_client_over_http_does_business_with_a_process() {
    does_business(Front::Http, None);
}

#[test]
#[ignore = "needs Python"]
fn a_client_over_http_does_business_with_a_remote_server() {
    does_business(Front::Http, Some(KEY));
}

#[test]
#[ignore = "needs Python"]
fn a_session_outlives_a_restart_of_the_remote_server_and_is_ended_there() {
    let mut shop = Shop::behind(Front::Stdio, Some(KEY), "legacy", &[]);
    shop.client.call("read_invoice", json!({"invoice": "1"}));
    let port = shop.remote.take().unwrap().url.rsplit(':').next().unwrap().to_owned();
    is_blocked(shop.client.call("read_invoice", json!({"invoice": "2"})), "The call did not run");
    is_blocked(shop.client.call("read_invoice", json!({"invoice": "2"})), "cannot reach the MCP server");
    let restarted = remote(&shop.world, &port);
    shop.client.call("read_invoice", json!({"invoice": "3"}));
    assert_eq!(shop.journal(), ["read 1", "read 3"]);

    // A call with an amount is not even the first to be authorized in vain.
    drop(restarted);
    is_blocked(
        shop.client.call("refund", json!({"invoice": "4", "cents": 1})),
        "cannot reach the MCP server",
    );
    let _remote = remote(&shop.world, &port);
    shop.client.tools();
    let actions = has_actions(
        &shop.world,
        json!([{"status": "succeeded"}, {"status": "failed"}, {"status": "succeeded"}]),
    );
    has_no_result(&shop.world, &actions[1], false, "cannot reach");

    let seen = shop.world.database.scratch().join("journal.headers");
    drop(shop.client);
    eventually("the session is deleted", || fs::read_to_string(&seen).unwrap().contains("DELETE"));
}

#[test]
#[ignore = "needs Python"]
fn a_remote_server_gets_its_own_key_and_nobody_else_does() {
    let world = World::without_step_up();
    world.model("scout");
    let remote = remote(&world, "0");
    let url = format!("{}/mcp", remote.url);
    let check = ["mcp", "--wrap", "--url", &url, "--amount=refund=cents"];
    let with_key = |key| Binary::by(&world, "scout").env("GOVLEDGER_MCP_HEADERS", key).run(&check);
    with_key(KEY).exits(0);
    let refused =
        with_key("Authorization: Bearer stale-key").exits(1).says("refused the gateway's credentials");
    assert!(!refused.stderr.contains("stale-key"), "{}", refused.stderr);
    Binary::by(&world, "scout").run(&check).exits(1).says("--headers");

    let seen = fs::read_to_string(world.database.scratch().join("journal.headers")).unwrap();
    assert!(seen.contains("shop-key") && !seen.contains("gl_"), "{seen}");
}
