//! The command line, and the list of tools.

use serde_json::{Value, json};

use super::{
    bench::{Bench, LISTS_NO_TOOLS, Wrapper, call, request, stateless, tool},
    has_actions, is_blocked, usual_world, world,
};
use crate::harness::{Binary, OWNER, World};

/// The names on all pages.
fn listed(bench: &mut Bench) -> Vec<Value> {
    let (mut names, mut params) = (Vec::new(), json!({}));
    loop {
        let page = bench.client().ask(request(1, "tools/list", params))["result"].clone();
        names.extend(page["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()));
        let Some(cursor) = page.get("nextCursor") else { return names };
        params = json!({"cursor": cursor});
    }
}

#[test]
fn a_gateway_without_a_server_says_so() {
    let world = World::without_step_up();
    let binary = Binary::by(&world, OWNER);
    binary.run(&["mcp", "--wrap"]).exits(2).says("COMMAND").says("--url");
    binary
        .run(&["mcp", "--wrap", "--url", &format!("{}/", world.url)])
        .exits(2)
        .says("other than the ledger's");
    binary.run(&["mcp", "--", "cat"]).exits(2).says("--wrap");
    binary.run(&["mcp", "--wrap", "--", "./absent"]).exits(1).says("cannot start `./absent`");
    binary.run(&["mcp", "--wrap", "--headers=keys", "--", "cat"]).exits(2).says("cannot be used with");
    binary.run(&["mcp", "--wrap", "--folder=here", "--", "cat"]).exits(1).says("absolute");
    Binary::new().run(&["mcp", "--wrap", "--listen=127.0.0.1:0", "--", "cat"]).exits(2).says("--company-id");
}

#[test]
fn before_a_command_the_url_is_the_ledgers() {
    let world = usual_world();
    let user = Binary::new().env("GOVLEDGER_TOKEN", &world.token("scout"));
    let server = &format!(r#"{LISTS_NO_TOOLS}; read line; echo '{{"id":"govledger-2","result":{{}}}}'; cat"#);
    let mut gateway = Wrapper::start(user, &["--url", &world.url, "--", "sh", "-c", server]);
    assert_eq!(gateway.end.ask(call(1, "read_a", json!({})))["result"], json!({}));
    has_actions(&world, json!([{"status": "succeeded"}]));
}

#[test]
fn a_second_amount_of_one_tool_is_refused_rather_than_ignored() {
    let binary = Binary::by(&World::without_step_up(), OWNER);
    let ran = binary.run(&["mcp", "--wrap", "--amount", "move=from", "--amount", "move=to", "--", "cat"]);
    ran.exits(1).says("two arguments").says("`move`");
}

#[test]
fn an_inherited_profile_never_takes_the_place_of_the_agents_token() {
    let binary = Binary::by(&World::without_step_up(), OWNER).env("GOVLEDGER_PROFILE", "default");
    binary.run(&["mcp"]).exits(2).says("both a token and GOVLEDGER_PROFILE");
    binary.run(&["mcp", "--wrap", "--", "cat"]).exits(2).says("both a token and GOVLEDGER_PROFILE");
}

#[test]
fn an_option_that_names_an_unknown_tool_or_argument_is_an_error() {
    let world = usual_world();
    let mut tools = [tool("read_a", &[]), tool("refund", &["invoice", "cents"])];
    tools[1]["inputSchema"]["properties"]["invoice"]["type"] = "string".into();
    for (option, why) in [
        ("--amount=refnud=cents", "the server has no tool `refnud`. It has read_a, refund."),
        ("--resource=refunds=invoice", "the server has no tool `refunds`"),
        ("--not-a-path=read=path", "the server has no tool `read`"),
        ("--amount=refund=invoice", "that argument has the type `string`"),
        ("--amount=refund=cent", "`refund` has no argument `cent`. It has cents, invoice."),
    ] {
        for first in [call(1, "read_a", json!({})), request(1, "tools/list", json!({}))] {
            let mut bench = Bench::new(&world, &[option], &tools);
            let answer = bench.client().ask(first).to_string();
            assert!(answer.contains(why), "{answer}");
            let (code, log) = bench.gateway.ended();
            assert!(code == Some(1) && log.contains(why), "{log}");
        }
    }
    has_actions(&world, json!([]));
}

#[test]
fn the_list_leaves_out_what_the_agent_can_never_call_and_the_client_hears_of_a_change() {
    let world = world(json!([
        {"action": "tool:read_*", "class": "read"},
        {"action": "tool:read_keys", "class": "read", "mode": "deny"},
        {"action": "tool:write", "resource": "/absent/*", "class": "write"},
    ]));
    let tools = ["read_a", "read_keys", "shred", "no name", "write"].map(|name| tool(name, &[]));
    let mut bench = Bench::new(&world, &[], &tools);
    bench.client().say(request(1, "initialize", json!({})));
    bench.server().answers(json!({"capabilities": {"tools": {}}}));
    assert_eq!(bench.client().hear()["result"], json!({"capabilities": {"tools": {"listChanged": true}}}));
    let page = bench.client().ask(stateless(request(1, "tools/list", json!({}))))["result"].clone();
    assert_eq!((&page["cacheScope"], &page["ttlMs"]), (&json!("private"), &json!(0)));
    assert_eq!(listed(&mut bench), ["read_a", "write"]);
    is_blocked(bench.client().ask(call(1, "shred", json!({})))["result"].clone(), "no_mutation_policy");

    world.policy(json!([{"action": "tool:shred", "class": "write"}]));
    assert_eq!(bench.client().hear()["method"], "notifications/tools/list_changed");
    assert_eq!(listed(&mut bench), ["shred"]);
}

#[test]
fn without_the_ledger_all_tools_are_listed_and_none_runs() {
    let mut world = usual_world();
    let mut bench = Bench::new(&world, &[], &[tool("read_a", &[]), tool("shred", &[])]);
    world.stop();
    assert_eq!(listed(&mut bench), ["read_a", "shred"]);
    bench.blocks("read_a", json!({}), "could not authorize");
    bench.is_quiet();
}
