//! Adding an agent, giving it more, and connecting it by the commands that the page shows.

use std::{env, fs, path::Path};

use serde_json::json;

use super::{
    browser::{Browser, PHONE},
    policy::marked,
};
use crate::harness::{Binary, Ran, TOKENS, World, node_program, python};

/// The first command on the page that has these words.
fn command(browser: &Browser<'_>, words: &str) -> String {
    let all = browser.run("return [...document.querySelectorAll('pre')].map((it) => it.textContent)");
    all.as_array()
        .unwrap()
        .iter()
        .map(|it| it.as_str().unwrap())
        .find(|it| it.contains(words))
        .expect(words)
        .to_owned()
}

/// Runs a script in a folder of the user's home, with `input` as what is pasted.
#[track_caller]
fn typed(user: &Binary, folder: &str, script: &str, input: &str) -> Ran {
    let programs = [Binary::PATH.to_owned(), python(), node_program("claude")];
    let folders = programs.iter().map(|program| Path::new(program).parent().unwrap().display().to_string());
    let path = Vec::from_iter(folders.chain(env::var("PATH"))).join(":");
    let (pasted, folder) = (user.home().join("pasted"), user.home().join(folder));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&pasted, format!("{input}\n")).unwrap();
    let mut shell = user.program("bash");
    Ran::of(
        shell
            .args(["-ec", script])
            .env("PATH", path)
            .current_dir(folder)
            .stdin(fs::File::open(pasted).unwrap()),
    )
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_agent_gets_its_rules_and_token_and_the_commands_work_as_typed() {
    let world = World::new();
    world.person("alex");
    let browser = Browser::of(&world, "morgan");
    browser
        .resize(PHONE)
        .open("/agents/new")
        .fill("Name", "Kim's clerk")
        .choose("Who answers for it", "Alex");
    world.changes_nothing(|| browser.press("Add the agent")).shows("Name a tool here or below");
    browser.fill("Tools that it may use freely", "read_*, refund").fill("Tools that need", "send_email");
    browser.unfold("Bounds").fill("Only on", "kim's/*").fill("Budget", "80").press("Add the agent");
    assert_eq!(marked(&browser), json!(["amounts"]));
    browser.fill("Arguments that hold an amount", "refund=cents").press("Add the agent");
    browser.shows("Kim's clerk is added").shows("can act as this agent").shows("for at most 80.00 USD");
    let token = browser.value("The agent's token");
    let call = |tool: &str, resource: &str, cents: u64| {
        world
            .with_token(&token)
            .call(json!({"tool": tool, "resource": resource, "arguments": {"cents": cents}}))
    };
    world.with_token(&token).get("/me").has(json!({"owner_id": "$alex"}));
    call("refund", "kim's/1", 8_000).is(201);
    call("refund", "kim's/1", 1).fails(403, "budget_exceeded");
    call("send_email", "kim's/1", 0).fails(403, "approval_required");
    call("read_file", "lee/1", 0).fails(403, "delegation_required");
    call("wipe", "kim's/1", 0).fails(403, "delegation_required");

    let user = Binary::new();
    typed(&user, "work", &command(&browser, "govledger login"), &token).exits(0).says("Kim's clerk");
    let http = format!("{}\n{}", command(&browser, "read -rs"), command(&browser, "curl"));
    assert_eq!(typed(&user, "work", &http, &token).exits(0).json()["status"], "authorized");
    let script = command(&browser, "Guard");
    typed(&user, "work", &script, "").exits(0).says("allowed on kim's/example");

    // The server is installed already, so `npx` need not fetch it.
    let gateway = command(&browser, "mcp add")
        .replace("npx -y @modelcontextprotocol/server-filesystem", "mcp-server-filesystem");
    typed(&user, "work", &format!("{gateway}\ncat ~/.claude.json"), "").exits(0).says("--wrap");
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"},
    }});
    let session = format!(
        "coproc {{ {}; }}; echo '{hello}' >&${{COPROC[1]}}; read -r line <&${{COPROC[0]}}; echo \"$line\"",
        gateway.split_once(" -- ").unwrap().1
    );
    typed(&user, "work", &session, "").exits(0).says("serverInfo");
}

#[test]
#[ignore = "needs Chromium"]
fn a_coding_agent_gets_the_preset_and_its_hook_governs() {
    let (world, user) = (World::new(), Binary::new());
    let home = user.home().canonicalize().unwrap().display().to_string();
    let browser = Browser::of(&world, "morgan");
    browser
        .open("/agents/new")
        .press("A coding agent")
        .fill("Name", "Coder")
        .fill("The project's folder", "~/shop");
    browser.fill("The home folder", &home).press("Add the agent").shows("full path");
    browser.fill("The project's folder", &home).press("Add the agent").shows("holds the whole home folder");
    assert_eq!(marked(&browser), json!(["project"]));
    browser
        .fill("The project's folder", &format!("{home}/shop/"))
        .press("Add the agent")
        .shows("rules of its own");
    let token = browser.value("The agent's token");
    typed(&user, "shop", &command(&browser, "govledger login"), &token).exits(0);
    let installed = typed(&user, "shop", &command(&browser, "hook install"), "").exits(0);
    installed
        .says("`git status` is allowed")
        .says("`git push` is put to a person")
        .says("Claude Code is governed");
    let logins = json!({"tool": "Read", "resource": format!("{home}/.config/govledger/default.json")});
    world.with_token(&token).call(logins).fails(403, "policy_denied");
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_agent_can_be_observed_and_one_that_lacks_rules_says_so() {
    let world = World::new();
    let browser = Browser::of(&world, "morgan");
    browser
        .open("/agents/new")
        .fill("Name", "Scout")
        .choose("All other tools", "The policy decides")
        .press("Add the agent");
    browser.shows("No rule covers all of *");
    browser
        .open("/agents/new")
        .fill("Name", "Pilot")
        .choose("All other tools", "Observe")
        .press("Add the agent");
    world.with_token(&browser.value("The agent's token")).call(json!({"tool": "fax"})).is(201);
    browser.shows("It is observed").press("What it needs").shows("fax 1 call");
}

#[test]
#[ignore = "needs Chromium"]
fn an_agent_gets_a_further_permission_and_its_tokens_are_renewed_and_revoked() {
    let world = World::new();
    world.model("scout").admin("sam");
    let browser = Browser::of(&world, "morgan");
    let read = |token: &str, amount: u64| {
        world.with_token(token).call(json!({"tool": "read_file", "resource": "docs/a", "amount": amount}))
    };
    let old = world.token("scout");
    read(&old, 0).fails(403, "delegation_required");
    browser
        .resize(PHONE)
        .open("/agents/$scout/setup")
        .unfold("Give a further permission")
        .fill("Tools", "read_*");
    browser
        .fill("Only on", "docs/*")
        .fill("Budget", "5")
        .fill("Permitted until", "01012001")
        .unfold("Other rights");
    browser.tick("Ask for approvals").fill("Reason", "For the docs").press("Give the permission");
    assert_eq!(marked(&browser), json!(["expires_at"]));
    browser
        .fill("Permitted until", "01012099")
        .press("Give the permission")
        .shows("0.00 USD of 5.00 USD used");
    let terms =
        json!({"scopes": ["tool:read_*", "approval.request"], "resources": ["docs/*"], "budget": 500});
    let given = world.by_owner().get("/delegations?principal_id=$scout").has(json!({"items": [terms]}));
    assert!(given["items"][0]["expires_at"].as_str().unwrap().starts_with("2099-01-0"));
    read(&old, 501).fails(403, "budget_exceeded");

    browser
        .unfold("Renew")
        .press("Make the new token")
        .shows("can act as this agent")
        .lacks("as that person");
    let new = browser.value("The agent's token");
    assert!(command(&browser, "govledger login").contains(&world.url));
    read(&old, 1).is(201);
    read(&new, 1).is(201);
    browser.open("/agents/$scout/setup").unfold("Revoke").press("Revoke this token").shows("revoked");
    read(&new, 1).is(401);
    read(&old, 1).is(201);

    browser.switch_to("sam").open("/agents/$scout/setup").lacks("Give a further permission");
    browser.unfold("Give a token").press("Make the token");
    read(&browser.value("The agent's token"), 1).is(201);
    assert_eq!(world.by_owner().get(&format!("{TOKENS}?principal_id=$scout&status=active")).items().len(), 2);
    world.by_owner().patch("/agents/$scout", json!({"status": "disabled"})).is(200);
    browser.open("/agents/$scout/setup").shows("It is disabled").lacks("Give a token");
}
