//! What all client commands do alike.

use std::process::Stdio;

use serde_json::json;

use super::{User, typed};
use crate::harness::{Binary, OWNER, World};

const CHANGES: [&str; 20] = [
    "agent create Pilot",
    "agent create Pilot --tools send_email --ask send_email",
    "agent update scout --name Ranger",
    "agent flag scout --reason Why",
    "agent lift scout --reason Why",
    "agent switch scout --to personal --reason Why",
    "agent deprovision alex --reason Why",
    "agent delete scout",
    "stop --reason Why",
    "owner add alex --reason Why",
    "transfer start scout --to alex --reason Why",
    "grant create read --to alex --instance --reason Why",
    "token create scout --save-as scout",
    "totp enrol",
    "delegation create scout --scopes task.write --reason Why",
    "policy add send_email --class write",
    "policy remove read_*",
    "policy observe scout",
    "task create Sort",
    "erase --principal alex --reason Why",
];

#[test]
fn nothing_changes_without_confirm_or_in_a_dry_run() {
    let world = World::without_step_up();
    world.model("scout").person("alex");
    let (morgan, size) = (User::new(&world, OWNER), world.log_size());
    for change in CHANGES {
        morgan.types(change).exits(2).says("nothing was changed");
        let dry_run = morgan.does(&format!("{change} --dry-run --confirm"));
        assert_eq!(dry_run.json()["dry_run"], true, "{change}");
        assert!(!dry_run.stdout.contains(&world.token(OWNER)));
    }
    assert_eq!(world.log_size(), size);

    let request = morgan.does("agent flag scout --reason Loops --dry-run").json();
    assert_eq!(request["url"], world.expand(&format!("{}/api/agents/$scout/suspension", world.url)));
    assert_eq!((&request["method"], &request["body"]), (&json!("POST"), &json!({"reason": "Loops"})));
}

#[test]
fn a_name_is_never_guessed_at() {
    let world = World::without_step_up();
    world.model("scout").model("scouting");
    let morgan = User::new(&world, OWNER);
    assert_eq!(morgan.json("agent show SCOUT")["id"], world.id("scout"));
    morgan.types("agent show sco").exits(1).says("no principal named `sco`");
    let twin =
        morgan.does("agent create scout --confirm --json").says("Another principal is named `scout` too");
    world.name("twin", twin.json()["id"].as_str().unwrap());
    morgan
        .types("agent flag scout --reason Loops --confirm")
        .exits(2)
        .says(&world.id("twin"))
        .says(&world.id("scout"));
    morgan.does("agent flag $twin --reason Loops --confirm");
}

#[test]
fn failures_are_json_too() {
    let mut world = World::without_step_up();
    world.person("alex");
    let refusal = User::new(&world, "alex").types("stop --reason Why --confirm --json").exits(1).json();
    assert_eq!(
        (&refusal["status"], &refusal["receipt"]["sequence"]),
        (&json!(403), &json!(world.log_size()))
    );
    let other = world.another_company().id("company");
    let foreign = User::new(&world, OWNER).types(&format!("agent list --json --company-id {other}"));
    assert_eq!(foreign.exits(1).json()["code"], "not_found");
    world.stop();
    assert_eq!(
        User::new(&world, OWNER)
            .types("agent list --json")
            .exits(1)
            .says(&format!("no answer from the server at {}: Connection refused", world.url))
            .json()["code"],
        "failed"
    );
}

#[test]
fn a_bad_argument_names_its_fault() {
    let binary = Binary::new();
    binary.run(&["stop", "--reason", "a\nb"]).exits(2).says("line break");
    typed(&binary, "stop --reason ' '").exits(2).says("it is blank");
    typed(&binary, "task create Sort --context {").exits(2).says("it is not JSON");
    typed(&binary, "token create --expires soon").exits(2).says("90m, 12h or 30d");
    typed(&binary, "approvals --status open").exits(2).says("pending");
    typed(&binary, "receipt show 0").exits(2).says("governance:");
    typed(&binary, "audit . --key nonsense").exits(2).says("neither a verifier key nor a file");
    typed(&binary, "whoami --token t --url ftp://x").exits(2).says("is not a server's address");
}

#[test]
fn help_shows_only_the_client_options_that_a_command_uses() {
    let help = |command| Binary::new().run(&[command, "--help"]).exits(0);
    help("stop").says("--confirm").says("--json");
    assert!(!help("audit").says("--json").stdout.contains("--confirm"));
    assert!(!help("serve").says("GOVLEDGER_LISTEN").stdout.contains("Client options"));
}

#[test]
fn completions_know_the_commands_and_their_words() {
    for shell in ["bash", "zsh", "fish"] {
        Binary::new().run(&["completions", shell]).exits(0).says("deprovision").says("force_assigned");
    }
}

#[test]
fn a_closed_pipe_is_neither_a_panic_nor_a_success() {
    let (binary, (reader, writer)) = (Binary::new(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = binary.command(&["completions", "bash"]);
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap().as_str()), (Some(141), ""));
}

#[test]
fn a_new_token_is_saved_even_if_nobody_reads_the_output() {
    let world = World::without_step_up();
    let binary = Binary::by(&world, OWNER);
    for (profile, line) in
        [("first", "agent create scout --tools read_file"), ("second", "token create scout")]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let words: Vec<_> = line.split(' ').chain(["--save-as", profile, "--confirm"]).collect();
        let output = binary.command(&words).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(141), "{output:?}");
        let mut whoami = binary.command(&["whoami", "--profile", profile]);
        let shown = whoami.env_remove("GOVLEDGER_TOKEN").output().unwrap();
        assert!(String::from_utf8_lossy(&shown.stdout).contains("scout"), "{shown:?}");
    }
}
