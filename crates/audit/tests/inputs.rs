//! Exports that are missing, empty, from a later version, or saved by another system.

use govledger_audit::*;
use serde_json::json;

use crate::forge::*;

#[test]
fn a_missing_or_empty_file_cannot_be_verified() {
    let export = Log::acme().export();
    for file in [CHECKPOINT_FILE, EVENTS_FILE] {
        assert_cannot_verify(&export.without(file).audit(), Check::Input);
        assert_cannot_verify(&export.with(file, "").audit(), Check::Input);
    }
    assert_broken(&export.with(TEXTS_FILE, "").audit(), Check::Law(Law::ErasureIsRecorded), 2);
}

#[test]
fn a_wrong_path_cannot_be_verified_and_is_not_created() {
    let parent = tempfile::TempDir::new().unwrap();
    assert_cannot_verify(&audit_folder(&parent.path().join("export"), &pinned(), |_| {}), Check::Input);
    assert_eq!(parent.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_key_inside_an_export_proves_nothing() {
    let export = Log::acme().export();
    assert_cannot_verify(&export.audit_with(&Options::default()), Check::Key);
    let of_another_company = Options::trusting(signer("other", 1, 1).verifier_key().clone());
    assert_cannot_verify(&export.audit_with(&of_another_company), Check::Key);
}

#[test]
fn what_a_later_version_wrote_cannot_be_verified() {
    let log = Log::acme();
    let later_format = log.export().edited(EVENTS_FILE, |lines| lines[0] = r#"{"v":2}"#.to_owned());
    assert_cannot_verify(&later_format.audit(), Check::Version);
    for unknown in [bare("agent.quarantine", "scout"), flag("scout", "flag").enveloped(json!({"v": 2}))] {
        let report = log.by("sam", unknown).by("scout", call()).export().audit();
        assert_cannot_verify(&report, Check::Version);
        assert_eq!(report.checked_count, log.size());
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_do_not_change_the_report() {
    let savings: [fn(&str) -> String; 4] = [
        |file| file.replace('\n', "\r\n"),
        |file| file.trim_end().to_owned(),
        |file| file.trim_end().replace('\n', "\r\n"),
        |file| format!("\u{feff}{}", file.replace('\n', "\r\n")),
    ];
    let log = Log::acme();
    for (log, verdict) in
        [(log.clone(), Verdict::Verified), (log.by("alex", flag("scout", "flag")), Verdict::Broken)]
    {
        let clean = log.export();
        assert_eq!(clean.audit().verdict, verdict);
        for save in savings {
            let saved = clean
                .0
                .iter()
                .map(|(file, bytes)| (*file, save(str::from_utf8(bytes).unwrap()).into_bytes()));
            assert_eq!(Export(saved.collect()).audit(), clean.audit());
        }
    }
}

#[test]
fn a_redacted_export_must_be_asked_for_and_says_what_it_left_unchecked() {
    let log = Log::acme();
    assert_cannot_verify(&log.export().redacted().audit_with(&pinned()), Check::Input);
    let report = log.export().redacted().audit();
    assert_verified(&report);
    assert_eq!(report.texts, TextCounts { unchecked_count: log.texts.len() as u64, ..TextCounts::default() });
    let left_out: Vec<_> = report.not_checked.iter().map(|gap| gap.check.name()).collect();
    assert_eq!(left_out, ["text", "erasure_is_recorded", "since", "witness"]);
    assert!(report.not_checked.iter().all(|gap| !report.checked.contains(&gap.check)));
}

#[test]
fn an_export_of_many_blocks_is_judged_in_order() {
    let arguments = json!({"arguments": "x".repeat(500)});
    let log = Log::acme()
        .by("scout", (0..2_000).map(|n| call().named(&format!("call {n}")).text(arguments.clone())));
    let (folder, mut reports) = (log.export().folder(), Vec::new());
    assert_verified(&audit_folder(folder.path(), &pinned(), |progress| reports.push(progress.done_count)));
    assert!(reports.len() > 3 && reports.is_sorted() && reports.last() == Some(&log.size()), "{reports:?}");

    let mut auditor = Auditor::new(log.checkpoint(), &pinned()).unwrap();
    for entry in read_entries(folder.path()).unwrap() {
        let (event, text) = entry.unwrap();
        assert!(auditor.push(&event, text.as_deref()).is_continue());
    }
    assert_eq!(auditor.finish(), log.export().audit());
}
