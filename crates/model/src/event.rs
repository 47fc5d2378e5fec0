//! What is hashed: log format 1.
//!
//! This format is released, and exports must verify for ever. New actions and new optional members may be
//! added here. Nothing may be renamed, removed or given another meaning.

mod data;
mod envelope;
mod fact;
mod text_record;

pub use self::{data::*, envelope::*, fact::*, text_record::*};
