//! What a server sends to other services: [`webhooks`], [`notices`] for people, and checkpoints for a [`witness`] to cosign.
//!
//! All follow the log after its commits, so a slow or failing receiver never holds up a command.

mod followers;
mod following;
mod lag;
mod metrics;
pub mod notices;
mod peer;
mod subscription;
pub mod webhooks;
pub mod witness;

pub use followers::Followers;
