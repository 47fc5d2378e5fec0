//! What the name of a tool or of a folder gives away.

use govledger_model::Class;

/// A name only reads if it begins with one of these.
const READS: &str = "read get list search find fetch view show grep glob ls stat describe lookup count";
/// A name that has one of these does more than that, as `find_and_replace` does.
const WRITES: &str = "and or then write create update edit set put post send add insert move rename replace run \
    exec execute apply save upload push commit merge modify patch reset sync deploy install";
const BLOCKED: [(Class, &str); 3] = [
    (Class::Delete, "delete remove rm drop destroy erase purge wipe truncate unlink kill terminate clear"),
    (Class::Payment, "pay payment payments payout refund charge transfer purchase buy withdraw checkout"),
    (Class::PermissionChange, "grant revoke chmod chown permission permissions sudo"),
];

const SECRETS: &str = "secret secrets key keys credentials private token tokens password passwords vault";

/// Anything that is not plainly a read is at least a write.
pub(super) fn class(tool: &str) -> Class {
    let is_in = |list: &str, word: &String| list.split_whitespace().any(|known| known == word);
    let all = words(tool);
    if let Some((class, _)) = BLOCKED.iter().find(|(_, list)| all.iter().any(|word| is_in(list, word))) {
        return *class;
    }
    // MCP puts the server's name first, as in `mcp__files__read`.
    let own = words(tool.rsplit("__").next().unwrap_or(tool));
    let reads = own.iter().find(|word| *word != "web").is_some_and(|verb| is_in(READS, verb));
    if reads && !all.iter().any(|word| is_in(WRITES, word)) { Class::Read } else { Class::Write }
}

/// Whether a pattern of the form `folder/*` is for the system's folders, a whole home, a hidden folder, or one whose name
/// speaks of secrets.
pub(super) fn may_hold_secrets(pattern: &str) -> bool {
    let folders = Vec::from_iter(pattern.split('/'));
    matches!(
        folders[..],
        ["", "etc" | "root" | "proc" | "sys" | "run" | "var", ..]
            | ["", "home" | "Users", _]
            | ["", "home" | "Users", _, _]
    ) || folders.iter().any(|folder| folder.starts_with('.'))
        || words(pattern).iter().any(|word| SECRETS.split(' ').any(|known| known == word))
}

/// The words of `snake_case`, `kebab-case` or `CamelCase`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((was_lower && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
        was_lower = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn some_places_may_hold_secrets() {
        for pattern in ["/etc/*", "/home/kim/*", "/home/kim/.ssh/*", "app/secrets/*"] {
            assert!(may_hold_secrets(pattern), "{pattern}");
        }
        for pattern in ["docs/*", "/home/kim/work/*", "https://a.example/*"] {
            assert!(!may_hold_secrets(pattern), "{pattern}");
        }
    }

    #[test]
    fn only_a_name_that_plainly_reads_is_a_read() {
        for tool in ["Read", "WebFetch", "mcp__files__list_folder", "get-order"] {
            assert_eq!(class(tool), Class::Read, "{tool}");
        }
        for tool in
            ["Bash", "find_and_replace", "mark_read", "readme", "mcp__read__frobnicate", "getOrCreate"]
        {
            assert_eq!(class(tool), Class::Write, "{tool}");
        }
        assert_eq!([class("listThenDelete"), class("get_refund")], [Class::Delete, Class::Payment]);
    }
}
