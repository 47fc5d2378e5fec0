//! From `serve --witness` through `export` to `audit --witness`.

use std::{fs, process::Command};

use govledger_log::SignedCheckpoint;
use serde_json::json;

use super::Witness;
use crate::harness::{Binary, Company, Database, OWNER, Ran, Served, eventually};

struct Operator {
    company: Company,
    server: Served,
    database: Database,
}

impl Operator {
    fn on(database: Database) -> Self {
        let server = Binary::new().serve(&database, &[]);
        Self {
            company: Company::found(&server.url, &database.root_token(), json!({}), None),
            server,
            database,
        }
    }

    fn witness(&self, name: &str) -> Witness {
        Witness::following(&self.company.verifier_key, name)
    }

    fn serves_with(&mut self, witnesses: &[&Witness]) {
        self.server.kill();
        let options = witnesses.iter().map(|witness| format!("{}@{}", witness.key, witness.served.url));
        let binary = Binary::new().env("GOVLEDGER_WITNESS", &options.collect::<Vec<_>>().join(" "));
        self.server = binary.serve(&self.database, &[]);
        self.company.url = self.server.url.clone();
    }

    #[track_caller]
    fn is_cosigned_by(&self, witness: &Witness) -> u64 {
        let size = self.company.log_size();
        eventually("the whole log is cosigned", || {
            let kept = SignedCheckpoint::parse(self.company.by_owner().get("/log/witnessed").text.as_bytes());
            kept.is_ok_and(|kept| kept.unverified().size == size && kept.cosigned_at(&witness.key).is_ok())
        });
        size
    }

    fn audit(&self, witness: &Witness) -> Ran {
        let (auditor, key) = (Binary::by(&self.company, OWNER), witness.key.to_string());
        auditor.run(&["export", "--out=export"]).exits(0);
        auditor.run(&["audit", "export", "--json", "--key", &self.company.verifier_key, "--witness", &key])
    }

    #[track_caller]
    fn is_covered(&self, witness: &Witness, up_to: u64) {
        let report = self.audit(witness).exits(0).json();
        assert_eq!(report["witnesses"][0]["up_to_sequence"], up_to, "{report}");
    }

    #[track_caller]
    fn complains(&self, words: &str) {
        eventually(words, || self.server.output().contains(words));
    }
}

#[test]
fn cosignatures_reach_the_audit_across_restarts_of_either_side() {
    let mut operator = Operator::on(Database::new());
    let mut witness = operator.witness("witness.example");
    operator.company.by_owner().get("/log/witnessed").fails(404, "not_found");
    operator.audit(&witness).exits(3).says("no checkpoint here is cosigned");

    operator.serves_with(&[&witness]);
    operator.is_cosigned_by(&witness);
    operator.company.model("scout").by("scout").get("/log/witnessed").is(403);
    let covered = operator.is_cosigned_by(&witness);

    witness.served.kill();
    operator.company.flagged("scout");
    operator.serves_with(&[&witness]);
    operator.complains("witness `witness.example` did not cosign");
    operator.is_covered(&witness, covered);

    witness.start_again();
    operator.is_covered(&witness, operator.is_cosigned_by(&witness));
}

#[test]
fn a_witness_that_is_down_does_not_hold_up_another() {
    let mut operator = Operator::on(Database::new());
    let (steady, mut flaky) = (operator.witness("steady"), operator.witness("flaky"));
    flaky.served.kill();
    operator.serves_with(&[&flaky, &steady]);
    operator.company.model("scout");
    let size = operator.is_cosigned_by(&steady);
    flaky.start_again();
    operator.is_cosigned_by(&flaky);
    operator.is_covered(&steady, size);
    operator.is_covered(&flaky, size);
}

#[test]
fn an_operator_who_restores_the_whole_folder_cannot_get_the_new_history_cosigned() {
    let mut operator = Operator::on(Database::sqlite());
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    operator.company.model("scout");
    let honest = operator.is_cosigned_by(&witness);
    assert_eq!(operator.server.terminate(), Some(0));
    let (data, backup) = (operator.database.data_dir(), operator.database.scratch().join("backup"));
    assert!(Command::new("cp").arg("-a").args([&data, &backup]).status().unwrap().success());

    operator.serves_with(&[&witness]);
    operator.company.flagged("scout");
    operator.is_cosigned_by(&witness);
    operator.server.kill();
    fs::remove_dir_all(&data).unwrap();
    fs::rename(&backup, &data).unwrap();

    operator.serves_with(&[&witness]);
    operator.company.person("sam");
    operator.complains("it has signed another history");
    operator.is_covered(&witness, honest);
}
