//! `rebuild`, `import` and `migrate`: an operator's writes to the database itself.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use govledger_audit::Verdict;
use govledger_ledger::{Error, Maintenance};
use govledger_log::VerifierKey;
use govledger_model::CompanyId;
use serde_json::json;

use crate::{
    arguments, exit,
    options::Options,
    output::{self, counted},
    storage::Storage,
    terminal::{Progress, Steps, say},
};

#[derive(clap::Args)]
pub(crate) struct Rebuild {
    #[command(flatten)]
    storage: Storage,
}

#[derive(clap::Args)]
pub(crate) struct Import {
    /// The export, with its texts
    dir: PathBuf,
    /// The company's key, or a file with it
    #[arg(long, value_name = "VKEY", value_parser = arguments::key)]
    key: VerifierKey,
    #[command(flatten)]
    storage: Storage,
}

#[derive(clap::Args)]
pub(crate) struct Migrate {
    #[command(flatten)]
    storage: Storage,
}

impl Rebuild {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let config = self.storage.config();
        // Looking first keeps a wrong path from becoming a new database.
        let inspection = Maintenance::inspect(&config).await?;
        let companies = chosen_companies(inspection.company_ids().await?, options)?;
        inspection.close().await;
        let (maintenance, mut rebuilt) = (Maintenance::open(&config).await?, Vec::new());
        for company in companies {
            let size = maintenance.rebuild(company, Progress::new("Rebuilding").follower()).await;
            let size =
                size.with_context(|| format!("{company} is left as it was; `--company-id` picks another"))?;
            rebuilt.push(json!({"company_id": company, "sequence": size}));
            if !options.json {
                say!("{company}: rebuilt from {}", counted(size, "event"))?;
            }
        }
        maintenance.close().await;
        if options.json { output::json(&json!({"companies": rebuilt})) } else { Ok(()) }
    }
}

impl Import {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let maintenance = Maintenance::open(&self.storage.config()).await.map_err(|error| match error {
            Error::File { .. } => {
                anyhow!("{error}; an import needs the `secret.key` of the server that made the export")
            }
            other => other.into(),
        })?;
        let report = maintenance.import(&self.dir, &self.key, Progress::new("Importing").follower()).await;
        maintenance.close().await;
        let report = report?;
        if options.json {
            output::json(&report)?;
        } else {
            super::audit::print(&report)?;
            say!(
                "{}",
                if report.verdict == Verdict::Verified { "Imported." } else { "Nothing was imported." }
            )?;
        }
        exit::with(report.verdict)
    }
}

impl Migrate {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let mut steps = Steps::new("Moving and checking the events");
        let migration =
            govledger_ledger::migrate(&self.storage.config(), |it| steps.show(it.done_count, it.total_count))
                .await?;
        if options.json {
            return output::json(&migration);
        }
        for company in &migration.broken_companies {
            say!(
                "{company}: the log did not verify before the migration, and is carried over as it was. `govledger drift` names the event."
            )?;
        }
        if let Some(count) = migration.distributed_tables {
            say!("Citus has {} distributed by company.", counted(count, "table"))?;
        }
        if migration.granted_runtime_role {
            say!("The role `govledger_runtime` has its rights.")?;
        }
        say!("The schema is at version {}.", migration.version)
    }
}

/// `--company-id`, else all.
pub(super) fn chosen_companies(all: Vec<CompanyId>, options: &Options) -> Result<Vec<CompanyId>> {
    let companies = options.company_id.map_or(all, |company| vec![company]);
    ensure!(!companies.is_empty(), "the database has no company");
    Ok(companies)
}
