//! Gathers what is lawful, and what every report must mention all the same.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use govledger_laws::Text;
use govledger_log::SignedCheckpoint;
use govledger_model::{Action, ActorKind, Decision, Erased, Event, Fact, PrincipalId, Seq, TextField};

use crate::{
    AcceptEntry, ClockResetEntry, CorrectionEntry, ErasedTexts, ErasureEntry, OverrunEntry, Party, Report,
    ResumeEntry, RotationEntry,
    actions::{Significance, significance},
};

/// How many kinds of erased text a report names for one erasure.
const LISTED_KINDS: usize = 10;

/// Whose event it is, and of what kind.
type Origin = (ActorKind, Option<PrincipalId>, Action, Decision);

#[derive(Default)]
pub(crate) struct Notices {
    /// For each event that names a text record, an index into `origins`. An erasure comes long after the
    /// events that it lists, so four bytes are kept of each.
    origin_indexes: Vec<u32>,
    origins: Vec<Origin>,
    known_origins: HashMap<Origin, u32>,
    /// Each principal's latest name, with its event, unless that text is hidden.
    names: BTreeMap<PrincipalId, (Seq, String)>,
    erased: BTreeSet<Seq>,
}

/// The index of an event without a text record.
const NO_TEXT: u32 = u32::MAX;

impl Notices {
    pub(crate) fn observe(&mut self, event: &Event, text: Option<&Text>, report: &mut Report) {
        self.remember(event, text);
        let (sequence, at) = (event.seq, event.at);
        match significance(&event.fact) {
            Significance::Erasure(erased) => report.erasures.push(self.erasure(event, erased)),
            Significance::Resume(resumed) => {
                let abandoned = resumed.abandoned_checkpoint.as_ref();
                let abandoned = abandoned.and_then(|text| SignedCheckpoint::parse(text.as_bytes()).ok());
                report.resumes.push(ResumeEntry {
                    sequence,
                    at,
                    epoch: resumed.epoch,
                    verifier_key: resumed.verifier_key.clone(),
                    abandoned_checkpoint: abandoned.map(|signed| signed.unverified().clone()),
                });
            }
            Significance::Rotate(rotated) => report.rotations.push(RotationEntry {
                sequence,
                at,
                epoch: rotated.epoch,
                verifier_key: rotated.verifier_key.clone(),
            }),
            Significance::Accept => report.accepts.push(AcceptEntry { sequence, at }),
            Significance::ClockReset(reset) => {
                report.clock_resets.push(ClockResetEntry { sequence, from: reset.previous_at, to: at });
            }
            Significance::Overrun { agent_id, amount } => {
                report.overruns.push(OverrunEntry {
                    sequence,
                    at,
                    agent: Party::principal(agent_id),
                    amount,
                });
            }
            Significance::Correction(corrected) => report.corrections.push(CorrectionEntry {
                sequence,
                at,
                corrected_by: Party::of(event.actor.kind, event.actor.id),
                call_sequence: corrected.authorized_seq,
                old_amount: corrected.reserved.unwrap_or(0),
                cleared_overrun: corrected.cleared_overrun.unwrap_or(0),
                amount: corrected.amount.unwrap_or(0),
            }),
            Significance::DecidedOnSecret => report.decided_on_secret_count += 1,
            Significance::Founding(_) | Significance::None => {}
        }
    }

    /// Gives the parties their names. That waits for the end of the log, because a name can be erased later.
    pub(crate) fn name_parties(&self, report: &mut Report) {
        let of_erasures = report.erasures.iter_mut().flat_map(|erasure| {
            let actors = erasure.erased.iter_mut().map(|texts| &mut texts.actor);
            actors.chain([&mut erasure.erased_by]).chain(&mut erasure.person)
        });
        let parties = of_erasures
            .chain(report.overruns.first.iter_mut().map(|it| &mut it.agent))
            .chain(report.corrections.first.iter_mut().map(|it| &mut it.corrected_by))
            .chain(
                report
                    .signed_decisions
                    .iter_mut()
                    .chain(&mut report.unsigned_decisions)
                    .map(|it| &mut it.person),
            )
            .chain(report.trust_breaks.iter_mut().map(|it| &mut it.person));
        for party in parties {
            let known = party.id.and_then(|id| self.names.get(&id));
            party.name = known.filter(|(seq, _)| !self.erased.contains(seq)).map(|(_, name)| name.clone());
        }
    }

    fn remember(&mut self, event: &Event, text: Option<&Text>) {
        let origin = (event.actor.kind, event.actor.id, event.action(), event.decision());
        let index = event.text.map(|_| {
            *self.known_origins.entry(origin).or_insert_with(|| {
                self.origins.push(origin);
                u32::try_from(self.origins.len() - 1).unwrap_or(NO_TEXT)
            })
        });
        self.origin_indexes.push(index.unwrap_or(NO_TEXT));

        let sets_name = matches!(&event.fact, Fact::AgentCreate(it) if it.digests.contains_key(&TextField::Name))
            || matches!(&event.fact, Fact::AgentUpdate(it) if it.digests.contains_key(&TextField::Name));
        if sets_name {
            self.names.remove(&event.subject_as());
            let name = text.and_then(Text::name).map(|name| (event.seq, name.to_owned()));
            self.names.extend(name.map(|name| (event.subject_as(), name)));
        }
    }

    fn origin_of(&self, seq: Seq) -> Option<Origin> {
        let index = self.origin_indexes.get(usize::try_from(seq.checked_sub(1)?).ok()?)?;
        self.origins.get(usize::try_from(*index).ok()?).copied()
    }

    fn erasure(&mut self, event: &Event, erased: &Erased) -> ErasureEntry {
        let mut counts = BTreeMap::<Origin, u64>::new();
        for seq in &erased.sequences {
            if let Some(origin) = self.origin_of(*seq)
                && self.erased.insert(*seq)
            {
                *counts.entry(origin).or_default() += 1;
            }
        }
        // What bears on the eraser comes first, so that it cannot be pushed off the list by erasing much else.
        let mut kinds = Vec::from_iter(counts);
        kinds.sort_by_key(|((_, actor_id, ..), count)| (*actor_id != event.actor.id, Reverse(*count)));
        let unlisted = kinds.split_off(kinds.len().min(LISTED_KINDS));
        let kinds = kinds.into_iter().map(|((kind, id, action, decision), count)| ErasedTexts {
            actor: Party::of(kind, id),
            action,
            decision,
            count,
        });
        ErasureEntry {
            sequence: event.seq,
            at: event.at,
            actor_id: event.actor.id,
            principal_id: erased.principal_id,
            text_count: erased.sequences.len(),
            erased_by: Party::of(event.actor.kind, event.actor.id),
            person: erased.principal_id.map(Party::principal),
            erased: kinds.collect(),
            unlisted_count: unlisted.iter().map(|(_, count)| count).sum(),
        }
    }
}
