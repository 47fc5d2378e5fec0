//! A remote server answers many requests at once, so only a few large messages are read at a time.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::Lost;

const LARGE_BYTES: usize = 64 << 10;
const AT_ONCE: usize = 4;
const PATIENCE: Duration = Duration::from_secs(120);

/// The turns of one connection.
pub(super) struct Turns(Arc<Semaphore>);

/// One response's turn, which it takes once it needs it.
pub(super) struct LargeMessage {
    turns: Arc<Semaphore>,
    turn: Option<OwnedSemaphorePermit>,
}

impl Turns {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }

    pub(super) fn for_response(&self) -> LargeMessage {
        LargeMessage { turns: self.0.clone(), turn: None }
    }
}

impl LargeMessage {
    /// Waits until so many bytes may be held.
    pub(super) async fn hold(&mut self, bytes: usize) -> Result<(), Lost> {
        if bytes <= LARGE_BYTES {
            self.turn = None;
        } else if self.turn.is_none() {
            let turn = timeout(PATIENCE, self.turns.clone().acquire_owned()).await;
            let late = |_| {
                Lost::unanswered("other large answers of the MCP server have held this one up for too long")
            };
            self.turn = turn.map_err(late)?.ok();
        }
        Ok(())
    }
}
