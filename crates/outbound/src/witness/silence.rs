//! Spares the other companies the wait for a witness that hangs.
//!
//! Every log is offered again and again, and few at a time. If each waited for its own timeout, the witnesses that do
//! answer would fall far behind.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

/// How long a witness is left alone after a request has timed out.
const PAUSE: Duration = Duration::from_secs(20);

/// Until when that is. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Silence(Arc<Mutex<Option<Instant>>>);

impl Silence {
    /// Awaits an exchange that ends after `timeout`, or fails at once during a pause. After that, one tries for all.
    pub(super) async fn guard<T>(
        &self,
        timeout: Duration,
        exchange: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (began, until) = (Instant::now(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(until) = until().as_mut() {
            ensure!(
                *until <= began,
                "it has just let a request time out: check that it runs and can be reached"
            );
            *until = began + PAUSE;
        }
        let outcome = exchange.await;
        *until() = (outcome.is_err() && began.elapsed() >= timeout).then(|| Instant::now() + PAUSE);
        outcome
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[tokio::test]
    async fn only_a_timeout_begins_a_pause_and_an_answer_after_it_ends_it() {
        let silence = Silence::default();
        let fails = |timeout| silence.guard::<()>(timeout, async { Err(anyhow!("no answer")) });
        let answers = || silence.guard(Duration::MAX, async { Ok(()) });
        fails(Duration::MAX).await.unwrap_err();
        answers().await.unwrap();
        fails(Duration::ZERO).await.unwrap_err();
        assert!(answers().await.unwrap_err().to_string().contains("time out"));
        *silence.0.lock().unwrap() = Some(Instant::now());
        answers().await.unwrap();
        answers().await.unwrap();
    }
}
