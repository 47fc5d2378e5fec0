//! The way of a command, in this order:
//!
//! | File | Step |
//! |---|---|
//! | `submit` | authenticates, fetches the finished work that it names, and waits for the answer |
//! | `queue` | holds it for the company's writer: bounded, and fair among callers |
//! | `decide`, `batch` | put each waiting command to the rules, against the state that the one before it left |
//! | `encode`, `rows` | serialize and hash its events, and make their rows |
//! | `commit` | writes the batch in one transaction, and decides again if another server was first |
//! | `next_batch` | decides what arrives meanwhile |
//! | `follower` | publishes the new state to readers |

pub(crate) mod batch;
pub(crate) mod commit;
pub(crate) mod decide;
mod encode;
mod erasure;
pub(crate) mod follower;
pub(crate) mod idempotency;
pub(crate) mod next_batch;
pub(crate) mod queue;
pub(crate) mod refusals;
pub(crate) mod rows;
pub(crate) mod submission;
pub(crate) mod submit;
