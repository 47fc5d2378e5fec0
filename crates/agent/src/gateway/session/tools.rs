//! The server's tools: those that it has, and those that the agent gets to see.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};
use govledger_client::Error;
use govledger_model::{Name, ToolNames, limits};
use serde_json::json;
use tokio::time::sleep;

use super::Session;
use crate::gateway::{
    Locked,
    call::catalog::Catalog,
    protocol::{
        json::Object,
        message::{self, Answer, INITIALIZE, INITIALIZED, Notification, TOOLS_CHANGED},
    },
};

/// How often the ledger is asked whether a client that keeps its list should fetch it again.
const WATCH_INTERVAL: Duration = Duration::from_secs(10);
/// So many tools of a list are watched for that.
const WATCHED_TOOLS: usize = 10_000;

#[derive(Default)]
pub(super) struct Tools {
    catalog: tokio::sync::Mutex<Option<Arc<Catalog>>>,
    is_stale: AtomicBool,
    is_watched: AtomicBool,
    listed: Mutex<Listed>,
}

#[derive(Clone, Default)]
struct Listed {
    /// By the server.
    offered: BTreeSet<Name>,
    /// Of those, to the client.
    shown: BTreeSet<Name>,
}

impl Tools {
    pub(super) fn mark_stale(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
    }
}

impl Session {
    /// The server's tools. If the first list shows that an option is wrong, the session ends.
    pub(super) async fn catalog(&self, like: &Object) -> Result<Arc<Catalog>> {
        let mut known = self.tools.catalog.lock().await;
        if let Some(why) = self.failure.get() {
            return Err(anyhow!("{why}"));
        }
        let is_stale = self.tools.is_stale.swap(false, Ordering::Relaxed);
        if let Some(catalog) = known.clone().filter(|_| !is_stale) {
            return Ok(catalog);
        }
        let catalog =
            Catalog::fetch(&self.link, like, &self.options).await.inspect_err(|_| self.tools.mark_stale())?;
        if known.is_none() {
            catalog.check(&self.options).inspect_err(|error| self.fail(error.to_string()))?;
        }
        Ok(known.insert(Arc::new(catalog)).clone())
    }

    /// Reaches the server with no client, in whichever version it speaks, and holds the options against its tools.
    pub(crate) async fn check_server(&self) -> Result<()> {
        let client = json!({ "name": "govledger", "version": env!("CARGO_PKG_VERSION") });
        // Some servers list a tool only to a client that can serve it.
        let capabilities = json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} });
        let hello = Object::default().with("protocolVersion", "2025-11-25").with("clientInfo", &client);
        let hello = self.link.ask(INITIALIZE, hello.with("capabilities", &capabilities));
        let hello = tokio::time::timeout(Duration::from_secs(60), hello).await;
        let like = match hello.map_err(|_| anyhow!("the MCP server has not answered the handshake"))? {
            Ok(Answer::Result(_)) => {
                self.link.send(Notification::new(INITIALIZED, Object::default()).to_line());
                Object::default()
            }
            Ok(Answer::Error(_)) => {
                let meta = Object::default().with(message::VERSION_KEY, "2026-07-28");
                let meta =
                    meta.with(message::CLIENT_KEY, &client).with(message::CAPABILITIES_KEY, &capabilities);
                Object::default().with("_meta", &meta)
            }
            Err(lost) => return Err(anyhow!(lost.why)),
        };
        self.catalog(&like).await.map(drop)
    }

    /// Takes the tools that the agent can never call out of a page of the list.
    pub(super) async fn leave_out_tools(&self, params: &Object, page: &mut Object) -> Result<()> {
        if self.options.tool_arguments().next().is_some() && !self.is_closing() {
            self.catalog(params).await?;
        }
        // Not every server tells of a change, and the client is about to call what this page has.
        if let Some(catalog) = self.tools.catalog.lock().await.as_mut() {
            if catalog.is_full() {
                self.tools.mark_stale();
            } else {
                Arc::make_mut(catalog).add(page);
            }
        }
        let Some(mut tools) = page.get::<Vec<Object>>("tools") else { return Ok(()) };
        let offered: BTreeSet<Name> = tools.iter().filter_map(|tool| tool.get("name")).collect();
        // Hiding is a courtesy and no guard. A client may never ask again, so an outage must not empty its list.
        let shown = self.callable(&offered).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot ask which tools the agent may call, so all are listed");
            offered.clone()
        });
        if shown.is_empty() && !offered.is_empty() && !page.has("nextCursor") && !params.has("cursor") {
            tracing::warn!(
                "no tool is listed: the token is no model's, or its delegations and the policy allow none"
            );
        }
        tools.retain(|tool| tool.get("name").is_some_and(|name: Name| shown.contains(&name)));
        page.set("tools", &tools);
        if message::stateless_version(params).is_some() {
            page.set("cacheScope", "private");
            page.set("ttlMs", &0);
        }
        let mut listed = self.tools.listed.locked();
        if !params.has("cursor") {
            *listed = Listed::default();
        }
        for name in offered.into_iter().take(WATCHED_TOOLS.saturating_sub(listed.offered.len())) {
            listed.shown.extend(shown.get(&name).cloned());
            listed.offered.insert(name);
        }
        Ok(())
    }

    /// After a handshake a client keeps its list until it is told of a change, and a new rule is one.
    pub(super) fn announce_changes(self: &Arc<Self>, initialized: &mut Object) {
        initialized.edit("capabilities", |all| all.edit("tools", |tools| tools.set("listChanged", &true)));
        if !self.tools.is_watched.swap(true, Ordering::Relaxed) {
            tokio::spawn(self.closing.clone().run_until_cancelled_owned(self.clone().watch_tools()));
        }
    }

    async fn watch_tools(self: Arc<Self>) {
        loop {
            sleep(WATCH_INTERVAL).await;
            let Listed { offered, shown } = self.tools.listed.locked().clone();
            if let Some(callable) = self.callable(&offered).await.ok().filter(|callable| *callable != shown) {
                self.tools.listed.locked().shown = callable;
                self.deliver(Notification::new(TOOLS_CHANGED, Object::default()).to_line().into(), None)
                    .await;
            }
        }
    }

    async fn callable(&self, tools: &BTreeSet<Name>) -> Result<BTreeSet<Name>, Error> {
        let mut callable = BTreeSet::new();
        for chunk in Vec::from_iter(tools.iter().cloned()).chunks(limits::LIST_ITEMS) {
            callable
                .extend(self.ledger.callable_tools(&ToolNames { tools: chunk.to_vec() }).await?.value.tools);
        }
        Ok(callable)
    }
}
