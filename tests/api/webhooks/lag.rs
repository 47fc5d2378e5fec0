//! What the metrics say of a webhook.

use std::{convert::Infallible, future::pending};

use axum::{Router, body::Body};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::net::TcpListener;

use super::{Sender, answers::Receiver};
use crate::harness::{Database, block_on, eventually};

fn lag(sender: &Sender, name: &str) -> [Option<u64>; 2] {
    ["events", "seconds"]
        .map(|unit| sender.company.metric(&format!("webhook_lag_{unit}{{webhook=\"{name}\"}}")))
}

#[test]
fn the_lag_counts_from_the_first_item_that_was_not_taken_also_after_a_restart() {
    let healthy = Receiver::answering(|_| (204, 0));
    let down = Receiver::answering(|_| (503, 0));
    let gone = Receiver::answering(|_| (410, 0));
    let options = [healthy.option("healthy"), down.option("down") + "/?key=hush", gone.option("gone")];
    let options = options.each_ref().map(String::as_str);
    let mut sender = Sender::start(Database::new(), &options);
    sender.company.model("scout").flagged("scout");
    // The log ends with an event that gives no item.
    sender.company.by_owner().post("/tasks", json!({"title": "Plan"})).is(201);
    let (size, feed) = (sender.company.log_size(), sender.feed(0));
    assert!(feed.last().unwrap()["sequence"] != size);
    let behind = size + 1 - feed[0]["sequence"].as_u64().unwrap();
    for _ in 0..2 {
        eventually("one has all", || lag(&sender, "healthy") == [Some(0); 2]);
        eventually(
            "one has waited",
            || matches!(lag(&sender, "down"), [Some(events), Some(2..)] if events == behind),
        );
        eventually("so has the one that is gone", || lag(&sender, "gone").iter().all(|it| *it >= Some(2)));
        assert!(!sender.company.without_token().under("").get("/metrics").text.contains("hush"));
        sender.crash_and_start(&options);
    }
}

#[test]
fn a_receiver_whose_answer_never_ends_has_taken_the_item() {
    let endless = || stream::iter([Ok::<_, Infallible>("a")]).chain(stream::once(pending()));
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let option = format!("--webhook=http://{}", listener.local_addr().unwrap());
    let served =
        axum::serve(listener, Router::new().fallback(move || async move { Body::from_stream(endless()) }));
    block_on(async { drop(tokio::spawn(served.into_future())) });
    let sender = Sender::start(Database::sqlite(), &[&option]);
    let cursor = format!("SELECT seq FROM cursors WHERE seq = {}", sender.company.model("scout").log_size());
    eventually("all is delivered", || !sender.database.sql(&cursor).is_empty());
    assert!(!sender.server.output().contains("trying again"));
}
