//! From `serve --witness` through `export` to `audit --witness`.

use govledger_log::SignedCheckpoint;
use serde_json::json;

use super::Witness;
use crate::harness::{Binary, Company, Database, OWNER, Ran, Served, eventually};

pub(super) struct Operator {
    pub(super) company: Company,
    pub(super) server: Served,
    pub(super) database: Database,
}

impl Operator {
    pub(super) fn on(database: Database) -> Self {
        let server = Binary::new().serve(&database, &[]);
        Self {
            company: Company::found(&server.url, &database.root_token(), json!({}), None),
            server,
            database,
        }
    }

    pub(super) fn witness(&self, name: &str) -> Witness {
        Witness::following(&self.company.verifier_key, name)
    }

    pub(super) fn serves_with(&mut self, witnesses: &[&Witness]) {
        let options = witnesses.iter().map(|witness| format!("{}@{}", witness.key, witness.served.url));
        self.serves(&options.collect::<Vec<_>>().join(" "));
    }

    pub(super) fn serves(&mut self, witnesses: &str) {
        self.server.kill();
        let binary = if witnesses.is_empty() {
            Binary::new()
        } else {
            Binary::new().env("GOVLEDGER_WITNESS", witnesses)
        };
        self.server = binary.serve(&self.database, &[]);
        self.company.url = self.server.url.clone();
        self.company.root_token = self.database.root_token();
    }

    #[track_caller]
    pub(super) fn is_cosigned_by(&self, witness: &Witness) -> u64 {
        let size = self.company.log_size();
        eventually("the whole log is cosigned", || {
            let kept = SignedCheckpoint::parse(self.company.by_root().get("/log/witnessed").text.as_bytes());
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
    pub(super) fn is_covered(&self, witness: &Witness, up_to: u64) {
        let report = self.audit(witness).exits(0).json();
        assert_eq!(report["witnesses"][0]["up_to_sequence"], up_to, "{report}");
    }

    #[track_caller]
    pub(super) fn complains(&self, words: &str) {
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
