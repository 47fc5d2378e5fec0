//! The pieces that the C2SP text formats share.

use crate::Hash;

/// No tree has a longer path than this.
const MAX_PATH_HASHES: usize = 63;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// Undoes what editors and Windows do to a text file: a byte order mark, CRLF, no last newline or blank lines after it.
pub(crate) fn normalize(bytes: &[u8]) -> Option<String> {
    let text = std::str::from_utf8(bytes).ok()?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    Some(format!("{}\n", text.trim_end_matches(['\n', ' ', '\t'])))
}

/// Reads a decimal number that has no sign and no leading zero.
pub(crate) fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

/// Reads the lines of a Merkle path.
pub(crate) fn read_path<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Vec<Hash>> {
    let hashes = lines.take(MAX_PATH_HASHES + 1).map(|line| Hash::from_base64(line).ok());
    hashes.collect::<Option<Vec<_>>>().filter(|path| path.len() <= MAX_PATH_HASHES)
}

/// Writes the lines of a Merkle path.
pub(crate) fn write_path(path: &[Hash]) -> String {
    path.iter().map(|hash| hash.to_base64() + "\n").collect()
}
