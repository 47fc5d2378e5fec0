//! `demo`: a story on the real server, over HTTP. Each line is printed only once it has been checked.

mod cast;
mod evidence;
mod forgery;
mod history;
mod oversight;
mod signatures;
mod tampering;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use govledger_ledger::{Config, ROOT_TOKEN_FILE};

use self::cast::Cast;
use crate::{
    input,
    options::{DEFAULT_URL, Options},
    profile::Profile,
    server::Server,
    terminal::{program, quoted, say},
};

const AUTHENTICATOR_FILE: &str = "authenticator.txt";

#[derive(clap::Args)]
pub(crate) struct Demo {
    /// An empty folder for its data and exports [default: a new temporary one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// In place of the short story, leave a company with 60 days of history, its export and its report
    #[arg(long)]
    history: bool,
}

impl Demo {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let folder = self.folder()?;
        let (mut config, clock) = (Config::new(folder.join("data")), self.history.then(history::clock));
        if let Some(clock) = &clock {
            config.clock = Arc::new(clock.clone());
        }
        let server = Server::open("127.0.0.1:0", config.clone(), Default::default()).await?;
        let url = server.url();
        say!("A real server is listening on {url}. Each line below is checked as it happens.")?;
        let root_token = input::text(&config.data_dir.join(ROOT_TOKEN_FILE))?;
        let mut told = None;
        let story = async {
            told = Some(match &clock {
                Some(clock) => history::live(&url, &root_token, clock, &folder).await,
                None => tell(&url, &root_token, &folder, &config.data_dir).await,
            })
        };
        server.run_until(story).await;
        let cast = told.context("the server stopped before the story ended")??;
        if !self.history {
            tampering::edit_a_view(&cast, &config).await?;
        }
        hand_over(&cast, &folder, &config)
    }

    fn folder(&self) -> Result<PathBuf> {
        let Some(folder) = self.dir.clone() else {
            return Ok(tempfile::Builder::new().prefix("govledger-demo-").tempdir()?.keep());
        };
        fs::create_dir_all(&folder).with_context(|| format!("cannot make `{}`", folder.display()))?;
        ensure!(
            fs::read_dir(&folder)?.next().is_none(),
            "`{}` is not empty: name another folder",
            folder.display()
        );
        Ok(folder)
    }
}

async fn tell(url: &str, root_token: &str, folder: &Path, data_dir: &Path) -> Result<Cast> {
    let cast = Cast::gather(url, root_token, crate::times::now()).await?;
    oversight::approve_a_call(&cast).await?;
    let refusal = oversight::flag_and_lift(&cast).await?;
    oversight::transfer_custody(&cast).await?;
    oversight::switch_billing(&cast).await?;
    let key = signatures::OwnKey::new()?;
    let key_id = signatures::decide_payments(&cast, &key).await?;
    evidence::verify_offline(&cast, refusal, folder).await?;
    forgery::approve_in_morgans_name(&cast, &key, folder, data_dir)?;
    signatures::retire(&cast, &key, key_id).await?;
    Ok(cast)
}

/// Leaves Morgan's login beside the data, where it is in the way of no profile of the user's.
fn hand_over(cast: &Cast, folder: &Path, config: &Config) -> Result<()> {
    let profile = Profile {
        url: DEFAULT_URL.to_owned(),
        token: cast.morgan.token.clone(),
        company_id: cast.company,
        principal_id: cast.morgan.id,
        verifier_key: cast.key.to_string(),
        sign_with: None,
    };
    profile.write(folder, "default")?;
    let authenticator = config.data_dir.join(AUTHENTICATOR_FILE);
    fs::write(&authenticator, format!("{}\n", cast.otpauth_uri))?;
    say!()?;
    say!("The server has stopped, and its data is yours. Serve it, then open its console as Morgan:")?;
    say!("  {} serve --data-dir {}", program(), quoted(config.data_dir.display()))?;
    say!("  GOVLEDGER_CONFIG_DIR={} {} console", quoted(folder.display()), program())?;
    say!("Morgan's authenticator, for step-up, is in {}", authenticator.display())
}

fn scene(title: &str) -> Result<()> {
    say!()?;
    say!("{title}")
}

/// Tells a line of the story if it is true, and ends the demo if it is not.
fn fact(holds: bool, line: impl std::fmt::Display) -> Result<()> {
    ensure!(holds, "the demo expected this, and it is not so: {line}");
    say!("  {line}")
}
