//! What must hold of each thing that the hook reads.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use govledger_model::{CallTool, limits};
use serde_json::json;

use super::{
    input::Input,
    runtime::{Moment, Runtime},
    tools,
};
use crate::{jail::PROJECT, shell};

/// A call that the hook makes of its input is one that the ledger reads the same. Gives whether it was such input.
pub fn input(bytes: &[u8]) -> bool {
    let mut is_input = false;
    for runtime in [Runtime::Claude, Runtime::Gemini] {
        let Ok(input) = Input::parse(bytes, runtime) else { continue };
        is_input = true;
        let (Ok(Moment::Before), Ok(_)) = (input.moment(runtime), input.session()) else { continue };
        let Ok((call, _)) = tools::call(&input, runtime) else { continue };
        assert_eq!(serde_json::from_value::<CallTool>(json!(call)).unwrap(), call);
        if ["Read", "Write", "Edit"].contains(&&*input.tool_name) {
            let path = call.resource.expect("a tool for one file names none");
            assert!(path.starts_with('/') && !path.split('/').any(|part| part == ".."), "{path}");
        }
    }
    is_input
}

pub fn line(line: &str) {
    let reading = read(line);
    assert!(reading.commands.len() <= limits::LIST_ITEMS && reading.mentions.len() <= limits::LIST_ITEMS);
    assert!(
        reading.opaque
            || !reading.commands.iter().any(|command| command.starts_with("opaque: "))
            || line.contains("opaque")
    );
    if reading.opaque {
        return;
    }
    // Nothing in a line that was read whole may hide a command that stands before it, or on a line after it.
    // A here-document may be waiting for an empty line.
    let gap = "\n".repeat(2 + line.matches('<').count());
    let framed = read(&format!("first\n{line}{gap}last"));
    let has = |program: &str| framed.commands.iter().any(|command| command == program);
    assert!(framed.opaque || (has("first") && has("last")), "{framed:?}");
}

/// After three seconds the reader gives up, which would hide a slow line from `-timeout`.
fn read(line: &str) -> shell::Reading {
    let start = Instant::now();
    let reading = shell::read(line, Path::new(PROJECT));
    assert!(start.elapsed() < Duration::from_secs(3), "the reader gave up, and its thread runs on");
    reading
}
