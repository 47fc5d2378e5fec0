//! Presets: rules with placeholders for the folders of the machine on which an agent works.

use anyhow::{Context, Result, anyhow};
use govledger_model::PolicyRule;

use crate::Shape;

/// The policy file of the preset `coding`.
pub const CODING: &str = include_str!("preset/coding.toml");

/// The folders that a preset can name, each in all of its spellings.
pub struct Folders {
    pub project: Vec<String>,
    pub home: Vec<String>,
    /// Where govledger keeps the user's saved logins.
    pub logins: Vec<String>,
}

impl Folders {
    /// The rule once for each spelling of the folders that its resource names.
    pub fn fill(&self, rule: &PolicyRule) -> Result<Vec<PolicyRule>> {
        let Some(resource) = &rule.resource else { return Ok(vec![rule.clone()]) };
        let mut patterns = vec![resource.to_string()];
        for (placeholder, folders) in
            [("{project}", &self.project), ("{home}", &self.home), ("{logins}", &self.logins)]
        {
            if resource.contains(placeholder) {
                let filled = patterns
                    .iter()
                    .flat_map(|it| folders.iter().map(|folder| it.replace(placeholder, folder)));
                patterns = filled.collect();
            }
        }
        patterns.iter().map(|it| Ok(PolicyRule { resource: Some(it.parse()?), ..rule.clone() })).collect()
    }
}

/// The rules of the preset `coding`, for these folders.
pub fn coding(folders: &Folders) -> Result<Vec<PolicyRule>> {
    let nobody = |name: &str| Err(anyhow!("a built-in preset cannot name `{name}`"));
    let mut rules = Vec::new();
    for written in toml::from_str::<Shape>(CODING)?.rules.context("the preset has no rules")? {
        for rule in written.resolved(nobody, nobody).map_err(|(_, error)| error)? {
            rules.extend(folders.fill(&rule)?);
        }
    }
    Ok(rules)
}
