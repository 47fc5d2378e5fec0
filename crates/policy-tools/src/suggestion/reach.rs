//! The folder, site or program that holds all that some calls act on.

use govledger_model::{CallTool, Pattern, is_hidden};
use govledger_policy::Name;

#[derive(Default)]
pub(super) enum Reach {
    /// No call has been seen.
    #[default]
    Nothing,
    /// Each name begins with these parts, and each part ends in its separator.
    Below(Vec<String>),
    Anywhere,
}

impl Reach {
    pub(super) fn add(&mut self, call: &CallTool) {
        let resources = call.resource.iter().chain(call.resources.iter().flatten());
        let commands = call.commands.iter().flatten().map(|command| program(command));
        let places = Vec::from_iter(resources.map(|resource| folders(resource)).chain(commands));
        // A rule with a resource permits no call that names none.
        if places.is_empty() {
            *self = Self::Anywhere;
        }
        for mut parts in places {
            match self {
                Self::Nothing => {}
                Self::Below(known) => {
                    parts.truncate(known.iter().zip(&parts).take_while(|(a, b)| a == b).count())
                }
                Self::Anywhere => return,
            }
            *self = if parts.is_empty() { Self::Anywhere } else { Self::Below(parts) };
        }
    }

    pub(super) fn pattern(&self) -> Option<Pattern> {
        let Self::Below(parts) = self else { return None };
        format!("{}*", parts.concat()).parse().ok()
    }
}

/// Whether a part means nothing but itself in a pattern.
fn is_plain(part: &str) -> bool {
    let is_plain = |it: char| (it.is_alphanumeric() || "-_.+".contains(it)) && !is_hidden(it);
    !matches!(part, "" | "." | "..") && part.chars().all(is_plain)
}

/// The site, if there is one, and the folders of a resource. None unless all of them are plain, since a folder that
/// was cut short at an odd one would let an agent widen its own rule.
fn folders(resource: &str) -> Vec<String> {
    let name = Name::resource(resource);
    let normal = name.normal();
    let (mut root, path) = match normal.split_once("://") {
        Some((scheme, rest)) => {
            let rest = rest.split(['?', '#']).next().unwrap_or_default();
            let Some((site, path)) = rest.split_once('/') else { return Vec::new() };
            if !is_plain(scheme) || !site.split(':').all(is_plain) {
                return Vec::new();
            }
            (format!("{scheme}://{site}/"), path)
        }
        None => normal.strip_prefix('/').map_or((String::new(), normal), |path| ("/".to_owned(), path)),
    };
    let folders =
        Vec::from_iter(path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/')));
    if !folders.iter().all(|folder| is_plain(folder)) {
        return Vec::new();
    }
    // A site is a part of its own. The root of all paths is not, since `/*` narrows nothing.
    let site = (root.len() > 1).then(|| std::mem::take(&mut root));
    site.into_iter()
        .chain(folders.iter().map(|folder| format!("{}{folder}/", std::mem::take(&mut root))))
        .collect()
}

fn program(command: &str) -> Vec<String> {
    let program = command.split(' ').next().filter(|program| is_plain(program));
    Vec::from_iter(program.map(|program| format!("{program} ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(resources: &[&str]) -> Option<String> {
        let mut reach = Reach::default();
        for resource in resources {
            reach.add(&CallTool { resource: resource.parse().ok(), ..CallTool::of("get".parse().unwrap()) });
        }
        reach.pattern().map(|pattern| pattern.to_string())
    }

    #[test]
    fn a_pattern_ends_at_a_whole_folder_or_site() {
        assert_eq!(pattern(&["/srv/docs/a", "/srv/docs/old/../b/c"]).unwrap(), "/srv/docs/*");
        assert_eq!(pattern(&["/srv/docs/a", "/srv/docs2/b"]).unwrap(), "/srv/*");
        assert_eq!(
            pattern(&["HTTPS://A.example?to=/x/y", "https://a.example/v1/b"]).unwrap(),
            "https://a.example/*"
        );
    }

    #[test]
    fn what_shares_no_plain_folder_gets_no_pattern() {
        let cases: [&[&str]; 8] = [
            &["/etc/a", "/srv/b"],
            &["/a"],
            &["docs/a", ""],
            &["../keys/a"],
            &["/srv/*/a"],
            &["https://*.example/a"],
            &["https://a.example/a", "https://a.example.test/a"],
            &["https://a.example@b.test/a"],
        ];
        cases.iter().for_each(|resources| assert_eq!(pattern(resources), None, "{resources:?}"));
    }
}
