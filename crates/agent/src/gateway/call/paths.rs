//! Every place that a path could mean to the server.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use govledger_client::reqwest::Url;
use unicode_normalization::UnicodeNormalization;

use super::catalog::Catalog;
use crate::{
    gateway::{Options, Server},
    resource::{self, without_dots},
};

const ROOTS: usize = 100;
const ROOT_BYTES: usize = 16 << 10;

/// What the gateway knows of the folders that a server may resolve a relative path against.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Folders {
    /// The server sees the same files as the gateway.
    is_local: bool,
    /// Those that the operator has named.
    stated: Vec<PathBuf>,
    /// Those among the arguments of the server's command. They are a guess, and it may have others.
    given: Vec<PathBuf>,
    working: Option<PathBuf>,
    /// Each root that the client has ever offered, since the server may still use an old one.
    roots: BTreeSet<PathBuf>,
    has_unknown_root: bool,
}

/// The resources and mentions of one call.
#[derive(Default)]
pub(super) struct Names {
    pub(super) resources: Vec<String>,
    pub(super) mentions: BTreeSet<String>,
    pub(super) has_relative_path: bool,
    /// Paths at which there is nothing yet.
    vacant: Vec<String>,
}

/// Finds places for one call.
pub(super) struct Locator<'a> {
    folders: &'a Folders,
    bases: Vec<PathBuf>,
    /// The server resolves a relative path against one of `bases`, and against nothing else.
    is_complete: bool,
    is_file_server: bool,
    /// What a file server has said are its folders. The operator may have misspelled one of `bases`.
    served: Vec<PathBuf>,
    names: Names,
}

impl Folders {
    pub(crate) fn of(options: &Options) -> Self {
        let stated = options.folders.clone();
        match &options.server {
            Server::Remote(remote) => Self { is_local: remote.is_local(), stated, ..Self::default() },
            Server::Command(command) => {
                let working = std::env::current_dir().ok();
                let folder = |argument: &str| {
                    let value = argument
                        .strip_prefix('-')
                        .and_then(|it| it.split_once('='))
                        .map_or(argument, |it| it.1);
                    let path =
                        resource::as_typed(value, working.as_deref()?).ok().filter(|_| !value.is_empty());
                    // A server in a container has folders that are not here.
                    path.map(|path| without_dots(Path::new(&path)))
                        .filter(|path| path.is_dir() || (value.starts_with('/') && !path.exists()))
                };
                let given = command.iter().skip(1).filter_map(|it| folder(it.to_str()?)).collect();
                Self { is_local: true, stated, given, working, ..Self::default() }
            }
        }
    }

    /// The official filesystem server puts the client's roots in the place of its own folders.
    pub(crate) fn add_root(&mut self, uri: Option<&str>) {
        let path = uri
            .filter(|uri| uri.len() <= ROOT_BYTES)
            .and_then(|uri| Url::parse(uri).ok())
            .filter(|url| url.scheme() == "file");
        match path.and_then(|url| url.to_file_path().ok()).filter(|_| self.roots.len() < ROOTS) {
            Some(path) => {
                // The server follows a link now, and it may lead elsewhere later.
                self.roots.extend(path.canonicalize().ok().filter(|_| self.is_local));
                self.roots.insert(path);
            }
            None => self.has_unknown_root = true,
        }
    }

    /// `own` are the folders that the call itself names.
    pub(super) fn locator(&self, catalog: &Catalog, own: Vec<PathBuf>) -> Locator<'_> {
        // One line that is no folder shows that the list has a form which the gateway does not know.
        let is_folder = |line: &PathBuf| line.has_root() && (line.is_dir() || self.given.contains(line));
        let served = Some(&catalog.folders).filter(|lines| lines.iter().all(is_folder));
        // Roots alone settle nothing: a server that rejects them keeps folders that the gateway has never seen.
        let known = [Some(&self.stated), served].into_iter().flatten().find(|folders| !folders.is_empty());
        Locator {
            folders: self,
            bases: known.unwrap_or(&self.given).iter().chain(&self.roots).cloned().chain(own).collect(),
            is_complete: known.is_some() && !self.has_unknown_root,
            is_file_server: catalog.is_file_server(),
            served: served.cloned().unwrap_or_default(),
            names: Names::default(),
        }
    }
}

impl Locator<'_> {
    /// Adds a path that the tool acts on.
    pub(super) fn path(&mut self, text: &str) -> Result<()> {
        // One server takes these off, and another takes them for a part of a relative name.
        ensure!(
            text.trim() == text && !text.starts_with(['"', '\'']),
            "the path `{text:.200}` has white space or quotes around it; take them off"
        );
        let is_home = text == "~" || text.starts_with("~/");
        ensure!(
            is_home || !(text.starts_with('~') || (self.is_complete && text.starts_with(['$', '%']))),
            "the path `{text:.200}` begins with what a server may expand; give an absolute path"
        );
        if is_home {
            ensure!(self.folders.working.is_some(), "the server's `~` is unknown; give an absolute path");
        }
        if is_home || Path::new(text).has_root() || (!self.folders.is_local && has_drive(text)) {
            return self.absolute(text);
        }
        if is_url(text) && !self.is_file_server {
            // A tool that expects no URL would read it as a relative path.
            ensure!(!climbs(text), "`{text:.200}` has `..`; name the file directly");
            self.names.resources.push(resource::url(text)?);
            return Ok(());
        }
        self.relative(text)
    }

    /// Adds a name that need not be a path, as it is. If it were one, rules on that place would still hold.
    pub(super) fn name(&mut self, text: &str) -> Result<()> {
        if text.trim().starts_with(['/', '~']) {
            return self.path(text);
        }
        self.names.resources.push(resource::any(text)?);
        if !is_url(text.trim()) {
            let nearby = self.folders.working.iter().filter(|folder| folder.join(text).exists());
            for base in self.bases.iter().chain(nearby).cloned().collect::<Vec<_>>() {
                self.mention(&base.join(text).to_string_lossy());
            }
        }
        Ok(())
    }

    /// Adds an absolute path or a `file:` URL, and where it leads, for the rules that deny or pause.
    pub(super) fn mention(&mut self, text: &str) {
        self.names.mentions.insert(text.to_owned());
        self.mention_target(text);
    }

    /// Adds only where it leads, since the ledger itself finds such a text among the arguments.
    pub(super) fn mention_target(&mut self, text: &str) {
        // Under a name such as `separator`, the ledger knows better whether `/` is a folder.
        if !self.folders.is_local || text.trim().trim_matches('/').is_empty() {
            return;
        }
        let is_place = text.trim().starts_with(['/', '~']) || is_url(text.trim());
        // Past a broken link, or with `..` after a link, it could be anywhere.
        let target = resource::any(text).ok().or_else(|| is_place.then(|| "/".to_owned()));
        self.names.mentions.extend(target.filter(|target| target != text));
    }

    /// Takes what has been added so far for mere mentions.
    pub(super) fn demote(&mut self) {
        self.names.mentions.extend(self.names.resources.drain(..));
    }

    pub(super) fn finish(self) -> Names {
        let links = self.linked_folders();
        let mut names = self.names;
        // A folder that is moved or copied makes a folder of its destination.
        if names.resources.iter().any(|it| it.ends_with('/')) {
            names.mentions.extend(names.vacant.drain(..).map(|path| path + "/"));
        }
        let through_links = |name: &String| {
            let path = name.strip_prefix("file://").unwrap_or(name).to_owned();
            links.iter().filter_map(move |(typed, real)| Some(format!("{typed}{}", path.strip_prefix(real)?)))
        };
        let aliases: Vec<_> = names.resources.iter().chain(&names.mentions).flat_map(through_links).collect();
        names.mentions.extend(aliases);
        let mut seen = BTreeSet::new();
        names.resources.retain(|resource| seen.insert(resource.clone()));
        names.mentions.retain(|mention| !mention.is_empty() && !seen.contains(mention));
        names
    }

    /// Each folder of the server's that is named through a link, and where it really is. Rules are likely to name it
    /// as the server's settings do.
    fn linked_folders(&self) -> BTreeSet<(String, String)> {
        let Folders { is_local, stated, given, roots, .. } = self.folders;
        let folders = stated.iter().chain(given).chain(roots).chain(&self.served).filter(|_| *is_local);
        let spelled = |folder: &Path| folder.join("").to_str().map(str::to_owned);
        let pairs = folders.filter_map(|folder| spelled(folder).zip(spelled(&folder.canonicalize().ok()?)));
        pairs.filter(|(typed, real)| typed != real).collect()
    }

    fn relative(&mut self, text: &str) -> Result<()> {
        self.names.has_relative_path = true;
        let mut places: Vec<_> = self.bases.iter().map(|base| base.join(text)).collect();
        let nearby =
            self.folders.working.as_ref().filter(|_| self.folders.stated.is_empty()).map(|it| it.join(text));
        if self.is_complete {
            // Earlier file servers go by their working folder, and refuse what lies outside their own.
            let is_served = |place: &PathBuf| {
                let resolved = resource::path(&place.to_string_lossy(), Path::new("")).map(PathBuf::from);
                let forms = [Some(without_dots(place)), resolved.ok()];
                forms.iter().flatten().any(|form| self.bases.iter().any(|base| form.starts_with(base)))
            };
            places.extend(nearby.filter(is_served));
            self.names.mentions.extend(Some(text.to_owned()).filter(|_| !climbs(text)));
            let unstated = self.served.iter().filter(|folder| !self.bases.contains(folder));
            for place in unstated.map(|folder| folder.join(text)).collect::<Vec<_>>() {
                self.mention(&place.to_string_lossy());
            }
            return places.iter().try_for_each(|place| self.absolute(&place.to_string_lossy()));
        }
        ensure!(
            !climbs(text),
            "`{text:.200}` is relative to a folder that govledger cannot know; give an absolute path"
        );
        self.names.resources.push(if text.is_empty() { ".".to_owned() } else { text.to_owned() });
        // It could be anywhere, and the root folder meets every rule on a place.
        self.names.mentions.insert("/".to_owned());
        places.iter().chain(&nearby).for_each(|place| self.mention(&place.to_string_lossy()));
        Ok(())
    }

    fn absolute(&mut self, text: &str) -> Result<()> {
        let names = &mut self.names;
        names.mentions.extend(
            [text.nfc().collect(), text.nfd().collect()].into_iter().filter(|it: &String| it != text),
        );
        // A server that expands a pattern may reach all that lies below its fixed part.
        if let Some(slash) = text.find(['*', '?']).and_then(|star| text[..star].rfind('/')) {
            names.mentions.insert(text[..=slash].to_owned());
        }
        if !self.folders.is_local {
            ensure!(
                !climbs(text),
                "`{text:.200}` has `..`, and may pass a link on the server; name the file directly"
            );
            names.resources.push(text.to_owned());
            names.mentions.insert(format!("{}/", text.trim_end_matches('/')));
            return Ok(());
        }
        let typed = resource::as_typed(text, Path::new(""))?;
        let respelled = respelled(&without_dots(Path::new(&typed)))?.to_string_lossy().into_owned();
        ensure!(respelled.trim() == respelled, "the path `{text:.200}` ends in white space; take it off");
        for spelling in [typed, respelled] {
            let resolved = resource::path(&spelling, Path::new(""))?;
            match Path::new(&resolved) {
                path if path.exists() => {}
                path if path.parent().is_some_and(Path::exists) => names.vacant.push(resolved.clone()),
                // The server may see other files, as in a container, and this may be a folder there.
                _ => _ = names.mentions.insert(format!("{resolved}/")),
            }
            // A rule may name a link above the folder, and not its target.
            let slash = if resolved.ends_with('/') && !spelling.ends_with('/') { "/" } else { "" };
            names.mentions.insert(spelling + slash);
            names.resources.push(resolved);
        }
        Ok(())
    }
}

fn is_url(text: &str) -> bool {
    Url::parse(text)
        .is_ok_and(|url| text.contains("://") || matches!(url.scheme(), "file" | "http" | "https"))
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

fn climbs(text: &str) -> bool {
    text.split(['/', '\\']).any(|part| part == "..")
}

/// Where a name does not exist, the official filesystem server takes one that Unicode calls equivalent.
fn respelled(path: &Path) -> Result<PathBuf> {
    let (mut found, mut components) = (PathBuf::new(), path.components());
    for component in components.by_ref() {
        if found.join(component).symlink_metadata().is_ok() {
            found.push(component);
            continue;
        }
        let wanted = component.as_os_str().to_str().context("a path is not UTF-8")?;
        let entries = fs::read_dir(&found).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let alike: Vec<_> =
            entries.filter(|name| name.to_string_lossy().nfc().eq(wanted.nfc())).take(2).collect();
        match alike.as_slice() {
            [] => {
                found.push(component);
                break;
            }
            [name] => found.push(name),
            _ => bail!(
                "several names in `{}` read as `{wanted}`; spell it as the folder does",
                found.display()
            ),
        }
    }
    found.extend(components);
    Ok(found)
}
