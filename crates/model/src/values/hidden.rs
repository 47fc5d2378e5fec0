//! Characters that a reader would miss, or be misled by. Pages and terminals spell these out.

/// Whether a character could make a line of text look like something that it is not.
pub fn is_deceptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a character by itself has no shape, or is deceptive.
pub fn is_hidden(character: char) -> bool {
    // Letters, marks and symbols that are drawn as nothing or as a blank.
    let is_blank = matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}');
    // The standard library escapes what is not printable, and leaves accents alone if they follow a letter.
    let is_unprintable = || String::from_iter(['a', character]).escape_debug().nth(1) == Some('\\');
    is_deceptive(character) || is_blank || (!character.is_ascii() && is_unprintable())
}

/// The characters of a text that are hidden where they stand, each with its offset in bytes.
///
/// One joiner or variation selector is part of the spelling of an emoji, or of a Persian or Indic word. Anywhere else,
/// and several in a row, they could carry a message or make two names look alike.
pub fn hidden_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    text.char_indices().filter(|&(offset, character)| {
        let neighbours =
            || (text[..offset].chars().next_back(), text[offset + character.len_utf8()..].chars().next());
        is_hidden(character) && !is_spelling(character, neighbours())
    })
}

fn is_spelling(character: char, (before, after): (Option<char>, Option<char>)) -> bool {
    let Some(before) = before else { return false };
    let is_between = |is_letter: fn(char) -> bool| is_letter(before) && after.is_some_and(is_letter);
    let is_keycap = (before.is_ascii_digit() || "#*".contains(before)) && after == Some('\u{20e3}');
    match character {
        '\u{fe0e}' | '\u{fe0f}' => is_pictograph(before) || is_keycap,
        '\u{200d}' if after.is_some_and(is_pictograph) => is_pictograph(before) || before == '\u{fe0f}',
        '\u{200c}' => is_between(is_arabic_letter) || is_virama(before),
        '\u{200d}' => is_virama(before),
        _ => false,
    }
}

/// The blocks that emoji come from.
fn is_pictograph(character: char) -> bool {
    matches!(character, '©' | '®' | '‼' | '⁉' | '™' | 'ℹ' | 'Ⓜ' | '⤴' | '⤵' | '〰' | '〽' | '㊗' | '㊙'
        | '\u{2194}'..='\u{21aa}' | '\u{231a}'..='\u{23ff}' | '\u{25aa}'..='\u{27bf}' | '\u{2b05}'..='\u{2b55}'
        | '\u{1f000}'..='\u{1faff}')
}

/// With its vowel marks.
fn is_arabic_letter(character: char) -> bool {
    matches!(character, '\u{620}'..='\u{65f}' | '\u{66e}'..='\u{6d3}' | '\u{6d5}' | '\u{750}'..='\u{77f}')
}

/// From Devanagari to Malayalam it has the same place in each block. Sinhala's stands apart.
fn is_virama(character: char) -> bool {
    (matches!(character, '\u{900}'..='\u{d7f}') && u32::from(character) % 0x80 == 0x4d)
        || character == '\u{dca}'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joiner_or_selector_is_hidden_unless_it_spells_something() {
        let ordinary = [
            "Thanks ❤\u{fe0f}",
            "👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}",
            "علی\u{200c}رضا",
            "क्\u{200d}ष ශ්\u{200d}රී",
        ];
        for text in ordinary {
            assert_eq!(hidden_characters(text).next(), None, "{text}");
        }
        let odd = [
            "pay\u{200c}pal",
            "a\u{fe0f}",
            "عل\u{200d}ی",
            "1\u{fe0f}0",
            "\u{200d}🙂",
            "🙂\u{fe0f}\u{fe0f}",
            "🙂\u{fe01}",
            "🙂\u{200d}",
            "ی\u{200c}\u{200c}ر",
        ];
        for text in odd {
            assert!(hidden_characters(text).next().is_some(), "{text}");
        }
    }
}
