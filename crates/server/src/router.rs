//! The routes as an axum router, and what happens around every request.

use std::{sync::Arc, time::Instant};

use axum::{
    Router,
    body::HttpBody,
    extract::Request,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use govledger_ledger::{Error, Ledger};
use govledger_model::{CorrelationId, HttpMethod, Problem, Refusal, operations};
use uuid::Uuid;

use crate::{
    failure::{Failure, Result},
    metrics::Metrics,
    request::{self, ApiRequest},
    response,
    route::Route,
    routes::ROUTES,
};

const CORRELATION_ID: HeaderName = HeaderName::from_static("correlation-id");
/// The caller's own name for a request. AuthZEN requires that it comes back.
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// An answer up to this size needs no room of its receiver's.
const SMALL_ANSWER_BYTES: usize = 64 << 10;

/// How to serve the API.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The address under which callers reach this server. Without it there is no AuthZEN discovery document.
    pub base_url: Option<String>,
}

/// What all requests share.
pub(crate) struct Server {
    pub(crate) ledger: Ledger,
    pub(crate) metrics: Metrics,
    pub(crate) options: Options,
}

/// The whole API. It answers an unknown path with a problem, so a router merged with it can have no fallback.
pub fn router(ledger: Ledger, options: Options) -> Router {
    let server = Arc::new(Server { metrics: Metrics::new(&ledger), ledger, options });
    let mut router = Router::new();
    for route in ROUTES.iter() {
        let method = match route.operation.method {
            HttpMethod::Get => MethodFilter::GET,
            HttpMethod::Post => MethodFilter::POST,
            HttpMethod::Put => MethodFilter::PUT,
            HttpMethod::Patch => MethodFilter::PATCH,
            HttpMethod::Delete => MethodFilter::DELETE,
        };
        for prefix in route.operation.mount.prefixes() {
            let server = Arc::clone(&server);
            let handler = move |request| handle(server, route, request);
            router = router.route(&format!("{prefix}{}", route.operation.path), on(method, handler));
        }
        // AuthZEN puts a base URL's own path behind the well-known one.
        if route.operation.id == operations::authzen_configuration().id {
            let server = Arc::clone(&server);
            let handler = move |request| handle(server, route, request);
            router = router.route(&format!("{}/{{*base_path}}", route.operation.path), on(method, handler));
        }
    }
    let refusing = |status, code, detail| {
        let (server, failure) = (Arc::clone(&server), Failure::new(status, code, detail));
        move |request| refuse(server, failure, request)
    };
    let other_method = "This route has no such method. `Allow` lists those that it has.";
    let other_path = "There is no such route. /openapi.json lists them all.";
    router
        .method_not_allowed_fallback(refusing(
            StatusCode::METHOD_NOT_ALLOWED,
            "method_not_allowed",
            other_method,
        ))
        .fallback(refusing(StatusCode::NOT_FOUND, Refusal::NotFound.code(), other_path))
}

async fn handle(server: Arc<Server>, route: &'static Route, request: Request) -> Response {
    let exchange = Exchange::begin(route.operation.id, &request);
    let request = ApiRequest::new(Arc::clone(&server), route, request, exchange.correlation_id).await;
    exchange.end(&server, answer(request).await)
}

/// Runs a request's handler within its sender's quotas.
async fn answer(request: ApiRequest) -> Result<Response> {
    let (server, route, sender) = (Arc::clone(&request.server), request.route, request.sender());
    // A command stays queued when its sender hangs up, so it must keep its room too. And a flag must arrive even if
    // its connection has to give way.
    let response = match request.is_large() || route.operation.only_restricts {
        true => tokio::spawn((route.handler)(request)).await.map_err(Error::from)??,
        false => (route.handler)(request).await?,
    };
    let bytes = response.body().size_hint().exact().unwrap_or_default() as usize;
    // A withdrawal is the one restriction whose answer repeats a whole call.
    let is_restriction = route.operation.only_restricts && !route.operation.works_while_suspended;
    if bytes <= SMALL_ANSWER_BYTES || is_restriction {
        return Ok(response);
    }
    let Some(bearer) = sender.bearer(&server.ledger) else { return Ok(response) };
    let room = server.ledger.room_for_answer(&bearer, bytes).await.map_err(|error| {
        if route.operation.method == HttpMethod::Get { error.into() } else { answer_not_sent(&error) }
    })?;
    response::holding(response, room).await
}

/// A 429 would say that nothing had happened.
fn answer_not_sent(error: &Error) -> Failure {
    let detail = format!(
        "{} A command may have taken effect: send it again with the same Idempotency-Key.",
        error.problem().detail
    );
    Error::Deferred(Problem::new(503, "unavailable", detail).into(), 1).into()
}

async fn refuse(server: Arc<Server>, failure: Failure, request: Request) -> Response {
    let exchange = Exchange::begin("unknown", &request);
    // An unread body would cost the caller its connection.
    drop(request::receive(request.into_body(), 0, |_| async { Ok(()) }).await);
    exchange.end(&server, Err(failure))
}

/// A request, from its head to the head of its answer.
struct Exchange {
    operation: &'static str,
    correlation_id: CorrelationId,
    request_id: Option<HeaderValue>,
    began: Instant,
}

impl Exchange {
    fn begin(operation: &'static str, request: &Request) -> Self {
        let request_id = request.headers().get(REQUEST_ID).cloned();
        Self { operation, correlation_id: Uuid::now_v7().into(), request_id, began: Instant::now() }
    }

    /// Counts and logs it. The log gets no path, query, header or body, so it can hold no secret.
    fn end(self, server: &Server, outcome: Result<Response>) -> Response {
        let Self { operation, correlation_id, request_id, began } = self;
        let mut response = outcome.unwrap_or_else(|failure| {
            if let Some(cause) = failure.cause() {
                tracing::error!(%correlation_id, operation, cause, "request failed");
            }
            failure.into_response()
        });
        let (status, elapsed) = (response.status(), began.elapsed());
        server.metrics.record(operation, status, elapsed);
        tracing::debug!(%correlation_id, operation, status = status.as_u16(), ?elapsed, "request answered");
        let headers = response.headers_mut();
        headers.extend(HeaderValue::try_from(correlation_id.to_string()).map(|id| (CORRELATION_ID, id)));
        headers.extend(request_id.map(|id| (REQUEST_ID, id)));
        // An answer may hold a secret, and a decision is good only for its moment.
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }
}
