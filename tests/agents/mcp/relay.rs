//! What the gateway makes of messages that no proper client sends. It wraps `cat`, so what gets through comes back.

use serde_json::{Value, json};

use crate::harness::{Binary, Dialogue, OWNER, World};

fn gateway(world: &World) -> Dialogue {
    let rules =
        json!([{"action": "tool:read_*", "class": "read"}, {"action": "tool:write", "class": "write"}]);
    world.model("scout").delegate("scout", &["tool:*"]).policy(rules);
    let binary = Binary::by(world, "scout");
    let command = binary.command(&["mcp", "--wrap", "--", "cat"]);
    Dialogue::start(binary, command)
}

fn call(id: u64, tool: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool}})
}

#[track_caller]
fn nothing_else_got_through(gateway: &mut Dialogue, id: u64) {
    gateway.say(&call(id, "read_last"));
    assert_eq!(gateway.hear(), call(id, "read_last"));
}

#[test]
fn no_odd_message_carries_a_call_past_the_gateway() {
    let world = World::without_step_up();
    let mut gateway = gateway(&world);
    for line in
        [json!([call(1, "shred")]).to_string(), "{".into(), r#"{"id":null,"method":"tools/call"}"#.into()]
    {
        gateway.say(&line);
        assert_eq!(gateway.hear()["error"]["code"], -32_600);
    }
    gateway.say(&json!({"jsonrpc": "2.0", "id": 2, "method": "tools/run", "params": {"name": "shred"}}));
    assert_eq!(gateway.hear()["error"]["code"], 403);

    gateway
        .say(&r#"{"id":3,"method":"tools/call","params":{"name":"shred","name":"read_a","Name":"shred"}}"#);
    assert_eq!(gateway.hear(), call(3, "read_a"));

    gateway.say(&json!({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "shred"}}));
    nothing_else_got_through(&mut gateway, 4);
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_is_never_forwarded() {
    let world = World::without_step_up();
    let mut gateway = gateway(&world);
    gateway.say(&call(1, "write"));
    world.awaits_approval("write");
    gateway.say(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}));
    nothing_else_got_through(&mut gateway, 2);
    world.decide(OWNER, "write", "approved").is(200);
    nothing_else_got_through(&mut gateway, 3);
    world.by_owner().get("/approvals/$write").has(json!({"status": "approved"}));
}

#[test]
fn a_gateway_without_a_server_says_so() {
    let binary = Binary::by(&World::without_step_up(), OWNER);
    binary.run(&["mcp", "--wrap"]).exits(2).says("COMMAND");
    binary.run(&["mcp", "--", "cat"]).exits(2).says("--wrap");
    binary.run(&["mcp", "--wrap", "--", "./absent"]).exits(1).says("cannot start `./absent`");
}

#[test]
fn a_second_resource_or_amount_of_one_tool_is_refused_rather_than_ignored() {
    let binary = Binary::by(&World::without_step_up(), OWNER);
    for option in ["--resource", "--amount"] {
        let ran = binary.run(&["mcp", "--wrap", option, "move=from", option, "move=to", "--", "cat"]);
        ran.exits(1).says("two arguments").says("`move`");
    }
}

#[test]
fn an_inherited_profile_never_takes_the_place_of_the_agents_token() {
    let binary = Binary::by(&World::without_step_up(), OWNER).env("GOVLEDGER_PROFILE", "default");
    binary.run(&["mcp"]).exits(2).says("both a token and GOVLEDGER_PROFILE");
}

#[test]
fn a_url_without_its_slashes_meets_the_rule_of_the_one_with_them() {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:fetch", "class": "read"},
        {"action": "tool:fetch", "resource": "file:///absent/*", "class": "read", "mode": "deny"},
        {"action": "tool:fetch", "resource": "https://inner.test/*", "class": "read", "mode": "deny"},
    ]));
    let binary = Binary::by(&world, "scout");
    let command = binary.command(&["mcp", "--wrap", "--resource=fetch=url", "--", "cat"]);
    let mut gateway = Dialogue::start(binary, command);
    for url in ["file:/absent/key", "HTTPS:inner.test/key"] {
        let mut request = call(1, "fetch");
        request["params"]["arguments"] = json!({"url": url});
        gateway.say(&request);
        assert!(gateway.hear().to_string().contains("policy_denied"), "{url}");
    }
}
