//! `log anchor`: holds a restored company against a checkpoint that was kept elsewhere.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use govledger_audit::{Anchor as Saved, CHECKPOINT_FILE, Verdict};
use govledger_ledger::{Anchoring, Maintenance};
use serde_json::json;

use crate::{
    exit::{self, usage},
    options::Options,
    output,
    storage::Storage,
    terminal::say,
};

#[derive(clap::Args)]
pub(crate) struct Anchor {
    /// The latest checkpoint, receipt's proof or export that you have
    saved: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

impl Anchor {
    pub(super) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        if !options.confirm {
            return Err(usage(
                "nothing was changed: add `--confirm` if nothing was recorded after this checkpoint. \
                 If something may have been, see `govledger log resume`",
            ));
        }
        let path = if self.saved.is_dir() { self.saved.join(CHECKPOINT_FILE) } else { self.saved };
        let checkpoint =
            match Saved::read(&path).map_err(|finding| anyhow!("`{}`: {finding}", path.display()))? {
                Saved::Checkpoint(checkpoint) => checkpoint,
                Saved::Proof(proof) => proof.checkpoint,
            };
        let maintenance = Maintenance::inspect(&self.storage.config()).await?;
        let outcome = maintenance.anchor(&checkpoint).await;
        maintenance.close().await;
        let ((company, anchoring), size) = (outcome?, checkpoint.unverified().size);
        let (verdict, sentence) = match anchoring {
            Anchoring::Reached => (Verdict::Verified, "the log ends there, and is served"),
            Anchoring::Lost => (
                Verdict::Broken,
                "the log lacks some of them. Import an export that has them, or run `govledger log resume`",
            ),
            Anchoring::Stale(stored) => bail!(
                "{company}: the checkpoint is stale, so nothing was changed. It covers {size} events and the \
                 database has {stored}, so it cannot show that none after those is missing. Give a later one, \
                 or run `govledger log resume` or `govledger log accept`"
            ),
            Anchoring::NotNeeded => bail!(
                "{company} is not unanchored, so nothing was changed. `govledger audit --since` holds a log \
                 against a checkpoint"
            ),
        };
        if options.json {
            output::json(&json!({"verdict": verdict, "company_id": company, "sequence": size}))?;
        } else {
            say!("{company}: anchored at {}; {sentence}.", output::counted(size, "event"))?;
        }
        exit::with(verdict)
    }
}
