//! `drift`.

use anyhow::{Context, Result};
use govledger_audit::Verdict;
use govledger_ledger::{Damage, Error, Maintenance};
use govledger_model::CompanyId;
use serde::Serialize;
use serde_json::json;

use super::maintenance::chosen_companies;
use crate::{
    exit::{self, Exit},
    options::{LONG_TIMEOUT, Options},
    output::{self, counted},
    storage::Storage,
    terminal::{Progress, note, say},
};

#[derive(clap::Args)]
pub(crate) struct Drift {
    #[command(flatten)]
    storage: Storage,
    /// Also compare the state that the server at --url decides by
    #[arg(long)]
    live: bool,
}

#[derive(Serialize)]
struct Outcome {
    company_id: CompanyId,
    verdict: Verdict,
    #[serde(flatten)]
    found: Found,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Found {
    Compared(govledger_ledger::Drift),
    /// A log that does not verify has nothing to be compared with.
    Damaged {
        detail: String,
        /// The section of the runbook that mends it.
        #[serde(skip)]
        section: &'static str,
    },
}

impl Drift {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        let outcomes = self.outcomes(options).await.context(Exit::CannotVerify)?;
        let is_any = |verdict: &Verdict| outcomes.iter().any(|outcome| outcome.verdict == *verdict);
        let verdict =
            [Verdict::Broken, Verdict::CannotVerify].into_iter().find(is_any).unwrap_or(Verdict::Verified);
        if options.json {
            output::json(&json!({"verdict": verdict, "live": self.live, "companies": outcomes}))?;
        } else {
            outcomes.iter().try_for_each(|outcome| outcome.print(self.live))?;
        }
        if options.url.is_some() && !self.live {
            note!("The server's own state was not compared: `--live` does that.");
        }
        exit::with(verdict)
    }

    async fn outcomes(&self, options: &Options) -> Result<Vec<Outcome>> {
        let maintenance = Maintenance::inspect(&self.storage.config()).await?;
        let root = self.live.then(|| self.storage.folder.as_root(options)).transpose()?;
        let mut outcomes = Vec::new();
        for company_id in chosen_companies(maintenance.expected_company_ids().await?, options)? {
            let asked = match &root {
                Some(root) => {
                    Some(root.client.with_company(company_id).state_digest().timeout(LONG_TIMEOUT).await)
                }
                None => None,
            };
            // A server has no digest of a damaged company, and the damage is then what to report.
            let (digest, failure) = match asked.transpose() {
                Ok(answer) => (answer.map(|answer| answer.value), None),
                Err(error) => (None, Some(error)),
            };
            let bar = Progress::new("Replaying");
            let compared = maintenance.drift(company_id, digest, bar.follower()).await;
            if let Some(failure) = failure.filter(|_| compared.as_ref().is_ok_and(|drift| !drift.unanchored))
            {
                return Err(failure.into());
            }
            let (verdict, found) = match compared {
                Ok(drift) if drift.difference_count > 0 => (Verdict::Broken, Found::Compared(drift)),
                Ok(drift) if drift.unanchored => (Verdict::CannotVerify, Found::Compared(drift)),
                Ok(drift) => (Verdict::Verified, Found::Compared(drift)),
                Err(Error::Damaged(damage)) => {
                    let is_unknown = matches!(damage, Damage::Unsupported { .. });
                    let verdict = if is_unknown { Verdict::CannotVerify } else { Verdict::Broken };
                    let section =
                        if matches!(damage, Damage::RolledBack(_)) { "Lost events" } else { "A broken log" };
                    (verdict, Found::Damaged { detail: damage.to_string(), section })
                }
                Err(error) => return Err(error.into()),
            };
            outcomes.push(Outcome { company_id, verdict, found });
        }
        maintenance.close().await;
        Ok(outcomes)
    }
}

impl Outcome {
    fn print(&self, live: bool) -> Result<()> {
        let company = self.company_id;
        let drift = match &self.found {
            Found::Damaged { detail, section } => {
                return say!(
                    "{company}: the log does not verify: {detail}. See \"{section}\" in the recovery runbook"
                );
            }
            Found::Compared(drift) => drift,
        };
        if drift.unanchored {
            say!(
                "{company}: unanchored: this data folder cannot tell whether events after {} are missing. \
                 See `govledger log anchor`, `log resume` and `log accept`",
                drift.sequence
            )?;
            if drift.difference_count == 0 {
                return Ok(());
            }
        }
        if drift.difference_count == 0 {
            let also = if live { ", in the database or the running server" } else { "" };
            return say!("{company}: no drift as of event {}{also}", drift.sequence);
        }
        say!("{company}: {} as of event {}", counted(drift.difference_count, "difference"), drift.sequence)?;
        let rows = drift
            .differences
            .iter()
            .cloned()
            .map(|it| vec![it.table, it.row, it.field, it.expected, it.found]);
        output::grid(&["table", "row", "field", "expected", "found"], rows)?;
        if drift.differences.iter().any(|difference| difference.table.starts_with("view_")) {
            say!("No decision rests on a view. `govledger rebuild` writes them afresh.")?;
        }
        if drift.differences.iter().any(|difference| difference.table == "events") {
            say!("A rebuild does not mend `events`: see \"Drift\" in the recovery runbook.")?;
        }
        if drift.differences.iter().any(|difference| difference.table == "index") {
            say!("Lookups may miss events until `govledger rebuild` has written the index afresh.")?;
        }
        Ok(())
    }
}
