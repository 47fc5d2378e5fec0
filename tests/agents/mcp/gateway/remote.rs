//! Remote servers that misbehave, and the credentials for one.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
};

use serde_json::{Value, json};

use super::{
    bench::{Wrapper, call, notification, request, response, stateless},
    has_actions, is_blocked, usual_world,
};
use crate::harness::{Binary, World};

const EVENTS: &str = "200 OK\r\ncontent-type: text/event-stream";

/// A server that the test plays, and the gateway before it.
struct Remote {
    listener: TcpListener,
    gateway: Wrapper,
}

struct Received {
    head: String,
    body: Value,
    stream: TcpStream,
}

impl Remote {
    fn new(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp?key=url-key", listener.local_addr().unwrap());
        let user = Binary::by(world, "scout").env("GOVLEDGER_MCP_HEADERS", "# The shop\nX-Key: header-key\n");
        Self { listener, gateway: Wrapper::start(user, &["--url", &url]) }
    }

    fn receive(&self) -> Received {
        let (stream, _) = self.listener.accept().unwrap();
        let (mut reader, mut head) = (BufReader::new(&stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(reader.read_line(&mut head).unwrap() > 0);
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        assert!(head.contains("x-key: header-key") && !head.contains("gl_"), "{head}");
        Received { head, body: serde_json::from_slice(&body).unwrap_or_default(), stream }
    }

    fn call(&mut self) -> Received {
        self.gateway.end.say(call(1, "read_a", json!({})));
        let first = self.receive();
        if first.body["method"] != "tools/list" {
            return first;
        }
        let tools = response(&first.body, json!({"tools": []}));
        first.answer("200 OK", &tools.to_string());
        self.receive()
    }

    fn result(&mut self) -> Value {
        self.gateway.end.hear()["result"].clone()
    }
}

impl Received {
    fn begin(&mut self, head: &str, body: &str) {
        // The gateway may hang up on an answer that is too long.
        let _ =
            self.stream.write_all(format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n{body}").as_bytes());
    }

    fn answer(mut self, head: &str, body: &str) {
        self.begin(head, body);
    }
}

#[test]
fn an_answer_that_is_no_response_is_a_clear_refusal_and_tells_no_key() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    let elsewhere =
        format!("307 Temporary Redirect\r\nlocation: http://{}/", remote.listener.local_addr().unwrap());
    let long = format!("data: {}", "a".repeat(33 << 20));
    for (head, body, why) in [
        ("401 Unauthorized", r#"{"jsonrpc":"2.0","error":{"message":"header-key is wrong"}}"#, "credentials"),
        (&elsewhere, "", "does not follow"),
        ("429 Too Many Requests", "slow down, header-key", "The call did not run"),
        ("502 Bad Gateway", "<p>url-key</p>", "The call may have run"),
        (EVENTS, "", "closed the connection"),
        (EVENTS, &long, "more than 32 MiB"),
        ("200 OK", &long, "more than 32 MiB"),
    ] {
        remote.call().answer(head, body);
        let result = remote.result();
        assert!(!result.to_string().contains("-key"), "{result}");
        is_blocked(result, why);
    }
    remote.gateway.terminate();
    let log = remote.gateway.ended().1;
    assert!(log.contains("refused the gateway's credentials") && !log.contains("-key"), "{log}");
    let statuses = [["failed"; 3].as_slice(), &["authorized"; 4]].concat();
    world.by_owner().get("/actions").lists(statuses.iter().map(|status| json!({"status": status})).collect());
}

#[test]
fn an_error_of_the_server_reaches_the_agent_without_the_keys_that_it_quotes() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    let answers = |text: &str| {
        [
            ("error", json!({"code": -32_000, "message": text})),
            ("result", json!({"isError": true, "content": [{"type": "text", "text": text}]})),
        ]
    };
    let (said, heard) =
        ("header-key has expired at /mcp?key=url-key", "[hidden] has expired at /mcp?key=[hidden]");
    for ((name, said), (_, heard)) in answers(said).into_iter().zip(answers(heard)) {
        let asked = remote.call();
        let answer = json!({"jsonrpc": "2.0", "id": asked.body["id"], name: said});
        asked.answer("200 OK", &answer.to_string());
        assert_eq!(remote.gateway.end.hear()[name], heard);
    }
}

#[test]
fn a_stream_that_the_server_closes_is_resumed_and_the_call_is_not_sent_again() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    let first = remote.call();
    let done = response(&first.body, json!({"content": []}));
    first.answer(EVENTS, "id: 41\nretry: 1\ndata:\n\nid: 42\ndata: {\"cut");
    let second = remote.receive();
    assert!(second.head.starts_with("GET ") && second.head.contains("last-event-id: 41"), "{}", second.head);
    second.answer(EVENTS, &format!("id: 42\ndata: {done}\n\n"));
    assert_eq!(remote.result(), json!({"content": []}));
    has_actions(&world, json!([{"status": "succeeded"}]));
}

#[test]
fn an_error_without_an_id_answers_its_request() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    remote
        .call()
        .answer("400 Bad Request", r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no"}}"#);
    assert_eq!(
        remote.gateway.end.hear(),
        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32_000, "message": "no"}})
    );
    has_actions(&world, json!([{"status": "failed"}]));
}

#[test]
fn without_a_handshake_the_headers_repeat_the_body_and_a_cancellation_hangs_up() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    remote.gateway.end.say(stateless(request(
        1,
        "tools/call",
        json!({"name": "read_é", "arguments": {"n": {"m": 7}}}),
    )));
    let list = remote.receive();
    let schema =
        json!({"properties": {"n": {"properties": {"m": {"type": "integer", "x-mcp-header": "Shard"}}}}});
    let tools = response(&list.body, json!({"tools": [{"name": "read_é", "inputSchema": schema}]}));
    list.answer("200 OK", &tools.to_string());

    let mut running = remote.receive();
    for header in [
        "mcp-protocol-version: 2026-07-28",
        "mcp-method: tools/call",
        "mcp-name: =?base64?cmVhZF/DqQ==?=",
        "mcp-param-shard: 7",
    ] {
        assert!(running.head.contains(header), "{}", running.head);
    }
    running.begin(EVENTS, "");
    remote.gateway.end.say(notification("notifications/cancelled", json!({"requestId": 1})));
    assert_eq!(running.stream.read(&mut [0]).unwrap_or(0), 0);
    has_actions(&world, json!([{"status": "failed"}]));
}

#[test]
fn a_credential_in_the_wrong_place_is_refused_and_not_repeated() {
    let (world, listener) = (usual_world(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, token) = (listener.local_addr().unwrap(), world.token("scout"));
    for (url, headers, why) in [
        (
            format!("http://{address}/"),
            format!("Authorization: Bearer {token}"),
            "never sent to an MCP server",
        ),
        (format!("http://{address}/"), "A: b\nthe-key".into(), "line 2"),
        (format!("http://{address}/"), "Mcp-Name: the-key".into(), "sets `mcp-name` itself"),
        (format!("http://kim:the-key@{address}/"), "A: b".into(), "use `--headers FILE`"),
        (format!("http://{address}/?token={token}"), "A: b".into(), "use `--headers FILE`"),
    ] {
        let user = Binary::by(&world, "scout").env("GOVLEDGER_MCP_HEADERS", &headers);
        let ran = user.run(&["mcp", "--wrap", "--url", &url]).exits(2).says(why);
        assert!(!ran.stderr.contains("the-key") && !ran.stderr.contains(&token), "{}", ran.stderr);
    }
}

#[test]
fn more_large_answers_than_are_read_at_a_time_all_arrive() {
    let world = usual_world();
    let mut remote = Remote::new(&world);
    (0..12).for_each(|id| remote.gateway.end.say(request(id, "ping", json!({}))));
    let (asked, result) =
        (Vec::from_iter((0..12).map(|_| remote.receive())), json!({"a": "a".repeat(300_000)}));
    std::thread::scope(|scope| {
        for (index, asked) in asked.into_iter().enumerate() {
            let answer = response(&asked.body, result.clone());
            scope.spawn(move || match index % 2 {
                0 => asked.answer("200 OK", &answer.to_string()),
                _ => asked.answer(EVENTS, &format!("data: {answer}\n\n")),
            });
        }
    });
    assert!((0..12).all(|_| remote.result() == result));
}
