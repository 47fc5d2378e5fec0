//! Webhooks from the real binary, to the example receiver, which verifies with the `standardwebhooks` package.

mod answers;
mod lag;
mod tampering;
mod types;

use std::{fs, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::harness::{Binary, Company, Database, Served, eventually};

/// A server with one company.
struct Sender {
    company: Company,
    server: Served,
    database: Database,
}

impl Sender {
    fn start(database: Database, options: &[&str]) -> Self {
        let server = Binary::new().serve(&database, options);
        let company =
            Company::found(&server.url, &database.root_token(), json!({"step_up_required": false}), None);
        Self { company, server, database }
    }

    fn crash_and_start(&mut self, options: &[&str]) {
        self.server.kill();
        self.server = Binary::new().serve(&self.database, options);
        self.company.url = self.server.url.clone();
    }

    /// The owner sees all of it, while no access changes.
    fn feed(&self, after: u64) -> Vec<Value> {
        self.company.by_owner().get(&format!("/events?limit=1000&after={after}")).items()
    }
}

fn secret_file(database: &Database) -> PathBuf {
    database.data_dir().join("webhooks/default.secret")
}

fn receiver(port: &str, secret: PathBuf) -> Served {
    let binary = Binary::new();
    let mut command = binary.python("examples/receiver.py");
    command.arg(port).arg(secret).current_dir("/");
    Served::spawn(command)
}

fn verified_by(receiver: &Served) -> Vec<Value> {
    receiver.output().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[track_caller]
fn awaits(receiver: &Served, sender: &Sender) {
    let last = sender.feed(0).pop().unwrap();
    eventually("the last item arrives", || {
        verified_by(receiver).iter().any(|message| message["data"] == last)
    });
}

#[test]
#[ignore = "needs Python"]
fn every_item_arrives_in_order_across_restarts_of_either_side() {
    let database = Database::new();
    let mut first = receiver("0", secret_file(&database));
    let option = format!("--webhook={}/hook?key=hush", first.url);
    let mut sender = Sender::start(database, &[&option]);
    sender.company.model("scout").flagged("scout");
    awaits(&first, &sender);

    first.kill();
    for index in 0..60 {
        sender.company.model(&format!("m{index}")).flagged(&format!("m{index}"));
    }
    eventually("a delivery fails", || sender.server.output().contains("trying again"));
    assert!(!sender.server.output().contains("hush") && !sender.server.output().contains("whsec_"));
    sender.crash_and_start(&[&option]);
    let second = receiver(first.url.rsplit(':').next().unwrap(), secret_file(&sender.database));
    eventually("deliveries go on", || !verified_by(&second).is_empty());
    sender.crash_and_start(&[&option]);
    sender.company.person("sam");
    awaits(&second, &sender);

    let mut distinct: Vec<Value> = Vec::new();
    for message in [verified_by(&first), verified_by(&second)].concat() {
        match distinct.iter().find(|earlier| earlier["id"] == message["id"]) {
            Some(earlier) => assert_eq!(*earlier, message),
            None => distinct.push(message),
        }
    }
    assert_eq!(distinct.iter().map(|message| message["data"].clone()).collect::<Vec<_>>(), sender.feed(0));
    let flag = &sender.company.by_owner().get("/receipts?action=agent.flag&limit=1").items()[0];
    let told = json!({"type": "agent.suspended", "timestamp": flag["at"], "company_id": "$company"});
    assert!(distinct.iter().any(|message| sender.company.matches(message, &told)));
}

#[test]
#[ignore = "needs Python"]
fn a_secret_is_replaced_without_losing_a_delivery() {
    let database = Database::new();
    let (theirs, new) =
        (database.scratch().join("theirs"), format!("whsec_{}", BASE64_STANDARD.encode([7; 24])));
    fs::write(&theirs, &new).unwrap();
    let receiver = receiver("0", theirs);
    let option = format!("--webhook={}", receiver.url);
    let mut sender = Sender::start(database, &[&option]);
    sender.company.model("scout");
    eventually("the signature is refused", || sender.server.output().contains("answered 401"));
    assert_eq!(verified_by(&receiver), [] as [Value; 0]);

    let old = fs::read_to_string(secret_file(&sender.database)).unwrap();
    fs::write(secret_file(&sender.database), format!("\u{feff}{}\r\n{new}", old.trim())).unwrap();
    sender.crash_and_start(&[&option]);
    awaits(&receiver, &sender);
    assert_eq!(verified_by(&receiver).len(), sender.feed(0).len());
}

#[test]
fn a_webhook_that_cannot_work_stops_the_start() {
    let database = Database::sqlite();
    let serve = |options: &[&str]| {
        Binary::new().run(&[&["serve", "--listen=127.0.0.1:0", &database.arguments()[0]], options].concat())
    };
    let receiver = answers::Receiver::answering(|_| (204, 0));
    let option = format!("--webhook={}", receiver.url);
    let refused = serve(&["--webhook=receiver/hush"]).exits(2).says("must start with http");
    assert!(!refused.stderr.contains("hush"));
    serve(&[&format!("--webhook=../up={}", receiver.url)]).exits(2).says("a webhook's name");
    serve(&[&format!("--webhook=alerts@works={}", receiver.url)]).exits(2).says("a company's id");
    serve(&[&option, &option]).exits(1).says("two webhooks are named `default`");
    fs::create_dir_all(database.data_dir().join("webhooks")).unwrap();
    fs::write(secret_file(&database), "whsec_c2hvcnQ=").unwrap();
    serve(&[&option]).exits(1).says("default.secret").says("24 to 64 bytes");
}
