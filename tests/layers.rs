//! The layers that the architecture promises, held against the source.

use std::{collections::BTreeMap, fs, path::Path};

use crate::harness::in_checkout;

const LEDGER_ROOT: &str = include_str!("../crates/ledger/src/lib.rs");

/// The ledger's modules, from the top down, as the table in its `lib.rs` lists them.
fn layers() -> Vec<&'static str> {
    LEDGER_ROOT.lines().filter_map(|line| line.strip_prefix("//! | `")?.split('`').next()).collect()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// For each name that can follow `crate::`, the module that it comes from.
fn origins() -> BTreeMap<&'static str, &'static str> {
    let mut origins: BTreeMap<_, _> = layers().into_iter().map(|layer| (layer, layer)).collect();
    for export in LEDGER_ROOT.split("pub use ").skip(1).map(|rest| rest.split_once(';').unwrap().0) {
        let (module, names) = (words(export).next().unwrap(), export.rsplit_once("::").unwrap().1);
        origins.extend(words(names).map(|name| (name, module)));
    }
    origins
}

/// The first name of each path that starts at the crate's root, outside comments.
fn names_from_root(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let (mut depth, mut starts) = (0, Vec::new());
        for (index, letter) in path.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            if index == 0 || (depth == 1 && letter == ',' && !path[index + 1..].trim_start().starts_with('}'))
            {
                starts.push(index);
            }
            if depth == 0 {
                break;
            }
        }
        names.extend(starts.into_iter().map(|start| words(&path[start..]).next().unwrap().to_owned()));
    }
    names
}

fn sources(path: &Path) -> Vec<(String, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![(path.display().to_string(), fs::read_to_string(path).unwrap())],
    }
}

#[test]
fn paths_from_the_root_are_found_in_every_spelling() {
    let source = "use crate::{a::{X, Y}, B,\n};\n// crate::c\nfn f() { crate::d::e(1, 2) }";
    assert_eq!(names_from_root(source), ["a", "B", "d"]);
}

#[test]
fn no_import_of_the_ledger_runs_upward() {
    let (layers, origins) = (layers(), origins());
    let height = |module: &str| layers.iter().rev().position(|layer| *layer == module);
    for entry in fs::read_dir(in_checkout("crates/ledger/src")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = entry.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        assert!(height(module).is_some(), "the table in lib.rs has no row for `{module}`");
        for (file, source) in sources(&entry) {
            let code = source.split("#[cfg(test)]").next().unwrap();
            let is_top = entry.is_file() || Path::new(&file) == entry.join("mod.rs");
            assert!(
                !code.contains(if is_top { "super::" } else { "super::super" }),
                "{file} must use `crate::`"
            );
            for name in names_from_root(&source) {
                let origin = origins[name.as_str()];
                assert!(
                    height(origin) <= height(module),
                    "{file} uses `{name}` of `{origin}`, which is above it"
                );
            }
        }
    }
}

/// The crates of this workspace that a crate's own code depends on.
fn dependencies(folder: &str) -> Vec<String> {
    let manifest = fs::read_to_string(in_checkout(&format!("{folder}/Cargo.toml"))).unwrap();
    let section = manifest.split_once("[dependencies]").unwrap().1.split("\n[").next().unwrap();
    section
        .lines()
        .filter_map(|line| Some(words(line.strip_prefix("govledger-")?).next()?.to_owned()))
        .collect()
}

#[test]
fn the_laws_and_the_agents_side_stay_independent() {
    assert_eq!(dependencies("crates/laws"), ["model", "signatures"]);
    assert_eq!(dependencies("crates/signatures"), ["model"]);
    assert_eq!(dependencies("crates/client"), ["model"]);
    assert_eq!(dependencies("crates/agent"), ["client", "model", "policy"]);
    assert_eq!(dependencies("crates/audit"), ["describe", "laws", "log", "model", "policy", "projections"]);
    assert_eq!(dependencies("crates/describe"), ["model"]);
}
