//! `agent create`: a principal, and with `--tools` all that a model needs to begin.

use anyhow::{Context, Result, ensure};
use govledger_model::{Agent, CreateAgent, Kind, Label, Pattern, Rank, SetUpAgent};
use serde_json::Value;

use crate::{
    arguments::{self, checked, one_of, unless_empty},
    commands::policy::tool_pattern,
    output,
    profile::SaveAs,
    session::Session,
    terminal::{note, say},
};

const DEFAULT_ADAPTER: &str = "http";

#[derive(clap::Args)]
pub(crate) struct Create {
    #[arg(value_parser = checked::<Label>)]
    name: Label,
    /// [default: human for the roles `owner` and `admin`, else model]
    #[arg(long, value_parser = one_of!(Kind))]
    kind: Option<Kind>,
    /// Free text; `owner` and `admin` empower a person
    #[arg(long, value_parser = checked::<Label>)]
    role: Option<Label>,
    /// What runs a model [default: http]
    #[arg(long, value_name = "TYPE", value_parser = checked::<Label>)]
    adapter_type: Option<Label>,
    /// JSON, or @FILE
    #[arg(long, value_name = "JSON", value_parser = arguments::json)]
    adapter_config: Option<Value>,
    /// What it can do, with commas between
    #[arg(long, value_delimiter = ',', value_parser = checked::<Label>)]
    skills: Vec<Label>,
    /// The person who answers for it [default: you]
    #[arg(long, value_name = "PERSON")]
    owner: Option<String>,
    /// Your own id for it; a repeat gives the principal that has it
    #[arg(long, value_name = "ID", value_parser = checked::<Label>)]
    external_id: Option<Label>,
    #[command(flatten)]
    equipment: Equipment,
}

#[derive(clap::Args)]
struct Equipment {
    /// Delegate these tools, such as `read_*,send_email`, and mint a token
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern)]
    tools: Vec<Pattern>,
    /// Add policy rules that let this agent call these tools freely
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern, requires = "tools")]
    allow: Vec<Pattern>,
    /// Add policy rules that pause its calls of these tools for a person's approval
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern, requires = "tools")]
    ask: Vec<Pattern>,
    /// Allow and mark its calls that no rule matches
    #[arg(long, requires = "tools")]
    observe: bool,
    /// Limit the tools to these resources; each may have `*`
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = checked::<Pattern>, requires = "tools")]
    resources: Vec<Pattern>,
    /// What its calls may amount to, in minor units
    #[arg(long, value_name = "AMOUNT", requires = "tools")]
    budget: Option<u64>,
    #[command(flatten)]
    save_as: SaveAs,
}

impl Create {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let is_manager = self.role.as_ref().is_some_and(|role| Rank::of(role) != Rank::Member);
        let kind = self.kind.unwrap_or(if is_manager && self.adapter_type.is_none() {
            Kind::Human
        } else {
            Kind::Model
        });
        let body = CreateAgent {
            name: self.name,
            role: self.role,
            kind: Some(kind),
            adapter_type: self.adapter_type.or(DEFAULT_ADAPTER.parse().ok().filter(|_| kind == Kind::Model)),
            adapter_config: self.adapter_config,
            skills: unless_empty(self.skills),
            owner_id: session.principal_if(&self.owner).await?,
            external_id: self.external_id,
        };
        if !self.equipment.tools.is_empty() {
            return self.equipment.create(session, body).await;
        }
        if self.equipment.save_as.is_wanted() {
            return Err(crate::exit::usage(
                "`--save-as` needs `--tools`; otherwise use `govledger token create`",
            ));
        }
        let Some(agent) = session.submit(session.client.create_agent(&body)).await? else { return Ok(()) };
        session.announce(&agent, &created(&agent, agent.status, &body))?;
        session.warn_if_shared(&body.name).await;
        Ok(())
    }
}

fn created(agent: &Agent, status: u16, body: &CreateAgent) -> String {
    match status {
        201 if agent.suspended => format!(
            "Created the {} {} ({}). It is suspended: see `govledger agent show`.",
            agent.kind, body.name, agent.id
        ),
        201 => format!("Created the {} {} ({}).", agent.kind, body.name, agent.id),
        _ => format!("The {} {} has that external id already.", agent.kind, agent.id),
    }
}

impl Equipment {
    async fn create(self, session: &Session<'_>, agent: CreateAgent) -> Result<()> {
        let client = &session.client;
        self.save_as.check(session.options)?;
        let role = client.me().await?.value.principal.role;
        ensure!(
            role.is_some_and(|role| Rank::of(&role.to_string()) == Rank::Owner),
            "only an owner can delegate `--tools`"
        );
        let body = SetUpAgent {
            agent,
            scopes: self.tools,
            resources: unless_empty(self.resources),
            budget: self.budget,
            allow: unless_empty(self.allow),
            ask: unless_empty(self.ask),
            observe: self.observe.then_some(true),
            reason: "Delegated at creation".parse()?,
        };
        let Some(setup) = session.submit(client.set_up_agent(&body)).await? else { return Ok(()) };
        let secret = setup.token.token.as_deref().context("the server's answer has no token")?;
        let print = || -> Result<()> {
            let hook = govledger_agent::hook::settings(client.server(), secret)?;
            if session.options.json {
                let mut answer = setup.json["agent"].clone();
                for member in ["delegation", "rule_ids", "receipt"] {
                    answer[member] = setup.json[member].clone();
                }
                (answer["token"], answer["token_id"]) = (secret.into(), setup.json["token"]["id"].clone());
                answer["claude_code_settings"] = hook;
                return output::json(&answer);
            }
            say!("{}", created(&setup.agent, setup.status, &body.agent))?;
            say!("Delegated {} as {}.", output::listed(&body.scopes), setup.delegation.id)?;
            say!("Token, shown only this once: {secret}")?;
            say!("To guard Claude Code with it, put this in `.claude/settings.local.json`:")?;
            output::json(&hook)
        };
        // The secret comes only once, so it is saved even if nobody reads the output.
        let printed = print();
        if !self.observe && !setup.scopes_without_rule.is_empty() {
            note!(
                "No policy rule covers all of {}. A call without a rule is denied: see `govledger policy add`.",
                output::listed(&setup.scopes_without_rule)
            );
        }
        session.warn_if_shared(&body.agent.name).await;
        self.save_as.save(session, &setup.token).await.and(printed)
    }
}
