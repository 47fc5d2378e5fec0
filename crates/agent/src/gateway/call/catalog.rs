//! The tools that the server lists.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use crate::gateway::{
    Options, Server, ToolArgument,
    protocol::{
        json::Object,
        message::{self, Answer, CALL_TOOL, LIST_TOOLS, METHOD_NOT_FOUND},
    },
    server::link::Link,
};

/// The official filesystem server has this tool, as have those that follow it.
pub(crate) const LIST_FOLDERS: &str = "list_allowed_directories";
const PATIENCE: Duration = Duration::from_secs(60);
const CATALOG_BYTES: usize = 32 << 20;

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    /// Each tool's input schema.
    schemas: BTreeMap<String, Value>,
    /// The lines in which a file server has named its folders.
    pub(super) folders: Vec<PathBuf>,
    /// The size of the pages that it was made from.
    bytes: usize,
}

impl Catalog {
    /// Asks the server for every page, in the protocol version of a request with these parameters.
    pub(crate) async fn fetch(link: &Arc<Link>, like: &Object, options: &Options) -> Result<Self> {
        let fetched = async {
            let mut catalog = Self::read_pages(link, message::params_like(like)).await?;
            if catalog.is_file_server() && matches!(options.server, Server::Command(_)) {
                catalog.folders = Self::read_folders(link, message::params_like(like)).await?;
            }
            Ok(catalog)
        };
        tokio::time::timeout(PATIENCE, fetched)
            .await
            .unwrap_or_else(|_| Err(anyhow!("it did not answer")))
            .context("cannot list the MCP server's tools")
    }

    async fn read_pages(link: &Arc<Link>, mut params: Object) -> Result<Self> {
        let mut catalog = Self::default();
        while !catalog.is_full() {
            let page = match link.ask(LIST_TOOLS, params.clone()).await.map_err(|lost| anyhow!(lost.why))? {
                Answer::Result(page) => page,
                Answer::Error(error) if error.get("code") == Some(METHOD_NOT_FOUND) => return Ok(catalog),
                Answer::Error(error) => bail!("{}", error.text("message").unwrap_or_default()),
            };
            catalog.add(&page);
            match page.text("nextCursor").filter(|cursor| !cursor.is_empty()) {
                Some(cursor) => params.set("cursor", &cursor),
                None => return Ok(catalog),
            }
        }
        bail!("the list does not end")
    }

    /// A command line cannot tell them: a shell, a launcher or a file of settings may stand between.
    async fn read_folders(link: &Arc<Link>, params: Object) -> Result<Vec<PathBuf>> {
        let params = params.with("name", LIST_FOLDERS).with("arguments", &Object::default());
        let answer = link.ask(CALL_TOOL, params).await.map_err(|lost| anyhow!(lost.why))?;
        let result = answer.result().filter(|result| result.get("isError") != Some(true));
        let content = result.and_then(|result| result.get::<Vec<Object>>("content")).unwrap_or_default();
        let texts: Vec<_> = content.iter().filter_map(|part| part.text("text")).collect();
        let lines = texts.iter().flat_map(|text| text.split('\n')).filter(|line| !line.is_empty());
        let is_heading = |line: &&str| line.ends_with(':') && !line.starts_with('/');
        Ok(lines.skip_while(is_heading).map(PathBuf::from).collect())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes >= CATALOG_BYTES
    }

    pub(crate) fn add(&mut self, page: &Object) {
        self.bytes += page.raw("tools").map_or(0, |tools| tools.get().len()).max(4 << 10);
        let tools = page.get::<Vec<Object>>("tools").unwrap_or_default();
        self.schemas.extend(
            tools.iter().filter_map(|it| Some((it.text("name")?, it.get("inputSchema").unwrap_or_default()))),
        );
    }

    pub(crate) fn schema(&self, tool: &str) -> &Value {
        self.schemas.get(tool).unwrap_or(&Value::Null)
    }

    pub(crate) fn is_file_server(&self) -> bool {
        self.schemas.contains_key(LIST_FOLDERS)
    }

    /// An option with a misspelled name would leave the real tool or argument unchecked.
    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        for (option, named) in options.tool_arguments() {
            let (tool, argument) = (&named.tool, &named.argument);
            let Some(schema) = self.schemas.get(tool) else {
                bail!(
                    "`{option} {tool}={argument}`: the server has no tool `{tool}`. {}",
                    it_has(self.schemas.keys())
                );
            };
            let takes_any = schema.get("additionalProperties").is_some_and(|others| others != false);
            if let Some(properties) =
                schema["properties"].as_object().filter(|it| !it.is_empty() && !takes_any)
                && !properties.contains_key(argument)
            {
                bail!(
                    "`{option} {tool}={argument}`: `{tool}` has no argument `{argument}`. {}",
                    it_has(properties.keys())
                );
            }
        }
        for ToolArgument { tool, argument } in &options.amounts {
            let kind = self.schema(tool)["properties"][argument]["type"].as_str().unwrap_or("number");
            ensure!(
                matches!(kind, "integer" | "number"),
                "`--amount {tool}={argument}`: that argument has the type `{kind}`, and an amount is a number"
            );
        }
        Ok(())
    }
}

fn it_has<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.take(100).map(String::as_str).collect();
    format!("It has {}.", if names.is_empty() { "none".to_owned() } else { names.join(", ") })
}
