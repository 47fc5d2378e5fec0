//! `docs/verify.py`, on an export of the real server and on damaged copies of it.

use std::{fs, path::Path};

use govledger_audit::{CHECKPOINT_FILE, EVENTS_FILE, Options, TEXTS_FILE, Verdict, audit_folder};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Binary, Ran, World, because, block_on};

/// A log with text that is not ASCII, an erasure, a clock reset, a rotation and a resumption.
fn eventful() -> World {
    let mut world = World::without_step_up();
    world.stop();
    block_on(govledger_ledger::rotate(&world.config, None, drop)).unwrap();
    world.start();
    world.person("alex").model("scout").flagged("scout").person("zoe");
    world.by_owner().patch("/agents/$zoe", json!({"name": "Zoë"})).is(200);
    world.by_owner().post("/erasures", json!({"principal_id": "$alex", "reason": "Asked"})).is(201);
    let earlier = world.now();
    world.pass_seconds(3_600);
    world.person("sam");
    world.clock.set(earlier);
    world.by_root().post("/log/clock-reset", because()).is(200);
    world.by_root().post("/log/resume", because()).is(200);
    world
}

fn verify(export: &Path, arguments: &[&str]) -> Ran {
    Ran::of(Binary::new().python("docs/verify.py").arg(export).args(arguments))
}

fn copy_with(export: &Path, changed: &str, change: impl Fn(Vec<&str>) -> String) -> TempDir {
    let copy = TempDir::new().unwrap();
    for file in [CHECKPOINT_FILE, EVENTS_FILE, TEXTS_FILE] {
        let text = fs::read_to_string(export.join(file)).unwrap();
        fs::write(
            copy.path().join(file),
            if file == changed { change(text.lines().collect()) } else { text },
        )
        .unwrap();
    }
    copy
}

#[test]
#[ignore = "needs Python"]
fn it_verifies_a_real_export_however_it_was_saved() {
    let world = eventful();
    let (export, key) = (world.export(), ["--key", &world.verifier_key]);
    let verified = format!("verified: {} events", world.passes_audit().checked_count);
    verify(export.path(), &key).exits(0).says(&verified);
    for file in [CHECKPOINT_FILE, EVENTS_FILE, TEXTS_FILE] {
        let from_windows = copy_with(export.path(), file, |lines| format!("\u{feff}{}", lines.join("\r\n")));
        verify(from_windows.path(), &key).exits(0).says(&verified);
    }
    fs::remove_file(export.path().join(TEXTS_FILE)).unwrap();
    verify(export.path(), &key).exits(3);
    verify(export.path(), &[key[0], key[1], "--redacted"]).exits(0).says(&verified);
}

#[test]
#[ignore = "needs Python"]
fn it_agrees_with_audit_on_damaged_exports() {
    type Damage = fn(Vec<&str>) -> String;
    let damages: [(&str, Damage, u8); 14] = [
        (EVENTS_FILE, |lines| lines.join("\n").replace(r#""rank":"member""#, r#""rank":"owner""#), 1),
        (EVENTS_FILE, |lines| lines.join("\n").replace(r#""epoch":2"#, r#""epoch":3"#), 1),
        (EVENTS_FILE, |lines| [&lines[..4], &lines[5..]].concat().join("\n"), 1),
        (EVENTS_FILE, |lines| [&lines[..5], &lines[4..]].concat().join("\n"), 1),
        (EVENTS_FILE, |lines| lines[..3].join("\n"), 1),
        (EVENTS_FILE, |lines| lines.join("\n").replacen(r#""v":1"#, r#""v":2"#, 1), 3),
        (EVENTS_FILE, |_| String::new(), 3),
        (TEXTS_FILE, |lines| lines.join("\n").replace("Zoë", "Zoe"), 1),
        (TEXTS_FILE, |lines| lines[1..].join("\n"), 1),
        (TEXTS_FILE, |lines| [&lines[..], &lines[..1]].concat().join("\n"), 1),
        (CHECKPOINT_FILE, |lines| lines[..4].join("\n"), 1),
        (CHECKPOINT_FILE, |lines| [&lines[..], &lines[4..]].concat().join("\n"), 1),
        (CHECKPOINT_FILE, |lines| [lines[0], "3", lines[2], lines[3], lines[4]].join("\n"), 1),
        (CHECKPOINT_FILE, |lines| with_another_signature(&lines.join("\n")), 1),
    ];
    let world = eventful();
    let export = world.export();
    for (index, (file, damage, exit_code)) in damages.into_iter().enumerate() {
        let damaged = copy_with(export.path(), file, damage);
        assert_eq!(world.audit_of(damaged.path()).verdict.exit_code(), exit_code, "damage {index}");
        let verdict = if exit_code == 1 { "broken: " } else { "cannot verify: " };
        verify(damaged.path(), &["--key", &world.verifier_key]).exits(exit_code.into()).says(verdict);
    }
    verify(export.path(), &[]).exits(3).says("--key");
    verify(export.path(), &["--key", &world.another_company().verifier_key]).exits(3).says("--key");
}

#[test]
#[ignore = "needs Python"]
fn a_key_of_a_later_epoch_says_nothing_about_an_earlier_export() {
    let world = World::without_step_up();
    let earlier = world.export();
    let resumed = world.by_root().post("/log/resume", because()).is(200).body;
    let key = resumed["verifier_key"].as_str().unwrap();
    verify(earlier.path(), &["--key", key]).exits(3).says("later epoch");
    let report = audit_folder(earlier.path(), &Options::trusting(key.parse().unwrap()), |_| {});
    assert_eq!(report.verdict, Verdict::CannotVerify);
    verify(world.export().path(), &["--key", key]).exits(0);
}

fn with_another_signature(checkpoint: &str) -> String {
    let (start, end) = checkpoint.split_at(checkpoint.len() - 20);
    format!("{start}{}{}", if end.starts_with('A') { 'B' } else { 'A' }, &end[1..])
}
