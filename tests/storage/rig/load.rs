//! Clients that keep writing, and the check that the log holds what they were told.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

use govledger_log::Hash;
use serde_json::{Value, json};

use super::stored_events;
use crate::harness::{Company, Reply, eventually};

const MARK: &str = "mark-";

/// A command that was answered with a receipt.
#[derive(Debug)]
pub(crate) struct Acknowledged {
    /// Its idempotency key, which is also in its text and in no other.
    mark: String,
    pub(crate) receipt: Value,
    pub(crate) was_replayed: bool,
}

impl Acknowledged {
    pub(crate) fn of(mark: &str, reply: &Reply) -> Self {
        let was_replayed = reply.header("idempotent-replay").is_some();
        Self { mark: format!("{MARK}{mark}"), receipt: reply["receipt"].clone(), was_replayed }
    }
}

/// Sends the command that has this name once: a tool call by Scout, or a new task. None if the server is
/// gone or unavailable. Any other answer fails the test.
pub(crate) fn try_command(company: &Company, url: &str, name: &str) -> Option<Acknowledged> {
    let mark = format!("{MARK}{name}");
    let (caller, path, body) = match name.ends_with(['0', '5']) {
        true => (company.by_owner(), "/tasks", json!({"title": mark})),
        false => (
            company.by("scout"),
            "/tool-calls",
            json!({"tool": "read_file", "resource": mark, "session": "s"}),
        ),
    };
    let reply =
        caller.on(url).idempotency_key(&mark).try_send_bytes("POST", path, body.to_string().into()).ok()?;
    if reply.status == 503 {
        assert!(["unavailable", "clock_fault"].contains(&&*reply.string("code")), "{reply:?}");
        return None;
    }
    Some(Acknowledged::of(name, &reply.is(201)))
}

/// Sends it until it is acknowledged, each time to the server that `url` then names.
pub(crate) fn insist(company: &Company, name: &str, mut url: impl FnMut() -> Option<String>) -> Acknowledged {
    let mut acknowledged = None;
    eventually("a command is acknowledged", || {
        acknowledged = url().and_then(|url| try_command(company, &url, name));
        acknowledged.is_some()
    });
    acknowledged.unwrap()
}

/// What the clients of [`under_load`] have done so far.
#[derive(Default)]
pub(crate) struct Load {
    acknowledged_count: AtomicUsize,
    has_ended: AtomicBool,
}

impl Load {
    /// Waits until so many more commands have been acknowledged.
    #[track_caller]
    pub(crate) fn goes_on_for(&self, count: usize) {
        let goal = self.acknowledged_count.load(Ordering::Relaxed) + count;
        eventually("the clients get on", || self.acknowledged_count.load(Ordering::Relaxed) >= goal);
    }
}

/// Stops the clients, also when the test fails.
struct Ending<'a>(&'a Load);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.has_ended.store(true, Ordering::Relaxed);
    }
}

/// While `meanwhile` runs, each client calls `send` with one new name after another, until that gives None.
pub(crate) fn under_load(
    clients: usize,
    send: impl Fn(&str) -> Option<Acknowledged> + Sync,
    meanwhile: impl FnOnce(&Load),
) -> Vec<Acknowledged> {
    let (load, names) = (Load::default(), AtomicUsize::new(0));
    let next = || {
        let name =
            (!load.has_ended.load(Ordering::Relaxed)).then(|| names.fetch_add(1, Ordering::Relaxed))?;
        send(&name.to_string()).inspect(|_| _ = load.acknowledged_count.fetch_add(1, Ordering::Relaxed))
    };
    thread::scope(|scope| {
        let clients: Vec<_> =
            (0..clients).map(|_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(next)))).collect();
        let ending = Ending(&load);
        meanwhile(&load);
        drop(ending);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

/// Each receipt is in its place in the log, and no command is there twice. Returns how many commands are.
#[track_caller]
pub(crate) fn holds_once(company: &Company, acknowledged: &[Acknowledged]) -> usize {
    let (events, texts) = (stored_events(company), company.by_root().get("/log/texts").is(200).text);
    let mut places = HashMap::new();
    for line in texts.lines() {
        let text: Value = serde_json::from_str(line).unwrap();
        if let Some(mark) = line.split('"').find(|word| word.starts_with(MARK)) {
            assert_eq!(places.insert(mark, text["seq"].clone()), None, "{mark} was carried out twice");
        }
    }
    for Acknowledged { mark, receipt, .. } in acknowledged {
        assert_eq!(
            places.get(mark.as_str()),
            Some(&receipt["sequence"]),
            "{mark} is not where {receipt} says"
        );
        let event = &events[receipt["sequence"].as_u64().unwrap() as usize - 1];
        assert_eq!(Hash::leaf(event.as_bytes()).to_string(), receipt["hash"], "{mark}");
    }
    places.len()
}

/// Likewise, and the log has no command that was not acknowledged.
#[track_caller]
pub(crate) fn holds_exactly(company: &Company, acknowledged: &[Acknowledged]) {
    assert_eq!(holds_once(company, acknowledged), acknowledged.len());
}
