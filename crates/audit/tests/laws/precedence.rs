//! Which rule decides a call in version 2, and what a delegation covers.

use govledger_audit::Law::{PolicyWasFollowed as LAW, WithinDelegation};
use serde_json::{Value, json};

use crate::forge::*;

/// Rule 1 allows `it`, and rule 2 denies `/secrets/*` to the tools that `action` names.
fn secrets(action: &str) -> Log {
    ruled(&[
        rule(1, "allow", json!({})),
        rule(2, "deny", json!({"action": action, "resource": "/secrets/*"})),
    ])
}

fn saying(text: Value) -> Step {
    decided_by(&[1]).text(text)
}

#[test]
fn the_strictest_rule_wins_unless_one_is_narrower_in_everything() {
    let denial = || rule(2, "deny", json!({"action": "tool:*", "resource": "/secrets/*"}));
    let log = ruled(&[rule(1, "allow", json!({"agent_id": "$scout"})), denial()]);
    log.by("scout", decided_by(&[1]).on("/docs/a")).is_lawful();
    log.by("scout", decided_by(&[1]).on("/secrets/key")).breaks(LAW, "denies");

    let log = ruled(&[rule(1, "allow", json!({"resource": "/secrets/public/*"})), denial()]);
    log.by("scout", decided_by(&[1]).on("/secrets/public/a")).is_lawful();
    log.by("scout", decided_by(&[1]).on("/secrets/Public/a")).breaks(LAW, "denies");
    log.by("scout", decided_by(&[1]).on("/docs/a")).breaks(LAW, "no rule matches");
}

#[test]
fn a_final_rule_gives_way_to_none() {
    let under = |is_final| {
        let rules =
            [rule(1, "allow", json!({"resource": "docs/*"})), rule(2, "deny", json!({"final": is_final}))];
        ruled(&rules).by("scout", decided_by(&[1]).on("docs/a"))
    };
    under(false).is_lawful();
    under(true).breaks_even_redacted(LAW, "denies");
}

#[test]
fn each_resource_and_mention_is_judged_in_normal_form() {
    let log = secrets("tool:*");
    log.by("scout", saying(json!({"resources": ["/secrets/../a", "b"], "arguments": ["see /secrets/key"]})))
        .is_lawful();
    for text in [
        json!({"resource": "/docs/../secrets//key"}),
        json!({"resource": "a", "resources": ["b", "/SECRETS/key"]}),
        json!({"resource": "/"}),
        json!({"resource": "link", "mentions": ["/secrets/key"]}),
        json!({"resource": "a", "arguments": {"copy": [{"from": "file:///secrets/key"}]}}),
    ] {
        log.by("scout", saying(text)).breaks(LAW, "denies");
    }
}

#[test]
fn each_command_is_judged_and_a_mention_permits_nothing() {
    let log = ruled(&[rule(1, "allow", json!({"resource": "git status *"}))]);
    log.by("scout", saying(json!({"commands": ["git status", "git status -s"], "mentions": ["x"]})))
        .is_lawful();
    log.by("scout", saying(json!({"commands": ["git status", "rm x"]}))).breaks(LAW, "no rule matches");
    log.by("scout", saying(json!({"commands": ["./git status"]}))).breaks(LAW, "no rule matches");
    log.by("scout", saying(json!({"mentions": ["git status"]}))).breaks(LAW, "no rule matches");
}

#[test]
fn an_unnamed_call_is_caught_by_the_rules_on_resources_of_its_tool() {
    secrets("tool:*").by("scout", decided_by(&[1])).is_lawful();
    secrets("tool:it").by("scout", saying(json!({"resources": []}))).is_lawful();
    secrets("tool:it").by("scout", decided_by(&[1])).breaks(LAW, "denies");
}

#[test]
fn an_opaque_call_is_paused_by_a_rule_that_it_might_have_met() {
    let (log, text) = (secrets("tool:*"), || json!({"commands": ["eval x"], "opaque": true}));
    log.by("scout", saying(text())).breaks(LAW, "required an approval");
    let log = log.by("scout", paused_by(&[2], text())).by("sam", decision("approved"));
    log.by("scout", approved(decided_by(&[2]).text(text()))).is_lawful();
}

#[test]
fn a_condition_makes_an_exception_only_where_it_holds_narrowly() {
    let staff = json!({"when": [{"argument": "/to", "domains": ["example.com"]}]});
    let log = ruled(&[rule(1, "allow", staff), rule(2, "approval", json!({}))]);
    let mail = |to: Value| log.by("scout", saying(json!({"arguments": {"to": to}})));
    mail(json!(["kim@example.com", "Lee <lee@EXAMPLE.com>"])).is_lawful();
    for to in [json!(["kim@example.com", "kim@other.test"]), json!([]), json!(7)] {
        mail(to).breaks(LAW, "required an approval");
    }
}

#[test]
fn an_event_names_the_first_16_deciding_rules_and_the_highest_class_of_all() {
    let class = |number| if number == 17 { "write" } else { "read" };
    let log =
        ruled(&Vec::from_iter((1..=17).map(|number| rule(number, "allow", json!({"class": class(number)})))));
    let first = Vec::from_iter(1..=16);
    log.by("scout", decided_by(&first)).is_lawful();
    log.by("scout", decided_by(&first[1..])).breaks(LAW, "misstates the rules");
    log.by("scout", decided_by(&first).with(json!({"class": "read"}))).breaks(LAW, "misstates the rules");
}

#[test]
fn observing_an_agent_lifts_no_rule() {
    let rules =
        [rule(1, "allow", json!({"resource": "docs/*"})), rule(2, "deny", json!({"resource": "*.pem"}))];
    let log = ruled(&rules).by("morgan", put(3, &[]).with(json!({"observed": ["$scout"]})));
    let on = |other| {
        saying(json!({"resources": ["docs/a", other]}))
            .with(json!({"policy_revision": 3, "would_deny": true}))
    };
    log.by("scout", on("src/a")).is_lawful();
    log.by("scout", on("src/a").with(json!({"would_deny": null}))).breaks(LAW, "misstates the rules");
    log.by("scout", on("src/a.pem")).breaks(LAW, "denies");
    log.by("morgan", put(4, &[]).with(json!({"unobserved": ["$scout"]})))
        .by("scout", on("src/a").with(json!({"policy_revision": 4})))
        .breaks_even_redacted(LAW, "no rule matches");
}

#[test]
fn a_delegation_covers_every_resource_and_command_narrowly() {
    let limits = json!({"resources": ["docs/**/*.md", "git log *"]});
    let log = ruled(&[rule(1, "allow", json!({}))])
        .by("morgan", delegation("docs", "scout", &["tool:*t"]).with(limits));
    let under = |text, pattern: Option<&str>| {
        let authority =
            json!({"delegation_chain": ["$docs"], "scope": "tool:*t", "resource_pattern": pattern});
        log.by("scout", saying(text).with(authority))
    };
    let first = Some("docs/**/*.md");
    under(json!({"resources": ["./docs/a.md", "docs/b/c.md"], "commands": ["git log"]}), first).is_lawful();
    under(json!({"resources": []}), None).is_lawful();
    under(json!({"commands": ["git log"]}), first).breaks(WithinDelegation, "misstates");
    for text in [
        json!({"resources": ["docs/a.md", "docs/../keys.md"]}),
        json!({"resource": "docs/a.md", "commands": ["git push"]}),
        json!({"resource": "Docs/a.md"}),
        json!({"mentions": ["docs/a.md"]}),
    ] {
        under(text, first).breaks(WithinDelegation, "lies outside");
    }

    let part = |resource| {
        delegation("part", "pilot", &["tool:it"]).with(json!({"parent_id": "$docs", "resources": [resource]}))
    };
    log.by("scout", part("./docs/a/*.md")).is_lawful();
    log.by("scout", part("docs/*")).breaks(WithinDelegation, "wider");
}
