//! Masks, which stand for secrets in stored text: `[masked KIND, N chars, HEX]`.

use serde_json::Value;

const OPENING: &str = "[masked ";

struct Mask<'a> {
    /// How many characters it stands for.
    length: u32,
    /// A keyed digest of them.
    digest: &'a str,
}

/// The mask that `text` begins with, and the text after it.
fn leading_mask(text: &str) -> Option<(Mask<'_>, &str)> {
    fn split_while(text: &str, is_part: impl Fn(char) -> bool) -> (&str, &str) {
        text.split_at(text.find(|it| !is_part(it)).unwrap_or(text.len()))
    }
    let (kind, rest) =
        split_while(text.strip_prefix(OPENING)?, |it| matches!(it, 'a'..='z' | '0'..='9' | '_'));
    let (length, rest) = split_while(rest.strip_prefix(", ")?, |it| it.is_ascii_digit());
    let (digest, rest) =
        split_while(rest.strip_prefix(" chars, ")?, |it| matches!(it, 'a'..='f' | '0'..='9'));
    let found = (Mask { length: length.parse().ok()?, digest }, rest.strip_prefix(']')?);
    ((1..=40).contains(&kind.len()) && digest.len() == 16).then_some(found)
}

pub(crate) fn has_mask(text: &str) -> bool {
    text.match_indices(OPENING).any(|(start, _)| leading_mask(&text[start..]).is_some())
}

/// Whether a string, or the name of a member, has a mask at any depth.
pub(crate) fn has_mask_within(value: &Value) -> bool {
    match value {
        Value::String(text) => has_mask(text),
        Value::Array(items) => items.iter().any(has_mask_within),
        Value::Object(members) => members.iter().any(|(name, it)| has_mask(name) || has_mask_within(it)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// How the text of an approved call is compared with that of a call that is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    AsStored,
    /// Where one string has more masks than the other, a mask stands for any text of its length.
    ThroughMasks,
    /// The same, but the approved call is of version 1, so what looks like a mask in it is plain text.
    AgainstUnmasked,
    /// The master key was replaced in between, so that any two masks of one length may stand for the same text.
    AcrossRotation,
}

impl Comparison {
    pub(crate) fn are_alike(self, approved: &str, made: &str) -> bool {
        if approved == made || self == Self::AsStored {
            return approved == made;
        }
        let (approved, made) = (Layout::of(approved, self != Self::AgainstUnmasked), Layout::of(made, true));
        let masks_fit = self == Self::AcrossRotation
            || (approved.masks.len() != made.masks.len() && agree(&approved.masks, &made.masks));
        masks_fit && approved.length == made.length && agree(&approved.characters, &made.characters)
    }
}

/// What is known of the real text behind a stored one. Places count the real text's characters.
#[derive(Default)]
struct Layout<'a> {
    characters: Vec<(u64, char)>,
    /// The digest of each mask, by its place and length.
    masks: Vec<((u64, u32), &'a str)>,
    length: u64,
}

impl<'a> Layout<'a> {
    fn of(mut rest: &'a str, may_have_masks: bool) -> Self {
        let mut layout = Self::default();
        while let Some(next) = rest.chars().next() {
            if let Some((Mask { length, digest }, after)) = leading_mask(rest).filter(|_| may_have_masks) {
                layout.masks.push(((layout.length, length), digest));
                (layout.length, rest) = (layout.length + u64::from(length), after);
            } else {
                layout.characters.push((layout.length, next));
                (layout.length, rest) = (layout.length + 1, &rest[next.len_utf8()..]);
            }
        }
        layout
    }
}

/// Whether two lists, sorted by place, say the same of each place that both have.
fn agree<Place: Ord + Copy, T: PartialEq>(left: &[(Place, T)], right: &[(Place, T)]) -> bool {
    left.iter().all(|(place, known)| {
        let found = right.binary_search_by_key(place, |(place, _)| *place).ok();
        found.is_none_or(|index| right[index].1 == *known)
    })
}
