//! The one pass that checks an export and notes where everything lies.

use std::{collections::HashMap, fs::File, iter::Peekable, path::Path, thread};

use govledger_describe::{Directory, is_referred_to, sets_name};
use govledger_laws::MissingTexts;
use govledger_log::{Cosigned, Fetched, Hash};
use govledger_model::{Event, Fact, Seq, Timestamp};

use super::{History, Span};
use crate::{
    CHECKPOINT_FILE, Check, EVENTS_FILE, Finding, Progress, TEXTS_FILE, WITNESSED_FILE,
    chain::{Chain, EventLine},
    export,
    keys::{self, Keys},
    lines::{self, Blocks, Unreadable},
    texts,
    workers::InOrder,
};

/// A line of the texts: its event, its hash and its place.
type TextLine = Result<(Option<Seq>, Hash, Span), Unreadable>;

impl History {
    /// Checks the export in `folder`, and passes each event to `observe` on the way. What that has learnt counts only
    /// if this succeeds.
    pub fn open(
        folder: &Path,
        progress: impl FnMut(Progress),
        observe: impl FnMut(Event),
    ) -> Result<Self, Finding> {
        Self::open_scattered(|_| folder, progress, observe)
    }

    /// The same, with the folder of each of its files.
    pub fn open_scattered<'a>(
        folder_of: impl Fn(&str) -> &'a Path,
        mut progress: impl FnMut(Progress),
        mut observe: impl FnMut(Event),
    ) -> Result<Self, Finding> {
        let checkpoint = export::read_checkpoint(&folder_of(CHECKPOINT_FILE).join(CHECKPOINT_FILE))?;
        let events = export::open(&folder_of(EVENTS_FILE).join(EVENTS_FILE))?;
        let texts = export::open_texts(folder_of(TEXTS_FILE))?;
        let (mut chain, total_count) = (Chain::new(checkpoint.unverified())?, checkpoint.unverified().size);
        let mut index = Index::default();
        thread::scope(|scope| {
            let blocks = texts.iter().flat_map(placed_blocks);
            let mut text_lines = InOrder::spawn(scope, blocks, read_texts).flatten().peekable();
            for parsed in InOrder::spawn(scope, placed_blocks(&events), read_events) {
                let (start, block, lines) = parsed.map_err(|error| export::unreadable(error, &chain))?;
                for (range, line) in lines {
                    chain.push(&block[range.clone()], &line)?;
                    let event = line.event.map_err(|unknown| Check::Version.cannot_verify(unknown))?;
                    let text = if texts.is_some() {
                        index.take_text(&event, &mut text_lines)
                    } else {
                        Span::default()
                    };
                    index.add(&event, Span::new(start + range.start as u64, range.len()), text, &checkpoint);
                    observe(event);
                }
                progress(Progress { done_count: chain.size(), total_count });
            }
            chain.finish()?;
            if text_lines.next().is_some() {
                index
                    .fault
                    .get_or_insert(Check::Text.broken("there is a line among the texts that no event names"));
            }
            Ok(())
        })?;
        // A changed event names a changed text, so the chain has the first word.
        index.fault.map_or(Ok(()), Err)?;
        index.missing.finish().map_err(Finding::of_breach)?;
        index.referred.sort_unstable();
        let mut nodes = Fetched::default();
        chain.into_nodes().into_iter().for_each(|(node, hash)| nodes.add_node(node, hash));
        let keys = index.keys.unwrap_or_else(|| Err(Check::Key.broken("the log records no key")));
        let mut history = Self {
            company: keys::company_of(&checkpoint.unverified().origin)?,
            keys: keys.iter().flat_map(Keys::all).cloned().collect(),
            cosigned: Cosigned::default(),
            signature: keys.and_then(|keys| keys.finish(&checkpoint)),
            checkpoint,
            events,
            texts,
            spans: index.spans,
            nodes,
            referred: index.referred,
            name_events: index.name_events,
            directory: index.directory,
            times: index.first_at..index.last_at,
        };
        for seq in Vec::from_iter(history.name_events.values().copied()) {
            let entry = history.entry(seq)?;
            history.directory.observe_name(&entry);
        }
        // What is wrong with these is for an audit with witnesses to say.
        let cosigned = export::read_cosigned(folder_of(WITNESSED_FILE)).unwrap_or_default();
        history.cosigned = cosigned.filter(|it| history.has_signed(it));
        Ok(history)
    }
}

#[derive(Default)]
struct Index {
    spans: Vec<(Span, Span)>,
    referred: Vec<(uuid::Uuid, Seq)>,
    name_events: HashMap<uuid::Uuid, Seq>,
    directory: Directory,
    missing: MissingTexts,
    keys: Option<Result<Keys, Finding>>,
    first_at: Timestamp,
    last_at: Timestamp,
    /// The first fault in the texts.
    fault: Option<Finding>,
}

impl Index {
    fn take_text(&mut self, event: &Event, texts: &mut Peekable<impl Iterator<Item = TextLine>>) -> Span {
        let Some(digest) = event.text else { return Span::default() };
        let fault = match texts.next_if(|line| !line.as_ref().is_ok_and(|(seq, ..)| *seq > Some(event.seq))) {
            Some(Ok((_, hash, span))) if hash.0 == digest.0 => return span,
            Some(Ok(_)) => Check::Text.broken_at(event.seq, "its text record was changed"),
            Some(Err(error)) => texts::unreadable(error, event.seq),
            None => {
                self.missing.insert(event.seq);
                return Span::default();
            }
        };
        self.fault.get_or_insert(fault);
        Span::default()
    }

    fn add(&mut self, event: &Event, line: Span, text: Span, checkpoint: &govledger_log::SignedCheckpoint) {
        self.spans.push((line, text));
        self.last_at = event.at;
        self.directory.observe(event);
        self.referred.extend(event.subject.filter(|_| is_referred_to(event)).map(|id| (id, event.seq)));
        self.name_events.extend(event.subject.filter(|_| sets_name(event)).map(|id| (id, event.seq)));
        if let (Fact::CompanyCreate(created), 1) = (&event.fact, event.seq) {
            self.first_at = event.at;
            let key = created.verifier_key.parse().map_err(|error| Check::Key.broken_at(1, error));
            self.keys = Some(key.and_then(|key| Keys::new(Some(&key), checkpoint)));
        }
        if let Some(Ok(keys)) = &mut self.keys
            && let Err(finding) = keys.observe(event)
        {
            self.keys = Some(Err(finding));
        }
        if let Fact::ErasureCreate(erased) = &event.fact {
            self.missing.mark_erased(&erased.sequences);
            // A copy that still has the text must not bring it back.
            for seq in &erased.sequences {
                self.spans
                    .get_mut(seq.wrapping_sub(1) as usize)
                    .into_iter()
                    .for_each(|(_, text)| *text = Span::default());
            }
        }
    }
}

/// The blocks of a file, each with its place in it.
fn placed_blocks(file: &File) -> impl Iterator<Item = Result<(u64, Vec<u8>), Unreadable>> {
    let (mut blocks, mut done_bytes) = (Blocks::new(file), 0);
    std::iter::from_fn(move || {
        Some(blocks.next()?.map(|block| {
            done_bytes += block.len() as u64;
            (blocks.skipped_bytes() + done_bytes - block.len() as u64, block)
        }))
    })
}

type ParsedBlock = (u64, Vec<u8>, Vec<(std::ops::Range<usize>, EventLine)>);

fn read_events(block: Result<(u64, Vec<u8>), Unreadable>) -> Result<ParsedBlock, Unreadable> {
    let (start, block) = block?;
    let lines = lines::spans(&block).map(|range| (range.clone(), EventLine::read(&block[range]))).collect();
    Ok((start, block, lines))
}

fn read_texts(block: Result<(u64, Vec<u8>), Unreadable>) -> Vec<TextLine> {
    let (start, block) = match block {
        Ok(block) => block,
        Err(error) => return vec![Err(error)],
    };
    let line = |range: std::ops::Range<usize>| {
        let bytes = &block[range.clone()];
        Ok((texts::seq_of(bytes), Hash::of(bytes), Span::new(start + range.start as u64, range.len())))
    };
    lines::spans(&block).map(line).collect()
}
