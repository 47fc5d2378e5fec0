//! Turns a client's request into a question for the ledger.

use std::{collections::HashSet, str::FromStr};

use anyhow::{Context, Result, ensure};
use govledger_model::{CallTool, CallToolInSession};
use serde_json::Value;

use super::{
    Options,
    message::{CALL_TOOL, Request},
};
use crate::resource;

/// Names one argument of one tool, as `TOOL=ARGUMENT`.
///
/// The operator says which argument counts. Were it guessed, the model could add a harmless `path` that the
/// tool ignores.
#[derive(Debug, Clone)]
pub struct ToolArgument {
    tool: String,
    argument: String,
}

impl FromStr for ToolArgument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(tool, argument)| !tool.is_empty() && !argument.is_empty());
        let (tool, argument) = parts.ok_or("expected TOOL=ARGUMENT, such as write_file=path")?;
        Ok(Self { tool: tool.to_owned(), argument: argument.to_owned() })
    }
}

/// A call has one resource and one amount, so a second argument for a tool would go unchecked.
pub(super) fn require_one_per_tool(named: &[ToolArgument], what: &str) -> Result<()> {
    let mut tools = HashSet::new();
    for ToolArgument { tool, .. } in named {
        ensure!(
            tools.insert(tool),
            "two arguments are named as the {what} of `{tool}`, and a call has only one"
        );
    }
    Ok(())
}

pub(super) fn about(request: &Request, options: &Options) -> Result<CallToolInSession> {
    let call = if request.method == CALL_TOOL { tool(&request.params, options)? } else { method(request)? };
    Ok(call.in_session(options.session.clone()))
}

fn tool(params: &Value, options: &Options) -> Result<CallTool> {
    let name = params["name"].as_str().context("it names no tool")?;
    let mut call = CallTool::of(name.parse().context("its tool's name cannot be recorded")?);
    if let Some((argument, value)) = pick(&options.resources, name, &params["arguments"])? {
        let text = match value {
            Value::Number(number) => number.to_string(),
            _ => resource::any(value.as_str().with_context(|| format!("`{argument}` must be text"))?)?,
        };
        call.resource = Some(text.parse().with_context(|| format!("`{argument}` cannot be recorded"))?);
    }
    if let Some((argument, value)) = pick(&options.amounts, name, &params["arguments"])? {
        call.amount = Some(value.as_u64().with_context(|| format!("`{argument}` must be a whole amount"))?);
    }
    Ok(CallTool { arguments: params.get("arguments").filter(|value| !value.is_null()).cloned(), ..call })
}

/// Any other request counts as a call of the tool `mcp:<method>`.
fn method(request: &Request) -> Result<CallTool> {
    let name = format!("mcp:{}", request.method).parse().context("its method cannot be recorded")?;
    let mut arguments = request.params.clone();
    // `_meta` differs from one try to the next, so with it a retry would never match its approval.
    arguments.as_object_mut().map(|members| members.remove("_meta"));
    let uri = match request.method.starts_with("resources/") {
        true => member(&arguments, "uri")?.as_str().map(resource::any).transpose()?,
        false => None,
    };
    Ok(CallTool {
        resource: uri.map(|uri| uri.parse()).transpose().context("`uri` cannot be recorded")?,
        arguments: Some(arguments).filter(|value| !value.is_null()),
        ..CallTool::of(name)
    })
}

fn pick<'a>(
    named: &'a [ToolArgument],
    tool: &str,
    arguments: &'a Value,
) -> Result<Option<(&'a str, &'a Value)>> {
    let Some(named) = named.iter().find(|named| named.tool == tool) else { return Ok(None) };
    Ok(Some((&named.argument, member(arguments, &named.argument)?)))
}

/// Some servers match names in any letter case, and would read another member than the one that was judged.
fn member<'a>(object: &'a Value, name: &str) -> Result<&'a Value> {
    let fold = |name: &str| name.to_uppercase().to_lowercase();
    let mut names = object.as_object().into_iter().flat_map(|members| members.keys());
    ensure!(
        !names.any(|other| other != name && fold(other) == fold(name)),
        "`{name}` is spelled in another case"
    );
    Ok(&object[name])
}
