//! What the stars of a pattern match.
//!
//! Matching keeps every place in the name that the pattern so far can reach, and so never backtracks.

/// What a single `*` that is not the last cannot cross.
type Barrier = fn(char) -> bool;

const NARROW: Barrier = |it| it.is_whitespace() || "/\\@:?#,;".contains(it);
const WIDE: Barrier = |_| false;
const SEGMENT: Barrier = |it| it == '/';

#[derive(Clone, Copy)]
enum Piece<'a> {
    Text(&'a str),
    /// A last `*`, or `**`.
    Anything,
    Star,
    /// `**/`, first or after a `/`.
    Folders,
    /// A space and a last `*`.
    Arguments,
}

pub(crate) fn matches_narrowly(pattern: &str, name: &str) -> bool {
    matches_whole(pattern, name, NARROW)
}

/// Both sides must have been folded, here and below.
pub(super) fn matches_widely(pattern: &str, name: &str) -> bool {
    matches_whole(pattern, name, WIDE)
}

/// Whether the pattern matches all that follows some `/` of the name.
pub(super) fn matches_an_end(pattern: &str, name: &str) -> bool {
    matches(pattern, name, WIDE, || after_slashes(name, 0).collect())
}

/// Whether the pattern's beginning, up to one of its `/`, matches `folder`, which ends in one.
pub(super) fn lies_below(pattern: &str, folder: &str) -> bool {
    let mut places = vec![0];
    for piece in pieces(pattern) {
        let ends_here = |place: &usize| match piece {
            Piece::Text(text) => *place < folder.len() && text.starts_with(&folder[*place..]),
            Piece::Folders => true,
            Piece::Anything | Piece::Star | Piece::Arguments => false,
        };
        if places.iter().any(ends_here) {
            return true;
        }
        places = advance(places, piece, folder, SEGMENT);
    }
    false
}

/// Lower case, `\` as `/`, each run of white space as one space, and none at the ends.
pub(super) fn fold(text: &str) -> String {
    if text.bytes().all(|it| it.is_ascii_graphic() && it != b'\\') {
        return text.to_ascii_lowercase();
    }
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.chars().flat_map(char::to_lowercase).map(|it| if it == '\\' { '/' } else { it }).collect()
}

/// The beginning alone settles it for most rules of a large policy.
fn matches_whole(pattern: &str, name: &str, barrier: Barrier) -> bool {
    match pattern.split_once('*') {
        Some((start, "")) if !start.ends_with(' ') => name.starts_with(start),
        Some((start, _)) => {
            name.starts_with(start.trim_end_matches(' ')) && matches(pattern, name, barrier, || vec![0])
        }
        None => pattern == name,
    }
}

fn matches(pattern: &str, name: &str, barrier: Barrier, starts: impl FnOnce() -> Vec<usize>) -> bool {
    // This is much cheaper than keeping the places.
    let has_every_text = pieces(pattern).all(|it| !matches!(it, Piece::Text(text) if !name.contains(text)));
    has_every_text
        && pieces(pattern).fold(starts(), |places, piece| advance(places, piece, name, barrier)).last()
            == Some(&name.len())
}

fn pieces(pattern: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (before, rest) = pattern.split_at(at);
        let after_stars = rest.trim_start_matches('*');
        let begins_a_segment = before.is_empty() || before.ends_with('/');
        let (piece, length) = match rest.len() - after_stars.len() {
            0 if rest.is_empty() => return None,
            0 if rest == " *" => (Piece::Arguments, 2),
            0 => {
                let fixed = rest.strip_suffix(" *").unwrap_or(rest);
                let text = &fixed[..fixed.find('*').unwrap_or(fixed.len())];
                (Piece::Text(text), text.len())
            }
            1 if !after_stars.is_empty() => (Piece::Star, 1),
            stars @ 2.. if begins_a_segment && after_stars.starts_with('/') => (Piece::Folders, stars + 1),
            stars => (Piece::Anything, stars),
        };
        at += length;
        Some(piece)
    })
}

/// The places, ascending, at which `piece` can end if it begins at one of `places`.
fn advance(mut places: Vec<usize>, piece: Piece<'_>, name: &str, barrier: Barrier) -> Vec<usize> {
    let Some(&first) = places.first() else { return places };
    match piece {
        Piece::Text(text) => {
            places.into_iter().filter(|at| name[*at..].starts_with(text)).map(|at| at + text.len()).collect()
        }
        Piece::Anything => stretch(&places, name, WIDE),
        Piece::Star => stretch(&places, name, barrier),
        Piece::Folders => {
            places.extend(after_slashes(name, first));
            places.sort_unstable();
            places.dedup();
            places
        }
        Piece::Arguments => {
            let fits = places.iter().any(|at| *at == name.len() || name[*at..].starts_with(' '));
            Vec::from_iter(fits.then_some(name.len()))
        }
    }
}

/// Every place that can be reached from one of `places` without crossing a barrier.
fn stretch(places: &[usize], name: &str, barrier: Barrier) -> Vec<usize> {
    let (mut starts, mut reached, mut is_open) = (places.iter().peekable(), Vec::new(), false);
    for (at, character) in name.char_indices().chain([(name.len(), ' ')]) {
        is_open |= starts.next_if_eq(&&at).is_some();
        reached.extend(is_open.then_some(at));
        is_open &= !barrier(character);
    }
    reached
}

fn after_slashes(name: &str, from: usize) -> impl Iterator<Item = usize> {
    name[from..].match_indices('/').map(move |(at, _)| from + at + 1)
}
