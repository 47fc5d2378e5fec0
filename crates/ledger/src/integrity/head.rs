//! Where a log ends, under a seal that someone with only the database cannot make.

use govledger_log::{Hash, Origin, SignedCheckpoint};
use govledger_model::{Seq, Timestamp};
use govledger_store::HeadRow;

use crate::auth::keys::Keys;
use crate::{Damage, Result};

/// The end of a log, as a holder of the master key committed it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Head {
    pub(crate) origin: Origin,
    pub(crate) size: Seq,
    pub(crate) hash: Hash,
    pub(crate) root: Hash,
    pub(crate) next_due: Option<Timestamp>,
}

impl Head {
    pub(crate) fn seal(&self, keys: &Keys) -> HeadRow {
        let mut row = HeadRow {
            origin: self.origin.to_string(),
            size: self.size,
            hash: self.hash.0.to_vec(),
            root: self.root.0.to_vec(),
            next_due: self.next_due.map(Timestamp::micros),
            seal: Vec::new(),
        };
        row.seal = seal_of(&row, keys).as_bytes().to_vec();
        row
    }

    pub(crate) fn unseal(row: &HeadRow, keys: &Keys) -> Result<Self, Damage> {
        let read = || {
            Some(Self {
                origin: row.origin.parse().ok()?,
                size: row.size,
                hash: row.hash.as_slice().try_into().ok()?,
                root: row.root.as_slice().try_into().ok()?,
                next_due: row.next_due.map(Timestamp::from_micros),
            })
        };
        (seal_of(row, keys) == *row.seal).then(read).flatten().ok_or(Damage::Unsealed)
    }

    pub(crate) fn checkpoint(&self, keys: &Keys) -> Result<SignedCheckpoint> {
        Ok(keys.signer(&self.origin)?.sign(self.size, self.root)?)
    }
}

fn seal_of(row: &HeadRow, keys: &Keys) -> blake3::Hash {
    let next_due = row.next_due.map(i64::to_be_bytes);
    let next_due = next_due.as_ref().map_or(&[][..], |bytes| bytes);
    keys.seal("head", &[row.origin.as_bytes(), &row.size.to_be_bytes(), &row.hash, &row.root, next_due])
}
