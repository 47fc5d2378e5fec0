//! Notices from the real binary, to a receiver on loopback.

mod delivery;
mod receiver;
mod tokens;

use serde_json::{Value, json};

use self::receiver::Receiver;
use crate::harness::{Binary, Company, Database, Served, because, eventually, race, with};

const BASE_URL: &str = "--base-url=https://ledger.example/gov/";

/// A server with one company, in which each of Scout's calls needs an approval.
struct Sender {
    company: Company,
    server: Served,
    database: Database,
}

impl Sender {
    fn start(options: &[&str]) -> Self {
        Self::start_on(Database::new(), options)
    }

    fn start_on(database: Database, options: &[&str]) -> Self {
        let server = serve(&database, options);
        Self { company: found(&server, &database), server, database }
    }

    fn crash_and_start(&mut self, options: &[&str]) {
        self.server.kill();
        self.server = serve(&self.database, options);
        self.company.url = self.server.url.clone();
    }

    fn pauses(&self, tool: &str) -> &Self {
        self.company.paused("scout", json!({"tool": tool}), tool);
        self
    }

    /// Waits until the cursor of this receiver is at the end of the log.
    #[track_caller]
    fn has_told(&self, name: &str) {
        let size = self.company.log_size();
        let cursor = format!("SELECT seq FROM cursors WHERE name = 'notice {name}' AND seq = {size}");
        eventually("the cursor is at the end", || !self.database.sql(&cursor).is_empty());
    }
}

fn serve(database: &Database, options: &[&str]) -> Served {
    Binary::new().serve(database, &[&[BASE_URL], options].concat())
}

fn found(server: &Served, database: &Database) -> Company {
    let company =
        Company::found(&server.url, &database.root_token(), json!({"step_up_required": false}), None);
    company.model("scout").delegate("scout", &["tool:*", "approval.request"]);
    company.policy(json!([{"action": "tool:*", "class": "write"}]));
    company
}

/// A whole notice for Slack, with one sentence.
fn notice(sentence: &str, page: &str) -> String {
    format!("`Example Works`: {}", line(sentence, page))
}

fn line(sentence: &str, page: &str) -> String {
    format!("{sentence} <https://ledger.example/gov/console{page}|Open>")
}

fn waiting(tool: &str) -> String {
    notice(&format!("`Scout` waits for approval of `{tool}`."), &format!("/approvals/${tool}"))
}

#[test]
fn a_waiting_approval_is_told_in_both_formats_without_what_the_call_holds() {
    let (slack, ntfy) = (Receiver::new(), Receiver::new());
    let Sender { company, .. } = &Sender::start(&[&slack.option("slack"), &ntfy.option("ntfy")]);
    let call =
        json!({"tool": "refund", "resource": "order/7", "arguments": {"to": "kim"}, "amount": 125_000});
    company.paused("scout", call, "approval");

    let text = notice("`Scout` waits for approval of `refund`, for 1,250.00 USD.", "/approvals/$approval");
    let sent = slack.request(0);
    assert_eq!(sent.headers["content-type"], "application/json");
    assert_eq!(
        serde_json::from_str::<Value>(&sent.body).unwrap(),
        json!({"text": company.expand(&text), "unfurl_links": false, "unfurl_media": false})
    );
    let (sent, link) =
        (ntfy.request(0), company.expand("https://ledger.example/gov/console/approvals/$approval"));
    assert_eq!(
        sent.body,
        format!("“Example Works”: “Scout” waits for approval of “refund”, for 1,250.00 USD. {link}")
    );
    assert_eq!(sent.headers["x-click"], link);
}

#[test]
fn an_amount_that_is_an_argument_is_not_told() {
    let slack = Receiver::new();
    let Sender { company, .. } = &Sender::start(&[&slack.option("slack")]);
    company.policy(json!([{"action": "tool:refund", "class": "write", "amount_from": "/cents"}]));
    company.paused("scout", json!({"tool": "refund", "arguments": {"cents": 4_242}}), "refund");
    assert_eq!(
        serde_json::from_str::<Value>(&slack.request(0).body).unwrap()["text"],
        company.expand(&waiting("refund"))
    );
}

#[test]
fn without_a_base_url_links_lead_to_the_servers_own_address() {
    let (receiver, database) = (Receiver::new(), Database::new());
    let server = Binary::new().serve(&database, &[&receiver.option("ntfy")]);
    let company = found(&server, &database);
    company.flagged("scout");
    assert_eq!(
        receiver.request(0).headers["x-click"],
        company.expand(&format!("{}/console/agents/$scout", server.url.replace("127.0.0.1", "localhost")))
    );
}

#[test]
fn names_cannot_mention_link_or_format() {
    let (slack, ntfy) = (Receiver::new(), Receiver::new());
    let Sender { company, .. } = &Sender::start(&[&slack.option("slack"), &ntfy.option("ntfy")]);
    let (name, version) = (json!({"name": "` <!channel> @here *now* ”"}), company.version("/agents/$scout"));
    company.by_owner().if_match(version).patch("/agents/$scout", name).is(200);
    company.paused("scout", json!({"tool": "[a](https://b.example)"}), "approval");
    let (name, tool) = ("' ‹!channel› ＠here ∗now∗ '", "［a］(https∶//b․example)");
    slack.gets(
        company,
        &[notice(&format!("`{name}` waits for approval of `{tool}`."), "/approvals/$approval")],
    );
    let sent = ntfy.request(0);
    assert!(
        sent.body.starts_with(&format!("“Example Works”: “{name}” waits for approval of “{tool}”. https"))
    );
    assert!(!format!("{:?}", sent.headers).contains("channel"));
}

#[test]
fn suspensions_and_handovers_are_told_without_their_reasons() {
    let receiver = Receiver::new();
    let Sender { company, .. } = &Sender::start(&[&receiver.option("slack")]);
    let mut told = Vec::new();
    let mut tells = |sentence, page| {
        told.push(notice(sentence, page));
        receiver.gets(company, &told);
    };
    company.person("sam").flagged("scout");
    tells("`Scout` is suspended by a flag.", "/agents/$scout");
    let offer = with(because(), json!({"to_owner_id": "$sam"}));
    company.by_owner().post("/agents/$scout/ownership/transfer", offer).is(201);
    tells("The handover of `Scout` waits for `Sam` to accept it.", "/agents/$scout");
    company.person("kim");
    for name in ["ant", "bee"] {
        company.principal(name, json!({"adapter_type": "http", "owner_id": "$kim"}));
    }
    company.has_left("kim");
    tells("2 handovers wait for `Morgan` to accept them.", "");

    company.has_left("morgan");
    let vacancy = "2 agents are suspended because the company has no active owner: `Ant` and `Bee`.";
    let escalation = line("Nobody has accepted a handover of `Ant` and `Bee`.", "/agents");
    told.push(format!("{}\n{escalation}", notice(vacancy, "/agents")));
    receiver.gets(company, &told);
}

#[test]
fn an_agent_that_nobody_takes_over_is_told_of() {
    let (receiver, mut sender) =
        (Receiver::new(), Sender::start(&[&Receiver::answering(|_| (503, 0)).option("slack")]));
    let company = &sender.company;
    company.by_owner().patch("/settings", json!({"transfer_window_seconds": 1})).is(200);
    company
        .person("kim")
        .principal("ant", json!({"adapter_type": "http", "owner_id": "$kim"}))
        .has_left("kim");
    company.awaits("agent.custody_lapse", "$ant");
    eventually("the offer expires", || {
        !company.by_root().get("/receipts?action=transfer.expire").items().is_empty()
    });
    sender.crash_and_start(&[&receiver.option("slack")]);
    let suspension = notice("`Ant` is suspended because nobody answers for it.", "/agents/$ant");
    let escalation = line("Nobody has accepted a handover of `Ant`.", "/agents/$ant");
    receiver.gets(&sender.company, &[format!("{suspension}\n{escalation}")]);
}

/// There are more than one command flags, and more than one read of the feed takes.
#[test]
fn an_emergency_stop_of_thousands_of_agents_is_one_notice() {
    let receiver = Receiver::new();
    let sender = Sender::start(&[&receiver.option("slack")]);
    let (company, agent) = (&sender.company, json!({"name": "Ant", "adapter_type": "http"}));
    race(30, |_| (0..70).for_each(|_| drop(company.by_owner().post("/agents", agent.clone()).is(201))));
    company.by_owner().post("/suspensions", because()).is(201);
    let stop =
        "2,101 agents are suspended by an emergency stop: `Scout`, `Ant`, `Ant`, `Ant` and 2,097 more.";
    receiver.request(0);
    sender.has_told("slack");
    receiver.gets(company, &[notice(stop, "/agents")]);
}

#[test]
fn a_receiver_that_cannot_work_stops_the_start_and_its_url_is_not_shown() {
    let (database, url) = (Database::sqlite(), Receiver::new().url);
    let refuses = |options: &[&str], words: &str| {
        let serve = ["serve", "--listen=127.0.0.1:0", &database.arguments()[0]];
        let refused = Binary::new().run(&[&serve, options].concat()).exits(2).says(words);
        assert!(!refused.stderr.contains("hush"), "{}", refused.stderr);
    };
    for (value, words) in [
        (format!("{url}/hush?a=b"), "expected `slack=URL` or `ntfy=URL`"),
        (format!("teams={url}/hush"), "expected `slack=URL` or `ntfy=URL`"),
        ("slack=hush".into(), "must start with http"),
        (format!("slack-Ops={url}/hush"), "a-z, 0-9"),
        (format!("slack@works={url}/hush"), "a company's id"),
        (format!("slack={}/a", url.replace("//", "//kim:hush@")), "must not name a user"),
        (format!("ntfy={url}/?auth=hush"), "must end with a topic"),
        (format!("ntfy={}/a", url.replace("//", "//hush%0D%0A@")), "the token in the URL"),
    ] {
        refuses(&[&format!("--notify={value}")], words);
    }
    let option = format!("--notify=slack={url}/hush");
    refuses(&[&option, &option], "two receivers of notices are named `slack`");
    refuses(&[&option, "--base-url=ledger"], "the base URL");
    let help = Binary::new().env("GOVLEDGER_NOTIFY", &format!("slack={url}/hush")).run(&["serve", "--help"]);
    assert!(!help.exits(0).says("GOVLEDGER_NOTIFY").stdout.contains("hush"));
}
