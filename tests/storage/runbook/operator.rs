//! Someone with a shell and the manual.

use std::{cell::RefCell, collections::HashSet, env, path::Path, process::Command};

use crate::{
    harness::{Binary, Database, World},
    storage::rig::Cluster,
};

pub(super) const RUNBOOK: &str = include_str!("../../../docs/guides/recovery-runbook.md");
pub(super) const GUIDE: &str = include_str!("../../../docs/guides/operating-a-server.md");

pub(super) struct Operator {
    pub(super) binary: Binary,
    pages: &'static str,
    /// The blocks that are for this database.
    blocks: Vec<&'static str>,
    typed: RefCell<HashSet<&'static str>>,
}

impl Operator {
    /// Who has read these pages. A block that needs a container engine, or that runs the tests, is left out.
    pub(super) fn of(pages: &'static str, database: &Database) -> Self {
        let other = if database.is_postgres() { "# SQLite" } else { "# PostgreSQL" };
        let blocks = pages.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let is_left_out = |block: &str| [other, "docker ", "tests/run"].iter().any(|it| block.contains(it));
        let blocks = blocks.filter(|block| !is_left_out(block)).collect();
        Self { binary: Binary::new(), pages, blocks, typed: RefCell::default() }
    }

    /// The first block under a heading that has these words.
    pub(super) fn block(&self, heading: &str, words: &str) -> &'static str {
        let section = self.pages.split_once(&format!("# {heading}\n")).expect(heading).1;
        let is_it = |block: &&&str| {
            block.contains(words) && section.as_bytes().as_ptr_range().contains(&block.as_ptr())
        };
        let block = *self.blocks.iter().find(is_it).expect(words);
        self.typed.borrow_mut().insert(block);
        block
    }

    pub(super) fn shell(&self, heading: &str, words: &str) -> Command {
        self.script(self.block(heading, words))
    }

    pub(super) fn script(&self, script: &str) -> Command {
        let mut folders = vec![Path::new(Binary::PATH).parent().unwrap().to_owned()];
        folders.extend(script.contains("psql").then(|| Cluster::program("")));
        let path = env::join_paths(folders.into_iter().chain(env::split_paths(&env::var("PATH").unwrap())));
        let mut shell = self.binary.program("sh");
        shell.args(["-ec", script]).env("PATH", path.unwrap());
        shell
    }

    pub(super) fn has_typed_everything(&self) {
        assert_eq!(*self.typed.borrow(), self.blocks.iter().copied().collect());
    }
}

pub(super) fn on_the_host<'a>(shell: &'a mut Command, world: &World) -> &'a mut Command {
    shell.env("GOVLEDGER_DATA_DIR", world.database.data_dir()).env("GOVLEDGER_URL", &world.url);
    shell.envs(world.database.url.iter().map(|url| ("GOVLEDGER_DATABASE_URL", url)));
    shell.env("GOVLEDGER_TOKEN", &world.root_token).env("KEY", &world.verifier_key).env("BACKUPS", "backups");
    shell.env("COMPANY", world.id("company")).env("OWNER", &world.id("morgan")[28..])
}
