//! The integration tests: one binary, with a folder for each way in which the product is used.
#![cfg(test)]

mod agents;
mod api;
mod cli;
mod console;
mod harness;
mod layers;
mod manual;
mod simulator;
mod storage;
