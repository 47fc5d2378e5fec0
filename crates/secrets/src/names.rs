//! Which names are those of credentials. The last word decides, so `password_file` and `token_id` are not.

/// Words before `token` that leave no doubt. Any other token may be a currency or a piece of syntax.
const TOKENS: &[&str] = &[
    "access", "admin", "api", "app", "auth", "bearer", "bot", "deploy", "github", "gitlab", "id", "npm",
    "oauth", "personal", "private", "refresh", "root", "secret", "security", "service", "session", "slack",
    "vault",
];
/// Words before `token` that make it a place in a list, or the id of a request.
const CURSORS: &[&str] = &[
    "cancel",
    "cancellation",
    "change",
    "client",
    "continuation",
    "continue",
    "cursor",
    "delta",
    "idempotency",
    "next",
    "page",
    "pagination",
    "paging",
    "prev",
    "previous",
    "progress",
    "request",
    "resume",
    "skip",
    "sync",
];
const KEYS: &[&str] = &[
    "access",
    "account",
    "admin",
    "api",
    "app",
    "auth",
    "encryption",
    "hmac",
    "jwt",
    "license",
    "master",
    "private",
    "secret",
    "signing",
    "subscription",
];
/// Words before `KEY` that make it an id, or public.
const OTHER_KEYS: &[&str] = &[
    "blob",
    "bucket",
    "cache",
    "dedup",
    "file",
    "foreign",
    "gpg",
    "host",
    "idempotency",
    "issue",
    "kms",
    "object",
    "partition",
    "primary",
    "project",
    "pub",
    "public",
    "publishable",
    "routing",
    "row",
    "s3",
    "site",
    "sort",
];
/// Words before `pass` and `pwd`, which alone are a round of work and the current folder.
const PASSES: &[&str] = &[
    "admin", "auth", "database", "db", "email", "ftp", "key", "mail", "mysql", "pg", "postgres", "proxy",
    "redis", "root", "smtp", "ssh", "store", "user",
];
/// Words that make a name a switch, as in `--no-password`.
const SWITCHES: &[&str] =
    &["ask", "has", "hide", "is", "no", "prompt", "require", "show", "skip", "use", "with"];

/// What a name says of its value.
#[derive(Clone, Copy)]
pub(crate) struct Credential {
    pub(crate) kind: &'static str,
    /// If not, the value is a secret only when it looks generated.
    pub(crate) is_certain: bool,
}

impl Credential {
    pub(crate) const PASSWORD: Credential = Credential { kind: "password", is_certain: true };

    /// Reads `DB_PASSWORD`, `apiKey`, `x-api-key` and `PGPASSWORD` alike.
    pub(crate) fn named(name: &str) -> Option<Credential> {
        let mut buffer = [0; 64];
        let words = last_words(name, &mut buffer)?;
        let before = |last: &str| words.strip_suffix(last)?.trim_end_matches('_').rsplit('_').next();
        let before_any = |lasts: &[&str]| lasts.iter().find_map(|last| before(last));
        let is_variable = || !name.bytes().any(|byte| byte.is_ascii_lowercase());
        let (kind, is_certain) = if let Some(word) =
            before_any(&["password", "passwords", "passwd", "passphrase"])
        {
            (!SWITCHES.contains(&word)).then_some(("password", true))?
        } else if let Some(word) = before_any(&["pass", "pwd"]) {
            let is_certain = PASSES.contains(&word);
            (is_certain || word.is_empty()).then_some(("password", is_certain))?
        } else if let Some(word) = before_any(&["secret", "secret_string", "secret_value", "secret_key_base"])
        {
            (!SWITCHES.contains(&word)).then_some(("secret", true))?
        } else if let Some(word) = before("token") {
            let is_other = CURSORS.contains(&word) || SWITCHES.contains(&word);
            (!is_other).then(|| ("token", TOKENS.contains(&word) || is_variable()))?
        } else if let Some(word) = before_any(&["key", "keys"]) {
            // `MAILGUN_KEY`, but not `CACHE_KEY` or `PUBLIC_KEY`.
            let is_a_vendors = is_variable() && !word.is_empty() && !OTHER_KEYS.contains(&word);
            (KEYS.contains(&word) || is_a_vendors).then(|| ("key", KEYS.contains(&word)))?
        } else {
            before_any(&["authorization", "credential", "credentials", "_auth"])
                .map(|_| ("authorization", false))?
        };
        Some(Credential { kind, is_certain })
    }

    /// The same for `--name`. Many programs take the name of a stored secret after `--secret`.
    pub(crate) fn of_option(name: &str) -> Option<Credential> {
        let credential = Credential::named(name)?;
        Some(Credential { is_certain: credential.is_certain && name != "secret", ..credential })
    }

    /// Whether people choose such a secret, so that it may have spaces.
    pub(crate) fn may_be_phrase(self) -> bool {
        self.is_certain && matches!(self.kind, "password" | "secret")
    }
}

/// The end of a name in snake case, without a number at its end.
fn last_words<'a>(name: &str, buffer: &'a mut [u8; 64]) -> Option<&'a str> {
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_').as_bytes();
    let (mut length, mut previous) = (0, 0_u8);
    for &byte in &name[name.len().saturating_sub(buffer.len() / 2)..] {
        if byte.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            buffer[length] = b'_';
            length += 1;
        }
        buffer[length] = if byte.is_ascii_alphanumeric() { byte.to_ascii_lowercase() } else { b'_' };
        (length, previous) = (length + 1, byte);
    }
    str::from_utf8(&buffer[..length]).ok()
}
