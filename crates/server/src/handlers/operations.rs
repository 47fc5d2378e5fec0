//! What an operator's tools ask. None of it needs a token, and none of it tells of any company.

use std::sync::LazyLock;

use axum::response::Response;
use govledger_ledger::Error;
use govledger_model::Health;

use crate::{
    failure::Result,
    request::ApiRequest,
    response::{download, json},
};

pub(crate) async fn alive(_: ApiRequest) -> Result<Response> {
    json(&Health { status: "ok".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() })
}

pub(crate) async fn ready(request: ApiRequest) -> Result<Response> {
    request.ledger().ready().await?;
    alive(request).await
}

pub(crate) async fn metrics(request: ApiRequest) -> Result<Response> {
    request.ledger().refresh_metrics().await;
    let encoded = request.server.metrics.encode().map_err(|error| Error::Internal(error.to_string()))?;
    Ok(download(request.route.operation, encoded))
}

pub(crate) async fn openapi(request: ApiRequest) -> Result<Response> {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| crate::openapi().to_string());
    Ok(download(request.route.operation, DOCUMENT.as_str()))
}
