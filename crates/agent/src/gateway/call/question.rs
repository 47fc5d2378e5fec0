//! Turns a client's request into a question for the ledger.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use govledger_model::{CallTool, Resource, limits};
use serde_json::{Map, Value};

use super::{
    arguments::{Found, Kind, Search, fold},
    catalog::{Catalog, LIST_FOLDERS},
    paths::{Folders, Names},
};
use crate::{
    gateway::{
        Options, ToolArgument,
        protocol::{
            json::{self, Object},
            message::{CALL_TOOL, Request},
        },
    },
    resource,
};

/// With these a client goes on with a request that has asked for input.
pub(crate) const ROUND_MEMBERS: [&str; 2] = ["inputResponses", "requestState"];

/// A request, read as the server will read it.
#[derive(Clone, PartialEq)]
pub(crate) struct Asked {
    /// Any request but a tool's counts as a call of the tool `mcp:<method>`.
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    is_tool: bool,
}

#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) call: CallTool,
    pub(crate) has_relative_path: bool,
}

impl Asked {
    pub(crate) fn of(Request { method, params, .. }: &Request) -> Result<Self> {
        if method == CALL_TOOL {
            let arguments =
                params.raw("arguments").map(|it| json::exact(it.get())).transpose()?.unwrap_or_default();
            ensure!(arguments.is_object() || arguments.is_null(), "its arguments must be an object");
            return Ok(Self {
                tool: params.text("name").context("it names no tool")?,
                arguments,
                is_tool: true,
            });
        }
        let mut params = params.clone();
        // `_meta` differs from one try to the next, so with it a retry would never match its approval.
        params.retain(|name| name != "_meta" && !ROUND_MEMBERS.contains(&name));
        let arguments = Some(json::exact(&params.to_line())?).filter(|_| params.names().next().is_some());
        Ok(Self { tool: format!("mcp:{method}"), arguments: arguments.unwrap_or_default(), is_tool: false })
    }

    /// It looks at the disk.
    pub(crate) fn question(
        &self,
        options: &Options,
        catalog: &Catalog,
        folders: &Folders,
    ) -> Result<Question> {
        let name = self.tool.parse().context("its name cannot be recorded")?;
        let mut call = CallTool {
            arguments: Some(self.arguments.clone()).filter(|it| !it.is_null()),
            ..CallTool::of(name)
        };
        let names = if self.is_tool { self.names(options, catalog, folders)? } else { self.uris()? };
        match recordable(names.resources)?.as_slice() {
            [] => call.resources = (self.tool == LIST_FOLDERS).then(Vec::new),
            [one] => call.resource = Some(one.clone()),
            several => call.resources = Some(several.to_vec()),
        }
        call.mentions = Some(recordable(names.mentions)?).filter(|it| !it.is_empty());
        if !self.is_tool && self.tool == "mcp:prompts/get" {
            call = with_places_in(call, &self.arguments["arguments"], folders)?;
        }
        if let Some(argument) = self.named(&options.amounts).next() {
            let amount = whole_number(member(&self.arguments, argument)?);
            call.amount =
                Some(amount.with_context(|| format!("`{argument}` must be a whole amount, 0 or more"))?);
        }
        Ok(Question { call, has_relative_path: names.has_relative_path })
    }

    fn names(&self, options: &Options, catalog: &Catalog, folders: &Folders) -> Result<Names> {
        let is_plain = |name: &str| self.named(&options.not_paths).any(|it| it == name);
        let is_named = |name: &str| self.named(&options.resources).any(|it| it == name);
        let mut search = Search::new(&self.tool, catalog.schema(&self.tool), catalog.is_file_server());
        search.through(&self.arguments, |name| {
            !is_plain(name) && (!is_named(name) || may_be_list(&self.arguments[name]))
        });
        let mut locator = folders.locator(catalog, own_folders(&search.found));

        for argument in self.named(&options.resources) {
            for text in texts(member(&self.arguments, argument)?)
                .with_context(|| format!("`{argument}` must be text"))?
            {
                let is_path = search.is_path(argument) || catalog.is_file_server();
                if is_path && !is_plain(argument) { locator.path(&text)? } else { locator.name(&text)? }
            }
        }
        for Found { text, kind, .. } in &search.found {
            match kind {
                Kind::Declared | Kind::Undeclared => locator.path(text)?,
                Kind::Stray => locator.mention_target(text),
                Kind::StrayKey => locator.mention(text),
            }
        }
        // Or the model could add a harmless `path` that the tool ignores, and pass for a call that names its resource.
        if self.named(&options.resources).next().is_none()
            && !search.found.iter().any(|it| it.kind == Kind::Declared)
        {
            locator.demote();
        }
        Ok(locator.finish())
    }

    /// The MCP resources that a request reads or watches.
    fn uris(&self) -> Result<Names> {
        let uris = match self.tool.as_str() {
            "mcp:subscriptions/listen" => {
                member(member(&self.arguments, "notifications")?, "resourceSubscriptions")?
            }
            method if method.starts_with("mcp:resources/") => member(&self.arguments, "uri")?,
            _ => &Value::Null,
        };
        let mut names = Names::default();
        for uri in texts(uris).unwrap_or_default() {
            names.resources.push(resource::any(&uri)?);
            names.mentions.extend(Some(uri).filter(|uri| !names.resources.contains(uri)));
        }
        Ok(names)
    }

    fn named<'a>(&'a self, named: &'a [ToolArgument]) -> impl Iterator<Item = &'a str> {
        named.iter().filter(|it| self.is_tool && it.tool == self.tool).map(|it| it.argument.as_str())
    }
}

impl Question {
    /// Whether it names no place that `judged` does not.
    pub(crate) fn lies_within(&self, judged: &CallTool) -> bool {
        let resources = |call: &CallTool| {
            BTreeSet::from_iter(call.resource.iter().chain(call.resources.iter().flatten()).cloned())
        };
        let mentions = |call: &CallTool| BTreeSet::from_iter(call.mentions.iter().flatten().cloned());
        resources(&self.call).is_subset(&resources(judged))
            && mentions(&self.call).is_subset(&mentions(judged))
    }

    /// Adds the answers of a request that goes on with no call that the gateway knows, so that an approval shows and
    /// binds them too.
    pub(crate) fn with_round(mut self, params: &Object, folders: &Folders) -> Result<Self> {
        for (name, raw) in ROUND_MEMBERS.into_iter().filter_map(|name| Some((name, params.raw(name)?))) {
            let value = json::exact(raw.get())?;
            self.call = with_places_in(self.call, &value, folders)?;
            let arguments = self.call.arguments.get_or_insert_with(|| Map::new().into());
            let name = format!("mcp:{name}");
            ensure!(arguments.get(&name).is_none(), "the argument `{name}` is the gateway's own");
            arguments[name] = value;
        }
        Ok(self)
    }
}

/// The call, with each place in an input that has no schema as a mention: the answers to the server's questions, or
/// the arguments of a prompt.
pub(crate) fn with_places_in(mut call: CallTool, input: &Value, folders: &Folders) -> Result<CallTool> {
    let mut search = Search::new("", &Value::Null, false);
    search.through(input, |_| true);
    let mut locator = folders.locator(&Catalog::default(), Vec::new());
    for Found { text, kind, .. } in &search.found {
        match kind {
            Kind::Declared | Kind::Undeclared => locator.path(text)?,
            Kind::Stray | Kind::StrayKey => locator.mention(text),
        }
    }
    locator.demote();
    let mut mentions = locator.finish().mentions;
    add_urls(input, &mut |url| _ = mentions.insert(url.to_owned()));
    mentions.extend(call.mentions.iter().flatten().map(ToString::to_string));
    call.mentions = Some(recordable(mentions)?).filter(|it| !it.is_empty());
    Ok(call)
}

fn add_urls(value: &Value, add: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) if text.contains("://") && !text.trim().contains(char::is_whitespace) => {
            add(text.trim())
        }
        Value::Array(items) => items.iter().for_each(|item| add_urls(item, add)),
        Value::Object(members) => members.values().for_each(|member| add_urls(member, add)),
        Value::String(_) | Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Whether an argument is a string that a server may parse as a list.
fn may_be_list(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim_start().starts_with('['))
}

fn own_folders(found: &[Found]) -> Vec<PathBuf> {
    let folders =
        found.iter().filter(|it| it.is_base && it.kind != Kind::Stray).map(|it| Path::new(&it.text));
    folders.filter(|path| path.has_root()).map(Path::to_owned).take(8).collect()
}

fn recordable(names: impl IntoIterator<Item = String>) -> Result<Vec<Resource>> {
    let names: Vec<_> = names
        .into_iter()
        .map(|name| name.parse())
        .collect::<Result<_, _>>()
        .context("a path or name in it cannot be recorded")?;
    ensure!(
        names.len() <= limits::LIST_ITEMS,
        "it names more than {} places; split it up",
        limits::LIST_ITEMS
    );
    Ok(names)
}

/// A text, a number, or a list of those.
fn texts(value: &Value) -> Option<Vec<String>> {
    let text = |value: &Value| {
        value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
    };
    match value.as_array() {
        Some(items) => items.iter().map(text).collect(),
        None => Some(vec![text(value)?]),
    }
}

/// `1200.0` is one.
fn whole_number(value: &Value) -> Option<u64> {
    let is_whole = |float: &f64| float.fract() == 0.0 && (0.0..=limits::AMOUNT as f64).contains(float);
    value.as_u64().or_else(|| value.as_f64().filter(is_whole).map(|float| float as u64))
}

/// A server that matches names in any letter case would read another member than the one that was judged.
fn member<'a>(object: &'a Value, name: &str) -> Result<&'a Value> {
    let mut names = object.as_object().into_iter().flat_map(|members| members.keys());
    if names.any(|other| other != name && fold(other) == fold(name)) {
        bail!("`{name}` is spelled in another case");
    }
    Ok(&object[name])
}
