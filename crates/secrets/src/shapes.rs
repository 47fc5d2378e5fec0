//! Credentials that their issuers mark with a prefix. No alphabet has white space or a shell's operator.

use std::ops::RangeInclusive;

use Alphabet::{Alphanumeric, Base64, Capitals, Dotted, Hex, UrlSafe};

#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    Capitals,
    Alphanumeric,
    UrlSafe,
    Dotted,
    Base64,
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            Dotted => UrlSafe.has(byte) || byte == b'.',
            Base64 => byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'='),
        }
    }

    /// What follows a run of this alphabet at the start of `text`, if the run has one of these lengths.
    fn skip(self, text: &str, lengths: RangeInclusive<usize>) -> Option<&str> {
        let length = text.bytes().take(lengths.end() + 1).take_while(|byte| self.has(*byte)).count();
        let rest = &text[length..];
        (lengths.contains(&length) && !rest.starts_with(|next: char| next.is_ascii_alphanumeric()))
            .then_some(rest)
    }
}

/// The kind, its prefixes, and the alphabet and length of what follows. The first that fits is taken.
type Shape = (&'static str, &'static [&'static str], Alphabet, RangeInclusive<usize>);

const SHAPES: &[Shape] = &[
    ("govledger_root_token", &["gl_root_"], Hex, 64..=64),
    ("webhook_secret", &["whsec_"], Base64, 32..=88),
    ("aws_access_key", &["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16..=16),
    ("google_api_key", &["AIza"], UrlSafe, 35..=35),
    ("google_client_secret", &["GOCSPX-"], UrlSafe, 28..=28),
    ("google_access_token", &["ya29."], Dotted, 40..=2048),
    ("digitalocean_token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64..=64),
    ("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 36..=251),
    ("github_token", &["github_pat_"], UrlSafe, 40..=244),
    ("gitlab_token", &["glpat-", "gldt-", "glrt-", "glptt-"], Dotted, 20..=320),
    (
        "slack_token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"],
        UrlSafe,
        20..=256,
    ),
    ("stripe_key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Alphanumeric, 16..=247),
    ("anthropic_key", &["sk-ant-"], UrlSafe, 32..=256),
    ("openai_key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], UrlSafe, 32..=256),
    ("openrouter_key", &["sk-or-v1-"], Hex, 64..=64),
    ("openai_key", &["sk-"], Alphanumeric, 32..=64),
    ("groq_key", &["gsk_"], Alphanumeric, 48..=64),
    ("xai_key", &["xai-"], Alphanumeric, 64..=96),
    ("perplexity_key", &["pplx-"], Alphanumeric, 48..=48),
    ("huggingface_token", &["hf_"], Alphanumeric, 34..=40),
    ("npm_token", &["npm_"], Alphanumeric, 36..=36),
    ("pypi_token", &["pypi-AgE"], UrlSafe, 50..=1024),
    ("rubygems_key", &["rubygems_"], Hex, 48..=48),
    ("docker_token", &["dckr_pat_", "dckr_oat_"], UrlSafe, 27..=64),
    ("sendgrid_key", &["SG."], Dotted, 66..=66),
    ("shopify_token", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, 32..=32),
    ("vault_token", &["hvs.", "hvb."], UrlSafe, 24..=512),
    ("databricks_token", &["dapi"], Hex, 32..=32),
    ("grafana_token", &["glsa_"], UrlSafe, 41..=41),
    ("linear_key", &["lin_api_"], Alphanumeric, 40..=40),
    ("notion_token", &["ntn_"], Alphanumeric, 40..=50),
    ("supabase_key", &["sbp_", "sb_secret_"], UrlSafe, 30..=64),
    ("tailscale_key", &["tskey-"], UrlSafe, 30..=128),
    ("age_key", &["AGE-SECRET-KEY-1"], Capitals, 58..=58),
];

/// A filter on the first two bytes of the prefixes, which spares most words the table.
static MAY_START: [u128; 128] = {
    let (mut pairs, mut shape) = ([0; 128], 0);
    pairs[b'e' as usize] = 1 << b'y';
    while shape < SHAPES.len() {
        let (prefixes, mut index) = (SHAPES[shape].1, 0);
        while index < prefixes.len() {
            let prefix = prefixes[index].as_bytes();
            pairs[prefix[0] as usize] |= 1 << prefix[1];
            index += 1;
        }
        shape += 1;
    }
    pairs
};

/// The kind and the length of the credential that `text` starts with.
pub(crate) fn at_start(text: &str) -> Option<(&'static str, usize)> {
    let &[first @ 0..128, second @ 0..128, ..] = text.as_bytes() else { return None };
    if MAY_START[usize::from(first)] >> second & 1 == 0 {
        return None;
    }
    let listed = |(kind, prefixes, alphabet, lengths): &Shape| {
        let body = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))?;
        let rest = alphabet.skip(body, lengths.clone())?;
        // Words in lower case, as in `xoxb-your-token-goes-here`, are a name or an example.
        let is_words = body[..body.len() - rest.len()]
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_' | b'.'));
        (!is_words || !matches!(alphabet, UrlSafe | Dotted)).then_some((*kind, rest))
    };
    let (kind, rest) = (SHAPES.iter().find_map(listed))
        .or_else(|| Some(("govledger_token", after_token(text)?)))
        .or_else(|| Some(("jwt", after_jwt(text)?)))?;
    Some((kind, text.len() - rest.len()))
}

/// `gl_<company id>_<secret>`
fn after_token(text: &str) -> Option<&str> {
    let (company, rest) = text.strip_prefix("gl_")?.split_at_checked(36)?;
    let is_id = company.bytes().all(|byte| Hex.has(byte) || byte == b'-');
    Hex.skip(rest.strip_prefix('_').filter(|_| is_id)?, 64..=64)
}

/// A signed JWT. Its header is a JSON object, which starts with `eyJ` in base64.
fn after_jwt(text: &str) -> Option<&str> {
    let claims = UrlSafe.skip(text.strip_prefix("eyJ")?, 8..=4096)?.strip_prefix('.')?;
    let signature = UrlSafe.skip(claims, 3..=8192)?.strip_prefix('.')?;
    UrlSafe.skip(signature, 20..=1400)
}
