//! The manual's links, and its tables of what the source declares. `cli/pages.rs` runs its examples.

use std::{fs, path::PathBuf};

use crate::harness::in_checkout;

const README: &str = include_str!("../README.md");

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
fn the_readme_links_every_page() {
    for name in pages_in("docs") {
        assert!(README.contains(&format!("]({name}")), "the README has no link to {name}");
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
    let sections = include_str!("../docs/reference/views.md").split("\n## `").skip(1);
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
