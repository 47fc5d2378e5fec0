//! The real `govledger` binary, run by a user with a home of their own.

use std::{
    env,
    fs::{self, File},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{Company, Database, eventually};

const LOOPBACK: &str = "http://127.0.0.1:";

/// Commands run in that home, and inherit no `GOVLEDGER_*` variable.
pub(crate) struct Binary {
    home: TempDir,
    variables: Vec<(String, String)>,
}

impl Binary {
    pub(crate) const PATH: &str = env!("CARGO_BIN_EXE_govledger");

    pub(crate) fn new() -> Self {
        Self { home: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// With the company's address and the token that has this name in its environment.
    pub(crate) fn by(company: &Company, name: &str) -> Self {
        Self::new().env("GOVLEDGER_URL", &company.url).env("GOVLEDGER_TOKEN", &company.token(name))
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(Self::PATH);
        command.args(arguments);
        command
    }

    /// A script of the checkout, run by the same user.
    pub(crate) fn python(&self, script: &str) -> Command {
        let mut command = self.program(&python());
        command.arg(in_checkout(script));
        command
    }

    /// Any other program, run by the same user.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GOVLEDGER_"))
        {
            command.env_remove(name);
        }
        command.current_dir(self.home()).stdin(Stdio::null());
        command.env("HOME", self.home()).env("XDG_CONFIG_HOME", self.home().join(".config"));
        command.envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with_input(arguments, "")
    }

    pub(crate) fn run_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, input).unwrap();
        Ran::of(self.command(arguments).stdin(File::open(&file).unwrap()))
    }

    /// Runs `serve` on a free port, with any further options.
    pub(crate) fn serve(&self, database: &Database, options: &[&str]) -> Served {
        let mut command = self.command(&["serve", "--listen=127.0.0.1:0"]);
        command.args(database.arguments()).args(options);
        Served::spawn(command)
    }
}

/// An interpreter that has the packages of `tests/requirements.txt`.
pub(crate) fn python() -> String {
    env::var("GOVLEDGER_TEST_PYTHON").expect("GOVLEDGER_TEST_PYTHON is set, as by tests/run")
}

/// A program of the packages in `tests/agents/node/package.json`.
pub(crate) fn node_program(name: &str) -> String {
    let folder =
        env::var("GOVLEDGER_TEST_NODE_BIN").expect("GOVLEDGER_TEST_NODE_BIN is set, as by tests/run");
    format!("{folder}/{name}")
}

pub(crate) fn in_checkout(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Ran {
    arguments: String,
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        Self { arguments: arguments.join(" "), code: output.status.code(), stdout, stderr }
    }
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "`{}`:\n{}{}", self.arguments, self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        let output = format!("{}{}", self.stdout, self.stderr);
        assert!(output.contains(words), "`{}` does not say `{words}`:\n{output}", self.arguments);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stdout)
    }
}

/// A process that listens. Dropping it sends SIGKILL.
pub(crate) struct Served {
    pub(crate) url: String,
    child: Child,
    output: NamedTempFile,
}

impl Served {
    /// Starts a command, and waits until it prints its loopback address.
    pub(crate) fn spawn(mut command: Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let stream = || output.as_file().try_clone().unwrap();
        let child = command.stdout(stream()).stderr(stream()).spawn().unwrap();
        let mut served = Self { url: String::new(), child, output };
        eventually("the server prints its address", || {
            assert!(served.child.try_wait().unwrap().is_none(), "the server ended:\n{}", served.output());
            address_in(&served.output()).map(|url| served.url = url).is_some()
        });
        served
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// All that it has printed, on both streams.
    pub(crate) fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap()).into_owned()
    }

    /// Sends SIGTERM, and gives the exit code.
    pub(crate) fn terminate(&mut self) -> Option<i32> {
        signal("TERM", self.pid());
        self.child.wait().unwrap().code()
    }

    /// Sends SIGKILL.
    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.kill();
    }
}

fn address_in(output: &str) -> Option<String> {
    let (_, rest) = output.split_once(LOOPBACK)?;
    let (port, _) = rest.split_once(|letter: char| !letter.is_ascii_digit())?;
    Some(format!("{LOOPBACK}{port}"))
}

/// Sends a process of the test's own a signal.
pub(crate) fn signal(name: &str, pid: u32) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")])).exits(0);
}
