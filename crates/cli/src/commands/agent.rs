//! `agent`: principals, and the oversight of models.

mod create;
mod equipment;
mod switch;

use std::collections::BTreeSet;

use anyhow::Result;
use govledger_model::{
    Agent, AgentFilter, Deprovision, FlagId, Kind, Label, Lift, Statement, Status, UpdateAgent,
};
use serde_json::Value;

use crate::{
    arguments::{self, Because, checked, one_of, unless_empty},
    output::counted,
    output::listed,
    session::{Limit, Session},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List people, models and services
    List(List),
    /// Show one, and why it is suspended if it is
    Show { agent: String },
    /// Create a model, person or service; with --tools, ready to work
    Create(Box<create::Create>),
    /// Change a name, role, status, adapter or skills
    Update(Update),
    /// Suspend a model until an owner lifts the flag
    Flag {
        agent: String,
        #[command(flatten)]
        because: Because,
    },
    /// Lift the flag on a model
    Lift {
        agent: String,
        /// Lift only this flag, never a newer one
        #[arg(long, value_name = "ID")]
        flag_id: Option<FlagId>,
        #[command(flatten)]
        because: Because,
    },
    /// Say whose subscription models run on
    Switch(switch::Switch),
    /// Record that a person has left, and hand their agents over
    Deprovision {
        person: String,
        /// Who is offered their agents [default: the longest-serving admin, else owner]
        #[arg(long, value_name = "PERSON")]
        successor: Option<String>,
        /// Revoke even the tokens that they minted for others as an owner
        #[arg(long)]
        revoke_minted: bool,
        /// As an owner: keep even the tokens that they minted for others as an admin or service
        #[arg(long, conflicts_with = "revoke_minted")]
        keep_minted: bool,
        #[command(flatten)]
        because: Because,
    },
    /// Delete a principal, and leave a tombstone
    Delete { agent: String },
}

#[derive(clap::Args)]
pub(crate) struct List {
    #[arg(long, value_parser = one_of!(Kind))]
    kind: Option<Kind>,
    #[arg(long, value_parser = one_of!(Status))]
    status: Option<Status>,
    /// Only those that this person answers for
    #[arg(long, value_name = "PERSON")]
    owner: Option<String>,
    /// Only suspended models
    #[arg(long)]
    suspended: bool,
    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Args)]
pub(crate) struct Update {
    agent: String,
    /// Its new name
    #[arg(long, value_parser = checked::<Label>)]
    name: Option<Label>,
    /// Free text; `owner` and `admin` empower a person
    #[arg(long, value_parser = checked::<Label>)]
    role: Option<Label>,
    /// `active` or `disabled`
    #[arg(long)]
    status: Option<Status>,
    /// What runs a model
    #[arg(long, value_name = "TYPE", value_parser = checked::<Label>)]
    adapter_type: Option<Label>,
    /// JSON, or @FILE
    #[arg(long, value_name = "JSON", value_parser = arguments::json)]
    adapter_config: Option<Value>,
    /// What it can do, with commas between; they replace the old ones
    #[arg(long, value_delimiter = ',', value_parser = checked::<Label>)]
    skills: Vec<Label>,
}

impl Command {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        match self {
            Self::List(command) => command.run(session).await,
            Self::Show { agent } => show(session, &agent).await,
            Self::Create(command) => command.run(session).await,
            Self::Update(command) => command.run(session).await,
            Self::Flag { agent, because } => {
                let call = client.flag(session.principal(&agent).await?, &because.body());
                session.change(call, |_| format!("{agent} is suspended until an owner lifts the flag.")).await
            }
            Self::Lift { agent, flag_id, because } => {
                let id = session.principal(&agent).await?;
                let mut body = Lift { reason: because.reason, flag_id, signature: None };
                if let Some(signer) = session.signer().await? {
                    // Without an open flag there is nothing to sign, and the server says so.
                    body.flag_id = flag_id.or(client.suspension(id).await?.value.flag.map(|flag| flag.id));
                    if let Some(flag_id) = body.flag_id {
                        body.signature = Some(signer.sign(Statement::lift(id, flag_id)).await?);
                    }
                }
                let call = client.lift(id, &body);
                let sentence = |now: &govledger_model::Suspension| match now.reason_code {
                    Some(code) => format!("The flag is lifted, but {agent} is still suspended: {code}."),
                    None => format!("The flag is lifted, and {agent} can work again."),
                };
                session.change(call, sentence).await
            }
            Self::Switch(command) => command.run(session).await,
            Self::Deprovision { person, successor, revoke_minted, keep_minted, because } => {
                let successor_id = session.principal_if(&successor).await?;
                let body = Deprovision {
                    reason: because.reason,
                    successor_id,
                    revoke_minted: (revoke_minted || keep_minted).then_some(revoke_minted),
                };
                let call = client.deprovision(session.principal(&person).await?, &body);
                session.change(call, |left| format!("{person} is deprovisioned. {}", aftermath(left))).await
            }
            Self::Delete { agent } => {
                let call = client.delete_agent(session.principal(&agent).await?);
                session.change(call, |left| format!("Deleted {agent}. {}", aftermath(left))).await
            }
        }
    }
}

impl List {
    async fn run(self, session: &Session<'_>) -> Result<()> {
        let (owner_id, suspended) =
            (session.principal_if(&self.owner).await?, self.suspended.then_some(true));
        let filter =
            AgentFilter { kind: self.kind, status: self.status, owner_id, suspended, ..Default::default() };
        let columns =
            ["id", "name", "kind", "role", "status", "suspended", "owner_id", "billing_mode", "warnings"];
        session.list(session.client.agents().filter(&filter), self.limit, &columns).await
    }
}

impl Update {
    async fn run(self, session: &Session<'_>) -> Result<()> {
        let Self { agent, name, role, status, adapter_type, adapter_config, skills } = self;
        let (adapter_type, skills) = (adapter_type.map(Some), unless_empty(skills));
        let body = UpdateAgent { name, role, status, adapter_type, adapter_config, skills };
        let call = session.client.update_agent(session.principal(&agent).await?, &body);
        session.change(call, |updated| format!("{agent} is now at version {}.", updated.version)).await
    }
}

async fn show(session: &Session<'_>, agent: &str) -> Result<()> {
    let mut agent = session.client.agent(session.principal(agent).await?).await?;
    if agent.suspended {
        agent.json["suspension"] = session.client.suspension(agent.id).await?.json;
    }
    session.print(&agent.json).await
}

/// What someone's leaving has brought with it.
fn aftermath(left: &Agent) -> String {
    let revoked = BTreeSet::from_iter(left.revoked_token_ids.iter().flatten());
    let live = BTreeSet::from_iter(left.minted_token_ids.iter().flatten().filter(|id| !revoked.contains(id)));
    let mut sentences =
        format!("That opened {}.", counted(left.transfer_ids.iter().flatten().count(), "transfer"));
    for (tokens, state) in [(&revoked, "now revoked"), (&live, "still live and to be replaced")] {
        if !tokens.is_empty() {
            sentences += &format!(" Tokens that they minted, {state}: {}.", listed(tokens));
        }
    }
    sentences
}
