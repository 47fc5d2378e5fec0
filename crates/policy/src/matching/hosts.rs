//! The hosts of the addresses and URLs in a string.

use url::Host;

use super::normal::{Address, is_url};

/// Every host in the text. None if there is no host, or if a mail server or a browser might find another.
pub(super) fn hosts_in(text: &str) -> Option<Vec<String>> {
    let mut hosts = Vec::new();
    for piece in text.split(' ').map(|piece| piece.trim_matches(separates)) {
        // A URL may hold commas and brackets, and parsers take tabs and line breaks out of it.
        let is_whole_url = is_url(piece);
        if is_whole_url {
            hosts.push(host_of_url(piece)?);
        }
        for word in piece.split(separates) {
            if is_url(word) {
                hosts.push(host_of_url(word)?);
            } else if let Some((mailbox, host)) = word.split_once('@') {
                let is_mailto = mailbox.get(..7).is_some_and(|scheme| scheme.eq_ignore_ascii_case("mailto:"));
                // `%` and `!` route a mail onwards, and the others would make this a URL without its scheme.
                let is_plain =
                    !mailbox[if is_mailto { 7 } else { 0 }..].contains(['/', '\\', '?', '#', '%', '!', ':']);
                hosts.push(normal_host(host).filter(|_| is_plain)?);
            } else if !is_whole_url && word.trim_end_matches('.').contains('.') {
                hosts.push(normal_host(word.split(['/', ':', '?', '#']).next()?)?);
            }
        }
    }
    hosts.sort_unstable();
    hosts.dedup();
    Some(hosts).filter(|hosts| !hosts.is_empty())
}

fn separates(character: char) -> bool {
    character.is_whitespace() || ",;<>()\"'".contains(character)
}

fn host_of_url(url: &str) -> Option<String> {
    normal_host(&Address::parse(url).filter(|address| !address.is_unclear)?.host)
}

/// A host in ASCII and lower case, without trailing dots.
pub(super) fn normal_host(host: &str) -> Option<String> {
    let host = Host::parse(host).ok()?.to_string();
    Some(host.trim_end_matches('.').to_owned()).filter(|host| !host.is_empty())
}

/// Whether `host` lies below `domain`.
pub(super) fn is_subdomain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|labels| labels.ends_with('.'))
}
