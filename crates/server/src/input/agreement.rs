//! Holds the parser of each body in the table of operations against that body's published schema.
//!
//! From the schema it makes a body with every member, and then changes one place at a time to each value that
//! lies at or beyond a limit. The parser must take exactly those in which the walk over the schema finds no flaw.

use std::fmt::Debug;

#[allow(clippy::wildcard_imports, reason = "the table names most of the model")]
use govledger_model::{authzen::*, *};
use serde::de::DeserializeOwned;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{PRIVATE_MEMBER, Shape, body, explain};
use crate::schema::Type;

const REASON_MAX_CHARS: usize = 100;

/// A valid value of this shape, as JSON text. Those of different `index` differ, as unique lists need.
fn valid(shape: &Shape, index: usize) -> String {
    match shape {
        Shape::Any => r#"{"a": [1]}"#.to_owned(),
        Shape::Flag => "true".to_owned(),
        Shape::Integer(range) => range.start().max(&1).to_string(),
        Shape::Number => "1.5".to_owned(),
        Shape::Word(words) => words[0].to_string(),
        Shape::Text { format, .. } => json!(match format.as_str() {
            "uuid" => Uuid::from_u128(0xabcdef << 64 | index as u128).to_string(),
            "digest" => "0".repeat(64),
            "fingerprint" => format!("SHA256:{}", "A".repeat(43)),
            "date-time" => "2030-01-01T00:00:00Z".to_owned(),
            _ => "USD".to_owned(),
        })
        .to_string(),
        Shape::List { item, .. } => list(item, 1),
        Shape::Object { members, .. } => object(members.iter().map(|it| (&*it.name, valid(&it.shape, 0)))),
    }
}

fn list(item: &Shape, count: usize) -> String {
    format!("[{}]", Vec::from_iter((0..count).map(|index| valid(item, index))).join(","))
}

fn object<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    format!(
        "{{{}}}",
        Vec::from_iter(members.map(|(name, value)| format!("{}:{value}", json!(name)))).join(",")
    )
}

/// Values for a place of this shape, valid or not. Each differs from the valid one in one respect.
fn variants(shape: &Shape, depth: usize) -> Vec<String> {
    let of_any_type = [
        "null",
        "true",
        "0",
        "-1",
        "1.0",
        "1e30",
        "9223372036854775808",
        r#""""#,
        r#"" ""#,
        r#""x""#,
        r#""\u0000""#,
        r#""\ud800""#,
        "[]",
        "[null]",
        "{}",
        r#"{"a": 1, "a": 1}"#,
        r#"{"\u0000": 1}"#,
    ];
    let mut all = Vec::from(of_any_type.map(str::to_owned));
    let sound = valid(shape, 0);
    match shape {
        Shape::Flag | Shape::Number => {}
        Shape::Any => {
            let nested = |lists: usize| "[".repeat(lists) + &"]".repeat(lists);
            all.extend([0, 1].map(|more| nested(limits::BODY_DEPTH - depth + more)));
            all.extend([list(&Shape::Flag, 1_001), json!({PRIVATE_MEMBER: "1"}).to_string()]);
        }
        Shape::Integer(range) => {
            all.extend(
                [range.start() - 1, *range.start(), *range.end(), range.end() + 1].map(|it| it.to_string()),
            );
        }
        Shape::Word(words) => {
            all.extend(words.iter().map(ToString::to_string).chain([format!("{{{sound}: null}}")]));
        }
        Shape::Text { max_chars, .. } => {
            let limits = [REASON_MAX_CHARS, 200, 500, 1_000]
                .into_iter()
                .chain(Some(*max_chars).filter(|it| *it < usize::MAX));
            all.extend(
                limits.flat_map(|limit| [limit, limit + 1]).map(|chars| json!("é".repeat(chars)).to_string()),
            );
            all.extend([sound.to_uppercase(), sound.replace('-', ""), sound.replacen('"', "\"urn:uuid:", 1)]);
            all.push(json!(vec![0; 16]).to_string());
        }
        Shape::List { item, max_items, .. } => {
            let first = valid(item, 0);
            all.extend([list(item, *max_items), list(item, max_items + 1), format!("[{first},{first}]")]);
            all.extend(variants(item, depth + 1).iter().map(|variant| format!("[{variant}]")));
        }
        Shape::Object { members, .. } => {
            let except = |name: &str| {
                let others = members.iter().filter(|it| it.name != name);
                Vec::from_iter(others.map(|it| (&*it.name, valid(&it.shape, 0))))
            };
            let with = |others: &[(&str, String)], name, value| {
                object(others.iter().cloned().chain([(name, value)]))
            };
            let every = except("");
            all.extend(
                ["1", r#""\u0000""#, r#"{"a": 1, "a": 1}"#]
                    .map(|value| with(&every, "other", value.to_owned())),
            );
            all.push(format!(
                "[{}]",
                Vec::from_iter(every.iter().map(|(_, value)| value.as_str())).join(",")
            ));
            for member in members {
                let others = except(&member.name);
                all.push(object(others.iter().cloned()));
                all.push(with(&every, &member.name, valid(&member.shape, 0)));
                all.extend(
                    variants(&member.shape, depth + 1).into_iter().map(|it| with(&others, &member.name, it)),
                );
            }
        }
    }
    all.push(sound);
    all
}

fn check<T: Body + DeserializeOwned + ToSchema + PartialEq + Debug>() {
    let shape = Type::of::<T>().shape();
    assert!(body::<T>(valid(&shape, 0).as_bytes(), &shape, REASON_MAX_CHARS).is_ok(), "{}", valid(&shape, 0));
    for text in variants(&shape, 0) {
        let is_flawless = explain(text.as_bytes(), &shape, REASON_MAX_CHARS).is_none();
        let expected = is_flawless.then(|| serde_json::from_str::<T>(&text).ok()).flatten();
        let parsed = body::<T>(text.as_bytes(), &shape, REASON_MAX_CHARS).ok();
        assert!(parsed == expected, "{}, flawless: {is_flawless}: {text:.2000}", T::name());
    }
}

macro_rules! check_every_body {
    ($($topic:ident {
        reads: $(
            #[doc = $read_summary:literal]
            $read_kind:ident $read:ident $read_ids:tt $($read_body:ident: $ReadBody:ident)?
                -> $Found:ty $(where $Query:ident $({ $($parameters:tt)+ })?)? = $read_operation:expr;
        )*
        commands: $(
            #[doc = $summary:literal]
            $kind:ident $name:ident $ids:tt $([$version:ident])? $($body:ident: $Body:ident)? -> $Answer:ty
                = $operation:expr
                => $Variant:ident $(($($fields:tt)+))? as $Action:ident $(of $subject:ident)?;
        )*
    })+) => {
        $($($(check::<$ReadBody>();)?)* $($(check::<$Body>();)?)*)+
    };
}

#[test]
fn the_parser_takes_exactly_the_bodies_that_their_schemas_allow() {
    govledger_model::with_operations!(check_every_body);
}
