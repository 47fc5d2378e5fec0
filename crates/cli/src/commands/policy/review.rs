//! `policy check` and `policy diff`: what the server says of a file, which changes nothing.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use govledger_client::Answer;
use govledger_model::{FindingKind, PolicyCheck, PolicyRule, SetPolicy};
use serde_json::json;

use super::{directory::Directory, file::PolicyFile};
use crate::{
    exit::{Exit, FAILED},
    output::{self, counted},
    session::Session,
    terminal::{program, say},
};

/// How many exceptions are printed, and how many overruled rules.
const SHOWN_OF_A_KIND: usize = 20;

pub(super) async fn checked(
    session: &Session<'_>,
    file: &PolicyFile,
    directory: &Directory,
) -> Result<Answer<PolicyCheck>> {
    session.client.check_policy(&file.policy).await.map_err(|error| file.blame(error.into(), directory))
}

/// Fails if a rule is dead. The other findings are for a person to judge.
pub(super) async fn check(session: &Session<'_>, path: Option<&Path>) -> Result<()> {
    let (file, rule_count, Answer { value: check, mut json, .. }) = match path {
        Some(path) => {
            let directory = Directory::fetch(&session.client).await?;
            let file = PolicyFile::read(path, &directory)?;
            let (rule_count, check) = (file.policy.rules.len(), checked(session, &file, &directory).await?);
            (Some(file), rule_count, check)
        }
        None => {
            let policy = session.client.policy().await?.value;
            let policy = SetPolicy { rules: policy.rules, observe_agent_ids: Some(policy.observe_agent_ids) };
            (None, policy.rules.len(), session.client.check_policy(&policy).await?)
        }
    };
    let line_of = |rule: usize| file.as_ref()?.line_of_rule(rule);
    let dead_count = dead_count(&check);
    if session.options.json {
        for (shown, finding) in json["findings"].as_array_mut().into_iter().flatten().zip(&check.findings) {
            line_of(finding.rule).into_iter().for_each(|line| shown["line"] = json!(line));
        }
        output::json(&json)?;
    } else {
        let mut counts = BTreeMap::new();
        for finding in &check.findings {
            let count = counts.entry(finding.kind.to_string()).and_modify(|it| *it += 1).or_insert(1);
            if *count <= SHOWN_OF_A_KIND || matches!(finding.kind, FindingKind::Dead | FindingKind::Doubtful)
            {
                let place = line_of(finding.rule).map(|line| format!("line {line}"));
                let place = place.unwrap_or_else(|| format!("rule {}", finding.rule + 1));
                say!("{place}: {}: {}", finding.kind, finding.detail)?;
            }
        }
        for kind in [FindingKind::Exception, FindingKind::Overruled].map(|kind| kind.to_string()) {
            if let Some(count) = counts.get(&kind).filter(|count| **count > SHOWN_OF_A_KIND) {
                say!("{kind}: {} more, which `--json` lists.", count - SHOWN_OF_A_KIND)?;
            }
        }
        let name = file.as_ref().map_or_else(|| "The policy in force".to_owned(), PolicyFile::name);
        let dead = if dead_count == 0 { "nothing dead".to_owned() } else { counted(dead_count, "dead part") };
        say!("{name} is valid: {}, with {dead}.", counted(rule_count, "rule"))?;
        file.iter().try_for_each(|file| say_if_stale(file, &check))?;
    }
    if dead_count == 0 { Ok(()) } else { Err(Exit::Quietly(FAILED).into()) }
}

pub(super) async fn diff(session: &Session<'_>, path: &Path) -> Result<()> {
    let directory = Directory::fetch(&session.client).await?;
    let file = PolicyFile::read(path, &directory)?;
    let Answer { value: check, mut json, .. } = checked(session, &file, &directory).await?;
    if session.options.json {
        (json["file_revision"], json["stale"]) = (json!(file.revision), json!(is_stale(&file, &check)));
        return output::json(&json);
    }
    if changes_nothing(&check) {
        return say!("No change: {} says the same as revision {}.", file.name(), check.revision);
    }
    say!("Against revision {}:", check.revision)?;
    changes(&check, &directory).iter().try_for_each(|line| say!("{line}"))?;
    let has_amount = |rule: &PolicyRule| {
        rule.approval_above.is_some() || rule.limits.iter().flatten().any(|it| it.amount.is_some())
    };
    if check.changes.iter().filter_map(|change| change.after.as_ref()).any(has_amount) {
        say!("Amounts are in minor units, such as cents.")?;
    }
    match check.needs_step_up {
        true => say!("It loosens a rule that denies or has a blocked class, and so needs step-up.")?,
        false => say!("It needs no step-up.")?,
    }
    say_if_stale(&file, &check)
}

pub(super) fn dead_count(check: &PolicyCheck) -> usize {
    check.findings.iter().filter(|finding| finding.kind == FindingKind::Dead).count()
}

pub(super) fn changes_nothing(check: &PolicyCheck) -> bool {
    check.changes.is_empty() && check.observed.is_empty() && check.unobserved.is_empty()
}

/// The change in words, a line for each rule that comes or goes, and two for an edit.
pub(super) fn changes(check: &PolicyCheck, directory: &Directory) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &check.changes {
        match [&change.before, &change.after].map(|rule| Some(directory.named_words(rule.as_ref()?))) {
            [Some(before), Some(after)] => {
                lines.extend([format!("change  {before}"), format!("    to  {after}")])
            }
            [None, Some(after)] => lines.push(format!("add     {after}")),
            [Some(before), None] => lines.push(format!("remove  {before}")),
            [None, None] => {}
        }
    }
    lines.extend(
        check.observed.iter().map(|agent| {
            format!("observe {}: any call that no rule stops goes ahead", directory.name(*agent))
        }),
    );
    lines.extend(check.unobserved.iter().map(|agent| format!("stop observing {}", directory.name(*agent))));
    lines
}

fn is_stale(file: &PolicyFile, check: &PolicyCheck) -> bool {
    file.revision.is_some_and(|revision| revision != check.revision) && !changes_nothing(check)
}

fn say_if_stale(file: &PolicyFile, check: &PolicyCheck) -> Result<()> {
    let Some(revision) = file.revision.filter(|_| is_stale(file, check)) else { return Ok(()) };
    let (now, program) = (check.revision, program());
    say!(
        "The file is stale: it is from revision {revision}, and may undo what others did up to revision {now}."
    )?;
    say!("Copy what should stay from `{program} policy show --toml`, then:")?;
    say!("  {program} policy set {} --revision {now} --confirm", file.argument())
}
