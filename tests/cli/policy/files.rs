//! `policy show --toml` and `policy set`: the life of a file.

use std::fs;

use serde_json::json;

use super::{rule, world};
use crate::{
    cli::User,
    harness::{OWNER, World},
};

const SET: &str = "policy set policy.toml --confirm";

fn revision(world: &World) -> u64 {
    world.by_owner().get("/policies").number("revision")
}

/// Adds a model with just this name.
fn model_named(world: &World, model: &str, name: &str) {
    world.by_owner().post("/agents", json!({"name": name, "adapter_type": "http"})).is(201).named(model);
}

#[test]
fn what_show_writes_is_the_same_policy_whatever_the_names() {
    let world = world();
    world.model("twin").model("erased").model("deleted");
    model_named(&world, "other", "TWIN");
    model_named(&world, "odd", "a \"b\" \\ #\u{200d}\u{e0041}");
    model_named(&world, "posing", &world.id("scout"));
    let agents = ["scout", "twin", "erased", "deleted", "odd", "posing"].map(|name| world.id(name));
    let mut rules =
        Vec::from_iter(agents.iter().map(|id| json!({"action": "tool:a", "class": "read", "agent_id": id})));
    rules.push(json!({
        "name": "all \"of\" it", "action": "tool:b", "class": "write", "mode": "allow", "resource": "C:\\é\u{200d}\\*",
        "final": true, "amount_from": "/n", "approval_above": 9_007_199_254_740_991_u64, "risk_level": "high",
        "approvers": {"group_id": world.id("finance"), "accountable_owner": true, "count": 2},
        "limits": [{"calls": 1, "per": "day"}, {"amount": 2, "per": "week", "beyond": "approval"}],
        "when": [
            {"argument": "/a", "in": ["x\n\u{1b}[2J", 1.0, -2, 1e300, u64::MAX, false]},
            {"argument": "/b", "at_least": 0.1}, {"argument": "/c", "domains": ["*.example.com"]},
        ],
    }));
    world.by_owner().put("/policies", json!({"rules": rules, "observe_agent_ids": agents})).is(200);
    let morgan = User::new(&world, OWNER);
    morgan.does("erase --principal $erased --reason Asked --confirm");
    morgan.does("agent delete $deleted --confirm");

    let before = morgan.json("policy show");
    let mut shown = morgan.does("policy show --toml").says("agent = \"Scout\"").says("group = \"Finance\"");
    for name in ["twin", "erased", "deleted", "posing"] {
        shown = shown.says(&format!("agent = \"{}\"", world.id(name)));
    }
    let text = shown.says("# allow `a` (read) for Scout\n").says("\nrevision = 2\n").stdout;
    morgan.saves("policy.toml", &text).does("policy diff policy.toml").says("No change");
    morgan.does(SET);
    morgan.binary.run_with_input(&["policy", "set", "-", "--confirm"], &text).exits(0);
    assert_eq!((morgan.json("policy show"), morgan.opens("policy.toml")), (before, text));
    morgan.types("policy show --toml --json").exits(2);
}

#[test]
fn a_file_is_edited_and_set_again_and_only_its_revision_is_rewritten() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    let saved = |revision: &str, tool: &str| {
        let rule = rule(tool, "read", "agent   = 'SCOUT'  # revision = 1");
        format!("\u{feff}{revision}# Ours\n{}", rule.trim_end()).replace('\n', "\r\n")
    };
    morgan.saves("policy.toml", saved("", "a")).does(SET).says("Wrote revision 2 into `policy.toml`");
    assert_eq!(morgan.opens("policy.toml"), saved("revision = 2\n\n", "a"));
    morgan.saves("policy.toml", saved("revision=2 # kept\n", "b")).does("policy set policy.toml --dry-run");
    std::os::unix::fs::symlink("policy.toml", morgan.binary.home().join("link")).unwrap();
    morgan.does("policy set link --confirm");
    assert_eq!(morgan.opens("policy.toml"), saved("revision=3 # kept\n", "b"));
    world.shows("/policies", json!({"revision": 3, "rules": [{"action": "tool:b", "agent_id": "$scout"}]}));

    let path = morgan.saves("policy.toml", saved("revision = 3\n", "c")).binary.home().join("policy.toml");
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o444)).unwrap();
    morgan.does(SET).says("the revision 4: it is read-only");
    assert_eq!(morgan.opens("policy.toml"), saved("revision = 3\n", "c"));
}

#[test]
fn a_stale_file_never_undoes_a_change() {
    for (format, name) in [("--toml", "policy.toml"), ("--json", "policy.json")] {
        let world = world();
        let (morgan, set) = (User::new(&world, OWNER), format!("policy set {name} --confirm"));
        let shown = morgan.does(&format!("policy show {format}")).stdout;
        morgan.does("policy add wipe --class delete --confirm");
        let edited = shown.replace("read_*", "get_*");
        morgan.saves(name, &edited).types(&set).exits(1).says("stale").says(&format!("policy diff {name}"));
        assert_eq!(
            morgan.types(&format!("{set} --replace --json")).exits(1).json()["code"],
            "version_conflict"
        );
        morgan.does(&format!("{set} --dry-run")).says("This would be refused");
        morgan
            .does(&format!("policy diff {name}"))
            .says("remove  deny `wipe`")
            .says("--revision 2 --confirm");
        assert_eq!(morgan.json(&format!("policy diff {name}"))["stale"], true);
        assert_eq!((morgan.opens(name), revision(&world)), (edited, 2));

        // Once it says the same as the policy again, it is only brought up to date.
        morgan.does("policy remove wipe --confirm");
        morgan.saves(name, &shown).does(&set).says("Wrote revision 3");
        morgan.saves(name, morgan.opens(name).replace("read_*", "get_*")).does(&set).says("at revision 4");
        morgan.saves(name, &shown).types(&format!("{set} --revision 3")).exits(1).says("stale");
        morgan.does(&format!("{set} --revision 4")).says("Wrote revision 5");
    }
}

#[test]
fn a_file_without_a_revision_wipes_nothing_unasked() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    morgan.does("policy add wipe --class delete --confirm");
    let own = rule("read_*", "read", "") + &rule("send", "write", "");
    morgan.saves("policy.toml", &own).types(SET).exits(2).says("remove  deny `wipe`").says("--revision 2");
    assert_eq!(revision(&world), 2);
    morgan
        .saves("policy.toml", own.clone() + &rule("wipe", "delete", ""))
        .does(SET)
        .says("add     ask before `send` (write)")
        .says("has 3 rules");
    morgan.saves("policy.toml", &own).does(&format!("{SET} --replace")).says("has 2 rules");
    assert_eq!(morgan.opens("policy.toml"), own);

    let set = "policy set policy.json --confirm";
    morgan.saves("policy.json", r#" {"rules": []}"#).types(set).exits(2).says("no `revision`");
    morgan.does(&format!("{set} --revision 4"));
    assert_eq!(morgan.opens("policy.json"), r#" {"revision": 5,"rules": []}"#);
    morgan.saves("policy.toml", morgan.does("policy show --toml").stdout).does(SET).says("has 0 rules");
}

#[test]
fn an_error_names_the_file_the_line_and_the_cure() {
    let world = world();
    world.model("twin");
    model_named(&world, "other", "Twin");
    let morgan = User::new(&world, OWNER);
    let set = |bytes: &[u8]| morgan.saves("policy.toml", bytes).types(SET).exits(1).says("`policy.toml`");
    let second = |members: &str| set((rule("a", "read", "") + &rule("b", "write", members)).as_bytes());
    second("resorce = 'x'").says("line 8: unknown field `resorce`");
    second("approvers = { grup = 'finance' }").says("line 8: unknown field `grup`");
    second("limits = [{ calls = 1, per = 'year' }]").says("line 8: unknown variant `year`");
    second("approval_above = -1").says("line 8");
    second("name = unquoted").says("line 8");
    second("observe = ['scout']").says("above the first `[[rules]]`");
    second("agent = 'nobody'").says("line 8, rule 2, `agent`: there is no agent named `nobody`");
    second("agent = 'twin'").says(&world.id("twin")).says(&world.id("other"));
    second("agent = '01a2b166-a439-7000-8000-2c0001442841'").says("an id may be wrong").says("line 8");
    second("approvers = { group = 'legal' }").says("no group named `legal`");
    second("name = 'keys'; resource = '~/.ssh/*'")
        .says("line 9, rule \"keys\", `resource`")
        .says("`**/.ssh/*`");
    assert!(
        morgan.types(&format!("{SET} --json")).json()["errors"][0]["place"].to_string().contains("line 9")
    );
    set(b"observe = ['nobody']\nrules = []").says("line 1, `observe`");
    set(b"# Nothing\n").says("has no `rules`");
    set(b"\xff\xfe#\0").says("not UTF-8");
    set(br#"{"rules": [], "rule": []}"#).says("unknown field `rule`");
    set(b"{\"rules\": [\n{\"class\": \"read\",\n\"action\": \"Read\"}]}")
        .says("line 3, rule 1")
        .says("`tool:Read`");
    morgan.types("policy set absent.toml --confirm").exits(1).says("cannot read `absent.toml`");
    morgan.types("policy set /dev/zero --confirm").exits(1).says("larger than 64 MiB");
    assert_eq!(revision(&world), 1);
}

#[test]
fn loosening_a_denial_asks_for_step_up() {
    let world = World::new();
    let morgan = User::new(&world, OWNER);
    let shown = morgan.does("policy show --toml").stdout;
    morgan.saves("policy.toml", shown + &rule("wipe", "delete", ""));
    world.pass_seconds(600);
    morgan.does("policy diff policy.toml").says("needs no step-up");
    morgan.does(SET);
    morgan.saves("policy.toml", morgan.opens("policy.toml") + "mode = 'approval'");
    morgan.does("policy diff policy.toml").says("change  deny `wipe`").says("so needs step-up");
    morgan.types(SET).exits(1).says("--totp CODE");
    morgan.types("policy remove wipe --confirm").exits(1).says("--totp CODE");
    morgan.does(&format!("{SET} --totp {}", world.code(OWNER))).says("at revision 3");
}

#[test]
fn a_file_that_may_lack_rules_or_whose_name_has_changed_hands_is_not_set_unasked() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    morgan.does("policy add wipe --class write --mode deny --agent scout --confirm");
    let partial = User::new(&world, "kim").does("policy show --toml").stdout;
    morgan.saves("p", partial).types("policy set p --confirm").exits(1).says("does not see every agent");

    morgan
        .saves("p", morgan.does("policy show --toml").stdout)
        .does("agent update scout --name old --confirm");
    morgan.does("agent create scout --confirm");
    morgan.types("policy set p --confirm").exits(2).says("another agent or group");
    world.shows("/policies", serde_json::json!({"revision": 2}));
    morgan.does("policy set p --revision 2 --confirm");
}
