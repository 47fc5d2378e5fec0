//! The scene in which the holder of the master key forges an approval, and is found out.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Error, Result};
use govledger_audit::{
    CHECKPOINT_FILE, Check, EVENTS_FILE, Options, TEXTS_FILE, Unproven, Verdict, audit_folder,
};
use govledger_ledger::checkpoint_signer;
use govledger_log::{Frontier, Hash, Signer};
use govledger_model::{Digest, Event, Fact, Ruling, Seq, Signature, Statement};

use super::{cast::Cast, fact, scene, signatures::OwnKey};
use crate::terminal::{program, quoted, say};

pub(super) fn approve_in_morgans_name(
    cast: &Cast,
    key: &OwnKey,
    folder: &Path,
    data_dir: &Path,
) -> Result<()> {
    scene("Even the master key cannot sign for a person")?;
    let [export, forged, public, company] =
        ["export", "forged-export", "morgan.pub", "acme.vkey"].map(|it| folder.join(it));
    let line = key.signer.public_key().map_err(Error::msg)?.ssh.context("the key is no SSH key")?;
    fs::write(&public, format!("{line}\n"))?;
    fs::write(&company, format!("{}\n", cast.key))?;
    let plain = Options::trusting(cast.key.clone());
    let pinned = Options { trust: vec![key.fingerprint.clone()], ..plain.clone() };
    let honest = audit_folder(&export, &pinned, drop);
    fact(
        honest.verdict == Verdict::Verified
            && honest.signed_decisions.iter().map(|it| it.amount).eq([Some(9_000)]),
        "The auditor pins Morgan's public key with `--trust`. The approval of 90.00 USD leads to it.",
    )?;

    let seq = forge(&export, &forged, &checkpoint_signer(data_dir, cast.company, &cast.key.origin()?)?)?;
    let is_lawful = audit_folder(&forged, &plain, drop).verdict == Verdict::Verified;
    fact(
        is_lawful,
        format_args!(
            "In a copy, the operator swaps Morgan's key for their own, turns the rejection at event {seq} into"
        ),
    )?;
    fact(
        is_lawful,
        "an approval, and signs the log anew with the master key. A plain audit verifies that forgery.",
    )?;
    let exposed = audit_folder(&forged, &pinned, drop);
    let is_doubted = exposed
        .unsigned_decisions
        .iter()
        .any(|it| (it.sequence, it.reason) == (seq, Some(Unproven::UntrustedKey)));
    let is_exposed = exposed.check == Some(Check::Trust) && is_doubted;
    fact(is_exposed, format_args!("With `--trust` the audit fails, and lists event {seq} as doubted:"))?;
    fact(is_exposed, format_args!("  {exposed}"))?;
    let [forged, company, public] = [forged, company, public].map(|path| quoted(path.display()));
    say!("  See for yourself: {} audit {forged} --key {company} --trust {public}", program())
}

/// Writes a copy of the export that breaks no law, and gives the event that was a rejection.
fn forge(export: &Path, copy: &Path, master: &Signer) -> Result<Seq> {
    let forger = OwnKey::new()?;
    let sign_anew = |signature: &mut Signature, change: &dyn Fn(Statement) -> Statement| {
        let statement = Statement::parse(&signature.statement).context("what was signed is no statement")?;
        *signature = forger.signer.sign(&change(statement)).map_err(Error::msg)?;
        anyhow::Ok(())
    };
    let (mut lines, mut tree, mut requests) = (Vec::new(), Frontier::default(), HashMap::new());
    let (mut previous, mut turned) = (None, None);
    for line in fs::read_to_string(export.join(EVENTS_FILE))?.lines() {
        let mut event = Event::parse(line.as_bytes())?;
        event.prev = previous.unwrap_or(event.prev);
        if let Fact::KeyAdd(added) = &mut event.fact {
            added.public_key = forger.signer.public_key().map_err(Error::msg)?;
            sign_anew(&mut added.signature, &|it| Statement { key: Some(forger.fingerprint.clone()), ..it })?;
        }
        if let Fact::ApprovalDecide(decided) = &mut event.fact
            && let Some(signature) = &mut decided.signature
        {
            turned = turned.or((decided.decision == Ruling::Rejected).then_some(event.seq));
            decided.decision = Ruling::Approved;
            let request_hash = requests.get(&event.subject).copied();
            sign_anew(signature, &|it| Statement { decision: Some(Ruling::Approved), request_hash, ..it })?;
        }
        let line = event.to_line()?;
        let hash = Hash::leaf(&line);
        tree.append(hash);
        previous = Some(Digest(hash.0));
        if matches!(event.fact, Fact::ApprovalRequest(_)) {
            requests.insert(event.subject, Digest(hash.0));
        }
        lines.extend(line.into_iter().chain(*b"\n"));
    }
    fs::create_dir(copy)?;
    fs::copy(export.join(TEXTS_FILE), copy.join(TEXTS_FILE))?;
    fs::write(copy.join(EVENTS_FILE), lines)?;
    fs::write(copy.join(CHECKPOINT_FILE), master.sign(tree.size(), tree.root())?.to_string())?;
    turned.context("the export has no signed rejection")
}
