//! Asks Codex which hooks it runs, through `codex app-server`. Only Codex knows how it fingerprints a hook, and how
//! its layers of settings add up.

use std::{path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines, Take},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use super::settings::is_ours;

const PATIENCE: Duration = Duration::from_secs(30);
/// No more is read of all that it says.
const OUTPUT_BYTES: u64 = 32 << 20;

pub(super) struct Codex {
    input: ChildStdin,
    output: Lines<BufReader<Take<ChildStdout>>>,
    server: Child,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedHook {
    pub(super) key: String,
    pub(super) current_hash: String,
    pub(super) event_name: String,
    #[serde(default)]
    command: Value,
    enabled: bool,
    trust_status: String,
}

impl ListedHook {
    pub(super) fn runs(&self) -> bool {
        self.enabled && ["trusted", "managed"].contains(&self.trust_status.as_str())
    }
}

impl Codex {
    pub(super) async fn start() -> Result<Self> {
        let mut command = Command::new("codex");
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server =
            command.kill_on_drop(true).spawn().context("cannot start `codex`, to ask it about its hooks")?;
        let (input, output) =
            server.stdin.take().zip(server.stdout.take()).context("`codex` has no pipes")?;
        let mut codex = Self { input, output: BufReader::new(output.take(OUTPUT_BYTES)).lines(), server };
        let client = json!({ "name": "govledger", "version": env!("CARGO_PKG_VERSION") });
        codex.ask("initialize", json!({ "clientInfo": client })).await?;
        codex.send(json!({ "method": "initialized" })).await?;
        Ok(codex)
    }

    /// Govledger's hooks, of those that Codex finds for a project. It finds none in a project that it does not trust.
    pub(super) async fn hooks(&mut self, project: &Path) -> Result<Vec<ListedHook>> {
        let answer = self.ask("hooks/list", json!({ "cwds": [project] })).await?;
        let hooks =
            Vec::<ListedHook>::deserialize(&answer["data"][0]["hooks"]).context("Codex lists no hooks")?;
        Ok(hooks.into_iter().filter(|hook| is_ours(&hook.command)).collect())
    }

    /// Merges members into a table of the user's `config.toml`.
    pub(super) async fn configure(&mut self, table: &str, members: Value) -> Result<()> {
        let edit = json!({ "keyPath": table, "value": members, "mergeStrategy": "upsert" });
        self.ask("config/batchWrite", json!({ "edits": [edit], "reloadUserConfig": true })).await.map(drop)
    }

    /// It ends when its input does.
    pub(super) async fn stop(self) {
        let Self { input, mut server, .. } = self;
        drop(input);
        let _ = tokio::time::timeout(PATIENCE, server.wait()).await;
    }

    async fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        tokio::time::timeout(PATIENCE, self.exchange(method, params))
            .await
            .context("Codex does not answer")?
    }

    async fn exchange(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(json!({ "id": 1, "method": method, "params": params })).await?;
        loop {
            let line = self.output.next_line().await?;
            let mut message: Value = serde_json::from_str(&line.context("`codex app-server` has ended")?)?;
            match message.get("error") {
                _ if message.get("method").is_some() => {}
                Some(error) => bail!("Codex refuses `{method}`: {}", error["message"]),
                None => return Ok(message["result"].take()),
            }
        }
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes()).await?)
    }
}
