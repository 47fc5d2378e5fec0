//! `govledger mcp --wrap`.

mod backlog;
mod bench;
mod calls;
mod everything;
mod filesystem;
mod guide;
mod http;
mod lifetime;
mod messages;
mod options;
mod paths;
mod relay;
mod remote;
mod shop;

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use super::Official;
use crate::harness::{Binary, Company, Served, World, eventually};

#[derive(Clone, Copy, PartialEq)]
enum Front {
    Stdio,
    Http,
}

/// A gateway that listens. It has no token of its own.
struct Listener {
    served: Served,
    _home: Binary,
}

impl Listener {
    fn start(company: &Company, arguments: &[&str]) -> Self {
        let id = company.by_owner().get("/me").string("company_id");
        let home = Binary::new().env("GOVLEDGER_URL", &company.url).env("GOVLEDGER_COMPANY_ID", &id);
        let mut command = home.command(&["mcp", "--wrap", "--listen=127.0.0.1:0"]);
        command.args(arguments);
        Self { served: Served::spawn(command), _home: home }
    }

    fn url(&self) -> String {
        format!("{}/mcp", self.served.url)
    }
}

/// SIGKILL would leave the gateway no time to end its servers.
impl Drop for Listener {
    fn drop(&mut self) {
        let code = self.served.terminate();
        assert!(code == Some(0) || std::thread::panicking(), "{}", self.served.output());
    }
}

/// The official client as the agent `scout`, behind a gateway.
struct Gateway {
    client: Official,
    _listener: Option<Listener>,
}

impl Gateway {
    /// `variables` are the client's.
    fn start(
        company: &Company,
        front: Front,
        negotiation: &str,
        variables: &[(&str, &str)],
        arguments: &[&str],
    ) -> Self {
        let listener = (front == Front::Http).then(|| Listener::start(company, arguments));
        let url = listener.as_ref().map(Listener::url);
        let (user, server) = match &url {
            Some(url) => (Binary::new().env("MCP_BEARER", &company.token("scout")), vec![url.as_str()]),
            None => (Binary::by(company, "scout"), [&[Binary::PATH, "mcp", "--wrap"], arguments].concat()),
        };
        let user = variables.iter().fold(user, |user, (name, value)| user.env(name, value));
        Self { client: Official::of(user, negotiation, &server), _listener: listener }
    }
}

impl Deref for Gateway {
    type Target = Official;

    fn deref(&self) -> &Official {
        &self.client
    }
}

impl DerefMut for Gateway {
    fn deref_mut(&mut self) -> &mut Official {
        &mut self.client
    }
}

/// A company whose agent `scout` has every tool delegated, under these rules.
fn world(rules: Value) -> World {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]).policy(rules);
    world
}

/// Tools that begin with `read_` are allowed, and `write` waits for a person.
fn usual_world() -> World {
    world(json!([{"action": "tool:read_*", "class": "read"}, {"action": "tool:write", "class": "write"}]))
}

#[track_caller]
fn is_blocked(result: Value, why: &str) {
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    assert!(
        result["isError"] == true && text.starts_with("govledger") && text.contains(why),
        "{why}: {result}"
    );
}

/// Waits until all actions are settled, and returns them.
#[track_caller]
fn has_actions(company: &Company, actions: Value) -> Vec<Value> {
    let listed = || company.by_owner().get("/actions");
    eventually("every action is settled", || {
        listed().items().iter().all(|action| action["status"] != "authorized")
    });
    listed().lists(actions).items()
}

/// Waits for the one event of the action's run, which says why it has no result.
#[track_caller]
fn has_no_result(company: &Company, action: &Value, may_have_run: bool, why: &str) {
    let events = || company.by_owner().get(&format!("/runs/{}/events", action["run_id"].as_str().unwrap()));
    eventually("the cause is recorded", || !events().items().is_empty());
    let payload = json!({"action_id": action["id"], "may_have_run": may_have_run});
    let events = events().lists(json!([{"type": "mcp.no_result", "payload": payload}])).items();
    assert!(events[0]["payload"]["why"].to_string().contains(why), "{events:?}");
}
