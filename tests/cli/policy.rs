//! `policy`.

mod editing;
mod files;
mod questions;
mod replaying;
mod suggesting;

use crate::harness::World;

/// A company with an agent that may ask for any tool, and a group of two.
fn world() -> World {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]).person("kim").person("lee");
    world.group("finance", &["kim", "lee"]);
    world
}

/// A rule in TOML. `members` has `; ` for its line breaks.
fn rule(tool: &str, class: &str, members: &str) -> String {
    format!("[[rules]]\naction = \"tool:{tool}\"\nclass = \"{class}\"\n{}\n", members.replace("; ", "\n"))
}
