//! `signed_by_person`: each signature is its actor's over exactly that event, none is used twice, and none is
//! missing where it was needed.
//!
//! The law takes the log's word for whose key is whose. An audit that is given a key to trust follows who vouched.

use govledger_model::{ApprovalDecided, Fact, KeyAdded, PrincipalId, Ruling, Signature, Statement};

use crate::{Holds, actions::Signed, case::Case, require, state::Key, v1, v2};

pub(super) fn check(case: &Case<'_>) -> Holds {
    let (state, event, person) = (case.state, case.event, case.caller.actor.id.unwrap_or_default());
    let Some(signed) = case.profile.signed else { return Ok(()) };
    let own = Statement {
        origin: Some(state.origin.clone()),
        signer_id: Some(person),
        ..Statement::of(event.action())
    };
    let about = |key: &Key| Statement {
        subject: Some(key.holder.0),
        key: Some(key.fingerprint.clone()),
        ..own.clone()
    };
    let (expected, is_needed) = match signed {
        Signed::Decision(decided) => return check_decision(case, decided, own),
        Signed::Enrolment(added) => return check_enrolment(case, added, own),
        Signed::Lift(flag_id) => {
            (Statement { subject: event.subject, flag_id: Some(flag_id), ..own }, state.has_key(person))
        }
        Signed::EndOfStop => {
            let emergency_stop_at = state.principals.stopped_at.filter(|_| state.principals.is_stopped);
            (Statement { emergency_stop_at, ..own }, state.has_key(person))
        }
        Signed::StepUp => (Statement { subject: event.subject, ..own }, true),
        Signed::SignIn => (Statement::of(event.action()), true),
        Signed::Vouch(holder) => {
            let ended = state.keys.ended.get(&event.subject_as()).filter(|key| key.holder == holder);
            let key = ended.map_or_else(|| changed_key(case, holder), Ok)?;
            require(
                event.fact.signature().is_some_and(|it| it.key != key.fingerprint),
                "a key vouches for itself",
            )?;
            (Statement { of_owner: case.is_owner(holder), ..about(key) }, true)
        }
        Signed::Revocation(holder) => {
            let key = changed_key(case, holder)?;
            (about(key), !key.is_pending && state.has_key(person))
        }
        Signed::Never => {
            return require(event.fact.signature().is_none(), "it is part of another action, and signed");
        }
    };
    check_signature(case, expected, is_needed)
}

fn changed_key<'a>(case: &Case<'a>, holder: PrincipalId) -> Holds<&'a Key> {
    let key = case.state.keys.live.get(&case.event.subject_as()).filter(|key| key.holder == holder);
    key.ok_or("the key had ended, or is another's")
}

fn check_decision(case: &Case<'_>, decided: &ApprovalDecided, own: Statement) -> Holds {
    // `approval_binds` reports one that is not open.
    let Some(request) = case.state.approvals.open.get(&case.event.subject_as()) else { return Ok(()) };
    let (terms, has_key) = (&request.terms, case.state.has_key(case.caller.actor.id.unwrap_or_default()));
    let is_needed = decided.decision == Ruling::Approved
        && (terms.approvers.iter().any(|it| it.signed)
            || (has_key && terms.class.is_some_and(v1::is_blocked)));
    // To ask for a standing approval and get none is harmless. To get another is not.
    let remember = decided.signature.as_ref().and_then(|it| Statement::parse(&it.statement)?.remember);
    let is_as_asked = |fact: &Fact| {
        let Fact::StandingApprovalCreate(made) = fact else { return true };
        remember.as_ref().is_some_and(|asked| {
            (asked.max_amount.or(terms.amount), asked.expires_at) == (made.max_amount, made.expires_at)
                && asked.free_arguments.as_deref().unwrap_or_default() == made.free_arguments
        })
    };
    require(
        decided.signature.is_none() || case.earlier.iter().all(|entry| is_as_asked(&entry.event.fact)),
        "its standing approval is not what the person signed",
    )?;
    let (subject, decision, request_hash) = (case.event.subject, Some(decided.decision), Some(request.hash));
    check_signature(case, Statement { subject, decision, request_hash, remember, ..own }, is_needed)
}

fn check_enrolment(case: &Case<'_>, added: &KeyAdded, own: Statement) -> Holds {
    let (person, signature) = (case.caller.actor.id.unwrap_or_default(), &added.signature);
    require(
        added.pending == case.state.has_key(person),
        "a further key counts only once someone has vouched for it",
    )?;
    let is_free = case.state.keys.known.get(&signature.key).is_none_or(|may_add| *may_add == Some(person));
    require(is_free, "the key is enrolled already, is another's, or was revoked for good")?;
    require(
        govledger_signatures::verify(&added.public_key, signature).is_ok(),
        "the key did not sign its enrolment",
    )?;
    check_statement(
        case,
        signature,
        Statement { subject: Some(person.0), key: Some(signature.key.clone()), ..own },
    )
}

fn check_signature(case: &Case<'_>, expected: Statement, is_needed: bool) -> Holds {
    let Some(signature) = case.event.fact.signature() else {
        return require(!is_needed, "it needed the person's signature, and has none");
    };
    let key = case
        .state
        .keys
        .find(&signature.key)
        .filter(|key| case.caller.is(key.holder) && case.state.counts(key));
    let key = key.ok_or("it is signed with a key that did not count as the actor's")?;
    require(govledger_signatures::verify(&key.public, signature).is_ok(), "its signature is false")?;
    check_statement(case, signature, expected)
}

fn check_statement(case: &Case<'_>, signature: &Signature, expected: Statement) -> Holds {
    let signed = Statement::parse(&signature.statement).ok_or("what was signed is no statement")?;
    let nonce = (case.caller.actor.id.unwrap_or_default(), signed.nonce);
    require(!case.state.keys.nonces.contains(&nonce), "its signature had been used before")?;
    let expected = Statement { nonce: signed.nonce, expires_at: signed.expires_at, ..expected };
    require(
        signed.request_hash == expected.request_hash,
        "the request in the log is not the one that the person signed for",
    )?;
    require(signed == expected, "the person signed something else")?;
    let is_fresh =
        case.now < signed.expires_at && signed.expires_at <= case.now.plus_seconds(v2::STATEMENT_SECONDS);
    require(is_fresh, "what was signed had expired, or lasts too long")
}
