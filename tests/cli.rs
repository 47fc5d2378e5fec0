//! The command line, as the real binary.

mod access;
mod activity;
mod approvals;
mod approvers;
mod conventions;
mod evidence;
mod exporting;
mod handles;
mod keys;
mod login;
mod maintenance;
mod pages;
mod policy;
mod principals;
mod replay;
mod reports;
mod serving;
mod terminal;
mod text;
mod updating;
mod work;

use std::{fs, process::Stdio};

use axum::Router;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::harness::{Binary, Company, Ran, block_on};

/// A person at a terminal. In what they type, `$name` is an id, and single quotes hold a word together.
struct User<'a> {
    binary: Binary,
    company: &'a Company,
}

impl<'a> User<'a> {
    /// With the token that has this name in their environment, and no profile.
    fn new(company: &'a Company, name: &str) -> Self {
        Self { binary: Binary::by(company, name), company }
    }

    /// With a profile, and so a pinned key.
    fn logged_in(company: &'a Company, name: &str) -> Self {
        let binary = Binary::new();
        binary.run_with_input(&["login", "--url", &company.url], &company.token(name)).exits(0);
        Self { binary, company }
    }

    fn types(&self, line: &str) -> Ran {
        typed(&self.binary, &self.company.expand(line))
    }

    #[track_caller]
    fn does(&self, line: &str) -> Ran {
        self.types(line).exits(0)
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.does(&format!("{line} --json")).json()
    }

    /// Writes a file into their folder.
    fn saves(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::write(self.binary.home().join(name), text).unwrap();
        self
    }

    fn opens(&self, name: &str) -> String {
        fs::read_to_string(self.binary.home().join(name)).unwrap()
    }

    /// Starts all the commands before it waits for any, and gives their exit statuses.
    fn runs_at_once(&self, lines: impl IntoIterator<Item = String>) -> Vec<Option<i32>> {
        let start = |line: String| {
            let mut command = self.binary.command(&Vec::from_iter(line.split(' ')));
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let running = Vec::from_iter(lines.into_iter().map(start));
        running.into_iter().map(|mut child| child.wait().unwrap().code()).collect()
    }

    /// Confirms a command, and gives a name to what it makes.
    #[track_caller]
    fn makes(&self, name: &str, line: &str) -> Value {
        let made = self.json(&format!("{line} --confirm"));
        self.company.name(name, made["id"].as_str().unwrap());
        made
    }
}

fn typed(binary: &Binary, line: &str) -> Ran {
    let words = line.split('\'').enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    binary.run(&words.collect::<Vec<_>>())
}

/// Serves these routes on a free loopback port until the tests end, and gives the address.
fn stand_in(router: Router) -> String {
    block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        url
    })
}

/// The first line that has this word, with its columns one space apart.
#[track_caller]
fn row(ran: &Ran, word: &str) -> String {
    let line = ran.stdout.lines().find(|line| line.contains(word)).expect(&ran.stdout);
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}
