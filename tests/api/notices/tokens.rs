//! Notices of tokens near their expiry.

use std::{sync::Arc, time::Duration};

use govledger_describe::quantities::moment;
use govledger_ledger::{Clock, Config, ManualClock, SystemClock};
use govledger_model::Timestamp;
use govledger_outbound::{Followers, notices::Notices};
use serde_json::json;

use super::{Sender, notice, receiver::Receiver, serve};
use crate::harness::{Company, Database, Server, TOKENS, World, block_on, eventually};

const DAY: u64 = 86_400;

fn mint(company: &Company, holder: &str, name: &str, seconds: u64) -> Timestamp {
    let expires_at = company.in_seconds(seconds);
    let body = json!({"principal_id": company.id(holder), "expires_at": expires_at});
    company.by_owner().post(TOKENS, body).is(201).named(name);
    expires_at
}

fn expiring(name: &str, at: Timestamp) -> String {
    let sentence = format!("The last api token of `{name}` expires on {}.", moment(at));
    notice(&sentence, &format!("/agents/${}", name.to_lowercase()))
}

#[test]
fn a_token_is_told_once_across_restarts_and_not_while_it_has_a_replacement() {
    let (database, receiver) = (Database::new(), Receiver::new());
    let clock =
        ManualClock::at(Timestamp::from_micros(SystemClock.now().micros() - 80 * DAY as i64 * 1_000_000));
    let past = Server::start(Config { clock: Arc::new(clock.clone()), ..database.config() });
    let mut company =
        Company::found(&past.url, &database.root_token(), json!({"step_up_required": false}), Some(clock));
    let at = company.model("scout").model("ant").in_seconds(90 * DAY);
    mint(&company, "ant", "replacement", 200 * DAY);
    past.stop();

    let option = receiver.option("slack");
    let server = serve(&database, &[&option]);
    company.url = server.url.clone();
    let mut sender = Sender { company, server, database };
    let both = format!("2 tokens expire soon, the first on {}: those of `Morgan` and `Scout`.", moment(at));
    let mut told = vec![notice(&both, "")];
    receiver.gets(&sender.company, &told);
    sender.has_told_of_tokens();
    sender.crash_and_start(&[&option]);
    sender.company.by_owner().delete(&format!("{TOKENS}/$replacement")).is(200);
    sender.has_told("slack");
    told.push(expiring("Ant", at));
    receiver.gets(&sender.company, &told);
}

impl Sender {
    fn has_told_of_tokens(&self) {
        let cursor = "SELECT seq FROM cursors WHERE name = 'notice slack tokens' AND seq > 0";
        eventually("the cursor has moved", || !self.database.sql(cursor).is_empty());
    }
}

#[test]
fn a_token_is_told_when_its_time_comes_though_the_company_is_idle_and_out_of_memory() {
    let (mut world, receiver) = (World::without_step_up(), Receiver::new());
    world.config.unload_after = Duration::from_secs(1);
    world.restart();
    let [_, week, month] =
        [("Hour", 3_600), ("Week", 7 * DAY), ("Month", 30 * DAY)].map(|(name, seconds)| {
            let holder = name.to_lowercase();
            world
                .by_owner()
                .post("/agents", json!({"name": name, "adapter_type": "http"}))
                .is(201)
                .named(&holder);
            mint(&world, &holder, &format!("{holder}-token"), seconds)
        });
    let receivers = vec![format!("slack={}", receiver.url).parse().unwrap()];
    let notices = Notices::new(receivers, Some("https://ledger.example/gov")).unwrap();
    world.pass_seconds(3_000);
    let _followers =
        block_on(Followers::start(world.ledger(), Vec::new(), notices, Vec::new(), Duration::MAX)).unwrap();
    let is_unloaded = || world.metric("loaded_companies") == Some(0);
    eventually("the company leaves memory", is_unloaded);
    world.pass_seconds(4 * DAY);
    receiver.gets(&world, &[expiring("Week", week)]);
    eventually("the company leaves memory again", is_unloaded);
    world.pass_seconds(12 * DAY);
    receiver.gets(&world, &[expiring("Week", week), expiring("Month", month)]);
}
