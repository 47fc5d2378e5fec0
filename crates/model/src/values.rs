//! The small values that events, requests and answers are made of. Each checks its own form when parsed.

mod digest;
mod hidden;
mod ids;
mod strings;
mod timestamp;
mod words;

pub(crate) use self::strings::deserialize_parsed;
pub(crate) use self::words::words;
pub use self::{digest::*, hidden::*, ids::*, strings::*, timestamp::*, words::UnknownWord};
