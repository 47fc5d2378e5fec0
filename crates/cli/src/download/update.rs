//! Brings an export up to date. The new one is put together beside the old, and takes its place only once it is known
//! to extend it.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{BufWriter, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail};
use govledger_audit::{
    CHECKPOINT_FILE, EARLIER_WITNESSED_FILE, EVENTS_FILE, History, TEXTS_FILE, WITNESSED_FILE, read_entries,
};
use govledger_client::Client;
use govledger_log::SignedCheckpoint;
use govledger_model::{Event, Fact, Seq};

use super::{ATTEMPTS, Exported, fetch, was_erased_after, witnessed, witnessed_files};
use crate::terminal::Progress;

/// The new export while it is written, and once it is checked. One that is checked is only ever moved into place.
const DRAFT: &str = ".update-draft";
const READY: &str = ".update-ready";
/// The files of an export, in the order in which they are replaced.
const FILES: [&str; 5] = [TEXTS_FILE, EVENTS_FILE, EARLIER_WITNESSED_FILE, WITNESSED_FILE, CHECKPOINT_FILE];

pub(crate) struct Updated {
    pub(crate) exported: Exported,
    pub(crate) new_count: u64,
    /// The texts that the old export had, and that are erased now.
    pub(crate) erased_count: u64,
    pub(crate) is_redacted: bool,
}

/// Held while an export is updated.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make `{}`", folder.display()))?;
    let lock = File::open(folder)?;
    lock.try_lock().map_err(|_| anyhow!("another `export --update` is at work on `{}`", folder.display()))?;
    if folder.join(READY).exists() {
        check_ready(folder).with_context(|| {
            format!(
                "`{}` is no unfinished update of this export, so nothing was changed",
                folder.join(READY).display()
            )
        })?;
        // Only a witness's key could check these. The export's own still hold, and the update fetches newer ones.
        for name in [EARLIER_WITNESSED_FILE, WITNESSED_FILE] {
            let staged = folder.join(READY).join(name);
            staged.exists().then(|| fs::remove_file(staged)).transpose()?;
        }
        move_into_place(folder)?;
    }
    Ok(lock)
}

/// What looks like an update that was cut off may have come with the export, from anyone. The old checkpoint is still in
/// place, because it is moved last.
fn check_ready(folder: &Path) -> Result<()> {
    let (ready, old) =
        (folder.join(READY), SignedCheckpoint::parse(&fs::read(folder.join(CHECKPOINT_FILE))?)?);
    // A link would be checked by what it leads to now, and may lead to the very file that it replaces.
    for path in FILES.map(|name| ready.join(name)).iter().chain([&ready]) {
        anyhow::ensure!(!path.is_symlink(), "`{}` is a symbolic link", path.display());
    }
    let folder_of = |name: &str| if ready.join(name).exists() { ready.as_path() } else { folder };
    let new = History::open_scattered(folder_of, Progress::new("Checking").follower(), drop)?;
    new.signed_by_own_key()?;
    anyhow::ensure!(new.extends(old.unverified())?, "it does not extend the export's checkpoint");
    Ok(())
}

pub(crate) async fn update_export(client: &Client, folder: &Path) -> Result<Updated> {
    let old = History::open(folder, Progress::new("Checking").follower(), drop);
    let old = old.map_err(|finding| {
        anyhow!(
            "`{}` is not intact, so it was left as it is: {}",
            folder.display(),
            govledger_audit::Report::from(finding)
        )
    })?;
    let updated = prepare(client, folder, &old).await;
    remove(&folder.join(DRAFT))?;
    let updated = updated?;
    move_into_place(folder)?;
    Ok(updated)
}

async fn prepare(client: &Client, folder: &Path, old: &History) -> Result<Updated> {
    let (draft, after, witnessed) = (folder.join(DRAFT), old.size(), witnessed(client).await?);
    let forked = |how: &dyn std::fmt::Display| {
        anyhow!(
            "the server's log does not extend the one in `{}`: {how}. Nothing was changed. Keep that export as evidence, and export to another folder",
            folder.display()
        )
    };
    for _ in 0..ATTEMPTS {
        let signed = client.checkpoint().bytes().await?.to_vec();
        let checkpoint = SignedCheckpoint::parse(&signed)?.unverified().clone();
        let size = checkpoint.size;
        if !checkpoint.origin.contains(&format!("/{}/", old.company())) {
            bail!(
                "`{}` is an export of another company than the one that you are logged in to",
                folder.display()
            );
        } else if size < after {
            return Err(forked(&format_args!("it has {size} events, and the export {after}")));
        }
        remove(&draft)?;
        fs::create_dir(&draft).with_context(|| format!("cannot write in `{}`", folder.display()))?;
        let mut fetched = vec![(
            EVENTS_FILE,
            fetch(client.log_events(after, size), &draft, "Fetching events", size - after).await?.0,
        )];
        if !old.is_redacted() {
            fetched.push((
                TEXTS_FILE,
                fetch(client.log_texts(after, size), &draft, "Fetching texts", size - after).await?.0,
            ));
            if was_erased_after(client, size).await? {
                continue;
            }
        }
        let new = draft.join("new");
        fs::create_dir(&new)?;
        fetched.into_iter().try_for_each(|(name, file)| file.persist(new.join(name)).map(drop))?;
        let erased_count = join(folder, &new, &draft, old.is_redacted())?;
        remove(&new)?;
        save(&draft.join(CHECKPOINT_FILE), &signed)?;
        let joined = History::open(&draft, Progress::new("Checking").follower(), drop);
        let checked = joined.and_then(|joined| joined.signed_by_own_key().map(|()| joined));
        let joined = checked.map_err(|finding| forked(&govledger_audit::Report::from(finding)))?;
        if witnessed.latest().is_some_and(|latest| !joined.has_signed(latest)) {
            return Err(forked(&"its cosigned checkpoint is of another history"));
        }
        // The export may hold a cosignature that this server lacks.
        let mut cosigned = old.cosigned().clone();
        witnessed.iter().filter(|it| joined.has_signed(it)).for_each(|it| cosigned.add(it.clone()));
        witnessed_files(&cosigned).try_for_each(|(name, notes)| save(&draft.join(name), &notes))?;
        File::open(&draft)?.sync_all()?;
        fs::rename(&draft, folder.join(READY))?;
        let exported = Exported { checkpoint, event_count: size };
        return Ok(Updated {
            exported,
            new_count: size - after,
            erased_count,
            is_redacted: old.is_redacted(),
        });
    }
    bail!("text was erased during each of {ATTEMPTS} attempts: export again later")
}

/// Writes the old lines and then the new ones, without the texts that new events erase. Gives how many those were.
fn join(old: &Path, new: &Path, joined: &Path, is_redacted: bool) -> Result<u64> {
    let mut erased = HashSet::<Seq>::new();
    for entry in read_entries(new)? {
        if let Ok(Event { fact: Fact::ErasureCreate(erasure), .. }) = Event::parse(&entry?.0) {
            erased.extend(erasure.sequences);
        }
    }
    let mut events = BufWriter::new(create(&joined.join(EVENTS_FILE))?);
    let mut texts =
        (!is_redacted).then(|| create(&joined.join(TEXTS_FILE)).map(BufWriter::new)).transpose()?;
    let mut erased_count = 0;
    for (entry, seq) in read_entries(old)?.zip(1..) {
        let (event, text) = entry?;
        events.write_all(&[&event, &b"\n"[..]].concat())?;
        match (text, &mut texts) {
            (Some(_), _) if erased.contains(&seq) => erased_count += 1,
            (Some(text), Some(texts)) => texts.write_all(&[&text, &b"\n"[..]].concat())?,
            _ => {}
        }
    }
    for (name, file) in [(EVENTS_FILE, Some(events)), (TEXTS_FILE, texts)] {
        let Some(mut file) = file else { continue };
        std::io::copy(&mut File::open(new.join(name))?, &mut file)?;
        file.into_inner()?.sync_all()?;
    }
    Ok(erased_count)
}

/// Finishes an update, also one that was cut off. The checkpoint goes last, and each file keeps its permissions.
fn move_into_place(folder: &Path) -> Result<()> {
    let ready = folder.join(READY);
    for name in FILES.into_iter().filter(|it| ready.join(it).exists()) {
        if let Ok(old) = fs::metadata(folder.join(name)) {
            fs::set_permissions(ready.join(name), old.permissions())?;
        }
        fs::rename(ready.join(name), folder.join(name))?;
    }
    File::open(folder)?.sync_all()?;
    remove(&ready)
}

fn save(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let mut file = create(path)?;
    file.write_all(content)?;
    file.sync_all()
}

/// A file that only its owner can read, like those of a first export.
fn create(path: &Path) -> std::io::Result<File> {
    std::os::unix::fs::OpenOptionsExt::mode(File::options().write(true).create_new(true), 0o600).open(path)
}

fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
