//! Text with stars.
//!
//! Matching keeps the set of places in the text that the pattern so far can reach. It never backtracks, so each of
//! a pattern's few tokens costs one pass over the text.

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Text(Box<str>),
    /// A `*` that is not last.
    Star,
    /// `**`, or a last `*`.
    Any,
    /// `**/`: nothing, or any text that ends in `/`.
    Folders,
    /// A space and a last `*`: nothing, or a space and any text.
    Arguments,
}

/// What a `*` that is not last can cross.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Crossing {
    /// Nothing that separates the parts of a path, URL, address or command.
    Word,
    /// The same in the text of another pattern, where a NUL stands for text that may hold a separator.
    WordOfPattern,
    /// Anything but `/`.
    Segment,
    Anything,
}

impl Crossing {
    fn stops_at(self, character: char) -> bool {
        match self {
            Self::Word => character.is_whitespace() || "/\\@:?#,;".contains(character),
            Self::WordOfPattern => character == '\0' || Self::Word.stops_at(character),
            Self::Segment => character == '/',
            Self::Anything => false,
        }
    }
}

/// The places in the text where the rest of the pattern can begin.
enum Reach {
    Only(usize),
    From(usize),
    /// In ascending order, and at least one.
    At(Vec<usize>),
}

impl Reach {
    fn of(places: impl Iterator<Item = usize>) -> Option<Self> {
        Some(Vec::from_iter(places)).filter(|places| !places.is_empty()).map(Self::At)
    }

    fn first(&self) -> usize {
        match self {
            Self::Only(place) | Self::From(place) => *place,
            Self::At(places) => places[0],
        }
    }

    fn has(&self, place: usize) -> bool {
        match self {
            Self::Only(only) => place == *only,
            Self::From(first) => place >= *first,
            Self::At(places) => places.binary_search(&place).is_ok(),
        }
    }

    /// Every place, in a text of which they are character boundaries.
    fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> + 'a {
        let (range, listed) = match self {
            Self::Only(place) => (*place..place + 1, &[][..]),
            Self::From(first) => (*first..text.len() + 1, &[][..]),
            Self::At(places) => (0..0, places.as_slice()),
        };
        range.filter(|place| text.is_char_boundary(*place)).chain(listed.iter().copied())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Glob(Vec<Token>);

impl Glob {
    pub(super) fn new(pattern: &str) -> Self {
        let (mut rest, last) = match pattern.strip_suffix(" *") {
            Some(command) => (command, Some(Token::Arguments)),
            None => (pattern, None),
        };
        let (mut tokens, mut starts_segment) = (Vec::new(), true);
        while !rest.is_empty() {
            let stars = rest.len() - rest.trim_start_matches('*').len();
            let (token, length) = match stars {
                0 => {
                    let length = rest.find('*').unwrap_or(rest.len());
                    (Token::Text(rest[..length].into()), length)
                }
                1 if rest.len() > 1 || last.is_some() => (Token::Star, 1),
                2.. if starts_segment && rest[stars..].starts_with('/') => (Token::Folders, stars + 1),
                _ => (Token::Any, stars),
            };
            tokens.push(token);
            starts_segment = rest[..length].ends_with('/');
            rest = &rest[length..];
        }
        tokens.extend(last);
        Self(tokens)
    }

    pub(super) fn matches(&self, text: &str, crossing: Crossing) -> bool {
        let reach = (0..self.0.len())
            .try_fold(Reach::Only(0), |reach, index| self.step(index, &reach, text, crossing));
        reach.is_some_and(|reach| reach.has(text.len()))
    }

    /// Whether the pattern's beginning, up to any `/`, matches `folder`, which ends in `/`.
    pub(super) fn lies_below(&self, folder: &str) -> bool {
        let mut reach = Reach::Only(0);
        for (index, token) in self.0.iter().enumerate() {
            let ends_here = |literal: &str| {
                reach
                    .places(folder)
                    .any(|place| place < folder.len() && literal.starts_with(&folder[place..]))
            };
            if *token == Token::Folders || matches!(token, Token::Text(literal) if ends_here(literal)) {
                return true;
            }
            match self.step(index, &reach, folder, Crossing::Segment) {
                Some(next) => reach = next,
                None => return false,
            }
        }
        false
    }

    /// Where the token at `index` can end, if it can begin at `reach`.
    fn step(&self, index: usize, reach: &Reach, text: &str, crossing: Crossing) -> Option<Reach> {
        let crosses_anything =
            |token: &Token| *token == Token::Any || (*token == Token::Star && crossing == Crossing::Anything);
        let (first, next) = (reach.first(), self.0.get(index + 1));
        match (&self.0[index], reach) {
            (Token::Text(literal), Reach::Only(_)) => {
                text[first..].starts_with(&**literal).then_some(Reach::Only(first + literal.len()))
            }
            (Token::Text(literal), Reach::From(_)) if next.is_none() => {
                text[first..].ends_with(&**literal).then_some(Reach::Only(text.len()))
            }
            // What can follow a later occurrence can then follow the first too.
            (Token::Text(literal), Reach::From(_)) if next.is_some_and(crosses_anything) => {
                text[first..].find(&**literal).map(|at| Reach::Only(first + at + literal.len()))
            }
            (Token::Text(literal), _) => Reach::of(
                reach
                    .places(text)
                    .filter(|at| text[*at..].starts_with(&**literal))
                    .map(|at| at + literal.len()),
            ),
            (Token::Star, _) if crossing != Crossing::Anything => Some(within_word(reach, text, crossing)),
            (Token::Star | Token::Any, _) | (Token::Folders, Reach::From(_)) => Some(Reach::From(first)),
            (Token::Folders, _) => {
                let after_slashes = text[first..].match_indices('/').map(|(at, _)| first + at + 1);
                let mut places: Vec<_> = reach.places(text).chain(after_slashes).collect();
                places.sort();
                places.dedup();
                Some(Reach::At(places))
            }
            (Token::Arguments, _) => (reach.places(text))
                .any(|at| at == text.len() || text[at..].starts_with(' '))
                .then_some(Reach::Only(text.len())),
        }
    }
}

/// The places that a star reaches before it is stopped.
fn within_word(reach: &Reach, text: &str, crossing: Crossing) -> Reach {
    let mut places = Vec::new();
    for start in reach.places(text) {
        if places.last().is_none_or(|last| *last < start) {
            let crossed =
                text[start..].char_indices().take_while(|(_, character)| !crossing.stops_at(*character));
            places.push(start);
            places.extend(crossed.map(|(at, character)| start + at + character.len_utf8()));
        }
    }
    Reach::At(places)
}
