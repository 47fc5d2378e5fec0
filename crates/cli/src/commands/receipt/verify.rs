//! `receipt verify`: the server's word counts against a receipt, and only a proof counts for it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use govledger_audit::{Check, ProofReport, Report, Verdict, verify_witnessed_proof};
use govledger_client::Client;
use govledger_log::{VerifierKey, WitnessKey};
use govledger_model::{ReceiptId, ReceiptVerification};
use serde_json::{Value, json};

use super::{super::activity::details, reference::Reference};
use crate::{
    arguments,
    exit::{self, Exit},
    input,
    options::{LONG_TIMEOUT, Options},
    output::{self, counted, listed, to_the_second},
    terminal::say,
};

/// A page holds a few events, each with a text of up to 1 MiB that may be escaped.
const PAGE_MIB: u64 = 64;

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// Its id, or its event's number
    #[arg(required_unless_present = "proof")]
    receipt: Option<Reference>,
    /// The server checks only the Merkle proof, not its whole chain
    #[arg(long, conflicts_with = "proof")]
    quick: bool,
    /// A proof or a page that `receipt proof` wrote; no server is asked
    #[arg(long, value_name = "FILE", conflicts_with = "receipt")]
    proof: Option<PathBuf>,
    /// The company's key, or a file with it [default: the one that `login` pinned]
    #[arg(long, value_name = "VKEY", value_parser = arguments::key)]
    key: Option<VerifierKey>,
    /// The key of a witness that must have cosigned the proof; may be repeated
    #[arg(long, value_name = "VKEY")]
    witness: Vec<WitnessKey>,
}

impl Verify {
    pub(super) async fn run(self, options: &Options) -> Result<()> {
        let key = options.trusted_key(self.key)?;
        let Some(receipt) = self.receipt else {
            let proof =
                input::bytes_within(&self.proof.unwrap_or_default(), PAGE_MIB).context(Exit::CannotVerify)?;
            let proof = verify_witnessed_proof(&proof, key.as_ref(), &self.witness);
            if options.json {
                output::json(&proof)?
            } else {
                say!("{}", summary(&proof))?;
                print_events(&proof)?;
                print_signature(&proof)?;
            }
            return exit::with(proof.report.verdict);
        };
        let client = options.client()?;
        let id = receipt.id(&client).await.context(Exit::CannotVerify)?;
        let walk =
            client.verify_receipt(id, self.quick).timeout(LONG_TIMEOUT).await.context(Exit::CannotVerify)?;
        let proof = match walk.verified {
            true => fetch_and_verify(&client, receipt, id, &walk, key.as_ref(), &self.witness)
                .await
                .context(Exit::CannotVerify)?,
            false => broken(server_finding(&walk), first_bad_sequence(&walk)),
        };
        let verdict = proof.report.verdict;
        if options.json {
            let mut answer = walk.json;
            (answer["verified"], answer["verdict"]) = (json!(verdict == Verdict::Verified), json!(verdict));
            answer["proof"] = json!(proof);
            output::json(&answer)?;
        } else {
            say!("{}", summary(&proof))?;
            match &walk.evidence.company_chain {
                _ if !walk.verified => {}
                Some(chain) => say!(
                    "The server walked its chain of {} and found it whole.",
                    counted(chain.checked_count, "event")
                )?,
                None => say!("The server checked only the Merkle proof, not its whole chain.")?,
            }
            print_signature(&proof)?;
        }
        exit::with(verdict)
    }
}

async fn fetch_and_verify(
    client: &Client,
    receipt: Reference,
    id: ReceiptId,
    walk: &ReceiptVerification,
    key: Option<&VerifierKey>,
    witnesses: &[WitnessKey],
) -> Result<ProofReport> {
    let proof = verify_witnessed_proof(&client.proof(id).bytes().await?, key, witnesses);
    let is_this_receipt = proof.event.as_ref().is_some_and(|event| event["id"] == id.1.to_string())
        && receipt.admits(proof.sequence)
        && proof.hash.is_some_and(|hash| hash.to_string() == walk.evidence.stored_hash);
    if proof.report.verdict == Verdict::Verified && !is_this_receipt {
        return Ok(broken("the server sent the proof of another event", walk.evidence.sequence));
    }
    Ok(proof)
}

fn server_finding(walk: &ReceiptVerification) -> &'static str {
    match (walk.hash_matches, walk.previous_link_matches, walk.quick) {
        (false, ..) => "the server finds that the stored event does not have its hash",
        (_, false, _) => "the server finds that the event does not link to the one before it",
        _ if walk.evidence.text_matches == Some(false) => {
            "the server finds that the stored text is not the one which the event names"
        }
        (.., true) => "the server finds that the event is not under its sealed root",
        (.., false) => "the server finds its stored chain broken",
    }
}

fn first_bad_sequence(walk: &ReceiptVerification) -> u64 {
    let in_chain = walk.evidence.company_chain.as_ref().and_then(|chain| chain.first_bad_sequence);
    in_chain.unwrap_or(walk.evidence.sequence)
}

fn broken(detail: &str, sequence: u64) -> ProofReport {
    let report = Report {
        verdict: Verdict::Broken,
        first_bad_sequence: Some(sequence),
        check: Some(Check::Chain),
        detail: Some(detail.to_owned()),
        ..Report::default()
    };
    ProofReport { report, ..ProofReport::default() }
}

fn summary(proof: &ProofReport) -> String {
    let (Some(event), Some(checkpoint)) = (&proof.event, &proof.report.checkpoint) else {
        return proof.report.to_string();
    };
    let word = |member| event.get(member).and_then(Value::as_str).unwrap_or_default();
    let (seq, action, outcome, at) = (&event["seq"], word("action"), listed(proof.outcome), word("at"));
    let cosigned = proof
        .cosignatures
        .iter()
        .map(|it| format!(", and {} cosigned at {}", it.witness, to_the_second(it.cosigned_at)));
    format!(
        "verified: event {seq} ({action}, {outcome}, {at}) is in the log that {} signed{}",
        checkpoint.origin,
        String::from_iter(cosigned)
    )
}

/// What a page's events say, by the bytes that were checked and not by the page's own words.
fn print_events(proof: &ProofReport) -> Result<()> {
    for event in &proof.events {
        say!("  event {}, {}: {}", event.sequence, to_the_second(event.at), event.sentence)?;
        details(event).iter().try_for_each(|line| say!("      {line}"))?;
    }
    if !proof.events.is_empty() {
        say!(
            "Only these lines are verified, and not what the page says in a browser. The log may hold later events."
        )?;
    }
    Ok(())
}

/// A proof shows that the log records a signature, and no more.
fn print_signature(proof: &ProofReport) -> Result<()> {
    let key = proof
        .event
        .as_ref()
        .and_then(|event| Some((event["data"]["signature"]["key"].as_str()?, &event["actor"])));
    if let Some((key, actor)) = key {
        say!(
            "It records a signature with {key}, in the name of {}.",
            actor["id"].as_str().unwrap_or_default()
        )?;
    }
    let mut approvers = proof.events.iter().flat_map(|event| &event.call).flat_map(|call| &call.approvers);
    if key.is_some() || approvers.any(|it| it.key.is_some()) {
        say!(
            "A proof checks neither a person's signature nor whose key it is. `govledger audit --trust` does."
        )?;
    }
    Ok(())
}
