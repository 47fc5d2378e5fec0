//! Checks a company's log in a copy of the database: its seal, its whole chain, its texts, and that it reaches its anchors.

use std::collections::{BTreeMap, BTreeSet};

use govledger_audit::Progress;
use govledger_log::Hash;
use govledger_model::{CompanyId, Fact, Seq};
use govledger_store::{Parts, Reader};
use serde::Serialize;

use crate::admin::absent_texts::AbsentTexts;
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
    /// Its events verify, but text is gone that nobody erased.
    LostText,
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
    pub(super) of_backups: Vec<Anchor>,
}

impl Expected {
    pub(super) fn new(own: Result<Option<Anchor>>, of_backups: Vec<Anchor>) -> Result<Self> {
        let own = match own {
            Err(Error::Damaged(damage)) => Err(damage),
            anchor => Ok(anchor?),
        };
        Ok(Self { own, of_backups })
    }

    pub(super) fn own(&self) -> Option<&Anchor> {
        self.own.as_ref().ok()?.as_ref()
    }
}

pub(super) struct Examined {
    /// By the data folder's anchor alone.
    pub(super) finding: Finding,
    /// Where the log ends, if it verifies.
    pub(super) end: Option<Anchor>,
    /// The anchors of backups that it does not reach, which are all of them unless it verifies.
    pub(super) missed: Vec<Anchor>,
    /// Whether it verifies, and reaches the data folder's anchor if there is one.
    pub(super) reaches_own: bool,
}

/// The anchor that is furthest ahead.
pub(super) fn latest<'a>(anchors: impl IntoIterator<Item = &'a Anchor>) -> Option<&'a Anchor> {
    anchors.into_iter().reduce(|latest, anchor| if latest.is_before(anchor) { anchor } else { latest })
}

pub(super) async fn examine(
    reader: &Reader,
    keys: &Keys,
    expected: &Expected,
    progress: &mut (impl FnMut(Progress) + Send),
) -> Result<Examined> {
    let stops =
        Vec::from_iter(expected.own().into_iter().chain(&expected.of_backups).map(|anchor| anchor.size));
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
    let is_missed = |anchor: &&Anchor| log.as_ref().is_none_or(|log| !log.reaches(anchor));
    Ok(Examined {
        finding: Finding { company_id: keys.company, standing, sequence, anchored_sequence, detail },
        end,
        missed: expected.of_backups.iter().filter(is_missed).cloned().collect(),
        reaches_own: log.is_some() && expected.own().filter(is_missed).is_none(),
    })
}

/// A log that verifies.
struct Log {
    head: Head,
    /// The root after each of some numbers of events. There are none for an earlier schema, whose events only
    /// `migrate` can read and check.
    roots: BTreeMap<Seq, Hash>,
    /// The events whose text is absent, and which no erasure lists.
    lost_texts: Vec<Seq>,
}

impl Log {
    async fn read(
        reader: &Reader,
        keys: &Keys,
        stops: &[Seq],
        progress: &mut (impl FnMut(Progress) + Send),
    ) -> Result<Self> {
        let row = reader.head(keys.company.0).await?.ok_or(Error::UnknownCompany(keys.company))?;
        let mut log =
            Self { head: Head::unseal(&row, keys)?, roots: BTreeMap::new(), lost_texts: Vec::new() };
        match reader.check_schema().await {
            Err(govledger_store::Error::OlderSchema { .. }) => return Ok(log),
            outcome => outcome?,
        };
        loading::check_nothing_follows(reader, keys, &row).await?;
        let (mut chain, mut absent_texts, mut erased) =
            (HashChain::default(), AbsentTexts::default(), BTreeSet::<Seq>::new());
        let mut events = StoredEvents::new(reader, keys.company, (0, row.size), Parts::All);
        while let Some(chunk) = events.next().await? {
            for event in chunk {
                let event = event?;
                chain.append(&event.link)?;
                absent_texts.note(&event);
                if let Fact::ErasureCreate(erasure) = &event.link.event.fact {
                    erased.extend(&erasure.sequences);
                }
                if stops.contains(&chain.size()) {
                    log.roots.insert(chain.size(), chain.frontier.root());
                }
            }
            progress(Progress { done_count: chain.size(), total_count: row.size });
        }
        if chain.frontier.root() != log.head.root {
            return Err(Damage::Broken { seq: row.size, check: "does not lead to the sealed root" }.into());
        }
        log.lost_texts = absent_texts.lost(|seq| erased.contains(&seq)).collect();
        Ok(log)
    }

    fn judge(&self, own: &Result<Option<Anchor>, Damage>) -> (Standing, Option<String>) {
        match (own, self.lost_texts.first()) {
            (Ok(Some(anchor)), _) if !self.reaches(anchor) => {
                (Standing::LostEvents, Some(anchor.missed_by(&self.head).to_string()))
            }
            (Ok(_) | Err(Damage::Unanchored), Some(first)) => {
                let count = self.lost_texts.len();
                let detail = format!("event {first} lacks its text though nobody erased it ({count} in all)");
                (Standing::LostText, Some(detail))
            }
            (Ok(_), None) => (Standing::Sound, None),
            (Err(Damage::Unanchored), None) => (Standing::Unanchored, None),
            (Err(damage), _) => (Standing::LostEvents, Some(damage.to_string())),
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
