//! `policy test`: what would have happened to the recorded calls under another policy.

mod printing;

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use govledger_policy_tools::Backtest;

use self::printing::Printer;
use super::{
    file::PolicyFile,
    history::{History, Source},
    trial,
};
use crate::{
    exit::{Exit, FAILED},
    options::Options,
    terminal::note,
};

#[derive(clap::Args)]
pub(crate) struct Test {
    /// `-` is standard input [default: the policy in force]
    file: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
    /// Print every call that differs, a line each, in place of groups
    #[arg(long)]
    all: bool,
}

impl Test {
    /// Exit status 1 means that calls differ, so every failure to find out has another.
    pub(super) async fn run(self, options: &Options) -> Result<()> {
        let cannot_verify = |error: Error| match error.downcast_ref::<Exit>() {
            Some(_) => error,
            None => error.context(Exit::CannotVerify),
        };
        match self.replay(options).await.map_err(cannot_verify)? {
            0 => Ok(()),
            _ => Err(Exit::Quietly(FAILED).into()),
        }
    }

    /// Prints the report, and gives the number of calls that differ.
    async fn replay(self, options: &Options) -> Result<u64> {
        let History { log, since, directory, mut policy, upgraded_at } = self.source.open(options).await?;
        let in_force = self.file.as_ref().map(|_| policy.clone());
        if let Some(path) = &self.file {
            let file = PolicyFile::read(path, &directory)?;
            if let Some(revision) = file.revision.filter(|revision| *revision != policy.revision) {
                note!(
                    "{} is from revision {revision}, and the policy is at {}: see `policy diff`.",
                    file.name(),
                    policy.revision
                );
            }
            policy = trial::after(policy, &file)?;
        }
        let mut backtest = Backtest::new(policy, in_force, since, upgraded_at, directory.currency.clone());
        let printer = Printer { directory: &directory, since, as_json: options.json, lists_all: self.all };
        log.walk(backtest.begins_at(), |event, text| {
            let call = backtest.step(event, text).filter(|_| self.all);
            call.iter().try_for_each(|(kind, example)| printer.print_call(kind, example))
        })
        .await?;
        let report = backtest.report;
        if report.replayed == 0 && report.not_replayed.total() > 0 {
            return Err(anyhow!("no call could be replayed: {}", report.not_replayed));
        }
        printer.print(&report)?;
        Ok(report.differing.total)
    }
}
