//! The headers that the API reads.

use axum::http::{HeaderName, HeaderValue, header};
use govledger_ledger::Language;
use govledger_model::{Flaw, Refusal};

use super::ApiRequest;
use crate::failure::{Failure, Result};

/// The length of the longest `Idempotency-Key`.
pub(crate) const KEY_BYTES: usize = 255;
const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
/// What an `If-Match` that is none of this server's tags asks for.
const NO_VERSION: u64 = u64::MAX;

impl ApiRequest {
    /// The bearer token.
    pub(crate) fn token(&self) -> Result<&str> {
        bearer_token(self.authorization())
    }

    /// The header that has the token, if it is sent once. A clone of it shares its bytes.
    pub(super) fn authorization(&self) -> Option<&HeaderValue> {
        let mut values = self.head.headers.get_all(header::AUTHORIZATION).iter();
        values.next().filter(|_| values.next().is_none())
    }

    pub(crate) fn idempotency_key(&self) -> Result<Option<String>> {
        match self.header(IDEMPOTENCY_KEY).map(|key| structured_string(key).unwrap_or_else(|| key.to_owned()))
        {
            Some(key) if key.is_empty() || key.len() > KEY_BYTES => {
                let failure = Failure::from(Refusal::invalid("/Idempotency-Key", Flaw::Invalid));
                Err(failure
                    .because("Send the header `Idempotency-Key` once, with 1 to 255 ASCII characters."))
            }
            key => Ok(key),
        }
    }

    /// The version that the caller expects.
    pub(crate) fn if_match(&self) -> Option<u64> {
        self.header(header::IF_MATCH).and_then(version)
    }

    pub(crate) fn language(&self) -> Language {
        language(self.header(header::ACCEPT_LANGUAGE).unwrap_or_default())
    }

    /// Whether the caller says that the body is anything but JSON.
    pub(crate) fn declares_other_than_json(&self) -> bool {
        let media_type = self.header(header::CONTENT_TYPE).and_then(|text| text.split(';').next());
        media_type.is_some_and(|media_type| !media_type.trim().eq_ignore_ascii_case("application/json"))
    }

    /// A header's value. One that is repeated or not ASCII is there but empty, which none of ours accepts.
    fn header(&self, name: HeaderName) -> Option<&str> {
        let mut values = self.head.headers.get_all(name).iter();
        let first = values.next()?.to_str().ok();
        Some(first.filter(|_| values.next().is_none()).unwrap_or_default())
    }
}

pub(super) fn bearer_token(authorization: Option<&HeaderValue>) -> Result<&str> {
    let credential = authorization.and_then(|value| value.to_str().ok()?.split_once(' '));
    let bearer = credential.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    Ok(bearer.ok_or(Refusal::Unauthenticated)?.1.trim())
}

/// The content of a string as RFC 8941 writes it, which is how the IETF's draft sends a key. Its parameters mean nothing.
fn structured_string(field: &str) -> Option<String> {
    let (mut letters, mut content) = (field.strip_prefix('"')?.chars(), String::new());
    loop {
        match letters.next()? {
            '"' => return matches!(letters.next(), None | Some(';')).then_some(content),
            '\\' => content.push(letters.next().filter(|escaped| matches!(escaped, '"' | '\\'))?),
            letter => content.push(letter),
        }
    }
}

/// `*` asks for no version in particular. A weak tag counts, since compressing proxies weaken strong ones.
fn version(tag: &str) -> Option<u64> {
    (tag != "*").then(|| tag.trim_start_matches("W/").trim_matches('"').parse().unwrap_or(NO_VERSION))
}

/// The language that ranks highest in `Accept-Language`; of equals the first, and by default English.
fn language(ranges: &str) -> Language {
    let ranked = ranges.split(',').filter_map(|range| {
        let (tag, weight) = range.split_once(';').unwrap_or((range, "q=1"));
        let weight: f32 = weight.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok()?;
        let language = match tag.trim().split('-').next()?.to_ascii_lowercase().as_str() {
            "de" => Language::German,
            "en" | "*" => Language::English,
            _ => return None,
        };
        Some((language, weight))
    });
    ranked.fold((Language::English, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_of_highest_weight_wins() {
        for ranges in ["de", "DE-at, en", "fr, en;q=0.5, de; q=0.8", "*;q=0.1, de"] {
            assert!(matches!(language(ranges), Language::German), "{ranges}");
        }
        for ranges in ["", "fr", "en-GB, de", "de;q=0", "de;q=0.3, *", "dev"] {
            assert!(matches!(language(ranges), Language::English), "{ranges}");
        }
    }

    #[test]
    fn a_tag_that_is_no_version_matches_none() {
        assert_eq!([r#""7""#, r#"W/"7""#, "7"].map(version), [Some(7); 3]);
        assert_eq!([r#""seven""#, "", "-1"].map(version), [Some(NO_VERSION); 3]);
        assert_eq!(version("*"), None);
    }
}
