//! What holds for every input.

use std::collections::HashMap;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::{MASKER, Part, parts, random};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "TOKEN", "api_key", "--password ", "password=", "password: ", "\"secret\":", "Authorization: ",
    "Bearer ", "curl -u ", "https://", "u:p@", "=", ":", " ", " ", "\n", "\r\n", "\\n", "\\", "\"", "\"", "'", "`", "$",
    "$(", ";", "&", "|", "?", "#", "%3", "@", "/", ".", "{", "}", "[", "]", "-", "a", "hunter2", "é", "\u{2028}", "🔑",
    "[masked ", "key, 3 chars, ", "0123456789abcdef]", "[masked a, 1 chars, 0123456789abcdef]", "ghp_", "eyJ", "gl_",
    concat!("-----BEGIN ", "PRIVATE KEY-----"), "-----END",
];

fn texts(count: usize) -> impl Iterator<Item = String> {
    let mut dice = StdRng::seed_from_u64(1);
    (0..count).map(move |_| {
        let piece = |_| match dice.random_range(0..20) {
            0 => dice.random::<char>().to_string(),
            1 => random([36, 64][dice.random_range(0..2)]),
            _ => PIECES[dice.random_range(0..PIECES.len())].to_owned(),
        };
        let pieces: Vec<_> = (0..14).map(piece).collect();
        pieces[..dice.random_range(1..=14)].concat()
    })
}

/// Checks that `masked` is `text` with some parts replaced by their masks, and returns those parts.
fn hidden<'a>(text: &'a str, masked: &str) -> Vec<&'a str> {
    let (mut rest, mut secrets) = (text, Vec::new());
    for part in parts(masked) {
        match part {
            Part::Visible(visible) => {
                rest = rest.strip_prefix(visible).unwrap_or_else(|| panic!("{text:?} {masked:?}"))
            }
            Part::Mask { length, digest, .. } => {
                let (secret, after) = rest.split_at(rest.chars().take(length).map(char::len_utf8).sum());
                assert_eq!(
                    &blake3::keyed_hash(&[7; 32], secret.as_bytes()).to_hex()[..16],
                    digest,
                    "{text:?}"
                );
                secrets.push(secret);
                rest = after;
            }
        }
    }
    assert_eq!(rest, "", "{text:?}");
    secrets
}

#[test]
fn text_outside_masks_is_unchanged_and_every_mask_is_real() {
    let mut masks = 0;
    for text in texts(30_000) {
        let member = MASKER()
            .json(&json!({"password": text}))
            .map(|masked| masked["password"].as_str().unwrap().to_owned());
        for masked in [MASKER().text(&text), member] {
            for secret in hidden(&text, masked.as_ref().unwrap_or(&text)) {
                masks += 1;
                let is_command = secret.contains(char::is_whitespace) && secret.contains([';', '&', '|']);
                assert!(
                    !is_command && !secret.contains('`') && !secret.contains("$("),
                    "{text:?} hides {secret:?}"
                );
            }
        }
    }
    assert!(masks > 20_000, "{masks}");
}

#[test]
fn different_inputs_give_different_outputs() {
    let mut inputs = HashMap::new();
    for mut text in texts(10_000) {
        // The input most likely to be confused with a text is its own masked form.
        for _ in 0..3 {
            let masked = MASKER().text(&text).unwrap_or_else(|| text.clone());
            assert_eq!(*inputs.entry(masked.clone()).or_insert_with(|| text.clone()), text);
            text = masked;
        }
    }
}

/// Work that grew with the square of these texts would take hours.
#[test]
fn hostile_megabytes_are_read_to_their_end() {
    let begin = concat!("-----BEGIN ", "PRIVATE KEY-----");
    let (slashes, token) = (format!("{begin}{}", "a/".repeat(60)), format!("ghp_{}", random(36)));
    let units = [
        "token=",
        "token=/",
        "token: ",
        "password=\"",
        "password=\"a b\" ",
        "eyJ.",
        "ya29.",
        "a://",
        "a://b:",
        "[masked ",
        "curl -u=",
        "token=./",
        "#token=x",
        "Bearer ",
        " ",
        "\"",
        "\\",
        "é",
        begin,
        &slashes,
    ];
    for unit in units {
        let text = format!("{}\n {token}", unit.repeat((1 << 20) / unit.len()));
        assert!(!MASKER().text(&text).unwrap().contains(&token), "{unit}");
    }
}
