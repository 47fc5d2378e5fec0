//! Which arguments are paths, and which places those stand for, with servers of other kinds than the official one.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    bench::{Bench, call, request, tool},
    has_actions, is_blocked, world,
};
use crate::harness::{OWNER, World, with};

/// A folder with `project/`, `secrets/key`, and a link from the one to the other.
fn folder() -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let top = folder.path().canonicalize().unwrap();
    ["project", "secrets"].iter().for_each(|name| fs::create_dir(top.join(name)).unwrap());
    fs::write(top.join("secrets/key"), "").unwrap();
    symlink("../secrets", top.join("project/link")).unwrap();
    (folder, top.to_str().unwrap().to_owned())
}

fn denying(pattern: &str) -> World {
    world(json!([
        {"action": "tool:*", "class": "read"},
        {"action": "tool:*", "resource": pattern, "class": "read", "mode": "deny"},
    ]))
}

fn confined_to(top: &str) -> World {
    world(json!([{"action": "tool:*", "resource": format!("{top}/project/*"), "class": "read"}]))
}

#[test]
fn the_usual_names_of_paths_need_no_option() {
    let (_folder, top) = folder();
    let names = [
        "path",
        "file_path",
        "filePaths",
        "files",
        "repo_path",
        "outputDir",
        "cwd",
        "filename",
        "source",
        "dest",
    ];
    let world = confined_to(&top);
    let mut bench = Bench::new(&world, &[], &[tool("copy_file", &[&names[..], &["items"]].concat())]);
    let (inside, outside) = (format!("{top}/project/a"), format!("{top}/project/link/key"));
    for name in names {
        bench.allows("copy_file", json!({name: inside}));
        let other = if name == "path" { "dest" } else { "path" };
        bench.blocks("copy_file", json!({other: inside, name: [inside, outside]}), "no_mutation_policy");
    }
    for more in [
        json!({"items": [{"path": outside}]}),
        json!({"items": json!([{"path": outside}]).to_string()}),
        json!({"PATH": outside}),
        json!({"files": json!([outside]).to_string()}),
    ] {
        bench.blocks("copy_file", with(json!({"path": inside}), more), "no_mutation_policy");
    }
}

#[test]
fn a_path_that_the_tool_would_ignore_names_no_resource_and_a_default_does() {
    let (_folder, top) = folder();
    let world = confined_to(&top);
    let mut export = tool("export", &["path"]);
    export["inputSchema"]["properties"]["output_dir"] = json!({"default": format!("{top}/secrets")});
    let mut bench = Bench::new(&world, &[], &[tool("wipe", &["disk"]), export.clone()]);
    let inside = format!("{top}/project/a");
    bench.blocks("wipe", json!({"disk": "all", "path": inside}), "no_mutation_policy");
    bench.blocks("unlisted", json!({"path": inside}), "no_mutation_policy");
    bench.blocks("export", json!({"path": inside}), "no_mutation_policy");
    bench.allows("export", json!({"path": inside, "output_dir": inside}));

    let world = denying(&format!("{top}/secrets/*"));
    Bench::new(&world, &[], &[export]).blocks("export", json!({}), "policy_denied");
}

#[test]
fn a_path_is_judged_also_as_the_name_of_a_member() {
    let (_folder, top) = folder();
    let tools = [tool("put", &["files", "contents"])];
    let (inside, outside) = (format!("{top}/project/a"), format!("{top}/project/link/key"));
    let world = confined_to(&top);
    let mut bench = Bench::new(&world, &[&format!("--folder={top}")], &tools);
    bench.allows("put", json!({"files": {&inside: "a", "project/b": "b"}}));
    bench.blocks("put", json!({"files": {&inside: "a", "secrets/key": "b"}}), "no_mutation_policy");

    let world = denying(&format!("{top}/secrets/*"));
    let mut bench = Bench::new(&world, &[], &tools);
    bench.allows("put", json!({"contents": {&inside: "a", "/": "b"}}));
    for key in [outside, format!("{top}/secrets/key")] {
        bench.blocks("put", json!({"contents": {&key: "a"}}), "policy_denied");
        bench.blocks("put", json!({&key: "a"}), "policy_denied");
    }
}

#[test]
fn a_link_leads_to_its_rule_from_any_argument_and_from_a_prompt() {
    let (_folder, top) = folder();
    symlink("../secrets/new", format!("{top}/project/dangling")).unwrap();
    let world = denying(&format!("{top}/secrets/*"));
    let mut bench = Bench::new(&world, &[], &[tool("open", &["what"])]);
    let prompt =
        |path: &str| request(1, "prompts/get", json!({"name": "review", "arguments": {"what": path}}));
    for path in ["link/key", "link/../secrets/key", "dangling"].map(|path| format!("{top}/project/{path}")) {
        bench.blocks("open", json!({"what": path}), "policy_denied");
        let refusal = bench.client().ask(prompt(&path));
        assert!(refusal["error"]["message"].to_string().contains("policy_denied"), "{refusal}");
    }
    bench.passes(prompt(&format!("{top}/project/a")), json!({"messages": []}));
}

#[test]
fn a_relative_path_in_an_unknown_folder_meets_every_rule_on_a_place() {
    let (_folder, top) = folder();
    let world = denying(&format!("{top}/secrets/*"));
    let tools =
        [tool("read", &["path"]), tool("translate", &["source", "profile"]), tool("query", &["path"])];
    let mut bench = Bench::new(&world, &["--not-a-path=query=path"], &tools);
    bench.blocks("read", json!({"path": "key"}), "An absolute one may pass");
    bench.blocks("read", json!({"path": "../key"}), "give an absolute path");
    bench.allows("read", json!({"path": format!("{top}/project/a")}));
    bench.allows("translate", json!({"source": "en", "profile": "formal"}));
    bench.allows("query", json!({"path": "$.items"}));
    bench.blocks("translate", json!({"text": format!("{top}/project/link/key")}), "policy_denied");
    bench.blocks("read", json!({"path": format!("{top}/sec*/key")}), "policy_denied");

    world.policy(json!([{"action": "tool:read", "resource": "docs/*", "class": "read"}]));
    bench.allows("read", json!({"path": "docs/a.md"}));
}

#[test]
fn a_relative_path_is_judged_in_the_stated_folder_and_in_that_of_the_call() {
    let (_folder, top) = folder();
    let world = denying(&format!("{top}/secrets/key"));
    let options = [&format!("--folder={top}/project"), "--resource=fetch=name"];
    let mut bench =
        Bench::new(&world, &options, &[tool("add", &["files", "repo_path"]), tool("fetch", &["name"])]);
    bench.allows("add", json!({"files": ["a", "../project/b"]}));
    for path in ["../secrets/key", "link/key"] {
        bench.blocks("add", json!({"files": ["a", path]}), "policy_denied");
    }
    bench.blocks("add", json!({"files": ["$HOME/a"]}), "may expand");
    bench.blocks("fetch", json!({"name": "link/key"}), "policy_denied");
    bench.allows("fetch", json!({"name": "a"}));

    let world = denying("**/secrets/key");
    let mut bench = Bench::new(&world, &options[..1], &[tool("add", &["files", "repo_path"])]);
    bench.allows("add", json!({"files": ["key"]}));
    bench.blocks("add", json!({"repo_path": format!("{top}/secrets"), "files": ["key"]}), "policy_denied");
}

#[test]
fn the_roots_of_a_file_server_whose_own_folders_are_unknown_settle_nothing() {
    let (_folder, top) = folder();
    let world = denying(&format!("{top}/secrets/*"));
    for folders in ["Allowed directories:\n".to_owned(), format!("{top}/project\n{top} (read only)")] {
        let mut bench =
            Bench::new(&world, &[], &[tool("read", &["path"]), tool("list_allowed_directories", &[])]);
        bench.server().say(request(1, "roots/list", json!({})));
        bench.client().answers(json!({"roots": [{"uri": format!("file://{top}/project/absent")}]}));
        bench.server().hear();
        bench.client().say(call(1, "read", json!({"path": "secrets/key"})));
        let asked = bench.server().answers(json!({"content": [{"type": "text", "text": folders}]}));
        assert_eq!(asked["params"]["name"], "list_allowed_directories");
        is_blocked(bench.client().hear()["result"].clone(), "policy_denied");
    }
}

#[test]
fn a_rule_on_a_link_holds_for_the_path_as_it_was_typed() {
    let (_folder, top) = folder();
    let world = denying(&format!("{top}/project/link/*"));
    let mut bench = Bench::new(&world, &[&format!("--folder={top}")], &[tool("read", &["path"])]);
    bench.blocks("read", json!({"path": "project/link/key"}), "policy_denied");
}

#[test]
fn a_link_that_changes_while_a_call_waits_stops_it() {
    let (_folder, top) = folder();
    let world = world(json!([{"action": "tool:write", "class": "write"}]));
    let mut bench = Bench::new(&world, &[], &[tool("write", &["path"])]);
    bench.client().say(call(1, "write", json!({"path": format!("{top}/project/a")})));
    world.awaits_approval("write");
    symlink("../secrets/key", format!("{top}/project/a")).unwrap();
    world.decide(OWNER, "write", "approved").is(200);
    is_blocked(bench.client().hear()["result"].clone(), "leads elsewhere");
    bench.is_quiet();
    has_actions(&world, json!([{"status": "failed"}]));
}

#[test]
fn each_named_argument_and_each_item_of_one_is_a_resource() {
    let world = world(json!([{"action": "tool:send", "resource": "staff/*", "class": "read"}]));
    let mut bench =
        Bench::new(&world, &["--resource=send=to", "--resource=send=copy"], &[tool("send", &["to", "copy"])]);
    bench.allows("send", json!({"to": "staff/kim", "copy": ["staff/lee", "staff/max"]}));
    bench.blocks("send", json!({"to": "staff/kim", "copy": ["staff/lee", "press"]}), "no_mutation_policy");
    bench.blocks("send", json!({"to": "staff/kim"}), "`copy` must be text");
}

#[test]
fn a_url_without_its_slashes_meets_the_rule_of_the_one_with_them() {
    let world = world(json!([
        {"action": "tool:*", "class": "read"},
        {"action": "tool:*", "resource": "file:///absent/*", "class": "read", "mode": "deny"},
        {"action": "tool:*", "resource": "https://inner.test/*", "class": "read", "mode": "deny"},
    ]));
    let mut bench = Bench::new(&world, &["--resource=fetch=url"], &[tool("fetch", &["url"])]);
    for url in ["file:/absent/key", "HTTPS:inner.test/key"] {
        bench.blocks("fetch", json!({"url": url}), "policy_denied");
        let watch = json!({"notifications": {"resourceSubscriptions": ["shop://prices", url]}});
        for asked in
            [request(1, "resources/read", json!({"uri": url})), request(1, "subscriptions/listen", watch)]
        {
            let refusal: Value = bench.client().ask(asked);
            assert!(refusal["error"]["message"].to_string().contains("policy_denied"), "{refusal}");
        }
    }
}
