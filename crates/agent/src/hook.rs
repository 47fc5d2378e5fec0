//! The hook that a coding agent's runtime runs before and after each tool call.
//!
//! A runtime blocks a call only on exit code 2 with text on standard error. It may let the call through on any other
//! failure, and when the hook runs out of time. So every error here must become a 2, and the hook keeps its own,
//! earlier deadline.

mod codex;
pub mod doctor;
mod input;
mod runtime;
mod searches;
pub mod settings;
mod tools;
pub mod tracking;
pub mod trust;
mod unsettled;

use std::{io::Read, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use govledger_client::Client;
use govledger_model::{Outcome, RecordRunEvent, Settle, limits};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::{input::Input, runtime::Moment, unsettled::Unsettled};
pub use self::{runtime::Runtime, searches::Detector};
use crate::authorization::{authorize, explain};

/// The exit code that blocks a call. Standard error then goes to the model.
pub const BLOCK: u8 = 2;
/// What the hook's deadline allows beyond the wait for an approval.
const MARGIN_SECONDS: u64 = 10;
/// After a call the input holds the tool's result too, which is not recorded.
const INPUT_BYTES: usize = 64 << 20;

/// One run of the hook.
pub struct Hook {
    pub client: Client,
    pub runtime: Runtime,
    /// How long a call waits for an approval.
    pub wait_seconds: u64,
    /// Where it notes the allowed calls, to settle them later.
    pub folder: Option<PathBuf>,
    /// A search may read a runtime's settings only if this finds nothing in them.
    pub has_secret: Detector,
}

impl Hook {
    /// Acts on the event that standard input describes, and gives the JSON to print, if any. `Ok` lets a call go on,
    /// and never says "allow": that would skip the user's own permission prompt.
    pub async fn run(self) -> Result<Option<Value>> {
        let deadline = Duration::from_secs(self.wait_seconds.saturating_add(MARGIN_SECONDS));
        // As a task, so that even a panic comes back as an error, and reading cannot hold up the deadline.
        let decision = tokio::time::timeout(deadline, tokio::spawn(self.act())).await;
        decision.map_err(|_| {
            anyhow!("no decision within {} seconds, so the call is blocked", deadline.as_secs())
        })??
    }

    async fn act(self) -> Result<Option<Value>> {
        let runtime = self.runtime;
        let input = tokio::task::spawn_blocking(move || Input::parse(&read_input()?, runtime)).await?;
        let input = input.context("the call is blocked")?;
        match input.moment(runtime).context("the call is blocked")? {
            Moment::Before => self.decide(input).await.map(|()| None),
            Moment::After(outcome) => {
                // The tool has run, so a failure must not hide its result.
                let settled = self.settle(&input, outcome).await;
                let warning =
                    settled.unwrap_or_else(|error| Some(format!("cannot settle this call: {error:#}")));
                Ok(warning.map(|warning| json!({ "systemMessage": format!("govledger: {warning}") })))
            }
        }
    }

    async fn decide(&self, input: Input) -> Result<()> {
        let runtime = self.runtime;
        let (call, input) =
            tokio::task::spawn_blocking(move || (tools::call(&input, runtime), input)).await?;
        let ((call, searches), session) =
            call.and_then(|call| Ok((call, input.session()?))).context("the call is blocked")?;
        let call = searches::follow(&self.client, call, searches, self.has_secret).await?.in_session(session);
        ensure!(
            serde_json::to_vec(&call)?.len() <= limits::BODY_BYTES,
            "the call is over 1 MiB, too large to record, so it is blocked"
        );
        if input.is_probe {
            let answer = self.client.call_tool_in_session(&call).dry_run().await;
            bail!(doctor::answer_to_probe(answer.err().as_ref()));
        }
        let action = authorize(&self.client, &call, self.wait_seconds, &CancellationToken::new()).await;
        let action = action.map_err(|error| anyhow!(explain(&error)))?;
        // The call is on the ledger. Without this note it only stays unsettled, which `hook doctor` reports.
        let _ = self.folder.as_deref().map(|folder| Unsettled::in_folder(folder).add(&input, action));
        Ok(())
    }

    /// Settles the call that ran, and gives a warning for the user if it is not the one that was allowed.
    async fn settle(&self, input: &Input, outcome: Outcome) -> Result<Option<String>> {
        let unsettled = Unsettled::in_folder(self.folder.as_deref().context("there is no home folder")?);
        let noted = unsettled.take(input).context("no note says that it was authorized")?;
        let action = self.client.settle(noted.action, &Settle { outcome, amount: None }).await?;
        // The runtime's own tools gain members on their way, such as the user's answers.
        if noted.has_same_input || tools::touches_nothing(&input.tool_name) {
            return Ok(None);
        }
        let payload = json!({ "action_id": action.id, "arguments": input.tool_input });
        let event = RecordRunEvent { r#type: "input_changed".parse()?, payload: Some(payload) };
        let warning = format!(
            "`{}` ran with other input than was authorized, as when another hook changes it",
            input.tool_name
        );
        self.client.record_run_event(action.run_id, &event).await.with_context(|| warning.clone())?;
        Ok(Some(format!("{warning}. That is on the ledger.")))
    }
}

fn read_input() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the hook's input")?;
    ensure!(bytes.len() <= INPUT_BYTES, "the hook's input is over 64 MiB");
    Ok(bytes)
}
