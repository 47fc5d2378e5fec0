//! Storage and the write path: what is acknowledged stays, whatever fails and whoever edits the database.

mod companies;
mod crashes;
mod drift;
mod erasure;
mod feed;
mod forgery;
mod formats;
mod import;
mod lost_disk;
mod outages;
mod postgres;
mod python_verifier;
mod reading;
mod restoring;
mod rig;
mod root_token;
mod runbook;
mod servers;
mod snapshots;
mod tampering;
mod time;
mod write_path;
