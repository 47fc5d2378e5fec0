use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::{Signer as _, SigningKey};
use govledger_log::{Error, Hash, Origin, Proof, SignedCheckpoint, Signer, VerifierKey};

use crate::stored::{Stored, signer};

#[test]
fn a_checkpoint_verifies_under_its_key_alone() {
    let key: VerifierKey = signer(1).verifier_key().to_string().parse().unwrap();
    assert_eq!(key.origin(), Ok(Origin::new("example.com/logs", "acme", 1)));
    let signed = Stored::of(5).checkpoint(5);
    assert_eq!(signed.verify(&key).unwrap().size, 5);
    assert!(matches!(signed.verify(signer(2).verifier_key()), Err(Error::NotSigned(_))));
}

#[test]
fn a_key_does_not_speak_for_another_origin() {
    let key = signer(1).verifier_key().clone();
    let id = hex::decode(key.to_string().split('+').nth(1).unwrap()).unwrap();
    let body = format!("example.com/logs/acme/2\n1\n{}\n", Hash::ZERO.to_base64());
    let signature = SigningKey::from_bytes(&[1; 32]).sign(body.as_bytes()).to_bytes();
    let note =
        format!("{body}\n— {} {}\n", key.name(), BASE64_STANDARD.encode([&id, &signature[..]].concat()));
    let signed = SignedCheckpoint::parse(note.as_bytes()).unwrap();
    assert!(matches!(signed.verify(&key), Err(Error::WrongOrigin(_))));
}

#[test]
fn a_log_name_that_cannot_name_a_key_is_refused() {
    for name in ["two words", "a+b", "bell\u{7}", "\u{feff}marked"] {
        assert!(matches!(Signer::new(&Origin::new(name, "acme", 1), &[1; 32]), Err(Error::KeyName(_))));
    }
}

#[test]
fn a_proof_reads_the_same_after_a_trip_through_windows() {
    let proof = Stored::of(7).proof(2, 7);
    let text = proof.to_string();
    assert!(text.starts_with("c2sp.org/tlog-proof@v1\nextra Mg==\nindex 2\n"));
    for saved in [text.clone(), text.replace('\n', "\r\n"), text.trim_end().to_owned()] {
        assert_eq!(Proof::parse(saved.as_bytes()).unwrap(), proof);
    }
}

#[test]
fn no_byte_order_mark_becomes_a_part_of_the_origin() {
    let signed = Stored::of(5).checkpoint(5);
    assert_eq!(SignedCheckpoint::parse(format!("\u{feff}\u{feff}{signed}").as_bytes()), Ok(signed));
}

#[test]
fn no_changed_byte_of_a_proof_goes_unnoticed() {
    let (text, signer) = (Stored::of(7).proof(2, 7).to_string().into_bytes(), signer(1));
    let verifies =
        |bytes: &[u8]| Proof::parse(bytes).is_ok_and(|proof| proof.verify(signer.verifier_key()).is_ok());
    assert!(verifies(&text));
    for position in 0..text.len() {
        let mut changed = text.clone();
        changed[position] ^= 1;
        assert!(!verifies(&changed), "byte {position}");
    }
}

#[test]
fn a_handover_binds_both_keys() {
    let [old, new, other] = [1, 2, 3].map(|seed| signer(seed).verifier_key().clone());
    let signature = signer(1).hand_over(&new).unwrap();
    assert!(old.handed_over(&new, &signature));
    assert!(!old.handed_over(&other, &signature));
    assert!(!other.handed_over(&new, &signature));
}
