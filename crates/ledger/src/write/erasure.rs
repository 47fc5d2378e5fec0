//! Finds the text that an erasure removes without listing it: that of a person, or the other copies of a paused call.
//!
//! It reads the events themselves, and checks that they lead to the sealed root. An index or a view could have
//! been made to hide one, and the log would then record as erased what is still there.

use std::collections::BTreeSet;

use govledger_model::{
    Action, ApprovalId, ApprovalKind, Erase, Event, Fact, ForceAssigned, PrincipalId, Seq, TransferRequested,
};
use govledger_projections::State;
use govledger_store::Parts;
use uuid::Uuid;

use crate::integrity::hash_chain::{HashChain, parse_event};
use crate::integrity::merkle::StoredTree;
use crate::integrity::stored_events::StoredEvents;
use crate::write::encode::Extension;
use crate::{Damage, Result};

/// A search for events with text. Nearly all of it is done before the command is queued, so that no flag waits for it.
#[derive(Clone)]
pub(crate) struct TextSearch {
    sought: Sought,
    /// How far it has read.
    hashes: HashChain,
    found: Vec<Seq>,
}

#[derive(Clone)]
enum Sought {
    /// The events by a person, or about them or one of their grants, delegations, transfers, keys or tokens.
    Person { person: PrincipalId, subjects: BTreeSet<Uuid> },
    /// The copies of the calls that were paused for these approvals.
    Calls(BTreeSet<ApprovalId>),
}

impl TextSearch {
    /// Reads up to the tree's head, which must have every event that the erasure lists.
    pub(crate) async fn begin(erase: &Erase, tree: StoredTree<'_>, state: &State) -> Result<Self> {
        let sought = match erase.principal_id {
            Some(person) => Sought::Person { person, subjects: [person.0].into() },
            None => Sought::Calls(approvals_among(tree, erase.sequences.iter().flatten().copied()).await?),
        };
        Self { sought, hashes: HashChain::default(), found: Vec::new() }.read(tree, state).await
    }

    /// Reads on to the tree's head. `state` must include that head.
    async fn read(mut self, tree: StoredTree<'_>, state: &State) -> Result<Self> {
        let (company, head) = (tree.company, tree.head);
        match &mut self.sought {
            Sought::Person { person, subjects } => {
                let grants = state.access.grants_after(None).filter(|it| it.subject_id == person.0);
                let delegations = state.delegations.after(None).filter(|it| it.principal_id == *person);
                subjects.extend(grants.map(|it| it.id.0).chain(delegations.map(|it| it.id.0)));
                let keys = state.keys.after(None).filter(|it| it.key.principal_id == *person);
                subjects.extend(keys.map(|it| it.key.id.0));
            }
            Sought::Calls(approvals) if approvals.is_empty() => return Ok(self),
            Sought::Calls(_) => {}
        }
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
        if self.sought.takes(event) && event.text.is_some() {
            self.found.push(event.seq);
        }
    }
}

impl Sought {
    fn takes(&mut self, event: &Event) -> bool {
        match self {
            Self::Person { person, subjects } => {
                // State has forgotten the transfers that have ended. Each begins with one of these events.
                if let Fact::TransferRequest(TransferRequested { from_owner_id, to_owner_id, .. })
                | Fact::TransferForceAssign(ForceAssigned { from_owner_id, to_owner_id, .. }) = &event.fact
                    && [from_owner_id, to_owner_id].contains(&&*person)
                {
                    subjects.extend(event.subject);
                }
                if matches!(&event.fact, Fact::TokenIssue(issued) if issued.principal_id == *person) {
                    subjects.extend(event.subject);
                }
                event.actor.id == Some(*person) || event.subject.is_some_and(|id| subjects.contains(&id))
            }
            Self::Calls(approvals) => approval_of_call(event).is_some_and(|id| approvals.contains(&id)),
        }
    }
}

/// The approval whose call an event has a copy of: as its request, as a refusal that names it, or as the call itself.
#[expect(clippy::wildcard_enum_match_arm, reason = "no other event has the text of a call")]
fn approval_of_call(event: &Event) -> Option<ApprovalId> {
    match &event.fact {
        Fact::ApprovalRequest(asked) if asked.kind == ApprovalKind::ToolCall => event.subject.map(Into::into),
        Fact::Refused(Action::ToolCall, refused) => refused.approval_id,
        Fact::ToolCall(called) => called.approval_id,
        _ => None,
    }
}

/// The approvals whose calls these events have copies of.
async fn approvals_among(
    tree: StoredTree<'_>,
    sequences: impl Iterator<Item = Seq>,
) -> Result<BTreeSet<ApprovalId>> {
    let (mut unseen, mut approvals) = (BTreeSet::from_iter(sequences), BTreeSet::new());
    let sequences = Vec::from_iter(unseen.iter().copied());
    let mut unread = &sequences[..];
    while !unread.is_empty() {
        let chunk = tree.reader.chunk_among(tree.company.0, &mut unread, Parts::Body).await?;
        let lines = Vec::from_iter(chunk.unpack());
        tree.prove(&lines).await?;
        for line in lines {
            unseen.remove(&line.seq);
            approvals.extend(approval_of_call(&parse_event(line.seq, &line.body)?));
        }
    }
    unseen.first().map_or(Ok(approvals), |&seq| Err(Damage::Broken { seq, check: "is missing" }.into()))
}
