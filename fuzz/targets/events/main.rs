//! Event lines and their text records: parsed, and then audited, replayed and described as part of a real log.
//!
//! An input is some lines of events, each followed by its text record if it has one. They take the place of the
//! events of a known log from the first one's `seq` on. Their hashes are set right, so that the laws get to see them.
#![no_main]

mod logs;

use govledger_audit::{Auditor, Check, Options, Verdict};
use govledger_describe::{Directory, Entry};
use govledger_laws::Text;
use govledger_log::Hash;
use govledger_model::{Digest, Event, TextRecord};
use govledger_projections::{State, apply_command};
use logs::Log;

type Pair<'a> = (Event, Option<&'a [u8]>);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut pairs = Vec::<Pair<'_>>::new();
    for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
        match pairs.last_mut() {
            Some((_, text @ None)) if line.starts_with(br#"{"seq":"#) => *text = Some(record(line)),
            _ => match event(line) {
                Some(event) => pairs.push((event, None)),
                None => return,
            },
        }
    }
    let Some((first, _)) = pairs.first() else { return };
    let Some((log, kept)) = Log::before(first) else { return };
    link(log, kept, &mut pairs);
    audit(log, kept, &pairs);
    replay(log, kept, &pairs);
    describe(&pairs);
});

fn event(line: &[u8]) -> Option<Event> {
    let event = Event::parse(line).ok()?;
    assert_eq!(Event::parse(&event.to_line().unwrap()).unwrap(), event);
    Some(event)
}

/// The laws and the model each have a reader of records. What the model can write, the laws must read.
fn record(line: &[u8]) -> &[u8] {
    if let Ok(record) = serde_json::from_slice::<TextRecord>(line) {
        let written = record.to_line(1, [0; 16]).unwrap();
        assert_eq!(serde_json::from_slice::<TextRecord>(&written).unwrap(), record);
        assert_eq!(Text::read(&written).unwrap().name(), record.name.as_deref());
    }
    line
}

fn link(log: &Log, kept: usize, pairs: &mut [Pair<'_>]) {
    let mut prev = log.lines[..kept].last().map_or(Hash::ZERO, |(line, _)| Hash::leaf(line));
    for ((event, text), seq) in pairs.iter_mut().zip(kept as u64 + 1..) {
        (event.seq, event.prev) = (seq, Digest(prev.0));
        event.text = text.map(|text| Digest(Hash::of(text).0)).or(event.text);
        prev = Hash::leaf(&event.to_line().unwrap());
    }
}

/// The checkpoint is that of a longer log, so the mildest finding is that the events end too soon.
fn audit(log: &Log, kept: usize, pairs: &[Pair<'_>]) {
    let mut auditor = Auditor::new(log.checkpoint.clone(), &Options::trusting(log.key.clone())).unwrap();
    for (line, text) in &log.lines[..kept] {
        assert!(auditor.push(line, *text).is_continue());
    }
    for (event, text) in pairs {
        let _ = auditor.push(&event.to_line().unwrap(), *text);
    }
    let report = auditor.finish();
    assert_ne!(report.verdict, Verdict::Verified);
    assert_ne!(report.check, Some(Check::Chain), "{report}");
    // A command is judged whole, so the input can spoil the one that it begins in.
    assert!(report.first_bad_sequence > Some(log.states[kept].seq), "an intact command is blamed: {report}");
    assert!(!report.to_string().contains(char::is_control));
}

/// A replay does not ask the laws first, so it must bear any event.
fn replay(log: &Log, kept: usize, pairs: &[Pair<'_>]) {
    let mut state: State = log.states[kept].clone();
    let events = Vec::from_iter(pairs.iter().map(|(event, _)| event.clone()));
    for command in events.split_inclusive(|event| event.end) {
        apply_command(&mut state, command);
    }
    assert_eq!(state.seq, (kept + pairs.len()) as u64);
}

fn describe(pairs: &[Pair<'_>]) {
    let entry = |(event, text): &Pair<'_>| Entry::new(event.clone(), event.prev, text.map(<[u8]>::to_vec));
    let entries = Vec::from_iter(pairs.iter().flat_map(entry));
    Directory::describe_all(&entries, |it| {
        assert!(!it.sentence().is_empty());
        (it.activity(), it.receipt().ok())
    });
}
