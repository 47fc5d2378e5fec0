//! The last step of every answer: putting in what state does not hold, which is text, event hashes and presence.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use govledger_model::{
    ApiResource, Digest, EventHash, Filler, PresenceState, PrincipalId, Seq, Text, limits,
};
use serde::de::DeserializeOwned;

use crate::read::current::Current;
use crate::read::paging::Selection;
use crate::read::texts::Texts;
use crate::{Error, Result};

impl Current {
    /// Fills a resource with one lookup. `texts` are those that are at hand already.
    pub(crate) async fn fill<T: ApiResource>(&self, mut resource: T, mut texts: Texts) -> Result<T> {
        let mut wanted = Wanted::default();
        resource.fill(&mut wanted);
        self.fetch(&wanted, &mut texts, usize::MAX).await?;
        let mut found = Found { texts, online: self.online(&wanted.agents).await?, lacking_hash: None };
        resource.fill(&mut found);
        found.require_whole().map(|()| resource)
    }

    /// Fills as many of the first items as a page has room for, and at least one. It drops the others.
    pub(super) async fn fill_first<T: ApiResource>(
        &self,
        page: &mut Selection<impl Display + Copy, T>,
    ) -> Result<()> {
        loop {
            let (count, mut wanted, mut texts) = (page.items.len(), Wanted::default(), Texts::default());
            page.items.iter_mut().for_each(|(_, item)| item.fill(&mut wanted));
            let max_bytes = if count > 1 { limits::PAGE_BYTES } else { usize::MAX };
            let unread_count = self.fetch(&wanted, &mut texts, max_bytes).await?;
            if unread_count == 0 {
                let mut found =
                    Found { texts, online: self.online(&wanted.agents).await?, lacking_hash: None };
                page.items.iter_mut().for_each(|(_, item)| item.fill(&mut found));
                return found.require_whole();
            }
            // Texts are read in the order of the log, so what fitted only suggests how many items will.
            let fitted = count * (wanted.events.len() - unread_count) / wanted.events.len();
            page.truncate((fitted * 3 / 4).clamp(1, count / 2));
        }
    }

    /// Adds the wanted texts until they pass a size, and returns how many are left unread.
    async fn fetch(&self, wanted: &Wanted, texts: &mut Texts, max_bytes: usize) -> Result<usize> {
        let lacking = Vec::from_iter(wanted.events.iter().copied().filter(|seq| texts.hash(*seq).is_none()));
        let Some(last) = lacking.last() else { return Ok(0) };
        // A list reads its view after this commit was taken, so a row can come from a later one.
        let tip = if *last > self.head().size {
            self.company.confirmed_tip().await?
        } else {
            Arc::clone(&self.tip)
        };
        let source = Self { company: Arc::clone(&self.company), tip };
        let (mut unread, mut size_bytes) = (source.tree().committed(&lacking), 0);
        while !unread.is_empty() && size_bytes <= max_bytes {
            let mut chunk =
                source.tree().next_texts(&mut unread, |seq| source.state().is_erased(seq)).await?;
            chunk.keep_members(&wanted.members);
            size_bytes += chunk.size_bytes();
            texts.extend(&chunk);
        }
        Ok(unread.len())
    }
}

/// The first pass, which notes what an answer refers to.
#[derive(Default)]
struct Wanted {
    events: BTreeSet<Seq>,
    members: BTreeSet<&'static str>,
    agents: Vec<PrincipalId>,
}

impl Filler for Wanted {
    fn text<T: DeserializeOwned>(&mut self, name: &'static str, text: &mut Option<Text<T>>) {
        if let Some(seq) = text.as_ref().and_then(Text::seq) {
            self.events.insert(seq);
            self.members.insert(name);
        }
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

impl Found {
    fn require_whole(self) -> Result<()> {
        let lack =
            |seq| Error::internal(format!("an answer needs the hash of event {seq}, which was not found"));
        self.lacking_hash.map_or(Ok(()), |seq| Err(lack(seq)))
    }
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
