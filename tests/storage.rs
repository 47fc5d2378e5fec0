//! Storage and the write path: what is acknowledged stays, whatever fails and whoever edits the database.

mod companies;
mod crashes;
mod drift;
mod erasure;
mod forgery;
mod formats;
mod import;
mod outages;
mod postgres;
mod python_verifier;
mod reading;
mod restoring;
mod rig;
mod runbook;
mod servers;
mod snapshots;
mod tampering;
mod time;
mod write_path;
