//! How trust passes from the auditor's key to the checkpoint.
//!
//! A key in the log proves nothing by being there. It counts only if the key before it handed over to it,
//! and so on back to the one that the auditor brought.

use govledger_log::{Error, Origin, SignedCheckpoint, VerifierKey};
use govledger_model::{CompanyId, Event};

use crate::{
    Check, Finding,
    actions::{Significance, significance},
};

pub(crate) struct Keys {
    trusted: VerifierKey,
    /// The key of each epoch that the log records, oldest first.
    recorded: Vec<VerifierKey>,
}

impl Keys {
    /// Checks the signature at once, unless it is that of a later epoch, which only the log can explain.
    pub(crate) fn new(trusted: Option<&VerifierKey>, checkpoint: &SignedCheckpoint) -> Result<Self, Finding> {
        let trusted = require_key(trusted)?;
        match checkpoint.verify(trusted) {
            Err(Error::NotSigned(_)) if is_of_later_epoch(checkpoint, trusted) => {}
            outcome => drop(outcome.map_err(|error| unsigned(&error, trusted, checkpoint))?),
        }
        Ok(Self { trusted: trusted.clone(), recorded: Vec::new() })
    }

    pub(crate) fn observe(&mut self, event: &Event) -> Result<(), Finding> {
        let (text, handover) = match significance(&event.fact) {
            Significance::Founding(created) if event.seq == 1 => (&created.verifier_key, None),
            Significance::Resume(it) => (&it.verifier_key, Some((it.epoch, &it.handover))),
            Significance::Rotate(it) => (&it.verifier_key, Some((it.epoch, &it.handover))),
            Significance::Founding(_)
            | Significance::Accept
            | Significance::Overrun { .. }
            | Significance::Correction(_)
            | Significance::DecidedOnSecret
            | Significance::ClockReset(_)
            | Significance::Erasure(_)
            | Significance::None => return Ok(()),
        };
        let key = text.parse().map_err(|error| Check::Key.broken_at(event.seq, error))?;
        if handover.is_some_and(|(epoch, signature)| !self.is_next(&key, epoch, signature)) {
            return Err(
                Check::Key.broken_at(event.seq, "the key of the epoch before did not hand over to this one")
            );
        }
        self.recorded.push(key);
        Ok(())
    }

    fn is_next(&self, key: &VerifierKey, epoch: u64, handover: &str) -> bool {
        self.recorded.last().is_some_and(|old| {
            matches!((old.origin(), key.origin()), (Ok(old), Ok(new)) if continues(&old, &new) && new.epoch == epoch)
                && old.handed_over(key, handover)
        })
    }

    /// The log has been read to its end.
    pub(crate) fn finish(&self, checkpoint: &SignedCheckpoint) -> Result<(), Finding> {
        match self.recorded.last() {
            Some(latest) if self.recorded.contains(&self.trusted) => {
                checkpoint.verify(latest).map(drop).map_err(|error| Check::Signature.broken(error))
            }
            _ => Err(Check::Key.broken("the log does not record the trusted key")),
        }
    }

    /// Every key that has spoken for this log. They can be believed once [`finish`](Self::finish) has passed.
    pub(crate) fn all(&self) -> impl Iterator<Item = &VerifierKey> {
        self.recorded.iter().chain([&self.trusted])
    }
}

fn is_of_later_epoch(checkpoint: &SignedCheckpoint, key: &VerifierKey) -> bool {
    let origins = (key.origin(), checkpoint.unverified().origin.parse::<Origin>());
    matches!(origins, (Ok(ours), Ok(theirs)) if continues(&ours, &theirs))
}

fn continues(earlier: &Origin, later: &Origin) -> bool {
    earlier.company == later.company && earlier.epoch < later.epoch
}

pub(crate) fn require_key(key: Option<&VerifierKey>) -> Result<&VerifierKey, Finding> {
    key.ok_or_else(|| {
        Check::Key.cannot_verify("no trusted key: pass the company's verifier key with `--key`")
    })
}

pub(crate) fn company_of(origin: &str) -> Result<CompanyId, Finding> {
    let company = origin.parse::<Origin>().ok().and_then(|origin| origin.company.parse().ok());
    company.ok_or_else(|| Check::Format.broken(format_args!("the origin `{origin}` names no company")))
}

/// A key of another log says nothing about this one. A wrong signature in this log's name is a forgery.
pub(crate) fn unsigned(error: &Error, key: &VerifierKey, checkpoint: &SignedCheckpoint) -> Finding {
    let origin = &checkpoint.unverified().origin;
    if let Error::NotSigned(name) = error
        && origin != key.name()
    {
        let next_step = if is_of_later_epoch(checkpoint, key) {
            ". The log was resumed, or its key rotated: `govledger audit` of an export, with this key, shows the new one"
        } else {
            ". What was signed before a rotation or a resumption needs the key of its time"
        };
        return Check::Key.cannot_verify(format_args!(
            "the key is for `{name}`, and the checkpoint is of `{origin}`{next_step}"
        ));
    }
    Check::Signature.broken(error)
}
