//! Which decisions lead to a key that the auditor trusts, and which rest on the server's word.
//!
//! The laws have checked each signature. What is left is whose key it is: trust passes from a key to those that it
//! vouched for, whenever that was. It reaches other people only from the pinned key, or from one that was vouched for
//! as an owner's, since the server could call anyone an owner.

mod entries;

use std::collections::{BTreeMap, HashMap};

use govledger_laws::Laws;
use govledger_model::{
    ApprovalId, Class, Event, Fact, Fingerprint, KeyId, PrincipalId, Ruling, Seq, Statement, Timestamp,
};

pub use self::entries::{BreakEntry, BreakKind, DecisionEntry, Unproven};
use crate::{Check, Finding, Party, Report};

struct Enrolment {
    holder: PrincipalId,
    key: Fingerprint,
    added: (Seq, Timestamp),
    revoked: Option<Revocation>,
}

struct Revocation {
    event: (Seq, Timestamp),
    signer: Option<Fingerprint>,
    is_by_holder: bool,
}

struct Vouch {
    key: Fingerprint,
    is_for_another: bool,
    of_owner: bool,
}

/// For each trusted key, whether it may vouch for other people's.
type Trusted<'a> = BTreeMap<&'a Fingerprint, bool>;

#[derive(Default)]
pub(crate) struct Trust {
    enrolments: BTreeMap<KeyId, Enrolment>,
    vouches: BTreeMap<Fingerprint, Vec<Vouch>>,
    /// The action, the amount and whether the class defaults to `deny`, for each pending request.
    requests: HashMap<ApprovalId, (String, Option<u64>, bool)>,
    /// Each with whether a person who has a key must sign it.
    decisions: Vec<(DecisionEntry, bool)>,
    recoveries: Vec<BreakEntry>,
}

impl Trust {
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other event is a decision, or bears on a key")]
    pub(crate) fn observe(&mut self, event: &Event) {
        let (actor, signer) =
            (event.actor.id.unwrap_or_default(), event.fact.signature().map(|it| it.key.clone()));
        let decision = |action_type, amount| DecisionEntry {
            sequence: event.seq,
            at: event.at,
            action: event.action(),
            subject: event.subject,
            action_type,
            amount,
            person: Party::principal(actor),
            key: signer.clone(),
            reason: None,
            use_not_compared: false,
        };
        match &event.fact {
            Fact::ApprovalRequest(it) => {
                let terms = (it.action_type.clone(), it.amount, it.class.is_some_and(Class::is_blocked));
                self.requests.insert(event.subject_as(), terms);
            }
            Fact::ApprovalDecide(it) => {
                let id = event.subject_as();
                let terms =
                    if it.partial { self.requests.get(&id).cloned() } else { self.requests.remove(&id) };
                if let Some((action_type, amount, is_grave)) =
                    terms.filter(|_| it.decision == Ruling::Approved)
                {
                    self.decisions.push((decision(Some(action_type), amount), is_grave));
                }
            }
            Fact::ApprovalExpire(_) | Fact::ApprovalWithdraw(_) => {
                drop(self.requests.remove(&event.subject_as()))
            }
            Fact::AgentLift(it) if it.cause.is_none() => self.decisions.push((decision(None, None), true)),
            Fact::AgentLiftAll(_) => self.decisions.push((decision(None, None), true)),
            Fact::OwnerRecover(_) => {
                self.recoveries.push(entry(
                    (event.seq, event.at),
                    BreakKind::Recovery,
                    event.subject_as(),
                    None,
                ));
            }
            Fact::KeyAdd(it) => {
                let (key, added) = (it.signature.key.clone(), (event.seq, event.at));
                let enrolment = Enrolment { holder: actor, key, added, revoked: None };
                self.enrolments.insert(event.subject_as(), enrolment);
            }
            Fact::KeyVouch(it) => {
                let Some(enrolment) = self.enrolments.get(&event.subject_as()) else { return };
                self.vouches.entry(it.signature.key.clone()).or_default().push(Vouch {
                    key: enrolment.key.clone(),
                    is_for_another: enrolment.holder != actor,
                    of_owner: Statement::parse(&it.signature.statement).is_some_and(|it| it.of_owner),
                });
            }
            Fact::KeyRevoke(_) => {
                if let Some(enrolment) = self.enrolments.get_mut(&event.subject_as()) {
                    let is_by_holder = enrolment.holder == actor;
                    enrolment.revoked =
                        Some(Revocation { event: (event.seq, event.at), signer, is_by_holder });
                }
            }
            _ => {}
        }
    }

    pub(crate) fn has_keys(&self) -> bool {
        !self.enrolments.is_empty()
    }

    fn trusted<'a>(&'a self, pinned: &'a [Fingerprint]) -> Trusted<'a> {
        let (mut trusted, mut reached) =
            (Trusted::new(), Vec::from_iter(pinned.iter().map(|key| (key, true))));
        while let Some((key, is_owners)) = reached.pop() {
            if trusted.get(key).is_some_and(|known| *known >= is_owners) {
                continue;
            }
            trusted.insert(key, is_owners);
            let vouches =
                self.vouches.get(key).into_iter().flatten().filter(|it| is_owners || !it.is_for_another);
            reached.extend(vouches.map(|it| (&it.key, is_owners && (it.of_owner || !it.is_for_another))));
        }
        trusted
    }

    /// Sorts the decisions, and lists the breaks.
    pub(crate) fn report(&self, pinned: &[Fingerprint], laws: &Laws, report: &mut Report) {
        let trusted = self.trusted(pinned);
        let is_trusted =
            |key: &Option<Fingerprint>| key.as_ref().is_some_and(|key| trusted.contains_key(key));
        // When each trusted key of a person began to bind them, and when a trusted signature ended that.
        let mut bound = BTreeMap::<PrincipalId, BTreeMap<&Fingerprint, (Seq, Seq)>>::new();
        let mut breaks = self.recoveries.clone();
        for (_, it) in self.enrolments.iter().filter(|(id, _)| laws.has_counted(**id)) {
            if !trusted.contains_key(&it.key) {
                breaks.push(entry(it.added, BreakKind::UnvouchedKey, it.holder, Some(&it.key)));
                continue;
            }
            let span = bound.entry(it.holder).or_default().entry(&it.key).or_insert((it.added.0, Seq::MAX));
            span.0 = span.0.min(it.added.0);
            let Some(Revocation { event, signer, is_by_holder }) = &it.revoked else { continue };
            if signer
                .as_ref()
                .and_then(|key| trusted.get(key))
                .is_some_and(|is_owners| *is_owners || *is_by_holder)
            {
                span.1 = event.0;
            } else {
                breaks.push(entry(*event, BreakKind::UnsignedRevocation, it.holder, Some(&it.key)));
            }
        }
        for (decision, is_grave) in &self.decisions {
            let mut spans =
                decision.person.id.and_then(|id| bound.get(&id)).into_iter().flat_map(BTreeMap::values);
            let reason = match &decision.key {
                key if is_trusted(key) => None,
                Some(_) if pinned.is_empty() => Some(Unproven::NoPinnedKey),
                Some(_) => Some(Unproven::UntrustedKey),
                None if *is_grave && spans.any(|(from, to)| (*from..*to).contains(&decision.sequence)) => {
                    Some(Unproven::KeyRemoved)
                }
                None => Some(Unproven::NoSignature),
            };
            let list =
                if reason.is_some() { &mut report.unsigned_decisions } else { &mut report.signed_decisions };
            let use_not_compared = decision.subject.is_some_and(|id| laws.could_not_compare(id.into()));
            list.push(DecisionEntry { reason, use_not_compared, ..decision.clone() });
        }
        breaks.sort_by_key(|it| it.sequence);
        (report.pinned_keys, report.trust_breaks) =
            (pinned.to_vec(), if pinned.is_empty() { Vec::new() } else { breaks });
    }

    /// Refuses a log that lacks a pinned key, or in which a decision after event `settled` follows a break.
    pub(crate) fn check(&self, report: &Report, settled: Seq) -> Result<(), Finding> {
        if let Some(key) =
            report.pinned_keys.iter().find(|key| !self.enrolments.values().any(|it| it.key == **key))
        {
            return Err(
                Check::Trust.cannot_verify(format_args!("nobody in this log has enrolled the key {key}"))
            );
        }
        let doubted = report.unsigned_decisions.iter().filter(|it| it.sequence > settled);
        let mut doubted =
            doubted.filter_map(|it| Some((it, it.reason.filter(|reason| reason.follows_a_break())?)));
        let Some((first, reason)) = doubted.next() else { return Ok(()) };
        let (seq, action, person, why) = (first.sequence, first.action, &first.person, reason.in_words());
        Err(Check::Trust
            .cannot_verify(format_args!("`{action}` at seq {seq}, in the name of {person}, {why}"))
            .at(seq))
    }
}

fn entry(
    (sequence, at): (Seq, Timestamp),
    kind: BreakKind,
    person: PrincipalId,
    key: Option<&Fingerprint>,
) -> BreakEntry {
    BreakEntry { sequence, at, kind, person: Party::principal(person), key: key.cloned() }
}
