//! Audits of logs that the tests write themselves, so that they can hold what no ledger would record.
#![cfg(test)]

mod anchors;
mod damage;
mod forge;
mod fuzzing;
mod inputs;
mod laws;
mod notices;
mod replay;
