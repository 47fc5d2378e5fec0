//! The policy language of govledger. Nothing here reads a clock or does I/O.
//!
//! Start with [`PolicyState::judge`], which says what a policy makes of one call. Each folder uses only those
//! below it.
//!
//! | Folder | Holds |
//! |---|---|
//! | `changing` | what a new policy changes, whether that loosens a guarded rule, and what is wrong with it |
//! | `judging` | the rules in force, their index and their counts, and which of them decide a call |
//! | `matching` | normal forms, patterns, conditions, and one rule |

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod changing;
mod judging;
mod matching;

pub use self::{
    changing::{change::Change, findings::findings, flaws::flaws, loosening::loosens},
    judging::{
        call::Call, reach::Reach, rule_set::RuleSet, search::STEPS_PER_CALL, state::PolicyState,
        verdict::Verdict,
    },
    matching::{
        name::Name,
        permit::{Permit, cover, first_permitting},
        rule::{Rule, own_mode, rule_mode},
        words::{
            condition_in_words, limit_in_words, quorum_in_words, rule_in_words, rule_label, usage_in_words,
        },
    },
};
