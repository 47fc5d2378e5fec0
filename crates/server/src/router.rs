//! The routes as an axum router, and what happens around every request.

use std::{sync::Arc, time::Instant};

use axum::{
    Router,
    extract::Request,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use govledger_ledger::Ledger;
use govledger_model::{CorrelationId, HttpMethod, Refusal, operations};
use uuid::Uuid;

use crate::{
    failure::{Failure, Result},
    metrics::Metrics,
    request::{self, ApiRequest},
    route::Route,
    routes::ROUTES,
};

const CORRELATION_ID: HeaderName = HeaderName::from_static("correlation-id");
/// The caller's own name for a request. AuthZEN requires that it comes back.
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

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
    exchange.end(&server, (route.handler)(request).await)
}

async fn refuse(server: Arc<Server>, failure: Failure, request: Request) -> Response {
    let exchange = Exchange::begin("unknown", &request);
    // An unread body would cost the caller its connection.
    drop(request::receive(request.into_body(), 0).await);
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
