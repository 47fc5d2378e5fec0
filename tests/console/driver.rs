//! One headless Chromium, behind a WebDriver server of its own.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Child, Command},
    time::Duration,
};

use govledger_client::{BoxError, Http, Transport};
use reqwest::{Method, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{block_on, eventually};

const FLAGS: [&str; 12] = [
    "--headless",
    "--lang=en-US",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    // These spare the processor work that no test sees.
    "--disable-features=BackForwardCache,InitialWebUI,RenderDocument,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    "--disable-smooth-scrolling",
    "--disable-software-rasterizer",
];

/// Dropping it ends both programs.
pub(super) struct Driver {
    http: Http,
    session: String,
    child: Child,
    folder: TempDir,
}

/// Starts `chromedriver`, and gives its port. It takes a port that is free for IPv6, and exits if IPv4 has that one
/// in use, so it gets a few tries.
fn listen(output: &Path) -> (Child, String) {
    let said = || fs::read_to_string(output).unwrap();
    let port = || Some(said().split_once("successfully on port ")?.1.split_once('.')?.0.to_owned());
    for _ in 0..5 {
        let file = fs::File::create(output).unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").stdout(file.try_clone().unwrap()).stderr(file);
        let mut child = command.spawn().expect("chromedriver is on the PATH");
        eventually("chromedriver names its port", || port().is_some() || child.try_wait().unwrap().is_some());
        match port() {
            Some(port) => return (child, port),
            None => assert!(said().contains("port not available"), "{}: {}", child.wait().unwrap(), said()),
        }
    }
    panic!("chromedriver found no port: {}", said());
}

impl Driver {
    pub(super) fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let (child, port) = listen(&folder.path().join("output"));
        let http = Http::new(&"http://127.0.0.1".parse().unwrap()).unwrap();
        let mut driver = Self { http, session: format!("http://127.0.0.1:{port}/session"), child, folder };
        let session = driver.post("", json!({"capabilities": {"alwaysMatch": driver.capabilities()}}));
        driver.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        driver
    }

    fn capabilities(&self) -> Value {
        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", self.folder.path().join("profile").display()));
        // Chromium refuses to start as root with its sandbox.
        if self.folder.path().metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox".to_owned());
        }
        json!({
            "goog:chromeOptions": {"args": flags, "prefs": {"download.default_directory": self.downloads()}},
            "acceptInsecureCerts": true,
            "goog:loggingPrefs": {"browser": "WARNING"},
        })
    }

    pub(super) fn downloads(&self) -> PathBuf {
        self.folder.path().join("downloads")
    }

    #[track_caller]
    pub(super) fn post(&self, path: &str, body: Value) -> Value {
        self.send(Method::POST, path, &body).expect(path)
    }

    /// A command of the DevTools protocol.
    #[track_caller]
    pub(super) fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    /// Runs the body of a function in the page. It fails while the page is being replaced.
    pub(super) fn run(&self, script: &str, arguments: Value) -> Result<Value, BoxError> {
        self.send(Method::POST, "/execute/sync", &json!({"script": script, "args": arguments}))
    }

    #[track_caller]
    pub(super) fn press_keys(&self, keys: &str) {
        let stroke = |key: char| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let strokes: Vec<_> = keys.chars().flat_map(stroke).collect();
        self.post("/actions", json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}));
    }

    fn send(&self, method: Method, path: &str, body: &Value) -> Result<Value, BoxError> {
        let mut request = Request::new(method, format!("{}{path}", self.session).parse()?);
        *request.body_mut() = Some(body.to_string().into());
        *request.timeout_mut() = Some(Duration::from_secs(120));
        block_on(async {
            let response = self.http.send(request).await?;
            let (status, mut answer) = (response.status(), response.json::<Value>().await?);
            match status.is_success() {
                true => Ok(answer["value"].take()),
                false => Err(answer["value"]["message"].to_string().into()),
            }
        })
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.send(Method::DELETE, "", &json!({})).ok();
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
