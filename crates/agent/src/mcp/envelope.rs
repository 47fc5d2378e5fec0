//! The one shape of every tool's result.

use govledger_client::Error;
use govledger_model::{Problem, ReceiptVerification, RunVerification, TaskVerification};
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

const SCHEMA: &str = "hsm.company_os.result.v1";
const VERIFICATIONS: [&str; 3] =
    [ReceiptVerification::SCHEMA, TaskVerification::SCHEMA, RunVerification::SCHEMA];

/// Why a tool did not do its work.
pub(super) struct Failure(pub(super) Box<Problem>);

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(problem.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused { problem, .. } => Self(problem),
            other => Problem::new(503, "unavailable", format!("The ledger cannot be asked: {other}.")).into(),
        }
    }
}

pub(super) fn wrap(tool: &str, outcome: Result<Value, Failure>) -> CallToolResult {
    match outcome {
        Ok(data) => CallToolResult::structured(
            json!({ "schema": SCHEMA, "tool": tool, "ok": true, "verification": verification(&data), "data": data }),
        ),
        Err(Failure(error)) => CallToolResult::structured_error(
            json!({ "schema": SCHEMA, "tool": tool, "ok": false, "verification": "not_available", "error": error }),
        ),
    }
}

/// A call that succeeded is not thereby verified: only a verification's own verdict counts.
fn verification(data: &Value) -> &'static str {
    match (data["schema"].as_str(), data["verified"].as_bool()) {
        (Some(schema), Some(true)) if VERIFICATIONS.contains(&schema) => "verified",
        (Some(schema), Some(false)) if VERIFICATIONS.contains(&schema) => "failed",
        _ => "not_available",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_verification_gives_a_verdict() {
        let report = |verified| json!({ "schema": TaskVerification::SCHEMA, "verified": verified });
        assert_eq!(verification(&report(true)), "verified");
        assert_eq!(verification(&report(false)), "failed");
        assert_eq!(verification(&json!({ "verified": true })), "not_available");
        assert_eq!(verification(&json!({ "context": report(true) })), "not_available");
    }
}
