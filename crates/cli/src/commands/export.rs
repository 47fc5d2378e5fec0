//! `export`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::{
    download::{Exported, download_export},
    output::{self, counted},
    session::Session,
    terminal::{note, program, quoted, say},
};

#[derive(clap::Args)]
pub(crate) struct Export {
    /// The folder to write; it must hold no export yet
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave out names, reasons and all other text
    #[arg(long)]
    redact: bool,
}

impl Export {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        session.options.refuse_dry_run()?;
        let Exported { checkpoint, event_count } =
            download_export(&session.client, &self.out, self.redact).await?;
        if event_count != checkpoint.size {
            note!(
                "The log is damaged: it has {event_count} of the {} events of its checkpoint.",
                checkpoint.size
            );
        }
        let folder = self.out.display().to_string();
        if session.options.json {
            return output::json(&json!({"out": folder, "checkpoint": checkpoint, "redacted": self.redact}));
        }
        say!("Exported {} of {} to `{folder}`.", counted(event_count, "event"), checkpoint.origin)?;
        say!(
            "Check it: {} audit {}{}",
            program(),
            quoted(&folder),
            if self.redact { " --redacted" } else { "" }
        )
    }
}
