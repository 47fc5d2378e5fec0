//! Help in writing a policy, for the command line and the console alike. Nothing here reads a clock or does I/O.
//!
//! | Module | Holds |
//! |---|---|
//! | `backtest` | what would have happened to recorded calls under another policy |
//! | `suggestion` | a draft of a rule for calls that had none |
//! | `recorded` | the calls that events record |
//! | `preset` | the built-in rules for a coding agent |
//! | `shape` | what a policy file may hold |

mod backtest;
pub mod preset;
mod recorded;
mod shape;
mod suggestion;

pub use self::{
    backtest::{
        Backtest, counted_since,
        report::{Differing, Direction, Example, Group, Kind, NotReplayed, Report},
    },
    recorded::{Recorded, aggregated},
    shape::{Shape, WrittenRule},
    suggestion::{Evidence, Needs},
};
