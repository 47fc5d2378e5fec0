//! `mcp`: an MCP server for the ledger, or a gateway in front of another server.

use std::{env, ffi::OsString, fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use govledger_agent::{
    DEFAULT_WAIT_SECONDS,
    gateway::{self, Credentials, Listening, Remote, Server, ToolArgument},
    mcp::{self, Mode},
};
use govledger_client::reqwest::Url;
use govledger_model::{CompanyId, Label, company_of_token};
use tokio::net::TcpListener;

use crate::{daemon, exit::usage, options::Options, terminal::say};

const HEADERS_VARIABLE: &str = "GOVLEDGER_MCP_HEADERS";

#[derive(clap::Args)]
pub(crate) struct Mcp {
    /// What a tool that changes something needs
    #[arg(long, value_enum, default_value_t, env = "GOVLEDGER_MCP_MODE")]
    mode: Mode,
    /// Let only authorized calls reach an MCP server: COMMAND, or without one, the server at --url. The ledger is
    /// then GOVLEDGER_URL or the profile's
    #[arg(long)]
    wrap: bool,
    /// With --wrap: an argument that names a tool's resource, such as refund=invoice. Paths need none
    #[arg(long, requires = "wrap", value_name = "TOOL=ARGUMENT")]
    resource: Vec<ToolArgument>,
    /// With --wrap: an argument that is named like a path, and is none
    #[arg(long, requires = "wrap", value_name = "TOOL=ARGUMENT")]
    not_a_path: Vec<ToolArgument>,
    /// With --wrap: the argument that holds a tool's amount, in minor units
    #[arg(long, requires = "wrap", value_name = "TOOL=ARGUMENT")]
    amount: Vec<ToolArgument>,
    /// With --wrap: a folder that the server resolves relative paths against
    #[arg(long, requires = "wrap", value_name = "DIR")]
    folder: Vec<PathBuf>,
    /// With --wrap: the name of the run that the calls belong to [default: a new one]
    #[arg(long, requires = "wrap", value_name = "NAME")]
    session: Option<Label>,
    /// With --wrap: how long a call waits for an approval
    #[arg(long, requires = "wrap", value_name = "SECONDS", default_value_t = DEFAULT_WAIT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=3_600))]
    wait: u64,
    /// With --wrap --url: the server's credentials, as lines of `Name: value` [default: GOVLEDGER_MCP_HEADERS]
    #[arg(long, requires = "wrap", conflicts_with = "command", value_name = "FILE")]
    headers: Option<PathBuf>,
    #[command(flatten)]
    http: Http,
    /// The server to wrap, and its arguments
    #[arg(last = true, requires = "wrap")]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
struct Http {
    /// With --wrap: serve Streamable HTTP at this address, to agents that bring their own tokens
    #[arg(long, requires = "wrap", value_name = "ADDRESS")]
    listen: Option<String>,
    /// With --listen: a web page that may call, such as https://app.example.com
    #[arg(long, requires = "listen", value_name = "ORIGIN", value_parser = origin)]
    allow_origin: Vec<String>,
    /// With --listen: the most sessions, each of which has its own process of COMMAND
    #[arg(long, requires = "listen", value_name = "COUNT", default_value_t = 128)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_sessions: u16,
    /// With --listen: the most sessions of one agent
    #[arg(long, requires = "listen", value_name = "COUNT", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_agent_sessions: u16,
    /// With --listen: how long a session lasts without a request
    #[arg(long, requires = "listen", value_name = "SECONDS", default_value_t = 1_800)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=604_800))]
    idle: u64,
}

impl Mcp {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        if !self.wrap {
            let client = options.agent_client()?;
            daemon::start_logging("warn")?;
            return mcp::serve(client, self.mode).await;
        }
        let (server, options) = self.server(options)?;
        daemon::start_logging("warn")?;
        let (signal, http) = (daemon::termination()?, self.http);
        let wrapped = gateway::Options {
            server,
            session: self.session,
            wait_seconds: self.wait,
            resources: self.resource,
            not_paths: self.not_a_path,
            amounts: self.amount,
            folders: self.folder,
        };
        let Some(address) = &http.listen else {
            return gateway::relay(options.agent_client()?, wrapped, signal).await;
        };
        let listening = Listening {
            company: company(&options)?,
            origins: http.allow_origin,
            sessions: http.max_sessions.into(),
            sessions_per_agent: http.max_agent_sessions.into(),
            idle: Duration::from_secs(http.idle),
        };
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let on_ready = |url: &str| say!("The gateway is listening on {url}");
        gateway::listen(options.server()?, wrapped, listening, listener, on_ready, signal).await
    }

    /// The server to wrap, and the options that name the ledger. With a command, `--url` is the ledger, as it is
    /// everywhere else. Without one it is the MCP server, and no client of the ledger is ever made from it.
    fn server(&self, options: &Options) -> Result<(Server, Options)> {
        if !self.command.is_empty() {
            return Ok((Server::Command(self.command.clone()), options.clone()));
        }
        let ledger = Options { url: env::var("GOVLEDGER_URL").ok(), ..options.clone() };
        let own = Url::parse(ledger.server()?.server()).ok();
        let Some(url) = options.url.as_ref().filter(|url| Url::parse(url.trim_end_matches('/')).ok() != own)
        else {
            return Err(usage(
                "name the MCP server: `--wrap -- COMMAND`, or `--wrap --url URL` with an address other than the ledger's",
            ));
        };
        Ok((Server::Remote(Remote::new(url, self.credentials()?).map_err(usage)?), ledger))
    }

    fn credentials(&self) -> Result<Credentials> {
        let (source, text) = match (&self.headers, env::var(HEADERS_VARIABLE)) {
            // Someone may have typed the header in the file's place, so its name is not repeated.
            (Some(file), _) => {
                ("`--headers`", fs::read_to_string(file).context("cannot read the file of `--headers`")?)
            }
            (None, Ok(text)) => (HEADERS_VARIABLE, text),
            (None, Err(_)) => return Ok(Credentials::default()),
        };
        Credentials::parse(&text).map_err(|error| usage(format_args!("{source}: {error:#}")))
    }
}

/// The company whose agents a listening gateway serves. It needs no token of its own.
fn company(options: &Options) -> Result<CompanyId> {
    let of_token = || company_of_token(options.credential().ok()?.trim());
    let unknown = || usage("name the company whose agents may connect: `--company-id ID`, or log in");
    options.company_id.or_else(of_token).ok_or_else(unknown)
}

fn origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.has_host() && matches!(url.path(), "" | "/"));
    let url = url.ok_or("expected a scheme and a host, such as https://app.example.com")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
