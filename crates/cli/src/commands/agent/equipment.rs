//! `agent create --tools` and `--preset`: all that a model needs to begin.

use std::{collections::BTreeMap, path::PathBuf, slice::from_ref};

use anyhow::{Context, Result, ensure};
use govledger_agent::{
    DEFAULT_WAIT_SECONDS,
    hook::{Runtime, settings::Installation},
};
use govledger_client::Answer;
use govledger_model::{AgentSetup, AmountSource, CreateAgent, Pattern, Rank, SetUpAgent};
use govledger_policy::cover;
use serde_json::Map;

use super::create::created;
use crate::{
    arguments::{self, amount, checked, unless_empty},
    commands::policy::{Preset, tool_pattern},
    exit::usage,
    output,
    profile::{self, SaveAs},
    session::Session,
    terminal::{note, quoted, say},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("equipped").args(["tools", "preset"]).multiple(true))]
pub(super) struct Equipment {
    /// Give it ready rules and every tool, and save its login: `coding`, or a policy file. See `policy preset`
    #[arg(long, value_name = "PRESET", requires = "project")]
    preset: Option<PathBuf>,
    /// With --preset: the folder that the agent works in
    #[arg(long, value_name = "DIR", requires = "preset", value_parser = arguments::folder)]
    project: Option<PathBuf>,
    /// Delegate these tools, such as `read_*,send_email`, and mint a token
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern)]
    tools: Vec<Pattern>,
    /// Add policy rules that let this agent call these tools freely
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern, requires = "equipped")]
    allow: Vec<Pattern>,
    /// Add policy rules that pause its calls of these tools for a person's approval
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = tool_pattern, requires = "equipped")]
    ask: Vec<Pattern>,
    /// Allow and mark its calls that no rule matches
    #[arg(long, requires = "equipped")]
    observe: bool,
    /// Limit the tools to these resources; each may have `*`
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = checked::<Pattern>, requires = "equipped")]
    resources: Vec<Pattern>,
    /// What its calls may amount to, in minor units
    #[arg(long, value_name = "AMOUNT", value_parser = amount, requires = "equipped")]
    budget: Option<u64>,
    /// The argument that holds a tool's amount, such as refund=cents; or `sent`, if its callers send each amount
    #[arg(long, value_name = "TOOL=ARGUMENT", value_parser = amount_source, requires = "equipped")]
    amount: Vec<Amount>,
    #[command(flatten)]
    pub(super) save_as: SaveAs,
}

/// Where the amounts of calls come from.
#[derive(Clone)]
enum Amount {
    Sent,
    Argument(AmountSource),
}

fn amount_source(argument: &str) -> Result<Amount, &'static str> {
    if argument == "sent" {
        return Ok(Amount::Sent);
    }
    let (tool, name) =
        argument.split_once('=').ok_or("expected TOOL=ARGUMENT, such as refund=cents, or `sent`")?;
    Ok(Amount::Argument(AmountSource { action: tool_pattern(tool)?, amount_from: arguments::pointer(name)? }))
}

impl Equipment {
    pub(super) fn is_wanted(&self) -> bool {
        !self.tools.is_empty() || self.preset.is_some()
    }

    pub(super) async fn create(mut self, session: &Session<'_>, agent: CreateAgent) -> Result<()> {
        let client = &session.client;
        if self.budget.is_some() && self.amount.is_empty() {
            return Err(usage(
                "where do the amounts come from? A call without one costs the budget nothing. Name the argument \
                 with `--amount TOOL=ARGUMENT`, or give `--amount sent` if each caller sends its `amount`",
            ));
        }
        let role = client.me().await?.value.principal.role;
        ensure!(
            role.is_some_and(|role| Rank::of(&role.to_string()) == Rank::Owner),
            "only an owner can give an agent `--tools` or a `--preset`"
        );
        let mut preset = None;
        if let Some((name, project)) = self.preset.as_ref().zip(self.project.as_ref()) {
            preset = Some(Preset::load(client, name, project).await?);
            self.save_as.or_named_after(&agent.name)?;
        }
        self.save_as.check(session.options)?;
        let body = self.request(agent, preset.as_ref())?;
        let setup = session.submit(client.set_up_agent(&body)).await.map_err(|error| match &preset {
            Some(preset) => preset.blame(error),
            None => error,
        });
        let Some(setup) = setup? else { return Ok(()) };
        // The secret comes only once, so it is saved even if nobody reads the output.
        let saved = self.save_as.save(session, &setup.token).await;
        let printed = self.print(session, &body, &setup, saved.is_ok());
        let mut left_out = BTreeMap::new();
        setup.rules_left_out.iter().for_each(|it| *left_out.entry(&it.detail).or_insert(0) += 1);
        for (why, count) in left_out {
            note!("Left out {} of the preset: {why}", output::counted(count, "rule"));
        }
        for action in self.allow.iter().chain(&self.ask) {
            let meets = |scope: &Pattern| cover(from_ref(scope), action) || cover(from_ref(action), scope);
            if !body.scopes.iter().any(meets) {
                note!("`{action}` is not among its `--tools`, so that rule does nothing. Is it misspelled?");
            }
        }
        if !self.observe && !setup.scopes_without_rule.is_empty() {
            note!(
                "No policy rule covers all of {}. A call without a rule is denied: see `govledger policy add`.",
                output::listed(&setup.scopes_without_rule)
            );
        }
        session.warn_if_shared(&body.agent.name).await;
        saved.and(printed)
    }

    fn request(&self, agent: CreateAgent, preset: Option<&Preset>) -> Result<SetUpAgent> {
        let amounts = self.amount.iter().filter_map(|amount| match amount {
            Amount::Sent => None,
            Amount::Argument(source) => Some(source.clone()),
        });
        Ok(SetUpAgent {
            agent,
            scopes: if self.tools.is_empty() { vec!["tool:*".parse()?] } else { self.tools.clone() },
            resources: unless_empty(self.resources.clone()),
            budget: self.budget,
            allow: unless_empty(self.allow.clone()),
            ask: unless_empty(self.ask.clone()),
            rules: preset.map(|preset| preset.rules().to_vec()),
            amounts: unless_empty(amounts.collect()),
            observe: self.observe.then_some(true),
            reason: "Delegated at creation".parse()?,
        })
    }

    fn print(
        &self,
        session: &Session<'_>,
        body: &SetUpAgent,
        setup: &Answer<AgentSetup>,
        is_saved: bool,
    ) -> Result<()> {
        let secret = setup.token.token.as_deref().context("the server's answer has no token")?;
        let profile = self.save_as.name().filter(|_| is_saved);
        if session.options.json {
            let mut answer = setup.json["agent"].clone();
            for member in ["delegation", "rule_ids", "rules_left_out", "receipt"] {
                answer[member] = setup.json[member].clone();
            }
            (answer["token"], answer["token_id"]) = (secret.into(), setup.json["token"]["id"].clone());
            if let Some(profile) = profile.map(ToOwned::to_owned) {
                let (runtime, profile_folder) = (Runtime::Claude, profile::folder()?);
                let hook =
                    Installation { runtime, profile, profile_folder, wait_seconds: DEFAULT_WAIT_SECONDS };
                answer["claude_code_settings"] = hook.merged_into(Map::new())?;
            }
            return output::json(&answer);
        }
        say!("{}", created(&setup.agent, setup.status, &body.agent))?;
        say!("Delegated {} as {}.", output::listed(&body.scopes), setup.delegation.id)?;
        match self.project.as_ref().zip(profile) {
            Some((project, profile)) => {
                let (count, project) = (setup.rule_ids.len(), quoted(project.display()));
                say!("Gave it {count} rules for {project}.")?;
                say!("Next: `govledger hook install --profile {profile} --project {project}`.")?;
                say!("For Codex or Gemini CLI, add `--runtime codex --trust` or `--runtime gemini --trust`.")
            }
            None => say!("Token, shown only this once: {secret}"),
        }
    }
}
