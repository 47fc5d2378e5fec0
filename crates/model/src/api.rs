//! The HTTP API as data. Start with `operations`, the table of all routes.

mod answers;
pub mod authzen;
mod bodies;
mod command;
mod flaws;
mod operation;
pub mod operations;
mod problem;
mod queries;
mod refusal;
mod resources;
mod text;

pub use self::{
    answers::*, bodies::*, command::*, flaws::*, operation::*, problem::*, queries::*, refusal::*,
    resources::*, text::*,
};
