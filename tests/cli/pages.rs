//! The manual's examples, as typed. Only the port differs: the server takes a free one.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use tempfile::NamedTempFile;

use crate::harness::{Binary, Served, eventually, in_checkout};

const README: &str = include_str!("../../README.md");
const REFERENCE: &str = include_str!("../../docs/reference/command-line.md");
const DEFAULT_URL: &str = "http://127.0.0.1:3847";

/// A command, and the `#>` lines after it. It must succeed, unless the first of them is an error.
struct Example {
    command: String,
    output: Vec<String>,
}

/// The `sh` blocks that use the program, rather than build or test it.
fn blocks(page: &str) -> Vec<Vec<Example>> {
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    blocks.filter(|block| !block.starts_with("cargo ")).map(examples).collect()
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
                let is_refused = output.first().is_some_and(|line| line.starts_with("error:"));
                let code = self.shell(command).status().unwrap().code();
                assert_eq!(code, Some(is_refused.into()), "{command}\n{}", &self.text()[start..]);
            }
        }
        for line in output {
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
    examples.extend(blocks(include_str!("../../docs/reference/delegations-policy-and-approvals.md")));
    Terminal::run(&examples);
}

#[test]
fn every_example_of_the_reference_works() {
    Terminal::run(&blocks(REFERENCE));
}

#[test]
fn every_example_of_the_auditors_guide_works() {
    Terminal::run(&blocks(include_str!("../../docs/guides/auditing-a-company.md")));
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

/// The Markdown files in a folder and all below it, as paths from the checkout's root.
fn pages_in(folder: &str) -> Vec<String> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(in_checkout(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().into_string().unwrap());
        if entry.path().is_dir() {
            pages.extend(pages_in(&path));
        } else if path.ends_with(".md") {
            pages.push(path);
        }
    }
    pages
}

/// The anchor that GitHub gives each heading. A `#` in a code block is a comment, and no heading.
fn heading_anchors(page: &str) -> Vec<String> {
    let prose = page.split("\n```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn the_readme_links_every_page_and_every_link_leads_to_a_file() {
    let mut pages = vec![PathBuf::from(in_checkout("README.md"))];
    for name in pages_in("docs") {
        assert!(README.contains(&format!("]({name}")), "the README has no link to {name}");
        pages.push(PathBuf::from(in_checkout(&name)));
    }
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            let exists = page.parent().unwrap().join(link).exists();
            assert!(link.starts_with("https://") || exists, "{} links to {link}", page.display());
        }
    }
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut names = pages_in("docs");
    names.extend(["README.md", "CHANGELOG.md"].map(String::from));
    for name in names {
        let page = PathBuf::from(in_checkout(&name));
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(target.exists(), "{name} links to {link}, and there is no such file");
            if !anchor.is_empty() {
                let anchors = heading_anchors(&fs::read_to_string(&target).unwrap());
                let is_found = anchors.iter().any(|heading| heading == anchor);
                assert!(is_found, "{name} links to {link}, and there is no such heading");
            }
        }
    }
}

#[test]
fn the_reference_of_the_views_lists_each_declared_column_with_its_kind() {
    let sections = include_str!("../../docs/reference/views.md").split("\n## `").skip(1);
    let listed = sections.flat_map(|section| {
        let view = section.split('`').next().unwrap();
        let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
        rows.map(move |(column, rest)| format!("{view}.{column}: {}", rest.split(' ').next().unwrap()))
    });
    let declared = govledger_model::view::TABLES.iter().flat_map(|table| {
        table.columns.iter().map(|it| format!("{}.{}: {:?}", table.name, it.name, it.kind).to_lowercase())
    });
    assert_eq!(Vec::from_iter(listed), Vec::from_iter(declared));
}
