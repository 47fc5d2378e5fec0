//! The company as it stood at any moment. This is the one part of the crate that uses the projections.

mod fill;
mod views;

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
    str::FromStr,
};

use govledger_log::Hash;
use govledger_model::{Digest, Event, Seq, Timestamp};
use govledger_projections::{State, apply_command};
pub use views::{Table, View};

use self::fill::TextRecords;
use crate::{
    CHECKPOINT_FILE, Check, EVENTS_FILE, Finding, Progress,
    actions::{Significance, significance},
    chain::{Chain, EventLine},
    export, texts,
};

/// Where a replay stops. A command is never split: one that ends later is left out whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// After this event.
    Sequence(Seq),
    /// Before the first event that is later than this.
    Time(Timestamp),
}

/// Why text names no [`Moment`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected an event's sequence number, or an RFC 3339 time such as 2030-01-31T09:00:00Z")]
pub struct UnknownMoment;

impl FromStr for Moment {
    type Err = UnknownMoment;

    fn from_str(text: &str) -> Result<Self, UnknownMoment> {
        text.parse().map(Self::Sequence).or_else(|_| text.parse().map(Self::Time)).map_err(|_| UnknownMoment)
    }
}

impl Moment {
    fn precedes(self, event: &Event) -> bool {
        match self {
            Self::Sequence(seq) => seq < event.seq,
            Self::Time(time) => time < event.at,
        }
    }
}

/// A company, replayed up to a moment.
pub struct Replay {
    folder: PathBuf,
    moment: Option<Moment>,
    state: State,
    /// What the text records that a view may show must hash to.
    text_digests: HashMap<Seq, Digest>,
    open_command: Vec<Event>,
    stopped: bool,
}

/// Replays the export in `folder` up to `moment`, or to its end.
///
/// All events must fit the export's checkpoint. Who signed that, and whether the events were lawful, is for
/// [`audit_folder`](crate::audit_folder) to say.
pub fn replay(
    folder: &Path,
    moment: Option<Moment>,
    progress: impl FnMut(Progress),
) -> Result<Replay, Finding> {
    let checkpoint = export::read_checkpoint(&folder.join(CHECKPOINT_FILE))?;
    let size = checkpoint.unverified().size;
    if let Some(Moment::Sequence(seq)) = moment
        && seq > size
    {
        return Err(Check::Input.cannot_verify(format_args!("there is no event {seq}: the log has {size}")));
    }
    let mut chain = Chain::new(checkpoint.unverified())?;
    let mut replay = Replay {
        folder: folder.to_owned(),
        moment,
        state: State::default(),
        text_digests: HashMap::new(),
        open_command: Vec::new(),
        stopped: false,
    };
    let mut outcome = Ok(());
    let walked = export::walk(export::open(&folder.join(EVENTS_FILE))?, size, progress, |bytes, line| {
        outcome = chain.push(bytes, &line).and_then(|()| replay.push(line));
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome?;
    walked.map_err(|error| export::unreadable(error, &chain))?;
    chain.finish().map(|()| replay)
}

impl Replay {
    /// The last event that was applied; 0 before the company was founded.
    pub fn sequence(&self) -> Seq {
        self.state.seq
    }

    /// The time at which expiry is judged: the one asked for, or else that of the last event.
    pub fn at(&self) -> Timestamp {
        match self.moment {
            Some(Moment::Time(time)) => time,
            Some(Moment::Sequence(_)) | None => self.state.at,
        }
    }

    /// One view, with names and reasons where the export has them.
    pub fn view(&self, view: View) -> Result<Table, Finding> {
        // The rows are built twice: first to learn which text records they need, and then with those records.
        let mut records = TextRecords::default();
        view.rows(&self.state, self.at(), &mut records);
        for line in export::owned_lines(export::open_texts(&self.folder)?) {
            let line = line?;
            let Some((seq, record)) = texts::seq_of(&line).and_then(|seq| Some((seq, records.wanted(seq)?)))
            else {
                continue;
            };
            if self.text_digests.get(&seq) != Some(&Digest(Hash::of(&line).0)) {
                return Err(Check::Text.broken_at(seq, "its text record was changed"));
            }
            *record = serde_json::from_slice(&line).map_err(|error| Check::Text.broken_at(seq, error))?;
        }
        let items = view.rows(&self.state, self.at(), &mut records);
        Ok(Table { view, sequence: self.sequence(), at: self.at(), items })
    }

    fn push(&mut self, line: EventLine) -> Result<(), Finding> {
        if self.stopped {
            return Ok(());
        }
        let event = line.event.map_err(|unknown| Check::Version.cannot_verify(unknown))?;
        self.stopped = self.moment.is_some_and(|moment| moment.precedes(&event));
        if self.stopped {
            return Ok(());
        }
        if let Some(digest) =
            event.text.filter(|_| matches!(significance(&event.fact), Significance::TextInViews))
        {
            self.text_digests.insert(event.seq, digest);
        }
        let is_last = event.end;
        self.open_command.push(event);
        if is_last {
            apply_command(&mut self.state, &self.open_command);
            self.open_command.clear();
        }
        Ok(())
    }
}
