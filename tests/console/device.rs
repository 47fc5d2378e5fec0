//! Chromium's virtual authenticator, as the phone or laptop that holds a person's passkeys.

use serde_json::{Value, json};

use super::browser::Browser;

pub(super) struct Device<'a> {
    browser: &'a Browser<'a>,
    id: Value,
}

impl<'a> Device<'a> {
    pub(super) fn of(browser: &'a Browser<'a>) -> Self {
        let abilities = json!({
            "protocol": "ctap2",
            "transport": "internal",
            "hasResidentKey": true,
            "hasUserVerification": true,
            "isUserVerified": true,
        });
        Self { browser, id: browser.driver.post("/webauthn/authenticator", abilities) }
    }

    /// Whether its holder passes the check of their fingerprint. To a page, a failure looks like a cancelled prompt.
    pub(super) fn confirms(&self, is_verified: bool) {
        self.devtools("setUserVerified", json!({"isUserVerified": is_verified}));
    }

    /// Until the next page, it makes keys of this COSE algorithm, if the page offers it.
    pub(super) fn prefers(&self, algorithm: i32) {
        self.browser.run(&format!(
            "const create = navigator.credentials.create.bind(navigator.credentials);
            navigator.credentials.create = ({{publicKey}}) => create({{publicKey:
                {{...publicKey, pubKeyCredParams: publicKey.pubKeyCredParams.toSorted((a, b) => (b.alg === {algorithm}) - (a.alg === {algorithm}))}}}})"
        ));
    }

    /// The next prompt for a signature is cancelled.
    pub(super) fn cancels_a_signature(&self) {
        self.browser.run(
            "navigator.credentials.get = async () => {
                delete navigator.credentials.get;
                throw new DOMException('', 'NotAllowedError');
            }",
        );
    }

    /// Until the next page, its answers name this origin.
    pub(super) fn answers_for(&self, origin: &str) {
        self.browser.run(&format!(
            "const get = navigator.credentials.get.bind(navigator.credentials);
            navigator.credentials.get = async (options) => {{
                const answer = await get(options);
                const client = new TextDecoder().decode(answer.response.clientDataJSON).replace(location.origin, '{origin}');
                Object.defineProperty(answer.response, 'clientDataJSON', {{value: new TextEncoder().encode(client)}});
                return answer;
            }}"
        ));
    }

    pub(super) fn passkeys(&self) -> Vec<Value> {
        self.devtools("getCredentials", json!({}))["credentials"].as_array().unwrap().clone()
    }

    /// How often its one passkey has been used, by its own counter.
    pub(super) fn touches(&self) -> u64 {
        let [passkey] = &self.passkeys()[..] else { panic!("it holds {:?}", self.passkeys()) };
        passkey["signCount"].as_u64().unwrap()
    }

    /// Becomes the device that holds these passkeys, and gives those that it held.
    pub(super) fn swap(&self, passkeys: Vec<Value>) -> Vec<Value> {
        let held = self.passkeys();
        self.devtools("clearCredentials", json!({}));
        for passkey in passkeys {
            self.devtools("addCredential", json!({"credential": passkey}));
        }
        held
    }

    fn devtools(&self, command: &str, mut parameters: Value) -> Value {
        parameters["authenticatorId"] = self.id.clone();
        self.browser.driver.devtools(&format!("WebAuthn.{command}"), parameters)
    }
}
