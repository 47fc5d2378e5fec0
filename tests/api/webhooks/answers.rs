//! What is sent to whom, and what the sender makes of a receiver's answers.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, http::StatusCode, routing::post};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::Sender;
use crate::harness::{Company, Database, block_on, eventually};

/// In place of a status: no answer at all.
const STALL: u16 = 0;

pub(super) struct Receiver {
    pub(super) url: String,
    items: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    /// `answer` is given the count of earlier requests, and gives a status and a `Retry-After`.
    pub(super) fn answering(answer: fn(usize) -> (u16, u64)) -> Self {
        let items = Arc::<Mutex<Vec<Value>>>::default();
        let noted = Arc::clone(&items);
        let receive = move |Json(message): Json<Value>| {
            let mut items = noted.lock().unwrap();
            let (status, seconds) = answer(items.len());
            items.push(message["data"].clone());
            async move {
                if status == STALL {
                    std::future::pending::<()>().await;
                }
                (
                    StatusCode::from_u16(status).unwrap(),
                    [("retry-after", seconds.to_string()), ("location", "/".into())],
                )
            }
        };
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
            Self { url, items }
        })
    }

    pub(super) fn items(&self) -> Vec<Value> {
        self.items.lock().unwrap().clone()
    }

    #[track_caller]
    pub(super) fn gets(&self, expected: &[Value]) {
        eventually("the items arrive", || self.items().len() >= expected.len());
        assert_eq!(self.items(), expected);
    }

    pub(super) fn option(&self, name: &str) -> String {
        format!("--webhook={name}={}", self.url)
    }
}

#[test]
fn an_item_is_repeated_until_it_is_taken_and_none_overtakes_it() {
    let receiver = Receiver::answering(|earlier| *[(307, 0), (503, 3)].get(earlier).unwrap_or(&(200, 0)));
    let sender = Sender::start(Database::new(), &[&receiver.option("alerts")]);
    sender.company.model("scout").flagged("scout");
    let feed = sender.feed(0);
    receiver.gets(&[&feed[..1], &feed[..1], &feed].concat());
    let output = sender.server.output();
    assert!(output.contains("answered 307") && output.contains("trying again in 3.0s"), "{output}");
}

#[test]
fn a_receiver_that_stalls_or_is_gone_holds_up_nothing_else() {
    let (stalled, gone) = (Receiver::answering(|_| (STALL, 0)), Receiver::answering(|_| (410, 0)));
    let healthy = Receiver::answering(|_| (204, 0));
    let options = [stalled.option("stalled"), gone.option("gone"), healthy.option("healthy")];
    let mut sender = Sender::start(Database::new(), &options.each_ref().map(String::as_str));
    sender.company.model("scout");
    eventually("both have been tried", || {
        !stalled.items().is_empty() && sender.server.output().contains("410 Gone")
    });

    sender.company.flagged("scout");
    healthy.gets(&sender.feed(0));
    gone.gets(&sender.feed(0)[..1]);
    assert_eq!(sender.server.terminate(), Some(0));
}

#[test]
fn a_new_webhook_starts_at_the_present_and_keeps_its_place() {
    let (before, after) = (Receiver::answering(|_| (204, 0)), Receiver::answering(|_| (204, 0)));
    let mut sender = Sender::start(Database::new(), &[]);
    let present = sender.company.model("past").log_size();
    sender.crash_and_start(&[&sender.company.expand(&before.option("alerts@$company"))]);
    Company::found(&sender.server.url, &sender.company.root_token, json!({}), None).model("stranger");
    let delivered = sender.company.model("scout").flagged("scout").log_size();
    before.gets(&sender.feed(present));
    let cursor = format!("SELECT seq FROM cursors WHERE seq = {delivered}");
    eventually("the cursor has moved", || !sender.database.sql(&cursor).is_empty());

    sender.crash_and_start(&[]);
    sender.company.person("sam");
    sender.crash_and_start(&[&sender.company.expand(&after.option("alerts@$company"))]);
    after.gets(&sender.feed(delivered));
}
