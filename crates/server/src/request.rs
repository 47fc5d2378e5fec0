//! One request, as a handler sees it.

mod body;
mod headers;
mod ids;

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, RawPathParams, Request},
    http::{HeaderValue, request::Parts},
};
use bytes::Bytes;
use govledger_ledger::{Bearer, Ledger, Reading, Share};
use govledger_model::{Body, CompanyId, CorrelationId};
use serde::de::DeserializeOwned;

pub(crate) use self::{
    body::receive,
    headers::KEY_BYTES,
    ids::{Id, Ids},
};
use crate::{
    failure::Result,
    input::{self, Query},
    route::Route,
    router::Server,
};

const COMPANY_PARAMETER: &str = "company_id";

/// A request that has arrived whole. Nothing in it is judged until a handler asks for it, so that the
/// handler sets the order of checks.
pub(crate) struct ApiRequest {
    pub(crate) server: Arc<Server>,
    pub(crate) correlation_id: CorrelationId,
    pub(crate) route: &'static Route,
    head: Parts,
    /// Absent if the path is not UTF-8, and so names nothing.
    parameters: Option<RawPathParams>,
    body: Result<Bytes>,
    /// What a large body takes of its sender's quota.
    room: Option<Share>,
}

impl ApiRequest {
    pub(crate) async fn new(
        server: Arc<Server>,
        route: &'static Route,
        request: Request,
        correlation_id: CorrelationId,
    ) -> Self {
        let (mut head, body) = request.into_parts();
        let parameters = RawPathParams::from_request_parts(&mut head, &()).await.ok();
        let request =
            Self { server, correlation_id, route, head, parameters, body: Ok(Bytes::new()), room: None };
        match receive(body, route.operation.body_bytes, |bytes| request.room_for_body(bytes)).await {
            Ok((body, room)) => Self { body: Ok(body), room: room.flatten(), ..request },
            Err(failure) => Self { body: Err(failure), ..request },
        }
    }

    /// Root needs none where it names no company.
    async fn room_for_body(&self, bytes: usize) -> Result<Option<Share>> {
        match self.bearer() {
            Ok(bearer) => Ok(Some(self.ledger().room_for_body(&bearer, bytes).await?)),
            Err(failure) => self.root_token().map(|_| None).map_err(|_| failure),
        }
    }

    /// Who sent it, for when the request itself is gone.
    pub(crate) fn sender(&self) -> Sender {
        Sender { authorization: self.authorization().cloned(), company: self.company() }
    }

    pub(crate) fn is_large(&self) -> bool {
        self.room.is_some()
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.server.ledger
    }

    /// The path, as it was sent.
    pub(crate) fn path(&self) -> &str {
        self.head.uri.path()
    }

    /// The company in the path, if it has one.
    pub(crate) fn company(&self) -> Option<CompanyId> {
        let named = self.parameters.iter().flatten().find(|(name, _)| *name == COMPANY_PARAMETER);
        named.map(|(_, text)| CompanyId::parse(text))
    }

    /// The ids in the path, the company's aside.
    pub(crate) fn ids<T: Ids>(&self) -> T {
        T::of(self)
    }

    /// The path's id at this position, the company's aside.
    fn id<T: Id>(&self, position: usize) -> T {
        let mut ids = self.parameters.iter().flatten().filter(|(name, _)| *name != COMPANY_PARAMETER);
        T::parse(ids.nth(position).map_or("", |(_, text)| text))
    }

    /// The caller's credential. Whether it is live is not yet known.
    pub(crate) fn bearer(&self) -> Result<Bearer> {
        Ok(self.ledger().identify(self.token()?, self.company())?)
    }

    /// The token, if it is root's.
    pub(crate) fn root_token(&self) -> Result<&str> {
        let token = self.token()?;
        self.ledger().require_root(token)?;
        Ok(token)
    }

    /// The company as the caller may see it now.
    pub(crate) async fn reading(&self) -> Result<Reading> {
        Ok(self.ledger().read(&self.bearer()?).await?)
    }

    /// The query string. It fails if any parameter is not the route's.
    pub(crate) fn query(&self) -> Result<Query> {
        input::query(self.head.uri.query().unwrap_or_default(), &self.route.query_shape).map(Query)
    }

    /// The body, in which a reason may have so many characters.
    pub(crate) fn body<T: Body + DeserializeOwned>(&self, reason_max_chars: usize) -> Result<T> {
        input::body(self.bytes()?, &self.route.body_shape, reason_max_chars)
    }

    /// The body as it came, if it came whole.
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        self.body.as_deref().map_err(Clone::clone)
    }
}

/// A request's token and company, not yet looked at.
pub(crate) struct Sender {
    authorization: Option<HeaderValue>,
    company: Option<CompanyId>,
}

impl Sender {
    pub(crate) fn bearer(&self, ledger: &Ledger) -> Option<Bearer> {
        ledger.identify(headers::bearer_token(self.authorization.as_ref()).ok()?, self.company).ok()
    }
}
