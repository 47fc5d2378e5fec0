//! Lines of a bounded length, from a stream that may never end one.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The longest message that is read. It is far above the largest call that the ledger takes, so that a call that is
/// too large gets the ledger's refusal.
pub(crate) const MESSAGE_BYTES: usize = 32 << 20;
/// How much of a longer line is skipped before it counts as endless.
const ENDLESS_BYTES: usize = 8 * MESSAGE_BYTES;
const FRAGMENT_BYTES: usize = 4 << 10;

pub(crate) enum Line {
    Whole(Vec<u8>),
    /// The beginning of a line that is too long. The rest is skipped.
    TooLong(Vec<u8>),
}

pub(crate) struct Lines<R> {
    reader: R,
    is_skipping: bool,
}

impl<R: AsyncBufRead + Unpin> Lines<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, is_skipping: false }
    }

    /// The next line that is not blank.
    pub(crate) async fn next(&mut self) -> io::Result<Option<Line>> {
        let mut skipped = 0;
        loop {
            let mut line = Vec::new();
            if (&mut self.reader).take(MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            let is_cut = line.len() == MESSAGE_BYTES && !line.ends_with(b"\n");
            if std::mem::replace(&mut self.is_skipping, is_cut) {
                skipped += line.len();
                if skipped >= ENDLESS_BYTES {
                    return Err(io::Error::other(format!(
                        "a line has not ended after {} MiB",
                        skipped >> 20
                    )));
                }
            } else if is_cut {
                return Ok(Some(Line::TooLong(line[..FRAGMENT_BYTES].to_vec())));
            } else if !line.trim_ascii().is_empty() {
                return Ok(Some(Line::Whole(line)));
            }
        }
    }
}

pub(crate) async fn write_line(to: &mut (impl AsyncWrite + Unpin), mut line: String) -> io::Result<()> {
    line.push('\n');
    to.write_all(line.as_bytes()).await?;
    to.flush().await
}
