//! A decision, bound by the server's digests and the person's signature to the request that is shown.

use anyhow::{Context, Result, ensure};
use govledger_model::{
    Approval, ApprovalFilter, ApprovalId, ApprovalStatus, ArgumentPointer, DecideApproval, Digest, Remember,
    Ruling, Statement, Text, Timestamp,
};
use serde_json::Value;

use super::{
    find,
    presentation::{self, Words},
    request,
};
use crate::{
    arguments::{MaybeBecause, amount, pointer, unless_empty},
    exit::usage,
    handles::as_handle,
    session::Session,
    terminal::{self, note, say},
    times::later,
};

const ENVELOPE: [&str; 4] =
    ["subject_digest", "request_digest", "presentation_digest", "presentation_revision"];
/// How long a person may be thought to have an expired request in mind.
const RECALL_SECONDS: u64 = 3_600;

#[derive(clap::Args)]
pub(crate) struct Decision {
    /// Its id, or the name of an agent that has just one pending
    approval: String,
    #[command(flatten)]
    because: MaybeBecause,
    /// As an owner, also approve calls like it until this time, or for a span such as 7d
    #[arg(long, value_name = "TIME", value_parser = later)]
    remember: Option<Timestamp>,
    /// The highest amount to remember [default: this call's]
    #[arg(long, value_name = "AMOUNT", value_parser = amount, requires = "remember")]
    max_amount: Option<u64>,
    /// An argument that may differ in the remembered calls, such as /subject; give it once for each
    #[arg(long, value_name = "ARGUMENT", value_parser = pointer, requires = "remember")]
    free: Vec<ArgumentPointer>,
    /// Every argument may differ
    #[arg(long, requires = "remember", conflicts_with = "free")]
    free_all: bool,
    /// Sign only the request whose event has this hash, as a run without --confirm shows it
    #[arg(long, value_name = "HASH")]
    request: Option<Digest>,
}

impl Decision {
    pub(super) async fn run(self, session: &Session<'_>, decision: Ruling) -> Result<()> {
        let (client, options) = (&session.client, session.options);
        let id = find(session, &self.approval).await?;
        let approval = with_envelope(client.approval(id).read_as().await?.value)?;
        ensure!(
            decision == Ruling::Rejected || approval.presentation.as_ref().and_then(Text::shown).is_some(),
            "the approval has no presentation, as after an erasure, so nobody can know what they would approve; nothing \
             was decided, and it can still be rejected"
        );
        let signer = match (session.signer().await, decision) {
            (signer, Ruling::Approved) => signer?,
            (signer, Ruling::Rejected) => session.or_unsigned(signer)?,
        };
        let mut signing = None;
        if let Some(signer) = signer {
            let hash =
                request::hash(&client.request_event(id).await?.value, id, signer.company()?, &approval)?;
            signing = Some((signer, hash));
        }
        let words = Words::about(session, [&approval]).await;
        for line in presentation::lines(&approval, &words)? {
            if options.json || options.dry_run { note!("{line}") } else { say!("{line}")? }
        }
        match &signing {
            Some((_, hash)) if decision == Ruling::Approved => self.require_as_read(session, *hash)?,
            _ => ensure!(self.request.is_none(), "`--request` is for an approval that you sign"),
        }
        let is_by_id = self.approval.parse::<ApprovalId>().is_ok()
            || as_handle(&self.approval) == Some(govledger_describe::handle(approval.id));
        if decision == Ruling::Approved && !is_by_id {
            require_no_lapsed_request(session, &approval).await?;
        }
        let all = self.free_all.then(String::new);
        let free_arguments = unless_empty(self.free.iter().map(ToString::to_string).chain(all).collect());
        let mut body = DecideApproval {
            decision,
            signature: None,
            reason: self.because.reason,
            subject_digest: approval.subject_digest,
            request_digest: approval.request_digest,
            presentation_digest: approval.presentation_digest,
            presentation_revision: approval.presentation_revision,
            remember: self.remember.map(|expires_at| Remember {
                max_amount: self.max_amount,
                free_arguments,
                expires_at,
            }),
        };
        if let Some((signer, hash)) = signing {
            body.signature =
                match (signer.sign(Statement::decision(id, &body, hash)).await.map(Some), decision) {
                    (signed, Ruling::Approved) => signed?,
                    (signed, Ruling::Rejected) => session.or_unsigned(signed)?,
                };
        }
        let sentence = |decided: &Approval| match (decision, decided.standing_approval_id) {
            (Ruling::Rejected, _) => "Rejected.".to_owned(),
            _ if decided.status == ApprovalStatus::Pending => format!(
                "Your approval is recorded, and more must approve: it takes {}, and has {}.",
                words.approvers(decided),
                words.approved_by(decided)
            ),
            (_, Some(standing)) => format!("Approved, and remembered as the standing approval {standing}."),
            _ if self.remember.is_some() => {
                "Approved once: only an unreserved tool call that you can approve alone is remembered."
                    .to_owned()
            }
            _ => "Approved, for one use.".to_owned(),
        };
        let signed =
            body.signature.as_ref().map(|it| format!(" Signed with {}.", it.key)).unwrap_or_default();
        session.change(client.decide_approval(id, &body), |decided| sentence(decided) + &signed).await
    }

    /// The server could answer with another request than the one that the person read a moment ago.
    fn require_as_read(&self, session: &Session<'_>, hash: Digest) -> Result<()> {
        note!("The request's hash is {hash}.");
        match self.request {
            Some(read) => ensure!(read == hash, "this is not the request of `--request`; nothing was signed"),
            None if session.options.confirm && !session.options.dry_run => {
                ensure!(
                    terminal::agrees("Sign for the request above?")? != Some(false),
                    "nothing was signed"
                );
            }
            None => {}
        }
        Ok(())
    }
}

/// An agent can let the request that a person has read expire, or withdraw it, and put another in its place.
async fn require_no_lapsed_request(session: &Session<'_>, approval: &Approval) -> Result<()> {
    let mut lapsed = Vec::new();
    for status in [ApprovalStatus::Expired, ApprovalStatus::Withdrawn] {
        let filter = ApprovalFilter {
            status: Some(status),
            requested_by: Some(approval.requested_by),
            ..Default::default()
        };
        lapsed.extend(session.client.approvals().filter(&filter).all().await?);
    }
    if lapsed.iter().any(|other| approval.requested_at < other.expires_at.plus_seconds(RECALL_SECONDS)) {
        let id = approval.id;
        return Err(usage(format_args!(
            "another request of this agent has expired or was withdrawn; if you mean the one above, give its id: {id}"
        )));
    }
    Ok(())
}

fn with_envelope(approval: Value) -> Result<Approval> {
    let mut missing: Vec<_> = ENVELOPE.into_iter().filter(|member| approval[member].is_null()).collect();
    if approval["decision_contract"]["verification_supported"] != true {
        missing.push("decision_contract.verification_supported");
    }
    ensure!(
        missing.is_empty(),
        "the approval's envelope is incomplete (no {}); nothing was decided",
        missing.join(", ")
    );
    serde_json::from_value(approval)
        .context("the approval's envelope is incomplete or malformed; nothing was decided")
}
