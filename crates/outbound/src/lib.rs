//! What a server sends to other services: [`webhooks`], and checkpoints for a [`witness`] to cosign.
//!
//! Both follow the log after its commits, so a slow or failing receiver never holds up a command.

mod followers;
mod following;
mod lag;
mod metrics;
mod peer;
pub mod webhooks;
pub mod witness;

pub use followers::Followers;
