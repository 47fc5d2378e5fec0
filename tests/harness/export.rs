//! The company's log, as an auditor gets it.

use std::{fs, path::Path};

use govledger_audit::{
    CHECKPOINT_FILE, EVENTS_FILE, Options, Report, TEXTS_FILE, Verdict, audit_folder, verify_proof,
};
use tempfile::TempDir;

use super::Company;

impl Company {
    pub(crate) fn checkpoint(&self) -> String {
        self.by_root().get("/log/checkpoint").is(200).text
    }

    /// The sequence of the last event.
    pub(crate) fn log_size(&self) -> u64 {
        size_of(&self.checkpoint())
    }

    /// A series of the server's metrics, without its `govledger_`.
    pub(crate) fn metric(&self, series: &str) -> Option<u64> {
        self.without_token().metric(series)
    }

    pub(crate) fn export(&self) -> TempDir {
        let (folder, checkpoint) = (TempDir::new().unwrap(), self.checkpoint());
        for (file, route) in [(EVENTS_FILE, "events"), (TEXTS_FILE, "texts")] {
            let lines =
                self.by_root().get(&format!("/log/{route}?size={}", size_of(&checkpoint))).is(200).text;
            fs::write(folder.path().join(file), lines).unwrap();
        }
        fs::write(folder.path().join(CHECKPOINT_FILE), checkpoint).unwrap();
        folder
    }

    /// Audits an export against the company's first key.
    pub(crate) fn audit_of(&self, export: &Path) -> Report {
        audit_folder(export, &Options::trusting(self.verifier_key.parse().unwrap()), |_| {})
    }

    /// Checks a receipt's proof offline, against the company's first key, and gives the sequence that it proves.
    #[track_caller]
    pub(crate) fn proved(&self, proof: &str) -> u64 {
        let checked = verify_proof(proof.as_bytes(), Some(&self.verifier_key.parse().unwrap()));
        assert_eq!(checked.report.verdict, Verdict::Verified, "{}", checked.report);
        checked.sequence.unwrap()
    }

    /// Exports the log, and checks that it verifies under every law.
    #[track_caller]
    pub(crate) fn passes_audit(&self) -> Report {
        let report = self.audit_of(self.export().path());
        assert_eq!(report.verdict, Verdict::Verified, "{}", self.abbreviate(&report.to_string()));
        report
    }
}

fn size_of(checkpoint: &str) -> u64 {
    checkpoint.lines().nth(1).unwrap().parse().unwrap()
}
