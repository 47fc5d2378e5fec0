//! The guided switch: a command that would break I1 says who conflicts, and how to resolve it in one step.

use std::env;

use anyhow::{Error, Result};
use govledger_client::Call;
use govledger_model::{I1Conflict, Reason, ResolveI1};
use serde::de::DeserializeOwned;

use crate::{
    exit::{self, Explanation, problem_of},
    output::Names,
    session::Session,
    terminal::{note, program, quoted},
};

#[derive(clap::Args)]
pub(crate) struct Guided {
    /// Switch these personal agents to the organization's billing in the same step
    #[arg(long, value_name = "AGENT", value_delimiter = ',', requires = "reason")]
    resolve_i1: Vec<String>,
}

impl Guided {
    pub(crate) async fn body(
        &self,
        session: &Session<'_>,
        reason: Option<&Reason>,
    ) -> Result<Option<ResolveI1>> {
        let Some(reason) = reason.filter(|_| !self.resolve_i1.is_empty()) else { return Ok(None) };
        let switch_to_organization = session.principals(&self.resolve_i1).await?;
        Ok(Some(ResolveI1 { switch_to_organization, reason: reason.clone() }))
    }
}

impl Session<'_> {
    /// Gives a refusal for I1 sentences with names, in place of ids and of advice meant for programs.
    pub(crate) async fn with_conflicts_named(&self, error: Error) -> Error {
        if conflicts_of(&error).is_empty() {
            return error;
        }
        let lines = explain(conflicts_of(&error), &self.names().await);
        error.context(Explanation {
            summary: "only its holder may be able to trigger a personal agent",
            lines,
        })
    }
    /// As [`change`](Self::change), for a command that takes `--resolve-i1`.
    pub(crate) async fn change_guided<T: DeserializeOwned>(
        &self,
        call: Call<T>,
        sentence: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        let Err(error) = self.change(call, sentence).await else { return Ok(()) };
        let conflicts = conflicts_of(&error);
        if conflicts.is_empty() {
            return Err(error);
        }
        let reported = exit::reported(&error, self.options);
        let words = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        note!("To let the organization pay instead, and do this in the same step:");
        note!("  {} {}", program(), resolving_arguments(words, conflicts));
        Err(reported)
    }
}

fn conflicts_of(error: &Error) -> &[I1Conflict] {
    problem_of(error).map_or(&[], |problem| &problem.conflicts)
}

/// A line or two for each conflict.
pub(crate) fn explain(conflicts: &[I1Conflict], names: &Names) -> Vec<String> {
    let mut lines = Vec::new();
    for conflict in conflicts {
        let (agent, holder) = (names.name(conflict.agent_id), names.name(conflict.credential_holder_id));
        let mut others: Vec<_> = conflict.principal_ids.iter().map(|id| names.name(id)).collect();
        others.extend(conflict.principal_count.map(|_| format!("and {} more", conflict.unlisted_count())));
        lines.push(match others.is_empty() {
            true => format!("{agent} would run on the subscription of {holder}, who is not an owner."),
            false => format!(
                "{agent} runs on {holder}'s subscription, and {} could trigger it too.",
                others.join(", ")
            ),
        });
        if !conflict.organization_ready {
            lines.push(format!("{agent} has not reported that it can run on the organization's billing."));
        }
    }
    lines
}

/// The arguments as typed, less the secrets, with the conflicting agents to switch.
fn resolving_arguments(mut typed: impl Iterator<Item = String>, conflicts: &[I1Conflict]) -> String {
    let mut kept = Vec::new();
    while let Some(word) = typed.next() {
        match word.split('=').next() {
            Some("--token" | "--totp") if !word.contains('=') => drop(typed.next()),
            Some("--token" | "--totp") => {}
            _ => kept.push(word),
        }
    }
    let agents: Vec<_> = conflicts.iter().map(|conflict| conflict.agent_id.to_string()).collect();
    let mut added = vec!["--resolve-i1".to_owned(), agents.join(",")];
    if !kept.iter().any(|word| word.split('=').next() == Some("--reason")) {
        added.extend(["--reason", "Others can now trigger it"].map(str::to_owned));
    }
    let end_of_options = kept.iter().position(|word| word == "--").unwrap_or(kept.len());
    kept.splice(end_of_options..end_of_options, added);
    kept.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
