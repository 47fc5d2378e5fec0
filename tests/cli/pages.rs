//! The manual's examples, as typed. Only the port differs: the server takes a free one.

use std::{
    env, fs,
    path::Path,
    process::{Child, Command},
};

use tempfile::NamedTempFile;

use crate::harness::{Binary, Served, eventually};

const README: &str = include_str!("../../README.md");
const REFERENCE: &str = include_str!("../../docs/reference/command-line.md");
const DEFAULT_URL: &str = "http://127.0.0.1:3847";

/// Stands for the output of a command that exits 1 without an error.
const EXITS_1: &str = "(exit status 1)";

/// A command, and the `#>` lines after it. It must succeed, unless the first of them is an error or one is `EXITS_1`.
struct Example {
    command: String,
    output: Vec<String>,
}

/// The `sh` blocks that use the program, rather than build or test it. A `toml` block whose first line is a comment
/// with a file's name is saved as that file.
fn blocks(page: &str) -> Vec<Vec<Example>> {
    let block = |fenced: &str| match fenced.split_once('\n')? {
        ("sh", block) if !block.starts_with("cargo ") => Some(examples(block)),
        ("toml", block) => {
            let name = block.lines().next()?.strip_prefix("# ").filter(|name| name.ends_with(".toml"))?;
            Some(vec![Example { command: format!("cat > {name} <<'END'\n{block}END"), output: Vec::new() }])
        }
        _ => None,
    };
    page.split("```").skip(1).step_by(2).filter_map(block).collect()
}

fn examples(block: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    for line in block.replace("\\\n", "").lines().filter(|line| !line.is_empty()) {
        match line.strip_prefix("#> ") {
            Some(output) => examples.last_mut().unwrap().output.push(output.to_owned()),
            None => examples.push(Example { command: line.to_owned(), output: Vec::new() }),
        }
    }
    examples
}

/// An empty folder, and one screen that all commands print on.
struct Terminal {
    jobs: Vec<Child>,
    server: Option<Served>,
    screen: NamedTempFile,
    binary: Binary,
}

impl Terminal {
    fn run(blocks: &[Vec<Example>]) {
        let screen = NamedTempFile::new().unwrap();
        let mut terminal = Self { jobs: Vec::new(), server: None, screen, binary: Binary::new() };
        blocks.iter().flatten().for_each(|example| terminal.enter(example));
        for job in &mut terminal.jobs {
            assert!(job.wait().unwrap().success());
        }
    }

    fn enter(&mut self, Example { command, output }: &Example) {
        let start = self.text().len();
        match (command.strip_suffix(" &"), &self.server) {
            (Some(serve), None) => self.server = Some(Served::spawn(self.shell(&format!("exec {serve}")))),
            (Some(job), Some(_)) => self.jobs.push(self.shell(&format!("exec {job}")).spawn().unwrap()),
            (None, _) => {
                let is_refused = output.first().is_some_and(|line| line.starts_with("error:"))
                    || output.iter().any(|line| line == EXITS_1);
                let code = self.shell(command).status().unwrap().code();
                assert_eq!(code, Some(is_refused.into()), "{command}\n{}", &self.text()[start..]);
            }
        }
        for line in output.iter().filter(|line| *line != EXITS_1) {
            eventually(&format!("`{command}` shows `{line}`"), || self.text()[start..].contains(line));
        }
    }

    fn shell(&self, line: &str) -> Command {
        let mut shell = self.binary.program("sh");
        let path =
            format!("{}:{}", Path::new(Binary::PATH).parent().unwrap().display(), env::var("PATH").unwrap());
        shell.env("PATH", path).env("no_proxy", "127.0.0.1");
        let screen = || self.screen.as_file().try_clone().unwrap();
        shell.arg("-c").stdout(screen()).stderr(screen());
        match &self.server {
            Some(server) => {
                shell.arg(line.replace(DEFAULT_URL, &server.url)).env("GOVLEDGER_URL", &server.url)
            }
            None => shell.arg(line).env("GOVLEDGER_LISTEN", "127.0.0.1:0"),
        };
        shell
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.screen).unwrap()
    }
}

/// A failed example must leave no job waiting.
impl Drop for Terminal {
    fn drop(&mut self) {
        for job in &mut self.jobs {
            let _ = job.kill().and_then(|()| job.wait());
        }
    }
}

#[test]
fn six_commands_pause_approve_and_resume_a_call_and_one_more_stops_the_agent() {
    let blocks = blocks(README);
    let output =
        |block: &[Example]| block.iter().flat_map(|example| example.output.clone()).collect::<String>();
    assert!(blocks[0].len() <= 6);
    for words in ["read_file is allowed", "is paused", "is allowed by an approval"] {
        assert!(output(&blocks[0]).contains(words), "{words}");
    }
    assert!(output(&blocks[1][..2]).contains("423 agent_suspended"));
    Terminal::run(&blocks[..2]);
}

#[test]
#[ignore = "needs curl"]
fn every_example_of_the_readme_works() {
    Terminal::run(&blocks(README));
}

#[test]
#[ignore = "needs curl"]
fn the_examples_of_the_api_work_after_the_quick_start() {
    let mut examples = blocks(README);
    examples.truncate(1);
    examples.extend(blocks(include_str!("../../docs/reference/http-api.md")));
    examples.extend(blocks(include_str!("../../docs/reference/delegations-and-tool-calls.md")));
    Terminal::run(&examples);
}

#[test]
fn every_example_of_the_reference_works() {
    Terminal::run(&blocks(REFERENCE));
}

#[test]
#[ignore = "needs OpenSSH and jq"]
fn every_example_of_the_auditors_guide_works() {
    Terminal::run(&blocks(include_str!("../../docs/guides/auditing-a-company.md")));
}

#[test]
fn every_example_of_the_guide_to_policies_works() {
    Terminal::run(&blocks(include_str!("../../docs/guides/writing-a-policy.md")));
}

#[test]
fn four_commands_govern_a_coding_agent_and_the_rest_of_its_guide_works() {
    let mut blocks = blocks(include_str!("../../docs/guides/governing-a-coding-agent.md"));
    assert!(blocks[0].len() <= 4);
    blocks.insert(0, examples("mkdir shop"));
    Terminal::run(&blocks);
}

#[test]
fn the_reference_names_every_command() {
    let help = Binary::new().run(&["--help"]).exits(0).stdout;
    let list = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    let commands = list.lines().filter_map(|line| line[2..].split(' ').next());
    let commands: Vec<_> =
        commands.filter(|command| !["", "help", "completions"].contains(command)).collect();
    assert!(commands.contains(&"demo") && commands.contains(&"migrate"), "{help}");
    for command in commands {
        let is_named = [' ', '`'].iter().any(|end| REFERENCE.contains(&format!("| `{command}{end}")));
        assert!(is_named, "docs/reference/command-line.md has no row for `{command}`");
    }
}
