//! `audit`: the report, for people.

use std::path::PathBuf;

use anyhow::Result;
use govledger_audit::{
    Anchor, Check, CorrectionEntry, DecisionEntry, ErasureEntry, Freshness, Report, Verdict, audit_folder,
};
use govledger_log::{VerifierKey, WitnessKey};
use govledger_model::{Decision, Fingerprint, Timestamp};
use govledger_report::Signers;

use crate::{
    arguments, exit,
    options::Options,
    output::{self, counted, listed, to_the_second},
    terminal::{Progress, say},
    times,
};

/// How many signed or doubted decisions, breaks, erasures, overruns or corrections are printed.
const PRINTED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Audit {
    /// The export
    dir: PathBuf,
    /// A checkpoint or proof from earlier, which the log must still contain
    #[arg(long, value_name = "FILE")]
    since: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
}

/// What an audit trusts, and asks for.
#[derive(clap::Args)]
pub(super) struct Trust {
    /// The company's key, or a file with it [default: the one that `login` pinned]
    #[arg(long, value_name = "VKEY", value_parser = arguments::key)]
    key: Option<VerifierKey>,
    /// An owner's own key, to which signed decisions must lead: a fingerprint, a .pub file or its line; may be repeated
    #[arg(long = "trust", value_name = "KEY", value_parser = arguments::fingerprint)]
    owner_keys: Vec<Fingerprint>,
    /// The key of a witness that must have cosigned; may be repeated
    #[arg(long, value_name = "VKEY")]
    witness: Vec<WitnessKey>,
    /// How long before the export each witness must have seen the whole log, or `any`
    #[arg(long, requires = "witness", value_name = "SPAN", default_value = "24h", value_parser = max_age)]
    max_witness_age: MaxAge,
    /// When an old export was taken, by your own records: a day, a time, or a span before now [default: now]
    #[arg(long, requires = "witness", value_name = "TIME", value_parser = times::earlier)]
    exported_at: Option<Timestamp>,
    /// Accept an export without texts
    #[arg(long)]
    redacted: bool,
}

/// In seconds, unless any will do.
#[derive(Clone, Copy)]
struct MaxAge(Option<u64>);

fn max_age(argument: &str) -> Result<MaxAge, &'static str> {
    match times::span_seconds(argument) {
        None if argument != "any" => Err("give a span such as 90m, 12h or 30d, or `any`"),
        seconds => Ok(MaxAge(seconds)),
    }
}

impl Trust {
    pub(super) fn options(
        self,
        since: Option<Anchor>,
        options: &Options,
    ) -> Result<govledger_audit::Options> {
        let (key, witnesses, redacted) = (options.trusted_key(self.key)?, self.witness, self.redacted);
        let now = times::now();
        let exported_at = self.exported_at.unwrap_or(now);
        let freshness =
            self.max_witness_age.0.map(|max_age_seconds| Freshness { now, exported_at, max_age_seconds });
        Ok(govledger_audit::Options { key, since, witnesses, freshness, redacted, trust: self.owner_keys })
    }
}

impl Audit {
    pub(crate) fn run(self, options: &Options) -> Result<()> {
        let report = match self.since.as_deref().map(Anchor::read).transpose() {
            Ok(since) => audit_folder(
                &self.dir,
                &self.trust.options(since, options)?,
                Progress::new("Auditing").follower(),
            ),
            Err(finding) => finding.into(),
        };
        if options.json {
            output::json(&report)?
        } else {
            print(&report)?
        }
        exit::with(report.verdict)
    }
}

pub(super) fn print(report: &Report) -> Result<()> {
    say!("{report}")?;
    let mut rows = Vec::new();
    let mut add = |label: &str, value: String| rows.push(vec![format!("  {label}"), value]);
    report
        .checkpoint
        .iter()
        .for_each(|log| add("log", format!("{}, {}", log.origin, counted(log.size, "event"))));
    report.key.iter().for_each(|key| add("key", key.clone()));
    report
        .anchor
        .iter()
        .for_each(|anchor| add("anchor", format!("{} at event {}", anchor.origin, anchor.size)));
    for seen in &report.witnesses {
        let (seq, time, signed) =
            (seen.up_to_sequence, to_the_second(seen.up_to_time), to_the_second(seen.cosigned_at));
        add(
            "witness",
            format!("{} covers up to event {seq} of {time}, and signed at {signed}", seen.witness),
        );
    }
    if report.verdict == Verdict::Verified {
        let (laws, checks): (Vec<Check>, Vec<Check>) =
            report.checked.iter().partition(|check| matches!(check, Check::Law(_)));
        add("checked", listed(checks.into_iter().map(Check::name)));
        for (index, line) in laws.chunks(4).enumerate() {
            add(if index == 0 { "laws" } else { "" }, listed(line.iter().map(|law| law.name())));
        }
        let texts = report.texts;
        add(
            "texts",
            format!(
                "{} checked, {} erased, {} unchecked",
                texts.checked_count, texts.erased_count, texts.unchecked_count
            ),
        );
    }
    report
        .not_checked
        .iter()
        .for_each(|gap| add("not checked", format!("{}: {}", gap.check.name(), gap.detail)));
    add_signers(&mut add, report);
    if report.decided_on_secret_count > 0 {
        let calls = counted(report.decided_on_secret_count, "tool call");
        add("secrets", format!("{calls} decided on text that is masked, which the laws cannot judge"));
    }
    let erasures = report.erasures.iter().map(erasure_lines);
    add_first(&mut add, "erasure", report.erasures.len() as u64, erasures);
    let overruns = report.overruns.first.iter().map(|it| {
        let (seq, at) = (it.sequence, to_the_second(it.at));
        vec![format!("event {seq}: {} spent {} minor units beyond its budget at {at}", it.agent, it.amount)]
    });
    add_first(&mut add, "overrun", report.overruns.count, overruns);
    let corrections = report.corrections.first.iter().map(|it| vec![correction_line(it)]);
    add_first(&mut add, "correction", report.corrections.count, corrections);
    for accept in &report.accepts {
        let (seq, at) = (accept.sequence, to_the_second(accept.at));
        add(
            "accepted",
            format!("event {seq} accepted a database without an anchor at {at}; events may be lost"),
        );
    }
    for resume in &report.resumes {
        let lost =
            resume.abandoned_checkpoint.as_ref().map(|lost| format!(" that had reached event {}", lost.size));
        let (seq, at, key) = (resume.sequence, to_the_second(resume.at), &resume.verifier_key);
        add(
            "resumed",
            format!(
                "event {seq} gave up a history{} at {at}; the key since is {key}",
                lost.unwrap_or_default()
            ),
        );
    }
    for rotation in &report.rotations {
        let (seq, at, key) = (rotation.sequence, to_the_second(rotation.at), &rotation.verifier_key);
        add("rotated", format!("event {seq} replaced the master key at {at}; the key since is {key}"));
    }
    if report.rotations.last().is_some_and(|last| Some(&last.verifier_key) != report.key.as_ref()) {
        add("old key", "whoever had the old master key can sign for yours. Get the new one from the company, and pin that".into());
    }
    for reset in &report.clock_resets {
        add(
            "clock reset",
            format!(
                "event {} went from {} to {}",
                reset.sequence,
                to_the_second(reset.from),
                to_the_second(reset.to)
            ),
        );
    }
    if !rows.is_empty() {
        output::grid(&[], rows)?;
    }
    print_advice(report)
}

/// What to do if the check `trust` has failed.
pub(super) fn print_advice(report: &Report) -> Result<()> {
    Signers::of(report).iter().flat_map(Signers::advice).try_for_each(|line| say!("{line}"))
}

fn add_signers(add: &mut impl FnMut(&str, String), report: &Report) {
    let Some(signers) = Signers::of(report) else { return };
    report.pinned_keys.iter().for_each(|key| add("trusted", key.to_string()));
    add("decisions", signers.summary());
    let latest = report.signed_decisions.iter().rev().map(|it| vec![decision_line(it)]);
    add_first(add, "signed", report.signed_decisions.len() as u64, latest);
    let doubted = signers.doubted();
    add_first(add, "doubted", doubted.len() as u64, doubted.iter().map(|it| vec![decision_line(it)]));
    let breaks = report.trust_breaks.iter();
    let breaks = breaks
        .map(|it| vec![format!("event {} at {}: {}", it.sequence, to_the_second(it.at), it.in_words())]);
    add_first(add, "break", report.trust_breaks.len() as u64, breaks);
}

fn decision_line(decision: &DecisionEntry) -> String {
    let DecisionEntry { sequence, at, action, action_type, amount, person, key, reason, .. } = decision;
    let what = action_type.as_ref().map_or_else(|| action.to_string(), |it| format!("the approval of {it}"));
    let amount = amount.map(|amount| format!(" for {amount} minor units")).unwrap_or_default();
    let (why, key) =
        (reason.map_or("is signed", |it| it.in_words()), listed(key.iter().map(|key| format!(": {key}"))));
    format!("event {sequence} at {}: {what}{amount}, in the name of {person}, {why}{key}", to_the_second(*at))
}

/// Adds the lines of the first entries under one label each, and says how many more there are.
fn add_first(
    add: &mut impl FnMut(&str, String),
    label: &str,
    count: u64,
    entries: impl Iterator<Item = Vec<String>>,
) {
    for (index, line) in entries.take(PRINTED).flat_map(|lines| lines.into_iter().enumerate()) {
        add(if index == 0 { label } else { "" }, line);
    }
    if let Some(more @ 1..) = count.checked_sub(PRINTED as u64) {
        add(label, format!("and {more} more: see `--json`"));
    }
}

fn erasure_lines(erasure: &ErasureEntry) -> Vec<String> {
    let (seq, texts, at) = (erasure.sequence, counted(erasure.text_count, "text"), to_the_second(erasure.at));
    let person = erasure.person.as_ref().map(|person| format!(", for {person}")).unwrap_or_default();
    let kinds = erasure.erased.iter().map(|it| {
        let refused = if it.decision == Decision::Deny { "refused " } else { "" };
        format!("  {} {refused}{} by {}", it.count, it.action, it.actor)
    });
    let rest = (erasure.unlisted_count > 0).then(|| format!("  {} of other kinds", erasure.unlisted_count));
    let summary = format!("event {seq} erased {texts} at {at}, by {}{person}", erasure.erased_by);
    [summary].into_iter().chain(kinds).chain(rest).collect()
}

fn correction_line(correction: &CorrectionEntry) -> String {
    let CorrectionEntry { sequence, at, corrected_by, call_sequence, old_amount, cleared_overrun, amount } =
        correction;
    let overrun =
        if *cleared_overrun > 0 { format!(" and an overrun of {cleared_overrun}") } else { String::new() };
    format!(
        "event {sequence}: {corrected_by} changed the call of event {call_sequence} from {old_amount}{overrun} to {amount} minor units at {}",
        to_the_second(*at)
    )
}
