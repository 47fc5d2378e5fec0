//! What one principal can hold of a server is limited, and the emergency stop gets through whatever others hold.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
};

use serde_json::json;

use super::rig::*;
use crate::harness::{Binary, Company, Database, Served, because, block_on, eventually};

/// Sends the beginning of a request on a new connection.
fn send(company: &Company, token: &str, request_line: &str, rest: &str) -> TcpStream {
    let mut stream = TcpStream::connect(company.url.trim_start_matches("http://")).unwrap();
    write!(stream, "{request_line} HTTP/1.1\r\nHost: ledger\r\nAuthorization: Bearer {token}\r\n{rest}")
        .unwrap();
    stream
}

/// The status of the answer, 0 if the connection was closed, or `None` if nothing has come yet.
fn status(stream: &TcpStream) -> Option<u16> {
    let mut line = [0; 12];
    stream.set_nonblocking(true).unwrap();
    match stream.peek(&mut line) {
        Ok(12) => Some(str::from_utf8(&line[9..]).unwrap().parse().unwrap()),
        Err(error) if error.kind() == ErrorKind::WouldBlock => None,
        Ok(_) | Err(_) => Some(0),
    }
}

fn count(streams: &[TcpStream], wanted: Option<u16>) -> usize {
    streams.iter().filter(|stream| status(stream) == wanted).count()
}

fn serve_with_files(binary: &Binary, database: &Database, ulimit: &str) -> Served {
    let mut command = binary.program("bash");
    let script = format!(r#"ulimit {ulimit}; exec "$0" serve --listen=127.0.0.1:0 "$@""#);
    command.args(["-c", &script, Binary::PATH]).args(database.arguments());
    Served::spawn(command)
}

#[test]
fn one_agent_has_128_long_polls_and_a_low_limit_on_files_is_raised() {
    let (binary, database) = (Binary::new(), Database::new());
    let served = serve_with_files(&binary, &database, "-Sn 128");
    let company = scene_at(&served.url, &database);
    let poll = format!("GET /api/events?wait=600&after={}", company.model("pilot").log_size());

    let polls = Vec::from_iter((0..200).map(|_| send(&company, &company.token("scout"), &poll, "\r\n")));
    eventually("the others are refused", || count(&polls, Some(429)) == 72);
    let other = [send(&company, &company.token("pilot"), &poll, "\r\n")];
    read_file(company.by("scout")).is(201);
    assert_eq!((count(&polls, None), count(&other, None)), (128, 1));

    company.by_owner().post("/suspensions", because()).is(201);
    eventually("those that waited hear of it", || count(&polls, Some(200)) + count(&other, Some(200)) == 129);
}

#[test]
fn the_stop_gets_in_when_polls_and_stalled_connections_have_taken_every_file() {
    let (binary, database) = (Binary::new(), Database::new());
    let served = serve_with_files(&binary, &database, "-n 200");
    let company = scene_at(&served.url, &database);
    let poll = format!("GET /api/events?wait=600&after={}", company.log_size());
    let held = Vec::from_iter((0..360).map(|index| match index % 3 {
        0 => send(&company, &company.token("scout"), &poll, "\r\n"),
        1 => send(&company, "none", "POST /api/tasks", "Content-Length: 100\r\n\r\n{"),
        _ => send(&company, "none", "GET /healthz", ""),
    }));
    eventually("the oldest have given way", || count(&held, Some(0)) >= 260);
    assert_eq!(status(&held[359]), None);

    Binary::by(&company, "morgan").run(&["stop", "--reason", "Runaway", "--confirm"]).exits(0);
    read_file(company.by("scout")).fails(423, "agent_suspended");
    assert!(served.output().contains("no room for more connections"));
}

#[test]
fn pages_end_early_at_8_mib_and_answers_that_nobody_takes_stop_only_their_own_asker() {
    let world = scene(Database::new());
    // The large ones come last, so that the texts which are read first mislead.
    let sizes = [[10; 30].as_slice(), &[900_000; 12]].concat();
    let ask =
        |size: &usize| world.by("scout").ask(json!({"text": "ab ".repeat(size / 3)})).is(201).string("id");
    let mut ids = Vec::from_iter(sizes.iter().map(ask));
    for order in ["asc", "desc"] {
        let pages = all_pages(&world, &format!("/approvals?limit=1000&order={order}"));
        assert!(pages.iter().all(|page| json!(page).to_string().len() < 11 << 20));
        assert_eq!(
            Vec::from_iter(pages.concat().iter().map(|it| it["id"].as_str().unwrap().to_owned())),
            ids
        );
        ids.reverse();
    }

    let (list, mut unread) = ("GET /api/approvals?limit=5&order=desc", Vec::new());
    while count(&unread, Some(429)) == 0 {
        assert!(unread.len() < 20);
        unread.push(send(&world, &world.token("scout"), list, "\r\n"));
        eventually("it is answered", || count(&unread, None) == 0);
    }
    world.by_owner().get("/approvals?limit=1&order=desc").is(200);
    world.by("scout").get("/approvals?limit=1").is(200);
    drop(unread);
    eventually("its room is back", || world.by("scout").get("/approvals?limit=1&order=desc").status == 200);
}

#[test]
fn large_bodies_wait_for_their_senders_room_and_strangers_get_none() {
    let world = scene(Database::new());
    let call =
        json!({"tool": "read_file", "session": "s", "arguments": {"text": "ab ".repeat(20_000)}}).to_string();
    let begin = |token: &str, length: usize| {
        send(&world, token, "POST /api/tool-calls", &format!("Content-Length: {length}\r\n\r\n{call}"))
    };
    let stalled =
        Vec::from_iter((0..16).flat_map(|_| [&world.token("scout"), "none"].map(|it| begin(it, 1 << 20))));
    let mut waiting = Vec::new();
    eventually("one has to wait", || {
        waiting = vec![begin(&world.token("scout"), call.len())];
        world.by_owner().post("/tasks", json!({"title": "Large", "context": call})).is(201);
        std::thread::sleep(std::time::Duration::from_millis(500));
        count(&waiting, None) == 1
    });
    read_file(world.by("scout")).is(201);
    drop(stalled);
    eventually("it gets its turn", || count(&waiting, Some(201)) == 1);

    let mut answer = [0; 12];
    begin("none", call.len()).read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 401");
}

#[test]
#[ignore = "takes long"]
fn a_model_cannot_fill_memory_with_delegations_that_it_revokes() {
    let world = scene(Database::new());
    let scopes = Vec::from_iter((0..1_000).map(|number| format!("tool:{number:055}")));
    let wide = json!({"principal_id": "$scout", "scopes": ["tool:*"], "reason": "For its work"});
    world.by_owner().post("/delegations", wide).is(201).named("wide");
    let narrow = json!({"principal_id": "$scout", "parent_id": "$wide", "scopes": scopes, "reason": "Part"});
    let narrow = serde_json::from_str(&world.expand(&narrow.to_string())).unwrap();
    // Without the harness, which would check each answer's thousand patterns against the schema.
    let (client, because) = (world.client("scout"), serde_json::from_value(because()).unwrap());
    let carve_and_revoke = |_| {
        let carved = block_on(client.create_delegation(&narrow).into_future()).ok()?;
        block_on(client.revoke_delegation(carved.id, &because).into_future()).ok()
    };
    assert_eq!((0..1_000).map_while(carve_and_revoke).count(), (64 << 20) / (600 + 1_000 * (48 + 60)));
    world.by("scout").post("/delegations", json!(narrow)).is_refused(409, "limit_reached");
    read_file(world.by("scout")).is(201);
}
