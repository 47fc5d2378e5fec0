//! A row of the table of operations as the server holds it: its types as schemas, and the code that serves it.

use axum::response::Response;
use futures_util::future::BoxFuture;
use govledger_model::{DryRun, Operation, Paging};
use utoipa::ToSchema;

use crate::{failure::Result, input::Shape, request::ApiRequest, schema::Type};

type Handler = fn(ApiRequest) -> BoxFuture<'static, Result<Response>>;

/// What the router and the OpenAPI document know about a route.
pub(crate) struct Route {
    pub(crate) topic: &'static str,
    pub(crate) operation: &'static Operation,
    pub(crate) content: Content,
    pub(crate) handler: Handler,
    pub(crate) is_command: bool,
    pub(crate) query: Vec<Type>,
    pub(crate) query_shape: Shape,
    pub(crate) body: Option<Type>,
    pub(crate) body_shape: Shape,
}

/// What a success holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Json(Type),
    Page(Type),
    /// Text of the operation's media type.
    Text,
}

impl Route {
    pub(crate) fn new(
        topic: &'static str,
        operation: &'static Operation,
        content: Content,
        handler: Handler,
    ) -> Self {
        let empty = || Shape::merged([].into_iter());
        Self {
            topic,
            operation,
            content,
            handler,
            is_command: false,
            query: Vec::new(),
            query_shape: empty(),
            body: None,
            body_shape: empty(),
        }
    }

    /// Its query string has the members of `Query` too.
    pub(crate) fn with_query<Query: ToSchema>(mut self) -> Self {
        self.query.push(Type::of::<Query>());
        self.query_shape = Shape::merged(self.query.iter().map(|query| query.shape()));
        self
    }

    pub(crate) fn with_body<Body: ToSchema>(self) -> Self {
        let body = Type::of::<Body>();
        Self { body: Some(body), body_shape: body.shape(), ..self }
    }

    pub(crate) fn paged_if(self, is_list: bool) -> Self {
        if is_list { self.with_query::<Paging>() } else { self }
    }

    pub(crate) fn command(self) -> Self {
        let route = Self { is_command: true, ..self };
        if route.operation.has_dry_run { route.with_query::<DryRun>() } else { route }
    }
}
