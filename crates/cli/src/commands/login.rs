//! `login` and `whoami`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use govledger_log::VerifierKey;
use govledger_model::Me;
use serde_json::json;

use crate::{
    arguments,
    exit::usage,
    input, invitation,
    options::Options,
    output::{self, to_the_second},
    profile::Profile,
    session::Session,
    signing::active_keys,
    terminal::{self, note, say},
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
        // To pin a new key, a person who is logged in need not fetch their token.
        let saved = if self.key.is_some() { options.saved()?.map(|profile| profile.token) } else { None };
        let token = read_token(options, saved)?;
        if invitation::split(&token).is_some() {
            return Err(usage(invitation::WHAT_IT_IS_FOR));
        }
        let session = Session::new(options.server()?.with_token(&token), options);
        let me = session.client.me().await?;
        if me.credential.invitation {
            return Err(usage(invitation::WHAT_IT_IS_FOR));
        }
        self.check_key(&me, options)?;
        let sign_with = match options.sign_with {
            Some(_) => session.signer_of(&me).await?.map(|signer| signer.key.path),
            None => session.profile_of(&me)?.and_then(|saved| saved.sign_with),
        };
        if me.credential.locked {
            session.step_up(&me).await?;
        }
        let profile = Profile {
            url: session.client.server().to_owned(),
            token,
            company_id: me.company_id,
            principal_id: me.principal.id,
            verifier_key: me.company.verifier_key.clone(),
            sign_with,
        };
        let path = profile.save(options.profile_name())?;
        if options.json {
            return output::json(&json!({"me": me.json, "profile": path.display().to_string()}));
        }
        say!("Logged in, and saved in `{}`.", path.display())?;
        show(&me, &profile.url, Some(profile.verifier_key), profile.sign_with)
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

fn read_token(options: &Options, saved: Option<String>) -> Result<String> {
    let token = match &options.token {
        Some(token) => Some(token.trim().to_owned()),
        None if io::stdin().is_terminal() && saved.is_some() => None,
        None if io::stdin().is_terminal() => terminal::ask("Token")?,
        None => Some(input::text("-".as_ref())?),
    };
    let token = token.filter(|token| !token.trim().is_empty()).or(saved);
    token.ok_or_else(|| usage("give the token on standard input, or with `--token`"))
}

pub(crate) async fn whoami(session: &Session<'_>) -> Result<()> {
    let me = session.client.me().await?;
    if session.options.json {
        return output::json(&me.json);
    }
    if me.credential.invitation {
        note!("This is no login: {}.", invitation::WHAT_IT_IS_FOR);
    }
    let pinned_key = session.options.pinned_key()?.map(|key| key.to_string());
    pinned_key.iter().for_each(|key| warn_if_outdated(key, &me));
    show(&me, session.client.server(), pinned_key, session.profile_of(&me)?.and_then(|it| it.sign_with))
}

/// After a rotation, the pinned key may be one that has leaked.
pub(crate) fn warn_if_outdated(pinned: &str, me: &Me) {
    let named = &me.company.verifier_key;
    if pinned != named && pinned.contains(&me.company_id.to_string()) {
        note!(
            "warning: the server names another key than the pinned one, as after a rotation or a resumed log. Check it with \
             the operator, and pin it: `govledger login --key {named}`"
        );
    }
}

fn show(me: &Me, server: &str, pinned_key: Option<String>, sign_with: Option<PathBuf>) -> Result<()> {
    let (principal, token) = (&me.principal, &me.credential);
    let text =
        |text: &Option<_>| text.as_ref().map_or("-".to_owned(), govledger_model::Text::<String>::to_string);
    let mut step_up = match (me.step_up_fresh_until, me.totp_enrolled) {
        (Some(until), _) => format!("fresh until {}", to_the_second(until)),
        (None, true) => "authenticator enrolled".to_owned(),
        (None, false) if active_keys(me).next().is_some() => "with a key".to_owned(),
        (None, false) => "no authenticator".to_owned(),
    };
    if me.totp_unconfirmed {
        step_up += "; a new one waits for its first code: `govledger totp step-up`";
    }
    let standing = if principal.suspended { "suspended" } else { principal.status.as_str() };
    let kind = if token.invitation { "invitation" } else { token.kind.as_str() };
    let rows = [
        ("name", format!("{} ({})", text(&principal.name), principal.id)),
        ("kind", format!("{}, {standing}", principal.kind)),
        ("role", text(&principal.role)),
        ("company", format!("{} ({})", text(&me.company.name), me.company_id)),
        ("server", server.to_owned()),
        ("token", format!("{kind}, until {}", to_the_second(token.expires_at))),
        ("step-up", step_up),
        ("pinned key", pinned_key.unwrap_or_else(|| "none: `govledger login` pins one".to_owned())),
    ];
    let keys = me
        .keys
        .iter()
        .map(|key| ("own key", format!("{} ({}), {}", key.fingerprint, text(&key.name), key.status)));
    let rows =
        rows.into_iter().chain(keys).chain(sign_with.map(|path| ("signs with", path.display().to_string())));
    output::grid(&[], rows.map(|(name, value)| vec![name.to_owned(), value]))
}
