//! Refusals, for people. The API's own sentences speak of routes and members.

use govledger_model::{Flaw, Problem};

/// The code of a form of several commands, of which only some were carried out.
pub(crate) const PARTLY_DONE: &str = "partly_done";

pub(crate) fn problem(problem: &Problem) -> &str {
    refused_because(&problem.code, problem.reason.as_deref()).unwrap_or(&problem.detail)
}

pub(crate) fn problem_title(problem: &Problem) -> &'static str {
    match problem.status {
        404 => "Not found",
        401 | 403 => "Not allowed",
        500.. => "Not available",
        _ => "That did not work",
    }
}

/// For a problem's `code` and `reason`. None where the API's own sentence serves.
pub(crate) fn refused_because(code: &str, reason: Option<&str>) -> Option<&'static str> {
    Some(match (code, reason.unwrap_or_default()) {
        ("validation_failed", _) => "Something in the form needs correcting.",
        ("not_found", _) => "There is no such thing, or it is not yours to see.",
        ("step_up_required", _) => "This needs your passkey, or a code from an authenticator app.",
        ("step_up_failed", _) => "The code was wrong, or had been used already.",
        ("totp_not_enrolled", _) => "An authenticator app must be set up first.",
        ("member_reserved_owner_required", _) => "Only an owner can do this. An admin cannot.",
        ("forbidden", "owner_only") => "Only an owner can do this.",
        ("forbidden", "owner_or_admin_only") => "Only an owner or an admin can do this.",
        ("forbidden", "not_an_approver") => "The policy names who approves this, and you are not among them.",
        ("forbidden", "token_from_admin") => {
            "An admin gave out this token, so it cannot decide in your name. Ask an owner for one. If you have a passkey, ask an owner to vouch for it, and then sign in again."
        }
        ("forbidden", "key_required") => {
            "This must be signed, and you have no key. Add a passkey on your account's page."
        }
        ("forbidden", "token_from_former_owner") => {
            "A former owner gave out both your token and the agent’s. Ask an owner for a new one."
        }
        ("forbidden", "not_a_party") => "This is someone else's to do.",
        ("forbidden", "step_up_not_possible" | "interactive_token_required") => {
            "This needs a person's own token, and the one used is meant for programs."
        }
        ("delegation_required", _) => "This needs a permission that was not given, or has ended.",
        ("budget_exceeded", _) => "The amount is more than is left of the budget.",
        ("agent_suspended", _) => "The agent is suspended.",
        ("no_mutation_policy", _) => "No rule of the policy permits this call.",
        ("policy_denied", _) => "The policy forbids this call.",
        ("limit_exceeded", _) => "The call would exceed a limit of the policy.",
        ("approval_required", _) => "A person must approve this first.",
        ("approval_rejected", _) => "A person rejected this call.",
        ("self_approval", _) => {
            "Nobody approves what they asked for, or could have asked for with a token that they gave out."
        }
        ("approval_digest_mismatch", _) => "The request is not the one that the page showed. Read it again.",
        ("approval_not_usable", "already_decided") => {
            "It is decided already, by you or by someone else. The page shows how."
        }
        ("approval_not_usable", "expired") => "The request has expired.",
        ("approval_not_usable", "withdrawn") => "The request was withdrawn.",
        ("approval_not_usable", "policy_changed") => "The request has ended, because its rules have changed.",
        ("approval_not_usable", "erased") => "What was asked has been erased, so it can only be rejected.",
        ("flag_not_open", _) => "That flag has been lifted already.",
        ("stop_not_open", _) => "The stop has ended already.",
        ("transfer_in_flight", _) => "This agent is being handed over already.",
        ("transfer_not_pending", _) => "That handover is no longer open.",
        ("i1_violation", _) => "An agent on a personal subscription may be triggered by that person alone.",
        ("version_conflict", _) => "Someone else changed this meanwhile. Check what the page shows now.",
        _ => return None,
    })
}

pub(crate) fn flaw(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Required => "Fill this in.",
        Flaw::TooLong => "This is too long.",
        Flaw::OutOfRange => "This is too early, too late or too large.",
        Flaw::Unknown => "Nobody has exactly this name.",
        Flaw::Duplicate => "Several have this name. Paste the id from the page of the one that you mean.",
        Flaw::Invalid | Flaw::InexactNumber => "This value cannot be used here.",
    }
}
