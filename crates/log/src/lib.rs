//! The govledger log as bytes: hash chain, Merkle tree, checkpoints and proofs.
//!
//! Nothing here knows what an entry means, and nothing here does I/O. The tree is RFC 6962's, and the text
//! formats are those of [C2SP](https://c2sp.org). Entries have a zero-based *index*: an event's is `seq - 1`.
//!
//! ```
//! use govledger_log::{Fetched, Frontier, Hash, Origin, Plan, Proof, Signer};
//!
//! let entries: [&[u8]; 3] = [b"one", b"two", b"three"];
//! let (mut frontier, mut fetched) = (Frontier::default(), Fetched::default());
//! for entry in entries {
//!     fetched.add_leaves(frontier.size(), [Hash::leaf(entry)]);
//!     frontier.append(Hash::leaf(entry));
//! }
//! let signer = Signer::new(&Origin::new("example.com", "acme", 1), &[7; 32])?;
//! let proof = Proof {
//!     entry: b"two".to_vec(),
//!     index: 1,
//!     path: Plan::inclusion(1, frontier.size())?.prove(&fetched)?,
//!     checkpoint: signer.sign(frontier.size(), frontier.root())?,
//! };
//! Proof::parse(proof.to_string().as_bytes())?.verify(signer.verifier_key())?;
//! # Ok::<(), govledger_log::Error>(())
//! ```

mod checkpoint;
mod cosignature;
mod cosigned;
mod error;
mod frontier;
mod hash;
mod key;
mod lines;
mod proof;
mod tree;
mod witness;

pub use checkpoint::{Checkpoint, SignedCheckpoint};
pub use cosignature::{CLOCK_SKEW_SECONDS, Cosigner, WitnessKey};
pub use cosigned::Cosigned;
pub use error::Error;
pub use frontier::{Frontier, Node, STORED_LEVEL};
pub use hash::Hash;
pub use key::{Origin, Signer, VerifierKey};
pub use proof::Proof;
pub use tree::{Fetched, Plan, check_consistency, check_inclusion};
pub use witness::{AddCheckpoint, SIZE_CONTENT_TYPE, WitnessRefusal};
