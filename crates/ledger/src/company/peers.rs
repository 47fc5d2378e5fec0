//! Keeps anchors in step among the servers of one PostgreSQL database.
//!
//! A new folder cannot tell a restored database from a live one, and nothing in the database can tell it: a
//! backup would hold that too. A running server can. So the new one leaves a random number in the database, and
//! takes its anchors from answers that are sealed over that number, which no backup holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use govledger_model::{CompanyId, Seq};
use govledger_store::AnchorRequestRow;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::auth::keys::{Keys, random};
use crate::company::registry::Registry;
use crate::integrity::anchors::Anchor;
use crate::integrity::head::Head;
use crate::integrity::merkle::StoredTree;
use crate::shared::Shared;
use crate::{Damage, Error, Result};

/// How long a start waits for answers. Later ones count too, but until then the company is not served.
const JOIN_WAIT: Duration = Duration::from_secs(5);
const JOIN_PAUSE: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
struct Answer {
    checkpoint: String,
    seeds: BTreeMap<String, String>,
    /// So that the database cannot make a webhook seem new, and start at the present.
    cursors: BTreeSet<String>,
}

pub(crate) struct Peers {
    request_id: Uuid,
    unanchored: Mutex<BTreeSet<CompanyId>>,
    /// The size of each log when its anchor was last brought up to date.
    followed_sizes: Mutex<HashMap<Uuid, Seq>>,
}

impl Peers {
    /// Gets the anchors that this folder lacks, as far as running servers have them.
    pub(crate) async fn join(shared: &Shared) -> Result<Self> {
        shared.anchors.follow(&shared.store).await?;
        let anchored = BTreeSet::from_iter(shared.anchors.companies()?);
        let listed = shared.anchors.state.read()?.unwrap_or_default().companies;
        let stored = shared.store.companies().await?.into_iter().map(|(id, _)| CompanyId::from(id));
        let unanchored = stored.filter(|id| listed.contains(id) && !anchored.contains(id)).collect();
        let peers = Self {
            request_id: Uuid::from_bytes(random()?),
            unanchored: Mutex::new(unanchored),
            followed_sizes: Mutex::default(),
        };
        let deadline = Instant::now() + JOIN_WAIT;
        while !shared.store.is_exclusive() && peers.ask(shared).await? && Instant::now() < deadline {
            sleep(JOIN_PAUSE).await;
        }
        for company in peers.unanchored.lock().await.iter() {
            tracing::error!(%company, "the company is not served: {}; see \"A lost disk\" in the runbook", Damage::Unanchored);
        }
        shared.seeds().retire_doubted().await?;
        Ok(peers)
    }

    /// Takes the answers that have come, and asks for the rest. Returns whether a company is still unanchored.
    pub(crate) async fn ask(&self, shared: &Shared) -> Result<bool> {
        let mut unanchored = self.unanchored.lock().await;
        if unanchored.is_empty() {
            return Ok(false);
        }
        let (mut unasked, mut learnt) = (unanchored.clone(), None);
        for row in shared.store.anchor_requests(self.request_id).await? {
            let company = CompanyId::from(row.company);
            if row.body.is_empty() || !unanchored.contains(&company) {
                unasked.remove(&company);
                continue;
            }
            let keys = shared.master.for_company(company);
            if let Some((anchor, answer)) = unseal(&row, &keys) {
                shared.anchors.replace(&keys, None, anchor).await?;
                learnt = Some(answer);
                unasked.remove(&company);
                unanchored.remove(&company);
            }
        }
        if let Some(Answer { seeds, cursors, .. }) = learnt {
            shared.seeds().learn(seeds)?;
            shared.anchors.state.change(|state| state.cursors.extend(cursors))?;
            shared.anchors.write().await?;
        }
        // The operator may have anchored, resumed or accepted it meanwhile.
        if !unanchored.is_empty() {
            shared.anchors.companies()?.iter().for_each(|company| _ = unanchored.remove(company));
        }
        let request = |company: CompanyId| AnchorRequestRow {
            company: company.0,
            id: self.request_id,
            ..Default::default()
        };
        shared.store.put_anchor_requests(unasked.into_iter().map(request).collect()).await?;
        Ok(!unanchored.is_empty())
    }

    /// Answers the other servers, for each company that this one can vouch for.
    pub(crate) async fn answer(&self, shared: &Shared) -> Result<()> {
        let mut requests = shared.store.open_anchor_requests().await?;
        requests.retain(|request| request.id != self.request_id);
        if requests.is_empty() {
            return Ok(());
        }
        let (state, mut answered) = (shared.anchors.state.read()?.unwrap_or_default(), Vec::new());
        for mut row in requests {
            let keys = shared.master.for_company(row.company.into());
            if let Some(anchor) =
                unless_damaged(latest_trusted(shared, &keys).await)?.and_then(|(_, latest)| latest)
            {
                let checkpoint = anchor.checkpoint(&keys)?.to_string();
                row.body = serde_json::to_vec(&Answer {
                    checkpoint,
                    seeds: state.seeds.clone(),
                    cursors: state.cursors.clone(),
                })?;
                row.seal = seal_of(&row, &keys).as_bytes().to_vec();
                answered.push(row);
            }
        }
        Ok(shared.store.put_anchor_requests(answered).await?)
    }

    /// Anchors what other servers append, without loading a company. Otherwise a server that gets no requests
    /// would have old anchors, and would serve an old backup once the busy one is lost.
    pub(crate) async fn follow(&self, registry: &Registry) -> Result<()> {
        let mut followed_sizes = self.followed_sizes.lock().await;
        for (company, size) in registry.shared.store.companies().await? {
            if followed_sizes.get(&company) != Some(&size) {
                unless_damaged(advance_anchor(registry, company.into()).await)?;
                followed_sizes.insert(company, size);
            }
        }
        Ok(())
    }
}

async fn advance_anchor(registry: &Registry, company: CompanyId) -> Result<()> {
    // A writer goes by its own tip, so that must never be behind the anchor.
    if let Some(loaded) = registry.loaded(company) {
        return loaded.current().await.map(drop);
    }
    let (shared, keys) = (&registry.shared, registry.shared.master.for_company(company));
    match latest_trusted(shared, &keys).await? {
        (anchor, Some(latest)) if anchor.as_ref() != Some(&latest) => {
            shared.anchors.replace(&keys, anchor.as_ref(), latest).await
        }
        _ => Ok(()),
    }
}

/// A company's anchor, and the latest checkpoint that this server stands for: the stored head if that extends
/// the anchor, and otherwise the anchor again.
async fn latest_trusted(shared: &Shared, keys: &Keys) -> Result<(Option<Anchor>, Option<Anchor>)> {
    let anchor = shared.anchors.require(&shared.store, keys).await?;
    let row = shared.store.head(keys.company.0).await?;
    let Some(head) = row.and_then(|row| Head::unseal(&row, keys).ok()) else {
        return Ok((anchor.clone(), anchor));
    };
    let tree = StoredTree { reader: &shared.store, company: keys.company, head: &head };
    let latest = match &anchor {
        Some(old) if unless_damaged(old.is_reached_by(tree).await)? != Some(true) => old.clone(),
        _ => Anchor::from(&head),
    };
    Ok((anchor, Some(latest)))
}

/// Damage is for the company's writer to report.
fn unless_damaged<T>(outcome: Result<T>) -> Result<Option<T>> {
    if let Err(Error::Damaged(_)) = outcome { Ok(None) } else { outcome.map(Some) }
}

fn unseal(row: &AnchorRequestRow, keys: &Keys) -> Option<(Anchor, Answer)> {
    let answer: Answer =
        serde_json::from_slice(&row.body).ok().filter(|_| seal_of(row, keys) == *row.seal)?;
    let checkpoint = govledger_log::SignedCheckpoint::parse(answer.checkpoint.as_bytes()).ok()?;
    Some((Anchor::verified(&checkpoint, keys)?, answer))
}

fn seal_of(row: &AnchorRequestRow, keys: &Keys) -> blake3::Hash {
    keys.seal("anchor answer", &[row.id.as_bytes(), &row.body])
}
