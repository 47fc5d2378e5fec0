//! Spellings that people bring from other tools, and that would match nothing here. Each function gives the hint.

use govledger_model::Pattern;

use crate::matching::normal::is_url;

/// Tools whose resource is a command, so that `ls:*` is no name with a colon.
const SHELLS: [&str; 4] = ["tool:bash", "tool:powershell", "tool:shell", "tool:run_shell_command"];

/// Programs that people often deny, and that no namespace of resources is called after.
const PROGRAMS: [&str; 4] = ["rm", "curl", "wget", "sudo"];

pub(super) fn of_action(action: &Pattern) -> Option<String> {
    let tool = action.strip_prefix("tool:").unwrap_or(action);
    if let Some((tool, resource)) = tool.strip_suffix(')').and_then(|call| call.split_once('(')) {
        let resource = respelled(resource, true).unwrap_or_else(|| resource.to_owned());
        return Some(format!("Write the action `tool:{tool}` and the resource `{resource}`."));
    }
    if let Some(prefix) = tool.strip_suffix(".*").filter(|prefix| prefix.ends_with('_') || prefix.is_empty())
    {
        return Some(format!("A pattern is no regular expression. Write `tool:{prefix}*`."));
    }
    if has_choices(tool) || tool.contains(',') {
        return Some("An action is one pattern. Write a rule for each tool.".to_owned());
    }
    of_syntax(tool).or_else(|| {
        (!action.can_name_a_tool()).then(|| match tool.contains(char::is_whitespace) {
            true => "A tool's name has no space. Put a command into `resource`.".to_owned(),
            false => format!(
                "An action is `tool:` and a tool's name. Write `tool:{}`.",
                if tool.is_empty() { "*" } else { tool }
            ),
        })
    })
}

pub(super) fn of_resource(resource: &str, action: &str) -> Option<String> {
    let is_command = resource.contains(' ')
        || PROGRAMS.iter().any(|program| resource.strip_prefix(program) == Some(":*"))
        || SHELLS.iter().any(|shell| action.eq_ignore_ascii_case(shell));
    match respelled(resource, is_command) {
        Some(working) if working.starts_with("**/") => Some(format!(
            "The server knows no home folder. Write the full path, or `{working}` for any folder."
        )),
        Some(working) => Some(format!("No call is written like `{resource}`. Write `{working}`.")),
        None => of_pattern(resource),
    }
}

/// The same in the spelling that works, if it has another.
fn respelled(resource: &str, is_command: bool) -> Option<String> {
    let in_home =
        ["~/", "$HOME/", "${HOME}/", "%USERPROFILE%\\"].iter().find_map(|home| resource.strip_prefix(home));
    // Commands that cannot be split are named `compound:` and their text.
    let command = resource.strip_suffix(":*").filter(|command| is_command && *command != "compound");
    let any_scheme = resource.split_once("://").filter(|(scheme, _)| matches!(*scheme, "*" | "http*"));
    (in_home.map(
        |rest| if rest.trim_matches('*').is_empty() { "/home/*".to_owned() } else { format!("**/{rest}") },
    ))
    .or_else(|| command.map(|command| format!("{command} *")))
    .or_else(|| resource.strip_prefix("domain:").map(|host| format!("https://{host}/*")))
    .or_else(|| any_scheme.map(|(_, rest)| format!("https://{rest}")))
}

fn of_pattern(pattern: &str) -> Option<String> {
    let host = pattern.split('/').nth(2).filter(|_| is_url(pattern));
    let after_star = pattern.split_once('*').map_or("", |(_, rest)| rest);
    if pattern.trim() != pattern {
        Some(format!("It has a space at one end. Write `{}`.", pattern.trim()))
    } else if pattern.starts_with('$') && pattern.contains('/') && !pattern.contains(' ') {
        Some("The server knows no variables. Write the full path.".to_owned())
    } else if has_choices(pattern) {
        Some("A pattern has no choices, and a command no pipe. Write a rule for each.".to_owned())
    } else if host.is_some_and(|host| host.contains("**") && !pattern.ends_with(host)) {
        Some("In a host, `**` would also match the path of another site. Write `*`.".to_owned())
    } else if !pattern.contains(' ') && after_star.split('/').skip(1).any(|segment| segment == "..") {
        Some("Names are matched without `..`. Write the place that it leads to.".to_owned())
    } else {
        of_syntax(pattern)
    }
}

fn of_syntax(pattern: &str) -> Option<String> {
    let is_in_brackets = |(_, rest): (&str, &str)| rest.split_once(']').is_some_and(|(set, _)| is_range(set));
    let is_expression = pattern.starts_with('^')
        || pattern.contains(".*\\.")
        || pattern.ends_with(".*$")
        || (pattern.ends_with('$') && pattern.contains("\\."));
    // In a URL or a command, a `?` stands for itself.
    let has_joker = pattern.contains('?') && !pattern.contains([' ', '=', ':']) && !pattern.ends_with("?*");
    let is_shell_glob =
        has_joker || pattern.contains("*.[") || pattern.split_once('[').is_some_and(is_in_brackets);
    if pattern.starts_with('!') {
        Some(
            "A pattern cannot be negated. Write a wide rule, and a narrower one as its exception.".to_owned(),
        )
    } else if is_expression || is_shell_glob {
        Some(
            "A pattern is no regular expression: only `*` and `**` are special, and it matches a whole name."
                .to_owned(),
        )
    } else {
        None
    }
}

/// As in `[0-9]`, and unlike the `[id]` of a file's name.
fn is_range(set: &str) -> bool {
    ["0-9", "a-z", "A-Z"].iter().any(|range| set.contains(range))
}

fn has_choices(pattern: &str) -> bool {
    let in_braces = pattern.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    let is_list = pattern.split(',').skip(1).any(|next| next.trim_start().starts_with(['*', '/', '.']))
        && !is_url(pattern);
    // What follows `compound:` is a whole line, with its pipes.
    (pattern.contains('|') && !pattern.starts_with("compound:"))
        || is_list
        || in_braces.is_some_and(|(choices, _)| choices.contains(','))
}

pub(super) fn of_pointer(pointer: &str) -> Option<String> {
    if !pointer.starts_with('/') {
        let path = pointer.trim_start_matches(['$', '.']).replace('.', "/");
        return Some(format!("It is a JSON Pointer into the arguments. Write `/{path}`."));
    }
    (pointer.split('/').any(|key| key == "*"))
        .then(|| "A JSON Pointer has no `*`. Name the list itself: a condition tests each item.".to_owned())
}
