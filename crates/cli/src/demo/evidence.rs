//! The scene in which an outsider checks the log, with nothing but files and a key.

use std::path::Path;

use anyhow::Result;
use govledger_audit::{Check, Options, Verdict, audit_folder, verify_proof};
use govledger_model::ReceiptRef;

use super::{cast::Cast, fact, scene, tampering};
use crate::{download::download_export, output::counted};

pub(super) async fn verify_offline(cast: &Cast, refusal: ReceiptRef, folder: &Path) -> Result<()> {
    scene("An auditor needs only the company's public key")?;
    let proof = verify_proof(&cast.sam.client.proof(refusal.id).bytes().await?, Some(&cast.key));
    let is_proved = proof.report.verdict == Verdict::Verified && proof.sequence == Some(refusal.sequence);
    fact(
        is_proved,
        format_args!("The proof of Sam's refusal verifies offline: it is event {}.", refusal.sequence),
    )?;

    let export = folder.join("export");
    let size = download_export(&cast.morgan.client, &export, false).await?.event_count;
    let report = audit_folder(&export, &Options::trusting(cast.key.clone()), drop);
    let laws = counted(report.checked.iter().filter(|check| matches!(check, Check::Law(_))).count(), "law");
    let line = format!(
        "Morgan exports the log. An offline audit verifies all {size} events: chain, signature and {laws}."
    );
    fact(report.verdict == Verdict::Verified && report.checked_count == size, line)?;
    tampering::change_a_byte(cast, &export, &folder.join("tampered-export"), refusal.sequence)
}
