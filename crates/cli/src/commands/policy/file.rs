//! A policy file, in TOML or JSON.

mod layout;
pub(super) mod writing;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use govledger_model::{PolicyRule, Problem, SetPolicy, limits};
use govledger_policy_tools::Shape;
use tempfile::NamedTempFile;

use self::layout::Layout;
use super::directory::Directory;
use crate::{
    exit::{Flawed, problem_of},
    input,
    terminal::quoted,
};

/// The largest policy fits, with comments and indentation.
const MAX_MIB: u64 = 64;

pub(super) struct PolicyFile {
    path: PathBuf,
    /// As it was saved, so that a new revision changes nothing else.
    text: String,
    layout: Layout,
    /// The revision of the policy that it was made from.
    pub revision: Option<u64>,
    /// With ids in place of names.
    pub policy: SetPolicy,
    /// For each rule, which one in the file it comes from: one with a list stands for several.
    origins: Vec<usize>,
}

impl PolicyFile {
    pub(super) fn read(path: &Path, directory: &Directory) -> Result<Self> {
        Self::of_text(path, input::whole_text(path, MAX_MIB)?, directory)
    }

    /// A file that has been read. `path` is what messages call it.
    pub(super) fn of_text(path: &Path, text: String, directory: &Directory) -> Result<Self> {
        let (shape, layout) = parse(path, &text)?;
        let policy = SetPolicy { rules: Vec::new(), observe_agent_ids: None };
        let mut file = Self {
            path: path.to_owned(),
            text,
            layout,
            revision: shape.revision,
            policy,
            origins: Vec::new(),
        };
        ensure!(
            !shape.partial,
            "{} was written by someone who does not see every agent, and may lack rules: start from an owner's `policy show`",
            file.name()
        );
        // An empty file is more often a failed redirection than a wish to remove every rule.
        ensure!(
            shape.rules.is_some() || (shape.revision.is_some() && !file.layout.is_json),
            "{} has no `rules`: for a policy without any, give it an empty list",
            file.name()
        );
        for (index, rule) in shape.rules.into_iter().flatten().enumerate() {
            let blame =
                |(member, error): (_, Error)| error.context(file.place_of_member(index, None, member));
            let resolved =
                rule.resolved(|name| directory.agents.find(name), |name| directory.groups.find(name));
            file.policy.rules.extend(resolved.map_err(blame)?);
            file.origins.resize(file.policy.rules.len(), index);
            ensure!(file.origins.len() <= limits::RULES, "{} has more than 20,000 rules", file.name());
        }
        let observed = shape.observe.iter().map(|name| directory.agents.find(name).map(Into::into));
        file.policy.observe_agent_ids =
            Some(observed.collect::<Result<_>>().with_context(|| file.place("/observe"))?);
        Ok(file)
    }

    /// Puts other rules in the place of each.
    pub(super) fn replace_rules(
        &mut self,
        replace: impl Fn(&PolicyRule) -> Result<Vec<PolicyRule>>,
    ) -> Result<()> {
        let (mut rules, mut origins) = (Vec::new(), Vec::new());
        for (rule, origin) in self.policy.rules.iter().zip(&self.origins) {
            rules.extend(
                replace(rule).with_context(|| self.place_of_member(*origin, Some(rule), "resource"))?,
            );
            origins.resize(rules.len(), *origin);
        }
        (self.policy.rules, self.origins) = (rules, origins);
        Ok(())
    }

    /// What a sentence calls it.
    pub(super) fn name(&self) -> String {
        name_of(&self.path)
    }

    /// As an argument of a command that is printed to be pasted.
    pub(super) fn argument(&self) -> String {
        quoted(self.path.display())
    }

    /// The line of the rule with this index.
    pub(super) fn line_of_rule(&self, index: usize) -> Option<usize> {
        self.layout.line(&format!("/rules/{}", self.origins.get(index)?))
    }

    /// Where a pointer into the request leads in the file.
    pub(super) fn place(&self, pointer: &str) -> String {
        let member = pointer.trim_start_matches('/');
        let Some(rest) = member.strip_prefix("rules/") else {
            let line = self.layout.line(pointer).map(|line| format!(", line {line}")).unwrap_or_default();
            return with_member(self.name() + &line, member);
        };
        let (index, member) = rest.split_once('/').unwrap_or((rest, ""));
        let index = index.parse::<usize>().unwrap_or_default();
        self.place_of_member(
            self.origins.get(index).map_or(index, |it| *it),
            self.policy.rules.get(index),
            member,
        )
    }

    /// Where a member of the file's rule with this index stands.
    fn place_of_member(&self, index: usize, rule: Option<&PolicyRule>, member: &str) -> String {
        let mut place = self.name();
        place.extend(
            self.layout.line(&format!("/rules/{index}/{member}")).map(|line| format!(", line {line}")),
        );
        match rule.and_then(|rule| rule.name.as_ref()) {
            Some(name) => place += &format!(", rule \"{name}\""),
            None => place += &format!(", rule {}", index + 1),
        }
        with_member(place, member)
    }

    /// A refusal of its content, with the place of each flaw.
    pub(super) fn flawed(&self, problem: Problem) -> Error {
        let places = problem.errors.iter().map(|error| self.place(&error.pointer)).collect();
        Flawed { summary: format!("{} is not a valid policy", self.name()), places, problem }.into()
    }

    /// Says where in the file the cause of the server's refusal lies, if it lies there.
    pub(super) fn blame(&self, error: Error, directory: &Directory) -> Error {
        match problem_of(&error) {
            Some(problem) if !problem.errors.is_empty() => self.flawed(problem.clone()),
            Some(problem) if problem.code == "not_found" => match self.unknown_ids(directory).as_slice() {
                [] => error,
                places => error.context(format!("an id may be wrong in {}", places.join("; "))),
            },
            _ => error,
        }
    }

    fn unknown_ids(&self, directory: &Directory) -> Vec<String> {
        let mut pointers = Vec::new();
        for (index, rule) in self.policy.rules.iter().enumerate() {
            if rule.agent_id.is_some_and(|id| !directory.agents.has(id.0)) {
                pointers.push(format!("/rules/{index}/agent"));
            }
            if rule
                .approvers
                .as_ref()
                .and_then(|it| it.group_id)
                .is_some_and(|id| !directory.groups.has(id.0))
            {
                pointers.push(format!("/rules/{index}/approvers"));
            }
        }
        if self.policy.observe_agent_ids.iter().flatten().any(|id| !directory.agents.has(id.0)) {
            pointers.push("/observe".to_owned());
        }
        pointers.iter().take(10).map(|pointer| self.place(pointer)).collect()
    }

    /// Writes a revision into the file, and leaves every other byte as it is.
    pub(super) fn save_revision(&self, revision: u64) -> Result<()> {
        ensure!(self.path != Path::new("-") && self.path.is_file(), "it is no file");
        // A link stays a link, and a full disk leaves the old file whole.
        let path = fs::canonicalize(&self.path)?;
        let permissions = fs::metadata(&path)?.permissions();
        ensure!(!permissions.readonly(), "it is read-only");
        ensure!(fs::read(&path)? == self.text.as_bytes(), "it was edited meanwhile");
        let mut copy = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        copy.write_all(self.layout.with_revision(&self.text, revision).as_bytes())?;
        copy.as_file().set_permissions(permissions)?;
        copy.as_file().sync_all()?;
        copy.persist(&path)?;
        Ok(())
    }
}

fn with_member(place: String, member: &str) -> String {
    if member.is_empty() { place } else { format!("{place}, `{member}`") }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { format!("`{}`", path.display()) }
}

/// No TOML begins with a brace, so standard input and files of any name need no option.
fn parse(path: &Path, saved: &str) -> Result<(Shape, Layout)> {
    let text = saved.trim_start_matches('\u{feff}');
    let (name, start) = (name_of(path), saved.len() - text.len());
    if text.trim_start().starts_with('{') {
        let shape = serde_json::from_str(text).map_err(|error| anyhow!("cannot use {name}: {error}"))?;
        return Ok((shape, Layout::of_json(text, start)?));
    }
    match toml::from_str(text) {
        Ok(shape) => Ok((shape, Layout::of_toml(text, start)?)),
        Err(error) => {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map(|before| format!(", line {}", before.matches('\n').count() + 1));
            let is_misplaced = ["observe", "revision"]
                .iter()
                .any(|key| error.message().starts_with(&format!("unknown field `{key}`")));
            let is_fraction =
                error.message().contains("floating point") && error.message().contains("expected u64");
            let advice = match (is_misplaced, is_fraction) {
                (true, _) => ". It belongs above the first `[[rules]]`",
                (_, true) => ". An amount is in minor units: 50.00 is written 5000",
                _ => "",
            };
            bail!("cannot use {name}{}: {}{advice}", line.unwrap_or_default(), error.message())
        }
    }
}
