//! Users' text, in a form that no chat program makes a mention, a link, a style or a new line of.
//!
//! Slack and Mattermost share no way to escape, and Slack links an address even inside code. So a character that
//! could act is replaced by one that looks like it.

use govledger_model::hidden_characters;

/// A text is cut after so many bytes, which leaves room for a notice of every kind in one message.
const MOST_BYTES: usize = 80;

pub(super) fn inert(text: &str) -> String {
    let (mut shown, mut characters) = (String::new(), text.char_indices().peekable());
    let mut hidden = hidden_characters(text).peekable();
    while let Some((offset, character)) = characters.next() {
        if shown.len() >= MOST_BYTES {
            return shown + "…";
        }
        let ends_word = characters.peek().is_none_or(|(_, next)| *next == ' ');
        let is_hidden = hidden.next_if_eq(&(offset, character)).is_some();
        let is_in_word = shown.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_');
        shown.push(match character {
            '<' => '‹',
            '>' => '›',
            '&' => '＆',
            '@' => '＠',
            '#' => '＃',
            '[' => '［',
            ']' => '］',
            '|' => '∣',
            '*' => '∗',
            '~' => '∼',
            ':' => '∶',
            '\\' => '∖',
            '`' | '“' | '”' => '\'',
            // Each of these separates the labels of a domain name.
            '.' | '。' | '．' | '｡' if !ends_word => '․',
            '_' if !is_in_word => '＿',
            _ if is_hidden => char::REPLACEMENT_CHARACTER,
            _ => character,
        });
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_names_stay_as_they_are() {
        for name in [
            "send_email",
            "mcp__github__create_pull_request",
            "Acme, Inc.",
            "Zoë O'Neil (東京)",
            "a/b-c",
            "❤\u{fe0f} علی\u{200c}رضا",
        ] {
            assert_eq!(inert(name), name);
        }
    }

    #[test]
    fn nothing_is_left_that_could_act() {
        for (text, shown) in [
            ("<!channel> @here #general", "‹!channel› ＠here ＃general"),
            ("[a](https://b.example) www.c。example", "［a］(https∶//b․example) www․c․example"),
            ("` *a* __b__ ~c~ :d: &lt; \\”", "' ∗a∗ ＿＿b__ ∼c∼ ∶d∶ ＆lt; ∖'"),
            ("a\r\nb\u{2028}c\u{202e}d\u{200b}", "a��b�c�d�"),
        ] {
            assert_eq!(inert(text), shown);
        }
    }

    #[test]
    fn a_long_text_is_cut() {
        assert_eq!(inert(&"🙂".repeat(500)), "🙂".repeat(20) + "…");
    }
}
