//! Proof files, receipts' pages, and the requests that a witness gets.
#![no_main]

mod rfc9162;

use std::sync::LazyLock;

use govledger_audit::{Anchor, Verdict, verify_proof};
use govledger_log::{
    AddCheckpoint, Checkpoint, Hash, Origin, Proof, Signer, VerifierKey, check_consistency, check_inclusion,
};
use govledger_model::{Event, Fact};

/// The log that the seeds' proofs are of.
const EVENTS: &str = include_str!("../../../tests/fixtures/format-1/export/events.jsonl");

static KEY: LazyLock<VerifierKey> = LazyLock::new(|| {
    let first = Event::parse(EVENTS.lines().next().unwrap().as_bytes()).unwrap();
    let Fact::CompanyCreate(created) = first.fact else { panic!("the log has no founding") };
    created.verifier_key.parse().unwrap()
});
static LOG: LazyLock<Signer> =
    LazyLock::new(|| Signer::new(&Origin::new("example.com", "acme", 1), &[1; 32]).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    proof(bytes);
    receipt(bytes);
    request(bytes);
    if let Ok(size) = AddCheckpoint::parse_conflict(bytes) {
        assert_eq!(format!("{size}\n").as_bytes(), bytes);
    }
});

fn proof(bytes: &[u8]) {
    let Ok(proof) = Proof::parse(bytes) else { return };
    assert_eq!(Proof::parse(proof.to_string().as_bytes()).as_ref(), Ok(&proof));
    assert!(matches!(Anchor::parse(bytes), Ok(Anchor::Proof(_))));

    // Whoever holds the key can sign any size and root, so the path is checked as if these were signed.
    let (Checkpoint { size, root, .. }, leaf) = (proof.checkpoint.unverified(), Hash::leaf(&proof.entry));
    let due = rfc9162::root_by_inclusion(&proof.path, proof.index, leaf, *size);
    for root in due.into_iter().chain([*root]) {
        let checked = check_inclusion(&proof.path, proof.index, leaf, *size, root);
        assert_eq!(checked.is_ok(), due == Some(root), "{checked:?}");
    }
}

fn receipt(bytes: &[u8]) {
    let shown = verify_proof(bytes, Some(&KEY));
    assert!(!shown.report.to_string().contains(char::is_control));
    assert_eq!(shown.report.verdict == Verdict::Verified, shown.hash.is_some());
    if let Some(seq) = shown.sequence {
        let line = EVENTS.lines().nth(seq as usize - 1).expect("a forged place");
        assert_eq!(shown.hash, Some(Hash::leaf(line.as_bytes())), "a forged event");
    }
}

fn request(bytes: &[u8]) {
    let Ok(mut request) = AddCheckpoint::parse(bytes) else { return };
    assert_eq!(AddCheckpoint::parse(request.to_string().as_bytes()).as_ref(), Ok(&request));

    // The old root is not in a request. Take the one that the path leads to, if any, and then a wrong one.
    let (old_size, size) = (request.old_size, request.checkpoint.unverified().size);
    let due = rfc9162::roots_by_consistency(&request.path, old_size, Hash::ZERO, size);
    let (old_root, root) = due.unwrap_or((Hash::ZERO, request.checkpoint.unverified().root));
    assert!(check_consistency(&request.path, old_size, Hash::of(b"other"), size, root).is_err());

    request.checkpoint = LOG.sign(size, root).unwrap();
    let latest = Checkpoint { origin: LOG.verifier_key().name().to_owned(), size: old_size, root: old_root };
    let decided = request.decide(&[LOG.verifier_key().clone()], Some(&latest).filter(|_| old_size > 0));
    let is_first = old_size == 0 && request.path.is_empty() && (size > 0 || root == Hash::of(b""));
    assert_eq!(decided.is_ok(), due.is_some() || is_first, "{decided:?}");
}
