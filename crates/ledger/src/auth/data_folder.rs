//! The data folder's secrets: the master key and the root token.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use govledger_store::{Reader, Store};

use crate::auth::keys::MasterKey;
use crate::auth::seeds::Seeds;
use crate::files::{stage, sync_folder};
use crate::{Error, Result};

/// The file in the data folder that holds the root token, on one line.
pub const ROOT_TOKEN_FILE: &str = "root-token";
pub(crate) const KEY_FILE: &str = "secret.key";
/// The new master key, from just before a rotation commits until it has taken the old one's place.
pub(crate) const NEXT_KEY_FILE: &str = "secret.key.next";
/// The folder in the data folder that holds the secrets of webhooks.
pub const WEBHOOKS_FOLDER: &str = "webhooks";
const ROOT_TOKEN_NAME: &str = "root token";
const ROOT_TOKEN_MIN_CHARS: usize = 32;

/// The master key of the folder and of the store, and whether it was made just now.
pub(crate) async fn open_key(folder: &Path, store: &Store) -> Result<(MasterKey, bool)> {
    require_no_rotation(folder)?;
    let is_new = !folder.join(KEY_FILE).exists();
    if is_new {
        // A new key could only be the wrong one, and would be in the way of the right one.
        if store.key_fingerprint().await?.is_some() {
            return Err(foreign_key(folder, "the database"));
        }
        create(folder, KEY_FILE, &MasterKey::generate()?.to_text())?;
    }
    let key = read_key(folder)?;
    store.claim_key_fingerprint(&key.fingerprint()).await?;
    check_key(folder, &key, store).await?;
    Ok((key, is_new))
}

/// Refuses a store that was made under another key.
pub(crate) async fn check_key(folder: &Path, key: &MasterKey, store: &Reader) -> Result<()> {
    match store.key_fingerprint().await? {
        Some(fingerprint) if fingerprint != key.fingerprint() => {
            Err(other_key(folder, key, &fingerprint, "the database"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn foreign_key(folder: &Path, what: &'static str) -> Error {
    Error::ForeignKey { what, path: folder.join(KEY_FILE) }
}

/// The same, where the fingerprint of that other key is known.
pub(crate) fn other_key(folder: &Path, own: &MasterKey, fingerprint: &str, what: &'static str) -> Error {
    if !own.has_retired_key(fingerprint) {
        return foreign_key(folder, what);
    }
    let cause = format!(
        "{what} is from before a rotation, and needs the key that was set aside as `{}`; see \"A leaked master key\" \
         in the runbook",
        retired_key_file(Path::new(""), fingerprint).display()
    );
    Error::file(&folder.join(KEY_FILE), cause)
}

/// Where a rotation leaves the key that it has replaced.
pub(crate) fn retired_key_file(folder: &Path, fingerprint: &str) -> PathBuf {
    folder.join(format!("{KEY_FILE}.retired-{fingerprint:.8}"))
}

fn require_no_rotation(folder: &Path) -> Result<()> {
    let next = folder.join(NEXT_KEY_FILE);
    if next.exists() {
        let cause = "a rotation was interrupted; keep this file, and run `govledger rotate --confirm` again";
        return Err(Error::file(&next, cause));
    }
    Ok(())
}

pub(crate) fn read_key(folder: &Path) -> Result<MasterKey> {
    require_no_rotation(folder)?;
    read_key_file(&folder.join(KEY_FILE))
}

pub(crate) fn read_key_file(path: &Path) -> Result<MasterKey> {
    let cause = "a master key is 64 hex digits, and after a rotation also the line that follows them";
    MasterKey::parse(&read_line(path)?).ok_or_else(|| Error::file(path, cause))
}

/// The root token, if the folder has one.
pub(crate) fn read_root_token(folder: &Path) -> Result<Option<String>> {
    let path = folder.join(ROOT_TOKEN_FILE);
    path.exists().then(|| read_line(&path)).transpose()
}

/// What signs a company's checkpoints. Whoever can read the folder's master key has it, as the demo shows.
pub fn checkpoint_signer(
    folder: &Path,
    company: govledger_model::CompanyId,
    origin: &govledger_log::Origin,
) -> Result<govledger_log::Signer> {
    read_key(folder)?.for_company(company).signer(origin)
}

/// The root token. Servers of one database share it, until an operator writes another into the file.
pub(crate) async fn open_root_token(folder: &Path, master: &MasterKey, seeds: &Seeds<'_>) -> Result<String> {
    let (path, key) = (folder.join(ROOT_TOKEN_FILE), master.for_root_token());
    let token_of = |secret: &[u8; 32]| format!("gl_root_{}", hex::encode(secret));
    if !path.exists() {
        create(folder, ROOT_TOKEN_FILE, &token_of(&seeds.issue(ROOT_TOKEN_NAME, &key).await?))?;
    }
    let token = read_line(&path)?;
    if token.len() < ROOT_TOKEN_MIN_CHARS {
        return Err(Error::file(
            &path,
            format!("a root token has at least {ROOT_TOKEN_MIN_CHARS} characters"),
        ));
    }
    if master.has_retired_root_token(&token) {
        return Err(Error::file(
            &path,
            "a rotation has retired this root token; delete the file, or write another",
        ));
    }
    seeds.notice(ROOT_TOKEN_NAME, &key, |secret| token_of(secret) == token).await?;
    Ok(token)
}

fn read_line(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| Error::file(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}

/// Creates a file, unless another process is quicker.
fn create(folder: &Path, name: &str, line: &str) -> Result<()> {
    let path = folder.join(name);
    let created = stage(folder, &format!("{line}\n")).and_then(|file| Ok(file.persist_noclobber(&path)?));
    match created.and_then(|_| sync_folder(folder)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Error::file(&path, error)),
        _ => Ok(()),
    }
}
