//! `policy explain`.

use std::{path::PathBuf, time::SystemTime};

use anyhow::Result;
use govledger_describe::quantities::money;
use govledger_model::{Currency, ExplainCall, Explanation, Fact, PolicyOutcome, RuleId, Timestamp};
use govledger_policy::{Call, PolicyState, limit_in_words, rule_label, usage_in_words};
use govledger_policy_tools::counted_since;

use super::{directory::Directory, file::PolicyFile, history::Log, trial};
use crate::{
    commands::call::Request,
    output::{self, to_the_second},
    session::Session,
    terminal::say,
};

/// The refusals that the policy's own outcome stands for.
const OF_THE_POLICY: [&str; 4] =
    ["policy_denied", "no_mutation_policy", "limit_exceeded", "approval_required"];

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// Who makes the call
    #[arg(long)]
    agent: String,
    #[command(flatten)]
    request: Request,
    /// Judge by this file, in place of the policy in force
    #[arg(long)]
    file: Option<PathBuf>,
}

impl Explain {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let (client, directory) = (&session.client, Directory::fetch(&session.client).await?);
        let asked =
            ExplainCall { agent_id: session.principal(&self.agent).await?, call: self.request.body() };
        let mut explanation = client.explain_call(&asked).await?.value;
        if let Some(path) = &self.file {
            let file = PolicyFile::read(path, &directory)?;
            let refusal = explanation.refusal.filter(|code| !OF_THE_POLICY.contains(&code.as_str()));
            explanation =
                Explanation { refusal, ..under_file(session, &file, &asked, &directory.currency).await? };
        }
        if session.options.json {
            return output::json(&explanation);
        }
        print(&explanation, &directory)?;
        match (explanation.refusal.as_deref(), explanation.outcome) {
            (Some(code), _) if !OF_THE_POLICY.contains(&code) => {
                say!("Outside the policy, the call is refused with {code}{}.", cause_of(code))
            }
            (None, PolicyOutcome::Approval) if self.file.is_none() => {
                say!("An approval covers this call already, so it would go ahead.")
            }
            _ => Ok(()),
        }
    }
}

/// What the server would say just after `policy set`: a rule that is in force keeps its counts, and a new one has none.
async fn under_file(
    session: &Session<'_>,
    file: &PolicyFile,
    asked: &ExplainCall,
    currency: &Currency,
) -> Result<Explanation> {
    let before = trial::in_force(session.client.policy().await?.value);
    let (mut state, call) = (trial::after(before.clone(), file)?, Call::new(asked.agent_id, &asked.call));
    let now = Timestamp::from(SystemTime::now());
    if state.judge(&call, now).counted_by().iter().any(|rule| before.rules.get(*rule).is_some()) {
        count_from_log(&mut state, &Log::Server(session.client.clone()), now).await?;
    }
    Ok(state.explain(&call, now, currency))
}

async fn count_from_log(state: &mut PolicyState, log: &Log, now: Timestamp) -> Result<()> {
    log.walk(counted_since(state, now), |event, _| {
        match (&event.fact, event.actor.id) {
            (Fact::ToolCall(call), Some(agent)) => {
                state.count(&call.counted_by, agent, call.amount, event.at)
            }
            (Fact::ActionSettle(it), _) => {
                state.settle(&it.counted_by, it.agent_id, it.reserved, it.amount, it.authorized_at);
            }
            _ => {}
        }
        Ok(())
    })
    .await
}

fn print(explanation: &Explanation, directory: &Directory) -> Result<()> {
    let outcome = match explanation.outcome {
        PolicyOutcome::Allow => "allowed",
        PolicyOutcome::Approval => "paused",
        PolicyOutcome::LimitExceeded | PolicyOutcome::NoRule | PolicyOutcome::Deny => "refused",
    };
    say!("By the policy, it is {outcome}. {}", explanation.detail)?;
    explanation
        .amount
        .iter()
        .try_for_each(|amount| say!("Amount: {}", money(*amount, &directory.currency)))?;
    if !explanation.approvers.is_empty() {
        say!("Must approve: {}", directory.approvers(&explanation.approvers))?;
    }
    let label = |id: RuleId| {
        let found = explanation.matches.iter().find(|matched| matched.rule.id == Some(id));
        found.map_or_else(|| format!("the rule {id}"), |matched| rule_label(&matched.rule))
    };
    for it in &explanation.limits {
        let (limit, until) = (limit_in_words(&it.limit, &directory.currency), to_the_second(it.resets_at));
        let used = usage_in_words(&it.limit, it.used, &directory.currency);
        say!("Limit: {used} used of {limit}, until {until}, by {}", label(it.rule_id))?;
    }
    for (index, matched) in explanation.matches.iter().enumerate() {
        if index == 0 || explanation.matches[index - 1].on != matched.on {
            say!()?;
            say!(
                "Rules that match{}:",
                matched.on.as_ref().map(|on| format!(" `{on}`")).unwrap_or_default()
            )?;
        }
        let part = match matched.gave_way_to {
            _ if matched.decides => "decides",
            Some(_) => "gives way",
            None => "matches",
        };
        say!("  {part:<11}{}", directory.named_words(&matched.rule))?;
        say!("  {:<11}{}", "", matched.detail)?;
    }
    Ok(())
}

fn cause_of(code: &str) -> &'static str {
    match code {
        "delegation_required" => ": no delegation covers the tool and its resources",
        "budget_exceeded" => ": the delegation's budget does not cover the amount",
        "agent_suspended" => ": the agent is suspended",
        "approval_rejected" => ": a person has rejected just this call",
        _ => "",
    }
}
