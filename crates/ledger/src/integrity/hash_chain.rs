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

/// An event that has the company and the sequence of the next one, and the hash of its bytes.
pub(crate) struct Link {
    pub(crate) event: Event,
    pub(crate) hash: Hash,
}

impl HashChain {
    pub(crate) fn size(&self) -> Seq {
        self.frontier.size()
    }

    /// The damage of a log that ends before the next event.
    pub(crate) fn next_is_missing(&self) -> Damage {
        Damage::Broken { seq: self.size() + 1, check: "is missing" }
    }

    /// Reads the bytes of the next event, as an export has them.
    pub(crate) fn read(&self, company: CompanyId, body: &[u8]) -> Result<Link, Damage> {
        self.read_hashed(company, body, Hash::leaf(body))
    }

    /// Reads the next event from its row, which must also have the right sequence and hash.
    pub(crate) fn read_stored(&self, company: CompanyId, line: &Line) -> Result<Link, Damage> {
        if line.seq != self.size() + 1 {
            return Err(self.next_is_missing());
        }
        self.read_hashed(company, &line.body, check_hash(line)?)
    }

    fn read_hashed(&self, company: CompanyId, body: &[u8], hash: Hash) -> Result<Link, Damage> {
        let seq = self.size() + 1;
        let event = parse_event(seq, body)?;
        if event.seq != seq || event.company != company {
            return Err(Damage::Broken { seq, check: "belongs elsewhere" });
        }
        Ok(Link { event, hash })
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

/// The columns by which the store finds an event. No hash covers them.
pub(crate) fn index_of(event: &Event) -> EventIndex {
    EventIndex {
        id: event.id.0,
        at: event.at.micros(),
        action: event.action().as_str().to_owned(),
        decision: event.decision().as_str(),
        family: event.family().as_str(),
        actor_id: event.actor.id.map(Into::into),
        subject_id: event.subject,
        correlation_id: event.correlation_id.0,
    }
}
