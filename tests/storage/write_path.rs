//! One server, with clients that misbehave and a store that fails.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use govledger_store::{Fault, Statement};
use serde_json::{Value, json};

use super::rig::*;
use crate::harness::{Database, OWNER, World, because, eventually, race};

/// Opens a connection and sends a request of the owner, less its last `withheld` bytes.
fn send_raw(world: &World, line: &str, key: &str, body: &str, withheld: usize) -> TcpStream {
    let request = format!(
        "{line} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\nidempotency-key: {key}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        world.token(OWNER),
        body.len()
    );
    let mut stream = TcpStream::connect(world.url.trim_start_matches("http://")).unwrap();
    stream.write_all(&request.as_bytes()[..request.len() - withheld]).unwrap();
    stream
}

#[test]
fn a_thousand_clients_that_hang_up_leave_whole_commands_and_no_transaction() {
    let mut world = scene(Database::new());
    race(20, |client| {
        for round in 0..50 {
            let (withheld, title) = if round % 5 == 0 { (1 + round * 2, "Cut") } else { (0, "Whole") };
            let body = json!({"title": title}).to_string();
            let stream = send_raw(&world, "POST /api/tasks", &format!("{client}-{round}"), &body, withheld);
            thread::sleep(Duration::from_millis(round as u64 / 2));
            drop(stream);
        }
    });
    read_file(world.by("scout")).is(201);
    if world.database.is_postgres() {
        let open = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() \
                    AND state LIKE 'idle in transaction%' AND state_change < now() - interval '1 second'";
        thread::sleep(Duration::from_millis(1_100));
        assert_eq!(number(&world.database, open), 0);
    } else {
        world.sql("BEGIN IMMEDIATE; COMMIT");
    }

    world.restart();
    let count = |rows: &str| number(&world.database, &format!("SELECT count(*) FROM {rows}"));
    let created = world.by_owner().get("/receipts?action=task.create&limit=1000").items().len() as u64;
    assert!((1..=800).contains(&created), "{created}");
    assert_eq!([count("view_tasks WHERE title = 'Whole'"), count("idempotency_records")], [created; 2]);
    is_sound(&world.database, &world);
}

#[test]
fn fifty_posts_with_one_key_and_two_bodies_are_one_command() {
    let world = scene(Database::new());
    let size = world.log_size();
    let post = |index: usize| {
        world.by_owner().idempotency_key("once").post("/tasks", json!({"title": (["A", "B"][index % 2])}))
    };
    let (created, refused): (Vec<_>, Vec<_>) =
        race(50, post).into_iter().partition(|reply| reply.status == 201);

    assert_eq!((created.len(), world.log_size()), (25, size + 1));
    assert!(created.iter().all(|reply| reply.body == created[0].body));
    assert_eq!(created.iter().filter(|reply| reply.header("idempotent-replay").is_none()).count(), 1);
    refused.into_iter().for_each(|reply| drop(reply.fails(422, "idempotency_key_reuse")));
}

#[test]
fn text_that_a_database_would_choke_on_never_reaches_the_commit_of_its_neighbours() {
    let world = scene(Database::new());
    let bad_bodies = [
        r#"{"tool": "read_\u0000", "session": "s"}"#,
        r#"{"tool": "read_file", "session": "\u0000"}"#,
        r#"{"tool": "read_file", "session": "s", "resource": "\u0000"}"#,
        r#"{"tool": "read_file", "session": "s", "resource": "\ud800"}"#,
        r#"{"tool": "read_file", "session": "s", "arguments": {"a": ["\u0000"]}}"#,
        r#"{"tool": "read_file", "session": "s", "arguments": {"\u0000": 1}}"#,
        r#"{"tool": "read_file", "session": "s", "arguments": {"a": "\udc00"}}"#,
        r#"{"tool": "read_file", "session": "s", "arguments": {"a": 1, "a": 2}}"#,
        r#"{"tool": "read_file", "session": "s", "tool": "read_mail"}"#,
    ];
    let send = |name: &str| Some(try_command(&world, &world.url, name).expect("a good command commits"));
    let acknowledged = under_load(8, send, |load| {
        for body in bad_bodies {
            world.by("scout").send_bytes("POST", "/tool-calls", body.into()).fails(400, "validation_failed");
            load.goes_on_for(8);
        }
    });
    holds_exactly(&world, &acknowledged);
}

#[test]
fn a_commit_whose_reply_is_lost_is_found_and_answered() {
    let mut world = scene(Database::new());
    let (faults, mut losses) = (Faults::restart(&mut world), [Fault::After].into_iter());
    faults.plan(move |statement| is_commit(statement).then(|| losses.next())?);
    world.by_owner().post("/tasks", json!({"title": "Once"})).is(201).records(&["task.create"]);
    is_sound(&world.database, &world);
}

#[test]
fn a_commit_that_arrives_after_it_was_looked_for_is_not_made_again() {
    let mut world = scene(Database::new());
    let (faults, mut steps) =
        (Faults::restart(&mut world), [Fault::Hold, Fault::Release].into_iter().peekable());
    read_file(world.by("scout")).is(201);
    faults.plan(move |statement| {
        steps.next_if(|step| match step {
            Fault::Hold => is_commit(statement),
            _ => matches!(statement, Statement::Query(query) if query.sql.contains("FROM events")),
        })
    });
    let before = number(&world.database, "SELECT count(*) FROM events");
    read_file(world.by("scout")).is(201);
    assert_eq!(number(&world.database, "SELECT count(*) FROM events"), before + 1);
    is_sound(&world.database, &world);
}

#[test]
fn a_failed_commit_of_an_idempotency_key_alone_is_not_acknowledged() {
    let mut world = scene(Database::new());
    let (faults, mut losses) = (Faults::restart(&mut world), [Fault::Before].into_iter());
    let beat = |key| world.by("scout").idempotency_key(key).post("/agents/me/heartbeat", json!({}));
    beat("first").is(200).records(&[]);
    faults.plan(move |statement| is_commit(statement).then(|| losses.next())?);

    beat("second").fails(503, "unavailable");
    let is_replay = || beat("second").is(200).header("idempotent-replay").is_some();
    assert_eq!([is_replay(), is_replay()], [false, true]);
    is_sound(&world.database, &world);
}

#[test]
fn if_it_cannot_be_looked_for_either_a_retry_gets_the_first_receipt() {
    let mut world = scene(Database::new());
    let (faults, mut is_gone) = (Faults::restart(&mut world), false);
    faults.plan(move |statement| match is_gone {
        true => Some(Fault::Before),
        false => is_commit(statement).then_some(Fault::After).inspect(|_| is_gone = true),
    });
    let flag = || world.by_owner().idempotency_key("stop").post("/agents/$scout/suspension", because());
    let failed = flag().fails(503, "unavailable");
    read_file(world.by("scout")).fails(503, "unavailable");
    faults.end();

    world.shows("/agents/$scout/suspension", json!({"suspended": true}));
    let (first, retried) = (failed.records(&["agent.flag"]).events().remove(0), flag().is(201).records(&[]));
    assert_eq!(
        retried["receipt"],
        json!({"id": first["id"], "sequence": first["sequence"], "hash": first["receipt_hash"]})
    );
    is_sound(&world.database, &world);
}

#[test]
fn whichever_statement_fails_every_receipt_is_there_after_a_crash() {
    let mut world = scene(Database::new());
    let (mut acknowledged, mut erasures, mut tokens, mut unavailable_count) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for fault in [Fault::Before, Fault::After] {
        for turn in 1.. {
            let (faults, seen) = (Faults::restart(&mut world), Arc::new(AtomicUsize::new(0)));
            let counter = Arc::clone(&seen);
            faults.plan(move |_| (counter.fetch_add(1, Ordering::SeqCst) + 1 == turn).then_some(fault));

            let answers = ["task0", "call"]
                .map(|name| try_command(&world, &world.url, &format!("{fault:?}{turn}{name}")));
            unavailable_count += answers.iter().filter(|answer| answer.is_none()).count();
            acknowledged.extend(answers.into_iter().flatten());
            let erased = world.by_owner().post("/erasures", json!({"sequences": [4], "reason": "Asked for"}));
            erasures.extend((erased.status != 503).then(|| erased.is(201).receipt_path()));
            let root =
                world.with_token(&world.root_token).under("").idempotency_key(&format!("{fault:?}{turn}"));
            let founded =
                root.post("/api/company/companies", json!({"name": "Other", "owner": {"name": "Kim"}}));
            tokens.extend((founded.status != 503).then(|| founded.is(201).string("token")));
            if seen.load(Ordering::SeqCst) < turn {
                break;
            }
        }
    }
    world.crash();
    world.start();
    assert!(unavailable_count >= 20, "only {unavailable_count} faults were met");
    holds_exactly(&world, &acknowledged);
    erasures.iter().for_each(|path| drop(world.by_owner().get(path).is(200)));
    tokens.iter().for_each(|token| drop(world.with_token(token).get("/me").is(200)));
    is_sound(&world.database, &world);
}

#[test]
fn stalled_exports_and_a_loop_of_refusals_do_not_hold_up_a_flag() {
    let world = scene(Database::new());
    // More than the sockets' buffers take, so that each export is stuck half-way.
    let arguments = json!({"page": "x".repeat(1_000_000)});
    (0..12).for_each(|_| {
        drop(world.by("scout").call(json!({"tool": "read_file", "arguments": arguments})).is(201))
    });
    let stall = |_| {
        let mut stream = send_raw(&world, "GET /api/log/texts", "export", "", 0);
        stream.read_exact(&mut [0; 1_024]).unwrap();
        stream
    };
    let stalled: Vec<_> = (0..16).map(stall).collect();
    world.by_owner().get("/log/texts").fails(429, "too_many_requests");

    let refused_count = AtomicUsize::new(0);
    race(17, |client| {
        if client == 0 {
            eventually("refusals are only counted", || refused_count.load(Ordering::Relaxed) > 200);
            world.flagged("scout");
        }
        while world.by("scout").call(json!({"tool": "drop_table"})).status == 403 {
            assert!(refused_count.fetch_add(1, Ordering::Relaxed) < 20_000, "the flag never came through");
        }
    });
    read_file(world.by("scout")).fails(423, "agent_suspended");
    drop(stalled);
}

#[test]
fn the_feed_gives_each_event_once_and_in_order_while_appends_fail() {
    let mut world = scene(Database::new());
    let (faults, mut writes) = (Faults::restart(&mut world), 0);
    faults.plan(move |statement| {
        let is_write = is_commit(statement) || matches!(statement, Statement::Insert(_));
        writes += usize::from(is_write);
        (is_write && writes % 7 == 0).then_some([Fault::Before, Fault::After][writes / 7 % 2])
    });
    let (start, has_ended) = (world.log_size(), AtomicBool::new(false));
    let follow = || {
        let mut seen: Vec<Value> = Vec::new();
        loop {
            let was_last = has_ended.load(Ordering::SeqCst);
            let after = seen.last().map_or(start, |item| item["sequence"].as_u64().unwrap());
            let items =
                world.by_owner().get(&format!("/events?after={after}&wait={}", u8::from(!was_last))).items();
            if was_last && items.is_empty() {
                return seen;
            }
            seen.extend(items);
        }
    };
    let create = |_| {
        (0..25).map(|_| world.by_owner().post("/groups", json!({"name": "Team"})).status).collect::<Vec<_>>()
    };
    let (statuses, seen) = thread::scope(|scope| {
        let (follower, writers) = (scope.spawn(follow), scope.spawn(|| race(8, create).concat()).join());
        has_ended.store(true, Ordering::SeqCst);
        (writers.unwrap(), follower.join().unwrap())
    });
    faults.end();

    assert!(statuses.contains(&201) && statuses.contains(&503));
    let sequences: Vec<_> = seen.iter().map(|item| item["sequence"].as_u64().unwrap()).collect();
    assert_eq!(sequences, Vec::from_iter(start + 1..=world.log_size()));
    assert_eq!(seen, world.by_owner().get(&format!("/events?after={start}&limit=1000")).items());
}

#[test]
fn counted_refusals_outlast_a_failed_commit_and_a_shutdown() {
    let mut world = scene(Database::new());
    let faults = Faults::restart(&mut world);
    let refuse = |world: &World, count| {
        race(count, |_| drop(world.by("scout").call(json!({"tool": "drop_table"})).is(403)))
    };
    refuse(&world, 70);
    faults.plan(|statement| is_commit(statement).then_some(Fault::Before));
    world.pass_seconds(60);
    read_file(world.by("scout")).fails(503, "unavailable");
    faults.end();
    refuse(&world, 65);
    world.restart();

    let counts = |count| json!({"details": {"counts": [{"principal_id": "$scout", "count": count}]}});
    world.by_owner().get("/receipts?action=refusal.aggregate").lists(json!([counts(10), counts(5)]));
    assert_eq!(
        world.by_owner().get("/receipts?action=tool.call&decision=deny&limit=1000").items().len(),
        120
    );
    world.passes_audit();
}

#[test]
fn when_every_other_commit_fails_the_log_holds_exactly_what_was_acknowledged() {
    let mut world = scene(Database::new());
    let (faults, size, mut commits) = (Faults::restart(&mut world), world.log_size(), 0);
    let mut has_inserted = false;
    faults.plan(move |statement| {
        has_inserted |= matches!(statement, Statement::Insert(_));
        if !is_commit(statement) || !std::mem::take(&mut has_inserted) {
            return None;
        }
        commits += 1;
        (commits % 2 == 1).then_some(Fault::Before)
    });
    let create =
        |_| (0..20).map(|_| world.by_owner().post("/tasks", json!({"title": "A"}))).collect::<Vec<_>>();
    let (created, failed): (Vec<_>, Vec<_>) =
        race(16, create).into_iter().flatten().partition(|reply| reply.status == 201);
    faults.end();

    assert!(!created.is_empty() && !failed.is_empty() && failed.iter().all(|reply| reply.status == 503));
    let mut sequences: Vec<_> =
        created.iter().map(|it| it["receipt"]["sequence"].as_u64().unwrap()).collect();
    sequences.sort_unstable();
    assert_eq!(sequences, Vec::from_iter(size + 1..=world.log_size()));
    is_sound(&world.database, &world);
}
