//! Several servers of the real binary on one database, whose clocks and limits a test can change.

use std::{fs, process::Command, sync::Mutex};

use serde_json::json;

use super::{Acknowledged, beside, holds_exactly, insist, operate, scene_at};
use crate::harness::{Binary, Company, Database, Ran, Served, eventually};

/// The loader finds it, wherever a machine keeps its libraries.
const FAKETIME: &str = "/usr/$LIB/faketime/libfaketimeMT.so.1";

/// Sets a soft limit of such a process, as in `--nofile=100:`.
pub(crate) fn limit(pid: u32, option: &str) -> Ran {
    Ran::of(Command::new("prlimit").args([&format!("--pid={pid}"), option]))
}

fn set_clock(folder: &Database, days: i32) {
    let (new, path) = (folder.scratch().join("clock.new"), folder.scratch().join("clock"));
    fs::write(&new, format!("{days:+}d")).and_then(|()| fs::rename(&new, path)).unwrap();
}

fn serve(binary: &Binary, folder: &Database) -> Served {
    set_clock(folder, 0);
    // A full disk sends no signal. The server's own log goes through a pipe, as to a journal.
    let script = r#"trap '' XFSZ; exec env LD_PRELOAD="$0" "$@" 2> >(cat)"#;
    let mut command = binary.program("bash");
    command
        .args(["-c", script, FAKETIME, Binary::PATH, "serve", "--listen=127.0.0.1:0"])
        .args(folder.arguments());
    command.env("FAKETIME_TIMESTAMP_FILE", folder.scratch().join("clock"));
    command.envs([
        ("FAKETIME_CACHE_DURATION", "0"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("NO_FAKE_STAT", "1"),
    ]);
    Served::spawn(command)
}

/// Three servers, each with a folder of its own, and one company.
pub(crate) struct Fleet {
    company: Company,
    servers: [Mutex<Served>; 3],
    pub(crate) folders: [Database; 3],
    binary: Binary,
}

impl Fleet {
    pub(crate) fn on(database: Database) -> Self {
        let binary = Binary::new();
        let first = serve(&binary, &database);
        let company = scene_at(&first.url, &database);
        let folders = [beside(&database), beside(&database), database];
        let servers = [serve(&binary, &folders[0]), serve(&binary, &folders[1]), first].map(Mutex::new);
        Self { company, servers, folders, binary }
    }

    fn urls(&self) -> [String; 3] {
        self.servers.each_ref().map(|server| server.lock().unwrap().url.clone())
    }

    /// Sends a command to one server after another, with one idempotency key, until it is acknowledged.
    pub(crate) fn send(&self, name: &str) -> Option<Acknowledged> {
        let mut turns = self.servers.iter().cycle().skip(name.parse::<usize>().unwrap() % 3);
        Some(insist(&self.company, name, || Some(turns.next()?.try_lock().ok()?.url.clone())))
    }

    pub(crate) fn kill_and_restart(&self, index: usize) {
        let mut server = self.servers[index].lock().unwrap();
        server.kill();
        *server = serve(&self.binary, &self.folders[index]);
    }

    pub(crate) fn pid(&self, index: usize) -> u32 {
        self.servers[index].lock().unwrap().pid()
    }

    /// Waits until a server's `/readyz` answers so.
    #[track_caller]
    pub(crate) fn awaits_readiness(&self, index: usize, status: u16) {
        let server = self.company.without_token().on(&self.urls()[index]).under("");
        let has_it =
            || server.try_send_bytes("GET", "/readyz", Vec::new()).is_ok_and(|it| it.status == status);
        eventually(&format!("/readyz answers {status}"), has_it);
    }

    /// Waits until a server has logged these words once more than before `cause`.
    #[track_caller]
    pub(crate) fn awaits_words(&self, index: usize, words: &str, cause: impl FnOnce()) {
        let count = || self.servers[index].lock().unwrap().output().matches(words).count();
        let before = count();
        cause();
        eventually(words, || count() > before);
    }

    /// Sets a server's clock off by so many days, within a second.
    pub(crate) fn set_clock(&self, index: usize, days: i32) {
        set_clock(&self.folders[index], days);
    }

    /// Judges by the log, by the binary's own `audit` and `drift`, and by each server's state.
    pub(crate) fn holds(mut self, acknowledged: &[Acknowledged]) {
        self.company.url = self.urls()[0].clone();
        let company = &self.company;
        holds_exactly(company, acknowledged);
        company.by_owner().get("/receipts?action=token.expire").lists(json!([]));
        let auditor = Binary::by(company, "morgan");
        auditor.run(&["export", "--out", "export"]).exits(0);
        auditor.run(&["audit", "export", "--key", &company.verifier_key]).exits(0);
        for (url, folder) in self.urls().iter().zip(&self.folders) {
            operate(folder, &["drift", "--live", "--url", url]).exits(0).says("or the running server");
        }
        let replayed = acknowledged.iter().filter(|it| it.was_replayed).count();
        println!(
            "{} commands acknowledged, {replayed} of them by a replay; {} events",
            acknowledged.len(),
            company.log_size()
        );
    }
}
