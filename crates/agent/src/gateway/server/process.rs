//! A server that is a child process.

use std::{ffi::OsString, future::pending, pin::pin, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use tokio::{
    io::BufReader,
    process::{Child, ChildStdin, ChildStdout, Command},
    sync::mpsc,
    time::timeout,
};

use super::{Event, Port};
use crate::gateway::protocol::lines::{Line, Lines, write_line};

/// The time from SIGTERM to SIGKILL. Clients give the gateway itself two seconds.
const LAST_MOMENT: Duration = Duration::from_secs(1);

pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    output: ChildStdout,
    watchdog: Option<Child>,
}

pub(super) fn start(command: &[OsString]) -> Result<Process> {
    let (program, arguments) = command.split_first().context("name the server's command after `--`")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    // With the agent's token, the server could ask and settle in the agent's name.
    command.env_remove("GOVLEDGER_TOKEN").env_remove("GOVLEDGER_MCP_HEADERS");
    // A launcher such as `npx` has the real server as its child, which only a signal to the group reaches.
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command.spawn().with_context(|| format!("cannot start `{}`", program.display()))?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).context("the server has no pipes")?;
    Ok(Process { watchdog: watchdog(&child), child, input, output })
}

/// A shell in the server's process group, which ends that group when its input closes. So the server also ends with
/// a gateway that has no time to act, as at SIGKILL or when its terminal closes.
#[cfg(unix)]
fn watchdog(server: &Child) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "read _; trap '' TERM HUP; kill -TERM 0; sleep 1; kill -KILL 0"]);
    shell.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = shell.process_group(i32::try_from(server.id()?).ok()?).spawn();
    started.inspect_err(|error| tracing::debug!(%error, "the wrapped server has no watchdog")).ok()
}

#[cfg(not(unix))]
fn watchdog(_: &Child) -> Option<Child> {
    None
}

pub(super) async fn run(Process { mut child, mut input, output, watchdog }: Process, port: Port) -> String {
    let Port { mut outgoing, events, ending } = port;
    let group = child.id();
    let write = async {
        while let Some(message) = Port::next(&mut outgoing, &ending).await {
            if write_line(&mut input, message.line).await.is_err() {
                break;
            }
        }
        drop(input);
        // If the server has gone, the end of its output says so.
        pending().await
    };
    let read = async {
        let mut reading = pin!(read(output, &events));
        let outcome = tokio::select! {
            outcome = &mut reading => outcome,
            // A child of the server's may keep its output open for ever.
            _ = child.wait() => timeout(super::GRACE, reading).await.unwrap_or(Ok(())),
        };
        if let Err(error) = outcome {
            return format!("cannot read from the wrapped server: {error}");
        }
        match timeout(super::GRACE, child.wait()).await {
            Ok(Ok(status)) => format!("the wrapped server ended ({status})"),
            Ok(Err(_)) | Err(_) => "the wrapped server closed its output".to_owned(),
        }
    };
    let why = tokio::select! {
        why = read => why,
        why = write => why,
        () = ending.out_of_time() => "the gateway has stopped the wrapped server".to_owned(),
    };
    end_group(&mut child, watchdog, group).await;
    let _ = timeout(LAST_MOMENT, child.kill()).await;
    why
}

async fn read(output: ChildStdout, events: &mpsc::Sender<Event>) -> std::io::Result<()> {
    let mut lines = Lines::new(BufReader::with_capacity(64 << 10, output));
    while let Some(line) = lines.next().await? {
        let event = match line {
            Line::Whole(line) => Event::Message(String::from_utf8_lossy(&line).into_owned(), None),
            Line::TooLong(fragment) => Event::TooLong(fragment),
        };
        let _ = events.send(event).await;
    }
    Ok(())
}

/// Ends the server and all that it has started.
#[cfg(unix)]
async fn end_group(child: &mut Child, watchdog: Option<Child>, group: Option<u32>) {
    use nix::{
        sys::signal::{Signal, killpg},
        unistd::Pid,
    };

    let Some(group) = group.and_then(|id| i32::try_from(id).ok()).map(Pid::from_raw) else { return };
    let _ = killpg(group, Signal::SIGTERM);
    let ended = async {
        // Until it is reaped, it counts as a member of the group.
        if let Some(mut watchdog) = watchdog {
            let _ = watchdog.wait().await;
        }
        let _ = child.wait().await;
        while killpg(group, None).is_ok() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    if timeout(LAST_MOMENT, ended).await.is_err() {
        let _ = killpg(group, Signal::SIGKILL);
    }
}

#[cfg(not(unix))]
async fn end_group(_: &mut Child, _: Option<Child>, _: Option<u32>) {}
