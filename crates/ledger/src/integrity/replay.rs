//! The one way in which stored events become state.

use govledger_log::{Hash, Node};
use govledger_model::{CompanyId, Digest, Event, Seq};
use govledger_projections::{Record, apply_command};
use govledger_store::{EventIndex, Parts, Reader};
use uuid::Uuid;

use crate::integrity::chain::Chain;
use crate::integrity::hash_chain::Link;
use crate::integrity::stored_events::StoredEvents;
use crate::{Damage, Result};

/// Checks and applies events, one at a time. Nothing that it yields can be trusted before its root has been
/// compared with a sealed or signed one.
pub(crate) struct Replay {
    company: CompanyId,
    pub(crate) chain: Chain,
    unfinished_command: Vec<Event>,
}

/// What one event adds.
pub(crate) struct Step {
    pub(crate) seq: Seq,
    pub(crate) hash: Hash,
    pub(crate) index: EventIndex,
    /// The digest of its text record.
    pub(crate) text: Option<Digest>,
    pub(crate) nodes: Vec<(Node, Hash)>,
    /// What its whole command changed, if it is the last of that command.
    pub(crate) records: Vec<Record>,
    /// The id of the last feed item before those records.
    pub(crate) previous_feed_id: Uuid,
}

impl Replay {
    /// Goes on from `chain`; from the beginning with `Chain::default()`.
    pub(crate) fn new(company: CompanyId, chain: Chain) -> Self {
        Self { company, chain, unfinished_command: Vec::new() }
    }

    /// Takes the stored bytes of the next event.
    pub(crate) fn push(&mut self, body: &[u8]) -> Result<Step, Damage> {
        self.apply(self.chain.hashes.read(self.company, body)?)
    }

    pub(crate) fn is_between_commands(&self) -> bool {
        self.unfinished_command.is_empty()
    }

    /// Takes the next event.
    pub(crate) fn apply(&mut self, link: Link) -> Result<Step, Damage> {
        let nodes = self.chain.hashes.append(&link)?;
        let Link { event, hash, index } = link;
        let mut step = Step {
            seq: event.seq,
            hash,
            index,
            text: event.text,
            nodes,
            records: Vec::new(),
            previous_feed_id: self.chain.last_feed_id,
        };
        let is_last = event.end;
        self.unfinished_command.push(event);
        if is_last {
            step.records = apply_command(&mut self.chain.state, &self.unfinished_command);
            self.chain.end_command(self.unfinished_command.iter().map(Event::action), &step.records);
            self.unfinished_command.clear();
        }
        Ok(step)
    }

    /// Takes the stored events up to `through`, and shows each step to `visit`.
    pub(crate) async fn read(
        &mut self,
        reader: &Reader,
        through: Seq,
        mut visit: impl FnMut(Step) + Send,
    ) -> Result<()> {
        let mut events = StoredEvents::new(reader, self.company, (self.chain.size(), through), Parts::Body);
        while let Some(chunk) = events.next().await? {
            for event in chunk {
                visit(self.apply(event?.link)?);
            }
        }
        Ok(())
    }

    /// Checks that it ends with a whole command and has this trusted root.
    pub(crate) fn require_root(&self, root: Hash) -> Result<(), Damage> {
        if self.chain.hashes.frontier.root() != root || !self.unfinished_command.is_empty() {
            let check = "or one before it is not what was sealed";
            return Err(Damage::Broken { seq: self.chain.size(), check });
        }
        Ok(())
    }

    /// The chain, if it does.
    pub(crate) fn finish(self, root: Hash) -> Result<Chain, Damage> {
        self.require_root(root).map(|()| self.chain)
    }
}
