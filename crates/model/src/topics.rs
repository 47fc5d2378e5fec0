//! What the API takes and gives, by topic.
//!
//! Each module holds the *bodies* of its commands, named in the imperative as [`CreateTask`], the *resources*
//! that the API answers with, as [`Task`], and the words that both use. Events use some of these types too, such
//! as [`Settings`]; `schemas/event.schema.json` lists them, and they are frozen like the rest of an event.

mod access;
mod activity;
mod approvals;
mod billing;
mod company;
mod delegations;
mod feed;
mod keys;
mod log;
mod ownership;
mod policy;
mod policy_reports;
mod principals;
mod receipts;
mod runs;
mod suspension;
mod tasks;
mod tokens;
mod tool_calls;

pub use self::{
    access::*, activity::*, approvals::*, billing::*, company::*, delegations::*, feed::*, keys::*, log::*,
    ownership::*, policy::*, policy_reports::*, principals::*, receipts::*, runs::*, suspension::*, tasks::*,
    tokens::*, tool_calls::*,
};
