//! `mcp`: an MCP server for the ledger, or a gateway in front of another server.

use std::ffi::OsString;

use anyhow::Result;
use govledger_agent::{
    DEFAULT_WAIT_SECONDS,
    gateway::{self, ToolArgument},
    mcp::{self, Mode},
};
use govledger_model::Label;
use uuid::Uuid;

use crate::{daemon, options::Options};

#[derive(clap::Args)]
pub(crate) struct Mcp {
    /// What a tool that changes something needs
    #[arg(long, value_enum, default_value_t, env = "GOVLEDGER_MCP_MODE")]
    mode: Mode,
    /// Start COMMAND, an MCP server, and let only authorized calls reach it
    #[arg(long, requires = "command")]
    wrap: bool,
    /// With --wrap: the argument that names a tool's resource, such as write_file=path
    #[arg(long, requires = "wrap", value_name = "TOOL=ARGUMENT")]
    resource: Vec<ToolArgument>,
    /// With --wrap: the argument that holds a tool's amount, in minor units
    #[arg(long, requires = "wrap", value_name = "TOOL=ARGUMENT")]
    amount: Vec<ToolArgument>,
    /// With --wrap: the name of the run that the calls belong to [default: a new one]
    #[arg(long, requires = "wrap", value_name = "NAME")]
    session: Option<Label>,
    /// With --wrap: how long a call waits for an approval
    #[arg(long, requires = "wrap", value_name = "SECONDS", default_value_t = DEFAULT_WAIT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=3_600))]
    wait: u64,
    /// The server to wrap, and its arguments
    #[arg(last = true, requires = "wrap")]
    command: Vec<OsString>,
}

impl Mcp {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let client = options.agent_client()?;
        daemon::start_logging("warn")?;
        if !self.wrap {
            return mcp::serve(client, self.mode).await;
        }
        let session = self.session.map_or_else(|| format!("mcp-{}", Uuid::now_v7()).parse(), Ok)?;
        let questions = gateway::Options {
            session,
            wait_seconds: self.wait,
            resources: self.resource,
            amounts: self.amount,
        };
        gateway::run(client, questions, &self.command).await
    }
}
