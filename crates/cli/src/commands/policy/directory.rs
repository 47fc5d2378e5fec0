//! The names that a policy file may use for agents and groups, and the currency of its amounts.

use std::collections::HashMap;

use anyhow::{Result, bail};
use govledger_client::Client;
use govledger_model::{Currency, PolicyRule, Quorum, Text};
use govledger_policy::{quorum_in_words, rule_in_words};
use uuid::Uuid;

use crate::output::listed;

pub(super) struct Directory {
    pub agents: Register,
    pub groups: Register,
    pub currency: Currency,
}

/// The names of one kind of thing. As on the command line, letter case does not count.
pub(super) struct Register {
    noun: &'static str,
    names: HashMap<Uuid, String>,
    ids: HashMap<String, Vec<Uuid>>,
}

impl Directory {
    pub(super) fn new(
        agents: HashMap<Uuid, String>,
        groups: HashMap<Uuid, String>,
        currency: Currency,
    ) -> Self {
        Self { agents: Register::new("agent", agents), groups: Register::new("group", groups), currency }
    }

    /// Every page is read, since a name is only unique if no other page has it.
    pub(super) async fn fetch(client: &Client) -> Result<Self> {
        let (agents, groups) = tokio::try_join!(client.agents().all(), client.groups().all())?;
        let named = |id: Uuid, name: Option<Text>| Some((id, name?.shown()?.clone()));
        Ok(Self::new(
            agents.into_iter().filter_map(|agent| named(agent.id.0, agent.name)).collect(),
            groups.into_iter().filter_map(|group| named(group.id.0, group.name)).collect(),
            client.settings().await?.value.currency,
        ))
    }

    /// An agent or a group, for a reader. A shared name comes with its id.
    pub(super) fn name(&self, id: impl Into<Uuid>) -> String {
        let id = id.into();
        let named = |register: &Register| {
            let name = register.names.get(&id)?;
            Some(if register.spelling(id) == *name { name.clone() } else { format!("{name} ({id})") })
        };
        named(&self.agents).or_else(|| named(&self.groups)).unwrap_or_else(|| id.to_string())
    }

    /// All that a rule says but its name.
    pub(super) fn words(&self, rule: &PolicyRule) -> String {
        rule_in_words(rule, &|id| self.name(id), &self.currency)
    }

    /// The same after its name, if it has one.
    pub(super) fn named_words(&self, rule: &PolicyRule) -> String {
        let name = rule.name.as_ref().map(|name| format!("\"{name}\": "));
        name.unwrap_or_default() + &self.words(rule)
    }

    pub(super) fn approvers(&self, quorums: &[Quorum]) -> String {
        let each = quorums.iter().map(|quorum| quorum_in_words(quorum, &|id| self.name(id)));
        Vec::from_iter(each).join(", and ")
    }
}

impl Register {
    fn new(noun: &'static str, names: HashMap<Uuid, String>) -> Self {
        let mut ids = HashMap::<_, Vec<_>>::new();
        names.iter().for_each(|(id, name)| ids.entry(name.to_lowercase()).or_default().push(*id));
        ids.values_mut().for_each(|ids| ids.sort());
        Self { noun, names, ids }
    }

    /// An id is taken as it is, and a name that two share is never guessed at.
    pub(super) fn find(&self, name: &str) -> Result<Uuid> {
        if let Ok(id) = name.parse() {
            return Ok(id);
        }
        let noun = self.noun;
        match self.ids.get(&name.trim().to_lowercase()).map(Vec::as_slice) {
            Some([id]) => Ok(*id),
            Some(several) => bail!("several are named `{name}`; give the {noun}'s id: {}", listed(several)),
            None if self.names.is_empty() => {
                bail!("no {noun} has a name to be seen, as in a redacted export; give the id of `{name}`")
            }
            None => bail!("there is no {noun} named `{name}` to be seen; give its present name, or its id"),
        }
    }

    /// What a file calls it: its name if `find` would lead back to it, and else its id.
    pub(super) fn spelling(&self, id: Uuid) -> String {
        let name = self.names.get(&id).filter(|name| self.find(name).is_ok_and(|found| found == id));
        name.cloned().unwrap_or_else(|| id.to_string())
    }

    pub(super) fn has(&self, id: Uuid) -> bool {
        self.names.contains_key(&id)
    }
}
