//! Runs every check over a stream of entries, and weighs what they find.

use std::{iter::Peekable, ops::ControlFlow};

use govledger_laws::{Entry, Laws, MissingTexts, Text};
use govledger_log::{SignedCheckpoint, WitnessKey};
use govledger_model::{Digest, Event, Fact, Fingerprint, Seq};

use crate::{
    Anchor, Check, Finding, Freshness, Law, NotChecked, Options, Report, Verdict,
    anchors::{self, Mark},
    chain::{Chain, EventLine},
    commands::Commands,
    keys::Keys,
    notices::Notices,
    texts::{self, TextLine, Texts},
    trust::Trust,
};

/// An audit in progress. Push each entry in order, then finish.
pub struct Auditor {
    chain: Chain,
    keys: Keys,
    commands: Commands,
    laws: Laws,
    missing_texts: MissingTexts,
    notices: Notices,
    trust: Trust,
    pinned: Vec<Fingerprint>,
    head: Mark,
    since: Option<Mark>,
    witnessed: Vec<Mark>,
    witnesses: Vec<WitnessKey>,
    freshness: Option<Freshness>,
    redacted: bool,
    /// The bytes are not the signed ones, so there is no point in reading on.
    damage: Option<Finding>,
    /// The first fault in what the events say, with the last event that it rests on. It stands only if the
    /// bytes up to there turn out to be intact.
    fault: Option<(Finding, Seq)>,
    report: Report,
}

impl Auditor {
    /// Begins an audit of the entries that `checkpoint` covers. With `options.redacted`, texts are ignored.
    pub fn new(checkpoint: SignedCheckpoint, options: &Options) -> Result<Self, Finding> {
        Ok(Self {
            keys: Keys::new(options.key.as_ref(), &checkpoint)?,
            chain: Chain::new(checkpoint.unverified())?,
            commands: Commands::default(),
            laws: Laws::default(),
            missing_texts: MissingTexts::default(),
            notices: Notices::default(),
            trust: Trust::default(),
            pinned: options.trust.clone(),
            report: Report {
                checkpoint: Some(checkpoint.unverified().clone()),
                key: options.key.as_ref().map(ToString::to_string),
                anchor: options.since.as_ref().map(|anchor| anchor.checkpoint().unverified().clone()),
                ..Report::default()
            },
            head: Mark::new(Anchor::Checkpoint(checkpoint)),
            since: options.since.clone().map(Mark::new),
            witnessed: Vec::new(),
            witnesses: options.witnesses.clone(),
            freshness: options.freshness,
            redacted: options.redacted,
            damage: None,
            fault: None,
        })
    }

    /// Adds an earlier checkpoint that carries cosignatures, which the latest may not have yet.
    pub fn witnessed(mut self, checkpoint: SignedCheckpoint) -> Self {
        self.witnessed.push(Mark::new(Anchor::Checkpoint(checkpoint)));
        self
    }

    /// Takes the stored bytes of the next event and of its text record. Breaks once more would be useless.
    pub fn push(&mut self, event: &[u8], text: Option<&[u8]>) -> ControlFlow<()> {
        let mut texts = text.into_iter().map(|text| Ok(TextLine::read(text))).peekable();
        self.push_line(event, EventLine::read(event), &mut texts)?;
        self.end_texts(&mut texts);
        ControlFlow::Continue(())
    }

    pub(crate) fn push_line(
        &mut self,
        bytes: &[u8],
        line: EventLine,
        texts: &mut Peekable<impl Texts>,
    ) -> ControlFlow<()> {
        if self.damage.is_none() {
            self.damage = self.chain.push(bytes, &line).err();
        }
        match line.event {
            _ if self.damage.is_some() => return ControlFlow::Break(()),
            Ok(event) => {
                for mark in [&mut self.head].into_iter().chain(&mut self.since).chain(&mut self.witnessed) {
                    mark.observe(&self.chain, &event, line.hash);
                }
                self.judge(event, Digest(line.hash.0), texts);
            }
            Err(unknown) => self.note(Err(Check::Version.cannot_verify(unknown).at(self.chain.size()))),
        }
        ControlFlow::Continue(())
    }

    /// There are no more events. If they were cut short, the texts that remain are not to blame.
    pub(crate) fn end_events(&mut self, texts: &mut impl Texts) {
        if self.chain.finish().is_ok() {
            self.end_texts(texts);
        }
    }

    fn end_texts(&mut self, texts: &mut impl Texts) {
        if !self.redacted && self.damage.is_none() {
            self.note(texts::exhausted(texts, self.chain.size()));
        }
    }

    /// The next event could not be read.
    pub(crate) fn stop(&mut self, finding: impl FnOnce(&Chain) -> Finding) {
        self.damage = Some(finding(&self.chain));
    }

    fn judge(&mut self, event: Event, hash: Digest, texts: &mut Peekable<impl Texts>) {
        let text = self.take_text(&event, texts);
        self.notices.observe(&event, text.as_ref(), &mut self.report);
        if let Fact::ErasureCreate(erased) = &event.fact {
            self.report.texts.erased_count += self.missing_texts.mark_erased(&erased.sequences);
        }
        let handed_over = self.keys.observe(&event);
        self.note(handed_over);
        // After a fault the laws' picture of the company is wrong, and what they said would mislead.
        if self.fault.is_none() {
            self.trust.observe(&event);
            let lawful = self.commands.push(Entry { event, hash, text }, |command| {
                self.laws.judge(command).map_err(Finding::of_breach)
            });
            self.note(lawful);
        }
    }

    /// The event's text, unless it is hidden.
    fn take_text(&mut self, event: &Event, texts: &mut Peekable<impl Texts>) -> Option<Text> {
        if event.text.is_none() {
            return Some(Text::default());
        }
        match (!self.redacted).then(|| texts::take(texts, event)) {
            None => self.report.texts.unchecked_count += 1,
            Some(Ok(Some(text))) => {
                self.report.texts.checked_count += 1;
                return Some(text);
            }
            Some(Ok(None)) => self.missing_texts.insert(event.seq),
            Some(Err(finding)) => self.note(Err(finding)),
        }
        None
    }

    fn note(&mut self, outcome: Result<(), Finding>) {
        if let (Err(finding), None) = (outcome, &self.fault) {
            self.fault = Some((finding, self.chain.size()));
        }
    }

    /// Gives the verdict.
    pub fn finish(mut self) -> Report {
        self.report.checked_count = self.chain.size();
        let finding = self.weigh();
        // In a log that fails, a signature may be false.
        if finding.is_none() {
            self.trust.report(&self.pinned, &self.laws, &mut self.report);
        }
        self.notices.name_parties(&mut self.report);
        let settled = self.report.anchor.as_ref().map_or(0, |anchor| anchor.size);
        if let Some(finding) = finding.or_else(|| self.trust.check(&self.report, settled).err()) {
            return self.report.with(finding);
        }
        let (checked, not_checked) = self.scope();
        Report { verdict: Verdict::Verified, checked, not_checked, ..self.report }
    }

    /// The finding that decides: broken before unverifiable, and then the earliest event.
    fn weigh(&mut self) -> Option<Finding> {
        let damage = self.damage.take().or_else(|| self.chain.finish().err());
        let intact = |seq| damage.as_ref().is_none_or(|damage| damage.sequence.is_none_or(|bad| seq < bad));
        let mut findings: Vec<_> =
            self.fault.take().filter(|&(_, seq)| intact(seq)).map(|(fault, _)| fault).into_iter().collect();
        if damage.is_some() {
            findings.extend(damage);
        } else if findings.iter().all(|fault| fault.verdict == Verdict::Broken) {
            if findings.is_empty() {
                findings.extend(self.commands.finish().err());
            }
            findings.extend(self.missing_texts.finish().err().map(Finding::of_breach));
            findings.extend(self.keys.finish(self.head.checkpoint()).and_then(|()| self.compare()).err());
        }
        findings
            .into_iter()
            .min_by_key(|finding| (finding.verdict != Verdict::Broken, finding.sequence.unwrap_or(Seq::MAX)))
    }

    /// Compares the log with the anchor and with what the witnesses saw.
    fn compare(&mut self) -> Result<(), Finding> {
        if let Some(since) = &self.since {
            since.confirm(Check::Since, &self.keys, self.chain.size())?;
        }
        let mut findings = Vec::new();
        for witness in &self.witnesses {
            let marks = [&self.head].into_iter().chain(&self.witnessed).chain(&self.since);
            match anchors::coverage(witness, marks, &self.keys, self.chain.size(), self.freshness) {
                Ok(coverage) => self.report.witnesses.push(coverage),
                Err(finding) => findings.push(finding),
            }
        }
        // One witness that is late must not hide that another has seen a different history.
        findings.into_iter().min_by_key(|finding| finding.verdict != Verdict::Broken).map_or(Ok(()), Err)
    }

    /// What a verified log has shown, and what it has not.
    fn scope(&self) -> (Vec<Check>, Vec<NotChecked>) {
        let mut checked: Vec<_> = Check::BESIDES_LAWS.into_iter().chain(Law::ALL.map(Check::Law)).collect();
        checked.extend((!self.pinned.is_empty()).then_some(Check::Trust));
        let mut not_checked = Vec::new();
        let mut leave_out = |check, detail: &str| {
            checked.retain(|&other| other != check);
            not_checked.push(NotChecked { check, detail: detail.to_owned() });
        };
        if self.redacted {
            let detail = format!(
                "the export is redacted: {} text records were not seen",
                self.report.texts.unchecked_count
            );
            leave_out(Check::Text, &detail);
            leave_out(Check::Law(Law::ErasureIsRecorded), "the export is redacted");
        }
        if self.since.is_none() {
            leave_out(
                Check::Since,
                "no earlier checkpoint was given: the key's holder could have cut or rewritten the log",
            );
        }
        if self.pinned.is_empty() && self.trust.has_keys() {
            leave_out(
                Check::Trust,
                "no owner's key was pinned: the server could have enrolled the keys that signed",
            );
        }
        if self.witnesses.is_empty() {
            leave_out(
                Check::Witness,
                "no witness was required: others could have been shown another history",
            );
        } else if self.freshness.is_none() {
            let detail =
                "a cosignature of any age counted: the log could have been cut or rewritten after it";
            not_checked.push(NotChecked { check: Check::Witness, detail: detail.to_owned() });
        }
        not_checked.extend(self.laws.missed_text_counts().map(|(law, count)| NotChecked {
            check: Check::Law(law),
            detail: format!(
                "the text of {count} tool calls is erased, redacted or masked: only the rest was judged"
            ),
        }));
        (checked, not_checked)
    }
}
