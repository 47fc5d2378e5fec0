//! Parses a script with `brush-parser`, and checks that the parser has kept its words as they were written.

use brush_parser::{ParserOptions, Token, ast::Program, parse_tokens, uncached_tokenize_str};

/// The most opening brackets in a script, and the most tokens. The parser may recurse at each, and a stack that
/// overflows ends the hook with a status that blocks nothing.
const LEVELS: usize = 10_000;

/// `None` for a script with an error, for one that is too large, and for one that the parser garbles.
pub(super) fn parse(code: &str) -> Option<Program> {
    let ends_in_escape = (code.len() - code.trim_end_matches('\\').len()) % 2 == 1;
    if ends_in_escape || code.matches(['(', '{', '[']).count() > LEVELS {
        return None;
    }
    // If the text ends on the line of a here-document with an empty delimiter, the tokenizer fills all memory.
    let (code, options) = (format!("{code}\n\n"), ParserOptions::default());
    let tokens = uncached_tokenize_str(&code, &options.tokenizer_options()).ok()?;
    (tokens.len() <= LEVELS && is_faithful(&code, &tokens)).then(|| parse_tokens(&tokens, &options).ok())?
}

/// Whether a `)` after this code would end its substitution, and not stand in a comment.
pub(super) fn ends_at_parenthesis(code: &str) -> bool {
    parse(&format!("(:\n{code})")).is_some()
}

/// For a word such as `--message="$(cat <<'END' … )"`: its plain beginning, and the code. The parser of words knows
/// no here-documents, and trips over a quote or a parenthesis in one.
pub(super) fn quoted_here_document(word: &str) -> Option<(&str, &str)> {
    let (start, code) = word.strip_suffix(")\"")?.split_once("\"$(")?;
    let is_plain = start.chars().all(|letter| letter.is_ascii_alphanumeric() || "-=".contains(letter));
    (is_plain && code.contains("<<") && ends_at_parenthesis(code)).then_some((start, code))
}

/// While a here-document waits for its body, the tokenizer moves what stands in `$(…)` and `${…}` out of its word.
fn is_faithful(code: &str, tokens: &[Token]) -> bool {
    let letters = Vec::from_iter(code.chars());
    // It takes out line continuations, and may add blanks inside a substitution.
    let counts = |letter: &char| !letter.is_whitespace() && *letter != '\\';
    // It takes two subshells that open with a blank between for arithmetic.
    let is_apart = |pair: &[Token]| pair[0].location().end.index != pair[1].location().start.index;
    if tokens.windows(2).any(|pair| pair.iter().all(|token| token.to_str() == "(") && is_apart(pair)) {
        return false;
    }
    let has_parenthesis = tokens.iter().any(|token| token.to_str() == "(");
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match token {
            // The delimiter, the body and the delimiter again follow.
            Token::Operator(operator, _) if operator == "<<" || operator == "<<-" => {
                let [_, body, delimiter] = [(); 3].map(|()| tokens.next().map_or("", Token::to_str));
                // Inside a substitution, bash also ends the body at a line such as `END)`.
                let may_end =
                    |line: &str| line.trim_start_matches('\t').starts_with(delimiter) && line.contains(')');
                // Unless the delimiter is quoted, it also joins continued lines before it looks for that.
                let joined = body.replace("\\\n", "");
                if (has_parenthesis && body.lines().any(may_end))
                    || joined.lines().any(|line| line.trim_start_matches('\t') == delimiter)
                {
                    return false;
                }
            }
            Token::Operator(..) => {}
            Token::Word(word, span) => {
                let written = letters.get(span.start.index..span.end.index).unwrap_or_default();
                if !written.iter().copied().filter(counts).eq(word.chars().filter(counts)) {
                    return false;
                }
            }
        }
    }
    true
}
