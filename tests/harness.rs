//! What the tests stand on: a real server, a real database, and a company whose members have names.
//!
//! ```ignore
//! #[test]
//! fn an_admin_cannot_lift_a_flag() {
//!     let world = World::new(); // Its owner is "morgan", who has just stepped up.
//!     world.admin("sam").model("scout").flagged("scout");
//!     let lift = world.by("sam").post("/agents/$scout/suspension/lift", json!({"reason": "Fixed"}));
//!     lift.is_refused(403, "member_reserved_owner_required").at("company_agent_update_refused");
//!     world.by("sam").get("/agents/$scout/suspension").has(json!({"id": "$scout", "suspended": true}));
//! }
//! ```
//!
//! - `$name` stands for the id of what has that name, in paths, bodies, expectations and SQL. `$nobody` is an
//!   id that names nothing.
//! - Every answer is checked against the OpenAPI document.
//! - The database is SQLite, or a new PostgreSQL database if `GOVLEDGER_TEST_POSTGRES_URL` names a server.
//! - Everything blocks, so tests are plain `#[test]` functions. [`block_on`] runs a future, and [`race`] runs
//!   requests side by side.
#![allow(dead_code, unused_imports, reason = "topics use the parts that they need")]

mod access;
mod binary;
mod company;
mod contract;
mod database;
mod dialogue;
mod export;
mod keys;
mod reply;
mod request;
mod server;
mod steps;
mod waiting;
mod world;

pub(crate) use self::{
    access::{grant, operator, personal, resolving},
    binary::{Binary, Ran, Served, in_checkout, node_program, python, signal},
    company::{Company, OWNER},
    contract::{OPENAPI, operation, resolve},
    database::Database,
    dialogue::Dialogue,
    keys::OwnKey,
    reply::Reply,
    request::Caller,
    server::Server,
    steps::{TOKENS, because, with},
    waiting::{block_on, eventually, race},
    world::World,
};
