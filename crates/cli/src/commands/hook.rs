//! `hook`: decides one tool call for Claude Code.

use anyhow::Result;
use govledger_agent::{DEFAULT_WAIT_SECONDS, hook};

use crate::{exit::Exit, options::Options, terminal::note};

#[derive(clap::Args)]
pub(crate) struct Hook {
    /// How long to wait for an approval. The hook's `timeout` must be at least 15 seconds longer
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_WAIT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=3_600))]
    wait: u64,
}

impl Hook {
    /// Every failure has the one exit status that blocks the call.
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        self.decide(options).await.map_err(|error| {
            format!("{error:#}").lines().for_each(|line| note!("{line}"));
            Exit::Quietly(hook::BLOCK).into()
        })
    }

    async fn decide(&self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        hook::run(options.agent_client()?, self.wait).await
    }
}
