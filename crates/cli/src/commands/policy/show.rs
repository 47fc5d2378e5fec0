//! `policy show`.

use anyhow::Result;
use govledger_describe::quantities::money;
use govledger_model::{Beyond, PolicyRule, Quorum};
use govledger_policy::{condition_in_words, limit_in_words, own_mode};

use super::{directory::Directory, file::writing};
use crate::{
    exit::usage,
    output::{self, listed},
    session::Session,
    terminal::say,
};

#[rustfmt::skip]
const COLUMNS: [&str; 12] = [
    "name", "action", "class", "mode", "agent", "resource", "when", "amount_from", "approval_above", "limits",
    "risk_level", "decided_by",
];

pub(super) async fn run(session: &Session<'_>, as_toml: bool) -> Result<()> {
    if as_toml && session.options.json {
        return Err(usage("give either `--toml` or `--json`"));
    }
    let policy = session.client.policy().await?;
    if session.options.json {
        return output::json(&policy.json);
    }
    let directory = Directory::fetch(&session.client).await?;
    if as_toml {
        return writing::policy(&policy, &directory)?.iter().try_for_each(|line| say!("{line}"));
    }
    say!("Revision {}", policy.revision)?;
    output::sparse_grid(&COLUMNS, policy.rules.iter().map(|rule| row(rule, &directory).into()).collect())?;
    policy.observe_agent_ids.iter().try_for_each(|agent| say!("Observed: {}", directory.name(*agent)))
}

fn row(rule: &PolicyRule, directory: &Directory) -> [String; COLUMNS.len()] {
    let approvers = rule.approvers.clone().unwrap_or_default();
    let quorum = Quorum {
        group_id: approvers.group_id,
        accountable_owner: approvers.accountable_owner == Some(true),
        signed: approvers.signed == Some(true),
        count: approvers.count.unwrap_or(1),
        ..Quorum::of_one(rule.required_authority)
    };
    let limits = rule.limits.iter().flatten().map(|limit| {
        limit_in_words(limit, &directory.currency)
            + if limit.beyond == Some(Beyond::Approval) { " (then ask)" } else { "" }
    });
    [
        listed(&rule.name),
        rule.action.to_string(),
        rule.class.to_string(),
        format!("{}{}", own_mode(rule), if rule.is_final == Some(true) { ", final" } else { "" }),
        listed(rule.agent_id.map(|agent| directory.name(agent))),
        listed(&rule.resource),
        Vec::from_iter(rule.when.iter().flatten().map(condition_in_words)).join(" and "),
        listed(&rule.amount_from),
        listed(rule.approval_above.map(|amount| money(amount, &directory.currency))),
        listed(limits),
        listed(rule.risk_level),
        listed((quorum != Quorum::of_one(None)).then(|| directory.approvers(&[quorum]))),
    ]
}
