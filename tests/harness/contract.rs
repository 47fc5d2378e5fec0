//! Holds every answer against the OpenAPI document.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, Mutex},
};

use jsonschema::Validator;
use serde_json::{Value, json};

use super::Reply;

pub(crate) static OPENAPI: LazyLock<Value> = LazyLock::new(govledger_server::openapi);

/// By schema. Each is compiled when the first answer needs it.
static VALIDATORS: Mutex<BTreeMap<String, Arc<Validator>>> = Mutex::new(BTreeMap::new());

#[track_caller]
pub(super) fn check(method: &str, path: &str, reply: &Reply) {
    let Some(operation) = operation(method, path) else {
        return assert!(reply.status >= 400 || !path.starts_with("/api/"), "undocumented route: {reply:?}");
    };
    let response = resolve(&operation["responses"][reply.status.to_string()]);
    let media_type = reply.header("content-type").unwrap_or_default();
    let mut contents = response["content"].as_object().into_iter().flatten();
    let Some((_, content)) = contents.find(|(name, _)| media_type.starts_with(name.as_str())) else {
        panic!("undocumented status or media type {media_type}: {reply:?}");
    };
    for (name, header) in response["headers"].as_object().into_iter().flatten() {
        assert!(resolve(header)["required"] != true || reply.header(name).is_some(), "no {name}: {reply:?}");
    }
    let json = reply.body.to_string();
    assert!(
        !json.contains(r#"{"$text":"#) && !json.contains(r#"{"$hash":"#),
        "a reference was not filled: {reply:?}"
    );
    if content["schema"]["type"] != "string"
        && let Err(error) = validator(&content["schema"]).validate(&reply.body)
    {
        panic!("against the OpenAPI document, at `{}`: {error}: {reply:?}", error.instance_path());
    }
}

/// Of the templates that fit the path, the one with the fewest parameters.
pub(crate) fn operation(method: &str, path: &str) -> Option<&'static Value> {
    let segments: Vec<_> = path.split('?').next()?.split('/').collect();
    let fits = |template: &str| {
        template.split('/').count() == segments.len()
            && template
                .split('/')
                .zip(&segments)
                .all(|(part, segment)| part == *segment || part.starts_with('{'))
    };
    let fitting = OPENAPI["paths"].as_object()?.iter().filter(|(template, _)| fits(template));
    fitting.min_by_key(|(template, _)| template.matches('{').count())?.1.get(method.to_lowercase())
}

/// Follows a `$ref` of the document.
pub(crate) fn resolve(value: &'static Value) -> &'static Value {
    value["$ref"].as_str().map_or(value, |pointer| OPENAPI.pointer(&pointer[1..]).unwrap())
}

fn validator(schema: &Value) -> Arc<Validator> {
    let compile = || {
        let whole = json!({"allOf": [schema], "components": {"schemas": OPENAPI["components"]["schemas"]}});
        Arc::new(jsonschema::options().should_validate_formats(true).build(&whole).unwrap())
    };
    Arc::clone(VALIDATORS.lock().unwrap().entry(schema.to_string()).or_insert_with(compile))
}
