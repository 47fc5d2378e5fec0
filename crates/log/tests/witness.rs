use govledger_log::{
    AddCheckpoint, Cosigned, Cosigner, Error, Hash, Plan, SignedCheckpoint, WitnessKey, WitnessRefusal,
};

use crate::stored::{Stored, signer};

fn request(log: &Stored, old_size: u64, size: u64) -> AddCheckpoint {
    let path = Plan::consistency(old_size, size).map(|plan| log.prove(&plan)).unwrap_or_default();
    let body = AddCheckpoint { old_size, path, checkpoint: log.checkpoint(size) }.to_string();
    AddCheckpoint::parse(body.as_bytes()).unwrap()
}

/// The status with which a witness answers that has cosigned the first five entries.
fn status(request: &AddCheckpoint) -> u16 {
    let latest = Stored::of(5).checkpoint(5);
    let decision = request.decide(&[signer(1).verifier_key().clone()], Some(latest.unverified()));
    decision.map_or_else(|refusal| refusal.status(), |_| 200)
}

#[test]
fn a_witness_follows_a_log_that_only_grows() {
    let log = Stored::of(9);
    assert!(request(&log, 0, 5).decide(&[signer(1).verifier_key().clone()], None).is_ok());
    assert_eq!(status(&request(&log, 5, 9)), 200);
    assert_eq!(status(&request(&log, 5, 5)), 200);
}

#[test]
fn a_witness_refuses_a_forked_or_shortened_log() {
    let mut leaves = Stored::of(9).leaves;
    leaves[3] = Hash::leaf(b"rewritten");
    let (log, fork) = (Stored::of(9), Stored::from_leaves(leaves));
    assert_eq!(status(&request(&fork, 5, 9)), 422);
    assert_eq!(status(&request(&fork, 5, 5)), 409);
    assert_eq!(status(&request(&fork, 0, 9)), 409);
    assert_eq!(status(&request(&log, 5, 4)), 400);
    assert_eq!(status(&request(&log, 3, 4)), 409);
}

#[test]
fn a_witness_refuses_strangers_and_stray_proofs() {
    let mut request = request(&Stored::of(5), 0, 5);
    assert_eq!(request.decide(&[], None), Err(WitnessRefusal::UnknownOrigin));
    assert_eq!(request.decide(&[signer(2).verifier_key().clone()], None), Err(WitnessRefusal::NotSigned));
    request.path.push(Hash::ZERO);
    assert_eq!(request.decide(&[signer(1).verifier_key().clone()], None), Err(WitnessRefusal::Inconsistent));
}

#[test]
fn a_conflict_tells_the_log_where_to_start() {
    let (content_type, body) = WitnessRefusal::Conflict { latest_size: 5 }.body();
    assert_eq!((content_type, body.as_str()), ("text/x.tlog.size", "5\n"));
    assert_eq!(AddCheckpoint::parse_conflict(body.as_bytes()), Ok(5));
}

#[test]
fn a_cosignature_binds_the_checkpoint_and_the_time() {
    let (log, witness) = (Stored::of(6), Cosigner::new("witness.example", &[9; 32]).unwrap());
    let key: WitnessKey = witness.key().to_string().parse().unwrap();
    let mut signed = log.checkpoint(5);
    assert!(matches!(signed.cosigned_at(&key), Err(Error::NotSigned(_))));

    for time in [1_700_000_000, 1_700_000_060] {
        let answer = witness.cosign(&signed, time);
        let misplaced = log.checkpoint(6).add_cosignature(answer.as_bytes(), &key);
        assert!(matches!(misplaced, Err(Error::BadSignature(_))));
        assert_eq!(signed.add_cosignature(answer.as_bytes(), &key), Ok(time));
    }
    let reread = SignedCheckpoint::parse(signed.to_string().as_bytes()).unwrap();
    assert_eq!(reread.cosigned_at(&key), Ok(1_700_000_060));
    assert!(reread.verify(signer(1).verifier_key()).is_ok());
}

#[test]
fn a_log_key_is_not_a_witness_key() {
    assert!(signer(1).verifier_key().to_string().parse::<WitnessKey>().is_err());
}

#[test]
fn each_witness_keeps_its_latest_cosignature_and_no_checkpoint_stays_longer() {
    let (log, mut kept) = (Stored::of(9), Cosigned::default());
    let [steady, flaky] = [1, 2].map(|seed| Cosigner::new("witness", &[seed; 32]).unwrap());
    let mut add = |size, witness: &Cosigner, time| {
        let mut checkpoint = log.checkpoint(size);
        checkpoint.add_cosignature(witness.cosign(&checkpoint, time).as_bytes(), witness.key()).unwrap();
        kept.add(checkpoint);
        assert_eq!(Cosigned::parse(kept.to_string().replace('\n', "\r\n").as_bytes()).unwrap(), kept);
        kept.clone()
    };
    let sizes = |kept: &Cosigned| Vec::from_iter(kept.iter().map(|it| it.unverified().size));
    add(3, &steady, 10);
    add(3, &flaky, 10);
    assert_eq!(add(3, &flaky, 20).latest().unwrap().cosigned_at(flaky.key()), Ok(20));
    add(5, &steady, 30);
    let apart = add(7, &steady, 40);
    assert_eq!(sizes(&apart), [7, 3]);
    assert_eq!(
        [2, 3, 7].map(|index| apart.best_for(index).map(|it| it.unverified().size)),
        [Some(3), Some(7), None]
    );
    assert_eq!(sizes(&add(7, &flaky, 50)), [7]);
    for damaged in [String::new(), format!("{apart}\nmore\n"), vec![apart.to_string(); 17].join("\n")] {
        assert!(Cosigned::parse(damaged.as_bytes()).is_err());
    }
}
