//! Saved logins: a file each, which only its owner can read.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use govledger_model::{CompanyId, PrincipalId, Token};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{exit::usage, input, options::Options, session::Session, terminal::note};

#[derive(Serialize, Deserialize)]
pub(crate) struct Profile {
    pub url: String,
    pub token: String,
    pub company_id: CompanyId,
    pub principal_id: PrincipalId,
    /// The key that receipts and exports are checked against.
    pub verifier_key: String,
    /// The person's SSH key, as an absolute path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign_with: Option<PathBuf>,
}

impl Profile {
    pub(crate) fn load(name: &str) -> Result<Option<Self>> {
        check_name(name)?;
        let path = folder().ok().map(|folder| folder.join(format!("{name}.json")));
        path.filter(|path| path.exists()).map(|path| input::json(&path)).transpose()
    }

    /// Every saved profile, with its name.
    pub(crate) fn all() -> Result<Vec<(String, Self)>> {
        let Some(folder) = folder().ok().filter(|folder| folder.exists()) else { return Ok(Vec::new()) };
        let mut profiles = Vec::new();
        for file in fs::read_dir(folder)? {
            if let Some(name) = file?.file_name().to_str().and_then(|name| name.strip_suffix(".json"))
                && check_name(name).is_ok()
            {
                profiles.extend(Self::load(name)?.map(|profile| (name.to_owned(), profile)));
            }
        }
        Ok(profiles)
    }

    /// Finds out whether a profile could be saved, before there is a token that would otherwise be lost.
    pub(crate) fn prepare(name: &str) -> Result<PathBuf> {
        Self::load(name)?;
        let folder = folder()?;
        let written = fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder));
        written.with_context(|| format!("cannot write in `{}`", folder.display()))?;
        Ok(folder)
    }

    /// Saves it. Another principal's profile of that name may hold their only token, so that one is kept.
    pub(crate) fn save(&self, name: &str) -> Result<PathBuf> {
        let folder = Self::prepare(name)?;
        if let Some(old) = Self::load(name)?.filter(|old| old.principal_id != self.principal_id) {
            fs::rename(
                folder.join(format!("{name}.json")),
                folder.join(format!("{}.json", old.principal_id)),
            )?;
            note!("The login that was saved as `{name}` is now `--profile {}`.", old.principal_id);
        }
        self.write(&folder, name)
    }

    pub(crate) fn write(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let (mut file, path) = (NamedTempFile::new_in(folder)?, folder.join(format!("{name}.json")));
        writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(path)
    }
}

#[derive(clap::Args)]
pub(crate) struct SaveAs {
    /// Also save the new token as this profile, for `--profile`
    #[arg(long, value_name = "NAME")]
    save_as: Option<String>,
}

impl SaveAs {
    pub(crate) fn name(&self) -> Option<&str> {
        self.save_as.as_deref()
    }

    /// Without the option, saves under the name of a new agent, unless that would displace another login.
    pub(crate) fn or_named_after(&mut self, agent: &str) -> Result<()> {
        let name =
            agent.to_lowercase().replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
        if self.save_as.is_none() && (name == "default" || Profile::load(&name)?.is_some()) {
            return Err(usage(format_args!(
                "there is a profile `{name}` already: choose one with `--save-as NAME`"
            )));
        }
        self.save_as.get_or_insert(name);
        Ok(())
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.save_as.is_some()
    }

    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        self.save_as.iter().filter(|_| !options.dry_run).try_for_each(|name| Profile::prepare(name).map(drop))
    }

    /// The new profile trusts the key that its maker does.
    pub(crate) async fn save(&self, session: &Session<'_>, token: &Token) -> Result<()> {
        let (Some(name), Some(secret)) = (&self.save_as, &token.token) else { return Ok(()) };
        let company = session.client.me().await?.value.company;
        let profile = Profile {
            url: session.client.server().to_owned(),
            token: secret.clone(),
            company_id: company.id,
            principal_id: token.principal_id,
            verifier_key: session.options.pinned_key()?.map_or(company.verifier_key, |key| key.to_string()),
            sign_with: None,
        };
        profile.save(name)?;
        note!("Saved the token: `--profile {name}` acts with it.");
        Ok(())
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_');
    if name.is_empty() || !name.chars().all(is_plain) {
        return Err(usage("a profile's name has only letters, digits, `-` and `_`"));
    }
    Ok(())
}

/// The folder that holds the profiles.
pub(crate) fn folder() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")));
    let folder = variable("GOVLEDGER_CONFIG_DIR").or_else(|| Some(shared()?.join("govledger")));
    folder.ok_or_else(|| usage("there is no home folder: set GOVLEDGER_CONFIG_DIR"))
}
