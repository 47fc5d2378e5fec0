//! Talking to a server: what all client commands do alike.

use anyhow::{Result, bail};
use govledger_client::{Answer, Call, Client, Error};
use govledger_model::{Fingerprint, Label, Me, Page, Statement, StepUp, TokenKind, WithSignature, limits};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    exit::{Explanation, usage},
    options::Options,
    output::{self, Names},
    signing,
    terminal::{self, note, say},
};

/// Which part of a list to print.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Limit {
    /// Print at most so many [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}

/// A client, with the options that say how to use it.
pub(crate) struct Session<'a> {
    pub client: Client,
    pub options: &'a Options,
    /// The key that an invitation adds, which its step-up names.
    invited_key: Option<Fingerprint>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(client: Client, options: &'a Options) -> Self {
        Self { client, options, invited_key: None }
    }

    /// The same caller, as they add this key. An invitation spends its code from `--totp` only now.
    pub(crate) async fn adding(&self, me: &Me, key: &Fingerprint) -> Result<Self> {
        let invited_key = me.credential.invitation.then(|| key.clone());
        let session = Self { invited_key, ..Self::new(self.client.clone(), self.options) };
        if me.credential.invitation && self.options.totp.is_some() && !self.options.dry_run {
            session.step_up(me).await?;
        }
        Ok(session)
    }

    /// Connects as the caller. A code from `--totp` is spent now, so that no refusal need be recorded first.
    pub(crate) async fn open(options: &'a Options) -> Result<Self> {
        let session = Self::new(options.client()?, options);
        if options.dry_run {
            return Ok(session);
        }
        match session.client.me().await {
            Ok(me) if me.credential.invitation => {}
            Ok(me) => {
                warn_of_expiry(&me);
                if options.totp.is_some() && me.step_up_fresh_until.is_none() {
                    session.step_up(&me).await?;
                }
            }
            Err(error)
                if options.totp.is_some()
                    || matches!(error, Error::Transport { .. } | Error::Timeout { .. }) =>
            {
                return Err(error.into());
            }
            // Root and run capabilities have no `/me`. Any other refusal, the command itself will meet.
            Err(_) => {}
        }
        Ok(session)
    }

    /// Sends a call, and again after step-up if the server wants that.
    pub(crate) async fn send<T: DeserializeOwned>(&self, call: &Call<T>) -> Result<Answer<T>> {
        match call.send().await {
            Err(error) if error.code() == Some("step_up_required") && !self.options.dry_run => {
                if !self.try_step_up(&self.client.me().await?.value).await? {
                    return Err(explained(
                        error,
                        "this needs a code from your authenticator: pass `--totp CODE`",
                    ));
                }
                Ok(call.send().await?)
            }
            Err(error) if error.code() == Some("signature_required") => {
                let me = self.client.me().await?.value;
                Err(explained(
                    error,
                    match self.profile_of(&me)?.and_then(|profile| profile.sign_with) {
                        Some(_) => {
                            "this needs a signature, and your profile's key does not count: see `govledger key list`"
                        }
                        None => signing::advice(&me),
                    },
                ))
            }
            answer => Ok(answer?),
        }
    }

    pub(crate) async fn step_up(&self, me: &Me) -> Result<()> {
        self.try_step_up(me).await?.then_some(()).ok_or_else(no_code)
    }

    /// The same, even for someone who has a key.
    pub(crate) async fn step_up_by_code(&self) -> Result<()> {
        self.try_code().await?.then_some(()).ok_or_else(no_code)
    }

    /// Steps up with the code that was given, else with the key, else with a code if there is someone to ask.
    async fn try_step_up(&self, me: &Me) -> Result<bool> {
        let has_key = signing::active_keys(me).next().is_some();
        if has_key
            && self.options.totp.is_none()
            && let Some(signer) = self.signer_of(me).await?
        {
            let signature = signer.sign_unconfirmed(Statement::step_up(me.credential.id)).await?;
            self.client.step_up_by_key(&WithSignature { signature }).await?;
            return Ok(true);
        }
        if !me.totp_enrolled && has_key && self.options.totp.is_none() {
            bail!(signing::advice(me));
        }
        if !me.totp_enrolled && !me.totp_unconfirmed {
            bail!("step-up needs an authenticator, and you have none: run `govledger totp enrol --confirm`");
        }
        self.try_code().await
    }

    async fn try_code(&self) -> Result<bool> {
        let code: Option<Label> = match &self.options.totp {
            Some(code) => Some(code.clone()),
            None => terminal::ask("Code from your authenticator")?
                .and_then(|code| code.replace(' ', "").parse().ok()),
        };
        let Some(code) = code else { return Ok(false) };
        self.client.step_up(&StepUp { code, key: self.invited_key.clone() }).await?;
        Ok(true)
    }

    /// Sends a command if it is confirmed. A dry run prints it, and has no answer.
    pub(crate) async fn submit<T: DeserializeOwned>(&self, call: Call<T>) -> Result<Option<Answer<T>>> {
        if self.options.dry_run {
            output::json(&request_of(&call))?;
            return Ok(None);
        }
        self.require_confirm()?;
        match self.send(&call).await {
            Err(error) => Err(self.with_conflicts_named(error).await),
            answer => answer.map(Some),
        }
    }

    pub(crate) fn require_confirm(&self) -> Result<()> {
        match self.options.confirm {
            true => Ok(()),
            false => Err(usage("nothing was changed: add `--confirm`, or `--dry-run` to see the request")),
        }
    }

    /// Submits a command, and prints its answer: as JSON, or as `sentence` and the receipt.
    pub(crate) async fn change<T: DeserializeOwned>(
        &self,
        call: Call<T>,
        sentence: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        match self.submit(call).await? {
            Some(answer) => self.announce(&answer, &sentence(&answer)),
            None => Ok(()),
        }
    }

    pub(crate) fn announce<T>(&self, answer: &Answer<T>, sentence: &str) -> Result<()> {
        if self.options.json {
            return output::json(&answer.json);
        }
        say!("{sentence}")?;
        if let Some(token) = answer.json["token"].as_str() {
            say!("Token, shown only this once: {token}")?;
        }
        answer.receipt.map_or(Ok(()), |receipt| say!("Receipt {} (event {})", receipt.id, receipt.sequence))
    }

    /// Prints one resource.
    pub(crate) async fn show<T>(&self, call: Call<T>) -> Result<()> {
        self.print(&self.send(&call.read_as::<Value>()).await?.value).await
    }

    pub(crate) async fn print(&self, resource: &Value) -> Result<()> {
        if self.options.json { output::json(resource) } else { self.names().await.record(resource) }
    }

    /// Prints a list, with these members as its columns.
    pub(crate) async fn list<T>(&self, call: Call<Page<T>>, limit: Limit, columns: &[&str]) -> Result<()> {
        let mut items = Vec::new();
        let collect = |page| {
            items.extend(page);
            Ok(())
        };
        self.each_page(call, limit, collect).await?;
        if self.options.json {
            return output::json(&json!({"items": items}));
        }
        if items.is_empty() {
            note!("There are none.");
            return Ok(());
        }
        self.names().await.table(&items, columns)
    }

    pub(crate) async fn each_page<T>(
        &self,
        call: Call<Page<T>>,
        limit: Limit,
        mut visit: impl FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let mut call = call.read_as::<Page<Value>>();
        let mut wanted = limit.limit.map_or(usize::MAX, |limit| limit as usize);
        loop {
            let page = self.send(&call.clone().limit(wanted.min(limits::PAGE_ITEMS))).await?.value;
            wanted = wanted.saturating_sub(page.items.len());
            visit(page.items)?;
            match page.next_cursor.filter(|_| wanted > 0) {
                Some(cursor) => call = call.cursor(&cursor),
                None => return Ok(()),
            }
        }
    }

    /// Names from the first page of each list that has any. They are a courtesy: an id prints without one.
    pub(crate) async fn names(&self) -> Names {
        let page = async |call: Call<Page<Value>>| {
            call.limit(limits::PAGE_ITEMS).await.map_or_else(|_| Vec::new(), |page| page.value.items)
        };
        let client = &self.client;
        let pages = tokio::join!(
            page(client.agents().read_as()),
            page(client.spaces().read_as()),
            page(client.channels().read_as()),
            page(client.groups().read_as()),
        );
        Names::of(<[_; 4]>::from(pages).into_iter().flatten())
    }
}

fn explained(refusal: Error, summary: &'static str) -> anyhow::Error {
    anyhow::Error::from(refusal).context(Explanation { summary, lines: Vec::new() })
}

fn no_code() -> anyhow::Error {
    usage("this needs step-up: pass `--totp CODE`")
}

fn warn_of_expiry(me: &Me) {
    let token = &me.credential;
    if token.expires_at <= crate::times::now().plus_seconds(limits::TOKEN_WARNING_SECONDS) {
        let next = match token.kind {
            TokenKind::Interactive => "Run `govledger token renew --confirm`.".to_owned(),
            TokenKind::Api => {
                format!("A person renews it: `govledger token renew {} --confirm`.", token.principal_id)
            }
        };
        note!("warning: this token expires at {}. {next}", output::to_the_second(token.expires_at));
    }
}

/// A call as a dry run prints it. It holds no credential.
pub(crate) fn request_of<T>(call: &Call<T>) -> Value {
    let headers = call.headers().iter().map(|(name, value)| ((*name).to_owned(), json!(value)));
    let mut request = json!({
        "dry_run": true,
        "method": call.method().as_str(),
        "url": call.url().as_str(),
        "headers": Value::Object(headers.collect()),
    });
    if let Some(body) = call.body().and_then(|body| serde_json::from_slice(body).ok()) {
        request["body"] = body;
    }
    request
}
