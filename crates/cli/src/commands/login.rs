//! `login` and `whoami`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use govledger_log::VerifierKey;
use govledger_model::Me;
use serde_json::json;

use crate::{
    arguments,
    exit::usage,
    input,
    options::Options,
    output::{self, to_the_second},
    profile::Profile,
    session::Session,
    terminal::{self, say},
};

#[derive(clap::Args)]
pub(crate) struct Login {
    /// The company's key as you know it, or a file with it [default: the one that the server names]
    #[arg(long, value_name = "VKEY", value_parser = arguments::key)]
    key: Option<VerifierKey>,
}

impl Login {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let token = read_token(options)?;
        let session = Session { client: options.server()?.with_token(&token), options };
        let me = session.client.me().await?;
        self.check_key(&me, options)?;
        if me.credential.locked {
            session.step_up(&me).await?;
        }
        let profile = Profile {
            url: session.client.server().to_owned(),
            token,
            company_id: me.company_id,
            principal_id: me.principal.id,
            verifier_key: me.company.verifier_key.clone(),
        };
        let path = profile.save(options.profile_name())?;
        if options.json {
            return output::json(&json!({"me": me.json, "profile": path.display().to_string()}));
        }
        say!("Logged in, and saved in `{}`.", path.display())?;
        show(&me, &profile.url, Some(profile.verifier_key))
    }

    /// A pin that changed without a word would be no pin.
    fn check_key(&self, me: &Me, options: &Options) -> Result<()> {
        let named = &me.company.verifier_key;
        if let Some(key) = &self.key {
            ensure!(
                key.to_string() == *named,
                "the server names another key than `--key`: {named}. If its log was resumed, or its key rotated, `govledger audit` of an export shows the new key"
            );
        } else if let Some(saved) = options.saved()?.filter(|saved| saved.company_id == me.company_id) {
            ensure!(
                saved.verifier_key == *named,
                "the server names another key than the pinned one. If its log was resumed, or its key rotated, `govledger audit` \
                 of an export shows the new key; then log in with `--key {named}`"
            );
        }
        Ok(())
    }
}

fn read_token(options: &Options) -> Result<String> {
    let token = match &options.token {
        Some(token) => Some(token.trim().to_owned()),
        None if io::stdin().is_terminal() => terminal::ask("Token")?,
        None => Some(input::text("-".as_ref())?),
    };
    let token = token.filter(|token| !token.is_empty());
    token.ok_or_else(|| usage("give the token on standard input, or with `--token`"))
}

pub(crate) async fn whoami(session: &Session<'_>) -> Result<()> {
    let me = session.client.me().await?;
    if session.options.json {
        return output::json(&me.json);
    }
    show(&me, session.client.server(), session.options.pinned_key()?.map(|key| key.to_string()))
}

fn show(me: &Me, server: &str, pinned_key: Option<String>) -> Result<()> {
    let (principal, token) = (&me.principal, &me.credential);
    let text =
        |text: &Option<_>| text.as_ref().map_or("-".to_owned(), govledger_model::Text::<String>::to_string);
    let mut step_up = match (me.step_up_fresh_until, me.totp_enrolled) {
        (Some(until), _) => format!("fresh until {}", to_the_second(until)),
        (None, true) => "authenticator enrolled".to_owned(),
        (None, false) => "no authenticator".to_owned(),
    };
    if me.totp_unconfirmed {
        step_up += "; a new one waits for its first code: `govledger totp step-up`";
    }
    let standing = if principal.suspended { "suspended" } else { principal.status.as_str() };
    let rows = [
        ("name", format!("{} ({})", text(&principal.name), principal.id)),
        ("kind", format!("{}, {standing}", principal.kind)),
        ("role", text(&principal.role)),
        ("company", format!("{} ({})", text(&me.company.name), me.company_id)),
        ("server", server.to_owned()),
        ("token", format!("{}, until {}", token.kind, to_the_second(token.expires_at))),
        ("step-up", step_up),
        ("pinned key", pinned_key.unwrap_or_else(|| "none: `govledger login` pins one".to_owned())),
    ];
    output::grid(&[], rows.map(|(name, value)| vec![name.to_owned(), value]))
}
