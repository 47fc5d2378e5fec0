//! The holder of the key can sign any history. Earlier checkpoints, proofs and witnesses catch that.

use govledger_audit::*;
use govledger_log::{Cosigner, Fetched, Hash, Plan, Proof, SignedCheckpoint};
use serde_json::json;

use crate::forge::*;

/// A log, the same with a flag, and a rewritten one that is longer and has no flag.
fn histories() -> [Log; 3] {
    let log = Log::acme();
    [
        log.clone(),
        log.at(60).by("sam", flag("scout", "flag")),
        log.by("scout", call()).by("scout", call().named("next")),
    ]
}

pub(crate) fn proof_of_last(log: &Log) -> Proof {
    let (index, mut fetched) = (log.size() - 1, Fetched::default());
    fetched.add_leaves(0, log.events.iter().map(|line| Hash::leaf(line.as_bytes())));
    let path = Plan::inclusion(index, log.size()).unwrap().prove(&fetched).unwrap();
    Proof { entry: log.events[index as usize].clone().into(), index, path, checkpoint: log.checkpoint() }
}

fn cosigned(log: &Log, witness: &Cosigner) -> SignedCheckpoint {
    let mut checkpoint = log.checkpoint();
    checkpoint
        .add_cosignature(witness.cosign(&checkpoint, time(70).seconds()).as_bytes(), witness.key())
        .unwrap();
    checkpoint
}

#[test]
fn a_checkpoint_or_proof_from_before_catches_a_cut_and_a_rewrite() {
    let [cut, held, rewritten] = histories();
    for kept in [held.checkpoint().to_string(), proof_of_last(&held).to_string()] {
        let options = Options { since: Some(Anchor::parse(kept.as_bytes()).unwrap()), ..pinned() };
        assert_verified(&held.export().audit_with(&options));
        let report = held.by("morgan", lift("scout", "flag")).export().audit_with(&options);
        assert_verified(&report);
        assert_eq!(report.anchor.unwrap().size, held.size());
        for forged in [&cut, &rewritten] {
            assert_broken(&forged.is_lawful().export().audit_with(&options), Check::Since, held.size());
        }
    }
}

#[test]
fn an_anchor_that_this_log_never_signed_accuses_nobody() {
    let foreign = Log::founded("acme", signer("acme", 1, 66)).checkpoint();
    let options = Options { since: Some(Anchor::Checkpoint(foreign)), ..pinned() };
    assert_cannot_verify(&Log::acme().export().audit_with(&options), Check::Since);
}

#[test]
fn a_witness_covers_the_log_up_to_what_it_cosigned() {
    let [cut, seen, rewritten] = histories();
    let witness = Cosigner::new("witness.example.com", &[9; 32]).unwrap();
    let options = Options { witnesses: vec![witness.key().clone()], ..pinned() };
    let witnessed = |log: &Log| log.export().with(WITNESSED_FILE, cosigned(&seen, &witness).to_string());

    let report = witnessed(&seen.at(90).by("morgan", lift("scout", "flag"))).audit_with(&options);
    assert_verified(&report);
    let Coverage { up_to_sequence, up_to_time, cosigned_at, .. } = report.witnesses[0];
    assert_eq!((up_to_sequence, up_to_time, cosigned_at), (seen.size(), time(60), time(70)));

    assert_broken(&witnessed(&cut).audit_with(&options), Check::Witness, seen.size());
    assert_broken(&witnessed(&rewritten).audit_with(&options), Check::Witness, seen.size());
    assert_cannot_verify(&seen.export().audit_with(&options), Check::Witness);
    let impostor = Cosigner::new("witness.example.com", &[66; 32]).unwrap();
    let by_impostor = seen.export().with(CHECKPOINT_FILE, cosigned(&seen, &impostor).to_string());
    assert_cannot_verify(&by_impostor.audit_with(&options), Check::Witness);
}

#[test]
fn a_proof_shows_one_event_under_the_pinned_key() {
    let [_, log, rewritten] = histories();
    let verify = |proof: &Proof| verify_proof(proof.to_string().as_bytes(), pinned().key.as_ref());
    let proof = proof_of_last(&log);
    let shown = verify(&proof);
    assert_verified(&shown.report);
    assert_eq!((shown.sequence, &shown.event.unwrap()["action"]), (Some(log.size()), &"agent.flag".into()));

    let entry = rewritten.events[proof.index as usize].clone().into();
    assert_broken(&verify(&Proof { entry, ..proof.clone() }).report, Check::Tree, log.size());
    assert_broken(
        &verify(&proof_of_last(&Log::founded("acme", signer("acme", 1, 66)))).report,
        Check::Signature,
        None,
    );
    assert_cannot_verify(&verify_proof(proof.to_string().as_bytes(), None).report, Check::Key);
}

#[test]
fn a_cosignature_must_be_recent_and_leave_no_old_event_out() {
    let [_, seen, _] = histories();
    let witness = Cosigner::new("witness.example.com", &[9; 32]).unwrap();
    let audit = |log: &Log, cosigned_at, exported_at, now| {
        let mut note = seen.checkpoint();
        note.add_cosignature(witness.cosign(&note, time(cosigned_at).seconds()).as_bytes(), witness.key())
            .unwrap();
        let freshness =
            Some(Freshness { now: time(now), exported_at: time(exported_at), max_age_seconds: 3_600 });
        let options = Options { witnesses: vec![witness.key().clone()], freshness, ..pinned() };
        log.export().with(WITNESSED_FILE, note.to_string()).audit_with(&options)
    };
    let refused = |report: Report, why: &str| {
        assert_cannot_verify(&report, Check::Witness);
        assert!(report.to_string().contains(why), "{report}");
    };
    assert_verified(&audit(&seen, 100, 3_700, 3_700));
    refused(audit(&seen, 100, 3_701, 3_701), "over 1h before");
    assert_verified(&audit(&seen, 100, 200, 9_000_000));
    assert_verified(&audit(&seen, 400, 100, 100));
    refused(audit(&seen, 401, 100, 100), "in the future");

    let longer = seen.at(90).by("morgan", lift("scout", "flag"));
    assert_verified(&audit(&longer, 3_690, 3_690, 3_690));
    refused(audit(&longer, 3_691, 3_691, 3_691), "has not seen event");

    // An event from the future neither stays fresh, nor hides the age of those after it.
    let ahead = longer.at(9_000).by("sam", flag("pilot", "ahead"));
    assert_verified(&audit(&seen.at(400).by("morgan", lift("scout", "flag")), 100, 100, 100));
    refused(audit(&ahead, 100, 100, 100), &format!("event {}, which is dated", ahead.size()));
    let ahead = seen.at(9_000).by("morgan", lift("scout", "flag"));
    let reset = ahead.at(90).by("root", step("log.clock_reset", "", json!({"previous_at": time(9_000)})));
    refused(audit(&reset, 100, 100, 100), "in the future");
    refused(audit(&reset, 9_000, 9_000, 9_000), &format!("has not seen event {} of", reset.size()));
}

#[test]
fn a_proof_counts_as_witnessed_only_with_that_witnesss_own_signature_of_it() {
    let [earlier, log, _] = histories();
    let witness = Cosigner::new("witness.example.com", &[9; 32]).unwrap();
    let verify = |proof: String| {
        verify_witnessed_proof(proof.as_bytes(), pinned().key.as_ref(), &[witness.key().clone()])
    };
    let bare = proof_of_last(&log);
    let shown = verify(format!("{bare}{}", witness.cosign(&bare.checkpoint, time(70).seconds())));
    assert_verified(&shown.report);
    assert_eq!(shown.cosignatures[0].cosigned_at, time(70));
    assert_cannot_verify(&verify(bare.to_string()).report, Check::Witness);
    let moved = format!("{bare}{}", witness.cosign(&earlier.checkpoint(), 70));
    assert_broken(&verify(moved).report, Check::Witness, log.size());
}
