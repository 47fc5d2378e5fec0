//! Checkpoints, cosignatures, and the keys of logs and witnesses.
#![no_main]

use std::sync::LazyLock;

use govledger_log::{Cosigner, Hash, Origin, SignedCheckpoint, Signer, VerifierKey, WitnessKey};

/// The seeds hold [`SIGNED`] with a cosignature of this time. Nothing else that these keys signed is in them.
const COSIGNED_AT: u64 = 1_700_000_000;

static LOG: LazyLock<Signer> =
    LazyLock::new(|| Signer::new(&Origin::new("example.com", "acme", 1), &[1; 32]).unwrap());
static WITNESS: LazyLock<Cosigner> = LazyLock::new(|| Cosigner::new("witness.example", &[2; 32]).unwrap());
static SIGNED: LazyLock<SignedCheckpoint> = LazyLock::new(|| LOG.sign(7, Hash::of(b"root")).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    checkpoint(bytes);
    answer_of_a_witness(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        keys(text);
        origin(text);
    }
});

fn checkpoint(bytes: &[u8]) {
    let Ok(read) = SignedCheckpoint::parse(bytes) else { return };
    let printed = read.to_string();
    for saved in [printed.clone(), format!("\u{feff}{}", printed.trim_end().replace('\n', "\r\n"))] {
        assert_eq!(SignedCheckpoint::parse(saved.as_bytes()).as_ref(), Ok(&read));
    }
    // Only one spelling may stand for a size and a root.
    assert!(printed.starts_with(&read.unverified().to_string()), "{printed}");

    let is_genuine = printed.starts_with(&format!("{}\n", SIGNED.unverified()));
    assert!(read.verify(LOG.verifier_key()).is_err() || is_genuine, "a forged checkpoint");
    if let Ok(time) = read.cosigned_at(WITNESS.key()) {
        assert!(is_genuine && time == COSIGNED_AT, "a forged cosignature");
    }
}

fn answer_of_a_witness(bytes: &[u8]) {
    let mut checkpoint = SIGNED.clone();
    let Ok(time) = checkpoint.add_cosignature(bytes, WITNESS.key()) else {
        return assert_eq!(checkpoint, *SIGNED);
    };
    // Whatever else the answer holds, the checkpoint gains this one line.
    assert_eq!(time, COSIGNED_AT);
    assert_eq!(checkpoint.to_string(), format!("{}{}", *SIGNED, WITNESS.cosign(&SIGNED, time)));
}

fn keys(text: &str) {
    let (of_log, of_witness) = (text.parse::<VerifierKey>(), text.parse::<WitnessKey>());
    assert!(of_log.is_err() || of_witness.is_err(), "one key for both roles");
    if let Ok(key) = of_log {
        assert_eq!(key.to_string().parse().as_ref(), Ok(&key));
        assert!(SIGNED.verify(&key).is_err() || key.name() == LOG.verifier_key().name());
    }
    if let Ok(key) = of_witness {
        assert_eq!(key.to_string(), text.trim());
    }
    assert!(!LOG.verifier_key().handed_over(LOG.verifier_key(), text), "a forged handover");
}

/// A key's id is a hash of its name, which no mutation would hit. So keys are also made for the name.
fn origin(text: &str) {
    let Ok(origin) = text.parse::<Origin>() else { return };
    assert_eq!(origin.to_string(), text);
    let (Ok(log), Ok(witness)) = (Signer::new(&origin, &[3; 32]), Cosigner::new(text, &[4; 32])) else {
        return;
    };
    assert_eq!(log.verifier_key().origin().as_ref(), Ok(&origin));
    assert_eq!(witness.key().to_string().parse().as_ref(), Ok(witness.key()));
    let Ok(mut signed) = log.sign(origin.epoch, Hash::ZERO) else { return };
    let answer = witness.cosign(&signed, COSIGNED_AT);
    assert_eq!(signed.add_cosignature(answer.as_bytes(), witness.key()), Ok(COSIGNED_AT));
    let read = SignedCheckpoint::parse(signed.to_string().as_bytes()).unwrap();
    assert_eq!(read.verify(log.verifier_key()).map(|it| it.size), Ok(origin.epoch));
}
