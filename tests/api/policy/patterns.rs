//! Patterns are read in the safe direction, and no rule is silently dead.

use serde_json::json;

use super::{ALLOWED, DENIED, NO_RULE, company, expect, rule};
use crate::harness::with;

/// Each row has a pattern, a resource, whether the pattern allows it, and whether it denies it.
#[track_caller]
fn holds(rows: &[(&str, &str, bool, bool)]) {
    let world = company();
    for (pattern, resource, allows, denies) in rows {
        world.policy(json!([
            rule(&format!("allow open on {pattern}")),
            rule("allow shut"),
            rule(&format!("deny shut on {pattern}"))
        ]));
        expect(
            &world,
            json!({"tool": "open", "resource": resource}),
            if *allows { ALLOWED } else { NO_RULE },
        );
        expect(&world, json!({"tool": "shut", "resource": resource}), if *denies { DENIED } else { ALLOWED });
    }
    world.passes_audit();
}

#[test]
fn paths_are_judged_in_normal_form_in_calls_and_patterns() {
    holds(&[
        ("docs/*", "docs/../keys", false, false),
        ("docs/*", "./a/../docs//./b", true, true),
        ("./docs//*", "docs/a", true, true),
        ("/secrets/*", "/../tmp/../secrets/key", true, true),
        ("./.env", ".env", true, true),
        ("./.env", "/app/.env", false, true),
        ("./*", "/etc/passwd", false, true),
        ("../*", "../../etc/passwd", false, true),
        ("secrets/*", "/app/secrets/key", false, true),
        ("/secrets", "/secrets/key", false, true),
        (".git", "/app/.git/config", false, true),
        (".git", "/app/.github/a", false, false),
        ("C:/keys/*", "c:\\Keys\\a", false, true),
    ]);
}

#[test]
fn urls_are_judged_in_normal_form_in_calls_and_patterns() {
    holds(&[
        ("https://a.example/admin/*", "HTTPS://A.Example/admin/a", true, true),
        ("https://a.example/admin/*", "https://a.example:443/admin/a", true, true),
        ("https://a.example/admin/*", "https://a.example/%61dmin//a", true, true),
        ("https://a.example/admin/*", "https://a.example./x/%2e%2e/admin/a", true, true),
        ("HTTPS://A.example.:443/%61dmin/*", "https://a.example/admin/a", true, true),
        ("https://a.example/docs/*", "https://a.example/docs/..%2Fadmin", false, true),
        ("https://a.example/admin/*", "https://a.example/docs/..%2Fadmin/a", false, true),
        ("https://a.example/*", "https://a.example@other.test/", false, false),
        ("https://a.example/*", "https://other.test@a.example:8443/", false, true),
        ("https://a.example/*", "https://a.example\\@other.test/", false, true),
        ("https://other.test/*", "https://a.example\\@other.test/", false, true),
        ("/etc/*", "file:///etc/passwd", false, true),
        ("bücher.example", "https://xn--bcher-kva.example/", false, true),
        ("http://a.example/*", "https://a.example/x", false, true),
        ("http://*", "https://a.example/x", false, false),
        ("a.example", "https://a.example/x", false, true),
    ]);
}

#[test]
fn to_permit_a_pattern_is_read_narrowly_and_to_deny_widely() {
    holds(&[
        ("docs/*", "docs/a/b c", true, true),
        ("docs/**.md", "docs/a/b.md", true, true),
        ("https://*.example.com/*", "https://api.example.com/v1", true, true),
        ("https://*.example.com/*", "https://other.test/.example.com/", false, true),
        ("/secrets/*", "/SECRETS/key", false, true),
        (".env*", "/app/.env.local", false, true),
        ("*.pem", "/etc/tls/key.PEM", false, true),
        ("*.pem", "key.pem", true, true),
        ("/secrets/*", "/secrets", false, true),
        ("/secrets/*", "/secrets-old", false, false),
        ("https://a.example/*", "http://a.example/x", false, true),
        ("git push *", "git push", true, true),
    ]);
}

#[test]
fn an_inner_star_that_permits_crosses_no_separator() {
    let crossings = ["/", "\\", "@", ":", "?", "#", ",", ";", " ", "\t"].map(|it| format!("a-x{it}y-b"));
    holds(&Vec::from_iter(
        crossings
            .iter()
            .map(|name| ("a-*-b", name.as_str(), false, true))
            .chain([("a-*-b", "a-x.y-b", true, true)]),
    ));
}

#[test]
fn a_tools_name_is_read_in_the_same_two_ways() {
    let world = company();
    world.policy(json!([rule("allow mcp__*__list"), rule("allow Bash"), rule("deny bash")]));
    for (tool, expected) in [("mcp__shop__list", ALLOWED), ("mcp__shop__LIST", NO_RULE), ("Bash", DENIED)] {
        expect(&world, json!({"tool": tool}), expected);
    }
}

#[test]
fn a_spelling_from_elsewhere_is_refused_with_the_one_that_works() {
    let world = company();
    for (words, member, hint) in [
        ("deny * on ~/.ssh/*", "resource", "`**/.ssh/*`"),
        ("deny * on $HOME/.ssh/*", "resource", "`**/.ssh/*`"),
        ("deny Bash on git push --force:*", "resource", "`git push --force *`"),
        ("deny Bash on curl:*", "resource", "`curl *`"),
        ("deny WebFetch on domain:a.example", "resource", "`https://a.example/*`"),
        ("deny WebFetch on *://a.example/*", "resource", "`https://a.example/*`"),
        ("deny Read(./.env)", "action", "the action `tool:Read` and the resource `./.env`"),
        ("deny Bash(git push:*)", "action", "the action `tool:Bash` and the resource `git push *`"),
        ("deny Edit|Write", "action", "a rule for each"),
        ("deny * on *.{pem,key}", "resource", "a rule for each"),
        ("deny * on *.pem, *.key", "resource", "a rule for each"),
        ("deny * on ^/etc/", "resource", "no regular expression"),
        ("deny * on .*\\.pem$", "resource", "no regular expression"),
        ("deny * on *.[ch]", "resource", "no regular expression"),
        ("deny * on id_?sa", "resource", "no regular expression"),
        ("deny * on $PWD/.env", "resource", "full path"),
        ("deny * on rm:*", "resource", "`rm *`"),
        ("deny mcp__github__.*", "action", "`tool:mcp__github__*`"),
        ("deny * on !docs/*", "resource", "exception"),
    ] {
        let refused = world
            .by_owner()
            .post("/policies/rules", rule(words))
            .is_invalid(&format!("/{member}"), "invalid");
        assert!(refused["errors"][0]["hint"].as_str().unwrap().contains(hint), "{refused:?}");
    }
    holds(&[
        ("**/.ssh/*", "/home/kim/.ssh/id", true, true),
        ("**/.ssh/*", "~/.ssh/id", true, true),
        ("git push --force *", "git push --force origin", true, true),
        ("arn:aws:s3:*", "arn:aws:s3:::logs", true, true),
    ]);
}

#[test]
fn a_rule_whose_members_cancel_out_is_refused() {
    let world = company();
    let (limit, owner) = (json!([{"calls": 1, "per": "day"}]), json!({"accountable_owner": true}));
    let when = |tests: serde_json::Value| json!({"when": tests});
    for (words, members, pointer) in [
        ("deny pay", json!({"approval_above": 5}), "/approval_above"),
        ("deny pay", json!({"mode": null, "class": "payment", "approval_above": 5}), "/approval_above"),
        ("deny pay", json!({"limits": limit}), "/limits"),
        ("deny pay", json!({"approvers": owner}), "/approvers"),
        ("allow pay", json!({"approvers": owner}), "/approvers"),
        ("allow pay", json!({"required_authority": "owner"}), "/required_authority"),
        ("approval pay", json!({"approvers": owner, "required_authority": "owner"}), "/required_authority"),
        ("approval pay", json!({"approvers": {"accountable_owner": true, "count": 2}}), "/approvers/count"),
        ("allow pay", json!({"amount_from": "cents"}), "/amount_from"),
        ("allow pay", json!({"limits": [{"per": "day"}]}), "/limits/0"),
        ("deny pay", when(json!([{"argument": "to", "equals": 1}])), "/when/0/argument"),
        ("deny pay", when(json!([{"argument": "/path", "matches": "~/.ssh/*"}])), "/when/0/matches"),
        ("deny pay", when(json!([{"argument": "/to"}])), "/when/0"),
        ("deny pay", when(json!([{"argument": "/to", "in": []}])), "/when/0/in"),
        ("deny pay", when(json!([{"argument": "/to", "domains": ["@a.example"]}])), "/when/0/domains/0"),
        (
            "deny pay",
            when(json!([{"argument": "/n", "at_least": 5}, {"argument": "/n", "at_most": 4}])),
            "/when/1",
        ),
        (
            "deny pay",
            when(json!([{"argument": "/n", "equals": "a"}, {"argument": "/n", "equals": "b"}])),
            "/when/1",
        ),
    ] {
        let policy = json!({"rules": [rule("allow read"), with(rule(words), members)]});
        let refused =
            world.by_owner().put("/policies", policy).is_invalid(&format!("/rules/1{pointer}"), "invalid");
        assert!(refused["errors"][0]["hint"].is_string(), "{refused:?}");
    }
}
