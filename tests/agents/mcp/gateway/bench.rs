//! The gateway between two ends that the test plays, to send what no SDK would.

use std::{
    fmt::Display,
    fs::{File, OpenOptions},
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::harness::{Binary, Company, Ran, with};

pub(super) fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub(super) fn call(id: u64, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub(super) fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub(super) fn response(request: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

/// The request in the version that has no handshake.
pub(super) fn stateless(mut request: Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
    request
}

/// A tool whose arguments have these names.
pub(super) fn tool(name: &str, arguments: &[&str]) -> Value {
    let properties = Value::from_iter(arguments.iter().map(|name| (*name, json!({}))));
    json!({"name": name, "inputSchema": with(json!({"type": "object"}), json!({"properties": properties}))})
}

/// The beginning of a shell script that is a server: it answers the gateway's own request for its tools.
pub(super) const LISTS_NO_TOOLS: &str = r#"read line; echo '{"id":"govledger-1","result":{"tools":[]}}'"#;

/// One end of a connection.
pub(super) struct End<W> {
    pub(super) writer: W,
    lines: Receiver<String>,
}

impl<W: Write> End<W> {
    /// `is_handled` sees each line first.
    fn new(
        writer: W,
        reader: impl Read + Send + 'static,
        mut is_handled: impl FnMut(&str) -> bool + Send + 'static,
    ) -> Self {
        let (sender, lines) = channel();
        let heard = BufReader::new(reader).lines().map_while(Result::ok);
        thread::spawn(move || heard.filter(|line| !is_handled(line)).try_for_each(|line| sender.send(line)));
        Self { writer, lines }
    }

    pub(super) fn say(&mut self, line: impl Display) {
        self.writer.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub(super) fn hear_text(&mut self) -> String {
        self.lines.recv_timeout(Duration::from_secs(60)).expect("a line comes")
    }

    #[track_caller]
    pub(super) fn hear(&mut self) -> Value {
        let line = self.hear_text();
        serde_json::from_str(&line).expect(&line)
    }

    /// Takes the next request, and answers it.
    #[track_caller]
    pub(super) fn answers(&mut self, result: Value) -> Value {
        let request = self.hear();
        self.say(response(&request, result));
        request
    }

    /// Sends a request, and returns its response. What comes between is skipped.
    #[track_caller]
    pub(super) fn ask(&mut self, request: Value) -> Value {
        self.say(&request);
        loop {
            let heard = self.hear();
            if heard["id"] == request["id"] && heard.get("method").is_none() {
                return heard;
            }
        }
    }
}

/// A server that is the test itself, behind two named pipes. On its own it lists its tools, one on each page, and
/// tells the gateway's check that it needs no handshake.
pub(super) struct Puppet {
    pub(super) end: End<File>,
    folder: TempDir,
}

impl Puppet {
    pub(super) fn new(tools: &[Value]) -> Self {
        let folder = TempDir::new().unwrap();
        Ran::of(Command::new("mkfifo").current_dir(&folder).args(["in", "out"])).exits(0);
        let open = |name| OpenOptions::new().read(true).write(true).open(folder.path().join(name)).unwrap();
        let (tools, mut output) = (tools.to_vec(), open("out"));
        let lists = move |line: &str| {
            let asked = serde_json::from_str::<Value>(line).unwrap_or_default();
            let index = asked["params"]["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
            let mut page =
                json!({"tools": Vec::from_iter(tools.get(index)), "cacheScope": "public", "ttlMs": 9_000});
            if index + 1 < tools.len() {
                page["nextCursor"] = (index + 1).to_string().into();
            }
            let is_probe = asked["params"]["clientInfo"]["name"] == "govledger";
            let answer = if is_probe {
                json!({"id": asked["id"], "error": {"code": -32_601, "message": "no handshake"}})
            } else {
                response(&asked, page)
            };
            (is_probe || asked["method"] == "tools/list")
                && output.write_all(format!("{answer}\n").as_bytes()).is_ok()
        };
        Self { end: End::new(open("out"), open("in"), lists), folder }
    }

    /// The end of a gateway's command line.
    pub(super) fn command(&self) -> Vec<String> {
        let script = format!("cd '{}'; cat out & cat > in; kill $!", self.folder.path().display());
        ["--", "sh", "-c", &script].map(String::from).into()
    }
}

/// `govledger mcp --wrap` on standard input and output.
pub(super) struct Wrapper {
    pub(super) end: End<ChildStdin>,
    process: Process,
}

struct Process {
    child: Child,
    log: NamedTempFile,
    _home: Binary,
}

impl Wrapper {
    pub(super) fn start(home: Binary, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Self {
        let (mut command, log) = (home.command(&["mcp", "--wrap"]), NamedTempFile::new().unwrap());
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let end = End::new(child.stdin.take().unwrap(), child.stdout.take().unwrap(), |_| false);
        Self { end, process: Process { child, log, _home: home } }
    }

    /// Waits for its end, and gives its exit code and its log.
    pub(super) fn ended(&mut self) -> (Option<i32>, String) {
        (self.process.child.wait().unwrap().code(), std::fs::read_to_string(&self.process.log).unwrap())
    }

    pub(super) fn hang_up(self) -> Option<i32> {
        let Self { end, mut process } = self;
        drop(end);
        process.child.wait().unwrap().code()
    }

    pub(super) fn terminate(&mut self) -> Option<i32> {
        self.process.terminate()
    }

    pub(super) fn kill(&mut self) {
        self.process.child.kill().unwrap();
    }
}

impl Process {
    fn terminate(&mut self) -> Option<i32> {
        if self.child.try_wait().unwrap().is_none() {
            Ran::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.child.id())]));
        }
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.terminate();
    }
}

/// A gateway of the agent `scout`, with a puppet behind it.
pub(super) struct Bench {
    pub(super) gateway: Wrapper,
    puppet: Puppet,
}

impl Bench {
    pub(super) fn new(company: &Company, options: &[&str], tools: &[Value]) -> Self {
        let puppet = Puppet::new(tools);
        let arguments: Vec<_> = options.iter().map(ToString::to_string).chain(puppet.command()).collect();
        Self { gateway: Wrapper::start(Binary::by(company, "scout"), &arguments), puppet }
    }

    pub(super) fn client(&mut self) -> &mut End<ChildStdin> {
        &mut self.gateway.end
    }

    pub(super) fn server(&mut self) -> &mut End<File> {
        &mut self.puppet.end
    }

    /// The server gets this request next, and the client gets its result.
    #[track_caller]
    pub(super) fn passes(&mut self, request: Value, result: Value) {
        self.client().say(&request);
        let got = self.server().answers(result.clone());
        assert_eq!((&got["method"], &got["params"]), (&request["method"], &request["params"]));
        assert_eq!(self.client().hear(), response(&request, result));
    }

    #[track_caller]
    pub(super) fn allows(&mut self, tool: &str, arguments: Value) {
        self.passes(call(1, tool, arguments), json!({"content": []}));
    }

    #[track_caller]
    pub(super) fn blocks(&mut self, tool: &str, arguments: Value, why: &str) {
        super::is_blocked(self.client().ask(call(1, tool, arguments))["result"].clone(), why);
    }

    /// The server has got nothing since it was last heard.
    #[track_caller]
    pub(super) fn is_quiet(&mut self) {
        self.passes(request("quiet", "ping", json!({"probe": true})), json!({}));
    }
}
