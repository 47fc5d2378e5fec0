//! Arguments that several commands take, and their parsers.

use std::str::FromStr;

use govledger_log::VerifierKey;
use govledger_model::{ArgumentPointer, Fingerprint, Flaw, Reason, WithOptionalReason, WithReason};
use serde_json::Value;

use crate::input;

/// A parser for one of the model's enums, whose words then show in help and completions.
macro_rules! one_of {
    ($words:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$words>::ALL.iter().map(|word| word.as_str())),
            |word| word.parse::<$words>(),
        )
    };
}

pub(crate) use one_of;

#[derive(clap::Args)]
pub(crate) struct Because {
    /// Why, for the record
    #[arg(long, value_parser = checked::<Reason>)]
    pub reason: Reason,
}

impl Because {
    pub(crate) fn body(self) -> WithReason {
        WithReason { reason: self.reason }
    }
}

#[derive(clap::Args)]
pub(crate) struct MaybeBecause {
    /// Why, for the record
    #[arg(long, value_parser = checked::<Reason>)]
    pub reason: Option<Reason>,
}

impl MaybeBecause {
    pub(crate) fn body(self) -> WithOptionalReason {
        WithOptionalReason { reason: self.reason }
    }
}

/// One of the model's checked strings.
pub(crate) fn checked<T: FromStr<Err = Flaw>>(argument: &str) -> Result<T, &'static str> {
    argument.parse().map_err(|flaw| match flaw {
        Flaw::Required => "it is blank",
        Flaw::TooLong => "it is too long",
        _ if argument.chars().any(govledger_model::is_deceptive) => {
            "it has a line break, or a control or bidi character"
        }
        _ => "it is not of the form that `--help` describes",
    })
}

/// A folder that exists, as an absolute path whose links are not resolved.
pub(crate) fn folder(argument: &str) -> Result<std::path::PathBuf, &'static str> {
    let path = std::path::absolute(argument).ok().filter(|path| path.is_dir());
    Ok(path.ok_or("there is no such folder")?.components().collect())
}

pub(crate) fn amount(argument: &str) -> Result<u64, &'static str> {
    argument.parse().map_err(|_| "expected a whole number of minor units, such as 5000 for 50.00")
}

/// A JSON Pointer into a call's arguments. A plain name stands for the argument of that name.
pub(crate) fn pointer(argument: &str) -> Result<ArgumentPointer, &'static str> {
    let is_name = !argument.is_empty() && !argument.contains(['/', '.', '$', '~']);
    checked(&format!("{}{argument}", if is_name { "/" } else { "" }))
}

/// JSON, or `@FILE`.
pub(crate) fn json(argument: &str) -> Result<Value, String> {
    match argument.strip_prefix('@') {
        Some(path) => input::json(path.as_ref()).map_err(|error| format!("{error:#}")),
        None => serde_json::from_str(argument).map_err(|error| format!("it is not JSON: {error}")),
    }
}

/// A verifier key, or a file that holds one.
pub(crate) fn key(argument: &str) -> Result<VerifierKey, String> {
    let read = || anyhow::Ok(input::text(argument.as_ref())?.parse()?);
    let key = argument.trim().parse().or_else(|_| read());
    key.map_err(|error| format!("it is neither a verifier key nor a file that holds one ({error:#})"))
}

/// A person's key: its fingerprint, its `.pub` file, or the line in that.
pub(crate) fn fingerprint(argument: &str) -> Result<Fingerprint, String> {
    let of = |text: &str| match text.trim().parse() {
        Ok(fingerprint) => Ok(fingerprint),
        Err(_) => govledger_signatures::fingerprint(&govledger_signatures::ssh_public_key(text)?),
    };
    let read = || {
        let text = input::text(argument.as_ref())?;
        anyhow::ensure!(!text.contains('\n'), "it has several lines, and a `.pub` file has one");
        of(&text).map_err(anyhow::Error::msg)
    };
    of(argument).or_else(|_| read()).map_err(|error| {
        format!("it is neither a fingerprint such as SHA256:…, nor an SSH public key, nor a file with one ({error:#})")
    })
}

/// A list that the user left out is absent from the body, where an empty one would mean something else.
pub(crate) fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}
