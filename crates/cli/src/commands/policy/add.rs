//! `policy add`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use govledger_model::{
    Approvers, ArgumentPointer, Authority, Class, Condition, Label, Limit, Mode, Pattern, PolicyRule,
    RiskLevel,
};
use govledger_policy::flaws;

use super::{
    clauses,
    directory::Directory,
    edit::{Scope, announce, selects_the_same, several},
    tool_pattern,
};
use crate::{
    arguments::{amount, checked, one_of, pointer, unless_empty},
    session::Session,
    terminal::note,
};

#[derive(clap::Args)]
pub(crate) struct Add {
    /// A tool's name, or a pattern with `*`
    #[arg(value_parser = tool_pattern)]
    tool: Pattern,
    #[command(flatten)]
    scope: Scope,
    /// Only if an argument passes a test, such as `/to domains a.example,b.example`. The other tests are
    /// equals, in, matches, at_least and at_most
    #[arg(long, value_name = "CONDITION", value_parser = clauses::condition)]
    when: Vec<Condition>,
    /// What refusals call the rule
    #[arg(long, value_parser = checked::<Label>)]
    name: Option<Label>,
    #[arg(long, value_parser = one_of!(Class))]
    class: Class,
    /// [default: allow for read, approval for write, deny for the others]
    #[arg(long, value_parser = one_of!(Mode))]
    mode: Option<Mode>,
    /// No narrower rule makes an exception to it
    #[arg(long = "final", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    is_final: Option<bool>,
    /// The argument that holds the amount, such as /cents
    #[arg(long, value_name = "ARGUMENT", value_parser = pointer)]
    amount_from: Option<ArgumentPointer>,
    /// A higher or missing amount needs an approval
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    approval_above: Option<u64>,
    /// For each agent, such as 20/minute; with `:approval`, a call beyond it is paused and not refused
    #[arg(long, value_name = "N/PERIOD", value_parser = clauses::limit_on_calls)]
    limit_calls: Vec<Limit>,
    /// The same for the sum of amounts, such as 50000/month:approval
    #[arg(long, value_name = "N/PERIOD", value_parser = clauses::limit_on_amount)]
    limit_amount: Vec<Limit>,
    #[arg(long, value_parser = one_of!(RiskLevel))]
    risk: Option<RiskLevel>,
    /// Only an owner may decide its approvals
    #[arg(long, conflicts_with_all = ["approvers", "accountable_owner"])]
    owner_decides: bool,
    /// Members of this group decide them, in place of owners and admins
    #[arg(long, value_name = "GROUP")]
    approvers: Option<String>,
    /// The person who answers for the agent decides them; with `--approvers`, either may
    #[arg(long)]
    accountable_owner: bool,
    /// So many different people must approve
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=5))]
    count: Option<u32>,
    /// Each approver must sign with a key of their own
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    signed: Option<bool>,
}

impl Add {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        let given = self.rule(session).await?;
        let (policy, directory) = (client.policy().await?.value, Directory::fetch(client).await?);
        let old = replaced(&policy.rules, &given, &directory)?;
        let call = match old {
            Some(old) => {
                let rule = tidied(keeping(old, given));
                client.set_rule(old.id.unwrap_or_default(), &rule).if_match(old.version.unwrap_or_default())
            }
            None => client.add_rule(&tidied(given)),
        };
        let Some(answer) = session.submit(call).await? else { return Ok(()) };
        let words = directory.named_words(&answer.rule);
        let lines = match old.filter(|old| **old != answer.rule) {
            Some(old) => vec![format!("Changed {}", directory.named_words(old)), format!("     to {words}")],
            None if answer.status == 201 => vec![format!("Added {words}")],
            None => vec![format!("There is already {words}")],
        };
        if let Some(real) = answer.rule.resource.as_deref().and_then(without_links) {
            note!(
                "On this machine that path leads through a link. Calls name the real one: add the rule for `{real}` too."
            );
        }
        announce(session, answer, &lines).await
    }

    async fn rule(self, session: &Session<'_>) -> Result<PolicyRule> {
        let group_id = match &self.approvers {
            Some(group) => Some(session.group(group).await?),
            None => None,
        };
        let approvers = Approvers {
            group_id,
            accountable_owner: self.accountable_owner.then_some(true),
            count: self.count,
            signed: self.signed,
        };
        Ok(PolicyRule {
            name: self.name,
            class: self.class,
            mode: self.mode,
            when: unless_empty(self.when),
            is_final: self.is_final,
            amount_from: self.amount_from,
            approval_above: self.approval_above,
            limits: unless_empty([self.limit_calls, self.limit_amount].concat()),
            approvers: Some(approvers).filter(|approvers| *approvers != Approvers::default()),
            risk_level: self.risk,
            required_authority: self.owner_decides.then_some(Authority::Owner),
            ..self.scope.rule(session, self.tool).await?
        })
    }
}

/// An absolute pattern with the links of this machine resolved, if that is another.
fn without_links(pattern: &str) -> Option<String> {
    let pattern = Some(Path::new(pattern)).filter(|it| it.is_absolute())?;
    let (named, real) = pattern.ancestors().find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
    let rest = pattern.strip_prefix(named).ok()?;
    (real != named).then(|| PathBuf::from_iter(real.iter().chain(rest)).display().to_string())
}

/// The rule that `given` takes the place of. One with another name never is.
fn replaced<'a>(
    rules: &'a [PolicyRule],
    given: &PolicyRule,
    directory: &Directory,
) -> Result<Option<&'a PolicyRule>> {
    let mut same = Vec::from_iter(rules.iter().filter(|rule| selects_the_same(rule, given)));
    if let Some(namesake) = same.iter().find(|rule| rule.name.is_some() && rule.name == given.name) {
        return Ok(Some(namesake));
    }
    same.retain(|rule| rule.when == given.when);
    if given.name.is_some() || same.iter().any(|rule| rule.name.is_none()) {
        same.retain(|rule| rule.name.is_none());
    }
    match same.as_slice() {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        _ => Err(several(&same, directory, "say which by `--name`, or remove one by its id")),
    }
}

/// The given rule, with the name, conditions, `final`, `amount_from`, limits and approvers of the old one unless it
/// has its own. Those that it would make pointless go, so that a rule with limits can still be turned into a denial.
fn keeping(old: &PolicyRule, given: PolicyRule) -> PolicyRule {
    let old = old.clone();
    let mut rule = PolicyRule {
        name: given.name.clone().or(old.name),
        when: given.when.clone().or(old.when),
        is_final: given.is_final.or(old.is_final),
        amount_from: given.amount_from.clone().or(old.amount_from),
        limits: kept_limits(old.limits.unwrap_or_default(), given.limits.clone().unwrap_or_default()),
        approvers: kept_approvers(old.approvers, &given),
        ..given.clone()
    };
    for flaw in flaws(&rule) {
        match flaw.pointer.as_str() {
            "/amount_from" => rule.amount_from.clone_from(&given.amount_from),
            "/limits" => rule.limits.clone_from(&given.limits),
            "/approvers" => rule.approvers.clone_from(&given.approvers),
            _ => {}
        }
    }
    rule
}

/// `--signed=false` only takes away, and leaves nothing in the rule.
fn tidied(rule: PolicyRule) -> PolicyRule {
    let approvers =
        rule.approvers.clone().map(|it| Approvers { signed: it.signed.filter(|signed| *signed), ..it });
    PolicyRule { approvers: approvers.filter(|it| *it != Approvers::default()), ..rule }
}

/// A limit on calls leaves one on the amount standing, and a limit per minute one per month.
fn kept_limits(mut old: Vec<Limit>, given: Vec<Limit>) -> Option<Vec<Limit>> {
    if old.len() == given.len() && old.iter().all(|limit| given.contains(limit)) {
        return unless_empty(old);
    }
    let kind = |limit: &Limit| (limit.calls.is_some(), limit.per);
    old.retain(|limit| given.iter().all(|new| kind(new) != kind(limit)));
    unless_empty([old, given].concat())
}

/// A new count keeps the people, and new people keep the count if there can be so many.
fn kept_approvers(old: Option<Approvers>, given: &PolicyRule) -> Option<Approvers> {
    let (old, new) = (old.unwrap_or_default(), given.approvers.clone().unwrap_or_default());
    let (count, signed) = (new.count.or(old.count), new.signed.or(old.signed).filter(|signed| *signed));
    let kept = match (new.group_id, new.accountable_owner) {
        (None, None) if given.required_authority.is_none() => Approvers { count, ..old },
        (None, Some(_)) => new,
        _ => Approvers { count, ..new },
    };
    Some(Approvers { signed, ..kept }).filter(|kept| *kept != Approvers::default())
}
