//! JSON-RPC messages, and which of them could make a server act.

use govledger_model::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(super) const CALL_TOOL: &str = "tools/call";
pub(super) const CANCELLED: &str = "notifications/cancelled";

/// Requests that only set up the connection or list what the server has. Any other needs authorization.
const HARMLESS_REQUESTS: [&str; 9] = [
    "initialize",
    "server/discover",
    "ping",
    "logging/setLevel",
    "subscriptions/listen",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
];
/// The notifications that pass. Any other is dropped: a lax server would run a `tools/call` that has no id.
const HARMLESS_NOTIFICATIONS: [&str; 4] =
    ["notifications/initialized", "notifications/progress", "notifications/roots/list_changed", CANCELLED];
const CALL_MEMBERS: [&str; 6] = ["name", "arguments", "_meta", "task", "inputResponses", "requestState"];

const INVALID_REQUEST: i32 = -32600;
/// The error code of a refused request, in the range that JSON-RPC leaves to applications.
const REFUSED: i32 = 403;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Id {
    Number(i64),
    Text(String),
}

/// What the client sent. The server gets it written anew, never the client's bytes, so a repeated or
/// misspelled member cannot mean one thing here and another there.
pub(super) enum Message {
    Request(Request),
    Notification {
        method: String,
        params: Value,
    },
    /// The answer to a request of the server's.
    Response(Value),
}

pub(super) struct Request {
    pub(super) id: Id,
    pub(super) method: String,
    pub(super) params: Value,
}

impl Message {
    /// `None` for anything but one well-formed message. That includes a batch.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let mut members: Map<String, Value> = serde_json::from_slice(line).ok()?;
        let id: Option<Id> = members.remove("id").map(serde_json::from_value).transpose().ok()?;
        let mut params = members.remove("params").unwrap_or_default();
        match (members.remove("method"), id) {
            (Some(Value::String(method)), Some(id)) => {
                if method == CALL_TOOL {
                    params.as_object_mut()?.retain(|name, _| CALL_MEMBERS.contains(&name.as_str()));
                }
                Some(Self::Request(Request { id, method, params }))
            }
            (Some(Value::String(method)), None) => Some(Self::Notification { method, params }),
            (None, Some(id)) => {
                let (name, value) =
                    members.remove_entry("result").or_else(|| members.remove_entry("error"))?;
                Some(Self::Response(json!({ "jsonrpc": "2.0", "id": id, name: value })))
            }
            _ => None,
        }
    }
}

impl Request {
    pub(super) fn is_harmless(&self) -> bool {
        let watches_resources = self.params.pointer("/notifications/resourceSubscriptions").is_some();
        HARMLESS_REQUESTS.contains(&self.method.as_str()) && !watches_resources
    }

    pub(super) fn to_json(&self) -> Value {
        let mut message = outgoing(&self.method, &self.params);
        message["id"] = json!(self.id);
        message
    }

    /// For a tool, a result that failed, so that the model gets to read why.
    pub(super) fn refusal(&self, why: &str) -> Value {
        if self.method != CALL_TOOL {
            return error(Some(&self.id), REFUSED, why);
        }
        let result = json!({ "resultType": "complete", "isError": true, "content": [{ "type": "text", "text": why }] });
        json!({ "jsonrpc": "2.0", "id": self.id, "result": result })
    }
}

/// The notification as the server should get it, if it should.
pub(super) fn notification(method: &str, params: &Value) -> Option<Value> {
    HARMLESS_NOTIFICATIONS.contains(&method).then(|| outgoing(method, params))
}

pub(super) fn invalid(id: Option<&Id>, why: &str) -> Value {
    error(id, INVALID_REQUEST, why)
}

/// If the server's line is a response: to which request, and how that went. A result that only hands back a
/// task does not say.
pub(super) fn response(line: &[u8]) -> Option<(Id, Option<Outcome>)> {
    let message =
        serde_json::from_slice(line).ok().filter(|message: &Value| message.get("method").is_none())?;
    let outcome = match message.get("result") {
        Some(result) if result["resultType"] == "task" || result["task"].is_object() => None,
        Some(result) if result["isError"] != true && result["resultType"] != "input_required" => {
            Some(Outcome::Succeeded)
        }
        _ => Some(Outcome::Failed),
    };
    Some((Id::deserialize(&message["id"]).ok()?, outcome))
}

fn outgoing(method: &str, params: &Value) -> Value {
    match params {
        Value::Null => json!({ "jsonrpc": "2.0", "method": method }),
        _ => json!({ "jsonrpc": "2.0", "method": method, "params": params }),
    }
}

fn error(id: Option<&Id>, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
