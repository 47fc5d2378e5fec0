//! Spells a resource as the tool will read it. The server knows neither the working folder nor symbolic links.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

/// The file that `text` names, seen from the folder `base`: absolute, with `~`, `.`, `..` and symbolic links
/// resolved. It need not exist yet. A folder ends in a slash, so that `/work/*` covers `/work` itself.
pub(crate) fn path(text: &str, base: &Path) -> Result<String> {
    let named = absolute(text, base)?;
    let (mut resolved, mut followed_link) = (PathBuf::new(), false);
    for component in named.components() {
        if component == Component::ParentDir {
            // The system would climb from the link's target, and many tools from the link itself.
            ensure!(!followed_link, "`{text}` has `..` after a symbolic link; name the file directly");
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if resolved.is_symlink() {
            let target = resolved.canonicalize();
            resolved = target.with_context(|| format!("cannot follow the link `{}`", resolved.display()))?;
            followed_link = true;
        }
    }
    if resolved.is_dir() {
        resolved.push("");
    }
    resolved.into_os_string().into_string().map_err(|_| anyhow!("`{text}` leads to a name that is not UTF-8"))
}

/// The same file with no link resolved, to send as a mention: a rule may name the link and not its target.
pub(crate) fn as_typed(text: &str, base: &Path) -> Result<String> {
    Ok(absolute(text, base)?.to_string_lossy().into_owned())
}

/// The path with `..` taken from its text, and not from where its links lead. `cd`, Node.js and Go read it so.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

fn absolute(text: &str, base: &Path) -> Result<PathBuf> {
    let named = match Path::new(text.trim()).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().context("there is no home folder for `~`")?.join(rest),
        Err(_) => base.join(text.trim()),
    };
    ensure!(named.is_absolute(), "`{}` is not an absolute path", named.display());
    Ok(named)
}

/// The address that `text` names, without dot segments, and without a user name that could pose as a host.
pub(crate) fn url(text: &str) -> Result<String> {
    let mut url = Url::parse(text).with_context(|| format!("`{text}` is not a URL"))?;
    if let Ok(file) = url.to_file_path().as_deref().map(Path::to_string_lossy)
        && url.scheme() == "file"
    {
        return Ok(format!("file://{}", path(&file, Path::new("/"))?));
    }
    // These fail only for a URL that cannot have a user.
    let _ = (url.set_username(""), url.set_password(None));
    Ok(url.into())
}

/// A value of unknown kind: a path or a URL if it looks like one, else itself.
pub(crate) fn any(text: &str) -> Result<String> {
    let text = text.trim();
    if text.starts_with(['/', '~']) {
        return path(text, Path::new(""));
    }
    // Parsers read `file:/etc` and `https:host` as if the slashes were there.
    let has_scheme = |url: Url| matches!(url.scheme(), "file" | "http" | "https");
    if text.contains("://") || Url::parse(text).is_ok_and(has_scheme) {
        return url(text);
    }
    let has_dots = text.split(['/', '\\']).any(|part| matches!(part, "." | ".."));
    ensure!(!has_dots, "`{text}` is relative to a folder that govledger cannot know; give an absolute path");
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_its_real_host_and_path() {
        assert_eq!(url("https://good.test@evil.test/a").unwrap(), "https://evil.test/a");
        assert_eq!(url("HTTPS://Good.test:443/docs/%2e%2e/admin").unwrap(), "https://good.test/admin");
        assert_eq!(url("file:///absent/a%2f..%2fb").unwrap(), "file:///absent/b");
    }

    #[test]
    fn a_value_of_unknown_kind_cannot_climb() {
        assert_eq!(any("/absent//a/./../b").unwrap(), "/absent/b");
        assert_eq!(any("invoice/7").unwrap(), "invoice/7");
        assert!(any("docs/../secrets").is_err());
        assert!(any("~root/x").is_err());
    }
}
