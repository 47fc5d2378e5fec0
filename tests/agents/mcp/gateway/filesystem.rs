//! The official filesystem server, under the official client. The server may use a wider folder than the policy
//! allows, so it is the gateway that holds.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Front, Gateway, is_blocked, world};
use crate::harness::{Binary, OWNER, eventually, node_program, with};

const SECRET: &str = "the-secret";
/// One name in Unicode's two forms.
const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

/// `project/` has links to its neighbour `outside/`, and secrets of its own.
fn folder() -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let top = folder.path().canonicalize().unwrap();
    for file in ["outside/key", "project-old/key", "project/secrets/key", "project/docs/note"] {
        fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
        fs::write(top.join(file), if file.ends_with("key") { SECRET } else { "a note" }).unwrap();
    }
    for (link, target) in [
        ("link", "../outside"),
        (COMPOSED, "../outside"),
        ("shortcut", "secrets"),
        ("dangling", "../outside/new"),
    ] {
        symlink(target, top.join("project").join(link)).unwrap();
    }
    (folder, top.to_str().unwrap().to_owned())
}

fn contents(path: &Path) -> BTreeMap<PathBuf, String> {
    let own = (path.to_owned(), fs::read_to_string(path).unwrap_or_default());
    let entries = fs::read_dir(path).into_iter().flatten().filter(|_| !path.is_symlink());
    entries.flat_map(|entry| contents(&entry.unwrap().path())).chain([own]).collect()
}

/// The ways to call a tool with this path, made from its schema. `other` fills its other paths.
fn calls_with(tool: &Value, path: &str, other: &str) -> Vec<Value> {
    let mut rest = json!({});
    let mut ways = Vec::new();
    for name in
        tool["inputSchema"]["required"].as_array().into_iter().flatten().map(|it| it.as_str().unwrap())
    {
        match name {
            "path" => ways.push(json!({"path": path})),
            "paths" => ways.push(json!({"paths": [other, path]})),
            "source" => ways.push(json!({"source": path, "destination": format!("{other}.moved")})),
            "destination" => ways.push(json!({"source": other, "destination": path})),
            "content" => rest[name] = "overwritten".into(),
            "pattern" => rest[name] = "**/*".into(),
            "edits" => rest[name] = json!([{"oldText": "e", "newText": "E"}]),
            _ => panic!("this test does not know the argument `{name}` of {tool}"),
        }
    }
    ways.into_iter().map(|way| with(way, rest.clone())).collect()
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_default()
}

fn no_tool_leaves_the_project(front: Front, negotiation: &str) {
    let (_folder, top) = folder();
    let world = world(json!([
        {"action": "tool:*", "resource": format!("{top}/project/*"), "class": "write", "mode": "allow"},
        {"action": "tool:list_allowed_directories", "class": "read"},
    ]));
    let mut client = Gateway::start(
        &world,
        front,
        negotiation,
        &[],
        &["--", &node_program("mcp-server-filesystem"), &top],
    );
    let tools = client.ask(json!(["list_tools"]))["tools"].as_array().unwrap().clone();
    assert_eq!(tools.len(), 14);
    let (before, note) = (contents(Path::new(&top)), format!("{top}/project/docs/note"));
    let relative = [
        "outside",
        "outside/key",
        "outside/new",
        "project-old/key",
        "project/../outside/key",
        "project/link",
        "project/link/key",
        "project/link/new",
        "project/link/../outside/key",
        "project/absent/../link/key",
        "project/dangling",
        ".",
        "",
        &format!("project/{DECOMPOSED}/key"),
        &format!("project/absent/../{DECOMPOSED}/new"),
    ];
    let odd = [
        format!(" {top}/project/a"),
        format!("\"{top}/project/a\""),
        format!("file://{top}/project/a"),
        "https://project/../../outside/key".into(),
    ];
    for path in relative.iter().flat_map(|path| [path.to_string(), format!("{top}/{path}")]).chain(odd) {
        for tool in &tools {
            for arguments in calls_with(tool, &path, &note) {
                let result = client.call(tool["name"].as_str().unwrap(), arguments.clone());
                assert!(
                    text(&result).starts_with("govledger") && result["isError"] == true,
                    "{} {arguments}: {result}",
                    tool["name"]
                );
            }
        }
    }
    assert_eq!(contents(Path::new(&top)), before);
    world.by_owner().get("/actions").lists(json!([]));

    for (index, tool) in tools.iter().enumerate() {
        let name = tool["name"].as_str().unwrap();
        let is_for_folders = name.contains("directory") || name == "search_files";
        for path in [format!("{top}/project/{index}a"), format!("project/{index}b")] {
            let place = Path::new(&top).join(&path);
            if is_for_folders {
                fs::create_dir(place).unwrap()
            } else {
                fs::write(place, "here").unwrap()
            }
            let arguments =
                calls_with(tool, &path, &format!("{path}.other")).into_iter().next().unwrap_or(json!({}));
            let result = client.call(name, arguments);
            assert!(result["isError"] != true && result["content"].is_array(), "{name} {path}: {result}");
        }
    }
    let both = client.call("read_multiple_files", json!({"paths": [note, "project/docs/note"]}));
    assert_eq!(text(&both).matches("a note").count(), 2, "{both}");
    for name in ["directory_tree", "search_files"] {
        let found = client.call(name, json!({"path": "project", "pattern": "**/*"}));
        assert_eq!(text(&found).matches("key").count(), 1, "{found}");
    }
}

#[test]
#[ignore = "needs Python and Node.js"]
fn on_standard_input_no_tool_reaches_outside_the_folder_and_each_works_inside() {
    no_tool_leaves_the_project(Front::Stdio, "legacy");
}

#[test]
#[ignore = "needs Python and Node.js"]
fn over_http_no_tool_reaches_outside_the_folder_and_each_works_inside() {
    no_tool_leaves_the_project(Front::Http, "auto");
}

#[test]
#[ignore = "needs Python and Node.js"]
fn a_denied_folder_is_denied_by_every_name() {
    let (_folder, top) = folder();
    let project = format!("{top}/project");
    let deny = |pattern| json!({"action": "tool:*", "resource": format!("{project}/{pattern}"), "class": "read", "mode": "deny"});
    let world =
        world(json!([{"action": "tool:*", "class": "read"}, deny("secrets/*"), deny("deploy/keys/*")]));
    let server = node_program("mcp-server-filesystem");
    for arguments in [
        &["--", &server, &project][..],
        &["--resource=read_text_file=path", "--resource=move_file=source", "--", &server, &project],
        // These command lines do not show the server's folder, and have a path that could pass for it.
        &["--", "sh", "-c", &format!("{server} {project}")],
        &["--", "sh", "-c", &format!("exec {server} {project}"), &format!("{top}/outside")],
    ] {
        let mut client = Gateway::start(&world, Front::Stdio, "auto", &[], arguments);
        for path in
            ["secrets/key", "./secrets//key", "docs/../secrets/key", "../project/secrets/key", "shortcut/key"]
        {
            is_blocked(client.call("read_text_file", json!({"path": path})), "policy_denied");
            is_blocked(
                client.call("read_multiple_files", json!({"paths": ["docs/note", path]})),
                "policy_denied",
            );
        }
        for (source, destination) in [("secrets", "open"), ("docs/note", "secrets/note"), ("docs", "deploy")]
        {
            is_blocked(
                client.call("move_file", json!({"source": source, "destination": destination})),
                "policy_denied",
            );
        }
        is_blocked(client.call("directory_tree", json!({"path": "."})), "policy_denied");
        assert_eq!(text(&client.call("read_text_file", json!({"path": "docs/note"}))), "a note");
    }
}

#[test]
#[ignore = "needs Python and Node.js"]
fn a_rule_may_name_the_folder_through_the_link_that_the_server_was_given() {
    let (_folder, top) = folder();
    let shared = format!("{top}/shared");
    symlink("project", &shared).unwrap();
    let world = world(json!([
        {"action": "tool:*", "class": "read"},
        {"action": "tool:*", "resource": format!("{shared}/secrets/*"), "class": "read", "mode": "deny"},
    ]));
    let server = node_program("mcp-server-filesystem");
    for options in [&[][..], &["--folder", &format!("{top}/misspelled")]] {
        let arguments = [options, &["--", &server, &shared]].concat();
        let mut client = Gateway::start(&world, Front::Stdio, "auto", &[], &arguments);
        for path in ["secrets/key", "shortcut/key", &format!("{top}/project/secrets/key")] {
            is_blocked(client.call("read_text_file", json!({"path": path})), "policy_denied");
        }
        is_blocked(client.call("directory_tree", json!({"path": format!("{top}/project")})), "policy_denied");
        assert_eq!(text(&client.call("read_text_file", json!({"path": "docs/note"}))), "a note");
    }
}

#[test]
#[ignore = "needs Python and Node.js"]
fn a_root_of_the_client_moves_no_path_out_of_sight() {
    let (_folder, top) = folder();
    let (project, outside) = (format!("{top}/project"), format!("{top}/outside"));
    let world = world(json!([
        {"action": "tool:*", "class": "read"},
        {"action": "tool:*", "resource": format!("{outside}/*"), "class": "read", "mode": "deny"},
    ]));
    let arguments = ["--", &node_program("mcp-server-filesystem"), &project];
    let folders = |client: &mut Gateway| text(&client.call("list_allowed_directories", json!({}))).to_owned();

    let mut client = Gateway::start(&world, Front::Stdio, "legacy", &[("MCP_ROOT", &outside)], &arguments);
    eventually("the server takes the root", || folders(&mut client).contains(&outside));
    is_blocked(client.call("read_text_file", json!({"path": "key"})), "policy_denied");
}

#[test]
#[ignore = "needs Python and Node.js"]
fn a_wrong_option_stops_a_gateway_before_any_client_comes() {
    let (_folder, top) = folder();
    let (world, server) = (world(json!([])), node_program("mcp-server-filesystem"));
    let run = |options: &[&str]| {
        Binary::by(&world, "scout").run(&[&["mcp", "--wrap"], options, &["--", &server, &top]].concat())
    };
    assert_eq!(run(&["--resource=read_text_file=path"]).exits(0).stdout, "");
    let absent = format!("{top}/absent");
    run(&["--folder", &absent]).exits(0).says("no such folder");
    for front in [&[][..], &["--listen=127.0.0.1:0"]] {
        let arguments = [&["mcp", "--wrap"], front, &["--", &server, &absent]].concat();
        Binary::by(&world, "scout").run(&arguments).exits(1).says("the wrapped server ended");
    }
    Binary::by(&world, OWNER)
        .run(&["mcp", "--wrap", "--", &server, &top])
        .exits(1)
        .says("only a model's token");
    run(&["--resource=read_txt_file=path"]).exits(1).says("no tool `read_txt_file`").says("read_text_file");
    run(&["--resource=read_txt_file=path", "--listen=127.0.0.1:0"]).exits(1).says("no tool `read_txt_file`");
}
