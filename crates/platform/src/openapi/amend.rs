//! What the handlers' annotations cannot say.

use serde_json::{Map, Value, json};

const JSON: &str = "application/json";

pub(super) fn amend(api: &mut Value) {
    for (path, item) in members(&mut api["paths"]) {
        for (_, operation) in members(item) {
            describe_errors(path, &mut operation["responses"]);
        }
    }
    let all = api["components"]["schemas"].clone();
    for (_, schema) in members(&mut api["components"]["schemas"]) {
        if let Some(merged) = merged(schema, &all) {
            *schema = merged;
        }
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}

/// An error is a `Problem`, unless the route speaks another program's protocol or to a browser.
fn describe_errors(path: &str, responses: &mut Value) {
    let problem = json!({ "schema": { "$ref": "#/components/schemas/Problem" } });
    let text = json!({ "schema": { "type": "string" } });
    let object = json!({ "schema": { "type": "object" } });
    let is_page = members(responses).all(|(_, response)| response.get("content").is_none());
    let area = path.split('/').nth(1).unwrap_or_default();
    let content = match area {
        "auth" if is_page => json!({ JSON: problem, "text/html": text }),
        "clawhub" | "git" => json!({ JSON: problem, "text/plain": text }),
        // A `Problem`, or an error of JSON-RPC.
        "mcp" | "scim" => json!({ JSON: object }),
        _ => json!({ JSON: problem }),
    };
    responses["default"] = json!({ "description": "An error", "content": content });
    // OAuth's own errors come only once the path has been read.
    if let Some(own) = responses.pointer_mut("/400/content/application~1json/schema") {
        *own = json!({ "anyOf": [own.take(), problem["schema"]] });
    }
    if area == "scim" {
        for (_, response) in members(responses) {
            if let Some(body) = response.pointer("/content/application~1json").cloned() {
                response["content"] = json!({ "application/scim+json": body });
            }
        }
    }
}

/// A flattened field becomes `allOf`, which nothing satisfies if one part forbids the fields of
/// another. Such parts make one object.
fn merged(schema: &Value, all: &Value) -> Option<Value> {
    let resolve = |part: &Value| match part["$ref"].as_str() {
        Some(reference) => all[reference.rsplit('/').next().unwrap_or_default()].clone(),
        None => part.clone(),
    };
    let parts: Vec<_> = schema["allOf"].as_array()?.iter().map(resolve).collect();
    (parts.iter()).find(|part| part["additionalProperties"] == false)?;
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for part in &parts {
        properties.extend(part["properties"].as_object()?.clone());
        required.extend(part["required"].as_array().into_iter().flatten());
    }
    Some(json!({
        "type": "object",
        "description": schema["description"].as_str().unwrap_or_default(),
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    }))
}
