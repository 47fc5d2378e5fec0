//! Describes a tool to a client, from the same schemas as the API's.

use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    Mode,
    tools::{Effect, Tool},
};

pub(super) fn describe(tool: &Tool, mode: Mode) -> model::Tool {
    let (mut properties, mut required) = (JsonObject::new(), Vec::new());
    if tool.takes_id() {
        properties.insert("id".into(), json!({ "type": "string" }));
        required.push(json!("id"));
    }
    for input in tool.inputs.iter().map(|schema| schema()) {
        properties.extend(input["properties"].as_object().cloned().unwrap_or_default());
        required.extend(input["required"].as_array().cloned().unwrap_or_default());
    }
    let is_read = tool.effect == Effect::Read;
    properties.extend(mode.argument(tool).map(|(name, schema)| (name.to_owned(), schema)));

    let schema =
        [("type", json!("object")), ("properties", properties.into()), ("required", required.into())];
    let schema: JsonObject = schema.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    model::Tool::new(tool.name, tool.description, schema)
        .with_annotations(ToolAnnotations::new().read_only(is_read).open_world(false))
}

/// The schema of `T`, standing alone: many clients do not follow references.
pub(super) fn of<T: ToSchema>() -> Value {
    let mut named = Vec::new();
    T::schemas(&mut named);
    let named =
        named.into_iter().map(|(name, schema)| (format!("#/components/schemas/{name}"), json!(schema)));
    let mut schema = json!(T::schema());
    inline(&mut schema, &named.collect());
    schema
}

fn inline(schema: &mut Value, named: &JsonObject) {
    match schema {
        Value::Object(members) => {
            let target = members.remove("$ref").and_then(|name| named.get(name.as_str()?)?.as_object());
            for (name, value) in target.into_iter().flatten() {
                members.entry(name).or_insert_with(|| value.clone());
            }
            members.values_mut().for_each(|member| inline(member, named));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| inline(item, named)),
        _ => {}
    }
}
