//! The base64 of a private key in PEM. Whatever else stands between its markers stays visible.

use std::ops::Range;

/// How far after its first marker a key can reach. One of 16,384 bits takes 12.6 kB.
pub(crate) const LONGEST: usize = 16 * 1024;
/// Writers wrap at 64 characters or more. Only the last line is shorter.
const FULL_LINE: usize = 40;

/// The length of the rest of the marker that `text` has after `-----BEGIN`, if it names a private key.
pub(crate) fn marker_length(text: &str) -> Option<usize> {
    let length =
        text.bytes().take(40).take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' ')).count();
    (text[..length].contains("PRIVATE KEY") && text[length..].starts_with("-----")).then_some(length + 5)
}

pub(crate) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// The run of base64 that `text` starts with.
fn line(text: &str) -> &str {
    let length = text.bytes().take_while(|byte| is_base64(*byte)).count();
    &text[..length + text[length..].bytes().take(2).take_while(|byte| *byte == b'=').count()]
}

/// `/sbin/reboot` is base64 too, but random bytes give capitals.
fn is_key_line(line: &str, after: &str) -> bool {
    let capitals = line.bytes().filter(u8::is_ascii_uppercase).count();
    if line.len() >= FULL_LINE {
        return capitals * 10 >= line.len();
    }
    let is_last = after.as_bytes().windows(8).take(32).any(|bytes| bytes == b"-----END");
    is_last && line.len() >= 4 && (capitals > 0 || line.ends_with('='))
}

/// The lines of a key that start at `start`, with the line breaks and indentation between them.
pub(crate) fn lines(text: &str, start: usize) -> Option<Range<usize>> {
    let (mut next, mut end) = (start, start);
    loop {
        let line = line(&text[next..]);
        let after = &text[next + line.len()..];
        if !is_key_line(line, after) {
            break;
        }
        end = next + line.len();
        let breaks = ["\n", "\r\n", "\\n", "\\r\\n"];
        let Some(below) = breaks.iter().find_map(|line_break| after.strip_prefix(line_break)) else { break };
        next = text.len() - below.trim_start_matches([' ', '\t']).len();
    }
    (end > start).then_some(start..end)
}
