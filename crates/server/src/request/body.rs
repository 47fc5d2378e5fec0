//! Receiving a request's body, within limits of size and time.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::StatusCode,
};
use bytes::Bytes;
use futures_util::StreamExt;
use govledger_model::{Flaw, Refusal, limits::BODY_BYTES};

use crate::failure::{Failure, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
/// A body that is too large is still read up to this size, and dropped. Many clients look at no answer
/// until they have sent everything, and would see a reset connection in place of the 413.
const DISCARDED_BYTES: usize = 16 * BODY_BYTES;

/// The whole body, if it has at most `max_bytes`.
pub(crate) async fn receive(body: Body, max_bytes: usize) -> Result<Bytes> {
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    if body.size_hint().lower() > DISCARDED_BYTES as u64 {
        return Err(too_large(max_bytes));
    }
    tokio::time::timeout(TIMEOUT, collect(body, max_bytes)).await.unwrap_or_else(|_| {
        let detail = "The body did not arrive within 30 seconds. Send the request again.";
        Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail))
    })
}

async fn collect(body: Body, max_bytes: usize) -> Result<Bytes> {
    let (mut chunks, mut kept, mut size) = (body.into_data_stream(), Vec::new(), 0);
    while size <= DISCARDED_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let cut_short =
            |_| Failure::from(Refusal::invalid("", Flaw::Invalid)).because("The body was cut short.");
        let chunk = chunk.map_err(cut_short)?;
        size += chunk.len();
        if size <= max_bytes {
            kept.extend_from_slice(&chunk);
        }
    }
    if size <= max_bytes { Ok(kept.into()) } else { Err(too_large(max_bytes)) }
}

fn too_large(max_bytes: usize) -> Failure {
    let detail = format!(
        "The body is larger than {} MiB. Send a reference to large content, not the content.",
        max_bytes >> 20
    );
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "payload_too_large", &detail)
}
