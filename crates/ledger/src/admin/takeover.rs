//! Brings a data folder in line with a master key that has replaced its own: after `rotate`, and on each other
//! server that is given the new key.
//!
//! Each step may be repeated, and the last records that all are done.

use std::path::Path;

use govledger_log::Hash;
use govledger_model::{CompanyId, Seq};
use govledger_store::Store;

use crate::auth::data_folder::{KEY_FILE, ROOT_TOKEN_FILE, WEBHOOKS_FOLDER};
use crate::auth::keys::MasterKey;
use crate::integrity::anchors::Anchors;
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::{Error, Result, files};

/// Whether the folder's anchors and secrets are still those of an earlier key.
pub(super) fn is_due(master: &MasterKey, anchors: &Anchors) -> Result<bool> {
    Ok(master.is_successor()
        && match anchors.state.read()? {
            Some(state) => state.key_fingerprint != Some(master.fingerprint()),
            None => !anchors.companies()?.is_empty(),
        })
}

/// Until then, each of its anchors would look like a loss.
pub(super) fn require_done(folder: &Path, master: &MasterKey, anchors: &Anchors) -> Result<()> {
    if is_due(master, anchors)? {
        let cause = "it is new to this folder. If the database is in place, start the folder's server once, which renews its \
                     anchors and secrets. If it is lost, put this file into a new folder, as after a lost disk";
        return Err(Error::file(&folder.join(KEY_FILE), cause));
    }
    Ok(())
}

/// Removes the folder's shared secrets, so that they are made anew, and signs its anchors with the new key.
/// The store must be known to be of that key.
pub(crate) async fn take_over(
    folder: &Path,
    store: &Store,
    master: &MasterKey,
    anchors: &Anchors,
) -> Result<()> {
    if !is_due(master, anchors)? {
        return Ok(());
    }
    files::remove(&folder.join(ROOT_TOKEN_FILE))?;
    files::remove(&folder.join(WEBHOOKS_FOLDER))?;
    files::sync_folder(folder).map_err(|error| Error::file(folder, error))?;
    for company in anchors.companies()? {
        match head_beyond_anchor(store, master, anchors, company).await {
            Ok(Some(head)) => anchors.note(company, &head),
            // The old anchor stays, and keeps the company from being served.
            Ok(None) | Err(Error::Damaged(_)) => {
                tracing::error!(%company, "the log does not extend what this folder had anchored before the rotation");
            }
            Err(error) => return Err(error),
        }
    }
    anchors.write().await?;
    anchors.state.change(|state| {
        state.seeds.clear();
        state.key_fingerprint = Some(master.fingerprint());
    })?;
    tracing::warn!("the master key is new to this folder, so its root token and webhook secrets are new too");
    Ok(())
}

/// The sealed head, if its log has all that the anchor covers. The old key's signature would prove nothing now: the
/// anchor counts because it lies in the data folder.
async fn head_beyond_anchor(
    store: &Store,
    master: &MasterKey,
    anchors: &Anchors,
    company: CompanyId,
) -> Result<Option<Head>> {
    let (Some(anchor), Some(row)) = (anchors.read_unverified(company)?, store.head(company.0).await?) else {
        return Ok(None);
    };
    let head = Head::unseal(&row, &master.for_company(company))?;
    let is_reached =
        has_history(StoredTree { reader: store, company, head: &head }, anchor.size, anchor.root).await?;
    Ok(is_reached.then_some(head))
}

/// Whether a log begins with the events of this tree, whatever its epoch.
pub(super) async fn has_history(tree: StoredTree<'_>, size: Seq, root: Hash) -> Result<bool> {
    if size < tree.head.size {
        tree.extends(size, root).await
    } else {
        Ok((size, root) == (tree.head.size, tree.head.root))
    }
}
