//! Fetches an export from a server. Its checkpoint is written last, so a folder that has one is complete.

pub(crate) mod update;

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, bail, ensure};
use govledger_audit::{CHECKPOINT_FILE, EARLIER_WITNESSED_FILE, EVENTS_FILE, TEXTS_FILE, WITNESSED_FILE};
use govledger_client::{Call, Client, Download};
use govledger_log::{Checkpoint, Cosigned, SignedCheckpoint};
use govledger_model::{Action, Decision, Order, Seq};
use tempfile::NamedTempFile;

use crate::terminal::Progress;

const ATTEMPTS: usize = 5;

/// What an export holds. Only a damaged log has fewer events than its checkpoint.
pub(crate) struct Exported {
    pub(crate) checkpoint: Checkpoint,
    pub(crate) event_count: u64,
}

pub(crate) async fn download_export(client: &Client, folder: &Path, redact: bool) -> Result<Exported> {
    // An earlier export is evidence: its checkpoint shows whether the log has been rewritten since.
    let is_taken = [CHECKPOINT_FILE, EVENTS_FILE, TEXTS_FILE].iter().any(|file| folder.join(file).exists());
    ensure!(
        !is_taken,
        "`{}` holds an export already: name another folder, or use `--update`",
        folder.display()
    );
    let witnessed = witnessed(client).await?;
    for _ in 0..ATTEMPTS {
        let signed = client.checkpoint().bytes().await?.to_vec();
        let checkpoint = SignedCheckpoint::parse(&signed)?.unverified().clone();
        let size = checkpoint.size;
        fs::create_dir_all(folder).with_context(|| format!("cannot make `{}`", folder.display()))?;
        let mut files = Vec::new();
        if !redact {
            files.push((
                TEXTS_FILE,
                fetch(client.log_texts(0, size), folder, "Fetching texts", size).await?.0,
            ));
            if was_erased_after(client, size).await? {
                continue;
            }
        }
        let (events, event_count) =
            fetch(client.log_events(0, size), folder, "Fetching events", size).await?;
        files.push((EVENTS_FILE, events));
        for (name, note) in witnessed_files(&witnessed).chain([(CHECKPOINT_FILE, signed)]) {
            let mut file = temporary_file(folder)?;
            file.write_all(&note)?;
            files.push((name, file));
        }
        for (name, file) in files {
            file.as_file().sync_all()?;
            file.persist_noclobber(folder.join(name))?;
        }
        return Ok(Exported { checkpoint, event_count });
    }
    bail!("text was erased during each of {ATTEMPTS} attempts: export again later")
}

/// The cosigned checkpoints. They are fetched before the export's own, so that this covers them.
async fn witnessed(client: &Client) -> Result<Cosigned> {
    // A server of govledger 0.1.0 has only the second route.
    for call in [client.all_witnessed(), client.witnessed()] {
        match call.bytes().await {
            Err(error) if error.code() == Some("not_found") => {}
            notes => {
                return Cosigned::parse(&notes?).context("cannot read the server's cosigned checkpoints");
            }
        }
    }
    Ok(Cosigned::default())
}

/// The latest has a file of its own, which is all that an auditor with govledger 0.1.0 reads.
fn witnessed_files(cosigned: &Cosigned) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let (latest, earlier) = (cosigned.iter().take(1).cloned(), cosigned.iter().skip(1).cloned());
    let files: [(_, Cosigned); 2] =
        [(WITNESSED_FILE, latest.collect()), (EARLIER_WITNESSED_FILE, earlier.collect())];
    files
        .into_iter()
        .filter(|(_, notes)| notes.latest().is_some())
        .map(|(name, notes)| (name, notes.to_string().into()))
}

/// Text that an erasure beyond the checkpoint has taken would be missing for no reason that the export shows.
async fn was_erased_after(client: &Client, size: Seq) -> Result<bool> {
    let erasures =
        client.receipts().query("action", Action::ErasureCreate).query("decision", Decision::Allow);
    match erasures.query("order", Order::Desc).limit(1).await {
        Ok(latest) => Ok(latest.items.iter().any(|erasure| erasure.sequence > size)),
        // A damaged log lists no receipts, and takes no erasure either.
        Err(error) if error.code().is_some_and(|code| code.starts_with("ledger_")) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The file, and how many lines it has.
async fn fetch(
    lines: Call<Download>,
    folder: &Path,
    doing: &'static str,
    size: Seq,
) -> Result<(NamedTempFile, u64)> {
    let (mut download, mut file) = (lines.stream().await?, temporary_file(folder)?);
    let (progress, mut line_count) = (Progress::new(doing), 0);
    while let Some(chunk) = download.chunk().await? {
        file.write_all(&chunk)?;
        line_count += chunk.iter().filter(|byte| **byte == b'\n').count() as u64;
        progress.show(line_count, size);
    }
    Ok((file, line_count))
}

fn temporary_file(folder: &Path) -> Result<NamedTempFile> {
    NamedTempFile::new_in(folder).with_context(|| format!("cannot write in `{}`", folder.display()))
}
