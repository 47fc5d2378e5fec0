//! Changing the policy: rule by rule, whole, and with step-up.

use serde_json::{Value, json};

use super::{ALLOWED, DENIED, call, company, expect, name_rules, rule};
use crate::harness::{race, with};

fn named(name: &str, words: &str) -> Value {
    with(rule(words), json!({"name": name}))
}

#[test]
fn one_rule_is_added_edited_and_removed_with_its_own_version() {
    let world = company();
    let (owner, path) = (world.by_owner(), "/policies/rules/$mail");
    owner
        .post("/policies/rules", named("mail", "approval mail"))
        .is(201)
        .has(json!({"version": 1, "policy_revision": 2}))
        .named("mail");
    owner.post("/policies/rules", named("mail", "approval mail")).is_no_change().has(json!({"id": "$mail"}));
    owner.post("/policies/rules", named("mail", "allow fax")).is_invalid("/name", "duplicate");
    owner.post("/policies/rules", rule("allow fax")).is(201);

    let edit = |version| world.by_owner().if_match(version).put(path, named("mail", "allow mail"));
    edit(1).is(200).has(json!({"id": "$mail", "version": 2, "policy_revision": 4}));
    edit(1).fails(412, "version_conflict");
    expect(&world, call("mail"), ALLOWED);
    assert_eq!(owner.get(path).has(json!({"mode": "allow"})).header("etag"), Some("\"2\""));

    world.admin("ada").by("ada").delete(path).is_forbidden("owner_only");
    world.by_owner().if_match(1).delete(path).fails(412, "version_conflict");
    owner
        .delete(path)
        .is(200)
        .has(json!({"name": "mail"}))
        .with_receipt(json!({"details": {"removed": ["$mail"]}}));
    owner.delete(path).is_refused(404, "not_found");
    owner
        .post("/policies/rules", with(rule("approval a"), json!({"approvers": {"group_id": "$nobody"}})))
        .is_refused(404, "not_found");
    world.passes_audit();
}

#[test]
fn rules_that_are_added_at_once_are_all_kept() {
    let world = company();
    race(20, |index| {
        world.by_owner().post("/policies/rules", rule(&format!("allow tool{index}"))).is(201).status
    });
    assert_eq!(world.by_owner().get("/policies")["rules"].as_array().unwrap().len(), 21);
}

#[test]
fn a_rule_is_the_same_if_its_id_else_its_name_else_its_content_is() {
    let world = company();
    world.policy(json!([
        named("a", "allow a"),
        named("b", "allow b"),
        rule("allow c"),
        named("d", "allow d")
    ]));
    name_rules(&world);
    let rules = json!([
        rule("allow c"),
        named("b", "approval x"),
        with(named("z", "allow y"), json!({"id": "$a"})),
        rule("allow e")
    ]);
    let put = json!([{"id": "$b", "version": 2}, {"id": "$a", "name": "z", "version": 2}, {"action": "tool:e", "version": 1}]);
    let replaced = world.by_owner().put("/policies", json!({"rules": rules})).is(200);
    let replaced = replaced.with_receipt(json!({"details": {"put": put, "removed": ["$d"], "rules": null}}));

    let mut read = replaced["rules"].as_array().unwrap().clone();
    read.reverse();
    world.by_owner().put("/policies", json!({"rules": read})).is_no_change();
    world.passes_audit();
}

#[test]
fn a_policy_holds_20_000_rules_and_an_edit_records_one() {
    let mut world = company();
    let of_team = |team: usize| rule(&format!("allow edit on /teams/{team}/*"));
    let mut rules = Vec::from_iter((0..20_000).map(of_team));
    let set = world.by_owner().put("/policies", json!({"rules": rules})).is(200).has(json!({"revision": 2}));
    assert!(set.events().len() > 1);
    world.by_owner().post("/policies/rules", rule("allow more")).is_refused(409, "limit_reached");

    rules[7] = rule("deny edit on /teams/7/*");
    world.by_owner().put("/policies", json!({"rules": rules})).is(200).records(&["policy.set"]);
    rules.push(of_team(20_000));
    world.by_owner().put("/policies", json!({"rules": rules})).is_invalid("/rules", "too_long");
    world.restart();
    expect(&world, call("edit /teams/19999/plan"), ALLOWED);
    expect(&world, call("edit /teams/7/plan"), DENIED);
    world.passes_audit();
}

#[test]
fn removing_loosening_or_making_an_exception_to_a_guarded_rule_needs_step_up() {
    let world = company();
    let wire = |members| {
        with(
            json!({"name": "wire", "action": "tool:wire", "class": "payment", "mode": "approval", "approvers": {"count": 2}}),
            members,
        )
    };
    let secrets = |words| named("secrets", words);
    let sealed = |is_final| with(named("sealed", "deny * on /sealed/*"), json!({"final": is_final}));
    let base = [
        secrets("deny * on /secrets/*"),
        wire(json!({})),
        sealed(true),
        rule("approval mail"),
        with(named("drop", "deny drop"), json!({"agent_id": "$scout"})),
        rule("allow drop on tmp/*"),
    ];
    let changed = |index: usize, rule: Option<Value>| {
        let mut rules = base.to_vec();
        rules.splice(index..base.len().min(index + 1), rule);
        json!({"rules": rules})
    };
    for (policy, is_needed) in [
        (changed(0, None), true),
        (changed(0, Some(secrets("approval * on /secrets/*"))), true),
        (changed(0, Some(secrets("deny * on /secrets/old/*"))), true),
        (changed(0, Some(secrets("deny * on secrets/*"))), true),
        (changed(0, Some(with(secrets("deny * on /secrets/*"), json!({"agent_id": "$scout"})))), true),
        (changed(0, Some(with(secrets("deny * on /secrets/*"), json!({"final": true})))), false),
        (changed(4, Some(named("drop", "deny drop"))), true),
        (changed(0, Some(named("renamed", "deny * on /secrets/*"))), false),
        (changed(1, None), true),
        (changed(1, Some(wire(json!({"approvers": null})))), true),
        (changed(1, Some(wire(json!({"class": "write"})))), true),
        (changed(1, Some(wire(json!({"approvers": null, "mode": "deny"})))), false),
        (changed(2, Some(sealed(false))), true),
        (changed(3, None), false),
        (changed(6, Some(rule("allow Read on /secrets/public/*"))), true),
        (changed(6, Some(rule("allow wire on petty/*"))), true),
        (changed(6, Some(rule("allow Read on /sealed/public/*"))), false),
        (changed(6, Some(rule("allow mail on staff/*"))), false),
        (changed(6, Some(rule("deny * on /more/*"))), false),
    ] {
        world.step_up("morgan").policy(json!(base));
        world.pass_seconds(301);
        world.by_owner().post("/policies/check", policy.clone()).has(json!({"needs_step_up": is_needed}));
        if is_needed {
            world.by_owner().put("/policies", policy.clone()).is_refused(401, "step_up_required");
            world.step_up("morgan");
        }
        world.by_owner().put("/policies", policy).is(200);
    }
    world.passes_audit();
}
