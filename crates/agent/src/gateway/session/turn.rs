//! One request of the client's, until it has its answer or wants none.

use std::{
    future::pending,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Front;
use crate::gateway::{
    Locked,
    backlog::{Outlet, Queued, Share},
    protocol::{
        json::Object,
        message::{Answer, CALL_TOOL, INTERNAL_ERROR, Id, Notification, PROGRESS, Request},
    },
    server::{
        Lost,
        link::{Exchange, Origin},
    },
};

/// How long a server has to say that a cancelled request went through after all.
const LAST_WORD: Duration = Duration::from_secs(1);

pub(super) struct Turn {
    pub(super) request: Request,
    outlet: Outlet,
    cancelled: CancellationToken,
    front: Front,
    progress: AtomicU32,
    share: Arc<Mutex<Share>>,
}

impl Turn {
    pub(super) fn new(request: Request, outlet: Outlet, cancelled: CancellationToken, front: Front) -> Self {
        Self { request, outlet, cancelled, front, progress: AtomicU32::new(0), share: Arc::default() }
    }

    pub(super) fn origin(&self) -> Origin {
        let progress = self.progress.load(Ordering::Relaxed);
        Origin {
            id: self.request.id.clone(),
            outlet: self.outlet.clone(),
            progress,
            share: self.share.clone(),
        }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.is_cancelled() || (self.front == Front::HttpStateless && self.outlet.is_closed())
    }

    /// Whether the client has cancelled it, or can no longer get its answer.
    pub(super) fn is_abandoned(&self) -> bool {
        self.cancelled.is_cancelled() || self.outlet.is_closed()
    }

    pub(super) async fn abandoned(&self) {
        self.cancelled.run_until_cancelled(self.outlet.closed()).await;
    }

    /// Tells a client that asked for progress that its request is still alive.
    pub(super) fn report(&self, message: &str) {
        let Some(token) = Id::of(&self.request.params.object("_meta"), "progressToken") else { return };
        let progress = self.progress.fetch_add(1, Ordering::Relaxed);
        let params = Object::default().with("progressToken", &token).with("progress", &progress);
        let _ = self
            .outlet
            .try_send(Notification::new(PROGRESS, params.with("message", message)).to_line().into());
    }

    /// Waits for the server, and passes a cancellation on. None if the server has then said nothing more.
    pub(super) async fn answer_of(&self, mut exchange: Exchange) -> Option<Result<Answer, Lost>> {
        let hung_up = async {
            if self.front == Front::HttpStateless { self.outlet.closed().await } else { pending().await }
        };
        tokio::select! {
            answer = exchange.answer() => return Some(answer),
            _ = self.cancelled.run_until_cancelled(hung_up) => exchange.cancel(),
        }
        timeout(LAST_WORD, exchange.answer()).await.ok().filter(Result::is_ok)
    }

    pub(super) fn without_answer(&self, Lost { why, may_have_run }: &Lost) -> Answer {
        if self.request.method != CALL_TOOL {
            return Answer::error(INTERNAL_ERROR, &format!("govledger has no answer: {why}"));
        }
        let outcome = if *may_have_run { "The call may have run." } else { "The call did not run." };
        self.request.refusal(&format!("govledger has no answer: {why}. {outcome}"))
    }

    pub(super) async fn reply(self, answer: Option<Answer>) {
        if let Some(answer) = answer.filter(|_| !self.cancelled.is_cancelled()) {
            let queued = Queued { line: answer.to_line(&self.request.id), share: self.share.locked().take() };
            drop(answer);
            let _ = self.outlet.send(queued).await;
        }
    }
}
