//! A side that does not read holds the other up, and loses nothing once it reads again.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use super::{
    bench::{Wrapper, call, request},
    usual_world,
};
use crate::harness::Binary;

fn start(user: &Binary, arguments: &[&str]) -> Child {
    user.command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Where a count comes to rest. A slow machine can only make it lower.
fn at_rest(count: impl Fn() -> usize) -> usize {
    loop {
        let before = count();
        thread::sleep(Duration::from_millis(500));
        if before > 0 && count() == before {
            return before;
        }
    }
}

/// Sends the requests and reads nothing, until `progress` of the number sent comes to rest. Then it reads every answer.
fn flood(mut child: Child, requests: Vec<Value>, progress: impl Fn(usize) -> usize) -> usize {
    let (mut input, output, sent) =
        (child.stdin.take().unwrap(), child.stdout.take().unwrap(), AtomicUsize::new(0));
    let reached = thread::scope(|scope| {
        scope.spawn(|| {
            for request in &requests {
                input.write_all(format!("{request}\n").as_bytes()).unwrap();
                sent.fetch_add(1, Ordering::Relaxed);
            }
        });
        let reached = at_rest(|| progress(sent.load(Ordering::Relaxed)));
        assert_eq!(
            BufReader::new(output).split(b'\n').take(requests.len()).flatten().count(),
            requests.len()
        );
        reached
    });
    drop(input);
    child.wait().unwrap();
    reached
}

#[test]
fn a_client_that_reads_no_refusal_is_not_read_either() {
    let world = usual_world();
    let user = Binary::by(&world, "scout");
    let gateway = start(&user, &["mcp", "--wrap", "--", "sh", "-c", "cat > /dev/null"]);
    let sent =
        flood(gateway, Vec::from_iter((0..16_000).map(|id| call(id, "read_a", json!([])))), |sent| sent);
    assert!(sent < 16_000);
}

#[test]
fn nor_is_a_server_whose_answers_wait_for_the_client() {
    let server = r#"head -c 200000 /dev/zero | tr '\0' a > long; i=0
        while read line; do
            i=$((i + 1)); printf '{"id":"govledger-%s","result":{"a":"' $i; cat long; echo '"}}'; echo >> answered
        done"#;
    let world = usual_world();
    let user = Binary::by(&world, "scout");
    let gateway = start(&user, &["mcp", "--wrap", "--", "sh", "-c", server]);
    let answered = |_| fs::read(user.home().join("answered")).unwrap_or_default().len();
    assert!(
        flood(gateway, Vec::from_iter((0..380).map(|id| request(id, "ping", json!({})))), answered) < 380
    );
}

#[test]
fn nor_is_a_client_of_the_ledgers_own_tools() {
    let world = usual_world();
    let user = Binary::by(&world, "scout");
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let pings = (1..10_000).map(|id| request(id, "ping", json!({})));
    let requests = [request(0, "initialize", hello)].into_iter().chain(pings).collect();
    assert!(flood(start(&user, &["mcp"]), requests, |sent| sent) < 10_000);
}

#[test]
fn requests_for_a_server_that_does_not_read_are_refused_in_the_end() {
    let world = usual_world();
    let mut gateway = Wrapper::start(Binary::by(&world, "scout"), &["--", "sleep", "600"]);
    (0..11_000).for_each(|id| gateway.end.say(request(id, "ping", json!({}))));
    let refusal = gateway.end.hear();
    assert!(
        refusal["error"]["message"].to_string().contains("too many requests are unanswered"),
        "{refusal}"
    );
}
