//! The options that every command takes, and the connection that they describe.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_log::VerifierKey;
use govledger_model::{CompanyId, Label, company_of_token};

use crate::{
    exit::{Exit, usage},
    invitation,
    profile::Profile,
};

pub(crate) const DEFAULT_URL: &str = "http://127.0.0.1:3847";

/// For calls that walk a whole log before they answer.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_secs(3_600);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Client options")]
pub(crate) struct Options {
    /// The server [default: the profile's, else http://127.0.0.1:3847]
    #[arg(long, global = true, env = "GOVLEDGER_URL")]
    pub url: Option<String>,
    /// The token to act with [default: the profile's]
    #[arg(long, global = true, env = "GOVLEDGER_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Act as this saved login, whatever token is set
    #[arg(long, global = true, env = "GOVLEDGER_PROFILE", value_name = "NAME")]
    pub profile: Option<String>,
    /// The company; only the root token does not name its own
    #[arg(long, global = true, env = "GOVLEDGER_COMPANY_ID", value_name = "ID")]
    pub company_id: Option<CompanyId>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Really make the change. This is never an approval
    #[arg(long, global = true)]
    pub confirm: bool,
    /// Print the request in place of sending it
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Your authenticator's code, for step-up in scripts
    #[arg(long, global = true, value_name = "CODE")]
    pub totp: Option<Label>,
    /// Sign with this SSH key, or the .pub of one in ssh-agent; the profile remembers it
    #[arg(long, global = true, value_name = "PATH")]
    pub sign_with: Option<PathBuf>,
}

impl Options {
    /// A client with the caller's token.
    pub(crate) fn client(&self) -> Result<Client> {
        let client = self.server()?.with_token(&self.credential()?);
        Ok(self.company_id.map_or(client.clone(), |company| client.with_company(company)))
    }

    /// The same for a program that an agent's runtime starts. It inherits the person's variables, and their
    /// profile must not take the place of the token in the runtime's settings.
    pub(crate) fn agent_client(&self) -> Result<Client> {
        let inherited = env::var("GOVLEDGER_PROFILE").ok();
        if self.token.is_some() && inherited.is_some() && inherited == self.profile {
            return Err(usage("both a token and GOVLEDGER_PROFILE are set: unset the one that is not meant"));
        }
        self.client()
    }

    /// A client with no token.
    pub(crate) fn server(&self) -> Result<Client> {
        let link = self.token.as_deref().filter(|_| self.profile.is_none()).and_then(invitation::split);
        let url = match self.url.as_deref().or(link.map(|(server, _)| server)) {
            Some(url) => url.to_owned(),
            None => self.saved()?.map_or(DEFAULT_URL.to_owned(), |profile| profile.url),
        };
        Client::new(&url).map_err(usage)
    }

    /// The caller's token. A saved one goes only to the server that it was saved for.
    pub(crate) fn credential(&self) -> Result<String> {
        if let (Some(token), None) = (&self.token, &self.profile) {
            return Ok(bare_token(token).to_owned());
        }
        let profile = self.saved()?.ok_or_else(|| match &self.profile {
            Some(name) => usage(format_args!("there is no profile `{name}`: `govledger login` saves one")),
            None => usage("you are not logged in: run `govledger login`, or set GOVLEDGER_TOKEN"),
        })?;
        let server = self.server()?;
        if server.server() != profile.url {
            let (saved, asked) = (&profile.url, server.server());
            return Err(usage(format_args!("your saved token is for {saved}: log in to {asked} first")));
        }
        Ok(profile.token)
    }

    pub(crate) fn profile_name(&self) -> &str {
        self.profile.as_deref().unwrap_or("default")
    }

    pub(crate) fn saved(&self) -> Result<Option<Profile>> {
        Profile::load(self.profile_name())
    }

    /// The key that `login` pinned, unless the caller means another company.
    pub(crate) fn pinned_key(&self) -> Result<Option<VerifierKey>> {
        let token = self.token.as_deref().filter(|_| self.profile.is_none());
        let company = self.company_id.or_else(|| company_of_token(bare_token(token?).trim()));
        let profile = self.saved()?.filter(|profile| company.is_none_or(|id| id == profile.company_id));
        Ok(profile.map(|profile| profile.verifier_key.parse()).transpose()?)
    }

    /// The key that was given, else the pinned one.
    pub(crate) fn trusted_key(&self, given: Option<VerifierKey>) -> Result<Option<VerifierKey>> {
        given.map_or_else(|| self.pinned_key().context(Exit::CannotVerify), |key| Ok(Some(key)))
    }

    /// Stops a command that has no dry run from running for real.
    pub(crate) fn refuse_dry_run(&self) -> Result<()> {
        if self.dry_run { Err(usage("this command has no dry run")) } else { Ok(()) }
    }
}

/// An invitation's link stands for its token.
fn bare_token(given: &str) -> &str {
    invitation::split(given).map_or(given, |(_, token)| token)
}
