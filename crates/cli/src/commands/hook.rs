//! `hook`: decides and settles a coding agent's tool calls, and puts itself into the runtime's settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use govledger_agent::{
    DEFAULT_WAIT_SECONDS,
    hook::{self, Runtime, doctor, settings::Installation, trust},
};
use govledger_model::Kind;
use govledger_secrets::Masker;
use serde_json::{Map, json};

use crate::{
    arguments,
    exit::{Exit, FAILED, usage},
    options::Options,
    output, profile,
    terminal::{note, say},
};

#[derive(clap::Args)]
pub(crate) struct Hook {
    #[command(subcommand)]
    command: Option<Command>,
    /// What runs the agent [default: claude; for `doctor` and `uninstall`, each that has the hook]
    #[arg(long, global = true, value_enum)]
    runtime: Option<Runtime>,
    /// How long a call waits for an approval
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = DEFAULT_WAIT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=3_600))]
    wait: u64,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Merge the hook into a project's settings, for the agent that `--profile` names, and check them
    Install {
        #[command(flatten)]
        project: Project,
        /// Also tell Codex or Gemini CLI that you trust the project and this hook. Until then they skip it
        #[arg(long)]
        trust: bool,
    },
    /// Show whether a project's settings really block. Nothing is recorded
    Doctor(Project),
    /// Take the hook out of a project's settings
    Uninstall(Project),
}

#[derive(clap::Args)]
struct Project {
    /// The folder that the runtime is started in
    #[arg(long = "project", value_name = "DIR", default_value = ".", value_parser = arguments::folder)]
    folder: PathBuf,
}

impl Hook {
    pub(crate) async fn run(self, options: &Options) -> Result<()> {
        match &self.command {
            Some(Command::Install { project, trust }) => {
                self.install(options, &project.folder.canonicalize()?, *trust).await
            }
            Some(Command::Doctor(project)) => {
                let project = project.folder.canonicalize()?;
                examine(options, &self.runtimes_of(&project), &project).await
            }
            Some(Command::Uninstall(project)) => {
                options.refuse_dry_run()?;
                let project = project.folder.canonicalize()?;
                for runtime in self.runtimes_of(&project) {
                    let file = hook::settings::uninstall(runtime, &project)?;
                    note!("Took the hook out of `{}`. {runtime} is no longer governed here.", file.display());
                }
                Ok(())
            }
            // Every failure has the one exit status that blocks the call.
            None => self.decide(options).await.map_err(|error| {
                format!("{error:#}").lines().for_each(|line| note!("{line}"));
                Exit::Quietly(hook::BLOCK).into()
            }),
        }
    }

    /// The runtime that is named, or else those whose settings in the project have the hook.
    fn runtimes_of(&self, project: &Path) -> Vec<Runtime> {
        let all = <Runtime as clap::ValueEnum>::value_variants().iter().copied();
        let installed = Vec::from_iter(all.filter(|it| hook::settings::has_hook(*it, project)));
        if self.runtime.is_none() && installed.is_empty() {
            note!("No runtime has the hook in the settings of `{}`.", project.display());
        }
        if self.runtime.is_some() || installed.is_empty() {
            vec![self.runtime.unwrap_or_default()]
        } else {
            installed
        }
    }

    async fn decide(&self, options: &Options) -> Result<()> {
        options.refuse_dry_run()?;
        let (runtime, folder) = (self.runtime.unwrap_or_default(), profile::folder().ok());
        // The key only names the masks, which are thrown away.
        let has_secret = |text: &str| Masker::new([0; 32]).text(text).is_some();
        let hook = hook::Hook {
            client: options.agent_client()?,
            runtime,
            wait_seconds: self.wait,
            folder,
            has_secret,
        };
        hook.run().await?.iter().try_for_each(output::json)
    }

    async fn install(&self, options: &Options, project: &Path, trusts: bool) -> Result<()> {
        let profile = options.profile.clone().ok_or_else(|| {
            usage("name the agent's saved login with `--profile NAME`: `agent create --preset` and `--save-as` save one")
        })?;
        let agent = options.client()?.me().await?.value.principal;
        ensure!(
            agent.kind == Kind::Model,
            "the profile `{profile}` is a {}'s, and the hook needs an agent's own",
            agent.kind
        );
        let runtime = self.runtime.unwrap_or_default();
        let installation =
            Installation { runtime, profile, profile_folder: profile::folder()?, wait_seconds: self.wait };
        if options.dry_run {
            return output::json(&installation.merged_into(Map::new())?);
        }
        let file = installation.install(project)?;
        note!("Put the hook into `{}`.", file.display());
        if hook::tracking::is_committed(project, &file) {
            note!(
                "That file is committed. Before git can bring in a change to it, run `govledger hook uninstall`."
            );
        }
        if trusts {
            trust::give(runtime, project).await.context("cannot record your trust")?;
        }
        examine(options, &[runtime], project).await
    }
}

async fn examine(options: &Options, runtimes: &[Runtime], project: &Path) -> Result<()> {
    let (mut report, mut is_sound) = (Map::new(), true);
    for runtime in runtimes {
        let findings = doctor::examine(*runtime, project, &profile::folder()?).await?;
        let is_governed = findings.iter().all(|finding| finding.ok);
        is_sound &= is_governed;
        report.insert(runtime.program().to_owned(), json!(findings));
        if !options.json {
            for finding in &findings {
                say!("{:5}  {}", if finding.ok { "ok" } else { "FAULT" }, finding.detail)?;
            }
            match is_governed {
                true => say!("{runtime} is governed when it is started in `{}`.", project.display())?,
                false => say!("Do not rely on the hook in {runtime} until the faults are mended.")?,
            }
        }
    }
    if options.json {
        output::json(&json!({ "ok": is_sound, "runtimes": report }))?;
    }
    if is_sound { Ok(()) } else { Err(Exit::Quietly(FAILED).into()) }
}
