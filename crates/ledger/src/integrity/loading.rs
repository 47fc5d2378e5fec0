//! Loads a company's log from the store, and verifies it against its sealed head and its anchor.

use govledger_log::Hash;
use govledger_store::{HeadRow, Parts, Reader};

use crate::auth::keys::Keys;
use crate::integrity::anchors::Anchor;
use crate::integrity::chain::{Chain, Tip};
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::integrity::replay::{Replay, Step};
use crate::integrity::snapshot;
use crate::{Damage, Error, Result};

/// A log that verifies.
pub(crate) struct Verified {
    pub(crate) tip: Tip,
    /// Where the replay began.
    pub(crate) snapshot: snapshot::Latest,
    /// False if it is behind its anchor, or has forked from it.
    pub(crate) reaches_anchor: bool,
}

/// Verifies the log from its snapshot on, and from its beginning if there is anything wrong with that.
pub(crate) async fn load(
    reader: &Reader,
    keys: &Keys,
    row: HeadRow,
    anchor: Option<&Anchor>,
) -> Result<Verified> {
    let head = Head::unseal(&row, keys)?;
    let tree = StoredTree { reader, company: keys.company, head: &head };
    check_nothing_follows(reader, keys, &row).await?;
    // A later epoch has given up the anchor's history on purpose.
    let anchor = anchor.filter(|anchor| anchor.origin.epoch >= head.origin.epoch);
    let snapshot = snapshot::read(reader, keys).await?.filter(|(chain, _)| chain.size() <= head.size);
    let mut resumed = None;
    if let Some((start, snapshot)) = snapshot {
        match from_snapshot(tree, start, anchor).await {
            Ok((chain, true)) => resumed = Some((snapshot, (chain, true))),
            Ok((_, false)) | Err(Error::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let (snapshot, (chain, reaches_anchor)) = match resumed {
        Some(resumed) => resumed,
        None => (snapshot::Latest::default(), replay(tree, Chain::default(), anchor).await?),
    };
    Ok(Verified { tip: Tip { chain, head, row }, snapshot, reaches_anchor })
}

async fn from_snapshot(
    tree: StoredTree<'_>,
    snapshot: Chain,
    anchor: Option<&Anchor>,
) -> Result<(Chain, bool)> {
    // With nothing left to replay, a log that has lost its last events would otherwise pass.
    let (size, company) = (snapshot.size(), tree.company.0);
    let last = tree.reader.chunk(company, size.saturating_sub(1), size, Parts::Body).await?;
    if last.first().map(|line| Hash::leaf(&line.body)) != Some(snapshot.hashes.last_hash) {
        return Err(Damage::Broken { seq: size, check: "is missing" }.into());
    }
    replay(tree, snapshot, anchor).await
}

/// The chain up to the head, and whether it passes through the anchor.
async fn replay(tree: StoredTree<'_>, start: Chain, anchor: Option<&Anchor>) -> Result<(Chain, bool)> {
    let mut replay = Replay::new(tree.company, start);
    let reaches_anchor = match anchor {
        None => true,
        Some(anchor) if anchor.origin != tree.head.origin || anchor.size > tree.head.size => false,
        Some(anchor) if anchor.size < replay.chain.size() => tree.extends(anchor.size, anchor.root).await?,
        Some(anchor) => {
            replay.read(tree.reader, anchor.size, drop).await?;
            replay.chain.hashes.frontier.root() == anchor.root
        }
    };
    replay.read(tree.reader, tree.head.size, drop).await?;
    Ok((replay.finish(tree.head.root)?, reaches_anchor))
}

/// Follows what other servers have appended since `tip`. What `visit` is shown counts only if this succeeds.
pub(crate) async fn catch_up(
    reader: &Reader,
    keys: &Keys,
    tip: &Tip,
    row: HeadRow,
    visit: impl FnMut(Step) + Send,
) -> Result<Tip> {
    let head = Head::unseal(&row, keys)?;
    let mut replay = Replay::new(keys.company, tip.chain.clone());
    replay.read(reader, head.size, visit).await?;
    Ok(Tip { chain: replay.finish(head.root)?, head, row })
}

/// Events and their head commit together, so one beyond a head that stands still was put there by hand.
pub(crate) async fn check_nothing_follows(reader: &Reader, keys: &Keys, row: &HeadRow) -> Result<()> {
    let company = keys.company.0;
    let beyond = reader.chunk(company, row.size, i64::MAX.unsigned_abs(), Parts::Hash).await?;
    match beyond.first() {
        Some(line) if reader.head(company).await?.as_ref() == Some(row) => {
            Err(Damage::Broken { seq: line.seq, check: "lies beyond the sealed head" }.into())
        }
        _ => Ok(()),
    }
}
