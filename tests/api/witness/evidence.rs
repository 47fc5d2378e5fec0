//! Cosignatures in proofs and exports, also those of a witness that is down.

use std::fs;

use govledger_log::Proof;

use super::{Witness, collecting::Operator};
use crate::harness::{Binary, Database, OWNER, Ran};

impl Operator {
    pub(super) fn auditor(&self) -> Binary {
        Binary::by(&self.company, OWNER)
    }

    /// Runs a command with the company's key, and requires these witnesses.
    pub(super) fn checks(&self, auditor: &Binary, line: &str, witnesses: &[&Witness]) -> Ran {
        let mut command = auditor.command(&Vec::from_iter(line.split(' ')));
        command.args(["--key", &self.company.verifier_key]);
        Ran::of(command.args(witnesses.iter().map(|witness| format!("--witness={}", witness.key))))
    }
}

#[test]
fn a_witness_that_is_down_keeps_its_cosignature_in_proofs_and_exports() {
    let mut operator = Operator::on(Database::new());
    let (mut steady, mut flaky) = (operator.witness("steady"), operator.witness("flaky"));
    operator.serves_with(&[&steady, &flaky]);
    operator.is_cosigned_by(&steady);
    let both = operator.is_cosigned_by(&flaky);
    flaky.served.kill();
    operator.company.model("scout");
    operator.serves_with(&[&steady, &flaky]);
    let one = operator.is_cosigned_by(&steady);
    steady.served.kill();
    let none = operator.company.model("pilot").log_size();

    let auditor = operator.auditor();
    let checks = |line: &str, witnesses: &[&Witness]| operator.checks(&auditor, line, witnesses);
    checks(&format!("receipt verify {both}"), &[&steady, &flaky]).exits(0).says("and flaky cosigned at");
    checks(&format!("receipt verify {one}"), &[&steady]).exits(0);
    checks(&format!("receipt verify {one}"), &[&flaky]).exits(3).says("not cosigned by `flaky`");
    checks(&format!("receipt verify {none}"), &[&steady]).exits(3);
    checks(&format!("receipt verify {none}"), &[]).exits(0);

    auditor.run(&["export", "--out=log"]).exits(0);
    let report = checks("audit log --json", &[&steady, &flaky]).exits(0).json();
    assert_eq!([0, 1].map(|index| report["witnesses"][index]["up_to_sequence"].clone()), [one, both]);
    for seq in [both, one, none] {
        let proof = auditor.run(&["receipt", "proof", &seq.to_string()]).exits(0).stdout;
        assert_eq!(Proof::parse(proof.as_bytes()).unwrap().checkpoint.unverified().size, seq);
        assert_eq!(auditor.run(&["receipt", "proof", &seq.to_string(), "--export=log"]).stdout, proof);
    }
    auditor.run(&["receipt", "proof", &one.to_string(), "--html=page.html"]).exits(0);
    checks("receipt verify --proof=page.html", &[&steady]).exits(0);
    checks("receipt verify --proof=page.html", &[&flaky]).exits(3);

    let kept = operator.database.data_dir().join("witnessed").join(operator.company.id("company"));
    fs::write(&kept, "damaged").unwrap();
    checks(&format!("receipt verify {both}"), &[]).exits(0);
    fs::remove_file(kept).unwrap();
    auditor.run(&["export", "--update=log"]).exits(0);
    checks("audit log", &[&steady, &flaky]).exits(0);
}

#[test]
#[ignore = "needs Python"]
fn the_python_verifier_takes_cosigned_proofs() {
    let mut operator = Operator::on(Database::sqlite());
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    operator.is_cosigned_by(&witness);
    let auditor = operator.auditor();
    auditor.run(&["receipt", "proof", "1", "--html=page.html"]).exits(0);
    operator.checks(&auditor, "receipt verify --proof=page.html", &[&witness]).exits(0);
    Ran::of(auditor.python("docs/verify.py").args(["page.html", "--key", &operator.company.verifier_key]))
        .exits(0);
}

#[test]
fn an_update_takes_no_cosigned_checkpoint_that_was_planted_or_is_of_another_history() {
    let mut operator = Operator::on(Database::sqlite());
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    let size = operator.is_cosigned_by(&witness);
    operator.serves("");
    let auditor = operator.auditor();
    auditor.run(&["export", "--out=log"]).exits(0);
    let log = auditor.home().join("log");
    let kept = operator.database.data_dir().join("witnessed").join(operator.company.id("company"));
    let own = fs::read_to_string(log.join("witnessed")).unwrap();

    // A server that has none would otherwise hide what the planted file has done.
    fs::remove_file(&kept).unwrap();
    for planted in ["junk".to_owned(), operator.company.checkpoint()] {
        fs::create_dir(log.join(".update-ready")).unwrap();
        for name in ["witnessed", "witnessed-earlier"] {
            fs::write(log.join(".update-ready").join(name), &planted).unwrap();
        }
        auditor.run(&["export", "--update=log"]).exits(0);
        assert_eq!(fs::read_to_string(log.join("witnessed")).unwrap(), own);
        operator.checks(&auditor, "audit log", &[&witness]).exits(0);
    }

    let forged = own.replacen(&format!("\n{size}\n"), "\n1\n", 1);
    fs::write(kept, forged).unwrap();
    auditor.run(&["export", "--update=log"]).exits(1).says("of another history");
}
