//! The company of the first fixture, whose log is of rules version 1. Only such a one is ever upgraded.

use std::{collections::BTreeMap, fs, path::Path};

use govledger_model::{CompanyId, Timestamp};
use govledger_projections::State;
use serde::Deserialize;
use totp_rs::Totp;

use super::generator::Memory;
use crate::harness::in_checkout;

const FOLDER: &str = "tests/fixtures/format-1";

/// What its people and agents held.
#[derive(Deserialize)]
pub(super) struct OldCompany {
    pub(super) made_at: Timestamp,
    pub(super) first_key: String,
    ids: BTreeMap<String, String>,
    tokens: BTreeMap<String, String>,
    otpauth_uri: String,
}

impl OldCompany {
    pub(super) fn copied_to(data_dir: &Path) -> Self {
        let held = fs::read(in_checkout(&format!("{FOLDER}/held.json"))).unwrap();
        let company: Self = serde_json::from_slice(&held).unwrap();
        fs::create_dir(data_dir.join("anchors")).unwrap();
        for file in ["ledger.db", "secret.key", "root-token", &format!("anchors/{}", company.id())] {
            fs::copy(in_checkout(&format!("{FOLDER}/data/{file}")), data_dir.join(file)).unwrap();
        }
        company
    }

    pub(super) fn id(&self) -> CompanyId {
        self.ids["company"].parse().unwrap()
    }

    pub(super) fn hand_over(&self, memory: &mut Memory, state: &State) {
        for holder in ["morgan", "clerk", "scout"] {
            memory.keep_token(state, &self.tokens[holder]);
        }
        memory.phones.insert(self.ids["morgan"].parse().unwrap(), Totp::from_url(&self.otpauth_uri).unwrap());
    }
}
