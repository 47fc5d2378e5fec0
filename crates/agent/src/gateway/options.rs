//! What the operator says of a server.

use std::{collections::HashSet, path::PathBuf, str::FromStr};

use anyhow::{Result, ensure};
use govledger_model::Label;

use super::Server;

/// The server, and how its calls are put to the ledger.
#[derive(Clone)]
pub struct Options {
    pub server: Server,
    /// The name of the run that the calls belong to. By default each connection has its own.
    pub session: Option<Label>,
    /// How long a call waits for an approval.
    pub wait_seconds: u64,
    /// Arguments that name a resource, besides those that have the usual names of paths.
    pub resources: Vec<ToolArgument>,
    /// Arguments that have such a name, and hold no path.
    pub not_paths: Vec<ToolArgument>,
    /// Per tool, the argument that holds its amount.
    pub amounts: Vec<ToolArgument>,
    /// The folders that the server resolves relative paths against.
    pub folders: Vec<PathBuf>,
}

/// Names one argument of one tool, as `TOOL=ARGUMENT`.
#[derive(Debug, Clone)]
pub struct ToolArgument {
    pub(super) tool: String,
    pub(super) argument: String,
}

impl FromStr for ToolArgument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(tool, argument)| !tool.is_empty() && !argument.is_empty());
        let (tool, argument) = parts.ok_or("expected TOOL=ARGUMENT, such as refund=invoice")?;
        Ok(Self { tool: tool.to_owned(), argument: argument.to_owned() })
    }
}

impl Options {
    /// What can be checked without the server.
    pub(super) fn check(&self) -> Result<()> {
        let mut tools = HashSet::new();
        for ToolArgument { tool, .. } in &self.amounts {
            ensure!(
                tools.insert(tool),
                "two arguments are named as the amount of `{tool}`, and a call has only one"
            );
        }
        for folder in &self.folders {
            ensure!(folder.has_root(), "`--folder {}`: give an absolute path", folder.display());
            if matches!(self.server, Server::Command(_)) && !folder.is_dir() {
                tracing::warn!("`--folder {}`: this machine has no such folder", folder.display());
            }
        }
        Ok(())
    }

    /// Each option that names a tool, with its spelling on the command line.
    pub(super) fn tool_arguments(&self) -> impl Iterator<Item = (&'static str, &ToolArgument)> {
        let lists =
            [("--resource", &self.resources), ("--not-a-path", &self.not_paths), ("--amount", &self.amounts)];
        lists.into_iter().flat_map(|(option, list)| list.iter().map(move |named| (option, named)))
    }
}
