//! Finds the paths among a call's arguments, by their names.

use std::collections::BTreeSet;

use serde_json::Value;

/// An argument holds paths if its name ends in one of these, with or without an `s`.
const PATH_ENDINGS: [&str; 10] =
    ["path", "file", "filename", "dir", "dirname", "directory", "directorie", "folder", "cwd", "pathname"];
/// These end like a path, and are none.
const OTHER_ENDINGS: [&str; 5] = ["profile", "xpath", "jsonpath", "jmespath", "redir"];
/// These are paths to a tool that works on files, and languages, accounts or addresses to others.
const DOUBTFUL_NAMES: [&str; 12] = [
    "source",
    "src",
    "destination",
    "dest",
    "dst",
    "target",
    "from",
    "to",
    "input",
    "output",
    "root",
    "location",
];
const FILE_WORDS: [&str; 7] = ["file", "filename", "path", "dir", "directory", "directorie", "folder"];
/// An argument whose name ends so may be the folder that the call's other paths are relative to.
const BASE_ENDINGS: [&str; 8] =
    ["dir", "directory", "folder", "cwd", "root", "repopath", "basepath", "projectpath"];

/// A text among the arguments.
#[derive(Debug)]
pub(super) struct Found {
    pub(super) text: String,
    pub(super) kind: Kind,
    /// The call's other paths may be relative to it.
    pub(super) is_base: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A path in an argument that the tool's schema has.
    Declared,
    /// A path in an argument that the tool may ignore.
    Undeclared,
    /// An absolute path or `file:` URL under any other name.
    Stray,
    /// The same as the name of a member, where the ledger does not look.
    StrayKey,
}

pub(super) struct Search<'a> {
    schema: &'a Value,
    /// The names of the properties at any depth of the schema.
    declared: BTreeSet<&'a str>,
    works_on_files: bool,
    pub(super) found: Vec<Found>,
}

impl<'a> Search<'a> {
    pub(super) fn new(tool: &str, schema: &'a Value, is_file_server: bool) -> Self {
        let mut declared = BTreeSet::new();
        add_properties(schema, &mut declared);
        Self { schema, declared, works_on_files: is_file_server || speaks_of_files(tool), found: Vec::new() }
    }

    /// Looks at each argument that `is_wanted`, and at the defaults of those that the call leaves out.
    pub(super) fn through(&mut self, arguments: &Value, is_wanted: impl Fn(&str) -> bool) {
        let properties = self.schema["properties"].as_object();
        let defaults = properties.into_iter().flatten().filter(|(name, _)| arguments[*name].is_null());
        let defaults =
            defaults.map(|(name, property)| (name, &property["default"])).filter(|(_, value)| *value != "");
        for (name, value) in arguments.as_object().into_iter().flatten().chain(defaults) {
            if !is_wanted(name) {
                continue;
            }
            let is_declared = properties.is_none_or(|properties| properties.contains_key(name));
            self.visit_key("", name, is_declared);
            // The Python SDK parses a string as JSON, unless the tool wants a string.
            let unpacked = (value.as_str().filter(|_| self.schema["properties"][name]["type"] != "string"))
                .and_then(|text| serde_json::from_str::<Value>(text).ok())
                .filter(|value| value.is_array() || value.is_object());
            for value in unpacked.iter().chain([value]) {
                self.visit(name, value, is_declared);
            }
        }
    }

    /// Whether an argument of this name holds paths, whatever their form.
    pub(super) fn is_path(&self, name: &str) -> bool {
        let description = self.schema["properties"][name]["description"].as_str();
        is_path_name(name)
            || (is_doubtful(name) && (self.works_on_files || description.is_some_and(speaks_of_files)))
    }

    fn visit(&mut self, name: &str, value: &Value, is_declared: bool) {
        let text = match value {
            Value::Array(items) => return items.iter().for_each(|item| self.visit(name, item, is_declared)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.visit_key(name, key, is_declared);
                    self.visit(key, member, is_declared);
                }
                return;
            }
            Value::String(text) => text.clone(),
            Value::Number(number) if is_path_name(name) => number.to_string(),
            Value::Number(_) | Value::Null | Value::Bool(_) => return,
        };
        let kind = if self.is_path(name) || (is_doubtful(name) && text.starts_with(['/', '~'])) {
            self.kind_of_path(name, is_declared)
        } else if is_stray_path(&text) {
            Kind::Stray
        } else {
            return;
        };
        self.found.push(Found { text, kind, is_base: ends_in(name, &BASE_ENDINGS) });
    }

    /// An object may be a map from paths to contents, as in `{"files": {"docs/a.md": "text"}}`.
    fn visit_key(&mut self, object: &str, key: &str, is_declared: bool) {
        let kind = if is_path_name(object) && key.contains(['/', '.']) && !self.declared.contains(key) {
            self.kind_of_path(object, is_declared)
        } else if is_stray_path(key) && !key.trim().trim_matches('/').is_empty() {
            Kind::StrayKey
        } else {
            return;
        };
        self.found.push(Found { text: key.to_owned(), kind, is_base: false });
    }

    fn kind_of_path(&self, name: &str, is_declared: bool) -> Kind {
        if is_declared && self.declared.contains(name) { Kind::Declared } else { Kind::Undeclared }
    }
}

/// Some servers match names in any letter case.
pub(super) fn fold(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

fn is_stray_path(text: &str) -> bool {
    let text = text.trim();
    let is_rooted = text.starts_with('/') || text.starts_with("~/") || text.starts_with("file:");
    is_rooted && text.len() <= 4_096 && !text.contains(char::is_control)
}

fn is_path_name(name: &str) -> bool {
    ends_in(name, &PATH_ENDINGS) && !ends_in(name, &OTHER_ENDINGS)
}

fn is_doubtful(name: &str) -> bool {
    DOUBTFUL_NAMES.contains(&stem(name).as_str())
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    let stem = stem(name);
    endings.iter().any(|ending| stem.ends_with(ending))
}

/// A name without case, separators, and a last `s` or digit.
fn stem(name: &str) -> String {
    let name = fold(name).replace(['_', '-', ' '], "");
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit());
    name.strip_suffix('s').unwrap_or(name).to_owned()
}

fn speaks_of_files(text: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(text.chars()).zip(text.chars()) {
        spaced.extend(
            (before.is_lowercase() && letter.is_uppercase()).then_some(' ').into_iter().chain([letter]),
        );
    }
    spaced.split(|it: char| !it.is_alphabetic()).any(|word| FILE_WORDS.contains(&stem(word).as_str()))
}

fn add_properties<'a>(schema: &'a Value, names: &mut BTreeSet<&'a str>) {
    names.extend(schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    members.chain(schema.as_array().into_iter().flatten()).for_each(|inner| add_properties(inner, names));
}
