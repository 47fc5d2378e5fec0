//! The headers of Streamable HTTP. From 2026-07-28 on they repeat parts of the body, for proxies to route by.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{json::Object, message};

pub(crate) const SESSION: &str = "mcp-session-id";
pub(crate) const VERSION: &str = "mcp-protocol-version";
pub(crate) const ARGUMENT_PREFIX: &str = "mcp-param-";
const METHOD: &str = "mcp-method";
const NAME: &str = "mcp-name";
const WRAPPER: (&str, &str) = ("=?base64?", "?=");

/// A header's name, and its value before [`encode`].
pub(crate) type Mirror = (String, String);

/// The headers that a request without a handshake must have. Other requests have none.
pub(crate) fn of_request(method: &str, params: &Object) -> Vec<Mirror> {
    let Some(version) = message::stateless_version(params) else { return Vec::new() };
    let name = match method {
        message::CALL_TOOL | "prompts/get" => params.text("name"),
        "resources/read" => params.text("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => params.text("taskId"),
        _ => None,
    };
    let mirrors = [(VERSION, Some(version)), (METHOD, Some(method.to_owned())), (NAME, name)];
    mirrors.into_iter().filter_map(|(header, value)| Some((header.to_owned(), value?))).collect()
}

/// The headers for the arguments that a tool's schema marks with `x-mcp-header`.
pub(crate) fn of_arguments(schema: &Value, arguments: &Value) -> Vec<Mirror> {
    marked(schema, arguments).into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// Each such header of the schema, with a value if the call has that argument.
fn marked(schema: &Value, arguments: &Value) -> Vec<(String, Option<String>)> {
    let mut headers = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let value = match &arguments[name] {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Bool(_) | Value::Number(_)) => Some(scalar.to_string()),
            Value::Null | Value::Array(_) | Value::Object(_) => None,
        };
        headers.extend(
            property["x-mcp-header"].as_str().map(|name| (format!("{ARGUMENT_PREFIX}{name}"), value)),
        );
        headers.extend(marked(property, &arguments[name]));
    }
    headers
}

/// The first header for an argument that is missing, repeated, or says something else than the argument does.
pub(crate) fn mismatch(schema: &Value, arguments: &Value, sent: &[Mirror]) -> Option<String> {
    let is_same = |sent: &str, due: &str| {
        sent == due
            || (due.parse::<f64>().is_ok() && sent.trim_end_matches(".0") == due.trim_end_matches(".0"))
    };
    let agrees = |(name, due): &(String, Option<String>)| {
        let mut values =
            sent.iter().filter(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        match (values.next(), values.next(), due) {
            (Some(sent), None, Some(due)) => is_same(sent, due),
            (sent, _, due) => sent.is_none() && due.is_none(),
        }
    };
    marked(schema, arguments).into_iter().find(|it| !agrees(it)).map(|(name, _)| name)
}

/// A value that HTTP would not carry unchanged goes in base64.
pub(crate) fn encode(value: &str) -> String {
    let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~')) && value.trim() == value;
    if is_plain && wrapped(value).is_none() {
        return value.to_owned();
    }
    format!("{}{}{}", WRAPPER.0, BASE64_STANDARD.encode(value), WRAPPER.1)
}

pub(crate) fn decode(value: &str) -> Option<String> {
    let Some(encoded) = wrapped(value) else { return Some(value.to_owned()) };
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix(WRAPPER.0)?.strip_suffix(WRAPPER.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_survives_a_header() {
        assert_eq!(encode("read file"), "read file");
        for value in ["Zoë", " padded", "a\r\nb: c", "=?base64?YQ==?="] {
            assert!(encode(value).starts_with("=?base64?"));
            assert_eq!(decode(&encode(value)).unwrap(), value);
        }
    }
}
