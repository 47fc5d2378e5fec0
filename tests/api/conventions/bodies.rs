//! Bodies are closed, and no bad one harms its neighbours.

use serde_json::{Value, json};

use super::catalogue::{commands, furnished};
use crate::harness::{World, race};

#[test]
fn all_flaws_of_a_body_are_listed_at_once() {
    let world = World::new();
    let body = json!({"colour": "red", "kind": "robot", "owner_id": 7, "skills": ["sql", " "]});
    let refused = world.by_owner().post("/agents", body).fails(400, "validation_failed").records(&[]);
    let errors = refused["errors"].as_array().unwrap().iter();
    let mut flaws: Vec<_> =
        errors.map(|it| (it["pointer"].as_str().unwrap(), it["code"].as_str().unwrap())).collect();
    flaws.sort();
    let expected = [
        ("/colour", "unknown"),
        ("/kind", "invalid"),
        ("/name", "required"),
        ("/owner_id", "invalid"),
        ("/skills/1", "required"),
    ];
    assert_eq!(flaws, expected);
}

#[test]
fn a_reason_is_one_trimmed_line_within_the_limit() {
    let world = World::new();
    let flag = |reason: &str| world.by_owner().post("/agents/$scout/suspension", json!({"reason": reason}));
    world.model("scout");
    flag(" \t ").is_invalid("/reason", "required");
    flag("two\nlines").is_invalid("/reason", "invalid");
    flag("clear \u{1b}[2J").is_invalid("/reason", "invalid");
    flag("right \u{202e}to left").is_invalid("/reason", "invalid");
    flag(&"é".repeat(501)).is_invalid("/reason", "too_long");
    flag(&format!("  {}\n", "é".repeat(500))).is(201).has(json!({"flag": {"reason": "é".repeat(500)}}));
}

#[test]
fn a_body_must_be_one_json_object_but_may_come_from_a_windows_editor() {
    let world = World::new();
    let send = |bytes: &[u8]| world.by_owner().send_bytes("POST", "/spaces", bytes.to_vec());
    for bytes in [&b"{"[..], b"[]", b"null", b"{\"name\": \"A\"} {}", b"{\"name\": \"\xff\"}", b""] {
        send(bytes).fails(400, "validation_failed").records(&[]);
    }
    send(b"\xef\xbb\xbf{\r\n\"name\": \"Support\"\r\n}\r\n").is(201).has(json!({"name": "Support"}));
}

#[test]
fn amounts_are_whole_and_never_negative() {
    let world = World::new();
    for amount in [json!(-1), json!(1.5), json!("1"), json!(1_u64 << 53), json!(u64::MAX)] {
        let refused = world.by_owner().post("/spend", json!({"amount": amount}));
        refused.fails(400, "validation_failed").has(json!({"errors": [{"pointer": "/amount"}]}));
    }
}

#[test]
fn nul_a_lone_surrogate_or_a_repeated_key_in_any_field_spares_good_commands() {
    let world = furnished();
    let (commands, size) = (commands(&world), world.log_size());
    race(4, |runner| {
        for command in commands.iter().skip(runner).step_by(4) {
            for (body, pointer, code) in spoiled(&command.body) {
                let refused = command.by.send_bytes(command.method, command.path, world.expand(&body).into());
                refused
                    .fails(400, "validation_failed")
                    .has(json!({"errors": [{"pointer": pointer, "code": code}]}));
            }
            world.by_owner().post("/spend", json!({"amount": 1})).is(201);
        }
    });
    assert_eq!(world.log_size(), size + commands.len() as u64);
}

/// The body with each string spoiled and each member repeated in turn, and the error that this must give.
fn spoiled(body: &Value) -> Vec<(String, String, &'static str)> {
    const MARK: &str = "\"<mark>\"";
    let mut variants = Vec::new();
    for pointer in pointers(body, "") {
        let mut marked = body.clone();
        let value = std::mem::replace(marked.pointer_mut(&pointer).unwrap(), "<mark>".into());
        let mut add =
            |text: &str, code| variants.push((marked.to_string().replace(MARK, text), pointer.clone(), code));
        if value.is_string() {
            add(r#""a\u0000b""#, "invalid");
            add(r#""a\ud800b""#, "invalid");
        }
        let (parent, member) = pointer.rsplit_once('/').unwrap();
        if body.pointer(parent).unwrap().is_object() {
            add(&format!("{value},\"{member}\":{value}"), "duplicate");
        }
    }
    variants
}

fn pointers(value: &Value, parent: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(name, it)| (format!("{parent}/{name}"), it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (format!("{parent}/{at}"), it)).collect()
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(pointer, child)| [pointers(child, &pointer), vec![pointer]].concat())
        .collect()
}
