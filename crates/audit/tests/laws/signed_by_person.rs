//! Signatures, keys and invitations. The log's `origin` is that of `acme`, and a key follows from its name.

use govledger_audit::Law::{
    ActorHadAuthority, PolicyWasFollowed, ReservedNeedsOwner, SignedByPerson as LAW, StepUpWasFresh,
};
use govledger_log::Hash;
use govledger_model::Fingerprint;
use govledger_signatures::{SshSigner, fingerprint};
use serde_json::{Value, json};

use crate::forge::*;

fn pen(key: &str) -> SshSigner {
    SshSigner::from_seed(&digest(key).0)
}

fn print(key: &str) -> Fingerprint {
    fingerprint(&pen(key).public_key().unwrap()).unwrap()
}

/// The member `signature`. Equal statements have equal nonces.
fn signed((person, key): (&str, &str), mut said: Value) -> Value {
    let nonce = digest(&said.to_string());
    let origin = signer("acme", 1, 1).verifier_key().name().to_owned();
    for (name, value) in
        [("origin", json!(origin)), ("signer_id", json!(id(person))), ("expires_at", json!(time(600)))]
    {
        said.as_object_mut().unwrap().entry(name).or_insert(value);
    }
    said["nonce"] = json!(nonce);
    json!({"signature": pen(key).sign(&serde_json::from_value(resolved(said)).unwrap()).unwrap()})
}

fn about(action: &'static str, by: (&str, &str), (holder, key): (&str, &str)) -> Step {
    let said = json!({"action": action, "subject": id(holder), "key": print(key)});
    step(action, key, signed(by, said)).with(json!({"principal_id": id(holder)}))
}

fn adding(held: (&str, &str)) -> Step {
    about("key.add", held, held)
        .with(json!({"principal_id": null, "public_key": pen(held.1).public_key().unwrap()}))
}

const MORGAN: (&str, &str) = ("morgan", "desk");
const SAM: (&str, &str) = ("sam", "laptop");
const SPARE: (&str, &str) = ("sam", "spare");

fn keyed(rules: &[Value]) -> Log {
    ruled(rules).by("morgan", adding(MORGAN)).by("sam", adding(SAM))
}

fn with_spare() -> Log {
    keyed(&[]).by("sam", adding(SPARE).with(json!({"pending": true})))
}

/// A log whose last event asks for approval, and what a person says who approves that.
fn asked(terms: Value, request: Value) -> (Log, Value) {
    let log = keyed(&[rule(1, "approval", terms)]).by("scout", paused_by(&[1], json!({})).with(request));
    let hash = Hash::leaf(log.events.last().unwrap().as_bytes());
    (
        log,
        json!({"action": "approval.decide", "subject": "$approval", "decision": "approved", "request_hash": hash}),
    )
}

fn changed(mut said: Value, name: &str, value: Value) -> Value {
    said[name] = value;
    said
}

#[test]
fn an_approval_is_signed_by_its_actor_for_that_request_in_time() {
    let (log, said) = asked(json!({"class": "payment"}), json!({"class": "payment", "risk_level": "high"}));
    let approval = |by, said| decision("approved").with(signed(by, said));
    log.at(599).by("sam", approval(SAM, said.clone())).is_lawful();
    log.by("sam", decision("rejected")).is_lawful();
    log.by("morgan", decision("approved")).breaks_even_redacted(LAW, "has none");
    log.at(600).by("sam", approval(SAM, said.clone())).breaks(LAW, "had expired");
    log.by("sam", approval(("sam", "desk"), said.clone())).breaks(LAW, "did not count as the actor's");
    for (name, value, why) in [
        ("request_hash", json!(digest("other")), "not the one"),
        ("decision", json!("rejected"), "something else"),
        ("origin", json!("example.com/other/1"), "something else"),
        ("signer_id", json!("$morgan"), "something else"),
        ("expires_at", json!(time(1_201)), "too long"),
    ] {
        log.by("sam", approval(SAM, changed(said.clone(), name, value))).breaks(LAW, why);
    }
    let mut pasted = signed(SAM, said.clone());
    pasted["signature"]["ssh"] =
        signed(SAM, changed(said, "decision", json!("rejected")))["signature"]["ssh"].clone();
    log.by("sam", decision("approved").with(pasted)).breaks(LAW, "is false");
}

#[test]
fn a_standing_approval_is_the_one_that_was_signed() {
    let (log, said) = asked(json!({}), json!({}));
    let remembering = changed(said.clone(), "remember", json!({"expires_at": time(1_000), "max_amount": 5}));
    let decide = |terms, said| {
        log.by("morgan", [standing().with(terms), decision("approved").with(signed(MORGAN, said))])
    };
    decide(json!({"max_amount": 5}), remembering.clone()).is_lawful();
    decide(json!({}), said).breaks(LAW, "standing approval");
    for terms in [
        json!({"max_amount": 6}),
        json!({"max_amount": 5, "free_arguments": [""]}),
        json!({"max_amount": 5, "expires_at": time(1_001)}),
    ] {
        decide(terms, remembering.clone()).breaks(LAW, "standing approval");
    }
}

#[test]
fn a_rule_that_demands_a_signature_gets_one() {
    let terms = json!({"approvers": {"signed": true}});
    let (log, said) = asked(terms.clone(), json!({"approvers": [{"count": 1, "signed": true}]}));
    log.by("sam", decision("approved").with(signed(SAM, said))).is_lawful();
    log.by("sam", decision("approved")).breaks(LAW, "has none");
    asked(terms, json!({})).0.breaks(PolicyWasFollowed, "");
}

#[test]
fn a_lift_is_signed_for_its_flag_and_no_signature_serves_twice() {
    let log = keyed(&[]).by("morgan", flag("scout", "first"));
    let lifting = |flag| {
        lift("scout", "first")
            .with(signed(MORGAN, json!({"action": "agent.lift", "subject": "$scout", "flag_id": flag})))
    };
    log.by("morgan", lifting("$first")).is_lawful();
    log.by("morgan", lifting("$second")).breaks(LAW, "something else");
    log.by("morgan", lift("scout", "first")).breaks(LAW, "has none");

    let stepping = step(
        "key.step_up",
        "sam-token",
        signed(SAM, json!({"action": "key.step_up", "subject": "$sam-token"})),
    );
    log.by("sam", stepping.clone()).is_lawful().by("sam", stepping).breaks(LAW, "used before");
}

#[test]
fn a_key_signs_its_enrolment_and_a_further_one_waits_for_a_vouch() {
    let (log, stepping) = (with_spare(), json!({"action": "key.step_up", "subject": "$sam-token"}));
    let stepping = step("key.step_up", "sam-token", signed(SPARE, stepping));
    log.by("sam", stepping.clone()).breaks(LAW, "did not count");
    log.by("sam", about("key.vouch", SAM, SPARE)).by("sam", stepping.clone()).is_lawful();
    let on_an_owners_word = log.by("morgan", about("key.vouch", MORGAN, SPARE));
    on_an_owners_word.by("sam", stepping.clone()).breaks(LAW, "did not count");
    on_an_owners_word.by("morgan", about("key.revoke", MORGAN, SAM)).by("sam", stepping).is_lawful();
    log.by("sam", about("key.vouch", SAM, SAM)).breaks(LAW, "for itself");
    log.by("sam", about("key.vouch", SAM, MORGAN)).breaks(ActorHadAuthority, "lacked");
    keyed(&[]).by("sam", adding(SPARE)).breaks(LAW, "has vouched");
    log.by("alex", adding(("alex", "laptop")).named("again")).breaks(LAW, "is another's");
    let public_key = json!({"public_key": pen("other").public_key().unwrap()});
    log.by("alex", adding(("alex", "own")).with(public_key)).breaks(LAW, "did not sign");
    log.stepped_up("alex").at(500).by("alex", adding(("alex", "own"))).breaks(StepUpWasFresh, "too long ago");
}

#[test]
fn a_key_is_revoked_with_a_signature_or_by_a_recovery() {
    let (log, unsigned) = (with_spare(), json!({"signature": null}));
    log.by("sam", about("key.revoke", SAM, SPARE).with(unsigned.clone())).is_lawful();
    for by in [SAM, MORGAN] {
        log.by(by.0, about("key.revoke", by, SAM)).is_lawful();
        log.by(by.0, about("key.revoke", by, SAM).with(unsigned.clone())).breaks(LAW, "has none");
    }
    let log = keyed(&[]);
    log.by("sam", about("key.revoke", SAM, SAM))
        .by("sam", adding(SAM).named("again"))
        .breaks(LAW, "for good");

    let ended = about("key.revoke", SAM, SAM).with(unsigned).caused_by("recovery");
    log.by("morgan", ended.clone()).breaks(ActorHadAuthority, "does not follow");
    let recovery = step("owner.recover", "sam", json!({"revoke_existing": true}));
    let lost = revocation("sam").caused_by("recovery");
    log.by("root", [lost.clone(), ended, recovery.clone()]).is_lawful();
    log.by("root", [lost, recovery]).breaks(ReservedNeedsOwner, "keeps a credential");
}

#[test]
fn an_invitation_only_enrols_a_key_and_a_key_only_signs_in() {
    let invitation = token("alex", Some("morgan")).named("invitation").with(json!({"invitation": true}));
    keyed(&[]).by("morgan", invitation.clone()).breaks(ActorHadAuthority, "7 days");
    let log = keyed(&[]).by("morgan", invitation.with(json!({"expires_at": time(7 * DAY)})));
    let (key, used) = (adding(("alex", "own")), bare("token.revoke", "invitation").caused_by("enrolment"));
    log.using("alex", "invitation", [key.clone(), used]).is_lawful();
    log.using("alex", "invitation", key).breaks(ActorHadAuthority, "survives");
    let copy = |holder| token(holder, Some("morgan")).named("copy");
    log.using("alex", "invitation", copy("alex")).breaks(ActorHadAuthority, "only enrols");
    log.using("sam", "laptop", copy("sam")).breaks(ActorHadAuthority, "only to sign in");
    log.by("morgan", copy("sam")).breaks(StepUpWasFresh, "must step up first");
}

#[test]
fn beside_an_authenticator_an_invitation_adds_only_the_key_that_its_code_named() {
    let terms = json!({"invitation": true, "locked": true, "expires_at": time(DAY)});
    let log = keyed(&[])
        .stepped_up("alex")
        .by("morgan", token("alex", Some("morgan")).named("invitation").with(terms));
    let adding_after_a_code_for = |key: Option<&str>| {
        let code = step_up("alex", 30).named("invitation").with(json!({"key": key.map(print)}));
        let used = bare("token.revoke", "invitation").caused_by("enrolment");
        log.using("alex", "invitation", code).using("alex", "invitation", [adding(("alex", "own")), used])
    };
    adding_after_a_code_for(Some("own")).is_lawful();
    for other in [None, Some("inviters")] {
        let log = adding_after_a_code_for(other);
        log.breaks_at(log.size() - 1, StepUpWasFresh, "no code for this key");
    }
}
