//! What must hold of each thing that the gateway reads.

use std::{
    pin::pin,
    task::{Context, Poll, Waker},
};

use serde_json::Value;

use crate::event_stream::EventStream;
use crate::gateway::protocol::{
    headers, json,
    lines::{Line, Lines},
    message::Message,
};

/// What is passed on is one line, reads back the same, and says to another parser what it said to the gateway.
pub fn message(bytes: &[u8]) {
    let message = match Message::from_client(bytes) {
        Ok(message) => message,
        Err(malformed) => {
            let answer = json::Object::parse(&malformed.to_line()).expect("the refusal is no JSON");
            return assert!(answer.has("error"));
        }
    };
    let line = to_line(&message);
    assert!(!line.contains(['\n', '\r']), "{line}");
    assert_eq!(Message::from_client(line.as_bytes()).ok().as_ref().map(to_line).as_ref(), Some(&line));

    let Message::Request(request) = message else { return };
    for (_, value) in headers::of_request(&request.method, &request.params) {
        header(&value);
    }
    let (Ok(sent), Ok(passed)) =
        (serde_json::from_slice::<Value>(bytes), serde_json::from_str::<Value>(&line))
    else {
        return;
    };
    assert_eq!(passed["method"], request.method);
    for pointer in ["/id", "/method", "/params/name", "/params/arguments"] {
        let is_dropped = request.method.starts_with("tasks/") && pointer.starts_with("/params");
        assert!(is_dropped || passed.pointer(pointer) == sent.pointer(pointer), "{pointer} of {line}");
    }
    if let Some(judged) = request.params.raw("arguments").and_then(|raw| json::exact(raw.get()).ok()) {
        assert_eq!(judged, passed["params"]["arguments"]);
    }
}

fn to_line(message: &Message) -> String {
    match message {
        Message::Request(request) => request.to_line(),
        Message::Notification(notification) => notification.to_line(),
        Message::Response(id, answer) => answer.to_line(id),
    }
}

/// Any value, once it is written anew, is exact. And a member that stands twice never is.
pub fn arguments(text: &str) {
    let read = json::exact(text);
    let Ok(value) = serde_json::from_str::<Value>(text) else { return assert!(read.is_err()) };
    assert_eq!(json::exact(&value.to_string()).ok().as_ref(), Some(&value));
    assert!(json::exact(&format!(r#"{{"a":{text},"a":{text}}}"#)).is_err());

    // The headers that the gateway would send are ones that it would accept, unless two arguments share one.
    let (schema, arguments) = (&value["schema"], &value["arguments"]);
    let due = headers::of_arguments(schema, arguments);
    if let Some(name) = headers::mismatch(schema, arguments, &due) {
        assert!(due.iter().any(|(other, _)| other.eq_ignore_ascii_case(&name)), "{name}");
    }
    assert_eq!(headers::mismatch(schema, arguments, &[]).is_none(), due.is_empty());
}

pub fn header(text: &str) {
    let encoded = headers::encode(text);
    assert!(encoded.bytes().all(|byte| matches!(byte, b' '..=b'~')) && encoded.trim() == encoded);
    assert_eq!(headers::decode(&encoded).as_deref(), Some(text));
    assert!(headers::decode(text).is_some_and(|it| it == text) || text.starts_with("=?base64?"));
}

pub fn lines(bytes: &[u8]) {
    let (mut lines, mut context) = (Lines::new(bytes), Context::from_waker(Waker::noop()));
    let read = std::iter::from_fn(|| match pin!(lines.next()).poll(&mut context) {
        Poll::Ready(Ok(Some(Line::Whole(line)))) => Some(line),
        Poll::Ready(Ok(None)) => None,
        _ => panic!("a short line in memory was not read"),
    });
    let due = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    assert!(read.eq(due));
}

/// A stream says the same wherever its chunks end.
pub fn events(bytes: &[u8]) {
    let [whole, in_chunks] = [usize::MAX, 1 + bytes.len() % 7].map(|size| {
        let mut stream = EventStream::default();
        let messages = Vec::from_iter(bytes.chunks(size).flat_map(|chunk| stream.read(chunk).unwrap()));
        (messages, stream.last_id, stream.retry)
    });
    assert_eq!(whole, in_chunks);
    whole.0.iter().for_each(|data| message(data.as_bytes()));
}
