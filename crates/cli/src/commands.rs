//! Every command, and the module that runs it.

mod activity;
mod agent;
mod approval;
mod audit;
mod backup;
mod call;
mod company;
mod console;
mod delegation;
mod drift;
mod export;
mod feed;
mod grant;
mod group;
pub(crate) mod hook;
mod init;
mod key;
mod log;
mod login;
mod maintenance;
mod mcp;
mod owner;
mod policy;
mod receipt;
mod replay;
mod report;
mod rotate;
mod runs;
mod serve;
mod space;
mod stop;
mod task;
mod token;
mod totp;
mod transfer;
mod verify;
mod witness;

use anyhow::Result;
use clap::Subcommand;

use crate::{demo, help, options::Options, session::Session, terminal};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Tell a short story on a real server, with no set-up
    Demo(demo::Demo),
    /// Run the server
    Serve(serve::Serve),
    /// Create a company, log in as its owner and enrol an authenticator
    Init(init::Init),
    /// Save a token, and pin its company's key
    Login(login::Login),
    /// Show who you are, and in which company
    Whoami,
    /// Print a link that signs you in to the web pages, once
    Console,
    /// People, models and services: create, flag, lift, switch billing
    #[command(subcommand)]
    Agent(agent::Command),
    /// The emergency stop: flag every model at once, and each new one, until it is lifted
    Stop(stop::Stop),
    /// Ask, as an agent, whether a tool may be called
    Call(call::Call),
    /// List approvals
    Approvals(approval::List),
    /// Show and decide approvals
    #[command(subcommand)]
    Approval(approval::Command),
    /// What a principal may do: scopes, resources and budgets
    #[command(subcommand)]
    Delegation(delegation::Command),
    /// Which tool calls are allowed, paused or denied
    #[command(subcommand)]
    Policy(policy::Command),
    /// Create, change and dispatch tasks
    #[command(subcommand)]
    Task(task::Command),
    /// The runs of agents
    #[command(subcommand)]
    Run(runs::RunCommand),
    /// Authorized tool calls, and their settlement
    #[command(subcommand)]
    Action(runs::ActionCommand),
    /// Hand an agent to another person to answer for
    #[command(subcommand)]
    Transfer(transfer::Command),
    /// The company's owners
    #[command(subcommand)]
    Owner(owner::Command),
    /// Who may read, write and trigger where
    #[command(subcommand)]
    Grant(grant::Command),
    /// Spaces, and the agents that operate them
    #[command(subcommand)]
    Space(space::SpaceCommand),
    /// Channels, and the agents that operate them
    #[command(subcommand)]
    Channel(space::ChannelCommand),
    /// Groups of people
    #[command(subcommand)]
    Group(group::Command),
    /// List each personal agent, and who can trigger it
    I1,
    /// Mint, renew and revoke tokens, or recover an owner
    #[command(subcommand)]
    Token(token::Command),
    /// People's own SSH keys and passkeys, which sign their decisions
    #[command(subcommand)]
    Key(key::Command),
    /// Authenticators, for step-up
    #[command(subcommand)]
    Totp(totp::Command),
    /// The company's settings
    #[command(subcommand)]
    Settings(company::SettingsCommand),
    /// List the server's companies, with the root token
    Companies(company::Companies),
    /// Print what changes, as it happens
    Feed(feed::Feed),
    /// List what agents did and were refused, or follow it, also for a SIEM
    Activity(Box<activity::Activity>),
    /// List, show and verify receipts
    #[command(subcommand)]
    Receipt(receipt::Command),
    /// Replay a task or a run against its view
    #[command(subcommand)]
    Verify(verify::Command),
    /// Erase text for good, and keep every proof valid
    Erase(log::Erase),
    /// The log's checkpoint, key and erasures, and the ways back from a loss
    #[command(subcommand)]
    Log(log::Command),
    /// Download the log into a folder, or bring such a folder up to date
    Export(export::Export),
    /// Check an export offline: chain, signature, texts and laws
    Audit(audit::Audit),
    /// Audit an export, and write a page about it for people to read
    Report(report::Report),
    /// Show the company at any moment of an export, or what changed between two
    Replay(replay::Replay),
    /// Find where a database differs from a replay of its log
    Drift(drift::Drift),
    /// Copy the whole database into a folder and check the copy, also beside a running server
    Backup(backup::Backup),
    /// Bring a backup back, keep the old database, and say what each company needs next
    Restore(backup::Restore),
    /// Write the views afresh from the log
    Rebuild(maintenance::Rebuild),
    /// Audit an export, and load it into a database that lacks its company
    Import(maintenance::Import),
    /// Bring the database's schema up to date
    Migrate(maintenance::Migrate),
    /// Replace the master key, with the servers stopped
    Rotate(rotate::Rotate),
    /// Govern Claude Code, Codex or Gemini CLI: the hook, and its settings
    Hook(hook::Hook),
    /// Serve the ledger as MCP tools, or guard another MCP server
    Mcp(mcp::Mcp),
    /// Cosign a log's checkpoints, so that its operator cannot rewrite it
    Witness(witness::Witness),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let session = async || Session::open(options).await;
        match self {
            Self::Demo(command) => command.run(options).await,
            Self::Serve(command) => command.run(options).await,
            Self::Init(command) => command.run(options).await,
            Self::Login(command) => command.run(options).await,
            Self::Whoami => login::whoami(&session().await?).await,
            Self::Console => console::run(&session().await?).await,
            Self::Agent(command) => command.run(&session().await?).await,
            Self::Stop(command) => command.run(options).await,
            Self::Call(command) => command.run(&session().await?).await,
            Self::Approvals(command) => command.run(&session().await?).await,
            Self::Approval(command) => command.run(&session().await?).await,
            Self::Delegation(command) => command.run(&session().await?).await,
            Self::Policy(command) => command.run(options).await,
            Self::Task(command) => command.run(&session().await?).await,
            Self::Run(command) => command.run(&session().await?).await,
            Self::Action(command) => command.run(&session().await?).await,
            Self::Transfer(command) => command.run(&session().await?).await,
            Self::Owner(command) => command.run(&session().await?).await,
            Self::Grant(command) => command.run(&session().await?).await,
            Self::Space(command) => command.run(&session().await?).await,
            Self::Channel(command) => command.run(&session().await?).await,
            Self::Group(command) => command.run(&session().await?).await,
            Self::I1 => grant::i1(&session().await?).await,
            Self::Token(command) => command.run(options).await,
            Self::Key(command) => command.run(&session().await?).await,
            Self::Totp(command) => command.run(&session().await?).await,
            Self::Settings(command) => command.run(&session().await?).await,
            Self::Companies(command) => command.run(options).await,
            Self::Feed(command) => command.run(&session().await?).await,
            Self::Activity(command) => command.run(options).await,
            Self::Receipt(command) => command.run(options).await,
            Self::Verify(command) => command.run(options).await,
            Self::Erase(command) => command.run(&session().await?).await,
            Self::Log(command) => command.run(options).await,
            Self::Export(command) => command.run(&session().await?).await,
            Self::Audit(command) => command.run(options),
            Self::Report(command) => command.run(options),
            Self::Replay(command) => command.run(options),
            Self::Drift(command) => command.run(options).await,
            Self::Backup(command) => command.run(options).await,
            Self::Restore(command) => command.run(options).await,
            Self::Rebuild(command) => command.run(options).await,
            Self::Import(command) => command.run(options).await,
            Self::Migrate(command) => command.run(options).await,
            Self::Rotate(command) => command.run(options).await,
            Self::Hook(command) => command.run(options).await,
            Self::Mcp(command) => command.run(options).await,
            Self::Witness(command) => command.run(options).await,
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut help::command(), "govledger", &mut script);
    terminal::write(&script)
}
