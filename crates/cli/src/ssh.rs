//! A person's SSH key. As git does, it leaves the secret to `ssh-keygen`, which knows passphrases, `ssh-agent` and
//! security keys.

use std::{
    fs,
    io::{self, ErrorKind, IsTerminal},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use govledger_model::{Fingerprint, PublicKey, Signature, Verbatim, limits};
use govledger_signatures::{NAMESPACE, fingerprint, ssh_public_key, verify};
use tokio::{process::Command, time::timeout};

use crate::{input, terminal::note};

/// How long a statement counts, and so how long `ssh-keygen` may wait for a person. The other half is for clocks that differ.
pub(crate) const SIGNING_SECONDS: u64 = limits::STATEMENT_SECONDS / 2;

pub(crate) struct SshKey {
    /// Absolute: the private key, or the `.pub` file of one that `ssh-agent` holds.
    pub path: PathBuf,
    pub public_key: PublicKey,
    pub fingerprint: Fingerprint,
}

impl SshKey {
    pub(crate) async fn open(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let read = async {
            let mut line = input::text(&path)?;
            if line.starts_with("-----BEGIN") {
                line = match path.with_added_extension("pub") {
                    public if public.exists() => input::text(&public)?,
                    _ => keygen(Command::new("ssh-keygen").args(["-y", "-f"]).arg(&path)).await?,
                };
            }
            let public_key = ssh_public_key(&line).map_err(Error::msg)?;
            anyhow::Ok((fingerprint(&public_key).map_err(Error::msg)?, public_key))
        };
        let (fingerprint, public_key) =
            read.await.with_context(|| format!("cannot use the SSH key `{}`", path.display()))?;
        Ok(Self { path, public_key, fingerprint })
    }

    pub(crate) async fn sign(&self, statement: Verbatim) -> Result<Signature> {
        // In a file, so that standard input is free for a passphrase.
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("statement");
        fs::write(&file, &*statement)?;
        if self.public_key.ssh.as_ref().is_some_and(|line| line.starts_with("sk-")) {
            note!("Touch your security key.");
        }
        let mut command = Command::new("ssh-keygen");
        let signed =
            keygen(command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(&self.path).arg(&file));
        signed.await.with_context(|| {
            let is_public = self.path.extension().is_some_and(|it| it == "pub");
            let hint = if is_public { ", whose private half `ssh-agent` must hold" } else { "" };
            format!("cannot sign with `{}`{hint}", self.path.display())
        })?;
        let armored = input::whole_text(&file.with_extension("sig"), 1)?.parse().ok();
        let signature = Signature { key: self.fingerprint.clone(), statement, ssh: armored, webauthn: None };
        verify(&self.public_key, &signature).map_err(|why| {
            anyhow!("`{}` did not sign as the key {}. {why}", self.path.display(), self.fingerprint)
        })?;
        Ok(signature)
    }
}

/// Runs `ssh-keygen`, and gives what it prints. It asks for a passphrase on the terminal itself.
async fn keygen(command: &mut Command) -> Result<String> {
    let input = if io::stdin().is_terminal() { Stdio::inherit() } else { Stdio::null() };
    let running = command.stdin(input).kill_on_drop(true).output();
    let output = match timeout(Duration::from_secs(SIGNING_SECONDS), running).await {
        Err(_) => bail!("`ssh-keygen` has not ended after {} minutes", SIGNING_SECONDS / 60),
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
            bail!("there is no `ssh-keygen` on the PATH: install OpenSSH 8.2 or later")
        }
        Ok(output) => output.context("cannot run `ssh-keygen`")?,
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    let lines =
        complaint.lines().map(|line| line.trim_matches(['@', ' ', '\r'])).filter(|line| !line.is_empty());
    ensure!(output.status.success(), "`ssh-keygen` says: {}", Vec::from_iter(lines).join(" "));
    Ok(String::from_utf8(output.stdout)?)
}
