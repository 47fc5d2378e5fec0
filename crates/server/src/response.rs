//! Successful answers as HTTP. This is the one place where a resource is serialized.

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::Response,
};
use bytes::Bytes;
use futures_util::{TryStreamExt, stream::BoxStream};
use govledger_ledger::{Answer, Error, Share};
use govledger_model::{ApiResource, Operation};
use serde::Serialize;

use crate::failure::Result;

const REPLAY: HeaderName = HeaderName::from_static("idempotent-replay");

/// A 200 with this value.
pub(crate) fn json(value: &impl Serialize) -> Result<Response> {
    let mut body = Vec::with_capacity(1_024);
    serde_json::to_writer(&mut body, value)?;
    Ok(with_type("application/json", body.into()))
}

/// A 200 with a resource, whose version, if it has one, is the `ETag`.
pub(crate) fn resource(resource: &(impl ApiResource + Serialize)) -> Result<Response> {
    Ok(tagged(json(resource)?, resource.version()))
}

/// A command's answer.
pub(crate) fn answer(answer: &Answer) -> Result<Response> {
    let mut response = tagged(json(&answer.body)?, answer.body.resource.version());
    if answer.created {
        *response.status_mut() = StatusCode::CREATED;
    }
    if answer.replayed {
        response.headers_mut().insert(REPLAY, HeaderValue::from_static("true"));
    }
    Ok(response)
}

/// The same answer, which gives its room back only when its last byte has left.
pub(crate) async fn holding(response: Response, room: Option<Share>) -> Result<Response> {
    struct Held {
        bytes: Bytes,
        _room: Option<Share>,
    }
    impl AsRef<[u8]> for Held {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }
    let (head, body) = response.into_parts();
    let bytes =
        axum::body::to_bytes(body, usize::MAX).await.map_err(|error| Error::Internal(error.to_string()))?;
    Ok(Response::from_parts(head, Bytes::from_owner(Held { bytes, _room: room }).into()))
}

/// A 200 with text of the operation's media type.
pub(crate) fn download(operation: &Operation, content: impl Download) -> Response {
    with_type(operation.media_type, content.into_body())
}

/// Text that is sent as it is, whole or as a stream.
pub(crate) trait Download {
    fn into_body(self) -> Body;
}

impl Download for String {
    fn into_body(self) -> Body {
        self.into()
    }
}

impl Download for &'static str {
    fn into_body(self) -> Body {
        self.into()
    }
}

/// A failure after the head was sent ends the connection without the last chunk, so no client takes a part
/// for the whole.
impl Download for BoxStream<'static, govledger_ledger::Result<Bytes>> {
    fn into_body(self) -> Body {
        Body::from_stream(self.inspect_err(|error| tracing::error!(%error, "an export was cut short")))
    }
}

fn with_type(media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn tagged(mut response: Response, version: Option<u64>) -> Response {
    let tag = version.and_then(|version| format!("\"{version}\"").parse().ok());
    response.headers_mut().extend(tag.map(|tag| (header::ETAG, tag)));
    response
}
