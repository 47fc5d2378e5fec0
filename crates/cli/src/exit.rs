//! How a command fails: what it prints, and its exit status.

use std::{fmt, io};

use anyhow::{Error, Result};
use govledger_audit::Verdict;
use govledger_model::Problem;
use serde_json::json;

use crate::{options::Options, output, terminal::note};

pub(crate) const FAILED: u8 = 1;
const USAGE: u8 = 2;
const CANNOT_VERIFY: u8 = 3;
/// What a shell reports for a program that SIGPIPE ended. It must not pass for "verified".
const CLOSED_PIPE: u8 = 141;

/// A failure whose exit status is not simply 1.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Exit {
    #[error("{0}")]
    Usage(String),
    /// As the context of an error: it kept a verification from reaching a verdict.
    #[error("cannot verify")]
    CannotVerify,
    /// The command has said all there is to say.
    #[error("exit status {0}")]
    Quietly(u8),
}

/// As the context of a refusal: what to say in place of the server's sentence.
#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
pub(crate) struct Explanation {
    pub summary: &'static str,
    pub lines: Vec<String>,
}

/// A file is refused for what it holds.
#[derive(Debug, thiserror::Error)]
#[error("{summary} ({} {})", problem.status, problem.code)]
pub(crate) struct Flawed {
    pub summary: String,
    pub problem: Problem,
    /// For each of the problem's `errors`, where it is in the file.
    pub places: Vec<String>,
}

/// The command was called wrongly.
pub(crate) fn usage(message: impl fmt::Display) -> Error {
    Exit::Usage(message.to_string()).into()
}

/// The server's refusal, if that is what this error is.
pub(crate) fn problem_of(error: &Error) -> Option<&Problem> {
    let of_file = error.downcast_ref::<Flawed>().map(|flawed| &flawed.problem);
    of_file.or_else(|| error.downcast_ref::<govledger_client::Error>()?.problem())
}

/// Ends a verification whose verdict has been printed.
pub(crate) fn with(verdict: Verdict) -> Result<()> {
    match verdict.exit_code() {
        0 => Ok(()),
        status => Err(Exit::Quietly(status).into()),
    }
}

/// Prints the error now, so that more can be said after it.
pub(crate) fn reported(error: &Error, options: &Options) -> Error {
    Exit::Quietly(report(error, options)).into()
}

/// Prints the error, and gives the exit status.
pub(crate) fn report(error: &Error, options: &Options) -> u8 {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE;
    }
    let (status, code) = match error.downcast_ref() {
        Some(Exit::Quietly(status)) => return *status,
        Some(Exit::Usage(_)) => (USAGE, "usage"),
        Some(Exit::CannotVerify) => (CANNOT_VERIFY, "cannot_verify"),
        None => (FAILED, "failed"),
    };
    match error.downcast_ref().zip(problem_of(error)) {
        Some((Explanation { summary, lines }, problem)) => {
            note!("error: {summary} ({} {})", problem.status, problem.code);
            lines.iter().for_each(|line| note!("  {line}"));
        }
        None => note!("error: {}", sentence(error)),
    }
    let places = error.downcast_ref::<Flawed>().map_or(&[][..], |flawed| &flawed.places);
    problem_of(error).into_iter().for_each(|problem| explain(problem, places));
    if options.json {
        let mut body = problem_of(error)
            .map_or_else(|| json!({"code": code, "detail": sentence(error)}), |problem| json!(problem));
        for (index, place) in places.iter().enumerate() {
            body["errors"][index]["place"] = json!(place);
        }
        if status == CANNOT_VERIFY {
            body["verdict"] = code.into();
        }
        let _ = output::json(&body);
    }
    status
}

/// The error and its causes. Of the layers under a failed connection, only the last tells a person anything.
fn sentence(error: &Error) -> String {
    let mut causes: Vec<_> = error.chain().collect();
    let connection = causes
        .iter()
        .position(|cause| matches!(cause.downcast_ref(), Some(govledger_client::Error::Transport { .. })));
    if let Some(index) = connection {
        causes.truncate(index + 1);
        causes.push(error.root_cause());
    }
    causes.iter().map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Prints what a problem holds besides its sentence.
fn explain(problem: &Problem, places: &[String]) {
    for (index, error) in problem.errors.iter().enumerate() {
        let hint = error.hint.as_ref().map(|hint| format!(". {hint}")).unwrap_or_default();
        note!("  {}: {}{hint}", places.get(index).unwrap_or(&error.pointer), error.code);
    }
    if let Some(time) = problem.resets_at {
        note!("  resets at: {}", output::to_the_second(time));
    }
    if let Some(reason) = &problem.reason {
        note!("  reason: {reason}");
    }
    if let Some(approval) = problem.approval_id {
        note!("  approval: {approval}");
    }
    if let Some(receipt) = problem.receipt {
        note!("  receipt: {} (event {})", receipt.id, receipt.sequence);
    }
}
