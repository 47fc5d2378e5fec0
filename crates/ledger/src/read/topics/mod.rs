//! The methods of [`Reading`](crate::Reading), a module for each topic.

mod access;
mod activity;
mod approvals;
pub(crate) mod attention;
mod billing;
mod company;
mod delegations;
mod feed;
mod forecast;
mod keys;
pub(crate) mod latest_calls;
mod log;
pub(crate) mod notices;
mod ownership;
pub(crate) mod past_calls;
mod policy;
mod principals;
mod reasons;
pub(crate) mod receipts;
mod runs;
mod suspension;
mod tasks;
mod tokens;
mod tool_calls;
mod verification;
pub(crate) mod volume;
mod work_verification;
