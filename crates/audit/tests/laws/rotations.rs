//! A new master key: what must end with the old one, and what may not.

use govledger_audit::{Check, Law::ActorHadAuthority as LAW, Verdict};
use govledger_log::Signer;
use serde_json::json;

use crate::forge::*;

pub(super) fn rotation(old: &Signer) -> Step {
    let key = signer("acme", 2, 2).verifier_key().clone();
    let handover = old.hand_over(&key).unwrap();
    step("log.rotate", "", json!({"epoch": 2, "verifier_key": key.to_string(), "handover": handover}))
}

pub(super) fn reset(person: &str) -> Step {
    bare("totp.reset", person).caused_by("rotation")
}

pub(super) fn rotated(log: &Log, actor: &str, steps: impl IntoIterator<Item = Step>) -> Log {
    let mut log = log.by(actor, steps);
    log.signer = signer("acme", 2, 2);
    log
}

#[test]
fn root_removes_every_authenticator_and_nothing_else() {
    let log = Log::acme_under(2);
    let handover = || rotation(&log.signer);
    let report = rotated(&log, "root", [reset("morgan"), handover()]).is_lawful().export().audit();
    assert_eq!((report.rotations[0].epoch, report.resumes.len()), (2, 0));
    rotated(&log, "root", [handover()]).breaks(LAW, "an authenticator survives");
    rotated(&log, "morgan", [reset("morgan"), handover()]).breaks(LAW, "lacked the role");
    log.by("root", reset("morgan")).breaks(LAW, "does not follow");
    let revoking = [revocation("sam").caused_by("rotation"), reset("morgan"), handover()];
    rotated(&log, "root", revoking).breaks_at(log.size() + 1, LAW, "does not follow");
    rotated(&Log::acme_under(1), "root", [handover()]).breaks(LAW, "no such event");
}

#[test]
fn only_the_key_before_can_hand_over() {
    let forged = rotated(&Log::acme_under(2), "root", [reset("morgan"), rotation(&signer("acme", 1, 66))]);
    assert_broken(&forged.export().audit(), Check::Key, forged.size());
}

#[test]
fn an_auditor_who_pins_the_new_key_refuses_a_rival_handover() {
    let log = Log::acme_under(2);
    let export = rotated(&log, "root", [reset("morgan"), rotation(&log.signer)]).export();
    let verdict = |seed| {
        let options = govledger_audit::Options::trusting(signer("acme", 2, seed).verifier_key().clone());
        export.audit_with(&options).verdict
    };
    assert_eq!((verdict(2), verdict(3)), (Verdict::Verified, Verdict::Broken));
}

#[test]
fn a_token_is_unlocked_only_for_a_person_who_has_no_other() {
    let spare = || token("sam", Some("morgan")).named("spare").with(json!({"locked": true}));
    let log = Log::acme_under(2).stepped_up("sam").by("morgan", spare());
    let unlocking = |log: &Log, token: &str| {
        let handover = rotation(&log.signer).with(json!({"unlocked_token_ids": [token]}));
        rotated(log, "root", [reset("morgan"), reset("sam"), handover])
    };
    unlocking(&log, "$spare").breaks(LAW, "another way in");
    unlocking(&log, "$scout-token").breaks(LAW, "no locked token");
    unlocking(&log.by("morgan", bare("token.revoke", "sam-token")), "$spare").is_lawful();
}
