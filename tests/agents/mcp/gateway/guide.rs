//! The guide's first commands, as typed. Only the port differs, and the official client stands in for the agent's.

use std::{env, fs, path::Path};

use serde_json::json;

use super::{Official, is_blocked};
use crate::harness::{Binary, Ran, Served, eventually, node_program};

const GUIDE: &str = include_str!("../../../../docs/guides/governing-an-mcp-server.md");

#[test]
#[ignore = "needs Python and Node.js"]
fn five_commands_lead_from_nothing_to_a_governed_agent() {
    let block = GUIDE.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0.replace("\\\n", "");
    let commands: Vec<_> = block.lines().collect();
    let [serve, steps @ .., connect] = commands.as_slice() else { panic!("{block}") };
    assert!(commands.len() <= 5);

    let path =
        format!("{}:{}", Path::new(Binary::PATH).parent().unwrap().display(), env::var("PATH").unwrap());
    let user = Binary::new().env("PATH", &path).env("GOVLEDGER_LISTEN", "127.0.0.1:0");
    let shell = |line: &str| {
        let mut shell = user.program("sh");
        shell.args(["-c", line]);
        shell
    };
    let ledger = Served::spawn(shell(&format!("exec {}", serve.strip_suffix(" &").unwrap())));
    let run = |line: &str| Ran::of(shell(line).env("GOVLEDGER_URL", &ledger.url));
    steps.iter().for_each(|step| drop(run(step).exits(0)));

    let gateway = connect.split_once(" -- ").unwrap().1;
    let installed = gateway
        .replace("npx -y @modelcontextprotocol/server-filesystem", &node_program("mcp-server-filesystem"));
    assert_ne!(installed, gateway);
    let home = user.home().canonicalize().unwrap().display().to_string();
    let agent = Binary::new().env("PATH", &path).env("XDG_CONFIG_HOME", &format!("{home}/.config"));
    let mut client = Official::of(agent, "auto", &["sh", "-c", &format!("cd '{home}' && exec {installed}")]);

    let tools = client.tools();
    assert!(tools.contains(&"write_file".into()) && !tools.contains(&"create_directory".into()), "{tools:?}");
    assert_ne!(client.call("list_allowed_directories", json!({}))["isError"], true);
    client.start("write_file", json!({"path": "plan.md", "content": "Rest"}));
    let approve = "govledger approval approve scout --confirm";
    assert!(GUIDE.contains(approve));
    eventually("the call is approved", || run(approve).code == Some(0));
    assert_ne!(client.result()["isError"], true);
    assert_eq!(fs::read_to_string(format!("{home}/notes/plan.md")).unwrap(), "Rest");
    assert_eq!(client.call("read_text_file", json!({"path": "plan.md"}))["content"][0]["text"], "Rest");
    is_blocked(client.call("list_directory", json!({"path": "../govledger-data"})), "delegation_required");
}
