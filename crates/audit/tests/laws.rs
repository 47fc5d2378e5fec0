//! Each law, broken by a log that is correctly chained and signed, beside a twin that verifies.

mod actor_had_authority;
mod always_owned;
mod amounts_and_limits;
mod approval_binds;
mod changes_of_policy;
mod erasure_is_recorded;
mod flag_lifts_once;
mod hidden_texts;
mod i1;
mod policy_was_followed;
mod precedence;
mod quorums;
mod reserved_needs_owner;
mod standing_approvals;
mod step_up_was_fresh;
mod suspended_never_acts;
mod upgrades;
mod within_delegation;
