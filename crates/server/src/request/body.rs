//! Receiving a request's body, within limits of size and time.

use std::time::Duration;

use axum::{
    body::{Body, BodyDataStream, HttpBody},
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
/// A body up to this size needs no room of its sender's, and so never waits. A flag's is smaller.
const SMALL_BYTES: usize = 16 << 10;

/// The whole body, if it has at most `max_bytes`. Before it keeps more than a little, it asks for room for so many
/// bytes, and returns what it was given.
pub(crate) async fn receive<Room, Asked: Future<Output = Result<Room>>>(
    body: Body,
    max_bytes: usize,
    ask_for_room: impl FnOnce(usize) -> Asked,
) -> Result<(Bytes, Option<Room>)> {
    if body.is_end_stream() {
        return Ok((Bytes::new(), None));
    }
    let stated = body.size_hint().exact().map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
    if stated > Some(DISCARDED_BYTES) {
        return Err(too_large(max_bytes));
    }
    let mut arriving = Arriving { chunks: body.into_data_stream(), kept: Vec::new(), size: 0 };
    arriving.read(SMALL_BYTES, max_bytes).await?;
    let mut room = None;
    if arriving.size > SMALL_BYTES {
        let fits = stated.unwrap_or(arriving.size) <= max_bytes;
        let asked =
            if fits { ask_for_room(stated.unwrap_or(max_bytes)).await } else { Err(too_large(max_bytes)) };
        arriving.read(DISCARDED_BYTES, if asked.is_ok() { max_bytes } else { 0 }).await?;
        room = Some(asked?);
    }
    if arriving.size <= max_bytes { Ok((arriving.kept.into(), room)) } else { Err(too_large(max_bytes)) }
}

struct Arriving {
    chunks: BodyDataStream,
    kept: Vec<u8>,
    size: usize,
}

impl Arriving {
    /// Reads to the end or past `until_bytes`, and keeps what lies within `kept_bytes`.
    async fn read(&mut self, until_bytes: usize, kept_bytes: usize) -> Result<()> {
        let read = async {
            while self.size <= until_bytes
                && let Some(chunk) = self.chunks.next().await
            {
                let cut_short =
                    |_| Failure::from(Refusal::invalid("", Flaw::Invalid)).because("The body was cut short.");
                let chunk = chunk.map_err(cut_short)?;
                self.size += chunk.len();
                if self.size <= kept_bytes {
                    self.kept.extend_from_slice(&chunk);
                }
            }
            Ok(())
        };
        tokio::time::timeout(TIMEOUT, read).await.unwrap_or_else(|_| {
            let detail = "The body did not arrive within 30 seconds. Send the request again.";
            Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail))
        })
    }
}

fn too_large(max_bytes: usize) -> Failure {
    let detail = format!(
        "The body is larger than {} MiB. Send a reference to large content, not the content.",
        max_bytes >> 20
    );
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "payload_too_large", &detail)
}
