//! Reads an export folder. Worker threads hash and parse its lines; the calling thread judges them in order.

use std::{
    fs::File,
    io::{self, Read},
    ops::{ControlFlow, Range},
    path::Path,
    thread::{self, Scope},
};

use govledger_log::{Cosigned, SignedCheckpoint};

use crate::{
    Auditor, Check, Finding, MAX_LINE_BYTES, Options, Report,
    chain::{Chain, EventLine},
    lines::{self, Blocks, Unreadable},
    texts::{self, TextLine, Texts},
    workers::InOrder,
};

/// The signed checkpoint of an export.
pub const CHECKPOINT_FILE: &str = "checkpoint";
/// Its events, a line each.
pub const EVENTS_FILE: &str = "events.jsonl";
/// Its text records, a line each. A redacted export has no such file.
pub const TEXTS_FILE: &str = "texts.jsonl";
/// Optional: the latest checkpoint that witnesses had cosigned.
pub const WITNESSED_FILE: &str = "witnessed";
/// Optional: earlier ones, which hold the latest cosignatures of witnesses that were behind.
pub const EARLIER_WITNESSED_FILE: &str = "witnessed-earlier";

/// How far a walk through an export has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// The events read so far.
    pub done_count: u64,
    /// The events that the checkpoint covers.
    pub total_count: u64,
}

/// Audits the export in `folder`, and calls `progress` every few hundred events. It writes nothing.
pub fn audit_folder(folder: &Path, options: &Options, progress: impl FnMut(Progress)) -> Report {
    audit(folder, options, progress).unwrap_or_else(|finding| Report {
        key: options.key.as_ref().map(ToString::to_string),
        ..finding.into()
    })
}

fn audit(folder: &Path, options: &Options, progress: impl FnMut(Progress)) -> Result<Report, Finding> {
    let checkpoint = read_checkpoint(&folder.join(CHECKPOINT_FILE))?;
    let (events, texts) = (open(&folder.join(EVENTS_FILE))?, open_texts(folder)?);
    if texts.is_none() && !options.redacted {
        let detail = format!("there is no `{TEXTS_FILE}`: pass `--redacted` if it was left out on purpose");
        return Err(Check::Input.cannot_verify(detail));
    }
    let total_count = checkpoint.unverified().size;
    let mut auditor = Auditor::new(checkpoint, &Options { redacted: texts.is_none(), ..options.clone() })?;
    if !options.witnesses.is_empty() {
        auditor = read_cosigned(folder)?.iter().cloned().fold(auditor, Auditor::witnessed);
    }
    thread::scope(|scope| {
        let mut texts = text_lines(scope, texts).peekable();
        let walked =
            walk(events, total_count, progress, |bytes, line| auditor.push_line(bytes, line, &mut texts));
        match walked {
            Ok(()) => auditor.end_events(&mut texts),
            Err(error) => auditor.stop(|chain| unreadable(error, chain)),
        }
    });
    Ok(auditor.finish())
}

/// Passes each event line to `visit`, in order, until that breaks.
fn walk(
    events: File,
    total_count: u64,
    mut progress: impl FnMut(Progress),
    mut visit: impl FnMut(&[u8], EventLine) -> ControlFlow<()>,
) -> Result<(), Unreadable> {
    type Parsed = (Vec<(Range<usize>, EventLine)>, Vec<u8>);
    fn parse(block: Result<Vec<u8>, Unreadable>) -> Result<Parsed, Unreadable> {
        let block = block?;
        Ok((lines::spans(&block).map(|span| (span.clone(), EventLine::read(&block[span]))).collect(), block))
    }
    thread::scope(|scope| {
        let mut done_count = 0;
        for parsed in InOrder::spawn(scope, Blocks::new(events), parse) {
            let (lines, block) = parsed?;
            done_count += lines.len() as u64;
            if lines.into_iter().try_for_each(|(span, line)| visit(&block[span], line)).is_break() {
                break;
            }
            progress(Progress { done_count, total_count });
        }
        Ok(())
    })
}

fn text_lines<'scope>(scope: &'scope Scope<'scope, '_>, file: Option<File>) -> impl Texts {
    fn parse(block: Result<Vec<u8>, Unreadable>) -> Vec<Result<TextLine, Unreadable>> {
        match block {
            Ok(block) => lines::spans(&block).map(|span| Ok(TextLine::read(&block[span]))).collect(),
            Err(error) => vec![Err(error)],
        }
    }
    InOrder::spawn(scope, file.into_iter().flat_map(Blocks::new), parse).flatten()
}

/// The stored bytes of an event, and of its text record if that is there.
type StoredEntry = (Vec<u8>, Option<Vec<u8>>);

/// The entries of an export as they were stored, line endings removed. This checks nothing: to rely on
/// them, push them through an [`Auditor`].
pub fn read_entries(
    folder: &Path,
) -> Result<impl Iterator<Item = Result<StoredEntry, Finding>> + use<>, Finding> {
    let events = owned_lines(Some(open(&folder.join(EVENTS_FILE))?));
    let mut texts = owned_lines(open_texts(folder)?).peekable();
    Ok(events.zip(1..).map(move |(event, seq)| {
        let text = texts.next_if(|text| !text.as_ref().is_ok_and(|text| texts::seq_of(text) > Some(seq)));
        Ok((event?, text.transpose()?))
    }))
}

fn owned_lines(file: Option<File>) -> impl Iterator<Item = Result<Vec<u8>, Finding>> {
    file.into_iter().flat_map(Blocks::new).flat_map(|block| match block {
        Ok(block) => lines::spans(&block).map(|span| Ok(block[span].to_vec())).collect(),
        Err(Unreadable::LineTooLong) => vec![Err(Check::Format.broken("a line is longer than 2 MiB"))],
        Err(Unreadable::Io(error)) => vec![Err(Check::Input.cannot_verify(error))],
    })
}

pub(crate) fn unreadable(error: Unreadable, chain: &Chain) -> Finding {
    match error {
        Unreadable::LineTooLong => chain.overlong(),
        Unreadable::Io(error) => {
            Check::Input.cannot_verify(format_args!("cannot read `{EVENTS_FILE}`: {error}"))
        }
    }
}

pub(crate) fn read_checkpoint(path: &Path) -> Result<SignedCheckpoint, Finding> {
    let malformed = |_| Check::Format.broken(format_args!("`{}` is not a signed checkpoint", path.display()));
    SignedCheckpoint::parse(&read_small(path)?).map_err(malformed)
}

/// The cosigned checkpoints that an export has, if any.
pub(crate) fn read_cosigned(folder: &Path) -> Result<Cosigned, Finding> {
    let mut all = Vec::new();
    for path in [WITNESSED_FILE, EARLIER_WITNESSED_FILE].map(|name| folder.join(name)) {
        if path.exists() {
            let malformed =
                |_| Check::Format.broken(format_args!("`{}` is not a signed checkpoint", path.display()));
            all.extend(Cosigned::parse(&read_small(&path)?).map_err(malformed)?.iter().cloned());
        }
    }
    Ok(all.into_iter().collect())
}

/// Reads a checkpoint or proof file. Past the limit it is cut short, and then does not parse.
pub(crate) fn read_small(path: &Path) -> Result<Vec<u8>, Finding> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_LINE_BYTES as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(path, &error))?;
    if lines::is_utf16(&bytes) {
        return Err(cannot_read(path, &io::Error::other(lines::NOT_UTF8)));
    }
    if bytes.is_empty() {
        return Err(Check::Input.cannot_verify(format_args!("`{}` is empty", path.display())));
    }
    Ok(bytes)
}

pub(crate) fn open(path: &Path) -> Result<File, Finding> {
    File::open(path).map_err(|error| cannot_read(path, &error))
}

pub(crate) fn open_texts(folder: &Path) -> Result<Option<File>, Finding> {
    let path = folder.join(TEXTS_FILE);
    path.exists().then(|| open(&path)).transpose()
}

fn cannot_read(path: &Path, error: &io::Error) -> Finding {
    Check::Input.cannot_verify(format_args!("cannot read `{}`: {error}", path.display()))
}
