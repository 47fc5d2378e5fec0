//! The console, in headless Chromium against the real server.
//!
//! No test clicks: [`browser::Browser`] reaches each control with Tab, finds it by its label, and checks
//! every page that it is shown. `guards` needs no browser.

mod access;
mod agents;
mod approvals;
mod approvers;
mod browser;
mod bulk;
mod device;
mod driver;
mod effects;
mod forms;
mod guards;
mod handovers;
mod live;
mod new_agents;
mod offers;
mod pages;
mod passkeys;
mod people;
mod policy;
mod policy_review;
mod receipts;
mod sign_in;
mod standalone;
mod text;
mod tls;

use serde_json::{Value, json};

use crate::harness::Company;

/// Scout, whose emails and refunds wait for a person.
fn with_scout(company: &Company) {
    company.model("scout").delegate("scout", &["tool:*"]).policy(json!([
        {"action": "tool:send_email", "class": "write"},
        {"action": "tool:refund", "class": "payment", "mode": "approval"},
    ]));
}

fn email(subject: &str) -> Value {
    json!({"tool": "send_email", "resource": "dana@example.com", "arguments": {"subject": subject}})
}

fn refund(amount: u64) -> Value {
    json!({"tool": "refund", "resource": "order/1042", "amount": amount, "arguments": {"to": "card"}})
}
