//! Rejected tool calls. Each stays refused until its approval would have expired.

use std::collections::BTreeMap;

use govledger_model::{ApprovalId, Digest, PrincipalId, Timestamp};
use serde_json::{Value, json};

use super::{Request, relation::Relation};
use crate::Call;

/// A tool call that is asked for, or made.
pub(crate) struct Attempt<'a> {
    pub(crate) agent: Option<PrincipalId>,
    pub(crate) action: &'a str,
    pub(crate) amount: Option<u64>,
    pub(crate) request_digest: Option<Digest>,
    pub(crate) call: Option<&'a Call>,
}

/// Two attempts that share one of these are the same call.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Digest(Digest),
    /// All that the digest is over, as JSON.
    InTheClear(String),
}

impl Attempt<'_> {
    /// Masked text gives no identity, because a number and a string can have the same mask.
    fn identities(&self) -> impl Iterator<Item = Identity> {
        let in_the_clear = self.call.filter(|call| !call.has_mask()).map(|call| {
            let Call { resource, resources, commands, mentions, opaque, arguments } = call;
            let (who, arguments) = ((self.agent, self.action), arguments.as_ref().map(with_floats));
            json!((who, self.amount, resource, resources, commands, mentions, opaque, arguments)).to_string()
        });
        self.request_digest.map(Identity::Digest).into_iter().chain(in_the_clear.map(Identity::InTheClear))
    }
}

/// The same value with one spelling for each number and one order of members, as in RFC 8785.
fn with_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().map(|float| float + 0.0)),
        Value::Array(items) => items.iter().map(with_floats).collect(),
        Value::Object(members) => BTreeMap::from_iter(members)
            .into_iter()
            .map(|(name, it)| (name.clone(), with_floats(it)))
            .collect(),
        Value::Null | Value::Bool(_) | Value::String(_) => value.clone(),
    }
}

#[derive(Default)]
pub(crate) struct Rejections {
    by_expiry: BTreeMap<(Timestamp, ApprovalId), Vec<Identity>>,
    expiries: Relation<Identity, (Timestamp, ApprovalId)>,
}

impl Rejections {
    pub(crate) fn bind(&self, attempt: &Attempt<'_>, now: Timestamp) -> bool {
        !self.by_expiry.is_empty()
            && attempt.identities().any(|it| self.expiries.of(it).any(|(expires_at, _)| now < expires_at))
    }

    pub(super) fn add(&mut self, id: ApprovalId, Request { terms, requester, call, .. }: &Request) {
        let attempt = Attempt {
            agent: *requester,
            action: &terms.action_type,
            amount: terms.amount,
            request_digest: Some(terms.request_digest),
            call: call.as_deref(),
        };
        let (expiry, identities) = ((terms.expires_at, id), Vec::from_iter(attempt.identities()));
        identities.iter().for_each(|identity| self.expiries.add(identity.clone(), expiry));
        self.by_expiry.insert(expiry, identities);
    }

    /// A rejection that has run out is gone for good, even if the clock is then reset.
    pub(crate) fn forget_until(&mut self, now: Timestamp) {
        while let Some(first) = self.by_expiry.first_entry().filter(|first| first.key().0 <= now) {
            let (expiry, identities) = first.remove_entry();
            identities.into_iter().for_each(|identity| self.expiries.remove(identity, expiry));
        }
    }
}
