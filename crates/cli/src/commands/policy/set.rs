//! `policy set`: a file replaces the policy that it was made from, and no other.

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Error, Result};
use govledger_model::{Policy, PolicyCheck, PolicyRule};

use super::{directory::Directory, file::PolicyFile, review};
use crate::{
    exit::{Explanation, problem_of, usage},
    output::counted,
    session::Session,
    terminal::{note, program, say},
};

/// The revision of a company's first policy, which nobody wrote.
const UNTOUCHED: u64 = 1;
const PRINTED_LINES: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Set {
    /// `-` is standard input. A file's `revision` is brought up to date afterwards
    file: PathBuf,
    /// Replace this revision, in place of the one that the file names
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    /// Let a file without a `revision` replace whatever is in force, and leave it without one
    #[arg(long, conflicts_with = "revision")]
    replace: bool,
}

impl Set {
    pub(super) async fn run(self, session: &Session<'_>) -> Result<()> {
        let (client, directory) = (&session.client, Directory::fetch(&session.client).await?);
        let file = PolicyFile::read(&self.file, &directory)?;
        let check = review::checked(session, &file, &directory).await?.value;
        let base = self.base(&file, &check, &directory)?;
        if base != check.revision && (session.options.dry_run || !session.options.confirm) {
            note!(
                "This would be refused: it is for revision {base}, and the policy is at {}.",
                check.revision
            );
        }
        // Only the server can tell that nobody has come between, so a stale file is sent too.
        let set = match session.submit(client.set_policy(&file.policy).if_match(base)).await {
            Ok(Some(set)) => set,
            Ok(None) => return Ok(()),
            Err(error) => return Err(explained(file.blame(error, &directory), &file, base)),
        };
        // The file is brought up to date even if nobody reads the output.
        let printed = match session.options.json {
            true => session.announce(&set, ""),
            false => print_changes(&check, &directory).and_then(|()| session.announce(&set, &summary(&set))),
        };
        if let count @ 1.. = review::dead_count(&check) {
            note!("It has {}: see `{} policy check`.", counted(count, "dead part"), program());
        }
        if file.revision != Some(set.revision) && !(self.replace && file.revision.is_none()) {
            let (name, revision) = (file.name(), set.revision);
            match file.save_revision(revision) {
                Ok(()) => note!("Wrote revision {revision} into {name}."),
                Err(cause) => note!("Before its next use, give {name} the revision {revision}: {cause:#}."),
            }
        }
        printed
    }

    /// The revision that the file may replace.
    fn base(&self, file: &PolicyFile, check: &PolicyCheck, directory: &Directory) -> Result<u64> {
        let loses_nothing = check.unobserved.is_empty() && check.changes.iter().all(|it| it.before.is_none());
        match self.revision.or(file.revision) {
            _ if review::changes_nothing(check) => Ok(check.revision),
            Some(revision)
                if self.revision.is_none() && revision == check.revision && moves_a_rule(check) =>
            {
                review::changes(check, directory).iter().for_each(|line| note!("{line}"));
                Err(usage(format_args!(
                    "{} moves a rule to another agent or group, as it would if a name had changed hands: if you mean that, add `--revision {revision}`",
                    file.name()
                )))
            }
            Some(revision) => Ok(revision),
            None if self.replace || loses_nothing || check.revision == UNTOUCHED => Ok(check.revision),
            None => {
                review::changes(check, directory).iter().for_each(|line| note!("{line}"));
                Err(usage(format_args!(
                    "{} has no `revision`, and would change or remove the rules above, which others may have \
                     made: if you mean that, add `--revision {}`",
                    file.name(),
                    check.revision
                )))
            }
        }
    }
}

/// A name in the file can have come to mean another agent or group, so even a file that nobody edited may do this.
fn moves_a_rule(check: &PolicyCheck) -> bool {
    let apart_from_whom = |rule: &Option<PolicyRule>| {
        let mut rule = PolicyRule { id: None, version: None, agent_id: None, ..rule.clone()? };
        rule.approvers.iter_mut().for_each(|approvers| approvers.group_id = None);
        serde_json::to_string(&rule).ok()
    };
    let before: HashSet<_> =
        check.changes.iter().filter_map(|change| apart_from_whom(&change.before)).collect();
    check
        .changes
        .iter()
        .filter_map(|change| apart_from_whom(&change.after))
        .any(|after| before.contains(&after))
        || !(check.observed.is_empty() || check.unobserved.is_empty())
}

fn print_changes(check: &PolicyCheck, directory: &Directory) -> Result<()> {
    let lines = review::changes(check, directory);
    lines.iter().take(PRINTED_LINES).try_for_each(|line| say!("{line}"))?;
    if lines.len() > PRINTED_LINES {
        say!("and {}", counted(lines.len() - PRINTED_LINES, "more line"))
    } else {
        Ok(())
    }
}

pub(super) fn summary(policy: &Policy) -> String {
    format!("The policy has {}, at revision {}.", counted(policy.rules.len(), "rule"), policy.revision)
}

fn explained(error: Error, file: &PolicyFile, base: u64) -> Error {
    if problem_of(&error).is_none_or(|problem| problem.code != "version_conflict") {
        return error;
    }
    let lines = vec![
        format!("The policy is not at revision {base}, which {} was to replace.", file.name()),
        format!("See what it would undo: {} policy diff {}", program(), file.argument()),
    ];
    error.context(Explanation { summary: "the file is stale, so nothing was changed", lines })
}
