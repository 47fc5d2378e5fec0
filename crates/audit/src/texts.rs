//! Pairs the events with their text records.

use std::{iter::Peekable, sync::Arc};

use govledger_laws::Call;
use govledger_log::Hash;
use govledger_model::{ApprovalKind, Event, Fact, Seq};
use serde::Deserialize;
use serde_json::Value;

use crate::{Check, Finding, lines::Unreadable};

/// What an audit needs of one text record.
pub(crate) struct TextLine {
    hash: Hash,
    /// Read from the start of the line, so that a record which is damaged further on still has its place.
    seq: Option<Seq>,
    /// What a tool call says, or what a request for approval showed in its place.
    pub(crate) call: Arc<Call>,
    /// Whether the call stands in a presentation. None if the record cannot be read as a tool call at all.
    is_presented: Option<bool>,
}

impl TextLine {
    pub(crate) fn read(bytes: &[u8]) -> Self {
        let (call, is_presented) = call_of(bytes).unzip();
        Self {
            hash: Hash::of(bytes),
            seq: seq_of(bytes),
            call: Arc::new(call.unwrap_or_default()),
            is_presented,
        }
    }

    /// A record that hid a call from the laws would pass for one that says nothing.
    fn fits(&self, event: &Event) -> bool {
        let is_request =
            matches!(&event.fact, Fact::ApprovalRequest(it) if it.kind == ApprovalKind::ToolCall);
        let is_judged = is_request || matches!(event.fact, Fact::ToolCall(_));
        !is_judged || self.is_presented == Some(is_request)
    }
}

pub(crate) fn seq_of(line: &[u8]) -> Option<Seq> {
    let digits = line.strip_prefix(br#"{"seq":"#)?.split(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The call in a record, and whether it stands in a presentation.
fn call_of(line: &[u8]) -> Option<(Call, bool)> {
    #[derive(Deserialize)]
    struct Record {
        resource: Option<String>,
        resources: Option<Vec<String>>,
        commands: Option<Vec<String>>,
        mentions: Option<Vec<String>>,
        opaque: Option<bool>,
        arguments: Option<Value>,
        presentation: Option<Box<Record>>,
    }
    let mut record: Record = serde_json::from_slice(line).ok()?;
    let shown = record.presentation.take();
    let is_presented = shown.is_some();
    let Record { resource, resources, commands, mentions, opaque, arguments, .. } =
        shown.map_or(record, |shown| *shown);
    Some((
        Call { resource, resources, commands, mentions, opaque: opaque == Some(true), arguments },
        is_presented,
    ))
}

/// Text records in the order of their events.
pub(crate) trait Texts: Iterator<Item = Result<TextLine, Unreadable>> {}

impl<I: Iterator<Item = Result<TextLine, Unreadable>>> Texts for I {}

/// Takes the record that `event` names, or finds that it is missing.
pub(crate) fn take(texts: &mut Peekable<impl Texts>, event: &Event) -> Result<Option<TextLine>, Finding> {
    let is_later = |text: &TextLine| text.seq > Some(event.seq);
    let is_named = |text: &TextLine| event.text.is_some_and(|digest| digest.0 == text.hash.0);
    match texts.next_if(|text| !text.as_ref().is_ok_and(is_later)) {
        None => Ok(None),
        Some(Ok(text)) if is_named(&text) && text.seq == Some(event.seq) => match text.fits(event) {
            true => Ok(Some(text)),
            false => {
                Err(Check::Text.broken_at(event.seq, "its text record cannot be read as that of a tool call"))
            }
        },
        Some(Ok(text)) if texts.next_if(|next| next.as_ref().is_ok_and(is_named)).is_some() => {
            Err(stray(&text, event.seq))
        }
        Some(Ok(_)) => Err(Check::Text.broken_at(event.seq, "its text record was changed")),
        Some(Err(error)) => Err(unreadable(error, event.seq)),
    }
}

/// Checks that no record is left once the events up to `last` have taken theirs.
pub(crate) fn exhausted(texts: &mut impl Texts, last: Seq) -> Result<(), Finding> {
    match texts.next() {
        None => Ok(()),
        Some(Ok(text)) => Err(stray(&text, last)),
        Some(Err(error)) => Err(unreadable(error, last)),
    }
}

fn stray(text: &TextLine, near: Seq) -> Finding {
    let seq = text.seq.filter(|seq| (1..=near).contains(seq)).unwrap_or(near);
    Check::Text.broken_at(seq, "there is a line among the texts that is repeated, or that no event names")
}

fn unreadable(error: Unreadable, seq: Seq) -> Finding {
    match error {
        Unreadable::LineTooLong => Check::Text.broken_at(seq, "a line of the texts is longer than 2 MiB"),
        Unreadable::Io(error) => Check::Input.cannot_verify(format_args!("cannot read the texts: {error}")),
    }
}
