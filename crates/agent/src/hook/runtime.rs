//! The runtimes that the hook serves, and where they differ.

use std::{
    env, fmt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use govledger_model::Outcome;

/// A program that runs a coding agent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtime {
    /// Claude Code
    #[default]
    Claude,
    /// OpenAI's Codex CLI
    Codex,
    /// Gemini CLI
    Gemini,
}

/// When the runtime runs the hook.
pub(super) enum Moment {
    Before,
    After(Outcome),
}

impl Runtime {
    /// Its program's name, which is also the value of `--runtime`.
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub(super) fn event_before(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "PreToolUse",
            Self::Gemini => "BeforeTool",
        }
    }

    pub(super) fn events_after(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["PostToolUse", "PostToolUseFailure"],
            Self::Codex => &["PostToolUse"],
            Self::Gemini => &["AfterTool"],
        }
    }

    /// How many units of a hook's `timeout` make a second.
    pub(super) fn ticks_per_second(self) -> u64 {
        match self {
            Self::Claude | Self::Codex => 1,
            Self::Gemini => 1_000,
        }
    }

    /// The file of a project that the hook is installed in.
    pub fn settings_file(self, project: &Path) -> PathBuf {
        project.join(match self {
            Self::Claude => ".claude/settings.local.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
        })
    }

    /// The folder of the user's own settings.
    pub(super) fn user_folder(self) -> Result<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let in_home = |name| env::home_dir().map(|home| home.join(name));
        let folder = match self {
            Self::Claude => variable("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude")),
            Self::Codex => variable("CODEX_HOME").or_else(|| in_home(".codex")),
            Self::Gemini => {
                variable("GEMINI_CLI_HOME").map(|home| home.join(".gemini")).or_else(|| in_home(".gemini"))
            }
        };
        folder.context("there is no home folder")
    }

    /// Each JSON file that can hold hooks or switch them off. A later one overrides an earlier one.
    pub(super) fn settings_layers(self, project: &Path) -> Result<Vec<PathBuf>> {
        let (user, own) = (self.user_folder()?, self.settings_file(project));
        let managed = |linux: &str, macos: &str| match cfg!(target_os = "macos") {
            true => Path::new("/Library/Application Support").join(macos),
            false => Path::new("/etc").join(linux),
        };
        Ok(match self {
            Self::Claude => vec![
                user.join("settings.json"),
                project.join(".claude/settings.json"),
                own,
                managed("claude-code", "ClaudeCode").join("managed-settings.json"),
            ],
            Self::Codex => vec![user.join("hooks.json"), own],
            Self::Gemini => vec![
                user.join("settings.json"),
                own,
                managed("gemini-cli", "GeminiCli").join("settings.json"),
            ],
        })
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        })
    }
}
