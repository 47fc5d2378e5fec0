//! A `PreToolUse` command hook for Claude Code.
//!
//! That runtime blocks a call only on exit code 2. It lets the call through on any other failure, and when the
//! hook runs out of time. So every error here must become a 2, and the hook keeps its own, earlier deadline.

mod input;

use std::{io::Read, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use govledger_client::Client;
use govledger_model::limits;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::authorization::{DEFAULT_WAIT_SECONDS, authorize, explain};

/// The exit code that blocks a call. Standard error then goes to the model.
pub const BLOCK: u8 = 2;
/// What the hook's deadline allows beyond the wait for an approval.
const MARGIN_SECONDS: u64 = 10;

/// Decides the call that standard input describes. `Ok` allows it, and must print nothing: an explicit allow
/// would skip the user's own permission prompt.
pub async fn run(client: Client, wait_seconds: u64) -> Result<()> {
    let deadline = Duration::from_secs(wait_seconds.saturating_add(MARGIN_SECONDS));
    // As a task, so that even a panic comes back as an error.
    let decision = tokio::time::timeout(deadline, tokio::spawn(decide(client, wait_seconds))).await;
    decision
        .map_err(|_| anyhow!("no decision within {} seconds, so the call is blocked", deadline.as_secs()))??
}

async fn decide(client: Client, wait_seconds: u64) -> Result<()> {
    let call = input::tool_call(&read_input().await?).context("the call is blocked")?;
    let action = authorize(&client, &call, wait_seconds, &CancellationToken::new()).await;
    action.map(drop).map_err(|error| anyhow!(explain(&error)))
}

/// Reads on a thread of its own: the runtime would not shut down while one of its threads waits for input.
async fn read_input() -> Result<Vec<u8>> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(|| {
        let mut bytes = Vec::new();
        let read = std::io::stdin().take(limits::BODY_BYTES as u64 + 1).read_to_end(&mut bytes);
        sender.send(read.map(|_| bytes))
    });
    let bytes = receiver.await?.context("cannot read the hook's input")?;
    ensure!(
        bytes.len() <= limits::BODY_BYTES,
        "the call is over 1 MiB, too large to record, so it is blocked"
    );
    Ok(bytes)
}

/// What `.claude/settings.local.json` needs so that this program guards every tool, as the agent of `token`.
pub fn settings(url: &str, token: &str) -> Result<Value> {
    let program = std::env::current_exe().context("cannot find this program's own path")?;
    let program = program.to_string_lossy().replace('\'', r"'\''");
    let hook = json!({
        "type": "command",
        // The `|| exit` blocks the call even if the program is gone or killed.
        "command": format!("'{program}' hook || exit {BLOCK}"),
        "timeout": DEFAULT_WAIT_SECONDS + 2 * MARGIN_SECONDS,
    });
    Ok(json!({
        "env": { "GOVLEDGER_URL": url, "GOVLEDGER_TOKEN": token },
        "hooks": { "PreToolUse": [{ "matcher": "*", "hooks": [hook] }] },
    }))
}
