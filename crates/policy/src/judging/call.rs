//! A tool call, prepared to be judged.

use govledger_model::{CallTool, PrincipalId};
use serde_json::Value;

use crate::matching::name::Name;
use crate::matching::normal::{fold, has_drive, is_url};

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
        self.sent.arguments.iter().for_each(|arguments| add_places(arguments, &mut mentions));
        mentions.retain(|mention| self.sent.resource.as_deref() != Some(mention));
        mentions.sort_unstable();
        mentions.dedup();
        mentions
    }
}

/// Adds each string that is one absolute path or one URL.
fn add_places<'a>(value: &'a Value, places: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => {
            // Tools take white space off the ends of a path, and URL parsers read past any.
            let text = text.trim();
            let is_path =
                text.starts_with('/') || text.starts_with("~/") || (text.len() > 2 && has_drive(text));
            let is_comment = text.trim_start_matches('/').starts_with([' ', '*'])
                && text.contains(' ')
                && !text.contains("..");
            if is_url(text) || (is_path && !is_comment && !text.contains(char::is_control)) {
                places.push(text);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add_places(item, places)),
        Value::Object(members) => members.values().for_each(|member| add_places(member, places)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
