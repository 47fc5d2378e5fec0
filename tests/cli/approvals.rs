//! `call`, `approvals` and `approval`.

use std::{
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use super::{User, row, stand_in, typed};
use crate::harness::{Binary, OWNER, World, eventually};
use axum::{Json, Router, routing};
use serde_json::{Value, json};

const EMAIL: &str =
    r#"call send_email --resource dana --arguments {"subject":"Hello"} --amount 20 --confirm"#;

fn world() -> World {
    let world = World::without_step_up();
    world.admin("sam").model("scout").delegate("scout", &["tool:*"]);
    world.policy(json!([{"action": "tool:send_email", "class": "write"}]));
    world
}

#[track_caller]
fn pause(world: &World, name: &str, call: &str) {
    let refusal = User::new(world, "scout").types(&format!("{call} --json")).exits(1).json();
    world.name(name, refusal["approval_id"].as_str().unwrap());
}

#[test]
fn a_decision_shows_the_request_and_serves_once() {
    let world = world();
    let (sam, scout) = (User::new(&world, "sam"), User::new(&world, "scout"));
    sam.types("approval approve scout --confirm").exits(1).says("no pending approval");
    pause(&world, "email", EMAIL);
    for shown in [sam.does("approval show $email"), sam.types("approval approve $email").exits(2)] {
        shown.says("Scout (").says("tool:send_email").says(r#""subject": "Hello""#).says("0.20 USD");
    }
    let request = sam.does("approval approve $email --dry-run").json();
    assert_eq!(request["body"], world.decision("email", "approved"));
    scout.types("approval approve $email --confirm").exits(1).says("403");
    scout.types(EMAIL).exits(1).says("approval_required");

    let decided =
        sam.does("approval decide $email --decision approved --reason Fine --confirm --json").says("Hello");
    assert_eq!(decided.json()["decided_by"], world.id("sam"));
    scout.does(EMAIL).says("allowed by an approval");
    sam.types("approval reject $email --confirm").exits(1).says("409");
    pause(&world, "again", EMAIL);
    sam.does("approval reject scout --reason Enough --confirm").says("Rejected.");
    scout.types(EMAIL).exits(1).says("approval_rejected");
}

#[test]
fn approvals_are_listed_in_parts_and_never_picked_among() {
    let world = world();
    for name in ["a", "b", "c"] {
        pause(&world, name, &format!("call send_email --resource to-{name} --confirm"));
    }
    let sam = User::new(&world, "sam");
    sam.types("approval approve scout --confirm").exits(2).says("several pending");
    let page = sam.json("approvals --status pending --offset 1 --limit 1");
    assert_eq!(
        page["items"].as_array().unwrap().iter().map(|item| &item["id"]).collect::<Vec<_>>(),
        [&world.id("b")]
    );
    assert!(row(&sam.does("approvals"), "to-c").contains("pending Scout tool:send_email to-c medium"));
    sam.does("approvals --status rejected").says("There are none.");
}

#[test]
fn an_owner_remembers_an_approval_and_revokes_it() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), User::new(&world, "scout"));
    pause(&world, "email", EMAIL);
    let decided =
        morgan.json("approval approve $email --remember 7d --max-amount 50 --free subject --confirm");
    world.name("standing", decided["standing_approval_id"].as_str().unwrap());
    let email =
        |arguments| format!("call send_email --resource dana --amount 50 --arguments {arguments} --confirm");
    scout.does(&email(r#"{"subject":"Bye"}"#)).says("by a standing approval");
    scout.types(&email(r#"{"subject":"Bye","bcc":"eve"}"#)).exits(1).says("approval_required");
    morgan.types("approval approve scout --free subject --confirm").exits(2).says("--remember");
    morgan.types("approval approve scout --remember 1d --free '' --confirm").exits(2).says("it is blank");
    let request = morgan.does("approval approve scout --remember 1d --free-all --dry-run").json();
    assert_eq!(request["body"]["remember"]["free_arguments"], json!([""]));
    assert!(
        row(&morgan.does("approval standing"), "Scout").contains("active Scout tool:send_email 50 /subject")
    );
    morgan.does("approval revoke $standing --reason Enough --confirm");
    scout.types(&email(r#"{"subject":"Bye"}"#)).exits(1);
}

#[test]
fn a_waiting_call_fails_if_nobody_decides_or_the_agent_is_flagged_meanwhile() {
    let world = world();
    User::new(&world, "scout")
        .types(&format!("{EMAIL} --wait 1"))
        .exits(1)
        .says("is paused")
        .says("approval_required");

    let scout = Binary::by(&world, "scout");
    let mut command = scout.command(&["call", "send_email", "--wait=60", "--confirm"]);
    let waiting = command.stderr(Stdio::piped()).spawn().unwrap();
    let pending = || world.by_owner().get("/approvals?status=pending").items();
    eventually("the call is paused", || pending().len() == 2);
    world.name("waiting", pending()[1]["id"].as_str().unwrap());
    world.flagged("scout").decide("sam", "waiting", "approved").is(200);
    let output = waiting.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("agent_suspended"));
}

#[test]
fn an_incomplete_envelope_is_never_decided() {
    let world = world();
    pause(&world, "email", EMAIL);
    let whole = world.by_owner().get("/approvals/$email").is(200).body;
    let approve = |approval: Value| {
        let (url, decisions) = server_that_shows(approval);
        let ran = typed(
            &Binary::new(),
            &world.expand(&format!("approval approve $email --confirm --url {url} --token t")),
        );
        (ran, decisions.load(Ordering::SeqCst))
    };
    assert_eq!(approve(whole.clone()).1, 1);
    for member in [
        "subject_digest",
        "request_digest",
        "presentation_digest",
        "presentation_revision",
        "decision_contract",
        "presentation",
    ] {
        let mut approval = whole.clone();
        approval.as_object_mut().unwrap().remove(member);
        let (ran, decisions) = approve(approval);
        ran.exits(1).says(member).says("nothing was decided");
        assert_eq!(decisions, 0);
    }
}

/// The real server always sends a whole envelope. This one sends what it is given, and counts decisions.
fn server_that_shows(approval: Value) -> (String, Arc<AtomicUsize>) {
    let decisions = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&decisions);
    let router =
        Router::new().route("/api/approvals/{id}", routing::get(async move || Json(approval))).route(
            "/api/approvals/{id}/decision",
            routing::post(async move || _ = counter.fetch_add(1, Ordering::SeqCst)),
        );
    (stand_in(router), decisions)
}

#[test]
fn a_name_does_not_approve_the_request_that_replaced_an_expired_one() {
    let world = world();
    let sam = User::new(&world, "sam");
    pause(&world, "read", EMAIL);
    world.pass_seconds(86_400);
    pause(&world, "unread", "call send_email --resource stranger --confirm");
    sam.types("approval approve scout --confirm").exits(2).says("has expired");
    world.shows("/approvals/$unread", json!({"status": "pending"}));
    sam.does("approval approve $unread --confirm");
}

#[test]
fn a_withdrawal_ends_the_wait_and_cannot_swap_the_request_that_a_person_has_read() {
    let world = World::new();
    world
        .model("scout")
        .delegate("scout", &["tool:*"])
        .policy(json!([{"action": "tool:mail", "class": "write"}]));
    let (morgan, scout) = (User::new(&world, "morgan"), User::new(&world, "scout"));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| scout.types("call mail --resource kim --wait 60 --confirm"));
        world.awaits_approval("first").by("scout").post("/approvals/$first/withdraw", json!({})).is(200);
        waiting.join().unwrap().exits(1).says("approval_not_usable");
    });
    world.by_owner().get("/approvals?status=pending").lists(json!([]));

    world.paused("scout", json!({"tool": "mail", "resource": "press"}), "second");
    morgan.types("approval approve scout --confirm").exits(2).says("was withdrawn");
    morgan.does("approval approve $second --confirm");
}

#[test]
fn withdrawing_an_approval_names_the_standing_one_that_goes_on() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    pause(&world, "email", EMAIL);
    let decided = morgan.json("approval approve $email --remember 7d --confirm");
    let standing = decided["standing_approval_id"].as_str().unwrap();
    morgan.does("approval withdraw $email --confirm").says(&format!("approval revoke {standing}"));
}
