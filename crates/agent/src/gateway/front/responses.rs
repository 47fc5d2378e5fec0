//! The HTTP responses of the gateway: one JSON-RPC message, a stream of them, or a rejection.

use std::{convert::Infallible, time::Duration};

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode, header},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures_util::{Stream, StreamExt, stream};

use crate::gateway::backlog::Queued;
use crate::gateway::protocol::{
    json::Object,
    message::{
        Answer, HEADER_MISMATCH, INTERNAL_ERROR, INVALID_REQUEST, Id, METHOD_NOT_FOUND, MISSING_CAPABILITY,
        Malformed, UNSUPPORTED_VERSION,
    },
};

/// How long a response is silent before it says that it is still there, since proxies drop quiet ones.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// The size of a connection's buffers.
pub(super) const BUFFER_BYTES: usize = 64 << 10;

/// An HTTP request that reaches no session.
pub(super) struct Rejection {
    status: StatusCode,
    code: i64,
    why: String,
    id: Option<Id>,
}

impl Rejection {
    pub(super) fn new(status: StatusCode, why: impl AsRef<str>) -> Self {
        let code = if status.is_server_error() { INTERNAL_ERROR } else { INVALID_REQUEST };
        Self { status, code, why: format!("govledger: {}", why.as_ref()), id: None }
    }

    pub(super) fn mismatch(header: &str) -> Self {
        let why = format!("the header `{header}` must be there once, and say what the body says");
        Self { code: HEADER_MISMATCH, ..Self::new(StatusCode::BAD_REQUEST, why) }
    }

    pub(super) fn of_request(self, id: Option<Id>) -> Self {
        Self { id, ..self }
    }
}

impl From<Malformed> for Rejection {
    fn from(Malformed { id, why }: Malformed) -> Self {
        Self { status: StatusCode::BAD_REQUEST, code: INVALID_REQUEST, why, id }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let mut response = json(self.status, Answer::error(self.code, &self.why).to_line(&self.id), ());
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer realm=\"govledger\"")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((header::RETRY_AFTER, "5"))
            }
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "GET, POST, DELETE")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

/// A long line keeps `held` until the client has read it, or an agent could leave any number of them in memory.
pub(super) fn json(status: StatusCode, line: String, held: impl Send + 'static) -> Response {
    let body = if line.len() <= BUFFER_BYTES {
        Body::from(line)
    } else {
        Body::from_stream(holding(line, held).map(Ok::<_, Infallible>))
    };
    (status, [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], body)
        .into_response()
}

/// The connection asks for what follows a line only once it has sent that.
fn holding(line: String, held: impl Send + 'static) -> impl Stream<Item = String> + Send + 'static {
    stream::iter([line]).map(move |line| {
        let _held = &held;
        line
    })
}

pub(super) fn events(lines: impl Stream<Item = Queued> + Send + 'static) -> Response {
    let lines = lines.flat_map(|Queued { line, share }| holding(line, share));
    let events = lines.map(|line| Ok::<_, Infallible>(Event::default().event("message").data(line)));
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
        .into_response()
}

/// From 2026-07-28 on, some errors have a status of their own.
pub(super) fn stateless_status(response: &Object) -> StatusCode {
    match response.object("error").get("code") {
        Some(METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}
