//! Properties of the policy language, on seeded random policies and calls. The API's tests have the examples.

#![cfg(test)]

mod generator;
mod patterns;
mod properties;
