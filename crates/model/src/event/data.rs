//! The `data` of each action, by topic. Each type is named in the past tense, as [`GrantCreated`].

mod access;
mod approvals;
mod billing;
mod company;
mod delegations;
mod keys;
mod log;
mod ownership;
mod policy;
mod principals;
mod refusals;
mod runs;
mod shared;
mod statement;
mod suspension;
mod tasks;
mod tokens;
mod tool_calls;

pub use self::{
    access::*, approvals::*, billing::*, company::*, delegations::*, keys::*, log::*, ownership::*,
    policy::*, principals::*, refusals::*, runs::*, shared::*, statement::*, suspension::*, tasks::*,
    tokens::*, tool_calls::*,
};
