//! A webhook's secrets, and the signatures that they make.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use govledger_ledger::{Ledger, WEBHOOKS_FOLDER, read_file, replace_file};
use govledger_model::CompanyId;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "whsec_";

/// A webhook's secrets, a line each in its file. Every one signs, so a receiver can move from one to the next.
pub(super) struct Secrets(Vec<Vec<u8>>);

impl Secrets {
    /// Servers of one database share the first secret, until an operator replaces it in the file.
    pub(super) async fn open(
        ledger: &Ledger,
        name: &str,
        company: Option<CompanyId>,
    ) -> Result<(Self, PathBuf)> {
        let path = ledger.data_dir().join(WEBHOOKS_FOLDER).join(format!("{name}.secret"));
        let key =
            company.map_or_else(|| ledger.server_key("webhooks"), |company| ledger.webhook_key(company));
        let (seeds, key, name) = (ledger.seeds(), hmac(&key, name)?, format!("secret of webhook `{name}`"));
        let Some(bytes) = read_file(&path)? else {
            let secret = seeds.issue(&name, &key).await?;
            replace_file(&path, &format!("{PREFIX}{}\n", BASE64_STANDARD.encode(secret)))?;
            return Ok((Self(vec![secret.into()]), path));
        };
        let secrets = Self::parse(&String::from_utf8_lossy(&bytes));
        let secrets = secrets.with_context(|| format!("cannot use `{}`", path.display()))?;
        seeds.notice(&name, &key, |secret| secrets.0 == [secret]).await?;
        Ok((secrets, path))
    }

    fn parse(text: &str) -> Result<Self> {
        let decode = |word: &str| {
            let secret = BASE64_STANDARD.decode(word.strip_prefix(PREFIX)?).ok();
            secret.filter(|secret| (24..=64).contains(&secret.len()))
        };
        let secrets: Option<Vec<_>> =
            text.trim_start_matches('\u{feff}').split_whitespace().map(decode).collect();
        let secrets = secrets.context("a secret is `whsec_` and then 24 to 64 bytes in base64")?;
        ensure!(!secrets.is_empty(), "it holds no secret");
        Ok(Self(secrets))
    }

    /// The value of `webhook-signature`.
    pub(super) fn sign(&self, id: &str, timestamp: &str, body: &str) -> Result<String> {
        let content = format!("{id}.{timestamp}.{body}");
        let sign = |secret: &Vec<u8>| Ok(format!("v1,{}", BASE64_STANDARD.encode(hmac(secret, &content)?)));
        Ok(self.0.iter().map(sign).collect::<Result<Vec<_>>>()?.join(" "))
    }
}

fn hmac(key: &[u8], content: &str) -> Result<[u8; 32]> {
    Ok(Hmac::<Sha256>::new_from_slice(key)?.chain_update(content).finalize().into_bytes().into())
}
