//! Secrets that the servers of one database share until an operator replaces them: the root token, and each
//! webhook's secret.
//!
//! Each derives from the master key and a random seed. The master key alone must not give it, or a secret that
//! leaked and was replaced would come back with the loss of its file. The data folder remembers the seed, or
//! that the secret was replaced. The database only passes that on to a folder that knows nothing of it.

use std::collections::BTreeMap;

use govledger_store::{Store, Transaction};

use crate::Result;
use crate::auth::folder_state::StateFile;
use crate::auth::keys::random;

/// In place of a seed: an operator has chosen the secret.
const REPLACED: &str = "replaced";
/// In place of a seed: govledger 0.1.0 made the secret from the master key alone.
const UNSEEDED: &str = "none";
/// In place of a name: the seed of every secret that the folder knew nothing of when it gave up the database's.
const ANY_OTHER: &str = "*";

/// Makes shared secrets, and notices when one is replaced. `key` is a secret's own key from the master key.
pub struct Seeds<'a> {
    pub(crate) store: &'a Store,
    pub(crate) folder: &'a StateFile,
}

impl Seeds<'_> {
    /// The secret for a file that is missing. It is never one that was replaced.
    pub async fn issue(&self, name: &str, key: &[u8; 32]) -> Result<[u8; 32]> {
        let own = self.own(name)?;
        let offered = own.clone().map_or_else(new_seed, Ok)?;
        let stored = self.store.claim_property(&property(name), &offered).await?.unwrap_or(offered);
        let seed = own.filter(|_| stored != REPLACED).unwrap_or(stored);
        self.remember(name, &seed)?;
        derive(key, &seed).map_or_else(
            || {
                tracing::warn!(
                    "the {name} had been replaced and its file is missing, so this server made another"
                );
                random()
            },
            Ok,
        )
    }

    /// Takes note of a file that exists. `is_in_file` says whether that holds this secret and no other.
    pub async fn notice(
        &self,
        name: &str,
        key: &[u8; 32],
        is_in_file: impl Fn(&[u8; 32]) -> bool,
    ) -> Result<()> {
        let seeds = [self.own(name)?, self.store.property(&property(name)).await?, Some(UNSEEDED.into())];
        match seeds.into_iter().flatten().find(|seed| derive(key, seed).is_some_and(|it| is_in_file(&it))) {
            Some(seed) => {
                self.remember(name, &seed)?;
                self.store.claim_property(&property(name), &seed).await?;
            }
            None => {
                self.remember(name, REPLACED)?;
                self.store.set_property(&property(name), REPLACED).await?;
            }
        }
        Ok(())
    }

    /// Takes over what a running server remembers.
    pub(crate) fn learn(&self, seeds: BTreeMap<String, String>) -> Result<()> {
        self.folder.change(|state| {
            state.doubts_seeds = false;
            for (name, seed) in seeds {
                if seed == REPLACED || !state.seeds.contains_key(&name) {
                    state.seeds.insert(name, seed);
                }
            }
        })
    }

    /// Gives up the seeds of a database that no running server has vouched for. It may be a backup from before
    /// a secret was replaced.
    pub(crate) async fn retire_doubted(&self) -> Result<()> {
        if self.folder.read()?.is_some_and(|state| state.doubts_seeds) {
            let seed = new_seed()?;
            self.store.set_properties_like(&property("%"), &seed).await?;
            // The database could only pretend to have taken it.
            self.remember(ANY_OTHER, &seed)?;
            self.folder.change(|state| state.doubts_seeds = false)?;
            tracing::warn!(
                "this folder is new to its database: a missing `root-token` or webhook secret gets a new value"
            );
        }
        Ok(())
    }

    /// Has the servers share a new secret in place of each, also of one that an operator had chosen.
    pub(crate) async fn renew_all(transaction: &Transaction) -> Result<()> {
        Ok(transaction.set_properties_like(&property("%"), &new_seed()?).await?)
    }

    fn own(&self, name: &str) -> Result<Option<String>> {
        Ok(self
            .folder
            .read()?
            .and_then(|mut state| state.seeds.remove(name).or_else(|| state.seeds.remove(ANY_OTHER))))
    }

    fn remember(&self, name: &str, seed: &str) -> Result<()> {
        self.folder.change(|state| _ = state.seeds.insert(name.to_owned(), seed.to_owned()))
    }
}

fn property(name: &str) -> String {
    format!("seed of the {name}")
}

fn new_seed() -> Result<String> {
    random::<16>().map(hex::encode)
}

fn derive(key: &[u8; 32], seed: &str) -> Option<[u8; 32]> {
    match seed {
        REPLACED => None,
        UNSEEDED => Some(*key),
        seed => Some(blake3::keyed_hash(key, seed.as_bytes()).into()),
    }
}
