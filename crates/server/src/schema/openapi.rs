//! The OpenAPI document, made from the table of operations.

use std::collections::{BTreeMap, BTreeSet};

use govledger_model::Problem;
use serde_json::{Value, json};

use super::{Catalog, REFERENCE_PREFIX, Side, Type, operation::Describer, repoint};
use crate::{
    failure::PROBLEM_TYPE,
    routes::{ROUTES, TOPICS},
};

const INTRODUCTION: &str = "Records who may do what with a company's AI agents, enforces it, and proves that it \
    did.\n\nA company's routes are served twice: under `/api`, where the token names the company, and under \
    `/api/company/companies/{company_id}`, which the root token needs.\n\nRequests are closed: an unknown member \
    or query parameter is an error. In a body, null counts as absent. Answers leave absent values out.";

/// The name and meaning of each status that a problem can have.
pub(super) const PROBLEMS: &[(u16, &str, &str)] = &[
    (400, "Invalid", "The request is not valid. `errors` lists every flaw."),
    (401, "Unauthenticated", "The token is missing or not live, or it must step up first."),
    (403, "Forbidden", "The caller lacks the authority, or the policy refuses or pauses the call."),
    (404, "NotFound", "There is no such thing that the caller may see."),
    (408, "TimedOut", "The body did not arrive in time."),
    (409, "Conflict", "The state or an invariant does not allow it."),
    (412, "VersionConflict", "`If-Match` names another version than the current one."),
    (413, "TooLarge", "The body, or the text to record, is larger than 1 MiB, or a whole policy than 16."),
    (422, "KeyReused", "The `Idempotency-Key` was used for another request."),
    (423, "Suspended", "The agent is suspended. `reason_code` says why."),
    (428, "VersionRequired", "`If-Match` is missing."),
    (
        429,
        "TooMany",
        "The caller has too many commands, long polls or large answers at once, or has sent too many wrong codes.",
    ),
    (500, "Internal", "The server failed. Its log has the cause, under the `Correlation-Id`."),
    (
        503,
        "Unavailable",
        "The ledger cannot answer safely: its store, log or clock is at fault, or it is overloaded.",
    ),
];

/// The OpenAPI 3.1 document of the API.
pub fn openapi() -> Value {
    let mut describer =
        Describer { requests: Catalog::new(Side::Request), answers: Catalog::new(Side::Answer) };
    let problem = describer.answers.add(Type::of::<Problem>().0);
    let mut paths = json!({});
    for route in ROUTES.iter() {
        for prefix in route.operation.mount.prefixes() {
            let method = route.operation.method.as_str().to_lowercase();
            paths[format!("{prefix}{}", route.operation.path)][method] = describer.operation(route, prefix);
        }
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "govledger",
            "version": env!("CARGO_PKG_VERSION"),
            "description": INTRODUCTION,
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        "tags": TOPICS.iter().map(|topic| json!({"name": topic})).collect::<Value>(),
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {
                "type": "http",
                "scheme": "bearer",
                "description": "A principal's token, the root token, or where a route says so, a run capability.",
            }},
            "parameters": parameters(),
            "headers": headers(),
            "responses": problems(&problem),
            "schemas": merged(describer.requests, describer.answers),
        },
    })
}

/// The schemas of both sides. A type that differs between them is there twice: a request's is `<name>Input`.
fn merged(requests: Catalog, answers: Catalog) -> BTreeMap<String, Value> {
    let mut schemas = answers.schemas;
    // A later release may add members to an answer, and a command's answer has its receipt beside them.
    schemas.values_mut().filter_map(Value::as_object_mut).for_each(|schema| {
        schema.retain(|keyword, value| keyword != "additionalProperties" || *value != false)
    });
    let differs =
        |name: &&String| schemas.get(*name).is_some_and(|answer| *answer != requests.schemas[*name]);
    let twice: BTreeSet<String> = requests.schemas.keys().filter(differs).cloned().collect();
    let rename = |name: &str| if twice.contains(name) { format!("{name}Input") } else { name.to_owned() };
    for (name, mut schema) in requests.schemas {
        repoint(&mut schema, &|name| format!("{REFERENCE_PREFIX}{}", rename(name)));
        schemas.insert(rename(&name), schema);
    }
    schemas
}

fn parameters() -> Value {
    let header = |name, description, schema| json!({"name": name, "in": "header", "description": description, "schema": schema});
    json!({
        "Idempotency-Key": header(
            "Idempotency-Key",
            "For 24 hours, a repeat of a successful request with this key gets the first answer, less any secret. It may be quoted, as a structured field.",
            json!({"type": "string", "pattern": "^[!-~]([ -~]*[!-~])?$", "maxLength": crate::request::KEY_BYTES}),
        ),
        "If-Match": header("If-Match", "Go ahead only if this is still the `ETag`.", json!({"type": "string"})),
        "Accept-Language": header("Accept-Language", "English or German.", json!({"type": "string"})),
    })
}

fn headers() -> Value {
    json!({
        "Correlation-Id": {
            "description": "Names this request in the server's log, and in all the events that it made.",
            "required": true,
            "schema": {"type": "string", "format": "uuid"},
        },
        "ETag": {"description": "The resource's `version`, in quotes.", "required": true, "schema": {"type": "string"}},
        "Idempotent-Replay": {
            "description": "This is the stored answer to an earlier request with the same `Idempotency-Key`.",
            "schema": {"type": "string", "const": "true"},
        },
        "Retry-After": {"description": "The seconds to wait.", "schema": {"type": "integer", "minimum": 0}},
        "WWW-Authenticate": {"description": "A bearer challenge.", "required": true, "schema": {"type": "string"}},
    })
}

fn problems(problem: &Value) -> Value {
    let response = |&(status, name, description): &(u16, &str, &str)| {
        let headers = match status {
            401 => &["Correlation-Id", "WWW-Authenticate"][..],
            429 | 503 => &["Correlation-Id", "Retry-After"],
            _ => &["Correlation-Id"],
        };
        let content = json!({PROBLEM_TYPE: {"schema": problem}});
        (
            name.to_owned(),
            json!({"description": description, "headers": header_references(headers), "content": content}),
        )
    };
    PROBLEMS.iter().map(response).collect()
}

pub(super) fn header_references(names: &[&str]) -> Value {
    names.iter().map(|name| (*name, json!({"$ref": format!("#/components/headers/{name}")}))).collect()
}
