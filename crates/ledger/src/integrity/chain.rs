//! A log as the ledger holds it in memory.

use govledger_log::{Hash, Origin, VerifierKey};
use govledger_model::{Action, Seq};
use govledger_projections::{Record, State};
use govledger_store::HeadRow;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Result;
use crate::auth::keys::Keys;
use crate::integrity::hash_chain::HashChain;
use crate::integrity::head::Head;

/// All that is needed to decide a command and append its events. A clone is cheap.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub(crate) state: State,
    /// The id of the feed's last item, without which nothing would show that the last rows are missing.
    pub(crate) last_feed_id: Uuid,
    pub(crate) restarts: Vec<Restart>,
    #[serde(flatten)]
    pub(crate) hashes: HashChain,
}

/// A command with which a log went on from a backup. Another history may have had the same sequences.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Restart {
    pub(crate) first_seq: Seq,
    /// Of its last event.
    pub(crate) hash: Hash,
}

/// A chain that ends with a whole command, and its sealed head.
pub(crate) struct Tip {
    pub(crate) chain: Chain,
    pub(crate) head: Head,
    pub(crate) row: HeadRow,
}

impl Tip {
    /// Seals a chain that extends this one. Its origin changes only where the log has named a new key.
    pub(crate) fn followed_by(&self, chain: Chain, keys: &Keys) -> Result<Self> {
        let has_same_key = chain.state.company.verifier_key == self.chain.state.company.verifier_key;
        let origin = if has_same_key { self.head.origin.clone() } else { chain.origin()? };
        Ok(chain.seal(origin, keys))
    }
}

impl Chain {
    pub(crate) fn size(&self) -> Seq {
        self.hashes.size()
    }

    /// Takes note of the command that was just appended: the action of each event, and what it changed.
    pub(crate) fn end_command(
        &mut self,
        mut actions: impl ExactSizeIterator<Item = Action>,
        records: &[Record],
    ) {
        let ids =
            records.iter().filter_map(|it| if let Record::Feed(item) = it { Some(item.id) } else { None });
        self.last_feed_id = ids.max().unwrap_or(self.last_feed_id);
        let first_seq = self.size() + 1 - actions.len() as u64;
        if actions.any(|action| matches!(action, Action::LogResume | Action::LogAccept)) {
            self.restarts.push(Restart { first_seq, hash: self.hashes.last_hash });
        }
    }

    /// The origin that the log itself names: that of its latest key.
    pub(crate) fn origin(&self) -> Result<Origin> {
        Ok(self.state.company.verifier_key.parse::<VerifierKey>()?.origin()?)
    }

    pub(crate) fn seal(self, origin: Origin, keys: &Keys) -> Tip {
        let (size, root, next_due) = (self.size(), self.hashes.frontier.root(), self.state.next_due());
        let head = Head { origin, size, hash: self.hashes.last_hash, root, next_due };
        Tip { row: head.seal(keys), head, chain: self }
    }
}
