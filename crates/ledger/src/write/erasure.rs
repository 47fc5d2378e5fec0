//! Finds the text that an erasure of a person removes.
//!
//! It reads the events themselves, and checks that they lead to the sealed root. An index or a view could have
//! been made to hide one, and the log would then record as erased a person whose text is still there.

use std::collections::BTreeSet;

use govledger_model::{Event, Fact, ForceAssigned, PrincipalId, Seq, TransferRequested};
use govledger_projections::State;
use govledger_store::Parts;
use uuid::Uuid;

use crate::integrity::hash_chain::{HashChain, parse_event};
use crate::integrity::merkle::StoredTree;
use crate::integrity::stored_events::StoredEvents;
use crate::write::encode::Extension;
use crate::{Damage, Result};

/// A search for the events with text that are by a person, or about them or one of their grants, delegations or
/// transfers. Nearly all of it is done before the command is queued, so that no flag waits for it.
#[derive(Clone)]
pub(crate) struct TextSearch {
    person: PrincipalId,
    subjects: BTreeSet<Uuid>,
    /// How far it has read.
    hashes: HashChain,
    found: Vec<Seq>,
}

impl TextSearch {
    pub(crate) fn new(person: PrincipalId) -> Self {
        Self { person, subjects: [person.0].into(), hashes: HashChain::default(), found: Vec::new() }
    }

    /// Reads on to the tree's head. `state` must include that head.
    pub(crate) async fn read(mut self, tree: StoredTree<'_>, state: &State) -> Result<Self> {
        let (person, company, head) = (self.person, tree.company, tree.head);
        let grants = state.access.grants_after(None).filter(|it| it.subject_id == person.0);
        let delegations = state.delegations.after(None).filter(|it| it.principal_id == person);
        self.subjects.extend(grants.map(|it| it.id.0).chain(delegations.map(|it| it.id.0)));
        let mut events =
            StoredEvents::new(tree.reader, company, (self.hashes.size(), head.size), Parts::Body);
        while let Some(chunk) = events.next().await? {
            for event in chunk {
                let link = event?.link;
                self.hashes.append(&link)?;
                self.consider(&link.event);
            }
        }
        if self.hashes.frontier.root() != head.root {
            return Err(
                Damage::Broken { seq: head.size, check: "or one before it is not what was sealed" }.into()
            );
        }
        Ok(self)
    }

    /// Reads the rest of the store, and then the batch that follows it. Gives the texts that are not erased yet.
    pub(crate) async fn finish(self, tree: StoredTree<'_>, extension: &Extension) -> Result<Vec<Seq>> {
        let state = &extension.chain.state;
        let mut search = self.read(tree, state).await?;
        for row in extension.rows.stored.events() {
            search.consider(&parse_event(row.seq, &row.body)?);
        }
        search.found.retain(|seq| !state.is_erased(*seq));
        Ok(search.found)
    }

    fn consider(&mut self, event: &Event) {
        // State has forgotten the transfers that have ended. Each begins with one of these events.
        if let Fact::TransferRequest(TransferRequested { from_owner_id, to_owner_id, .. })
        | Fact::TransferForceAssign(ForceAssigned { from_owner_id, to_owner_id, .. }) = &event.fact
            && [from_owner_id, to_owner_id].contains(&&self.person)
        {
            self.subjects.extend(event.subject);
        }
        let is_theirs = event.actor.id == Some(self.person)
            || event.subject.is_some_and(|id| self.subjects.contains(&id));
        if is_theirs && event.text.is_some() {
            self.found.push(event.seq);
        }
    }
}
