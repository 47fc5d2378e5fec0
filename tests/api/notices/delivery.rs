//! Who gets a notice and how often, whatever receivers and servers do.

use std::fs;

use serde_json::json;

use super::{
    Sender, found, notice,
    receiver::{Receiver, STALL},
    serve, waiting,
};
use crate::harness::{Binary, Database, Served, because, eventually};

#[test]
fn a_first_start_tells_no_history_and_a_restart_neither_loses_nor_repeats() {
    let (down, receiver) = (Receiver::answering(|_| (503, 0)), Receiver::new());
    let mut sender = Sender::start(&[]);
    sender.pauses("old").company.model("ant").flagged("ant");
    sender.crash_and_start(&[&down.option("slack")]);
    sender.pauses("first");
    down.request(0);
    sender.crash_and_start(&[&receiver.option("slack")]);
    receiver.gets(&sender.company, &[waiting("first")]);
    sender.has_told("slack");
    sender.crash_and_start(&[&receiver.option("slack")]);
    receiver.gets(&sender.pauses("second").company, &[waiting("first"), waiting("second")]);
}

#[test]
fn what_piles_up_is_one_notice_without_what_was_settled_meanwhile() {
    let receiver = Receiver::new();
    let mut sender = Sender::start(&[&receiver.option("slack")]);
    sender.crash_and_start(&[]);
    for tool in ["approved", "rejected", "withdrawn", "a", "b", "c"] {
        sender.pauses(tool);
    }
    let company = &sender.company;
    company.decide("morgan", "approved", "approved").is(200);
    company.decide("morgan", "rejected", "rejected").is(200);
    company.by("scout").post("/approvals/$withdrawn/withdraw", json!({})).is(200);
    company.model("ant").flagged("ant").by_owner().post("/agents/$ant/suspension/lift", because()).is(200);
    sender.crash_and_start(&[&receiver.option("slack")]);
    sender.has_told("slack");
    receiver.gets(&sender.company, &[notice("3 requests wait for approval, from `Scout`.", "/approvals")]);
}

/// How many requests the notices tell of.
fn requests_in(texts: &[String]) -> usize {
    texts.iter().map(|text| text.split(' ').nth(2).unwrap().parse().unwrap_or(1)).sum()
}

#[test]
fn a_burst_is_merged_and_each_request_counted_once() {
    let receiver = Receiver::new();
    let sender = Sender::start(&[&receiver.option("slack")]);
    (0..100).for_each(|index| _ = sender.pauses(&format!("tool{index}")));
    sender.has_told("slack");
    assert_eq!(requests_in(&receiver.texts(&sender.company)), 100);
    assert!(receiver.count() < 50);
}

#[test]
fn a_receiver_for_one_company_hears_of_no_other() {
    let (own, all, mut sender) = (Receiver::new(), Receiver::new(), Sender::start(&[]));
    let name = sender.company.expand("slack-works@$company");
    sender.crash_and_start(&[&own.option(&name), &all.option("slack")]);
    let other = found(&sender.server, &sender.database);
    all.gets(other.paused("scout", json!({"tool": "theirs"}), "theirs"), &[waiting("theirs")]);
    sender.pauses("ours").has_told(&name);
    own.gets(&sender.company, &[waiting("ours")]);
    all.request(1);
}

#[test]
fn a_receiver_that_fails_holds_back_no_other_and_is_tried_again_when_it_asks() {
    let stalled = Receiver::answering(|earlier| (if earlier == 0 { STALL } else { 200 }, 0));
    let limited = Receiver::answering(|earlier| if earlier == 0 { (429, 3) } else { (200, 0) });
    let (gone, healthy) = (Receiver::answering(|_| (404, 0)), Receiver::new());
    let options = [
        stalled.option("slack-stalled"),
        limited.option("slack-limited"),
        gone.option("slack-gone"),
        healthy.option("slack"),
    ];
    let mut sender = Sender::start(&options.each_ref().map(String::as_str));
    healthy.gets(&sender.pauses("pay").company, &[waiting("pay")]);
    limited.gets(&sender.company, &[waiting("pay"), waiting("pay")]);
    stalled.gets(&sender.company, &[waiting("pay"), waiting("pay")]);
    let output = sender.server.output();
    assert!(output.contains("answered 429 Too Many Requests; trying again in 3.0s"), "{output}");

    let lag = |name| sender.company.metric(&format!("notice_lag_events{{notice=\"{name}\"}}"));
    // The request, and the refusal of its call.
    eventually("only one lags", || {
        ["slack", "slack-stalled", "slack-gone"].map(lag) == [Some(0), Some(0), Some(2)]
    });
    assert_eq!(sender.server.terminate(), Some(0));
}

#[test]
fn ntfy_gets_the_login_of_its_url_and_no_log_or_metric_does() {
    let receivers = [(); 4].map(|()| Receiver::answering(|_| (403, 0)));
    let logins = ["kim:hush%40@", ":tk_hush@", "tk_hush@", ""];
    let value = |index: usize| {
        let url = receivers[index].url.replace("//", &format!("//{}", logins[index]));
        format!("ntfy-{index}={url}/hush?auth=hush")
    };
    let database = Database::new();
    let binary = Binary::new().env("GOVLEDGER_NOTIFY", &[0, 1, 2, 3].map(value).join(" "));
    let server = binary.serve(&database, &["--log=trace"]);
    let company = found(&server, &database);
    company.flagged("scout");
    let expected = [Some("Basic a2ltOmh1c2hA"), Some("Basic OnRrX2h1c2g="), Some("Bearer tk_hush"), None];
    for (receiver, expected) in receivers.iter().zip(expected) {
        let sent = receiver.request(1);
        assert_eq!(sent.uri, "/hush?auth=hush");
        assert_eq!(sent.headers.get("authorization").map(|value| value.to_str().unwrap()), expected);
    }
    let shown = server.output() + &company.without_token().under("").get("/metrics").text;
    assert!(shown.contains("answered 403"));
    assert!(["hush", "a2ltOmh1c2hA", "OnRrX2h1c2g"].iter().all(|secret| !shown.contains(secret)));
}

/// A further server on the same PostgreSQL, and its folder.
fn beside(sender: &Sender, option: &str) -> (Served, Database) {
    let mut folder = Database::sqlite();
    fs::create_dir(folder.data_dir()).unwrap();
    fs::copy(sender.database.data_dir().join("secret.key"), folder.data_dir().join("secret.key")).unwrap();
    folder.url.clone_from(&sender.database.url);
    (serve(&folder, &[option]), folder)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_several_servers_one_sends_each_notice() {
    let receiver = Receiver::new();
    let option = receiver.option("slack");
    let sender = Sender::start_on(Database::postgres(), &[&option]);
    let _others = [(); 2].map(|()| beside(&sender, &option));
    let tools = ["a", "b", "c", "d"];
    for tool in tools {
        sender.pauses(tool).has_told("slack");
    }
    receiver.gets(&sender.company, &tools.map(waiting));
    (0..100).for_each(|index| _ = sender.pauses(&format!("tool{index}")));
    sender.has_told("slack");
    assert_eq!(requests_in(&receiver.texts(&sender.company)), 104);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_server_sends_what_one_was_sending_when_it_died() {
    let (stalled, receiver) = (Receiver::answering(|_| (STALL, 0)), Receiver::new());
    let mut sender = Sender::start_on(Database::postgres(), &[&stalled.option("slack")]);
    sender.pauses("pay");
    stalled.request(0);
    let _other = beside(&sender, &receiver.option("slack"));
    sender.server.kill();
    receiver.gets(&sender.company, &[waiting("pay")]);
}
