//! Rules in words, for refusals, the command line and the console.

use govledger_describe::quantities::money;
use govledger_model::{Beyond, Condition, Currency, Limit, Mode, PolicyRule, Quorum, is_hidden};
use serde_json::Value;
use uuid::Uuid;

use super::rule::{Rule, own_mode};

/// So much of a caller's text is quoted.
const QUOTED_CHARS: usize = 200;

/// A caller's text in backticks: on one line, cut short, and with nothing that a reader could miss.
pub(crate) fn quoted(text: &str) -> String {
    let spelled = |it: char| if is_hidden(it) { it.escape_unicode().to_string() } else { it.to_string() };
    let shown: String = text.chars().take(QUOTED_CHARS).map(spelled).collect();
    format!("`{shown}{}`", if text.chars().nth(QUOTED_CHARS).is_some() { "…" } else { "" })
}

/// The same with a capital first letter.
pub(crate) fn capitalized(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// What a sentence calls a rule: `the rule "no secrets"`, or by what it matches if it has no name.
pub fn rule_label(rule: &PolicyRule) -> String {
    let whose = if rule.agent_id.is_some() { "the agent's" } else { "the" };
    match (&rule.name, &rule.resource) {
        (Some(name), _) => format!("the rule \"{name}\""),
        (None, Some(resource)) => {
            format!("{whose} rule for {} on {}", quoted(&rule.action), quoted(resource))
        }
        (None, None) => format!("{whose} rule for {}", quoted(&rule.action)),
    }
}

/// All that a rule says but its name, as one line. `name_of` names an agent or a group.
pub fn rule_in_words(rule: &PolicyRule, name_of: &dyn Fn(Uuid) -> String, currency: &Currency) -> String {
    let verb = match own_mode(rule) {
        Mode::Allow => "allow",
        Mode::Approval => "ask before",
        Mode::Deny => "deny",
    };
    let tool = rule.action.strip_prefix("tool:").unwrap_or(&rule.action);
    let tools = if rule.action.is_every_tool() { "every tool".to_owned() } else { format!("`{tool}`") };
    let mut words = format!("{verb} {tools} ({})", rule.class);
    words.extend(rule.resource.as_ref().map(|resource| format!(" on `{resource}`")));
    words.extend(rule.agent_id.map(|agent| format!(" for {}", name_of(agent.0))));
    for (index, condition) in rule.when.iter().flatten().enumerate() {
        words += &format!(" {} {}", if index == 0 { "if" } else { "and" }, condition_in_words(condition));
    }
    let quorum = Rule::from((rule.clone(), 0)).quorum();
    let clauses = [
        (rule.is_final == Some(true)).then(|| "with no exception".to_owned()),
        rule.amount_from.as_ref().map(|argument| format!("the amount is `{argument}`")),
        rule.approval_above.map(|amount| format!("ask above {}", money(amount, currency))),
        (quorum != Quorum::of_one(None)).then(|| format!("decided by {}", quorum_in_words(&quorum, name_of))),
        rule.risk_level.map(|risk| format!("{risk} risk")),
    ];
    let limits = rule.limits.iter().flatten().map(|limit| {
        let beyond = if limit.beyond == Some(Beyond::Approval) { "ask beyond" } else { "at most" };
        format!("{beyond} {}", limit_in_words(limit, currency))
    });
    words.extend(clauses.into_iter().flatten().chain(limits).map(|clause| format!("; {clause}")));
    words
}

/// As "`/to` is at example.com".
pub fn condition_in_words(condition: &Condition) -> String {
    let Condition { argument, equals, r#in, matches, at_least, at_most, domains } = condition;
    let tests = [
        equals.as_ref().map(|value| format!("is {value}")),
        r#in.as_ref().map(|values| {
            format!("is one of {}", Vec::from_iter(values.iter().map(Value::to_string)).join(", "))
        }),
        matches.as_ref().map(|pattern| format!("matches `{pattern}`")),
        at_least.as_ref().map(|bound| format!("is at least {bound}")),
        at_most.as_ref().map(|bound| format!("is at most {bound}")),
        domains
            .as_ref()
            .map(|domains| format!("is at {}", Vec::from_iter(domains.iter().map(|it| &**it)).join(" or "))),
    ];
    format!("`{argument}` {}", Vec::from_iter(tests.into_iter().flatten()).join(" and "))
}

/// As "20 calls per minute".
pub fn limit_in_words(limit: &Limit, currency: &Currency) -> String {
    match limit.calls {
        Some(1) => format!("1 call per {}", limit.per),
        Some(calls) => format!("{calls} calls per {}", limit.per),
        None => format!("{} per {}", money(limit.amount.unwrap_or_default(), currency), limit.per),
    }
}

/// So much of a limit: a number of calls, or money.
pub fn usage_in_words(limit: &Limit, used: u64, currency: &Currency) -> String {
    if limit.calls.is_some() { used.to_string() } else { money(used, currency) }
}

/// As "2 members of finance". `name_of` names a group.
pub fn quorum_in_words(quorum: &Quorum, name_of: &dyn Fn(Uuid) -> String) -> String {
    let counted = |one: &str, many: &str| {
        if quorum.count == 1 { one.to_owned() } else { format!("{} {many}", quorum.count) }
    };
    let people = match (quorum.group_id.map(|group| name_of(group.0)), quorum.accountable_owner) {
        (Some(group), false) => format!("{} of {group}", counted("a member", "members")),
        (Some(group), true) => {
            format!("{} of {group} and the agent's accountable owner", counted("one", "people out"))
        }
        (None, true) => "the agent's accountable owner".to_owned(),
        (None, false) if quorum.owners_only => counted("an owner", "owners"),
        (None, false) => counted("an owner or admin", "owners or admins"),
    };
    if quorum.signed { people + ", signing with a key" } else { people }
}
