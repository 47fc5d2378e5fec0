//! Checks a company's log in a copy of the database: its seal, its whole chain, and that it reaches its anchors.

use std::collections::BTreeMap;

use govledger_audit::Progress;
use govledger_log::Hash;
use govledger_model::{CompanyId, Seq};
use govledger_store::{Parts, Reader};
use serde::Serialize;

use crate::auth::keys::Keys;
use crate::integrity::anchors::Anchor;
use crate::integrity::hash_chain::HashChain;
use crate::integrity::head::Head;
use crate::integrity::loading;
use crate::integrity::stored_events::StoredEvents;
use crate::{Damage, Error, Result};

/// What a server on this data folder makes of a company.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Its log verifies, and has all that the folder has anchored.
    Sound,
    /// Its log verifies, and the folder has nothing to compare it with.
    Unanchored,
    /// Its log lacks events that are known to have been there.
    LostEvents,
    /// The database lacks the whole company.
    Missing,
    /// Its log does not verify.
    Broken,
}

/// A company in a backup.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The company.
    pub company_id: CompanyId,
    /// Its state.
    pub standing: Standing,
    /// How many events it has, if its log verifies.
    pub sequence: Option<Seq>,
    /// How many the data folder's anchor covers, if there is one.
    pub anchored_sequence: Option<Seq>,
    /// What is wrong with it.
    pub detail: Option<String>,
}

/// The anchors that a log should reach.
pub(super) struct Expected {
    /// The data folder's, which is `None` for a company that needs none yet.
    pub(super) own: Result<Option<Anchor>, Damage>,
    pub(super) of_backup: Option<Anchor>,
}

impl Expected {
    pub(super) fn new(own: Result<Option<Anchor>>, of_backup: Option<Anchor>) -> Result<Self> {
        let own = match own {
            Err(Error::Damaged(damage)) => Err(damage),
            anchor => Ok(anchor?),
        };
        Ok(Self { own, of_backup })
    }

    fn own(&self) -> Option<&Anchor> {
        self.own.as_ref().ok()?.as_ref()
    }
}

pub(super) struct Examined {
    /// By the data folder's anchor alone.
    pub(super) finding: Finding,
    /// Where the log ends, if it verifies.
    pub(super) end: Option<Anchor>,
    pub(super) misses_backup: bool,
}

pub(super) async fn examine(
    reader: &Reader,
    keys: &Keys,
    expected: &Expected,
    progress: &mut (impl FnMut(Progress) + Send),
) -> Result<Examined> {
    let stops =
        Vec::from_iter(expected.own().into_iter().chain(&expected.of_backup).map(|anchor| anchor.size));
    let (log, (standing, detail)) = match Log::read(reader, keys, &stops, progress).await {
        Ok(log) => {
            let judged = log.judge(&expected.own);
            (Some(log), judged)
        }
        Err(Error::UnknownCompany(_)) => (None, (Standing::Missing, None)),
        Err(Error::Damaged(damage)) => (None, (Standing::Broken, Some(damage.to_string()))),
        Err(error) => return Err(error),
    };
    let end = log.as_ref().map(|log| Anchor::from(&log.head));
    let (sequence, anchored_sequence) =
        (end.as_ref().map(|end| end.size), expected.own().map(|own| own.size));
    let is_missed = |anchor| log.as_ref().is_none_or(|log| !log.reaches(anchor));
    Ok(Examined {
        finding: Finding { company_id: keys.company, standing, sequence, anchored_sequence, detail },
        end,
        misses_backup: expected.of_backup.as_ref().is_some_and(is_missed),
    })
}

/// A log that verifies.
struct Log {
    head: Head,
    /// The root after each of some numbers of events. There are none for an earlier schema, whose events only
    /// `migrate` can read and check.
    roots: BTreeMap<Seq, Hash>,
}

impl Log {
    async fn read(
        reader: &Reader,
        keys: &Keys,
        stops: &[Seq],
        progress: &mut (impl FnMut(Progress) + Send),
    ) -> Result<Self> {
        let row = reader.head(keys.company.0).await?.ok_or(Error::UnknownCompany(keys.company))?;
        let mut log = Self { head: Head::unseal(&row, keys)?, roots: BTreeMap::new() };
        match reader.check_schema().await {
            Err(govledger_store::Error::OlderSchema { .. }) => return Ok(log),
            outcome => outcome?,
        };
        loading::check_nothing_follows(reader, keys, &row).await?;
        let mut chain = HashChain::default();
        let mut events = StoredEvents::new(reader, keys.company, (0, row.size), Parts::All);
        while let Some(chunk) = events.next().await? {
            for event in chunk {
                chain.append(&event?.link)?;
                if stops.contains(&chain.size()) {
                    log.roots.insert(chain.size(), chain.frontier.root());
                }
            }
            progress(Progress { done_count: chain.size(), total_count: row.size });
        }
        if chain.frontier.root() != log.head.root {
            return Err(Damage::Broken { seq: row.size, check: "does not lead to the sealed root" }.into());
        }
        Ok(log)
    }

    fn judge(&self, own: &Result<Option<Anchor>, Damage>) -> (Standing, Option<String>) {
        match own {
            Ok(Some(anchor)) if !self.reaches(anchor) => {
                (Standing::LostEvents, Some(anchor.missed_by(&self.head).to_string()))
            }
            Ok(_) => (Standing::Sound, None),
            Err(Damage::Unanchored) => (Standing::Unanchored, None),
            Err(damage) => (Standing::LostEvents, Some(damage.to_string())),
        }
    }

    /// Whether it has the anchor's history, or a later epoch has given that up.
    fn reaches(&self, anchor: &Anchor) -> bool {
        if anchor.origin != self.head.origin {
            anchor.origin.epoch < self.head.origin.epoch
        } else if anchor.size >= self.head.size {
            *anchor == (&self.head).into()
        } else {
            self.roots.get(&anchor.size).is_none_or(|root| *root == anchor.root)
        }
    }
}
