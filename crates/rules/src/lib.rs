//! The rules of govledger: [`decide`] turns a command into events, or into a refusal.
//!
//! Nothing here reads a clock, draws a random number or does I/O: all that arrives in the [`Context`].
//! `topics` has the rule of each command, and `engine` what all commands share.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod engine;
mod topics;

pub use self::{
    engine::{
        caller::Caller,
        changes::Changes,
        decide::{calls_needed, decide, may_replay},
        digests::{canonical_json, token_hash},
        forecast::{Consequences, consequences, needs_no_step_up, signing, would_allow},
        refusals::aggregate,
        request::{Context, Credential, Keys, Request, Secret, Success, Supplied, Verdict},
        signatures::Signing,
        timers::{due, upgrade},
    },
    topics::{
        log::rotate,
        obstacles::Obstacle,
        policy::review::{LimitUsage, Remark, RuleEdit, Trial},
        preview::{Language, Preview, preview},
    },
};

/// What a rule returns: by default which resource to answer with, or else a refusal.
type Ruled<T = engine::answers::Reply> = Result<T, govledger_model::Refusal>;

/// Goes on only if a condition holds.
fn require(holds: bool, otherwise: impl Into<govledger_model::Refusal>) -> Ruled<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
