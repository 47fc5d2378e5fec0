//! The command that the form of a new agent stands for.

use govledger_model::{AmountSource, SetUpAgent};
use govledger_policy::cover;
use govledger_policy_tools::preset::{self, Folders};
use serde_json::{Value, json};

use crate::{
    fields::flawed,
    pages::{
        patterns::{self, refused},
        prelude::*,
    },
};

const EVERY_TOOL: &str = "tool:*";

/// Completes what one of the two below has made.
pub(super) async fn with_agent(visit: &Visit, fields: &Fields, mut terms: Value) -> Result<SetUpAgent> {
    let owner = visit.chosen(fields, "owner_id", &[Among::People]).await?;
    terms["agent"] =
        json!({"name": fields.get("name"), "kind": Kind::Model, "adapter_type": "http", "owner_id": owner});
    terms["reason"] = json!("Delegated at creation");
    fields.body_with(&[], terms)
}

pub(super) fn for_tools(visit: &Visit, fields: &Fields) -> Result<Value> {
    let (allow, ask) = (patterns::tools(fields, "allow")?, patterns::tools(fields, "ask")?);
    let mut scopes = match fields.get("others") {
        Some(_) => vec![patterns::pattern("others", EVERY_TOOL)?],
        None => [&allow[..], &ask[..]].concat(),
    };
    scopes.sort();
    scopes.dedup();
    if scopes.is_empty() {
        return Err(refused("allow", "Name a tool here or below, or let it use all other tools."));
    }
    let source = |typed: &str| {
        let pair = typed
            .split_once('=')
            .map(|(tool, argument)| (tool.trim(), argument.trim()))
            .filter(|(_, it)| !it.is_empty());
        let (tool, argument) = pair.ok_or_else(|| {
            refused("amounts", format!("`{typed}`: write a tool and its argument, as `refund=cents`."))
        })?;
        let action = patterns::tool("amounts", tool)?;
        if !cover(&scopes, &action) {
            return Err(refused("amounts", format!("`{tool}` is not among its tools. Is it misspelled?")));
        }
        Ok(AmountSource { action, amount_from: patterns::argument("amounts", argument)? })
    };
    let amounts = patterns::listed(fields, "amounts").map(source).collect::<Result<Vec<_>>>()?;
    let budget = visit.amount_in(fields, "budget")?;
    if budget.is_some() && amounts.is_empty() && !fields.has("sends_amounts") {
        return Err(refused(
            "amounts",
            "A call without an amount costs the budget nothing. Name the argument that holds it, or tick the box below.",
        ));
    }
    Ok(json!({
        "scopes": scopes, "allow": allow, "ask": ask, "amounts": amounts, "budget": budget,
        "resources": patterns::targets(fields, "resources")?,
        "observe": (fields.get("others") == Some("observe")).then_some(true),
    }))
}

pub(super) fn for_coding(fields: &Fields) -> Result<Value> {
    let (project, home) = (folder(fields, "project")?, folder(fields, "home")?);
    if format!("{home}/").starts_with(&format!("{project}/")) {
        return Err(refused(
            "project",
            format!("`{project}` holds the whole home folder. Name the project's own folder."),
        ));
    }
    let folders = Folders {
        logins: vec![format!("{home}/.config/govledger")],
        project: vec![project],
        home: vec![home],
    };
    let rules = preset::coding(&folders)
        .map_err(|error| refused("project", format!("These folders cannot stand in a rule: {error}.")))?;
    Ok(json!({"scopes": [EVERY_TOOL], "rules": rules}))
}

/// The server cannot look at the agent's machine, so it takes only a path that needs no resolving.
fn folder(fields: &Fields, field: &str) -> Result<String> {
    let typed = fields.get(field).ok_or_else(|| flawed(field, Flaw::Required))?;
    let path = typed.trim_end_matches('/');
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains('*');
    if !path.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_plain)) {
        return Err(refused(
            field,
            format!(
                "`{typed}`: write one folder's full path, which begins with `/` and has no `~`, `..` or `*`."
            ),
        ));
    }
    patterns::targets(&Fields::default().with(field, Some(&format!("{path}/*"))), field)?;
    Ok(path.to_owned())
}
