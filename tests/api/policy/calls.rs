//! What a call says: its resources, commands and mentions, and that it is opaque.

use serde_json::json;

use super::{ALLOWED, DENIED, NO_RULE, PAUSED, call, company, expect, rule};
use crate::harness::{World, because, with};

#[test]
fn each_resource_is_judged_alone_and_the_strictest_outcome_holds() {
    let world = company();
    world.policy(json!([
        rule("allow move on /docs/*"),
        rule("approval move on /prod/*"),
        rule("deny * on /secrets/*")
    ]));
    for (resources, expected) in [
        (json!(["/docs/a", "/docs/b"]), ALLOWED),
        (json!(["/docs/a", "/prod/b"]), PAUSED),
        (json!(["/prod/a", "/other/b"]), NO_RULE),
        (json!(["/docs/a", "/other/b", "/secrets/c"]), DENIED),
    ] {
        expect(&world, json!({"tool": "move", "resources": resources}), expected);
    }
    expect(&world, json!({"tool": "move", "resource": "/secrets/a", "resources": ["/docs/b"]}), DENIED);
    world.passes_audit();
}

#[test]
fn one_delegation_must_cover_each_resource_in_normal_form() {
    let world = World::new();
    world.model("scout").policy(json!([rule("allow *")]));
    for resources in [json!(["./docs/*", "https://A.example:443/v1/*", "git log *"]), json!(["keys/*"])] {
        let terms = json!({"principal_id": "$scout", "scopes": ["tool:*"], "resources": resources});
        world.by_owner().post("/delegations", with(because(), terms)).is(201).named("last");
    }
    let lacking = "delegation_required";
    for (members, expected) in [
        (
            json!({"resources": ["docs/a", "./docs//b/../c", "https://a.example/v1/x"], "commands": ["git log"]}),
            ALLOWED,
        ),
        (json!({"resource": "docs/../keys/a"}), ALLOWED),
        (json!({"resource": "docs/../keys"}), lacking),
        (json!({"resource": "docs/..\\other"}), lacking),
        (json!({"resource": "https://a.example/v1/%2e%2e/admin"}), lacking),
        (json!({"resources": ["docs/a", "keys/a"]}), lacking),
        (json!({"resource": "docs/a", "commands": ["git push"]}), lacking),
        (json!({"resource": "docs/a", "mentions": ["/elsewhere"]}), ALLOWED),
        (json!({"resources": []}), ALLOWED),
        (json!({}), lacking),
    ] {
        expect(&world, with(call("edit"), members), expected);
    }
    let wider = json!({"principal_id": "$scout", "parent_id": "$last", "scopes": ["tool:*"], "resources": ["keys/../*"]});
    world
        .by("scout")
        .post("/delegations", with(because(), wider))
        .is_refused(403, "delegation_exceeds_parent");
    world.passes_audit();
}

#[test]
fn commands_are_judged_like_resources_and_never_read_as_paths() {
    let world = company();
    world.policy(json!([
        rule("allow Bash on git *"),
        rule("allow Bash on ls *"),
        rule("deny Bash on git push *")
    ]));
    for (commands, expected) in [
        (json!(["git status", "ls"]), ALLOWED),
        (json!(["git status", "git push"]), DENIED),
        (json!(["git  PUSH origin main"]), DENIED),
        (json!(["git pushy"]), ALLOWED),
        (json!(["git push a/../../ls b"]), DENIED),
        (json!(["rm a/../ls b"]), NO_RULE),
        (json!(["ls a/../../b"]), ALLOWED),
    ] {
        expect(&world, json!({"tool": "Bash", "commands": commands}), expected);
    }
    // Sent as one resource, a line must not lose its command to a `..`.
    expect(&world, call("Bash rm a/../ls b"), NO_RULE);
    expect(&world, call("Bash git push a/../ls b"), DENIED);
    world.passes_audit();
}

#[test]
fn a_mention_can_only_make_the_outcome_stricter() {
    let world = company();
    world.policy(json!([
        rule("allow Read on /docs/*"),
        rule("approval * on /prod/*"),
        rule("deny * on /secrets/*"),
        rule("allow Read on /secrets/public/*"),
        rule("deny * on https://leak.example/*"),
        rule("deny * on .env"),
    ]));
    for (resource, mention, expected) in [
        ("/docs/link", "/nowhere/special", ALLOWED),
        ("/docs/link", "/prod/a", PAUSED),
        ("/docs/link", "/docs/../secrets/key", DENIED),
        ("/docs/link", "/secrets/public/a", ALLOWED),
        ("/docs/link", "https://LEAK.example/upload", DENIED),
        ("/other/link", "/docs/a", NO_RULE),
        ("/other/link", "/prod/a", NO_RULE),
    ] {
        expect(&world, json!({"tool": "Read", "resource": resource, "mentions": [mention]}), expected);
        expect(
            &world,
            json!({"tool": "Read", "resource": resource, "arguments": {"a": [{"b": mention}]}}),
            expected,
        );
    }
    for spelling in
        ["https://leak.example/?q=a b", " https://leak.example/", "https://le\nak.example/", "/secrets/key\n"]
    {
        expect(
            &world,
            json!({"tool": "Read", "resource": "/docs/a", "arguments": {"url": spelling}}),
            DENIED,
        );
    }
    let prose = json!({"text": "see /secrets/key", "link": "see https://leak.example/", "code": "// from ./secrets/.env"});
    expect(&world, json!({"tool": "Read", "resource": "/docs/a", "arguments": prose}), ALLOWED);
    world.passes_audit();
}

#[test]
fn a_slash_is_the_root_folder_unless_its_argument_holds_characters() {
    let world = company();
    world.policy(json!([rule("allow *"), rule("deny * on /secrets/*")]));
    for (arguments, expected) in [
        (json!({"separator": "/"}), ALLOWED),
        (json!({"options": {"pathSeparator": " / ", "Delimiters": [",", "/"]}}), ALLOWED),
        (json!({"operator": "//", "old_string": "/", "newString": "//", "text": "/"}), ALLOWED),
        (json!({"path": "/"}), DENIED),
        (json!({"unheard_of": ["/"]}), DENIED),
        (json!({"context": "/"}), DENIED),
        (json!({"separator_path": "/"}), DENIED),
        (json!({"delimiter": "/", "prefix": "/"}), DENIED),
        (json!({"content": {"path": "/"}}), DENIED),
        (json!({"separator": "/secrets/key"}), DENIED),
        (json!({"separator": "/."}), DENIED),
    ] {
        expect(&world, json!({"tool": "join", "arguments": arguments}), expected);
    }
    expect(&world, json!({"tool": "join", "mentions": ["/"], "arguments": {"separator": "/"}}), DENIED);
    world.passes_audit();
}

#[test]
fn an_opaque_call_needs_an_approval_if_a_rule_on_a_resource_could_stop_it() {
    let world = company();
    let opaque = |tool| json!({"tool": tool, "commands": ["ls"], "opaque": true});
    let for_another = with(rule("deny Fish on rm *"), json!({"agent_id": "$morgan"}));
    world.policy(json!([rule("allow *sh"), rule("deny Bash on rm *"), rule("deny Zsh"), for_another]));
    for (tool, expected) in [("Bash", PAUSED), ("Fish", ALLOWED), ("Zsh", DENIED), ("Other", NO_RULE)] {
        expect(&world, opaque(tool), expected);
    }
    world.policy(json!([rule("allow *sh"), rule("approval * on /prod/*")]));
    expect(&world, opaque("Fish"), PAUSED);
    world.passes_audit();
}

#[test]
fn a_call_without_a_resource_is_caught_by_a_rule_on_a_resource_of_its_tool() {
    let world = company();
    world.policy(json!([
        rule("allow *"),
        rule("deny drop on prod/*"),
        rule("approval mail on press/*"),
        rule("deny * on /secrets/*")
    ]));
    for (tool, expected) in [("drop", DENIED), ("mail", PAUSED), ("time", ALLOWED)] {
        expect(&world, call(tool), expected);
        expect(&world, json!({"tool": tool, "resources": []}), ALLOWED);
    }
    world.passes_audit();
}

#[test]
fn a_folder_is_caught_by_a_rule_on_something_below_it() {
    let world = company();
    world.policy(json!([
        rule("allow *"),
        rule("deny * on /srv/app/keys/*"),
        rule("deny * on /home/*/.ssh/*"),
        rule("deny * on s3://vault/keys/*")
    ]));
    for (name, expected) in [
        ("/", DENIED),
        ("/srv/", DENIED),
        ("/srv/app/docs/..", DENIED),
        ("/srv/app/docs/", ALLOWED),
        ("/srv/app", ALLOWED),
        ("/home/kim/", DENIED),
        ("/home/kim/work/", ALLOWED),
        ("\\srv\\app\\", DENIED),
        ("s3://vault/", DENIED),
    ] {
        expect(&world, json!({"tool": "Grep", "resource": name}), expected);
        expect(&world, json!({"tool": "Grep", "resources": [], "mentions": [name]}), expected);
    }
    world.passes_audit();
}

#[test]
fn a_note_is_shown_and_recorded_and_no_part_of_what_an_approval_binds() {
    let world = company();
    let said =
        json!({"resources": ["a"], "commands": ["b"], "mentions": ["c"], "opaque": true, "note": "Tidy up"});
    let sent = |change| with(with(call("Bash"), said.clone()), change);
    world.policy(json!([rule("approval Bash")])).paused("scout", sent(json!({})), "approval");
    world
        .shows("/approvals/$approval", json!({"presentation": said}))
        .decide("morgan", "approval", "approved")
        .is(200);
    for change in [
        json!({"resources": ["z"]}),
        json!({"commands": []}),
        json!({"mentions": null}),
        json!({"opaque": false}),
    ] {
        world.paused("scout", sent(change), "other");
    }
    let used = world
        .by("scout")
        .call(sent(json!({"note": "Said anew"})))
        .is(201)
        .has(json!({"approval_id": "$approval"}));
    assert!(
        world.by_owner().get(&format!("/log/texts?after={}", used.sequence() - 1)).text.contains("Said anew")
    );
    world.passes_audit();
}

#[test]
fn a_call_that_would_meet_too_many_rules_is_denied_and_a_long_ordinary_one_is_not() {
    let world = company();
    world.policy(
        (0..1_000).map(|number| rule(&format!("deny * on /d/{number}/*"))).chain([rule("allow *")]).collect(),
    );
    let naming = |path: fn(usize) -> String| json!({"tool": "Read", "arguments": Vec::from_iter((0..5_000).map(path))});
    expect(&world, naming(|number| format!("/docs/plan-{number}.md")), ALLOWED);
    let refused = world.by("scout").call(naming(|number| format!("/{number}/.."))).is_refused(403, DENIED);
    assert!(refused.has(json!({"rule_ids": null})).string("detail").contains("Split it"));
}
