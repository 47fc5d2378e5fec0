//! The wrapped server ends with the gateway, and the gateway with the server.

use std::{io::Write, process::Command};

use serde_json::json;

use super::{
    bench::{LISTS_NO_TOOLS, Wrapper, call, notification},
    is_blocked, usual_world,
};
use crate::harness::{Binary, Company, Ran, eventually};

/// A launcher and its child, neither of which minds its input or SIGTERM. It tells their process ids.
const STUBBORN: &str =
    r#"trap '' TERM; sleep 600 & echo "{\"method\":\"ids\",\"params\":{\"ids\":[$$,$!]}}"; wait"#;

fn wrap(company: &Company, script: &str) -> Wrapper {
    Wrapper::start(Binary::by(company, "scout"), &["--", "sh", "-c", script])
}

fn is_alive(id: u64) -> bool {
    let state = Ran::of(Command::new("ps").args(["-o", "stat=", "-p", &id.to_string()])).stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

#[test]
fn the_server_and_its_children_end_however_the_gateway_does() {
    let world = usual_world();
    for end in ["SIGTERM", "SIGKILL", "hang up"] {
        let mut gateway = wrap(&world, STUBBORN);
        let ids: Vec<u64> = serde_json::from_value(gateway.end.hear()["params"]["ids"].clone()).unwrap();
        assert!(ids.iter().copied().all(is_alive));
        gateway.end.say(notification("notifications/initialized", json!({})));
        match end {
            "SIGTERM" => assert_eq!(gateway.terminate(), Some(0)),
            "SIGKILL" => gateway.kill(),
            _ => assert_eq!(gateway.hang_up(), Some(0)),
        }
        eventually("both have ended", || !ids.iter().copied().any(is_alive));
    }
}

#[test]
fn a_server_that_ends_leaves_no_request_waiting_and_no_outcome_made_up() {
    let world = usual_world();
    // The second leaves a child behind, which keeps its output open.
    for script in ["read line; exit 3", "sleep 600 & read line; exit 3"] {
        let mut gateway = wrap(&world, &format!("{LISTS_NO_TOOLS}; {script}"));
        is_blocked(gateway.end.ask(call(1, "read_a", json!({})))["result"].clone(), "The call may have run");
        let (code, log) = gateway.ended();
        assert!(code == Some(1) && log.contains("the wrapped server ended (exit status: 3)"), "{log}");
    }
    world.by_owner().get("/actions").lists(vec![json!({"status": "authorized"}); 2].into());
}

#[test]
fn an_endless_line_from_either_side_is_refused_and_then_ends_the_connection() {
    let world = usual_world();
    let mut gateway = wrap(&world, &format!("{LISTS_NO_TOOLS}; read line; exec cat /dev/zero"));
    is_blocked(gateway.end.ask(call(1, "read_a", json!({})))["result"].clone(), "more than 32 MiB");
    let (code, log) = gateway.ended();
    assert!(code == Some(1) && log.contains("from the wrapped server: a line has not ended"), "{log}");

    let (mut gateway, part) = (wrap(&world, "cat"), vec![b'a'; 1 << 20]);
    assert!((0..400).any(|_| gateway.end.writer.write_all(&part).is_err()));
    assert_eq!(gateway.end.hear()["error"]["code"], -32_600);
    let (code, log) = gateway.ended();
    assert!(code == Some(1) && log.contains("from the client: a line has not ended"), "{log}");
}
