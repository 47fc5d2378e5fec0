//! `agent create`: a principal, and with `--tools` all that a model needs to begin.

use anyhow::{Context, Result, ensure};
use govledger_model::{
    Agent, Class, CreateAgent, CreateDelegation, Delegation, IssueToken, Kind, Label, Mode, Pattern, Policy,
    PolicyRule, PrincipalId, Rank, SetPolicy, Token,
};
use serde_json::{Value, json};

use crate::{
    arguments::{self, checked, one_of, unless_empty},
    commands::policy::{editable, put_rule, rule_for, tool_pattern},
    output,
    profile::SaveAs,
    session::{Session, request_of},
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
    /// Limit the tools to these resources; a `*` may end each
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
            return self.equipment.create(session, &body).await;
        }
        if self.equipment.save_as.is_wanted() {
            return Err(crate::exit::usage(
                "`--save-as` needs `--tools`; otherwise use `govledger token create`",
            ));
        }
        let Some(agent) = session.submit(session.client.create_agent(&body)).await? else { return Ok(()) };
        session.announce(&agent, &created(&agent, &body))?;
        session.warn_if_shared(&body.name).await;
        Ok(())
    }
}

fn created(agent: &govledger_client::Answer<Agent>, body: &CreateAgent) -> String {
    match agent.status {
        201 => format!("Created the {} {} ({}).", agent.kind, body.name, agent.id),
        _ => format!("The {} {} has that external id already.", agent.kind, agent.id),
    }
}

impl Equipment {
    /// This takes several commands, so what can be known to fail is found out before the first.
    async fn create(&self, session: &Session<'_>, body: &CreateAgent) -> Result<()> {
        let client = &session.client;
        self.save_as.check(session.options)?;
        let role = client.me().await?.value.principal.role;
        ensure!(
            role.is_some_and(|role| Rank::of(&role.to_string()) == Rank::Owner),
            "only an owner can delegate `--tools`"
        );
        let planned_policy = self.policy(client.policy().await?.value, PrincipalId::default())?;
        if session.options.dry_run {
            return self.print_plan(session, body, &planned_policy);
        }
        session.require_confirm()?;
        let agent = session.send(&client.create_agent(body)).await?;
        let equipped = self.equip(session, agent.id).await;
        let (delegation, policy, token) =
            equipped.with_context(|| format!("{} It is not fully set up", created(&agent, body)))?;
        let secret = token.token.as_deref().context("the server's answer has no token")?;
        let hook = govledger_agent::hook::settings(client.server(), secret)?;
        let id = agent.value.id;
        let print = || -> Result<()> {
            if session.options.json {
                let mut answer = agent.json;
                (answer["delegation"], answer["token_id"]) = (json!(delegation), json!(token.id));
                (answer["token"], answer["claude_code_settings"]) = (secret.into(), hook);
                output::json(&answer)?;
            } else {
                say!("{}", created(&agent, body))?;
                say!("Delegated {} as {}.", output::listed(&self.tools), delegation.id)?;
                say!("Token, shown only this once: {secret}")?;
                say!("To guard Claude Code with it, put this in `.claude/settings.local.json`:")?;
                output::json(&hook)?;
            }
            Ok(())
        };
        // The secret comes only once, so it is saved even if nobody reads the output.
        let printed = print();
        self.warn_of_unruled_tools(&policy, id);
        session.warn_if_shared(&body.name).await;
        self.save_as.save(session, &token).await.and(printed)
    }

    async fn equip(
        &self,
        session: &Session<'_>,
        agent: PrincipalId,
    ) -> Result<(Delegation, SetPolicy, Token)> {
        let client = &session.client;
        let current = client.policy().await?.value;
        let (revision, policy) = (current.revision, self.policy(current, agent)?);
        if self.changes_policy() {
            session.send(&client.set_policy(&policy).if_match(revision)).await?;
        }
        let delegation = session.send(&client.create_delegation(&self.delegation(agent)?)).await?;
        let token = session.send(&client.issue_token(&token_for(agent))).await?;
        Ok((delegation.value, policy, token.value))
    }

    /// The later requests have the nil id where the agent's will stand.
    fn print_plan(&self, session: &Session<'_>, body: &CreateAgent, policy: &SetPolicy) -> Result<()> {
        let (client, agent) = (&session.client, PrincipalId::default());
        let mut then = Vec::from_iter(self.changes_policy().then(|| request_of(&client.set_policy(policy))));
        then.push(request_of(&client.create_delegation(&self.delegation(agent)?)));
        then.push(request_of(&client.issue_token(&token_for(agent))));
        let mut plan = request_of(&client.create_agent(body));
        plan["then"] = then.into();
        output::json(&plan)
    }

    fn delegation(&self, principal_id: PrincipalId) -> Result<CreateDelegation> {
        Ok(CreateDelegation {
            principal_id,
            scopes: self.tools.clone(),
            resources: unless_empty(self.resources.clone()),
            budget: self.budget,
            expires_at: None,
            parent_id: None,
            reason: "Delegated at creation".parse()?,
        })
    }

    fn changes_policy(&self) -> bool {
        self.observe || !self.allow.is_empty() || !self.ask.is_empty()
    }

    /// A new rule keeps all but the mode of the rule that it overrides, so a payment stays a payment.
    fn policy(&self, policy: Policy, agent: PrincipalId) -> Result<SetPolicy> {
        let mut policy = editable(policy);
        for (tools, mode) in [(&self.allow, Mode::Allow), (&self.ask, Mode::Approval)] {
            for tool in tools {
                let old = rule_for(&policy, tool, agent).cloned();
                let old = old.unwrap_or_else(|| PolicyRule::new(tool.clone(), Class::Write));
                let class = old.class;
                ensure!(
                    mode != Mode::Allow || !class.is_blocked(),
                    "the policy classes `{tool}` as `{class}`: only `--ask` can open it"
                );
                put_rule(
                    &mut policy,
                    PolicyRule { action: tool.clone(), mode: Some(mode), agent_id: Some(agent), ..old },
                );
            }
        }
        let observed = policy.observe_agent_ids.get_or_insert_default();
        if self.observe && !observed.contains(&agent) {
            observed.push(agent);
        }
        Ok(policy)
    }

    fn warn_of_unruled_tools(&self, policy: &SetPolicy, agent: PrincipalId) {
        let unruled: Vec<_> =
            self.tools.iter().filter(|tool| rule_for(policy, tool, agent).is_none()).collect();
        if !self.observe && !unruled.is_empty() {
            note!(
                "No policy rule covers all of {}. A call without a rule is denied: see `govledger policy add`.",
                output::listed(unruled)
            );
        }
    }
}

fn token_for(agent: PrincipalId) -> IssueToken {
    IssueToken { principal_id: Some(agent), ..Default::default() }
}
