//! JSON-RPC messages.
//!
//! The server gets each message's envelope written anew, so a repeated or misspelled member cannot mean one thing
//! here and another there.

use serde_json::{Value, json, value::RawValue};

use super::{headers::Mirror, json::Object};

pub(crate) const INITIALIZE: &str = "initialize";
pub(crate) const INITIALIZED: &str = "notifications/initialized";
pub(crate) const DISCOVER: &str = "server/discover";
pub(crate) const LIST_TOOLS: &str = "tools/list";
pub(crate) const CALL_TOOL: &str = "tools/call";
pub(crate) const LISTEN: &str = "subscriptions/listen";
pub(crate) const CANCELLED: &str = "notifications/cancelled";
pub(crate) const PROGRESS: &str = "notifications/progress";
pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// From 2026-07-28 on there is no handshake, and each request has this member in its `_meta`.
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

pub(crate) const INVALID_REQUEST: i64 = -32600;
pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const INTERNAL_ERROR: i64 = -32603;
pub(crate) const HEADER_MISMATCH: i64 = -32020;
pub(crate) const MISSING_CAPABILITY: i64 = -32021;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;
/// The error code of a refused request, in the range that JSON-RPC leaves to applications.
pub(crate) const REFUSED: i64 = 403;

const CALL_MEMBERS: [&str; 6] = ["name", "arguments", "_meta", "task", "inputResponses", "requestState"];
const TASK_MEMBERS: [&str; 4] = ["taskId", "_meta", "inputResponses", "cursor"];
const ID_BYTES: usize = 1_024;

/// A request's id or a progress token, as it was written.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct Id(Box<RawValue>);

impl Id {
    /// The member with this name, if it is a string or a number.
    pub(crate) fn of(object: &Object, name: &str) -> Option<Self> {
        let is_id =
            |text: &str| text.len() <= ID_BYTES && text.starts_with(|it| matches!(it, '"' | '-' | '0'..='9'));
        object.raw(name).filter(|id| is_id(id.get())).map(|id| Self(id.to_owned()))
    }

    /// The id at the beginning of a message that cannot be read whole.
    pub(crate) fn in_fragment(fragment: &str) -> Option<Self> {
        let mut rest = fragment.trim_start().strip_prefix('{')?;
        loop {
            let (name, value) = rest.split_once(':')?;
            let mut values = serde_json::Deserializer::from_str(value).into_iter::<Box<RawValue>>();
            let member = values.next()?.ok()?;
            if name.trim() == r#""id""# {
                return Self::of(&Object::default().with("id", &member), "id");
            }
            rest = value[values.byte_offset()..].trim_start().strip_prefix(',')?;
        }
    }

    pub(crate) fn written(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn text(&self) -> Option<String> {
        serde_json::from_str(self.written()).ok()
    }

    /// The same for each way to write one id.
    pub(crate) fn key(&self) -> String {
        self.text().map_or_else(|| self.written().to_owned(), |text| Value::String(text).to_string())
    }
}

pub(crate) enum Message {
    Request(Request),
    Notification(Notification),
    Response(Id, Answer),
}

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) id: Id,
    pub(crate) method: String,
    pub(crate) params: Object,
    /// If it came over HTTP without a handshake: the headers that claim to repeat its arguments.
    pub(crate) mirrors: Option<Vec<Mirror>>,
}

pub(crate) struct Notification {
    pub(crate) method: String,
    pub(crate) params: Object,
}

/// What a response says.
#[derive(Clone)]
pub(crate) enum Answer {
    Result(Object),
    Error(Object),
}

/// Why a message was not understood, and its id if that much was.
pub(crate) struct Malformed {
    pub(crate) id: Option<Id>,
    pub(crate) why: String,
}

impl Malformed {
    pub(crate) fn new(fragment: &[u8], why: impl Into<String>) -> Self {
        Self { id: Id::in_fragment(&String::from_utf8_lossy(fragment)), why: why.into() }
    }

    pub(crate) fn to_line(&self) -> String {
        Answer::error(INVALID_REQUEST, &self.why).to_line(&self.id)
    }
}

impl Message {
    /// One message of a client's. A batch is none.
    pub(crate) fn from_client(bytes: &[u8]) -> Result<Self, Malformed> {
        let text = str::from_utf8(bytes).map_err(|_| {
            Malformed::new(
                bytes,
                "govledger blocked this message: it is not UTF-8, as when a character is cut",
            )
        })?;
        let mut message = Self::parse(text)
            .ok_or_else(|| Malformed::new(bytes, "govledger expected one JSON-RPC message, and no batch"))?;
        if let Self::Request(Request { method, params, .. }) = &mut message {
            match method.as_str() {
                CALL_TOOL => params.retain(|name| CALL_MEMBERS.contains(&name)),
                "tasks/get" | "tasks/result" | "tasks/cancel" | "tasks/update" | "tasks/list" => {
                    params.retain(|name| TASK_MEMBERS.contains(&name));
                }
                _ => {}
            }
        }
        Ok(message)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let members = Object::parse(text)?;
        let Some(method) = members.text("method") else {
            return Some(Self::Response(Id::of(&members, "id")?, Answer::of(&members)?));
        };
        let params = if members.has("params") { members.get("params")? } else { Object::default() };
        Some(match members.names().any(|name| name == "id") {
            true => Self::Request(Request { id: Id::of(&members, "id")?, method, params, mirrors: None }),
            false => Self::Notification(Notification { method, params }),
        })
    }
}

impl Request {
    pub(crate) fn to_line(&self) -> String {
        envelope(&self.method, &self.params).with("id", &self.id).to_line()
    }

    /// For a tool, a result that failed, so that the model gets to read why. A client that asked for a task expects
    /// a task or an error.
    pub(crate) fn refusal(&self, why: &str) -> Answer {
        if self.method != CALL_TOOL || self.params.has("task") {
            return Answer::error(REFUSED, why);
        }
        let result = Object::default().with("resultType", "complete").with("isError", &true);
        Answer::Result(result.with("content", &json!([{ "type": "text", "text": why }])))
    }
}

impl Notification {
    pub(crate) fn new(method: &str, params: Object) -> Self {
        Self { method: method.to_owned(), params }
    }

    pub(crate) fn to_line(&self) -> String {
        envelope(&self.method, &self.params).to_line()
    }
}

impl Answer {
    pub(crate) fn of(response: &Object) -> Option<Self> {
        response.get("result").map(Self::Result).or_else(|| response.get("error").map(Self::Error))
    }

    pub(crate) fn error(code: i64, message: &str) -> Self {
        Self::Error(Object::default().with("code", &code).with("message", message))
    }

    pub(crate) fn result(&self) -> Option<&Object> {
        match self {
            Self::Result(result) => Some(result),
            Self::Error(_) => None,
        }
    }

    pub(crate) fn to_line(&self, id: &impl serde::Serialize) -> String {
        let (name, value) = match self {
            Self::Result(result) => ("result", result),
            Self::Error(error) => ("error", error),
        };
        Object::default().with("jsonrpc", "2.0").with("id", id).with(name, value).to_line()
    }
}

/// The protocol version of a request that needs no handshake.
pub(crate) fn stateless_version(params: &Object) -> Option<String> {
    params.object("_meta").text(VERSION_KEY)
}

/// Parameters for a request of the gateway's own, in the protocol version of one of the client's.
pub(crate) fn params_like(params: &Object) -> Object {
    let mut meta = params.object("_meta");
    meta.retain(|name| [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY].contains(&name));
    if meta.has(VERSION_KEY) { Object::default().with("_meta", &meta) } else { Object::default() }
}

pub(crate) fn envelope(method: &str, params: &Object) -> Object {
    let message = Object::default().with("jsonrpc", "2.0").with("method", method);
    if params.names().next().is_some() { message.with("params", params) } else { message }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_gives_only_its_own_id() {
        let id = |fragment| Id::in_fragment(fragment).map(|id| id.written().to_owned());
        assert_eq!(id(r#"{"params": {"id": 1}, "id": "a", "more": "cut"#).unwrap(), r#""a""#);
        assert_eq!(id(r#"{"id":7,"params":{"#).unwrap(), "7");
        assert_eq!(id(r#"{"params":{"id":1,"text":"cut"#), None);
    }
}
