//! An export, opened to be asked questions. Its events fit its checkpoint and its texts their events, before any is
//! shown. Who signed the checkpoint, and whether the events were lawful, is for [`audit_folder`](crate::audit_folder)
//! to say.

mod opening;

use std::{
    collections::HashMap,
    fs::File,
    ops::{ControlFlow, Range},
    os::unix::fs::FileExt,
    thread,
};

use govledger_describe::{Description, Directory, Entry, Reference};
use govledger_log::{
    Checkpoint, Cosigned, Fetched, Hash, Plan, Proof, SignedCheckpoint, VerifierKey, check_consistency,
};
use govledger_model::{CompanyId, Digest, Event, Seq, Timestamp};
use uuid::Uuid;

use crate::{Check, Finding, workers::InOrder};

/// A worker reads about so many bytes at a time.
const JOB_BYTES: usize = 256 << 10;

/// An export that has been checked. It keeps where each line lies, and reads it again when asked.
pub struct History {
    checkpoint: SignedCheckpoint,
    company: CompanyId,
    events: File,
    texts: Option<File>,
    /// For each event, its line and that of its text.
    spans: Vec<(Span, Span)>,
    nodes: Fetched,
    /// The events that later ones refer to, sorted by subject.
    referred: Vec<(Uuid, Seq)>,
    name_events: HashMap<Uuid, Seq>,
    directory: Directory,
    times: Range<Timestamp>,
    signature: Result<(), Finding>,
    /// The keys that the log records.
    keys: Vec<VerifierKey>,
    cosigned: Cosigned,
}

/// Where a line lies in its file, in eight bytes. The default is no line.
#[derive(Clone, Copy, Default)]
struct Span(u64);

impl Span {
    /// Enough for the longest line.
    const LENGTH_BITS: u32 = 22;

    fn new(start: u64, length: usize) -> Self {
        Self(start << Self::LENGTH_BITS | length as u64)
    }

    fn start(self) -> u64 {
        self.0 >> Self::LENGTH_BITS
    }

    fn length(self) -> usize {
        (self.0 & ((1 << Self::LENGTH_BITS) - 1)) as usize
    }
}

/// The bytes from the first of some lines to the last.
struct Stretch {
    start: u64,
    bytes: Vec<u8>,
}

impl Stretch {
    fn read(file: Option<&File>, spans: impl DoubleEndedIterator<Item = Span>) -> Result<Self, Finding> {
        let mut spans = spans.filter(|span| span.length() > 0);
        let (Some(file), Some(first)) = (file, spans.next()) else {
            return Ok(Self { start: 0, bytes: Vec::new() });
        };
        let last = spans.next_back().unwrap_or(first);
        let mut bytes = vec![0; (last.start() - first.start()) as usize + last.length()];
        let read = file.read_exact_at(&mut bytes, first.start());
        read.map_err(|error| {
            Check::Input.cannot_verify(format_args!("cannot read the export again: {error}"))
        })?;
        Ok(Self { start: first.start(), bytes })
    }

    fn line(&self, span: Span) -> Option<&[u8]> {
        (span.length() > 0).then(|| &self.bytes[(span.start() - self.start) as usize..][..span.length()])
    }
}

impl History {
    /// What it claims to be.
    pub fn checkpoint(&self) -> &SignedCheckpoint {
        &self.checkpoint
    }

    /// Whose log it is.
    pub fn company(&self) -> CompanyId {
        self.company
    }

    /// Its last event.
    pub fn size(&self) -> Seq {
        self.spans.len() as Seq
    }

    /// The times of its first and its last event.
    pub fn times(&self) -> Range<Timestamp> {
        self.times.clone()
    }

    /// Whether it has no texts.
    pub fn is_redacted(&self) -> bool {
        self.texts.is_none()
    }

    /// The latest names and rules.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Whether the key that the log itself records, after its handovers, signed the checkpoint. That shows something
    /// only to a reader who trusts the log's first event.
    pub fn signed_by_own_key(&self) -> Result<(), Finding> {
        self.signature.clone()
    }

    /// The event that gave a principal, group, space or channel its latest name.
    pub fn name_event(&self, id: Uuid) -> Option<Seq> {
        self.name_events.get(&id).copied()
    }

    /// The events with this subject that later ones refer to, oldest first.
    pub fn events_of(&self, subject: Uuid) -> impl Iterator<Item = Seq> + '_ {
        let rest = &self.referred[self.referred.partition_point(|(id, _)| *id < subject)..];
        rest.iter().take_while(move |(id, _)| *id == subject).map(|(_, seq)| *seq)
    }

    /// One event with its text.
    pub fn entry(&self, seq: Seq) -> Result<Entry, Finding> {
        self.entries(seq..seq + 1, |_| true)?.pop().ok_or_else(|| self.lacks(seq))
    }

    /// What `make` gives for an entry's description.
    pub fn describe<T>(&self, entry: &Entry, make: impl FnOnce(Description<'_>) -> T) -> Result<T, Finding> {
        let mut sequences = match entry.reference() {
            Some(Reference::Subject(id)) => self.events_of(id).collect(),
            Some(Reference::Event(seq)) => vec![seq],
            None => Vec::new(),
        };
        sequences.retain(|seq| (1..entry.event.seq).contains(seq));
        let earlier = sequences.into_iter().map(|seq| self.entry(seq)).collect::<Result<Vec<_>, _>>()?;
        Ok(make(Description { entry, earlier: &earlier, lookup: &self.directory }))
    }

    /// The sentence of one event.
    pub fn sentence(&self, seq: Seq) -> Result<String, Finding> {
        self.describe(&self.entry(seq)?, |it| it.sentence())
    }

    /// Describes the events that `is_wanted` passes, on several threads, and hands what `make` gives to `visit`, in
    /// order, until that breaks.
    pub fn scan<T: Send, B>(
        &self,
        descending: bool,
        is_wanted: impl Fn(&Event) -> bool + Sync,
        make: impl Fn(Description<'_>) -> Option<T> + Sync,
        mut visit: impl FnMut(T) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>, Finding> {
        let mut jobs = self.jobs();
        let work = |job| {
            let mut made = Vec::new();
            for entry in self.entries(job, &is_wanted)? {
                made.extend(self.describe(&entry, &make)?);
            }
            if descending {
                made.reverse();
            }
            Ok::<_, Finding>(made)
        };
        if descending {
            jobs.reverse();
        }
        thread::scope(|scope| {
            for made in InOrder::spawn(scope, jobs.into_iter(), &work) {
                if let ControlFlow::Break(why) = made?.into_iter().try_for_each(&mut visit) {
                    return Ok(ControlFlow::Break(why));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Whether its first events are those of an earlier checkpoint.
    pub fn extends(&self, earlier: &Checkpoint) -> Result<bool, Finding> {
        let Ok(plan) = Plan::consistency(earlier.size, self.size()) else { return Ok(false) };
        let (path, root) = (self.path(&plan)?, self.checkpoint.unverified().root);
        Ok(check_consistency(&path, earlier.size, earlier.root, self.size(), root).is_ok())
    }

    /// Whether one of its own keys signed the checkpoint, and its first events are those of it.
    pub fn has_signed(&self, earlier: &SignedCheckpoint) -> bool {
        self.keys.iter().any(|key| earlier.verify(key).is_ok())
            && self.extends(earlier.unverified()) == Ok(true)
    }

    /// Those of its cosigned checkpoints that [it has signed](Self::has_signed). Only a witness's key can check the
    /// cosignatures.
    pub fn cosigned(&self) -> &Cosigned {
        &self.cosigned
    }

    fn path(&self, plan: &Plan) -> Result<Vec<Hash>, Finding> {
        let mut fetched = self.nodes.clone();
        for leaves in plan.leaves() {
            let spans = self.spans(leaves.start + 1..leaves.end + 1)?.iter().map(|(event, _)| *event);
            let stretch = Stretch::read(Some(&self.events), spans.clone())?;
            fetched.add_leaves(leaves.start, spans.filter_map(|span| stretch.line(span)).map(Hash::leaf));
        }
        plan.prove(&fetched).map_err(|error| Check::Tree.broken(error))
    }

    /// The proof that an event is under a cosigned checkpoint of the last epoch, or else under the export's own.
    pub fn proof(&self, seq: Seq) -> Result<Proof, Finding> {
        let (index, origin) = (seq.wrapping_sub(1), &self.checkpoint.unverified().origin);
        let cosigned = self.cosigned.clone().filter(|it| it.unverified().origin == *origin);
        let checkpoint = cosigned.best_for(index).unwrap_or(&self.checkpoint).clone();
        let plan = Plan::inclusion(index, checkpoint.unverified().size).map_err(|_| self.lacks(seq))?;
        let (span, _) = self.spans(seq..seq + 1)?[0];
        Ok(Proof {
            entry: Stretch::read(Some(&self.events), [span].into_iter())?.bytes,
            index,
            path: self.path(&plan)?,
            checkpoint,
        })
    }

    /// All events, in stretches of about the same number of bytes.
    fn jobs(&self) -> Vec<Range<Seq>> {
        let (mut jobs, mut start, mut bytes) = (Vec::new(), 1, 0);
        for (seq, (event, text)) in (1..).zip(&self.spans) {
            bytes += event.length() + text.length();
            if bytes >= JOB_BYTES || seq == self.size() {
                jobs.push(start..seq + 1);
                (start, bytes) = (seq + 1, 0);
            }
        }
        jobs
    }

    fn entries(&self, range: Range<Seq>, is_wanted: impl Fn(&Event) -> bool) -> Result<Vec<Entry>, Finding> {
        let (spans, mut entries) = (self.spans(range.clone())?, Vec::new());
        let events = Stretch::read(Some(&self.events), spans.iter().map(|(event, _)| *event))?;
        let texts = Stretch::read(self.texts.as_ref(), spans.iter().map(|(_, text)| *text))?;
        for (seq, (event, text)) in range.zip(spans) {
            let line = events.line(*event).unwrap_or_default();
            let event = Event::parse(line).map_err(|error| Check::Format.broken_at(seq, error))?;
            if is_wanted(&event) {
                let entry =
                    Entry::new(event, Digest(Hash::leaf(line).0), texts.line(*text).map(<[u8]>::to_vec));
                entries.push(entry.map_err(|error| Check::Text.broken_at(seq, error))?);
            }
        }
        Ok(entries)
    }

    fn spans(&self, range: Range<Seq>) -> Result<&[(Span, Span)], Finding> {
        let indexes = range.start.checked_sub(1).map(|start| start as usize..range.end as usize - 1);
        indexes.and_then(|indexes| self.spans.get(indexes)).ok_or_else(|| self.lacks(range.start))
    }

    fn lacks(&self, seq: Seq) -> Finding {
        Check::Input.cannot_verify(format_args!("there is no event {seq}: the export has {}", self.size()))
    }
}
