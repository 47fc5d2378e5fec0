//! The hosts of the addresses and URLs in a string, for a condition on `domains`.

use url::Host;

use super::names::{Address, as_url};

/// `None` if the string has no host, or an unreadable one.
pub(super) fn hosts_in(text: &str) -> Option<Vec<String>> {
    let mut hosts = Vec::new();
    let splits = |it: char| it.is_whitespace() || ",;<>()\"'".contains(it);
    let pieces = text.split(' ').map(|piece| piece.trim_matches(splits));
    let words = pieces.flat_map(|piece| {
        let whole = as_url(piece).map(|_| piece);
        whole.into_iter().chain(piece.split(splits)).map(move |word| (word, whole.is_some()))
    });
    for (word, is_in_url) in words {
        if let Some(url) = as_url(word) {
            hosts.push(normal_host(&Address::parse(&url).filter(|it| !it.is_ambiguous(word))?.host)?);
        } else if let Some((user, host)) = word.split_once('@') {
            let has_mailto = user.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("mailto:"));
            let user = if has_mailto { &user[7..] } else { user };
            let is_plain = !user.contains(['/', '\\', '?', '#', '%', '!', ':']) && !host.contains('@');
            hosts.push(normal_host(host).filter(|_| is_plain)?);
        } else if !is_in_url && word.trim_end_matches('.').contains('.') {
            hosts.push(normal_host(word.split(['/', ':', '?', '#']).next()?)?);
        }
    }
    (!hosts.is_empty()).then_some(hosts)
}

/// One entry of `domains`.
pub(super) struct Domain {
    pub(super) host: String,
    /// It was written with a first `*.`.
    means_subdomains: bool,
}

impl Domain {
    pub(super) fn of(entry: &str) -> Self {
        let host = entry.strip_prefix("*.").unwrap_or(entry);
        Self { means_subdomains: host != entry, host: normal_host(host).unwrap_or_else(|| host.to_owned()) }
    }

    pub(super) fn permits(&self, host: &str) -> bool {
        if self.means_subdomains { self.is_above(host) } else { self.host == host }
    }

    pub(super) fn covers(&self, host: &str) -> bool {
        self.host == host || self.is_above(host)
    }

    fn is_above(&self, host: &str) -> bool {
        host.strip_suffix(&self.host).is_some_and(|start| start.ends_with('.'))
    }
}

fn normal_host(text: &str) -> Option<String> {
    let host = Host::parse(text).ok()?.to_string();
    Some(host.trim_end_matches('.').to_owned()).filter(|host| !host.is_empty())
}
