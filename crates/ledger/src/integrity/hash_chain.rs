//! The one check that stored events form a chain. Loading, catching up, rebuilding, importing, the search for
//! drift and the verification of a receipt all go through it.

use govledger_log::{Frontier, Hash, Node};
use govledger_model::{
    CompanyCreated, CompanyId, Digest, Event, EventError, Fact, LogUpgraded, RULES_VERSION, Seq,
};
use govledger_store::{EventIndex, Line};
use serde::{Deserialize, Serialize};

use crate::Damage;

/// The hashes at the end of a log: all that is needed to check or to append its next event.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HashChain {
    pub(crate) frontier: Frontier,
    pub(crate) last_hash: Hash,
}

/// An event that has the company and the sequence of its place, and what follows from its bytes alone.
pub(crate) struct Link {
    pub(crate) event: Event,
    pub(crate) hash: Hash,
    pub(crate) index: EventIndex,
}

impl Link {
    /// Reads an event from its row, which must also have the right hash.
    pub(crate) fn of_row(company: CompanyId, line: &Line) -> Result<Self, Damage> {
        Self::read(company, line.seq, &line.body, check_hash(line)?)
    }

    fn read(company: CompanyId, seq: Seq, body: &[u8], hash: Hash) -> Result<Self, Damage> {
        let event = parse_event(seq, body)?;
        if event.seq != seq || event.company != company {
            return Err(Damage::Broken { seq, check: "belongs elsewhere" });
        }
        Ok(Self { index: EventIndex::of(&event), event, hash })
    }
}

impl HashChain {
    pub(crate) fn size(&self) -> Seq {
        self.frontier.size()
    }

    /// Reads the bytes of the next event, as an export has them.
    pub(crate) fn read(&self, company: CompanyId, body: &[u8]) -> Result<Link, Damage> {
        Link::read(company, self.size() + 1, body, Hash::leaf(body))
    }

    /// Appends an event if it names the last hash, and returns the Merkle nodes that it completes.
    pub(crate) fn append(&mut self, link: &Link) -> Result<Vec<(Node, Hash)>, Damage> {
        if link.event.prev.0 != self.last_hash.0 {
            return Err(Damage::Broken { seq: link.event.seq, check: "does not follow the event before it" });
        }
        self.last_hash = link.hash;
        Ok(self.frontier.append(link.hash))
    }
}

/// Reads the stored bytes of the event at `seq`.
pub(crate) fn parse_event(seq: Seq, body: &[u8]) -> Result<Event, Damage> {
    let event = Event::parse(body).map_err(|error| {
        if let EventError::Malformed(_) = error {
            Damage::Broken { seq, check: "is not a valid event" }
        } else {
            Damage::Unsupported { seq, what: error.to_string() }
        }
    })?;
    // Later rules may use only events that are known here, and still forbid what these would allow.
    if let Fact::CompanyCreate(CompanyCreated { rules_version, .. })
    | Fact::LogUpgrade(LogUpgraded { rules_version }) = event.fact
        && rules_version > RULES_VERSION
    {
        return Err(Damage::Unsupported {
            seq,
            what: format!("rules version {rules_version} is unknown to this version of govledger"),
        });
    }
    Ok(event)
}

/// The hash of a stored event's bytes, if its row has the same.
pub(crate) fn check_hash(line: &Line) -> Result<Hash, Damage> {
    let hash = Hash::leaf(&line.body);
    if line.hash != hash.0 {
        return Err(Damage::Broken { seq: line.seq, check: "does not have its stored hash" });
    }
    Ok(hash)
}

/// Checks a text record against the digest that its event names. An absent record passes: it may be erased.
pub(crate) fn check_text(seq: Seq, named: Option<Digest>, record: Option<&[u8]>) -> Result<(), Damage> {
    if record.is_some_and(|record| named != Some(Digest(Hash::of(record).0))) {
        return Err(Damage::Broken { seq, check: "names another text than the stored one" });
    }
    Ok(())
}
