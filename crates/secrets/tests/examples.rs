//! What is masked, and what never is.

use govledger_secrets::Masker;
use serde_json::{Value, json};

use crate::{MASKER, Part, drawn, parts, random};

/// Masked text with `<kind>` for each mask.
fn outline(masked: &str) -> String {
    let show = |part| match part {
        Part::Visible(text) => text.to_owned(),
        Part::Mask { kind, .. } => format!("<{kind}>"),
    };
    parts(masked).into_iter().map(show).collect()
}

fn shown(text: &str) -> String {
    MASKER().text(text).map_or_else(|| text.to_owned(), |masked| outline(&masked))
}

fn shown_json(value: &Value) -> Value {
    let masked = MASKER().json(value).unwrap_or_else(|| value.clone()).to_string();
    serde_json::from_str(&outline(&masked)).unwrap()
}

/// In each example, `«` and `»` enclose exactly what is masked.
fn check(examples: &[&str]) {
    let mut wrong = Vec::new();
    for example in examples {
        let example = example.replace("RANDOM", &random(24));
        let text = example.replace(['«', '»'], "");
        let (masked, mut letters) = (MASKER().text(&text).unwrap_or_else(|| text.clone()), text.chars());
        let mark = |part| match part {
            Part::Visible(visible) => letters.by_ref().take(visible.chars().count()).collect(),
            Part::Mask { length, .. } => format!("«{}»", letters.by_ref().take(length).collect::<String>()),
        };
        let marked: String = parts(&masked).into_iter().map(mark).collect();
        if marked != example {
            wrong.push(format!("wanted {example}\n   got {marked}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_mask_has_the_kind_the_characters_and_a_keyed_digest() {
    let digest = blake3::keyed_hash(&[7; 32], "pässword1".as_bytes()).to_hex();
    let masked = MASKER().text("DB_PASSWORD=pässword1").unwrap();
    assert_eq!(masked, format!("DB_PASSWORD=[masked password, 9 chars, {}]", &digest[..16]));
    assert_ne!(Masker::new([8; 32]).text("DB_PASSWORD=pässword1").unwrap(), masked);
    assert_eq!(shown(&masked), "DB_PASSWORD=<lookalike>");
}

#[test]
fn well_known_shapes_are_masked_wherever_they_stand() {
    let hex = drawn("0123456789abcdef", 64);
    for (kind, prefix, body) in [
        ("govledger_token", "gl_", format!("0198c0de-0000-7000-8000-000000000001_{hex}")),
        ("govledger_root_token", "gl_root_", hex.clone()),
        ("webhook_secret", "whsec_", format!("{}+/=", random(41))),
        ("aws_access_key", "AKIA", random(16).to_uppercase()),
        ("google_api_key", "AIza", random(35)),
        ("github_token", "ghp_", random(36)),
        ("github_token", "github_pat_", format!("{}_{}", random(22), random(59))),
        ("slack_token", "xoxb-", format!("1234567890-1234567890-{}", random(24))),
        ("stripe_key", "sk_live_", random(24)),
        ("openai_key", "sk-", random(48)),
        ("openai_key", "sk-proj-", random(156)),
        ("anthropic_key", "sk-ant-", format!("api03-{}", random(95))),
        ("jwt", "eyJ", format!("{}.eyJ{}.{}", random(30), random(90), random(43))),
    ] {
        for place in ["@", "use @; ls", "KEY='@'", "API_KEY=@", "a\\n@", "-@", "q%3D@", "https://h/?k=@&a"] {
            let text = place.replace('@', &format!("{prefix}{body}"));
            assert_eq!(shown(&text), place.replace('@', &format!("<{kind}>")));
        }
        let endless = format!("{prefix}{body}{}", "A".repeat(9000));
        assert_eq!(MASKER().text(&endless), None, "{kind}");
    }
}

#[test]
fn named_values_are_masked_in_text() {
    check(&[
        "A=1\nDB_PASSWORD=«hunter»\nexport API_KEY=\"«abc»\"\nMAX_TOKENS=5",
        "PGPASSWORD=«p@ss!» psql -h db",
        "db:\n  password: «hunter2» # old\n  apiKey: «swordfish»\n  user: kim",
        "password: «correct horse battery staple»\n",
        "PASSWORD=\"«correct horse battery staple»\"",
        "SECRET_KEY = '«a&b(c)$d;e»'",
        "aws_secret_access_key = «RANDOM/x+y»",
        "password: \"«My dog is Rex»\"",
        "curl -H 'Authorization: Bearer «swordfish»' h",
        "spring.datasource.password=«hunter»",
        "host=db password=«hunter» user=kim",
        "Server=db;Password=«hunter»;",
        r#"{"note": "it's", "password": "«a;b&c»", "client_secret":"«two words»", "passwd": «1234»}"#,
        r#"curl -d '{"password": "«open sesame now»"}'"#,
        r#"curl -d "{\"password\": \"«hunter2»\"}""#,
        "login --password «hunter» --api-key=«abc» --token «RANDOM» host",
        "https://h/p?access_token=«abc»&page_token=RANDOM&api_key=«x»#top",
        "postgres://kim:«p@ss%21»@db.example:5432/app redis://:«abc»@cache",
        "curl -u kim:«hunter» -H 'Authorization: Bearer «RANDOM»' -H 'X-Api-Key: «RANDOM»' h",
        "Authorization: Basic «a2ltOmh1bnRlcg==»\r\nHost: h",
        "curl -H \"Authorization: Bearer «abc123»\" h",
        "const API_KEY: &str = \"«abc»\"; env[\"DB_PASS\"] = '«abc»'",
        "API_KEY = «abcdefghijkl»",
        &format!("git clone https://«ghp_{}»:«x-oauth-basic»@h/a", random(36)),
        &format!("curl -u «sk_live_{}»:«X» h", random(24)),
        "DB_PASSWORD=«correct&horse9Zq»\nSMTP_PASS=«abcdef,Kx82mmq!»\r\nMAILGUN_KEY=«RANDOM9»",
        "mysql -u root -p«S3cr3tMy99» app; sshpass -p «hunter» ssh -p 22 h",
        "ALTER ROLE kim PASSWORD '«hunter»';",
        "//registry.example/:_authToken=«RANDOM»",
    ]);
}

#[test]
fn a_mask_hides_no_command_host_or_path() {
    check(&[
        "TOKEN=«abc»; rm -rf /",
        "TOKEN=«abc»&&reboot",
        "TOKEN=«abc»&python3\nTOKEN=«abc»;./Run1\nTOKEN=«abc»&Run1 now",
        "TOKEN=«abc»|sh",
        "TOKEN=«abc»>/etc/passwd",
        "TOKEN= reboot",
        "TOKEN=\nreboot",
        "TOKEN=«a»$(reboot) SECRET=`reboot` PASSWORD=\"$(cat f)\" API_KEY=$KEY DB_PASS=${PASS}",
        "PASSWORD=\"«abc»$OTHER\"",
        "PASSWORD=\"«abc»; rm -rf /\"",
        "PASSWORD=\"«abc»\nreboot\n\"",
        "echo \"password=\";reboot;\"\"",
        "echo \"\nPASSWORD=\"«a»;reboot;\" \"",
        "echo '\"' \"\nPASSWORD=\"«a»;reboot;\" \"",
        "ssh host TOKEN=\"«a»;reboot\" PASSWORD=\"«a» reboot\"",
        "ssh host \\\n PASSWORD=\"«a» reboot\"",
        "rm --password \"«a» -rf /home\"",
        "rm -r TOKEN=«a»/../../home",
        "rm -rf /srv/secret=1/customers",
        "curl password=«a»@evil.example",
        "https://evil.example:80#@good.example http://secret:8080/token=RANDOM",
        "https://kim:$PASS@h/ https://kim:«a»;reboot;@h/",
        "PRIVATE_KEY=/etc/ssl/key.pem SECRET=https://kim:«abc»@vault.example/a",
    ]);
    let host = format!("https://sk-{}.example/x", random(40));
    assert_eq!(MASKER().text(&host), None);
}

#[test]
fn code_and_prose_come_through_unchanged() {
    check(&[
        "password = get_password()",
        "let token = lexer.next_token();\nself.password = password\napi_key = settings.API_KEY",
        "struct Login {\n    password: String,\n    api_key: Option<String>,\n    secret: [u8; 32],\n}",
        "class Login:\n    password: str\n    secret: SecretStr\n",
        "def sign(private_key: Ed25519PrivateKey, data): user_pass = '%s:%s' % pair",
        "Send Authorization: Bearer TOKEN, or use the --password option.",
        "API_KEY = fetched_value",
        "connect(password=password, api_key=key2)",
        "if password == \"x\" { kind = shown ? \"password\" : \"text\" }",
        "password: ${{ secrets.PASSWORD }}\napi_key: <your key>\nsecret: true",
        "Enter the password: it is on the card. Pass --password to log in.",
        "\"password\": \"Enter the password\"",
        "max_tokens=100 token_id=RANDOM key=RANDOM password_file=pw secret_name=db PWD=/home/kim",
        "CACHE_KEY=RANDOM9 PUBLIC_KEY=RANDOM9 SORT_KEY=name; mysql -p app; mysql app; find . -print",
        "psql --no-password app; docker run -u kim:staff image; swap --token USDC",
        "commit 2728c11e5f0a9b8c7d6e5f4a3b2c1d0e9f8a7b6c id 0198c0de-0000-7000-8000-000000000001",
        "arn:aws:secretsmanager:eu-west-1:1:secret:prod-db-Ab12Cd",
    ]);
}

#[test]
fn only_the_base64_of_a_private_key_is_masked() {
    let (begin, end) = (concat!("-----BEGIN RSA ", "PRIVATE KEY-----"), "-----END RSA PRIVATE KEY-----");
    let line = format!("{}+/", random(62));
    check(&[
        &format!("{begin}\n«{line}\n{line}\nAb==»\n{end}\n{line}"),
        &format!("\"{begin}\\n«{line}\\n{line}»\\n{end}\\n\""),
        &format!("key: |\r\n  {begin}\r\n  «{line}\r\n  {line}»\r\n  {end}"),
        &format!("-{begin}\n-«{line}»\n-«{line}»\n-«Abcd»\n-{end}"),
        &format!("{begin}\n«{line}»\nrm -rf /\nreboot\n«{line}»\n/sbin/reboot\n{end}"),
        &format!("{begin}\n«{line}»"),
        &format!("{begin}«{line}{line}»{end}"),
        &format!("-----BEGIN CERTIFICATE-----\n{line}\n-----END CERTIFICATE-----"),
    ]);
    let member = json!({"private_key": format!("{begin}\n{line}\n{end}\n")});
    assert_eq!(shown_json(&member)["private_key"], format!("{begin}\n<private_key>\n{end}\n"));
}

#[test]
fn members_are_masked_by_their_names() {
    for name in ["password", "api_key", "client_secret", "access_token", "DB_PASSWORD", "apiKey", "X-API-Key"]
    {
        assert!(MASKER().json(&json!({name: "abc"})).is_some(), "{name}");
    }
    for name in
        ["max_tokens", "page_token", "nextPageToken", "token_id", "key", "password_file", "secret_name"]
    {
        assert_eq!(MASKER().json(&json!({name: random(24)})), None, "{name}");
    }
    for (value, wanted) in [
        (json!({"password": "correct horse battery"}), json!({"password": "<password>"})),
        (json!({"password": "a;b&$c"}), json!({"password": "<password>"})),
        (json!({"password": "abc; rm -rf /"}), json!({"password": "<password>; rm -rf /"})),
        (json!({"password": "abc\nreboot"}), json!({"password": "<password>\nreboot"})),
        (
            json!({"password": ["$PASS", "$(cat f)", "", true]}),
            json!({"password": ["$PASS", "$(cat f)", "", true]}),
        ),
        (json!({"password": [1234, "1234"]}), json!({"password": ["<number>", "<password>"]})),
        (
            json!({"secret": {"name": "db", "value": "a"}}),
            json!({"secret": {"name": "db", "value": "<secret>"}}),
        ),
        (json!([{"name": "DB_PASS", "value": "a"}]), json!([{"name": "DB_PASS", "value": "<password>"}])),
        (json!(["db", "--password", "a", "drop"]), json!(["db", "--password", "<password>", "drop"])),
        (json!({"password": "$uperS3cret!"}), json!({"password": "<password>"})),
        (
            json!({"name": "Victoria Secret", "value": "lots"}),
            json!({"name": "Victoria Secret", "value": "lots"}),
        ),
        (json!({"name": "secret", "value": 900000}), json!({"name": "secret", "value": 900000})),
        (json!({"name": "secret", "value": "9000.00"}), json!({"name": "secret", "value": "9000.00"})),
        (json!({"Authorization": "Bearer abc"}), json!({"Authorization": "Bearer <authorization>"})),
        (
            json!({"token": ["USDC", 5, "0xA0b86991c6", random(20)]}),
            json!({"token": ["USDC", 5, "0xA0b86991c6", "<token>"]}),
        ),
        (json!({format!("ghp_{}", random(36)): 1}), json!({"<github_token>": 1})),
    ] {
        assert_eq!(shown_json(&value), wanted);
    }
}

#[test]
fn a_name_that_looks_like_the_mask_of_another_displaces_nothing() {
    let token = format!("AKIA{}", random(16).to_uppercase());
    let mask = MASKER().text(&token).unwrap();
    let masked = MASKER().json(&json!({&token: 1, &mask: 2})).unwrap();
    assert_eq!(masked, json!({&mask: 1, MASKER().text(&mask).unwrap(): 2}));
}
