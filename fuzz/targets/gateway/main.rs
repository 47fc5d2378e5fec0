//! What the gateway reads: JSON-RPC messages, their arguments and headers, lines, and server-sent events.
#![no_main]
#![allow(dead_code, reason = "of the agent's modules only the readers are used")]

mod checks;

// These are private to their crate, so they are compiled here from its sources.
#[path = "../../../crates/agent/src/gateway/server/event_stream.rs"]
mod event_stream;
#[path = "../../../crates/agent/src/gateway"]
mod gateway {
    pub mod protocol {
        pub mod headers;
        pub mod json;
        pub mod lines;
        pub mod message;
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    checks::message(bytes);
    checks::lines(bytes);
    checks::events(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        checks::arguments(text);
        checks::header(text);
    }
});
