//! The official everything server, as a process and as a remote server.

use serde_json::json;

use super::{
    Front, Gateway,
    bench::{Wrapper, notification, request},
    has_actions, is_blocked, world,
};
use crate::harness::{Binary, OWNER, Served, World, in_checkout, node_program};

/// No rule names the tool that fetches from the internet, and no test calls it.
fn company() -> World {
    let allowed = [
        "echo",
        "get-tiny-image",
        "trigger-elicitation-request",
        "simulate-*",
        "mcp:prompts/get",
        "mcp:resources/read",
    ];
    let rules = allowed.iter().map(|tool| json!({"action": format!("tool:{tool}"), "class": "read"}));
    world(rules.chain([json!({"action": "tool:trigger-long-running-operation", "class": "write"})]).collect())
}

/// The end of the gateway's command line, and the server if it is remote.
fn server(world: &World, is_remote: bool) -> ([String; 2], Option<Served>) {
    let program = node_program("mcp-server-everything");
    if !is_remote {
        return (["--".into(), program], None);
    }
    let mut command = Binary::new().program("node");
    command.current_dir(world.database.scratch());
    command.args(["--require", &in_checkout("tests/agents/mcp/loopback.cjs"), &program, "streamableHttp"]);
    let served = Served::spawn(command);
    (["--url".into(), format!("{}/mcp", served.url)], Some(served))
}

fn serves_the_official_client(front: Front, is_remote: bool) {
    let world = company();
    let (server, _remote) = server(&world, is_remote);
    let answer = [("MCP_ANSWER", r#"{"name": "Kim"}"#)];
    let mut client = Gateway::start(&world, front, "auto", &answer, &[&server[0], &server[1]]);
    let mut tools = client.tools();
    tools.sort();
    let shown = [
        "echo",
        "get-tiny-image",
        "simulate-research-query",
        "trigger-elicitation-request",
        "trigger-long-running-operation",
    ];
    assert_eq!(tools, shown);
    assert_eq!(client.call("echo", json!({"message": "Zoë ❤️"}))["content"][0]["text"], "Echo: Zoë ❤️");
    assert_eq!(client.call("get-tiny-image", json!({}))["content"][1]["type"], "image");
    is_blocked(client.call("get-sum", json!({"a": 1, "b": 2})), "no_mutation_policy");
    assert!(client.call("trigger-elicitation-request", json!({})).to_string().contains("Kim"));
    assert!(client.ask(json!(["get_prompt", "simple-prompt"]))["messages"].is_array());
    let uri = client.ask(json!(["list_resources"]))["resources"][0]["uri"].clone();
    assert_eq!(client.ask(json!(["read_resource", uri]))["contents"][0]["uri"], uri);

    client.start("trigger-long-running-operation", json!({"duration": 0.4, "steps": 2}));
    world.awaits_approval("long").decide(OWNER, "long", "approved").is(200);
    assert!(client.result().to_string().contains("completed"));
    let progress = client.ask(json!(["progress"]));
    assert!(progress[0][2].to_string().contains("waiting for a person"), "{progress}");
    assert!(progress.as_array().unwrap().iter().any(|report| report[1].is_number()), "{progress}");

    world.flagged("scout");
    is_blocked(client.call("echo", json!({"message": "still here"})), "agent_suspended");
    has_actions(&world, vec![json!({"status": "succeeded"}); 6].into());
    world.passes_audit();
}

#[test]
#[ignore = "needs Python and Node.js"]
fn its_process_serves_a_client_on_standard_input() {
    serves_the_official_client(Front::Stdio, false);
}

#[test]
#[ignore = "needs Python and Node.js"]
fn its_process_serves_a_client_over_http() {
    serves_the_official_client(Front::Http, false);
}

#[test]
#[ignore = "needs Python and Node.js"]
fn as_a_remote_server_it_serves_a_client_on_standard_input() {
    serves_the_official_client(Front::Stdio, true);
}

#[test]
#[ignore = "needs Python and Node.js"]
fn as_a_remote_server_it_serves_a_client_over_http() {
    serves_the_official_client(Front::Http, true);
}

/// The official Python client has no methods for the tasks of 2025-11-25.
#[test]
#[ignore = "needs Node.js"]
fn its_tasks_are_settled_and_a_flagged_agent_can_cancel_one() {
    let world = company();
    let (server, _remote) = server(&world, true);
    let mut gateway = Wrapper::start(Binary::by(&world, "scout"), &server);
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    gateway.end.ask(request(1, "initialize", hello));
    gateway.end.say(notification("notifications/initialized", json!({})));
    let research = json!({"name": "simulate-research-query", "arguments": {"topic": "ledgers"}, "task": {}});
    let mut start = || json!({"taskId": gateway.end.ask(request(2, "tools/call", research.clone()))["result"]["task"]["taskId"]});
    let kept = start();
    assert!(gateway.end.ask(request(3, "tasks/get", kept.clone()))["result"]["status"].is_string());
    assert!(gateway.end.ask(request(4, "tasks/result", kept)).to_string().contains("Research Report"));

    let unwanted = gateway.end.ask(request(5, "tools/call", research))["result"]["task"]["taskId"].clone();
    world.flagged("scout");
    assert_eq!(
        gateway.end.ask(request(6, "tasks/cancel", json!({"taskId": unwanted})))["result"]["status"],
        "cancelled"
    );
    has_actions(&world, json!([{"status": "succeeded"}, {"status": "failed"}]));
}
