//! `rotate`: replaces the master key, and says what must be renewed.

use anyhow::Result;
use govledger_ledger::Rotation;
use serde::Serialize;

use crate::{
    arguments::MaybeBecause,
    exit::usage,
    options::Options,
    output,
    storage::Storage,
    terminal::{Progress, say},
};

/// What no longer works, and what to do about it.
#[rustfmt::skip]
const RENEWALS: [Renewal; 9] = [
    Renewal { what: "master key", how: "Save the whole new `secret.key`, and copy it to each other server before that starts." },
    Renewal { what: "root token", how: "The old one is void. The new one is in `root-token`." },
    Renewal { what: "TOTP", how: "Every authenticator is removed. Each person runs `govledger totp enrol --confirm` at once: until then, the token alone of one who has no key can enrol." },
    Renewal { what: "verifier keys", how: "Give each company's new key to its auditors, to its witnesses (`--log`), and to its people, who each run `govledger login --key NEW_KEY`. The old one no longer shows who signed a log." },
    Renewal { what: "webhook secrets", how: "The server writes new ones into `webhooks/` when it starts. Give them to the receivers." },
    Renewal { what: "run capabilities", how: "They are void. Issue new ones for the runs that are open." },
    Renewal { what: "stored answers", how: "They are void. A retry of a command from before gets 409 `idempotency_answer_void`, and is not carried out again." },
    Renewal { what: "console", how: "Everyone signs in again." },
    Renewal { what: "backups", how: "Make one now, and export anew. Earlier backups and exports load only under the old key." },
];

#[derive(Serialize)]
struct Renewal {
    what: &'static str,
    how: &'static str,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    rotation: Rotation,
    renew: [Renewal; RENEWALS.len()],
}

#[derive(clap::Args)]
pub(crate) struct Rotate {
    #[command(flatten)]
    because: MaybeBecause,
    #[command(flatten)]
    storage: Storage,
}

impl Rotate {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        if options.company_id.is_some() {
            return Err(usage("all companies share the master key, so leave out `--company-id`"));
        }
        if !options.confirm {
            return Err(usage(
                "nothing was changed: add `--confirm` to replace the master key. That voids the root token, every \
                 authenticator, run capability and webhook secret",
            ));
        }
        let (config, reason) = (self.storage.config(), self.because.reason.as_ref());
        let rotation =
            govledger_ledger::rotate(&config, reason, Progress::new("Verifying").follower()).await?;
        if options.json {
            return output::json(&Outcome { rotation, renew: RENEWALS });
        }
        if !rotation.is_new {
            say!("An earlier rotation is now finished, and no further one was begun.")?;
        }
        say!("The new master key is in `{}`.", rotation.key_file.display())?;
        if let Some(path) = &rotation.retired_key_file {
            say!("The old one is in `{}`. Keep it as long as the earlier backups.", path.display())?;
        }
        for company in &rotation.companies {
            say!(
                "{}: goes on after event {} under {}",
                company.company_id,
                company.sequence,
                company.verifier_key
            )?;
        }
        say!("Tokens, approvals and history are kept. Renew these:")?;
        RENEWALS.iter().try_for_each(|Renewal { what, how }| say!("  {what}: {how}"))
    }
}
