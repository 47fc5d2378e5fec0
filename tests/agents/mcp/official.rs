//! The official Python client, connected to `govledger mcp`.

use serde_json::{Value, json};

use crate::harness::{Binary, Company, Dialogue};

pub(super) struct Official(Dialogue);

impl Official {
    /// It negotiates the newest version that both sides have.
    pub(super) fn connect(company: &Company, name: &str, options: &[&str]) -> Self {
        Self::negotiating("auto", company, name, options)
    }

    pub(super) fn negotiating(how: &str, company: &Company, name: &str, options: &[&str]) -> Self {
        Self::of(Binary::by(company, name), how, &[&[Binary::PATH, "mcp"], options].concat())
    }

    /// `server` is a command or a URL.
    pub(super) fn of(binary: Binary, negotiation: &str, server: &[&str]) -> Self {
        let mut command = binary.python("tests/agents/mcp/client.py");
        command.arg(negotiation).args(server);
        Self(Dialogue::start(binary, command))
    }

    /// Calls a method of the client.
    pub(super) fn ask(&mut self, method_and_arguments: Value) -> Value {
        self.0.say(&method_and_arguments);
        self.result()
    }

    pub(super) fn tools(&mut self) -> Vec<String> {
        let listed = self.ask(json!(["list_tools"]));
        listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    pub(super) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.start(tool, arguments);
        self.result()
    }

    pub(super) fn start(&mut self, tool: &str, arguments: Value) {
        self.0.say(&json!(["call_tool", tool, arguments]));
    }

    pub(super) fn result(&mut self) -> Value {
        self.0.hear()
    }
}
