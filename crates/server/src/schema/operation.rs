//! One route as an OpenAPI operation.

use govledger_model::{COMPANY_PREFIX, Family, IfMatch, ReceiptRef};
use serde_json::{Value, json};

use super::{
    Catalog, Type, members,
    openapi::{PROBLEMS, header_references},
    without_null,
};
use crate::route::{Content, Route};

/// Describes routes, and collects the schemas that they use.
pub(super) struct Describer {
    pub(super) requests: Catalog,
    pub(super) answers: Catalog,
}

impl Describer {
    pub(super) fn operation(&mut self, route: &Route, prefix: &str) -> Value {
        let path = format!("{prefix}{}", route.operation.path);
        let suffix =
            if prefix == COMPANY_PREFIX && !route.operation.path.is_empty() { "_in_company" } else { "" };
        let mut parameters: Vec<_> = path_parameters(&path).collect();
        parameters.extend(route.query.iter().flat_map(|query| self.query_parameters(*query)));
        parameters.extend(header_parameters(route));
        let mut operation = json!({
            "operationId": format!("{}{suffix}", route.operation.id),
            "summary": route.operation.summary,
            "tags": [route.topic],
            "parameters": parameters,
            "responses": self.responses(route, &path),
        });
        if let Some(body) = route.body {
            let schema = self.requests.add(body.0);
            let required = members(self.requests.resolve(&schema)).any(|(_, _, is_required)| is_required);
            operation["requestBody"] =
                json!({"required": required, "content": {"application/json": {"schema": schema}}});
        }
        if route.operation.is_public {
            operation["security"] = json!([]);
        }
        operation
    }

    fn query_parameters(&mut self, query: Type) -> Vec<Value> {
        let name = (query.0)(&mut Vec::new());
        self.requests.add(query.0);
        // Its members are parameters, so the object itself needs no place among the schemas.
        let object = self.requests.schemas.remove(name.as_ref()).unwrap_or_default();
        let parameter = |(name, schema, required)| {
            let mut parameter =
                json!({"name": name, "in": "query", "required": required, "schema": without_null(schema)});
            if let Some(description) =
                parameter["schema"].as_object_mut().and_then(|schema| schema.remove("description"))
            {
                parameter["description"] = description;
            }
            parameter
        };
        members(&object).map(parameter).collect()
    }

    fn responses(&mut self, route: &Route, path: &str) -> Value {
        let (content, is_versioned) = self.content(route);
        let mut headers = vec!["Correlation-Id"];
        headers.extend(is_versioned.then_some("ETag"));
        headers.extend(route.is_command.then_some("Idempotent-Replay"));
        let success = |description| json!({"description": description, "headers": header_references(&headers), "content": content});
        let mut responses = if route.operation.creates {
            json!({"201": success("Created."), "200": success("Nothing new was created.")})
        } else {
            json!({"200": success("The answer.")})
        };
        for (status, name, _) in PROBLEMS.iter().filter(|(status, ..)| can_fail_with(*status, route, path)) {
            responses[status.to_string()] = json!({"$ref": format!("#/components/responses/{name}")});
        }
        responses
    }

    /// The content of a success, and whether it has a version.
    fn content(&mut self, route: &Route) -> (Value, bool) {
        let as_json = |schema| json!({"application/json": {"schema": schema}});
        match route.content {
            Content::Text => (json!({route.operation.media_type: {"schema": {"type": "string"}}}), false),
            Content::Page(item) => (as_json(self.page_of(item)), false),
            Content::Json(resource) => {
                let schema = self.answers.add(resource.0);
                let is_versioned = self.has_version(&schema);
                (as_json(if route.is_command { self.with_receipt(schema) } else { schema }), is_versioned)
            }
        }
    }

    fn page_of(&mut self, item: Type) -> Value {
        let page = json!({
            "type": "object",
            "required": ["items"],
            "properties": {
                "items": {"type": "array", "items": self.answers.add(item.0)},
                "next_cursor": {"type": "string", "description": "Pass it as `cursor` to go on. Absent at the end."},
            },
        });
        let name = format!("{}Page", (item.0)(&mut Vec::new()));
        self.answers.schemas.insert(name.clone(), page);
        super::reference(&name)
    }

    fn with_receipt(&mut self, resource: Value) -> Value {
        let receipted = json!({
            "type": "object",
            "description": "A command's answer. It lacks `receipt` only if nothing was recorded, as in a dry run.",
            "properties": {"receipt": self.answers.add(Type::of::<ReceiptRef>().0)},
        });
        self.answers.schemas.insert("Receipted".to_owned(), receipted);
        json!({"allOf": [resource, super::reference("Receipted")]})
    }

    fn has_version(&self, schema: &Value) -> bool {
        let schema = self.answers.resolve(schema);
        schema["properties"]["version"]["type"] == "integer"
            || schema["allOf"].as_array().is_some_and(|parts| parts.iter().any(|part| self.has_version(part)))
    }
}

fn path_parameters(path: &str) -> impl Iterator<Item = Value> {
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    names.map(move |name| {
        let schema = if name == "id" && path.contains("/receipts/") {
            let families: Vec<_> = Family::ALL.iter().map(|family| family.as_str()).collect();
            json!({"type": "string", "pattern": format!("^({}):[0-9a-fA-F-]{{36}}$", families.join("|"))})
        } else {
            json!({"type": "string", "format": "uuid"})
        };
        json!({"name": name, "in": "path", "required": true, "schema": schema})
    })
}

fn header_parameters(route: &Route) -> impl Iterator<Item = Value> {
    let shared = |name| json!({"$ref": format!("#/components/parameters/{name}")});
    let if_match = match route.operation.if_match {
        IfMatch::Ignored => None,
        IfMatch::Honoured => Some(shared("If-Match")),
        IfMatch::Required => Some(json!({
            "name": "If-Match", "in": "header", "required": true, "schema": {"type": "string"},
            "description": "The `ETag` that the caller read.",
        })),
    };
    let key = route.is_command.then(|| shared("Idempotency-Key"));
    [key, if_match, route.operation.is_translated.then(|| shared("Accept-Language"))].into_iter().flatten()
}

fn can_fail_with(status: u16, route: &Route, path: &str) -> bool {
    match status {
        400 | 401 | 403 | 429 => !route.operation.is_public,
        404 => !route.operation.is_public || path.contains('{') || path.starts_with("/.well-known/"),
        408 | 413 => route.is_command || route.body.is_some(),
        409 | 422 => route.is_command,
        // A preview is refused as its command would be.
        423 => route.is_command || route.operation.is_translated,
        412 => route.operation.if_match != IfMatch::Ignored,
        428 => route.operation.if_match == IfMatch::Required,
        _ => true,
    }
}
