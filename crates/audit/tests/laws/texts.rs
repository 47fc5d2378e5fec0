//! Text that says something else than its event, in either version.

use govledger_audit::Law::{ActorHadAuthority as LAW, ApprovalBinds, ReservedNeedsOwner};
use serde_json::{Value, json};

use super::approval_binds::{payment, request, with_policy};
use crate::forge::*;

#[test]
fn an_admin_sets_no_adapter_through_the_text_alone() {
    let (log, renaming) = (Log::acme(), || bare("agent.update", "scout").setting(json!({"name": "Scout"})));
    log.by("sam", renaming()).is_lawful();
    for member in ["adapter_config", "adapter_type"] {
        let smuggling = renaming().text(json!({"name": "Scout", member: "other"}));
        log.by("sam", smuggling.clone()).breaks(ReservedNeedsOwner, "reserved");
        log.by("morgan", smuggling).breaks(LAW, "has a member");
    }
    log.by("sam", person("kim", "member").setting(json!({"adapter_config": {}}))).breaks(LAW, "only a model");
}

#[test]
fn the_text_of_a_principal_has_exactly_the_members_that_its_event_sets() {
    let log = Log::acme();
    for event in [person("kim", "member"), bare("agent.update", "alex")] {
        let event = event.setting(json!({"name": "Kim", "skills": ["sql"]}));
        log.by("sam", event.clone()).is_lawful();
        log.by("sam", event.clone().text(json!({"name": "Kim"}))).breaks(LAW, "lacks a member");
        log.by("sam", event.text(json!({"name": "Kim", "skills": [], "external_id": "7"})))
            .breaks(LAW, "has a member");
    }
}

#[test]
fn a_role_in_the_text_gives_the_rank_of_the_event() {
    let (log, role) = (Log::acme(), |role: &str| json!({"role": role}));
    let adding = step("owner.add", "alex", json!({"old_rank": "member"}));
    log.by("sam", bare("agent.update", "alex").setting(role("analyst"))).is_lawful();
    log.by("morgan", adding.clone().text(role("owner"))).is_lawful();
    for misstating in [
        person("kim", "member").setting(role("owner")),
        person("kim", "admin").setting(role("analyst")),
        person("kim", "admin").setting(json!({"name": "Kim"})),
        bare("agent.update", "alex").setting(role("admin")),
        bare("agent.update", "sam").setting(role("analyst")),
        adding.text(role("analyst")),
    ] {
        log.by("morgan", misstating).breaks(LAW, "another role");
    }
}

#[test]
fn no_event_has_the_text_of_another_kind() {
    let kept_title = json!({"title": {"digest": digest("title"), "seq": 9}});
    for (event, own, foreign) in [
        (flag("scout", "flag"), json!({"reason": "It loops"}), json!({"role": "owner"})),
        (bare("space.create", "sales"), json!({"name": "Sales"}), json!({"arguments": {}})),
        (bare("run.event", "run"), json!({"type": "log", "payload": 1}), json!({"resource": "/a"})),
        (refusal("agent.flag", "forbidden"), json!({"reason": "It loops"}), json!({"arguments": {}})),
        (
            task("task.update", "scout", "done").with(kept_title),
            json!({"reason": "Done"}),
            json!({"title": "New"}),
        ),
    ] {
        Log::acme().by("morgan", event.clone().text(own)).is_lawful();
        Log::acme().by("morgan", event.text(foreign)).breaks(LAW, "has a member");
    }
}

#[test]
fn the_call_has_the_arguments_that_were_approved() {
    let to = |name: &str| json!({"resource": "invoice/1", "arguments": {"to": name}});
    let log = with_policy()
        .by("scout", request().text(json!({"presentation": to("kim")})))
        .by("sam", decision("approved"));
    log.by("scout", approved(payment().text(to("kim")))).is_lawful();
    for other in [payment().text(to("lee")), payment()] {
        log.by("scout", approved(other)).breaks_at(log.size() + 1, ApprovalBinds, "another action");
    }
}

#[test]
fn the_approver_is_shown_what_is_asked_for() {
    let showing = |member: &str, value: Value| {
        let mut shown = json!({"resource": "invoice/1"});
        shown[member] = value;
        with_policy()
            .by("scout", request().with(json!({"has_resource": true})).text(json!({"presentation": shown})))
    };
    showing("amount", json!(10)).is_lawful();
    for (member, value, why) in [
        ("action", json!("tool:read_file"), "another action"),
        ("agent", json!(id("pilot")), "another requester"),
        ("amount", json!(1), "another amount"),
        ("amount", json!(null), "another amount"),
        ("currency", json!("JPY"), "another amount"),
        ("amount_from_arguments", json!(true), "another amount"),
        ("sent_amount", json!(1), "another amount"),
        ("expires_at", json!(time(1)), "another expiry"),
        ("resource", json!(null), "another subject"),
        ("resource", json!(["invoice/1"]), "another subject"),
    ] {
        showing(member, value).breaks(ApprovalBinds, why);
    }
    with_policy().by("scout", request().text(json!({"reason": "None"}))).breaks(ApprovalBinds, "nothing");
}

#[test]
fn a_native_request_shows_its_own_subject_and_authority() {
    let native = |text| {
        let terms = json!({"kind": "native_action", "class": null, "run_id": null, "delegation_chain": null});
        with_policy().by("sam", request().with(terms).text(text))
    };
    native(json!({"subject": {"id": 1}, "presentation": {"resource": {"id": 1}}})).is_lawful();
    native(json!({"subject": {"id": 2}, "presentation": {"resource": {"id": 1}}}))
        .breaks(ApprovalBinds, "another subject");
    native(json!({"presentation": {"arguments": {"required_authority": "owner"}}}))
        .breaks(ApprovalBinds, "another authority");
}
