//! A tool call, prepared to be judged.

use govledger_model::{CallTool, PrincipalId};
use serde_json::Value;

use crate::matching::name::Name;
use crate::matching::normal::{fold, has_drive, is_url};

/// Not `pattern`, `prefix`, `key` or `value`: to some tools `/` in those means everything.
const TEXT_ARGUMENTS: [&str; 14] = [
    "sep",
    "delim",
    "operator",
    "symbol",
    "char",
    "character",
    "suffix",
    "text",
    "content",
    "title",
    "label",
    "oldstring",
    "newstring",
    "replacement",
];

/// An agent's call, with its resources in normal form.
pub struct Call<'a> {
    pub agent: PrincipalId,
    /// `tool:<name>`.
    pub action: String,
    pub sent: &'a CallTool,
    /// Its resources, and then its commands.
    pub names: Vec<Name<'a>>,
    pub(crate) folded_action: String,
}

impl<'a> Call<'a> {
    /// Prepares a call.
    pub fn new(agent: PrincipalId, sent: &'a CallTool) -> Self {
        let resources =
            sent.resource.iter().chain(sent.resources.iter().flatten()).map(|it| Name::resource(it));
        let names = resources.chain(sent.commands.iter().flatten().map(|it| Name::command(it))).collect();
        let action = sent.tool.as_tool_action();
        Self { agent, folded_action: fold(&action), action, sent, names }
    }

    /// Whether it does not say what it acts on, not even that it acts on nothing.
    pub fn is_unnamed(&self) -> bool {
        self.sent.resource.is_none() && self.sent.resources.is_none() && self.sent.commands.is_none()
    }

    /// Its mentions and those in its arguments, each once. One that is a resource too would add nothing.
    pub(crate) fn mentions(&self) -> Vec<&'a str> {
        let mut mentions: Vec<&str> = self.sent.mentions.iter().flatten().map(|it| &**it).collect();
        self.sent.arguments.iter().for_each(|arguments| add_places(arguments, "", &mut mentions));
        mentions.retain(|mention| self.sent.resource.as_deref() != Some(mention));
        mentions.sort_unstable();
        mentions.dedup();
        mentions
    }
}

/// Adds each string that is one absolute path or one URL. `name` is that of the nearest member.
fn add_places<'a>(value: &'a Value, name: &str, places: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => {
            // Tools take white space off the ends of a path, and URL parsers read past any.
            let text = text.trim();
            let is_path =
                text.starts_with('/') || text.starts_with("~/") || (text.len() > 2 && has_drive(text));
            let is_comment = text.trim_start_matches('/').starts_with([' ', '*'])
                && text.contains(' ')
                && !text.contains("..");
            let is_sign = matches!(text, "/" | "//") && holds_characters(name);
            if is_url(text) || (is_path && !is_comment && !is_sign && !text.contains(char::is_control)) {
                places.push(text);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add_places(item, name, places)),
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| add_places(member, name, places));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Whether an argument of this name is known to hold characters, so that `/` in it is not the root folder.
fn holds_characters(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let name = name.strip_suffix('s').unwrap_or(&name);
    name.ends_with("separator") || name.ends_with("delimiter") || TEXT_ARGUMENTS.contains(&name)
}
