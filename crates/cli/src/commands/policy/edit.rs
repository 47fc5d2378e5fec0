//! `policy remove` and `policy observe`, and what they share with `policy add`.

use anyhow::{Error, Result, bail};
use govledger_client::Answer;
use govledger_model::{Class, FindingKind, Label, Pattern, PolicyRule, Rule, RuleId, SetPolicy};
use govledger_policy::{RuleSet, findings, loosens, rule_label};
use serde_json::json;

use super::{directory::Directory, set::summary, tool_pattern};
use crate::{
    arguments::checked,
    exit::{problem_of, usage},
    output::counted,
    session::Session,
    terminal::{note, say},
};

/// How often `observe` reads the policy anew because someone else has changed it.
const RETRIES: usize = 30;

#[derive(clap::Args)]
pub(super) struct Scope {
    /// Only for this agent
    #[arg(long)]
    agent: Option<String>,
    /// Only for resources and commands that match this
    #[arg(long, value_name = "PATTERN", value_parser = checked::<Pattern>)]
    resource: Option<Pattern>,
}

#[derive(clap::Args)]
pub(crate) struct Remove {
    /// Its tool, name or id
    #[arg(required_unless_present = "name")]
    rule: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// Its name, where a tool has the same
    #[arg(long, value_parser = checked::<Label>, conflicts_with_all = ["rule", "agent", "resource"])]
    name: Option<Label>,
}

#[derive(clap::Args)]
pub(crate) struct Observe {
    agent: String,
    /// Deny them again
    #[arg(long)]
    stop: bool,
}

impl Scope {
    /// A rule that says no more than which calls it is for.
    pub(super) async fn rule(self, session: &Session<'_>, tool: Pattern) -> Result<PolicyRule> {
        let agent_id = session.principal_if(&self.agent).await?;
        Ok(PolicyRule { agent_id, resource: self.resource, ..PolicyRule::new(tool, Class::Read) })
    }
}

impl Remove {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        let is_scoped = self.scope.agent.is_some() || self.scope.resource.is_some();
        let word = self.rule.as_deref().filter(|_| !is_scoped).map(str::trim);
        let (name, id) = (self.name.as_deref().or(word), word.and_then(|word| word.parse::<RuleId>().ok()));
        let selector = match self.rule.as_deref().and_then(|tool| tool_pattern(tool).ok()) {
            Some(tool) => Some(self.scope.rule(session, tool).await?),
            None => None,
        };
        let (policy, directory) = (client.policy().await?.value, Directory::fetch(client).await?);
        let is_meant = |rule: &&PolicyRule| {
            (id.is_some() && rule.id == id)
                || (name.is_some() && rule.name.as_deref() == name)
                || selector.as_ref().is_some_and(|selector| selects_the_same(rule, selector))
        };
        let rule = match Vec::from_iter(policy.rules.iter().filter(is_meant)).as_slice() {
            [] => bail!("there is no such rule: see `govledger policy show`"),
            [only] => *only,
            meant => return Err(several(meant, &directory, "give an id, or `--name`")),
        };
        let call = client.remove_rule(rule.id.unwrap_or_default()).if_match(rule.version.unwrap_or_default());
        let Some(answer) = session.submit(call).await? else { return Ok(()) };
        announce(session, answer, &[format!("Removed {}", directory.named_words(rule))]).await
    }
}

impl Observe {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let (client, agent) = (&session.client, session.principal(&self.agent).await?);
        let is_conflict = |error: &Error| problem_of(error).is_some_and(|it| it.code == "version_conflict");
        let mut retries = 0..RETRIES;
        loop {
            let mut policy = client.policy().await?.value;
            policy.observe_agent_ids.retain(|other| *other != agent);
            policy.observe_agent_ids.extend((!self.stop).then_some(agent));
            let body = SetPolicy { rules: policy.rules, observe_agent_ids: Some(policy.observe_agent_ids) };
            match session.change(client.set_policy(&body).if_match(policy.revision), summary).await {
                Err(error) if is_conflict(&error) && retries.next().is_some() => {}
                outcome => return outcome,
            }
        }
    }
}

pub(super) fn selects_the_same(one: &PolicyRule, other: &PolicyRule) -> bool {
    (&one.action, one.agent_id, &one.resource) == (&other.action, other.agent_id, &other.resource)
}

/// Lists the rules that could be meant, since none is guessed at.
pub(super) fn several(rules: &[&PolicyRule], directory: &Directory, advice: &str) -> Error {
    rules.iter().for_each(|rule| note!("{}  {}", rule.id.unwrap_or_default(), directory.named_words(rule)));
    usage(format_args!("{} rules could be meant: {advice}", rules.len()))
}

/// Prints the change of one rule. As JSON, that is the whole policy with the `rule` and the `receipt`.
pub(super) async fn announce(
    session: &Session<'_>,
    mut answer: Answer<Rule>,
    lines: &[String],
) -> Result<()> {
    let policy = session.client.policy().await?;
    answer.json = policy.json.clone();
    (answer.json["rule"], answer.json["receipt"]) = (json!(answer.rule), json!(answer.receipt));
    lines.iter().filter(|_| !session.options.json).try_for_each(|line| say!("{line}"))?;
    session.announce(&answer, &summary(&policy))?;
    warn_of_surprises(policy.value.rules, answer.rule.id.unwrap_or_default());
    Ok(())
}

/// Says where a rule that is in force does not hold as it reads.
fn warn_of_surprises(rules: Vec<PolicyRule>, id: RuleId) {
    let rules = RuleSet::from(Vec::from_iter(rules.into_iter().map(|rule| (rule, 0).into())));
    let Some(rule) = rules.get(id) else { return };
    for finding in findings(&rules, &[id]) {
        if finding.kind != FindingKind::Exception {
            note!("{}", finding.detail);
        }
    }
    let exceptions = Vec::from_iter(rules.iter().filter(|other| loosens(other, rule)));
    if let Some(first) = exceptions.first() {
        note!(
            "It gives way to {}, such as {}. With `--final` it gives way to none.",
            counted(exceptions.len(), "narrower rule"),
            rule_label(first)
        );
    }
}
