//! Server-sent events, in which a remote server sends its messages.

use std::{mem, time::Duration};

use crate::gateway::protocol::lines::MESSAGE_BYTES;

/// An event has passed [`MESSAGE_BYTES`].
#[derive(Debug)]
pub(super) struct TooLong;

/// Turns the chunks of a response into the data of its `message` events.
#[derive(Default)]
pub(super) struct EventStream {
    line: Vec<u8>,
    follows_return: bool,
    data: String,
    is_other_type: bool,
    id: Option<String>,
    /// The id of the last whole event, from which a broken stream can be resumed.
    pub(super) last_id: Option<String>,
    /// How long the server wants a client to wait before that.
    pub(super) retry: Option<Duration>,
}

impl EventStream {
    pub(super) fn read(&mut self, chunk: &[u8]) -> Result<Vec<String>, TooLong> {
        let mut messages = Vec::new();
        for &byte in chunk {
            match (byte, mem::replace(&mut self.follows_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\n' | b'\r', _) => messages.extend(self.end_line()),
                _ if self.line.len() + self.data.len() >= MESSAGE_BYTES => return Err(TooLong),
                _ => self.line.push(byte),
            }
        }
        Ok(messages)
    }

    /// The size of the event that has not ended yet.
    pub(super) fn unfinished_bytes(&self) -> usize {
        self.line.len() + self.data.len()
    }

    /// Forgets the event that a broken connection has cut.
    pub(super) fn restart(&mut self) {
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..Self::default() };
    }

    fn end_line(&mut self) -> Option<String> {
        let line = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        if line.is_empty() {
            self.last_id = self.id.take().or(self.last_id.take());
            let (data, is_other_type) = (mem::take(&mut self.data), mem::take(&mut self.is_other_type));
            return Some(data).filter(|data| !is_other_type && !data.trim().is_empty());
        }
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field.trim_start_matches('\u{feff}') {
            "data" => self.data.extend([value, "\n"]),
            "event" => self.is_other_type = !matches!(value, "" | "message"),
            "id" => self.id = Some(value.to_owned()),
            "retry" => self.retry = value.parse().ok().map(Duration::from_millis).or(self.retry),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_chunks_end() {
        let text = ": hi\r\nid: 1\r\nretry: 5\r\ndata:\r\n\r\nevent: other\ndata: x\n\ndata: é\rdata:b\r\rid: 2\ndata: cut";
        for size in 1..text.len() {
            let mut stream = EventStream::default();
            let messages: Vec<_> =
                text.as_bytes().chunks(size).flat_map(|it| stream.read(it).unwrap()).collect();
            assert_eq!(messages, ["é\nb\n"]);
            assert_eq!(
                (stream.last_id.as_deref(), stream.retry),
                (Some("1"), Some(Duration::from_millis(5)))
            );
        }
    }
}
