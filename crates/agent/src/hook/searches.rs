//! Mentions the files of a search that the agent's rules would stop.
//!
//! A rule on a name, such as `.env`, says nothing of the folder that holds such a file, and a search has too many files
//! to send. So they are held against the policy here. The ledger still decides.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_model::{CallTool, Mode, PolicyRule, PrincipalId, Resource, RuleId, limits};
use govledger_policy::{Call, PolicyState, rule_mode};

use crate::shell::Search;

/// Searches that take longer than this to follow make the call opaque.
const PATIENCE: Duration = Duration::from_secs(5);
/// Every project has some of these, so a rule on them would stop every search.
const SETTINGS: [&str; 4] = [".claude", ".codex", ".gemini", ".mcp.json"];
/// A larger file is not looked into.
const SETTINGS_BYTES: u64 = 1 << 20;

/// Says whether a text holds a credential.
pub type Detector = fn(&str) -> bool;

pub(super) async fn follow(
    client: &Client,
    mut call: CallTool,
    searches: Vec<Search>,
    has_secret: Detector,
) -> Result<CallTool> {
    if searches.is_empty() {
        return Ok(call);
    }
    let answers = tokio::try_join!(client.me().into_future(), client.policy().into_future());
    let (me, policy) = answers.context("govledger could not authorize this call, so it is blocked")?;
    let (agent, mut rules) = (me.value.principal.id, policy.value.rules);
    rules.retain(|rule| rule.resource.is_some() && rule.agent_id.is_none_or(|id| id == agent));
    if rules.iter().all(|rule| rule_mode(rule, None) == Mode::Allow) {
        return Ok(call);
    }
    let followed = tokio::task::spawn_blocking(move || {
        let (stopped, is_whole) = stopped_files(&rules, agent, &call, &searches, has_secret);
        let mut mentions = [stopped, call.mentions.take().unwrap_or_default()].concat();
        if !is_whole || mentions.len() > limits::LIST_ITEMS {
            call.opaque = Some(true);
        }
        mentions.truncate(limits::LIST_ITEMS);
        CallTool { mentions: Some(mentions).filter(|it| !it.is_empty()), ..call }
    });
    Ok(followed.await?)
}

/// A file for each rule that pauses one, up to the first that is denied; and whether none can have been missed.
fn stopped_files(
    rules: &[PolicyRule],
    agent: PrincipalId,
    call: &CallTool,
    searches: &[Search],
    has_secret: Detector,
) -> (Vec<Resource>, bool) {
    let (policy, call) = (PolicyState::new(1, rules, &[]), Call::new(agent, call));
    let (mut stopped, mut seen, mut is_whole) = (Vec::new(), BTreeSet::new(), true);
    let deadline = Instant::now() + PATIENCE;
    let files = searches.iter().flat_map(|search| search.files(deadline).map(move |file| (search, file)));
    for (search, path) in files.take_while(|_| Instant::now() < deadline) {
        let file = path.to_string_lossy();
        let Some(against) = policy.rules_against(&call, &file) else { return (stopped, false) };
        if !search.may_write
            && is_mere_setting(&policy, &call, &path, &against)
            && !may_hold_secret(&path, has_secret)
        {
            continue;
        }
        if against.iter().filter(|(rule, _)| seen.insert(*rule)).count() > 0 {
            is_whole &= file.parse().map(|file| stopped.push(file)).is_ok();
        }
        if against.iter().any(|(_, mode)| *mode == Mode::Deny) {
            break;
        }
    }
    (stopped, is_whole && Instant::now() < deadline)
}

/// Whether the file lies among a runtime's settings, and meets no rule but those that guard the settings.
fn is_mere_setting(policy: &PolicyState, call: &Call<'_>, file: &Path, against: &[(RuleId, Mode)]) -> bool {
    let place = file.ancestors().find(|place| SETTINGS.iter().any(|name| place.ends_with(name)));
    let place = place.filter(|_| !against.is_empty());
    let plain = place.map(|place| if place == file { file.to_owned() } else { place.join("settings.json") });
    let guards = plain.and_then(|plain| policy.rules_against(call, &plain.to_string_lossy()));
    guards.is_some_and(|guards| against.iter().all(|rule| guards.contains(rule)))
}

fn may_hold_secret(file: &Path, has_secret: Detector) -> bool {
    let is_small = fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= SETTINGS_BYTES);
    !is_small || fs::read(file).map_or(true, |bytes| has_secret(&String::from_utf8_lossy(&bytes)))
}
