//! `export --update`.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{Uri, header::CONTENT_TYPE},
};
use serde_json::json;

use super::{User, stand_in};
use crate::{
    api::activity::shop,
    harness::{OWNER, World},
};

const FILES: [&str; 3] = ["checkpoint", "events.jsonl", "texts.jsonl"];

fn contents(user: &User<'_>, folder: &str) -> [String; 3] {
    assert_eq!(fs::read_dir(user.binary.home().join(folder)).unwrap().count(), FILES.len());
    FILES.map(|file| user.opens(&format!("{folder}/{file}")))
}

/// Passes reads on to the server, notes them, and lets `change` rewrite each answer.
fn relay(world: &World, change: fn(&str, String) -> String) -> (String, Arc<Mutex<Vec<String>>>) {
    let (asked, url, token) = (Arc::<Mutex<Vec<String>>>::default(), world.url.clone(), world.token(OWNER));
    let (noted, http) =
        (Arc::clone(&asked), reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap());
    let address = stand_in(Router::new().fallback(async move |uri: Uri| {
        noted.lock().unwrap().push(uri.to_string());
        let answer = http.get(format!("{url}{uri}")).bearer_auth(token).send().await.unwrap();
        let (status, media_type) = (answer.status(), answer.headers()[CONTENT_TYPE].clone());
        (status, [(CONTENT_TYPE, media_type)], change(uri.path(), answer.text().await.unwrap()))
    }));
    (address, asked)
}

#[test]
fn it_fetches_only_what_is_new_and_gives_what_a_whole_export_would() {
    let world = shop();
    let (morgan, (relay, asked), size) =
        (User::logged_in(&world, OWNER), relay(&world, |_, text| text), world.log_size());
    morgan.does("export --update log").says("Exported");
    morgan.does("export --update redacted --redact");
    morgan.does("export --update log").says("Added 0 events.");
    world
        .person("later")
        .by_owner()
        .post("/erasures", json!({"principal_id": "$kim", "reason": "Asked"}))
        .is(201);
    morgan
        .does(&format!("export --update log --url {relay} --token {}", world.token(OWNER)))
        .says("Added 3 events, and removed 1 erased text.");
    let streams = Vec::from_iter(
        asked
            .lock()
            .unwrap()
            .iter()
            .filter(|it| it.contains("/log/events") || it.contains("/log/texts"))
            .cloned(),
    );
    assert!(
        streams.len() == 2 && streams.iter().all(|it| it.contains(&format!("after={size}&"))),
        "{streams:?}"
    );
    morgan.does("export --out whole");
    assert_eq!(contents(&morgan, "log"), contents(&morgan, "whole"));
    assert!(!morgan.opens("log/texts.jsonl").contains("Kim"));
    morgan.does("audit log");

    morgan.does("export --update redacted").says("--redacted");
    morgan.does("audit redacted --redacted").says("the export is redacted");
    morgan.types("export --update log --redact").exits(2);
}

#[test]
fn a_log_that_does_not_extend_the_export_changes_nothing() {
    let world = shop();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    let before = contents(&morgan, "log");
    world.person("later");
    let changes: [fn(&str, String) -> String; 4] = [
        |path, text| {
            if path.ends_with("/events") { text.replacen("\"member\"", "\"owner\"", 1) } else { text }
        },
        |path, text| if path.ends_with("/texts") { String::new() } else { text },
        |path, text| match text
            .split_at_checked(text.len().saturating_sub(20))
            .filter(|_| path.ends_with("/checkpoint"))
        {
            Some((start, end)) => {
                format!("{start}{}{}", if end.starts_with('A') { 'B' } else { 'A' }, &end[1..])
            }
            None => text,
        },
        |path, text| match text.lines().nth(1).filter(|_| path.ends_with("/checkpoint")) {
            Some(size) => text.replacen(&format!("\n{size}\n"), "\n3\n", 1),
            None => text,
        },
    ];
    for change in changes {
        morgan
            .types(&format!("export --update log --url {}", relay(&world, change).0))
            .exits(1)
            .says("does not extend");
        assert_eq!(contents(&morgan, "log"), before);
    }
    let other = world.another_company();
    morgan
        .types(&format!("export --update log --token {}", other.token(OWNER)))
        .exits(1)
        .says("another company");
    morgan.saves("log/texts.jsonl", before[2].replace("order/7", "order/1"));
    morgan.types("export --update log").exits(1).says("`log` is not intact");
}

#[test]
fn an_update_that_was_cut_off_is_finished_by_the_next() {
    let world = shop();
    let morgan = User::logged_in(&world, OWNER);
    morgan.does("export --out log");
    world.person("later");
    morgan.does("export --out log/.update-ready");
    let folder = morgan.binary.home().join("log");
    fs::rename(folder.join(".update-ready/texts.jsonl"), folder.join("texts.jsonl")).unwrap();
    fs::create_dir(folder.join(".update-draft")).unwrap();
    morgan.types("audit log").exits(1);
    morgan.does("export --update log").says("Added 0 events.");
    morgan.does("export --out whole");
    assert_eq!(contents(&morgan, "log"), contents(&morgan, "whole"));
}

#[test]
fn what_only_looks_like_an_unfinished_update_replaces_nothing() {
    let world = shop();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    let (before, other) = (contents(&morgan, "log"), world.another_company());
    for index in 0..20 {
        other.person(&format!("person{index}"));
    }
    morgan.does(&format!("export --out log/.update-ready --token {}", other.token(OWNER)));
    morgan.types("export --update log").exits(1).says("does not extend");
    morgan
        .saves("log/.update-ready/events.jsonl", "junk\n")
        .types("export --update log")
        .exits(1)
        .says("nothing was changed");
    assert_eq!(FILES.map(|file| morgan.opens(&format!("log/{file}"))), before);
}

#[test]
fn a_staged_file_that_is_a_link_replaces_nothing() {
    let world = World::new();
    let morgan = User::new(&world, OWNER);
    morgan.does("export --out log");
    let (before, folder) = (contents(&morgan, "log"), morgan.binary.home().join("log"));
    fs::create_dir(folder.join(".update-ready")).unwrap();
    std::os::unix::fs::symlink("../events.jsonl", folder.join(".update-ready/events.jsonl")).unwrap();
    morgan.types("export --update log").exits(1).says("is a symbolic link");
    assert_eq!(FILES.map(|file| morgan.opens(&format!("log/{file}"))), before);
}
