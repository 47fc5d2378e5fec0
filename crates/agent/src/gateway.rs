//! A gateway in front of any MCP server on standard input and output.
//!
//! It relays JSON-RPC lines rather than speaking MCP itself, so client and server agree on a version and on
//! capabilities as they would without it. Only what [`message`] knows to be harmless passes unasked.

mod message;
mod pipes;
mod question;
mod relay;

use std::{ffi::OsString, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail};
use govledger_client::Client;
use govledger_model::Label;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::{Instant, sleep_until, timeout},
};

pub use self::question::ToolArgument;
use self::relay::Relay;

/// How long the server has to finish once the client has gone, and the ledger to take the last settlements.
const GRACE: Duration = Duration::from_secs(5);

/// How calls are put to the ledger.
#[derive(Debug, Clone)]
pub struct Options {
    /// The name of the run that the calls belong to.
    pub session: Label,
    /// How long a call waits for an approval.
    pub wait_seconds: u64,
    /// Per tool, the argument that names its resource.
    pub resources: Vec<ToolArgument>,
    /// Per tool, the argument that holds its amount.
    pub amounts: Vec<ToolArgument>,
}

/// Starts `command`, and relays until the client hangs up. It is an error if the server ends first.
pub async fn run(client: Client, options: Options, command: &[OsString]) -> Result<()> {
    question::require_one_per_tool(&options.resources, "resource")?;
    question::require_one_per_tool(&options.amounts, "amount")?;
    let mut server = start(command)?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let mut from_server = BufReader::new(output).split(b'\n');
    let mut from_client = pipes::read_standard_input();
    let mut relay = Relay::new(client, options, pipes::write_to(input));

    let mut hung_up: Option<(Instant, Result<()>)> = None;
    loop {
        let deadline = hung_up.as_ref().map(|(at, _)| *at + GRACE);
        let reply = tokio::select! {
            // The client comes first, so that a cancellation overtakes the authorization that it races.
            biased;
            line = from_client.recv(), if hung_up.is_none() => match line.transpose() {
                Ok(Some(line)) => relay.client_said(&line).map(|reply| reply.to_string().into_bytes()),
                end => {
                    relay.hang_up();
                    hung_up = Some((Instant::now(), end.map(drop)));
                    None
                }
            },
            Some(decided) = relay.next_decision() => relay.decided(decided?).map(|reply| reply.to_string().into_bytes()),
            line = from_server.next_segment() => match line? {
                Some(line) => {
                    relay.server_said(&line);
                    Some(line)
                }
                None => break,
            },
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => break,
        };
        if let Some(reply) = reply {
            pipes::write_line(&mut tokio::io::stdout(), reply).await.context("cannot write to the client")?;
        }
    }
    if timeout(GRACE, relay.finish()).await.is_err() {
        tracing::warn!("the ledger has not taken every settlement");
    }
    let status = timeout(GRACE, server.wait()).await;
    match (hung_up, status) {
        (Some((_, end)), _) => end,
        (None, Ok(status)) => bail!("the wrapped server ended ({})", status?),
        (None, Err(_)) => bail!("the wrapped server closed its output"),
    }
}

fn start(command: &[OsString]) -> Result<Child> {
    let (program, arguments) = command.split_first().context("name the server's command after `--`")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    // With the agent's token, the server could ask and settle in the agent's name.
    command.env_remove("GOVLEDGER_TOKEN");
    command.spawn().with_context(|| format!("cannot start `{}`", program.display()))
}
