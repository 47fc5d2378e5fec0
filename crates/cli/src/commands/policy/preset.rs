//! Presets: policy files that become the rules of one new agent, in one project.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, ensure};
use govledger_client::Client;
use govledger_model::PolicyRule;
use govledger_policy_tools::preset::{self, Folders};

use super::{directory::Directory, file::PolicyFile};
use crate::{profile, terminal};

/// The name of the one preset that is built in.
pub(super) const CODING: &str = "coding";

pub(crate) struct Preset {
    file: PolicyFile,
    directory: Directory,
}

pub(super) fn print() -> Result<()> {
    terminal::write(preset::CODING.as_bytes())
}

impl Preset {
    /// The built-in preset of that name, or else a file, with the folders of this machine in its patterns.
    pub(crate) async fn load(client: &Client, name: &Path, project: &Path) -> Result<Self> {
        let directory = Directory::fetch(client).await?;
        let mut file = match name == Path::new(CODING) {
            true => PolicyFile::of_text(name, preset::CODING.to_owned(), &directory)?,
            false => PolicyFile::read(name, &directory).context("a preset is `coding`, or a policy file")?,
        };
        let (home, logins) = (env::home_dir().context("there is no home folder")?, profile::folder()?);
        let real = project.canonicalize()?;
        ensure!(
            !spellings(&home)?.iter().any(|home| Path::new(home).starts_with(&real)),
            "`{}` holds your whole home folder: name the project's own folder with `--project`",
            project.display()
        );
        let folders =
            Folders { project: spellings(project)?, home: spellings(&home)?, logins: spellings(&logins)? };
        file.replace_rules(|rule| folders.fill(rule))?;
        Ok(Self { file, directory })
    }

    pub(crate) fn rules(&self) -> &[PolicyRule] {
        &self.file.policy.rules
    }

    /// Says where in the preset the cause of a refusal lies, if it lies there.
    pub(crate) fn blame(&self, error: Error) -> Error {
        let flaws = crate::exit::problem_of(&error).map_or(&[][..], |problem| &problem.errors);
        match flaws.iter().all(|flaw| flaw.pointer.starts_with("/rules")) {
            true => self.file.blame(error, &self.directory),
            false => error,
        }
    }
}

/// A folder where it really is, and as it was named if that is through a link.
fn spellings(folder: &Path) -> Result<Vec<String>> {
    let named: PathBuf = std::path::absolute(folder)?.components().collect();
    let mut folders = Vec::from_iter(named.canonicalize());
    folders.extend(
        Some(named).filter(|named| !folders.contains(named) && !named.iter().any(|part| part == "..")),
    );
    let spell = |folder: PathBuf| {
        let text = folder.to_str().filter(|text| !text.contains('*')).map(ToOwned::to_owned);
        text.with_context(|| format!("`{}` cannot stand in a pattern", folder.display()))
    };
    folders.into_iter().map(spell).collect()
}
