//! What the metrics say of a witness.

use super::{Witness, collecting::Operator};
use crate::harness::{Database, eventually};

fn gauge(operator: &Operator, name: &str, witness: &Witness) -> Option<u64> {
    operator.company.metric(&format!("witness_{name}{{witness=\"witness+{:08x}\"}}", witness.key.id()))
}

#[test]
fn each_witness_has_its_own_lag_also_while_it_is_down_and_after_a_restart() {
    let mut operator = Operator::on(Database::new());
    let (steady, mut flaky) = (operator.witness("witness"), operator.witness("witness"));
    operator.serves_with(&[&steady, &flaky]);
    let covered = operator.is_cosigned_by(&flaky);
    flaky.served.kill();
    let behind = operator.company.model("scout").log_size() - covered;
    // The seconds alone could be those of a look from before the first cosignature.
    eventually("it is behind", || gauge(&operator, "lag_events", &flaky) == Some(behind));
    eventually("it has waited", || gauge(&operator, "lag_seconds", &flaky) >= Some(2));

    operator.serves_with(&[&steady, &flaky]);
    eventually("it is measured", || gauge(&operator, "lag_events", &flaky).is_some());
    assert_eq!(gauge(&operator, "lag_events", &flaky), Some(behind));
    assert!(
        ["lag_seconds", "cosignature_age_seconds"].iter().all(|it| gauge(&operator, it, &flaky) >= Some(2))
    );
    let has_caught_up = |witness: &Witness| {
        ["lag_events", "lag_seconds"].map(|it| gauge(&operator, it, witness)) == [Some(0); 2]
    };
    eventually("the other has no lag", || has_caught_up(&steady));
    flaky.start_again();
    eventually("it has caught up", || has_caught_up(&flaky));
}
