//! `backup` and `restore`.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::Result;
use govledger_audit::Verdict;
use govledger_ledger::{Finding, Restoration, Standing};

use crate::{
    exit::{self, usage},
    options::Options,
    output::{self, counted},
    storage::Storage,
    terminal::{Progress, note, say},
};

#[derive(clap::Args)]
pub(crate) struct Backup {
    /// The folder of this ledger's backups; each run adds one
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many to keep; older ones are deleted, and with them text that has since been erased
    #[arg(long, value_name = "N", default_value = "7")]
    keep: NonZeroUsize,
    #[command(flatten)]
    storage: Storage,
}

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// One backup, or the folder of `backup --out` for its latest verified one
    dir: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

impl Backup {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let (config, bar) = (self.storage.config(), Progress::new("Checking the backup"));
        let backup = govledger_ledger::back_up(&config, &self.out, self.keep, bar.follower()).await?;
        drop(bar);
        if options.json {
            output::json(&backup)?;
        } else {
            for finding in &backup.companies {
                say!("{}: {}", finding.company_id, state(finding))?;
            }
            say!("Backed up to `{}`, without `secret.key`.", backup.path.display())?;
            backup.expired.iter().try_for_each(|path| say!("Deleted `{}`.", path.display()))?;
        }
        if backup.schema_went_back {
            note!(
                "The backup is unverified: the database's schema is older than in the last verified backup. Find out \
                 who changed `schema_versions`. If you went back on purpose, migrate, or back up into a new folder."
            );
        } else if !backup.events_checked {
            note!(
                "The schema is an earlier release's, so no event was checked and no backup was deleted. Run \
                 `govledger migrate`, and back up again."
            );
        }
        if backup.companies.iter().any(|finding| finding.standing != Standing::Sound) {
            note!(
                "The backup is unverified, so it displaces no verified one. Mend each company above that is not \
                 sound: see the recovery runbook. If you gave its events up on purpose, back up into a new folder."
            );
        }
        exit::with(if backup.verified { Verdict::Verified } else { Verdict::Broken })
    }
}

impl Restore {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        if options.company_id.is_some() {
            return Err(usage(
                "a restore replaces every company, so leave out `--company-id` and `GOVLEDGER_COMPANY_ID`; \
                 `govledger import` loads a single one",
            ));
        }
        let bar = Progress::new("Checking the backup");
        let restoration =
            govledger_ledger::restore(&self.storage.config(), &self.dir, bar.follower()).await?;
        drop(bar);
        if options.json { output::json(&restoration) } else { print(&restoration) }?;
        let verdicts = Vec::from_iter(restoration.companies.iter().map(|finding| match finding.standing {
            Standing::Sound => Verdict::Verified,
            Standing::Unanchored => Verdict::CannotVerify,
            Standing::LostEvents | Standing::LostText | Standing::Missing | Standing::Broken => {
                Verdict::Broken
            }
        }));
        let worst = [Verdict::Broken, Verdict::CannotVerify].into_iter().find(|it| verdicts.contains(it));
        exit::with(worst.unwrap_or(Verdict::Verified))
    }
}

fn print(restoration: &Restoration) -> Result<()> {
    let (path, time) = (restoration.path.display(), output::to_the_second(restoration.created_at));
    if restoration.changed {
        say!("Restored `{path}`, made at {time}.")?;
    } else {
        say!("The database has the logs of `{path}` already, and is left as it is.")?;
    }
    for later in &restoration.passed_over {
        say!("`{}` is later, but unverified. To restore that one, name it.", later.display())?;
    }
    if let Some(folder) = &restoration.replaced {
        say!("The old database is in `{}`. No erasure reaches it, so delete it in time.", folder.display())?;
    }
    for finding in &restoration.companies {
        say!("{}: {}", finding.company_id, state(finding))?;
        say!("  {}", next_step(finding))?;
    }
    if restoration.needs_migration {
        say!("The schema is an earlier release's. Run `govledger migrate`, or serve it with that release.")?;
    }
    Ok(())
}

fn state(finding: &Finding) -> String {
    let (events, detail) = (
        counted(finding.sequence.unwrap_or_default(), "event"),
        finding.detail.as_deref().unwrap_or_default(),
    );
    match finding.standing {
        Standing::Sound => format!("sound, with {events}"),
        Standing::Unanchored => {
            format!("unanchored: this data folder cannot tell whether any came after its {events}")
        }
        Standing::LostEvents => format!("lost events: {detail}"),
        Standing::LostText => format!("lost text: {detail}"),
        Standing::Missing => "missing: the database no longer has it".into(),
        Standing::Broken => format!("broken: {detail}"),
    }
}

fn next_step(finding: &Finding) -> &'static str {
    match finding.standing {
        Standing::Sound if finding.anchored_sequence < finding.sequence => {
            "It will be served, but this data folder's anchor is older than the backup. If the folder was restored \
             too, delete its `anchors/` and `state.json` first: see \"A lost disk\" in the recovery runbook."
        }
        Standing::Sound => "This data folder has seen nothing that the backup lacks. It will be served.",
        Standing::Unanchored => {
            "Start a server, then run `govledger log anchor`, `log accept` or `log resume`: \
             see \"A lost disk\" in the recovery runbook."
        }
        Standing::LostEvents => {
            "Import an export that has them, or start a server and run `govledger log resume`: \
             see \"Lost events\" in the recovery runbook."
        }
        Standing::LostText if finding.anchored_sequence.is_none() => {
            "Put the text back from an earlier backup, or erase it. The company is also unanchored: \
             see \"Drift\" and \"A lost disk\" in the recovery runbook."
        }
        Standing::LostText => {
            "Put the text back from an earlier backup, or erase it: see \"Drift\" in the recovery runbook."
        }
        Standing::Missing => "Import an export of it, or give it up by deleting its file in `anchors/`.",
        Standing::Broken => {
            "Restore an earlier backup, or import an export: see \"A broken log\" in the recovery runbook."
        }
    }
}
