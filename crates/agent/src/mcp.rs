//! An MCP server on standard input and output, with tools for tasks, approvals, receipts and verification.

mod envelope;
mod mode;
mod schema;
mod stdio;
mod tools;

use anyhow::Context;
use govledger_client::Client;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use tokio::sync::Semaphore;

pub use self::mode::Mode;
use self::{
    stdio::Stdio,
    tools::{TOOLS, Tool},
};

const CALLS_AT_ONCE: usize = 64;

/// Serves until the client hangs up. The tools can do what the client's token may, and no more.
pub async fn serve(client: Client, mode: Mode) -> anyhow::Result<()> {
    let (transport, stalled) = Stdio::new();
    let server = Server { client, mode, calls: Semaphore::new(CALLS_AT_ONCE) };
    let served = async { anyhow::Ok(server.serve(transport).await?.waiting().await?) };
    let stopped = "cannot write to the client: it has stopped reading; start it again";
    stalled.run_until_cancelled(served).await.context(stopped)??;
    Ok(())
}

struct Server {
    client: Client,
    mode: Mode,
    calls: Semaphore,
}

impl Server {
    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| self.mode.offers(tool))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("govledger", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.mode.instructions())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools().map(|tool| schema::describe(tool, self.mode)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let tool = self.tools().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let busy = |_| {
            ErrorData::internal_error(format!("{CALLS_AT_ONCE} calls are unanswered: wait for one"), None)
        };
        let _place = self.calls.try_acquire().map_err(busy)?;
        let call = self.mode.call(&self.client, tool, request.arguments.unwrap_or_default());
        let outcome = context.ct.run_until_cancelled(call).await;
        let outcome = outcome.ok_or_else(|| ErrorData::internal_error("the request was cancelled", None))?;
        Ok(envelope::wrap(tool.name, outcome).into())
    }
}
