//! `totp`: authenticators, and step-up.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_model::{Enrolment, Refusal, StepUp};
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use crate::{
    output,
    session::Session,
    terminal::{self, note, program, say},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Enrol your authenticator, or replace it
    #[command(alias = "enroll")]
    Enrol,
    /// Give a code now: it confirms a new authenticator, and marks your token as fresh
    StepUp,
    /// Take a person's authenticator away, after a lost phone
    Reset { person: String },
}

impl Command {
    pub(crate) async fn run(self, session: &Session<'_>) -> Result<()> {
        let client = &session.client;
        match self {
            Self::Enrol => match session.submit(client.enrol_totp()).await? {
                Some(enrolment) if session.options.json => output::json(&enrolment.json),
                Some(enrolment) => {
                    show(&enrolment)?;
                    confirm(client).await
                }
                None => Ok(()),
            },
            Self::StepUp => {
                session.options.refuse_dry_run()?;
                let me = client.me().await?;
                if me.totp_unconfirmed {
                    session.step_up_by_code().await?;
                } else if me.step_up_fresh_until.is_none() {
                    session.step_up(&me).await?;
                }
                super::login::whoami(session).await
            }
            Self::Reset { person } => {
                let call = client.reset_totp(session.principal(&person).await?);
                session
                    .change(call, |_| format!("{person} has no authenticator now, and can enrol another."))
                    .await
            }
        }
    }
}

pub(super) fn show(enrolment: &Enrolment) -> Result<()> {
    let (secret, uri) = (enrolment.secret.as_ref(), enrolment.otpauth_uri.as_ref());
    let (secret, uri) = secret.zip(uri).context("the server's answer has no secret")?;
    say!(
        "Add this to your authenticator app. It is shown only this once, and changes of rights ask for its codes."
    )?;
    if io::stdout().is_terminal() {
        let code = QrCode::with_error_correction_level(uri, EcLevel::L)?.render::<Dense1x2>().build();
        // Black on white, whatever the terminal's own colours.
        code.lines()
            .try_for_each(|line| terminal::write(format!("\x1b[30;107m{line}\x1b[0m\n").as_bytes()))?;
    }
    say!("  secret: {secret}")?;
    say!("  {uri}")
}

/// Asks for a code of the authenticator that was just shown, where there is someone to ask.
pub(super) async fn confirm(client: &Client) -> Result<()> {
    while let Some(Ok(code)) =
        terminal::ask("A code from it, or Enter for later")?.map(|code| code.replace(' ', "").parse())
    {
        match client.step_up(&StepUp { code, key: None }).await {
            Err(error) if error.code() == Some(Refusal::STEP_UP_FAILED) => note!("That code is wrong."),
            answer => {
                return answer
                    .map(drop)
                    .map_err(Into::into)
                    .and_then(|()| say!("Your authenticator is set up."));
            }
        }
    }
    say!("It protects you from its first code on: `{} totp step-up`.", program())
}
