//! The tools that the server lists.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use crate::gateway::{
    Options,
    protocol::{
        json::Object,
        message::{self, Answer, LIST_TOOLS, METHOD_NOT_FOUND},
    },
    server::link::Link,
};

/// The official filesystem server has this tool, as have those that follow it.
pub(crate) const LIST_FOLDERS: &str = "list_allowed_directories";
const PATIENCE: Duration = Duration::from_secs(60);
const CATALOG_BYTES: usize = 32 << 20;

/// Each tool's input schema.
#[derive(Clone, Default)]
pub(crate) struct Catalog(BTreeMap<String, Value>);

impl Catalog {
    /// Asks the server for every page, in the protocol version of a request with these parameters.
    pub(crate) async fn fetch(link: &Arc<Link>, like: &Object) -> Result<Self> {
        let pages = tokio::time::timeout(PATIENCE, Self::read_pages(link, message::params_like(like))).await;
        pages
            .unwrap_or_else(|_| Err(anyhow!("it did not answer")))
            .context("cannot list the MCP server's tools")
    }

    async fn read_pages(link: &Arc<Link>, mut params: Object) -> Result<Self> {
        let (mut catalog, mut bytes) = (Self::default(), 0);
        while bytes < CATALOG_BYTES {
            let page = match link.ask(LIST_TOOLS, params.clone()).await.map_err(|lost| anyhow!(lost.why))? {
                Answer::Result(page) => page,
                Answer::Error(error) if error.get("code") == Some(METHOD_NOT_FOUND) => return Ok(catalog),
                Answer::Error(error) => bail!("{}", error.text("message").unwrap_or_default()),
            };
            bytes += page.raw("tools").map_or(0, |tools| tools.get().len()).max(4 << 10);
            catalog.add(&page);
            match page.text("nextCursor").filter(|cursor| !cursor.is_empty()) {
                Some(cursor) => params.set("cursor", &cursor),
                None => return Ok(catalog),
            }
        }
        bail!("the list does not end")
    }

    pub(crate) fn add(&mut self, page: &Object) {
        let tools = page.get::<Vec<Object>>("tools").unwrap_or_default();
        self.0.extend(
            tools.iter().filter_map(|it| Some((it.text("name")?, it.get("inputSchema").unwrap_or_default()))),
        );
    }

    pub(crate) fn schema(&self, tool: &str) -> &Value {
        self.0.get(tool).unwrap_or(&Value::Null)
    }

    pub(crate) fn is_file_server(&self) -> bool {
        self.0.contains_key(LIST_FOLDERS)
    }

    /// An option with a misspelled name would leave the real tool or argument unchecked.
    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        for (option, named) in options.tool_arguments() {
            let (tool, argument) = (&named.tool, &named.argument);
            let Some(schema) = self.0.get(tool) else {
                bail!(
                    "`{option} {tool}={argument}`: the server has no tool `{tool}`. {}",
                    it_has(self.0.keys())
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
        Ok(())
    }
}

fn it_has<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.take(100).map(String::as_str).collect();
    format!("It has {}.", if names.is_empty() { "none".to_owned() } else { names.join(", ") })
}
