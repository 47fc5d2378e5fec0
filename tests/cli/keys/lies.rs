//! A proxy that changes the server's answers gets no signature for what the person was not shown.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, Method, StatusCode, Uri, header::AUTHORIZATION},
};
use govledger_log::Hash;
use govledger_model::Digest;
use serde_json::{Value, json};

use super::{payment, person, shop};
use crate::{
    cli::{User, stand_in},
    harness::{OWNER, Ran, World},
};

/// Runs a command through a proxy that edits the answers to reads, and keeps the body of each command for itself.
fn through_a_liar(
    user: &User,
    line: &str,
    lie: impl Fn(&str, &mut Value) + Send + Sync + 'static,
) -> (Ran, Vec<Value>) {
    let (server, lie, kept) = (user.company.url.clone(), Arc::new(lie), Arc::new(Mutex::new(Vec::new())));
    let commands = Arc::clone(&kept);
    let proxy = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
        if method != Method::GET {
            kept.lock().unwrap().push(serde_json::from_str(&body).unwrap());
            return (StatusCode::BAD_GATEWAY, Json(Value::Null));
        }
        let request = reqwest::Client::builder().no_proxy().build().unwrap().get(format!("{server}{uri}"));
        let response = request.header(AUTHORIZATION, &headers[AUTHORIZATION]).send().await.unwrap();
        let status = response.status();
        let mut answer = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
        lie(uri.path(), &mut answer);
        (status, Json(answer))
    };
    let (url, token) = (stand_in(Router::new().fallback(proxy)), user.company.token(OWNER));
    let ran = user.types(&format!("{line} --confirm --url {url} --token {token}"));
    (ran, commands.lock().unwrap().clone())
}

fn cheapen(text: &Value) -> Value {
    text.as_str().unwrap().replace("900000", "900").into()
}

#[test]
#[ignore = "needs OpenSSH"]
fn an_approval_is_signed_only_for_the_request_that_was_shown() {
    let world = shop(World::without_step_up());
    let morgan = person(&world, OWNER);
    morgan.enrols("key");
    payment(&world, "small", 900);
    payment(&world, "large", 900_000);
    let [small, large] = ["small", "large"]
        .map(|name| world.by_owner().get(&format!("/approvals/${name}/event")).is(200).body);
    let read = Hash::leaf(small["event"].as_str().unwrap().as_bytes());
    let cheap_text = cheapen(&large["text"]);
    let hash = |text: &Value| Digest(Hash::of(text.as_str().unwrap().as_bytes()).0).to_string();
    let rehashed = large["event"].as_str().unwrap().replace(&hash(&large["text"]), &hash(&cheap_text));
    let elsewhere =
        large["event"].as_str().unwrap().replace(&world.expand("$company"), &uuid::Uuid::nil().to_string());

    // Each time the approval says 9.00 USD, and the event is another attempt to back that up.
    let approve = |event: Value| {
        through_a_liar(&morgan, "approval approve $large", move |path, answer| {
            match path.ends_with("/event") {
                true => *answer = event.clone(),
                false if path.contains("/approvals/") => {
                    (answer["amount"], answer["presentation"]["amount"]) = (json!(900), json!(900))
                }
                false => {}
            }
        })
    };
    for (event, complaint) in [
        (large.clone(), "differ in the amount"),
        (small, "is not the request for this approval"),
        (json!({"event": elsewhere, "text": large["text"]}), "is not the request for this approval"),
        (json!({"event": large["event"], "text": cheap_text}), "text is not its event's"),
        (json!({"event": rehashed, "text": cheap_text}), "another agent, action or amount"),
    ] {
        let (ran, commands) = approve(event);
        assert!(commands.is_empty() && !ran.exits(1).says(complaint).stdout.contains("9.00"));
    }
    let (ran, commands) = through_a_liar(&morgan, "approval approve $large", |path, answer| {
        if answer["presentation"].is_object() && path.contains("/approvals/") {
            answer["presentation"]["resource"] = json!("charity");
        }
    });
    assert!(
        commands.is_empty() && !ran.exits(1).says("differ in the presentation").stdout.contains("charity")
    );

    let (ran, commands) = through_a_liar(&morgan, "approval approve $large", |path, answer| {
        if path.ends_with("/me") {
            answer["keys"] = json!([]);
        }
    });
    ran.says("warning: nothing is signed");
    assert!(commands[0]["signature"].is_null());

    morgan
        .types(&format!("approval approve $large --request {read} --confirm"))
        .exits(1)
        .says("not the request");
    morgan.does(&format!("approval approve $small --request {read} --confirm"));

    // A lie that is whole gets a signature for the lie, which is worth nothing for the real request.
    let (ran, mut commands) = approve(json!({"event": cheapen(&json!(rehashed)), "text": cheap_text}));
    ran.says("9.00 USD");
    world.by_owner().post("/approvals/$large/decision", commands.remove(0)).fails(403, "signature_invalid");
    let (_, mut commands) = through_a_liar(&morgan, "approval approve $large", |_, _| {});
    world.by_owner().post("/approvals/$large/decision", commands.remove(0)).is(200);
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_vouch_is_for_the_key_and_the_rank_that_the_owner_names() {
    let world = shop(World::without_step_up());
    let (morgan, sam) = (person(&world, OWNER), person(&world, "sam"));
    morgan.enrols("key");
    let vouch = format!("key vouch {}", sam.enrols("key"));
    morgan.generates("other", "ed25519");
    let (other, id) = (morgan.opens("other.pub"), world.id("sam"));

    let (ran, commands) = through_a_liar(&morgan, &vouch, move |path, answer| {
        if path.ends_with("/keys") {
            answer["items"][1]["public_key"]["ssh"] = json!(other);
        }
    });
    assert!(commands.is_empty(), "{:?}", ran.stdout);
    ran.exits(1).says("the server calls the key");
    let (ran, commands) = through_a_liar(&morgan, &vouch, move |path, answer| {
        if path.ends_with("/owners") {
            answer["items"][0]["id"] = json!(id);
        }
    });
    assert!(commands.is_empty(), "{:?}", ran.stdout);
    ran.exits(2).says("add `--owner`");
    let own = world.id(OWNER);
    let (ran, commands) = through_a_liar(&morgan, &vouch, move |path, answer| {
        if path.ends_with("/keys") {
            answer["items"][1]["principal_id"] = json!(own);
        }
    });
    assert!(commands.is_empty(), "{:?}", ran.stdout);
    ran.exits(2).says("add `--mine`");
    let foreign = world.another_company().verifier_key.clone();
    let (ran, commands) = through_a_liar(&morgan, &vouch, move |path, answer| {
        if path.ends_with("/me") {
            answer["company"]["verifier_key"] = json!(foreign);
        }
    });
    assert!(commands.is_empty(), "{:?}", ran.stdout);
    ran.exits(1).says("another log or person");
}
