//! `report`.

use std::path::PathBuf;

use anyhow::Result;
use govledger_audit::{Anchor, Check, Verdict};
use govledger_report::{Scope, report};

use super::audit::{Trust, print_advice};
use crate::{
    exit, offline,
    options::Options,
    output,
    terminal::{Progress, say},
    times::Between,
};

#[derive(clap::Args)]
pub(crate) struct Report {
    /// The export
    dir: PathBuf,
    /// The page to write
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    #[command(flatten)]
    between: Between,
    /// A checkpoint or proof from earlier, which the log must still contain
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
}

impl Report {
    pub(crate) fn run(self, options: &Options) -> Result<()> {
        let Between { since, until } = self.between.checked()?;
        let anchor = self.checkpoint.as_deref().map(Anchor::read).transpose();
        let trust =
            self.trust.options(anchor.map_err(|finding| offline::failure(finding, options))?, options)?;
        let (audit, page) =
            report(&self.dir, &trust, Scope { since, until }, Progress::new("Reading").follower());
        // Also without a pass, so that no earlier page stays in its place and says "verified".
        output::save_page(&self.out, &page)?;
        if options.json {
            output::json(&audit)?;
        } else {
            say!("{audit}")?;
            print_advice(&audit)?;
            let what = match (audit.verdict, audit.check) {
                (Verdict::Verified, _) => "the report",
                (_, Some(Check::Trust)) => "only this verdict and who signed",
                _ => "only this verdict",
            };
            say!("Wrote {what} to `{}`.", self.out.display())?;
        }
        exit::with(audit.verdict)
    }
}
