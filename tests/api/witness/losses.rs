//! A witness that has signed what the log no longer holds, and one that only says so.

use std::{fs, process::Command};

use axum::{
    Router,
    http::StatusCode,
    routing::{get, post},
};
use govledger_log::{Hash, Signer, VerifierKey};
use serde_json::json;
use tokio::net::TcpListener;

use super::{Witness, collecting::Operator};
use crate::harness::{Database, because, block_on, eventually};

const ROLLED_BACK: &str = "ledger_rolled_back";

impl Operator {
    /// Copies the whole machine, has a flag cosigned, and goes back to the copy. Gives the size that was lost.
    fn loses_a_flag(&mut self, witness: &Witness) -> u64 {
        self.serves_with(&[witness]);
        self.company.model("scout");
        self.is_cosigned_by(witness);
        assert_eq!(self.server.terminate(), Some(0));
        let (data, copy) = (self.database.data_dir(), self.database.scratch().join("copy"));
        assert!(Command::new("cp").arg("-a").args([&data, &copy]).status().unwrap().success());
        let size = self
            .database
            .sql("CREATE TABLE kept AS SELECT * FROM heads; SELECT size FROM heads")
            .remove(0)
            .remove(0);

        self.serves_with(&[witness]);
        self.company.flagged("scout");
        let lost_size = self.is_cosigned_by(witness);
        self.server.kill();
        if self.database.is_postgres() {
            self.database.drop_guards();
            self.database.sql(&format!(
                "DELETE FROM heads; INSERT INTO heads SELECT * FROM kept; DELETE FROM events WHERE seq > {size};
                 DELETE FROM view_feed WHERE sequence > {size}; DELETE FROM view_flags"
            ));
        }
        fs::remove_dir_all(&data).unwrap();
        fs::rename(&copy, &data).unwrap();
        lost_size
    }

    #[track_caller]
    fn is_stopped_until_resumed(&mut self, lost_size: u64) {
        self.company.by("scout").get("/me").fails(503, ROLLED_BACK);
        assert!(
            self.company.metric("witnessed_losses_total").unwrap() > 0
                && self.company.metric("damaged_companies").unwrap() == 1
        );
        self.company.by_root().post("/log/accept", because()).fails(503, ROLLED_BACK);
        self.serves("");
        self.company.by("scout").get("/me").fails(503, ROLLED_BACK);
        self.company.by_root().post("/log/resume", because()).is(200);
        assert_eq!(
            self.company.passes_audit().resumes.remove(0).abandoned_checkpoint.unwrap().size,
            lost_size
        );
    }
}

#[test]
fn a_restored_machine_is_stopped_before_its_first_request_and_can_be_resumed() {
    let mut operator = Operator::on(Database::new());
    let witness = operator.witness("witness.example");
    let lost_size = operator.loses_a_flag(&witness);
    operator.serves_with(&[&witness]);
    operator.is_stopped_until_resumed(lost_size);

    operator.serves_with(&[&witness]);
    operator.complains("it does not know");
    operator.company.by("scout").get("/me").fails(401, "unauthenticated");
}

#[test]
fn so_is_one_that_lost_its_anchors_too() {
    let mut operator = Operator::on(Database::new());
    let witness = operator.witness("witness.example");
    let lost_size = operator.loses_a_flag(&witness);
    fs::remove_dir_all(operator.database.data_dir().join("anchors")).unwrap();
    operator.serves_with(&[&witness]);
    operator.is_stopped_until_resumed(lost_size);
}

#[test]
fn a_witness_that_was_down_at_the_start_stops_a_longer_history_that_is_not_the_one_it_signed() {
    let mut operator = Operator::on(Database::new());
    let mut witness = operator.witness("witness.example");
    let lost_size = operator.loses_a_flag(&witness);
    witness.served.kill();
    operator.serves_with(&[&witness]);
    operator.company.model("pilot").model("clerk");
    assert!(operator.company.log_size() > lost_size);

    witness.start_again();
    operator.complains("that this log lacks");
    operator.is_stopped_until_resumed(lost_size);
}

#[test]
fn a_witness_that_agrees_with_a_backup_does_not_anchor_it() {
    let mut operator = Operator::on(Database::new());
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    operator.is_cosigned_by(&witness);
    assert_eq!(operator.server.terminate(), Some(0));
    fs::remove_dir_all(operator.database.data_dir().join("anchors")).unwrap();
    operator.serves_with(&[&witness]);
    operator.company.by_owner().get("/me").fails(503, "ledger_unanchored");

    operator.company.by_root().post("/log/accept", because()).is(200);
    operator.is_covered(&witness, operator.is_cosigned_by(&witness));
}

#[test]
fn nor_does_one_that_lags_when_the_stored_hashes_are_spoilt() {
    let mut operator = Operator::on(Database::sqlite());
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    operator.company.model("scout");
    operator.is_cosigned_by(&witness);
    operator.serves("");
    // Enough for a proof to need a stored hash.
    for number in 0..520 {
        operator.company.by_owner().post("/groups", json!({"name": format!("Group {number}")})).is(201);
    }
    assert_eq!(operator.server.terminate(), Some(0));
    fs::remove_dir_all(operator.database.data_dir().join("anchors")).unwrap();
    operator.database.sql("UPDATE merkle_nodes SET hash = zeroblob(32)");
    operator.serves_with(&[&witness]);
    operator.company.by_owner().get("/me").fails(503, "ledger_unanchored");
}

#[test]
fn a_checkpoint_of_a_later_epoch_proves_that_a_backup_is_from_before_a_resumption() {
    let mut operator = Operator::on(Database::sqlite());
    assert_eq!(operator.server.terminate(), Some(0));
    let (data, copy) = (operator.database.data_dir(), operator.database.scratch().join("copy"));
    assert!(Command::new("cp").arg("-a").args([&data, &copy]).status().unwrap().success());
    operator.serves("");
    let resumed = operator.company.by_root().post("/log/resume", because()).is(200).string("verifier_key");
    let first_key = std::mem::replace(&mut operator.company.verifier_key, resumed);
    let witness = operator.witness("witness.example");
    operator.serves_with(&[&witness]);
    operator.is_cosigned_by(&witness);

    operator.server.kill();
    fs::remove_dir_all(&data).unwrap();
    fs::rename(&copy, &data).unwrap();
    operator.company.verifier_key = first_key;
    operator.serves_with(&[&witness]);
    operator.company.by_root().post("/log/accept", because()).fails(503, ROLLED_BACK);
    operator.company.by_root().post("/log/resume", because()).is(200);
    assert_eq!(operator.company.passes_audit().resumes[0].epoch, 3);
}

#[test]
fn a_claim_without_the_logs_own_signature_stops_nothing() {
    let mut operator = Operator::on(Database::new());
    let key = operator.witness("witness.example").key;
    let origin = operator.company.verifier_key.parse::<VerifierKey>().unwrap().origin().unwrap();
    let forged = Signer::new(&origin, &[9; 32]).unwrap().sign(999, Hash::ZERO).unwrap().to_string();
    for refusal in [(StatusCode::CONFLICT, "999\n"), (StatusCode::UNPROCESSABLE_ENTITY, "")] {
        let forged = forged.clone();
        let liar = Router::new()
            .route("/add-checkpoint", post(move || async move { refusal }))
            .route("/{hash}/checkpoint", get(move || async move { forged }));
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        block_on(async { drop(tokio::spawn(axum::serve(listener, liar).into_future())) });

        operator.serves(&format!("{key}@{url}"));
        eventually("the claim is counted", || {
            operator.company.metric("unproven_witness_claims_total").unwrap() > 0
        });
        operator.complains("shows no such checkpoint");
        operator.company.by_owner().get("/me").is(200);
        assert_eq!(operator.company.metric("witnessed_losses_total").unwrap(), 0);
    }
}
