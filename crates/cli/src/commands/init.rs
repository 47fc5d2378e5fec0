//! `init`: a new company, with its owner logged in.

use std::time::Duration;

use anyhow::{Context, Result};
use govledger_client::{Client, Error};
use govledger_model::{CreateCompany, Currency, Label, Named, UpdateSettings};
use serde_json::json;

use super::totp;
use crate::{
    arguments::checked,
    options::Options,
    output,
    profile::Profile,
    storage::DataDir,
    terminal::{program, say},
};

const START_PAUSE: Duration = Duration::from_millis(100);
const START_ATTEMPTS: usize = 50;
const FIRST_AGENT: &str =
    "agent create scout --tools 'read_*,send_email' --ask send_email --save-as scout --confirm";

#[derive(clap::Args)]
pub(crate) struct Init {
    /// The company's name
    #[arg(long, value_parser = checked::<Label>)]
    name: Label,
    /// Its first owner's name
    #[arg(long, value_name = "NAME", value_parser = checked::<Label>)]
    owner: Label,
    /// The ISO 4217 code of its amounts [default: USD]
    #[arg(long, value_name = "CODE", value_parser = checked::<Currency>)]
    currency: Option<Currency>,
    /// Never ask for an authenticator's code
    #[arg(long)]
    no_step_up: bool,
    #[command(flatten)]
    folder: DataDir,
}

impl Init {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        if options.confirm && !options.dry_run {
            Profile::prepare(options.profile_name())?;
            await_start(&DataDir::server(options)?).await?;
        }
        let root = self.folder.as_root(options)?;
        let step_up_required = self.no_step_up.then_some(false);
        let settings =
            Some(UpdateSettings { step_up_required, currency: self.currency, ..Default::default() });
        let body = CreateCompany { name: self.name, owner: Named { name: self.owner }, settings };
        let Some(company) = root.submit(root.client.create_company(&body)).await? else { return Ok(()) };
        let profile = Profile {
            url: root.client.server().to_owned(),
            token: company.token.clone().context("the server's answer has no token")?,
            company_id: company.id,
            principal_id: company.owner_id,
            verifier_key: company.verifier_key.clone(),
            sign_with: None,
        };
        let path = profile.save(options.profile_name())?;
        let owner = root.client.with_token(&profile.token);
        let enrolment = owner.enrol_totp().await;
        let enrolment =
            enrolment.context("you are logged in, but have no authenticator: run `govledger totp enrol`")?;
        if options.json {
            let mut answer = company.json;
            answer["totp"] = json!({"secret": enrolment.secret, "otpauth_uri": enrolment.otpauth_uri});
            return output::json(&answer);
        }
        say!("Created the company {} ({}).", body.name, company.id)?;
        say!("You are logged in as {}, its owner. Your token is in `{}`.", body.owner.name, path.display())?;
        say!("Its key, which auditors need and which is now pinned: {}", company.verifier_key)?;
        say!()?;
        totp::show(&enrolment)?;
        totp::confirm(&owner).await?;
        say!()?;
        say!("Next, an agent that may read, and must ask before it sends an email:")?;
        say!("  {} {FIRST_AGENT}", program())
    }
}

/// A server that was started a moment ago, in the background, may not be listening yet.
async fn await_start(server: &Client) -> Result<()> {
    for _ in 0..START_ATTEMPTS {
        match server.ready().await {
            Err(Error::Transport { .. }) => tokio::time::sleep(START_PAUSE).await,
            _ => return Ok(()),
        }
    }
    server.ready().await.map(drop).context("start the server first, with `govledger serve`")
}
