//! Each convention, tried on every command.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::catalogue::{Command, commands, furnished};
use crate::harness::{OPENAPI, operation, resolve, resolving, with};

const SECRETS: [&str; 4] = ["token", "capability", "secret", "otpauth_uri"];

fn without_secrets(answer: &Value) -> Value {
    let Some(members) = answer.as_object() else { return answer.clone() };
    let kept =
        members.iter().filter(|(name, value)| !(SECRETS.contains(&name.as_str()) && value.is_string()));
    kept.map(|(name, value)| (name.clone(), without_secrets(value))).collect()
}

fn documented(command: &Command) -> &'static Value {
    operation(command.method, &format!("/api{}", command.path)).unwrap()
}

fn takes(operation: &'static Value, parameter: &str) -> bool {
    operation["parameters"].as_array().into_iter().flatten().any(|it| resolve(it)["name"] == parameter)
}

/// Those under the plain prefix, each as `method path`.
fn operations() -> impl Iterator<Item = (String, &'static Value)> {
    let paths = OPENAPI["paths"].as_object().unwrap().iter();
    let plain = paths.filter(|(path, _)| path.starts_with("/api/") && !path.starts_with("/api/company/"));
    plain.flat_map(|(path, item)| {
        item.as_object().unwrap().iter().map(move |(method, it)| (format!("{method} {path}"), it))
    })
}

#[test]
fn the_catalogue_has_every_command() {
    let world = furnished();
    let name = |operation: &'static Value| operation["operationId"].as_str().unwrap();
    let listed: BTreeSet<_> = commands(&world).iter().map(documented).map(name).collect();
    let is_question = |route: &str| {
        ["/preview", "/check", "/explain", "/callable-tools"].iter().any(|end| route.ends_with(end))
    };
    let all = operations().filter(|(route, _)| !route.starts_with("get ") && !is_question(route));
    assert_eq!(listed, all.map(|(_, operation)| name(operation)).collect());
}

#[test]
fn every_command_answers_with_its_receipt_and_leaves_a_lawful_log() {
    let world = furnished();
    for command in commands(&world) {
        let reply = command.succeeds();
        assert_eq!(reply.sequence(), world.log_size(), "{reply:?}");
        let receipt = json!({"id": reply["receipt"]["id"], "receipt_hash": reply["receipt"]["hash"]});
        reply.with_receipt(with(receipt, json!({"decision": "allow"})));
    }
    world.passes_audit();
}

#[test]
fn every_command_outside_me_has_a_dry_run_that_records_nothing_and_shows_no_secret() {
    let world = furnished();
    for command in commands(&world).iter().filter(|command| !command.path.starts_with("/me/")) {
        let (size, path) = (world.log_size(), format!("{}?dry_run=true", command.path));
        let tried = world.changes_nothing(|| command.by.send(command.method, &path, command.body.clone()));
        assert_eq!(world.log_size(), size, "{tried:?}");
        assert_eq!(without_secrets(&tried.body), tried.body);
        tried.has(json!({"receipt": null})).is(command.succeeds().status);
    }
}

#[test]
fn every_command_is_replayed_by_its_idempotency_key_less_any_secret() {
    let world = furnished();
    for (index, command) in commands(&world).iter().enumerate() {
        let send = || command.send_by(command.by.clone().idempotency_key(&format!("key-{index}")));
        let first = send();
        assert!(first.status < 300 && first.header("idempotent-replay").is_none(), "{first:?}");

        let again = send().is(first.status).records(&[]);
        assert_eq!(
            (again.header("idempotent-replay"), &again.body),
            (Some("true"), &without_secrets(&first.body)),
            "{again:?}"
        );
    }
}

#[test]
fn every_command_that_documents_if_match_honours_it() {
    let world = furnished();
    for command in commands(&world) {
        if takes(documented(&command), "If-Match") {
            command.send_by(command.by.clone().if_match(999)).fails(412, "version_conflict").records(&[]);
        }
        command.succeeds();
    }
}

#[test]
fn every_command_of_a_suspended_model_is_refused_but_heartbeats_settlement_and_withdrawal() {
    let world = furnished();
    let commands = commands(&world);
    world.flagged("scout");
    for command in commands.iter().filter(|command| !command.path.ends_with("/authorize")) {
        // Beyond 60 a minute, refusals are only counted.
        world.pass_seconds(2);
        let send = || command.send_by(world.by("scout"));
        if ["/heartbeat", "/settle", "/withdraw"].iter().any(|end| command.path.ends_with(end)) {
            send().is(200);
        } else {
            world.changes_nothing(send).is_refused(423, "agent_suspended");
        }
    }
}

#[test]
fn the_root_token_has_no_authority_for_any_other_command() {
    let world = furnished();
    let restricts =
        |path: &str| ["/deprovision", "/suspension", "/suspensions"].iter().any(|end| path.ends_with(end));
    for command in commands(&world).iter().filter(|command| !restricts(command.path)) {
        world.pass_seconds(2);
        match command.is_for_root() {
            true => command.send_by(world.by_owner()).is_forbidden("root_only"),
            false => command.send_by(world.by_root()).is_forbidden("root_not_allowed"),
        };
    }
}

#[test]
fn another_companys_ids_are_not_found() {
    let world = furnished();
    let (commands, other) = (commands(&world), world.another_company());
    let size = world.log_size();
    for command in commands.iter().filter(|command| command.path.contains('$')) {
        command.send_by(world.with_token(&other.token("morgan"))).fails(404, "not_found");
    }
    assert_eq!(world.log_size(), size);
}

#[test]
fn exactly_the_five_actions_and_the_preview_know_the_guided_switch() {
    let knows = |operation: &'static Value| {
        let body = resolve(&operation["requestBody"]["content"]["application/json"]["schema"]);
        body["properties"].get("resolve_i1").is_some()
    };
    let knowing: Vec<_> = operations().filter(|(_, it)| knows(it)).map(|(route, _)| route).collect();
    let listed = [
        "put /api/channels/{id}/operator",
        "post /api/grants",
        "post /api/grants/preview",
        "post /api/groups/{id}/members",
        "post /api/owners",
        "put /api/spaces/{id}/operator",
    ];
    assert_eq!(BTreeSet::from_iter(knowing), listed.map(str::to_owned).into());

    let world = furnished();
    for command in commands(&world).iter().filter(|command| !knows(documented(command))) {
        let body =
            resolving(if command.body.is_null() { json!({}) } else { command.body.clone() }, &["$own"]);
        command.by.send(command.method, command.path, body).is_invalid("/resolve_i1", "unknown");
    }
}
