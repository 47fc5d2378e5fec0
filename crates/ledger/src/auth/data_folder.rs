//! The data folder's secrets: the master key and the root token.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use govledger_store::{Reader, Store};

use crate::auth::keys::{MasterKey, random};
use crate::auth::seeds::Seeds;
use crate::files::{stage, sync_folder};
use crate::{Error, Result};

/// The file in the data folder that holds the root token, on one line.
pub const ROOT_TOKEN_FILE: &str = "root-token";
pub(crate) const KEY_FILE: &str = "secret.key";
const ROOT_TOKEN_NAME: &str = "root token";
const ROOT_TOKEN_MIN_CHARS: usize = 32;

/// The master key of the folder and of the store, and whether it was made just now.
pub(crate) async fn open_key(folder: &Path, store: &Store) -> Result<(MasterKey, bool)> {
    let is_new = !folder.join(KEY_FILE).exists();
    if is_new {
        // A new key could only be the wrong one, and would be in the way of the right one.
        if store.key_fingerprint().await?.is_some() {
            return Err(foreign_key(folder, "the database"));
        }
        create(folder, KEY_FILE, &hex::encode(random::<32>()?))?;
    }
    let key = read_key(folder)?;
    store.claim_key_fingerprint(&key.fingerprint()).await?;
    check_key(folder, &key, store).await?;
    Ok((key, is_new))
}

/// Refuses a store that was made under another key.
pub(crate) async fn check_key(folder: &Path, key: &MasterKey, store: &Reader) -> Result<()> {
    match store.key_fingerprint().await? {
        Some(fingerprint) if fingerprint != key.fingerprint() => Err(foreign_key(folder, "the database")),
        _ => Ok(()),
    }
}

pub(crate) fn foreign_key(folder: &Path, what: &'static str) -> Error {
    Error::ForeignKey { what, path: folder.join(KEY_FILE) }
}

pub(crate) fn read_key(folder: &Path) -> Result<MasterKey> {
    let path = folder.join(KEY_FILE);
    let mut key = [0; 32];
    hex::decode_to_slice(read_line(&path)?, &mut key)
        .map_err(|_| Error::file(&path, "a master key is 64 hex digits"))?;
    Ok(MasterKey::new(key))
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
pub(crate) async fn open_root_token(folder: &Path, key: &MasterKey, seeds: &Seeds<'_>) -> Result<String> {
    let (path, key) = (folder.join(ROOT_TOKEN_FILE), key.for_root_token());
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
