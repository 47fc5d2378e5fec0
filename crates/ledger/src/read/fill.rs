//! The last step of every answer: putting in what state does not hold, which is text, event hashes and presence.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use govledger_model::{ApiResource, Digest, EventHash, Filler, PresenceState, PrincipalId, Seq, Text};
use serde::de::DeserializeOwned;

use crate::read::current::Current;
use crate::read::texts::Texts;
use crate::{Error, Result};

impl Current {
    /// Fills a resource, or a page of them, with one lookup for all. `texts` are those that are at hand already.
    pub(crate) async fn fill<T: ApiResource>(&self, mut resource: T, mut texts: Texts) -> Result<T> {
        let mut wanted = Wanted::default();
        resource.fill(&mut wanted);
        let online = self.online(&wanted.agents).await?;
        let lacking: Vec<Seq> = wanted.events.into_iter().filter(|seq| texts.hash(*seq).is_none()).collect();
        if let Some(last) = lacking.last() {
            // A list reads its view after this commit was taken, so a row can come from a later one.
            let tip = if *last > self.head().size {
                self.company.confirmed_tip().await?
            } else {
                Arc::clone(&self.tip)
            };
            let source = Self { company: Arc::clone(&self.company), tip };
            texts.extend(&source.tree().texts(&lacking, |seq| source.state().is_erased(seq)).await?);
        }
        let mut found = Found { texts, online, lacking_hash: None };
        resource.fill(&mut found);
        match found.lacking_hash {
            Some(seq) => {
                Err(Error::internal(format!("an answer needs the hash of event {seq}, which was not found")))
            }
            None => Ok(resource),
        }
    }
}

/// The first pass, which notes what an answer refers to.
#[derive(Default)]
struct Wanted {
    events: BTreeSet<Seq>,
    agents: Vec<PrincipalId>,
}

impl Filler for Wanted {
    fn text<T: DeserializeOwned>(&mut self, _: &str, text: &mut Option<Text<T>>) {
        self.events.extend(text.as_ref().and_then(Text::seq));
    }

    fn hash(&mut self, hash: &mut EventHash) {
        if let EventHash::Of { seq } = hash {
            self.events.insert(*seq);
        }
    }

    fn presence(&mut self, agent: PrincipalId, _: &mut PresenceState) {
        self.agents.push(agent);
    }
}

/// The second pass, which replaces each reference.
struct Found {
    texts: Texts,
    online: HashSet<PrincipalId>,
    lacking_hash: Option<Seq>,
}

impl Filler for Found {
    fn text<T: DeserializeOwned>(&mut self, name: &str, text: &mut Option<Text<T>>) {
        if let Some(Text::Stored { seq }) = *text {
            *text = self.texts.member(seq, name).map(Text::Shown);
        }
    }

    fn hash(&mut self, hash: &mut EventHash) {
        if let EventHash::Of { seq } = *hash {
            match self.texts.hash(seq) {
                Some(found) => *hash = EventHash::Shown(Digest(found.0)),
                None => self.lacking_hash = Some(seq),
            }
        }
    }

    fn presence(&mut self, agent: PrincipalId, state: &mut PresenceState) {
        *state = if self.online.contains(&agent) { PresenceState::Online } else { PresenceState::Offline };
    }
}
