//! What a runtime sends to the hook, and the shell lines in that. An input that is no JSON is taken for a line.
#![no_main]
#![allow(dead_code, reason = "of the agent's modules only the readers are used")]

mod checks;
mod jail;

// These are private to their crate, so they are compiled here from its sources.
#[path = "../../../crates/agent/src"]
mod agent {
    pub mod git;
    pub mod resource;
    pub mod shell;
}
#[path = "../../../crates/agent/src/hook/input.rs"]
mod input;
#[path = "../../../crates/agent/src/hook/runtime.rs"]
mod runtime;
#[path = "../../../crates/agent/src/hook/tools.rs"]
mod tools;

use agent::{git, resource, shell};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if may_nest_deeply(bytes) {
        return;
    }
    jail::run(bytes, |bytes| {
        if !checks::input(bytes)
            && let Ok(line) = str::from_utf8(bytes)
        {
            checks::line(line);
        }
    });
});

/// `brush-parser` takes exponential time on nested brackets. The hook gives up on such a line, and ends with the
/// thread that reads it. Here those threads would pile up.
fn may_nest_deeply(bytes: &[u8]) -> bool {
    let brackets = bytes.iter().filter(|byte| b"({[".contains(byte)).count();
    brackets + bytes.windows(4).filter(|word| word == b"case").count() > 7
}
