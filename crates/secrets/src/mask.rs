//! The form of a mask: `[masked KIND, N chars, HEX]`.

use std::ops::Range;

/// A part of a text that is to be masked.
pub(crate) struct Secret {
    pub(crate) kind: &'static str,
    pub(crate) range: Range<usize>,
}

pub(crate) fn mask(key: &[u8; 32], kind: &str, secret: &str) -> String {
    let digest = blake3::keyed_hash(key, secret.as_bytes()).to_hex();
    format!("[masked {kind}, {} chars, {}]", secret.chars().count(), &digest[..16])
}

/// `secrets` are in order and do not overlap.
pub(crate) fn replace(key: &[u8; 32], text: &str, secrets: impl Iterator<Item = Secret>) -> Option<String> {
    let (mut masked, mut copied) = (String::new(), 0);
    for Secret { kind, range } in secrets {
        masked.push_str(&text[copied..range.start]);
        copied = range.end;
        masked.push_str(&mask(key, kind, &text[range]));
    }
    (copied > 0).then(|| masked + &text[copied..])
}

/// The length of the text in the form of a mask that `text` starts with. A mask has no bracket inside, so visible
/// text and a real mask cannot join to form another.
pub(crate) fn lookalike(text: &str) -> Option<usize> {
    fn skip(text: &str, lengths: Range<usize>, allowed: fn(&u8) -> bool) -> Option<&str> {
        let length = text.bytes().take_while(allowed).count();
        lengths.contains(&length).then(|| &text[length..])
    }
    let rest = text.strip_prefix("[masked ")?;
    let rest = skip(rest, 1..41, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))?;
    let rest = skip(rest.strip_prefix(", ")?, 1..usize::MAX, u8::is_ascii_digit)?;
    let rest =
        skip(rest.strip_prefix(" chars, ")?, 16..17, |byte| matches!(byte, b'a'..=b'f' | b'0'..=b'9'))?;
    Some(text.len() - rest.strip_prefix(']')?.len())
}
