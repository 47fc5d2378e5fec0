//! The dates of cosignatures: for an idle log, in an old export, and from a witness whose clock is wrong.

use std::{
    fs,
    time::{Duration, UNIX_EPOCH},
};

use axum::{Router, body::Bytes, routing::post};
use govledger_log::{AddCheckpoint, Cosigner, SignedCheckpoint};
use govledger_outbound::Followers;
use tokio::net::TcpListener;

use super::{Witness, collecting::Operator};
use crate::harness::{Database, World, block_on, eventually};

const DAY: u64 = 86_400;

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

fn cosigner() -> Cosigner {
    Cosigner::new("notary", &[9; 32]).unwrap()
}

#[test]
fn an_idle_log_is_cosigned_again_and_leaves_memory_all_the_same() {
    let mut world = World::without_step_up();
    world.config.unload_after = Duration::from_secs(1);
    world.restart();
    let witness = Witness::following(&world.verifier_key, "witness.example");
    let remote = format!("{}@{}", witness.key, witness.served.url).parse().unwrap();
    let refresh = Duration::from_millis(200);
    let _followers =
        block_on(Followers::start(world.ledger(), Vec::new(), Default::default(), vec![remote], refresh))
            .unwrap();
    let cosigned_at = || {
        let kept = block_on(world.ledger().cosigned(world.id("company").parse().unwrap())).unwrap();
        kept.latest().map(|it| it.cosigned_at(&witness.key).unwrap())
    };
    let is_unloaded = || world.metric("loaded_companies") == Some(0);
    eventually("it is cosigned, and leaves memory", || cosigned_at().is_some() && is_unloaded());
    let before = cosigned_at();
    eventually("it is cosigned again", || cosigned_at() > before);
    assert!(is_unloaded());
}

#[test]
fn an_audit_wants_a_cosignature_of_the_last_day_unless_it_is_told_otherwise() {
    let operator = Operator::on(Database::sqlite());
    let (auditor, witness) = (operator.auditor(), cosigner());
    auditor.run(&["export", "--out=log"]).exits(0);
    let checkpoint = SignedCheckpoint::parse(operator.company.checkpoint().as_bytes()).unwrap();
    let audit = |cosigned_at, options: &str| {
        let note = format!("{checkpoint}{}", witness.cosign(&checkpoint, cosigned_at));
        fs::write(auditor.home().join("log/witnessed"), note).unwrap();
        operator.checks(&auditor, format!("audit log --witness={} {options}", witness.key()).trim(), &[])
    };
    let old = now() - 30 * DAY;
    audit(now() - DAY / 2, "").exits(0);
    audit(old, "").exits(3).says("--exported-at");
    audit(old, "--exported-at=30d").exits(0);
    audit(old, "--exported-at=28d").exits(3);
    audit(old, "--max-witness-age=31d").exits(0);
    audit(old, "--max-witness-age=any").exits(0).says("a cosignature of any age counted");
    audit(now() + DAY, "").exits(3).says("in the future");
    audit(old, "--max-witness-age=soon").exits(2);
}

#[test]
fn an_answer_that_is_dated_in_the_future_or_too_long_is_not_kept() {
    let mut operator = Operator::on(Database::sqlite());
    for (ahead, padding, why) in [(DAY, 0, "seconds in the future"), (0, 65 << 10, "longer than 64 KiB")] {
        let answer = async move |body: Bytes| {
            let offered = AddCheckpoint::parse(&body).unwrap().checkpoint;
            cosigner().cosign(&offered, now() + ahead) + &"\n".repeat(padding)
        };
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let served = axum::serve(listener, Router::new().route("/add-checkpoint", post(answer)));
        block_on(async { drop(tokio::spawn(served.into_future())) });
        operator.serves(&format!("{}@{url}", cosigner().key()));
        operator.complains(why);
        operator.company.by_owner().get("/log/witnessed").fails(404, "not_found");
    }
}
