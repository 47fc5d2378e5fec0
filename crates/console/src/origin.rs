//! The address by which a browser has reached this server, for commands that a page shows.

use std::net::IpAddr;

use axum::http::{request::Parts, uri::Authority};

use crate::guard::text;

pub(crate) const DEFAULT_PORT: u16 = 3847;

/// The server speaks plain HTTP, so it learns of TLS in front of it only from the browser or the proxy.
pub(crate) fn of(Parts { headers, uri, .. }: &Parts) -> String {
    let named = text(headers, "host")
        .and_then(|host| host.parse::<Authority>().ok())
        .or_else(|| uri.authority().cloned());
    let authority = named.unwrap_or_else(|| Authority::from_static("127.0.0.1:3847"));
    let (secure, host) = (format!("https://{authority}"), authority.host().trim_matches(['[', ']']));
    let came_over_tls = |name| {
        let rest = text(headers, name).and_then(|page| page.strip_prefix(&secure));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let is_loopback =
        host.rsplit('.').next() == Some("localhost") || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    // Browsers send `Sec-Fetch-Site` only over TLS and to loopback.
    let has_tls = came_over_tls("origin")
        || came_over_tls("referer")
        || text(headers, "x-forwarded-proto") == Some("https")
        || (headers.contains_key("sec-fetch-site") && !is_loopback);
    if has_tls { secure } else { format!("http://{authority}") }
}

#[cfg(test)]
mod tests {
    use axum::http::Request;

    #[test]
    fn it_is_https_only_on_a_sign_of_tls() {
        for (host, name, value, scheme) in [
            ("127.0.0.1:3847", "sec-fetch-site", "none", "http"),
            ("[::1]:3847", "sec-fetch-site", "none", "http"),
            ("ledger.example", "sec-fetch-site", "none", "https"),
            ("ledger.example", "referer", "https://ledger.example.test/", "http"),
            ("localhost:8443", "referer", "https://localhost:8443/console", "https"),
            ("localhost:8443", "origin", "https://localhost:8443", "https"),
            ("localhost", "x-forwarded-proto", "https", "https"),
        ] {
            let request = Request::builder().header("host", host).header(name, value).body(()).unwrap();
            assert_eq!(super::of(&request.into_parts().0), format!("{scheme}://{host}"), "{name}: {value}");
        }
    }
}
