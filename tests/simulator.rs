//! Random commands from all roles, with clock jumps, restarts and failing store calls. See docs/internals/simulator.md.

mod commands;
mod dice;
mod generator;
mod naive;
mod old_company;
mod properties;
mod run;
mod second_person;
mod tally;

use std::env;

use self::tally::Tally;

fn setting(name: &str, default: u64) -> u64 {
    env::var(format!("GOVLEDGER_SIMULATOR_{name}")).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn the_ledger_obeys_the_laws_and_never_drifts() {
    let (first_seed, mut tally) = (setting("SEED", 0), Tally::default());
    for seed in first_seed..first_seed + setting("RUNS", 4) {
        run::simulate(seed, setting("COMMANDS", 2_000), &mut tally);
    }
    println!("{tally}");
}
