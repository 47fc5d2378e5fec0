//! Expands words as the shell would, as far as that can be known.

use std::env;

use brush_parser::{
    ParserOptions,
    word::{
        self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, SpecialParameter,
        TildeExpr, WordPiece, WordPieceWithSource,
    },
};

use super::{Reader, output::Output, parsing, search::Search};

/// The most words that one word's braces may give.
const BRACE_WORDS: usize = 256;
/// The most bytes that expansions may add to a line. Each `a=$a$a` doubles a value.
const GROWTH_BYTES: usize = 1 << 20;
/// Variables of the shell's own that hold a number.
const NUMBERS: [&str; 7] = ["RANDOM", "SECONDS", "LINENO", "PIPESTATUS", "UID", "EUID", "PPID"];
/// Variables of the environment that hold no secret, so that they may be printed.
const PUBLIC: [&str; 7] = ["PATH", "USER", "SHELL", "LANG", "TERM", "OSTYPE", "VIRTUAL_ENV"];

/// How much is known of a word, from all to nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    #[default]
    Exact,
    /// A part of it is a number, or the name of a file in a folder that was mentioned already.
    Name,
    Unknown,
}

/// A word without its quotes.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Word {
    /// As it is shown. A part whose value is not known stays as it was written.
    pub(super) text: String,
    /// The same without those parts.
    pub(super) known: String,
    /// `known` as a glob: what was quoted is escaped.
    pub(super) pattern: String,
    pub(super) is_glob: bool,
    pub(super) certainty: Certainty,
    /// The searches whose findings it may name.
    pub(super) searches: Vec<Search>,
}

impl Word {
    pub(super) fn literal(text: &str) -> Self {
        let (text, pattern) = (text.to_owned(), glob::Pattern::escape(text));
        Self { known: text.clone(), text, pattern, ..Self::default() }
    }

    fn unquoted(text: &str) -> Self {
        let is_glob = text.contains(['*', '?']) || (text.contains('[') && text != "[");
        let is_extended_glob = text.contains('(');
        if is_extended_glob {
            Self::unknown(text)
        } else {
            Self { pattern: text.to_owned(), is_glob, ..Self::literal(text) }
        }
    }

    pub(super) fn unknown(written: &str) -> Self {
        Self { text: written.to_owned(), certainty: Certainty::Unknown, ..Self::default() }
    }

    pub(super) fn name(written: &str) -> Self {
        Self { certainty: Certainty::Name, ..Self::unknown(written) }
    }

    /// Whether the program gets just `text`.
    pub(super) fn is_literal(&self) -> bool {
        self.certainty == Certainty::Exact && !self.is_glob
    }

    fn size(&self) -> usize {
        self.text.len().max(self.known.len()) + size_of_val(self.searches.as_slice())
    }

    pub(super) fn push(&mut self, part: &Self) {
        self.text += &part.text;
        self.known += &part.known;
        self.pattern += &part.pattern;
        self.is_glob |= part.is_glob;
        self.certainty = self.certainty.max(part.certainty);
        self.searches.extend_from_slice(&part.searches);
    }

    /// What follows its first `bytes`, such as the value of an option.
    pub(super) fn after(&self, bytes: usize) -> Self {
        let (start, text) = self.text.split_at(bytes);
        let pattern = self.pattern.strip_prefix(start).unwrap_or(&self.pattern).to_owned();
        match self.known.strip_prefix(start) {
            Some(known) => Self { text: text.to_owned(), known: known.to_owned(), pattern, ..self.clone() },
            None => Self::unknown(text),
        }
    }

    pub(super) fn into_output(self) -> Output {
        if self.certainty == Certainty::Exact { Output::Text(self.text) } else { Output::Unknown }
    }
}

/// The words as one command. Quotes stand only where they keep a word whole, so `git 'push'` is `git push`.
pub(super) fn spelled(words: &[Word]) -> String {
    let spell = |word: &Word| {
        let is_special = |letter: char| letter.is_whitespace() || "'\"\\;&|<>()$`".contains(letter);
        match word.text.is_empty() || word.known.contains(is_special) {
            true => format!("'{}'", word.text.replace('\'', r"'\''")),
            false => word.text.clone(),
        }
    };
    Vec::from_iter(words.iter().map(spell)).join(" ")
}

impl Reader {
    /// The words that one word of a command becomes.
    pub(super) fn words(&mut self, raw: &str) -> Vec<Word> {
        let braces = match raw.contains('{') && (raw.contains(',') || raw.contains("..")) {
            true => word::parse_brace_expansions(raw, &ParserOptions::default()).ok(),
            false => Some(None),
        };
        let mut words = match braces.map(|parts| parts.map(|parts| alternatives(&parts))) {
            Some(None) => vec![(self.word(raw), raw.to_owned())],
            Some(Some(Some(each))) => each.into_iter().map(|raw| (self.word(&raw), raw)).collect(),
            None | Some(Some(None)) => {
                vec![(Word { certainty: Certainty::Unknown, ..self.word(raw) }, raw.to_owned())]
            }
        };
        // An empty word that has no quotes is no word.
        words.retain(|(word, raw)| !word.text.is_empty() || raw.contains(['\'', '"']));
        words.into_iter().map(|(word, _)| word).collect()
    }

    /// One word, in a place where braces mean nothing.
    pub(super) fn word(&mut self, raw: &str) -> Word {
        if let Some((start, code)) = parsing::quoted_here_document(raw) {
            let mut word = Word::literal(start);
            word.push(&self.substitution(code, &raw[start.len()..]));
            return word;
        }
        let pieces = word::parse(raw, &ParserOptions::default());
        self.joined(raw, pieces.ok().as_deref(), false)
    }

    /// A text in which only `$` and backquotes mean something, such as a here-document.
    pub(super) fn expanded_text(&mut self, raw: &str) -> Word {
        let pieces = word::parse_heredoc(raw, &ParserOptions::default());
        self.joined(raw, pieces.ok().as_deref(), true)
    }

    /// Arithmetic evaluates what its variables hold, and an index in that can run a command.
    pub(super) fn arithmetic(&mut self, expression: &str) {
        self.expanded_text(expression);
        let is_number = |name: &str| {
            let value = self.scope.variables.get(name).filter(|value| value.is_literal());
            name.starts_with(|letter: char| letter.is_ascii_digit())
                || value.map_or(NUMBERS.contains(&name), |value| value.text.parse::<i64>().is_ok())
        };
        let mut names = expression.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let is_plain = !expression.contains(['`', '[']) && !expression.contains("$(");
        if !is_plain || !names.all(|name| name.is_empty() || is_number(name)) {
            self.reading.add_unreadable(&format!("(({expression}))"));
        }
    }

    fn joined(&mut self, raw: &str, pieces: Option<&[WordPieceWithSource]>, is_quoted: bool) -> Word {
        let Some(pieces) = pieces else {
            self.reading.add_unreadable(raw);
            return Word::unknown(raw);
        };
        let mut word = Word::default();
        for piece in pieces {
            let part = self.piece(raw, piece, is_quoted);
            self.growth += part.size().saturating_sub(piece.end_index.saturating_sub(piece.start_index));
            if self.growth > GROWTH_BYTES {
                self.reading.add_unreadable("longer values than can be judged");
                return Word::unknown(raw);
            }
            word.push(&part);
        }
        word
    }

    fn piece(&mut self, raw: &str, piece: &WordPieceWithSource, is_quoted: bool) -> Word {
        let written = raw.get(piece.start_index..piece.end_index).unwrap_or(raw);
        let value = match &piece.piece {
            // The parser leaves an expansion that it cannot read as text, such as `${ cmd; }`. And it keeps all of an
            // extended glob as text, substitutions too.
            WordPiece::Text(text) if has_expansion(text, raw.get(piece.end_index..).unwrap_or_default()) => {
                self.reading.add_unreadable(raw);
                return Word::unknown(text);
            }
            WordPiece::Text(text) if is_quoted => return Word::literal(text),
            WordPiece::Text(text) => return Word::unquoted(text),
            WordPiece::SingleQuotedText(text) => return Word::literal(text),
            WordPiece::AnsiCQuotedText(text) => {
                let text = text.replace("\\n", "\n").replace("\\t", "\t");
                return if text.contains('\\') { Word::unknown(written) } else { Word::literal(&text) };
            }
            WordPiece::EscapeSequence(text) => {
                return Word::literal(text.get(1..).filter(|rest| *rest != "\n").unwrap_or_default());
            }
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                return self.joined(raw, Some(inner), true);
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => return self.variable("HOME", written),
            WordPiece::TildeExpansion(_) => Word::unknown(written),
            WordPiece::ArithmeticExpression(expression) => {
                self.arithmetic(&expression.value);
                Word::name(written)
            }
            WordPiece::CommandSubstitution(code) => self.substitution(code, written),
            WordPiece::BackquotedCommandSubstitution(code) => {
                // The shell takes out one level of backslashes first, and the parser leaves some in.
                if written.contains('\\') {
                    self.reading.add_unreadable(written);
                }
                self.apart(|reader| reader.script(code)).into_word(written)
            }
            WordPiece::ParameterExpansion(expression) => self.parameter(expression, written),
        };
        // Without quotes bash splits and globs the value, and zsh does not.
        let is_split = value.is_literal() && value.text.contains([' ', '\t', '\n', '*', '?', '[']);
        if is_split && !is_quoted { Word { certainty: Certainty::Unknown, ..value } } else { value }
    }

    fn substitution(&mut self, code: &str, written: &str) -> Word {
        if !parsing::ends_at_parenthesis(code) {
            self.reading.add_unreadable(written);
        }
        self.apart(|reader| reader.script(code)).into_word(written)
    }

    fn parameter(&mut self, expression: &ParameterExpr, written: &str) -> Word {
        use SpecialParameter::{
            LastBackgroundProcessId, LastExitStatus, PositionalParameterCount, ProcessId,
        };
        if let ParameterExpr::Parameter { parameter, indirect: false } = expression {
            match parameter {
                Parameter::Named(name) => return self.variable(name, written),
                Parameter::Special(
                    LastExitStatus | ProcessId | LastBackgroundProcessId | PositionalParameterCount,
                ) => {
                    return Word::name(written);
                }
                Parameter::NamedWithIndex { name, index }
                    if name == "PIPESTATUS" && index.parse::<u8>().is_ok() =>
                {
                    return Word::name(written);
                }
                _ => {}
            }
        }
        self.reading.opaque = true;
        // An index, an offset, an indirection and `@P` evaluate what a variable holds.
        if written.starts_with("${")
            && (written.contains(['[', '!', '@']) || matches!(expression, ParameterExpr::Substring { .. }))
        {
            self.reading.add_unreadable(written);
        }
        // A default or a pattern may hold substitutions.
        self.expanded_text(written.strip_prefix("${").unwrap_or_default());
        Word::unknown(written)
    }

    pub(super) fn variable(&mut self, name: &str, written: &str) -> Word {
        let folder = match (self.scope.variables.get(name), name) {
            (Some(value), _) if value.certainty == Certainty::Exact => return value.clone(),
            (Some(value), _) => return Word { text: written.to_owned(), ..value.clone() },
            (None, "HOME") => env::home_dir(),
            (None, "PWD") => self.scope.folder().map(ToOwned::to_owned),
            (None, _) if NUMBERS.contains(&name) => return Word::name(written),
            (None, _) => {
                // Even to print it may give a secret away.
                self.reading.opaque |= !PUBLIC.contains(&name);
                None
            }
        };
        folder.map_or_else(|| Word::unknown(written), |folder| Word::literal(&folder.to_string_lossy()))
    }
}

fn has_expansion(text: &str, following: &str) -> bool {
    ["$(", "${", "$[", "`"].iter().any(|start| text.contains(start))
        || (text.ends_with('$') && following.trim_start_matches("\\\n").starts_with(['(', '{', '[']))
}

/// The raw words that braces give, unless they are too many.
fn alternatives(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    parts.iter().try_fold(vec![String::new()], |starts, part| {
        let mut ends = Vec::new();
        match part {
            BraceExpressionOrText::Text(text) => ends.push(text.clone()),
            BraceExpressionOrText::Expr(members) => {
                for member in members {
                    ends.extend(choices(member)?);
                }
            }
        }
        (starts.len() * ends.len() <= BRACE_WORDS).then(|| {
            starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect()
        })
    })
}

fn choices(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match *member {
        BraceExpressionMember::Child(ref parts) => alternatives(parts),
        BraceExpressionMember::NumberSequence { start, end, increment: 1 } if start <= end => {
            Some((start..=end).take(BRACE_WORDS + 1).map(|number| number.to_string()).collect())
        }
        BraceExpressionMember::NumberSequence { .. } | BraceExpressionMember::CharSequence { .. } => None,
    }
}
