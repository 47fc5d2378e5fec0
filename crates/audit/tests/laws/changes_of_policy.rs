//! Changes of the policy in version 2: their form, their step-up, and the approvals that they outdate.

use govledger_audit::Law::{ActorHadAuthority, PolicyWasFollowed as LAW, StepUpWasFresh};
use serde_json::{Value, json};

use crate::forge::*;

/// When the step-up of `morgan` has just run out.
const LATE: u64 = 300;

fn edit(number: u128, mode: &str, mut members: Value) -> Value {
    members["version"] = json!(2);
    rule(number, mode, members)
}

fn removal(number: u128) -> Step {
    put(3, &[]).with(json!({"removed": rule_ids(&[number])}))
}

#[track_caller]
fn needs_step_up(log: &Log, change: impl IntoIterator<Item = Step> + Clone) {
    log.by("morgan", change.clone()).is_lawful();
    log.at(LATE).by("morgan", change).breaks_at(log.size() + 1, StepUpWasFresh, "too long ago");
}

#[test]
fn revisions_and_versions_follow_on() {
    let (log, new) = (ruled(&[rule(1, "allow", json!({}))]), || rule(2, "allow", json!({})));
    log.by("morgan", [put(3, &[new()]), put(3, &[edit(1, "approval", json!({}))])]).is_lawful();
    log.by("morgan", put(2, &[]).with(json!({"no_change": true}))).is_lawful();
    log.by("morgan", put(2, &[new()])).breaks(LAW, "revision is not the next");
    log.by("morgan", [put(3, &[new()]), put(4, &[])]).breaks(LAW, "revision is not the next");
    log.by("morgan", put(2, &[new()]).with(json!({"no_change": true}))).breaks(LAW, "lists a change");
    log.by("morgan", put(3, &[rule(1, "deny", json!({}))])).breaks(LAW, "version of a rule");
    log.by("morgan", put(3, &[new(), new()])).breaks(LAW, "no id of its own");
    log.by("morgan", removal(2)).breaks(LAW, "not there");
}

#[test]
fn loosening_a_guarded_rule_needs_step_up_and_tightening_does_not() {
    let on = |resource: &str| json!({"resource": resource});
    let log = ruled(&[rule(1, "deny", on("/secrets/*")), rule(2, "approval", on("/prod/*"))]);
    for harmless in [
        removal(2),
        put(3, &[edit(1, "deny", json!({"resource": "/secrets/*", "final": true}))]),
        put(3, &[edit(1, "deny", json!({"resource": "/secrets/*", "name": "no secrets"}))]),
        put(3, &[rule(3, "allow", json!({}))]),
        put(3, &[rule(3, "deny", on("/etc/*")), rule(4, "allow", on("/etc/hosts"))]),
    ] {
        log.at(LATE).by("morgan", harmless).is_lawful();
    }
    needs_step_up(&log, removal(1));
    needs_step_up(&log, put(3, &[edit(1, "approval", on("/secrets/*"))]));
    needs_step_up(&log, put(3, &[edit(1, "deny", on("/secrets/old/*"))]));
    needs_step_up(&log, put(3, &[edit(1, "deny", on("secrets/*"))]));
    needs_step_up(&log, [removal(2), put(3, &[rule(3, "approval", on("/secrets/a"))])]);

    let log = ruled(&[rule(1, "deny", json!({"class": "payment", "final": true}))]);
    log.at(LATE).by("morgan", put(3, &[rule(2, "allow", on("a"))])).is_lawful();
    needs_step_up(&log, put(3, &[edit(1, "deny", json!({"class": "payment"}))]));
    needs_step_up(&log, put(3, &[edit(1, "deny", json!({"final": true}))]));
}

#[test]
fn an_exception_needs_step_up_however_it_comes_about() {
    let on = |resource: &str| json!({"resource": resource});
    let log = ruled(&[rule(1, "deny", on("a/*")), rule(2, "allow", on("a/b")), rule(3, "allow", on("c/*"))]);
    log.at(LATE)
        .by("morgan", put(3, &[edit(2, "allow", json!({"resource": "a/b", "name": "b"}))]))
        .is_lawful();
    needs_step_up(&log, put(3, &[edit(2, "allow", on("a/b*"))]));
    needs_step_up(&log, put(3, &[edit(1, "deny", json!({}))]));

    let log = ruled(&[rule(1, "approval", json!({"class": "payment"}))]);
    needs_step_up(
        &log,
        put(3, &[rule(2, "approval", json!({"resource": "a", "approvers": {"accountable_owner": true}}))]),
    );
}

/// Rule 1 has paused a call, and `morgan` has approved and remembered it.
fn with_approvals() -> Log {
    ruled(&[rule(1, "approval", json!({}))])
        .by("scout", paused_by(&[1], json!({"resource": "a"})))
        .by("morgan", [standing(), decision("approved")])
}

#[test]
fn an_approval_outlives_only_the_changes_that_do_not_concern_it() {
    let uses = |changed: Value, numbers| {
        let log = with_approvals().by("morgan", put(3, &[changed]));
        let call = || decided_by(numbers).on("a").with(json!({"policy_revision": 3}));
        [log.by("scout", approved(call())), log.by("scout", covered(call()))]
    };
    for harmless in [
        rule(2, "deny", json!({"resource": "b"})),
        edit(1, "approval", json!({"name": "it"})),
        edit(1, "allow", json!({})),
    ] {
        for log in uses(harmless, &[1]) {
            log.is_lawful();
        }
    }
    for [once, standing] in [
        uses(edit(1, "approval", json!({"risk_level": "low"})), &[1]),
        uses(rule(2, "approval", json!({"resource": "a"})), &[1, 2]),
    ] {
        once.breaks_even_redacted(LAW, "not enough for the rules");
        standing.breaks_even_redacted(LAW, "more than a standing approval");
    }
}

#[test]
fn an_approval_is_not_enough_for_a_limit_that_was_reached_since() {
    let using = |mut members: Value| {
        members["limits"] = json!([{"calls": 1, "per": "day", "beyond": "approval"}]);
        let call = |numbers| decided_by(numbers).with(json!({"counted_by": rule_ids(&[2])}));
        ruled(&[rule(1, "approval", json!({"resource": "a"})), rule(2, "allow", members)])
            .by("scout", paused_by(&[1], json!({"resource": "a"})))
            .by("sam", decision("approved"))
            .by("scout", call(&[2]).named("other").on("b"))
            .by("scout", approved(call(&[1, 2]).on("a")))
    };
    using(json!({})).is_lawful();
    using(json!({"required_authority": "owner"})).breaks_even_redacted(LAW, "not enough for the rules");
}

fn outdating() -> [Step; 2] {
    [bare("approval.expire", "approval"), bare("standing_approval.expire", "standing")]
        .map(|it| it.caused_by("policy_changed"))
}

#[test]
fn approvals_are_outdated_only_by_a_change_of_the_policy() {
    let log = with_approvals();
    let before = |actor, last: Step| log.by(actor, outdating().into_iter().chain(last));
    before("morgan", removal(1)).is_lawful();
    before("sam", removal(1)).breaks(ActorHadAuthority, "lacked");
    for other in [put(2, &[]).with(json!({"no_change": true})), flag("scout", "flag")] {
        before("morgan", other).breaks_at(log.size() + 2, ActorHadAuthority, "does not follow");
    }
    log.by("system", outdating()).breaks_at(log.size() + 1, ActorHadAuthority, "no upgrade");
}

#[test]
fn an_owner_sets_up_an_agent_in_one_command() {
    let setup = |created: Step, name: &str| {
        let rules = put(3, &[rule(2, "allow", json!({"agent_id": format!("${name}")}))]);
        let rest = [rules, delegation("own", name, &["tool:it"]), api_token(name, "morgan").named("new")];
        Vec::from_iter(created.into_iter().chain(outdating()).chain(rest))
    };
    let log = with_approvals();
    log.by("morgan", setup(agent("clerk", "model"), "clerk")).is_lawful();
    log.by("morgan", setup(agent("scout", "model").with(json!({"no_change": true})), "scout")).is_lawful();
    log.by("sam", setup(agent("clerk", "model"), "clerk")).breaks_at(
        log.size() + 4,
        ActorHadAuthority,
        "lacked",
    );
}
