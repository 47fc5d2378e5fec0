//! Secrets are put together while the tests run, so that no scanner takes this repository for a leak.

#![cfg(test)]

mod examples;
mod properties;

use govledger_secrets::Masker;

const MASKER: fn() -> Masker = || Masker::new([7; 32]);

/// So many characters that look generated, from this alphabet.
fn drawn(alphabet: &str, length: usize) -> String {
    alphabet.chars().cycle().step_by(7).take(length).collect()
}

fn random(length: usize) -> String {
    drawn("aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cFx", length)
}

/// A part of masked text: what was left visible, or a mask.
#[derive(Debug)]
enum Part<'a> {
    Visible(&'a str),
    Mask { kind: &'a str, length: usize, digest: &'a str },
}

/// Reads masks as the manual describes them.
fn parts(masked: &str) -> Vec<Part<'_>> {
    fn mask(piece: &str) -> Option<Part<'_>> {
        let (kind, rest) = piece.strip_prefix("[masked ")?.strip_suffix(']')?.split_once(", ")?;
        let (length, digest) = rest.split_once(" chars, ")?;
        let is_of = |text: &str, alphabet: &str| text.chars().all(|letter| alphabet.contains(letter));
        let is_kind = (1..=40).contains(&kind.len()) && is_of(kind, "abcdefghijklmnopqrstuvwxyz0123456789_");
        let is_mask =
            is_kind && is_of(length, "0123456789") && digest.len() == 16 && is_of(digest, "0123456789abcdef");
        is_mask.then_some(Part::Mask { kind, length: length.parse().ok()?, digest })
    }
    let pieces = masked.split_inclusive(']').map(|piece| piece.split_at(piece.rfind('[').unwrap_or(0)));
    pieces.flat_map(|(text, last)| [Part::Visible(text), mask(last).unwrap_or(Part::Visible(last))]).collect()
}
