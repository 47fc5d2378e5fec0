//! The checked strings that requests are made of.

use std::{fmt, marker::PhantomData, ops::Deref, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::ToSchema;

use super::is_deceptive;
use crate::{Digest, Timestamp, words};

words! {
    /// What is wrong with one member of a request.
    Flaw {
        /// It is missing or blank.
        Required = "required",
        /// It has the wrong type or form, or does not go with the other members.
        Invalid = "invalid",
        TooLong = "too_long",
        OutOfRange = "out_of_range",
        /// The body has no such member.
        Unknown = "unknown",
        /// The member, or the item of a list, stands twice.
        Duplicate = "duplicate",
        /// An integer beyond 2^53, which an approval's digest could not tell from its neighbour.
        InexactNumber = "inexact_number",
    }
}

impl std::error::Error for Flaw {}

macro_rules! checked_strings {
    ($($(#[$doc:meta])* $name:ident($format:literal, $max_chars:literal) = $check:expr;)+) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ToSchema)]
            #[schema(value_type = String, format = $format)]
            pub struct $name(String);

            impl FromStr for $name {
                type Err = Flaw;

                fn from_str(text: &str) -> Result<Self, Flaw> {
                    let text: &str = $check(text)?;
                    match text {
                        "" => Err(Flaw::Required),
                        _ if !has_at_most($max_chars, text) => Err(Flaw::TooLong),
                        _ => Ok(Self(text.to_owned())),
                    }
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserialize_parsed(deserializer, concat!("a valid ", $format))
                }
            }

            impl Deref for $name {
                type Target = str;

                fn deref(&self) -> &str {
                    &self.0
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.fmt(formatter)
                }
            }
        )+

        /// Checks `text` against the `format` that its schema names, as deserializing it would.
        pub fn check_format(format: &str, text: &str) -> Result<(), Flaw> {
            match format {
                $($format => text.parse::<$name>().map(drop),)+
                "date-time" => text.parse::<Timestamp>().map(drop),
                "digest" => text.parse::<Digest>().map(drop),
                "uuid" => text.parse::<uuid::fmt::Hyphenated>().map(drop).map_err(|_| Flaw::Invalid),
                _ => Ok(()),
            }
        }
    };
}

checked_strings! {
    /// Why something was done: one line, trimmed, within the company's `reason_max_chars`.
    Reason("reason", 4_000) = one_line;
    /// A name or title: one line of at most 500 characters, trimmed.
    Label("label", 500) = one_line;
    /// The name of a tool or action: at most 200 characters, with no space and no `*`.
    Name("name", 200) = name;
    /// What a tool call acts on, such as a path, URL or command: at most 65,536 characters, with no NUL.
    Resource("resource", 65_536) = without_nul;
    /// A model's own description of a call: at most 4,000 characters, with no NUL.
    Note("note", 4_000) = without_nul;
    /// A JSON Pointer (RFC 6901) into a call's arguments, such as `/to`: one line of at most 500 characters.
    ArgumentPointer("argument-pointer", 500) = argument_pointer;
    /// A name in which `*` and `**` stand for any text: one line of at most 1,000 characters, 20 of them `*`.
    Pattern("pattern", 1_000) = pattern;
    /// An ISO 4217 code: three capital letters.
    Currency("currency", 3) = currency;
    /// Names a public key: `SHA256:` and 43 characters of base64.
    Fingerprint("fingerprint", 50) = fingerprint;
    /// A key, a signature or what it signs, exactly as it was made: at most 16,384 characters, with no NUL.
    Verbatim("verbatim", 16_384) = without_nul;
}

impl Pattern {
    /// The part before the `*`, if this pattern ends in one and has no other.
    pub fn prefix(&self) -> Option<&str> {
        self.0.strip_suffix('*').filter(|prefix| !prefix.contains('*'))
    }

    /// Whether it matches the action of every tool.
    pub fn is_every_tool(&self) -> bool {
        self.ends_with('*') && "tool:".starts_with(self.trim_end_matches('*'))
    }

    /// Whether it matches the action of any tool.
    pub fn can_name_a_tool(&self) -> bool {
        let is_name = |name: &str| name.replace('*', "").parse::<Name>().is_ok();
        self.is_every_tool() || self.strip_prefix("tool:").is_some_and(is_name)
    }

    /// The pattern of every tool that only reads, by the convention that a new company starts with.
    pub fn reading_tools() -> Self {
        Self("tool:read_*".to_owned())
    }
}

impl Name {
    /// The action of calling this tool.
    pub fn as_tool_action(&self) -> String {
        format!("tool:{self}")
    }
}

impl Default for Currency {
    fn default() -> Self {
        Self("USD".to_owned())
    }
}

/// Whether a text has at most so many characters. One that is short in bytes is not counted.
pub fn has_at_most(max_chars: usize, text: &str) -> bool {
    text.len() <= max_chars || text.chars().count() <= max_chars
}

fn one_line(text: &str) -> Result<&str, Flaw> {
    let text = text.trim();
    if text.chars().any(is_deceptive) { Err(Flaw::Invalid) } else { Ok(text) }
}

fn name(text: &str) -> Result<&str, Flaw> {
    let is_foreign =
        |character: char| character == '*' || character.is_whitespace() || is_deceptive(character);
    if text.chars().any(is_foreign) { Err(Flaw::Invalid) } else { Ok(text) }
}

fn without_nul(text: &str) -> Result<&str, Flaw> {
    if text.contains('\0') { Err(Flaw::Invalid) } else { Ok(text) }
}

fn pattern(text: &str) -> Result<&str, Flaw> {
    let has_too_many_stars = text.contains("***") || text.matches('*').count() > 20;
    if has_too_many_stars || text.chars().any(is_deceptive) { Err(Flaw::Invalid) } else { Ok(text) }
}

fn argument_pointer(text: &str) -> Result<&str, Flaw> {
    if text.chars().any(is_deceptive) { Err(Flaw::Invalid) } else { Ok(text) }
}

fn currency(text: &str) -> Result<&str, Flaw> {
    let is_code = text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    if is_code { Ok(text) } else { Err(Flaw::Invalid) }
}

fn fingerprint(text: &str) -> Result<&str, Flaw> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    let is_hash = |hash: &str| hash.len() == 43 && hash.bytes().all(is_base64);
    if text.strip_prefix("SHA256:").is_some_and(is_hash) { Ok(text) } else { Err(Flaw::Invalid) }
}

/// Deserializes a string through `FromStr`, without copying it first.
pub(crate) fn deserialize_parsed<'de, D: Deserializer<'de>, T: FromStr>(
    deserializer: D,
    expected: &'static str,
) -> Result<T, D::Error> {
    struct Parsed<T>(&'static str, PhantomData<T>);

    impl<T: FromStr> de::Visitor<'_> for Parsed<T> {
        type Value = T;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str(self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(|_| E::custom(format_args!("expected {}", self.0)))
        }
    }

    deserializer.deserialize_str(Parsed(expected, PhantomData))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_one_honest_line() {
        assert_eq!(&*" spam\n".parse::<Reason>().unwrap(), "spam");
        assert_eq!(" \t".parse::<Reason>(), Err(Flaw::Required));
        assert_eq!("a\nb".parse::<Reason>(), Err(Flaw::Invalid));
        assert_eq!("a\u{202e}b".parse::<Reason>(), Err(Flaw::Invalid));
        assert!("é".repeat(4_000).parse::<Reason>().is_ok());
        assert_eq!("é".repeat(4_001).parse::<Reason>(), Err(Flaw::TooLong));
    }

    #[test]
    fn a_pattern_has_few_stars_and_a_name_none() {
        assert_eq!("docs/*".parse::<Pattern>().unwrap().prefix(), Some("docs/"));
        assert_eq!("docs/*/a*".parse::<Pattern>().unwrap().prefix(), None);
        assert_eq!("docs/***".parse::<Pattern>(), Err(Flaw::Invalid));
        assert_eq!("*a".repeat(21).parse::<Pattern>(), Err(Flaw::Invalid));
        assert_eq!("read_*".parse::<Name>(), Err(Flaw::Invalid));
    }
}
