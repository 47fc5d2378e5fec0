//! The lawful logs that an input goes on from.

use std::{collections::BTreeMap, sync::LazyLock};

use govledger_log::{Hash, Origin, SignedCheckpoint, Signer, VerifierKey};
use govledger_model::{CompanyId, Event};
use govledger_projections::{State, apply_command};

macro_rules! export {
    ($folder:literal) => {
        Log::new(
            include_str!(concat!($folder, "/events.jsonl")),
            include_str!(concat!($folder, "/texts.jsonl")),
        )
    };
}

/// The fixtures have every action under the first rules, and the demo's story has the present rules.
static LOGS: LazyLock<[Log; 3]> = LazyLock::new(|| {
    [
        export!("../../../tests/fixtures/format-1/export"),
        export!("../../../tests/fixtures/rules-1/export"),
        export!("../../story"),
    ]
});

pub struct Log {
    company: CompanyId,
    /// Each event, with its text record.
    pub lines: Vec<(&'static [u8], Option<&'static [u8]>)>,
    /// For each number of events, the state after the commands that are whole by then.
    pub states: Vec<State>,
    pub checkpoint: SignedCheckpoint,
    pub key: VerifierKey,
}

impl Log {
    /// The log that an event is of, and how many of its events come before that.
    pub fn before(event: &Event) -> Option<(&'static Self, usize)> {
        let log = LOGS.iter().find(|log| log.company == event.company)?;
        Some((log, usize::try_from(event.seq).ok()?.checked_sub(1).filter(|kept| *kept <= log.lines.len())?))
    }

    fn new(lines: &'static str, texts: &'static str) -> Self {
        let texts = BTreeMap::from_iter(texts.lines().map(|it| (Hash::of(it.as_bytes()).0, it.as_bytes())));
        let events = Vec::from_iter(lines.lines().map(|line| Event::parse(line.as_bytes()).unwrap()));
        let text_of = |event: &Event| texts.get(&event.text?.0).copied();

        let (mut state, mut states) = (State::default(), Vec::new());
        for command in events.split_inclusive(|event| event.end) {
            states.extend(command.iter().map(|_| state.clone()));
            apply_command(&mut state, command);
        }
        states.push(state);

        let company = events[0].company;
        let signer = Signer::new(&Origin::new("example.com", company, 1), &[1; 32]).unwrap();
        Self {
            company,
            lines: lines.lines().map(str::as_bytes).zip(events.iter().map(text_of)).collect(),
            states,
            checkpoint: signer.sign(1 << 20, Hash::ZERO).unwrap(),
            key: signer.verifier_key().clone(),
        }
    }
}
