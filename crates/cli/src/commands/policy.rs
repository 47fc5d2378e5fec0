//! `policy`: the policy as a file, one rule at a time, and questions about either.

mod add;
mod clauses;
mod directory;
mod edit;
mod explain;
mod file;
mod history;
mod preset;
mod review;
mod set;
mod show;
mod suggest;
mod test;
mod trial;

use std::path::PathBuf;

use anyhow::Result;
use govledger_model::Pattern;

pub(super) use self::preset::Preset;
use crate::{arguments::checked, options::Options, session::Session};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the rules
    Show {
        /// Print a file to edit and give to `policy set`
        #[arg(long)]
        toml: bool,
    },
    /// Replace the policy by a TOML or JSON file, unless someone has changed it since
    Set(set::Set),
    /// Validate a file, and list dead rules, exceptions and overruled rules
    Check {
        /// `-` is standard input [default: the policy in force]
        file: Option<PathBuf>,
    },
    /// Say what `policy set` would change
    Diff {
        /// `-` is standard input
        file: PathBuf,
    },
    /// Replay recorded calls under a file, and list those whose outcome would differ
    Test(test::Test),
    /// Say which rules match a call, and which of them decide it
    Explain(explain::Explain),
    /// Draft rules for an agent's calls that no rule permits
    Suggest(suggest::Suggest),
    /// Add a rule, or replace the one for the same tool, agent, resource and conditions
    Add(add::Add),
    /// Remove a rule
    Remove(edit::Remove),
    /// Allow and mark an agent's calls that no rule matches
    Observe(edit::Observe),
    /// Print a preset, to read it, or to edit a copy for `agent create --preset FILE`
    Preset {
        #[arg(value_parser = [preset::CODING])]
        name: String,
    },
}

impl Command {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let session = async || Session::open(options).await;
        match self {
            Self::Show { toml } => show::run(&session().await?, toml).await,
            Self::Set(command) => command.run(&session().await?).await,
            Self::Check { file } => review::check(&session().await?, file.as_deref()).await,
            Self::Diff { file } => review::diff(&session().await?, &file).await,
            Self::Test(command) => command.run(options).await,
            Self::Explain(command) => command.run(&session().await?).await,
            Self::Suggest(command) => command.run(options).await,
            Self::Add(command) => command.run(&session().await?).await,
            Self::Remove(command) => command.run(&session().await?).await,
            Self::Observe(command) => command.run(&session().await?).await,
            Self::Preset { .. } => preset::print(),
        }
    }
}

/// An argument that names tools, with or without `tool:`.
pub(super) fn tool_pattern(argument: &str) -> Result<Pattern, &'static str> {
    let name = argument.trim();
    let name: Pattern = checked(name.strip_prefix("tool:").unwrap_or(name))?;
    checked(&format!("tool:{name}"))
}
