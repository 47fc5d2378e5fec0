//! The HTTP API of govledger.
//!
//! Both the [`router`] and the [`openapi`] document are made from the model's table of operations, by `routes`.
//! A route that does more than call the ledger has its code in `handlers`.

mod commands;
mod connections;
mod failure;
mod handlers;
mod input;
mod metrics;
mod request;
mod response;
mod route;
mod router;
mod routes;
mod schema;
mod serve;

pub use self::{
    input::parse_body,
    router::{Options, router},
    schema::{event_schema, openapi},
    serve::serve,
};
