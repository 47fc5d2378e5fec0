//! The history that an export holds.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use govledger_audit::read_entries;
use govledger_model::{Currency, Event, Fact, Seq, TextField, TextRecord, Timestamp};
use govledger_policy::PolicyState;
use uuid::Uuid;

use super::{History, Log, parsed};
use crate::{commands::policy::directory::Directory, terminal::Progress};

pub(super) fn history(folder: PathBuf, since: Timestamp) -> Result<History> {
    // An export that was cut short would pass for one with fewer calls.
    govledger_audit::History::open(&folder, Progress::new("Checking").follower(), drop)
        .with_context(|| format!("cannot use the export `{}`", folder.display()))?;
    let (mut agents, mut groups) = (HashMap::new(), HashMap::new());
    let (mut policy, mut upgraded_at, mut currency) = (PolicyState::default(), 0, Currency::default());
    walk(&folder, |event, text| {
        match &event.fact {
            Fact::CompanyCreate(created) => {
                policy = PolicyState::new(1, &created.policy_rules, &[]);
                upgraded_at = if created.rules_version == 1 { Seq::MAX } else { 0 };
                currency = created.settings.currency.clone();
            }
            Fact::SettingsUpdate(updated) => currency = updated.settings.currency.clone(),
            Fact::LogUpgrade(_) => upgraded_at = upgraded_at.min(event.seq),
            Fact::PolicySet(set) if !set.no_change => policy.apply(set),
            Fact::AgentCreate(created) if !created.no_change => rename(&mut agents, event, text),
            Fact::AgentUpdate(it) if it.digests.contains_key(&TextField::Name) => {
                rename(&mut agents, event, text)
            }
            Fact::AgentDelete(_) => rename(&mut agents, event, None),
            Fact::GroupCreate(_) => rename(&mut groups, event, text),
            _ => {}
        }
        Ok(())
    })?;
    Ok(History {
        log: Log::Export(folder),
        since,
        directory: Directory::new(agents, groups, currency),
        policy,
        upgraded_at,
    })
}

fn rename(names: &mut HashMap<Uuid, String>, event: &Event, text: Option<&[u8]>) {
    match text.and_then(|text| serde_json::from_slice::<TextRecord>(text).ok()?.name) {
        Some(name) => names.insert(event.subject_as(), name.to_string()),
        None => names.remove(&event.subject_as()),
    };
}

pub(super) fn walk(folder: &Path, mut visit: impl FnMut(&Event, Option<&[u8]>) -> Result<()>) -> Result<()> {
    for entry in read_entries(folder)? {
        let (line, text) = entry?;
        visit(&parsed(&line, text.as_deref())?, text.as_deref())?;
    }
    Ok(())
}
